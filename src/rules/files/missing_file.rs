//! Paths that the skill presents as its own and does not have.
//!
//! Most paths in a skill are something else: an output, an example, a file of the user's project. A path is reported
//! only where its form says that it is bundled and the words around it do not say otherwise.

mod confidence;
mod in_code;
mod owner;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use self::owner::Siblings;
use crate::config::catalogue::{self, Rule};
use crate::model::{Confidence, Severity};
use crate::parse::mention::Setting;
use crate::parse::{one_of, path, pattern, text};
use crate::rules::{Context, Findings};
use crate::skill::resolve::{Base, Target, exists_around, has_placeholder};
use crate::skill::{Document, Invocation, Reference, Skill};

const RULE: &str = "missing-file";
/// Each compares a name with all of the skill's files.
const MAX_SUGGESTIONS: usize = 50;

pub fn check(context: &Context, out: &mut Findings) {
    let skill = context.skill;
    let judge = Judge::new(skill);
    for ((reference, severity), count) in judge.missing().into_iter().zip(0..) {
        let (document, written) = (&skill.documents[reference.document], &reference.mention.path);
        let at = (document.path.as_str(), document.line_at(reference.mention.span.start));
        let in_plugin = in_same_plugin(skill, reference);
        let right = (count < MAX_SUGGESTIONS).then(|| suggestion(skill, reference)).flatten();
        // A run will tell, so a script's new name need not be as close as a suggestion's.
        let rest = &reference.resolved.rest;
        let alike = skill
            .entry_points()
            .map(|script| script.path.as_str())
            .filter(|it| path::extension(it) == path::extension(rest));
        let renamed = (count < MAX_SUGGESTIONS).then(|| text::nearest(rest, alike)).flatten();
        out.add(RULE, written, at, format!("`{written}` is not in the skill"))
            .soften_if(true, severity)
            .confidence(judge.confidence(reference))
            .soften_if(in_plugin.is_some(), Severity::Warning)
            .attempt(rest, right.as_deref().or(renamed))
            .suggest(right.or(in_plugin).as_deref());
    }
    in_code::check(skill, out);
    for case in &skill.health.cases {
        let scripts = case.commands().flat_map(|line| skill.scripts_run_by(line).into_iter().enumerate());
        for (position, (resolved, _)) in scripts {
            let is_set_up = |target: String| resolved.rest == target || path::is_below(&resolved.rest, &target);
            let creates_it = case.commands().flat_map(|line| line.matches(&resolved.rest)).count() > 1
                || case.files.iter().map(|file| file.target()).any(is_set_up)
                // An earlier command of the line may have made the folder, as a scaffolder does.
                || position > 0 && !skill.files.has_folder(path::parent(&resolved.rest));
            if resolved.target == Target::Unresolved
                && resolved.base != Base::Other
                && !creates_it
                && !path::extension(&resolved.rest).is_empty()
            {
                let line = text::line_at(&skill.health_source, skill.health_source.find(&resolved.rest).unwrap_or(0));
                let file =
                    if skill.health_source.is_empty() { &skill.found.entry } else { crate::config::health::FILE };
                let message = format!("the case `{}` runs `{}`, which is not in the skill", case.id, resolved.rest);
                let right = text::nearest(&resolved.rest, skill.files.own());
                out.add(RULE, &resolved.rest, (file, line), message).suggest(right).attempt(&resolved.rest, right);
            }
        }
    }
}

/// The scripts that SKILL.md says to run and that the skill surely lacks.
pub fn missing_scripts(skill: &Skill) -> Vec<String> {
    let judge = Judge::new(skill);
    let sure = judge.missing().into_iter().filter(|(found, severity)| {
        *severity == Severity::Error
            && judge.confidence(found) != Confidence::Doubtful
            && judge.run_by(found).is_some()
            && in_same_plugin(skill, found).is_none()
    });
    sure.map(|(reference, _)| reference.mention.path.clone()).collect()
}

