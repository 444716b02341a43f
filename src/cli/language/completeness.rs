//! Finds every message in the source, the rules, the help and the page, and holds the catalogues to them.

use std::collections::BTreeMap;

use clap::CommandFactory;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::language::catalogue::entries;
use crate::language::template::hole;
use crate::language::{CHINESE, text};
use crate::model::{Blame, ChangeKind, Dimension, Load, Origin, Outcome, Ruling, ScriptState, Severity, Tier, Verdict};
use crate::parse::{one_of, pattern};

/// Each message, with a place that has it.
type Messages = BTreeMap<String, String>;

/// Their texts are for scripts, models and the user's files, or are words to look for.
const NOT_FOR_READERS: &str = "src/cases/samples src/cases/data/values.rs src/cases/data/formats.rs src/properties src/language \
    src/cli/language src/fuzzing.rs src/agent/script.rs src/parse/shape src/sandbox/seatbelt.rs src/run/canary.rs";
/// Calls whose arguments no reader sees.
const SILENT: &str = "pattern one_of expect debug trace info json contains starts_with ends_with strip_prefix strip_suffix \
    split_once rsplit_once replace find cfg allow doc serde matches";

fn add(messages: &mut Messages, text: &str, place: &str) {
    for cell in text::layout().split(text) {
        let sentences = text::sentences(cell).into_iter().map(|(sentence, _)| text::bare(sentence).1);
        let is_prose = |it: &&str| {
            pattern!(
                r"(?:^|[ (])[A-Za-z']+,? \(?[A-Za-z]{2,}(?:$|[ ,;:)])|^[A-Za-z]{2,} [{`]|[}`] [a-z]{2,}(?:$|[ ,;:)])"
            )
            .is_match(it)
        };
        let is_command = |it: &&str| {
            pattern!(r"^skillpulse [a-z]+(?: |$)").is_match(it)
                && !it.contains([',', ':'])
                && it.contains(['-', '{', '/'])
        };
        for sentence in sentences.filter(is_prose).filter(|it| !is_command(it)) {
            messages.entry(sentence.into()).or_insert(place.into());
        }
    }
}

fn read_tokens(tokens: TokenStream, place: &str, messages: &mut Messages) {
    let (mut name, mut is_list) = (String::new(), false);
    for token in tokens {
        match token {
            TokenTree::Ident(word) if word == "tests" && name == "mod" => name = "cfg".into(),
            TokenTree::Ident(word) => name = word.to_string(),
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::Bracket && group.to_string().contains("doc =") => {}
            TokenTree::Group(group) if !one_of(&std::mem::take(&mut name), SILENT) => {
                read_tokens(group.stream(), place, messages)
            }
            TokenTree::Punct(mark) if mark.as_char() == '=' => is_list = name == "str",
            TokenTree::Literal(literal) if literal.to_string().starts_with('"') => {
                let syn::Lit::Str(text) = syn::Lit::new(literal) else { continue };
                let text = text.value();
                // A constant with no punctuation is a list of words to look for.
                if !std::mem::take(&mut is_list) || text.contains([',', ';']) || text.ends_with('.') {
                    let text = pattern!(r"\{(?:BOLD|DIM|style|red)(?::#)?\}").replace_all(&text, "\n");
                    let text = pattern!(r"\{(\w*):[^{} ]*\}").replace_all(&text, "{$1}");
                    add(messages, &text.replace("{{", "{").replace("}}", "}"), place);
                }
            }
            _ => {}
        }
    }
}

fn files(ending: &str) -> impl Iterator<Item = (String, String)> {
    let paths = walkdir::WalkDir::new("src").sort_by_file_name().into_iter().flatten();
    let paths = paths.map(|entry| entry.path().display().to_string()).filter(move |path| path.ends_with(ending));
    paths.map(|path| (std::fs::read_to_string(&path).unwrap(), path))
}

fn in_source() -> Messages {
    let mut messages = Messages::new();
    for (source, path) in
        files(".rs").filter(|(_, path)| !NOT_FOR_READERS.split_whitespace().any(|it| path.starts_with(it)))
    {
        read_tokens(source.parse().unwrap(), &path, &mut messages);
    }
    messages
}

