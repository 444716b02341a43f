//! Times a scan of 300 skills with one trivial declared case each, which is 900 runs with scoring and reports, beside the
//! same 900 commands under plain bubblewrap. Both use every core.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rayon::prelude::*;

const SKILLS: usize = 300;
const RUNS: usize = 3;
const ROUNDS: usize = 9;
const LINE: &str = "echo ok";

/// Cargo's library path would have every program, on both sides, search it in vain.
fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("LD_LIBRARY_PATH");
    command
}

fn scan(library: &Path, sandbox: &str) {
    let out = library.with_file_name("report");
    let mut command = command(env!("CARGO_BIN_EXE_skillpulse"));
    command.arg("scan").arg(library).args(["--no-cache", "--sandbox", sandbox, "--out"]).arg(out);
    let said = command.env("SKILLPULSE_CACHE_DIR", library.with_file_name("cache")).output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&said).contains(&format!("Cases: {SKILLS} passed\n")), "not every case passed");
}

fn bubblewrap(library: &Path) {
    (0..SKILLS * RUNS).into_par_iter().with_max_len(1).for_each(|run| {
        let skill = library.join(format!("skill-{}", run / RUNS));
        let mut command = command("bwrap");
        command
            .args(["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir"])
            .arg(skill);
        let ran =
            command.args(["/bin/bash", "-c", LINE]).stdin(Stdio::null()).output().expect("the benchmark needs `bwrap`");
        assert_eq!(ran.stdout, b"ok\n", "{}", String::from_utf8_lossy(&ran.stderr));
    });
}

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let library = scratch.path().join("skills");
    for number in 0..SKILLS {
        let skill = library.join(format!("skill-{number}"));
        std::fs::create_dir_all(&skill)?;
        let entry = format!(
            "---\nname: skill-{number}\ndescription: Says ok in way {number}. Use when asked for that.\n---\nSay ok.\n"
        );
        std::fs::write(skill.join("SKILL.md"), entry)?;
        std::fs::write(skill.join("health.toml"), format!("[[case]]\nid = 'it'\nrun = '{LINE}'\n"))?;
    }
    let ways: [(&str, &dyn Fn()); 3] = [
        ("bubblewrap", &|| bubblewrap(&library)),
        ("skillpulse, namespaces", &|| scan(&library, "namespaces")),
        ("skillpulse, landlock", &|| scan(&library, "landlock")),
    ];
    let time = |(_, work): (&str, &dyn Fn())| {
        // The kernel takes namespaces down after their processes have ended, and the next way must not pay for that.
        std::thread::sleep(Duration::from_secs(1));
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    // In turn, so that all meet the same load.
    let rounds: Vec<_> = (0..ROUNDS).map(|_| ways.map(time)).collect();
    let median = |way: usize| {
        let mut seconds: Vec<_> = rounds.iter().map(|round| round[way]).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[ROUNDS / 2]
    };
    for (way, (name, _)) in ways.iter().enumerate() {
        println!("{name:24} {:5.2} s {:5.2} of bubblewrap's time", median(way), median(way) / median(0));
    }
    Ok(())
}
