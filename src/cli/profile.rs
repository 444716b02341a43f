//! `skillpulse profile`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::skills::for_each_skill;
use super::{Exit, Failure, Outcome, blind, one_word_of, print, usage};
use crate::agent::provider::Provider;
use crate::cases::{Case, Plan};
use crate::config::agents::AgentOptions;
use crate::config::health::Expect;
use crate::config::profile::{self, Profile, Profiles};
use crate::config::toml_file::suggest;
use crate::model::{Agent, Mode, Origin};
use crate::output::{self, Product};
use crate::render::text::{inert, one_line};
use crate::scan::{Options, Survey};

/// List the output profiles, or test that a check tells good output from bad
#[derive(Args)]
#[command(after_help = "Examples:
  skillpulse profile test
  skillpulse profile test story --good real.md --bad truncated.md")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// The library or skill whose profiles and cases count
    #[arg(long, value_name = "PATH", default_value = ".", global = true)]
    library: PathBuf,
    /// More settings
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// The shipped profiles, and your own
    List,
    /// Does each check accept its good sample and reject its bad one? Exits with 1 if not
    Test {
        /// A profile, or SKILL:CASE for a case's `expect` [default: all that have samples]
        name: Option<String>,
        /// An output that it must accept, in place of its own sample
        #[arg(long, value_name = "FILE", requires = "name")]
        good: Option<PathBuf>,
        /// An output that it must reject, in place of its own sample
        #[arg(long, value_name = "FILE", requires = "name")]
        bad: Option<PathBuf>,
        /// Have a model that sees only SKILL.md write both samples, for each skill that names a profile or has cases
        #[arg(long, requires = "model", conflicts_with_all = ["good", "bad"])]
        blind: bool,
        /// The model for --blind
        #[arg(long, value_name = "NAME", requires = "blind")]
        model: Option<String>,
        /// Its OpenAI-compatible endpoint [default: OpenAI's]
        #[arg(long, value_name = "URL", requires = "blind")]
        endpoint: Option<String>,
        /// The variable that holds its key [default: OPENAI_API_KEY]
        #[arg(long, value_name = "NAME", requires = "blind")]
        key_env: Option<String>,
        /// Whose protocol the endpoint speaks
        #[arg(long, requires = "blind", default_value = "openai", value_parser = one_word_of!(Agent))]
        agent: Agent,
    },
}

/// A profile, or a case's `expect` with its profile.
struct Check<'a> {
    name: String,
    profile: Result<&'a Profile, String>,
    case: Option<&'a Case>,
    /// The good one and the bad one.
    samples: [Option<Vec<u8>>; 2],
}

impl Check<'_> {
    /// A sample is stdout alone, so what a case expects of stderr, files and requests is left aside.
    fn problems(&self, profile: &Profile, stdout: &[u8]) -> Vec<String> {
        let product = Product { stdout, ..Product::default() };
        let of_stdout = |case: &Case| Expect {
            files: Vec::new(),
            writes: Vec::new(),
            requests: Vec::new(),
            stderr: Default::default(),
            ..case.expect.clone()
        };
        let broken = self
            .case
            .and_then(|case| output::broken_expectation(&of_stdout(case), case.schema.as_ref(), product))
            .map(|unmet| unmet.to_string());
        broken.into_iter().chain(output::judge(profile, product).problems).collect()
    }

    fn verdict(&self) -> Result<&'static str, String> {
        let profile = self.profile.clone().map_err(|error| format!("invalid: {error}"))?;
        let [good, bad] =
            self.samples.each_ref().map(|sample| sample.as_ref().map(|stdout| self.problems(profile, stdout)));
        let too_strict = good
            .as_ref()
            .filter(|problems| !problems.is_empty())
            .map(|problems| format!("too strict: it rejects the good sample, because {}", problems.join("; ")));
        let too_lax = bad
            .as_ref()
            .filter(|problems| problems.is_empty())
            .map(|_| format!("too lax: the bad sample passes every check ({})", self.checks(profile).join(", ")));
        match (too_strict.into_iter().chain(too_lax).reduce(|a, b| format!("{a}. Also {b}")), good, bad) {
            (Some(flaw), ..) => Err(flaw),
            (_, Some(_), Some(_)) => Ok("ok"),
            (_, Some(_), None) => Ok("not too strict; add a `bad` sample to test whether it is too lax"),
            (_, None, Some(_)) => Ok("not too lax; add a `good` sample to test whether it is too strict"),
            (_, None, None) => Ok("untested: give it `good` and `bad` samples"),
        }
    }

    /// Prints its verdict, and says whether it is sound.
    fn show(&self) -> bool {
        let verdict = self.verdict();
        super::tell(&format!(
            "{:18} {}\n",
            one_line(&self.name),
            one_line(verdict.as_deref().unwrap_or_else(|flaw| flaw))
        ));
        verdict.is_ok()
    }

    fn checks(&self, profile: &Profile) -> Vec<String> {
        let own = self.case.map(|case| [&case.expect.contains, &case.expect.not_contains, &case.expect.select]);
        let mut checks = vec!["not empty".to_owned(), "no error report".into()];
        for lists in own.into_iter().chain([[&profile.contains, &profile.not_contains, &profile.select]]) {
            let named = ["contains", "not_contains", "select"].into_iter().zip(lists);
            checks.extend(named.flat_map(|(key, list)| list.iter().map(move |text| format!("{key} `{text}`"))));
        }
        checks.extend(profile.structure.iter().map(|structure| format!("structure {structure}")));
        checks.extend(profile.sections.iter().map(|section| format!("section {}", section.name)));
        checks.extend(
            (profile.json_schema.is_some() || self.case.is_some_and(|case| case.schema.is_some()))
                .then(|| "json_schema".into()),
        );
        checks
    }
}

