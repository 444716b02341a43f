//! Writes a library into a temporary folder, and runs the program on it.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;

use crate::tiers;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_skillpulse");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
pub const DESCRIPTION: &str = "description: Counts the words of a text. Use when asked for a word count.";

pub struct Library {
    pub scratch: Arc<tempfile::TempDir>,
    variables: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// Null where none was written.
    pub report: Value,
    pub out: PathBuf,
    /// Keeps the logs.
    _scratch: Arc<tempfile::TempDir>,
}

impl Library {
    pub fn empty() -> Self {
        Self::inside(tempfile::tempdir().unwrap())
    }

    pub fn inside(scratch: tempfile::TempDir) -> Self {
        tiers::require_machine();
        fs::create_dir(scratch.path().join("skills")).unwrap();
        Self { scratch: scratch.into(), variables: Vec::new() }
    }

    /// A library with one skill, `demo`. The paths count from that skill.
    pub fn demo(body: &str, files: &[(&str, &str)]) -> Self {
        let library = Self::empty();
        library.skill("demo", body, files);
        library
    }

    /// A skill whose one core case, `it`, runs `line`. `more` is added to that case.
    pub fn with_case(line: &str, more: &str, files: &[(&str, &str)]) -> Self {
        let library = Self::demo("Count.", files);
        library.write("demo/health.toml", format!("[[case]]\nid = 'it'\nrun = {}\n{more}\n", toml::Value::from(line)));
        library
    }

    /// Runs declared cases with no sandbox, and no other cases, so that the test passes on any machine.
    /// Only for cases that are harmless and need no more than a shell.
    pub fn unconfined(self) -> Self {
        self.write("../config/skillpulse/skillpulse.toml", "[permissions]\nsandbox = 'none'");
        self
    }

    pub fn skill(&self, path: &str, body: &str, files: &[(&str, &str)]) -> &Self {
        let name = path.rsplit('/').next().unwrap();
        self.write(&format!("{path}/SKILL.md"), format!("---\nname: {name}\n{DESCRIPTION}\n---\n{body}\n"));
        files.iter().for_each(|(file, content)| _ = self.write(&format!("{path}/{file}"), content));
        self
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.scratch.path().join("skills").join(file)
    }

    /// A content of `-> TARGET` makes a link.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        _ = fs::remove_file(&path);
        match content.as_ref().strip_prefix(b"-> ") {
            Some(target) => symlink(std::str::from_utf8(target).unwrap(), path).unwrap(),
            None => fs::write(path, content).unwrap(),
        }
        self
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn make_executable(&self, file: &str) {
        fs::set_permissions(self.path(file), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.variables.push((name.into(), value.as_ref().to_str().unwrap().into()));
        self
    }

    /// The program, started in the library, with settings and a cache of the tests' own.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("XDG_CONFIG_HOME", self.scratch.path().join("config"));
        command.env("SKILLPULSE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
            .env("LANGUAGE", "en")
            .env_remove("CHANGED_FILES")
            .env_remove("PARCEL_API_KEY")
            .envs(self.variables.clone());
        command
    }

    pub fn out(&self) -> PathBuf {
        self.scratch.path().join("out")
    }

    pub fn finish(&self, command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let report =
            fs::read(self.out().join("report.json")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ran {
            code: output.status.code().unwrap(),
            stdout,
            stderr,
            report: report.unwrap_or_default(),
            out: self.out(),
            _scratch: self.scratch.clone(),
        }
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(PROGRAM).args(arguments))
    }

    /// A scan that may end with any exit code.
    pub fn try_scan(&self, flags: &[&str]) -> Ran {
        let ran = self.finish(self.command(PROGRAM).args(["scan", "--no-cache", "--out"]).arg(self.out()).args(flags));
        tiers::forbid_sandbox_in_plain_tier(&ran.report);
        ran
    }

    pub fn scan(&self, flags: &[&str]) -> Ran {
        self.try_scan(flags).exits(0)
    }

    /// A scan in a process tree to which user namespaces are refused.
    pub fn scan_without_namespaces(&self, flags: &[&str]) -> Ran {
        let line = r#"echo 0 > /proc/sys/user/max_user_namespaces && exec "$@""#;
        let mut command = self.command("unshare");
        self.finish(
            command
                .args(["-Ur", "sh", "-c", line, "-", PROGRAM, "scan", "--no-cache", "--out"])
                .arg(self.out())
                .args(flags),
        )
    }

    /// A scan by a user for whom file permissions count.
    pub fn scan_as_ordinary_user(&self, flags: &[&str]) -> Ran {
        let (scratch, program) = (self.scratch.path(), self.scratch.path().join("skillpulse"));
        // Another process copies it: a descriptor open for writing here could leak into a sibling test's child.
        assert!(Command::new("cp").arg(PROGRAM).arg(&program).status().unwrap().success());
        fs::set_permissions(scratch, fs::Permissions::from_mode(0o777)).unwrap();
        let mut command = self.command(program);
        if scratch.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        command
            .env("SKILLPULSE_CACHE_DIR", scratch.join("cache"))
            .env("HOME", scratch.join("home"))
            .env("PATH", "/usr/bin:/bin");
        self.finish(command.args(["scan", "--no-cache", "--out"]).arg(self.out()).args(flags)).exits(0)
    }

    /// Gives scans a temporary folder that `assert_nothing_is_left` can look at.
    pub fn with_own_temp(self) -> Self {
        let temp = self.scratch.path().join("temp");
        fs::create_dir(&temp).unwrap();
        fs::set_permissions(&temp, fs::Permissions::from_mode(0o777)).unwrap();
        let mark = self.scratch.path().to_owned();
        self.with_variable("TMPDIR", temp).with_variable("TEST_MARK", mark)
    }

    /// The command lines of the processes that have this library's mark among their variables.
    pub fn processes(&self) -> Vec<String> {
        let mark = format!("TEST_MARK={}\0", self.scratch.path().display());
        let read = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter(|process| read(process.join("environ")).contains(&mark))
            .map(|process| read(process.join("cmdline")))
            .collect()
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        wait_until("all processes have ended", || self.processes().is_empty());
        wait_until("the temporary folder is empty", || self.path("../temp").read_dir().unwrap().next().is_none());
        assert!(!fs::read_to_string("/proc/self/mounts").unwrap().contains(self.scratch.path().to_str().unwrap()));
    }

    pub fn lint(&self) -> Ran {
        self.scan(&["--static"])
    }
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let has_come = (0..6000).any(|_| holds() || (std::thread::sleep(std::time::Duration::from_millis(20)), false).1);
    assert!(has_come, "it never came about that {what}");
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// "passed", or "OUTCOME: BLAME".
pub fn judgement(case: &Value) -> String {
    case["blame"].as_str().map_or(text(&case["outcome"]).into(), |blame| format!("{}: {blame}", text(&case["outcome"])))
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the exit code, and that stderr has each of `parts`.
    #[track_caller]
    pub fn refuses(self, code: i32, parts: &[&str]) -> Self {
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "no `{part}` in: {}", self.stderr));
        self.exits(code)
    }

