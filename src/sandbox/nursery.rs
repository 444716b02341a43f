//! Where helpers come from: one process with a single thread, which forks one for each channel that it is sent.
//!
//! The scanner has threads, so it cannot fork them itself, and starting the whole program for each case would take
//! longer than all the rest of a sandbox.

use std::cell::OnceCell;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::process::WaitOptions;

use super::{Spec, helper, platform, protocol};
use crate::process;

const ARGUMENT: &str = "__sandbox-helper";

/// It starts when it is first needed, and ends when it is dropped.
#[derive(Default)]
pub struct Nursery(OnceCell<(UnixStream, std::process::Child)>);

/// The running program, even if its file has been replaced since it started.
pub fn own_program() -> PathBuf {
    let link = Path::new("/proc/self/exe");
    if link.exists() { link.into() } else { std::env::current_exe().unwrap_or_default() }
}

impl Nursery {
    /// A channel to a new helper.
    pub(super) fn helper(&self, spec: &Spec) -> io::Result<UnixStream> {
        let (orders, _) = match self.0.get() {
            Some(started) => started,
            None => {
                let (ours, theirs) = UnixStream::pair()?;
                let process = process::spawn_helper(&own_program(), ARGUMENT, theirs.into())?;
                self.0.get_or_init(|| (ours, process))
            }
        };
        let (ours, theirs) = UnixStream::pair()?;
        protocol::send_descriptors(orders, &[theirs.as_fd()])?;
        protocol::send_blocking(orders, spec, &[]).map(|()| ours)
    }
}

impl Drop for Nursery {
    fn drop(&mut self) {
        if let Some((orders, mut process)) = self.0.take() {
            drop(orders);
            _ = process.wait();
        }
    }
}

/// Serves the scanner's sandboxes, and never returns, if this process was started for that.
///
/// A program that embeds skillpulse calls this first in `main`, before it starts any thread.
pub fn serve_if_helper() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        std::process::exit(i32::from(serve().is_err()));
    }
}

fn serve() -> io::Result<()> {
    platform::close_inherited_descriptors();
    // A session of its own does not get the user's Ctrl-C.
    rustix::process::setsid()?;
    let orders = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // No case may find the way to the nursery.
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    while let Some(channel) = protocol::receive_descriptors(&orders)?.pop() {
        let Ok((spec, _)) = protocol::receive_blocking::<Spec>(&orders) else { break };
        // Where no process can be made, the channel closes and that one case says so.
        if let Some(birth) = platform::fork_helper(spec.view.backend) {
            drop(orders);
            process::exit_now(helper::serve(channel.into(), &spec, birth).is_err());
        }
        while let Ok(Some(_)) = rustix::process::wait(WaitOptions::NOHANG) {}
    }
    // Each helper ends when its own channel closes, and the scan is over only when all have.
    while let Ok(Some(_)) = rustix::process::wait(WaitOptions::empty()) {}
    Ok(())
}
