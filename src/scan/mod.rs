//! The library's entry point: joins the stages of a scan, and returns a report with its self-check.

mod again;
mod examine;
mod execute;
mod gather;
mod options;
mod plugins;
mod selection;
mod self_check;
mod settings;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

pub use self::again::again;
use self::examine::{Examined, Examiner};
pub use self::execute::{runner, until_stopped};
pub use self::gather::{agency, real};
pub use self::options::Options;
use self::plugins::ExaminedPlugin;
pub use self::plugins::findings_of_plugins;
pub use self::selection::Selection;
pub use self::survey::Survey;
use crate::cache::Cache;
use crate::config::profile::Profiles;
use crate::config::toml_file::suggest;
use crate::config::{Config, ConfigError, catalogue};
use crate::model::{Finding, Report, RuleSummary, SCHEMA, Shard, SkillReport, digest};
use crate::redact::Redactor;
use crate::review::Reviews;
use crate::rules::library;
use crate::run::Event;
use crate::run::logs::{self, Logs};
use crate::{parse, rules, score, source};

/// Why a scan could not begin. What goes wrong later is in the report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScanError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot scan {path}: {source}. Give a skill's folder, or a folder that holds skills.")]
    Path { path: PathBuf, source: std::io::Error },
    #[error("cannot write the report to {path}: {source}. Choose another folder with --out.")]
    Out { path: PathBuf, source: std::io::Error },
    #[error("{0}")]
    Usage(String),
    #[error("interrupted before the scan began")]
    Interrupted,
}

/// Runs `work` on threads whose stacks are deep enough for any source that we parse.
pub fn with_workers<T: Send>(jobs: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = |stack: usize| rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(stack).build();
    // A limit on address space may refuse the large stacks. Smaller ones hold only smaller sources.
    let built = [0, 3, 6].into_iter().find_map(|halvings| Some((pool(parse::STACK_BYTES >> halvings).ok()?, halvings)));
    parse::script::shrink_limit(built.as_ref().map_or(9, |(_, halvings)| *halvings));
    match built {
        Some((pool, _)) => pool.install(work),
        None => work(),
    }
}

/// Scans, and writes the logs of the runs below `options.out`. `tell` hears of the progress.
pub fn scan(options: &Options, tell: &(dyn Fn(Event) + Sync)) -> Result<Report, ScanError> {
    with_workers(options.jobs.min(options::cores()), || scan_here(options, tell))
}

fn scan_here(given: &Options, tell: &dyn Fn(Event)) -> Result<Report, ScanError> {
    let (clock, started) = (Instant::now(), jiff::Timestamp::now());
    let cache = Cache(&given.cache);
    let lease = (!given.static_only || given.paths.iter().any(|path| source::is_source(path))).then(|| cache.lease());
    let (mut options, sources) = gather::sources(given)?;
    let Survey { root, config, found, plugins, mut notices } = Survey::of(&options)?;
    options.hosts = config.selected_hosts().into();
    let agency = agency(&options)?;
    let reviews = if options.third_party { Reviews::default() } else { Reviews::find(&root)? };
    let unwritable = |source| ScanError::Out { path: given.out.clone(), source };
    options.out = std::fs::create_dir_all(&given.out).and_then(|()| given.out.canonicalize()).map_err(unwritable)?;
    if !options.static_only && logs::hides_a_skill(&options.out) {
        return Err(unwritable(std::io::Error::other("it holds files of a skill, which the cases would then not see")));
    }
    let (changed, options) = (gather::changed_files(&options, &root)?, &options);

    if options
        .changed_files
        .as_ref()
        .is_some_and(|files| !files.is_empty() && files.iter().all(|file| file.symlink_metadata().is_err()))
    {
        notices.push(
            "None of the changed files exists, so they count as deleted. Their paths count from the current folder."
                .into(),
        );
    }

    let examiner = Examiner { config: &config, options, changed: changed.as_ref(), checks: rules::CHECKS };
    let paths = plugins::skill_paths(&found);
    let mut plugins: Vec<_> = plugins
        .par_iter()
        .filter(|_| !options.is_stopped())
        .filter_map(|it| examiner.examine_plugin(it, &paths))
        .collect();
    let mut skills: Vec<_> =
        found.into_par_iter().filter(|_| !options.is_stopped()).filter_map(|found| examiner.examine(found)).collect();
    let mut settings = settings::describe(given, options, &config, &root, sources);
    settings.skills_found = skills.len();
    let library_findings = look_across(&mut skills, options, &config);
    select(&mut skills, &plugins, options)?;
    settings.shard = options.shard.map(|(index, count)| take_shard(&mut skills, &mut plugins, index, count));

    let logs = options
        .logs
        .as_ref()
        .map_or_else(|| Logs::start(&options.out), |apart| Ok(Logs::apart(&options.out, apart)))
        .map_err(unwritable)?;
    let all = skills.iter_mut().chain(plugins.iter_mut().map(|plugin| &mut plugin.parts)).collect();
    let execution = execute::all(all, options, || runner(options, &config, logs, agency.clone()), tell);
    let agent = agency.map(|agency| agency.report());
    notices.extend(
        agent
            .iter()
            .flat_map(|agent| &agent.stopped)
            .map(|reason| format!("Prompt cases were stopped, and no skill is blamed for it: {reason}.")),
    );
    notices.extend(execution.notices);
    settings.sandbox = execution.backend.map(|backend| backend.to_string());
    settings.inherited_variables = execution.backend.map(|_| settings::inherited_names(&config)).unwrap_or_default();

    let (redactor, mut faults) = (Redactor::of_host(), execution.faults);
    faults.extend(skills.iter_mut().flat_map(|skill| std::mem::take(&mut skill.faults)));
    faults.extend(plugins.iter_mut().flat_map(|plugin| std::mem::take(&mut plugin.parts.faults)));
    let plugins: Vec<_> = plugins.into_iter().map(|plugin| plugin.finish(&config, &redactor, &reviews)).collect();
    let of_plugins: Vec<_> = plugins.iter().map(|plugin| plugin.as_skill()).collect();
    let skills: Vec<SkillReport> =
        skills.into_par_iter().map(|skill| skill.finish(&config, &redactor, &reviews)).collect();
    // Where another scan is using the cache, the last one to end prunes it.
    if lease.map(drop).is_some() && !options.is_stopped() {
        _ = cache.prune(config.permissions().cache_limit());
    }
    let profiles = (!options.static_only || !config.profiles.is_empty()).then(|| Profiles::new(&config.profiles));
    logs::commit(&options.out, crate::store::REPORT).map_err(unwritable)?;
    Ok(Report {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").into(),
        started: started.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        seconds: (clock.elapsed().as_secs_f64() * 100.0).round() / 100.0,
        interrupted: options.is_stopped(),
        settings,
        notices,
        rules: summaries(skills.iter().chain(&of_plugins).flat_map(|skill| &skill.findings).chain(&library_findings)),
        capability_map: score::capabilities::map(&skills),
        self_check: self_check::of(
            &skills.iter().chain(&of_plugins).collect::<Vec<_>>(),
            profiles.as_ref(),
            execution.canaries,
            faults,
        ),
        agent,
        comparison: None,
        history: Vec::new(),
        library_findings,
        plugins,
        skills,
    })
}

