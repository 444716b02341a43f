//! The only module that starts programs.

pub mod capture;
mod family;
#[allow(unsafe_code)]
mod fork;
pub mod gauge;
pub mod supervise;
pub mod table;
pub mod warden;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

pub use self::fork::{exit_now, fork};
use crate::parse::pattern;

/// A trusted program of this machine, such as an interpreter or an installer.
pub struct Tool(tokio::process::Command);

pub struct Finished {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Ends a process group when the wait for it ends, however that happens.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        self.0.map(|leader| kill_process_group(leader, Signal::KILL));
    }
}

impl Tool {
    /// `folder` must lie outside the scanned tree: tools read settings from where they start.
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let mut command = tokio::process::Command::new(program);
        command.current_dir(folder).process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("PWD", folder).env("NO_COLOR", "1");
        Self(command)
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.0.envs(variables);
        self
    }

    pub fn without(mut self, variables: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        variables.into_iter().for_each(|name| _ = self.0.env_remove(name));
        self
    }

    pub async fn run(mut self, limit: Duration) -> io::Result<Finished> {
        let child = self.0.spawn()?;
        let mut group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
        let output = tokio::time::timeout(limit, child.wait_with_output()).await??;
        group.0 = None;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Finished { success: output.status.success(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    /// Its stdout, if it succeeds soon.
    pub async fn ask(self) -> Option<String> {
        self.run(Duration::from_secs(60)).await.ok().filter(|done| done.success).map(|done| done.stdout)
    }
}

/// Starts `program` with an empty environment and with `channel` as its standard input.
pub fn spawn_helper(program: &Path, argument: &str, channel: OwnedFd) -> io::Result<std::process::Child> {
    let mut command = std::process::Command::new(program);
    command.arg(argument).env_clear().stdin(channel).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// Asks `bash -n`, which runs nothing, for the line and text of a syntax error.
pub fn shell_syntax_error(source: &str) -> Option<(u32, String)> {
    let mut command = std::process::Command::new(which::which("bash").ok()?);
    command
        .args(["-O", "extglob", "-n"])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(source.as_bytes()));
        child.wait_with_output()
    });
    let output = output.ok().filter(|output| !output.status.success())?;
    let text = String::from_utf8_lossy(&output.stderr);
    let found = pattern!(r"line (\d+): ((?:syntax|unexpected).*)").captures(&text)?;
    Some((found[1].parse::<u32>().ok()?.min(source.lines().count() as u32), found[2].into()))
}

/// As many open files as a usual machine allows.
const USUAL_OPEN_FILES: u64 = 1024;

/// Raises a low limit on open files as far as may be. Returns whether it is the usual one now.
pub fn allow_open_files() -> bool {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(USUAL_OPEN_FILES, |most| most.min(USUAL_OPEN_FILES));
    if current.is_some_and(|now| now < wanted) {
        _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
    wanted == USUAL_OPEN_FILES
}
