//! The symbols that stand for a script's values, and the places in its inputs that they point to.

use std::rc::Rc;

use serde_json::Value as Json;

use super::tree::{Class, Function};
use super::{ANY, Kind, Shape, Source};

const MAX_ALTERNATIVES: usize = 6;
const MAX_EXAMPLES: usize = 12;
/// Recursive code would otherwise give a shape with no end.
const MAX_DEPTH: usize = 7;

#[derive(Clone, Default)]
pub enum Value<'t> {
    #[default]
    Unknown,
    /// Any constant but a text.
    Constant(Json),
    /// A text or a path, which may hold marks and `ANY`.
    Text(Rc<str>),
    /// A place in an input.
    Data(usize),
    /// A data frame whose row is this place.
    Table(usize),
    /// A source's content, or what gives it: an open file, a response, a finished process.
    Stream(Rc<Source>),
    Line(Rc<Source>),
    /// A list, a dictionary or an instance that the script made.
    Own(usize),
    /// A function with its `self`, if any.
    Function(&'t Function, Option<usize>),
    Class(&'t Class),
    /// A name that the script does not define, such as `os.path`.
    Library(Rc<str>),
    /// What a parser returned.
    Arguments,
    /// The words of the command line, from this one on. The first argument is 1.
    Argv(isize),
    Any(Rc<[Value<'t>]>),
}

#[derive(Default)]
pub struct Object<'t> {
    pub items: Vec<Value<'t>>,
    pub fields: Vec<(String, Value<'t>)>,
    pub is_list: bool,
    pub class: Option<&'t Class>,
}

impl<'t> Value<'t> {
    pub fn text(text: &str) -> Self {
        Self::Text(text[..text.floor_char_boundary(400)].into())
    }

    /// One of `values`. Where there are too many, those that lead to an input stay.
    pub fn any(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for value in value.each() {
                if !matches!(value, Self::Unknown) && !all.iter().any(|known| known.is(value)) {
                    all.push(value.clone());
                }
                if all.len() > MAX_ALTERNATIVES {
                    all.remove(all.iter().rposition(|value| value.constant().is_some()).unwrap_or(MAX_ALTERNATIVES));
                }
            }
        }
        if all.len() > 1 { Self::Any(all.into()) } else { all.pop().unwrap_or_default() }
    }

    pub fn each(&self) -> &[Self] {
        if let Self::Any(all) = self { all } else { std::slice::from_ref(self) }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) | (Self::Arguments, Self::Arguments) => true,
            (Self::Constant(a), Self::Constant(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Library(a), Self::Library(b)) => a == b,
            (Self::Data(a), Self::Data(b)) | (Self::Own(a), Self::Own(b)) | (Self::Table(a), Self::Table(b)) => a == b,
            (Self::Stream(a), Self::Stream(b)) | (Self::Line(a), Self::Line(b)) => a == b,
            (Self::Function(a, _), Self::Function(b, _)) => std::ptr::eq(*a, *b),
            (Self::Any(a), Self::Any(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is(b)),
            _ => false,
        }
    }

    pub fn constant(&self) -> Option<Json> {
        match self {
            Self::Constant(value) => Some(value.clone()),
            Self::Text(text) if !text.contains(['‹', '*']) => Some((**text).into()),
            _ => None,
        }
    }

    /// The texts that it may be.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.each().iter().filter_map(|value| if let Self::Text(text) = value { Some(&**text) } else { None })
    }

    /// How it reads inside a longer text. An argument goes before its default.
    pub fn spelling(&self) -> &str {
        self.texts().min_by_key(|text| !text.contains('‹')).unwrap_or(ANY)
    }
}

/// A shape that is still being learnt. Its parts are the numbers of other places.
#[derive(Default)]
pub struct Place {
    pub own: Shape,
    pub keys: Vec<(String, usize)>,
    item: Option<usize>,
    entry: Option<usize>,
    depth: usize,
}

#[derive(Default)]
pub struct Places(pub Vec<Place>);

impl Places {
    pub fn add(&mut self, parent: Option<usize>) -> usize {
        let depth = parent.map_or(0, |parent| self.0[parent].depth + 1);
        self.0.push(Place { depth, ..Place::default() });
        self.0.len() - 1
    }

    pub fn key(&mut self, place: usize, name: &str) -> usize {
        let known = self.0[place].keys.iter().find(|(key, _)| key == name).map(|(_, child)| *child);
        known.unwrap_or_else(|| {
            let child = self.add(Some(place));
            self.0[place].keys.push((name.into(), child));
            child
        })
    }

    pub fn item(&mut self, place: usize) -> usize {
        let item = self.0[place].item.unwrap_or_else(|| self.add(Some(place)));
        *self.0[place].item.insert(item)
    }

    pub fn entry(&mut self, place: usize) -> usize {
        let entry = self.0[place].entry.unwrap_or_else(|| self.add(Some(place)));
        *self.0[place].entry.insert(entry)
    }

    pub fn is_list(&self, place: usize) -> bool {
        self.0[place].own.kind == Some(Kind::List) || self.0[place].item.is_some() && self.0[place].keys.is_empty()
    }

    /// Of two kinds, the one that says more stays.
    pub fn hint(&mut self, place: usize, kind: Kind) {
        let own = &mut self.0[place].own.kind;
        *own = (*own).max(Some(kind));
    }

    pub fn example(&mut self, place: usize, value: Json, goes_first: bool) {
        match value {
            Json::String(_) => self.hint(place, Kind::Text),
            Json::Number(_) => self.hint(place, Kind::Number),
            Json::Bool(_) => self.hint(place, Kind::Flag),
            _ => return,
        }
        let examples = &mut self.0[place].own.examples;
        if goes_first {
            examples.retain(|known| *known != value);
            examples.insert(0, value);
        } else if value != "" && !examples.contains(&value) && examples.len() < MAX_EXAMPLES {
            examples.push(value);
        }
    }

    pub fn shape(&self, place: usize) -> Shape {
        let place = &self.0[place];
        if place.depth >= MAX_DEPTH {
            return place.own.clone();
        }
        Shape {
            keys: place.keys.iter().map(|(key, child)| (key.clone(), self.shape(*child))).collect(),
            item: place.item.map(|item| self.shape(item).into()),
            entry: place.entry.map(|entry| self.shape(entry).into()),
            ..place.own.clone()
        }
    }
}
