//! The skill's own tests, a case for each file.

use std::sync::Arc;

use super::{Case, launch, quote};
use crate::model::Origin;
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::path;
use crate::parse::script::Language;
use crate::skill::{Role, Script, Skill};

pub fn cases(skill: &Skill) -> Vec<Case> {
    skill.scripts.iter().filter(|script| script.role == Role::Test).filter_map(|script| case(skill, script)).collect()
}

fn case(skill: &Skill, script: &Script) -> Option<Case> {
    let (file, source, mut needs) = (quote(&script.path), &script.source, launch::needs(skill, &[script]));
    // Tests load the code under test in ways that imports do not show.
    let under_test: Vec<_> =
        skill.scripts.iter().filter(|other| other.is_live() && source.contains(path::stem(&other.path))).collect();
    let more = skill.needs(&under_test);
    needs.packages.extend(more.packages);
    needs.dispensable.extend(more.dispensable);
    needs.undeclared.retain(|import| import.module != "pytest");
    let command = match script.language {
        Language::Python if !source.contains("def test") => return None,
        Language::Python if source.contains("TestCase") && !source.contains("pytest") => {
            let folder = Some(path::parent(&script.path)).filter(|folder| !folder.is_empty()).unwrap_or(".");
            format!("python -m unittest discover -s {} -p {}", quote(folder), quote(path::file_name(&script.path)))
        }
        Language::Python => {
            needs.packages.extend(Requirement::named(Ecosystem::Python, "pytest"));
            format!("python -m pytest -q --tb=native -p no:cacheprovider {file}")
        }
        _ if source.contains("bun:test") => format!("bun test ./{file}"),
        Language::JavaScript | Language::TypeScript if source.contains("node:test") => {
            format!("{} --test {file}", launch::program(skill, script))
        }
        _ => return None,
    };
    Some(Case::new(skill, Origin::Tests, Some(script), command, Arc::new(needs)))
}
