//! Paths in documents: those that must be there, and their look-alikes.

use crate::harness::Library;

const BUNDLED: &[(&str, &str)] =
    &[("scripts/real.py", "print(1)"), ("references/real.md", "# Real"), ("assets/real.json", "{}")];

#[test]
fn a_missing_file_is_found_however_it_is_named() {
    for (body, subject) in [
        ("See [it](references/gone.md#top).", "references/gone.md"),
        ("| Guide | references/gone.md |", "references/gone.md"),
        ("详见references/gone.md。", "references/gone.md"),
        ("If detailed examples are required, open `resources/gone.md`.", "resources/gone.md"),
        ("→ Full boilerplate: `assets/gone.html`", "assets/gone.html"),
        ("```bash\npython <本技能目录>/scripts/gone.py\n```", "<本技能目录>/scripts/gone.py"),
        ("```bash\npython ${SKILL_DIR}/scripts/gone.py\n```", "${SKILL_DIR}/scripts/gone.py"),
        ("```bash\ncat assets/gone.json\n```", "assets/gone.json"),
    ] {
        assert_eq!(Library::demo(body, BUNDLED).lint().findings(), [format!("error missing-file {subject}")], "{body}");
    }
}

#[test]
fn look_alikes_are_left_alone() {
    for body in [
        "```bash\ncd <REPO>\npython scripts/train.py\n```",
        "For example `scripts/rotate.py` would do.",
        "This skill has no `scripts/run.py`.",
        "Save the result to `assets/result.json`.",
        "将结果保存到 `assets/result.json`。",
        "Call `kernel[grid](...args)`, or see [docs/a.md](https://example.com/a.md).",
        "```markdown\nSee [the guide](references/guide.md).\n```",
        "- The variable may point to the caller's local checkout and\n  must contain `scripts/transforms.py`.",
        "Edit `src/app.py` in your project.",
        "Say when: \"Read `references/errors.md` if it fails\" beats a list.",
        "Three days give [0,2,4](MON/WED/FRI).",
        "Set the patterns in `references/index.json`.\n\nCreate an `index.json` like this.",
        "2. **references/origin.md** — where it came from:\n\n   ```markdown\n   # Origin\n   ```",
        "Read `{baseDir}/references/real.md` and `skills/demo/scripts/real.py`.",
    ] {
        assert_eq!(Library::demo(body, BUNDLED).lint().findings(), [""; 0], "{body}");
    }
}

#[test]
fn a_further_document_claims_a_script_only_beside_one_that_is_bundled() {
    let findings = |guide: &str| {
        let files = [BUNDLED, &[("references/guide.md", guide)]].concat();
        Library::demo("See [it](references/guide.md) and `scripts/real.py`.", &files).lint().findings()
    };
    assert_eq!(findings("```sh\npython scripts/deploy.py\n```\nMerge `../first/index.md` too."), [""; 0]);
    assert_eq!(
        findings("```sh\npython scripts/real.py\npython scripts/deploy.py\n```"),
        ["warning missing-file scripts/deploy.py"]
    );
}

#[test]
fn links_to_what_the_agent_writes_are_no_bundled_files() {
    let rest = "Check [the graph](./graph.json), and read [the guide](references/gone.md).";
    let saves = "Save the list to [list.md](./list.md).\n\nWrite the report to [report.md](./report.md).";
    let findings = |body: &str| Library::demo(body, BUNDLED).lint().findings();
    assert_eq!(findings(rest).len(), 2);
    assert_eq!(findings(&format!("{saves}\n\n{rest}")), ["error missing-file references/gone.md"]);
}

#[test]
fn a_path_beside_a_link_to_another_skill_may_be_that_skills() {
    for pointer in ["[graphs](../more/graphs/SKILL.md), above all", "`/more:graphs`"] {
        let library = Library::demo(&format!("See {pointer} `references/evals.md`."), BUNDLED);
        let is_missing = || library.lint().findings().contains(&"error missing-file references/evals.md".into());
        assert!(is_missing());
        library.skill("more/graphs", "Draw.", &[("references/evals.md", "# Evals")]);
        assert!(!is_missing(), "{pointer}");
    }
}

#[test]
fn a_file_that_is_made_from_a_template_may_have_its_name_in_capitals() {
    let findings = |file| Library::demo("Keep `LEDGER.md` current.", &[(file, "# Ledger")]).lint().findings();
    assert_eq!(findings("ledger.md"), ["warning wrong-case LEDGER.md"]);
    let files = [("ledger.md", "# Ledger"), ("templates/ledger.md", "# Ledger")];
    assert_eq!(Library::demo("Keep `LEDGER.md` current.", &files).lint().findings(), [""; 0]);
}

#[test]
fn the_users_arguments_may_hold_the_required_flags() {
    let script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('-i')\n\
        p.add_argument('--date', required=True)\np.parse_args()";
    let findings = |last: &str| {
        let body = format!("```sh\npython a.py -i {last}\n```");
        Library::demo(&body, &[("a.py", script)]).scan(&["--static", "--host", "claude-code"]).findings()
    };
    assert_eq!((findings("talk.mp4"), findings("$ARGUMENTS")), (vec!["warning flag-drift --date".into()], vec![]));
}

#[test]
fn references_are_followed_and_a_near_miss_is_suggested() {
    let ran = Library::demo(
        "See [it](references/a.md).",
        &[("references/a.md", "Then [this](guides.md)."), ("references/guide.md", "# G")],
    )
    .lint();
    let finding = &ran.demo()["findings"][0];
    assert_eq!((&finding["file"], &finding["remedy"]), (&"references/a.md".into(), &"Did you mean `guide.md`?".into()));
}

#[test]
fn a_file_in_a_sibling_of_the_same_plugin_is_only_a_warning() {
    let library = Library::empty();
    library.write(".claude-plugin/plugin.json", "{}").skill("skills/main", "Count.", &[("scripts/hub.py", "print(1)")]);
    let ran = library.skill("skills/start", "```bash\npython {skill_path}/scripts/hub.py\n```", &[]).lint();
    let finding = &ran.skill("skills/start")["findings"][0];
    assert_eq!(
        (&finding["severity"], &finding["remedy"]),
        (&"warning".into(), &"Did you mean `../main/scripts/hub.py`?".into())
    );
}

#[test]
fn static_findings_alone_never_give_a_zero() {
    let body: String = (0..30)
        .map(|number| format!("```bash\npython scripts/gone{number}.py\n```\n[a](references/A{number}.md)\n"))
        .collect();
    let ran = Library::demo(&body, &[]).lint();
    assert_eq!((&ran.demo()["verdict"], &ran.demo()["dimensions"]["execution"]), (&"degraded".into(), &20.into()));
}
