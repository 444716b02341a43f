//! Takes a command's words as a parsing library would, and notes what it would refuse.

use super::{Interface, Knowledge, Mismatch, Parameter, flags_in, looks_like_flag};
use crate::parse::command::Word;

/// The reading of one command or subcommand.
struct Walk<'a> {
    interface: &'a Interface,
    whole: bool,
    found: Vec<Mismatch>,
    given: Vec<&'a str>,
    loose: Vec<&'a Word>,
    /// A placeholder may stand for any number of words, so counting ends with the first.
    countable: bool,
}

type Words<'w, 'a> = &'w [&'a Word];

pub fn check(interface: &Interface, arguments: &[Word], whole: bool) -> Vec<Mismatch> {
    let mut walk = Walk::new(interface, whole);
    walk.take(&arguments.iter().collect::<Vec<_>>(), false);
    walk.found
}

fn split(word: &Word) -> (&str, Option<&str>) {
    word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)))
}

impl<'a> Walk<'a> {
    fn new(interface: &'a Interface, whole: bool) -> Self {
        Self { interface, whole, found: Vec::new(), given: Vec::new(), loose: Vec::new(), countable: true }
    }

    fn is_own_flag(&self, word: &Word) -> bool {
        word.text.starts_with('-')
            && (self.interface.flag(split(word).0).is_some() || self.interface.short_cluster(&word.text).is_some())
    }

    fn is_flag(&self, word: &Word) -> bool {
        looks_like_flag(&word.text) || self.is_own_flag(word)
    }

    fn unknown(&mut self, flag: String) {
        self.found.push(Mismatch::UnknownFlag { flag, known: self.interface.flag_names() });
    }

