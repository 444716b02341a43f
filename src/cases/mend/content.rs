//! Inputs that are there, but lack a key, or hold a value or a format that the script cannot use.

use serde_json::{Map, Value};

use super::Mender;
use super::paths::may_be;
use crate::blame::Inputs;
use crate::cases::data::{self, Wanted, formats, made, values};
use crate::cases::samples;
use crate::model::{Input, ValueKind};
use crate::parse::path;
use crate::parse::shape::{Shape, Source};

/// Applies `edit` to each value at `place`.
fn at_place(data: &mut Value, place: &[String], edit: &mut dyn FnMut(&mut Value)) {
    match (place.split_first(), data) {
        (None, data) => edit(data),
        (Some((step, rest)), Value::Array(items)) => {
            let rest = if step == "[]" { rest } else { place };
            items.iter_mut().for_each(|item| at_place(item, rest, edit));
        }
        (Some((step, rest)), data) => data.get_mut(step).into_iter().for_each(|inner| at_place(inner, rest, edit)),
    }
}

/// Applies `edit` to each object, at any depth.
pub fn each_object(data: &mut Value, edit: &mut dyn FnMut(&mut Map<String, Value>)) {
    match data {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, edit)),
        Value::Object(pairs) => {
            pairs.values_mut().for_each(|inner| each_object(inner, edit));
            edit(pairs);
        }
        _ => {}
    }
}

fn name_at(place: &[String]) -> &str {
    place.iter().rfind(|step| *step != "[]").map_or("", String::as_str)
}

fn described(input: &Input) -> String {
    match input {
        Input::File { path } => path.clone(),
        Input::Reply { url } => format!("the reply of {url}"),
        Input::Program { name } => format!("the output of {name}"),
        Input::Argument { .. } => "an argument".into(),
        _ => "stdin".into(),
    }
}