struct Judge<'s> {
    skill: &'s Skill,
    rule: &'static Rule,
    about_a_project: OnceCell<bool>,
    /// The links whose sentences say that the file is to be written, each with its document.
    linked_outputs: OnceCell<BTreeSet<(usize, &'s str)>>,
    siblings: Siblings<'s>,
}

/// The words around a path.
struct Surroundings<'s> {
    before: &'s str,
    after: &'s str,
    /// The line before, where the sentence began on it.
    wrapped: &'s str,
    lead_in: &'s str,
    heading: &'s str,
}

impl<'s> Surroundings<'s> {
    fn of(document: &'s Document, reference: &Reference) -> Self {
        let span = &reference.mention.span;
        let line = text::line_around(&document.text, span.start);
        let before = &document.text[line.start..span.start];
        let after = document.text.get(span.end..line.end).unwrap_or_default();
        let stop = pattern!(r"[a-z`)]{2}[.!?] +[A-Z]|[。；]");
        let starts_line = !stop.is_match(before);
        let above = document.text[..line.start].lines().next_back().unwrap_or_default();
        let goes_on = starts_line
            && above.ends_with(|c: char| c.is_lowercase() || c == ',')
            && !above.starts_with('#')
            && before.trim_start().starts_with(|c: char| c.is_lowercase() || c == '`');
        Self {
            before: stop
                .find_iter(before)
                .last()
                .map_or(before, |end| &before[before.floor_char_boundary(end.end() - 1)..]),
            after: stop
                .find(after)
                .map_or(after, |end| &after[..end.start() + 2 * usize::from(end.as_str().is_ascii())]),
            wrapped: if goes_on { above } else { "" },
            lead_in: if starts_line { document.lead_in(span.start) } else { "" },
            heading: &document.text[reference.mention.heading.clone()],
        }
    }
}

impl<'s> Judge<'s> {
    fn new(skill: &'s Skill) -> Self {
        let (about_a_project, linked_outputs) = Default::default();
        Self { skill, rule: catalogue::rule(RULE), about_a_project, linked_outputs, siblings: Siblings::of(skill) }
    }

    fn missing(&self) -> Vec<(&'s Reference, Severity)> {
        let claims = self.skill.references.iter().filter_map(|reference| Some((reference, self.claim(reference)?)));
        let (explained, mut missing): (Vec<_>, Vec<_>) =
            claims.partition(|(reference, _)| self.is_explained(reference));
        // What one line calls an output or another project's file, another line may just name.
        missing.retain(|(found, _)| {
            let same = |(other, _): &&(&Reference, _)| other.resolved.rest == found.resolved.rest;
            let is_firm = found.mention.setting == Setting::Link || self.rule.words("reading").has(first_folder(found));
            (is_firm || !explained.iter().filter(same).any(|(other, _)| self.is_made(other)))
                && !self.is_made_by_its_name(found)
                && !self.is_elsewhere(found)
                && !self.siblings.show_it_foreign(found)
        });
        missing
    }

    /// Whether a command runs it, or it stands in a list of what the skill holds. `./` says "where you are".
    fn is_claimed(&self, reference: &Reference) -> bool {
        self.run_by(reference).is_some() && !reference.mention.path.starts_with("./") || self.is_listed(reference)
    }

    fn is_listed(&self, reference: &Reference) -> bool {
        let heading = &self.skill.documents[reference.document].text[reference.mention.heading.clone()];
        pattern!("(?i-u)resource|bundled|reference|scripts|assets|templates").is_match(heading)
    }

