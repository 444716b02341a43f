//! Installs Node packages with npm.

use std::path::Path;

use super::{Refusal, TIME_BUDGET};
use crate::config::Permissions;
use crate::model::shortened;
use crate::parse::manifest::Requirement;
use crate::process::Tool;

/// Gives npm, with a verb, set to work in `folder` and to run no package's code.
pub fn command<'a>(
    folder: &'a Path,
    cache: &'a Path,
    permissions: &'a Permissions,
) -> Result<impl Fn(&str) -> Tool + 'a, Refusal> {
    let program = which::which("npm").map_err(|_| Refusal::machine("this machine has no npm"))?;
    // With a package.json of its own, npm does not look for a project, or its .npmrc, above this folder.
    std::fs::write(folder.join("package.json"), r#"{"private": true}"#)?;
    std::fs::create_dir(folder.join("node_modules"))?;
    Ok(move |verb: &str| {
        // A dependency from git would be built even with scripts turned off.
        let flags = [
            verb,
            "--ignore-scripts",
            "--git=false",
            "--no-audit",
            "--no-fund",
            "--legacy-peer-deps",
            "--fetch-retries=0",
        ];
        let tool = Tool::new(&program, folder).args(flags).args(["--prefix".as_ref(), folder.as_os_str()]);
        let tool = tool.envs([("npm_config_cache", cache.join("npm"))]);
        tool.envs(permissions.npm_registry.iter().map(|registry| ("npm_config_registry", registry)))
    })
}

pub async fn install(
    folder: &Path,
    packages: &[&Requirement],
    cache: &Path,
    permissions: &Permissions,
) -> Result<(), Refusal> {
    let npm = command(folder, cache, permissions)?;
    let done = npm("install").args(packages.iter().map(|package| &package.spec)).run(TIME_BUDGET).await?;
    if done.success {
        return Ok(());
    }
    let said =
        done.stderr.lines().filter_map(|line| line.strip_prefix("npm error ").or(line.strip_prefix("npm ERR! ")));
    let reason = format!("npm says: {}", shortened(&said.take(2).collect::<Vec<_>>().join(": "), 240));
    // A scoped name that the registry lacks may be private.
    let is_unknown =
        reason.contains("E404") && !reason.contains("/@") && npm("view").args(["ms", "name"]).ask().await.is_some();
    Err(if is_unknown || reason.contains("ETARGET") { Refusal::requirements(reason) } else { Refusal::machine(reason) })
}
