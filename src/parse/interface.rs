//! A script's command line, whatever library declared it, and the check of a command against it.

use super::command::Word;

/// How much of a script's command line was understood. Only `Complete` can prove that a flag is absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Knowledge {
    Complete,
    Partial,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Style {
    /// Accepts unambiguous abbreviations of long flags.
    Argparse,
    /// Another library that refuses what it does not know.
    Strict,
    /// Compares the arguments with words of its own: the flags are known, their values and order are not.
    ByHand,
    #[default]
    ReadsNothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ValueType {
    #[default]
    Text,
    Integer,
    Number,
}

/// A flag with its aliases, or a positional argument.
#[derive(Debug, Clone, Default)]
pub struct Parameter {
    /// With their dashes; one name without any for a positional argument.
    pub names: Vec<String>,
    pub min_values: usize,
    pub max_values: usize,
    pub required: bool,
    pub choices: Vec<String>,
    pub value_type: ValueType,
    pub help: String,
    pub default: Option<String>,
    /// Parameters of one group exclude each other.
    pub group: Option<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Interface {
    pub knowledge: Knowledge,
    pub style: Style,
    /// The names of a subcommand.
    pub names: Vec<String>,
    pub parameters: Vec<Parameter>,
    pub subcommands: Vec<Interface>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mismatch {
    UnknownFlag { flag: String, known: Vec<String> },
    UnknownSubcommand { word: String, known: Vec<String> },
    InvalidChoice { parameter: String, value: String, known: Vec<String> },
    InvalidType { parameter: String, value: String },
    MissingValue { flag: String },
    MissingRequired { parameter: String },
    Surplus { word: String },
    ReadsNothing { word: String },
}

impl Parameter {
    pub fn flag(names: Vec<String>, values: usize) -> Self {
        Self { names, min_values: values, max_values: values, ..Self::default() }
    }

    pub fn is_flag(&self) -> bool {
        self.name().starts_with('-')
    }

    /// Its longest name.
    pub fn name(&self) -> &str {
        self.names.iter().rev().max_by_key(|name| name.len()).map_or("", String::as_str)
    }

    fn check_value(&self, word: &Word, value: &str) -> Option<Mismatch> {
        let meta_variable = value.len() > 1 && !value.contains(|c: char| c.is_lowercase() || c.is_ascii_digit());
        if word.is_placeholder() || meta_variable || value == "N" || value.contains('|') {
            return None;
        }
        let (parameter, value) = (self.name().to_owned(), value.to_owned());
        let typed = match self.value_type {
            ValueType::Text => true,
            ValueType::Integer => value.replace('_', "").parse::<i128>().is_ok(),
            ValueType::Number => value.replace('_', "").parse::<f64>().is_ok(),
        };
        if !self.choices.is_empty() && !self.choices.contains(&value) {
            Some(Mismatch::InvalidChoice { parameter, value, known: self.choices.clone() })
        } else {
            (!typed && value.len() > 1).then_some(Mismatch::InvalidType { parameter, value })
        }
    }
}

pub fn looks_like_flag(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default().trim_start_matches('-');
    word.starts_with('-')
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl Interface {
    pub fn by_hand(flags: impl IntoIterator<Item = String>, knowledge: Knowledge) -> Self {
        let parameters = flags.into_iter().map(|flag| Parameter::flag(vec![flag], 0)).collect();
        Self { knowledge, style: Style::ByHand, parameters, ..Self::default() }
    }

    pub fn reads_nothing() -> Self {
        Self { knowledge: Knowledge::Complete, ..Self::default() }
    }

    /// Whether a library parses the arguments, and so answers `--help`.
    pub fn has_parser(&self) -> bool {
        matches!(self.style, Style::Argparse | Style::Strict)
    }

    pub fn takes_no_arguments(&self) -> bool {
        self.style == Style::ReadsNothing && self.knowledge == Knowledge::Complete
    }

    pub fn flags(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| parameter.is_flag())
    }

    pub fn positionals(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.is_flag())
    }

    pub fn subcommand(&self, word: &str) -> Option<&Self> {
        self.subcommands.iter().find(|subcommand| subcommand.names.iter().any(|name| name == word))
    }

    pub fn flag(&self, word: &str) -> Option<&Parameter> {
        let named = |test: &dyn Fn(&str) -> bool| self.flags().find(|flag| flag.names.iter().any(|name| test(name)));
        let abbreviates = self.style == Style::Argparse && word.starts_with("--");
        named(&|name| name == word).or_else(|| named(&|name| abbreviates && name.starts_with(word)))
    }

    fn flag_names(&self) -> Vec<String> {
        self.flags().map(|flag| flag.name().to_owned()).collect()
    }

    /// What the script would refuse or ignore in `arguments`. `whole` is false for a command that may be quoted in part.
    pub fn check(&self, arguments: &[Word], whole: bool) -> Vec<Mismatch> {
        let asks_for_help = arguments.iter().any(|word| word.text == "--help" || word.text == "-h");
        if self.knowledge != Knowledge::Complete || asks_for_help {
            return Vec::new();
        }
        let mut flags = arguments.iter().flat_map(flags_in);
        match self.style {
            Style::ReadsNothing => {
                let word = flags.next().or_else(|| arguments.first().map(|word| word.text.clone()));
                let others = flags.map(|word| Mismatch::ReadsNothing { word });
                word.map(|word| Mismatch::ReadsNothing { word }).into_iter().chain(others).collect()
            }
            Style::ByHand => flags
                .filter(|flag| self.flag(flag).is_none() && self.short_cluster(flag).is_none())
                .map(|flag| Mismatch::UnknownFlag { flag, known: self.flag_names() })
                .collect(),
            Style::Argparse | Style::Strict => self.check_parsed(arguments, whole),
        }
    }

    /// `-vq` or `-j4`: a known short flag with more attached.
    fn short_cluster(&self, word: &str) -> Option<&Parameter> {
        word.get(..2).filter(|_| !word.starts_with("--")).and_then(|short| self.flag(short))
    }

    fn check_parsed(&self, arguments: &[Word], whole: bool) -> Vec<Mismatch> {
        let (mut found, mut given, mut loose) = (Vec::new(), Vec::new(), Vec::new());
        // A placeholder may stand for any number of words, so counting ends with the first.
        let mut countable = true;
        let fixed: usize = self.positionals().map(|positional| positional.min_values).sum();
        let mut at = 0;
        while let Some(word) = arguments.get(at) {
            at += 1;
            let (name, attached) = word.text.split_once('=').map_or((&*word.text, None), |(a, b)| (a, Some(b)));
            if word.text == "--" {
                countable = false;
                break;
            } else if !looks_like_flag(&word.text) {
                if !self.subcommands.is_empty() && loose.len() >= fixed {
                    found.extend(self.check_subcommand(word, &arguments[at..], whole && countable, found.is_empty()));
                    return found;
                }
                let unknown = flags_in(word).filter(|flag| self.flag(flag).is_none());
                found.extend(unknown.map(|flag| Mismatch::UnknownFlag { flag, known: self.flag_names() }));
                countable &= !word.is_placeholder() && !word.text.contains('*');
                loose.push(word);
            } else if let Some(flag) = self.flag(name) {
                given.push(flag.name());
                let following = arguments[at..].iter().take_while(|next| !looks_like_flag(&next.text));
                let values: Vec<_> = following.take(if attached.is_some() { 0 } else { flag.max_values }).collect();
                at += values.len();
                countable &= !values.iter().any(|value| value.text.contains("...") || value.text.starts_with('['));
                found.extend(attached.and_then(|value| flag.check_value(word, value)));
                found.extend(values.iter().filter_map(|value| flag.check_value(value, &value.text)));
                if whole && attached.is_none() && values.is_empty() && flag.min_values > 0 {
                    found.push(Mismatch::MissingValue { flag: name.into() });
                }
            } else {
                countable = false;
                if self.short_cluster(name).is_none() {
                    found.push(Mismatch::UnknownFlag { flag: name.into(), known: self.flag_names() });
                }
                at += usize::from(attached.is_none() && arguments.get(at).is_some_and(|w| !looks_like_flag(&w.text)));
            }
        }
        if countable {
            found.extend(self.check_counts(&loose, &given, whole));
        }
        found
    }

    fn check_subcommand(&self, word: &Word, rest: &[Word], whole: bool, sure: bool) -> Vec<Mismatch> {
        match self.subcommand(&word.text) {
            Some(subcommand) if subcommand.knowledge == Knowledge::Complete => subcommand.check_parsed(rest, whole),
            None if sure && !word.is_placeholder() && word.text.contains(char::is_lowercase) => {
                let known = self.subcommands.iter().flat_map(|known| known.names.clone()).collect();
                vec![Mismatch::UnknownSubcommand { word: word.text.clone(), known }]
            }
            _ => Vec::new(),
        }
    }

    fn check_counts(&self, loose: &[&Word], given: &[&str], whole: bool) -> Vec<Mismatch> {
        let (mut found, mut words) = (Vec::new(), loose.iter());
        let mut spare = loose.len().saturating_sub(self.positionals().map(|positional| positional.min_values).sum());
        for positional in self.positionals() {
            let extra = spare.min(positional.max_values - positional.min_values);
            spare -= extra;
            let values: Vec<_> = words.by_ref().take(positional.min_values + extra).collect();
            found.extend(values.iter().filter_map(|value| positional.check_value(value, &value.text)));
            if whole && values.len() < positional.min_values {
                found.push(Mismatch::MissingRequired { parameter: positional.name().into() });
            }
        }
        found.extend(words.next().map(|word| Mismatch::Surplus { word: word.text.clone() }));
        let missing = self.flags().filter(|flag| whole && flag.required && !given.contains(&flag.name()));
        found.extend(missing.map(|flag| Mismatch::MissingRequired { parameter: flag.name().into() }));
        found
    }
}

/// The flags in one word, those of an `[--optional PART]` included.
fn flags_in(word: &Word) -> impl Iterator<Item = String> {
    let text = if word.quoted && !looks_like_flag(&word.text) { "" } else { word.text.as_str() };
    let parts: Vec<_> = if text.starts_with('[') { text.split([' ', '[', ']', '|']).collect() } else { vec![text] };
    parts.into_iter().filter(|part| looks_like_flag(part)).map(|part| part.split('=').next().unwrap_or(part).to_owned())
}
