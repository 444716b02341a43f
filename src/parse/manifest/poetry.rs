//! `[tool.poetry]`, with its bounds put as PEP 440 has them.

use toml::Value;

use super::{Manifest, Requirement, Source, at, entries, items, normalise, string, strings};
use crate::parse::pattern;

/// An operator and a version.
type Bound = (String, String);

fn numbers(version: &str) -> Vec<u64> {
    let release = pattern!(r"^\d+(\.\d+)*").find(version).map_or("", |found| found.as_str());
    release.split('.').filter_map(|part| part.parse().ok()).collect()
}

/// The bounds of one alternative, such as `^1.2, !=1.3`.
fn bounds(text: &str) -> Vec<Bound> {
    let mut all = Vec::new();
    for (_, [operator, version]) in
        pattern!(r"([<>=!~^]*)\s*v?([^\s,<>=!~^]+)").captures_iter(text).map(|found| found.extract())
    {
        let (version, release) = (version.replace(".x", ".*"), numbers(version));
        let last = release.len().saturating_sub(1);
        let raised = match operator {
            _ if version == "*" => continue,
            "^" => release.iter().position(|part| *part != 0).unwrap_or(last),
            "~" => last.min(1),
            _ => {
                all.push((if matches!(operator, "" | "=") { "==" } else { operator }.into(), version));
                continue;
            }
        };
        let upper =
            release.iter().take(raised + 1).enumerate().map(|(at, part)| part.saturating_add((at == raised).into()));
        let upper: Vec<_> = upper.map(|part| part.to_string()).collect();
        all.extend([(">=".into(), version.trim_end_matches(".*").into()), ("<".into(), upper.join("."))]);
    }
    all
}

fn alternatives(text: &str) -> impl Iterator<Item = Vec<Bound>> {
    text.split('|').filter(|part| !part.trim().is_empty()).map(bounds)
}

fn joined(bounds: Vec<Bound>) -> String {
    bounds.into_iter().map(|(operator, version)| operator + &version).collect::<Vec<_>>().join(",")
}

/// A bare `3.11` means each of its releases.
fn of_python(bounds: Vec<Bound>) -> Vec<Bound> {
    let widen = |(operator, version): Bound| {
        let is_series = operator == "==" && !version.ends_with('*') && numbers(&version).len() < 3;
        (operator, if is_series { version + ".*" } else { version })
    };
    bounds.into_iter().map(widen).collect()
}

fn markers(choice: &Value) -> Vec<String> {
    let one = |bounds: Vec<Bound>| {
        let compare = |(operator, version): Bound| {
            let name = if numbers(&version).len() > 2 { "python_full_version" } else { "python_version" };
            format!("{name} {operator} '{version}'")
        };
        bounds.into_iter().map(compare).collect::<Vec<_>>().join(" and ")
    };
    let python = string(choice, "python").map(|range| alternatives(range).map(one).collect::<Vec<_>>().join(" or "));
    let platform = string(choice, "platform").map(|name| format!("sys_platform == '{name}'"));
    let all = python.into_iter().chain(platform).chain(string(choice, "markers").map(Into::into));
    all.filter(|marker| !marker.is_empty()).map(|marker| format!("({marker})")).collect()
}

/// A dependency as Poetry and Pipenv write it: a range, or a table that has one.
pub(super) fn requirement(name: &str, choice: &Value) -> Option<Requirement> {
    let range = choice.as_str().or(string(choice, "version")).unwrap_or_default();
    // PEP 440 has no "or", and a fresh install takes the newest alternative.
    let newest = alternatives(range).max_by_key(|bounds| bounds.first().map(|(_, version)| numbers(version)));
    let (extras, markers) =
        (strings(choice.get("extras")).collect::<Vec<_>>().join(","), markers(choice).join(" and "));
    let extras = if extras.is_empty() { extras } else { format!("[{extras}]") };
    let markers = if markers.is_empty() { markers } else { format!("; {markers}") };
    Requirement::python(&format!("{name}{extras}{}{markers}", newest.map(joined).unwrap_or_default())).ok()
}

