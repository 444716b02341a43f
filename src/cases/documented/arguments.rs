//! The arguments of a written command, with a value for each placeholder and a file for each path.

use super::rewrite::Rewriter;
use crate::blame::Inputs;
use crate::cases::data::values::{self, mentions};
use crate::cases::data::{formats, made};
use crate::cases::inputs::{Role, Slot, is_output};
use crate::parse::command::Word;
use crate::parse::interface::{Style, looks_like_flag};
use crate::parse::{one_of, path, pattern};
use crate::skill::resolve::{Base, has_placeholder, resolve};

/// Words in capitals that stand for a value, and are not one.
const META_VARIABLES: &str = "name id url text query key value path file dir prompt title message yyyy topic";

fn placeholders() -> &'static regex::Regex {
    pattern!(r"\$\([^()]*\)|\$\{[^{}]*\}|\$\w+|<[^<>]*>|\{\{?[^{}]*\}\}?|\[[^\[\]]*\]")
}

/// Whether a word stands for any further arguments, which may as well be none.
fn is_more(word: &Word) -> bool {
    let text = word.text.as_str();
    one_of(text, "$@ $* $ARGUMENTS")
        || !word.quoted && (text.trim_matches(['.', '…']).is_empty() && text.len() > 2)
        || pattern!(r"(?i)^<(options|flags|args)(\.\.\.)?>$").is_match(text)
}

