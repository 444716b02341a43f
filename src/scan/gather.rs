//! What must be asked of other programs before a scan: fetching its sources, which files changed, and the agent.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::execute::until_stopped;
use super::{Options, ScanError};
use crate::agent::Agency;
use crate::config::Config;
use crate::model::Source;
use crate::source::{self, git};

fn wait_for<T>(work: impl Future<Output = Result<T, String>>, options: &Options) -> Result<T, ScanError> {
    match until_stopped(async { Ok(work.await) }, options) {
        Ok(Some(answer)) => answer.map_err(|reason| ScanError::Usage(format!("{reason}."))),
        Ok(None) => Err(ScanError::Interrupted),
        Err(error) => Err(ScanError::Usage(error.to_string())),
    }
}

/// The agent that the options name, unless nothing is to run.
pub fn agency(options: &Options) -> Result<Option<Rc<Agency>>, ScanError> {
    let named = options.agent.as_ref().filter(|_| !options.static_only);
    named.map(|agent| wait_for(Agency::new(agent), options).map(Rc::new)).transpose()
}

/// The options with a folder in place of each source, and where each came from.
pub fn sources(options: &Options) -> Result<(Options, Vec<Source>), ScanError> {
    if !options.paths.iter().any(|path| source::is_source(path)) {
        return Ok((options.clone(), Vec::new()));
    } else if let Some(folder) = options.paths.iter().find(|path| !source::is_source(path)) {
        return Err(ScanError::Usage(format!(
            "{} is a folder, and sources are trusted less than folders. Scan them apart.",
            folder.display()
        )));
    }
    let permissions = Config::load(std::iter::empty(), options.config.as_deref())?.permissions();
    let fetch = |given: &PathBuf| {
        wait_for(
            async { source::fetch(given, &options.cache, &permissions).await.map_err(|error| error.to_string()) },
            options,
        )
    };
    let (paths, sources) = options.paths.iter().map(fetch).collect::<Result<_, _>>()?;
    Ok((Options { paths, third_party: true, ..options.clone() }, sources))
}

/// A file's real path, even if it is a link or has been deleted.
pub fn real(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or(file.into());
    let existing = file
        .ancestors()
        .skip(usize::from(!file.is_dir() || file.is_symlink()))
        .find_map(|folder| Some((folder, folder.canonicalize().ok()?)));
    existing.map_or(file.clone(), |(folder, real)| {
        real.join(file.strip_prefix(folder).unwrap_or(&file)).components().collect()
    })
}

/// `None` where the scan is not driven by changes.
pub fn changed_files(options: &Options, root: &Path) -> Result<Option<BTreeSet<PathBuf>>, ScanError> {
    let since = options
        .changed_since
        .as_ref()
        .map(|reference| wait_for(git::changed_since(root, reference), options))
        .transpose()?;
    let is_driven = since.is_some() || options.changed_files.is_some();
    let files = since.iter().chain(&options.changed_files).flatten().map(|file| real(file));
    Ok(is_driven
        .then(|| files.filter(|file| !file.starts_with(&options.out) || root.starts_with(&options.out)).collect()))
}
