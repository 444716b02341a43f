//! Sees what a case tries to reach, so that a blocked connection is evidence whatever the script says about it.

use std::collections::BTreeSet;
use std::io;
use std::net::UdpSocket;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::process::warden::{Blocked, Warden};

/// How long a derived case may go on after it began to wait for clients or for the network.
pub const PATIENCE: Duration = Duration::from_secs(4);
const LOOK_EVERY: Duration = Duration::from_millis(500);
const MAX_HOSTS: usize = 20;

pub struct NetworkWatch {
    /// The sandbox's only name server, which knows no name.
    resolver: UdpSocket,
    names: BTreeSet<String>,
    counters: [u64; 2],
    looked: Option<Instant>,
    waits_since: Option<Instant>,
}

/// Packets with no route, and connections that were refused, in this network namespace.
fn counters() -> [u64; 2] {
    let table = std::fs::read_to_string("/proc/net/snmp").unwrap_or_default();
    let lines: Vec<_> = table.lines().collect();
    let value = |name: &str| {
        let mut cells = lines.chunks_exact(2).flat_map(|pair| pair[0].split(' ').zip(pair[1].split(' ')));
        cells.find(|(heading, _)| *heading == name).and_then(|(_, value)| value.parse().ok()).unwrap_or(0)
    };
    [value("OutNoRoutes"), value("AttemptFails")]
}

fn listening_sockets() -> usize {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| std::fs::read_to_string(table).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).filter(|line| line.split_whitespace().nth(3) == Some("0A")).count()
}

fn queried_name(mut labels: &[u8]) -> String {
    let mut parts = Vec::new();
    while let Some((label, rest)) =
        labels.split_first().and_then(|(length, rest)| rest.split_at_checked(usize::from(*length)))
    {
        if label.is_empty() {
            break;
        }
        parts.push(String::from_utf8_lossy(label).to_lowercase());
        labels = rest;
    }
    parts.join(".")
}

impl NetworkWatch {
    pub fn start() -> io::Result<Self> {
        let resolver = UdpSocket::bind("127.0.0.1:53")?;
        resolver.set_nonblocking(true)?;
        Ok(Self { resolver, names: BTreeSet::new(), counters: [0; 2], looked: None, waits_since: None })
    }
}

impl Warden for NetworkWatch {
    fn owns_namespace(&self) -> bool {
        true
    }

    fn exit_notice(&self, process: Pid) -> Option<OwnedFd> {
        super::exit_notice(process)
    }

    fn take_blocked(&mut self) -> Blocked {
        let now = counters();
        let grown = ["an IP address", "localhost"]
            .into_iter()
            .zip(now.iter().zip(self.counters))
            .filter(|(_, (now, was))| **now > *was);
        let hosts = std::mem::take(&mut self.names).into_iter().chain(grown.map(|(name, _)| name.to_owned())).collect();
        (self.counters, self.looked, self.waits_since) = (now, None, None);
        Blocked { hosts, ..Blocked::default() }
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.resolver.as_fd())
    }

    fn attend(&mut self) {
        let (resolver, mut packet) = (&self.resolver, [0; 512]);
        for _ in 0..64 {
            let Ok((length @ 12.., asker)) = resolver.recv_from(&mut packet) else { return };
            let name = queried_name(&packet[12..length]);
            if !name.ends_with(".arpa") && name != "sandbox" && self.names.len() < MAX_HOSTS {
                self.names.insert(name);
            }
            // The query comes back as an answer that says "no such name".
            (packet[2], packet[3]) = (packet[2] | 0x80, 0x83);
            _ = resolver.send_to(&packet[..length], asker);
        }
    }

    fn only_waits(&mut self) -> bool {
        if self.looked.get_or_insert_with(Instant::now).elapsed() > LOOK_EVERY {
            self.looked = None;
            match !self.names.is_empty() || counters() != self.counters || listening_sockets() > 0 {
                true => _ = self.waits_since.get_or_insert_with(Instant::now),
                false => self.waits_since = None,
            }
        }
        self.waits_since.is_some_and(|since| since.elapsed() > PATIENCE)
    }
}
