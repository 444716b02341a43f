//! Compares a report with its baseline, writes it in all its formats, prints one of them, and applies the gates.

mod gates;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

pub use self::gates::Gates;
use super::{Exit, Failure, Outcome, baseline, notice, try_print, usage};
use crate::compare::baseline::Baseline;
use crate::compare::{compare, history, moves};
use crate::language;
use crate::model::{Report, counted};
use crate::render::{self, terminal::Screen};
use crate::run::logs;
use crate::store::{self, StoreError};

const PAGES: [&str; 3] = ["index.html", "performance.md", "self-check.md"];

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    Junit,
    Github,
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
    /// Also zip the report and its logs, as report.zip in the report folder
    #[arg(long)]
    archive: bool,
    /// Show what changed since this baseline or report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    gates: Gates,
}

/// The default folder may have come with the scanned tree.
pub fn check_out(out: &Path) -> Result<(), Failure> {
    let usual = crate::Options::default().out;
    let link = out.ancestors().find(|folder| folder.starts_with(&usual) && folder.is_symlink());
    link.map_or(Ok(()), |link| {
        Err(usage(format!("{} is a symbolic link, and skillpulse does not write a report through one. Remove it, or name a folder with --out.", link.display())))
    })
}

/// Keeps other scans out of a report folder until it is dropped. A folder that cannot be made is the scan's to report.
pub fn claim(out: &Path) -> Result<Option<std::fs::File>, Failure> {
    let folder = std::fs::create_dir_all(out).and_then(|()| std::fs::File::open(out)).ok();
    if let Some(Err(std::fs::TryLockError::WouldBlock)) = folder.as_ref().map(std::fs::File::try_lock) {
        return Err(usage(format!(
            "another scan is writing to {}. Wait for it, or name another folder with --out.",
            out.display()
        )));
    }
    Ok(folder)
}

pub fn write(report: &Report, out: &Path) -> Result<(), Failure> {
    let (shown, folder) = (language::of_report(report), out.canonicalize().unwrap_or(out.into()));
    let page = |page: &mut dyn Write| {
        render::html::write(page, &shown, &folder.to_string_lossy(), &|path| logs::read(out, path))
    };
    std::thread::scope(|scope| {
        let page = scope.spawn(|| store::write_with(&out.join(PAGES[0]), page));
        store::write_json(&out.join(store::REPORT), if language::is_for_machines_too() { &*shown } else { report })?;
        page.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    store::write(&out.join(PAGES[1]), &*language::laid_out(&render::performance::render(&shown)))?;
    store::write(&out.join(PAGES[2]), &*language::laid_out(&render::self_check::render(&shown)))?;
    // The usual folder lies in the user's work tree.
    if out == crate::Options::default().out && !out.join(".gitignore").exists() {
        store::write(&out.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

/// Only what the report names goes in: the folder may hold the user's own files.
fn archive(report: &Report, out: &Path) -> Result<(), StoreError> {
    store::write_with(&out.join("report.zip"), |file| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let pages = PAGES.iter().chain([&store::REPORT]).map(|name| (*name, std::fs::read(out.join(name)).ok()));
        let logs = report.logs().map(|path| (path.as_str(), logs::read(out, path)));
        for (name, content) in pages.chain(logs) {
            archive.start_file(name, zip::write::SimpleFileOptions::default())?;
            archive.write_all(&content.unwrap_or_default())?;
        }
        file.write_all(&archive.finish()?.into_inner())
    })
}

impl Format {
    pub fn render(self, report: &Report, out: &Path, all: bool) -> String {
        let translated =
            (language::is_for_machines_too() && !matches!(self, Self::Text)).then(|| language::of_report(report));
        let report = translated.as_deref().unwrap_or(report);
        match self {
            Self::Text if report.found_nothing() => String::new(),
            Self::Text if report.skills.is_empty() && report.plugins.is_empty() => {
                let all = counted(report.settings.skills_found, "skill");
                language::laid_out(&format!(
                    "None of the {all} is affected by the changes or selected by the flags, so nothing was scanned.\n"
                ))
                .into()
            }
            Self::Text => {
                let width = console::Term::stdout().size_checked().map_or(160, |(_, columns)| columns.into());
                Screen { width, all, out: &out.to_string_lossy() }.render(report)
            }
            Self::Json => serde_json::to_string_pretty(report).unwrap_or_default() + "\n",
            Self::Markdown if translated.is_some() => language::laid_out(&render::markdown::render(report)).into(),
            Self::Markdown => render::markdown::render(report),
            Self::Sarif => render::sarif::render(report),
            Self::Junit => render::junit::render(report),
            Self::Github => render::github::render(report),
        }
    }
}

impl Arguments {
    /// Read before the work begins, which may take long and may overwrite it.
    pub fn baseline(&self) -> Result<Option<Baseline>, Failure> {
        if self.baseline.is_none() && self.gates.need_baseline() {
            return Err(usage(
                "--fail-on regression needs earlier results to compare with. Save them with `skillpulse baseline save`, then pass that file with --baseline FILE.",
            ));
        }
        Ok(self.baseline.as_deref().map(baseline::read).transpose()?)
    }

    pub fn publish(&self, report: &mut Report, baseline: Option<Baseline>) -> Outcome {
        if let Some(old) = baseline {
            let new = Baseline::of(report, Some("this scan"));
            (report.comparison, report.history) = (
                Some(compare(&old, &new)),
                history::joined(&history::moved(&old.history, &moves(&old, &new)), &new.history, new.partial),
            );
        }
        let written =
            write(report, &self.out).and_then(|()| Ok(self.archive.then(|| archive(report, &self.out)).transpose()?));
        report.notices.iter().for_each(|text| notice(&format!("notice: {text}")));
        try_print(&self.format.render(report, &self.out, self.all))?;
        // With a full disk, what was printed is all that the user has of the scan.
        written?;
        let failed_gates = self.gates.failures(Some(report), report.comparison.as_ref());
        failed_gates.iter().for_each(|gate| notice(gate));
        let incomplete = |reason: String| Err(Failure(Exit::Incomplete, reason));
        match () {
            () if report.interrupted => Ok(Exit::Interrupted),
            () if report.found_nothing() => incomplete(format!(
                "no skill was found in {}. A skill is a folder with a SKILL.md.",
                report.settings.paths.join(", ")
            )),
            () if !report.self_check.ok => {
                incomplete(format!("the scan is incomplete; see {}", self.out.join(PAGES[2]).display()))
            }
            () if !failed_gates.is_empty() => Ok(Exit::GateFailed),
            () => Ok(Exit::Finished),
        }
    }
}
