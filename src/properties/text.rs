use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::fuzzing;
use crate::redact::Redactor;

/// What the parsers give a meaning to, and characters of every width.
const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    " ",
    "\t",
    "---\n",
    "```sh\n",
    "```\n",
    "`",
    "'",
    "\"",
    "\\",
    "$(",
    "${",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "<<EOF",
    "|",
    "&&",
    ";",
    "#",
    ":",
    ": ",
    "=",
    ",",
    "-",
    "--flag",
    "../",
    "a/b.py",
    "python ",
    "pip install ",
    "name",
    "import os\n",
    "\"prompt\"",
    "é",
    "技",
    "🙂",
    "\0",
];

const STARTS: &[&str] = &["", "", "", "", "", "", " ", "  ", "    ", "\t", "- ", "> ", "1. "];
const LINES: &[&str] = &[
    "",
    "",
    "",
    "\n# Title",
    "\n# a/b.md",
    "```",
    "```",
    "````",
    "~~~",
    "```sh",
    "```js",
    "words",
    "see a/b.md",
    "`c.py`",
    "[d](e/f)",
    "<div>",
    "<!--",
    "-->",
    "cd g",
    "===",
];

proptest! {
    #![proptest_config(super::seeded(3000))]

    #[test]
    fn no_secret_and_no_long_prefix_of_one_is_left(secrets in vec("[A-D]{8,16}", 1..4), parts in vec((any::<Index>(), 0..20usize, "[A-D é]{0,3}"), 0..8)) {
        let text: String = parts.iter().map(|(secret, length, gap)| secret.get(&secrets).chars().take(*length).collect::<String>() + gap).collect();
        let mut masked = text.clone();
        Redactor::new(secrets.iter().map(|secret| ("API_KEY", secret.as_str()))).mask(&mut masked);
        prop_assert!(secrets.iter().all(|secret| !masked.contains(&secret[..8])), "{masked}");
        prop_assert_eq!(masked == text, secrets.iter().all(|secret| !text.contains(&secret[..8])));
    }

    #[test]
    fn a_password_in_an_address_is_masked(password in "[A-Za-z0-9!*]{8,20}", around: String) {
        let mut text = format!("{around}{password}{around}");
        Redactor::new([("INDEX", &*format!("https://me:{password}@host/simple"))]).mask(&mut text);
        prop_assert!(!text.contains(&password));
    }

    #[test]
    fn leaving_sections_unparsed_changes_nothing(lines in vec((select(STARTS), select(LINES)), 0..24)) {
        fuzzing::feed(&[&[0], lines.iter().map(|(start, line)| format!("{start}{line}\n")).collect::<String>().as_bytes()].concat());
    }

    #[test]
    fn no_parser_panics(parser in 0..fuzzing::PARSERS, pieces in vec(select(PIECES), 0..40)) {
        fuzzing::feed(&[&[parser], pieces.concat().as_bytes()].concat());
    }
}
