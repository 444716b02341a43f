//! `--lang`, and the language of the locale.

use crate::harness::Library;

const MESSAGE: &str = "技能中没有 `references/a.md`";

fn library() -> Library {
    let library = Library::with_case("echo it did its job; exit 1", "", &[]).unconfined();
    library.skill("healthy", "Read [it](references/a.md).", &[]);
    library
}

#[test]
fn the_locale_changes_what_people_read_and_nothing_that_programs_read() {
    let (english, library) =
        (library().scan(&[]), library().with_variable("LANGUAGE", "").with_variable("LC_ALL", "zh_CN.UTF-8"));
    let chinese = library.scan(&[]).says(&["2 个技能", MESSAGE, "有缺陷      healthy", "智能体被要求读取或运行它"]);
    assert_eq!(chinese.skill("healthy"), english.skill("healthy"));
    assert!(library.read("../out/index.html").contains(MESSAGE));
    library.ask(&["show", "demo", "it"]).says(&["\nit did its job\n", "失败，责任：技能"]);
    library.ask(&["show", "healthy", "--lang", "en"]).says(&["is not in the skill"]);
    for format in ["json", "sarif", "junit", "github", "markdown"] {
        library.run(&["render", "../out", "--format", format]).says(&["is not in the skill"]);
        library.run(&["render", "../out", "--format", format, "--lang", "zh"]).says(&["技能中没有"]);
    }
}

#[test]
fn the_flag_translates_the_report_and_keeps_ids_and_fingerprints() {
    let library = library();
    let english = library.scan(&[]);
    library.run(&["baseline", "save", "../out", "--to", "../b.json"]).exits(0);
    let chinese = library.scan(&["--lang=zh", "--baseline", "../b.json"]).says(&["自基线以来：没有变化"]);
    let [was, now] = [&english, &chinese].map(|ran| &ran.skill("healthy")["findings"][0]);
    assert_eq!(
        (&now["fingerprint"], &now["rule"], &now["message"]),
        (&was["fingerprint"], &was["rule"], &MESSAGE.into())
    );
    library.run(&["diff", "../b.json", "../out"]).says(&["no change"]);
}

#[test]
fn help_rules_and_errors_are_translated() {
    let library = Library::empty();
    library.run(&["--lang", "zh", "scan", "--help"]).says(&["只阅读技能，不运行任何内容", "--static"]);
    library.run(&["explain", "flag-drift", "--lang", "zh"]).says(&["文档中的命令与脚本不符", "严重程度：错误"]);
    library.run(&["scan", "nowhere", "--lang", "zh"]).refuses(2, &["错误：无法扫描 nowhere"]);
    library.run(&["scan", "--lang", "fr"]).refuses(2, &["en, zh"]);
}
