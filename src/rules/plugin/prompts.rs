//! A plugin's commands and agents, which get the checks of files that a skill gets.

use crate::model::{Finding, Severity};
use crate::parse::frontmatter::FlawKind;
use crate::parse::{path, pattern};
use crate::rules::{Check, Context, Findings, apply, context, files};
use crate::skill::plugin::hooks::HOST;

const CHECKS: &[Check] = &[
    (files::missing_file::check, &["missing-file"]),
    (files::wrong_case::check, &["wrong-case"]),
    (context::arguments::check, &["argument-text"]),
    (outside_and_frontmatter, &["outside-plugin", "bad-frontmatter"]),
];

/// For a plugin that has been turned to one such document.
pub fn check(context: &Context) -> (Vec<Finding>, Vec<crate::model::Fault>) {
    let (findings, faults) = apply(CHECKS, context);
    let mut findings = findings.quote(context.skill);
    findings.retain(|finding| finding.file == context.skill.entry().path);
    for finding in findings.iter_mut().filter(|finding| finding.rule == "missing-file") {
        finding.message = format!("`{}` is not in the plugin", finding.subject);
    }
    // One that has the agent write a plugin names the files of that plugin.
    let teaches = crate::config::catalogue::rule("plugin-root").words("teaching");
    if teaches.occur_in(context.skill.frontmatter.text("description").unwrap_or_default()) {
        findings.retain(|finding| finding.rule != "missing-file");
    }
    (findings, faults)
}

fn outside_and_frontmatter(context: &Context, out: &mut Findings) {
    let (skill, document) = (context.skill, context.skill.entry());
    for reference in
        skill.references.iter().filter(|reference| path::leaves_root(&path::join("", &reference.resolved.rest)))
    {
        let (written, at) = (&reference.mention.path, document.line_at(reference.mention.span.start));
        let message = format!("`{written}` lies outside the plugin, and is not copied with it");
        out.add("outside-plugin", written, (&document.path, at), message);
    }
    // The host repairs more in an agent's long description than our reader does.
    let is_beyond_repair = !pattern!(r"<example>|\\n").is_match(&document.text[..skill.frontmatter.body_offset]);
    for flaw in skill.frontmatter.flaws.iter().filter(|flaw| flaw.kind == FlawKind::Unreadable && is_beyond_repair) {
        let message = format!("{}: {HOST} loads `{}` without its settings", flaw.detail, document.path);
        out.add("bad-frontmatter", &document.path, (&document.path, flaw.line), message)
            .soften_if(true, Severity::Warning);
    }
}
