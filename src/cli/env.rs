//! `skillpulse env`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::one_sandbox::with_runner;
use super::scan::Running;
use super::skills::load_skill;
use super::{Exit, Outcome, notice, tell, usage};
use crate::cases::Plan;
use crate::config::toml_file::suggest;
use crate::model::counted;
use crate::render::say;
use crate::render::text::one_line;
use crate::run::LiveCase;
use crate::scan::Options;
use crate::snapshot::{self, Difference, Snapshot};
use crate::store;

const FILE: &str = "skillpulse-env.json";

/// Compare the place where a skill works with its sandbox
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse env snapshot skills/pdf
  skillpulse env diff skills/pdf")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Record packages, variables and files; run it in the shell and the folder where the skill works
    Snapshot {
        /// The skill's folder
        #[arg(default_value = ".")]
        path: PathBuf,
        #[arg(long, value_name = "FILE", default_value = FILE)]
        to: PathBuf,
    },
    /// Show how the sandbox differs from a snapshot, what the skill uses first
    Diff {
        /// The skill's folder
        #[arg(default_value = ".")]
        path: PathBuf,
        #[arg(long, value_name = "FILE", default_value = FILE)]
        snapshot: PathBuf,
        /// Whose sandbox to compare [default: the skill's first case]
        #[arg(long, value_name = "ID")]
        case: Option<String>,
        /// Also list what the skill does not use
        #[arg(long)]
        all: bool,
        /// More settings, which may also grant permissions
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        #[command(flatten)]
        running: Running,
    },
}

fn table(differences: &[Difference], all: bool) -> String {
    let (mut out, unused) = (String::new(), differences.iter().filter(|difference| !difference.is_used).count());
    if unused == differences.len() {
        say!(out, "The snapshot and the sandbox agree in everything that the skill uses.");
    }
    for (index, difference) in differences.iter().enumerate().filter(|(_, difference)| all || difference.is_used) {
        if index == 0 || differences[index - 1].is_used != difference.is_used {
            say!(
                out,
                "{:42} {:28} in the sandbox",
                if difference.is_used { "Used by the skill" } else { "Not used by the skill" },
                "in the snapshot"
            );
        }
        let [outside, inside] =
            [&difference.outside, &difference.inside].map(|side| one_line(side.as_deref().unwrap_or("absent")));
        say!(out, "  {:11} {:28} {outside:28} {inside}", difference.kind, one_line(&difference.name));
    }
    if !all && unused > 0 {
        say!(
            out,
            "Not shown: {} in things that the skill does not use; add --all to list them.",
            counted(unused, "difference")
        );
    }
    out
}

pub fn run(arguments: Arguments) -> Outcome {
    match arguments.action {
        Action::Snapshot { path, to } => {
            let options = Options { paths: vec![path], ..Options::default() };
            let (skill, config) = load_skill(&options, None)?;
            store::write_json(&to, &with_runner(&options, &config, async |_| Ok(Snapshot::of_machine(&skill).await))?)?;
            notice(&format!(
                "Wrote {}. It contains no secret values. Run `skillpulse env diff` to compare it with the sandbox.",
                to.display()
            ));
        }
        Action::Diff { path, snapshot, case, all, config, running } => {
            let outside: Snapshot = store::read_json(
                &snapshot,
                ("format", snapshot::FORMAT),
                "To create this file, run `skillpulse env snapshot` on a machine where the skill works.",
            )?;
            let options = running.apply(Options { paths: vec![path], config, ..Options::default() });
            let (skill, config) = load_skill(&options, None)?;
            if outside.skill != skill.name {
                return Err(usage(format!(
                    "{} is a snapshot for `{}`, not for `{}`. Run `skillpulse env snapshot` for this skill.",
                    snapshot.display(),
                    outside.skill,
                    skill.name
                )));
            }
            let plan = Plan::full(&skill, None);
            let chosen = match &case {
                Some(id) => plan.find(&skill, id).ok_or_else(|| {
                    format!(
                        "there is no case `{id}`. {}",
                        suggest(id, plan.cases().map(|case| case.id.as_str()).collect::<Vec<_>>().into_iter())
                    )
                }),
                None => plan.cases().next().cloned().ok_or(format!(
                    "{} has no script and no case, so there is no sandbox to compare with.",
                    skill.name
                )),
            };
            let chosen = chosen.map_err(usage)?;
            let inside = with_runner(&options, &config, async |runner| {
                let mut live = LiveCase::open(runner, &skill, &chosen, Vec::new()).await?;
                let inside = Snapshot::of_sandbox(&skill, &mut live).await;
                live.close().await;
                inside
            })?;
            notice(&format!("Comparing the snapshot with the sandbox of the case `{}`:", chosen.id));
            tell(&table(&outside.differences(&inside, &skill), all));
        }
    }
    Ok(Exit::Finished)
}
