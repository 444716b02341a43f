//! A script's command line, whatever library declared it, and the check of a command against it.

mod walk;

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

/// Where parsing libraries differ.
#[derive(Debug, Clone, Copy, Default)]
pub struct Grammar {
    /// The start of a long flag stands for it.
    pub abbreviates: bool,
    /// The word after a flag that needs a value is that value, even if it starts with a dash.
    pub takes_any_value: bool,
    /// `--dry-run` is also `--dryRun`, `--no-dry-run` and `--dry-run.part`.
    pub has_loose_names: bool,
    /// Its flags may stand among the words of its subcommands.
    pub shares_flags: bool,
    /// Several subcommands may follow each other.
    pub chains: bool,
    /// A word that names no subcommand is an argument.
    pub runs_without_subcommand: bool,
    pub ignores_surplus: bool,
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
    /// Whether a choice may be written in any case.
    pub ignores_case: bool,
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
    pub grammar: Grammar,
    /// The names of a subcommand.
    pub names: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// The words, beside `--help` and `-h`, on which it answers and ends whatever else is given: `--version`.
    pub answers: Vec<String>,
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
        let number = |text: &str| text.trim().replace('_', "").parse::<f64>().ok();
        let typed = match self.value_type {
            ValueType::Text => true,
            ValueType::Integer => super::pattern!(r"^\s*[-+]?[\d_]+\s*$").is_match(&value),
            ValueType::Number => number(&value).is_some(),
        };
        // A choice is compared after its type has converted it.
        let is_chosen = |choice: &String| {
            *choice == value
                || self.ignores_case && choice.to_lowercase() == value.to_lowercase()
                || self.value_type != ValueType::Text && typed && number(choice) == number(&value)
        };
        if !self.choices.is_empty() && !self.choices.iter().any(is_chosen) {
            Some(Mismatch::InvalidChoice { parameter, value, known: self.choices.clone() })
        } else {
            (!typed && value.len() > 1).then_some(Mismatch::InvalidType { parameter, value })
        }
    }
}

/// Where branches or subcommands declare one flag in several ways, makes each declaration take what any of them does.
pub fn widened(mut parameters: Vec<Parameter>) -> Vec<Parameter> {
    let mut by_name = std::collections::HashMap::<String, Vec<usize>>::new();
    for (index, flag) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.is_flag()) {
        flag.names.iter().for_each(|name| by_name.entry(name.clone()).or_default().push(index));
    }
    for alike in by_name.values().filter(|alike| alike.len() > 1) {
        let all = || alike.iter().map(|index| &parameters[*index]);
        let first = &parameters[alike[0]];
        let differ = all().any(|other| (&other.choices, other.value_type) != (&first.choices, first.value_type));
        let least = all().map(|other| other.min_values).min().unwrap_or_default();
        let most = all().map(|other| other.max_values).max().unwrap_or_default();
        for index in alike {
            let flag = &mut parameters[*index];
            (flag.min_values, flag.max_values, flag.required) = (least, most, false);
            if differ {
                (flag.choices, flag.value_type) = (Vec::new(), ValueType::Text);
            }
        }
    }
    parameters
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

    /// The names of its long flags, and those of its subcommands.
    pub fn long_flags_at_any_depth(&self) -> Vec<&str> {
        let own = self.parameters.iter().flat_map(|parameter| &parameter.names).map(String::as_str);
        let below = self.subcommands.iter().flat_map(Self::long_flags_at_any_depth);
        own.chain(below).filter(|name| name.starts_with("--")).collect()
    }

    pub fn positionals(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.is_flag())
    }

    pub fn subcommand(&self, word: &str) -> Option<&Self> {
        self.subcommands.iter().find(|subcommand| subcommand.names.iter().any(|name| name == word))
    }

    pub fn flag(&self, word: &str) -> Option<&Parameter> {
        let named = |test: &dyn Fn(&str) -> bool| self.flags().find(|flag| flag.names.iter().any(|name| test(name)));
        let loosely = |word: &str| word.trim_start_matches('-').replace(['-', '_'], "").to_lowercase();
        let loose = || {
            let stem = word.split('.').next().unwrap_or_default();
            let spellings = [loosely(stem), loosely(stem.strip_prefix("--no-").unwrap_or(stem))];
            named(&|name| spellings.contains(&loosely(name)))
        };
        named(&|name| name == word)
            .or_else(|| named(&|name| self.abbreviates(word, name)))
            .or_else(|| self.grammar.has_loose_names.then(loose)?)
    }

    fn abbreviates(&self, word: &str, name: &str) -> bool {
        // No setting keeps argparse from completing a flag with one dash.
        let may = self.grammar.abbreviates || self.style == Style::Argparse && !word.starts_with("--");
        may && word.starts_with('-') && !word.trim_start_matches('-').is_empty() && name.starts_with(word)
    }

    /// Whether the word makes it, or a subcommand, print an answer and end.
    fn is_answered(&self, word: &str) -> bool {
        let (name, is_cluster) = (word.split('=').next().unwrap_or_default(), self.short_cluster(word).is_some());
        let mut answers = self.answers.iter().map(String::as_str).chain(["--help", "-h"]);
        let is_short = |answer: &str| answer.len() == 2 && answer.starts_with('-');
        answers.any(|answer| {
            answer == name
                || self.abbreviates(name, answer) && self.flags().all(|flag| !flag.names.iter().any(|own| own == name))
                || is_short(answer)
                    && (is_cluster && name.contains(&answer[1..]) || name.starts_with(answer) && self.has_parser())
        }) || self.subcommands.iter().any(|subcommand| subcommand.is_answered(word))
    }

    fn flag_names(&self) -> Vec<String> {
        self.flags().map(|flag| flag.name().to_owned()).collect()
    }

    /// What the script would refuse or ignore in `arguments`. `whole` is false for a command that may be quoted in part.
    pub fn check(&self, arguments: &[Word], whole: bool) -> Vec<Mismatch> {
        if self.knowledge != Knowledge::Complete || arguments.iter().any(|word| self.is_answered(&word.text)) {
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
            Style::Argparse | Style::Strict => walk::check(self, arguments, whole),
        }
    }

    /// `-vq` or `-j4`: a known short flag with more attached.
    fn short_cluster(&self, word: &str) -> Option<&Parameter> {
        word.get(..2).filter(|_| word.starts_with('-') && !word.starts_with("--")).and_then(|short| self.flag(short))
    }
}

/// The flags in one word, those of an `[--optional PART]` included.
fn flags_in(word: &Word) -> impl Iterator<Item = String> {
    let text = if word.quoted && !looks_like_flag(&word.text) { "" } else { word.text.as_str() };
    let parts: Vec<_> = if text.starts_with('[') { text.split([' ', '[', ']', '|']).collect() } else { vec![text] };
    parts.into_iter().filter(|part| looks_like_flag(part)).map(|part| part.split('=').next().unwrap_or(part).to_owned())
}
