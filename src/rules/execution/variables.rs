//! Variables that a script cannot do without and that nothing declares.

use crate::model::Severity;
use crate::parse::text::has_word;
use crate::parse::{one_of, path, pattern};
use crate::redact::is_secret_name;
use crate::rules::{Context, Findings};
use crate::skill::{Script, Skill};

/// Whether a system, a shell, a CI service or a host sets the variable, and not the skill's user.
pub fn is_ambient(name: &str) -> bool {
    let prefixes = "XDG_ GITHUB_ RUNNER_ CI_ LC_ BASH SSH_ CLAUDE_ CODEX_ PYTHON NODE_ NPM_ PIP_ UV_ CONDA_ CARGO_ RUSTUP_ \
        PYENV_ LD_ SSL_ SKILLPULSE_ DBUS_ GIT_ SUDO_";
    let names = "HOME PATH PWD OLDPWD USER LOGNAME USERNAME USERPROFILE APPDATA LOCALAPPDATA SHELL TERM LANG TZ TMPDIR TMP \
        TEMP DISPLAY EDITOR HOSTNAME CI UID EUID IFS RANDOM OSTYPE VIRTUAL_ENV WORKSPACE NO_COLOR COLUMNS RANK \
        LOCAL_RANK WORLD_SIZE";
    !is_secret_name(name)
        && (one_of(name, names) || prefixes.split_ascii_whitespace().any(|prefix| name.starts_with(prefix)))
}

/// Whether another script assigns the variable and names this one, as one that sources a library does, or sets it for
/// the programs that it starts.
fn is_set_by_caller(skill: &Skill, script: &Script, name: &str) -> bool {
    let assignment = pattern!(r"(?m)^[ \t]*(?:(?:export|readonly|local|declare)(?: -\w+)* +)?(\w+)=");
    let assigns = |other: &Script| assignment.captures_iter(&other.source).any(|found| found[1] == *name);
    let in_code = pattern!(r#"(?i)env\w*(?:\[['"](\w+)['"]\]|\.(\w+)) *= "#);
    let exports = |any: &Script| {
        in_code.captures_iter(&any.source).any(|found| found.iter().flatten().any(|it| it.as_str() == name))
    };
    let mut others = skill.scripts.iter().filter(|other| other.path != script.path && other.ecosystem().is_none());
    others.any(|other| other.source.contains(path::file_name(&script.path)) && assigns(other))
        || skill.scripts.iter().any(exports)
}

/// Whether the script itself tells its user of the variable: in a comment, in its usage, or when it is unset.
fn is_explained(script: &Script, name: &str) -> bool {
    let explains = |line: &str| {
        let is_in_a_sentence = |(at, _): (usize, _)| {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            let is_lookup =
                before.ends_with(['$', '{', '.']) || before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
            !is_lookup && !after.starts_with(" =") && !before.ends_with(['(', '[']) && !after.starts_with([',', ')'])
        };
        let has_message = line.split_once(&format!("{name}:?")).is_some_and(|(_, rest)| !rest.starts_with('}'));
        let is_prose = pattern!(r#"^\s*(#|//|\*|-|[A-Z_]+\b[ :]*[-(A-Za-z])|(?i:usage|export|\bset\b|requir|missing)"#)
            .is_match(line);
        has_message || is_prose && line.match_indices(name).any(is_in_a_sentence)
    };
    script.source.lines().filter(|line| has_word(line, name)).any(explains)
}

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        for used in script
            .facts
            .variables
            .iter()
            .filter(|used| used.required || !used.has_default && is_secret_name(&used.name))
        {
            if !is_ambient(&used.name)
                && !skill.declarations().declares_variable(&used.name)
                && !is_set_by_caller(skill, script, &used.name)
                && !is_explained(script, &used.name)
            {
                let message = format!(
                    "the environment variable `{}` is read, but the skill never tells its user to set it",
                    used.name
                );
                out.add("undeclared-variable", &used.name, (&script.path, used.line), message)
                    .soften_if(!used.required, Severity::Note);
            }
        }
    }
}
