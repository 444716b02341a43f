//! What only the person who runs the scan can grant.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::words;

words! {
    /// How cases are isolated. `Auto` takes the strongest that starts.
    SandboxChoice { Auto = "auto", Namespaces = "namespaces", Landlock = "landlock", Seatbelt = "seatbelt", Unconfined = "none" }
}

words! {
    /// Which of the host's variables reach a case.
    EnvPolicy { Inherit = "inherit", Declared = "declared", Nothing = "none" }
}

/// What one case may use, with all its processes.
#[derive(Debug, Clone, Copy, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    pub memory_mb: u64,
    /// For each of its private folders; for all of them, where they lie on the host's disk.
    pub disk_mb: u64,
    pub processes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_mb: 4096, disk_mb: 1024, processes: 1024 }
    }
}

impl Limits {
    pub(crate) fn disk_bytes(self) -> u64 {
        self.disk_mb.saturating_mul(1 << 20)
    }

    /// Processes and threads, at which the kernel refuses more.
    #[cfg(target_os = "linux")]
    pub(crate) fn tasks(self) -> u64 {
        self.processes.saturating_mul(4).clamp(512, 1 << 22)
    }
}

/// The `[permissions]` table. Start from `Permissions::default()`.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Permissions {
    pub sandbox: Option<SandboxChoice>,
    pub env: Option<EnvPolicy>,
    pub pass_env: Vec<String>,
    /// `HOST` or `HOST:PORT`, opened to declared cases.
    pub allow_network: Vec<String>,
    /// Shown read-only to declared cases.
    pub host_folders: Vec<PathBuf>,
    pub python_index: Option<String>,
    pub npm_registry: Option<String>,
    pub limits: Option<Limits>,
    pub cache_limit_mb: Option<u64>,
}

/// Checks one entry of `allow_network`.
pub fn host_and_port(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    match host.parse::<std::net::Ipv4Addr>() {
        _ if !is_name || !port.parse::<u16>().is_ok_and(|port| port > 0) => {
            Err("give HOST or HOST:PORT, such as api.example.com, with no scheme, path or wildcard")
        }
        Ok(address) if !address.is_loopback() => {
            Err("give a host name, since the sandbox cannot connect to a bare IP address")
        }
        _ => Ok(text.to_lowercase()),
    }
}

impl Permissions {
    /// In bytes.
    pub(crate) fn cache_limit(&self) -> u64 {
        self.cache_limit_mb.unwrap_or(10_240).saturating_mul(1 << 20)
    }

    pub(crate) fn overlay(&mut self, above: Self) {
        self.sandbox = above.sandbox.or(self.sandbox);
        self.env = above.env.or(self.env);
        self.limits = above.limits.or(self.limits);
        self.cache_limit_mb = above.cache_limit_mb.or(self.cache_limit_mb);
        self.pass_env.extend(above.pass_env);
        self.allow_network.extend(above.allow_network);
        self.host_folders.extend(above.host_folders);
        self.python_index = above.python_index.or(self.python_index.take());
        self.npm_registry = above.npm_registry.or(self.npm_registry.take());
    }
}
