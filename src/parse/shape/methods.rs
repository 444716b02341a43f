//! Methods of texts, paths, lists, dictionaries, responses and data frames.

use super::calls::Given;
use super::value::Value;
use super::walk::Walker;
use super::{ANY, Access, Kind, Source};
use crate::parse::one_of;

/// They give the same text in another dress.
const KEEPS_TEXT: &str = "strip lstrip rstrip lower upper casefold title capitalize replace encode decode trim \
    toLowerCase toUpperCase toString ljust rjust padEnd padStart";
const CALLS_BACK: &str = "map flatMap forEach filter find some every sort toSorted reduce";

impl<'t> Walker<'t> {
    pub fn method(&mut self, owner: &Value<'t>, name: &str, given: &Given<'_, 't>) -> Value<'t> {
        let first = given.at(0);
        match (owner, name) {
            (_, "parse_args" | "opts") if !matches!(owner, Value::Own(_)) => Value::Arguments,
            (_, "parse_known_args") => self.list(vec![Value::Arguments]),
            (_, "add_argument") => {
                self.declare_argument(given);
                Value::Unknown
            }
            (Value::Library(_) | Value::Class(_), _) => {
                let callee = self.attribute(owner, name);
                self.apply(&callee, given)
            }
            (Value::Own(object), _) if self.objects[*object].class.is_some() => {
                let callee = self.attribute(owner, name);
                self.map(&callee, |this, callee| this.apply(callee, given))
            }
            (_, "then") => self.apply_to(&first, std::slice::from_ref(owner)),
            (_, "slice") => self.slice(owner, first.constant().and_then(|at| at.as_u64()).unwrap_or(0) as usize),
            (_, _) if one_of(name, CALLS_BACK) && self.is_javascript => self.call_back(owner, name, &first),
            (Value::Text(_), _) => self.of_text(owner, name, given),
            (Value::Stream(source) | Value::Line(source), _) => match name {
                "json" => self.parse(owner, "json"),
                "communicate" => self.list(vec![owner.clone()]),
                "on" => self.apply_to(&given.at(1), &[Value::Line(source.clone())]),
                "isatty" => Value::Unknown,
                _ if **source == Source::Stdin && matches!(owner, Value::Stream(_)) => {
                    self.touch(owner, Access::Read(None))
                }
                _ => owner.clone(),
            },
            (Value::Data(place), _) => self.of_data(*place, name, given),
            (Value::Own(object), _) => self.of_own(*object, name, given),
            (Value::Table(place), "iterrows") => {
                let row = self.list(vec![Value::Unknown, Value::Data(*place)]);
                self.list(vec![row])
            }
            (Value::Table(_), "groupby" | "sort_values" | "set_index" | "get") => {
                self.index(owner, &first, true);
                owner.clone()
            }
            (Value::Table(_), _) => owner.clone(),
            (Value::Arguments, "get") => self.index(owner, &first, false),
            (Value::Argv(_), "shift" | "pop") => self.item(owner),
            // A session or a client that some library made.
            (_, "get" | "post" | "put" | "request") if given.values.iter().any(|own| own.spelling().contains('/')) => {
                self.reply(given)
            }
            (_, "json") => self.parse(&Value::Stream(Source::Reply(ANY.into()).into()), "json"),
            (_, "read" | "read_text") => Value::Stream(Source::Unknown.into()),
            (_, "save" | "savefig" | "to_csv") => self.touch(&first, Access::Write),
            _ => Value::Unknown,
        }
    }

    fn call_back(&mut self, list: &Value<'t>, name: &str, callback: &Value<'t>) -> Value<'t> {
        let item = self.item(list);
        let values = match name {
            "reduce" => [Value::Unknown, item.clone()],
            "sort" | "toSorted" => [item.clone(), item.clone()],
            _ => [item.clone(), Value::Unknown],
        };
        let result = self.apply_to(callback, &values);
        match name {
            "map" => self.list(vec![result]),
            "flatMap" => result,
            "find" => item,
            _ => list.clone(),
        }
    }

