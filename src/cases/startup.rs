//! One case for each entry point: does it start?

use std::sync::Arc;

use super::{Case, launch};
use crate::model::Origin;
use crate::skill::{Needs, Script, Skill};
use crate::wording::toolchain::has_to_be_built;

pub fn case(skill: &Skill, script: &Script, needs: Arc<Needs>) -> Case {
    let command = format!("{} --help", launch::command(skill, script));
    let unusable = launch::try_program(skill, script).err().map(|_| has_to_be_built(script.language.name()));
    Case { unusable, ..Case::new(skill, Origin::Startup, Some(script), command, needs) }
}
