//! Whose file a path names, as far as the rest of its document shows: the other paths, and the text around them.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::first_folder;
use crate::parse::mention::{Setting, has_file_extension};
use crate::parse::{path, pattern, text};
use crate::skill::resolve::{Base, Target};
use crate::skill::{Reference, Skill};

const LONG_DOCUMENT_BYTES: usize = 50_000;
const MANY_DEAD_LINKS: i32 = 5;

/// The paths of one skill, as evidence about each other.
pub struct Siblings<'s> {
    skill: &'s Skill,
    /// By folder: the distinct paths that are bundled, and those that are not.
    by_folder: OnceCell<HashMap<&'s str, [HashSet<&'s str>; 2]>>,
    /// Where SKILL.md first says that its commands are another repository's.
    disowned_from: OnceCell<Option<usize>>,
    /// By document: how many more of its links are dead than alive.
    dead_links: OnceCell<Vec<i32>>,
    /// Each document with the first folder of each path in it that leads to a file.
    bundled_folders: OnceCell<HashSet<(usize, &'s str)>>,
}

impl<'s> Siblings<'s> {
    pub fn of(skill: &'s Skill) -> Self {
        let (by_folder, disowned_from, dead_links, bundled_folders) = Default::default();
        Self { skill, by_folder, disowned_from, dead_links, bundled_folders }
    }

    /// How many paths in the reference's folder are bundled, and how many are not.
    pub fn in_folder_of(&self, reference: &Reference) -> (usize, usize) {
        let by_folder = self.by_folder.get_or_init(|| {
            let mut all = HashMap::<_, [HashSet<_>; 2]>::new();
            for Reference { resolved, .. } in self.skill.references.iter().filter(|it| it.resolved.base != Base::Other)
            {
                let is_lost = !matches!(resolved.target, Target::Bundled(_));
                all.entry(folder_of(&resolved.rest)).or_default()[usize::from(is_lost)].insert(resolved.rest.as_str());
            }
            all
        });
        by_folder.get(folder_of(&reference.resolved.rest)).map_or((0, 0), |[found, lost]| (found.len(), lost.len()))
    }

    /// Whether the path is another's: a clone's, the reader's own plugin's, or nobody's.
    pub fn show_it_foreign(&self, reference: &Reference) -> bool {
        self.is_of_a_clone(reference) || self.is_of_readers_plugin(reference) || self.is_illustration(reference)
    }

    /// Whether it is a link in a long copy of a site's pages, where most links lead to other pages of that site.
    pub fn show_a_copied_site(&self, reference: &Reference) -> bool {
        let is_long = self.skill.documents[reference.document].text.len() > LONG_DOCUMENT_BYTES;
        let count = || {
            let mut balances = vec![0; self.skill.documents.len()];
            for link in self.skill.references.iter().filter(|it| it.mention.setting == Setting::Link) {
                balances[link.document] += if matches!(link.resolved.target, Target::Bundled(_)) { -1 } else { 1 };
            }
            balances
        };
        reference.document > 0
            && reference.mention.setting == Setting::Link
            && is_long
            && self.dead_links.get_or_init(count)[reference.document] >= MANY_DEAD_LINKS
    }

    /// One sentence places all the scripts in a repository, and none of them is here.
    fn is_of_a_clone(&self, reference: &Reference) -> bool {
        let statement = pattern!(
            r"(?i)(?-u:\b)(scripts|tools|commands?|code|paths)(?-u:\b)[^.\n]{0,80}(?-u:\b)(lives?|located|resides?|belongs?|comes?|relative|run)(?-u:\b)[^.\n]{0,60}(?-u:\b)(clone|repo|repository|checkout)(?-u:\b)|(?-u:\b)run (every|each|all)(?-u:\b).{0,60}(?-u:\b)(clone|repo|repository|checkout)(?-u:\b)"
        );
        let from = || *self.disowned_from.get_or_init(|| Some(statement.find(&self.skill.entry().text)?.start()));
        reference.resolved.base == Base::Unstated
            && reference.mention.setting != Setting::Link
            && !self.skill.files.has_folder(first_folder(reference))
            && !first_folder(reference).starts_with("re")
            && from().is_some()
    }

    /// A plugin's settings are not read from a document, so the plugin that they describe is one that the reader writes.
    fn is_of_readers_plugin(&self, reference: &Reference) -> bool {
        let (document, written) = (&self.skill.documents[reference.document], &reference.mention.path);
        let is_in_settings = |(at, _)| document.line_around(at).trim_start().starts_with(['"', '{']);
        reference.resolved.base == Base::Plugin && document.text.match_indices(written).any(is_in_settings)
    }

    /// One passage gives a name at several depths, which no file has.
    fn is_illustration(&self, reference: &Reference) -> bool {
        let (all, at) = (&self.skill.references, reference.mention.span.start);
        let text = &self.skill.documents[reference.document].text;
        let start = all.partition_point(|it| (it.document, it.mention.span.start + 200) < (reference.document, at));
        let mut near = all[start..].iter().take(8).filter(|other| {
            let (first, last) = (other.mention.span.start.min(at), other.mention.span.start.max(at));
            other.document == reference.document && last - first < 200 && !text[first..last].contains("\n\n")
        });
        let (written, climbs) = (&reference.mention.path, ['.', '/']);
        written.starts_with("../")
            && near.any(|Reference { mention, .. }| {
                mention.path != *written
                    && mention.path.trim_start_matches(climbs) == written.trim_start_matches(climbs)
            })
    }

