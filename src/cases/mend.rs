//! Gives a derived case what its last run was seen to lack.

use super::Case;
use crate::blame::Inputs;
use crate::config::health::StandIn;
use crate::model::Lack;
use crate::skill::Skill;

pub const DUMMY: &str = "skillpulse-dummy-value";

/// The case with more to work on, or `None` where nothing more can be made up. The same arguments always give the same
/// case, so that `repro` can build it again from a report.
pub fn mended(_skill: &Skill, case: &Case, lacks: &[Lack]) -> Option<Case> {
    let mut mended = Case { inputs: Inputs::MadeUp, ..case.clone() };
    for lack in lacks {
        match lack {
            Lack::Variable { name } if !case.dummies.contains_key(name) => {
                mended.dummies.insert(name.clone(), DUMMY.into());
            }
            Lack::Program { name } if case.stand_ins.iter().all(|known| known.program != *name) => {
                mended.stand_ins.push(StandIn { program: name.clone(), ..StandIn::default() });
            }
            _ => {}
        }
    }
    (mended.dummies != case.dummies || mended.stand_ins.len() > case.stand_ins.len()).then_some(mended)
}
