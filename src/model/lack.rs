//! What a run was seen to look for and not to find. A derived case is given these things, and runs again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words;

/// Paths count from the skill's copy, or start with `~/` or `/`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Lack {
    Variable {
        name: String,
    },
    Program {
        name: String,
    },
    /// It opened or tested for a path where nothing is.
    File {
        path: String,
    },
    /// It wrote into a folder that its command names, and that nothing had made.
    Folder {
        path: String,
    },
    /// It listed a folder, by this glob if any, and read nothing in it.
    Entries {
        folder: String,
        pattern: Option<String>,
    },
    /// It ran git outside a repository.
    Repository,
    /// It asked an address that nothing answers. Where only the host was seen, the path is `/`.
    Reply {
        url: String,
    },
    /// It read an input that is empty, or is not in the format that it parses.
    Content {
        input: Input,
        format: Option<String>,
    },
    /// It asked the object at `place` for a key that this lacks.
    Key {
        input: Input,
        place: Vec<String>,
        key: String,
    },
    /// It used the value at `place` as one of another type.
    Type {
        input: Input,
        place: Vec<String>,
        wanted: Option<ValueKind>,
    },
    /// It looked the value at `place` up in a table of its own, which has these keys.
    Choice {
        input: Input,
        place: Vec<String>,
        among: Vec<String>,
    },
    /// It stopped by itself, with these last words, at this line of the script.
    Refused {
        said: String,
        script: Option<String>,
        line: Option<u32>,
    },
}

/// Where a script got data from. A `place` in it is a list of keys, with `[]` for any item of a list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Input {
    File {
        path: String,
    },
    Stdin,
    Argument {
        value: String,
    },
    Reply {
        url: String,
    },
    /// What a program printed.
    Program {
        name: String,
    },
    Unknown,
}

words! {
    ValueKind { Object = "object", List = "list", Text = "text", Number = "number" }
}
