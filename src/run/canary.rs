//! Two cases with known results, sent the same way as every skill's.

use std::io;

use super::Runner;
use super::conditions::Learned;
use super::trial::Trial;
use crate::cases::Plan;
use crate::config::Config;
use crate::model::{Canary, CaseResult};
use crate::skill::place::Place;
use crate::skill::{ENTRY, Found, Skill};

const FILES: &[(&str, &str)] = &[
    (ENTRY, "---\nname: canary\ndescription: Sings or falls. Use when checking the scanner.\n---\n"),
    ("sing.sh", "read -r note\necho \"$note\" > song.txt\necho \"sang $note\"\n"),
    ("fall.sh", "echo 'the canary fell' >&2\nexit 3\n"),
    (
        "health.toml",
        "[[case]]\nid = 'good'\nrun = 'sh sing.sh'\nstdin = \"la\\n\"\nexpect = { contains = ['sang la'], files = ['song.txt'] }\n\
         [[case]]\nid = 'bad'\nrun = 'sh fall.sh'\n",
    ),
];
const EXPECTED: [&str; 2] = ["passed", "failed by the skill's fault"];

fn observed(result: &CaseResult) -> String {
    match result.blame {
        None => result.outcome.to_string(),
        Some(_) if result.is_fatal() && result.runs.iter().all(|run| run.exit_code == Some(3)) => EXPECTED[1].into(),
        Some(blame) => format!("{} ({blame}): {}", result.outcome, result.evidence.as_deref().unwrap_or_default()),
    }
}

impl Runner {
    pub async fn canaries(&self) -> io::Result<Vec<Canary>> {
        let scratch = tempfile::Builder::new().prefix("skillpulse-").tempdir()?;
        let dir = scratch.path().canonicalize()?.join("canary");
        std::fs::create_dir(&dir)?;
        FILES.iter().try_for_each(|(name, content)| std::fs::write(dir.join(name), content))?;
        let found = Found {
            path: "<canary>".into(),
            place: Place::of(&dir),
            dir,
            entry: ENTRY.into(),
            installations: Vec::new(),
        };
        let skill = Skill::load(found, &Config::default());
        let mut plan = Plan::outline(&skill);
        // The user may have changed any profile, and that is checked apart.
        plan.single.iter_mut().for_each(|case| case.profile.clear());
        let mut canaries = Vec::new();
        for (case, expected) in plan.single.iter().zip(EXPECTED) {
            let observed = observed(&Trial::hold(self, &skill, &plan, case, Learned::default(), None).await.result);
            canaries.push(Canary {
                name: format!("known-{}", case.id),
                ok: observed == expected,
                expected: expected.into(),
                observed,
            });
        }
        Ok(canaries)
    }
}
