//! `rules/hosts.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::{Host, words};

words! {
    /// Something about a skill that makes some host leave it out.
    Obstacle {
        WrongCaseEntry = "wrong-case-entry",
        LinkedEntry = "linked-entry",
        Bom = "bom",
        Utf16 = "utf-16",
        NotUtf8 = "not-utf-8",
        NoFrontmatter = "no-frontmatter",
        UnquotedColon = "unquoted-colon",
        UnquotedNestedColon = "unquoted-nested-colon",
        UnquotedReserved = "unquoted-reserved",
        DuplicateKey = "duplicate-key",
        UnreadableYaml = "unreadable-yaml",
        NoDescription = "no-description",
        NoName = "no-name",
        NameNotText = "name-not-text",
        LongName = "long-name",
        MetadataNotAMap = "metadata-not-a-map",
        NameCharacters = "name-characters",
        VendorInName = "vendor-in-name",
        LongDescription = "long-description",
        TagInDescription = "tag-in-description",
        ForeignKey = "foreign-key",
    }
}

words! {
    /// Which of two skills of one name a host keeps.
    Collision { First = "first", All = "all", UserFolder = "user-folder", Any = "any" }
}

words! {
    Unit { CodePoints = "code-points", Utf16 = "utf-16" }
}

#[derive(Debug, Deserialize)]
pub struct DescriptionLimit {
    pub limit: usize,
    pub unit: Unit,
    /// Another key that counts towards the limit.
    pub with: Option<String>,
}

/// A folder below the home folder that a variable puts elsewhere.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moved {
    pub folder: String,
    pub by: String,
}

/// Where a host lists the packages that it installed, and where these list their skills.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Packages {
    pub user: String,
    pub project: String,
    pub key: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Behaviour {
    pub version: String,
    /// How its behaviour is known.
    pub source: String,
    pub drops: Vec<Obstacle>,
    pub user: Vec<String>,
    pub project: Vec<String>,
    pub moved: Option<Moved>,
    pub packages: Option<Packages>,
    pub plugin_folder: Option<String>,
    pub plugins: Option<super::plugins::Plugins>,
    pub settings_folders: Vec<String>,
    #[serde(default)]
    pub settings_files: Vec<String>,
    pub depth: Option<usize>,
    #[serde(default)]
    pub loads_nested: bool,
    #[serde(default)]
    pub skips_dot_folders: bool,
    pub collision: Collision,
    pub description: Option<DescriptionLimit>,
    /// Characters of names and descriptions that it lists in full.
    pub catalogue: Option<usize>,
    #[serde(default)]
    pub commands: Vec<String>,
    #[serde(default)]
    pub variables: Vec<String>,
    #[serde(default)]
    pub tools: Vec<String>,
    #[serde(default)]
    pub keys: Vec<String>,
    #[serde(default)]
    pub runs_inline_commands: bool,
    /// The number in `$N` that it replaces with the first argument.
    pub first_argument: Option<usize>,
}

pub fn get(host: Host) -> &'static Behaviour {
    static HOSTS: LazyLock<BTreeMap<Host, Behaviour>> =
        LazyLock::new(|| super::embedded(include_str!("../../rules/hosts.toml")));
    &HOSTS[&host]
}

pub fn all() -> impl Iterator<Item = &'static Behaviour> + Clone {
    Host::ALL.iter().copied().map(get)
}

/// "pi", "pi and codex", "pi, codex and opencode".
pub fn listed(hosts: &[Host]) -> String {
    match hosts {
        [] => String::new(),
        [only] => only.to_string(),
        [first @ .., last] => {
            format!("{} and {last}", first.iter().map(|host| host.as_str()).collect::<Vec<_>>().join(", "))
        }
    }
}
