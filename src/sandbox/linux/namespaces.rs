//! The Linux calls that isolate the helper.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::CWD;
use rustix::mount::{OpenTreeFlags, open_tree};
use rustix::process::{Gid, Uid};
use rustix::thread::{self, UnshareFlags};

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|value| *value >= 0).ok_or_else(io::Error::last_os_error)
}

/// A descriptor that the scanner's own parent left open would be a way out.
pub fn close_inherited_descriptors() {
    // SAFETY: this runs first in the nursery, when no descriptor above 2 has an owner in this process.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
}

/// Forks the first process of new user and PID namespaces, and returns whether this is that process. With `unshare`
/// that would take two forks. The caller must have no other thread.
pub fn fork() -> io::Result<bool> {
    let flags = libc::c_long::from(libc::CLONE_NEWUSER | libc::CLONE_NEWPID | libc::SIGCHLD);
    // SAFETY: without a stack or any shared resource this is `fork`, and with a single thread the child holds no lock
    // that another would have released. libc keeps the old thread id, which a process that starts no thread never needs.
    match checked(unsafe { libc::syscall(libc::SYS_clone, flags, 0_usize, 0_usize, 0_usize, 0_usize) }) {
        // The kernel reports its limit on namespaces as a full disk.
        Err(error) if error.kind() == io::ErrorKind::StorageFull => {
            Err(io::Error::other("this machine allows no more user namespaces"))
        }
        forked => forked.map(|id| id == 0),
    }
}

/// Gives the child of `fork` the ids that its parent has, and the other namespaces.
pub fn enter(user: Uid, group: Gid) -> io::Result<()> {
    let (user, group) = (user.as_raw(), group.as_raw());
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    let kinds = UnshareFlags::NEWNS | UnshareFlags::NEWNET | UnshareFlags::NEWIPC | UnshareFlags::NEWUTS;
    // SAFETY: only `FILES` makes this call unsafe, and the helper has no other thread in any case.
    unsafe { thread::unshare_unsafe(kinds) }?;
    Ok(rustix::system::sethostname(b"sandbox")?)
}

/// A detached, read-only copy of the mounts at `source`. A device node stays usable.
pub fn read_only_tree(source: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = open_tree(CWD, source, flags)?;
    let devices = if source.starts_with("/dev") { 0 } else { libc::MOUNT_ATTR_NODEV };
    let attr_set = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID | devices;
    let attributes = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (how, size) = (libc::AT_EMPTY_PATH | libc::AT_RECURSIVE, size_of_val(&attributes));
    // SAFETY: the descriptor is open, and the path and the attributes outlive the call, which only reads them.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, tree.as_raw_fd(), c"".as_ptr(), how, &attributes, size) })?;
    Ok(tree)
}

pub fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::DGRAM, None)?;
    let ifr_name = std::array::from_fn(|at| b"lo".get(at).map_or(0, |letter| *letter as libc::c_char));
    let request = libc::ifreq { ifr_name, ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as i16 } };
    // SAFETY: this request reads one `ifreq`, of which it uses the name and the flags.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}
