//! Scripts in languages that are not read, and blocks for the shells of Windows.

use crate::harness::{Library, items, text};

const GARBAGE: &str = "}}} this is ((( no program\n";
const SIZED: &str = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--name', required=True)\n\
                     p.add_argument('--size', type=int, required=True)\nprint('made', p.parse_args())";

fn entry_points(body: &str, files: &[(&str, &str)]) -> Vec<String> {
    let ran = Library::demo(body, files).lint();
    items(&ran.demo()["scripts"]).iter().map(|script| text(script).to_owned()).collect()
}

#[test]
fn a_file_among_the_scripts_is_an_entry_point_in_any_language() {
    for ending in "rb go pl R ps1 php lua swift java bat cmd applescript zsh fish jl rs".split(' ') {
        let file = format!("scripts/main.{ending}");
        assert_eq!(entry_points("Count.", &[(&file, GARBAGE)]), [file]);
    }
    assert_eq!(
        entry_points("Count.", &[("bin/count", "#!/usr/bin/env tclsh\nputs 1"), ("bin/NOTES", "a")]),
        ["bin/count"]
    );
}

#[test]
fn a_documented_file_is_an_entry_point_wherever_it_lies() {
    for (block, file, source) in [
        ("bash\nbundle exec ruby examples/a.rb", "examples/a.rb", "puts 1"),
        ("bash\ngo run ./tools/count --all", "tools/count/main.go", "package main\nfunc main() {}"),
        ("bash\nRscript --vanilla tools/a.R", "tools/a.R", "print(1)"),
        ("powershell\n.\\tools\\a.ps1 -Name x", "tools/a.ps1", "param($Name)\r\n"),
        ("cmd\ncall tools\\a.bat", "tools/a.bat", "@echo off\r\n"),
    ] {
        let body = format!("```{block}\n```");
        assert_eq!(entry_points(&body, &[(file, source)]), [file]);
        assert_eq!(Library::demo(&body, &[(file, source)]).lint().findings(), [""; 0], "{block}");
    }
}

#[test]
fn libraries_templates_tests_and_sample_projects_are_no_entry_points() {
    let files = [
        ("scripts/main.R", "source('scripts/settings.R')\nprint(size)"),
        ("scripts/settings.R", "size <- 3"),
        ("scripts/words.rb", "require 'json'\nmodule Words\n  def self.count; end\nend\n"),
        ("scripts/Words.pm", "package Words;\n1;"),
        ("scripts/util.go", "package util\nfunc Count() {}"),
        ("scripts/count_test.go", "package main\nfunc main() {}"),
        ("scripts/lib/boot.php", "<?php\necho 1;"),
        ("scripts/templates/job.ps1", "Write-Host 1"),
        ("assets/app/bin/rails", "#!/usr/bin/env ruby\nputs 1"),
        ("examples/basic.go", "package main\nfunc main() {}"),
        ("BasePage.java", "public class BasePage {}"),
    ];
    assert_eq!(entry_points("```bash\nexamples/basic.go  # the simplest\n```", &files), ["scripts/main.R"]);
}

#[test]
fn a_script_for_zsh_is_not_held_to_the_grammar_of_bash() {
    let code = "for f (*.txt(N)) { print ${(U)f} }\n";
    for (line, source) in [("zsh scripts/a.sh", code.to_owned()), ("", format!("#!/bin/zsh\n{code}"))] {
        let ran = Library::demo(&format!("```bash\n{line}\n```"), &[("scripts/a.sh", &source)]).lint();
        assert_eq!(ran.findings(), [""; 0], "{source}");
    }
}

#[test]
fn blocks_for_windows_are_checked_with_the_right_arguments() {
    for (label, mark) in [("powershell", '`'), ("pwsh", '`'), ("", '`'), ("bash", '`'), ("cmd", '^'), ("bat", '^')] {
        let findings = |flag: &str| {
            let body = format!("```{label}\npython .\\scripts\\a.py {mark}\n  --name a {mark}\n  --size 3 {flag}\n```");
            Library::demo(&body, &[("scripts/a.py", SIZED)]).lint().findings()
        };
        assert_eq!(findings(""), [""; 0], "{label}");
        assert_eq!(findings("--colour red"), ["error flag-drift --colour"], "{label}");
    }
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_skill_whose_only_script_is_garbage_is_not_healthy() {
        for (program, file) in
            [("ruby", "a.rb"), ("pwsh", "a.ps1"), ("perl", "a.pl"), ("go run", "a.go"), ("cc", "a.c")]
        {
            let file = format!("scripts/{file}");
            let ran = Library::demo(&format!("```bash\n{program} {file}\n```"), &[(&file, GARBAGE)]).scan(&[]);
            assert_eq!(ran.demo()["verdict"], "unverified", "{file}");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_script_runs_where_the_machine_has_its_interpreter() {
        let script = "#!/usr/bin/awk -f\nBEGIN { print \"hello, \" ARGV[1] }\n";
        let library = Library::demo("```bash\nscripts/greet world\n```", &[("scripts/greet", script)]);
        library.make_executable("demo/scripts/greet");
        let ran = library.scan(&[]);
        let case = ran.cases_from("documented")[0];
        assert_eq!((text(&case["command"]), text(&case["outcome"])), ("awk -f scripts/greet world", "passed"));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_interpreter_that_the_sandbox_hides_counts_as_absent() {
        let library = Library::demo("Count.", &[("scripts/count", "#!/usr/bin/env tallylang\ncount")]);
        library.write("../shims/tallylang", "#!/bin/sh\necho usage\n").make_executable("../shims/tallylang");
        let path = format!(
            "{}:{}",
            library.path("../shims").canonicalize().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let ran = library.with_variable("PATH", path).scan(&[]);
        assert_eq!(ran.case("startup:scripts/count")["blame"], "environment");
        assert_eq!(ran.demo()["verdict"], "unverified");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_block_of_powershell_runs_as_its_author_meant() {
        let body = "```powershell\nmkdir out -Force\npython .\\scripts\\a.py `\n  --name 'it''s' `\n  --size 3\n```";
        let ran = Library::demo(body, &[("scripts/a.py", SIZED)]).scan(&[]);
        let case = ran.cases_from("documented")[0];
        assert_eq!(text(&case["command"]), "python scripts/a.py --name \"it's\" --size 3");
        assert_eq!(case["outcome"], "passed");
    }
}
