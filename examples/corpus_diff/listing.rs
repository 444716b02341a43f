//! The changes, grouped so that those with one cause stand together.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    SelfCheck,
    Skills,
    Verdicts,
    Scores,
    Findings,
    Cases,
}

impl Section {
    fn title(self) -> &'static str {
        match self {
            Self::SelfCheck => "Self-check",
            Self::Skills => "Skills",
            Self::Verdicts => "Verdicts",
            Self::Scores => "Scores",
            Self::Findings => "Findings",
            Self::Cases => "Cases",
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// The lines of each section, by the kind of change.
    sections: BTreeMap<Section, BTreeMap<String, Vec<String>>>,
    pub skills_compared: usize,
    pub cases_compared: usize,
}

impl Listing {
    pub fn add(&mut self, section: Section, kind: String, line: &str) {
        // Commands and evidence come from the skill, and may hold line ends and escape codes.
        let line = line.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        self.sections.entry(section).or_default().entry(kind).or_default().push(line);
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (section, kinds) in &self.sections {
            for (kind, lines) in kinds {
                writeln!(out, "## {}: {kind} ({})", section.title(), lines.len())?;
                lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
                writeln!(out)?;
            }
        }
        writeln!(
            out,
            "## Totals\nSkills compared: {}. Cases compared: {}.",
            self.skills_compared, self.cases_compared
        )?;
        for (section, kinds) in &self.sections {
            writeln!(out, "{}: {} changed", section.title(), kinds.values().map(Vec::len).sum::<usize>())?;
            kinds.iter().try_for_each(|(kind, lines)| writeln!(out, "{:>7}  {kind}", lines.len()))?;
        }
        if self.is_empty() { writeln!(out, "Nothing changed.") } else { Ok(()) }
    }
}
