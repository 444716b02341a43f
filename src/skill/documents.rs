//! SKILL.md and the documents that it leads to.

use super::resolve::{Resolved, resolve};
use super::{Kind, Skill};
use crate::parse::markdown::{Fence, Markdown};
use crate::parse::mention::Mention;
use crate::parse::{path, pattern, text};

pub const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const MAX_MENTIONS: usize = 5000;

#[derive(Debug)]
pub struct Document {
    pub path: String,
    pub text: String,
    pub markdown: Markdown,
}

/// A path in a document, and what it resolves to.
#[derive(Debug)]
pub struct Reference {
    pub document: usize,
    pub mention: Mention,
    pub resolved: Resolved,
}

impl Document {
    pub fn new(path: String, text: String, body_offset: usize) -> Self {
        Self { markdown: Markdown::parse(&text, body_offset), path, text }
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        text::line_at(&self.text, offset)
    }

    pub fn fence_at(&self, offset: usize) -> Option<&Fence> {
        self.markdown.fence_at(&self.text, offset)
    }

    pub fn line_around(&self, offset: usize) -> &str {
        &self.text[text::line_around(&self.text, offset)]
    }

    /// The line that introduces the list, table or code block at `offset`, or else the line before.
    pub fn lead_in(&self, offset: usize) -> &str {
        let fence = self.fence_at(offset).map(|(span, _)| span.start);
        let start = text::line_around(&self.text, fence.unwrap_or(offset)).start;
        let is_item =
            |line: &str| fence.is_none() && ["- ", "* ", "|"].iter().any(|mark| line.trim_start().starts_with(mark));
        self.text[..start]
            .lines()
            .rev()
            .take(40)
            .find(|line| !line.trim().is_empty() && !is_item(line))
            .unwrap_or_default()
    }

    /// Whether the line at `offset` is in a block, under a heading, a label or a comment that starts by calling it a mistake.
    pub fn shows_a_mistake(&self, offset: usize) -> bool {
        let Some((fence, _)) = self.fence_at(offset) else { return false };
        let label = pattern!(
            r"(?i)^[\s#>*_-]*(❌|✗|🚫|错误(示例|做法|写法|用法)?\s*([:：*]|$)|(wrong|incorrect|bad|error|don't|anti-?patterns?)( (usage|examples?|way|patterns?))?\s*([:*(—]|- |$))"
        );
        let above = &self.text[fence.start..text::line_around(&self.text, offset).start.max(fence.start)];
        let comment = above
            .lines()
            .rev()
            .take(6)
            .take_while(|line| !line.trim().is_empty())
            .find(|line| line.trim_start().starts_with('#'));
        match comment {
            Some(comment) if pattern!(r"(?i)✅|✓|正确|\b(correct|right|good|fix\w*)\b").is_match(comment) => false,
            _ => comment.into_iter().chain([self.lead_in(offset)]).any(|line| label.is_match(line)),
        }
    }

    /// Whether it is a pattern for the agent to fill in or a sample of its output, so that its paths are not the skill's.
    pub fn is_specimen(&self) -> bool {
        let lower = self.path.to_lowercase();
        ["template", "example", "sample", "assets/", "fixtures/", "changelog", "evals/"]
            .iter()
            .any(|mark| lower.contains(mark))
    }
}

/// Resolves each document's paths, and reads the documents among them.
pub fn follow(skill: &mut Skill) {
    let mut next = 0;
    while next < skill.documents.len() {
        let folder = path::parent(&skill.documents[next].path).to_owned();
        let mut mentions = std::mem::take(&mut skill.documents[next].markdown.mentions);
        if mentions.len() > MAX_MENTIONS {
            mentions.truncate(MAX_MENTIONS);
            skill.passed_over.push((
                skill.documents[next].path.clone(),
                format!("it names over {MAX_MENTIONS} paths, and the rest were not followed"),
            ));
        }
        for mention in mentions {
            let resolved = resolve(skill, &folder, &mention.path);
            let unread = resolved.file().filter(|file| {
                path::extension(file).eq_ignore_ascii_case("md")
                    && skill.documents.iter().all(|document| document.path != *file)
                    && skill.files.get(file).is_some_and(|file| !file.nested)
            });
            let unread = unread.filter(|file| skill.passed_over.iter().all(|(known, _)| known != file));
            match unread.map(|file| (file, skill.read(file).filter(|text| text.len() <= MAX_DOCUMENT_BYTES))) {
                Some((file, Some(text))) => skill.documents.push(Document::new(file.into(), text, 0)),
                // A link or a pipe has a finding of its own.
                Some((file, None))
                    if skill.files.get(file).is_some_and(|file| file.kind == Kind::File && !file.is_link) =>
                {
                    skill.passed_over.push((file.into(), "it is larger than 1 MiB, or may not be read".into()));
                }
                _ => {}
            }
            skill.references.push(Reference { document: next, mention, resolved });
        }
        next += 1;
    }
}
