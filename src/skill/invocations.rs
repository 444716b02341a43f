//! The commands in a skill's documents that run a script.

use super::resolve::{Base, Resolved, Target, means_skill_folder, resolve};
use super::{Document, Script, Skill};
use crate::parse::command::{self, Command, Dialect, Launch, Launcher, Step, Word};
use crate::parse::markdown::Block;
use crate::parse::path;

#[derive(Debug)]
pub struct Invocation {
    pub document: usize,
    pub block: usize,
    pub step: usize,
    pub command: usize,
    pub launch: Launch,
    pub resolved: Resolved,
    /// The index of the bundled script that it runs.
    pub script: Option<usize>,
    /// The skill's folder that an earlier `cd` of the block led to; `None` where it led out of the skill.
    pub folder: Option<String>,
}

impl Invocation {
    pub fn document<'s>(&self, skill: &'s Skill) -> &'s Document {
        &skill.documents[self.document]
    }

    pub fn block<'s>(&self, skill: &'s Skill) -> &'s Block {
        &self.document(skill).markdown.blocks[self.block]
    }

    pub fn step<'s>(&self, skill: &'s Skill) -> &'s Step {
        &self.block(skill).steps[self.step]
    }

    pub fn command<'s>(&self, skill: &'s Skill) -> &'s Command {
        &self.step(skill).commands[self.command]
    }

    pub fn script_word<'s>(&self, skill: &'s Skill) -> &'s Word {
        &self.command(skill).words[self.launch.script]
    }

    pub fn arguments<'s>(&self, skill: &'s Skill) -> &'s [Word] {
        &self.command(skill).words[self.launch.script + 1..]
    }

    pub fn line_of(&self, skill: &Skill, word: &Word) -> u32 {
        self.document(skill).line_at(self.step(skill).offset + word.span.start)
    }

    pub fn is_sourced(&self) -> bool {
        self.launch.launcher == Launcher::Sourced
    }

    /// Whether the command is given in full, and not just named in a sentence or a table.
    pub fn is_whole(&self, skill: &Skill) -> bool {
        !self.block(skill).inline && !self.arguments(skill).is_empty() && !self.passes_on_arguments(skill)
    }

    /// Whether it hands on what the user typed, which may hold any flags.
    pub fn passes_on_arguments(&self, skill: &Skill) -> bool {
        self.arguments(skill).iter().any(|word| matches!(&*word.text, "$ARGUMENTS" | "${ARGUMENTS}" | "$@" | "$*"))
    }
}

/// The bundled folder that `cd` with this word leads to from `folder`.
pub fn change_folder(skill: &Skill, folder: Option<&str>, word: &str) -> Option<String> {
    if means_skill_folder(word, skill) {
        return Some(String::new());
    }
    let resolved = resolve(skill, folder.unwrap_or_default(), &format!("{}/", word.trim_end_matches('/')));
    match resolved.target {
        _ if resolved.base == Base::Other || resolved.base == Base::Unstated && folder.is_none() => None,
        Target::Bundled(inside) => Some(inside),
        _ => None,
    }
}

fn locate(skill: &Skill, folder: &str, command: &Command, launch: Launch) -> (Resolved, Option<usize>) {
    let word = &command.words[launch.script].text;
    let written = if launch.launcher == Launcher::PythonModule { word.replace('.', "/") + ".py" } else { word.clone() };
    let mut resolved = resolve(skill, folder, &written);
    if matches!(resolved.target, Target::Displaced(_)) {
        let ambiguous = skill.files.ending_with(resolved.rest.trim_start_matches(['.', '/'])).count() > 1;
        if ambiguous || launch.launcher == Launcher::PythonModule && !word.contains('.') {
            return (resolved, None);
        }
    } else if resolved.base == Base::Other && resolved.file().is_none() && written.contains("/scripts/") {
        // `/path/to/skill/scripts/a.py`
        let tail = format!("scripts/{}", written.rsplit("/scripts/").next().unwrap_or_default());
        if written.contains("skill") && skill.script(&tail).is_some() {
            resolved.target = Target::Displaced(tail);
        }
    }
    let script = resolved.file().and_then(|file| skill.script_index(file).or_else(|| main_of(skill, file, launch)));
    // Without a `#!` line, a path at the start of a line is one of a listing.
    let can_start = |script: &Script| {
        launch.launcher != Launcher::Direct
            || script.is_understood()
            || script.language.is_of_windows()
            || script.source.starts_with("#!")
    };
    (resolved, script.filter(|index| can_start(&skill.scripts[*index])))
}

