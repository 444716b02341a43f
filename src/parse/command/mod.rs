//! Shell lines as documents write them. A shell grammar would read `<file>` as two redirections, so this is a
//! splitter of our own that keeps such placeholders whole.

mod launch;
mod windows;

pub use self::launch::{Launch, Launcher};

/// The shell that a line is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Dialect {
    #[default]
    Sh,
    PowerShell,
    Cmd,
}

impl Dialect {
    /// That of a block whose label does not tell.
    pub fn of_block(block: &str) -> Self {
        let continues_as_sh = block.lines().any(|line| line.trim_end().ends_with(" \\"));
        let shown = block.lines().find_map(|line| windows::dialect_of(line.trim_start()));
        shown.filter(|_| !continues_as_sh).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    /// Without quotes and escapes.
    pub text: String,
    /// Where it stands in the step's text.
    pub span: std::ops::Range<usize>,
    pub quoted: bool,
}

/// One program with its arguments.
#[derive(Debug, Clone, Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// The file after `<`.
    pub reads: Option<Word>,
    /// The files after `>` and `>>`.
    pub writes: Vec<Word>,
    /// Whether a pipe or a here-document feeds it.
    pub fed: bool,
}

/// One logical line: commands joined by pipes, `&&` or `;`, with any here-document.
#[derive(Debug, Clone, Default)]
pub struct Step {
    /// As written. It is fit for sh only where `dialect` says so.
    pub text: String,
    pub dialect: Dialect,
    /// Where `text` starts in the block.
    pub offset: usize,
    pub commands: Vec<Command>,
    /// The comment after it and those just above it.
    pub comment: String,
}

impl Word {
    /// Whether it stands for something that the reader fills in, or that only a shell can expand.
    pub fn is_placeholder(&self) -> bool {
        let text = &self.text;
        let wrapped = |open, close| text.find(open).is_some_and(|at| text[at..].contains(close));
        let data = self.quoted && (text.contains('"') || text.contains("</"));
        text.contains('$')
            || text.contains("...")
            || text.contains('…')
            || (!data && (wrapped('<', '>') || wrapped('{', '}')))
            || (!self.quoted && text.contains(['[', ']']))
    }
}

/// A longer line is data, and ends the reading of its block.
const MAX_LINE_BYTES: usize = 64 << 10;

/// Splits a block of sh into steps.
pub fn steps(block: &str) -> Vec<Step> {
    split(block, |_| Dialect::Sh)
}

/// Splits a document's block. Authors put a line for Windows into a block of sh, too.
pub fn steps_of_document(block: &str, dialect: Dialect) -> Vec<Step> {
    split(block, |line| if dialect == Dialect::Sh { windows::dialect_of(line).unwrap_or(dialect) } else { dialect })
}

fn split(block: &str, dialect_of: impl Fn(&str) -> Dialect) -> Vec<Step> {
    let (mut steps, mut at, mut comment) = (Vec::new(), 0, String::new());
    while at < block.len() {
        let line = block[at..].split_inclusive('\n').next().unwrap_or_default();
        let trimmed = line.trim_start();
        if line.len() > MAX_LINE_BYTES {
            break;
        } else if trimmed.is_empty() || trimmed.starts_with('#') {
            comment = if trimmed.is_empty() { String::new() } else { comment + trimmed };
            at += line.len();
            continue;
        }
        at += line.len() - trimmed.len();
        let (mut step, length) = match dialect_of(trimmed) {
            Dialect::Sh => {
                at += if trimmed.starts_with("$ ") { 2 } else { 0 };
                Splitter::new(&block[at..]).run()
            }
            dialect => {
                at += windows::prompt(trimmed);
                windows::step(&block[at..], dialect)
            }
        };
        step.offset = at;
        step.comment.insert_str(0, &std::mem::take(&mut comment));
        at += length.max(1);
        at = block.ceil_char_boundary(at);
        if !step.commands.is_empty() {
            steps.push(step);
        }
    }
    steps
}

