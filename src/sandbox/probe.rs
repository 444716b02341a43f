//! Chooses a back end by trying each.

use std::io;
use std::time::Duration;

use super::nursery::Nursery;
use super::view::View;
use super::{Backend, Sandbox, Scratch, Spec};
use crate::config::{Limits, SandboxChoice};
use crate::process::supervise::{Job, Streams};

/// The back end of a scan, and what it was seen to hold.
#[derive(Debug, Clone)]
pub struct Isolation {
    pub backend: Backend,
    /// Whether a case cannot signal the user's other processes. Documents say to run `pkill`.
    pub holds_signals: bool,
    /// Why stronger back ends, or all, did not start.
    refusals: Vec<String>,
    works: bool,
}

#[cfg(target_os = "linux")]
const STRONGEST_FIRST: &[Backend] = &[Backend::Namespaces, Backend::Landlock];
#[cfg(not(target_os = "linux"))]
const STRONGEST_FIRST: &[Backend] = &[Backend::Seatbelt];

const ALLOW_NAMESPACES: &str = "allow user namespaces: on Ubuntu 24.04, `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; \
    elsewhere, `sudo sysctl user.max_user_namespaces=15000`; in Docker, `--security-opt seccomp=unconfined \
    --security-opt apparmor=unconfined --security-opt systempaths=unconfined`";

/// How to get the sandbox that can check everything.
pub fn remedy() -> &'static str {
    if cfg!(target_os = "linux") { ALLOW_NAMESPACES } else { "scan on Linux" }
}

/// Sets one up whole, and has a job try to leave it. Returns whether it holds signals.
async fn try_out(nursery: &Nursery, backend: Backend) -> io::Result<bool> {
    let (outside, scratch) =
        (Scratch::new("probe")?, (backend != Backend::Namespaces).then(|| Scratch::new("probe")).transpose()?);
    let view = View::new(backend, &outside.0, "probe", scratch.as_ref().map(|scratch| scratch.0.as_path()));
    let job = Job {
        line: r#"echo > own || exit 1; (echo > "$OUTSIDE/escaped"); kill -0 $PPID && exit 3; exit 0"#.into(),
        folder: view.skill.clone().into(),
        variables: vec![("OUTSIDE".into(), outside.0.to_string_lossy().into())],
        timeout: Duration::from_secs(60),
        discounts_load: false,
        impatient: false,
        streams: Streams::Captured,
    };
    let spec = Spec { view, limits: Limits::default(), tools: Vec::new(), hosts: String::new(), listen: Vec::new() };
    let (mut sandbox, _) = Sandbox::start(nursery, &spec).await.map_err(io::Error::other)?;
    let ran = sandbox.run(job, &[]).await;
    sandbox.close().await;
    match ran? {
        _ if outside.0.join("escaped").exists() => Err(io::Error::other("it let a write through")),
        // The first process of a namespace can be named from inside, but takes no signal from there.
        (observed, _) if matches!(observed.exit.code, Some(0 | 3)) => {
            Ok(observed.exit.code == Some(0) || backend == Backend::Namespaces)
        }
        (_, [_, stderr]) => {
            Err(io::Error::other(format!("a shell does not run in it: {}", String::from_utf8_lossy(&stderr).trim())))
        }
    }
}

impl Isolation {
    pub async fn probe(nursery: &Nursery, choice: SandboxChoice) -> Self {
        let candidates = match choice {
            SandboxChoice::Auto => STRONGEST_FIRST,
            SandboxChoice::Namespaces => &[Backend::Namespaces],
            SandboxChoice::Landlock => &[Backend::Landlock],
            SandboxChoice::Seatbelt => &[Backend::Seatbelt],
            SandboxChoice::Unconfined => {
                return Self { backend: Backend::Unconfined, holds_signals: false, refusals: Vec::new(), works: true };
            }
        };
        let mut refusals = Vec::new();
        for backend in candidates.iter().copied() {
            match try_out(nursery, backend).await {
                Ok(holds_signals) => return Self { backend, holds_signals, refusals, works: true },
                Err(reason) => refusals.push(format!("{backend}: {reason}")),
            }
        }
        Self::none(refusals.join("; "))
    }

    /// Where no sandbox starts.
    pub fn none(reason: impl ToString) -> Self {
        Self { backend: STRONGEST_FIRST[0], holds_signals: true, refusals: vec![reason.to_string()], works: false }
    }

    pub fn check(&self) -> io::Result<()> {
        if self.works {
            Ok(())
        } else {
            Err(io::Error::other(format!("no sandbox starts ({})", self.refusals.join("; "))))
        }
    }

    /// What the user should know of a back end that is weaker than namespaces.
    pub fn shortfall(&self) -> Option<String> {
        let derived =
            if self.holds_signals { "" } else { " It cannot hold back signals here, so only declared cases run." };
        let remedy = match (self.backend, self.refusals.is_empty()) {
            (Backend::Namespaces, _) => return None,
            (Backend::Unconfined, _) => {
                return Some("--sandbox none: declared cases ran with your own rights, and no others ran.".into());
            }
            (Backend::Landlock, true) => "leave out --sandbox landlock",
            _ => remedy(),
        };
        Some(format!(
            "The {} sandbox has no private /tmp, loopback or mocks, so cases that need those are not checked.{derived} To check them, {remedy}.",
            self.backend
        ))
    }
}
