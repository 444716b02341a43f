//! Facts about shell scripts. The grammar is tolerant, so a syntax error here is only a suspicion.

mod actions;

use tree_sitter::{Node, Parser};

use crate::parse::interface::{Interface, Knowledge, looks_like_flag};
use crate::parse::pattern;
use crate::parse::script::{AbsolutePath, Facts, Problem, VariableUse, is_absolute_path};

#[derive(Default)]
struct Reader<'s> {
    source: &'s str,
    facts: Facts,
    assigned: Vec<&'s str>,
    flags: Vec<String>,
    reads_arguments: bool,
    /// Hands its arguments, or the reading of them, to something else.
    forwards: bool,
}

pub fn analyse(source: &str) -> Facts {
    let mut parser = Parser::new();
    let tree = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().and_then(|()| parser.parse(source, None));
    let Some(tree) = tree else { return Facts::default() };
    let mut reader = Reader { source, ..Reader::default() };
    let (mut cursor, mut actions) = (tree.walk(), actions::Reader::default());
    'nodes: loop {
        reader.visit(cursor.node());
        actions.visit(cursor.node(), source);
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'nodes;
                }
            }
        }
    }
    let Reader { mut facts, assigned, flags, reads_arguments, forwards, .. } = reader;
    facts.actions = actions.finish();
    facts.variables.retain(|variable| !assigned.contains(&&*variable.name));
    facts.interface = match reads_arguments {
        _ if forwards || facts.syntax_error.is_some() => Interface::by_hand(flags, Knowledge::Partial),
        true => Interface::by_hand(flags, Knowledge::Complete),
        false => Interface::reads_nothing(),
    };
    let defines = ["comment", "function_definition", "variable_assignment", "declaration_command"];
    let root = tree.root_node();
    facts.acts = root.named_children(&mut root.walk()).any(|node| !defines.contains(&node.kind()));
    facts.is_program = facts.acts && source.starts_with("#!");
    facts
}

impl<'s> Reader<'s> {
    fn text(&self, node: Node) -> &'s str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn visit(&mut self, node: Node) {
        let (text, line) = (self.text(node), node.start_position().row as u32 + 1);
        let field = |name: &str| node.child_by_field_name(name).map_or("", |child| self.text(child));
        match node.kind() {
            _ if node.is_error() || node.is_missing() => {
                let message = "the shell grammar does not accept this".into();
                self.facts.syntax_error.get_or_insert(Problem { subject: String::new(), message, line });
            }
            "variable_assignment" => self.assigned.push(field("name")),
            "for_statement" => self.assigned.push(field("variable")),
            "simple_expansion" | "expansion" => self.expansion(text, line),
            "case_item" => self.case_patterns(text.split(')').next().unwrap_or_default()),
            "command" => self.command(field("name"), text),
            "test_command" => {
                // A bare `-z` or `-lt` is the test's own operator, unless something is compared with it.
                let operands = pattern!(r#"(?:[=~] +|["'])(-[^\s"']+)|\s(--[^\s"']+)"#).captures_iter(text);
                let words = operands.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
                let words = words.filter(|word| looks_like_flag(word));
                self.flags.extend(words.map(|word| word.split('=').next().unwrap_or(word).to_owned()));
            }
            "word" | "string_content" if is_absolute_path(text) => {
                let before = &self.source[..node.start_byte()];
                if before.trim_end_matches('"').ends_with(['=', ' ', '-']) {
                    let overridable = before.trim_end_matches('"').ends_with('-');
                    self.facts.absolute_paths.push(AbsolutePath { path: text.into(), overridable, line });
                }
            }
            _ => {}
        }
    }

    fn expansion(&mut self, text: &str, line: u32) {
        let inner = text.trim_start_matches(['$', '{', '!']);
        let (name, rest) =
            inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len()));
        self.reads_arguments |= inner.starts_with(['@', '*', '#', '1', '2', '3', '4']);
        // `${1#--}` makes a name of any flag.
        self.forwards |= rest.starts_with("#--}") || rest.starts_with(":2");
        if name.len() > 2 && !name.contains(char::is_lowercase) {
            let has_default = rest.trim_start_matches(':').starts_with(['-', '=', '+']) && !rest.ends_with("-}");
            self.facts.variables.push(VariableUse {
                name: name.into(),
                has_default,
                required: rest.starts_with(":?"),
                line,
            });
        }
    }

    fn case_patterns(&mut self, patterns: &str) {
        for pattern in patterns.split('|').map(|pattern| pattern.trim().trim_matches(['(', '"', '\''])) {
            let flag = pattern.split('=').next().unwrap_or(pattern);
            match looks_like_flag(flag) {
                true => self.flags.push(flag.into()),
                false => self.forwards |= flag.starts_with('-') && !flag.trim_matches(['-', '*', '?']).is_empty(),
            }
        }
    }

    fn command(&mut self, name: &str, text: &'s str) {
        let passes_all = pattern!(r"\$\{?[@*]|\[[@*]\]").is_match(text);
        match name {
            "getopts" => {
                self.reads_arguments = true;
                let letters = text.split_whitespace().nth(1).unwrap_or_default();
                self.forwards |= letters.contains(['-', '$']);
                self.flags.extend(letters.chars().filter(char::is_ascii_alphabetic).map(|letter| format!("-{letter}")));
            }
            "read" => self.assigned.extend(text.split_whitespace()),
            "source" | "." | "getopt" | "eval" => self.forwards = true,
            "echo" | "printf" => {}
            _ => self.forwards |= passes_all && !self.source.contains(&format!("{name}()")),
        }
    }
}
