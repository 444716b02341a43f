//! Puts the observers into a sandbox, and reads the notes that they leave. A case could forge those, but only about itself.

use std::collections::BTreeSet;
use std::path::Path;

use super::SandboxSetup;
use crate::blame::notes::{Lines, Notes};
use crate::cases::Case;
use crate::model::Lack;
use crate::parse::{command, one_of, path, pattern};
use crate::sandbox::view::View;
use crate::skill::Skill;
use crate::skill::reach::folded;

const PYTHON: [(&str, &str); 5] = [
    ("skillpulse_encoding.py", include_str!("observer/skillpulse_encoding.py")),
    ("skillpulse_observer.py", include_str!("observer/skillpulse_observer.py")),
    ("skillpulse_errors.py", include_str!("observer/skillpulse_errors.py")),
    ("skillpulse_tables.py", include_str!("observer/skillpulse_tables.py")),
    ("skillpulse_values.py", include_str!("observer/skillpulse_values.py")),
];
const NODE: (&str, &str) = ("observer.cjs", include_str!("observer/observer.cjs"));
const BASH: (&str, &str) = ("observer.sh", include_str!("observer/observer.sh"));
const NOTES_FILE: &str = ".skillpulse-notes-";
/// Of a shell's trace, so many different lines are read.
const MAX_TRACED: usize = 5000;

/// The observers that one case may need.
#[derive(Debug, Clone, Copy, Default)]
pub struct Observers {
    python: bool,
    node: bool,
    bash: bool,
}

impl Observers {
    pub fn for_case(skill: &Skill, case: &Case) -> Self {
        if case.prompt.is_some() {
            return Self::default();
        }
        let of_steps = case.steps.iter().filter_map(|step| skill.script(step.script.as_ref()?));
        let code: Vec<_> = of_steps.flat_map(|script| skill.closure(script)).chain(case.code(skill)).collect();
        let lines = || case.steps.iter().map(|step| &step.command).chain([&case.command]).chain(&case.setup);
        let texts = || code.iter().flat_map(|script| [&script.path, &script.source]).chain(lines());
        Self {
            python: texts().any(|text| text.contains("py")),
            node: texts().any(|text| pattern!(r"node|npm|tsx|\.[cm]?[jt]s\b").is_match(text)),
            bash: true,
        }
    }

    pub fn files(self) -> impl Iterator<Item = (String, String)> {
        let wanted = PYTHON.into_iter().filter(move |_| self.python).chain(self.node.then_some(NODE));
        wanted.chain(self.bash.then_some(BASH)).map(|(name, source)| (name.into(), source.into()))
    }

    /// The variables that start them, for a run whose notes go to `file`.
    pub fn variables(self, setup: &SandboxSetup, file: &str) -> Vec<(String, String)> {
        let tools = setup.view.tools.to_string_lossy();
        let options = setup.variables.get("NODE_OPTIONS").map_or("", String::as_str);
        let all = [
            (true, "SKILLPULSE_NOTES", file.to_owned()),
            (self.python, "SKILLPULSE_OBSERVER", tools.to_string()),
            (self.node, "NODE_OPTIONS", format!("--require \"{tools}/{}\" {options}", NODE.0)),
            (self.bash && !setup.variables.contains_key("BASH_ENV"), "BASH_ENV", format!("{tools}/{}", BASH.0)),
        ];
        all.into_iter().filter(|(is_wanted, ..)| *is_wanted).map(|(_, name, value)| (name.into(), value)).collect()
    }
}

/// Where the notes of a sandbox's run go. Bash's have `.sh` added.
pub fn file(view: &View, run: usize) -> String {
    // A script may look into its temporary folder, or empty it.
    let folder = view.temp.parent().filter(|_| view.scratch.is_none()).unwrap_or(&view.temp);
    format!("{}/{NOTES_FILE}{run}", folder.display())
}

pub fn is_ours(file: &str) -> bool {
    path::file_name(file).starts_with(NOTES_FILE)
}

