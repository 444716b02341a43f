//! How sure it is that a path which leads nowhere was meant to be the skill's own.

use super::{Judge, Surroundings, first_folder};
use crate::model::Confidence;
use crate::parse::mention::Setting;
use crate::parse::{path, pattern, text};
use crate::skill::Reference;
use crate::skill::resolve::{Base, Target};

impl Judge<'_> {
    /// A link or a stated base says where the file is. Any other path is the skill's only if its folder's name or its siblings say so.
    pub(super) fn confidence(&self, reference: &Reference) -> Confidence {
        let (folder, (found, lost)) = (first_folder(reference), self.siblings.in_folder_of(reference));
        let is_any_projects = self.rule.words("bundle").has(folder) && !self.skill.files.has_folder(folder)
            // A skill that was copied without its materials names several.
            && (folder == "scripts" || lost < 2);
        match reference.resolved.base {
            // A hidden folder is where a skill keeps its work in the user's project.
            Base::Unstated if folder.starts_with('.') && folder != ".." && !self.skill.files.has_folder(folder) => {
                Confidence::Doubtful
            }
            _ if self.siblings.show_a_copied_site(reference) || self.is_only_shown(reference) => Confidence::Doubtful,
            Base::Unstated if self.is_among_links_to_outputs(reference) => Confidence::Doubtful,
            // `[0, 2](MON/WED)` is a list with a remark.
            Base::Unstated if found + lost == 1 && self.has_no_mark_of_a_path(reference) => Confidence::Doubtful,
            _ if reference.mention.setting == Setting::Link => Confidence::Sure,
            Base::Skill | Base::Installed | Base::Named => Confidence::Sure,
            // `<other-plugin>` says whose it is, where a plugin's own variable says only where.
            Base::Plugin if !pattern!(r"(?i)^[^/]*(root|dir|path|this)").is_match(&reference.mention.path) => {
                Confidence::Doubtful
            }
            Base::Unstated if self.siblings.leave_it_alone_in_its_document(reference) => Confidence::Doubtful,
            Base::Unstated
                if self.rule.words("bundle").has(folder)
                    && !self.is_claimed(reference)
                    && self.siblings.list_it_with_strangers(reference) =>
            {
                Confidence::Doubtful
            }
            Base::Unstated
                if found == 0
                    && (self.rule.words("bundle").has(folder) && self.is_about_a_project()
                        || is_any_projects && !self.is_claimed(reference)) =>
            {
                Confidence::Doubtful
            }
            _ => Confidence::Likely,
        }
    }

    /// Whether it is a link in a document that links to files which it tells the agent to write. A link to bundled
    /// material has a folder that says so.
    fn is_among_links_to_outputs(&self, reference: &Reference) -> bool {
        let may_be_output = |link: &Reference| {
            link.mention.setting == Setting::Link
                && link.resolved.target == Target::Unresolved
                && !["reading", "bundle"].iter().any(|list| self.rule.words(list).has(first_folder(link)))
                && path::file_name(&link.resolved.rest) != crate::skill::ENTRY
        };
        let is_written = |link: &&Reference| {
            let before = Surroundings::of(&self.skill.documents[link.document], link).before;
            pattern!(r"(?i)(?:^|\W)(?:sav|writ|output|export)\w* (?:[\w-]+ ){0,4}(?:to|as|into) \W*$|(?:保存|写入|输出)[到至为]?\W*$")
                .is_match(before)
        };
        let outputs = || {
            self.linked_outputs.get_or_init(|| {
                let links = self.skill.references.iter().filter(|link| may_be_output(link)).filter(is_written);
                links.map(|link| (link.document, link.resolved.rest.as_str())).collect()
            })
        };
        may_be_output(reference) && {
            let mut own = outputs().iter().filter(|(document, _)| *document == reference.document);
            own.clone().count() > 1 || own.any(|(_, file)| *file == reference.resolved.rest)
        }
    }

    fn has_no_mark_of_a_path(&self, reference: &Reference) -> bool {
        let (written, folder) = (&reference.mention.path, first_folder(reference));
        let is_usual = ["reading", "bundle", "project"].iter().any(|list| self.rule.words(list).has(folder));
        !written.contains('.') && !written.ends_with('/') && !is_usual && !self.skill.files.has_folder(folder)
    }

    /// Whether it stands in a quoted sentence, or labels a block that holds the file's content for the reader to write.
    fn is_only_shown(&self, reference: &Reference) -> bool {
        let (text, span) = (&self.skill.documents[reference.document].text, &reference.mention.span);
        let line = text::line_around(text, span.start);
        let (before, after) = (&text[line.start..span.start], text.get(span.end..line.end).unwrap_or_default());
        let is_quoted = before.matches('"').count() % 2 == 1
            && before.rsplit('"').next().is_some_and(|said| said.contains(' ') && !said.contains("$("))
            && after.contains('"')
            && self.run_by(reference).is_none();
        let label = text[line.end..].trim_start().strip_prefix("```").and_then(|block| block.lines().next());
        let ending = path::extension(&reference.resolved.rest);
        let labels_a_block = !before.contains(char::is_alphabetic)
            && after.trim_end_matches(['*', ' ', '\r']).ends_with([':', '：'])
            && label.is_some_and(|label| label == ending || (label, ending) == ("markdown", "md"));
        reference.mention.setting != Setting::Link && (is_quoted || labels_a_block)
    }
}
