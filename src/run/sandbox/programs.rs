//! The interpreters and installed programs that a case finds on its search path.

use std::path::{Path, PathBuf};

use crate::provision::Environment;
use crate::run::Runner;
use crate::sandbox::view::View;

/// What `uv run` would install is there already, and the real one would need the network.
const UV_RUN: &str = r#"#!/bin/sh
[ "$1" = run ] || { echo "uv: not found" >&2; exit 127; }
shift
while [ $# -gt 0 ]; do
    case "$1" in
    --with | --with-requirements | --python | -p | --project | --extra | --group | --index) shift ;;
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
            view.node_modules = Some(modules);
        }
        if let Some(node) = self.provisioner.interpreters.node().await {
            node.folders().for_each(|folder| _ = view.show(&folder, &folder));
            programs.extend(node.executable.parent().map(Path::to_owned));
        }
        programs
    }
}
