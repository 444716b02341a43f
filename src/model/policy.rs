//! How the cases of each origin are run, judged and scored. A new origin is one row here.

use super::Origin;

/// What a failure must show before it is the skill's fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Burden {
    /// Nothing more: the author has said that it passes, so only evidence against the machine or the case excuses it.
    Promised,
    /// A crash while the script loads or builds its help.
    Starts,
    /// A crash that its input does not explain, or the refusal of a command that the documents give.
    Works,
    /// Any crash, or a hang. A refusal is a pass.
    Survives,
    /// A programming error in the code under test.
    Tested,
    /// That the host cannot start it, or a crash on what the host always gives it. A hook's refusal is a pass.
    Hosted,
    /// The rules for conversations.
    Answers,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Policy {
    /// How often it runs in one sandbox.
    pub runs: usize,
    pub burden: Burden,
    /// Whether its output is a product, which a profile judges.
    pub has_product: bool,
    /// Whether it is given what a run showed it to lack, and how often at most.
    pub mendings: usize,
    /// Whether it tries what may well be refused, so that only its successes and its crashes count.
    pub explores: bool,
    /// Whether its passing can show that the skill does its job.
    pub can_prove: bool,
    /// Whether the skill's author wrote it down with an id, so that it is the same case from one version to the next.
    pub is_named: bool,
}

const PLAIN: Policy = Policy {
    runs: 1,
    burden: Burden::Works,
    has_product: false,
    mendings: 0,
    explores: false,
    can_prove: true,
    is_named: false,
};

impl Origin {
    pub(crate) const fn policy(self) -> Policy {
        match self {
            Self::Declared => Policy { runs: 3, burden: Burden::Promised, has_product: true, is_named: true, ..PLAIN },
            Self::Startup => Policy { burden: Burden::Starts, can_prove: false, ..PLAIN },
            Self::Documented => Policy { has_product: true, mendings: 6, ..PLAIN },
            Self::Sweep => Policy { has_product: true, mendings: 4, explores: true, ..PLAIN },
            Self::Tests => Policy { burden: Burden::Tested, ..PLAIN },
            Self::Boundary => Policy { burden: Burden::Survives, explores: true, ..PLAIN },
            Self::Eval => Policy { burden: Burden::Answers, has_product: true, is_named: true, ..PLAIN },
            Self::Hook | Self::Server => Policy { burden: Burden::Hosted, can_prove: false, ..PLAIN },
            Self::Host => Policy { burden: Burden::Answers, can_prove: false, ..PLAIN },
            Self::Example => Policy { burden: Burden::Tested, can_prove: false, ..PLAIN },
        }
    }
}

impl Policy {
    pub fn is_promised(self) -> bool {
        self.burden == Burden::Promised
    }

    /// Whether a run is stopped early once it only waits for clients or for the network.
    pub fn is_impatient(self) -> bool {
        matches!(self.burden, Burden::Starts | Burden::Hosted | Burden::Works)
    }
}
