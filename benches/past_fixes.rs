//! Which of a library's past fixes a scan would have foreseen: `cargo bench --bench past_fixes -- --count 200 REPOSITORY`
//!
//! For each commit whose subject speaks of a fix and that changed a skill, it scans that skill before and after. A fix was
//! foreseen if an error, a warning or a blamed case went away with it. The other fixes show which rules to write next.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use regex::Regex;
use skillpulse::Options;

#[derive(Parser)]
struct Arguments {
    /// A git repository, with its history
    repository: PathBuf,
    /// How many fixes to replay, the newest first
    #[arg(long, default_value_t = 100)]
    count: usize,
    /// Which subjects speak of a fix. "" takes every commit
    #[arg(long, default_value = r"(?i)\b(fix|correct|repair|broken|bug)|修复|修正")]
    subjects: Regex,
    /// Also run the cases, which takes far longer
    #[arg(long)]
    run: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// A commit that changes more skills is a sweep, and no one fix.
const MAX_SKILLS: usize = 3;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn git(repository: &Path, arguments: &[&str]) -> Outcome<Vec<u8>> {
    let done =
        Command::new("git").arg("-C").arg(repository).args(["-c", "core.quotePath=false"]).args(arguments).output()?;
    if done.status.success() { Ok(done.stdout) } else { Err(String::from_utf8_lossy(&done.stderr).trim().into()) }
}

fn lines(repository: &Path, arguments: &[&str]) -> Outcome<Vec<String>> {
    Ok(String::from_utf8_lossy(&git(repository, arguments)?).lines().map(String::from).collect())
}

/// The folders of the skills in which a commit changed a file.
fn changed_skills(repository: &Path, commit: &str) -> Outcome<Vec<String>> {
    let changed = lines(repository, &["diff-tree", "-r", "--name-only", "--no-commit-id", commit])?;
    let before = lines(repository, &["ls-tree", "-r", "--name-only", &format!("{commit}^")])?;
    let folders = before.iter().filter_map(|file| file.strip_suffix("/SKILL.md"));
    let is_changed = |folder: &&str| changed.iter().any(|file| Path::new(file).starts_with(folder));
    Ok(folders.filter(is_changed).map(String::from).collect())
}

/// What a scan holds against these skills at a commit. Their libraries are left out, on both sides alike.
fn problems(arguments: &Arguments, commit: &str, skills: &[String]) -> Outcome<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    let command: Vec<_> = ["archive", commit].into_iter().chain(skills.iter().map(String::as_str)).collect();
    tar::Archive::new(&git(&arguments.repository, &command)?[..]).unpack(scratch.path().join("library"))?;
    let mut options = Options::default();
    (options.paths, options.out) = (vec![scratch.path().join("library")], scratch.path().join("report"));
    options.static_only = !arguments.run;
    let mut all = BTreeSet::new();
    for skill in skillpulse::scan(&options, &|_| {})?.skills {
        let findings = skill.findings.iter().filter(|finding| finding.is_serious());
        all.extend(findings.map(|finding| format!("{} {}", finding.rule, finding.subject)));
        all.extend(skill.cases.iter().filter(|case| case.blames_skill()).map(|case| format!("case {}", case.id)));
    }
    Ok(all)
}

fn main() -> Outcome<()> {
    skillpulse::serve_if_helper();
    let arguments = Arguments::parse();
    let (mut foreseen, mut missed, mut unread) = (Vec::new(), Vec::new(), 0);
    for line in lines(&arguments.repository, &["log", "--no-merges", "--min-parents=1", "--format=%h %s"])? {
        let (commit, subject) = line.split_once(' ').unwrap_or((&line, ""));
        if !arguments.subjects.is_match(subject) || foreseen.len() + missed.len() == arguments.count {
            continue;
        }
        let skills = changed_skills(&arguments.repository, commit)?;
        if !(1..=MAX_SKILLS).contains(&skills.len()) {
            continue;
        }
        let subject = subject.escape_debug();
        match [&format!("{commit}^"), commit].map(|commit| problems(&arguments, commit, &skills)) {
            [Ok(before), Ok(after)] => match before.difference(&after).next() {
                Some(gone) => foreseen.push(format!("{commit} {subject}: {}", gone.escape_debug())),
                None => missed.push(format!("{commit} {subject}")),
            },
            _ => unread += 1,
        }
    }
    println!("Foreseen:\n{}\n\nNot foreseen:\n{}\n", foreseen.join("\n"), missed.join("\n"));
    println!("{} of {} fixes foreseen; {unread} more could not be read", foreseen.len(), foreseen.len() + missed.len());
    Ok(())
}
