//! The labelled inputs of a trigger test, and the rivals against which each is tried.

use std::collections::HashSet;
use std::path::Path;

use crate::model::Choice;
use crate::parse::evals::{Check, Eval, EvalFile, Label};
use crate::skill::place::Listed;
use crate::skill::{Skill, read_text};

pub struct Input<'a> {
    /// The skill that should load, or that should stay out.
    pub skill: &'a Skill,
    pub eval: Eval,
    pub file: String,
    /// `Own`, `NotOwn` or `NoSkill`.
    pub label: Label,
}

impl Input<'_> {
    pub fn choice(&self, loaded: &[String]) -> Choice {
        let is_fine = |name: &String| *name == self.skill.name || self.eval.acceptable.contains(name);
        match self.label {
            Label::Own if loaded.iter().any(is_fine) => Choice::Hit,
            Label::Own if loaded.is_empty() => Choice::Miss,
            Label::Own => Choice::WrongSkill,
            Label::NoSkill if !loaded.is_empty() => Choice::FalsePositive,
            _ if loaded.contains(&self.skill.name) => Choice::FalsePositive,
            _ => Choice::StayedOut,
        }
    }

    /// The library's other skills, each name once. Of too many, those that share most words with the input or the skill.
    pub fn rivals(&self, skills: &[Skill], most: usize) -> Vec<Listed> {
        let words = |text: &str| -> HashSet<String> {
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3).map(str::to_lowercase).collect()
        };
        let own = Listed::of(self.skill);
        let wanted = words(&format!("{} {} {}", self.eval.prompt, own.name, own.description));
        let mut taken = HashSet::from([own.name.clone(), own.folder().into()]);
        let scanned = skills.iter().filter(|skill| skill.unreadable.is_none()).map(Listed::of);
        let mut rivals: Vec<_> = scanned.chain(self.skill.found.place.skills().iter().cloned()).collect();
        rivals.retain(|rival| {
            let is_new = !taken.contains(&rival.name) && !taken.contains(rival.folder());
            taken.extend([rival.name.clone(), rival.folder().into()]);
            is_new
        });
        if rivals.len() > most {
            rivals.sort_by_cached_key(|rival| {
                std::cmp::Reverse(words(&format!("{} {}", rival.name, rival.description)).intersection(&wanted).count())
            });
        }
        rivals.truncate(most);
        rivals
    }
}

/// `owner` is the skill whose file it is. An input for no skill in particular counts for the first.
fn place<'a>(
    eval: &Eval,
    file: &str,
    owner: Option<&'a Skill>,
    skills: &'a [Skill],
) -> Result<Option<Input<'a>>, String> {
    let activated = eval.checks.iter().find_map(|check| {
        if let Check::SkillActivated(name) = check { Some(Label::Skill(name.clone())) } else { None }
    });
    let at = format!("{file}:{}", eval.line);
    let unowned = || format!("{at}: `should_trigger` needs a skill to speak of. Name one with --skill");
    let (skill, label) = match Some(eval.label.clone()).filter(|label| *label != Label::Unlabelled).or(activated) {
        None | Some(Label::Unlabelled) => return Ok(None),
        Some(Label::Skill(name)) => {
            let meant = owner
                .filter(|owner| owner.is_meant_by(&name))
                .or_else(|| skills.iter().find(|skill| skill.is_called(&name)));
            (meant.ok_or(format!("{at}: the expected skill `{name}` is not among those scanned"))?, Label::Own)
        }
        // In a skill's own file, a null says that this skill is not the one; a neighbour may well be.
        Some(Label::NoSkill) => owner
            .map(|owner| (owner, Label::NotOwn))
            .or(skills.first().map(|first| (first, Label::NoSkill)))
            .ok_or_else(unowned)?,
        Some(label) => (owner.ok_or_else(unowned)?, label),
    };
    Ok(Some(Input { skill, eval: eval.clone(), file: file.into(), label }))
}

/// The inputs of the selected skills' own files, and a line for each that cannot be used.
pub fn of_skills<'a>(skills: &'a [Skill], selected: &[&'a Skill]) -> (Vec<Input<'a>>, Vec<String>) {
    let (mut inputs, mut notices) = (Vec::new(), Vec::new());
    for (skill, evals) in selected.iter().flat_map(|skill| skill.evals.iter().map(move |evals| (*skill, evals))) {
        let file = crate::parse::path::join(&skill.found.path, &evals.path);
        notices.extend(
            evals
                .file
                .flaws
                .iter()
                .filter(|flaw| !flaw.is_advice)
                .map(|flaw| format!("{file}:{}: {}.", flaw.line, flaw.message)),
        );
        for eval in evals.file.evals.iter().filter(|eval| !eval.disabled) {
            match place(eval, &file, Some(skill), skills) {
                Ok(input) => inputs.extend(input),
                Err(reason) => notices.push(format!("{reason}, so that input is left out.")),
            }
        }
    }
    (inputs, notices)
}

/// The inputs of a list that the user named.
pub fn of_file<'a>(path: &Path, skills: &'a [Skill], selected: &[&'a Skill]) -> Result<Vec<Input<'a>>, String> {
    let file = path.to_string_lossy();
    let (text, _) = read_text(path).map_err(|error| format!("cannot read {file}: {error}. Check the path"))?;
    let list =
        EvalFile::parse(&format!("triggers.{}", crate::parse::path::extension(&file)), &text).unwrap_or_default();
    if let Some(flaw) = list.flaws.iter().find(|flaw| !flaw.is_advice) {
        return Err(format!("{file}:{}: {}. {}", flaw.line, flaw.message, flaw.remedy.trim_end_matches('.')));
    }
    let real = path.canonicalize().unwrap_or_default();
    let holder = || skills.iter().rfind(|skill| real.starts_with(&skill.found.dir));
    let owner = if let [only] = selected { Some(*only) } else { holder() };
    let owner_of = |eval: &Eval| owner.filter(|_| eval.label != Label::NoSkill);
    list.evals.iter().filter_map(|eval| place(eval, &file, owner_of(eval), skills).transpose()).collect()
}
