//! Feeds any bytes to each parser that this project wrote. None may panic, hang or overflow its stack.

use crate::config::agents::Wire;
use crate::config::health::Health;
use crate::config::profile::Profiles;
use crate::model::Agent;
use crate::output::{self, Product};
use crate::parse::evals::EvalFile;
use crate::parse::frontmatter::Frontmatter;
use crate::parse::manifest::{self, Manifest};
use crate::parse::markdown::Markdown;
use crate::parse::script::{Language, analyse};
use crate::parse::{command, install, text};

/// The first byte picks the parser.
pub const PARSERS: u8 = 12;

/// Leaving sections unparsed must change nothing.
fn parse_both_ways(text: &str, from: usize) {
    let [quick, whole] = [Markdown::parse(text, from), Markdown::parse_whole(text, from..text.len())].map(|found| {
        let fences: Vec<_> = text
            .match_indices(['\n', '`'])
            .map(|(at, _)| found.fence_at(text, at).map(|(span, is_shell)| (span.start, *is_shell)))
            .collect();
        let steps: Vec<_> = found.blocks.iter().map(|block| (block.start, block.steps.len())).collect();
        format!("{:?} {steps:?} {fences:?}", found.mentions)
    });
    assert_eq!(quick, whole, "{text:?}");
}

pub fn feed(input: &[u8]) {
    static PROFILES: std::sync::LazyLock<Profiles> = std::sync::LazyLock::new(|| Profiles::new(&Default::default()));
    let Some((choice, bytes)) = input.split_first() else { return };
    let (text, _) = text::decode(bytes.into());
    let commands = |text: &str| command::steps(text).into_iter().flat_map(|step| step.commands);
    // The last line of a script is also tried as its arguments.
    let script = |language| {
        let interface = analyse(language, "", &text).interface;
        commands(text.lines().last().unwrap_or_default()).for_each(|command| _ = interface.check(&command.words, true));
    };
    match choice % PARSERS {
        0 => parse_both_ways(&text, Frontmatter::parse(&text).body_offset),
        1 => {
            commands(&text).for_each(|command| _ = (command.launch(), command.program(), command.assignments().count()))
        }
        2 => _ = (Manifest::requirements_txt(&text), Manifest::inline(&text), manifest::dotenv_names(&text).count()),
        3 => _ = (Manifest::pyproject(&text), Manifest::package_json(&text), manifest::admits_python(&text, (3, 11))),
        4 => _ = install::requirements(&text),
        5 => script(Language::Python),
        6 => script(Language::TypeScript),
        7 => script(Language::Shell),
        8 => _ = ["evals.json", "evals.jsonl", "evals.yaml"].map(|file| EvalFile::parse(file, &text)),
        9 => _ = Health::parse(&text),
        10 => {
            let answer = crate::agent::wire::Answer { is_stream: text.contains("data:"), body: text.clone() };
            Wire::ALL.iter().for_each(|wire| _ = (wire.defect(&answer), wire.said(&answer), answer.usage("")));
            Agent::ALL.iter().for_each(|agent| _ = crate::agent::events::read(*agent, &text));
            crate::agent::judge::read(&text, &["a point".into()]);
        }
        _ => {
            let product = Product { stdout: bytes, ..Product::default() };
            PROFILES.iter().flat_map(|(_, profile)| profile).for_each(|profile| _ = output::judge(profile, product));
            output::shape::of(product);
        }
    }
}