    fn run_by(&self, reference: &Reference) -> Option<&'s Invocation> {
        self.skill.invocations.iter().filter(|call| call.document == reference.document).find(|call| {
            let (offset, word) = (call.step(self.skill).offset, &call.script_word(self.skill).span);
            (offset + word.start..offset + word.end).contains(&reference.mention.span.start)
        })
    }

    /// How firmly the form of an unresolved path says that it is bundled.
    fn claim(&self, reference: &Reference) -> Option<Severity> {
        let Reference { mention, resolved, .. } = reference;
        let is_link = mention.setting == Setting::Link;
        let lost = resolved.target == Target::Unresolved || is_link && matches!(resolved.target, Target::Displaced(_));
        if !lost
            || resolved.base == Base::Other
            || !is_link && !mention.path.contains('/')
            || has_placeholder(&resolved.rest)
        {
            return None;
        }
        let (folder, files) = (first_folder(reference), &self.skill.files);
        let is_document = path::extension(&resolved.rest) == "md";
        let in_command = matches!(mention.setting, Setting::Shell | Setting::Phrase | Setting::Listing);
        let severity = match resolved.base {
            _ if is_link => Severity::Error,
            _ if mention.setting == Setting::Listing && self.run_by(reference).is_none() => return None,
            Base::Plugin if self.skill.plugin().is_none() => Severity::Warning,
            Base::Skill | Base::Plugin | Base::Installed | Base::Named
                if self.rule.words("bundle").has(folder) || self.rule.words("reading").has(folder) =>
            {
                Severity::Error
            }
            Base::Unstated if folder == ".." && is_document && !in_command => Severity::Warning,
            Base::Unstated if self.rule.words("reading").has(folder) && (is_document || files.has_folder(folder)) => {
                Severity::Error
            }
            Base::Unstated if self.rule.words("bundle").has(folder) => self.bundle_claim(reference, folder)?,
            _ if self.siblings.place_it_in_the_skill(reference) => Severity::Warning,
            _ => return None,
        };
        let document = &self.skill.documents[reference.document];
        let stand_in = path::stem(&resolved.rest)
            .split(['_', '-'])
            .next()
            .is_some_and(|word| self.rule.words("stand_in").has(word));
        let stand_in = stand_in || resolved.rest.contains("path/to") || resolved.rest.to_lowercase().contains("xxx");
        let teaches =
            || self.rule.words("teaching").occur_in(self.skill.frontmatter.text("description").unwrap_or_default());
        let unclaimed = stand_in || reference.document > 0 && document.is_specimen() || !is_link && teaches();
        (!unclaimed).then_some(if reference.document > 0 { Severity::Warning } else { severity })
    }

    /// `scripts/` and `assets/` are folders of most projects too.
    fn bundle_claim(&self, reference: &Reference, folder: &str) -> Option<Severity> {
        let call = self.run_by(reference);
        let has_folder = self.skill.files.has_folder(path::parent(&path::join("", &reference.resolved.rest)));
        let is_code = reference.mention.setting == Setting::Code;
        match call {
            Some(call) if call.folder.is_none() => None,
            _ if self.is_about_a_project() => (has_folder && reference.document == 0).then_some(Severity::Warning),
            _ if has_folder => Some(Severity::Error),
            _ if reference.document > 0 => None,
            Some(_) if reference.mention.path.starts_with("./") || reference.resolved.rest.matches('/').count() > 1 => {
                (folder == "scripts").then_some(Severity::Warning)
            }
            Some(_) if folder == "scripts" => Some(Severity::Error),
            _ if is_code && self.is_listed(reference) => Some(Severity::Error),
            _ => is_code.then_some(Severity::Warning),
        }
    }

    fn is_about_a_project(&self) -> bool {
        *self.about_a_project.get_or_init(|| {
            let unresolved =
                self.skill.references.iter().filter(|r| r.document == 0 && r.resolved.target == Target::Unresolved);
            let of_project = unresolved
                .filter(|r| r.mention.setting != Setting::Link && self.rule.words("project").has(first_folder(r)));
            let distinct: std::collections::HashSet<_> = of_project.map(|reference| &reference.resolved.rest).collect();
            distinct.len() >= self.rule.limit("project_paths") || self.skill.entry().text.contains("git clone")
        })
    }

    /// Whether the words around the path say that something makes the file.
    fn is_made(&self, reference: &Reference) -> bool {
        let around = Surroundings::of(&self.skill.documents[reference.document], reference);
        match reference.mention.setting {
            Setting::Link => false,
            Setting::Shell | Setting::Phrase | Setting::Listing => {
                // A block that names a path in its first comment is that file, for the reader to save.
                let above =
                    self.skill.documents[reference.document].text[..reference.mention.span.start].lines().nth_back(1);
                around.before.trim() == "#" && above.is_some_and(|line| line.starts_with("#!") || line.contains("```"))
                    || pattern!(r"(>|-o|-O|--out[a-z-]*|--save[a-z-]*|tee|touch|cp \S+|mv \S+)[ =]*['\x22]?$")
                        .is_match(around.before)
            }
            Setting::Code | Setting::Prose => {
                let reads = pattern!(
                    r"(?i-u:\b(see|read|open|refer to|load|consult|use|using|run|follow|from|in|with|per|via))[^A-Za-z0-9]*$"
                )
                .is_match(around.before);
                let introduces =
                    around.before.len() < 8 && around.lead_in.trim_end_matches(['*', ' ']).ends_with([':', '：']);
                let output = self.rule.words("output");
                let is_reading = self.rule.words("reading").has(first_folder(reference));
                let near = &around.before[around
                    .before
                    .floor_char_boundary(around.before.len().saturating_sub(if is_reading { 24 } else { 80 }))..];
                !reads
                    && (output.occur_in(near.trim_end_matches(['`', ' ', '→', '-', '>']))
                        || near.len() < 4 && around.wrapped.ends_with(" under") && output.occur_in(around.wrapped)
                        || introduces && !is_reading && output.occur_in(around.lead_in))
            }
        }
    }

    /// Whether it is a file of data that another sentence, with only its name, tells the reader to write.
    fn is_made_by_its_name(&self, reference: &Reference) -> bool {
        let name = path::file_name(&reference.resolved.rest);
        reference.mention.setting != Setting::Link
            && one_of(path::extension(name), "json yaml yml toml csv")
            && self.skill.references.iter().any(|other| other.mention.path == name && self.is_made(other))
    }

    /// Whether the words around the path say that it is not a bundled file.
    fn is_explained(&self, reference: &Reference) -> bool {
        let document = &self.skill.documents[reference.document];
        let around = Surroundings::of(document, reference);
        let words = |list: &str| self.rule.words(list);
        let introduced = |list: &str| {
            around.lead_in.trim_end_matches(['*', ' ']).ends_with([':', '：']) && words(list).occur_in(around.lead_in)
        };
        let opening = format!("{}`", around.before.trim_end_matches('`'));
        if reference.mention.setting == Setting::Link {
            return words("example").occur_in(around.before) && reference.document > 0;
        }
        let is_reading = words("reading").has(first_folder(reference));
        let is_run = self.run_by(reference).is_some();
        let stated_base = reference.resolved.base != Base::Unstated;
        self.is_made(reference)
            || document.shows_a_mistake(reference.mention.span.start)
            || words("example").occur_in(&opening) && !is_run
            || words("absent").occur_in(&opening)
            || words("absent").occur_in(&around.after[..around.after.floor_char_boundary(24)])
            || !is_reading && !is_run && introduced("example")
            || !is_reading
                && !stated_base
                && (words("elsewhere").occur_in(around.before)
                    || introduced("elsewhere")
                    || words("elsewhere").occur_in(around.wrapped)
                    || words("elsewhere").occur_in(around.heading))
    }

    /// Whether the words just before a path call another skill as a command, such as `/core:tdd`, and that skill has the file.
    fn follows_another_skills_command(&self, before: &str, rest: &str) -> bool {
        let called = pattern!(r"`/(?:[\w-]+:)?([\w-]+)`[^`]{0,24}`$").captures(before);
        let has_it = |name: &str| {
            let mut all = self.skill.found.place.skills().iter();
            all.any(|other| (other.name == name || other.folder() == name) && other.dir.join(rest).exists())
        };
        called.is_some_and(|called| has_it(&called[1]))
    }

    /// Whether the file exists from another root, or in a sibling skill that the text names.
    fn is_elsewhere(&self, reference: &Reference) -> bool {
        let (skill, rest) = (self.skill, &reference.resolved.rest);
        let document = &skill.documents[reference.document];
        if reference.mention.setting == Setting::Link {
            let beside_target = |dir: &std::path::PathBuf| dir.join(rest).exists();
            return skill.linked_from.as_ref().is_some_and(beside_target)
                || reference.resolved.base != Base::Unstated && exists_around(skill, rest);
        }
        let around = Surroundings::of(document, reference);
        let line = document.line_around(reference.mention.span.start);
        let named = pattern!(r"[a-z0-9]+(-[a-z0-9]+)+|`[a-z]+`|\*\*[a-z]+\*\*");
        let mut names = [line, around.lead_in, around.heading].into_iter().flat_map(|text| named.find_iter(text));
        let has_it =
            |name: &str| skill.found.place.above(&skill.found.dir).take(2).any(|up| up.join(name).join(rest).exists());
        exists_around(skill, rest)
            || exists_around(skill, &reference.mention.path)
            || self.siblings.name_another_owner(reference)
            || self.siblings.lead_to_its_owner(reference)
            || self.follows_another_skills_command(around.before, rest)
            || pattern!(r"^`? (?:in|from|of) the `?([\w-]+)`? skill")
                .captures(around.after)
                .is_some_and(|it| it[1] != *skill.name)
            || !rest.starts_with("..") && names.any(|name| has_it(name.as_str().trim_matches(['`', '*'])))
    }
}

