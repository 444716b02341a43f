//! How many crashes a scan finds: `cargo bench --bench seeded_faults -- --count 40 LIBRARY...`
//!
//! It puts one slip at a time into a copy of a library, at a random line of a random Python or JavaScript script in which
//! no fault is known. Each slip crashes if its line runs, and none can be seen by reading. The line may lie on any path,
//! so the share of all slips is a lower bound; the second figure counts those on lines that a case had reached.

use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use regex::Regex;
use ring::digest::{SHA256, digest};
use skillpulse::model::{ScriptState, SkillReport};
use skillpulse::{Options, Report};

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    libraries: Vec<PathBuf>,
    /// How many slips to try in each library
    #[arg(long, default_value_t = 30)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// A kind of slip: its name, what it looks for, and what it writes there.
type Slip = (&'static str, &'static str, &'static str);

const PYTHON: &[Slip] = &[
    ("wrong key", r#"(\w\[["']\w+)(["']\](?:\s*[^\s=]|\s*==|\s*$))"#, "${1}_old$2"),
    ("wrong method", r"\.append\(", ".push("),
    ("wrong method", r"\.strip\(", ".trim("),
    ("wrong method", r"\.items\(\)", ".entries()"),
    ("wrong attribute", r"\bargs\.(\w+)([\s,):]|$)", "args.${1}_value$2"),
    ("wrong type", r"([=(,{] ?)len\(", "${1}str() + len("),
];
const JAVASCRIPT: &[Slip] = &[
    ("wrong method", r"\.push\(", ".add("),
    ("wrong method", r"\.trim\(", ".strip("),
    ("wrong method", r"\.(map|filter)\(", ".has("),
];

/// The same order for the same seed, on any machine.
fn rank(seed: u64, name: &str) -> Vec<u8> {
    digest(&SHA256, &[&seed.to_le_bytes(), name.as_bytes()].concat()).as_ref().into()
}

/// Each line that can take a slip: its number, the slip's name, and the line with it.
fn candidates(script: &str, source: &str) -> Result<Vec<(u32, &'static str, String)>, regex::Error> {
    let slips = match Path::new(script).extension().and_then(|extension| extension.to_str()) {
        Some("py") => PYTHON,
        Some("js" | "mjs" | "cjs") => JAVASCRIPT,
        _ => &[],
    };
    let mut patterns = Vec::new();
    for (name, pattern, replacement) in slips {
        patterns.push((*name, Regex::new(pattern)?, *replacement));
    }
    let own: Vec<_> =
        Regex::new(r"(?m)^def (\w+)\([^*]*?\)")?.captures_iter(source).map(|found| found[1].to_owned()).collect();
    if !own.is_empty() {
        let call = Regex::new(&format!(r"((?:^\s*|= |return )(?:{})\(.+)\)\s*$", own.join("|")))?;
        patterns.push(("wrong argument", call, "$1, strict_mode=True)"));
    }
    let (mut found, mut in_text) = (Vec::new(), false);
    for (line, number) in source.lines().zip(1..) {
        let quotes = line.matches("\"\"\"").count() + line.matches("'''").count();
        let is_code =
            !in_text && quotes == 0 && !["#", "//", "*"].iter().any(|mark| line.trim_start().starts_with(mark));
        in_text ^= quotes % 2 == 1;
        for (name, pattern, replacement) in patterns.iter().filter(|(_, pattern, _)| is_code && pattern.is_match(line))
        {
            found.push((number, *name, pattern.replace(line, *replacement).into_owned()));
        }
    }
    Ok(found)
}

/// Runs one script's cases, or with `None` only lists the scripts.
fn scan(library: &Path, out: &Path, only: Option<(&str, &str)>) -> Result<Report, Box<dyn Error>> {
    let mut options = Options::default();
    (options.paths, options.out, options.static_only) = (vec![library.into()], out.into(), only.is_none());
    if let Some((skill, script)) = only {
        (options.skills, options.cases) = (vec![skill.into()], vec![format!("startup:{script}")]);
    }
    Ok(skillpulse::scan(&options, &|_| {})?)
}

fn has_run(skill: &SkillReport, script: &str, line: u32) -> bool {
    skill.cases.iter().filter_map(|case| case.lines_run.get(script)).any(|lines| lines.numbers().any(|run| run == line))
}

/// For each slip, whether its line had run and whether it was found.
fn try_library(library: &Path, arguments: &Arguments) -> Result<Vec<(bool, bool)>, Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let (copy, out) =
        (scratch.path().join(library.canonicalize()?.file_name().unwrap_or_default()), scratch.path().join("report"));
    if !std::process::Command::new("cp").arg("-a").arg(library).arg(&copy).status()?.success() {
        return Err(format!("{} could not be copied", library.display()).into());
    }
    let listed = scan(&copy, &out, None)?;
    let scripts = listed
        .skills
        .iter()
        .flat_map(|skill| skill.proof.iter().flat_map(|proof| &proof.scripts).map(move |it| (skill, it)));
    let mut scripts: Vec<_> = scripts.filter(|(_, script)| script.state != ScriptState::Faulty).collect();
    scripts.sort_by_cached_key(|(skill, script)| rank(arguments.seed, &skill.locate(&script.script)));

    let mut results = Vec::new();
    for (skill, proof) in scripts {
        let (script, file) = (&proof.script, copy.join(skill.locate(&proof.script)));
        let Ok(source) = std::fs::read_to_string(&file) else { continue };
        let chosen = candidates(script, &source)?
            .into_iter()
            .min_by_key(|(line, name, _)| rank(arguments.seed, &format!("{script}{line}{name}")));
        let Some((number, name, changed)) = chosen else { continue };
        let is_blamed = |report: &Report| {
            report.cases().any(|(_, case)| case.blames_skill() && case.script.as_ref() == Some(script))
        };
        let sound = scan(&copy, &out, Some((&skill.path, script)))?;
        if is_blamed(&sound) {
            continue;
        }
        let lines =
            source.lines().zip(1..).map(|(line, at)| format!("{}\n", if at == number { &changed } else { line }));
        std::fs::write(&file, lines.collect::<String>())?;
        let seeded = scan(&copy, &out, Some((&skill.path, script)));
        std::fs::write(&file, &source)?;
        let seeded = seeded?;
        // A slip that does not parse is not one of ours.
        if seeded.findings().any(|(_, finding)| finding.rule == "syntax-error" && finding.file == *script) {
            continue;
        }
        let is_found = is_blamed(&seeded);
        let was_reached = sound.skills.iter().any(|skill| has_run(skill, script, number));
        let result = [["not reached", "missed"][usize::from(was_reached)], "found"][usize::from(is_found)];
        println!("{result}\t{name}\t{}:{number}\t{}", skill.locate(script), changed.trim());
        results.push((was_reached, is_found));
        if results.len() == arguments.count {
            break;
        }
    }
    Ok(results)
}

fn main() -> Result<(), Box<dyn Error>> {
    skillpulse::serve_if_helper();
    let (arguments, mut results) = (Arguments::parse(), Vec::new());
    for library in &arguments.libraries {
        results.extend(try_library(library, &arguments)?);
    }
    let found = results.iter().filter(|(_, is_found)| *is_found).count();
    let reached = results.iter().filter(|(was_reached, is_found)| *was_reached || *is_found).count();
    println!("Found {found} of {} slips; {found} of the {reached} on lines that a case reached.", results.len());
    Ok(())
}
