//! One entry of a catalogue: an English sentence with holes, and its translation.
//!
//! A hole is `{}` or `{name}`, as in `format!`. A translation may also name one by its number from 0, and writes
//! `{~name}` where the value is one of our own terms.

use crate::parse::pattern;

pub struct Template {
    /// The text around the holes: one more than there are holes.
    pub literals: Vec<String>,
    pub holes: Vec<Hole>,
    translation: Vec<Part>,
}

#[derive(Default)]
pub struct Hole {
    name: String,
    pub is_term: bool,
    /// Whether it holds a skill's own text.
    pub is_quoted: bool,
    /// Whether it is the rest of the sentence after a colon, which is often another program's words.
    pub is_sequel: bool,
    /// Whether it starts or ends both sentences, so that it may also hold the clauses beside them.
    is_open: bool,
}

enum Part {
    Text(String),
    Hole(usize),
}

pub fn hole() -> &'static regex::Regex {
    pattern!(r"\{(~?)(\w*)\}")
}

impl Template {
    /// `None` where the translation names a hole that the English lacks.
    pub fn new(english: &str, translation: &str) -> Option<Self> {
        let literals: Vec<String> = hole().split(english).map(Into::into).collect();
        let describe = |found: regex::Captures| {
            let before = &english[..found.get_match().start()];
            let is_quoted = before.matches('`').count() % 2 == 1 || before.ends_with('“') || &found[2] == "said";
            let is_sequel = before.ends_with(": ") && hole().replace_all(&english[before.len()..], "").is_empty();
            Hole { name: found[2].into(), is_quoted, is_sequel, ..Hole::default() }
        };
        let mut holes: Vec<_> = hole().captures_iter(english).map(describe).collect();
        let mut unnamed =
            (0..holes.len()).filter(|index| holes[*index].name.is_empty()).collect::<Vec<_>>().into_iter();
        let (mut parts, mut start) = (Vec::new(), 0);
        for found in hole().captures_iter(translation) {
            let (name, place) = (&found[2], found.get_match().range());
            let by_name = || holes.iter().position(|hole| hole.name == name).or(name.parse().ok());
            let index = if name.is_empty() { unnamed.next() } else { by_name() }?;
            let is_first = index == 0 && literals[0].is_empty() && place.start == 0;
            let is_last = index + 1 == holes.len() && literals[index + 1].is_empty() && place.end == translation.len();
            let hole = holes.get_mut(index)?;
            (hole.is_term, hole.is_open) = (!found[1].is_empty(), is_first || is_last);
            parts.extend([Part::Text(translation[start..place.start].into()), Part::Hole(index)]);
            start = place.end;
        }
        parts.push(Part::Text(translation[start..].into()));
        Some(Self { literals, holes, translation: parts })
    }

    pub fn letters(&self) -> usize {
        self.literals.iter().map(|literal| literal.chars().filter(char::is_ascii_alphabetic).count()).sum()
    }

    /// The values with which this template gives `text`.
    pub fn values<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let mut values = Vec::new();
        self.read(text.strip_prefix(self.literals[0].as_str())?, &mut values).then_some(values)
    }

    fn read<'a>(&self, rest: &'a str, values: &mut Vec<&'a str>) -> bool {
        let Some(hole) = self.holes.get(values.len()) else { return rest.is_empty() };
        let (literal, is_last) = (self.literals[values.len() + 1].as_str(), values.len() + 1 == self.holes.len());
        let ends: Vec<_> = match literal {
            _ if is_last => rest.strip_suffix(literal).map(str::len).into_iter().collect(),
            // Of two holes side by side, the second holds a clause that is often absent.
            "" => vec![pattern!("[;,:] | [(\\[]").find(rest).map_or(rest.len(), |joint| joint.start()), rest.len()],
            _ => rest.match_indices(literal).map(|(at, _)| at).take(4).collect(),
        };
        ends.into_iter().filter(|end| hole.admits(&rest[..*end], is_last)).any(|end| {
            values.push(&rest[..end]);
            self.read(&rest[end + literal.len()..], values) || values.pop().is_none()
        })
    }

    pub fn filled(&self, values: &[String]) -> String {
        let part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Hole(index) => values[*index].clone(),
        };
        self.translation.iter().map(part).collect()
    }
}

impl Hole {
    fn admits(&self, value: &str, is_last: bool) -> bool {
        match self.name.as_str() {
            "n" => !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()),
            _ if self.is_quoted || self.is_open => true,
            _ => {
                value.matches('`').count().is_multiple_of(2)
                    && !value.contains("; ")
                    && !(is_last && value.contains(": "))
            }
        }
    }
}
