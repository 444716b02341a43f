//! Flags that a sentence tells the reader to add to the command before it.

use std::collections::HashSet;

use crate::config::toml_file::suggest;
use crate::model::{Confidence, Severity};
use crate::parse::interface::Knowledge;
use crate::parse::{path, pattern, text};
use crate::rules::Findings;
use crate::skill::Skill;

pub fn check(skill: &Skill, out: &mut Findings) {
    let calls = || skill.invocations.iter().filter(|call| call.document == 0 && call.script.is_some());
    if calls().next().is_none() {
        return;
    }
    let (entry, mut seen) = (skill.entry(), HashSet::new());
    let told = pattern!(
        r"(?:^|[.:;,(*-] ?|\n)(?:[Aa]dd|[Pp]ass|[Aa]ppend|[Uu]se|(?:[Rr]e-?)?[Rr]un (?:it )?with) (?:the )?`(--[a-z][\w-]+)[^`\n]*`"
    );
    for flag in told.captures_iter(&entry.text).filter_map(|found| found.get(1)).take(50) {
        let (at, flag) = (flag.start(), flag.as_str());
        let Some(call) = calls().take_while(|call| call.step(skill).offset < at).last() else { continue };
        let Some(script) = call.script.map(|index| &skill.scripts[index]) else { continue };
        // Anything between them that could take a flag may be what the sentence is about.
        let between = &entry.text[call.block(skill).start..at];
        let is_its_sequel = !call.block(skill).inline
            && between.matches("```").count() == 2
            && !between
                .rsplit("```")
                .next()
                .is_some_and(|prose| pattern!(r"\n#|`[\w./][^`\n]* [^`\n]*`").is_match(prose))
            && call.block(skill).steps.iter().flat_map(|step| &step.commands).all(|it| it.launch().is_some());
        let (known, bare) = (script.facts.interface.long_flags_at_any_depth(), flag.trim_start_matches('-'));
        // A flag that some command, script or other sentence has is that one's.
        let is_anothers = || {
            skill.scripts.iter().any(|any| any.source.contains(bare) || any.source.contains(&bare.replace('-', "_")))
                || entry.text.match_indices(flag).any(|(other, _)| !entry.text[..other].ends_with('`'))
                || known.iter().any(|name| name.starts_with(flag))
                || text::has_word("--help --version", flag)
                || flag.starts_with("--no-")
        };
        if is_its_sequel
            && script.facts.interface.knowledge == Knowledge::Complete
            && !is_anothers()
            && seen.insert(flag)
        {
            let message =
                format!("the text says to add `{flag}`, which {} does not take", path::file_name(&script.path));
            out.add("flag-drift", flag, (&entry.path, entry.line_at(at)), message)
                .script(&script.path)
                .confidence(Confidence::Likely)
                .soften_if(true, Severity::Warning)
                .remedy((!known.is_empty()).then(|| suggest(flag, known.iter().copied())));
        }
    }
}