    /// Returns the words that are left for the next command of a chain.
    fn take<'w>(&mut self, mut words: Words<'w, 'a>, is_chained: bool) -> Words<'w, 'a> {
        let interface = self.interface;
        let least: usize = interface.positionals().map(|positional| positional.min_values).sum();
        let most = interface.positionals().map(|positional| positional.max_values).fold(0, usize::saturating_add);
        while let [word, rest @ ..] = words {
            if word.text == "--" {
                return &[];
            } else if self.is_flag(word) && (!is_chained || self.loose.is_empty()) {
                words = self.take_flag(word, rest);
            } else if is_chained && self.loose.len() == most {
                break;
            } else if !interface.subcommands.is_empty() && self.loose.len() >= least {
                // Where the number of arguments before it is open, any word may be one more.
                if least == most || interface.grammar.shares_flags {
                    self.take_subcommands(words);
                    if self.countable && !words.iter().any(|word| word.is_placeholder()) {
                        self.count();
                    }
                }
                return &[];
            } else {
                let listed = flags_in(word).filter(|flag| !self.is_flag(word) && interface.flag(flag).is_none());
                listed.collect::<Vec<_>>().into_iter().for_each(|flag| self.unknown(flag));
                self.countable &= !word.is_placeholder() && !word.text.contains('*');
                self.loose.push(word);
                words = rest;
            }
        }
        if !self.countable {
            return &[];
        }
        self.count();
        words
    }

    fn take_flag<'w>(&mut self, word: &'a Word, rest: Words<'w, 'a>) -> Words<'w, 'a> {
        let (name, attached) = split(word);
        if let Some(flag) = self.interface.flag(name) {
            return self.take_values(flag, word, attached, rest);
        } else if self.interface.short_cluster(&word.text).is_some() {
            return self.take_cluster(word, rest);
        }
        self.countable = false;
        self.unknown(name.into());
        &rest[usize::from(attached.is_none() && rest.first().is_some_and(|next| !self.is_flag(next)))..]
    }

    /// `-vq`, `-j4` or `-vj 4`.
    fn take_cluster<'w>(&mut self, word: &'a Word, rest: Words<'w, 'a>) -> Words<'w, 'a> {
        let grammar = self.interface.grammar;
        if grammar.has_loose_names {
            self.countable = false;
            return rest;
        }
        for (at, letter) in word.text.char_indices().skip(1) {
            let after = &word.text[at + letter.len_utf8()..];
            match self.interface.flag(&format!("-{letter}")) {
                Some(flag) if flag.max_values == 0 => self.given.push(flag.name()),
                Some(flag) => {
                    let attached = (!after.is_empty()).then(|| after.trim_start_matches('='));
                    return self.take_values(flag, word, attached, rest);
                }
                None => {
                    self.countable = false;
                    // The letter may be a subcommand's.
                    if !grammar.shares_flags || self.interface.subcommands.is_empty() {
                        self.unknown(split(word).0.into());
                    }
                    return &[];
                }
            }
        }
        rest
    }

    fn take_values<'w>(
        &mut self,
        flag: &'a Parameter,
        word: &Word,
        attached: Option<&str>,
        rest: Words<'w, 'a>,
    ) -> Words<'w, 'a> {
        self.given.push(flag.name());
        let least = flag.min_values.saturating_sub(attached.iter().len());
        let most = if attached.is_some() { least } else { flag.max_values };
        let is_value = |(at, next): &(usize, &&Word)| {
            *at < least && self.interface.grammar.takes_any_value || !self.is_flag(next) && next.text != "--"
        };
        let (values, rest) = rest.split_at(rest.iter().enumerate().take(most).take_while(is_value).count());
        self.countable &= !values.iter().any(|value| value.text.contains("...") || value.text.starts_with('['));
        self.found.extend(attached.and_then(|value| flag.check_value(word, value)));
        self.found.extend(values.iter().filter_map(|value| flag.check_value(value, &value.text)));
        if self.whole && values.is_empty() && least > 0 {
            self.found.push(Mismatch::MissingValue { flag: split(word).0.into() });
        }
        rest
    }

    /// Takes the command's own flags from among its subcommand's words, and returns the others.
    fn take_shared_flags(&mut self, mut words: Words<'_, 'a>) -> Vec<&'a Word> {
        let mut others = Vec::new();
        while let [word, rest @ ..] = words {
            if word.text == "--" {
                self.countable = false;
                break;
            } else if self.is_own_flag(word) {
                words = self.take_flag(word, rest);
            } else {
                others.push(*word);
                words = rest;
            }
        }
        others
    }

    fn take_subcommands(&mut self, words: Words<'_, 'a>) {
        let (interface, grammar) = (self.interface, self.interface.grammar);
        let is_sure = self.found.is_empty();
        let own = if grammar.shares_flags { self.take_shared_flags(words) } else { words.to_vec() };
        let mut words = &own[..];
        while let [word, rest @ ..] = words {
            match interface.subcommand(&word.text) {
                Some(subcommand) if subcommand.knowledge == Knowledge::Complete => {
                    let mut walk = Walk::new(subcommand, self.whole && self.countable);
                    walk.countable = self.countable || !grammar.shares_flags;
                    words = walk.take(rest, grammar.chains);
                    self.found.append(&mut walk.found);
                }
                None if is_sure && !grammar.runs_without_subcommand => {
                    if !word.is_placeholder() && word.text.contains(char::is_lowercase) {
                        let known = interface.subcommands.iter().flat_map(|known| known.names.clone()).collect();
                        self.found.push(Mismatch::UnknownSubcommand { word: word.text.clone(), known });
                    }
                    return;
                }
                _ => return,
            }
        }
    }

    fn count(&mut self) {
        let (interface, mut words) = (self.interface, self.loose.iter());
        let mut spare = words.len().saturating_sub(interface.positionals().map(|known| known.min_values).sum());
        for positional in interface.positionals() {
            let extra = spare.min(positional.max_values - positional.min_values);
            spare -= extra;
            let values: Vec<_> = words.by_ref().take(positional.min_values + extra).collect();
            self.found.extend(values.iter().filter_map(|value| positional.check_value(value, &value.text)));
            if self.whole && values.len() < positional.min_values {
                self.found.push(Mismatch::MissingRequired { parameter: positional.name().into() });
            }
        }
        let surplus = words.next().filter(|_| !interface.grammar.ignores_surplus);
        self.found.extend(surplus.map(|word| Mismatch::Surplus { word: word.text.clone() }));
        let missing =
            interface.flags().filter(|flag| self.whole && flag.required && !self.given.contains(&flag.name()));
        self.found.extend(missing.map(|flag| Mismatch::MissingRequired { parameter: flag.name().into() }));
    }
}
