//! What stands for `linux` on other systems.

use super::protocol::{Isolated, SetupError, Spec};
use super::seatbelt::Seatbelt;
use super::{Backend, workspace};
use crate::process::warden::Unguarded;

/// A descriptor that the scanner's own parent left open would be a way out.
#[allow(unsafe_code)]
pub fn close_inherited_descriptors() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: this runs first in the nursery, when no descriptor above 2 has an owner in this process.
        unsafe { libc::close(descriptor) };
    }
}

/// `Some` in the new helper.
pub fn fork_helper(_: Backend) -> Option<Result<(), SetupError>> {
    crate::process::fork().ok()?.is_none().then_some(Ok(()))
}

pub fn isolate(spec: &Spec) -> Result<Isolated, SetupError> {
    workspace::furnish_in_place(spec)?;
    match spec.view.backend {
        Backend::Unconfined => Ok((Vec::new(), Box::new(Unguarded))),
        Backend::Seatbelt => Ok((Vec::new(), Box::new(Seatbelt::new(&spec.view)))),
        other => Err(SetupError::Isolation(format!("only Linux has the {other} sandbox"))),
    }
}
