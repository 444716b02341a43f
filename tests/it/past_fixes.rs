//! Kinds of fault that maintainers of public libraries have had to fix, each beside what only looks like it.

use crate::harness::{Library, items, text};

fn has(findings: &[String], wanted: &str) -> bool {
    findings.iter().any(|finding| finding == wanted)
}

#[test]
fn a_module_from_a_folder_of_the_authors_machine_is_not_shipped() {
    let findings = |body: &str, added: &str| {
        let script = format!("import os, sys\n{added}\nfrom shop_words import greet\ngreet()\n");
        Library::demo(&format!("Run `python scripts/a.py`. {body}"), &[("scripts/a.py", &script)]).lint().findings()
    };
    let from_home = "sys.path.insert(0, os.path.expanduser('~/.agents/common'))";
    let by_name = "from pathlib import Path\nCOMMON = Path.home() / '.agents' / 'common'\nsys.path.append(str(COMMON))";
    for added in [from_home, by_name] {
        assert_eq!(findings("", added), ["warning undeclared-dependency shop_words"], "{added}");
    }
    assert_eq!(findings("First clone the helpers into `~/.agents/common`.", from_home), [""; 0]);
    assert_eq!(findings("", "sys.path.insert(0, os.getcwd())"), [""; 0]);
}

#[test]
fn a_bound_in_a_document_declares_a_package_that_is_also_a_word() {
    let findings = |body: &str| {
        Library::demo(&format!("Run `python a.py`.\n{body}"), &[("a.py", "import requests\nrequests.get('')")])
            .lint()
            .findings()
    };
    assert_eq!(findings("It sends requests."), ["error undeclared-dependency requests"]);
    assert_eq!(findings("```\nrequests>=2.28\n```"), [""; 0]);
}

#[test]
fn a_package_comes_with_one_that_the_documents_name() {
    let script = "from pptx import Presentation\nfrom lxml import etree\nPresentation(etree)";
    let findings = Library::demo("Run `python a.py`. It uses python-pptx.", &[("a.py", script)]).lint().findings();
    assert_eq!(findings, [""; 0]);
}

#[test]
fn a_diagram_and_a_list_of_keys_claim_nothing() {
    let script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--config')\np.parse_args()";
    let findings = |body: &str| Library::demo(body, &[("a.py", script)]).lint().findings();
    assert!(has(&findings("```\na.py --config\n```"), "error flag-drift --config"));
    assert_eq!(findings("```\nnotes.txt\n  ↓\na.py --config\n```"), [""; 0]);
    assert_eq!(findings("```json\n{\"log\": [{\"time\", \"task\"}]}\n```"), [""; 0]);
}

#[test]
fn a_price_that_is_escaped_is_no_argument() {
    let findings = |price: &str| Library::demo(&format!("Pay {price} for $ARGUMENTS."), &[]).lint().findings();
    assert!(has(&findings("$1.00"), "warning argument-text $1"));
    assert!(!has(&findings("\\$1.00"), "warning argument-text $1"));
}

#[test]
fn a_plugin_is_not_installed_under_the_name_of_its_folder() {
    let rules = |import: &str| {
        let library = Library::empty();
        let hook = r#"{"type": "command", "command": "python3 \"${CLAUDE_PLUGIN_ROOT}/hooks/stop.py\""}"#;
        library
            .write("desk/.claude-plugin/plugin.json", r#"{"name": "desk"}"#)
            .write("desk/hooks/hooks.json", format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{hook}]}}]}}}}"#))
            .write("desk/core/rules.py", "ALL = []")
            .write(
                "desk/hooks/stop.py",
                format!("import sys\nsys.path += ['.', '..']\nfrom {import} import ALL\nprint(ALL)"),
            );
        let ran = library.lint();
        items(&ran.report["plugins"][0]["findings"]).iter().map(|it| text(&it["rule"]).to_owned()).collect::<Vec<_>>()
    };
    assert!(has(&rules("desk.core.rules"), "install-location"));
    assert!(!has(&rules("core.rules"), "install-location"));
}

