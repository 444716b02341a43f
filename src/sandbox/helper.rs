//! The helper process: isolates itself, then serves the scanner's orders.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::platform;
use super::products::{self, Snapshot};
use super::protocol::{self, Observed, Order, SetupError, Spec};
use super::workspace;
use crate::process::gauge::Gauge;
use crate::process::supervise::{self, Wiring};
use crate::process::warden::Warden;

/// Node and Java reserve far more than they use, and break under less. `RLIMIT_AS` would break them at any size.
const LEAST_DATA_BYTES: u64 = 4 << 30;

pub(super) fn limit(resource: Resource, most: u64) {
    let limit = Some(getrlimit(resource).maximum.map_or(most, |hard| hard.min(most)));
    _ = setrlimit(resource, Rlimit { current: limit, maximum: limit });
}

pub(super) fn serve(channel: UnixStream, spec: &Spec, birth: Result<(), SetupError>) -> io::Result<()> {
    // A session of its own has no controlling terminal.
    rustix::process::setsid()?;
    // The scanner may have been killed by the time that the case ends.
    let _scratch = spec.view.scratch.clone().map(workspace::Scratch);
    limit(Resource::Data, spec.limits.memory_mb.saturating_mul(1 << 20).max(LEAST_DATA_BYTES));
    limit(Resource::Core, 0);
    let (listeners, warden) = match birth.and_then(|()| platform::isolate(spec)) {
        Ok((listeners, warden)) => (listeners, Ok(warden)),
        Err(error) => (Vec::new(), Err(error)),
    };
    limit(Resource::Fsize, spec.limits.disk_bytes());
    protocol::send_descriptors(&channel, &listeners.iter().map(AsFd::as_fd).collect::<Vec<_>>())?;
    drop(listeners);
    protocol::send_blocking(&channel, &warden.as_ref().map(drop), &[])?;
    take_orders(&channel, spec, &mut *warden.map_err(io::Error::other)?)
}

fn take_orders(channel: &UnixStream, spec: &Spec, warden: &mut dyn Warden) -> io::Result<()> {
    let (view, mut attached) = (&spec.view, Vec::new());
    while let Ok((order, blobs)) = protocol::receive_blocking::<Order>(channel) {
        match order {
            Order::Run(job) => {
                let before = Snapshot::take(view);
                workspace::reopen(view);
                let wiring = Wiring {
                    stdin: blobs.first().map_or(&[][..], Vec::as_slice),
                    attached: &attached,
                    lifeline: channel.as_fd(),
                };
                let ran = supervise::run(&job, wiring, warden, Gauge::new(spec.limits, view.scratch.as_deref()));
                let (files, blocked) = (Snapshot::take(view).changes(&before, view), warden.take_blocked());
                reply(channel, ran.map(|(exit, outputs)| (Observed { exit, files, blocked }, outputs.into())))?;
            }
            Order::Abort => {}
            Order::Attach => attached = protocol::receive_descriptors(channel)?,
            Order::Read(paths) => reply(channel, Ok(products::read(view, paths)))?,
            Order::Write(paths) => reply(channel, Ok((products::write(view, &paths, &blobs), Vec::new())))?,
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
