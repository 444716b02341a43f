//! What a skill may reach outside its own folder. It is read from the skill's text, and errs towards more.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::resolve::Target;
use super::{Kind, Skill, read_text};
use crate::parse::script::Language;
use crate::parse::{one_of, path, pattern};

const MAX_FILES_FOLLOWED: usize = 100;
const MAX_SETTINGS_BYTES: usize = 64 << 10;
const SETTINGS: &str = "json yaml yml toml ini cfg conf env txt";
/// In a folder above, these bear on every skill that has scripts.
const MANIFESTS: [&str; 3] = ["requirements.txt", "pyproject.toml", "package.json"];

pub fn folded(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    path.components().for_each(|part| if part == Component::ParentDir { _ = folded.pop() } else { folded.push(part) });
    folded
}

/// The words of a text that could name a file or a folder: quoted ones, imports, and any with a slash.
fn path_words(source: &str) -> BTreeSet<String> {
    let word = pattern!(r#"['"]([\w.-]+)['"]|(?m:^\s*(?:from|import) +([\w.]+))|([\w.*-]*(?:/[\w.*-]+)+)"#);
    let mut words = BTreeSet::new();
    for found in word.captures_iter(source) {
        match (found.get(2), found.get(1).or(found.get(3))) {
            (Some(module), _) => words
                .extend(["", ".py"].map(|end| module.as_str().split('.').next().unwrap_or_default().to_owned() + end)),
            (_, Some(text)) => {
                let text = text.as_str().trim_start_matches('/');
                words.insert(
                    text.split_once('*').map_or(text.to_owned(), |(start, _)| format!("{}/*", path::parent(start))),
                );
                words.extend(
                    [".js", ".ts"]
                        .iter()
                        .filter(|_| text.starts_with('.') && path::extension(text).is_empty())
                        .map(|end| format!("{text}{end}")),
                );
            }
            _ => {}
        }
    }
    words
}

/// Whether code that lies so many folders deep in its skill finds a folder above the skill, and keeps it for later.
fn climbs(source: &str, depth: usize) -> bool {
    let way = pattern!(
        r#"parents\[(\d)\]|((?:\.parent\b)+)|((?:dirname[( ]"?(?:\$\(|os\.path\.|path\.)?)+)|((?:\.\.(?:/|['"], *['"]))*\.\.)/?['")\s]"#
    );
    let steps = |found: regex::Captures| match (found.get(1), found.get(4)) {
        (Some(index), _) => index.as_str().parse().unwrap_or(0),
        (_, Some(dots)) if source[..dots.start()].ends_with(['/', '"', '\'', ' ']) => {
            dots.as_str().matches("..").count()
        }
        _ => (found[0].matches(".parent").count() + found[0].matches("dirname").count()).saturating_sub(1),
    };
    // A name that follows at once is spelt out.
    let is_kept = |found: &regex::Captures| !pattern!(r#"\A\s*/\s*['"]"#).is_match(&source[found.get_match().end()..]);
    let searches =
        pattern!(r"--show-toplevel|\bin [\w.()]+\.parents\b|(?i:skill|root|base)\w*(\.parent\b|\}?/\.\.)|PLUGIN_ROOT");
    searches.is_match(source) || way.captures_iter(source).filter(is_kept).any(|found| steps(found) > depth)
}

/// Reports, baselines and locks change with each scan.
pub fn is_skillpulses(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"skillpulse"))
        || path.join("report.json").exists()
}

