//! Runs npm, and reads whose fault its failures are.

use std::path::Path;

use super::{Refusal, TIME_BUDGET, steering_variables};
use crate::config::Permissions;
use crate::model::{Cause, InstallProblem, shortened};
use crate::parse::manifest::Requirement;
use crate::parse::pattern;
use crate::process::Tool;

/// A dependency from git would be built even with scripts turned off.
const ALWAYS: &str = "--ignore-scripts --git=false --no-audit --no-fund --fetch-retries=0";
/// npm's defaults, said aloud so that the user's `.npmrc` cannot change them.
const DEFAULTS: &str = "--include=optional --include=peer --legacy-peer-deps=false --strict-peer-deps=false \
    --engine-strict=false --package-lock=true --package-lock-only=false --dry-run=false --global=false --tag=latest \
    --bin-links=true --install-strategy=hoisted --loglevel=error";

/// Gives npm, with a verb, set to work in `folder` and to run no package's code.
pub fn command<'a>(
    folder: &'a Path,
    cache: &'a Path,
    permissions: &'a Permissions,
) -> Result<impl Fn(&str) -> Tool + 'a, Refusal> {
    let program = which::which("npm").map_err(|_| InstallProblem::NoProgram { program: "npm".into() })?;
    // With a package.json of its own, npm does not look for a project, or its .npmrc, above this folder.
    std::fs::write(folder.join("package.json"), r#"{"private": true}"#)?;
    std::fs::create_dir(folder.join("node_modules"))?;
    Ok(move |verb: &str| {
        let tool = Tool::new(&program, folder).without(steering_variables()).args([verb]).args(ALWAYS.split(' '));
        let tool = tool.args(["--prefix".as_ref(), folder.as_os_str()]);
        let tool = tool.envs([("npm_config_cache", cache.join("npm"))]);
        tool.envs(permissions.npm_registry.iter().map(|registry| ("npm_config_registry", registry)))
    })
}

/// Installs the project in `folder`, which `npm` is set to.
pub(super) async fn install(npm: impl Fn(&str) -> Tool, packages: &[&Requirement]) -> Result<(), Refusal> {
    let install = || npm("install").args(DEFAULTS.split_whitespace());
    let mut done = install().run(TIME_BUDGET).await?;
    if !done.success && done.stderr.contains("ERESOLVE") {
        // pnpm, Yarn and Bun only warn of peers that disagree.
        done = install().args(["--force"]).run(TIME_BUDGET).await?;
    }
    if done.success { Ok(()) } else { Err(refusal(&done.stderr, npm, packages, true).await) }
}

/// Asks only whether the registry has the package.
pub(super) async fn look_up(npm: impl Fn(&str) -> Tool, package: &Requirement) -> Result<(), Refusal> {
    let done = npm("view").args([&package.spec, "name"]).run(TIME_BUDGET).await?;
    if done.success { Ok(()) } else { Err(refusal(&done.stderr, npm, &[package], false).await) }
}

async fn refusal(stderr: &str, npm: impl Fn(&str) -> Tool, packages: &[&Requirement], may_be_private: bool) -> Refusal {
    let lines = stderr.lines().filter_map(|line| line.strip_prefix("npm error ").or(line.strip_prefix("npm ERR! ")));
    let (installer, said) = ("npm".into(), shortened(&lines.take(2).collect::<Vec<_>>().join(": "), 240));
    let mut named = pattern!(r"[ '](@?[\w./-]+)@").captures_iter(stderr);
    let package = named.find_map(|found| Some(packages.iter().find(|package| package.name == found[1])?.name.clone()));
    // A scoped name that the registry lacks may be private, and a date is the user's own setting.
    let is_unknown = said.contains("E404")
        && !(may_be_private && said.contains("/@"))
        && npm("view").args(["ms", "name"]).ask().await.is_some();
    if is_unknown || said.contains("ETARGET") && !said.contains("with a date before") {
        Refusal { cause: Cause::Requirements, problem: InstallProblem::Unsatisfiable { installer, package, said } }
    } else {
        InstallProblem::InstallerFailed { installer, package, said }.into()
    }
}