/// Gives each skill its collisions, and returns the findings that are no one skill's. Every skill counts here,
/// selected or not.
fn look_across(skills: &mut [Examined], options: &Options, config: &Config) -> Vec<Finding> {
    let listings: Vec<_> = skills.iter_mut().filter_map(|skill| skill.listing.take()).collect();
    let mut collisions = library::collisions(&listings, &options.hosts);
    let mut counts = HashMap::<String, usize>::new();
    skills
        .iter()
        .flat_map(|skill| &skill.report.likeness)
        .for_each(|mark| *counts.entry(mark.clone()).or_default() += 1);
    for skill in skills {
        // Text that several skills share tells none of them apart.
        skill.report.likeness.retain(|mark| counts[mark] == 1);
        skill.report.findings.extend(collisions.remove(&skill.report.path));
    }
    let mut findings = library::overflows(&listings, &options.hosts, config);
    findings.retain_mut(|finding| {
        finding.fingerprint = finding.fingerprint_in("");
        config.severity(finding, &[]).map(|severity| finding.severity = severity).is_some()
    });
    findings
}

fn select(skills: &mut Vec<Examined>, plugins: &[ExaminedPlugin], options: &Options) -> Result<(), ScanError> {
    let is_known = |name: &&String| {
        skills.iter().any(|skill| options::names(name, &skill.aliases))
            || plugins.iter().any(|plugin| plugin.is_called(name))
    };
    if let Some(unknown) =
        options.skills.iter().find(|name| !is_known(name)).filter(|_| !skills.is_empty() && !options.is_stopped())
    {
        let remedy = suggest(unknown, skills.iter().map(|skill| skill.report.name.as_str()));
        return Err(ScanError::Usage(format!("there is no skill `{unknown}`. {remedy}")));
    }
    skills.retain(|skill| skill.is_selected);
    if options.cases.is_empty() || skills.is_empty() && plugins.is_empty() {
        return Ok(());
    }
    let all = || skills.iter().chain(plugins.iter().map(|plugin| &plugin.parts));
    let planned: Vec<_> = all().flat_map(|skill| &skill.work).flat_map(|work| work.1.cases()).collect();
    let listed: Vec<_> = all().flat_map(|skill| &skill.report.cases).map(|case| case.id.as_str()).collect();
    Selection::of(options).check(&planned, &listed)
}

/// Skills with something to run are dealt out apart from the others, so that the shards take about as long.
fn take_shard(skills: &mut Vec<Examined>, plugins: &mut Vec<ExaminedPlugin>, index: usize, count: usize) -> Shard {
    let library = digest(skills.iter().flat_map(|skill| [&skill.report.path, &skill.report.content_hash]), 16);
    let mut dealt = [0, 0];
    let mut is_dealt = |skill: &Examined| {
        let turn = &mut dealt[usize::from(skill.work.is_some())];
        *turn += 1;
        (*turn - 1) % count.max(1) + 1 == index
    };
    skills.retain(&mut is_dealt);
    plugins.retain(|plugin| is_dealt(&plugin.parts));
    Shard { index, count, library }
}

fn summaries<'a>(findings: impl Iterator<Item = &'a Finding>) -> BTreeMap<String, RuleSummary> {
    let ids: BTreeSet<_> = findings.map(|finding| &finding.rule).collect();
    ids.into_iter().map(|id| (id.clone(), catalogue::rule(id).summary())).collect()
}
