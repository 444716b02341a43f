//! Why a case did not get the packages or the interpreter that its skill asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InstallProblem {
    /// The installer failed, in these words.
    Failed { text: String },
}

impl<T: Into<String>> From<T> for InstallProblem {
    fn from(text: T) -> Self {
        Self::Failed { text: text.into() }
    }
}
