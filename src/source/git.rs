//! What skillpulse asks of git.

use std::path::{Path, PathBuf};

use super::answer;
use crate::process::Tool;

async fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let settings = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "protocol.ext.allow=never"];
    tracing::debug!(folder = %folder.display(), "git {}", arguments.join(" "));
    let tool = Tool::new("git", folder).envs([("GIT_TERMINAL_PROMPT", "0")]).args(settings).args(arguments);
    answer(tool).await.map_err(|said| format!("git: {said}"))
}

/// The commit that `reference` names, and a tar file of all its files as they were committed.
pub(super) async fn export(url: &str, reference: &str, scratch: &Path) -> Result<(String, PathBuf), String> {
    if reference.is_empty() || reference.starts_with('-') || reference.contains(':') {
        return Err("write git:URL@REF, with a branch, a tag or a commit".into());
    }
    let url = Path::new(url).canonicalize().map_or(url.into(), |local| local.to_string_lossy().into_owned());
    // A hook of the caller's may have set GIT_DIR, so the repository is always named.
    let own = async |arguments: &[&str]| git(scratch, &[&["--git-dir=repository"], arguments].concat()).await;
    own(&["init", "--quiet", "--bare", "--template="]).await?;
    let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
    let fetched = match own(&[&fetch[..], &["--depth=1", "--", &url, reference]].concat()).await {
        Ok(_) => "FETCH_HEAD",
        // A short commit can be resolved only with the history at hand.
        Err(_) if reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            own(&[&fetch[..], &["--", &url, "+refs/*:refs/all/*", "HEAD"]].concat()).await.map(|_| reference)?
        }
        Err(said) => return Err(format!("{said}. Check the address, and the branch, tag or commit")),
    };
    let commit = own(&["rev-parse", "--verify", &format!("{fetched}^{{commit}}")])
        .await
        .map_err(|_| format!("it has no commit `{reference}`"))?;
    // The repository's own attributes could hide files from the archive, or run a filter.
    let attributes = scratch.join("repository/info/attributes");
    crate::store::write(&attributes, "* -export-ignore -export-subst -filter -ident -text\n")
        .map_err(|error| error.to_string())?;
    own(&["archive", "--format=tar", "--output=tree.tar", commit.trim()]).await?;
    Ok((commit.trim().into(), scratch.join("tree.tar")))
}

/// The files that differ from where the work at `root` branched from `reference`, uncommitted and new ones too.
pub async fn changed_since(root: &Path, reference: &str) -> Result<Vec<PathBuf>, String> {
    let top = git(root, &["rev-parse", "--show-cdup"]).await.map_err(|said| {
        format!("{said}. --changed-since works only in a git checkout; elsewhere, use --changed-files")
    })?;
    let top = root.join(top.trim_end()).canonicalize().map_err(|error| error.to_string())?;
    let named =
        git(&top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]).await;
    let named =
        named.map_err(|_| format!("git cannot find the commit `{reference}`. In a shallow clone, fetch it first"))?;
    let base = git(&top, &["merge-base", named.trim(), "HEAD"]).await.unwrap_or(named);
    let edited = git(&top, &["diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", base.trim(), "--"]).await?;
    let new = git(&top, &["ls-files", "-z", "--others", "--exclude-standard"]).await?;
    Ok(edited.split_terminator('\0').chain(new.split_terminator('\0')).map(|file| top.join(file)).collect())
}
