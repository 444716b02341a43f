//! What a derived case's run was seen to lack, and the same case with that added.

use std::rc::Rc;

use super::run::CapturedRun;
use super::{CaseRunner, SandboxRuns};
use crate::blame::notes::Notes;
use crate::blame::{Judgement, gist_of};
use crate::cases::inputs::is_output;
use crate::cases::{Case, mend};
use crate::model::{Blame, Cause, ControlChange, Input, Lack, Reason, Substitute};
use crate::parse::text::has_word;
use crate::parse::{path, pattern};
use crate::redact::is_secret_name;
use crate::run::sandbox::SandboxSetup;

const MAX_LACKS: usize = 24;

pub struct Mending {
    lacks: Vec<Lack>,
    mended: Case,
}

impl CaseRunner<'_> {
    /// `None` where the case is not mended, or nothing more can be made up.
    pub(super) fn mending(&self, setup: &SandboxSetup, run: &CapturedRun) -> Option<Mending> {
        if self.record.lacks.len() >= self.case.origin.policy().mendings {
            return None;
        }
        let lacks = setup.plain_data(self.lacks(setup, run));
        Some(Mending { mended: mend::mended(self.skill, &self.case, &lacks)?, lacks })
    }

    pub(super) fn mend(&mut self, Mending { lacks, mended }: Mending, made: &SandboxRuns) -> std::io::Result<()> {
        tracing::debug!(skill = self.skill.found.path, case = mended.id, ?lacks, "runs again with more");
        self.record_control(ControlChange::BeforeMending, made)?;
        self.record.lacks.push(lacks);
        self.case = Rc::new(mended);
        Ok(())
    }

    /// The likeliest cause first.
    fn lacks(&self, setup: &SandboxSetup, captured: &CapturedRun) -> Vec<Lack> {
        let (notes, text) = (&captured.notes, &captured.text);
        let has_failed = captured.run.exit_code != Some(0);
        let crash = captured.crash(self.skill, setup);
        let told = notes.errors.iter().rev().filter(|raised| has_failed || text.contains(&raised.message));
        let mut lacks: Vec<_> = told.filter_map(|raised| raised.lack.clone()).take(3).collect();

        let complaint = crash.as_ref().map_or(text, |crash| &crash.summary);
        lacks.extend(has_failed.then(|| self.unmade_folder(setup, notes, complaint)).flatten());

        let unset = setup.unset(self.skill, &self.case);
        let read = crate::run::sandbox::variables::read_by(self.skill, &self.case);
        let is_needed = |name: &&String| {
            has_word(text, name)
                || !captured.passed() && is_secret_name(name) && read.iter().any(|used| used.name == **name)
        };
        lacks.extend(unset.iter().filter(is_needed).map(|name| Lack::Variable { name: name.clone() }));
        lacks.extend(self.unanswered(captured).into_iter().map(|url| Lack::Reply { url }));
        lacks.extend(setup.programs_named_missing(text).map(|name| Lack::Program { name }));
        lacks.extend(text.contains("ot a git repository").then_some(Lack::Repository));
        lacks.extend(notes.lacks.iter().cloned());
        let reads_stdin = self.case.code(self.skill).iter().any(|script| script.facts.reads_stdin);
        if reads_stdin && self.case.stdin.is_empty() && notes.read.is_empty() {
            lacks.push(Lack::Content { input: Input::Stdin, format: None });
        }
        // With a stand-in for its own interpreter, no line of the script would run.
        let launchers: Vec<_> = self.case.command.split_whitespace().take_while(|word| !word.contains('.')).collect();
        let shebang =
            self.case.code(self.skill).first().and_then(|script| script.source.strip_prefix("#!")?.lines().next());
        let starts_it = |name: &str| launchers.contains(&name) || shebang.is_some_and(|line| has_word(line, name));
        lacks.retain(|lack| !matches!(lack, Lack::Program { name } if starts_it(name)));
        let mut seen = std::collections::BTreeSet::new();
        lacks.retain(|lack| seen.len() < MAX_LACKS && seen.insert(lack.clone()));

        let site = crash.as_ref().and_then(|crash| crash.site.as_ref()).map(|site| (site.file.clone(), site.line));
        let (script, line) = site.or(notes.stopped_at.clone()).unzip();
        let said = crash.map(|crash| crash.summary).or_else(|| gist_of(text));
        lacks.extend(said.filter(|_| !captured.passed()).map(|said| Lack::Refused { said, script, line }));
        lacks
    }

    /// The folder of a file that it could not create, where the command names that as a place for output.
    fn unmade_folder(&self, setup: &SandboxSetup, notes: &Notes, complaint: &str) -> Option<Lack> {
        let refused =
            pattern!(r"[Nn]o such file or directory(?::|, open) '([^']+)'|: ([^:\n]+): No such file or directory");
        let found = refused.captures(complaint)?;
        let file = setup.short_path(found.get(1).or(found.get(2))?.as_str());
        let folder = path::parent(&file);
        let words: Vec<_> = self.case.command.split([' ', '=', '\'']).filter(|word| !word.is_empty()).collect();
        let follows_a_flag = |pair: &[&str]| is_output(pair[0]) && path::join("", pair[1]) == folder;
        let is_named = self.case.outputs.iter().any(|made| *made == file || made.trim_end_matches('/') == folder)
            || words.windows(2).any(follows_a_flag);
        let was_read = notes.lacks.contains(&Lack::File { path: file.clone() });
        let is_there = folder.is_empty() || self.skill.files.has_folder(folder);
        (is_named && !was_read && !is_there).then(|| Lack::Folder { path: folder.into() })
    }

    /// The addresses that it asked in vain, where a mock could answer them.
    fn unanswered(&self, CapturedRun { run, notes, .. }: &CapturedRun) -> Vec<String> {
        if !self.runner.isolation.backend.has_own_network() {
            return Vec::new();
        }
        let host_of =
            |url: &str| url::Url::parse(url).ok()?.host_str().map(|host| host.replace("127.0.0.1", "localhost"));
        let address = |host: &String| {
            let asked = notes.urls.iter().find(|url| host_of(url).as_ref() == Some(host));
            asked.cloned().or_else(|| host.contains('.').then(|| format!("https://{host}/")))
        };
        let unmatched =
            run.requests.iter().filter(|request| request.status.is_none()).map(|request| request.url.clone());
        run.blocked_hosts.iter().filter_map(address).chain(unmatched).collect()
    }

    /// A case that fails with a substitute may need no more than the real thing.
    pub(super) fn after_mending(&self, judgement: Judgement) -> Judgement {
        let substitutes = self.case.substitutes();
        let cause = match substitutes.first() {
            _ if judgement.blame != Blame::Undetermined || self.case.origin.policy().mendings == 0 => return judgement,
            None => return judgement,
            Some(Substitute::Program { .. }) => Cause::Program,
            Some(Substitute::Key { .. }) => Cause::Variable,
            Some(Substitute::Reply { .. }) => Cause::Network,
        };
        let Judgement { mut evidence, .. } = judgement;
        if evidence.failure.is_some() {
            evidence.reason = Reason::Substituted { substitutes };
        }
        Judgement { blame: Blame::Environment, cause, evidence }
    }
}
