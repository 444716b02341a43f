//! What uv's errors mean. Most end in "unsatisfiable", whoever is at fault.

use crate::model::{InstallProblem, shortened};
use crate::parse::manifest::Requirement;
use crate::parse::pattern;

pub fn lacks_wheel(stderr: &str) -> bool {
    pattern!(r"no usable wheels|no wheels|Wheels are required").is_match(stderr)
}

pub fn classify(stderr: &str, wanted: &[&Requirement]) -> InstallProblem {
    // The resolver's log stands before the error.
    let error = pattern!(r"(?m)^\s*(error:|×)").find(stderr).map_or(stderr, |found| &stderr[found.start()..]);
    let text =
        error.split_whitespace().filter(|word| !word.starts_with(['×', '╰', '├', '│'])).collect::<Vec<_>>().join(" ");
    let told = text.find("Because").map_or(text.as_str(), |at| &text[at..]);
    let (installer, said) = ("uv".into(), shortened(told.split(", we can conclude").next().unwrap_or(told), 240));
    let is_wanted = |name: &&str| wanted.iter().any(|package| package.name == *name);
    let required =
        pattern!(r"you require ([\w.-]*\w)").captures_iter(told).filter_map(|found| Some(found.get(1)?.as_str()));
    let mut names = required.chain(pattern!(r"[\w.-]*\w").find_iter(told).map(|found| found.as_str()));
    let package = names.find(is_wanted).map(str::to_owned);

    let of_machine =
        pattern!(r"Failed to (fetch|download)|not found in the cache|\b40[13] [A-Z]|network was disabled|Python");
    let of_requirements =
        pattern!(r"there (is|are) no versions? of|Failed to parse|not found in the package registry|you require");
    // A local version, such as `2.5.1+cpu`, is on its makers' own index and never on a public one.
    let is_local_version = pattern!(r"no versions? of \S+\d\+").is_match(&text);
    if pattern!(r"does not satisfy Python>|requires Python >").is_match(&text) {
        InstallProblem::UnfitPython { package, said }
    } else if let Some(package) = package.clone().filter(|_| lacks_wheel(&text)) {
        let unbuilt = pattern!(r"Wheels are required for `([^`]+)`").captures(&text).map(|found| found[1].to_owned());
        InstallProblem::NoWheel { unbuilt: unbuilt.unwrap_or_else(|| package.clone()), package }
    } else if of_requirements.is_match(&text) && !of_machine.is_match(&text) && !lacks_wheel(&text) && !is_local_version
    {
        InstallProblem::Unsatisfiable { installer, package, said }
    } else {
        // An index that is down fails on whichever package is asked for first.
        InstallProblem::InstallerFailed { installer, package: package.filter(|_| text.contains("Because")), said }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsatisfiable_alone_decides_nothing() {
        let wanted = Requirement::python("x").unwrap();
        for (said, kind, subject) in [
            ("Because there is no version of x==99 and you require x==99", "unsatisfiable", Some("x")),
            ("Because there is no version of z==2.5+cpu and x depends on z==2.5+cpu", "installer-failed", Some("x")),
            ("Because you require x==1.15 and x==1.16", "unsatisfiable", Some("x")),
            ("Because y==1 has no usable wheels and x depends on y and you require x[a]==1", "no-wheel", Some("x")),
            (
                "Because x was not found in the package registry and you require x. hint: 403 Forbidden",
                "installer-failed",
                Some("x"),
            ),
            (
                "Because the current Python version (3.11) does not satisfy Python>=3.12 and you require x",
                "unfit-python",
                Some("x"),
            ),
            ("Failed to fetch: `https://index.example/x/`", "installer-failed", None),
        ] {
            let stderr =
                format!("DEBUG Python 3.11\nerror: {said}, we can conclude that your requirements are unsatisfiable.");
            let problem = classify(&stderr, &[&wanted]);
            assert_eq!(
                (serde_json::to_value(&problem).unwrap()["kind"].as_str(), problem.subject()),
                (Some(kind), subject),
                "{said}"
            );
        }
    }
}
