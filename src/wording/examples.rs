//! What is wrong with an example.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::InstallProblem;

/// A name that a package lacks, or a call that it refuses.
#[derive(Debug, Clone)]
pub struct Fault {
    /// In its block or script.
    pub line: u32,
    pub name: String,
    pub keyword: Option<String>,
    /// Why the arguments do not fit.
    pub complaint: Option<String>,
    /// `None` for the standard library.
    pub package: Option<String>,
    pub version: String,
    pub is_swallowed: bool,
    pub nearest: Option<String>,
    pub past: Past,
}

/// What other releases show of a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Past {
    Unknown,
    /// The last release that was seen to have it, and the first that was seen not to.
    Removed {
        last: String,
        gone: String,
    },
    /// The oldest release that could be tried lacks it too, and older ones may have it.
    NotSince {
        since: String,
    },
    /// The same, where the search reached the package's first releases or its own end.
    Never {
        since: String,
    },
    /// Only a newer Python has it.
    Newer,
}

pub fn message(fault: &Fault) -> String {
    let (name, package) = (&fault.name, fault.package.as_deref().unwrap_or("Python"));
    let release = format!("{package} {}", fault.version);
    let what = match (&fault.keyword, &fault.complaint) {
        (Some(keyword), _) => format!("`{name}` takes no argument `{keyword}` in {release}"),
        (_, Some(complaint)) => format!("the call of `{name}` does not fit {release}: {complaint}"),
        _ => format!("`{name}` does not exist in {release}"),
    };
    let when = match &fault.past {
        Past::Removed { last, gone } => format!("; it worked in {last}, and was gone by {gone}"),
        Past::NotSince { since } => format!("; older releases lack it too, as far back as {since}"),
        Past::Never { since } => {
            format!("; it seems never to have existed: no release that was tried has it, back to {since}")
        }
        Past::Unknown | Past::Newer => String::new(),
    };
    format!(
        "{what}{when}{}",
        if fault.is_swallowed {
            ". A `try` block hides this error, so the code acts as if the package were not installed"
        } else {
            ""
        }
    )
}

pub fn remedy(fault: &Fault) -> Option<String> {
    let nearest = fault.nearest.as_ref().map(|nearest| format!("Did you mean `{nearest}`?"));
    let pin = match (&fault.past, &fault.package) {
        (Past::Removed { last, .. }, Some(package)) => {
            Some(format!("Rewrite the code, or say that it needs {package} {last}."))
        }
        _ => None,
    };
    Some(nearest.into_iter().chain(pin).collect::<Vec<_>>().join(" ")).filter(|remedy| !remedy.is_empty())
}

pub fn crash(name: &str, summary: &str, releases: &BTreeMap<String, String>) -> String {
    let releases: Vec<_> = releases.iter().map(|(package, version)| format!("{package} {version}")).collect();
    let with = if releases.is_empty() { String::new() } else { format!(" with {}", releases.join(", ")) };
    format!("the example fails on `{name}` when it is run{with}: {summary}")
}

/// The message, and the remedy.
pub fn uninstallable(spec: &str, problem: &InstallProblem) -> (String, String) {
    let remedy = "Correct the name or the version, or say which package index has it.".into();
    match problem {
        InstallProblem::NoExtra { package, version, extra } => (
            format!("the document says to install `{spec}`, and {package} {version} has no extra `{extra}`"),
            "Name an extra that the package has, or the packages that the reader needs.".into(),
        ),
        _ => (
            format!(
                "the document says to install `{}`, and the package index has no such release",
                spec.trim_end_matches("@*")
            ),
            remedy,
        ),
    }
}
