use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

words! {
    AccessKind {
        Program = "program",
        NetworkHost = "network-host",
        Credential = "credential",
        WritesOutside = "writes-outside",
        UnpinnedDependency = "unpinned-dependency",
        ShellFromInput = "shell-from-input",
        UnverifiedDownload = "unverified-download",
    }
}

/// Something that a skill's code can do. It informs, and costs no points.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Access {
    pub kind: AccessKind,
    pub subject: String,
    /// The line of code, or the case whose run showed it.
    pub evidence: String,
}

/// Where fetched skills came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// Without its version: `git:URL`, `npm:NAME`, or an archive's path.
    pub location: String,
    /// The commit, the version, or the archive's SHA-256.
    pub resolved: String,
    /// As the source itself says; nothing is verified.
    pub publisher: Option<String>,
    /// The folder, below the scanned root, into which it was unpacked.
    pub folder: String,
}
