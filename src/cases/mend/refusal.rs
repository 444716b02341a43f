//! What a script asks for when it refuses: a flag, a choice, a type of file or a field. Its words only suggest the next
//! input to try, and nothing is concluded from them.

use serde_json::Value;

use super::Mender;
use super::content::each_object;
use crate::blame::Inputs;
use crate::cases::data::{made, values};
use crate::cases::inputs::{Slot, type_in};
use crate::model::Input;
use crate::parse::text::has_word;
use crate::parse::{path, pattern};

const MAX_ADDED_FLAGS: usize = 4;

impl Mender<'_> {
    pub(super) fn answer_refusal(&mut self) {
        let before = self.supplier.made_up.len();
        let answers = [
            Self::clear_the_way,
            Self::other_choice,
            Self::more_arguments,
            Self::other_file_type,
            Self::more_fields,
            Self::named_things,
        ];
        for answer in answers {
            if self.supplier.made_up.len() == before {
                answer(self);
            }
        }
    }

    pub(super) fn replace_guess(&mut self, old: &str, new: &str) {
        if old != new && self.chose(old) {
            self.supplier.guesses.push(new.into());
            self.edit_arguments(|words| {
                words.iter_mut().filter(|word| *word == old).take(1).for_each(|word| *word = new.into())
            });
            self.supplier.note(Inputs::MadeUp, format!("`{new}` in place of `{old}`"));
        }
    }

    /// "The folder already exists": what we took for an input is an output.
    fn clear_the_way(&mut self) {
        let is_in_the_way = |word: &&String| self.said.contains(path::file_name(word)) && word.len() > 2;
        let named = self.case.arguments.iter().flatten().find(is_in_the_way).map(|word| path::join("", word));
        if let Some(name) = named.filter(|_| pattern!("(?i)already exists|not empty|已存在").is_match(self.said)) {
            self.supplier.files.retain(|(file, _)| *file != name && !path::is_below(file, &name));
            self.supplier.produced.push(name.clone());
            self.supplier.note(Inputs::MadeUp, format!("{name}: left out after all, as the script makes it"));
        }
    }

    /// "Unknown style 'sample'. Choose from: plain, bold"
    fn other_choice(&mut self) {
        let listed = pattern!(
            r#"(?i)(?:one of|\bvalid|available|choose from|choices|supported|allowed|expected|must be|可选|支持)[\w ]{0,20}?[:：]? *[\s\[({'"-]+([\w.:-]+)['"]?(?:[,|/、\n]| or )"#
        );
        let Some(found) = listed.captures(self.said) else { return };
        let (choice, before) = (&found[1], &self.said[..found.get_match().start()]);
        let guesses = self.case.guesses.clone();
        if let Some(guess) = guesses.iter().find(|guess| has_word(self.said, guess)) {
            self.replace_guess(guess, choice);
        }
        let is_ours = |text: &str| (0..3).any(|turn| values::text("name", turn) == text);
        self.edit(&Input::Unknown, &format!("with `{choice}` for a value that was refused"), &|data, _| {
            each_object(data, &mut |pairs| {
                let is_refused = |key: &str, value: &Value| {
                    value.as_str().is_some_and(|text| is_ours(text) || has_word(before, text)) && has_word(before, key)
                };
                pairs
                    .iter_mut()
                    .filter(|(key, value)| is_refused(key, value))
                    .for_each(|(_, value)| *value = choice.into());
            });
        });
    }

    /// "Give --input or --demo". A command that a document gives in full is not added to: its refusal is a finding.
    fn more_arguments(&mut self) {
        let (study, Some(words)) = (self.study.clone(), self.case.arguments.clone()) else { return };
        let root = &study.script.facts.interface;
        let own = words.iter().find_map(|word| root.subcommand(word)).unwrap_or(root);
        let asks = pattern!(r"(?i)requir|provide|specify|need|missing|must|either|\buse\b|\bpass\b|give|请|必须|需要");
        let Some(line) = self.said.lines().rfind(|line| asks.is_match(line)).filter(|_| !self.case.is_documented)
        else {
            return;
        };
        let named = pattern!(r"--[a-z][\w-]*").find_iter(line).map(|flag| flag.as_str());
        let mut flags: Vec<_> =
            named.filter(|flag| !words.iter().any(|word| word == flag) && *flag != "--help").collect();
        flags.dedup();
        let takes_one = pattern!(r"(?i)\b(or|one of|either)\b").is_match(line);
        for flag in flags.into_iter().take(if takes_one { 1 } else { MAX_ADDED_FLAGS }) {
            let declared = own.flag(flag).filter(|_| root.has_parser());
            let slot = declared.map_or_else(|| Slot::after(flag), Slot::of);
            let value = declared.is_none_or(|own| own.max_values > 0).then(|| self.supplier.value(&slot));
            self.supplier.note(Inputs::MadeUp, format!("{flag}, which the script asked for"));
            self.edit_arguments(|words| words.extend([flag.to_owned()].into_iter().chain(value)));
        }
    }

    /// "The input must be a .docx file", or "is not a directory".
    fn other_file_type(&mut self) {
        let mut words = self.case.arguments.iter().flatten();
        let Some(old) =
            words.find(|word| word.starts_with("sample-input") || word.starts_with("sample-project")).cloned()
        else {
            return;
        };
        // A usage line names the script's own language, which is not its input's.
        let said = pattern!(r"\b(python3?|node|bash) \S+\.\w+").replace_all(self.said, "");
        let rest = said.replace(&old, "").replace(path::file_name(&self.study.script.path), "");
        let rest = rest.replace(&format!(".{}", path::extension(&old)), "");
        let new = match type_in(&rest) {
            _ if pattern!("(?i)not a (dir|folder)|be a (dir|folder)").is_match(&rest) => "sample-project".into(),
            Some(extension) => format!("sample-input.{extension}"),
            None if pattern!("(?i)is a dir|not a file").is_match(&rest) => "sample-input.txt".into(),
            None => return,
        };
        if self.supplier.is_there(&new) {
            return;
        }
        let slot = self.slot_of(&old);
        let slot = Slot { name: slot.names(), marks: slot.marks, ..Slot::default() };
        if new.contains('.') {
            self.supplier.file(&new, &slot)
        } else {
            self.supplier.folder(&new, &slot)
        }
        self.edit_arguments(|words| {
            words.iter_mut().filter(|word| **word == old).for_each(|word| word.clone_from(&new))
        });
    }

    /// "Missing required fields: name, price"
    fn more_fields(&mut self) {
        let asks = pattern!(r"(?i)missing|requir|must (have|contain|include)|缺少");
        let lines = self.said.lines().filter(|line| asks.is_match(line));
        let words = lines.flat_map(|line| pattern!(r"[A-Za-z_]\w+").find_iter(line)).map(|word| word.as_str());
        let is_key = |word: &&str| {
            ['"', '\''].iter().any(|quote| self.study.source().contains(&format!("{quote}{word}{quote}")))
        };
        let keys: Vec<_> = words.filter(is_key).map(|key| (key, self.shape_of_key(key))).collect();
        self.edit(&Input::Unknown, "with the fields that the script reads or asked for", &|data, shape| {
            made::complete(data, shape);
            let rows = match data {
                Value::Array(rows) => rows.as_mut_slice(),
                one => std::slice::from_mut(one),
            };
            for (turn, row) in rows.iter_mut().filter_map(Value::as_object_mut).enumerate() {
                keys.iter().for_each(|(key, own)| _ = row.entry(*key).or_insert_with(|| made::value(key, own, turn)));
            }
        });
    }

    /// What only the script's words show, as with a shell's own tests.
    fn named_things(&mut self) {
        let study = self.study.clone();
        let variables =
            study.script.facts.variables.iter().filter(|used| !used.has_default && has_word(self.said, &used.name));
        variables.collect::<Vec<_>>().into_iter().for_each(|used| self.variable(&used.name));
        self.case.outputs.clone().iter().for_each(|file| self.made_by_stand_in(file));
        if pattern!(r"(?i)git repo").is_match(self.said) {
            let folder = self
                .case
                .arguments
                .iter()
                .flatten()
                .find(|word| self.supplier.files.iter().any(|(file, _)| path::is_below(file, word)));
            self.supplier.repository(&folder.filter(|folder| !folder.is_empty()).cloned().unwrap_or(".".into()));
        }
    }
}
