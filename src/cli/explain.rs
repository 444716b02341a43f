//! `skillpulse explain`, and the page of rules that is generated from the same text.

use clap::Args;

use super::{Exit, Outcome, print, usage};
use crate::config::catalogue::{self, Rule};
use crate::config::toml_file::suggest;
use crate::language::{tell, translated};
use crate::model::Dimension;
use crate::render::say;

/// Say what a rule finds, why it matters and what to do
#[derive(Args)]
#[command(after_help = "Example:
  skillpulse explain flag-drift")]
pub struct Arguments {
    /// A rule's id; without one, list them all
    rule: Option<String>,
    /// Print every rule as one Markdown page
    #[arg(long, conflicts_with = "rule")]
    markdown: bool,
}

fn example(out: &mut String, label: &str, files: &std::collections::BTreeMap<String, String>) {
    tell!(out, "\n{label}\n");
    for (file, content) in files {
        let place = match file.as_str() {
            "body" | "frontmatter" => format!("SKILL.md, {file}"),
            _ => file.clone(),
        };
        say!(out, "    # {place}");
        let content = content.replace('\r', "<CR>").replace('\u{feff}', "<BOM>");
        content.trim_end().lines().for_each(|line| say!(out, "{}", format!("    {line}").trim_end()));
    }
}

fn describe(rule: &Rule) -> String {
    let mut out = String::new();
    tell!(out, "{}. Severity: {}. Dimension: {}.", rule.title, rule.severity, rule.dimension);
    tell!(out, "\n{}\n\nRemedy: {}", rule.why, rule.remedy);
    example(&mut out, "Reported:", &rule.bad);
    example(&mut out, "Not reported after this change:", &rule.good);
    out
}

fn page() -> String {
    let mut out = String::from(
        "# Rules\n\n<!-- Generated from rules/ by `skillpulse explain --markdown`. -->\n\n\
         The severity is the usual one: a rule lowers it for an instance that it is less sure of. \
         [Configuration](configuration.md) changes levels and suppresses findings. In the examples the skill's folder is `demo`, \
         `-> TARGET` is a symbolic link, and `{{text * N}}` repeats a text.\n",
    );
    for dimension in Dimension::ALL {
        say!(out, "\n## {dimension}");
        for rule in catalogue::all().iter().filter(|rule| rule.dimension == *dimension) {
            out += &format!("\n### {}\n\n{}", rule.id, describe(rule));
        }
    }
    out
}

pub fn run(arguments: &Arguments) -> Outcome {
    let rules = catalogue::all();
    print(&match &arguments.rule {
        None if arguments.markdown => page(),
        None => rules
            .iter()
            .map(|rule| format!("{:22} {:8} {}\n", rule.id, rule.severity, translated(&rule.title)))
            .collect(),
        Some(id) => {
            let unknown = || {
                usage(format!("there is no rule `{id}`. {}", suggest(id, rules.iter().map(|rule| rule.id.as_str()))))
            };
            format!("{id}: {}", describe(catalogue::find(id).ok_or_else(unknown)?))
        }
    });
    Ok(Exit::Finished)
}
