//! Installs Python packages with uv, whose errors say whose fault a failure is. pip's do not.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::interpreter::Python;
use super::{Refusal, SIZE_BUDGET_MB, TIME_BUDGET};
use crate::config::Permissions;
use crate::model::{Cause, shortened};
use crate::parse::manifest::Requirement;
use crate::parse::pattern;
use crate::process::Tool;

/// pip's settings, and the variables that give uv the same.
const CARRIED_OVER: &[(&str, &str)] = &[
    ("index-url", "UV_DEFAULT_INDEX"),
    ("extra-index-url", "UV_EXTRA_INDEX_URL"),
    ("find-links", "UV_FIND_LINKS"),
    ("trusted-host", "UV_INSECURE_HOST"),
    ("cert", "SSL_CERT_FILE"),
    ("client-cert", "SSL_CLIENT_CERT"),
    ("proxy", "HTTPS_PROXY"),
];

pub struct Uv {
    program: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    no_index: bool,
}

impl Uv {
    pub async fn find(python: &Python, cache: &Path, permissions: &Permissions) -> Result<Self, Refusal> {
        let pip = || Tool::new(&python.executable, Path::new("/")).args(["-I", "-m", "pip"]);
        let settings = pip().args(["config", "list"]).ask().await.unwrap_or_default();
        let setting = |key: &str| {
            let listed = ["install", "global"]
                .iter()
                .find_map(|section| settings.lines().find_map(|line| line.strip_prefix(&format!("{section}.{key}="))));
            let from_variable = std::env::var(format!("PIP_{}", key.replace('-', "_").to_uppercase())).ok();
            from_variable
                .or(listed.map(|value| value.trim_matches('\'').replace("\\n", " ")))
                .filter(|value| !value.is_empty())
        };
        let mut variables = vec![("UV_CACHE_DIR", cache.join("uv").into()), ("UV_PYTHON_DOWNLOADS", "never".into())];
        for (key, variable) in CARRIED_OVER {
            let has_own = std::env::var_os(variable).is_some()
                || *key == "index-url" && std::env::var_os("UV_INDEX_URL").is_some();
            // pip passes over a folder that is not there, where uv would fail.
            let usable = |value: &&str| *key != "find-links" || value.contains("://") || Path::new(value).exists();
            let value = setting(key).unwrap_or_default();
            let value = value.split_whitespace().filter(usable).collect::<Vec<_>>().join(if *key == "find-links" {
                ","
            } else {
                " "
            });
            variables.extend((!has_own && !value.is_empty()).then(|| (*variable, value.into())));
        }
        variables.extend(permissions.python_index.as_ref().map(|index| ("UV_DEFAULT_INDEX", index.into())));
        // uv would otherwise look for settings above the cache, which may lie in the scanned tree.
        let own_settings = crate::config::user_config_home()
            .map(|home| home.join("uv/uv.toml"))
            .into_iter()
            .chain(["/etc/uv/uv.toml".into()]);
        variables.push(match own_settings.into_iter().find(|file| file.is_file()) {
            Some(file) => ("UV_CONFIG_FILE", file.into()),
            None => ("UV_NO_CONFIG", "1".into()),
        });
        let no_index = setting("no-index").is_some_and(|value| ["1", "true", "yes"].contains(&&*value));
        let kept = cache.join("installer");
        if let Ok(program) = which::which("uv")
            && Tool::new(&program, Path::new("/")).args(["--version"]).ask().await.is_some()
        {
            return Ok(Self { program, variables, no_index });
        }
        if !kept.is_dir() {
            let draft = tempfile::Builder::new().prefix(crate::cache::DRAFT).tempdir_in(cache)?;
            let install = pip().envs(permissions.python_index.iter().map(|index| ("PIP_INDEX_URL", index)));
            let install =
                install.args(["install", "--quiet", "--retries", "1", "--only-binary", ":all:", "uv", "--target"]);
            let done = install.args([draft.path()]).run(TIME_BUDGET).await?;
            if !done.success {
                let reason = done.stderr.lines().last().unwrap_or_default();
                return Err(Refusal::machine(format!("uv is not on PATH, and pip could not install it: {reason}")));
            }
            _ = std::fs::rename(draft.path(), &kept);
        }
        Ok(Self { program: kept.join("bin/uv"), variables, no_index })
    }

    fn pip(&self, verb: &str, folder: &Path, list: &str) -> Tool {
        let tool =
            Tool::new(&self.program, folder).envs(self.variables.clone()).args(["pip", verb, "--only-binary", ":all:"]);
        let tool = tool
            .args(["--python".as_ref(), folder.join("bin/python").as_os_str()])
            .args(self.no_index.then_some("--no-index"));
        tool.envs([("UV_NO_WRAP", "1"), ("UV_COMPILE_BYTECODE", "0")])
            .args((verb == "install").then_some("-r"))
            .args([list])
    }

