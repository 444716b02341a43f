//! The fields of a marketplace, an entry or a manifest, against the types that a host demands.

use std::sync::Arc;

use serde_json::Value;

use super::file::{Effect, File, Flaw};
use crate::config::plugins::{Fields, Shape};
use crate::model::{Severity, shortened};

const RULE: &str = "bad-manifest";

fn is_path(value: &Value) -> bool {
    value.as_str().is_some_and(|path| path.starts_with("./") || path == ".")
}

fn one_or_all(value: &Value, fits: impl Fn(&Value) -> bool) -> bool {
    value.as_array().map_or_else(|| fits(value), |items| items.iter().all(&fits))
}

fn fits(shape: Shape, value: &Value) -> bool {
    match shape {
        Shape::Text => value.is_string(),
        Shape::Texts => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        Shape::Flag => value.is_boolean(),
        Shape::Address => value.as_str().is_some_and(|text| url::Url::parse(text).is_ok()),
        Shape::Person => value["name"].as_str().is_some_and(|name| !name.is_empty()),
        Shape::List => value.is_array(),
        Shape::Table => value.is_object(),
        Shape::Paths => one_or_all(value, is_path),
        Shape::MarkdownPaths => {
            one_or_all(value, |item| is_path(item) && item.as_str().is_some_and(|path| path.ends_with(".md")))
        }
        Shape::PathsOrTable => {
            let is_address = |item: &Value| item.as_str().is_some_and(|text| text.starts_with("https://"));
            // In a list, a table is a set of events or of servers, and so holds nothing plain.
            let is_set = |item: &Value| item.as_object().is_some_and(|set| !set.values().all(Value::is_string));
            value.is_object() || one_or_all(value, |item| is_path(item) || is_address(item) || is_set(item))
        }
        Shape::Commands => {
            value.as_object().map_or_else(|| one_or_all(value, is_path), |named| named.values().all(Value::is_object))
        }
        Shape::Options => value.as_object().is_some_and(|options| {
            options.values().all(|option| ["type", "title", "description"].iter().all(|key| option[key].is_string()))
        }),
    }
}

fn wanted(shape: Shape) -> &'static str {
    match shape {
        Shape::Text => "text in quotes",
        Shape::Texts => "a list of texts",
        Shape::Flag => "true or false",
        Shape::Address => "a URL",
        Shape::Person => "an object with a `name`",
        Shape::List => "a list",
        Shape::Table => "an object",
        Shape::Paths => "a path that starts with `./`, or a list of those",
        Shape::MarkdownPaths => "a list of `.md` files, each starting with `./`",
        Shape::PathsOrTable => "a path that starts with `./`, a list of those, or an object",
        Shape::Commands => "a path that starts with `./`, a list of those, or an object with an object for each",
        Shape::Options => "an object whose options each have a `type`, a `title` and a `description`",
    }
}

/// The object at `pointer`. `owner` is the name of an entry, or "" for a whole file.
pub fn check(file: &Arc<File>, (pointer, owner): (&str, &str), fields: &Fields, effect: Effect) -> Vec<Flaw> {
    let at = |key: &str| format!("{pointer}/{}", key.replace('.', "/"));
    let flaw = |key: &str, effect, what: String| {
        let (subject, place) = match owner {
            "" => (key.to_owned(), format!("`{}`", file.name)),
            owner => (format!("{owner}.{key}"), format!("the entry `{owner}`")),
        };
        file.flaw(RULE, effect, &at(key), &subject, format!("in {place}, {what}"))
    };
    let mistyped = |key: &str, shape: Shape, effect| {
        let value = file.get(&at(key)).filter(|value| !fits(shape, value))?;
        let mut items = value.as_array().into_iter().flatten();
        let is_of_paths = matches!(shape, Shape::Paths | Shape::MarkdownPaths | Shape::PathsOrTable | Shape::Commands);
        let shown = items.find(|item| is_of_paths && !fits(shape, item)).unwrap_or(value);
        let what = format!("`{key}` holds `{}` in place of {}", shortened(&shown.to_string(), 60), wanted(shape));
        Some(flaw(key, effect, what).remedy(format!("Make `{key}` {}.", wanted(shape))))
    };
    let absent = fields.required.iter().filter(|key| file.get(&at(key)).is_none_or(|value| value == ""));
    let mut flaws: Vec<_> =
        absent.map(|key| flaw(key, effect, format!("there is no `{key}`")).remedy(format!("Add `{key}`."))).collect();
    flaws.extend(fields.shapes.iter().filter_map(|(key, shape)| mistyped(key, *shape, effect)));
    flaws.extend(fields.tolerated.iter().filter_map(|(key, shape)| {
        let flaw = mistyped(key, *shape, Effect::Harmless)?.at(Severity::Note);
        Some(Flaw { fact: format!("{}; it installs, but fails the host's validator", flaw.fact), ..flaw })
    }));
    if let Some(name) = file.text_at(&at("name")).filter(|name| name.contains(' ')) {
        let remedy = format!("Write `{}`.", name.to_lowercase().replace(' ', "-"));
        flaws.push(flaw("name", effect, format!("the name `{name}` has a space")).remedy(remedy));
    }
    flaws
}
