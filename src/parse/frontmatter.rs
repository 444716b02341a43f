//! The YAML block at the top of SKILL.md, read as leniently as the most forgiving host reads it.

use serde_json::{Map, Value};
use serde_saphyr::DuplicateKeyPolicy;

use super::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlawKind {
    Absent,
    /// Blank lines stand before the opening `---`.
    NotFirst,
    Unclosed,
    /// An unquoted value holds `: `.
    Colon,
    /// The same, under a nested or hyphenated key, which fewer hosts repair.
    NestedColon,
    /// An unquoted value starts with a character that YAML reserves.
    Reserved,
    DuplicateKey,
    Unreadable,
}

#[derive(Debug, Clone)]
pub struct Flaw {
    pub kind: FlawKind,
    pub line: u32,
    pub column: u32,
    pub key: String,
    pub detail: String,
    /// The line with its value quoted, where that is all it takes.
    pub repaired: Option<String>,
}

/// A top-level key as written.
#[derive(Debug, Clone)]
pub struct Entry {
    pub key: String,
    pub line: u32,
    /// The rest of the key's line.
    pub raw: String,
}

#[derive(Debug, Default)]
pub struct Frontmatter {
    /// The values after any repair; `None` where nothing could be read.
    pub fields: Option<Map<String, Value>>,
    pub entries: Vec<Entry>,
    pub flaws: Vec<Flaw>,
    pub body_offset: usize,
}

impl Frontmatter {
    pub fn parse(text: &str) -> Self {
        let mut this = Self::default();
        let start = text.len() - text.trim_start().len();
        let opening = text[start..].split_inclusive('\n').next().unwrap_or_default();
        let first_line = super::text::line_at(text, start) + 1;
        if opening.trim_end() != "---" {
            this.flaw(FlawKind::Absent, 1, "the file does not start with a `---` block");
            return this;
        }
        if start > 0 {
            this.flaw(FlawKind::NotFirst, 1, "white space stands before the opening `---`");
        }
        let rest = &text[start + opening.len()..];
        let mut length = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == "---" {
                this.body_offset = start + opening.len() + length + line.len();
                this.read_yaml(&rest[..length], first_line);
                return this;
            }
            length += line.len();
        }
        this.flaw(FlawKind::Unclosed, first_line - 1, "the opening `---` has no closing one");
        this
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.fields.as_ref()?.get(key).filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn line_of(&self, key: &str) -> u32 {
        self.entries.iter().find(|entry| entry.key == key).map_or(1, |entry| entry.line)
    }

    /// Every value, at any depth, whose key `wanted` accepts.
    pub fn find(&self, wanted: impl Fn(&str) -> bool) -> Vec<&Value> {
        let mut found = Vec::new();
        let mut maps: Vec<_> = self.fields.iter().collect();
        while let Some(map) = maps.pop() {
            for (key, value) in map {
                if wanted(key) {
                    found.push(value);
                }
                maps.extend(value.as_object());
            }
        }
        found
    }

    fn flaw(&mut self, kind: FlawKind, line: u32, detail: &str) {
        self.flaws.push(Flaw { kind, line, column: 1, key: String::new(), detail: detail.into(), repaired: None });
    }

    fn read_yaml(&mut self, yaml: &str, first_line: u32) {
        for (line, number) in yaml.lines().zip(first_line..) {
            if let Some((key, raw)) = split_entry(line).filter(|_| !line.starts_with([' ', '\t'])) {
                self.entries.push(Entry { key: key.into(), line: number, raw: raw.into() });
            }
        }
        let error = match load(yaml, DuplicateKeyPolicy::Error) {
            Ok(Value::Object(fields)) => return self.fields = Some(fields),
            Ok(Value::Null) => return self.fields = Some(Map::new()),
            Ok(_) => {
                return self.flaw(FlawKind::Unreadable, first_line, "the block is not a list of `key: value` lines");
            }
            Err(error) => error,
        };
        let (repaired, mut flaws) = quote_values(yaml, first_line);
        let Ok(Value::Object(fields)) = load(&repaired, DuplicateKeyPolicy::LastWins) else {
            return self.flaws.push(describe(&error, FlawKind::Unreadable, first_line));
        };
        if let Err(duplicate) = load(&repaired, DuplicateKeyPolicy::Error) {
            let mut flaw = describe(&duplicate, FlawKind::DuplicateKey, first_line);
            let line = yaml.lines().nth((flaw.line - first_line) as usize).unwrap_or_default();
            flaw.key = split_entry(line).map_or("", |(key, _)| key).into();
            flaw.detail = format!("the key `{}` stands twice", flaw.key);
            flaws.push(flaw);
        }
        self.flaws.extend(flaws);
        self.fields = Some(fields);
    }
}

