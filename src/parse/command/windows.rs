//! Lines of PowerShell and cmd, read into the words that sh would need to pass the same arguments.
//!
//! Only `cd` and commands that run a script are kept, so that no text of these dialects ever reaches sh. A line with
//! anything else that could change its arguments is left unread.

use super::{Command, Dialect, Step, Word, enclosed};
use crate::parse::{one_of, pattern};

/// The dialect that a line shows by a mark that no line of sh has.
pub fn dialect_of(line: &str) -> Option<Dialect> {
    let continues = line.trim_end().ends_with(" `") && line.matches('`').count() % 2 == 1;
    let is_powershell = pattern!(r#"^PS( [^>]*)?> |^& +["'.$]|\$[Ee]nv:\w|^(Get|Set|New|Invoke|Push)-[A-Z]"#);
    if continues || is_powershell.is_match(line) {
        Some(Dialect::PowerShell)
    } else if pattern!(r" \^\s*$|%\w+%\\|^[A-Z]:\\[^>]*>").is_match(line) {
        Some(Dialect::Cmd)
    } else {
        pattern!(r"^(\S+ +)?\.\\\w").is_match(line).then_some(Dialect::PowerShell)
    }
}

/// The length of the prompt at the start of a line.
pub fn prompt(line: &str) -> usize {
    pattern!(r"^(PS( [^>\n]*)?> *|[A-Z]:\\[^>\n]*> *|[>$] +)").find(line).map_or(0, |found| found.len())
}

/// Reads the logical line at the start of `source`, and returns its length too.
pub fn step(source: &str, dialect: Dialect) -> (Step, usize) {
    let step = Step { dialect, ..Step::default() };
    let mut reader = Reader { source, at: 0, step, command: Command::default(), is_sure: true };
    reader.line();
    let Reader { mut step, at, is_sure, .. } = reader;
    step.text = source[..at].trim_end().to_owned();
    step.commands.retain(|command| is_sure && (command.program() == "cd" || command.launch().is_some()));
    (step, at)
}

struct Reader<'a> {
    source: &'a str,
    at: usize,
    step: Step,
    command: Command,
    is_sure: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn is_powershell(&self) -> bool {
        self.step.dialect == Dialect::PowerShell
    }

    fn escape(&self) -> char {
        if self.is_powershell() { '`' } else { '^' }
    }

    /// Moves past the next `end`, or else to the end of the block.
    fn skip_past(&mut self, end: &str) {
        self.at += self.rest().find(end).map_or(self.rest().len(), |at| at + end.len());
    }

    /// Whether the next character is `mark`, and only blanks or a comment follow it on its line.
    fn ends_line_with(&self, mark: char) -> bool {
        let after = self.rest().strip_prefix(mark).map(|after| after.trim_start_matches([' ', '\t', '\r']));
        after.is_some_and(|after| after.is_empty() || after.starts_with('\n') || self.rest()[1..].starts_with(" #"))
    }

    fn line(&mut self) {
        let mut joined = false;
        while let Some(next) = self.rest().chars().next() {
            let starts_command = self.command.words.is_empty();
            if self.ends_line_with(self.escape()) {
                self.skip_past("\n");
            } else if ['\\', '`', '^'].into_iter().any(|mark| self.ends_line_with(mark)) {
                // Another shell's continuation: the block is not what its label says.
                self.is_sure = false;
                self.skip_past("\n");
            } else if next == '\n' && !joined {
                break;
            } else if next.is_whitespace() {
                self.at += next.len_utf8();
            } else if self.rest().starts_with("<#") {
                self.skip_past("#>");
            } else if next == '#' || starts_command && pattern!(r"^(?i:@?rem\b|::)").is_match(self.rest()) {
                self.step.comment += self.rest_of_line();
                self.at += self.rest_of_line().len();
            } else {
                joined = self.token();
            }
        }
        self.finish_command(false);
    }

    /// Reads one operator or word; true where the line must go on after it.
    fn token(&mut self) -> bool {
        let (rest, starts_command) = (self.rest(), self.command.words.is_empty());
        let starts = |marks: &[&'static str]| marks.iter().copied().find(|mark| rest.starts_with(mark));
        let assigns = pattern!(r"^\$[\w:]+ *= *").find(rest).filter(|_| starts_command);
        if let Some(mark) = starts(&["2>&1", "*>&1", "1>&2"]) {
            self.at += mark.len();
        } else if let Some(mark) = starts(&["*>", "2>>", "2>", "1>", ">>", ">"]) {
            let target = self.operand(mark);
            self.command.writes.extend((!one_of(&target.text, "$null nul NUL")).then_some(target));
        } else if let Some(assigns) = assigns {
            self.at += assigns.len();
            // What follows is a command only where it is no string.
            if self.rest().starts_with(['"', '\'']) {
                self.word();
            }
        } else if starts_command && starts(&["& ", "&\"", "&'"]).is_some() {
            self.at += 1;
        } else if let Some(mark) = starts(&["&&", "||", "|", "&", ";"]).filter(|m| *m != ";" || self.is_powershell()) {
            self.at += mark.len();
            self.finish_command(mark == "|");
            return mark != ";" && mark != "&";
        } else if let Some(mark) = starts(&["@'", "@\""]) {
            self.is_sure = false;
            self.skip_past(if mark == "@'" { "\n'@" } else { "\n\"@" });
        } else if rest.starts_with('<') && enclosed(rest).is_none() {
            self.is_sure &= !self.is_powershell() && !rest.starts_with("<<");
            self.command.reads = Some(self.operand("<"));
        } else {
            let word = self.word();
            self.is_sure &= word.quoted || !one_of(&word.text, "--% { }");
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
        let mut command = std::mem::replace(&mut self.command, Command { fed: feeds_next, ..Command::default() });
        let Some(program) = command.words.first_mut() else { return };
        if one_of(&program.text.to_lowercase(), "cd chdir pushd set-location push-location sl") {
            program.text = "cd".into();
            command.words.retain(|word| !one_of(&word.text.to_lowercase(), "/d -path -literalpath"));
        }
        self.step.commands.push(command);
    }

    fn word(&mut self) -> Word {
        let (start, mut text, mut quoted) = (self.at, String::new(), false);
        while let Some(next) = self.rest().chars().next() {
            let rest = self.rest();
            if next == self.escape() {
                let Some(escaped) = rest[1..].chars().next().filter(|_| !self.ends_line_with(next)) else { break };
                text.push(escaped);
                self.at += 1 + escaped.len_utf8();
            } else if next == '"' || next == '\'' && self.is_powershell() {
                self.quotation(next, &mut text);
                quoted = true;
            } else if self.is_powershell() && pattern!(r"^[$@]?\(").is_match(rest) {
                text += &format!("$({})", self.expression());
            } else if let Some(length) = enclosed(rest).filter(|_| next != '`') {
                text += &rest[..length];
                self.at += length;
            } else if next.is_whitespace() || "|&<>".contains(next) || next == ';' && self.is_powershell() {
                break;
            } else {
                text.push(next);
                self.at += next.len_utf8();
            }
        }
        Word { text: self.translated(&text, quoted), span: start..self.at, quoted }
    }

    fn quotation(&mut self, mark: char, text: &mut String) {
        self.at += 1;
        while let Some(next) = self.rest().chars().next().filter(|next| *next != '\n') {
            self.at += next.len_utf8();
            let after = self.rest().chars().next();
            let escapes = match next {
                '`' => mark == '"' && self.is_powershell(),
                '\\' => after == Some('"') && !self.is_powershell(),
                _ => next == mark && after == Some(mark),
            };
            match after.filter(|_| escapes) {
                Some(escaped) => {
                    text.push(if escaped == 'n' {
                        '\n'
                    } else if escaped == 't' {
                        '\t'
                    } else {
                        escaped
                    });
                    self.at += escaped.len_utf8();
                }
                None if next == mark => {
                    // Releases of PowerShell differ on what a program gets for `\"`.
                    return self.is_sure &= !text.contains("\\\"");
                }
                None => text.push(next),
            }
        }
        self.is_sure = false;
    }

    /// What stands in the brackets of `(...)`, `$(...)` or `@(...)`.
    fn expression(&mut self) -> &'a str {
        self.skip_past("(");
        let (rest, mut depth) = (self.rest(), 1);
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        self.is_sure &= end.is_some();
        self.at += end.map_or(rest.len(), |end| end + 1);
        &rest[..end.unwrap_or(0)]
    }

    /// Variables and paths as sh writes them.
    fn translated(&self, text: &str, quoted: bool) -> String {
        if !quoted && (text == "%*" || self.is_powershell() && pattern!(r"^@\w+$").is_match(text)) {
            return "$@".into();
        }
        let variable = match self.is_powershell() {
            true => pattern!(r"(?i)\$env:(\w+)|\$\{env:(\w+)\}"),
            false => pattern!(r"%([A-Za-z_]\w+)%|%(?:~\w*?|%)?(\d|[A-Za-z]\b)"),
        };
        let text = variable.replace_all(text, "$${${1}${2}}");
        // A backslash of a regular expression stays.
        let path = pattern!(r"^(-[\w-]+=)?(?:[A-Za-z]:|([\w .~${}<>/-]+))((?:\\[\w .${}<>*/()-]*)+)$");
        match path.captures(&text) {
            Some(parts) => parts.iter().skip(1).flatten().map(|part| part.as_str().replace('\\', "/")).collect(),
            None => text.into_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Dialect, steps_of_document};

    fn read(dialect: Dialect, block: &str) -> Vec<String> {
        let commands = steps_of_document(block, dialect).into_iter().flat_map(|step| step.commands);
        commands.map(|command| command.words.into_iter().map(|word| word.text).collect::<Vec<_>>().join("|")).collect()
    }

    #[test]
    fn powershell_gives_the_words_that_its_programs_get() {
        for (block, words) in [
            (
                "python .\\s\\a.py `\r\n  --n 'it''s' `\r\n  --q \"a `\"b`\"\" # c",
                "python|./s/a.py|--n|it's|--q|a \"b\"",
            ),
            ("PS C:\\x> & \"$env:HOME\\a.ps1\" -Out C:\\t\\o.txt > $null", "${HOME}/a.ps1|-Out|/t/o.txt"),
            (
                "$env:A = 'x/y'; $r = py a.py (Get-Date -f d) @more '\\d+' | Out-Null",
                "py|a.py|$(Get-Date -f d)|$@|\\d+",
            ),
            ("<#\npython b.py\n#>\n@'\npython c.py\n'@ | Out-File x\nSet-Location -Path s", "cd|s"),
        ] {
            assert_eq!(read(Dialect::PowerShell, block), [words], "{block}");
        }
    }

    #[test]
    fn cmd_gives_the_words_that_its_programs_get() {
        let block = "REM python b.py\npython %SKILL_DIR%\\a.py ^\n  --n \"two words\" it's a;b %1";
        assert_eq!(read(Dialect::Cmd, block), ["python|${SKILL_DIR}/a.py|--n|two words|it's|a;b|${1}"]);
    }

    #[test]
    fn what_is_unsure_or_runs_no_script_is_left_out() {
        for block in
            ["mkdir out; echo a > b.txt", "python a.py --% -x", "python a.py \\\n  ./b.py", "python a.py 'open"]
        {
            assert_eq!(read(Dialect::PowerShell, block), [""; 0], "{block}");
        }
    }

    #[test]
    fn a_line_may_show_its_own_dialect() {
        let block = "python a.py \\\n --x `date`\npython a.py `\n --y\npython a.py ^\n --z";
        assert_eq!(read(Dialect::Sh, block), ["python|a.py|--x|`date`", "python|a.py|--y", "python|a.py|--z"]);
    }
}