#[test]
fn the_root_of_a_plugin_leads_to_a_skills_script_only_where_the_skill_is_one() {
    let library = Library::demo(r#"Run `sh "${CLAUDE_PLUGIN_ROOT}/scripts/a.sh"`."#, &[("scripts/a.sh", "echo a")]);
    assert!(!has(&library.lint().findings(), "warning plugin-root scripts/a.sh"));
    library.write(".git/HEAD", "");
    assert!(has(&library.lint().findings(), "warning plugin-root scripts/a.sh"));
    library.write("demo/.claude-plugin/plugin.json", r#"{"name": "demo"}"#);
    assert!(!has(&library.lint().findings(), "warning plugin-root scripts/a.sh"));
}

#[test]
fn a_part_that_a_build_merges_into_a_skill_need_not_be_whole() {
    let library = Library::empty();
    library.write("demo/SKILL.md", "<!--part:links-->\nSee [the guide](references/guide.md).\n");
    assert_eq!(library.lint().findings().len(), 2);
    library.skill("whole/demo", "Count.", &[("references/guide.md", "Count.")]);
    assert_eq!(library.lint().findings(), [""; 0]);
}

#[test]
fn the_links_of_a_copied_site_are_notes() {
    let links: String = (0..6).map(|page| format!("See [page {page}](./page-{page}.md).\n")).collect();
    let warnings = |prose: usize| {
        let site = links.clone() + &"Prose.\n".repeat(prose);
        let findings = Library::demo("See [the site](site.md).", &[("site.md", &site)]).lint().findings();
        findings.iter().filter(|finding| finding.contains("missing-file")).count()
    };
    assert_eq!((warnings(10), warnings(10_000)), (6, 0));
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_lone_percent_sign_in_a_help_text_is_pointed_at() {
        let script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('-a', help='100%% of %(default)s')\n\
            p.add_argument('-b', help='growth (%)')\np.parse_args()";
        let ran = Library::demo("Run `python a.py`.", &[("a.py", script)]).scan(&[]);
        let case = ran.judged("startup:a.py", "failed: skill");
        assert_eq!(case["crash_site"]["line"], 4);
        assert!(text(&case["evidence"]).contains("must be written `%%`"), "{case:#}");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_folder_that_a_program_cannot_start_in_is_no_missing_program() {
        let script = "import subprocess, sys\nsubprocess.run(['ls'], cwd=sys.argv[1], check=True)";
        let ran = Library::with_case("python a.py nowhere", "", &[("a.py", script)]).scan(&[]);
        assert_ne!(ran.case("it")["blame"], "environment");
        assert_eq!(ran.case("it")["outcome"], "failed");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_that_does_not_make_its_output_folder_gets_one_and_a_finding() {
        let python = "import argparse, os\np = argparse.ArgumentParser()\np.add_argument('--output-dir')\n\
            open(os.path.join(p.parse_args().output_dir, 'a.txt'), 'w').write('three words here')";
        let node = "require('fs').writeFileSync(process.argv[process.argv.indexOf('--output-dir') + 1] + '/a.txt', 'three words');";
        let shell = "set -e\n[ \"$1\" = --output-dir ]\necho three words here > \"$2/a.txt\"";
        for (program, file, source) in [("python", "a.py", python), ("node", "a.js", node), ("bash", "a.sh", shell)] {
            let scan = |before: &str| {
                Library::demo(&format!("{before}\n```sh\n{program} {file} --output-dir counts\n```"), &[(file, source)])
                    .scan(&[])
            };
            let ran = scan("");
            ran.judged(&format!("documented:{file}:1"), "passed");
            assert_eq!(ran.findings(), [format!("warning output-folder {file}")]);
            assert_eq!(scan("First `mkdir` the folder.").findings(), [""; 0]);
        }
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_scoped_package_that_the_registry_lacks_is_reported_unless_it_may_be_private() {
        let findings = |before: &str| {
            Library::demo(&format!("{before}\n```sh\nnpm install -g @types/zq-absent-0x7\n```"), &[])
                .scan(&[])
                .findings()
        };
        assert_eq!(findings(""), ["warning broken-example @types/zq-absent-0x7"]);
        assert_eq!(findings("Run `npm login` first."), [""; 0]);
    }
}
