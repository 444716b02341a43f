//! Installs Python packages with uv, whose errors say whose fault a failure is. pip's do not.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tempfile::NamedTempFile;

use super::interpreter::Python;
use super::uv_errors::{classify, lacks_wheel};
use super::{Order, Purpose, Refusal, SIZE_BUDGET_MB, TIME_BUDGET, steering_variables};
use crate::config::{Permissions, packages};
use crate::model::{Cause, InstallProblem};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::pattern;
use crate::process::Tool;
use crate::skill::{Gap, Locked};

/// The release that is installed where the machine has none. Its messages are the ones that `uv_errors` knows.
const VERSION: &str = "0.13.15";
/// How many packages are asked about when uv passed over their newest releases.
const MAX_PASSED_OVER: usize = 8;
const MINOR_RELEASES_BEHIND: u64 = 3;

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
    /// It may hold a password, so it lies in no environment.
    settings: NamedTempFile,
}

/// What the user's `uv.toml` says about reaching an index. With a file of our own, uv looks for no other.
fn access_settings() -> std::io::Result<NamedTempFile> {
    let named = std::env::var_os("UV_CONFIG_FILE").map(PathBuf::from);
    let usual = crate::config::user_config_home().map(|home| home.join("uv/uv.toml"));
    let mut files = named.into_iter().chain(usual).chain(["/etc/uv/uv.toml".into()]);
    let source = files.find_map(|file| crate::skill::read_text(&file).ok()).map(|(text, _)| text);
    let mut table: toml::Table = source.unwrap_or_default().parse().unwrap_or_default();
    table.retain(|key, _| key == "pip" || packages::is_access_setting(key));
    if let Some(pip) = table.get_mut("pip").and_then(toml::Value::as_table_mut) {
        pip.retain(|key, _| packages::is_access_setting(key));
    }
    let mut file = NamedTempFile::new()?;
    write!(file, "{table}")?;
    Ok(file)
}