impl Mender<'_> {
    /// The format in which the script reads an input, and the shape of all of it.
    pub(super) fn expected(&self, input: &Input) -> (String, Shape) {
        let slot = if let Input::File { path } = input { self.slot_of(path) } else { Default::default() };
        let fits = |source: &Source| match (input, source) {
            (Input::File { path }, Source::File(own)) => slot.is_source(source) || may_be(own, path),
            (Input::Program { name }, Source::Program(own)) => own == name,
            (Input::Stdin, Source::Stdin) | (Input::Reply { .. }, Source::Reply(_)) => true,
            _ => matches!((input, source), (Input::Argument { .. }, Source::Argument(_))),
        };
        let by_name = if let Input::File { path } = input { samples::usual(path::extension(path)) } else { "" };
        let by_code = self.study.parsed(fits).map(|(format, _)| format).filter(|own| formats::holds_data(own));
        let format = Some(by_name).filter(|own| formats::holds_data(own)).or(by_code).unwrap_or("json");
        let shape = self.study.shape(format, fits);
        (format.into(), Wanted { name: "", hint: "", format, shape: &shape }.whole())
    }

    fn text_of(&self, input: &Input) -> Option<String> {
        match input {
            Input::File { path } => match self.supplier.files.iter().find(|(own, _)| own == path) {
                Some((_, content)) => String::from_utf8(content.clone()).ok(),
                None => self.study.skill.read(path).filter(|_| self.chose(path)),
            },
            Input::Stdin => String::from_utf8(self.supplier.stdin.clone()).ok(),
            Input::Argument { value } => Some(value.clone()).filter(|_| self.chose(value)),
            Input::Reply { url } => Some(self.case.mocks[self.mock_for(url)?].body.clone()),
            Input::Program { name } => {
                Some(self.case.stand_ins.iter().find(|own| own.program == *name)?.stdout.clone())
            }
            _ => None,
        }
    }

    /// Whether it was we who gave the command this value. What the author gave it stays as it is.
    pub(super) fn chose(&self, file: &str) -> bool {
        self.case.guesses.iter().any(|guess| guess == file)
    }

    fn replace(&mut self, input: &Input, content: Vec<u8>) {
        let text = String::from_utf8_lossy(&content).into_owned();
        match input {
            Input::File { path } => {
                self.supplier.files.retain(|(own, _)| own != path);
                self.supplier.files.push((path.clone(), content));
            }
            Input::Argument { value } => {
                self.supplier.guesses.push(text.replace('\n', ""));
                self.edit_arguments(|words| {
                    words.iter_mut().filter(|word| *word == value).for_each(|word| *word = text.replace('\n', ""))
                });
            }
            Input::Reply { url } => {
                self.mock_for(url).into_iter().for_each(|at| self.case.mocks[at].body.clone_from(&text))
            }
            Input::Program { name } => {
                let own = self.case.stand_ins.iter_mut().filter(|own| own.program == *name);
                own.for_each(|own| own.stdout.clone_from(&text));
            }
            _ => self.supplier.stdin = content,
        }
    }

    /// Edits an input's data, or that of every input which we gave where it is not known which.
    pub(super) fn edit(&mut self, input: &Input, change: &str, edit: &dyn Fn(&mut Value, &Shape)) {
        if *input == Input::Unknown {
            return self.given_inputs().iter().for_each(|input| self.edit(input, change, edit));
        }
        let (format, shape) = self.expected(input);
        let Some(old) = self.text_of(input).and_then(|text| formats::read(&format, &text)) else { return };
        let mut data = old.clone();
        edit(&mut data, &shape);
        if let Some(content) = formats::write(&format, &data).filter(|_| data != old) {
            self.supplier.note(Inputs::MadeUp, format!("{}: {change}", described(input)));
            self.replace(input, content);
        }
    }

    /// The fullest shape that the code gives a key of this name, in any input.
    pub(super) fn shape_of_key(&self, key: &str) -> Shape {
        let all = self.study.flow().uses.iter().filter_map(|own| own.shape.find(key));
        all.max_by_key(|shape| (shape.size(), shape.kind)).cloned().unwrap_or_default()
    }

    pub(super) fn key(&mut self, input: &Input, place: &[String], key: &str) {
        let own = self.shape_of_key(key);
        self.edit(input, &format!("with `{key}` added"), &|data, shape| {
            let mut turns = 0..;
            let mut add = |object: &mut Value| {
                let turn = turns.next().unwrap_or(0);
                object.as_object_mut().map(|pairs| pairs.entry(key).or_insert_with(|| made::value(key, &own, turn)));
            };
            at_place(data, place, &mut |found| match found {
                Value::Array(rows) => rows.iter_mut().for_each(&mut add),
                _ => add(found),
            });
            // One run shows one key, and the code may show the rest.
            made::complete(data, shape);
        });
    }

    pub(super) fn retype(&mut self, input: &Input, place: &[String], wanted: Option<ValueKind>) {
        let name = name_at(place);
        self.edit(input, &format!("with another type for `{name}`"), &|data, _| {
            at_place(data, place, &mut |value| {
                let next = if value.is_string() { ValueKind::Number } else { ValueKind::Text };
                *value = match (wanted.unwrap_or(next), value.take()) {
                    (ValueKind::Object, Value::Array(items)) => {
                        items.into_iter().find(Value::is_object).unwrap_or(Map::new().into())
                    }
                    (ValueKind::Object, object @ Value::Object(_)) => object,
                    (ValueKind::Object, _) => Map::from_iter([("name".into(), "sample".into())]).into(),
                    (ValueKind::List, list @ Value::Array(_)) => list,
                    (ValueKind::List, one) => vec![one].into(),
                    (ValueKind::Number, _) => values::number(name, &[], 0),
                    _ => values::text(name, 0).into(),
                };
            });
        });
    }

    pub(super) fn choose(&mut self, input: &Input, place: &[String], among: &[String]) {
        let Some(first) = among.first() else { return };
        if let (Input::Argument { value }, []) = (input, place) {
            return self.replace_guess(value, first);
        }
        self.edit(input, &format!("with `{first}` for `{}`", name_at(place)), &|data, _| {
            at_place(data, place, &mut |value| {
                if !among.iter().any(|choice| value == choice) {
                    *value = first.as_str().into();
                }
            });
        });
    }

    pub(super) fn content(&mut self, input: &Input, format: Option<&str>) {
        let (expected, _) = self.expected(input);
        let format = samples::usual(format.unwrap_or(&expected));
        match input {
            Input::Stdin if self.supplier.stdin.is_empty() => {
                if self.supplier.reads_stdin() || !self.study.source().contains("input(") {
                    self.supplier.give_stdin(Some(format));
                }
            }
            Input::File { path } if self.text_of(input).is_none() && self.case.outputs.contains(path) => {
                self.file(path)
            }
            _ if self.text_of(input).is_none_or(|text| formats::read(format, &text).is_some()) => {}
            _ => {
                let is_any = |source: &Source| !matches!(source, Source::Reply(_) | Source::Program(_));
                let own = self.expected(input).1;
                let shape = if own.size() > 0 && !formats::has_rows(&expected) {
                    own
                } else {
                    self.study.shape(format, is_any)
                };
                if let Some(content) = data::content(&self.study, &Wanted { name: "", hint: "", format, shape: &shape })
                {
                    self.supplier
                        .note(Inputs::MadeUp, format!("{}: as {format}, {}", described(input), content.origin));
                    self.replace(input, content.bytes);
                }
            }
        }
    }
}
