//! One of a job's pipes, read without waiting and up to a limit.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;

/// A case that prints more than this is stopped.
pub const MAX_OUTPUT_BYTES: usize = 16 << 20;

pub struct Capture {
    /// `None` once it has ended.
    pub pipe: Option<File>,
    pub bytes: Vec<u8>,
    /// Gets a copy of what is read.
    pub mirror: Option<File>,
}

impl Capture {
    pub fn new(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Self> {
        let pipe = pipe.map(|pipe| File::from(pipe.into()));
        pipe.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        Ok(Self { pipe, bytes: Vec::new(), mirror: None })
    }

    pub fn drain(&mut self) {
        let seen = self.bytes.len();
        let room = (MAX_OUTPUT_BYTES + 1).saturating_sub(seen);
        if self.pipe.as_ref().is_some_and(|pipe| pipe.take(room as u64).read_to_end(&mut self.bytes).is_ok()) {
            self.pipe = None;
        }
        self.mirror.as_ref().map(|mut mirror| mirror.write_all(&self.bytes[seen..]));
    }

    pub fn is_flooded(&self) -> bool {
        self.bytes.len() > MAX_OUTPUT_BYTES
    }
}
