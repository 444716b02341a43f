//! For processes with a single thread, which are the sandbox's nursery and its helpers.

use std::io;

use rustix::process::Pid;

/// Returns the child's id in the parent, and `None` in the child. The caller must have no other thread.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with a single thread, the child holds no lock that another thread would have released.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        id => Ok(Pid::from_raw(id)),
    }
}

/// Ends a forked process without the exit handlers that belong to its parent.
pub fn exit_now(failed: bool) -> ! {
    // SAFETY: this only ends the process, and nothing in it is buffered.
    unsafe { libc::_exit(failed.into()) }
}
