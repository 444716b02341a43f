//! Each rule reports its bad example and leaves its good one alone.

use serde_json::Value;

use crate::harness::{DESCRIPTION, Library, PROJECT, assert_current, items, text};

fn expand(content: &str) -> String {
    let repeat = regex::Regex::new(r"\{\{([^{}]+) \* (\d+)\}\}").unwrap();
    repeat.replace_all(content, |found: &regex::Captures| found[1].repeat(found[2].parse().unwrap())).into_owned()
}

fn needs_a_run(rule: &Value) -> bool {
    ["case-drift", "dependency-drift", "output-folder", "poor-output", "windows-encoding"].contains(&text(&rule["id"]))
}

fn reports(rule: &Value, layers: &[&str]) -> bool {
    let files: serde_json::Map<_, _> =
        layers.iter().flat_map(|layer| rule[layer].as_object().unwrap().clone()).collect();
    let part = |key: &str, usual: String| files.get(key).map_or(usual, |content| expand(text(content)));
    let library = Library::empty();
    let frontmatter = part("frontmatter", format!("name: demo\n{DESCRIPTION}"));
    library
        .write("demo/SKILL.md", format!("---\n{}\n---\n{}\n", frontmatter.trim_end(), part("body", "Count.".into())));
    for (file, content) in files.iter().filter(|(file, _)| !["body", "frontmatter"].contains(&file.as_str())) {
        library.write(&format!("demo/{file}"), expand(text(content)));
    }
    let ran = if needs_a_run(rule) { library.scan(&[]) } else { library.lint() };
    let of_skills = items(&ran.report["skills"])
        .iter()
        .chain(items(&ran.report["plugins"]))
        .flat_map(|skill| items(&skill["findings"]));
    of_skills.chain(items(&ran.report["library_findings"])).any(|finding| finding["rule"] == rule["id"])
}

fn assert_examples_are_told_apart(is_chosen: impl Fn(&Value) -> bool) {
    let mut wrong = Vec::new();
    for dimension in ["files", "metadata", "consistency", "context", "execution", "output"] {
        let file: Value =
            toml::from_str(&std::fs::read_to_string(format!("{PROJECT}/rules/{dimension}.toml")).unwrap()).unwrap();
        assert!(!items(&file["rule"]).is_empty());
        for rule in items(&file["rule"]).iter().filter(|rule| is_chosen(rule)) {
            wrong.extend((!reports(rule, &["bad"])).then(|| format!("{} misses its bad example", rule["id"])));
            wrong.extend(reports(rule, &["bad", "good"]).then(|| format!("{} reports its good example", rule["id"])));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_rule_that_only_reads_tells_its_examples_apart() {
    assert_examples_are_told_apart(|rule| !needs_a_run(rule));
}

#[test]
fn the_page_of_rules_is_current() {
    assert_current("docs/rules.md", &Library::empty().run(&["explain", "--markdown"]).exits(0).stdout);
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn each_rule_that_needs_a_run_tells_its_examples_apart() {
        assert_examples_are_told_apart(needs_a_run);
    }
}