    /// Asserts that stdout has each of `parts`.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        parts
            .iter()
            .for_each(|part| assert!(self.stdout.contains(part), "no `{part}` in: {}\n{}", self.stdout, self.stderr));
        self
    }

    pub fn paths(&self) -> Vec<&str> {
        items(&self.report["skills"]).iter().map(|skill| text(&skill["path"])).collect()
    }

    #[track_caller]
    pub fn skill(&self, path: &str) -> &Value {
        items(&self.report["skills"])
            .iter()
            .find(|skill| skill["path"] == path)
            .unwrap_or_else(|| panic!("no {path} in {:?}", self.paths()))
    }

    pub fn demo(&self) -> &Value {
        self.skill("demo")
    }

    #[track_caller]
    pub fn case_of(&self, skill: &str, id: &str) -> &Value {
        let cases = items(&self.skill(skill)["cases"]);
        cases.iter().find(|case| case["id"] == id).unwrap_or_else(|| panic!("no {id} in {cases:#?}"))
    }

    #[track_caller]
    pub fn case(&self, id: &str) -> &Value {
        self.case_of("demo", id)
    }

    /// Asserts the judgement of one of `demo`'s cases, and returns the case.
    #[track_caller]
    pub fn judged(&self, id: &str, expected: &str) -> &Value {
        let case = self.case(id);
        assert_eq!(judgement(case), expected, "{case:#}\n{}", self.log(&case["runs"][0]["stderr"]));
        case
    }

    pub fn cases_from(&self, origin: &str) -> Vec<&Value> {
        items(&self.demo()["cases"]).iter().filter(|case| case["origin"] == origin).collect()
    }

    /// `demo`'s errors and warnings, as "SEVERITY RULE SUBJECT".
    pub fn findings(&self) -> Vec<String> {
        let serious = items(&self.demo()["findings"]).iter().filter(|finding| finding["severity"] != "note");
        serious.map(|finding| ["severity", "rule", "subject"].map(|key| text(&finding[key])).join(" ")).collect()
    }

    pub fn log(&self, path: &Value) -> String {
        String::from_utf8_lossy(&fs::read(self.out.join(text(path))).unwrap_or_default()).into_owned()
    }

    /// What the first run of `demo`'s case `it` printed.
    pub fn printed(&self) -> String {
        self.log(&self.judged("it", "passed")["runs"][0]["stdout"])
    }
}

/// Every file below a folder, joined.
pub fn all_text(folder: &Path) -> String {
    let read = |path: PathBuf| {
        if path.is_dir() { all_text(&path) } else { String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned() }
    };
    folder.read_dir().unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

/// Asserts that a generated file of the project is current. With `UPDATE_GENERATED` set, writes it first.
#[track_caller]
pub fn assert_current(file: &str, content: &str) {
    let path = Path::new(PROJECT).join(file);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&path, content).unwrap();
    }
    let kept = fs::read_to_string(path).unwrap();
    let difference = similar::TextDiff::from_lines(kept.as_str(), content).unified_diff().to_string();
    assert!(
        kept == content,
        "{file} is out of date; run `UPDATE_GENERATED=1 cargo test --test it -- --include-ignored _current`.\n{difference}"
    );
}
