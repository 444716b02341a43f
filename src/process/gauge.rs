//! Measures what all the processes of a job use together, which no limit of the kernel does without privileges.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::table;
use crate::config::Limits;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// The disk is looked at in one of so many looks.
const DISK_EVERY: u32 = 5;
pub const MAX_FILES: u64 = 200_000;

pub struct Gauge<'a> {
    limits: Limits,
    /// The case's folders, where they lie on the host's disk.
    scratch: Option<&'a Path>,
    looked: Instant,
    looks: u32,
    waits: HashMap<i32, Duration>,
    /// How long the job has been ready to run with no core free for it.
    pub starved: Duration,
}

fn is_over(folder: &Path, most_bytes: u64) -> bool {
    let entries = WalkDir::new(folder).min_depth(1).into_iter().flatten().take(MAX_FILES as usize + 1);
    let sizes = entries.filter_map(|entry| Some(entry.metadata().ok()?.blocks() * 512));
    let (bytes, files) = sizes.fold((0, 0), |(bytes, files), size| (bytes + size, files + 1));
    bytes >= most_bytes || files > MAX_FILES
}

impl<'a> Gauge<'a> {
    pub fn new(limits: Limits, scratch: Option<&'a Path>) -> Self {
        Self { limits, scratch, looked: Instant::now(), looks: 0, waits: HashMap::new(), starved: Duration::ZERO }
    }

    pub fn too_many_processes(&self) -> String {
        format!("it started more than {} processes (limits.processes)", self.limits.processes)
    }

    pub fn too_much_disk(&self) -> String {
        format!("it wrote more than {} MB, or {MAX_FILES} files (limits.disk_mb)", self.limits.disk_mb)
    }

    /// The limit that the job is past.
    pub fn excess(&mut self) -> Option<String> {
        let since = Some(self.looked.elapsed()).filter(|since| *since > LOOK_EVERY)?;
        let members = table::descendants();
        if members.len() as u64 > self.limits.processes {
            return Some(self.too_many_processes());
        } else if members.iter().map(|member| member.memory).sum::<u64>() >> 20 >= self.limits.memory_mb {
            return Some(format!("it used more than {} MB of memory (limits.memory_mb)", self.limits.memory_mb));
        }
        let waits: HashMap<_, _> =
            members.iter().map(|member| (member.id.as_raw_pid(), member.waited_for_a_core())).collect();
        let longest =
            waits.iter().map(|(id, wait)| wait.saturating_sub(self.waits.get(id).copied().unwrap_or_default())).max();
        self.starved += longest.unwrap_or_default().min(since);
        (self.waits, self.looks) = (waits, self.looks + 1);
        let is_full = self.looks.is_multiple_of(DISK_EVERY)
            && self.scratch.is_some_and(|scratch| is_over(scratch, self.limits.disk_bytes()));
        self.looked = Instant::now();
        is_full.then(|| self.too_much_disk())
    }
}
