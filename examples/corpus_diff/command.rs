//! The arguments, and each side's reports: scanned now, or kept from an earlier run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::compare::Comparer;
use super::listing::Listing;

/// Beside each report, the flags that it was scanned with.
const FLAGS_FILE: &str = "flags.txt";

const EXAMPLES: &str = "Examples:
  corpus_diff --old ./skillpulse-0.1.0 --new target/debug/skillpulse libs/* -- --static
  corpus_diff --new target/debug/skillpulse libs/* -- --static     scan the new side only
  corpus_diff libs/*                                               list the last diff again

Exit codes: 0 nothing changed; 1 something changed; 2 the diff could not be made.";

/// Scans libraries with two builds of skillpulse, and lists each verdict, score, finding and case that differs.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Folders of skills
    #[arg(required = true, value_name = "LIBRARY")]
    libraries: Vec<PathBuf>,
    /// The program before the change. Without it, the reports that were kept are used
    #[arg(long, value_name = "PROGRAM")]
    old: Option<PathBuf>,
    /// The program after the change. Without it, the reports that were kept are used
    #[arg(long, value_name = "PROGRAM")]
    new: Option<PathBuf>,
    /// Keeps the old side's reports, in a folder for each library
    #[arg(long, value_name = "FOLDER", default_value = "target/corpus/old")]
    old_reports: PathBuf,
    /// Keeps the new side's reports
    #[arg(long, value_name = "FOLDER", default_value = "target/corpus/new")]
    new_reports: PathBuf,
    /// Also list findings and cases of which only the words changed
    #[arg(long)]
    wording: bool,
    /// Passed on to `skillpulse scan`
    #[arg(last = true, value_name = "SCAN_FLAGS")]
    flags: Vec<String>,
}

impl Arguments {
    pub fn run(&self) -> Result<Listing, String> {
        if self.old_reports == self.new_reports {
            return Err("--old-reports and --new-reports name the same folder. Give each side its own.".into());
        }
        let mut listing = Listing::default();
        for (name, library) in self.named_libraries()? {
            let (old_folder, new_folder) = (self.old_reports.join(&name), self.new_reports.join(&name));
            let old = self.report("--old", self.old.as_deref(), library, &old_folder)?;
            let new = self.report("--new", self.new.as_deref(), library, &new_folder)?;
            if let [Ok(old), Ok(new)] = [old_folder, new_folder].map(|side| fs::read_to_string(side.join(FLAGS_FILE)))
                && old != new
            {
                return Err(format!(
                    "the old report of {name} was scanned with the flags `{old}`, and the new one with `{new}`. \
                     Scan both sides with the same flags."
                ));
            }
            Comparer { library: &name, with_wording: self.wording, listing: &mut listing }.reports(&old, &new);
        }
        Ok(listing)
    }

    fn named_libraries(&self) -> Result<BTreeMap<String, &Path>, String> {
        let mut named = BTreeMap::new();
        for library in &self.libraries {
            let name = name_of(library)?;
            if let Some(other) = named.insert(name.clone(), library.as_path()) {
                return Err(format!(
                    "{} and {} are both called {name}, so their reports would share a folder. Compare them one at a time.",
                    other.display(),
                    library.display()
                ));
            }
        }
        Ok(named)
    }

    fn report(&self, flag: &str, program: Option<&Path>, library: &Path, folder: &Path) -> Result<Value, String> {
        if let Some(program) = program {
            self.scan(program, library, folder)?;
        }
        let file = folder.join("report.json");
        let refuse = |reason: String| format!("{} {reason}. Give {flag} PROGRAM to scan that side.", file.display());
        let bytes = fs::read(&file).map_err(|error| refuse(format!("cannot be read: {error}")))?;
        let report: Value = serde_json::from_slice(&bytes).map_err(|error| refuse(format!("is not JSON: {error}")))?;
        if !report["skills"].is_array() {
            Err(refuse("is not a report of skillpulse".into()))
        } else if report["interrupted"] == true {
            Err(refuse("is of a scan that was interrupted".into()))
        } else {
            Ok(report)
        }
    }

    fn scan(&self, program: &Path, library: &Path, folder: &Path) -> Result<(), String> {
        eprintln!("Scanning {} with {}", library.display(), program.display());
        let report = folder.join("report.json");
        // Otherwise a scan that fails would leave the last report to be taken for its own.
        _ = fs::remove_file(&report);
        let flags: Vec<_> = self.flags.iter().map(String::as_str).filter(|flag| *flag != "--no-cache").collect();
        // Two builds may have one version number, and would then reuse each other's results.
        let status = Command::new(program)
            .args(["scan", "--no-cache", "--out"])
            .args([folder, library])
            .args(&flags)
            .stdout(Stdio::null())
            .status()
            .map_err(|error| format!("cannot start {}: {error}. Check its path.", program.display()))?;
        if !report.is_file() {
            return Err(format!("{} wrote no report of {} ({status}).", program.display(), library.display()));
        }
        fs::write(folder.join(FLAGS_FILE), flags.join(" "))
            .map_err(|error| format!("cannot write to {}: {error}.", folder.display()))
    }
}

/// A library's folder name. Many are called `skills`, so such a one also has its parent's.
fn name_of(library: &Path) -> Result<String, String> {
    let real = library.canonicalize().map_err(|error| format!("cannot find {}: {error}.", library.display()))?;
    let name = |folder: &Path| folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(match real.parent() {
        Some(parent) if real.ends_with("skills") => format!("{}+skills", name(parent)),
        _ => name(&real),
    })
}
