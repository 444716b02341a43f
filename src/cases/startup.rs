//! One case for each entry point: does it start?

use std::sync::Arc;

use super::{Case, launch};
use crate::model::Origin;
use crate::skill::{Needs, Script, Skill};

pub fn case(skill: &Skill, script: &Script, needs: Arc<Needs>) -> Case {
    Case::new(skill, Origin::Startup, Some(script), format!("{} --help", launch::command(skill, script)), needs)
}
