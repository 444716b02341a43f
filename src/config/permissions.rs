//! What only the person who runs the scan can grant.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::words;

words! {
    SandboxChoice { Auto = "auto", Namespaces = "namespaces", Unconfined = "none" }
}

words! {
    /// Which of the host's variables reach a case.
    EnvPolicy { Inherit = "inherit", Declared = "declared", Nothing = "none" }
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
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
            Err("give the host's name: the sandbox has no route to a bare address")
        }
        _ => Ok(text.to_lowercase()),
    }
}

impl Permissions {
    pub fn overlay(&mut self, above: Self) {
        self.sandbox = above.sandbox.or(self.sandbox);
        self.env = above.env.or(self.env);
        self.pass_env.extend(above.pass_env);
        self.allow_network.extend(above.allow_network);
        self.host_folders.extend(above.host_folders);
        self.python_index = above.python_index.or(self.python_index.take());
        self.npm_registry = above.npm_registry.or(self.npm_registry.take());
    }
}
