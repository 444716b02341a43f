//! What the sandbox withheld from a case, as facts for blame.

use std::path::{Path, PathBuf};

use crate::cases::Case;
use crate::model::{AccessKind, Run};
use crate::parse::pattern;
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

    /// The programs that the script starts or looks for, and that are not on the case's search path.
    pub fn missing_programs(&self, skill: &Skill, case: &Case) -> Vec<String> {
        let looks_for = pattern!(r#"(?:which\(['"]|command -v )([\w.+-]+)"#);
        let scripts = case.code(skill);
        let started = scripts
            .iter()
            .flat_map(|script| &script.facts.actions)
            .filter(|action| action.kind == AccessKind::Program)
            .map(|action| action.subject.as_str());
        let names = started.chain(
            scripts
                .iter()
                .flat_map(|script| looks_for.captures_iter(&script.source).map(|found| found.extract::<1>().1[0])),
        );
        let on_host = |folder: &Path| {
            self.view
                .shown
                .iter()
                .find_map(|(source, target)| Some(source.join(folder.strip_prefix(target).ok()?)))
                .unwrap_or(folder.into())
        };
        let folders: Vec<_> = self
            .variables
            .get("PATH")
            .iter()
            .flat_map(|path| path.split(':'))
            .map(|folder| on_host(Path::new(folder)))
            .collect();
        let is_missing = |name: &&str| {
            name.starts_with(char::is_alphanumeric)
                && !name.contains('.')
                && *name != "uv"
                && folders.iter().all(|folder| !folder.join(name).exists())
        };
        names.filter(is_missing).map(String::from).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// What a weaker sandbox kept from a run. One that does not tell is taken to have kept what the code reaches for.
    pub fn withheld(&self, skill: &Skill, case: &Case, run: &Run) -> Option<String> {
        let backend = self.view.backend;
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
            Some(what) => Some(format!("the {backend} sandbox denied it {what}")),
            None => Some(format!(
                "its code has `{}`, which the {backend} sandbox denies unseen",
                self.is_blind.then(suspected)??
            )),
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
