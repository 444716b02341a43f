//! Text such as awk's `$1`, in whose place a host puts an argument of the skill.

use crate::config::hosts::{self, listed};
use crate::parse::pattern;
use crate::rules::{Context, Findings};
use crate::skill::Skill;

/// How many arguments the skill says that it takes.
fn arguments(skill: &Skill) -> usize {
    let mut entries = skill.frontmatter.entries.iter();
    let hint = entries.find(|entry| matches!(entry.key.as_str(), "argument-hint" | "arguments"));
    let named = skill.frontmatter.get("arguments").and_then(|names| names.as_array()).map(Vec::len);
    let hinted = hint.map(|hint| pattern!(r#"<[^>]*>|\[[^\]]*\]|[^\s"'<\[]+"#).find_iter(&hint.raw).count().max(1));
    named.or(hinted).unwrap_or_else(|| usize::from(skill.body().contains("$ARGUMENTS")))
}

pub fn check(context: &Context, out: &mut Findings) {
    let (skill, count) = (context.skill, arguments(context.skill));
    if count == 0 {
        return;
    }
    // An awk program in single quotes, or a price. Elsewhere `$1` may well mean the argument.
    let other_meanings = pattern!(r"\b[gm]?awk\b[^'\n]*(?:'[^'\n]{1,3}' +)?'[^']{0,600}'|\\?\$\d[.,]\d+");
    for passage in other_meanings.find_iter(skill.body()) {
        for found in pattern!(r"(\\?)\$(\d+)").captures_iter(passage.as_str()).filter(|found| found[1].is_empty()) {
            let number = found[2].parse::<usize>().unwrap_or(usize::MAX);
            let is_replaced =
                |host: &_| hosts::get(*host).first_argument.is_some_and(|first| (first..=count).contains(&number));
            let replacing: Vec<_> = context.hosts.iter().copied().filter(is_replaced).collect();
            if !replacing.is_empty() {
                let offset = skill.frontmatter.body_offset + passage.start() + found.get_match().start();
                let (entry, is_price) = (skill.entry(), passage.as_str().starts_with(['$', '\\']));
                let (what, remedy) = match is_price {
                    true => ("a price", "Write the currency by name, as in `USD 1.50`.".to_owned()),
                    false => ("an awk program", format!("Write `$({number})`, which awk reads alike.")),
                };
                let message =
                    format!("`{}` in {what} is replaced with an argument by {}", &found[0], listed(&replacing));
                out.add("argument-text", &found[0], (&entry.path, entry.line_at(offset)), message).remedy(remedy);
            }
        }
    }
}