    fn of_text(&mut self, text: &Value<'t>, name: &str, given: &Given<'_, 't>) -> Value<'t> {
        let first = given.at(0);
        match name {
            "resolve" | "expanduser" | "absolute" | "as_posix" => text.clone(),
            "joinpath" => self.join(&[text.clone(), first]),
            "open" => self.open(text, given.named("mode").unwrap_or(&first)),
            "read_text" | "read_bytes" | "read" | "is_file" => self.touch(text, Access::Read(None)),
            "write_text" | "write_bytes" | "mkdir" | "touch" => self.touch(text, Access::Write),
            "exists" | "stat" => self.touch(text, Access::Test),
            "is_dir" => self.touch(text, Access::Folder),
            "glob" | "rglob" | "iterdir" => self.entries(text, &first),
            "join" => {
                let item = self.item(&first);
                self.hint(&item, Kind::Text);
                Value::Unknown
            }
            _ if one_of(name, KEEPS_TEXT) => text.clone(),
            _ => Value::Unknown,
        }
    }

    fn of_data(&mut self, place: usize, name: &str, given: &Given<'_, 't>) -> Value<'t> {
        let (data, first) = (Value::Data(place), given.at(0));
        match name {
            "get" | "pop" | "setdefault" if !given.values.is_empty() => {
                self.places.hint(place, Kind::Object);
                let value = self.index(&data, &first, false);
                self.falls_back(&value, &given.at(1));
                // An empty default would only hide the input's own items.
                let default = Some(given.at(1)).filter(|default| matches!(default, Value::Data(_)));
                Value::any([value].into_iter().chain(default))
            }
            "items" | "entries" | "values" => {
                let entry = Value::Data(self.places.entry(place));
                let item = if name == "values" { entry } else { self.list(vec![Value::Unknown, entry]) };
                self.list(vec![item])
            }
            "copy" | "keys" => data,
            "sort" | "append" | "extend" | "push" | "join" => {
                let item = Value::Data(self.places.item(place));
                given.named("key").inspect(|key| _ = self.apply_to(key, &[item]));
                Value::Unknown
            }
            "toFixed" | "mean" | "sum" => {
                self.places.hint(place, Kind::Number);
                Value::Unknown
            }
            _ if one_of(name, KEEPS_TEXT) || one_of(name, "split splitlines startswith endswith startsWith match") => {
                self.places.hint(place, Kind::Text);
                if one_of(name, KEEPS_TEXT) { data } else { Value::Unknown }
            }
            _ => Value::Unknown,
        }
    }

    fn of_own(&mut self, object: usize, name: &str, given: &Given<'_, 't>) -> Value<'t> {
        let (own, first) = (Value::Own(object), given.at(0));
        match name {
            "append" | "push" | "add" => self.store(&own, &Value::Unknown, &first),
            "extend" => self.items(&first).iter().for_each(|item| self.store(&own, &Value::Unknown, item)),
            "set" => self.store(&own, &first, &given.at(1)),
            "includes" | "has" | "index" => self.is_among(&first, &own),
            "get" | "pop" | "setdefault" => {
                if name == "setdefault" {
                    self.store(&own, &first, &given.at(1));
                }
                return Value::any([self.index(&own, &first, false), given.at(1)]);
            }
            "items" | "entries" | "values" => {
                let object = &self.objects[object];
                let named = object.fields.iter().map(|(key, value)| (Value::text(key), value.clone()));
                let pairs: Vec<_> =
                    named.chain(object.items.iter().map(|item| (Value::Unknown, item.clone()))).collect();
                let item = |(key, value)| if name == "values" { value } else { self.list(vec![key, value]) };
                let items = pairs.into_iter().map(item).collect();
                return self.list(items);
            }
            "sort" => {
                let item = self.item(&own);
                given.named("key").inspect(|key| _ = self.apply_to(key, &[item]));
            }
            "keys" | "copy" => return own,
            _ => {}
        }
        Value::Unknown
    }
}
