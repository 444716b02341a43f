//! Data that is made up from a shape, and how well other data fits one.

use serde_json::{Map, Value};

use super::values;
use crate::parse::shape::{Kind, Shape};
use crate::parse::{one_of, pattern};

/// Keys that would say that something failed, or that more pages follow.
fn ends_the_work(name: &str) -> bool {
    pattern!(
        "^(errors?|err|errmsg|next|next (page|page token|cursor|link|url|token)|has (more|next)|has next page|cursor)$"
    )
    .is_match(&values::words(name).join(" "))
}

/// The `turn`th value for the key `name`. Items of one list differ.
pub fn value(name: &str, shape: &Shape, turn: usize) -> Value {
    at_depth(name, shape, turn, 0)
}

fn at_depth(name: &str, shape: &Shape, turn: usize, lists: usize) -> Value {
    let turns = turn..turn + [3, 2, 1][lists.min(2)];
    let singular = name.strip_suffix('s').unwrap_or(name);
    let items = |item: &Shape| turns.clone().map(|turn| at_depth(singular, item, turn, lists + 1)).collect();
    let is_scalar = matches!(shape.kind, Some(Kind::Text | Kind::Number | Kind::Date));
    let item = shape.item.as_deref().filter(|item| !is_scalar || item.size() > 0);
    match (item, shape.entry.as_deref(), shape.kind) {
        (Some(item), _, Some(Kind::List)) if item.size() >= shape.keys.len() => items(item),
        _ if !shape.keys.is_empty() => object(shape, turn, lists),
        (_, Some(entry), kind) if kind != Some(Kind::List) && item.is_none_or(|item| item.size() == 0) => {
            turns.clone().map(|turn| (values::text("name", turn), at_depth(singular, entry, turn, lists + 1))).collect()
        }
        (Some(item), ..) => items(item),
        (_, _, Some(Kind::List)) => items(&Shape::default()),
        (_, _, Some(Kind::Sized)) if singular != name && !name.ends_with("us") => items(&Shape::default()),
        (_, _, Some(Kind::Object)) => Map::new().into(),
        _ => scalar(name, shape, turn),
    }
}

fn object(shape: &Shape, turn: usize, lists: usize) -> Value {
    let pair = |(key, own): &(String, Shape)| match own.is_unwanted || ends_the_work(key) {
        true => {
            own.is_required.then(|| (key.clone(), if own.kind == Some(Kind::Number) { 0.into() } else { Value::Null }))
        }
        false => Some((key.clone(), at_depth(key, own, turn, lists))),
    };
    shape.keys.iter().filter_map(pair).collect::<Map<_, _>>().into()
}

fn scalar(name: &str, shape: &Shape, turn: usize) -> Value {
    let texts: Vec<_> = shape.examples.iter().filter(|example| example.is_string()).collect();
    let last = values::words(name).pop().unwrap_or_default();
    let is_outcome = one_of(&last, "status state code errcode");
    let says_done =
        |text: &&&Value| pattern!(r#"(?i)^"(succe|ok|complete|done|finish|ready)"#).is_match(&text.to_string());
    match shape.kind.filter(|kind| *kind != Kind::Sized).unwrap_or_else(|| values::kind(name)) {
        Kind::Flag => true.into(),
        // A code is compared with the one that means success, and a version with the one that is known.
        Kind::Number if is_outcome || last == "version" => {
            shape.examples.iter().find(|own| own.is_number()).cloned().unwrap_or(0.into())
        }
        Kind::Number => {
            let is_share = shape.examples.iter().filter_map(Value::as_f64).any(|own| own > 0.0 && own < 1.0);
            values::number(name, if is_share { &[0.0, 1.0] } else { &shape.bounds }, turn)
        }
        Kind::Date => texts.first().map_or_else(|| values::date(name, turn).into(), |text| (*text).clone()),
        _ if texts.is_empty() && last == "code" && name != last => 0.into(),
        _ if texts.is_empty() && is_outcome => "success".into(),
        _ if texts.is_empty() => values::text(name, turn).into(),
        _ => (*texts.iter().find(says_done).filter(|_| turn == 0).unwrap_or(&texts[turn % texts.len()])).clone(),
    }
}

/// How many of the shape's keys the data has.
pub fn fit(shape: &Shape, data: &Value) -> usize {
    let best = |shape: &Option<Box<Shape>>, all: &mut dyn Iterator<Item = &Value>| {
        shape.as_ref().and_then(|shape| all.take(8).map(|one| fit(shape, one)).max()).unwrap_or(0)
    };
    match data {
        Value::Array(items) => best(&shape.item, &mut items.iter()),
        Value::Object(pairs) => {
            let named = shape.keys.iter().filter_map(|(key, own)| Some(1 + fit(own, pairs.get(key)?)));
            named.sum::<usize>() + best(&shape.entry, &mut pairs.values())
        }
        _ => 0,
    }
}

/// Adds the keys that the data lacks.
pub fn complete(data: &mut Value, shape: &Shape) {
    match (data, value("", shape, 0)) {
        (Value::Array(items), made) if items.is_empty() => items.extend(made.as_array().into_iter().flatten().cloned()),
        (Value::Array(items), _) => {
            items.iter_mut().zip(shape.item.iter().cycle()).for_each(|(one, own)| complete(one, own))
        }
        (Value::Object(pairs), Value::Object(made)) => {
            for ((key, made), own) in made.into_iter().filter_map(|pair| shape.key(&pair.0).map(|own| (pair, own))) {
                complete(pairs.entry(key).or_insert(made), own);
            }
        }
        _ => {}
    }
}

/// Fills in what a sample only hints at: `"..."`, `"<name>"`, `"string"` and `"a|b"`. True where there was any.
pub fn fill_in(data: &mut Value, name: &str, shape: &Shape) -> bool {
    let unknown = Shape::default();
    let mut filled = false;
    match data {
        Value::Array(items) => {
            items.iter_mut().for_each(|one| filled |= fill_in(one, name, shape.item.as_deref().unwrap_or(&unknown)));
        }
        Value::Object(pairs) => {
            pairs.iter_mut().for_each(|(key, one)| filled |= fill_in(one, key, shape.key(key).unwrap_or(&unknown)));
        }
        Value::String(text) if pattern!(r"^[\w-]+( ?\| ?[\w-]+)+$").is_match(text) => {
            *text = text.split('|').next().unwrap_or_default().trim().into();
            return true;
        }
        Value::String(text) if pattern!(r"^(\.\.\.|…|<[^<>]*>|string|str|YYYY-MM-DD.*)$").is_match(text) => {
            *data = if text.starts_with('Y') { values::date(name, 0).into() } else { value(name, shape, 0) };
            return true;
        }
        Value::String(text) if one_of(text, "number integer int float") && !name.ends_with("type") => {
            *data = values::number(name, &shape.bounds, 0);
            return true;
        }
        _ => {}
    }
    filled
}
