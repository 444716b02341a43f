//! Commands, flags, exit codes and settings.

use std::collections::BTreeSet;

use regex::Regex;

use super::{assert_none_is_lost, released};
use crate::harness::{Library, PROGRAM, items};

/// Each entry of a help text with the heading above it. An entry's further lines are indented deeper.
fn entries(help: &str) -> Vec<(&str, String)> {
    let (mut heading, mut entries) = ("", Vec::<(&str, String)>::new());
    for line in help.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        match entries.last_mut() {
            _ if indent == 0 => heading = line,
            Some((_, entry)) if indent > 6 => *entry += &format!("  {}", line.trim()),
            _ => entries.push((heading, line.trim().into())),
        }
    }
    entries
}

/// The values that an entry lists, and its default where that is a number or a file.
fn values(entry: &str) -> Vec<String> {
    let entry = entry.split_whitespace().collect::<Vec<_>>().join(" ");
    let found = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let listed = found(r"\[possible values: ([^\]]+)\]", &entry).concat();
    let explained = found(r" - (\S+):", entry.split_once("Possible values:").unwrap_or_default().1);
    let choices = listed.split_terminator(", ").map(str::to_owned).chain(explained);
    let defaults = found(r"\[default: ([\d.]+|skillpulse\S+)\]", &entry).into_iter();
    choices
        .map(|choice| format!("takes {choice}"))
        .chain(defaults.map(|value| format!("defaults to {value}")))
        .collect()
}

/// One line for each thing that the help of a command, and of those below it, offers.
fn offered(library: &Library, command: &[&str]) -> BTreeSet<String> {
    let help = library.finish(library.command(PROGRAM).args(command).arg("--help")).exits(0).stdout;
    let name = [&["skillpulse"], command].concat().join(" ");
    let (mut lines, mut position) = (BTreeSet::from([name.clone()]), 0);
    for (heading, entry) in entries(&help) {
        let head = entry.split("  ").next().unwrap();
        let subjects = match heading {
            "Commands:" if head != "help" => {
                lines.extend(offered(library, &[command, &[head]].concat()));
                continue;
            }
            "Arguments:" => {
                position += 1;
                vec![format!("{name} argument {position} {head}")]
            }
            _ if head.starts_with('-') => head.split(", ").map(|flag| format!("{name} {flag}")).collect(),
            _ => continue,
        };
        lines.extend(values(&entry).iter().map(|value| format!("{} {value}", subjects.last().unwrap())));
        lines.extend(subjects);
    }
    lines
}

#[test]
fn every_command_flag_and_choice_is_still_offered() {
    let library = released();
    let then = library.read("commands.txt").lines().map(Into::into).collect();
    assert_none_is_lost(&then, &offered(&library, &[]));
}

#[test]
fn every_exit_code_means_what_it_did() {
    for line in released().read("exit-codes.txt").lines() {
        let words: Vec<_> = line.split(' ').collect();
        let ran = released().run(&words[1..]);
        assert_eq!(ran.code.to_string(), words[0], "{line}\n{}", ran.stderr);
    }
}

#[test]
fn every_key_of_the_settings_is_still_read() {
    let library = released();
    let ran = library.scan(&["settings", "--static", "--config", "settings/skillpulse.toml"]);
    assert!(
        items(&ran.demo()["findings"]).iter().all(|finding| finding["rule"] != "bad-health-file"),
        "{:#}",
        ran.demo()
    );
    assert_eq!(ran.cases_from("declared").len(), 3);

    // A profile that cannot be read is listed with its error, in place of its description.
    let listed = library.run(&["profile", "list", "--library", "settings"]).says(&["Every key of a profile"]).stdout;
    let description = |name: &str| listed.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
    let settings: toml::Table = library.read("settings/skillpulse.toml").parse().unwrap();
    for (name, profile) in settings["profiles"].as_table().unwrap() {
        let base = profile.get("extends").and_then(toml::Value::as_str).unwrap_or("generic");
        assert!(description(name).is_some() && description(name) == description(base), "{name}: {listed}");
    }
}
