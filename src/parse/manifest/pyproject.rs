//! `pyproject.toml`, and the `# /// script` block of PEP 723.

use toml::Value;

use super::{Manifest, Override, Requirement, at, entries, items, normalise, string, strings};
use crate::parse::{path, pattern, text};

/// Other tools' keys that change what is installed.
const UNREAD: &[&str] = &["tool.pdm.resolution", "tool.pixi", "tool.hatch.metadata.hooks", "tool.flit.metadata"];

impl Manifest {
    pub fn inline(source: &str) -> Option<Self> {
        let start = pattern!(r"(?m)^# /// script[ \t]*\r?$").find(source)?.start();
        let lines = source[start..].lines().skip(1).take_while(|line| line.trim_end() != "# ///");
        let block: String = lines.map_while(|line| line.strip_prefix('#')).map(|line| format!("{line}\n")).collect();
        let above = text::line_at(source, start);
        Some(Self::from_toml(&block, above, |manifest, table| {
            manifest.add_project(table, &block, above);
            at(table, "tool.uv").inspect(|uv| manifest.add_uv(uv, "tool.uv."));
        }))
    }

    pub fn pyproject(source: &str) -> Self {
        Self::from_toml(source, 0, |manifest, table| {
            table.get("project").inspect(|project| manifest.add_project(project, source, 0));
            let groups = ["dependency-groups", "tool.pdm.dev-dependencies"].map(|key| entries(at(table, key)));
            for (_, group) in groups.into_iter().flatten() {
                manifest.add_optional(strings(Some(group)));
            }
            for (_, environment) in entries(at(table, "tool.hatch.envs")) {
                manifest.add_optional(strings(environment.get("dependencies")));
            }
            manifest.add_build(table);
            at(table, "tool.poetry").inspect(|poetry| manifest.add_poetry(poetry));
            at(table, "tool.uv").inspect(|uv| manifest.add_uv(uv, "tool.uv."));
            manifest.has_own_index |= at(table, "tool.pdm.source").is_some();
            manifest.unread.extend(UNREAD.iter().filter(|key| at(table, key).is_some()).map(|key| key.to_string()));
        })
    }

    fn add_project(&mut self, project: &Value, source: &str, above: u32) {
        self.python = string(project, "requires-python").map(Into::into);
        for text in strings(project.get("dependencies")) {
            let was_sound = self.error.is_none();
            self.add_python(text, 0);
            if let Some((line, _)) = self.error.as_mut().filter(|_| was_sound) {
                *line = above + text::line_at(source, source.find(text).unwrap_or(0));
            }
        }
        for (extra, list) in entries(project.get("optional-dependencies")) {
            let added = self.add_optional(strings(Some(list)));
            self.package.extras.insert(normalise(extra), added);
        }
        self.package.name = string(project, "name").map(normalise);
        self.package.version = string(project, "version").map(Into::into);
        self.add_programs(project.get("scripts"));
    }

    pub(super) fn add_programs(&mut self, table: Option<&Value>) {
        let programs = entries(table).filter_map(|(name, target)| Some((name.clone(), target.as_str()?.into())));
        self.package.programs.extend(programs);
    }

    /// Returns those that come from an index. A line that cannot be read harms only who asks for its group.
    pub(super) fn add_optional<'a>(&mut self, lines: impl Iterator<Item = &'a str>) -> Vec<Requirement> {
        let mut group = Self::default();
        lines.for_each(|line| group.add_python(line, 0));
        self.sources.extend(group.sources);
        self.optional.extend(group.requirements.iter().cloned());
        group.requirements
    }

    pub(super) fn add_overrides<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        let mut list = Self::default();
        lines.for_each(|line| list.add_python(line, 0));
        self.sources.extend(list.sources);
        self.terms
            .overrides
            .extend(list.requirements.into_iter().map(|package| Override { selectors: Vec::new(), package }));
    }

    /// Where the build back end would find the modules, and whether it would do more than copy them.
    fn add_build(&mut self, table: &Value) {
        self.package.installs_itself = table.get("build-system").is_some();
        let compiler = pattern!(r"(?i)^(maturin|cython|scikit.build|meson|pybind11|nanobind|setuptools.rust|cffi)");
        self.package.is_compiled = strings(at(table, "build-system.requires")).any(|tool| compiler.is_match(tool))
            || at(table, "tool.setuptools.ext-modules").is_some();
        let roots =
            ["tool.setuptools.packages.find.where", "tool.uv.build-backend.module-root", "tool.pdm.build.package-dir"];
        let mut roots: Vec<_> = roots.into_iter().flat_map(|key| strings(at(table, key))).collect();
        roots.extend(strings(at(table, "tool.hatch.build.targets.wheel.packages")).map(path::parent));
        roots.extend(items(at(table, "tool.poetry.packages")).iter().filter_map(|package| string(package, "from")));
        for (name, folder) in entries(at(table, "tool.setuptools.package-dir")) {
            match folder.as_str().unwrap_or_default() {
                folder if name.is_empty() => roots.push(folder),
                folder if path::file_name(folder) == name => roots.push(path::parent(folder)),
                _ => self.unread.push("tool.setuptools.package-dir".into()),
            }
        }
        self.package.roots = roots.into_iter().map(Into::into).collect();
        self.includes.extend(strings(at(table, "tool.setuptools.dynamic.dependencies.file")).map(Into::into));
    }
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn a_project_gives_its_packages_groups_and_layout() {
        let manifest = Manifest::pyproject(
            "[project]\nname = 'My_Kit'\ndependencies = ['a>1']\nscripts = { kit = 'kit.cli:main' }\n\
             optional-dependencies = { plot = ['b'] }\n[dependency-groups]\ndev = ['c<2', { include-group = 'x' }]\n\
             [build-system]\nrequires = ['hatchling']\n[tool.hatch.build.targets.wheel]\npackages = ['code/kit']",
        );
        assert_eq!((specs(&manifest.requirements), specs(&manifest.optional)), (vec!["a>1"], vec!["b", "c<2"]));
        let package = manifest.package;
        assert_eq!((package.name.unwrap().as_str(), package.roots), ("my-kit", vec!["code".into()]));
        assert!(package.installs_itself && !package.is_compiled && package.programs["kit"] == "kit.cli:main");
    }

    #[test]
    fn a_bad_requirement_in_a_block_is_located() {
        let source = "#!/bin/python\n# /// script \n# dependencies = [\n#  'a',\n#  'b=1',\n# ]\n# ///\n";
        assert_eq!(Manifest::inline(source).unwrap().error.unwrap().0, 5);
    }
}
