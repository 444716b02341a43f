//! A skill's capability list: what its code can do, and what its runs did.

use crate::model::{Access, AccessKind, CaseResult};
use crate::parse::action::outside_folder;
use crate::parse::manifest::{Ecosystem, Requirement, Source};
use crate::parse::pattern;
use crate::redact::is_secret_name;
use crate::skill::Skill;

fn is_exact(package: &Requirement) -> bool {
    match package.ecosystem {
        Ecosystem::Python => {
            package.spec.split(';').next().is_some_and(|bounds| bounds.contains("==") && !bounds.contains('*'))
        }
        Ecosystem::Node => pattern!(r".@=?\d+\.\d+\.\d+(-[\w.]+)?$").is_match(&package.spec),
    }
}

/// Examples and tests count too: what is shipped can be run.
pub fn from_code(skill: &Skill) -> Vec<Access> {
    let mut all = Vec::new();
    for script in &skill.scripts {
        let secrets = script
            .facts
            .variables
            .iter()
            .filter(|used| is_secret_name(&used.name))
            .map(|used| (AccessKind::Credential, &used.name, used.line));
        for (kind, subject, line) in
            script.facts.actions.iter().map(|action| (action.kind, &action.subject, action.line)).chain(secrets)
        {
            if !all.iter().any(|known: &Access| known.kind == kind && known.subject == *subject) {
                all.push(Access {
                    kind,
                    subject: subject.clone(),
                    evidence: format!("{}:{line} | {}", script.path, skill.source_line(&script.path, line)),
                });
            }
        }
    }
    let mut unpinned = |name: &str, evidence: String| {
        all.push(Access { kind: AccessKind::UnpinnedDependency, subject: name.into(), evidence })
    };
    let locks: Vec<_> = skill.entry_points().flat_map(|script| skill.needs(&[script]).setup.locks).collect();
    let is_pinned =
        |package: &Requirement| is_exact(package) || locks.iter().any(|locked| locked.lock.find(package).is_some());
    for (file, manifest) in skill.scripts.first().into_iter().flat_map(|_| &skill.declarations().manifests) {
        for package in &manifest.requirements {
            match manifest.sources.get(&package.name) {
                Some(Source::Address) => unpinned(&package.name, format!("{file} | from an address")),
                Some(Source::Folder(_) | Source::Workspace) => {}
                _ if is_pinned(package) => {}
                _ => unpinned(&package.name, format!("{file} | {}", package.spec)),
            }
        }
    }
    for script in skill.entry_points() {
        let needs = skill.needs(&[script]);
        let loose = needs
            .missing_packages(crate::parse::script::Need::Later)
            .into_iter()
            .chain(needs.packages)
            .filter(|package| !is_pinned(package));
        loose.for_each(|package| {
            unpinned(&package.name, format!("{} imports it, and nothing gives its version", script.path))
        });
    }
    all
}

/// Adds what the runs showed, and leaves each capability once.
pub fn add_from_runs(all: &mut Vec<Access>, cases: &[CaseResult]) {
    for (case, run) in cases.iter().flat_map(|case| case.all_runs().map(move |run| (case, run))) {
        let mut add = |kind, subject: String, deed: &str| {
            all.push(Access { kind, subject, evidence: format!("the case `{}` {deed}", case.id) })
        };
        let requested =
            run.requests.iter().filter_map(|request| request.url.split("://").last()?.split([':', '/']).next());
        // An address or a path that the command itself gives is the caller's choice.
        for host in
            run.blocked_hosts.iter().map(String::as_str).chain(requested).filter(|host| !run.command.contains(host))
        {
            add(AccessKind::NetworkHost, host.into(), "tried to reach it");
        }
        for (file, folder) in run
            .files
            .iter()
            .filter(|file| !run.command.contains(*file))
            .filter_map(|file| Some((file, outside_folder(file)?)))
        {
            add(AccessKind::WritesOutside, folder, &format!("wrote {file}"));
        }
    }
    all.sort_by(|a, b| (a.kind, &a.subject).cmp(&(b.kind, &b.subject)));
    all.dedup_by(|a, b| (a.kind, &a.subject) == (b.kind, &b.subject));
}
