//! What a case was given after a run showed it to be lacking.

use std::fmt::{Display, Formatter, Result};

use crate::model::{Input, Lack};

/// What was supplied for it; `None` for a refusal, which names nothing.
pub fn given_for(lack: &Lack) -> Option<String> {
    let at = |place: &[String]| if place.is_empty() { "the top".into() } else { format!("`{}`", place.join(".")) };
    Some(match lack {
        Lack::Variable { name } => format!("a value for {name}"),
        Lack::Program { name } => format!("the program {name}"),
        Lack::File { path } => format!("the file `{path}`"),
        Lack::Entries { folder, .. } => format!("files in `{folder}`"),
        Lack::Folder { path } => format!("the folder `{path}`"),
        Lack::Repository => "a git repository".into(),
        Lack::Reply { url } => format!("a reply from {url}"),
        Lack::Content { input, format } => format!("{} in {input}", format.as_deref().unwrap_or("content")),
        Lack::Key { input, key, .. } => format!("the key `{key}` in {input}"),
        Lack::Type { input, place, .. } => format!("a value of another type at {} of {input}", at(place)),
        Lack::Choice { input, place, .. } => format!("a value that the script knows at {} of {input}", at(place)),
        Lack::Refused { .. } => return None,
    })
}

impl Display for Input {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::File { path } => write!(f, "`{path}`"),
            Self::Stdin => write!(f, "stdin"),
            Self::Argument { .. } => write!(f, "an argument"),
            Self::Reply { url } => write!(f, "the reply from {url}"),
            Self::Program { name } => write!(f, "the output of {name}"),
            Self::Unknown => write!(f, "its input"),
        }
    }
}
