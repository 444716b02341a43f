//! What a shell's own complaints prove. It says the same of a slip of the pen as of something that the machine lacks.

use super::{Observations, Step, decided};
use crate::model::{Blame, Cause, Reason};
use crate::parse::{pattern, text};

const EVERYDAY: &str =
    "echo printf grep sort head tail mkdir touch export source exit return local read python python3 node bash";

impl Observations<'_> {
    pub(super) fn unreadable_case(&self) -> Option<Step> {
        let complaint =
            pattern!(r"(?m)^\S*sh: -c: line \d+: ((?:unexpected EOF|syntax error).*)").captures(self.failure.text)?;
        let blame = if self.is_promised() { Blame::Case } else { Blame::Undetermined };
        decided(blame, Cause::Input, Reason::CaseDoesNotParse { said: complaint[1].into() })
    }

    /// A name that no document has, and that is one slip away from one that the script defines or any shell knows.
    pub(super) fn misspelling(&self) -> Option<Step> {
        let (skill, source) = (self.setting.skill, &self.setting.script?.source);
        let complaint =
            pattern!(r"(?m)line \d+: (\w{4,}): (command not found|unbound variable)$").captures(self.failure.text)?;
        let (line, [name, kind]) = complaint.extract();
        let definition = if kind == "unbound variable" {
            pattern!(r"(?m)^\s*(?:local |export )?(\w+)=")
        } else {
            pattern!(r"(?m)^\s*(?:function )?(\w+) *\(\)")
        };
        let mut own = definition.captures_iter(source).map(|found| found.extract::<1>().1[0]);
        // A wrapper is often named almost as the program or the variable that it wraps.
        let slips = |known: &&str| {
            strsim::damerau_levenshtein(name, known) == 1
                && !known.contains(name)
                && !name.contains(known)
                && known.len() > 5
        };
        let swaps =
            |known: &&str| strsim::damerau_levenshtein(name, known) == 1 && strsim::levenshtein(name, known) == 2;
        let meant = own.find(slips).or_else(|| EVERYDAY.split(' ').find(swaps))?;
        let is_slip = text::has_word(source, name) && !skill.declarations().declares_variable(name);
        is_slip
            .then(|| decided(Blame::Skill, Cause::Crash, Reason::Misspelt { said: line.into(), meant: meant.into() }))?
    }
}
