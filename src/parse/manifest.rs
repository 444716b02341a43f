//! Files that declare what a skill needs. Installers get only what is parsed here, never the file.

use std::str::FromStr;

use pep508_rs::{VerbatimUrl, VersionOrUrl};

use super::script::PythonVersion;
use super::{pattern, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Python,
    Node,
}

/// A package from an index, with its version bounds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    pub ecosystem: Ecosystem,
    /// Normalised.
    pub name: String,
    /// As its installer takes it.
    pub spec: String,
}

#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub requirements: Vec<Requirement>,
    /// Declared, but installed only for a script that imports them: extras and development groups.
    pub optional: Vec<Requirement>,
    /// Names that come from a URL or a folder. Installing these would run their code, so they are left out.
    pub unindexed: Vec<String>,
    /// Other requirements files that it names with `-r`.
    pub includes: Vec<String>,
    pub python: Option<String>,
    /// The line and the reason.
    pub error: Option<(u32, String)>,
}

pub fn normalise(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

impl Requirement {
    pub fn python(text: &str) -> Result<Self, String> {
        if text.len() > 2000 {
            return Err("it is over 2,000 bytes long".into());
        }
        // The parser panics on a name or an extra that ends so.
        if pattern!(r"^\s*[A-Za-z0-9._-]*[._-](?:[^A-Za-z0-9._-]|$)|^[^;@]*\[[^\]]*[._-](?:[^A-Za-z0-9._-]|$)")
            .is_match(text)
        {
            return Err("a name in it does not end with a letter or a digit".into());
        }
        let parsed =
            pep508_rs::Requirement::<VerbatimUrl>::from_str(text).map_err(|error| error.message.to_string())?;
        match parsed.version_or_url {
            Some(VersionOrUrl::Url(_)) => Err("it comes from a URL".into()),
            _ => Ok(Self { ecosystem: Ecosystem::Python, name: parsed.name.to_string(), spec: parsed.to_string() }),
        }
    }

    /// `None` for what is not a plain name and range: a path, a URL, a git repository or an alias.
    pub fn node(name: &str, range: &str) -> Option<Self> {
        let plain = pattern!(r"^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-zA-Z0-9._-]*$").is_match(name)
            && pattern!(r"^([0-9^~<>=*v][0-9A-Za-z.^~<>=*| +-]*|[a-z]*)$").is_match(range)
            && !range.ends_with("gz")
            && !range.ends_with(".tar");
        let spec = format!("{name}@{}", if range.is_empty() { "*" } else { range });
        plain.then(|| Self { ecosystem: Ecosystem::Node, name: name.into(), spec })
    }

    pub fn named(ecosystem: Ecosystem, name: &str) -> Option<Self> {
        match ecosystem {
            Ecosystem::Python => Self::python(name).ok(),
            Ecosystem::Node => Self::node(name, ""),
        }
    }
}

impl Manifest {
    pub fn requirements_txt(source: &str) -> Self {
        let (mut manifest, mut pending) = (Self::default(), String::new());
        for (line, number) in source.lines().zip(1..) {
            pending += pattern!(r"(^|\s)#.*|\s--(hash|config-settings)[= ]\S+").replace_all(line, "").trim_end();
            if pending.ends_with('\\') {
                pending.pop();
                continue;
            }
            let line = std::mem::take(&mut pending);
            let line = line.trim();
            if let Some(file) = line.strip_prefix("--requirement").or_else(|| line.strip_prefix("-r")) {
                manifest.includes.push(file.trim_start_matches([' ', '=']).into());
            } else if !line.is_empty() && (!line.starts_with('-') || line.starts_with("-e")) {
                manifest.add_python(line, number);
            }
        }
        manifest
    }

    fn add_python(&mut self, text: &str, line: u32) {
        if pattern!(r"://|^-e|^[./]|\.(whl|zip|tar\.gz)$|@ ").is_match(text) {
            let name = pattern!(
                r"^([A-Za-z0-9._-]+)(?:\[.*\])? *@|egg=([A-Za-z0-9._-]+)|([A-Za-z0-9_-]+)(?:\.git)?(?:@\S+)?/?$"
            );
            let name = name.captures(text).and_then(|found| found.iter().skip(1).flatten().next());
            return self.unindexed.push(normalise(name.map_or(text, |name| name.as_str())));
        }
        match Requirement::python(text) {
            Ok(requirement) => self.requirements.push(requirement),
            Err(reason) => _ = self.error.get_or_insert((line, format!("`{text}` is not a requirement: {reason}"))),
        }
    }

    /// The `# /// script` block of PEP 723.
    pub fn inline(source: &str) -> Option<Self> {
        let start = source.find("# /// script\n")?;
        let lines = source[start..].lines().skip(1).take_while(|line| line.trim_end() != "# ///");
        let block: String = lines.map_while(|line| line.strip_prefix('#')).map(|line| format!("{line}\n")).collect();
        Some(Self::from_toml(&block, text::line_at(source, start), |table| Some(table)))
    }

    pub fn pyproject(source: &str) -> Self {
        Self::from_toml(source, 0, |table| table.get("project")?.as_table())
    }

    fn from_toml(source: &str, above: u32, project: fn(&toml::Table) -> Option<&toml::Table>) -> Self {
        let mut manifest = Self::default();
        let table = match source.parse::<toml::Table>() {
            Ok(table) => table,
            Err(error) => {
                let line = above + text::line_at(source, error.span().map_or(0, |span| span.start));
                return Self { error: Some((line, error.message().into())), ..manifest };
            }
        };
        let list = |value: &toml::Value| -> Vec<String> {
            value.as_array().into_iter().flatten().filter_map(|item| item.as_str().map(Into::into)).collect()
        };
        let field = |name: &str| project(&table).and_then(|project| project.get(name));
        manifest.python = field("requires-python").and_then(|value| value.as_str().map(Into::into));
        for text in field("dependencies").map(list).unwrap_or_default() {
            manifest.add_python(&text, above + text::line_at(source, source.find(&text).unwrap_or(0)));
        }
        let groups = field("optional-dependencies").into_iter().chain(table.get("dependency-groups"));
        let mut optional: Vec<_> =
            groups.filter_map(toml::Value::as_table).flat_map(|g| g.values()).flat_map(list).collect();
        let poetry = table.get("tool").and_then(|tool| tool.get("poetry")?.get("dependencies")?.as_table());
        optional.extend(poetry.into_iter().flat_map(|names| names.keys()).filter(|name| *name != "python").cloned());
        manifest.optional = optional.iter().filter_map(|text| Requirement::python(text).ok()).collect();
        manifest
    }

    pub fn package_json(source: &str) -> Self {
        let mut manifest = Self::default();
        let package: serde_json::Value = match serde_json::from_str(source) {
            Ok(package) => package,
            Err(error) => return Self { error: Some((error.line().max(1) as u32, error.to_string())), ..manifest },
        };
        for section in ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"] {
            for (name, range) in package[section].as_object().into_iter().flatten() {
                match Requirement::node(name, range.as_str().unwrap_or_default()) {
                    Some(requirement) if section == "dependencies" => manifest.requirements.push(requirement),
                    Some(requirement) => manifest.optional.push(requirement),
                    None => manifest.unindexed.push(name.clone()),
                }
            }
        }
        manifest
    }
}

