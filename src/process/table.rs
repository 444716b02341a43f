//! The processes below this one, as `/proc` has them. Where there is no `/proc`, there are none.

use std::collections::HashMap;
use std::time::Duration;

use rustix::process::Pid;

pub struct Member {
    pub id: Pid,
    pub group: Pid,
    pub is_alive: bool,
    /// Resident bytes.
    pub memory: u64,
}

impl Member {
    pub fn waited_for_a_core(&self) -> Duration {
        let times = std::fs::read_to_string(format!("/proc/{}/schedstat", self.id.as_raw_pid())).unwrap_or_default();
        Duration::from_nanos(times.split(' ').nth(1).and_then(|wait| wait.parse().ok()).unwrap_or(0))
    }

    pub fn command(&self) -> String {
        let words = std::fs::read(format!("/proc/{}/cmdline", self.id.as_raw_pid())).unwrap_or_default();
        String::from_utf8_lossy(&words).replace('\0', " ").trim().into()
    }
}

/// A process, and its parent's id.
fn read(id: Pid) -> Option<(u32, Member)> {
    let stat = std::fs::read(format!("/proc/{}/stat", id.as_raw_pid())).ok()?;
    // The name before them may hold anything.
    let fields: Vec<_> = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?.split_whitespace().collect();
    let group = Pid::from_raw(fields.get(2)?.parse().ok()?).unwrap_or(id);
    Some((
        fields[1].parse().ok()?,
        Member {
            id,
            group,
            is_alive: fields[0] != "Z",
            memory: fields.get(21)?.parse::<u64>().ok()? * rustix::param::page_size() as u64,
        },
    ))
}

pub fn descendants() -> Vec<Member> {
    let mut children = HashMap::<u32, Vec<Member>>::new();
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    for (parent, member) in entries.filter_map(|entry| read(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?))
    {
        children.entry(parent).or_default().push(member);
    }
    let (mut found, mut next) = (children.remove(&std::process::id()).unwrap_or_default(), 0);
    while let Some(member) = found.get(next) {
        found.extend(children.remove(&(member.id.as_raw_pid() as u32)).unwrap_or_default());
        next += 1;
    }
    found
}
