//! All that the options and the configuration say about running cases. It is resolved once, before the first one.

use std::path::PathBuf;

use crate::config::Permissions;
use crate::config::profile::Profiles;

pub struct Settings {
    pub permissions: Permissions,
    pub profiles: Profiles,
    pub jobs: usize,
    /// Whether to try odd inputs and failing APIs too.
    pub boundary: bool,
    pub cache: CacheSettings,
}

pub struct CacheSettings {
    pub folder: PathBuf,
    pub may_install: bool,
    /// Whether an earlier scan's results may stand in for runs.
    pub may_reuse: bool,
    /// Whether a result also outlasts an edit to a script that its case does not reach.
    pub is_watching: bool,
    /// Of the configuration. A result is reused only under the same one.
    pub digest: String,
}