    pub async fn install(&self, folder: &Path, packages: &[&Requirement]) -> Result<(), Refusal> {
        let started = Instant::now();
        std::fs::write(
            folder.join("wanted.txt"),
            packages.iter().map(|package| format!("{}\n", package.spec)).collect::<String>(),
        )?;
        let resolved =
            self.pip("compile", folder, "wanted.txt").args(["--format", "pylock.toml"]).run(TIME_BUDGET).await?;
        // An older uv knows no such format, and then only the time budget holds.
        if !resolved.success && !resolved.stderr.contains("--format") {
            return Err(self.refusal(&resolved.stderr, folder).await);
        }
        if let Some(reason) = over_budget(&resolved.stdout) {
            return Err(Refusal::machine(reason));
        }
        let installed =
            self.pip("install", folder, "wanted.txt").run(TIME_BUDGET.saturating_sub(started.elapsed())).await?;
        if installed.success { Ok(()) } else { Err(self.refusal(&installed.stderr, folder).await) }
    }

    async fn refusal(&self, stderr: &str, folder: &Path) -> Refusal {
        let mut refusal = classify(stderr);
        if refusal.cause == Cause::Requirements {
            // An index that has no packages at all says the same of each.
            let has_known = std::fs::write(folder.join("known.txt"), "packaging\n").is_ok()
                && self.pip("compile", folder, "known.txt").args(["--refresh"]).ask().await.is_some();
            refusal.cause = if has_known && !self.no_index { Cause::Requirements } else { Cause::Package };
        }
        refusal
    }
}

fn classify(stderr: &str) -> Refusal {
    let text =
        stderr.split_whitespace().filter(|word| !word.starts_with(['×', '╰', '├', '│'])).collect::<Vec<_>>().join(" ");
    let told = text.find("Because").map_or(text.as_str(), |at| &text[at..]);
    let reason = format!("uv says: {}", shortened(told.split(", we can conclude").next().unwrap_or(told), 240));
    let of_machine = pattern!(
        r"Failed to (fetch|download)|not found in the cache|no usable wheels|no wheels|\b40[13]\b|network was disabled"
    );
    let cause = match () {
        () if pattern!(r"does not satisfy Python>|requires Python >").is_match(&text) => Cause::Interpreter,
        // A local version, such as `2.5.1+cpu`, is on its makers' own index and never on a public one.
        () if pattern!(r"no versions? of \S+\d\+").is_match(&text) => Cause::Package,
        () if of_machine.is_match(&text) || text.contains("Python") => Cause::Package,
        () if pattern!(
            r"there (is|are) no versions? of|Failed to parse|not found in the package registry|you require"
        )
        .is_match(&text) =>
        {
            Cause::Requirements
        }
        () => Cause::Package,
    };
    Refusal { cause, problem: reason.into() }
}

fn over_budget(lock: &str) -> Option<String> {
    let lock: toml::Table = lock.parse().ok()?;
    let size = |package: &toml::Value| {
        package.get("wheels")?.as_array()?.iter().filter_map(|wheel| wheel.get("size")?.as_integer()).max()
    };
    let packages = lock.get("packages")?.as_array()?;
    let megabytes = packages.iter().filter_map(size).sum::<i64>() as u64 / 1_000_000;
    // Not every index gives sizes. CUDA's libraries alone are several times the budget.
    let needs_cuda = packages
        .iter()
        .filter_map(|package| package.get("name")?.as_str())
        .any(|name| name.starts_with("nvidia-cudnn"));
    match () {
        () if megabytes > SIZE_BUDGET_MB => {
            Some(format!("its packages come to {megabytes} MB, over the budget of {SIZE_BUDGET_MB} MB"))
        }
        () => {
            needs_cuda.then(|| format!("its packages bring CUDA's libraries, over the budget of {SIZE_BUDGET_MB} MB"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsatisfiable_alone_decides_nothing() {
        for (said, cause) in [
            ("Because there is no version of six==99 and you require six==99", Cause::Requirements),
            ("Because there is no version of x==2.5+cpu and y depends on x==2.5+cpu", Cause::Package),
            ("Because you require six==1.15 and six==1.16", Cause::Requirements),
            ("Because x==1 has no usable wheels and you require x==1", Cause::Package),
            ("Because x was not found in the package registry and you require x. hint: 403 Forbidden", Cause::Package),
            (
                "Because the current Python version (3.11) does not satisfy Python>=3.12 and you require x",
                Cause::Interpreter,
            ),
            ("error: Failed to fetch: `https://index.example/x/`", Cause::Package),
        ] {
            assert_eq!(
                classify(&format!("{said}, we can conclude that your requirements are unsatisfiable.")).cause,
                cause,
                "{said}"
            );
        }
    }
}