impl Rewriter<'_> {
    pub(super) fn arguments(&mut self, words: &[Word], sentence: &str) -> Vec<String> {
        let study = self.supplier.study.clone();
        let mut interface = &study.script.facts.interface;
        let (mut rewritten, mut position, mut flag) = (Vec::new(), 0, None::<&str>);
        let sheet = words.windows(2).find(|pair| pair[0].text.starts_with("--sheet") && !pair[1].is_placeholder());
        self.supplier.sheet = sheet.map(|pair| pair[1].text.clone()).or(self.supplier.sheet.take());
        let port =
            words.windows(2).find(|pair| pair[0].text == "--port").and_then(|pair| pair[1].text.parse::<u16>().ok());
        for word in words {
            let text = word.text.as_str();
            let by_hand = interface.style == Style::ByHand;
            let declared = |name: &str| interface.flag(name).filter(|_| !by_hand);
            let of_flag = |name: &str| Slot { sentence, ..declared(name).map_or_else(|| Slot::after(name), Slot::of) };
            let needs_value = flag.is_some_and(|name| declared(name).is_some())
                && rewritten.last().is_some_and(|last: &String| looks_like_flag(last));
            if !word.quoted && text.starts_with('[') && !needs_value {
                continue;
            } else if is_more(word) && !needs_value {
                self.abridged = true;
            } else if looks_like_flag(text) {
                flag = (!text.contains('=') && declared(text).is_none_or(|known| known.max_values > 0)).then_some(text);
                rewritten.push(match text.split_once('=') {
                    Some((name, value)) => format!("{name}={}", self.argument(word, value, of_flag(name))),
                    None => text.into(),
                });
            } else if let Some(subcommand) = interface.subcommand(text).filter(|_| flag.is_none()) {
                (interface, position) = (subcommand, 0);
                rewritten.push(text.into());
            } else if let Some(first) = interface
                .subcommands
                .first()
                .filter(|_| flag.is_none() && word.is_placeholder() && interface.positionals().count() <= position)
            {
                (interface, position, self.abridged) = (first, 0, true);
                rewritten.extend(first.names.first().cloned());
            } else {
                position += usize::from(flag.is_none());
                let repeated = || interface.positionals().last().filter(|last| last.max_values > 1);
                let slot = match (flag, interface.positionals().nth(position.saturating_sub(1)).or_else(repeated)) {
                    (Some(name), _) => of_flag(name),
                    (None, Some(parameter)) => Slot { sentence, ..Slot::of(parameter) },
                    (None, None) => Slot { sentence, ..Slot::at(&study, position) },
                };
                flag = flag.filter(|_| slot.parameter.is_some_and(|parameter| parameter.max_values > 1));
                rewritten.push(
                    match port.filter(|_| mentions(slot.help(), "server") && mentions(slot.help(), "command")) {
                        Some(port) => self.server(port),
                        None => self.argument(word, text, slot),
                    },
                );
            }
        }
        rewritten
    }

    /// A command in place of the one that starts the user's own server.
    fn server(&mut self, port: u16) -> String {
        self.supplier.note(Inputs::MadeUp, "a plain file server in place of the user's".into());
        format!("python3 -m http.server {port} --bind 127.0.0.1")
    }

    /// The text with the values that earlier steps of the block assign, and those that it gives as defaults.
    fn expanded(&self, text: &str) -> String {
        let Some((document, block, step)) = self.place.filter(|_| text.contains('$')) else { return text.into() };
        let earlier = &self.skill.documents[document].markdown.blocks[block].steps[..step];
        let value = |found: &regex::Captures| {
            let words = earlier.iter().flat_map(|step| &step.commands).flat_map(|command| command.words.iter().take(2));
            let name = found.get(1).or(found.get(3)).map_or("", |name| name.as_str());
            let assigned = words.filter_map(|word| word.text.strip_prefix(name)?.strip_prefix('=')).next_back();
            let known = assigned.filter(|value| !value.contains('$')).or(found.get(2).map(|default| default.as_str()));
            known.unwrap_or(if name == "PWD" { "." } else { &found[0] }).to_owned()
        };
        pattern!(r"\$\{(\w+)(?::-([^{}]+))?\}|\$(\w+)").replace_all(text, value).replace("$(pwd)", ".")
    }

    /// One value, with the file that it names supplied.
    pub(super) fn argument(&mut self, word: &Word, written: &str, mut slot: Slot) -> String {
        let expanded = self.expanded(written);
        let is_windows_path = pattern!(r"^[A-Z]:\\").is_match(&expanded);
        let text = &if is_windows_path { expanded[2..].replace('\\', "/") } else { expanded };
        let study = self.supplier.study.clone();
        let resolved = resolve(self.skill, &self.folder, text);
        let is_path = !text.contains([' ', ',', '=', '@', ':']) && text.contains(char::is_alphabetic);
        let has_extension = pattern!(r"\.[a-z][a-z0-9]{0,6}$|[A-Z][a-z]+file$").is_match(text)
            && !one_of(path::extension(text), "com org io net ai dev");
        let looks_like_path = is_path && (has_extension || text.contains('/'));
        if let Some(file) = resolved.file().filter(|file| !file.is_empty() && looks_like_path) {
            self.supplier.has_input = true;
            return path::relative(&self.folder, file);
        } else if resolved.base == Base::Skill && !has_placeholder(&resolved.rest) {
            return self.argument(&Word { text: resolved.rest.clone(), ..word.clone() }, &resolved.rest, slot);
        } else if let Some(data) = formats::read_abridged(text).filter(|_| word.quoted && text.contains('"')) {
            return self.inline_data(text, data, &slot);
        }
        let is_choice = slot.parameter.is_some_and(|parameter| parameter.choices.contains(text));
        let alternatives =
            pattern!(r"^[<{(]?([a-z0-9][\w.-]*)(\|[\w.-]+)+[>})]?$|^\{([\w-]+)(,[\w-]+)+\}$").captures(text);
        if let Some(first) = alternatives.and_then(|found| found.get(1).or(found.get(3))).filter(|_| !word.quoted) {
            let is_value =
                slot.role(&study, "") == Role::Text && slot.parameter.is_none_or(|own| own.choices.is_empty());
            if is_value {
                self.supplier.note(Inputs::MadeUp, format!("`{}` for {text}", first.as_str()));
                return first.as_str().into();
            }
        }
        // Braces that the script itself fills in are a template, and no placeholder.
        let is_template = |found: regex::Match| {
            found.as_str().starts_with('{')
                && ['"', '\'']
                    .iter()
                    .any(|quote| study.source().contains(&format!("({quote}{}{quote}", found.as_str())))
        };
        let is_placeholder = Word { text: text.clone(), ..word.clone() }.is_placeholder()
            && has_placeholder(text)
            && !placeholders().find_iter(text).any(is_template);
        let is_whole =
            placeholders().find(text).is_none_or(|found| found.as_str() == text.trim_end_matches(['/', '.', '…']));
        if is_placeholder
            && !is_whole
            && (text.contains('/') || has_extension)
            && !placeholders().replace_all(text, "").contains([' ', ':', '=', '('])
        {
            let start = if placeholders().find(text).is_some_and(|found| found.start() == 0) && text.contains('/') {
                "sample-project"
            } else {
                "sample"
            };
            let filled = placeholders()
                .replace_all(&placeholders().replace(text, start), "sample")
                .replace(['*', '…'], "sample");
            self.supplier.note(Inputs::MadeUp, format!("`{filled}` for {text}"));
            return self.literal(&filled.replace("...", "sample"), &slot, true);
        } else if is_placeholder && !is_whole {
            self.supplier.note(Inputs::MadeUp, format!("made-up words in {text}"));
            return placeholders().replace_all(text, |found: &regex::Captures| values::text(&found[0], 0)).into_owned();
        }
        let in_capitals = pattern!("^[A-Z][A-Z0-9_-]*$").is_match(text) && !is_choice;
        let stands_in = in_capitals
            && (slot.role(&study, "") != Role::Text
                || slot.parameter.is_some_and(|parameter| !parameter.choices.is_empty())
                || mentions(text, META_VARIABLES)
                || mentions(&slot.name, &text.to_lowercase()));
        let lists_choices = text.contains('|') && slot.parameter.is_some_and(|parameter| !parameter.choices.is_empty());
        if is_placeholder && !(word.quoted && text.contains(' ') && !placeholders().is_match(text))
            || stands_in
            || lists_choices
            || text.contains('*') && !word.quoted
        {
            self.abridged |= slot.parameter.is_none() && !slot.name.starts_with('-');
            slot.placeholder.clone_from(text);
            return self.filled(&slot);
        }
        self.literal(text, &slot, looks_like_path)
    }

    /// JSON that stands in the command itself.
    fn inline_data(&mut self, text: &str, mut data: serde_json::Value, slot: &Slot) -> String {
        self.supplier.has_input = true;
        let shape = self.supplier.study.shape("json", |source| slot.is_source(source));
        if !text.contains("...") {
            return text.into();
        }
        made::fill_in(&mut data, "", &shape);
        made::complete(&mut data, &shape);
        self.supplier.note(Inputs::MadeUp, format!("the JSON for {}, filled in", slot.name));
        data.to_string()
    }

    /// The value for a placeholder.
    fn filled(&mut self, slot: &Slot) -> String {
        let role = slot.role(&self.supplier.study, "");
        let spelt_out = pattern!(r"^<([\w./-]+\.[a-z]\w{1,5})>$")
            .captures(&slot.placeholder)
            .map(|found| path::file_name(&found[1]).to_owned());
        let Some(name) = self.supplier.path_for(slot, role) else { return self.supplier.word(slot, role) };
        let is_free = |name: &String| self.skill.files.get(name).is_none();
        let name = spelt_out.filter(is_free).unwrap_or(name);
        self.supply(&slot.placeholder, &name, slot, role);
        path::relative(&self.folder, &name)
    }

    /// A word that the author spelt out, which may still name something of the user's.
    fn literal(&mut self, text: &str, slot: &Slot, looks_like_path: bool) -> String {
        let study = self.supplier.study.clone();
        let role = slot.role(&study, text);
        let is_used_as_path =
            study.paths().any(|(_, own)| slot.is_source(&own.source)) || !slot.inside(&study).is_empty();
        let is_plain_name =
            pattern!(r"^[\w.][\w.-]*$").is_match(text) && (slot.parameter.is_some() || !slot.name.is_empty());
        let is_bundled = self.skill.files.get(&path::join(&self.folder, text)).is_some();
        match role {
            Role::Folder if matches!(text, "." | "./") && self.folder.is_empty() => {
                self.path("sample-project", slot, role)
            }
            Role::Number | Role::Json => text.into(),
            Role::Text if looks_like_path && !mentions(&slot.name, "model repo branch ref name id url timezone") => {
                let writes = is_output(&slot.name) || slot.name.is_empty() && is_output(path::stem(text));
                let role = if writes { Role::OutputFile } else { Role::Folder };
                self.path(text, slot, role)
            }
            Role::File
                if looks_like_path && !is_used_as_path && slot.name.is_empty() && is_output(path::stem(text)) =>
            {
                self.path(text, slot, Role::OutputFile)
            }
            _ if role != Role::Text && (looks_like_path || is_plain_name && is_used_as_path && !is_bundled) => {
                self.path(text, slot, role)
            }
            _ => {
                self.supplier.has_input |= is_bundled || text.contains(' ');
                if pattern!(r"(?i)^(your|my)[-_]|xxx|\.\.\.|^(?-i:[A-Z][A-Z_]{3,})$|^\.$").is_match(text)
                    && slot.parameter.is_none_or(|own| own.choices.is_empty())
                {
                    self.supplier.note(Inputs::MadeUp, format!("`{text}` stands for something of the user's"));
                }
                text.into()
            }
        }
    }

    /// A path of the user's machine becomes one in the skill's copy.
    pub(super) fn path(&mut self, written: &str, slot: &Slot, role: Role) -> String {
        let text = placeholders().replace_all(written, "sample");
        let is_outside = text.starts_with(['/', '~']) || text.starts_with("..");
        let local = if is_outside { path::file_name(text.trim_end_matches('/')) } else { &text };
        let in_copy = path::join(&self.folder, local);
        if !in_copy.is_empty() && !path::leaves_root(&in_copy) {
            self.supply(written, &in_copy, slot, role);
        }
        local.into()
    }

    /// Sees to a path, by the step that makes it if there is one.
    pub fn supply(&mut self, written: &str, name: &str, slot: &Slot, role: Role) {
        if matches!(role, Role::File | Role::Folder) && !self.supplier.is_there(name) {
            self.produce(written);
        }
        self.supplier.path(name, slot, role);
    }
}
