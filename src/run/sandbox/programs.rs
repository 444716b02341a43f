//! The interpreters and installed programs that a case finds on its search path.

use std::path::{Path, PathBuf};

use crate::parse::manifest::Ecosystem;
use crate::provision::Environment;
use crate::run::Runner;
use crate::sandbox::view::View;

/// What `uv run` would install is there already, and the real one would need the network.
const UV_RUN: &str = r#"#!/bin/sh
[ "$1" = run ] || { echo "uv: not found" >&2; exit 127; }
shift
while [ $# -gt 0 ]; do
    case "$1" in
    --with | -w | --with-requirements | --with-editable | --python | -p | --project | --package) shift ;;
    --extra | --group | --index | --index-url | --extra-index-url | --default-index | --env-file) shift ;;
    --exclude-newer | --prerelease | --resolution) shift ;;
    --directory) shift; cd "$1" || exit ;;
    -m | *.py) exec python "$@" ;;
    -*) ;;
    *) exec "$@" ;;
    esac
    shift
done
"#;

/// Scripts of our own, by name, for the tools that would install packages.
pub fn wrappers() -> Vec<(String, String)> {
    vec![("uv".into(), UV_RUN.into())]
}

/// The entries of a `node_modules` that has the installed packages and the local ones, which lie in the skill's copy.
fn node_links(environment: &Environment, folder: &Path, inside: &Path, skill: &Path) -> Vec<(PathBuf, PathBuf)> {
    let locals = environment.locals.iter().filter(|local| local.ecosystem == Ecosystem::Node);
    let mut links: Vec<_> = locals.map(|local| (PathBuf::from(&local.name), skill.join(&local.folder))).collect();
    let mut pending = Vec::from_iter((!links.is_empty()).then(PathBuf::new));
    while let Some(scope) = pending.pop() {
        for entry in folder.join(&scope).read_dir().into_iter().flatten().flatten() {
            let name = scope.join(entry.file_name());
            if entry.file_name().as_encoded_bytes().starts_with(b"@") {
                pending.push(name);
            } else {
                links.push((name.clone(), inside.join(name)));
            }
        }
    }
    links
}

impl Runner {
    /// Shows the interpreters and the installed packages, and returns the folders that hold their programs.
    pub async fn show_environment(&self, environment: &Environment, view: &mut View) -> Vec<PathBuf> {
        let mut programs = vec![view.tools.clone()];
        if let Some((folder, python)) = &environment.python {
            python.folders().for_each(|folder| _ = view.show(&folder, &folder));
            programs.push(view.show(folder, Path::new("/env/python")).join("bin"));
        }
        if let Some(folder) = &environment.node_modules {
            let modules = view.show(folder, Path::new("/node_modules"));
            let bun = environment.packages.iter().filter(|package| package.name.starts_with("@oven/"));
            programs.extend(bun.map(|package| modules.join(&package.name).join("bin")).chain([modules.join(".bin")]));
            view.node_links = node_links(environment, folder, &modules, &view.skill);
            view.node_modules = Some(modules);
        }
        if let Some(node) = self.provisioner.interpreters.node().await {
            node.folders().for_each(|folder| _ = view.show(&folder, &folder));
            programs.extend(node.executable.parent().map(Path::to_owned));
        }
        programs
    }
}