fn load(yaml: &str, duplicates: DuplicateKeyPolicy) -> Result<Value, Box<serde_saphyr::Error>> {
    let mut options = serde_saphyr::options! { strict_booleans: true, with_snippet: false, duplicate_keys: duplicates };
    if let Some(budget) = &mut options.budget {
        budget.max_nodes = 20_000;
    }
    serde_saphyr::from_str_with_options(yaml, options).map_err(Box::new)
}

/// A whole YAML document, or the line and the reason of its fault.
pub fn yaml(source: &str) -> Result<Value, (u32, String)> {
    let flaw = |error: Box<serde_saphyr::Error>| describe(&error, FlawKind::Unreadable, 1);
    load(source, DuplicateKeyPolicy::Error).map_err(flaw).map_err(|flaw| (flaw.line, flaw.detail))
}

fn describe(error: &serde_saphyr::Error, kind: FlawKind, first_line: u32) -> Flaw {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line().max(1) as u32, at.column() as u32));
    let detail = pattern!(r",? at line \d+,? column \d+.*").replace(&error.to_string(), "").into_owned();
    let detail = format!("the YAML is invalid: {detail}");
    Flaw { kind, line: first_line + line - 1, column, key: String::new(), detail, repaired: None }
}

fn split_entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim_start().split_once(':')?;
    let plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (plain && (value.is_empty() || value.starts_with([' ', '\t']))).then(|| (key, value.trim()))
}

/// The `key: value` line with its value in quotes.
pub fn quoted(line: &str) -> Option<String> {
    let (_, value) = split_entry(line)?;
    Some(format!("{}: {}", line.split_once(':')?.0, Value::from(value)))
}

/// Quotes each one-line value that is not valid YAML by itself.
fn quote_values(yaml: &str, first_line: u32) -> (String, Vec<Flaw>) {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<_> = yaml.lines().collect();
    let (mut repaired, mut flaws, mut inside_value) = (String::new(), Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        inside_value = inside_value.filter(|depth| line.trim().is_empty() || indent(line) > *depth);
        let entry = split_entry(line).filter(|(_, value)| inside_value.is_none() && !value.is_empty());
        let mut kept = (*line).to_owned();
        if let Some((key, value)) = entry {
            inside_value = Some(indent(line));
            let continues = lines.get(index + 1).is_some_and(|next| indent(next) > indent(line));
            let reserved = value.starts_with(['[', '{', '@', '`']);
            let colon = !value.starts_with(['"', '\'', '|', '>']) && (value.contains(": ") || value.ends_with(':'));
            if (reserved || colon) && !continues && load(line.trim_start(), DuplicateKeyPolicy::LastWins).is_err() {
                let at = line.find(value).unwrap_or(0) + if reserved { 0 } else { value.find(": ").unwrap_or(0) };
                let (kind, fault) = match reserved {
                    true => (FlawKind::Reserved, format!("starts with `{}`", &value[..1])),
                    false if indent(line) > 0 || key.contains('-') => (FlawKind::NestedColon, "holds `: `".into()),
                    false => (FlawKind::Colon, "holds `: `".into()),
                };
                kept = quoted(line).unwrap_or(kept);
                flaws.push(Flaw {
                    kind,
                    line: first_line + index as u32,
                    column: super::text::column_at(line, at),
                    key: key.into(),
                    detail: format!("the YAML is invalid: the unquoted value of `{key}` {fault}"),
                    repaired: Some(kept.clone()),
                });
            }
        }
        repaired += &(kept + "\n");
    }
    (repaired, flaws)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str) -> Vec<FlawKind> {
        Frontmatter::parse(text).flaws.iter().map(|flaw| flaw.kind).collect()
    }

    #[test]
    fn a_colon_is_located_and_the_rest_still_read() {
        let parsed = Frontmatter::parse("---\nname: a\ndescription: Use when: x\n---\nbody");
        assert_eq!((parsed.flaws[0].kind, parsed.flaws[0].line, parsed.flaws[0].column), (FlawKind::Colon, 3, 22));
        assert_eq!(parsed.text("description"), Some("Use when: x"));
    }

    #[test]
    fn each_flaw_has_its_kind() {
        assert_eq!(kinds("# Title"), [FlawKind::Absent]);
        assert_eq!(kinds("\n---\nname: a\n---"), [FlawKind::NotFirst]);
        assert_eq!(kinds("---\nname: a\n"), [FlawKind::Unclosed]);
        assert_eq!(kinds("---\nargument-hint: [a] [b]\n---"), [FlawKind::Reserved]);
        assert_eq!(kinds("---\nlicense: a\nlicense: b\n---"), [FlawKind::DuplicateKey]);
        assert_eq!(kinds("---\nname: \"a\n---"), [FlawKind::Unreadable]);
        assert_eq!(kinds("---\nnote: |\n  Use when: x: y\nbins: {a: [b]}\n---"), []);
    }
}
