//! What a sandbox does for a job while it runs. Each back end overrides what it can give.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::{Child, Command};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

/// What a job tried and the sandbox stopped.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Blocked {
    pub hosts: Vec<String>,
    /// What a stronger sandbox could have allowed.
    pub denied: Vec<String>,
    /// Whether the sandbox stops such things without telling.
    pub is_blind: bool,
}

pub trait Warden {
    /// The words before the shell's.
    fn launcher(&self) -> &[String] {
        &[]
    }

    fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    /// Whether this process is the first of a PID namespace.
    fn owns_namespace(&self) -> bool {
        false
    }

    /// A descriptor that can be read once the process has ended.
    fn exit_notice(&self, _process: Pid) -> Option<OwnedFd> {
        None
    }

    /// A descriptor that wants `attend` called when it can be read.
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn attend(&mut self) {}

    /// Whether the job has for some time only waited for clients or for the network.
    fn only_waits(&mut self) -> bool {
        false
    }

    /// Whether it has refused the job a process, for having too many.
    fn is_full(&self) -> bool {
        false
    }

    /// Since the last call.
    fn take_blocked(&mut self) -> Blocked {
        Blocked::default()
    }
}

pub struct Unguarded;

impl Warden for Unguarded {}
