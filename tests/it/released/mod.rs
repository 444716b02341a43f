//! All that 0.1.0 offered still works. The lists in `fixtures/released/0.1.0/` were made with that release, and never change.

#[path = "../../../fixtures/released/0.1.0/api.rs"]
mod api;
mod baselines;
mod commands;
mod stored;

use std::collections::BTreeSet;

use crate::harness::{Library, PROJECT};

/// A copy of the release's folder, in which commands start.
fn released() -> Library {
    let library = Library::empty();
    let folder = format!("{PROJECT}/fixtures/released/0.1.0");
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        library.write(file.relative_path().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    library
}

#[track_caller]
fn assert_none_is_lost(released: &BTreeSet<String>, current: &BTreeSet<String>) {
    let lost: Vec<_> = released.difference(current).collect();
    assert!(!released.is_empty() && lost.is_empty(), "0.1.0 had these, so they must stay: {lost:#?}");
}
