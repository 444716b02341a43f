//! What one script and its skill say of that script's inputs. Each part is read when it is first asked for.

use std::cell::OnceCell;

use super::data::shown::{self, Shown};
use super::usage::{self, Example};
use crate::model::AccessKind;
use crate::parse::shape::{self, Access, Flow, Shape, Source, Use};
use crate::skill::{Script, Skill};

pub struct Study<'s> {
    pub skill: &'s Skill,
    pub script: &'s Script,
    source: OnceCell<String>,
    shown: OnceCell<Vec<Shown>>,
    examples: OnceCell<Vec<Example>>,
}

impl<'s> Study<'s> {
    pub fn new(skill: &'s Skill, script: &'s Script) -> Self {
        let (source, shown, examples) = Default::default();
        Self { skill, script, source, shown, examples }
    }

    pub fn flow(&self) -> &Flow {
        self.script.flow.get_or_init(|| {
            let code = self.skill.closure(self.script);
            let files: Vec<_> = code.iter().map(|script| (script.path.as_str(), script.source.as_str())).collect();
            shape::analyse(self.script.language, &files)
        })
    }

    /// The script's source, with that of the modules that it imports.
    pub fn source(&self) -> &str {
        self.source.get_or_init(|| self.skill.closure(self.script).iter().map(|own| own.source.as_str()).collect())
    }

    pub fn shown(&self) -> &[Shown] {
        self.shown.get_or_init(|| shown::all(self.skill, self.script))
    }

    pub fn examples(&self) -> &[Example] {
        self.examples.get_or_init(|| usage::examples(self.script))
    }

    pub fn runs(&self, program: &str) -> bool {
        let mut actions = self.skill.closure(self.script).into_iter().flat_map(|script| &script.facts.actions);
        actions.any(|action| action.kind == AccessKind::Program && action.subject == program)
    }

    /// Each use of a path, with that path.
    pub fn paths(&self) -> impl Iterator<Item = (&str, &Use)> {
        self.flow().uses.iter().filter_map(|own| match &own.source {
            Source::File(path) => Some((path.as_str(), own)),
            _ => None,
        })
    }

    /// The format and the fullest shape in which the script parses a source that `fits`.
    pub fn parsed(&self, fits: impl Fn(&Source) -> bool) -> Option<(&'static str, &Shape)> {
        let formats = self.flow().uses.iter().filter(|own| fits(&own.source)).filter_map(|own| match own.access {
            Access::Read(Some(format)) => Some((format, &own.shape)),
            _ => None,
        });
        formats.rev().max_by_key(|(format, shape)| (shape.size(), *format == "json"))
    }

    /// The shape of a source that `fits`, or else of one in this format whose origin the analysis lost.
    pub fn shape(&self, format: &str, fits: impl Fn(&Source) -> bool) -> Shape {
        let is_table = |format: &str| matches!(format, "csv" | "tsv" | "xlsx");
        let fullest = |fits: &dyn Fn(&Source) -> bool| {
            let is_alike =
                |own: &&Use| matches!(own.access, Access::Read(Some(own)) if is_table(own) == is_table(format));
            let all = self.flow().uses.iter().filter(|own| fits(&own.source)).filter(is_alike);
            all.max_by_key(|own| (own.shape.size(), own.access == Access::Read(Some("json")))).map(|own| &own.shape)
        };
        let is_lost = |source: &Source| match source {
            Source::File(path) | Source::Program(path) => path == shape::ANY,
            _ => *source == Source::Unknown,
        };
        let known = fullest(&fits).or_else(|| self.parsed(&fits).map(|(_, shape)| shape));
        known.or_else(|| fullest(&is_lost)).cloned().unwrap_or_default()
    }
}
