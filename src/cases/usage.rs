//! The commands that a script gives for itself, in its docstring, its comments or its usage message.

use crate::parse::command::{self, Step, Word};
use crate::parse::{path, pattern};
use crate::skill::Script;

const MAX_EXAMPLES: usize = 24;

/// A step whose command at `command` starts with the script.
pub struct Example {
    pub step: Step,
    pub command: usize,
}

impl Example {
    pub fn arguments(&self) -> &[Word] {
        &self.step.commands[self.command].words[1..]
    }
}

pub fn examples(script: &Script) -> Vec<Example> {
    let name = path::file_name(&script.path);
    let own_name = pattern!(r#"%\(prog\)s|\$\(basename \\?"?\$0\\?"?\)|\$\{0(##\*/)?\}|\$0|\{sys\.argv\[0\]\}"#);
    let source = own_name.replace_all(&script.source, "\u{1}").replace(name, "\u{1}");
    let source = pattern!(r" \\+\r?\n[ \t#*]*").replace_all(&source, " ");
    let line = pattern!(
        r#"(?x) ^ \s* (?: [\#*/]+ | [^"'`\x01]*? (?:\(f?|echo\ (?:-e\ )?|=\ ?f?|^\s*) (?<quote>"{3}|'{3}|["'`]) )? \s*
            (?<label> (?i:usage|examples?|用法) \s* [:：] )? \s* (?:\$\ )?
            (?<feeder> (?:cat|echo)\ [^|]* \|\ * )?
            (?<launcher> (?:(?:uv\ run|python[0-9.]*|node|bash|sh|bun|npx|tsx)\ +)* )
            [^\s\x01]* (?<name>\x01) (?<rest> \ .* | ["'`].* | ) $"#
    );
    let example = |text: &str| {
        let found = line.captures(text.trim_end())?;
        let mut rest = &found["rest"];
        if let Some(quote) = found.name("quote") {
            rest = rest.split(quote.as_str()).next()?;
        }
        // A description may follow in a column of its own.
        let rest = pattern!(r"\S( {2,}[^-<\[ ].*|\\n.*)")
            .captures(rest)
            .map_or(rest, |cut| &rest[..cut.get(1).map_or(0, |at| at.start())]);
        let is_command = found.name("label").is_some()
            || !found["launcher"].is_empty()
            || pattern!(r"^ +(--?\w|[<\[])").is_match(rest)
            || text.contains("./\u{1}");
        let feeder = found.name("feeder").map_or("", |feeder| feeder.as_str());
        let step = command::steps(&format!("{feeder}script{}", rest.replace('\u{1}', name))).into_iter().next()?;
        let command = step.commands.iter().position(|command| command.program() == "script")?;
        (is_command && step.commands[command].words[0].text == "script").then_some(Example { step, command })
    };
    let fits = |example: &Example| {
        let words = example.arguments();
        script.facts.interface.check(words, true).is_empty() && words.iter().all(|word| !super::asks_for_help(word))
    };
    source.lines().filter(|line| line.contains('\u{1}')).filter_map(example).filter(fits).take(MAX_EXAMPLES).collect()
}
