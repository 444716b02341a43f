//! The back end for machines that refuse user namespaces: Landlock guards files and signals, and seccomp the sockets.
//!
//! Both bind one thread and what it starts. So each job is started from a thread of its own, and the helper stays
//! outside, where no case can signal it.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Instant;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;

use super::seccomp::{self, Filters, Reply, Wish};
use super::watch::PATIENCE;
use crate::process::table;
use crate::process::warden::{Blocked, Warden};
use crate::sandbox::Spec;
use crate::sandbox::view::DEVICES;

/// Older kernels enforce what they know of it, and the probe finds out whether that includes signals.
const VERSION: ABI = ABI::V6;
const MAX_RECORDED: usize = 20;
const COUNT_EVERY: usize = 32;
/// The C library asks these by itself, and does without.
const INCIDENTAL: [&str; 4] = ["nscd", "/dev/log", "/run/systemd/", "/var/lib/sss/"];

pub struct Jail {
    rules: RulesetCreated,
    filters: Filters,
    scratch: PathBuf,
    max_processes: usize,
    /// Tells of the running job's calls. `None` where the kernel gives no such thing.
    listener: Option<OwnedFd>,
    /// The listener hangs up when the job begins to exit, and waiting on it from then on would spin.
    has_hung_up: bool,
    hosts: BTreeSet<String>,
    denied: BTreeSet<String>,
    blocked_since: Option<Instant>,
    forks: usize,
    is_full: bool,
}

/// Landlock cannot take a right back, so a folder with something hidden below it is allowed entry by entry.
fn grants(path: &Path, hidden: &[&Path], found: &mut Vec<(PathBuf, BitFlags<AccessFs>)>) {
    let below: Vec<_> = hidden.iter().copied().filter(|secret| secret.starts_with(path)).collect();
    if below.is_empty() {
        found.push((path.into(), AccessFs::from_read(VERSION)));
    } else if !below.contains(&path) {
        found.push((path.into(), AccessFs::ReadDir.into()));
        // A link has the rights of its target.
        let entries = path
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
        entries.for_each(|entry| grants(&entry.path(), &below, found));
    }
}

impl Jail {
    pub fn new(spec: &Spec) -> io::Result<Self> {
        let (view, mut allowed) = (&spec.view, Vec::new());
        let hidden: Vec<_> = view.hidden.iter().map(PathBuf::as_path).filter(|path| path.exists()).collect();
        view.readable()
            .iter()
            .map(PathBuf::as_path)
            .chain([Path::new("/proc")])
            .for_each(|path| grants(path, &hidden, &mut allowed));
        allowed.extend(
            DEVICES.iter().map(|device| (device.into(), AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::IoctlDev)),
        );
        let scratch = view.scratch.clone().unwrap_or_default();
        allowed.push((scratch.clone(), AccessFs::from_all(VERSION)));
        let rules = || {
            let mut rules = Ruleset::default()
                .handle_access(AccessFs::from_all(VERSION))?
                .scope(Scope::from_all(VERSION))?
                .create()?;
            for (path, access) in allowed.iter().filter_map(|(path, access)| Some((PathFd::new(path).ok()?, *access))) {
                rules = rules.add_rule(PathBeneath::new(path, access))?;
            }
            Ok::<_, landlock::RulesetError>(rules)
        };
        Ok(Self {
            rules: rules().map_err(io::Error::other)?,
            filters: Filters::new().map_err(io::Error::other)?,
            scratch,
            max_processes: spec.limits.processes as usize,
            listener: None,
            has_hung_up: false,
            hosts: BTreeSet::new(),
            denied: BTreeSet::new(),
            blocked_since: None,
            forks: 0,
            is_full: false,
        })
    }

    fn consider(&mut self, wish: Wish) -> Reply {
        let (record, what, reply) = match wish {
            Wish::Connect(address) if INCIDENTAL.iter().any(|service| address.contains(service)) => {
                return Reply::Refuse(libc::EACCES);
            }
            Wish::Connect(address) => (&mut self.hosts, address, Reply::Refuse(libc::EACCES)),
            Wish::Listen => (&mut self.denied, "listening for connections".into(), Reply::Refuse(libc::EACCES)),
            // Landlock decides. This only keeps the evidence, which a script may hide behind its own words.
            Wish::Write(path) if self.is_missed(&path) => {
                (&mut self.denied, format!("writing to {}", path.display()), Reply::Proceed)
            }
            Wish::Write(_) => return Reply::Proceed,
            Wish::Fork => {
                self.forks += 1;
                self.is_full |=
                    self.forks.is_multiple_of(COUNT_EVERY) && table::descendants().len() > self.max_processes;
                return if self.is_full { Reply::Refuse(libc::EAGAIN) } else { Reply::Proceed };
            }
        };
        if record.len() < MAX_RECORDED {
            record.insert(what);
        }
        reply
    }

    /// Whether a write is denied here, and would have mattered.
    fn is_missed(&self, path: &Path) -> bool {
        let is_device = path.starts_with("/dev") && !path.starts_with("/dev/shm") && !path.starts_with("/dev/ptmx");
        path.is_absolute()
            && !path.starts_with(&self.scratch)
            && !is_device
            && !path.starts_with("/proc")
            && !path.is_dir()
            && path.iter().all(|part| part != "__pycache__")
    }
}

impl Warden for Jail {
    fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let (rules, filters, (tell, told)) =
            (self.rules.try_clone()?, self.filters.clone(), std::sync::mpsc::channel());
        (self.forks, self.is_full, self.has_hung_up) = (0, false, false);
        std::thread::scope(|scope| {
            let starter = scope.spawn(move || {
                super::drop_capabilities()?;
                if rules.restrict_self().map_err(io::Error::other)?.ruleset == RulesetStatus::NotEnforced {
                    return Err(io::Error::other("this kernel has no Landlock"));
                }
                _ = tell.send(filters.install()?);
                command.spawn()
            });
            self.listener = told.recv().ok().flatten();
            // Starting the job may itself be a call that waits for us.
            while self.listener.is_some() && !starter.is_finished() {
                self.attend();
                std::thread::sleep(std::time::Duration::from_micros(100));
            }
            starter.join().unwrap_or_else(|_| Err(io::Error::other("the job could not be started")))
        })
    }

    fn exit_notice(&self, process: Pid) -> Option<OwnedFd> {
        super::exit_notice(process)
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.listener.as_ref().filter(|_| !self.has_hung_up).map(AsFd::as_fd)
    }

    fn attend(&mut self) {
        let Some(listener) = self.listener.take() else { return };
        for _ in 0..64 {
            let mut waits = [PollFd::new(&listener, PollFlags::IN)];
            _ = poll(&mut waits, Some(&Timespec::default()));
            self.has_hung_up = waits[0].revents().contains(PollFlags::HUP);
            if !waits[0].revents().contains(PollFlags::IN) {
                break;
            }
            seccomp::answer(listener.as_fd(), |wish| self.consider(wish));
        }
        self.listener = Some(listener);
    }

    fn only_waits(&mut self) -> bool {
        !self.hosts.is_empty() && self.blocked_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE
    }

    fn is_full(&self) -> bool {
        self.is_full
    }

    fn take_blocked(&mut self) -> Blocked {
        let [hosts, denied] =
            [&mut self.hosts, &mut self.denied].map(|record| std::mem::take(record).into_iter().collect());
        self.blocked_since = None;
        Blocked { hosts, denied, is_blind: self.listener.take().is_none() }
    }
}