impl Uv {
    pub async fn find(python: &Python, cache: &Path, permissions: &Permissions) -> Result<Self, Refusal> {
        let pip =
            || Tool::new(&python.executable, Path::new("/")).without(steering_variables()).args(["-I", "-m", "pip"]);
        let of_pip = pip().args(["config", "list"]).ask().await.unwrap_or_default();
        let setting = |key: &str| {
            let listed = ["install", "global"]
                .iter()
                .find_map(|section| of_pip.lines().find_map(|line| line.strip_prefix(&format!("{section}.{key}="))));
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
        if variables.iter().any(|(name, _)| *name == "UV_EXTRA_INDEX_URL")
            && std::env::var_os("UV_INDEX_STRATEGY").is_none()
        {
            // pip takes the best release of all its indexes, where uv would stop at the first that has the name.
            variables.push(("UV_INDEX_STRATEGY", "unsafe-best-match".into()));
        }
        let settings = access_settings()?;
        let no_index = setting("no-index").is_some_and(|value| ["1", "true", "yes"].contains(&&*value));
        let kept = cache.join("installer").join(VERSION);
        if let Ok(program) = which::which("uv")
            && Tool::new(&program, Path::new("/")).args(["--version"]).ask().await.is_some()
        {
            return Ok(Self { program, variables, no_index, settings });
        }
        if !kept.is_dir() {
            let draft = tempfile::Builder::new().prefix(crate::cache::DRAFT).tempdir_in(cache)?;
            let install = pip().envs(permissions.python_index.iter().map(|index| ("PIP_INDEX_URL", index)));
            let install = install.envs([("PIP_REQUIRE_VIRTUALENV", "0"), ("PIP_USER", "0")]);
            let install = install.args(["install", "--quiet", "--retries", "1", "--only-binary", ":all:"]);
            let install = install.args([&format!("uv=={VERSION}"), "--target"]);
            let done = install.args([draft.path()]).run(TIME_BUDGET).await?;
            if !done.success {
                let said = done.stderr.lines().last().unwrap_or_default().into();
                return Err(InstallProblem::NoInstaller { said }.into());
            }
            std::fs::create_dir_all(cache.join("installer"))?;
            _ = std::fs::rename(draft.path(), &kept);
        }
        Ok(Self { program: kept.join("bin/uv"), variables, no_index, settings })
    }

    fn pip(&self, verb: &str, folder: &Path, list: &str) -> Tool {
        let tool = Tool::new(&self.program, folder).without(steering_variables()).envs(self.variables.clone());
        let tool = tool.envs([("UV_CONFIG_FILE", self.settings.path())]).envs([("UV_NO_WRAP", "1")]);
        tool.without(["RUST_LOG"])
            .args(["pip", verb, "--only-binary", ":all:"])
            .args(["--python".as_ref(), folder.join("bin/python").as_os_str()])
            .args(self.no_index.then_some("--no-index"))
            .args((verb == "install").then_some("-r"))
            .args([list])
    }

    pub async fn install(&self, folder: &Path, order: &Order<'_>, downloads_anew: bool) -> Result<Vec<Gap>, Refusal> {
        let started = Instant::now();
        write_list(folder, "wanted.txt", order.packages.iter().copied())?;
        let options = options(folder, order)?;
        let resolve = self.pip("compile", folder, "wanted.txt").args(&options).args(["--format", "pylock.toml"]);
        let resolved = resolve.envs([("RUST_LOG", "uv_resolver=debug")]).run(TIME_BUDGET).await?;
        // An older uv knows no such format, and then only the time budget holds.
        if !resolved.success && !resolved.stderr.contains("--format") {
            return Err(self.refusal(&resolved.stderr, folder, order).await);
        }
        let plan: toml::Table = resolved.stdout.parse().unwrap_or_default();
        let releases = plan.get("packages").and_then(toml::Value::as_array).map_or(&[][..], Vec::as_slice);
        if let Some(problem) = over_budget(releases) {
            return Err(problem.into());
        }
        let install =
            self.pip("install", folder, "wanted.txt").args(&options).args(downloads_anew.then_some("--no-cache"));
        let installed = install.run(TIME_BUDGET.saturating_sub(started.elapsed())).await?;
        if !installed.success {
            return Err(self.refusal(&installed.stderr, folder, order).await);
        }
        let (mut gaps, passed_over) = (Vec::new(), passed_over(&resolved.stderr));
        let chosen =
            releases.iter().filter_map(|release| release.get("name")?.as_str().zip(release.get("version")?.as_str()));
        for (name, version) in chosen.filter(|(name, _)| passed_over.contains(name)).take(MAX_PASSED_OVER) {
            if self.is_held_back(name, version, folder, order, &options).await? {
                let is_declared = order.packages.iter().any(|package| package.name == name);
                let declared = order.packages.iter().map(|package| package.name.clone());
                gaps.push(Gap {
                    problem: InstallProblem::OlderRelease { package: name.into(), version: version.into() },
                    through: declared.filter(|declared| !is_declared || declared == name).collect(),
                });
            }
        }
        Ok(gaps)
    }

    /// Asks only whether the index has the packages. An extra that one lacks is a gap.
    pub async fn look_up(&self, folder: &Path, order: &Order<'_>) -> Result<Vec<Gap>, Refusal> {
        write_list(folder, "wanted.txt", order.packages.iter().copied())?;
        let has_extras = order.packages.iter().any(|package| !package.extras().is_empty());
        let resolve = self.pip("compile", folder, "wanted.txt").args((!has_extras).then_some("--no-deps"));
        let resolved = resolve.run(TIME_BUDGET).await?;
        if !resolved.success {
            return Err(self.refusal(&resolved.stderr, folder, order).await);
        }
        let lacking = pattern!(r"package `([\w.-]+)==([^`]+)` does not have an extra named `([^`]+)`");
        let gap = |(_, [package, version, extra]): (&str, [&str; 3])| Gap {
            problem: InstallProblem::NoExtra { package: package.into(), version: version.into(), extra: extra.into() },
            through: Vec::new(),
        };
        if !lacking.is_match(&resolved.stderr) {
            return Ok(Vec::new());
        }
        // The resolver may have fallen back on an old release, from before the extra.
        let newest = self.pip("compile", folder, "wanted.txt").args(["--no-deps"]).run(TIME_BUDGET).await?.stdout;
        let is_newest =
            |found: &regex::Captures| newest.lines().any(|line| line == format!("{}=={}", &found[1], &found[2]));
        Ok(lacking.captures_iter(&resolved.stderr).filter(is_newest).map(|found| gap(found.extract())).collect())
    }

    /// Whether the author would get a release so much newer that a run with this one proves nothing.
    async fn is_held_back(
        &self,
        name: &str,
        version: &str,
        folder: &Path,
        order: &Order<'_>,
        options: &[String],
    ) -> Result<bool, Refusal> {
        let far = far_newer(version).map(|far| format!("{name}>={far}"));
        for (bound, is_far) in [(Some(format!("{name}>{version}")), false), (far, true)] {
            let Some(newer) = bound.and_then(|bound| Requirement::python(&bound).ok()) else { break };
            write_list(folder, "newer.txt", order.packages.iter().copied().chain([&newer]))?;
            let said = self.pip("compile", folder, "newer.txt").args(options).run(TIME_BUDGET).await?.stderr;
            if !lacks_wheel(&said) {
                break;
            }
            // Its next releases may only need a newer Python, of which uv says the same.
            let unbuilt: Vec<_> = pattern!(r"Wheels are required for `([^`]+)`").captures_iter(&said).collect();
            if is_far || unbuilt.is_empty() || unbuilt.iter().any(|found| found[1] != *name) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn refusal(&self, stderr: &str, folder: &Path, order: &Order<'_>) -> Refusal {
        let refusal = Refusal::from(classify(stderr, &order.packages));
        // An index that has no packages at all says the same of each.
        let is_proved = matches!(refusal.problem, InstallProblem::Unsatisfiable { .. })
            && !self.no_index
            && std::fs::write(folder.join("known.txt"), "packaging\n").is_ok()
            && self.pip("compile", folder, "known.txt").args(["--refresh"]).ask().await.is_some();
        if is_proved { Refusal { cause: Cause::Requirements, ..refusal } } else { refusal }
    }
}

fn write_list<'a>(folder: &Path, name: &str, packages: impl Iterator<Item = &'a Requirement>) -> std::io::Result<()> {
    let lines =
        packages.filter(|package| package.ecosystem == Ecosystem::Python).map(|package| format!("{}\n", package.spec));
    std::fs::write(folder.join(name), lines.collect::<String>())
}

/// The author's terms as uv's options, with the files that these name.
fn options(folder: &Path, order: &Order) -> std::io::Result<Vec<String>> {
    let (terms, pins) = (&order.wish.setup.terms, order.lock.map(pins).unwrap_or_default());
    write_list(folder, "constraints.txt", terms.constraints.iter().chain(&pins))?;
    write_list(folder, "overrides.txt", terms.overrides.iter().map(|found| &found.package))?;
    let mut options = vec!["--constraint=constraints.txt".into(), "--override=overrides.txt".into()];
    options.extend(terms.exclude_newer.iter().map(|(package, moment)| match package {
        Some(package) => format!("--exclude-newer-package={package}={moment}"),
        None => format!("--exclude-newer={moment}"),
    }));
    options.extend((order.wish.purpose == Purpose::Reading).then(|| "--no-deps".into()));
    options.extend(terms.prerelease.iter().map(|value| format!("--prerelease={value}")));
    options.extend(terms.resolution.iter().map(|value| format!("--resolution={value}")));
    Ok(options)
}

/// A lock's versions as constraints. Where a package has several, their markers choose, or else the resolver does.
fn pins(locked: &Locked) -> Vec<Requirement> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for release in locked.lock.releases.iter().filter(|release| !locked.stale.contains(&release.name)) {
        by_name.entry(&release.name).or_default().push(release);
    }
    let mut lines = Vec::new();
    for (name, releases) in by_name {
        match releases[..] {
            [only] => lines.push(format!("{name}=={}", only.version)),
            _ if releases.iter().all(|release| release.marker.is_some()) => lines.extend(
                releases
                    .iter()
                    .filter_map(|release| Some(format!("{name}=={}; {}", release.version, release.marker.as_ref()?))),
            ),
            _ => {
                let at_most = |version: &str| Requirement::python(&format!("{name}<={version}")).ok();
                let mut bounds = releases.iter().filter_map(|release| at_most(&release.version));
                let widest = bounds.find(|bound| releases.iter().all(|release| bound.admits(&release.version)));
                lines.extend(widest.map(|bound| bound.spec));
            }
        }
    }
    lines.iter().filter_map(|line| Requirement::python(line).ok()).collect()
}

/// The first release beside which this one is far older.
fn far_newer(version: &str) -> Option<String> {
    let found = pattern!(r"^(\d+)(?:\.(\d+))?").captures(version)?;
    // Where versions are dates, the second number is a month.
    if let Ok(year @ 2000..3000) = found[1].parse::<u64>() {
        return Some((year + 2).to_string());
    }
    let minor: u64 = found.get(2).map_or(Some(0), |minor| minor.as_str().parse().ok())?;
    Some(format!("{}.{}", &found[1], minor.saturating_add(MINOR_RELEASES_BEHIND)))
}

/// The packages of which the resolver's log shows more than one try. Why it tried again, only a new question tells.
fn passed_over(log: &str) -> BTreeSet<&str> {
    let tries = pattern!(r"Searching for a compatible version of ([\w.-]+) ").captures_iter(log);
    let mut seen = BTreeSet::new();
    tries.filter_map(|found| Some(found.get(1)?.as_str())).filter(|name| !seen.insert(*name)).collect()
}

fn over_budget(releases: &[toml::Value]) -> Option<InstallProblem> {
    let size = |release: &toml::Value| {
        release.get("wheels")?.as_array()?.iter().filter_map(|wheel| wheel.get("size")?.as_integer()).max()
    };
    let megabytes =
        Some(releases.iter().filter_map(size).sum::<i64>() as u64 / 1_000_000).filter(|sum| *sum > SIZE_BUDGET_MB);
    // Not every index gives sizes. CUDA's libraries alone are several times the budget.
    let needs_cuda = releases
        .iter()
        .filter_map(|release| release.get("name")?.as_str())
        .any(|name| name.starts_with("nvidia-cudnn"));
    (megabytes.is_some() || needs_cuda).then_some(InstallProblem::TooLarge { megabytes, budget: SIZE_BUDGET_MB })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_newer_release_is_three_minor_versions_or_two_years_on() {
        assert_eq!(["2.4.6", "7", "2026.9.1"].map(|version| far_newer(version).unwrap()), ["2.7", "7.3", "2028"]);
    }
}