    /// Whether it stands among patterns, or among files that the skill neither has nor claims.
    pub fn list_it_with_strangers(&self, reference: &Reference) -> bool {
        let (document, at) = (&self.skill.documents[reference.document], reference.mention.span.start);
        let line = text::line_around(&document.text, at);
        let above = document.text[..line.start]
            .lines()
            .next_back()
            .filter(|above| !above.starts_with(['|', '#']))
            .unwrap_or_default();
        let names = [&document.text[line], above].into_iter().flat_map(|text| pattern!(r"`[\w*.-]+`").find_iter(text));
        let is_stranger = |name: &str| {
            name.starts_with("*.")
                || has_file_extension(name)
                    && path::extension(name) != "json"
                    && self.skill.files.ending_with(name).next().is_none()
        };
        names.map(|name| name.as_str().trim_matches('`')).any(is_stranger)
    }

    /// The paths on the reference's line.
    fn beside(&self, reference: &Reference) -> impl Iterator<Item = &'s Reference> {
        let (all, document) = (&self.skill.references, reference.document);
        let line = text::line_around(&self.skill.documents[document].text, reference.mention.span.start);
        let start = all.partition_point(|it| (it.document, it.mention.span.start) < (document, line.start));
        all[start..].iter().take(8).take_while(move |it| it.document == document && it.mention.span.start < line.end)
    }

    /// Whether another path on its line leads to a skill that has the file.
    pub fn lead_to_its_owner(&self, reference: &Reference) -> bool {
        let folder = self.skill.found.dir.join(path::parent(&self.skill.documents[reference.document].path));
        let mut outside = self.beside(reference).filter(|other| other.resolved.target == Target::Outside);
        outside.any(|other| folder.join(path::parent(&other.resolved.rest)).join(&reference.resolved.rest).exists())
    }

    /// A further document mostly speaks of the user's work. A path in it, in a folder that any project may have, is the
    /// skill's only if that document names a bundled file in the same folder too.
    pub fn leave_it_alone_in_its_document(&self, reference: &Reference) -> bool {
        let (rest, folder) = (&reference.resolved.rest, first_folder(reference));
        let bundled = self.bundled_folders.get_or_init(|| {
            let found = self.skill.references.iter().filter(|it| {
                matches!(it.resolved.target, Target::Bundled(_) | Target::Outside) && it.resolved.base != Base::Other
            });
            found.map(|it| (it.document, first_folder(it))).collect()
        });
        reference.document > 0
            && !crate::config::catalogue::rule(super::RULE).words("reading").has(folder)
            && path::file_name(rest) != crate::skill::ENTRY
            && !bundled.contains(&(reference.document, folder))
    }

    /// Whether some mention of the path, or of the one just before it, says "another's `path`".
    pub fn name_another_owner(&self, reference: &Reference) -> bool {
        let (text, written) = (&self.skill.documents[reference.document].text, &reference.mention.path);
        let owned =
            pattern!(r"(?i)(?:([\w-]+)\W{0,2}(?: skill)?['’]s|skill 的|技能的)\s*(?:`[^`]+`,? (?:and |or )?)?`?$");
        text.match_indices(written).take(8).any(|(at, _)| {
            let owner = owned.captures(&text[text.floor_char_boundary(at.saturating_sub(120))..at]);
            let is_own = |name: &str| {
                name == self.skill.name
                    || crate::parse::one_of(&name.to_lowercase(), "this the skill it that here there what")
            };
            owner.is_some_and(|owner| owner.get(1).is_none_or(|name| !is_own(name.as_str())))
        })
    }

    /// Whether a path outside the usual folders is the skill's own: its base or its sentence says so, or most files of its folder are here.
    pub fn place_it_in_the_skill(&self, reference: &Reference) -> bool {
        let Reference { resolved, mention, .. } = reference;
        // Data and settings are often made on first use. Instructions and code are not.
        let is_given = crate::parse::one_of(path::extension(&resolved.rest), "md py sh js mjs ts");
        let document = &self.skill.documents[reference.document];
        let before = &document.text[text::line_around(&document.text, mention.span.start).start..mention.span.start];
        let is_said = pattern!(
            r"(?i)(\b(ships?|comes?|bundled|included) with (this|the) skill|\bthis skill's|\bbundled)\b[^.;:]{0,24}$"
        );
        let (found, lost) = self.in_folder_of(reference);
        is_given
            && !first_folder(reference).starts_with('.')
            && match resolved.base {
                Base::Skill => path::extension(&resolved.rest) != "md" || found > lost,
                Base::Unstated => is_said.is_match(before) || found > 2 * lost,
                _ => false,
            }
    }
}

fn folder_of(rest: &str) -> &str {
    path::parent(rest.trim_start_matches("./"))
}
