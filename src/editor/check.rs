//! The static findings of the one skill or plugin that holds a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::model::Finding;
use crate::repair::{self, Offer};
use crate::rules::library::{self, Listing};
use crate::rules::{self, Context, Findings};
use crate::scan::{Options, ScanError, Survey, findings_of_plugins};
use crate::skill::place::{Listed, is_too_wide};
use crate::skill::{Found, Skill, discover, plugin};

/// The folder whose findings are worked out together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Skill(PathBuf),
    Plugin(PathBuf),
}

/// Its findings' files count from the unit's folder.
#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub offers: Vec<Offer>,
}

impl Unit {
    /// A manifest belongs to its plugin. Any other file belongs to the nearest skill, or else the nearest plugin.
    pub fn of(file: &Path) -> Vec<Self> {
        let folders = || file.ancestors().skip(1).take_while(|folder| !is_too_wide(folder));
        let skill = folders().find(|folder| discover::is_skill(folder));
        let plugin = plugin::marked_by(file).or_else(|| folders().find(|folder| plugin::is_marked(folder)));
        let plugin = plugin.filter(|plugin| skill.is_none_or(|skill| plugin.starts_with(skill)));
        skill.map(|it| Self::Skill(it.into())).into_iter().chain(plugin.map(|it| Self::Plugin(it.into()))).collect()
    }

    pub fn folder(&self) -> &Path {
        let (Self::Skill(folder) | Self::Plugin(folder)) = self;
        folder
    }
}

/// Keeps what lies around a skill, which typing in that skill does not change.
pub struct Checker {
    options: Options,
    surroundings: HashMap<PathBuf, (Config, Option<Found>)>,
    /// The skills of a folder.
    neighbours: HashMap<PathBuf, Vec<Listed>>,
}

impl Checker {
    pub fn new(options: Options) -> Self {
        Self {
            options: Options { static_only: true, ..options },
            surroundings: HashMap::new(),
            neighbours: HashMap::new(),
        }
    }

    pub fn forget_surroundings(&mut self) {
        self.surroundings.clear();
    }

    /// Reads the names of the skills beside one, if that is still to do. A folder may hold thousands, so this waits for a pause.
    pub fn meet_neighbours(&mut self, unit: &Unit) -> bool {
        let Some(shelf) = unit.folder().parent().filter(|shelf| !self.neighbours.contains_key(*shelf)) else {
            return false;
        };
        let folders = shelf.read_dir().into_iter().flatten().flatten();
        self.neighbours.insert(shelf.into(), folders.filter_map(|entry| Listed::read(&entry.path())).collect());
        true
    }

    pub fn check(&mut self, unit: &Unit) -> Result<Checked, ScanError> {
        let options = Options { paths: vec![unit.folder().into()], ..self.options.clone() };
        let Unit::Skill(folder) = unit else { return of_plugin(&options) };
        if !self.surroundings.contains_key(folder) {
            let (config, found) = Survey::of_skill(&options)?;
            self.surroundings.insert(folder.clone(), (config, found));
        }
        let (config, Some(found)) = &self.surroundings[folder] else { return Ok(Checked::default()) };
        let skill = Skill::load(found.clone(), config);
        if config.excludes(&skill.aliases) {
            return Ok(Checked::default());
        }
        let drafts = rules::apply(rules::CHECKS, &Context { skill: &skill, hosts: config.selected_hosts(), config }).0;
        let offers = drafts.0.iter().filter_map(|draft| repair::offer(&skill, config, draft.clone())).collect();
        let mut findings = drafts.quote(&skill);
        findings.extend(self.collision(&skill, config));
        Findings::keep_worst(&mut findings);
        findings.retain_mut(|it| config.severity(it, &skill.aliases).map(|severity| it.severity = severity).is_some());
        Ok(Checked { findings, offers })
    }

    fn collision(&self, skill: &Skill, config: &Config) -> Option<Finding> {
        let beside = self.neighbours.get(skill.found.dir.parent()?)?;
        let rivals = beside.iter().filter(|other| other.name == skill.name && other.dir != skill.found.dir);
        let load = |dir: &Path| {
            let path = dir.file_name()?.to_string_lossy().into_owned();
            Listing::of(&Skill::load(Found { path, dir: dir.into(), ..skill.found.clone() }, config))
        };
        let mut folders: Vec<_> = rivals.map(|other| other.dir.as_path()).chain([skill.found.dir.as_path()]).collect();
        folders.sort();
        let listings: Vec<_> = folders.iter().filter(|_| folders.len() > 1).filter_map(|dir| load(dir)).collect();
        library::collisions(&listings, config.selected_hosts()).remove(skill.found.folder_name())
    }
}

fn of_plugin(options: &Options) -> Result<Checked, ScanError> {
    let mut survey = Survey::of(options)?;
    survey.plugins.retain(|plugin| plugin.dir == survey.root);
    let contents = survey.plugins.iter().filter_map(|plugin| plugin.contents());
    let offers = contents.flat_map(|(skill, _)| repair::from_reading(&skill, &survey.config)).collect();
    Ok(Checked { findings: findings_of_plugins(&survey, options), offers })
}
