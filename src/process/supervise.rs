//! Runs one untrusted shell line to its end. This is the sandbox helper's side, which has a single thread.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, PidfdFlags, Signal};
use serde::{Deserialize, Serialize};

use super::family::Family;
use super::table;
use crate::model::Ending;

/// A case that prints more than this is stopped.
pub const MAX_OUTPUT_BYTES: usize = 16 << 20;
const GRACE: Duration = Duration::from_millis(500);
/// For cleaning up after an interrupt.
const GRACE_AFTER_ABORT: Duration = Duration::from_millis(950);
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub line: String,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub timeout: Duration,
    /// Whether to stop it early where it only waits for clients or for the network.
    pub impatient: bool,
    pub streams: Streams,
}

/// What becomes of a job's input and output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Streams {
    Captured,
    /// Captured, and copied to the attached descriptors as they come.
    Mirrored,
    /// The job has the attached descriptors as its own.
    Attached,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub seconds: f64,
    /// The commands that had to be killed after an abort.
    pub survivors: Vec<String>,
}

/// What looks on while a job runs.
pub trait Observer {
    /// A descriptor that wants `attend` called when it can be read.
    fn descriptor(&self) -> Option<BorrowedFd<'_>>;
    fn attend(&mut self);
    fn only_waits(&mut self) -> bool;
}

struct Capture {
    pipe: Option<std::fs::File>,
    bytes: Vec<u8>,
    mirror: Option<std::fs::File>,
}

impl Capture {
    fn new(pipe: Option<impl Into<std::os::fd::OwnedFd>>) -> io::Result<Self> {
        let pipe = pipe.map(|pipe| std::fs::File::from(pipe.into()));
        pipe.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        Ok(Self { pipe, bytes: Vec::new(), mirror: None })
    }

    fn drain(&mut self) {
        let seen = self.bytes.len();
        let room = (MAX_OUTPUT_BYTES + 1).saturating_sub(seen);
        if self.pipe.as_ref().is_some_and(|pipe| pipe.take(room as u64).read_to_end(&mut self.bytes).is_ok()) {
            self.pipe = None;
        }
        self.mirror.as_ref().map(|mut mirror| mirror.write_all(&self.bytes[seen..]));
    }
}

/// Returns how the job ended, with its stdout and stderr. `lifeline` leads to the scanner: a message on it aborts
/// the job, and its closing fails it.
pub fn run(
    job: &Job,
    mut stdin: &[u8],
    attached: &[std::os::fd::OwnedFd],
    lifeline: BorrowedFd,
    observer: &mut impl Observer,
    owns_namespace: bool,
) -> io::Result<(Exit, [Vec<u8>; 2])> {
    let shell = ["/bin/bash", "/usr/bin/bash"].into_iter().find(|path| std::path::Path::new(path).exists());
    let mut command = Command::new(shell.unwrap_or("/bin/sh"));
    command.args(["-c", &job.line]).current_dir(&job.folder).envs(job.variables.iter().cloned()).process_group(0);
    // An empty pipe would tell a script that input is on its way.
    command.stdin(if stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    if let (Streams::Attached, [input, output, errors]) = (job.streams, attached) {
        command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    }
    let started = Instant::now();
    let mut child = command.spawn()?;
    let mut family = Family::new(Pid::from_child(&child), owns_namespace);
    let exited = process::pidfd_open(family.leader, PidfdFlags::empty()).ok();
    let mut outputs = [Capture::new(child.stdout.take())?, Capture::new(child.stderr.take())?];
    for (output, mirror) in outputs.iter_mut().zip(attached.iter().skip(1)).filter(|_| job.streams == Streams::Mirrored)
    {
        output.mirror = Some(mirror.try_clone()?.into());
    }
    let mut input = Capture::new(child.stdin.take())?.pipe;
    let mut stopped: Option<(Ending, Instant)> = None;
    let mut survivors = Vec::new();
    // After an abort, every process has the time to clean up.
    while family.status.is_none() || matches!(stopped, Some((Ending::Aborted, _))) && !family.is_gone() {
        let readable = outputs.iter().filter_map(|output| output.pipe.as_ref().map(AsFd::as_fd));
        let readable = readable
            .chain(exited.as_ref().filter(|_| family.status.is_none()).map(AsFd::as_fd))
            .chain(observer.descriptor());
        let mut waits = vec![PollFd::from_borrowed_fd(
            lifeline,
            if stopped.is_none() { PollFlags::IN } else { PollFlags::empty() },
        )];
        waits.extend(readable.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        waits.extend(input.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        _ = poll(&mut waits, Some(&TICK));
        let heard = waits[0].revents();
        if heard.intersects(PollFlags::HUP | PollFlags::ERR) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        match input.as_mut().map(|pipe| pipe.write(stdin)) {
            Some(Ok(written)) if written < stdin.len() => stdin = &stdin[written..],
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => input = None,
        }
        outputs.iter_mut().for_each(Capture::drain);
        observer.attend();
        family.reap();
        let reason = match () {
            () if outputs.iter().any(|output| output.bytes.len() > MAX_OUTPUT_BYTES) => Some(Ending::Flood),
            () if family.status.is_some() => None,
            () if heard.contains(PollFlags::IN) => Some(Ending::Aborted),
            () if started.elapsed() > job.timeout => Some(Ending::Timeout),
            () => (job.impatient && observer.only_waits()).then_some(Ending::Waiting),
        };
        match (stopped, reason) {
            (Some((Ending::Aborted, since)), _) if since.elapsed() > GRACE_AFTER_ABORT => {
                survivors = table::descendants()
                    .iter()
                    .filter(|member| member.is_alive)
                    .take(20)
                    .map(table::Member::command)
                    .collect();
                break;
            }
            (Some((Ending::Aborted, _)), _) => {}
            (Some((_, since)), _) if since.elapsed() > GRACE => family.signal(Signal::KILL),
            (None, Some(reason)) => {
                stopped = Some((reason, Instant::now()));
                family.signal(if reason == Ending::Aborted { Signal::INT } else { Signal::TERM });
            }
            _ => {}
        }
    }
    let seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
    let (code, signal) =
        family.status.map_or((None, None), |status| (status.exit_status(), status.terminating_signal()));
    // What the job left running may hold the pipes open, so it goes before the last read.
    drop(family);
    outputs.iter_mut().for_each(Capture::drain);
    let exit = match stopped {
        Some((ending, _)) => Exit { ending, code: None, signal: None, seconds, survivors },
        None => Exit {
            ending: if signal.is_some() { Ending::Signal } else { Ending::Exit },
            code,
            signal,
            seconds,
            survivors,
        },
    };
    Ok((exit, outputs.map(|output| output.bytes)))
}
