//! Settings: the embedded defaults, a library's `skillpulse.toml`, a skill's `health.toml`, and permissions.

pub mod agents;
pub mod catalogue;
pub mod health;
pub mod hosts;
mod library;
pub mod packages;
mod permissions;
pub mod platforms;
pub mod plugins;
pub mod profile;
pub mod prompt;
pub mod scoring;
pub mod symptoms;
pub mod toml_file;

use std::path::PathBuf;

pub use library::{Config, ConfigError, FILE};
pub use permissions::{EnvPolicy, Limits, Permissions, SandboxChoice, host_and_port};

/// Reads a file that is compiled in. Tests read them all, so a failure cannot reach a user.
pub fn embedded<T: serde::de::DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).expect("embedded data is valid")
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
}

fn user_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    folder_from(variable).or_else(|| Some(std::env::home_dir()?.join(below_home)))
}

pub fn user_config_home() -> Option<PathBuf> {
    user_folder("XDG_CONFIG_HOME", ".config")
}

/// Where installed environments are kept.
pub fn cache_folder() -> PathBuf {
    let chosen = folder_from("SKILLPULSE_CACHE_DIR")
        .or_else(|| Some(user_folder("XDG_CACHE_HOME", ".cache")?.join("skillpulse")));
    chosen.unwrap_or_else(|| std::env::temp_dir().join(format!("skillpulse-{}", rustix::process::getuid().as_raw())))
}
