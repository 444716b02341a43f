//! Files that no sane skill has. Each costs at most its own skill's result.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use crate::harness::{DESCRIPTION, Library, Ran, all_text, items, judgement, text};

const DEPTH: usize = 200_000;
const CASE: (&str, &str) = ("health.toml", "[[case]]\nid = 'it'\nrun = 'echo fine'");

fn nested(open: &str, close: &str) -> String {
    open.repeat(DEPTH) + &close.repeat(DEPTH)
}

fn rules<'r>(ran: &'r Ran, skill: &str) -> Vec<&'r str> {
    items(&ran.skill(skill)["findings"]).iter().map(|finding| text(&finding["rule"])).collect()
}

#[test]
fn deep_sources_and_exploding_aliases_are_survived() {
    let library = Library::empty();
    let aliases: String = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")))
        .collect();
    library.write("aliases/SKILL.md", format!("---\nname: aliases\n{DESCRIPTION}\na0: &a0 [x]\n{aliases}---\n"));
    library.write("yaml/SKILL.md", format!("---\nname: yaml\n{DESCRIPTION}\na:\n  - {}\n---\n", nested("[", "]")));
    library.skill(
        "markdown",
        &format!("{}\n\n{}\n\n```sh\nsh {}\n```", ">".repeat(DEPTH), nested("[", "]"), nested("(", ")")),
        &[],
    );
    let (brackets, chain) = (nested("[", "]"), "x = 1".to_owned() + &"+1".repeat(DEPTH));
    library.skill(
        "scripts",
        "Count.",
        &[
            ("a.py", &brackets),
            ("b.py", &chain),
            ("c.js", &chain),
            ("d.ts", &nested("(", ")")),
            ("e.sh", &nested("(", ")")),
        ],
    );
    let requirement = format!("a ; {}", nested("(", ")"));
    library.skill(
        "data",
        "Run `python a.py`.",
        &[
            ("a.py", "print(1)"),
            ("health.toml", &format!("a = {brackets}")),
            ("package.json", &brackets),
            ("requirements.txt", &requirement),
            ("evals.json", &brackets),
        ],
    );
    let ran = library.lint();
    assert!(["aliases", "yaml"].iter().all(|skill| rules(&ran, skill).contains(&"bad-frontmatter")));
    assert_eq!((rules(&ran, "scripts"), &ran.skill("scripts")["score"]), (vec!["not-read"; 3], &100.into()));
    assert!(
        ["bad-health-file", "bad-eval-file", "bad-requirements"].iter().all(|rule| rules(&ran, "data").contains(rule))
    );
}

#[test]
fn deep_output_is_survived_by_every_profile() {
    let library = Library::empty().unconfined();
    let outputs = [
        ("json", nested("[", "]")),
        ("html", nested("<div>a", "</div>")),
        ("svg", format!("<svg>{}</svg>", nested("<g>", "</g>"))),
        ("code", format!("x = {}", nested("[", "]"))),
        ("markdown-report", "# a\n".to_owned() + &">".repeat(DEPTH)),
    ];
    for (profile, output) in &outputs {
        library.skill(
            profile,
            "Count.",
            &[
                ("o.txt", output),
                ("health.toml", &format!("profile = '{profile}'\n[[case]]\nid = 'it'\nrun = 'cat o.txt'")),
            ],
        );
    }
    let ran = library.scan(&[]);
    assert!(outputs[1..].iter().all(|(profile, _)| ran.case_of(profile, "it")["output"]["profile"] == *profile));
    assert!(ran.case_of("json", "it")["output"].is_null());
    assert_eq!(
        ran.case_of("json", "it")["notes"][0],
        "the quality of its output was not judged: the output is nested too deeply to be read"
    );
}

#[test]
fn an_expectation_on_what_was_not_read_blames_no_skill() {
    let (deep, select) = (nested("<div>", "</div>") + "<h1>End</h1>", "expect.select = ['h1']");
    let chart = format!("<script>{}</script><h1>End</h1>", "for(i=0;i<n;i++);".repeat(2000));
    let large = "truncate -s 70M page.html; echo \"<h1>End</h1>\" >> page.html";
    let cases = [
        ("deep-page", "cat o.txt", deep.as_str(), select, "failed: environment"),
        ("never-closed", "cat o.txt", &("<div/></x>".repeat(DEPTH) + "<h1>End</h1>"), select, "failed: environment"),
        ("deep-json", "cat o.txt", &nested("[", "]"), "expect.json_schema = 'any.json'", "failed: environment"),
        ("large-file", large, "", select, "failed: environment"),
        (
            "unread-word",
            large,
            "",
            "expect.writes = [{ path = 'page.html', contains = 'large' }]",
            "failed: environment",
        ),
        ("inline-script", "cat o.txt", &chart, select, "passed"),
        ("also-wrong", "cat o.txt", &deep, "expect = { select = ['h1'], contains = ['Start'] }", "failed: skill"),
        ("only-wrong", "cat o.txt", "<p>End</p>", select, "failed: skill"),
    ];
    let library = Library::empty().unconfined();
    for (name, line, output, expect, _) in cases {
        let health = format!("[[case]]\nid = 'it'\nrun = '{line}'\n{expect}");
        library.skill(name, "Count.", &[("o.txt", output), ("any.json", "{}"), ("health.toml", &health)]);
    }
    let ran = library.scan(&[]);
    for (name, .., expected) in cases {
        assert_eq!(judgement(ran.case_of(name, "it")), expected, "{name}");
    }
}

