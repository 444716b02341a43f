//! Mistakes in the keys for files, steps, stand-ins and replies.

use crate::harness::{Library, items, text};

/// The line, message and remedy of each `bad-health-file` finding.
fn complaints(library: &Library) -> Vec<String> {
    let ran = library.lint();
    let findings = items(&ran.demo()["findings"]).iter().filter(|finding| finding["rule"] == "bad-health-file");
    findings.map(|it| format!("{}: {}. {}", it["line"], text(&it["message"]), text(&it["remedy"]))).collect()
}

#[test]
fn each_mistake_is_told_with_its_line_and_a_remedy() {
    let mock = |more: &str| format!("[[case.mock]]\nurl = 'https://a.test/'\n{more}");
    let file = |more: &str| format!("[[case.file]]\n{more}");
    let stand_in = |more: &str| format!("[[case.stand_in]]\n{more}");
    for (more, line, says) in [
        (file("path = '../x'\ncontent = ''"), 5, "is not a path inside"),
        (file("path = '~/../x'\ncontent = ''"), 5, "is not a path inside"),
        (file("path = '/etc/x'\ncontent = ''"), 5, "is not a path inside"),
        (file("path = 'x'"), 5, "neither `content` nor `from`"),
        (file("path = 'x/'\ncontent = 'a'"), 5, "is a folder"),
        (file("path = 'x'\ncontent = ''\nfrom = 'SKILL.md'"), 7, "Keep one of them"),
        (file("path = 'x'\nfrom = 'a/../../b'"), 6, "not a path inside the skill"),
        (file("path = 'x'\nfrom = 'gone.txt'"), 6, "is not in the skill. Add it"),
        (file("path = 'x'\nfrom = '.env'"), 6, "secrets"),
        (file("path = 'x'\nfrom = 'to-secret'"), 6, "secrets"),
        (file("path = 'x'\nfrom = 'to-outside'"), 6, "leads out of the library"),
        (file("path = 'x'\ncontent = ''\n[[case.file]]\npath = './x'\ncontent = ''"), 8, "set up twice"),
        ("[[case.steps]]\nrun = 'true'".into(), 4, "Did you mean `step`?"),
        ("[[case.step]]\nrun = ' '".into(), 5, "Set `run` to a shell command"),
        ("[[case.step]]\nrun = 'true'\nexpect.judge = ['kind']".into(), 6, "cannot have `expect.judge`"),
        ("[[case.step]]\nrun = 'true'\nexpect.json_schema = 'gone.json'".into(), 6, "not in the skill"),
        ("[[case.step]]\nrun = 'true'\n".repeat(21), 44, "Keep at most 20"),
        ("expect.stderr.matches = ['(']".into(), 4, "not a valid regular expression"),
        ("expect.stderr = 'warning'".into(), 4, "a table such as"),
        ("expect.stderr = ['warning']".into(), 4, "a table such as"),
        (stand_in("program = '../gh'"), 5, "not a program's name"),
        (stand_in("program = 'python3'"), 5, "would prove nothing"),
        (stand_in("program = 'gh'\nexit = 300"), 6, "0 to 255"),
        (stand_in("program = 'gh'\nstdout_file = 'data'"), 6, "is a folder"),
        (stand_in("program = 'gh'\nstderr_file = 'data/large.txt'"), 6, "larger than 1 MiB"),
        (stand_in("program = 'gh'\n").repeat(2), 7, "two stand-ins"),
        (mock("body_file = '/etc/passwd'"), 6, "not a path inside the skill"),
        (mock("body = 'a'\n[[case.mock.reply]]"), 6, "both `body` and replies"),
        (mock("[[case.mock.reply]]\nstatus = 99"), 7, "out of range"),
        (mock("[[case.mock.reply]]\nheaders = { 'a b' = 'c' }"), 7, "not a valid header"),
        (mock("[[case.mock.reply]]\nbody_file = 'gone.json'"), 7, "is not in the skill"),
    ] {
        let files = [(".env", "A=1"), ("to-secret", "-> .env"), ("to-outside", "-> ../../outside.txt")];
        let library = Library::with_case("true", &more, &files);
        library.write("../outside.txt", "mine").write("demo/data/large.txt", "x".repeat((1 << 20) + 1));
        let told = complaints(&library);
        assert!(
            told.len() == 1 && told[0].starts_with(&format!("{line}: ")) && told[0].contains(says),
            "{more}\n{told:?}"
        );
    }
}

#[test]
fn a_script_that_a_step_runs_must_be_bundled_or_set_up() {
    let more = "[[case.step]]\nrun = 'python scripts/gone.py'\n[[case.file]]\npath = 'drive.py'\ncontent = 'print(1)'";
    let ran = Library::with_case("python drive.py", more, &[]).lint();
    let missing = items(&ran.demo()["findings"]).iter().filter(|finding| finding["rule"] == "missing-file");
    assert_eq!(missing.map(|finding| text(&finding["subject"])).collect::<Vec<_>>(), ["scripts/gone.py"]);
}
