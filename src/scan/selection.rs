//! Which of the planned cases a scan runs.

use super::{Options, ScanError};
use crate::cases::Case;
use crate::config::toml_file::suggest;
use crate::model::{LeftOut, Mode, Origin};

/// The part of the options that leaves cases out.
#[derive(Debug, Clone, Copy)]
pub struct Selection<'a> {
    /// Ids, or their leading parts; empty for all.
    cases: &'a [String],
    has_agent: bool,
    has_model: bool,
}

/// Whether `--case` names this id, or a leading part of it.
fn names(wanted: &str, id: &str) -> bool {
    id.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

/// Whether a case is asked for, or is the one from which a case that is asked for derives.
fn leads_to(wanted: &str, case: &Case) -> bool {
    let script = case.script.as_deref().unwrap_or_default();
    let derived = match case.origin {
        Origin::Startup => vec![format!("sweep:{script}"), format!("boundary:sweep:{script}")],
        // A block runs as a part of its language's check.
        Origin::Example => vec![Origin::Example.to_string()],
        _ => vec![format!("boundary:{}", case.id)],
    };
    names(wanted, &case.id) || derived.iter().any(|id| names(wanted, id) || names(id, wanted))
}

impl<'a> Selection<'a> {
    pub fn of(options: &'a Options) -> Self {
        let agent = options.agent.as_ref().filter(|_| !options.static_only);
        Self {
            cases: &options.cases,
            has_agent: agent.is_some(),
            has_model: agent.is_some_and(|it| it.model.is_some()),
        }
    }

    /// Why a prompt cannot be put.
    pub fn lacks_agent(self, case: &Case) -> Option<LeftOut> {
        match case.mode()? {
            Mode::TriggerOnly => Some(LeftOut::NoCheck),
            Mode::Scripted if !self.has_agent => Some(LeftOut::NoAgent),
            mode if mode.needs_model() && !self.has_model => Some(LeftOut::NoModel),
            _ => None,
        }
    }

    pub fn leaves_out(self, case: &Case) -> Option<LeftOut> {
        let is_selected = self.cases.is_empty() || self.cases.iter().any(|wanted| leads_to(wanted, case));
        if is_selected { self.lacks_agent(case) } else { Some(LeftOut::NotSelected) }
    }

    /// Fails on an id that names none of the cases that are `planned` to run or only `listed`.
    pub fn check(self, planned: &[&Case], listed: &[&str]) -> Result<(), ScanError> {
        let is_known = |wanted: &&String| {
            planned.iter().any(|case| leads_to(wanted, case)) || listed.iter().any(|id| names(wanted, id))
        };
        let Some(unknown) = self.cases.iter().find(|wanted| !is_known(wanted)) else { return Ok(()) };
        let ids = planned.iter().map(|case| case.id.as_str()).chain(listed.iter().copied());
        Err(ScanError::Usage(format!("there is no case `{unknown}`. {}", suggest(unknown, ids))))
    }
}
