//! Code that needs a newer Python than the skill says, or than macOS ships where it says nothing.

use crate::config::{catalogue, platforms};
use crate::model::Platform;
use crate::parse::manifest::admits_python;
use crate::parse::pattern;
use crate::parse::script::Need;
use crate::rules::{Context, Findings};
use crate::skill::{Script, Skill};

const RULE: &str = "newer-python";

/// The minor version without which the file stops as it loads, with the line and what stands there.
fn to_load(script: &Script) -> Option<(u8, u32, String)> {
    let imports = script.facts.imports.iter().filter(|import| import.need == Need::AtLoad);
    let names = imports.flat_map(|import| {
        let members = import.members.iter().map(|member| format!("{}.{member}", import.module));
        members.chain([import.module.clone()]).map(|name| (name, import.line))
    });
    let of_library = names.filter_map(|(name, line)| {
        let (minor, _) = platforms::get().library.iter().find(|(_, gained)| gained.contains(&name))?;
        Some((*minor, line, format!("`{name}`")))
    });
    let union = script.facts.union_annotation.map(|line| (10, line, "`|` in an annotation".into()));
    of_library.chain(union).max_by_key(|(minor, ..)| *minor).filter(|_| !script.source.contains("version_info"))
}

/// Whether the documents name a recent Python in any words, or start the scripts with a tool that brings one.
fn speaks_of_python(skill: &Skill) -> bool {
    let says = pattern!(r"(?i)python\W{0,12}3\.1\d|\buvx?\b (run|sync|pip|venv|tool)|\bconda (create|activate)\b");
    skill.is_told(says) || skill.scripts.iter().any(|script| says.is_match(&script.source))
}

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, rule) = (context.skill, catalogue::rule(RULE));
    let mut on_macos = None;
    for script in skill.scripts.iter().filter(|script| script.is_live()) {
        let grammar = script
            .facts
            .needs_python
            .as_ref()
            .map(|((_, minor), problem)| (*minor, problem.line, "its syntax".to_owned()));
        let is_of_grammar = grammar.is_some();
        let Some((minor, line, what)) =
            to_load(script).into_iter().chain(grammar.clone()).max_by_key(|(minor, ..)| *minor)
        else {
            continue;
        };
        let is_of_grammar = is_of_grammar && grammar.is_some_and(|(own, ..)| own == minor);
        let (file, needs) = (script.path.as_str(), format!("`{}` needs Python 3.{minor} for {what}", script.path));
        let remedy = format!("Declare `>=3.{minor}`, or rewrite the line.");
        match skill.needs(&[script]).python.or_else(|| skill.declarations().stated_python()) {
            // The rule for syntax errors has these.
            _ if is_of_grammar && usize::from(minor) > rule.limit("common") => {}
            Some(range) if !is_of_grammar && admits_python(&range, (3, minor - 1)) => {
                out.add(RULE, file, (file, line), format!("{needs}, but the skill declares `{range}`"))
                    .script(file)
                    .remedy(remedy);
            }
            None if usize::from(minor) > rule.limit("macos") && script.documented => {
                on_macos = on_macos.max(Some((minor, std::cmp::Reverse(file), line, needs, remedy)));
            }
            _ => {}
        }
    }
    // One sentence in SKILL.md settles it for all scripts, so it is one finding.
    if let Some((_, std::cmp::Reverse(file), line, needs, remedy)) = on_macos.filter(|_| !speaks_of_python(skill))
        && let Some(severity) = skill.concern_for(Platform::Macos)
    {
        let message =
            format!("{needs}; macOS comes with 3.{}, and the skill does not ask for a newer one", rule.limit("macos"));
        let draft = out.add(RULE, file, (file, line), message).script(file).remedy(remedy);
        draft.finding.severity = severity;
    }
}
