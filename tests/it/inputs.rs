//! What derived cases are given to work on.

mod data;
mod placeholders;
mod services;
mod world;

use crate::harness::{Library, Ran, items, text};

/// A skill with one script, `a.py`, and a document that runs `line` after `prose`.
fn scanned(prose: &str, line: &str, source: &str, more: &[(&str, &str)]) -> Ran {
    let source = format!("import argparse, csv, json, os, pathlib, subprocess, sys, urllib.request\n{source}");
    Library::demo(&format!("{prose}\n\n```bash\n{line}\n```"), &[&[("a.py", source.as_str())], more].concat()).scan(&[])
}

/// Asserts that a derived case of `script` passed, and printed `expected`.
#[track_caller]
fn prints(ran: &Ran, script: &str, expected: &str) {
    let cases =
        items(&ran.demo()["cases"]).iter().filter(|case| case["script"] == script && case["origin"] != "startup");
    let mut passed = cases.filter(|case| case["outcome"] == "passed");
    let describe = |case: &serde_json::Value| {
        let said = ran.log(&case["runs"][0]["stdout"]);
        format!("{} {} {} {said}", case["command"], case["made_up"], text(&case["evidence"]))
    };
    let all: Vec<_> = items(&ran.demo()["cases"]).iter().map(describe).collect();
    assert!(passed.any(|case| ran.log(&case["runs"][0]["stdout"]).contains(expected)), "no `{expected}` in {all:#?}");
}
