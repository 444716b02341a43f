//! Runs one untrusted shell line to its end. This is the sandbox helper's side.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use super::capture::Capture;
use super::family::Family;
use super::gauge::Gauge;
use super::table;
use super::warden::Warden;
use crate::model::Ending;

const GRACE: Duration = Duration::from_millis(500);
/// For cleaning up after an interrupt.
const GRACE_AFTER_ABORT: Duration = Duration::from_millis(950);
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// A job whose clock stops while it waits for a core still ends after this many of its timeouts.
const MAX_STRETCH: u32 = 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub line: String,
    pub folder: std::ffi::OsString,
    pub variables: Vec<(String, String)>,
    pub timeout: Duration,
    /// Whether time in which the machine has no core for it is left out of its timeout.
    pub discounts_load: bool,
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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub seconds: f64,
    /// The limit that it passed.
    pub excess: Option<String>,
    /// The commands that had to be killed after an abort.
    pub survivors: Vec<String>,
}

/// The descriptors around a job.
pub struct Wiring<'a> {
    pub stdin: &'a [u8],
    pub attached: &'a [OwnedFd],
    /// Leads to the scanner: a message on it aborts the job, and its closing fails it.
    pub lifeline: BorrowedFd<'a>,
}

fn command(job: &Job, wiring: &Wiring, launcher: &[String]) -> io::Result<Command> {
    let shell = ["/bin/bash", "/usr/bin/bash"].into_iter().find(|path| std::path::Path::new(path).exists());
    let words: Vec<_> =
        launcher.iter().map(String::as_str).chain([shell.unwrap_or("/bin/sh"), "-c", &job.line]).collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(&job.folder).envs(job.variables.iter().cloned()).process_group(0);
    // An empty pipe would tell a script that input is on its way.
    command.stdin(if wiring.stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    if let (Streams::Attached, [input, output, errors]) = (job.streams, wiring.attached) {
        command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    }
    Ok(command)
}

/// Why a job that is still running must stop, with the limit that it passed.
fn reason_to_stop(
    job: &Job,
    elapsed: Duration,
    warden: &mut dyn Warden,
    gauge: &mut Gauge,
) -> Option<(Ending, Option<String>)> {
    let allowed = if job.discounts_load { job.timeout.saturating_add(gauge.starved) } else { job.timeout };
    match gauge.excess() {
        Some(excess) => Some((Ending::Limit, Some(excess))),
        None if elapsed > allowed => Some((Ending::Timeout, None)),
        None if elapsed > job.timeout.saturating_mul(MAX_STRETCH) => {
            Some((Ending::Limit, Some("the machine was too busy to run it".into())))
        }
        None => (job.impatient && warden.only_waits()).then_some((Ending::Waiting, None)),
    }
}

/// Returns how the job ended, with its stdout and stderr.
pub fn run(job: &Job, wiring: Wiring, warden: &mut dyn Warden, mut gauge: Gauge) -> io::Result<(Exit, [Vec<u8>; 2])> {
    let (mut stdin, started) = (wiring.stdin, Instant::now());
    let mut child = warden.spawn(&mut command(job, &wiring, warden.launcher())?)?;
    let mut family = Family::new(Pid::from_child(&child), warden.owns_namespace());
    let exited = warden.exit_notice(family.leader);
    let mut outputs = [Capture::new(child.stdout.take())?, Capture::new(child.stderr.take())?];
    for (output, mirror) in
        outputs.iter_mut().zip(wiring.attached.iter().skip(1)).filter(|_| job.streams == Streams::Mirrored)
    {
        output.mirror = Some(mirror.try_clone()?.into());
    }
    let (mut input, mut exit, mut stopped) = (Capture::new(child.stdin.take())?.pipe, Exit::default(), None::<Instant>);
    // After an abort, every process has the time to clean up.
    while family.status.is_none() || exit.ending == Ending::Aborted && !family.is_gone() {
        let readable = outputs.iter().filter_map(|output| output.pipe.as_ref().map(AsFd::as_fd));
        let readable = readable
            .chain(exited.as_ref().filter(|_| family.status.is_none()).map(AsFd::as_fd))
            .chain(warden.descriptor());
        let mut waits = vec![PollFd::from_borrowed_fd(
            wiring.lifeline,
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
        warden.attend();
        family.reap();
        let reason = match stopped {
            Some(since) if exit.ending == Ending::Aborted && since.elapsed() > GRACE_AFTER_ABORT => {
                exit.survivors = table::descendants()
                    .iter()
                    .filter(|member| member.is_alive)
                    .take(20)
                    .map(table::Member::command)
                    .collect();
                break;
            }
            Some(since) if exit.ending != Ending::Aborted && since.elapsed() > GRACE => break,
            Some(_) => None,
            None if outputs.iter().any(Capture::is_flooded) => Some((Ending::Flood, None)),
            None if warden.is_full() => Some((Ending::Limit, Some(gauge.too_many_processes()))),
            None if family.status.is_some() => None,
            None if heard.contains(PollFlags::IN) => Some((Ending::Aborted, None)),
            None => reason_to_stop(job, started.elapsed(), warden, &mut gauge),
        };
        if let Some(reason) = reason {
            ((exit.ending, exit.excess), stopped) = (reason, Some(Instant::now()));
            family.signal(match exit.ending {
                Ending::Aborted => Signal::INT,
                Ending::Limit => Signal::KILL,
                _ => Signal::TERM,
            });
        }
    }
    exit.seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
    if let Some(status) = family.status.filter(|_| stopped.is_none()) {
        (exit.code, exit.signal) = (status.exit_status(), status.terminating_signal());
        // A shell gives the signal that ended its command as a code.
        if exit.signal == Some(libc::SIGXFSZ) || exit.code == Some(128 + libc::SIGXFSZ) {
            exit = Exit {
                ending: Ending::Limit,
                excess: Some(gauge.too_much_disk()),
                seconds: exit.seconds,
                ..Exit::default()
            };
        } else if exit.signal.is_some() {
            exit.ending = Ending::Signal;
        }
    }
    // What the job left running may hold the pipes open, so it goes before the last read.
    drop(family);
    outputs.iter_mut().for_each(Capture::drain);
    Ok((exit, outputs.map(|output| output.bytes)))
}
