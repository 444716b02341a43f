//! `skillpulse doctor`.

use std::path::Path;

use super::one_sandbox::with_runner;
use super::{Exit, Outcome, tell};
use crate::process::Tool;
use crate::provision::interpreter::Interpreters;
use crate::render::text::one_line;
use crate::run::Runner;
use crate::scan::{Options, Survey};

/// What was found, or the gap and its remedy.
type Check = (&'static str, Result<String, String>);

async fn version_of(program: &str) -> Option<String> {
    let answer = Tool::new(which::which(program).ok()?, Path::new("/")).args(["--version"]).ask().await?;
    answer.lines().next().map(Into::into)
}

async fn sandbox(runner: &Runner) -> Result<String, String> {
    match (runner.prove_sandbox().await, runner.isolation.shortfall()) {
        (Ok(()), shortfall) => Ok(format!(
            "{}; a passing and a failing test command both gave the expected result. {}",
            runner.isolation.backend,
            shortfall.unwrap_or_default()
        )
        .trim_end()
        .into()),
        (Err(error), _) => {
            Err(format!("{error}. To run cases, {}. Until then, use `scan --static`.", crate::sandbox::probe::remedy()))
        }
    }
}

async fn python_installer(python: Option<&Path>) -> Result<String, String> {
    let pip = async { Tool::new(python?, Path::new("/")).args(["-I", "-m", "pip", "--version"]).ask().await };
    match (version_of("uv").await, pip.await) {
        (Some(uv), _) => Ok(uv),
        (None, Some(_)) => Ok("pip was found, and will install uv into skillpulse's cache on first use".into()),
        (None, None) => {
            Err("neither uv nor pip was found, so skills with Python packages are not checked. Install one of them."
                .into())
        }
    }
}

fn cache(folder: &Path) -> Result<String, String> {
    let room = std::fs::create_dir_all(folder)
        .and_then(|()| tempfile::tempfile_in(folder))
        .and_then(|file| Ok(rustix::fs::fstatvfs(file)?));
    match room.map(|room| (room.f_bavail * room.f_frsize) >> 30) {
        Ok(0) => Err(format!(
            "{} has under 1 GiB free. Free some space, or set SKILLPULSE_CACHE_DIR to another folder.",
            folder.display()
        )),
        Ok(free) => Ok(format!("{}, with {free} GiB free", folder.display())),
        Err(error) => Err(format!(
            "{} cannot be written: {error}. Set SKILLPULSE_CACHE_DIR to a writable folder.",
            folder.display()
        )),
    }
}

pub fn run() -> Outcome {
    let options = Options::default();
    let checks: Vec<Check> = with_runner(&options, &Survey::settings(&options)?, async |runner| {
        let interpreters = Interpreters::default();
        let python = interpreters.python(None, None).await;
        let node = interpreters.node().await.map(|node| format!("{} at {}", node.version, node.executable.display()));
        let lacks = |what: &str, remedy: &str| format!("not found, so {what} are not checked. Install {remedy}.");
        Ok(vec![
            ("sandbox", sandbox(runner).await),
            (
                "python",
                python
                    .as_ref()
                    .map(|found| format!("{}.{} at {}", found.version.0, found.version.1, found.executable.display()))
                    .ok_or(lacks("Python scripts", "Python 3")),
            ),
            ("installer", python_installer(python.as_ref().map(|found| found.executable.as_path())).await),
            ("node", node.ok_or(lacks("JavaScript and TypeScript scripts", "Node.js"))),
            ("npm", version_of("npm").await.ok_or(lacks("skills with Node packages", "npm"))),
            ("bash", version_of("bash").await.ok_or(lacks("shell scripts", "bash"))),
            (
                "git",
                version_of("git")
                    .await
                    .ok_or("not found, so --changed-since and git: sources do not work. Install git.".into()),
            ),
            ("cache", cache(&options.cache)),
        ])
    })?;
    for (name, check) in &checks {
        let (state, text) = check.as_ref().map_or_else(|gap| ("GAP", gap), |found| ("ok", found));
        tell(&format!("{state:4}{name:10} {}\n", one_line(text)));
    }
    Ok(if checks[0].1.is_ok() { Exit::Finished } else { Exit::Incomplete })
}