/// The file that starts the program in a folder, as in `go run ./scripts/tool`.
fn main_of(skill: &Skill, folder: &str, launch: Launch) -> Option<usize> {
    let Launcher::Other(foreign) = launch.launcher else { return None };
    skill.scripts.iter().position(|script| {
        path::parent(&script.path) == folder && foreign.runs(&script.path) && !foreign.is_library(script.code())
    })
}

/// Whether the block has arrows on lines of their own, between the names of its steps.
fn is_in_a_diagram(document: &Document, offset: usize) -> bool {
    let arrow = crate::parse::pattern!(r"(?m)^ *[↓▼⬇│]");
    document.fence_at(offset).is_some_and(|(span, _)| arrow.is_match(&document.text[span.clone()]))
}

pub fn find(skill: &Skill) -> Vec<Invocation> {
    let mut found = Vec::new();
    for (document, source) in skill.documents.iter().enumerate() {
        for (block, lines) in source.markdown.blocks.iter().enumerate() {
            let mut folder = Some(String::new());
            let commands =
                lines.steps.iter().enumerate().flat_map(|(at, s)| s.commands.iter().enumerate().map(move |c| (at, c)));
            for (step, (command, words)) in commands {
                if words.program() == "cd" {
                    folder = words.words.get(1).and_then(|word| change_folder(skill, folder.as_deref(), &word.text));
                } else if let Some(launch) = words.launch() {
                    let beside =
                        folder.as_deref().filter(|folder| !folder.is_empty()).unwrap_or(path::parent(&source.path));
                    let (resolved, script) = locate(skill, beside, words, launch);
                    // After `cd` to another project, a relative path is that project's.
                    let script = script.filter(|_| folder.is_some() || resolved.base != Base::Unstated);
                    // A bare name is a line of a listing, or a mention.
                    let bare = !words.words[launch.script].text.contains('/');
                    let has_flags = words.words.iter().any(|word| word.text.starts_with("--") && word.text.len() > 2);
                    let in_shell = source.fence_at(lines.start).is_some_and(|(_, is_shell)| *is_shell);
                    let is_batch = lines.steps[step].dialect == Dialect::Cmd && script.is_some();
                    let is_command = launch.launcher != Launcher::Direct
                        || has_flags && !is_in_a_diagram(source, lines.start)
                        || in_shell && (!bare || is_batch);
                    if is_command && !source.shows_a_mistake(lines.steps[step].offset) {
                        let folder = folder.clone();
                        found.push(Invocation { document, block, step, command, launch, resolved, script, folder });
                    }
                }
            }
        }
    }
    found
}

impl Skill {
    /// Each script that a shell line runs from the skill's folder, with its index if it is a bundled one.
    pub fn scripts_run_by(&self, line: &str) -> Vec<(Resolved, Option<usize>)> {
        let mut folder = Some(String::new());
        let mut found = Vec::new();
        for command in command::steps(line).iter().flat_map(|step| &step.commands) {
            match (command.program(), command.launch(), &folder) {
                ("cd", ..) => {
                    folder = command.words.get(1).and_then(|word| change_folder(self, folder.as_deref(), &word.text))
                }
                (_, Some(launch), Some(folder)) => {
                    let (resolved, script) = locate(self, folder, command, launch);
                    if script.is_some() || launch.launcher != Launcher::PythonModule {
                        found.push((resolved, script));
                    }
                }
                _ => {}
            }
        }
        found
    }
}
