//! The library's entry point: joins the stages of a scan, and returns a report with its self-check.

mod examine;
mod execute;
mod options;
mod self_check;
mod survey;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use self::examine::Examined;
pub use self::execute::{runner, until_stopped};
pub use self::options::Options;
pub use self::survey::Survey;
use crate::config::profile::Profiles;
use crate::config::toml_file::suggest;
use crate::config::{Config, ConfigError, catalogue, hosts};
use crate::model::{Finding, HostVersion, Report, SCHEMA, Settings, SkillReport, digest};
use crate::redact::Redactor;
use crate::review::Reviews;
use crate::rules::library;
use crate::run::logs::Logs;
use crate::run::{Event, host_variables};
use crate::{parse, score};

/// Why a scan could not begin. What goes wrong later is in the report.
#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot scan {path}: {source}. Give a skill's folder, or a folder that holds skills.")]
    Path { path: PathBuf, source: std::io::Error },
    #[error("cannot write the report to {path}: {source}. Choose another folder with --out.")]
    Out { path: PathBuf, source: std::io::Error },
    #[error("{0}")]
    Usage(String),
}

/// Runs `work` on threads whose stacks are deep enough for any source that we parse.
pub fn with_workers<T: Send>(jobs: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = |stack: usize| rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(stack).build();
    // A limit on address space may refuse the large stacks.
    match pool(parse::STACK_BYTES).or_else(|_| pool(parse::STACK_BYTES >> 6)) {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Scans, and writes the logs of the runs below `options.out`. `tell` hears of the progress.
pub fn scan(options: &Options, tell: &(dyn Fn(Event) + Sync)) -> Result<Report, ScanError> {
    with_workers(options.jobs.min(options::cores()), || scan_here(options, tell))
}

fn scan_here(options: &Options, tell: &dyn Fn(Event)) -> Result<Report, ScanError> {
    let (clock, started) = (Instant::now(), jiff::Timestamp::now());
    let Survey { root, config, found, mut notices } = Survey::of(options)?;
    let reviews = Reviews::find(&root)?;
    let unwritable = |source| ScanError::Out { path: options.out.clone(), source };
    let out = std::fs::create_dir_all(&options.out).and_then(|()| options.out.canonicalize()).map_err(unwritable)?;
    let options = &Options { out, ..options.clone() };
    let mut skills: Vec<_> = found
        .into_par_iter()
        .filter(|_| !options.is_stopped())
        .filter_map(|found| Examined::of(found, &config, options))
        .collect();

    let listings: Vec<_> = skills.iter_mut().filter_map(|skill| skill.listing.take()).collect();
    let mut collisions = library::collisions(&listings, &options.hosts);
    let mut library_findings = library::overflows(&listings, &options.hosts, &config);
    library_findings.retain_mut(|finding| {
        finding.fingerprint = finding.fingerprint_in("");
        config.severity(finding, &[]).map(|severity| finding.severity = severity).is_some()
    });
    select(&mut skills, options)?;
    for skill in &mut skills {
        skill.report.findings.extend(collisions.remove(&skill.report.path));
    }

    let logs = Logs::start(&options.out).map_err(unwritable)?;
    let execution = execute::all(&mut skills, options, &config, logs, tell)?;
    notices.extend(execution.notices);

    let redactor = Redactor::of_host();
    let mut faults = execution.faults;
    faults.extend(skills.iter_mut().flat_map(|skill| std::mem::take(&mut skill.faults)));
    let skills: Vec<SkillReport> =
        skills.into_par_iter().map(|skill| skill.finish(&config, &redactor, &reviews)).collect();

    let profiles = (!options.static_only || !config.profiles.is_empty()).then(|| Profiles::new(&config.profiles));
    let hosts: Vec<_> = options
        .hosts
        .iter()
        .map(|host| HostVersion { host: *host, version: hosts::get(*host).version.clone() })
        .collect();
    let mode = format!("{:?} {} {} {}", options.hosts, options.static_only, options.boundary, options.installed);
    Ok(Report {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").into(),
        started: started.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        seconds: (clock.elapsed().as_secs_f64() * 100.0).round() / 100.0,
        interrupted: options.is_stopped(),
        settings: Settings {
            paths: options.paths.iter().map(|path| path.to_string_lossy().into()).collect(),
            root: root.to_string_lossy().into(),
            installed: options.installed,
            inherited_variables: if execution.backend.is_some() { inherited_names(&config) } else { Vec::new() },
            sandbox: execution.backend.map(|backend| backend.to_string()),
            static_only: options.static_only,
            hosts,
            weights: config.weights(),
            digest: digest([config.digest(), mode], 16),
        },
        notices,
        rules: summaries(skills.iter().flat_map(|skill| &skill.findings).chain(&library_findings)),
        capability_map: score::capabilities::map(&skills),
        self_check: self_check::of(&skills, profiles.as_ref(), execution.canaries, faults),
        library_findings,
        skills,
    })
}

/// Keeps the skills that the options ask for. The others have counted for collisions by now.
fn select(skills: &mut Vec<Examined>, options: &Options) -> Result<(), ScanError> {
    let is_known = |name: &&String| skills.iter().any(|skill| options::names(name, &skill.aliases));
    if let Some(unknown) = options.skills.iter().find(|name| !is_known(name)).filter(|_| !skills.is_empty()) {
        let remedy = suggest(unknown, skills.iter().map(|skill| skill.report.name.as_str()));
        return Err(ScanError::Usage(format!("there is no skill `{unknown}`. {remedy}")));
    }
    skills.retain(|skill| options.selects(&skill.aliases));
    Ok(())
}

fn inherited_names(config: &Config) -> Vec<String> {
    let permissions = config.permissions();
    let inherits = permissions.env.is_none_or(|policy| policy == crate::config::EnvPolicy::Inherit);
    let names = host_variables()
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| inherits || permissions.pass_env.contains(name));
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn summaries<'a>(findings: impl Iterator<Item = &'a Finding>) -> BTreeMap<String, crate::model::RuleSummary> {
    let ids: std::collections::BTreeSet<_> = findings.map(|finding| &finding.rule).collect();
    ids.into_iter().map(|id| (id.clone(), catalogue::rule(id).summary())).collect()
}
