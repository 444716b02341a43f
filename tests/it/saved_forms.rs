//! Files as people, and Windows, save them.

use crate::harness::{DESCRIPTION, Library, items, text};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn line_endings_in_the_entry_file_change_nothing() {
    for entry in [
        format!("---\r\nname: demo\r\n{DESCRIPTION}\r\n---\r\nCount.\r\n"),
        format!("---\nname: demo\n{DESCRIPTION}\n---"),
    ] {
        let ran = Library::empty().write("demo/SKILL.md", entry).lint();
        assert_eq!((items(&ran.demo()["findings"]).len(), &ran.demo()["score"]), (0, &100.into()));
    }
}

#[test]
fn a_case_whose_text_does_not_decode_blames_no_skill() {
    let health = b"[[case]]\nid = 'sound'\nrun = 'echo a'\n[[case]]\nid = 'it'\nrun = 'cat a.txt'\nexpect.contains = ['caf\xe9']";
    let ran = Library::demo("Count.", &[("a.txt", "café")]).unconfined().write("demo/health.toml", health).scan(&[]);
    ran.judged("sound", "passed");
    assert!(
        ran.case("it")["blame"] != "skill" && text(&ran.case("it")["evidence"]).contains("line 7"),
        "{:#}",
        ran.demo()
    );
}

#[test]
fn text_that_does_not_decode_is_named_with_its_line_and_not_judged() {
    let library =
        Library::demo("See [it](references/a.md), and run `python a.py`.", &[("references/café.md", "# Café")]);
    library.write("demo/references/a.md", b"# A\nSee [this](caf\xe9.md).\nAnd [that](gone.md).");
    let ran = library.write("demo/a.py", b"# coding: latin-1\n\ncaf\xe9 = 1\nprint(caf\xe9)").lint();
    let found = items(&ran.demo()["findings"]).iter();
    let mut places: Vec<_> =
        found.map(|found| format!("{} {}:{}", text(&found["rule"]), text(&found["file"]), found["line"])).collect();
    places.sort();
    assert_eq!(places, ["missing-file references/a.md:3", "not-read a.py:3", "not-read references/a.md:2"]);
}

#[test]
fn an_encoding_that_hosts_reject_is_one_finding() {
    let entry = "---\nname: demo\ndescription: 统计一段文字的字数和段落数。当用户要求统计字数时使用。\n---\n统计。\n";
    for (bytes, cause) in [
        (format!("\u{feff}{entry}").into_bytes(), "BOM"),
        (utf16(entry), "UTF-16"),
        (encoding_rs::GBK.encode(entry).0.into(), "GBK"),
    ] {
        let ran = Library::empty().write("demo/SKILL.md", bytes).lint();
        let findings = items(&ran.demo()["findings"]);
        assert!(findings.len() == 1 && text(&findings[0]["message"]).contains(cause), "{findings:#?}");
    }
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_command_that_does_not_decode_is_no_case() {
        let library = Library::demo("See [it](a.md).", &[("a.sh", "#!/bin/sh\necho $1")]);
        let ran = library.write("demo/a.md", b"```sh\nsh a.sh th\xe9\n```\n```sh\nsh a.sh tea\n```").scan(&[]);
        let commands: Vec<_> = ran.cases_from("documented").iter().map(|case| text(&case["command"])).collect();
        assert!(commands.len() == 1 && commands[0].ends_with("tea"), "{commands:?}");
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn settings_and_manifests_read_the_same_in_every_form() {
        let forms: [fn(&str) -> Vec<u8>; 4] = [
            |text| format!("\u{feff}{text}").into(),
            |text| text.replace('\n', "\r\n").into(),
            |text| text.trim_end().into(),
            utf16,
        ];
        for save in forms {
            let script = "import os, six\nprint('{\"名\": 1}' if os.environ['SHOP_NAME'] else six)";
            let library = Library::demo(
                "See [it](<参考 资料/说明.md>).",
                &[("脚本 一/a.py", script), ("参考 资料/说明.md", "# 说明")],
            );
            let health = "# 用例\n[[case]]\nid = 'it'\nrun = 'SHOP_NAME=a python \"脚本 一/a.py\"'\nexpect.json_schema = 'out.json'\n";
            library
                .write("demo/health.toml", save(health))
                .write("demo/out.json", save("// 输出\n{\"title\": \"a // b\", /* why */ \"required\": [\"名\"]}\n"));
            library
                .write("demo/requirements.txt", save("# needed\n  six == 1.16.0  # why\n"))
                .write("demo/.env.example", save("# names\nexport SHOP_NAME = x\n"));
            let ran = library.write("skillpulse.toml", save("[weights]\noutput = 5\n")).scan(&["--case", "it"]);
            assert_eq!(
                (ran.printed().as_str(), ran.findings(), &ran.report["settings"]["weights"]["output"]),
                ("{\"名\": 1}\n", vec!["warning windows-encoding 脚本 一/a.py".to_owned()], &5.into())
            );
        }
    }
}