struct Splitter<'a> {
    source: &'a str,
    at: usize,
    step: Step,
    command: Command,
    here_document: Option<String>,
}

impl<'a> Splitter<'a> {
    fn new(source: &'a str) -> Self {
        Self { source, at: 0, step: Step::default(), command: Command::default(), here_document: None }
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn run(mut self) -> (Step, usize) {
        let (mut end, mut joined) = (0, false);
        while let Some(next) = self.rest().chars().next() {
            let rest = self.rest();
            if let Some(length) = continuation(rest) {
                self.at += length;
            } else if next == '\n' && !joined {
                break;
            } else if next.is_whitespace() {
                self.at += next.len_utf8();
            } else if next == '#' {
                self.step.comment += self.rest_of_line();
                self.at += self.rest_of_line().len();
            } else {
                joined = self.token(rest);
                end = self.at;
            }
        }
        self.finish_command(false);
        if let Some(mark) = self.here_document.take() {
            for line in self.rest().split_inclusive('\n') {
                self.at += line.len();
                if line.trim() == mark {
                    break;
                }
            }
            end = self.at;
        }
        self.step.text = self.source[..end].trim_end().to_owned();
        (self.step, self.at)
    }

    /// Reads one operator or word; true where the line must go on after it.
    fn token(&mut self, rest: &str) -> bool {
        let starts = |marks: &[&'static str]| marks.iter().copied().find(|mark| rest.starts_with(mark));
        if let Some(mark) = starts(&["2>&1", ">&2", "1>&2"]) {
            self.at += mark.len();
        } else if let Some(mark) = starts(&["&>", "2>>", "2>", "1>", ">>", ">"]) {
            let target = self.operand(mark);
            self.command.writes.push(target);
        } else if let Some(mark) = starts(&["&&", "||", "|", ";", "&"]) {
            self.at += mark.len();
            self.finish_command(mark == "|");
            return mark != ";" && mark != "&";
        } else if let Some(mark) = starts(&["<<<", "<<-", "<<"]) {
            let operand = self.operand(mark);
            self.here_document = (mark != "<<<").then_some(operand.text);
            self.command.fed = true;
        } else if rest.starts_with('<') && enclosed(rest).is_none() {
            self.command.reads = Some(self.operand("<"));
        } else {
            let word = self.word();
            self.command.words.push(word);
        }
        false
    }

    fn operand(&mut self, mark: &str) -> Word {
        self.at += mark.len();
        self.at += self.rest().len() - self.rest().trim_start_matches(' ').len();
        self.word()
    }

    fn finish_command(&mut self, feeds_next: bool) {
        let command = std::mem::replace(&mut self.command, Command { fed: feeds_next, ..Command::default() });
        if !command.words.is_empty() {
            self.step.commands.push(command);
        }
    }

    fn word(&mut self) -> Word {
        let (start, mut text, mut quoted) = (self.at, String::new(), false);
        while let Some(next) = self.rest().chars().next() {
            let rest = self.rest();
            if let Some(length) = enclosed(rest) {
                text += &rest[..length];
                self.at += length;
            } else if next.is_whitespace() || "|;&<>".contains(next) || continuation(rest).is_some() {
                break;
            } else if let Some(length) = quotation(rest) {
                let inner = &rest[1..length - 1];
                text += &if next == '"' { inner.replace("\\\"", "\"") } else { inner.to_owned() };
                self.at += length;
                quoted = true;
            } else if next == '\\' && rest[1..].starts_with([' ', '"', '\'', '|', '$', ';']) {
                text += &rest[1..2];
                self.at += 2;
            } else {
                text.push(next);
                self.at += next.len_utf8();
            }
        }
        Word { text, span: start..self.at, quoted }
    }
}

/// The length of a backslash that ends its line. Authors also put spaces and comments after one.
fn continuation(rest: &str) -> Option<usize> {
    let line = rest.strip_prefix('\\')?.split_inclusive('\n').next().unwrap_or_default();
    (line.trim().is_empty() || line.starts_with(' ') && line.trim_start().starts_with('#')).then_some(line.len() + 1)
}

fn quotation(rest: &str) -> Option<usize> {
    let bytes = rest.as_bytes();
    let mark = *bytes.first().filter(|mark| matches!(mark, b'"' | b'\''))?;
    let mut at = 1;
    while at < bytes.len().min(8192) {
        match bytes[at] {
            b'\\' if mark == b'"' => at += 1,
            byte if byte == mark => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
    None
}

/// The length of a `<placeholder>`, `[optional part]`, `{choice}`, `$(command)` or `` `command` `` at the start.
fn enclosed(rest: &str) -> Option<usize> {
    let (open, close) = match rest.as_bytes() {
        [b'$' | b'<', b'(', ..] => (b'(', b')'),
        [b'<', next, ..] if !b" <".contains(next) => (b'<', b'>'),
        [b'[', next, ..] if *next != b' ' => (b'[', b']'),
        [b'{', next, ..] if *next != b' ' => (b'{', b'}'),
        [b'`', ..] => return rest[1..].find(['`', '\n']).filter(|at| rest[1 + at..].starts_with('`')).map(|at| at + 2),
        _ => return None,
    };
    let mut depth = 0;
    for (at, byte) in rest.bytes().enumerate().take(1024).take_while(|(_, byte)| *byte != b'\n') {
        depth += i32::from(byte == open) - i32::from(byte == close);
        if byte == close && depth == 0 {
            return (close != b'>' || !rest[..at].ends_with(' ')).then_some(at + 1);
        }
    }
    None
}

impl Command {
    pub fn assignments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().map_while(|word| assignment(&word.text))
    }

    pub fn program(&self) -> &str {
        self.words.get(self.assignments().count()).map_or("", |word| &word.text)
    }
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    word.split_once('=').filter(|(name, _)| is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        steps(line)[0].commands[0].words.iter().map(|word| word.text.clone()).collect()
    }

    #[test]
    fn placeholders_stay_whole() {
        assert_eq!(words("$ a.py <input file> [--out DIR] > log # c"), ["a.py", "<input file>", "[--out DIR]"]);
        assert_eq!(words("a.py \\\n  --name 'two words' <in.txt"), ["a.py", "--name", "two words"]);
    }

    #[test]
    fn a_here_document_belongs_to_its_step() {
        let steps = steps("cat > a.json <<EOF\n{}\nEOF\npython a.py");
        assert_eq!((steps.len(), steps[0].text.as_str()), (2, "cat > a.json <<EOF\n{}\nEOF"));
    }

    #[test]
    fn the_script_is_found_behind_wrappers() {
        for (line, launcher, script) in [
            ("A=1 uv run --with rich a.py --x", Launcher::Python, 5),
            ("python3.11 -u -m scripts.loop", Launcher::PythonModule, 3),
            ("npx -y bun main.ts", Launcher::Bun, 3),
            ("./run.sh", Launcher::Direct, 0),
        ] {
            let launch = steps(line)[0].commands[0].launch().unwrap();
            assert_eq!((launch.launcher, launch.script), (launcher, script), "{line}");
        }
        for (line, script) in [
            ("bundle exec ruby -I lib a.rb", Some(5)),
            ("powershell.exe -ExecutionPolicy Bypass -File a.ps1", Some(4)),
            ("go run ./scripts/tool -n 1", Some(2)),
            ("scripts/go --n 1", Some(0)),
            ("go build a.go", None),
            ("perl -pi -e 's/a/b/' a.pl", None),
            ("python -c 'print(1)' a.py", None),
        ] {
            assert_eq!(steps(line)[0].commands[0].launch().map(|launch| launch.script), script, "{line}");
        }
    }
}
