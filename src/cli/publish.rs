//! Writes a report in all its formats, prints one of them, and applies the gates.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Exit, Failure, Outcome, notice, print};
use crate::model::{Report, Severity, Verdict, counted};
use crate::render::{self, terminal::Screen};
use crate::run::logs;
use crate::store;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Gate {
    /// A skill scores 0
    Fatal,
    /// That, an error-level finding, or a case that fails by the skill's fault
    Error,
    /// Those, or a warning
    Warning,
}

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Output and gates")]
pub struct Arguments {
    /// The report folder
    #[arg(long, value_name = "DIR", default_value = "skillpulse-report")]
    pub out: PathBuf,
    /// What goes to stdout
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every skill and finding, and not just one screen
    #[arg(long)]
    all: bool,
    /// Exit with 1 on this
    #[arg(long, value_enum, value_name = "GATE", value_delimiter = ',')]
    fail_on: Vec<Gate>,
    /// Exit with 1 if a skill scores under N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
    fail_under: Option<u8>,
}

impl Arguments {
    pub fn publish(&self, report: &Report) -> Outcome {
        self.write(report)?;
        report.notices.iter().for_each(|text| notice(&format!("notice: {text}")));
        match self.format {
            Format::Text if report.skills.is_empty() => {}
            Format::Text => {
                let width = console::Term::stdout().size_checked().map_or(160, |(_, columns)| columns.into());
                print(&Screen { width, all: self.all, out: &self.out.to_string_lossy() }.render(report));
            }
            Format::Json => {
                _ = std::fs::File::open(self.out.join(store::REPORT))
                    .and_then(|mut file| std::io::copy(&mut file, &mut std::io::stdout()))
            }
            Format::Markdown => print(&render::markdown::render(report)),
        }
        let failed_gates = self.failed_gates(report);
        failed_gates.iter().for_each(|gate| notice(gate));
        match () {
            () if report.interrupted => Ok(Exit::Interrupted),
            () if report.skills.is_empty() => Err(Failure(
                Exit::Incomplete,
                format!(
                    "no skill was found in {}. A skill is a folder with a SKILL.md.",
                    report.settings.paths.join(", ")
                ),
            )),
            () if !report.self_check.ok => Err(Failure(
                Exit::Incomplete,
                format!("the scan is incomplete; see {}", self.out.join("self-check.md").display()),
            )),
            () if !failed_gates.is_empty() => Ok(Exit::GateFailed),
            () => Ok(Exit::Finished),
        }
    }

    fn write(&self, report: &Report) -> Result<(), Failure> {
        let page =
            |page: &mut dyn std::io::Write| render::html::write(page, report, &|path| logs::read(&self.out, path));
        std::thread::scope(|scope| {
            let page = scope.spawn(|| store::write_with(&self.out.join("index.html"), page));
            store::write_json(&self.out.join(store::REPORT), report)?;
            page.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        store::write(&self.out.join("performance.md"), render::performance::render(report))?;
        Ok(store::write(&self.out.join("self-check.md"), render::self_check::render(report))?)
    }

    fn failed_gates(&self, report: &Report) -> Vec<String> {
        let count = |trips: &dyn Fn(&crate::model::SkillReport) -> bool| {
            report.skills.iter().filter(|skill| trips(skill)).count()
        };
        let at_level = |mildest: Severity| {
            count(&|skill| {
                skill.standing().1 == Verdict::Fatal
                    || skill.findings.iter().any(|f| f.severity <= mildest && !skill.is_dismissed(&f.fingerprint))
                    || skill.cases.iter().any(|case| case.blames_skill() && !skill.is_dismissed(&case.id))
            })
        };
        let by_level = self.fail_on.iter().map(|gate| match gate {
            Gate::Fatal => ("--fail-on fatal".to_owned(), count(&|skill| skill.standing().1 == Verdict::Fatal)),
            Gate::Error => ("--fail-on error".into(), at_level(Severity::Error)),
            Gate::Warning => ("--fail-on warning".into(), at_level(Severity::Warning)),
        });
        let by_score = self.fail_under.map(|least| {
            (format!("--fail-under {least}"), count(&|skill| skill.standing().0.is_some_and(|score| score < least)))
        });
        by_level
            .chain(by_score)
            .filter(|(_, skills)| *skills > 0)
            .map(|(gate, skills)| format!("gate failed: {gate}, by {}", counted(skills, "skill")))
            .collect()
    }
}
