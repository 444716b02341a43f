//! The programs that a shell script starts, the hosts that it calls, and where it writes.

use std::collections::HashMap;

use tree_sitter::Node;

use crate::model::AccessKind;
use crate::parse::action::{Action, Actions, is_downloader};
use crate::parse::{one_of, pattern};

#[derive(Default)]
pub struct Reader<'s> {
    /// The latest value of each variable, as written.
    values: HashMap<&'s str, String>,
    functions: Vec<&'s str>,
    actions: Actions,
}

impl<'s> Reader<'s> {
    fn expanded(&self, word: &str) -> String {
        if !word.contains('$') {
            return word.replace(['"', '\''], "");
        }
        let known = |found: &regex::Captures| {
            self.values.get(&found[1]).filter(|value| value.len() < 500).map_or(found[0].to_owned(), String::clone)
        };
        let with_defaults = pattern!(r"\$\{\w+:-([^{}]*)\}").replace_all(word, "$1");
        pattern!(r"\$\{?(\w+)\}?").replace_all(&with_defaults, known).replace(['"', '\''], "")
    }

    pub fn visit(&mut self, node: Node, source: &'s str) {
        let text = |node: Node| source.get(node.byte_range()).unwrap_or_default();
        let (field, line) =
            (|name: &str| node.child_by_field_name(name).map_or("", text), node.start_position().row as u32 + 1);
        match node.kind() {
            "function_definition" => self.functions.push(field("name")),
            "variable_assignment" => _ = self.values.insert(field("name"), self.expanded(field("value"))),
            "file_redirect" if text(node).contains('>') => {
                self.actions.write(&self.expanded(field("destination")), line)
            }
            "pipeline"
                if pattern!("curl|wget").is_match(text(node))
                    && !text(node).starts_with("echo")
                    && !text(node).starts_with("printf") =>
            {
                self.actions.piped_download(&self.expanded(text(node)), line)
            }
            "command" if !one_of(field("name"), "echo printf") && !self.functions.contains(&field("name")) => {
                let words: Vec<_> = node
                    .children_by_field_name("argument", &mut node.walk())
                    .map(|word| self.expanded(text(word)))
                    .collect();
                self.command(&self.expanded(field("name")), &words, line);
            }
            _ => {}
        }
    }

    fn command(&mut self, name: &str, words: &[String], line: u32) {
        let mut operands = words.iter().filter(|word| !word.starts_with('-'));
        self.actions.program(name, line);
        words.iter().for_each(|word| self.actions.credential_file(word, line));
        match name {
            "sudo" | "exec" | "nohup" if !words.is_empty() && !words[0].starts_with('-') => {
                self.command(&words[0], &words[1..], line)
            }
            "cp" | "mv" | "ln" | "install" => {
                operands.next_back().into_iter().for_each(|target| self.actions.write(target, line))
            }
            "tee" | "mkdir" | "touch" | "rm" => operands.for_each(|target| self.actions.write(target, line)),
            "eval" | "sh" | "bash" | "source" => {
                self.actions.piped_download(&format!("{name} {}", words.join(" ")), line);
                let runs_text = name == "eval" || words.first().is_some_and(|flag| flag == "-c");
                (runs_text && words.iter().any(|word| word.contains('$')))
                    .then(|| self.actions.add(AccessKind::ShellFromInput, name, line));
            }
            _ if is_downloader(name) => words.iter().for_each(|word| self.actions.address(word, line)),
            _ => {}
        }
    }

    pub fn finish(mut self) -> Vec<Action> {
        // A function may be called above its definition.
        self.actions
            .0
            .retain(|action| action.kind != AccessKind::Program || !self.functions.contains(&action.subject.as_str()));
        self.actions.0
    }
}
