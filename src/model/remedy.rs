//! From why a case was not judged to what would get it judged.

use super::{Blame, CaseResult, Cause, Reason, Remedy, Substitute};

impl Substitute {
    pub(crate) fn remedy(&self) -> Remedy {
        match self {
            Self::Program { name } => Remedy::InstallProgram { name: name.clone() },
            Self::Key { name } => Remedy::SetVariable { name: name.clone() },
            Self::Reply { url } => mock(url),
        }
    }
}

impl Remedy {
    pub(crate) fn needs_a_case(&self) -> bool {
        matches!(self, Self::DeclareCase | Self::DeclareStdin | Self::NameFolder | Self::MockHost { .. })
    }
}

/// `address` is a host or a URL.
fn mock(address: &str) -> Remedy {
    let host = address.rsplit("://").next().and_then(|rest| rest.split('/').next());
    Remedy::MockHost { host: host.unwrap_or(address).into() }
}

fn for_reason(reason: &Reason) -> Option<Remedy> {
    Some(match reason {
        Reason::Substituted { substitutes } => substitutes.first()?.remedy(),
        Reason::Programs { names } => Remedy::InstallProgram { name: names.join(" or ") },
        Reason::Variables { names } => {
            Remedy::SetVariable { name: Some(names.join(", ")).filter(|all| !all.is_empty())? }
        }
        Reason::Blocked { hosts } => mock(hosts.first()?),
        Reason::Install { problem } | Reason::NotInstalled { problem: Some(problem), .. } => {
            Remedy::MendInstall { problem: problem.clone() }
        }
        Reason::UnknownImport { module } => Remedy::ProvidePackage { name: module.clone() },
        Reason::LeftOut { why } => Remedy::Scan { why: *why },
        Reason::UnusableCase { .. } | Reason::AbortCameLate => Remedy::MendCase,
        Reason::MayNotRead { path } => Remedy::AllowReading { path: path.clone() },
        Reason::FewOpenFiles => Remedy::AllowOpenFiles,
        Reason::NeedsReadersInput => Remedy::TryByHand,
        Reason::Unsafe { .. } => Remedy::UseNamespaces,
        _ => return None,
    })
}

fn for_cause(cause: Cause) -> Remedy {
    match cause {
        Cause::Interpreter => Remedy::NewerPython,
        Cause::Package | Cause::Program | Cause::Device => Remedy::UseOtherMachine,
        Cause::Interactive => Remedy::DeclareStdin,
        Cause::HiddenPath => Remedy::NameFolder,
        Cause::Sandbox => Remedy::UseNamespaces,
        Cause::Timeout | Cause::Resources => Remedy::RaiseLimit,
        Cause::FailingTests => Remedy::ReviewTests,
        Cause::Provider | Cause::Agent | Cause::Judge => Remedy::CheckProvider,
        _ => Remedy::DeclareCase,
    }
}

impl CaseResult {
    /// What would get it judged; `None` for a case that was.
    pub(crate) fn find_remedy(&self) -> Option<Remedy> {
        match self.blame {
            _ if self.judged() => None,
            Some(Blame::Scanner) => Some(Remedy::RunDoctor),
            Some(Blame::Case) => Some(Remedy::MendCase),
            _ => self.reason().and_then(for_reason).or(self.cause.map(for_cause)),
        }
    }
}
