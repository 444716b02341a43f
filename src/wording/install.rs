//! Why an install was not made.

use std::fmt::{Display, Formatter, Result};

use crate::model::InstallProblem;

impl Display for InstallProblem {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Failed { text } => write!(f, "{text}"),
        }
    }
}