#[test]
fn a_profile_finds_no_word_in_a_file_that_was_not_read() {
    let health = "[[case]]\nid = 'it'\nrun = 'truncate -s 70M page.txt'\nprofile = 'sized'";
    let library = Library::empty().unconfined();
    library.skill("demo", "Count.", &[("health.toml", health)]);
    library.write("skillpulse.toml", "[profiles.sized]\ncontains = ['large']\ngood = 'large'\nbad = 'small'");
    let ran = library.scan(&[]);
    assert!(ran.case_of("demo", "it")["output"].is_null());
    assert_eq!(
        ran.case_of("demo", "it")["notes"][0],
        "the quality of its output was not judged: `page.txt` is too large to be read"
    );
}

#[test]
fn pipes_devices_and_links_are_not_followed() {
    let library = Library::empty().unconfined();
    library
        .skill("pipes", "See [a](a.md), and run `python a.py`.", &[])
        .write("pipe/a", "")
        .write("device/SKILL.md", "-> /dev/zero");
    let pipes = [
        "pipe/SKILL.md",
        "pipes/a.md",
        "pipes/a.py",
        "pipes/health.toml",
        "pipes/requirements.txt",
        "pipes/evals.json",
    ];
    assert!(library.command("mkfifo").args(pipes).status().unwrap().success());
    library
        .skill("loop", "See [a](a.md).", &[CASE, ("a.md", "-> a.md"), ("again", "-> .")])
        .write("circle", "-> circle");
    library.write("../private.md", "private `scripts/words.py`").write("entry/SKILL.md", "-> ../../private.md");
    library.skill("leaks", "See [a](a.md).", &[("a.md", "-> ../../private.md")]);
    let ran = library.scan(&[]);
    assert!(["pipe", "device", "pipes", "loop"].iter().all(|skill| rules(&ran, skill).contains(&"unreadable-file")));
    assert_eq!(
        (judgement(ran.case_of("loop", "it")).as_str(), rules(&ran, "leaks")),
        ("passed", vec!["outside-skill"])
    );
    assert!(ran.skill("entry")["score"].is_null() && !all_text(&ran.out).contains("words.py"));
}

#[test]
fn what_the_user_may_not_read_is_not_the_skills_fault() {
    let library = Library::demo("See [a](closed/a.md).", &[CASE, ("closed/a.md", "a")]).unconfined();
    library.skill("secret", "Count.", &[]).skill("shut/inner", "Count.", &[]);
    let lock = |mode| {
        ["demo/closed", "secret/SKILL.md", "shut"]
            .map(|path| std::fs::set_permissions(library.path(path), std::fs::Permissions::from_mode(mode)).unwrap())
    };
    lock(0o000);
    let ran = library.scan_as_ordinary_user(&[]).refuses(0, &["that cannot be read, such as"]);
    lock(0o700);
    assert_eq!((rules(&ran, "demo"), &ran.demo()["score"]), (vec!["not-read"], &100.into()));
    assert!(ran.skill("secret")["score"].is_null() && text(&ran.skill("secret")["reason"]).contains("may not be read"));
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_is_too_large_is_refused_and_is_no_zero() {
        let library = Library::empty();
        library.skill("huge", "", &[]).skill("sparse", "Count.", &[CASE, ("big.bin", "")]).skill(
            "sound",
            "Count.",
            &[CASE],
        );
        for (file, size) in [("huge/SKILL.md", 100 << 20), ("sparse/big.bin", 200 << 30)] {
            std::fs::File::options().write(true).open(library.path(file)).unwrap().set_len(size).unwrap();
        }
        library.skill("paths", &"[a](SKILL.md) ".repeat(6000), &[]);
        library.skill(
            "evals",
            "Count.",
            &[("evals/evals.json", &format!("[{}]", vec![r#"{"prompt": "a"}"#; 50_000].join(",")))],
        );
        for sandbox in ["namespaces", "landlock"] {
            let ran = library.scan(&["--sandbox", sandbox]);
            assert_eq!(
                (text(&ran.skill("huge")["verdict"]), &ran.skill("huge")["coverage"]),
                ("degraded", &0.0.into())
            );
            assert_eq!(
                [judgement(ran.case_of("sparse", "it")), judgement(ran.case_of("sound", "it"))],
                ["skipped: environment", "passed"]
            );
            assert!(rules(&ran, "paths").contains(&"not-read") && rules(&ran, "evals") == ["bad-eval-file"]);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn names_that_are_not_utf8_stay_apart_and_still_run() {
        let library = Library::empty();
        let raw = |bytes: &[u8]| library.path("").join(OsStr::from_bytes(bytes));
        for name in [b"caf\xe8", b"caf\xe9"] {
            std::fs::rename(library.skill("cafe", "Count.", &[CASE]).path("cafe"), raw(name)).unwrap();
        }
        std::fs::write(raw(b"caf\xe9/\xff.txt"), "one").unwrap();
        let hash = |ran: &Ran| ran.skill(r"caf\xe9")["content_hash"].clone();
        for sandbox in ["namespaces", "landlock"] {
            let ran = library.scan(&["--sandbox", sandbox]);
            assert!(
                ran.paths() == [r"caf\xe8", r"caf\xe9"]
                    && ran.paths().iter().all(|path| judgement(ran.case_of(path, "it")) == "passed")
            );
            std::fs::write(raw(b"caf\xe9/\xff.txt"), sandbox).unwrap();
            assert_ne!(hash(&ran), hash(&library.lint()));
        }
    }
}
