//! conda's `environment.yml`. Its `pip` list is installed; its own packages are other builds, under other names.

use super::{Manifest, Requirement, Source, normalise};
use crate::parse::{frontmatter, one_of, pattern};

impl Manifest {
    /// `None` for another program's file of the same name.
    pub(super) fn conda(source: &str) -> Option<Self> {
        let file = frontmatter::yaml(source).ok()?;
        let entries = file["dependencies"].as_array()?;
        let of_pip = entries.iter().filter_map(|entry| entry["pip"].as_array()).flatten();
        let mut manifest =
            Self::requirements_txt(&of_pip.filter_map(|line| line.as_str()).collect::<Vec<_>>().join("\n"));
        manifest.unread.extend(manifest.error.take().map(|_| "pip".into()));
        let shape = pattern!(r"^(?:.*::)?([\w.-]+)\s*(=?)(.*)$");
        for found in entries.iter().filter_map(|entry| shape.captures(entry.as_str()?)) {
            let (_, [name, equals, rest]) = found.extract();
            // One `=` gives the start of a version, and a later one its build.
            let version = rest.split('=').next().unwrap_or_default().trim_end_matches(['.', '*']);
            let range = match rest.starts_with(|first: char| first.is_ascii_digit()) {
                true if name == "python" => format!(">={version}"),
                true => format!("=={version}.*"),
                false => format!("{equals}{rest}"),
            };
            if name == "python" {
                manifest.python = Some(range).filter(|range| !range.is_empty());
            } else if !one_of(name, "pip setuptools wheel") {
                manifest.optional.extend(Requirement::python(&format!("{name}{range}")));
                manifest.sources.insert(normalise(name), Source::Conda);
            }
        }
        Some(manifest)
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn both_lists_are_read() {
        let source = "dependencies:\n  - python=3.10\n  - forge::numpy=1.26=py_0\n  - pip\n  - pip:\n    - rich<14\n";
        let manifest = Manifest::conda(source).unwrap();
        assert_eq!(
            (specs(&manifest.requirements), specs(&manifest.optional)),
            (vec!["rich<14"], vec!["numpy==1.26.*"])
        );
        assert_eq!((manifest.python.as_deref(), &manifest.sources["numpy"]), (Some(">=3.10"), &Source::Conda));
        assert!(Manifest::conda("region: north").is_none());
    }
}
