//! Cases with known results, sent the same way as every skill's.

use std::io;

use crate::cases::Plan;
use crate::config::Config;
use crate::model::{Canary, CaseResult, Evidence};
use crate::run::Runner;
use crate::run::case::{CaseRunner, History};
use crate::skill::place::Place;
use crate::skill::{ENTRY, Found, Skill};

const FILES: &[(&str, &str)] = &[
    (
        ENTRY,
        "---\nname: canary\ndescription: Sings or falls. Use when checking the scanner.\n---\nRun the script that sings, and then the one that falls.\n",
    ),
    ("sing.sh", "read -r note\necho \"$note\" > song.txt\necho \"sang $note\"\n"),
    ("fall.sh", "echo 'the canary fell' >&2\nexit 3\n"),
    (
        "health.toml",
        "[[case]]\nid = 'good'\nrun = 'sh sing.sh'\nstdin = \"la\\n\"\nexpect = { contains = ['sang la'], files = ['song.txt'] }\n\
         [[case]]\nid = 'bad'\nrun = 'sh fall.sh'\n\
         [[case]]\nid = 'flow'\nprompt = 'Sing.'\nruns = 1\nreply = [{ shell = 'echo la | sh sing.sh' }, { shell = 'sh fall.sh' }]\n\
         expect = { files = ['song.txt'], calls = [{ result = 'sang la' }, { result = 'fell', error = true }] }\n",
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

/// The canary's skill, in a folder that lasts as long as the first of the two.
fn hatch() -> io::Result<(tempfile::TempDir, Skill, Plan)> {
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
        holders: Vec::new(),
    };
    let skill = Skill::load(found, &Config::default());
    let mut plan = Plan::outline(&skill);
    // The user may have changed any profile, and that is checked apart.
    plan.single.iter_mut().for_each(|case| case.profile.clear());
    Ok((scratch, skill, plan))
}

impl Runner {
    pub async fn canaries(&self) -> io::Result<Vec<Canary>> {
        self.isolation.check()?;
        // Every case needs both, and a version manager takes long to answer.
        tokio::join!(self.provisioner.interpreters.python(None, None), self.provisioner.interpreters.node());
        let (_scratch, skill, plan) = hatch()?;
        let mut canaries = Vec::new();
        for (case, expected) in plan.single.iter().zip(EXPECTED) {
            let observed =
                observed(&CaseRunner::new(self, &skill, &plan, case, History::default()).run(None).await.result);
            canaries.push(Canary {
                name: format!("known-{}", case.id),
                ok: observed == expected,
                expected: expected.into(),
                observed,
            });
        }
        Ok(canaries)
    }

    pub async fn prove_sandbox(&self) -> io::Result<()> {
        all_right(&self.canaries().await?)
    }

    /// Has a scripted model use the agent's tools and load a skill. An agent whose every command fails would otherwise
    /// give wrong answers, and a load that we cannot see would be a miss.
    pub async fn check_agent(&self) -> io::Result<()> {
        let (Some(agency), (_scratch, skill, plan)) = (&self.agency, hatch()?) else { return Ok(()) };
        let flow = CaseRunner::new(self, &skill, &plan, &plan.single[EXPECTED.len()], History::default())
            .run(None)
            .await
            .result;
        let flaw = match flow.grounds {
            Some(evidence) => Evidence { repeats: None, ..evidence }.to_string(),
            None => match (self.scripted_pick(&skill, Some(&skill.name)).await, self.scripted_pick(&skill, None).await)
            {
                (Ok(loaded), Ok(none)) if loaded == [skill.name.as_str()] && none.is_empty() => return Ok(()),
                (Err(reason), _) | (_, Err(reason)) => reason,
                _ => "its events do not show which skill it loads".into(),
            },
        };
        agency.unfit.get_or_init(|| format!("{} fails a case with a known result: {flaw}", agency.options.agent));
        Ok(())
    }
}

pub fn all_right(canaries: &[Canary]) -> io::Result<()> {
    let wrong = canaries.iter().find(|canary| !canary.ok);
    wrong.map_or(Ok(()), |wrong| Err(io::Error::other(format!("the {} canary {}", wrong.name, wrong.observed))))
}
