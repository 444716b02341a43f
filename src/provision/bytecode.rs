//! Compiles installed packages ahead of time. An environment is read-only to its cases, which would otherwise
//! compile pandas on every run. uv can do this too, but it starts the environment's own Python for it, and that
//! runs the packages' `.pth` files outside any sandbox.

use std::path::{Path, PathBuf};

use super::TIME_BUDGET;
use super::interpreter::Python;
use crate::parse::path;
use crate::process::Tool;

/// `NAME-VERSION` of each package in a `site-packages` folder.
pub fn distributions(site: &Path) -> Vec<String> {
    let entries = site.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".dist-info")?.to_owned())).collect()
}

fn link(from: &Path, to: &Path) -> bool {
    from.exists()
        && to.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok())
        && std::fs::hard_link(from, to).is_ok()
}

/// Each release of a package is compiled once, and linked into the environments that have it.
pub async fn provide(python: &Python, environment: &Path, cache: &Path, may_compile: bool) {
    let (site, tag) = (python.site_packages(environment), format!("cpython-{}{}", python.version.0, python.version.1));
    let mut missing: Vec<(String, PathBuf, PathBuf)> = Vec::new();
    for distribution in distributions(&site) {
        let record = std::fs::read_to_string(site.join(format!("{distribution}.dist-info/RECORD"))).unwrap_or_default();
        let files = record.lines().filter_map(|line| line.split(',').next());
        for source in files.filter(|file| {
            file.ends_with(".py") && !file.contains("/tests/") && !file.contains("..") && !file.starts_with('/')
        }) {
            let compiled = path::join(path::parent(source), &format!("__pycache__/{}.{tag}.pyc", path::stem(source)));
            let (kept, wanted) = (cache.join("bytecode").join(&distribution).join(&compiled), site.join(&compiled));
            if !link(&kept, &wanted) {
                missing.push((format!("{source}\n"), wanted, kept));
            }
        }
    }
    let list = environment.join("uncompiled.txt");
    if may_compile
        && !missing.is_empty()
        && std::fs::write(&list, missing.iter().map(|(line, ..)| line.as_str()).collect::<String>()).is_ok()
    {
        let arguments = ["-I", "-S", "-m", "compileall", "-qq", "--invalidation-mode", "unchecked-hash", "-i"];
        // Without bytecode a case is only slower.
        _ = Tool::new(&python.executable, &site).args(arguments).args([&list]).run(TIME_BUDGET).await;
        missing.iter().for_each(|(_, wanted, kept)| _ = link(wanted, kept));
    }
}
