//! Declares a package, or bounds one, where its skill declares the others.

use regex::Regex;
use serde_json::{Value, json};

use crate::parse::manifest::Ecosystem;
use crate::parse::{path, pattern};
use crate::skill::{Script, Skill};

/// Finds a Python package with its extras and its bounds, after one of `openers`.
fn mention(openers: &str, name: &str) -> Option<Regex> {
    let name = name.split('-').map(regex::escape).collect::<Vec<_>>().join("[-_.]");
    let bounds = r"(?: *,? *[<>=!~]=? *[\w.*]+)*";
    Regex::new(&format!(r#"(?im)({openers})({name}(?:\[[^\]]*\])?)({bounds})(?:[\s"';#`]|$)"#)).ok()
}

const INSTALL_LINE: &str = r#"\bpip3? install\b[^\n`]*? ["']?"#;

/// The file in which `name` is declared for this script, or else in which it should be.
pub fn place(skill: &Skill, script: &Script, ecosystem: Ecosystem, name: &str) -> String {
    let usual = if ecosystem == Ecosystem::Node { "package.json" } else { "requirements.txt" };
    let can_edit = |file: &str| file == script.path || [usual, "pyproject.toml"].contains(&path::file_name(file));
    let manifests = skill.manifests_for(Some(script));
    let editable = manifests.iter().filter(|(file, _)| can_edit(file));
    let best = editable.min_by_key(|(_, manifest)| manifest.declared().all(|package| package.name != name));
    let in_install_line = || {
        ecosystem == Ecosystem::Python && mention(INSTALL_LINE, name).is_some_and(|it| it.is_match(&skill.entry().text))
    };
    match best {
        Some((file, _)) => file.clone(),
        None if in_install_line() => skill.found.entry.clone(),
        None => usual.into(),
    }
}

fn in_package_json(text: &str, name: &str, bound: &str) -> Option<String> {
    let mut package = if text.is_empty() { json!({}) } else { serde_json::from_str::<Value>(text).ok()? };
    let listed = package.as_object_mut()?.entry("dependencies").or_insert(json!({})).as_object_mut()?;
    let range = listed.get(name).and_then(Value::as_str).filter(|range| !["*", "latest", ""].contains(range));
    let range = range.into_iter().chain([bound]).collect::<Vec<_>>().join(" ");
    listed.insert(name.into(), if range.is_empty() { "*".into() } else { range.into() });
    let indent = pattern!(r"(?m)^[ \t]+").find(text).map_or("  ", |found| found.as_str());
    let (mut written, style) = (Vec::new(), serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes()));
    serde::Serialize::serialize(&package, &mut serde_json::Serializer::with_formatter(&mut written, style)).ok()?;
    Some(String::from_utf8(written).ok()? + "\n")
}

/// The file's text, with `name` required within `bound`. `None` where its form is not understood.
pub fn added(file: &str, text: &str, name: &str, bound: &str) -> Option<String> {
    let kind = path::extension(file);
    let openers = match kind {
        "json" => return in_package_json(text, name, bound),
        "md" => INSTALL_LINE,
        "txt" => "^",
        _ => r#"dependencies *= *\[(?:[^\]]|\][^\s,])*?["']"#,
    };
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if let Some(found) = mention(openers, name)?.captures(text) {
        let (package, bounds) = (found.get(2)?, found.get(3)?);
        let comma = if bounds.is_empty() || bound.is_empty() { "" } else { "," };
        // A shell would take a bare `<` for a redirection.
        let quote = if kind == "md" && found[1].ends_with(' ') { "\"" } else { "" };
        let (before, after) = (&text[..package.start()], &text[bounds.end()..]);
        Some(format!("{before}{quote}{}{}{comma}{bound}{quote}{after}", package.as_str(), bounds.as_str()))
    } else if kind == "txt" {
        Some(format!(
            "{text}{}{name}{bound}{ending}",
            if text.is_empty() || text.ends_with('\n') { "" } else { ending }
        ))
    } else {
        let list = pattern!(r"(?m)^(?:# *)?dependencies *= *\[(\r?\n(?:#? *))?").captures(text)?;
        let (before, after) = text.split_at(list.get_match().end());
        let gap = list.get(1).map_or(if after.starts_with(']') { "" } else { " " }, |line_start| line_start.as_str());
        Some(format!("{before}\"{name}{bound}\"{}{gap}{after}", if gap.is_empty() { "" } else { "," }))
    }
}

#[cfg(test)]
mod tests {
    use super::added;

    #[test]
    fn each_kind_of_file_keeps_its_form() {
        for (file, before, bound, after) in [
            ("requirements.txt", "", "", "py-a\n"),
            ("requirements.txt", "six\r\npy-ab", "", "six\r\npy-ab\r\npy-a\r\n"),
            ("requirements.txt", "Py_A[x] >= 1.0  # why\n", "<2", "Py_A[x] >= 1.0,<2  # why\n"),
            ("pyproject.toml", "name = \"py-a\"\ndependencies = []", "", "name = \"py-a\"\ndependencies = [\"py-a\"]"),
            ("pyproject.toml", "dependencies = [\"b[c]\", \"py-a\"]", "<2", "dependencies = [\"b[c]\", \"py-a<2\"]"),
            (
                "a.py",
                "# dependencies = [\n#   \"six\",\n# ]",
                "",
                "# dependencies = [\n#   \"py-a\",\n#   \"six\",\n# ]",
            ),
            ("SKILL.md", "Run `pip install six py-a`.", "<2", "Run `pip install six \"py-a<2\"`."),
            (
                "package.json",
                "{\n\t\"a\": 1\n}",
                "^1.2.0",
                "{\n\t\"a\": 1,\n\t\"dependencies\": {\n\t\t\"py-a\": \"^1.2.0\"\n\t}\n}\n",
            ),
        ] {
            assert_eq!(added(file, before, "py-a", bound).as_deref(), Some(after));
        }
    }
}