impl Skill {
    /// Files and folders, whether or not they exist: the skill changes when one of them comes or goes, too.
    pub fn reach_outside(&self) -> BTreeSet<PathBuf> {
        let (dir, place) = (&self.found.dir, &self.found.place);
        let above: Vec<_> = place.above(dir).collect();
        let mut reached = BTreeSet::new();
        let mut note = |from: &Path, word: &str| {
            let target = folded(&from.join(word.trim_end_matches('*')));
            // Naming a folder above is how a path starts. Only a pattern reads all that is in it.
            let is_reach = !target.starts_with(dir)
                && target.starts_with(&place.boundary)
                && (!dir.starts_with(&target) || word.ends_with("../*"));
            (is_reach && reached.insert(target.clone())).then_some(target)
        };
        self.evals.iter().for_each(|evals| _ = note(dir, &evals.path));
        for file in self.files.iter().filter(|file| file.is_link) {
            let link = dir.join(&file.path);
            let target = if file.kind == Kind::Dangling { link.read_link() } else { link.canonicalize() };
            note(&dir.join(path::parent(&file.path)), &target.unwrap_or_default().to_string_lossy());
        }
        for reference in
            self.references.iter().filter(|found| matches!(found.resolved.target, Target::Outside | Target::Unresolved))
        {
            let beside = dir.join(path::parent(&self.documents[reference.document].path));
            [beside.as_path(), dir]
                .into_iter()
                .chain(above.iter().copied())
                .for_each(|from| _ = note(from, &reference.resolved.rest));
        }
        let cases = self
            .health
            .cases
            .iter()
            .flat_map(|case| case.env_overrides.values().chain([&case.run]))
            .chain(self.health.env_overrides.values());
        let mut texts: Vec<_> =
            self.scripts.iter().map(|script| (dir.join(path::parent(&script.path)), script.source.clone())).collect();
        texts.extend(cases.map(|text| (dir.clone(), text.clone())));
        // A path may stand in a file of settings, for a program to read.
        let settings = self
            .files
            .own()
            .filter(|file| !texts.is_empty() && (one_of(path::extension(file), SETTINGS) || !file.contains('.')));
        let settings = settings.filter_map(|file| Some((dir.join(path::parent(file)), self.read(file)?)));
        texts.extend(
            settings.filter(|(_, text)| text.len() < MAX_SETTINGS_BYTES && text.contains("../")).collect::<Vec<_>>(),
        );
        for (folder, name) in
            above.iter().flat_map(|folder| MANIFESTS.map(|name| (folder, name))).filter(|_| !texts.is_empty())
        {
            note(folder, name);
        }
        let depth = |script: &super::Script| script.path.matches('/').count();
        if self.scripts.iter().any(|script| climbs(&script.source, depth(script))) || climbs(&self.health_source, 0) {
            // From there it may build any path. Other skills count only where they are named.
            let beside = above.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
            let is_shared =
                |path: &PathBuf| !path.ends_with(".git") && !is_skillpulses(path) && !path.join(super::ENTRY).exists();
            beside.map(|entry| entry.path()).filter(is_shared).for_each(|path| _ = note(&path, ""));
        }
        let mut followed = 0;
        while let Some((folder, text)) = texts.pop() {
            for word in path_words(&text) {
                let from_above = above.iter().copied().filter(|_| !word.starts_with(".."));
                for target in [folder.as_path(), dir]
                    .into_iter()
                    .chain(from_above)
                    .filter_map(|from| note(from, &word))
                    .collect::<Vec<_>>()
                {
                    if Language::of_path(&target.to_string_lossy()).is_some()
                        && followed < MAX_FILES_FOLLOWED
                        && let Ok((source, _)) = read_text(&target)
                    {
                        followed += 1;
                        texts.push((target.with_file_name("."), source));
                    }
                }
            }
        }
        reached
    }

    /// Whether any of its files could lead a case to another skill.
    pub fn may_look_around(&self) -> bool {
        let leads_up = pattern!(r#"(?i)(?:^|[^.])\.\.(?:[^.]|$)|parent|dirname|pardir|split|PLUGIN_ROOT|%/"#);
        let may_lead_up = |file: &super::File| match path::extension(&file.path) {
            _ if file.is_link => true,
            _ if file.kind != Kind::File => false,
            "md" => self.read(&file.path).is_none_or(|text| text.contains("../") || text.contains("PLUGIN_ROOT")),
            _ => self.read(&file.path).is_none_or(|text| leads_up.is_match(&text)),
        };
        // The library's settings may give it cases too.
        let has_outer_cases = self.health_source.is_empty() && !self.health.cases.is_empty();
        *self.looks_around.get_or_init(|| {
            has_outer_cases
                || self.files.iter().any(may_lead_up)
                || self.reach_outside().iter().any(|path| path.exists())
        })
    }

    /// Whether a change to one of these files, given by their real paths, may change the skill's result. `used` are those
    /// that its cases were seen to use.
    pub fn is_affected_by(&self, changed: &BTreeSet<PathBuf>, used: &BTreeSet<PathBuf>) -> bool {
        let holds_change =
            |folder: &PathBuf| changed.range(folder.clone()..).next().is_some_and(|file| file.starts_with(folder));
        let is_setting = |file: &PathBuf| {
            file.file_name().is_some_and(|name| {
                name.as_encoded_bytes().starts_with(b"skillpulse") && path::extension(&name.to_string_lossy()) == "toml"
            }) && file.parent().is_some_and(|folder| self.found.dir.starts_with(folder))
        };
        let lies_in_change = |path: &PathBuf| path.ancestors().any(|folder| changed.contains(folder));
        let touches = |path: &PathBuf| holds_change(path) || lies_in_change(path);
        let is_its_manifest =
            |file: &PathBuf| super::plugin::marked_by(file).is_some_and(|folder| self.found.dir.starts_with(folder));
        touches(&self.found.dir)
            || changed.iter().any(is_its_manifest)
            || changed.iter().any(is_setting)
            || used.iter().any(touches)
            || self.reach_outside().iter().any(touches)
    }
}