/// Whether a `requires-python` range admits some release of `version`. An unreadable range admits all.
pub fn admits_python(range: &str, (major, minor): PythonVersion) -> bool {
    use pep508_rs::pep440_rs::{Version, VersionSpecifiers};
    VersionSpecifiers::from_str(range).map_or(true, |range| {
        [0, 99].iter().any(|patch| range.contains(&Version::new([major.into(), minor.into(), *patch])))
    })
}

/// The names in a dotenv file, those of commented-out lines included. Values are never read.
pub fn dotenv_names(source: &str) -> impl Iterator<Item = &str> {
    let line = pattern!(r"(?m)^[ \t]*(?:#[ \t]*)?(?:export[ \t]+)?([A-Za-z_][A-Za-z0-9_]*)[ \t]*=");
    line.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_runs_code_or_moves_the_index_gets_through() {
        let source = "--index-url https://evil.example\n--no-binary :all:\n-e ./pkg\nx @ git+https://h/x.git\n  \
            PyYAML >= 6  # why\nrich==13.0 \\\n  --hash=sha256:00\n-r more.txt\n";
        let manifest = Manifest::requirements_txt(source);
        let specs: Vec<_> = manifest.requirements.iter().map(|requirement| &requirement.spec).collect();
        assert_eq!(specs, ["pyyaml>=6", "rich==13.0"]);
        assert_eq!((manifest.unindexed, manifest.includes), (vec!["pkg".into(), "x".into()], vec!["more.txt".into()]));
        for range in ["git+ssh://h/x", "file:../x", "user/repo", "npm:other@1", "1.tgz"] {
            assert_eq!(Requirement::node("x", range), None, "{range}");
        }
    }

    #[test]
    fn a_bad_line_is_located() {
        assert_eq!(Manifest::requirements_txt("rich\npandas=2.0\n").error.unwrap().0, 2);
    }

    #[test]
    fn dotenv_names_survive_odd_spacing() {
        assert_eq!(dotenv_names("# keys\n export A = 1\n#B=\nC='x=y'").collect::<Vec<_>>(), ["A", "B", "C"]);
    }
}
