//! Times `scan --static`, reports included, beside agnix where that is on `PATH`.
//!
//! `cargo bench --bench static_scan` uses generated libraries of 600, 6,000 and 60,000 skills. With
//! `-- FOLDER...` it uses those folders.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const ROUNDS: usize = 7;

const SCRIPT: &str = "import argparse, json\n\ndef main():\n    parser = argparse.ArgumentParser()\n    \
    parser.add_argument('--input', required=True)\n    print(json.load(open(parser.parse_args().input)))\n\n\
    if __name__ == '__main__':\n    main()\n";

/// Of twenty skills, as in public libraries, three have a script and eight a reference.
fn generate(folder: &Path, skills: usize) -> std::io::Result<()> {
    let prose = "## Step\n\nRead the request, then write `notes.md` with [care](https://example.com/).\n\n```json\n{\"a\": 1}\n```\n\n".repeat(60);
    for number in 0..skills {
        let (skill, mut body) = (folder.join(format!("skill-{number}")), prose.clone());
        std::fs::create_dir_all(skill.join("references"))?;
        if number % 20 < 8 {
            body += "See [the guide](references/guide.md) and `references/missing.md`.\n";
            std::fs::write(skill.join("references/guide.md"), &prose)?;
        }
        if number % 20 < 3 {
            body += "```bash\npython run.py --input a.json --colour\n```\n";
            std::fs::write(skill.join("run.py"), SCRIPT)?;
        }
        let head = format!(
            "---\nname: skill-{number}\ndescription: Drafts notes of kind {number}. Use when asked for them.\n---\n"
        );
        std::fs::write(skill.join("SKILL.md"), head + &body)?;
    }
    Ok(())
}

/// Seconds and peak megabytes of one run, with no network.
fn measure(command: &[&str], scratch: &Path) -> (f64, f64) {
    let (peak, started) = (scratch.join("peak"), Instant::now());
    let mut timed = Command::new("unshare");
    timed
        .args(["-Urn", "time", "-q", "-f", "%M", "-o"])
        .arg(&peak)
        .args(command)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let status = timed.status().expect("the benchmark needs `unshare` and GNU `time`");
    let seconds = started.elapsed().as_secs_f64();
    // agnix exits with 1 where it finds something.
    assert!(status.code().is_some_and(|code| code <= 1), "{command:?} ended with {status}");
    let kilobytes: f64 = std::fs::read_to_string(peak).unwrap().trim().parse().unwrap();
    (seconds, kilobytes / 1024.0)
}

/// Runs the programs in turn, so that both meet the same load. Returns skillpulse's median seconds.
fn compare(label: &str, folder: &str, scratch: &Path) -> f64 {
    let out = scratch.join("report").to_string_lossy().into_owned();
    let mut programs = vec![(
        "skillpulse",
        vec![env!("CARGO_BIN_EXE_skillpulse"), "scan", folder, "--static", "--no-cache", "--out", &out],
    )];
    programs.extend(
        which::which("agnix").map(|_| ("agnix", vec!["agnix", "--max-files", "0", "--format", "json", folder])),
    );
    let rounds: Vec<Vec<_>> =
        (0..ROUNDS).map(|_| programs.iter().map(|(_, command)| measure(command, scratch)).collect()).collect();
    let median = |program: usize, part: fn((f64, f64)) -> f64| {
        let mut values: Vec<_> = rounds.iter().map(|round| part(round[program])).collect();
        values.sort_by(f64::total_cmp);
        values[ROUNDS / 2]
    };
    let ours = median(0, |run| run.0);
    println!("{label}");
    for (index, (name, _)) in programs.iter().enumerate() {
        let seconds = median(index, |run| run.0);
        println!("  {name:10} {seconds:6.3} s {:5.0} MB {:5.1}x", median(index, |run| run.1), seconds / ours);
    }
    ours
}

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folders: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if which::which("agnix").is_err() {
        println!("agnix is not on PATH, so skillpulse is timed alone. `pip install agnix` installs it.");
    }
    folders.iter().for_each(|folder| _ = compare(folder, folder, scratch.path()));
    if folders.is_empty() {
        let mut seconds = Vec::new();
        for skills in [600, 6_000, 60_000] {
            let library = scratch.path().join(format!("skills-{skills}"));
            generate(&library, skills)?;
            seconds.push(compare(&format!("{skills} generated skills"), &library.to_string_lossy(), scratch.path()));
        }
        println!("60,000 skills took {:.1} times as long as 6,000.", seconds[2] / seconds[1]);
    }
    Ok(())
}
