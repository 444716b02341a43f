//! The fenced blocks of a document, with the words around each that say whether it is meant to work.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::text::Lines;

#[derive(Debug, Clone)]
pub struct CodeBlock {
    /// The first word of its info string, in lower case.
    pub language: String,
    pub source: String,
    /// The document's line of its first line.
    pub line: u32,
    /// The headings that it stands under, the innermost last.
    pub headings: Vec<String>,
    /// The last line of text before it, unless a heading or another block stands between.
    pub lead_in: String,
}

/// The blocks, and the inline code with the line of each.
pub fn read(text: &str) -> (Vec<CodeBlock>, Vec<(u32, String)>) {
    let (lines, mut blocks, mut spans) = (Lines::of(text), Vec::new(), Vec::new());
    let (mut headings, mut lead_in, mut open) = (Vec::<(usize, String)>::new(), "", None::<CodeBlock>);
    for (event, span) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                headings.retain(|(outer, _)| *outer < level as usize);
                headings.push((level as usize, text[span].trim_matches(['#', ' ', '\n']).into()));
            }
            (Event::End(TagEnd::Heading(_)), _) => lead_in = "",
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some(CodeBlock {
                    language: info.split([' ', ',', '{', ':']).next().unwrap_or_default().to_lowercase(),
                    source: String::new(),
                    line: lines.at(span.start) + 1,
                    headings: headings.iter().map(|(_, heading)| heading.clone()).collect(),
                    lead_in: std::mem::take(&mut lead_in).trim().into(),
                });
            }
            (Event::Text(code), Some(block)) => block.source += &code,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            (Event::Code(code), None) => spans.push((lines.at(span.start), code.into_string())),
            (Event::Text(_), None) => lead_in = &text[super::text::line_around(text, span.start)],
            _ => {}
        }
    }
    (blocks, spans)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_knows_its_line_its_headings_and_its_lead_in() {
        let (blocks, spans) =
            super::read("# A\n## Old\n## B\n1. Use `x`:\n\n   ```Python title=a\n   x = 1\n   ```\n```js\n```");
        let first = &blocks[0];
        assert_eq!(
            (&*first.language, &*first.source, first.line, &*first.lead_in),
            ("python", "x = 1\n", 7, "1. Use `x`:")
        );
        assert_eq!(
            (&first.headings[..], &*blocks[1].lead_in, spans),
            (&["A".to_owned(), "B".into()][..], "", vec![(4, "x".into())])
        );
    }
}
