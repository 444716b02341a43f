//! What the sandbox withheld from a case, as facts for blame.

use std::path::{Path, PathBuf};

use crate::cases::Case;
use crate::config::symptoms::Symptom;
use crate::model::{AccessKind, Reason, Run};
use crate::parse::pattern;
use crate::run::case::run::CapturedRun;
use crate::run::sandbox::SandboxSetup;
use crate::run::sandbox::variables::read_by;
use crate::sandbox::view::is_private;
use crate::skill::Skill;

impl SandboxSetup {
    fn has(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|value| !value.is_empty())
    }

    /// The variables that the script reads or the skill declares, and that the case did not have.
    pub fn unset(&self, skill: &Skill, case: &Case) -> Vec<String> {
        let read = read_by(skill, case);
        let has_default = |name: &String| {
            read.iter().any(|used| used.name == *name) && read.iter().all(|used| used.name != *name || used.has_default)
        };
        let names = read.iter().map(|used| &used.name).chain(&skill.declarations().variables);
        let mut unset: Vec<_> = names
            .filter(|name| !self.has(name) && !has_default(name) && !case.command.contains(&format!("{name}=")))
            .cloned()
            .collect();
        unset.sort();
        unset.dedup();
        unset
    }

    /// Whether this is a program's name, and no program of that name is on the case's search path.
    pub fn lacks_program(&self, name: &str) -> bool {
        let on_host = |folder: &Path| {
            let mut shown = self.view.shown.iter();
            shown
                .find_map(|(source, target)| Some(source.join(folder.strip_prefix(target).ok()?)))
                .unwrap_or(folder.into())
        };
        let mut folders = self.variables.get("PATH").into_iter().flat_map(|path| path.split(':'));
        pattern!(r"^[A-Za-z0-9][\w.+-]*$").is_match(name)
            && self.own_programs.iter().all(|own| own != name)
            && folders.all(|folder| !on_host(Path::new(folder)).join(name).exists())
    }

    /// The programs that the skill says it needs, and that are not here.
    pub fn unmet_programs(&self, skill: &Skill, case: &Case) -> Vec<String> {
        let (stated, scripts) = (skill.stated(), case.code(skill));
        // `compatibility` is prose, so a word of it is a program only if the code starts one of that name.
        let actions = scripts.iter().flat_map(|script| &script.facts.actions);
        let in_prose = actions.filter(|action| action.kind == AccessKind::Program).map(|action| &action.subject);
        let in_prose = in_prose.filter(|name| crate::parse::text::has_word(&stated.compatibility, name));
        let mut groups = stated.programs.iter().map(Vec::as_slice).chain(in_prose.map(std::slice::from_ref));
        groups.find(|group| group.iter().all(|name| self.lacks_program(name))).unwrap_or_default().to_vec()
    }

    /// The program that a text says is missing. Only a control run can tell whether it is one.
    pub fn programs_named_missing(&self, text: &str) -> impl Iterator<Item = String> {
        let by_a_shell = |line: &str| pattern!(r"sh: |line \d+: |: \d+: |ENOENT|env: ").is_match(line);
        let seen =
            Symptom::Program.find(text).filter(|seen| by_a_shell(&seen.line) && self.lacks_program(&seen.subject));
        seen.map(|seen| seen.subject).into_iter()
    }

    /// The absent programs that a run was seen or says to look for; with `suspects_code`, those that its code names too.
    pub fn missing_programs(&self, skill: &Skill, case: &Case, run: &CapturedRun, suspects_code: bool) -> Vec<String> {
        let looks_for = pattern!(r#"(?:which\(['"]|command -v )([\w.+-]+)"#);
        let scripts = if suspects_code { case.code(skill) } else { Vec::new() };
        let actions = scripts.iter().flat_map(|script| &script.facts.actions);
        let started = actions.filter(|action| action.kind == AccessKind::Program).map(|action| action.subject.clone());
        let sought =
            scripts.iter().flat_map(|script| looks_for.captures_iter(&script.source).map(|found| found[1].to_owned()));
        let named = Symptom::Program.find(&run.text).map(|seen| seen.subject);
        let names = started
            .chain(sought)
            .filter(|name| !name.contains('.'))
            .chain(named)
            .chain(run.notes.missing_programs().cloned());
        names.filter(|name| self.lacks_program(name)).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// What a weaker sandbox kept from a run. One that does not tell is taken to have kept what the code reaches for.
    pub fn withheld(&self, skill: &Skill, case: &Case, run: &Run) -> Option<Reason> {
        let backend = self.view.backend.to_string();
        let reaches_out = |text: &str| {
            pattern!(r"/tmp\b|/dev/shm|https?://|\bsocket\b|\bmultiprocessing\b")
                .find(text)
                .map(|found| found.as_str().to_owned())
        };
        let suspected = || {
            case.code(skill)
                .iter()
                .find_map(|script| reaches_out(&script.source))
                .or_else(|| reaches_out(&case.command))
        };
        match run.denied.first() {
            Some(what) => Some(Reason::Denied { backend, what: what.clone() }),
            None => Some(Reason::MayBeDenied { backend, what: self.is_blind.then(suspected)?? }),
        }
    }

    /// A path that exists on this machine, that the case reaches for, and that it could not see.
    pub fn hidden_path(&self, skill: &Skill, case: &Case, text: &str) -> Option<String> {
        if !self.view.is_confined() {
            return None;
        }
        let scripts = case.code(skill);
        let literals =
            scripts.iter().flat_map(|script| &script.facts.absolute_paths).filter(|literal| !literal.overridable);
        // What lies in the host's /tmp under a name that the script also uses is most likely its own output.
        let literals = literals
            .map(|literal| literal.path.as_str())
            .filter(|path| !path.starts_with("/tmp/") || text.contains(path));
        let values =
            read_by(skill, case).into_iter().filter_map(|used| self.variables.get(&used.name)).map(String::as_str);
        let path_like = pattern!(r#"(?:^|[\s'"=(])((?:~|\.\.)?/[^\s'":,)]+)"#);
        let said =
            text.lines().filter(|line| !pattern!(r#"^\s+(File "|at )"#).is_match(line)).chain([case.command.as_str()]);
        let said = said.flat_map(|line| path_like.captures_iter(line).map(|found| found.extract::<1>().1[0]));
        let outside = said.take(200).chain(values).chain(literals).find(|path| self.withholds(skill, path));
        let mut left_out = skill
            .files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|file| is_private(Path::new(file)) && !file.ends_with(".git"));
        let is_used = |file: &&str| {
            scripts.iter().any(|script| {
                script.source.contains(crate::parse::path::file_name(file)) || script.source.contains("dotenv")
            })
        };
        outside.or_else(|| left_out.find(is_used)).map(|path| self.plain(path))
    }

    fn withholds(&self, skill: &Skill, written: &str) -> bool {
        let (view, path) = (&self.view, Path::new(written));
        let in_home =
            path.strip_prefix("~").or(path.strip_prefix(&view.home)).ok().filter(|rest| !rest.as_os_str().is_empty());
        let above_library = skill.found.place.library.as_deref().unwrap_or(&skill.found.dir).parent();
        let on_host: Option<PathBuf> = match (in_home, path.strip_prefix(&view.libraries)) {
            (Some(rest), _) => std::env::home_dir().map(|home| home.join(rest)),
            (_, Ok(rest)) => above_library.map(|above| above.join(rest)),
            _ if path.starts_with("..") => Some(skill.found.dir.join(path)),
            _ => return path.is_absolute() && view.hides(path),
        };
        let is_unseen = |real: PathBuf| {
            view.inside(&real).is_none_or(|inside| {
                view.hidden.iter().any(|hidden| inside.starts_with(hidden) || real.starts_with(hidden))
            })
        };
        on_host.and_then(|path| path.canonicalize().ok()).is_some_and(is_unseen)
    }

    /// A path as the case saw it, counted from the skill's copy or from `~/`.
    pub fn short_path(&self, file: &str) -> String {
        let below = |top: &Path| Path::new(file).strip_prefix(top).ok().map(Path::to_string_lossy);
        match (below(&self.view.skill), below(&self.view.home)) {
            (Some(rest), _) => crate::parse::path::join("", &rest),
            (_, Some(rest)) => format!("~/{rest}"),
            _ if file.starts_with('/') => file.into(),
            _ => crate::parse::path::join("", file),
        }
    }

    /// Data in which every text is fit for a report.
    pub fn plain_data<T: serde::Serialize + serde::de::DeserializeOwned>(&self, data: T) -> T {
        crate::redact::in_texts(data, &|text| *text = self.plain(text))
    }

    /// Text fit for a report: masked, and the same from one sandbox to the next.
    pub fn plain(&self, text: &str) -> String {
        let view = &self.view;
        let mut plain = text.replace(&format!("{}/", view.skill.display()), "");
        for (folder, name) in [(&view.home, "~"), (&view.temp, "$TMPDIR")] {
            plain = plain.replace(&*folder.to_string_lossy(), name);
        }
        view.scratch.iter().for_each(|scratch| plain = plain.replace(&*scratch.to_string_lossy(), ""));
        self.redactor.mask(&mut plain);
        plain.replace(&self.label, "CASE")
    }
}
