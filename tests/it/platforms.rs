//! What fails on another operating system.

use crate::harness::{Library, text};
use crate::hosts::with_frontmatter;

fn in_script(code: &str) -> String {
    Library::demo("Run `bash scripts/a.sh`.", &[("scripts/a.sh", code)]).lint().findings().join(", ")
}

const BSD_STAT: &str = "```bash\nstat -f '%m' notes.txt\n```";

#[test]
fn a_flag_of_one_system_is_reported_unless_there_is_a_fallback() {
    for (code, shown) in [
        ("size=$(stat -f%z \"$1\")", "stat -f"),
        ("stat -c %s \"$1\"", "stat -c"),
        ("sed -i '' 's/a/b/' \"$1\"", "sed -i ''"),
        ("sed -i 's/a/b/' \"$1\"", "sed -i"),
        ("date -u -v-1d +%F", "date -v"),
        ("date -d yesterday +%F", "date -d"),
        ("ls | grep -oP '\\d+'", "grep -P"),
    ] {
        assert_eq!(in_script(code), format!("warning platform-command {shown}"));
    }
    for code in [
        "stat -f%z \"$1\" 2> /dev/null || stat -c%s \"$1\"",
        "if [ \"$(uname)\" = Darwin ]; then sed -i '' 's/a/b/' f; fi",
        "sed -i.bak 's/a/b/' f && stat -f /tmp",
        "# sed -i '' 's/a/b/' f\necho \"try date -d today\"",
        "systemctl stop rooms && sed -i 's/a/b/' f",
        "date -d yesterday || python3 -c 'print(1)'",
    ] {
        assert_eq!(in_script(code), "", "{code}");
    }
}

#[test]
fn the_severity_follows_what_the_skill_claims_and_what_the_user_asks() {
    let findings = |frontmatter, flags: &[&str]| {
        with_frontmatter(frontmatter, BSD_STAT, &[]).scan(&[&["--static"], flags].concat()).findings().join("")
    };
    assert_eq!(findings("", &[]), "warning platform-command stat -f");
    assert_eq!(findings("compatibility: macOS and Linux", &[]), "error platform-command stat -f");
    assert_eq!(findings("", &["--platform", "linux"]), "error platform-command stat -f");
    assert_eq!(findings("", &["--platform", "macos,windows"]), "");
    assert_eq!(findings("compatibility: macOS only", &["--platform", "linux"]), "");
    assert_eq!(findings("metadata: {openclaw: {os: [darwin]}}", &[]), "");

    let library = Library::demo(BSD_STAT, &[]);
    assert!(text(&library.lint().demo()["findings"][0]["message"]).ends_with("fails on Linux"));
    assert_eq!(library.write("skillpulse.toml", "platforms = ['macos']").lint().findings(), [""; 0]);
    assert_eq!(Library::demo(&format!("On macOS:\n\n{BSD_STAT}"), &[]).lint().findings(), [""; 0]);
}

#[test]
fn syntax_that_bash_3_lacks_is_reported_unless_the_script_asks_for_a_newer_one() {
    for code in ["declare -A seen", "mapfile -t lines < f", "echo \"${1,,}\""] {
        assert_eq!(in_script(code), "warning old-bash scripts/a.sh", "{code}");
    }
    let told = crate::plugins::desk(
        "Run `bash a.sh`.",
        &[("skills/minutes/a.sh", "declare -A seen"), ("README.md", "Needs Bash 5+.")],
    );
    assert_eq!(told.lint().all_faults(), [""; 0]);
    let on_a_gpu = Library::demo("Needs CUDA. Run `bash scripts/a.sh`.", &[("scripts/a.sh", "declare -A seen")]);
    assert_eq!(on_a_gpu.lint().findings(), [""; 0]);
    assert_eq!(in_script("declare -a list # not declare -A"), "");
    assert_eq!(in_script("((BASH_VERSINFO[0] >= 4)) || exit 1\ndeclare -A seen"), "");
}

#[test]
fn names_that_another_system_cannot_check_out_are_reported() {
    let files = [
        ("assets/10:30.txt", ""),
        ("assets/aux.json", ""),
        ("Notes.txt", ""),
        ("notes.txt", ""),
        ("auxiliary.txt", ""),
    ];
    let expected =
        ["warning file-name assets/10:30.txt", "warning file-name assets/aux.json", "warning file-name notes.txt"];
    assert_eq!(Library::demo("Count.", &files).lint().findings(), expected);
    assert_eq!(with_frontmatter("compatibility: Linux", "Count.", &files).lint().findings(), [""; 0]);
}

#[test]
fn code_that_needs_a_newer_python_than_is_said_or_than_macos_ships_is_reported() {
    let findings = |said: &str, code: &str| {
        Library::demo(&format!("{said} Run `python3 scripts/a.py`."), &[("scripts/a.py", code)])
            .lint()
            .findings()
            .join("")
    };
    let union = "def count(text: str | None):\n    pass\nprint(1)";
    for code in [union, "import tomllib\nprint(tomllib)", "match 1:\n    case 1:\n        print(1)"] {
        assert_eq!(findings("", code), "warning newer-python scripts/a.py", "{code}");
        assert_eq!(findings("Needs Python 3.11.", code), "", "{code}");
    }
    assert_eq!(findings("Needs Python 3.8+.", union), "warning newer-python scripts/a.py");
    assert_eq!(findings("", &format!("from __future__ import annotations\n{union}")), "");
    assert_eq!(findings("", "try:\n    import tomllib\nexcept ImportError:\n    tomllib = None\nprint(1)"), "");
}

mod needs_sandbox {
    use super::*;

    fn findings(code: &str, flags: &[&str]) -> String {
        let files = [
            ("scripts/a.py", code),
            ("assets/phrases.txt", "Dobrý večer\nこんにちは\n"),
            ("assets/mild.txt", "café\n"),
        ];
        let ran = Library::demo("```bash\npython scripts/a.py\n```", &files).scan(flags);
        assert!(ran.cases_from("documented").iter().all(|case| case["outcome"] == "passed"));
        ran.findings().join("")
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_crash_under_the_encoding_of_windows_is_a_warning_and_no_crash_is_nothing() {
        let reads = "from pathlib import Path\nprint(len(Path('assets/phrases.txt').read_text()), 'characters')";
        for code in [reads, "print('done ✅')", "open('out.txt', 'w').write('完成')"] {
            assert_eq!(findings(code, &[]), "warning windows-encoding scripts/a.py", "{code}");
        }
        assert_eq!(findings(reads, &["--platform", "windows"]), "error windows-encoding scripts/a.py");
        assert_eq!(findings(reads, &["--platform", "linux"]), "");
        for code in [
            "print(len(open('assets/phrases.txt', encoding='utf-8').read()), 'characters')",
            "import html\nprint('done', html.unescape('&check;'))",
            "print(len(open('assets/mild.txt').read()), 'characters')",
            "import sys\nsys.stdout.reconfigure(encoding='utf-8')\nprint('done ✅')",
        ] {
            assert_eq!(findings(code, &[]), "", "{code}");
        }
    }
}
