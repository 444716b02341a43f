//! The translations of one language, and how a finished sentence finds its entry.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use aho_corasick::AhoCorasick;

use super::template::{Hole, Template, hole};
use super::text::{self, JOINTS};
use crate::parse::pattern;

/// An entry with fewer letters could fit a script's own message by chance.
const TELLING_LETTERS: usize = 11;
/// No entry spans more clauses, and none of our sentences is longer.
const MAX_CLAUSES: usize = 6;
const MAX_BYTES: usize = 4000;
const MAX_DEPTH: usize = 8;

pub struct Catalogue {
    phrases: HashMap<String, String>,
    /// The most telling first.
    templates: Vec<Template>,
    /// Finds the longest literal of each template.
    index: AhoCorasick,
    /// What the page's scripts look up themselves.
    pub page: BTreeMap<String, String>,
}

pub fn entries(source: &str) -> Vec<(String, String)> {
    let file = polib::po_file::parse_from_reader(source.as_bytes()).expect("a catalogue that is compiled in parses");
    let pairs = file.messages().filter_map(|entry| Some((entry.msgid().into(), entry.msgstr().ok()?.to_owned())));
    pairs.filter(|(_, translation)| !translation.is_empty()).collect()
}

/// A name, a number, or a list of those.
fn is_plain(value: &str) -> bool {
    pattern!(r"^(?:(?:`[^`]*`|\S*)(?:, | and | or |$))+$").is_match(value)
}

fn full_width(marks: &str) -> String {
    let wide = |c| ",;:.?".find(c).and_then(|at| "，；：。？".chars().nth(at)).unwrap_or(c);
    if marks.trim().is_empty() { marks.into() } else { marks.trim_end_matches(' ').chars().map(wide).collect() }
}

impl Catalogue {
    /// The first of `sources` has the terms, which the page needs too.
    pub fn read(sources: &[&str], page: &str) -> Self {
        let all = sources.iter().flat_map(|source| entries(source));
        let (with_holes, phrases): (Vec<_>, Vec<_>) = all.partition(|(english, _)| hole().is_match(english));
        let read = |(english, translation): &(String, String)| {
            Template::new(english, translation)
                .unwrap_or_else(|| panic!("`{translation}` has a hole that `{english}` lacks"))
        };
        let mut templates: Vec<_> = with_holes.iter().map(read).collect();
        templates.sort_by_key(|template| Reverse(template.literals.concat().len()));
        let keys = templates.iter().filter_map(|template| template.literals.iter().max_by_key(|literal| literal.len()));
        Self {
            phrases: phrases.into_iter().collect(),
            index: AhoCorasick::new(keys).expect("the literals are short"),
            templates,
            page: entries(sources[0]).into_iter().chain(entries(page)).collect(),
        }
    }

    /// A plural finds the entry of its singular.
    pub fn phrase(&self, text: &str) -> Option<&str> {
        self.phrases.get(text).or_else(|| self.phrases.get(text.strip_suffix('s')?)).map(String::as_str)
    }

    /// `None` where no part of it is known.
    pub fn sentences(&self, text: &str) -> Option<String> {
        self.paragraph(text, 0)
    }

    fn paragraph(&self, text: &str, depth: usize) -> Option<String> {
        let (mut out, mut is_known) = (String::new(), false);
        for (sentence, stop) in text::sentences(text) {
            let (before, core, after) = text::bare(sentence);
            let is_tried = !core.is_empty() && core.len() <= MAX_BYTES;
            match is_tried.then(|| self.clauses(core, after.starts_with(':'), depth)).flatten() {
                Some(new) => {
                    (out, is_known) = (out + &full_width(before) + &new + &full_width(after) + &full_width(stop), true)
                }
                None => out.extend([sentence, stop]),
            }
        }
        is_known.then_some(out)
    }

    /// From each clause on, the longest run of clauses that has a telling entry, or else the run with the most telling one.
    fn clauses(&self, sentence: &str, is_label: bool, depth: usize) -> Option<String> {
        let parts = text::cut(sentence, &JOINTS.map(|(joint, _)| joint));
        let (mut out, mut is_known, mut first) = (String::new(), false, 0);
        while first < parts.len() {
            let run = |last: usize| {
                let joined: String = parts[first..=last].iter().flat_map(|(part, joint)| [*part, *joint]).collect();
                let (text, joint) = (joined.strip_suffix(parts[last].1)?, parts[last].1);
                let is_label = joint == ": " || is_label && last + 1 == parts.len();
                self.clause(text.trim_start(), is_label, depth).map(|(new, letters)| (new, letters, last))
            };
            let whole = (first == 0 && parts.len() > MAX_CLAUSES).then(|| parts.len() - 1);
            let mut found: Option<(String, usize, usize)> = None;
            for next in whole.into_iter().chain((first..parts.len().min(first + MAX_CLAUSES)).rev()).filter_map(run) {
                found = found.filter(|(_, letters, _)| *letters >= next.1).or(Some(next));
                if found.as_ref().is_some_and(|(_, letters, _)| *letters >= TELLING_LETTERS) {
                    break;
                }
            }
            let last = found.as_ref().map_or(first, |(.., last)| *last);
            let wide = JOINTS.iter().find(|(joint, _)| *joint == parts[last].1 && found.is_some());
            is_known |= found.is_some();
            out += found.as_ref().map_or(parts[first].0, |(new, ..)| new);
            out += wide.map_or(parts[last].1, |(_, wide)| wide);
            first = last + 1;
        }
        is_known.then_some(out)
    }

    /// With the number of letters in the entry that fits.
    fn clause(&self, text: &str, is_label: bool, depth: usize) -> Option<(String, usize)> {
        let may_be_a_name =
            !text.contains(' ') && !text.starts_with(|c: char| c.is_ascii_uppercase() || c == '(') && !is_label;
        if let Some(phrase) = self.phrases.get(text).filter(|_| !may_be_a_name) {
            return Some((phrase.clone(), text.chars().filter(char::is_ascii_alphabetic).count()));
        }
        let mut candidates: Vec<_> =
            self.index.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect();
        candidates.sort_unstable();
        candidates.dedup();
        candidates.into_iter().find_map(|index| {
            let (template, letters) = (&self.templates[index], self.templates[index].letters());
            let value = |(hole, value): (&Hole, &str)| {
                let term = self.phrase(value).filter(|_| hole.is_term).map(Into::into);
                let inner = || match hole {
                    Hole { is_quoted: true, .. } => None,
                    // Nothing else shows that the entry is the right one, so all of the value must be known.
                    Hole { is_term: true, .. } if letters == 0 => {
                        self.clause(value, false, depth + 1).map(|(new, _)| new)
                    }
                    _ => self.paragraph(value, depth + 1),
                };
                let is_sure =
                    letters >= TELLING_LETTERS || hole.is_quoted || hole.is_sequel || is_plain(value) && !hole.is_term;
                term.or_else(|| (depth < MAX_DEPTH).then(inner)?).or_else(|| is_sure.then(|| value.into()))
            };
            let values: Option<Vec<_>> = template.holes.iter().zip(template.values(text)?).map(value).collect();
            Some((template.filled(&values?), letters))
        })
    }
}