pub(super) fn source(choice: &Value) -> Option<Source> {
    let is_own = |index: &str| !index.eq_ignore_ascii_case("pypi");
    match string(choice, "path") {
        Some(path) => Some(Source::of_path(path)),
        None if ["git", "url", "file"].iter().any(|key| choice.get(key).is_some()) => Some(Source::Address),
        None => string(choice, "source").or(string(choice, "index")).is_some_and(is_own).then_some(Source::Index),
    }
}

impl Manifest {
    pub(super) fn add_poetry(&mut self, poetry: &Value) {
        self.add_poetry_table(poetry.get("dependencies"), false);
        self.add_poetry_table(poetry.get("dev-dependencies"), true);
        for (_, group) in entries(poetry.get("group")) {
            self.add_poetry_table(group.get("dependencies"), true);
        }
        for (extra, names) in entries(poetry.get("extras")) {
            let names: Vec<_> = strings(Some(names)).map(normalise).collect();
            let members = self.optional.iter().filter(|package| names.contains(&package.name)).cloned().collect();
            self.package.extras.insert(normalise(extra), members);
        }
        if let Some(range) = string(poetry, "dependencies.python").filter(|range| range.trim() != "*") {
            self.python = Some(alternatives(range).map(of_python).map(joined).collect::<Vec<_>>().join(" || "));
        }
        let is_for_all = |index: &Value| index.get("url").is_some() && string(index, "priority") != Some("explicit");
        self.has_own_index |= items(poetry.get("source")).iter().any(is_for_all);
        self.add_programs(poetry.get("scripts"));
        let package = &mut self.package;
        package.name = package.name.take().or(string(poetry, "name").map(normalise));
        package.version = package.version.take().or(string(poetry, "version").map(Into::into));
        package.installs_itself = at(poetry, "package-mode").and_then(Value::as_bool) != Some(false);
        package.is_compiled |= poetry.get("build").is_some();
    }

    pub(super) fn add_poetry_table(&mut self, table: Option<&Value>, is_group: bool) {
        for (name, choices) in entries(table).filter(|(name, _)| *name != "python") {
            for choice in items(Some(choices)) {
                self.sources.extend(source(choice).map(|source| (normalise(name), source)));
                let is_optional = is_group || choice.get("optional").and_then(Value::as_bool) == Some(true);
                match requirement(name, choice) {
                    Some(package) if is_optional => self.optional.push(package),
                    Some(package) => self.requirements.push(package),
                    None => self.unread.push(name.clone()),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn bounds_mean_what_they_do_to_poetry() {
        for (range, expected) in [
            ("^1.2.3", ">=1.2.3,<2"),
            ("^0.2.3", ">=0.2.3,<0.3"),
            ("^0.0.3", ">=0.0.3,<0.0.4"),
            ("^0.0", ">=0.0,<0.1"),
            ("^0", ">=0,<1"),
            ("~1.2.3", ">=1.2.3,<1.3"),
            ("~1", ">=1,<2"),
            ("~=1.2", "~=1.2"),
            ("1.2.*", "==1.2.*"),
            ("1.2", "==1.2"),
            (">= 1.2 < 1.5", ">=1.2,<1.5"),
            ("^2.0b1 || ^1", ">=2.0b1,<3"),
            ("*", ""),
        ] {
            assert_eq!(requirement("a", &range.into()), Requirement::python(&format!("a{expected}")).ok(), "{range}");
        }
    }

    #[test]
    fn tables_groups_and_sources_are_read() {
        let manifest = Manifest::pyproject(
            "[tool.poetry.dependencies]\npython = '3.9 || ^3.11'\n\
             a = [{ version = '1', python = '<3.9' }, { version = '2', python = '^3.9', extras = ['x'] }]\n\
             b = { version = '3', optional = true }\nc = { git = 'x' }\n\
             [tool.poetry.group.test.dependencies]\nd = '4'\n[tool.poetry.extras]\nmore = ['B']",
        );
        assert_eq!(manifest.python.as_deref(), Some("==3.9.* || >=3.11,<4"));
        assert!(manifest.requirements[1].spec.starts_with("a[x]==2 ; python_"), "{:?}", manifest.requirements);
        assert_eq!(
            (specs(&manifest.optional), specs(&manifest.package.extras["more"])),
            (vec!["b==3", "d==4"], vec!["b==3"])
        );
        assert_eq!((&manifest.sources["c"], manifest.unread.len()), (&Source::Address, 0));
    }
}
