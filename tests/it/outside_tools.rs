//! Checks by other programs, which `.ci/run` installs.

use std::path::Path;

use serde_json::Value;

use crate::fixtures::SCANNED;
use crate::formats::hostile_library;
use crate::harness::{Library, PROGRAM, PROJECT, items, text};
use crate::tiers::require_program;

/// The page as a browser shows it at one address.
pub fn browse(library: &Library, address: &str) -> scraper::Html {
    require_program("chromium");
    let profile = tempfile::tempdir().unwrap();
    let mut browser = library.command("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]);
    browser
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}/index.html#/{address}", library.out().display()));
    scraper::Html::parse_document(&library.finish(&mut browser).exits(0).stdout)
}

pub fn texts(page: &scraper::Html, selector: &str) -> Vec<String> {
    page.select(&scraper::Selector::parse(selector).unwrap()).map(|element| element.text().collect()).collect()
}

pub fn with_program_on_path(library: Library) -> Library {
    library.with_variable(
        "PATH",
        format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap()),
    )
}

mod needs_programs {
    use super::*;

    #[test]
    #[ignore = "needs chromium"]
    fn the_page_leads_from_the_library_to_the_causing_line() {
        let library = &SCANNED.0;
        let rows = texts(&browse(library, ""), "#skills tbody tr");
        assert!(rows.len() == 30 && rows[..3].iter().all(|row| row.contains("fatal")));
        assert!(
            texts(&browse(library, "skill/invoice-totals"), "details[open]")[0]
                .contains("scripts/totals.py:13subtotal = sum(")
        );
        assert_eq!(texts(&browse(library, "skill/flow-chart/case/draw"), ".chosen img").len(), 1);
        assert!(texts(&browse(library, "performance"), "svg circle").len() > 20);
        assert_eq!(texts(&browse(library, "self-check"), "h1"), ["Self-check ok"]);
        assert!(texts(&browse(library, "capabilities"), "h2").contains(&"By skill".into()));
    }

    #[test]
    #[ignore = "needs chromium"]
    fn nothing_of_a_skill_runs_in_the_page() {
        let library = hostile_library();
        library.scan(&[]);
        library.run(&["baseline", "save", "../out", "--to", "../b.json"]).exits(0);
        library
            .write("my skills/demo/in.txt", library.read("my skills/demo/in.txt") + " ")
            .scan(&["--baseline", "../b.json"]);
        for (address, pictures) in [
            ("skill/my%20skills%2Fdemo", 0),
            ("skill/my%20skills%2Fdemo/case/draws", 1),
            ("", 0),
            ("history", 0),
            ("changes", 0),
        ] {
            let page = browse(&library, address);
            assert!(
                texts(&page, "title")[0].ends_with("· skillpulse")
                    && texts(&page, "main script, img[onerror]").is_empty(),
                "{address}"
            );
            assert_eq!(texts(&page, "img").len(), pictures, "{address}");
        }
    }

    #[test]
    #[ignore = "needs the official schema, named by SARIF_SCHEMA"]
    fn sarif_fits_the_official_schema() {
        // As published, its pattern for a language tag has a stray bracket, which a strict validator refuses.
        let schema = std::fs::read_to_string(
            std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA must name the schema, as in .ci/run"),
        )
        .unwrap()
        .replace("{2}]?$", "{2}$");
        let schema: Value = serde_json::from_str(&schema).unwrap();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        for sarif in
            [hostile_library().scan(&["--format", "sarif"]), SCANNED.0.run(&["render", "../out", "--format", "sarif"])]
        {
            validator.validate(&serde_json::from_str(&sarif.stdout).unwrap()).unwrap();
        }
        assert!(!validator.is_valid(&serde_json::json!({"version": "2.1.0", "runs": [{}]})));
    }

    #[test]
    #[ignore = "needs GNU parallel"]
    fn the_documented_parallel_recipe_works() {
        require_program("parallel");
        let manual = std::fs::read_to_string(format!("{PROJECT}/docs/ci.md")).unwrap();
        let recipe = manual.split("```").find_map(|block| block.strip_prefix("sh\nparallel")).unwrap();
        let library = with_program_on_path(crate::shards::library());
        library
            .finish(library.command("sh").current_dir(library.path("..")).args(["-ec", &format!("parallel{recipe}")]))
            .exits(0)
            .says(&["4 skills:"]);
    }

    /// The hook as published, except that pre-commit takes the program that is under test and builds none.
    #[test]
    #[ignore = "needs pre-commit"]
    fn the_hook_stops_a_commit_only_for_the_skills_that_it_touches() {
        require_program("pre-commit");
        let library = with_program_on_path(Library::demo("Read [it](references/a.md).", &[]));
        let mut hooks: Value = serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
        hooks[0]["language"] = "system".into();
        library
            .skill("fine", "Count.", &[])
            .write(
                ".pre-commit-config.yaml",
                serde_json::json!({"repos": [{"repo": "local", "hooks": hooks}]}).to_string(),
            )
            .commit();
        let hook = |file| {
            library.finish(
                library
                    .command("pre-commit")
                    .env("PRE_COMMIT_HOME", library.path("../hooks"))
                    .args(["run", "--files", file]),
            )
        };
        hook("fine/SKILL.md").exits(0);
        hook("demo/SKILL.md").exits(1).says(&["references/a.md"]);
        assert_eq!(library.git(&["status", "--porcelain"]), "");
    }

    #[test]
    #[ignore = "needs shellcheck"]
    fn the_actions_scan_step_gates_and_writes_its_summary() {
        require_program("shellcheck");
        let action: Value = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
        let library = with_program_on_path(Library::with_case("exit 1", "", &[]));
        library.write("../step.sh", text(&items(&action["runs"]["steps"]).last().unwrap()["run"]));
        library.finish(library.command("shellcheck").args(["-s", "bash", "../step.sh"])).exits(0);
        let step = |baseline| {
            let inputs = [
                ("SKILLS", "."),
                ("BASELINE", baseline),
                ("FAIL_ON", ""),
                ("SINCE", ""),
                ("MORE", "--jobs 1"),
                ("OUT", "../out"),
                ("GITHUB_STEP_SUMMARY", "../summary.md"),
            ];
            library.finish(library.command("bash").args(["-eo", "pipefail", "../step.sh"]).envs(inputs))
        };
        step("").exits(1).says(&["::error file=demo/health.toml"]);
        assert!(
            library.read("../summary.md").contains("1 fatal")
                && library.read("../out/report.sarif").contains("failed-case")
        );
        library.run(&["baseline", "save", "../out", "--to", "../old base.json"]).exits(0);
        step("../old base.json").exits(0);
    }
}