/// `exists` says whether the case had a path, which counts from the skill's copy.
pub fn read(files: &[(String, Vec<u8>)], skill: &Skill, setup: &SandboxSetup, exists: &dyn Fn(&str) -> bool) -> Notes {
    let mut notes = Notes::default();
    for (file, content) in files {
        if file.ends_with(".sh") {
            read_trace(&String::from_utf8_lossy(content), skill, setup, exists, &mut notes);
            continue;
        }
        for of_process in content.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
            notes.join(of_process);
            notes.sees_errors = true;
        }
    }
    notes.lines.retain(|file, _| skill.script(file).is_some());
    notes
}

/// The lines of a shell script that hold a command.
fn command_lines(source: &str) -> usize {
    let is_syntax = pattern!(r"^\s*($|#|(fi|done|esac|else|then|do|[{}]|;;)\s*$|(function )?\w+ *\(\)|\S+\)\s*$)");
    source.lines().filter(|line| !is_syntax.is_match(line) && !line.ends_with('\\')).count()
}

/// The paths outside a case's own folders that a traced command may name.
fn paths_in(command: &str, folder: &Path, view: &View) -> Vec<String> {
    let words = shlex::split(command).unwrap_or_default();
    let is_path = |word: &&str| {
        (word.contains('/') && !word.contains(['\n', ':']) || !folder.starts_with(&view.skill) && !word.contains(' '))
            && word.len() < 256
    };
    let words = words.iter().filter_map(|word| word.rsplit('=').next()).filter(is_path);
    let paths = words.map(|word| folded(&folder.join(word))).filter(|path| view.on_host(path).is_some());
    paths.map(|path| path.to_string_lossy().into_owned()).collect()
}

/// Bash writes `+FILE:LINE:FOLDER:: COMMAND` for each command, and our handler `!NAME` for each that it did not find.
fn read_trace(trace: &str, skill: &Skill, setup: &SandboxSetup, exists: &dyn Fn(&str) -> bool, notes: &mut Notes) {
    let mut seen = BTreeSet::new();
    for line in trace.lines().filter(|line| seen.insert(*line)).take(MAX_TRACED) {
        if let Some(name) = line.strip_prefix('!').filter(|name| setup.lacks_program(name)) {
            notes.lacks.push(Lack::Program { name: name.into() });
        }
        let Some(found) = pattern!(r"^\++([^:]+):(\d+):(.*?):: (.*)").captures(line) else { continue };
        let (_, [file, number, folder, text]) = found.extract();
        notes.used.extend(paths_in(text, Path::new(folder), &setup.view));
        let file = setup.short_path(file);
        let tail = file.trim_start_matches("../");
        let script = skill.script(&file).or_else(|| skill.scripts.iter().find(|it| path::ends_with(&it.path, tail)));
        let Some(script) = script else { continue };
        let lines = notes.lines.entry(script.path.clone());
        let lines = lines.or_insert_with(|| Lines { of: command_lines(&script.source), ..Lines::default() });
        lines.run.extend(number.parse::<u32>());
        lines.of = lines.of.max(lines.run.len());
        notes.has_shell = true;

        let commands = command::steps(text.trim_start_matches("[[ ")).into_iter().flat_map(|step| step.commands);
        let words: Vec<_> = commands.take(1).flat_map(|command| command.words).map(|word| word.text).collect();
        let words: Vec<_> = words.iter().map(String::as_str).filter(|word| !one_of(word, "[ ] ]] ! test")).collect();
        match words[..] {
            ["command", "-v", name] | ["which" | "type" | "hash", .., name] if setup.lacks_program(name) => {
                notes.lacks.push(Lack::Program { name: name.into() });
            }
            [test @ ("-f" | "-e" | "-r" | "-s" | "-d"), asked] if !asked.is_empty() => {
                let asked = setup.short_path(asked);
                if !asked.starts_with('/') && !exists(&asked) {
                    notes.lacks.push(Lack::File { path: if test == "-d" { asked + "/" } else { asked } });
                }
            }
            ["exit", ..] => notes.stopped_at = number.parse().ok().map(|line| (script.path.clone(), line)),
            ["git", ..] => notes.programs.push("git".into()),
            ["curl" | "wget", ref rest @ ..] => {
                notes.urls.extend(rest.iter().filter(|word| word.starts_with("http")).map(|word| (*word).to_owned()));
            }
            _ => {}
        }
    }
}
