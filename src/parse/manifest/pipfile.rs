//! Pipenv's `Pipfile`, whose entries are shaped as Poetry's.

use super::{Manifest, items, string};

impl Manifest {
    pub(super) fn pipfile(source: &str) -> Self {
        Self::from_toml(source, 0, |manifest, table| {
            manifest.add_poetry_table(table.get("packages"), false);
            manifest.add_poetry_table(table.get("dev-packages"), true);
            manifest.has_own_index =
                items(table.get("source")).iter().any(|index| string(index, "name") != Some("pypi"));
            manifest.python = string(table, "requires.python_version").map(|version| format!(">={version}"));
            if table.get("pipenv").and_then(|settings| settings.get("allow_prereleases")?.as_bool()) == Some(true) {
                manifest.terms.prerelease = Some("allow".into());
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn packages_are_read_with_their_bounds() {
        let manifest = Manifest::pipfile(
            "[[source]]\nname = 'pypi'\n[packages]\na = '*'\nb = { version = '<2' }\n[dev-packages]\nc = '==1'",
        );
        assert_eq!((specs(&manifest.requirements), specs(&manifest.optional)), (vec!["a", "b<2"], vec!["c==1"]));
        assert!(!manifest.has_own_index);
    }
}
