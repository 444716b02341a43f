//! All that only Linux has. `elsewhere` has the same three functions for other systems.

mod landlock;
#[allow(unsafe_code)]
mod namespaces;
mod root;
#[allow(unsafe_code)]
mod seccomp;
mod watch;

use std::io;
use std::net::TcpListener;
use std::os::fd::OwnedFd;

use rustix::process::{self, DumpableBehavior, Pid, PidfdFlags};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

pub use self::namespaces::close_inherited_descriptors;
use self::watch::NetworkWatch;
use super::protocol::{Isolated, SetupError, Spec, cannot};
use super::{Backend, workspace};
use crate::process::warden::Unguarded;

/// `Some` in the new helper, with whether it got the namespaces that it needs.
pub fn fork_helper(backend: Backend) -> Option<Result<(), SetupError>> {
    // The allocator asks for huge pages, and clearing one costs a short-lived helper more than it saves.
    _ = thread::disable_transparent_huge_pages(true);
    let (user, group) = (process::geteuid(), process::getegid());
    let entered = match (backend == Backend::Namespaces).then(namespaces::fork) {
        Some(Ok(is_child)) => is_child.then(|| namespaces::enter(user, group))?,
        // A helper that was refused them is there to say so.
        refused => crate::process::fork().ok()?.is_none().then(|| refused.transpose().map(drop))?,
    };
    Some(entered.map_err(cannot("create namespaces")))
}

pub fn isolate(spec: &Spec) -> Result<Isolated, SetupError> {
    if spec.view.backend == Backend::Namespaces {
        return fill_namespaces(spec);
    }
    // Orphans then come to the helper, which can end them.
    process::set_child_subreaper(Some(process::getpid())).map_err(|error| cannot("adopt orphans")(error.into()))?;
    workspace::furnish_in_place(spec)?;
    match spec.view.backend {
        Backend::Unconfined => Ok((Vec::new(), Box::new(Unguarded))),
        Backend::Landlock => Ok((Vec::new(), Box::new(landlock::Jail::new(spec).map_err(cannot("use Landlock"))?))),
        other => Err(SetupError::Isolation(format!("Linux has no {other} sandbox"))),
    }
}

fn fill_namespaces(spec: &Spec) -> Result<Isolated, SetupError> {
    root::build(spec)?;
    namespaces::raise_loopback().map_err(cannot("bring up the loopback"))?;
    let watch = NetworkWatch::start().map_err(cannot("listen for name lookups"))?;
    let listeners = spec.listen.iter().map(TcpListener::bind).collect::<io::Result<_>>();
    let listeners = listeners.map_err(cannot("listen for a mock"))?;
    // The kernel counts this within our user namespace. It does not bind root, for whom `pid_max` is set.
    super::helper::limit(process::Resource::Nproc, spec.limits.tasks());
    drop_capabilities().map_err(cannot("drop privileges"))?;
    // Otherwise a case could read the helper's memory and descriptors through `/proc/1`.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
        .map_err(|error| cannot("hide the helper")(error.into()))?;
    Ok((listeners, Box::new(watch)))
}

/// For this thread and all that it starts.
fn drop_capabilities() -> io::Result<()> {
    // This ends past the kernel's last capability, or at once for a user who has none.
    _ = (0..64)
        .try_for_each(|bit| thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit)));
    let none = CapabilitySet::empty();
    thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(thread::set_no_new_privs(true)?)
}

fn exit_notice(process: Pid) -> Option<OwnedFd> {
    process::pidfd_open(process, PidfdFlags::empty()).ok()
}