fn read_sample(file: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = std::fs::read(file)
        .map_err(|error| usage(format!("cannot read the sample {}: {error}. Check the path.", file.display())))?;
    // A shell on Windows saves what it redirects as UTF-16.
    Ok(if encoding_rs::Encoding::for_bom(&bytes).is_some() {
        crate::parse::text::decode(bytes).0.into()
    } else {
        bytes
    })
}

fn find<'p>(profiles: &'p Profiles, name: &str) -> Result<&'p Profile, String> {
    profiles
        .get(name)
        .map_or(Err(format!("there is no profile `{name}`")), |found| found.as_ref().map_err(Clone::clone))
}

/// `name` is a skill, SKILL:CASE, or a profile that skills name.
fn test_blind(options: &Options, profiles: &Profiles, name: Option<&str>, agent: &AgentOptions) -> Outcome {
    let skills = for_each_skill(options, |skill, _| {
        (skill.name.clone(), skill.entry().text.clone(), skill.health.profile.clone(), Plan::outline(skill).single)
    })?;
    let mut checks = Vec::new();
    for (skill, text, profile, cases) in &skills {
        let cases: Vec<_> = cases
            .iter()
            .filter(|case| case.origin == Origin::Declared && case.mode().is_none_or(|mode| mode == Mode::Called))
            .collect();
        let own = profile.as_deref().or(name.map(|_| profile::DEFAULT)).filter(|_| cases.is_empty());
        let of_cases =
            cases.into_iter().map(|case| (format!("{skill}:{}", case.id), case.profile.as_str(), Some(case)));
        for (label, profile, case) in of_cases.chain(own.map(|profile| (skill.clone(), profile, None))) {
            if name.is_none_or(|name| [skill, &label, profile].contains(&name)) {
                checks
                    .push((text, Check { name: label, profile: find(profiles, profile), case, samples: [None, None] }));
            }
        }
    }
    if checks.is_empty() {
        return Err(usage(
            "no skill was found that names a profile or has a case. Name a skill, and give its folder with --library.",
        ));
    }
    let provider = Provider::for_model(agent).map_err(|reason| usage(format!("{reason}.")))?;
    let mut exit = Exit::Finished;
    for (text, check) in checks {
        let asked = async { Ok(blind::samples(&provider, text, check.case.map(|case| case.command.as_str())).await) };
        let samples =
            crate::scan::until_stopped(asked, options)?.ok_or(Failure(Exit::Interrupted, "interrupted".into()))??;
        let check = Check { samples: samples.clone().map(|sample| Some(sample.into())), ..check };
        if !check.show() {
            exit = Exit::GateFailed;
            // The model's sample may be what is wrong, and only a reader can tell.
            ["good", "bad"]
                .iter()
                .zip(samples)
                .for_each(|(kind, sample)| print(&format!("--- the model's {kind} sample\n{}\n", inert(&sample))));
        }
    }
    Ok(exit)
}

fn test(options: &Options, profiles: &Profiles, name: Option<&str>, given: [Option<PathBuf>; 2]) -> Outcome {
    let cases =
        for_each_skill(options, |skill, _| (skill.name.clone(), Plan::outline(skill).single)).unwrap_or_default();
    let find = |name: &str| find(profiles, name);
    let samples = |good: &Option<String>, bad: &Option<String>| [good, bad].map(|sample| sample.clone().map(Vec::from));
    let mut checks = Vec::new();
    for (name, profile) in profiles.iter() {
        checks.push(Check {
            name: name.clone(),
            profile: find(name),
            case: None,
            samples: profile.as_ref().map(|own| samples(&own.good, &own.bad)).unwrap_or_default(),
        });
    }
    for (skill, case) in cases.iter().flat_map(|(skill, cases)| cases.iter().map(move |case| (skill, case))) {
        checks.push(Check {
            name: format!("{skill}:{}", case.id),
            profile: find(&case.profile),
            case: Some(case),
            samples: samples(&case.expect.good, &case.expect.bad),
        });
    }
    if let Some(unknown) = name.filter(|name| checks.iter().all(|check| check.name != *name)) {
        return Err(usage(format!(
            "there is no profile or case `{unknown}`. {}",
            suggest(unknown, checks.iter().map(|check| check.name.as_str()))
        )));
    }
    checks
        .retain(|check| name.map_or(check.case.is_none() || check.samples != [None, None], |name| name == check.name));
    let mut exit = Exit::Finished;
    for mut check in checks {
        for (sample, file) in check.samples.iter_mut().zip(&given) {
            *sample = file.as_deref().map(read_sample).transpose()?.or(sample.take());
        }
        if !check.show() {
            exit = Exit::GateFailed;
        }
    }
    Ok(exit)
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = Options { paths: vec![arguments.library], config: arguments.config, ..Options::default() };
    let profiles = Profiles::new(&Survey::settings(&options)?.profiles);
    if let Action::Test { name, good, bad, model, endpoint, key_env, agent, .. } = arguments.action {
        if model.is_some() {
            return test_blind(
                &options,
                &profiles,
                name.as_deref(),
                &AgentOptions { model, endpoint, key_env, ..AgentOptions::new(agent) },
            );
        }
        return test(&options, &profiles, name.as_deref(), [good, bad]);
    }
    for (name, profile) in profiles.iter() {
        let description =
            profile.as_ref().map_or_else(|error| format!("invalid: {error}"), |profile| profile.description.clone());
        super::tell(&format!("{:18} {}\n", one_line(name), one_line(&description)));
    }
    Ok(Exit::Finished)
}
