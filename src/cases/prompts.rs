//! Cases for an agent: the prompts of `health.toml`, those of eval files, and the probe of a host.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Case, launch};
use crate::config::health::{DeclaredCase, Expect, ExpectedFile};
use crate::config::profile;
use crate::config::prompt::Reply;
use crate::model::{Mode, Origin, Tier, counted};
use crate::parse::evals::{Check, Eval, Label};
use crate::parse::path;
use crate::parse::script::Need;
use crate::skill::{Evals, Inventory, Needs, Skill, read_bytes};

/// For a whole conversation.
pub const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_INPUTS: usize = 200;

#[derive(Debug, Clone)]
pub struct Prompt {
    pub mode: Mode,
    pub replies: Vec<Reply>,
    pub runs: Option<usize>,
    pub threshold: Option<f64>,
    /// The folders of other skills to install beside it.
    pub companions: Vec<PathBuf>,
    /// Hardware that its file asks for.
    pub platforms: Vec<String>,
    /// Checks that cannot be made.
    pub skipped_checks: Vec<String>,
    /// Whether the sandbox holds nothing of the skill's folder or its library.
    pub is_bare: bool,
}

impl Prompt {
    pub fn new(mode: Mode) -> Self {
        let (replies, companions, platforms, skipped_checks) = Default::default();
        Self {
            mode,
            replies,
            runs: None,
            threshold: None,
            companions,
            platforms,
            skipped_checks,
            is_bare: mode == Mode::Offered,
        }
    }

    pub(super) fn declared(declared: &DeclaredCase) -> Self {
        let mode = match declared.expect.loads {
            _ if !declared.replies.is_empty() => Mode::Scripted,
            Some(false) => Mode::Offered,
            _ => Mode::Called,
        };
        Self {
            replies: declared.replies.clone(),
            runs: declared.runs,
            threshold: declared.threshold,
            ..Self::new(mode)
        }
    }
}

/// The model may run any script, and would install what one turned out to lack.
pub(super) fn needs(skill: &Skill) -> Needs {
    let mut needs = launch::needs(skill, &skill.entry_points().collect::<Vec<_>>());
    needs.packages.extend(needs.missing_packages(Need::Later));
    needs.dispensable =
        needs.packages.iter().filter(|package| !needs.from_manifest.contains(package)).cloned().collect();
    needs
}

/// A prompt that is no case of the skill's author, and needs no packages.
pub fn bare_case(skill: &Skill, id: &str, text: &str, prompt: Prompt) -> Case {
    Case {
        id: id.into(),
        cold_timeout: TIMEOUT,
        prompt: Some(prompt),
        ..Case::new(skill, Origin::Host, None, text.into(), Arc::default())
    }
}

pub fn host_probe(skill: &Skill) -> Case {
    bare_case(
        skill,
        "host:load",
        "Say whether these arguments arrive.",
        Prompt { runs: Some(1), ..Prompt::new(Mode::Probe) },
    )
}

/// The files at or below `real`, under the name that the case gives. A prompt often names one without its folder.
pub(super) fn inputs(skill: &Skill, named: &str, real: &Path) -> Vec<(String, Vec<u8>)> {
    let named =
        Some(path::join("", named)).filter(|name| !path::leaves_root(name)).unwrap_or(path::file_name(named).into());
    let below: Vec<_> =
        Inventory::of(real).own().take(MAX_INPUTS).map(|file| (format!("{named}/{file}"), real.join(file))).collect();
    let mut files = Vec::new();
    for (name, file) in
        below.into_iter().chain([(named, real.into())]).filter(|(_, file)| skill.found.place.holds(file))
    {
        let Some(content) = read_bytes(&file).ok().filter(|_| !crate::sandbox::view::is_private(&file)) else {
            continue;
        };
        let short = Some(path::file_name(&name)).filter(|short| *short != name && skill.files.get(short).is_none());
        files.extend(short.map(|short| (short.to_owned(), content.clone())));
        files.push((name, content));
    }
    files
}