fn first_folder(reference: &Reference) -> &str {
    reference.resolved.rest.trim_start_matches("./").split_once('/').map_or("", |(folder, _)| folder)
}

/// The file in another skill of the same plugin, where an agent may well find it.
fn in_same_plugin(skill: &Skill, reference: &Reference) -> Option<String> {
    let rest = Some(&reference.resolved.rest).filter(|rest| !rest.starts_with(".."))?;
    let plugin = skill.plugin()?;
    let siblings = skill.found.place.skills_of(plugin, catalogue::rule(RULE).limit("plugin_skills"))?;
    let having = siblings.iter().filter(|name| plugin.join("skills").join(name).join(rest).exists());
    having.min().map(|name| format!("../{}/{rest}", name.to_string_lossy()))
}

fn suggestion(skill: &Skill, reference: &Reference) -> Option<String> {
    let (folder, rest) = (path::parent(&skill.documents[reference.document].path), &reference.resolved.rest);
    let from = if reference.mention.setting == Setting::Link { folder } else { "" };
    let same_name = skill.files.ending_with(path::file_name(rest)).map(|file| file.path.as_str());
    let mut same_name =
        same_name.filter(|file| path::file_name(file) != crate::skill::ENTRY && !file.ends_with("README.md"));
    let beside = skill.files.own().filter(|file| path::parent(file) == path::parent(&path::join(from, rest)));
    let alike = || {
        beside
            .into_iter()
            .find(|file| strsim::normalized_damerau_levenshtein(path::file_name(file), path::file_name(rest)) > 0.8)
    };
    // A sibling skill's file, after the folders between them were rearranged.
    let other_depth = || {
        let parts: Vec<_> = rest.trim_start_matches(['.', '/']).split('/').collect();
        let tails = (0..parts.len().max(2) - 1).map(|skipped| parts[skipped..].join("/"));
        let mut depths = tails.flat_map(|tail| (1..4).map(move |up| "../".repeat(up) + &tail));
        depths.find(|path| rest.starts_with("..") && skill.found.dir.join(folder).join(path).exists())
    };
    let is_a_siblings = rest.starts_with("..") && rest.trim_start_matches(['.', '/']).contains('/');
    let own = move || same_name.find(|file| !is_a_siblings || file.contains('/')).or_else(alike);
    other_depth().or_else(|| own().map(|file| path::relative(from, file)))
}
