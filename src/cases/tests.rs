//! The skill's own tests, a case for each file.

use std::sync::Arc;

use super::{Case, launch};
use crate::model::Origin;
use crate::parse::manifest::Requirement;
use crate::parse::path;
use crate::skill::{Role, Script, Skill};

pub fn cases(skill: &Skill) -> Vec<Case> {
    skill.scripts.iter().filter(|script| script.role == Role::Test).filter_map(|script| case(skill, script)).collect()
}

fn case(skill: &Skill, script: &Script) -> Option<Case> {
    let run = script.language.toolchain().tests(script.code(), &launch::usage(skill, script)).ok()?;
    let (source, mut needs) = (&script.source, launch::needs(skill, &[script]));
    // Tests load the code under test in ways that imports do not show.
    let under_test: Vec<_> =
        skill.scripts.iter().filter(|other| other.is_live() && source.contains(path::stem(&other.path))).collect();
    let more = skill.needs(&under_test);
    needs.packages.extend(more.packages);
    needs.dispensable.extend(more.dispensable);
    needs.undeclared.retain(|import| import.module != "pytest");
    let runner = script.ecosystem().zip(run.runner);
    needs.packages.extend(runner.and_then(|(ecosystem, name)| Requirement::named(ecosystem, name)));
    Some(Case::new(skill, Origin::Tests, Some(script), launch::line(&run.words), Arc::new(needs)))
}
