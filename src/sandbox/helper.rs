//! The helper process: isolates itself, then serves the scanner's orders.

use std::io;
use std::net::TcpListener;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::protocol::{self, Observed, Order, SetupError, Spec};
use super::watch::NetworkWatch;
use super::workspace::{self, Snapshot};
use super::{namespaces, root};
use crate::process::supervise;

pub const ARGUMENT: &str = "__sandbox-helper";
/// `RLIMIT_AS` would break node and Java, which reserve far more than they use.
const MAX_DATA_BYTES: u64 = 4 << 30;

/// Becomes the sandbox helper, and never returns, if this process was started as one.
///
/// A program that embeds skillpulse calls this first in `main`, before it starts any thread.
pub fn serve_if_helper() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        std::process::exit(i32::from(serve().is_err()));
    }
}

fn serve() -> io::Result<()> {
    namespaces::close_inherited_descriptors();
    // A session of its own has no controlling terminal, and does not get the user's Ctrl-C.
    rustix::process::setsid()?;
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (spec, _) = protocol::receive_blocking::<Spec>(&channel)?;
    let (listeners, mut watch, ready) = match set_up(&spec) {
        Ok((listeners, watch)) => (listeners, watch, Ok(())),
        Err(error) => (Vec::new(), NetworkWatch::default(), Err(error)),
    };
    protocol::send_descriptors(&channel, &listeners.iter().map(AsFd::as_fd).collect::<Vec<_>>())?;
    drop(listeners);
    protocol::send_blocking(&channel, &ready, &[])?;
    ready.map_err(io::Error::other)?;
    let (view, mut attached) = (&spec.view, Vec::new());
    while let Ok((order, blobs)) = protocol::receive_blocking::<Order>(&channel) {
        match order {
            Order::Run(job) => {
                let before = Snapshot::take(view);
                let stdin = blobs.first().map_or(&[][..], Vec::as_slice);
                let ran = supervise::run(&job, stdin, &attached, channel.as_fd(), &mut watch, view.confined).map(
                    |(exit, outputs)| {
                        (
                            Observed {
                                exit,
                                files: Snapshot::take(view).changes(&before, view),
                                blocked_hosts: watch.take(),
                            },
                            outputs.into(),
                        )
                    },
                );
                reply(&channel, ran)?;
            }
            Order::Abort => {}
            Order::Attach => attached = protocol::receive_descriptors(&channel)?,
            Order::Read(paths) => reply(&channel, Ok(workspace::read(view, paths)))?,
            Order::Write(paths) => reply(&channel, Ok((workspace::write(view, &paths, &blobs), Vec::new())))?,
        }
    }
    Ok(())
}

fn reply<T: serde::Serialize>(channel: &UnixStream, result: io::Result<(T, Vec<Vec<u8>>)>) -> io::Result<()> {
    match result {
        Ok((head, blobs)) => {
            protocol::send_blocking(channel, &Ok::<T, ()>(head), &blobs.iter().map(Vec::as_slice).collect::<Vec<_>>())
        }
        Err(error) => protocol::send_blocking(channel, &Err::<(), _>(error.to_string()), &[]),
    }
}

fn set_up(spec: &Spec) -> Result<(Vec<TcpListener>, NetworkWatch), SetupError> {
    let isolation =
        |step: &'static str| move |error: io::Error| SetupError::Isolation(format!("cannot {step}: {error}"));
    for (resource, most) in [(Resource::Data, MAX_DATA_BYTES), (Resource::Core, 0)] {
        let limit = Some(getrlimit(resource).maximum.map_or(most, |hard| hard.min(most)));
        _ = setrlimit(resource, Rlimit { current: limit, maximum: limit });
    }
    if !spec.view.confined {
        std::env::set_current_dir(&spec.view.source).map_err(isolation("enter the skill's folder"))?;
        workspace::furnish(spec, std::path::Path::new("/"))?;
        return Ok(Default::default());
    }
    namespaces::enter().map_err(isolation("create namespaces"))?;
    root::build(spec)?;
    namespaces::raise_loopback().map_err(isolation("bring up the loopback"))?;
    let watch = NetworkWatch::start().map_err(isolation("listen for name lookups"))?;
    let listeners = spec.listen.iter().map(TcpListener::bind).collect::<io::Result<_>>();
    let listeners = listeners.map_err(isolation("listen for a mock"))?;
    namespaces::drop_privileges().map_err(isolation("drop privileges"))?;
    Ok((listeners, watch))
}
