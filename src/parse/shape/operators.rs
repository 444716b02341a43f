//! What attributes, subscripts, loops and operators tell of the values that they are used on.

use serde_json::Value as Json;

use super::tree::Operator;
use super::value::Value;
use super::walk::{Walker, is_mark};
use super::{ANY, Access, Kind, Source, argument_mark};
use crate::parse::{one_of, path};

const MAX_ITEMS: usize = 64;

impl<'t> Walker<'t> {
    /// The places that learn from how a value is used: those in inputs, and those of arguments.
    pub fn places_of(&mut self, value: &Value<'t>) -> Vec<usize> {
        let place = |one: &Value<'t>| match one {
            Value::Data(place) => Some(*place),
            Value::Text(text) if is_mark(text) => Some(self.note(Source::Argument(text.to_string()), Access::Value)),
            _ => None,
        };
        value.each().iter().filter_map(place).collect()
    }

    pub fn hint(&mut self, value: &Value<'t>, kind: Kind) {
        self.places_of(value).into_iter().for_each(|place| self.places.hint(place, kind));
    }

    pub fn attribute(&mut self, owner: &Value<'t>, name: &str) -> Value<'t> {
        match owner {
            Value::Library(_) if name == "argv" => Value::Argv(-isize::from(self.is_javascript)),
            Value::Library(_) if name == "stdin" => Value::Stream(Source::Stdin.into()),
            Value::Library(module) if self.modules.contains(&&**module) => self.lookup(name),
            Value::Library(module) => Value::Library(format!("{module}.{name}").into()),
            Value::Arguments => {
                Value::text(&self.destinations.get(name).cloned().unwrap_or_else(|| argument_mark(name)))
            }
            Value::Text(text) if name == "parent" => Value::text(&parent(text)),
            Value::Text(text) if name == "suffix" && is_mark(text) => {
                Value::text(&format!("‹{}.›", text.trim_matches(['‹', '›'])))
            }
            Value::Stream(source) if name == "data" && matches!(**source, Source::Reply(_)) => {
                self.parse(owner, "json")
            }
            Value::Stream(_) if one_of(name, "stdout text content buffer body") => owner.clone(),
            Value::Data(_) if name == "length" => self.slice(owner, 0),
            Value::Data(_) if self.is_javascript => self.index(owner, &Value::text(name), false),
            Value::Table(_) => owner.clone(),
            Value::Class(class) => match class.methods.iter().find(|method| method.name == name) {
                Some(method) => {
                    let this = self.make(super::value::Object { class: Some(class), ..Default::default() });
                    Value::Function(method, Some(this))
                }
                None => {
                    let field = class.fields.iter().find(|field| field.target.last_name() == name);
                    field.map_or(Value::Unknown, |field| self.eval(&field.default))
                }
            },
            Value::Own(object) => {
                let own = &self.objects[*object];
                match (own.fields.iter().find(|(key, _)| key == name), own.class) {
                    (Some((_, value)), _) => value.clone(),
                    (None, Some(class)) => match class.methods.iter().find(|method| method.name == name) {
                        Some(method) => Value::Function(method, Some(*object)),
                        None => self.attribute(&Value::Class(class), name),
                    },
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        }
    }

    pub fn index(&mut self, owner: &Value<'t>, index: &Value<'t>, is_required: bool) -> Value<'t> {
        match (owner, index.constant()) {
            (_, None) if matches!(index, Value::Any(_)) => {
                self.map(index, |this, index| this.index(owner, index, false))
            }
            (Value::Data(place) | Value::Table(place), Some(Json::String(key))) => {
                let child = self.places.key(*place, &key);
                self.places.0[child].own.is_required |= is_required;
                Value::Data(child)
            }
            (Value::Table(_), _) => {
                self.constants_in(index).iter().for_each(|column| _ = self.index(owner, column, true));
                owner.clone()
            }
            (Value::Data(place), Some(Json::Number(_))) => Value::Data(self.places.item(*place)),
            (Value::Data(place), _) if self.places.is_list(*place) => Value::Data(self.places.item(*place)),
            (Value::Data(place), _) => Value::Data(self.places.entry(*place)),
            (Value::Argv(first), Some(Json::Number(at))) => {
                Value::text(&argument_mark(&(*first as i64 + at.as_i64().unwrap_or(0)).to_string()))
            }
            (Value::Arguments, Some(Json::String(name))) => self.attribute(owner, &name),
            (Value::Stream(source), _) => Value::Line(source.clone()),
            (Value::Own(object), key) => {
                let own = &self.objects[*object];
                let exact = match &key {
                    Some(Json::String(key)) => own.fields.iter().find(|(own, _)| own == key).map(|(_, value)| value),
                    Some(Json::Number(at)) => at.as_u64().and_then(|at| own.items.get(at as usize)),
                    _ => None,
                };
                let fields = own.fields.iter().map(|(_, value)| value).filter(|_| key.is_none());
                let value = exact.cloned().unwrap_or_else(|| Value::any(own.items.iter().chain(fields).cloned()));
                if key.is_none() && !own.is_list {
                    self.is_among(index, owner);
                }
                value
            }
            _ => Value::Unknown,
        }
    }

    pub fn slice(&mut self, owner: &Value<'t>, start: usize) -> Value<'t> {
        match owner {
            Value::Argv(first) => Value::Argv(first.saturating_add_unsigned(start.min(MAX_ITEMS))),
            Value::Text(_) => Value::Unknown,
            _ => {
                self.hint(owner, Kind::Sized);
                owner.clone()
            }
        }
    }

    /// What a loop over the value gets.
    pub fn items(&mut self, over: &Value<'t>) -> Vec<Value<'t>> {
        let of_one = |one: &Value<'t>| match one {
            Value::Data(place) => vec![Value::Data(self.places.item(*place))],
            Value::Table(place) => vec![Value::Data(*place)],
            Value::Stream(source) | Value::Line(source) => vec![Value::Line(source.clone())],
            Value::Argv(first) => vec![Value::text(&argument_mark(&first.max(&1).to_string()))],
            // An argument that takes several values.
            Value::Text(text) if is_mark(text) => vec![one.clone()],
            Value::Own(object) if self.objects[*object].is_list => self.objects[*object].items.clone(),
            Value::Own(object) => self.objects[*object].fields.iter().map(|(key, _)| Value::text(key)).collect(),
            _ => Vec::new(),
        };
        over.each().iter().flat_map(of_one).collect()
    }

    pub fn item(&mut self, over: &Value<'t>) -> Value<'t> {
        Value::any(self.items(over))
    }

    /// The constants of a collection that the script made.
    fn constants_in(&mut self, collection: &Value<'t>) -> Vec<Value<'t>> {
        let own = Value::any(collection.each().iter().filter(|one| matches!(one, Value::Own(_))).cloned());
        self.items(&own).into_iter().filter(|item| item.constant().is_some()).collect()
    }

    pub fn store(&mut self, owner: &Value<'t>, key: &Value<'t>, value: &Value<'t>) {
        for owner in owner.each() {
            let Value::Own(object) = owner else { continue };
            let object = &mut self.objects[*object];
            match key.constant() {
                Some(Json::String(key)) => match object.fields.iter_mut().find(|(own, _)| *own == key) {
                    Some((_, known)) => *known = Value::any([value.clone(), known.clone()]),
                    None => object.fields.push((key, value.clone())),
                },
                _ if object.items.len() < MAX_ITEMS && !object.items.iter().any(|known| known.is(value)) => {
                    object.items.push(value.clone());
                }
                _ => {}
            }
        }
    }

    /// A default shows the type of what it stands in for.
    pub fn falls_back(&mut self, value: &Value<'t>, default: &Value<'t>) {
        let Value::Data(place) = *value else { return };
        match (default, default.constant()) {
            (Value::Own(object), _) if self.objects[*object].is_list => self.places.hint(place, Kind::List),
            (Value::Own(_), _) => self.places.hint(place, Kind::Object),
            // A dash or "N/A" is printed for a missing value of any type.
            (_, Some(Json::String(text))) if !text.is_empty() && !is_name(&text) => {}
            (_, Some(constant)) => self.places.example(place, constant, false),
            _ => {}
        }
    }

    fn equals(&mut self, value: &Value<'t>, other: &Value<'t>) {
        let Some(constant) = other.constant().filter(|_| self.gives_up_if != Some(true)) else { return };
        for place in self.places_of(value) {
            self.places.example(place, constant.clone(), self.gives_up_if == Some(false));
        }
    }

    /// `value in collection`.
    pub fn is_among(&mut self, value: &Value<'t>, collection: &Value<'t>) {
        if !self.places_of(value).is_empty() {
            let mut members = self.constants_in(collection);
            if self.gives_up_if == Some(false) {
                members.reverse();
            }
            members.iter().for_each(|member| self.equals(value, member));
        }
        for (key, one) in value.texts().flat_map(|key| collection.each().iter().map(move |one| (key, one))) {
            let (Value::Data(place) | Value::Table(place)) = *one else { continue };
            match self.places.0[place].own.kind {
                _ if !is_name(key) => {}
                Some(Kind::Text) => self.places.example(place, key.into(), false),
                Some(Kind::List) => {
                    let item = self.places.item(place);
                    self.places.example(item, key.into(), false);
                }
                _ => {
                    let child = self.places.key(place, key);
                    self.places.0[child].own.is_unwanted |= self.gives_up_if == Some(true);
                    self.places.0[child].own.is_required |= self.gives_up_if == Some(false);
                }
            }
        }
    }

    pub fn binary(&mut self, operator: Operator, left: &Value<'t>, right: &Value<'t>) -> Value<'t> {
        let number = |value: &Value<'t>| value.constant().and_then(|constant| constant.as_f64());
        let has_text = |value: &Value<'t>| value.texts().next().is_some();
        let is_own = |value: &Value<'t>| matches!(value, Value::Own(_));
        let sides = [(left, right), (right, left)];
        match operator {
            Operator::Equal => sides.into_iter().for_each(|(value, other)| self.equals(value, other)),
            Operator::In => self.is_among(left, right),
            Operator::Order => {
                for (value, bound) in sides.into_iter().filter_map(|(value, other)| Some((value, number(other)?))) {
                    for place in self.places_of(value) {
                        self.places.hint(place, Kind::Number);
                        self.places.0[place].own.bounds.push(bound);
                    }
                }
            }
            Operator::Divide if number(right).is_none() && (has_text(left) || has_text(right)) => {
                return self.join(&[left.clone(), right.clone()]);
            }
            Operator::Add if number(left).or(number(right)).is_none() && (has_text(left) || has_text(right)) => {
                let streams = left.each().iter().chain(right.each()).filter(|one| matches!(one, Value::Stream(_)));
                let text = Value::text(&[left.spelling(), right.spelling()].concat());
                return Value::any(streams.cloned().chain([text]));
            }
            Operator::Add if is_own(left) || is_own(right) => {
                let items = [self.items(left), self.items(right)].concat();
                return self.list(items.into_iter().take(MAX_ITEMS).collect());
            }
            // `set(required) - set(row)`
            Operator::Arithmetic if is_own(left) && matches!(right, Value::Data(_) | Value::Table(_)) => {
                self.constants_in(left).iter().for_each(|key| _ = self.index(right, key, true));
            }
            _ => [left, right].into_iter().for_each(|side| self.hint(side, Kind::Number)),
        }
        Value::Unknown
    }

    /// A path of these parts, for each thing that the first may be.
    pub fn join(&mut self, parts: &[Value<'t>]) -> Value<'t> {
        let Some((first, rest)) = parts.split_first() else { return Value::Unknown };
        let rest: String = rest.iter().map(|part| format!("/{}", part.spelling())).collect();
        self.map(first, |_, first| Value::text(&format!("{}{rest}", first.spelling())))
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        && !text.eq_ignore_ascii_case("unknown")
}

pub fn parent(text: &str) -> String {
    match path::parent(text) {
        "" if text.starts_with(super::OWN_FOLDER) => text.into(),
        "" => ANY.into(),
        parent => parent.into(),
    }
}