fn in_help(command: &clap::Command, messages: &mut Messages) {
    let of_arguments = command.get_arguments().flat_map(|argument| [argument.get_help(), argument.get_long_help()]);
    for text in of_arguments.chain([command.get_about(), command.get_long_about()]).flatten() {
        add(messages, &text.to_string(), command.get_name());
    }
    command.get_subcommands().for_each(|below| in_help(below, messages));
}

fn in_rules() -> Messages {
    let mut messages = Messages::new();
    for rule in crate::config::catalogue::all() {
        [&rule.title, &rule.why, &rule.remedy].iter().for_each(|text| add(&mut messages, text, &rule.id));
    }
    messages
}

fn in_page() -> Messages {
    let mut messages = Messages::new();
    for (source, path) in files(".js").filter(|(_, path)| path.starts_with("src/render/page")) {
        let texts = pattern!(r"\bt`([^`]*)`").captures_iter(&source);
        messages
            .extend(texts.map(|found| (pattern!(r"\$\{[^}]*\}").replace_all(&found[1], "{}").into(), path.clone())));
    }
    messages
}

#[test]
fn every_message_has_a_translation_and_every_translation_a_message() {
    let mut help = Messages::new();
    in_help(&super::super::Arguments::command(), &mut help);
    let read = |name: &str| entries(&std::fs::read_to_string(format!("locales/zh/{name}.po")).unwrap());
    // What only looks like a message is listed there.
    let not_messages = std::fs::read_to_string("locales/not-messages.txt").unwrap();
    let not_messages: Vec<_> = not_messages.lines().collect();
    let (terms, mut faults) = (read("words"), Vec::new());
    for (name, messages) in [("messages", in_source()), ("help", help), ("rules", in_rules()), ("page", in_page())] {
        let known: BTreeMap<_, _> = read(name).into_iter().collect();
        for (message, place) in
            messages.iter().filter(|(it, _)| !known.contains_key(*it) && !not_messages.contains(&it.as_str()))
        {
            if terms.iter().all(|(term, _)| term != message) {
                faults.push(format!("{name}.po lacks, from {place}: {message}"));
            }
        }
        faults.extend(
            known.keys().filter(|it| !messages.contains_key(*it)).map(|it| format!("{name}.po no longer needs: {it}")),
        );
        let loses_a_value =
            |(english, new): &(&String, &String)| hole().find_iter(new).count() < hole().find_iter(english).count();
        faults.extend(known.iter().filter(loses_a_value).map(|(it, _)| format!("{name}.po drops a value of: {it}")));
    }
    assert!(faults.is_empty(), "See \"Translations\" in docs/architecture.md.\n{}", faults.join("\n"));
}

#[test]
fn every_term_has_a_translation() {
    macro_rules! terms {
        ($($kind:ty),+) => { [$(<$kind>::ALL.iter().map(|term| term.as_str()).collect::<Vec<_>>()),+].concat() };
    }
    let mut terms: Vec<String> =
        terms!(Blame, ChangeKind, Dimension, Load, Origin, Outcome, Ruling, ScriptState, Severity, Tier, Verdict)
            .into_iter()
            .map(Into::into)
            .collect();
    for (source, _) in files(".rs").chain(files(".js")).filter(|(_, path)| !path.starts_with("src/cli/language")) {
        let nouns = pattern!(r#"\bcounted\((?:[^"()]|\([^"()]*\))*"([a-z ]+)"\)"#).captures_iter(&source);
        terms.extend(nouns.map(|found| found[1].to_owned()));
    }
    terms.retain(|term| CHINESE.phrase(term).is_none());
    assert!(terms.is_empty(), "locales/zh/words.po lacks: {terms:?}");
}

#[test]
fn nested_sentences_are_translated_and_a_skills_own_text_is_not() {
    let english =
        "case `it passed` failed: it needs ffmpeg, which is not installed on this machine; exit code 1: it is no use";
    assert_eq!(
        CHINESE.sentences(english).unwrap(),
        "用例 `it passed` 失败：它需要 ffmpeg，而本机没有；退出码 1：it is no use"
    );
    for own in ["healthy", "install the thing with care", "TypeError: 'NoneType' object is not callable"] {
        assert_eq!(CHINESE.sentences(own), None);
    }
}
