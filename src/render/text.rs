//! Keeps a skill's words as words, wherever they are shown.

fn is_dangerous(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with its lines and tabs, and nothing that a terminal would obey.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' | '\t' => safe.push(c),
            _ if is_dangerous(c) => safe.extend(c.escape_default()),
            _ => safe.push(c),
        }
    }
    safe
}

pub fn one_line(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

/// One line that Markdown shows as it is, in a table too, and that mentions nobody.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in one_line(text).chars() {
        match c {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '@' => safe.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// Filled with spaces to this width on a terminal.
pub fn padded(text: &str, width: usize) -> String {
    console::pad_str(text, width, console::Alignment::Left, None).into_owned()
}

/// One word for a command that the user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let text = one_line(text);
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./:=+@".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_a_skill_is_obeyed() {
        assert_eq!(inert("a\u{1b}[2J\rb\n"), "a\\u{1b}[2J\\rb\n");
        assert_eq!(markdown("<img>|[a](b)\n@x"), r"&lt;img&gt;\|\[a\](b) @&#8203;x");
        assert_eq!(shell_word("a b'; rm"), r"'a b'\''; rm'");
    }
}