/// With `to_run`, each has its packages and its input files.
pub(super) fn from_evals(skill: &Skill, to_run: bool) -> Vec<Case> {
    if skill.evals.is_empty() {
        return Vec::new();
    }
    let needs = Arc::new(if to_run { needs(skill) } else { Needs::default() });
    let mut cases = Vec::new();
    for (index, evals) in skill.evals.iter().enumerate() {
        let stem = path::stem(&evals.path);
        let is_first = skill.evals[..index].iter().all(|earlier| path::stem(&earlier.path) != stem);
        let prefix = match stem {
            "evals" if is_first => "eval".into(),
            _ => format!("eval:{}", if is_first { stem } else { &evals.path }),
        };
        for eval in evals.file.evals.iter().filter(|eval| !eval.disabled) {
            let mut case = Case { id: format!("{prefix}:{}", eval.id), ..eval_case(skill, evals, eval, needs.clone()) };
            let promotes = |id: &String| id == "*" || *id == case.id || *id == eval.id;
            if skill.health.evals.core.iter().any(promotes) && case.mode() != Some(Mode::TriggerOnly) {
                case.tier = Tier::Core;
            }
            if to_run {
                supply(skill, evals, eval, &mut case);
            }
            cases.push(case);
        }
    }
    cases
}

/// A case that lists no files gets all of `evals/files`.
fn supply(skill: &Skill, evals: &Evals, eval: &Eval, case: &mut Case) {
    for input in eval.files.as_deref().unwrap_or(&["evals/files".into()]) {
        match skill.eval_input(evals, input) {
            Some(real) => case.files.extend(inputs(skill, input, &real)),
            None if eval.files.is_some() => case.unusable = Some(format!("its input `{input}` is not there")),
            None => {}
        }
    }
}

fn eval_case(skill: &Skill, evals: &Evals, eval: &Eval, needs: Arc<Needs>) -> Case {
    let (mut expect, mut skipped_checks, mut activates) = (Expect::default(), Vec::new(), false);
    for check in eval.checks.iter().cloned() {
        match check {
            Check::Prose(text) => expect.judge.push(text),
            Check::Contains(text) => expect.contains.push(text),
            Check::NotContains(text) => expect.not_contains.push(text),
            Check::Matches(source) => expect.matches.push(source),
            Check::NotMatches(source) => expect.not_matches.push(source),
            Check::File(path, contains) => expect.writes.push(ExpectedFile { path, contains }),
            Check::SkillActivated(name) if skill.is_meant_by(&name) => activates = true,
            Check::SkillActivated(name) => {
                skipped_checks.push(format!("skill_activated `{name}`, which `skillpulse triggers` measures"))
            }
            Check::Unknown(kind) => skipped_checks.push(kind),
        }
    }
    let has_checks = activates || !expect.judge.is_empty() || expect.has_typed_checks();
    let mode = match skill.label_of(eval) {
        Label::NoSkill | Label::NotOwn => Mode::Offered,
        Label::Own | Label::Unlabelled if has_checks => Mode::Called,
        _ => Mode::TriggerOnly,
    };
    if mode == Mode::Offered {
        let count = eval.checks.len();
        skipped_checks = Vec::from_iter((count > 0).then(|| {
            format!("{} of the answer, which is not the skill's where it stays out", counted(count, "check"))
        }));
        expect = Expect { loads: Some(false), ..Expect::default() };
    }
    let others = eval.companions.iter().filter(|name| !skill.is_called(name));
    let prompt = Prompt {
        runs: skill.health.evals.runs,
        threshold: skill.health.evals.threshold,
        companions: others.filter_map(|name| skill.found.place.skill_called(&skill.found.dir, name)).collect(),
        platforms: eval.platforms.clone(),
        skipped_checks,
        ..Prompt::new(mode)
    };
    Case {
        source: Some((evals.path.clone(), eval.line)),
        cold_timeout: eval.timeout.map_or(TIMEOUT, Duration::from_secs_f64),
        profile: skill.health.profile.clone().unwrap_or(profile::DEFAULT.into()),
        expect,
        prompt: Some(prompt),
        ..Case::new(skill, Origin::Eval, None, eval.prompt.clone(), needs)
    }
}
