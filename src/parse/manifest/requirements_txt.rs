//! pip's requirements and constraints files, and the options that they share with its command line.

use super::{Folder, Manifest, Requirement, Source, normalise};
use crate::parse::{one_of, path, pattern};

/// These say how packages are fetched or built, and not which.
const HARMLESS: &str = "--trusted-host --no-binary --only-binary --prefer-binary --require-hashes --use-feature \
    --no-cache-dir --no-build-isolation --upgrade -U --user --quiet -q";

impl Manifest {
    pub fn requirements_txt(source: &str) -> Self {
        let (mut manifest, mut pending) = (Self::default(), String::new());
        let trailing = pattern!(r"(^|\s)#.*|\s--(hash|config-settings|global-option|install-option)[= ]\S+");
        let option = pattern!(r"^(--[\w-]+|-\w)[\s=]*(.*)$");
        for (line, number) in source.lines().flat_map(|line| line.split('\r')).chain([""]).zip(1..) {
            pending += trailing.replace_all(line, "").trim_end();
            if pending.ends_with('\\') {
                pending.pop();
                continue;
            }
            let line = std::mem::take(&mut pending);
            match option.captures(line.trim()).map(|found| found.extract()) {
                Some((_, [name, value])) => {
                    if !manifest.add_option(name, value.trim_matches(['"', '\''])) && !one_of(name, HARMLESS) {
                        manifest.unread.push(name.into());
                    }
                }
                None if line.trim().is_empty() => {}
                None => manifest.add_python(line.trim(), number),
            }
        }
        manifest
    }

    /// Takes an option of pip or of uv, and says whether it was understood.
    pub(in crate::parse) fn add_option(&mut self, name: &str, value: &str) -> bool {
        match name {
            "-r" | "--requirement" | "--requirements" | "--with-requirements" => self.includes.push(value.into()),
            "-c" | "--constraint" | "--constraints" => self.constraint_files.push(value.into()),
            "-e" | "--editable" | "--with-editable" => {
                if !self.add_unindexed(value) {
                    self.add_unindexed(&format!("./{value}"));
                }
            }
            "-i" | "--index-url" | "--extra-index-url" | "--index" | "--default-index" | "-f" | "--find-links"
            | "--no-index" | "--registry" => self.has_own_index = true,
            "--pre" => self.terms.prerelease = Some("allow".into()),
            "--prerelease" | "--resolution" | "--exclude-newer" => return self.terms.set(&name[2..], value),
            _ => return false,
        }
        true
    }

    pub(super) fn add_python(&mut self, text: &str, line: u32) {
        if self.add_unindexed(text) {
            return;
        }
        match Requirement::python(text) {
            Ok(requirement) => self.requirements.push(requirement),
            // pip fills these in from its user's variables.
            Err(_) if text.contains("${") => self.unread.push("${...}".into()),
            Err(reason) => _ = self.error.get_or_insert((line, format!("`{text}` is not a requirement: {reason}"))),
        }
    }

    /// Takes a requirement that is an address or a folder, and says whether it was one.
    pub(in crate::parse) fn add_unindexed(&mut self, text: &str) -> bool {
        let text = text.split(';').next().unwrap_or(text).trim();
        let named = pattern!(r"^([A-Za-z0-9._-]+) *(\[[^\]]*\])? *@ *(.+)$").captures(text);
        let place = named.as_ref().and_then(|found| found.get(3)).map_or(text, |place| place.as_str());
        let is_archive = pattern!(r"\.(whl|zip|tgz|tar(\.\w+)?)$").is_match(place);
        if named.is_none() && !is_archive && !pattern!(r"^(\.|file:|\S+://|[^\s<>=]*[/\\]\S*$)").is_match(place) {
            return false;
        }
        let root = pattern!(r"^file:(//)?(/?\$\{(PROJECT_ROOT|PWD)\}/?)?|^\{root:uri\}/?");
        let local = root.replace(place, "").replace('\\', "/");
        if !is_archive && !local.contains(':') && !local.starts_with(['/', '~', '$']) {
            let local = local.split('#').next().unwrap_or_default();
            let (folder, extras) = local.split_once('[').unwrap_or((local, ""));
            let extras = named.as_ref().and_then(|found| found.get(2)).map_or(extras, |extras| extras.as_str());
            let extras = extras.split(['[', ']', ',', ' ']).filter(|extra| !extra.is_empty()).map(normalise).collect();
            self.folders.push(Folder { path: path::join("", folder), extras });
        } else {
            let name = named.as_ref().map_or_else(|| name_in(place), |found| normalise(&found[1]));
            match Requirement::python(&name).ok().filter(|package| package.name == name) {
                Some(package) => self.requirements.push(package),
                None => self.unread.push(name.clone()),
            }
            self.sources.insert(name, Source::Address);
        }
        true
    }
}

/// The likeliest name of the package at an address.
fn name_in(address: &str) -> String {
    if let Some(egg) = pattern!(r"egg=([A-Za-z0-9._-]+)").captures(address) {
        return normalise(&egg[1]);
    }
    let address = address.split(['#', '?']).next().unwrap_or_default().trim_end_matches('/');
    let last = path::file_name(address.split_once(".git@").map_or(address, |(repository, _)| repository));
    normalise(&pattern!(r"(@|-\d|\.git$|\.zip$|\.tar).*").replace(last, ""))
}

#[cfg(test)]
mod tests {
    use super::super::specs;
    use super::*;

    #[test]
    fn nothing_that_runs_code_or_moves_the_index_gets_through() {
        let source = "--index-url https://evil.example\n--no-binary :all:\n-e ./pkg[cli]\nx@git+https://h/x.git\n  \
            PyYAML >= 6  # why\nrich==13.0 \\\n  --hash=sha256:00\n-r more.txt\n-cpins.txt\nlibs/b\n-e .\n--no-deps\n\
            vendor/my_kit-1.0-py3-none-any.whl\n-e git+https://h/y.git@feature/a\nz @ file:///${PROJECT_ROOT}/z";
        let manifest = Manifest::requirements_txt(source);
        assert_eq!(specs(&manifest.requirements), ["x", "pyyaml>=6", "rich==13.0", "my-kit", "y"]);
        assert_eq!(manifest.sources.keys().collect::<Vec<_>>(), ["my-kit", "x", "y"]);
        assert_eq!(manifest.folders.iter().map(|folder| &folder.path).collect::<Vec<_>>(), ["pkg", "libs/b", "", "z"]);
        assert_eq!(manifest.folders[0].extras, ["cli"]);
        assert_eq!(
            [manifest.includes, manifest.constraint_files, manifest.unread],
            [["more.txt"], ["pins.txt"], ["--no-deps"]]
        );
        assert!(manifest.has_own_index && manifest.error.is_none());
    }

    #[test]
    fn a_bad_line_is_located() {
        assert_eq!(Manifest::requirements_txt("rich\npandas=2.0\n").error.unwrap().0, 2);
    }
}
