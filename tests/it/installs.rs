//! Environments, and whose fault a failed install is. These tests need the package index that pip and npm use.

mod local;
mod locks;
mod not_checked;
mod terms;

use crate::harness::{Library, items, text};

const USES_SIX: (&str, &str) = ("scripts/a.py", "import six\nprint(six.__version__)");

fn with_requirements(requirements: &str) -> Library {
    Library::with_case("python scripts/a.py", "", &[USES_SIX, ("requirements.txt", requirements)])
}

/// What a script prints that shows the version of `six`, among these files.
#[track_caller]
fn six_with(files: &[(&str, &str)]) -> String {
    Library::with_case("python scripts/a.py", "", &[&[USES_SIX], files].concat()).scan(&["--case", "it"]).printed()
}

/// The same for a script that prints the versions of `debug` and of the `ms` that it loads.
#[track_caller]
fn debug_with(files: &[(&str, &str)]) -> String {
    let script = "const paths = [require.resolve('debug')];\n\
        console.log(require('debug/package.json').version, require(require.resolve('ms/package.json', {paths})).version);";
    let files = [&[("scripts/a.js", script)], files].concat();
    Library::with_case("node scripts/a.js", "", &files).scan(&["--case", "it"]).printed()
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_hosts_packages_stay_out() {
        let library = Library::with_case(
            "python -c 'import importlib.util as u; print(u.find_spec(\"pip\"), u.find_spec(\"mine\"))'",
            "",
            &[],
        );
        let library = library.with_variable("PYTHONPATH", "../lib");
        library.write("lib/mine.py", "");
        assert_eq!(library.scan(&[]).printed(), "None None\n");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn no_install_means_not_checked_and_is_said_once() {
        let ran = with_requirements("six==1.13.0").scan(&["--no-install"]);
        ran.judged("it", "skipped: environment");
        assert_eq!(ran.stdout.lines().filter(|line| line.trim().starts_with("scan without --no-install")).count(), 1);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_interpreter_that_the_machine_lacks_is_the_environments() {
        let source = "# /// script\n# requires-python = '>=3.99'\n# ///\nprint(1)";
        assert_eq!(
            Library::with_case("python a.py", "", &[("a.py", source)]).scan(&[]).judged("it", "skipped: environment")["cause"],
            "interpreter"
        );
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn requirements_are_read_wherever_they_stand() {
        let inline = "# /// script\n# dependencies = ['six==1.16.0']\n# ///\nimport six\nprint(six.__version__)";
        for files in [
            &[USES_SIX, ("requirements.txt", "six==1.16.0")][..],
            &[USES_SIX, ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['six==1.16.0']")],
            &[USES_SIX, ("README.md", "Run `pip install six==1.16.0` first.")],
            &[("scripts/a.py", inline)],
        ] {
            let library = Library::with_case("uv run scripts/a.py", "", files);
            let ran = library.scan(&[]);
            assert_eq!((ran.printed().as_str(), ran.findings()), ("1.16.0\n", vec![]));
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn node_packages_reach_es_modules_and_typescript() {
        let files = [
            ("package.json", r#"{"dependencies": {"ms": "2.1.3"}}"#),
            ("a.mjs", "import ms from 'ms';\nconsole.log(ms('1s'));"),
            ("b.ts", "const n: number = 2;\nconsole.log(n);"),
        ];
        let library = Library::with_case("node a.mjs && npx tsx b.ts", "", &files);
        assert_eq!(library.scan(&["--case", "it"]).printed(), "1000\n2\n");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_undeclared_package_is_tried_and_deducts_once() {
        let ran = Library::with_case("python scripts/a.py", "", &[USES_SIX]).scan(&[]);
        assert_eq!(ran.judged("it", "passed")["control_runs"][0]["change"], "without six");
        assert_eq!(
            (ran.findings(), &ran.demo()["dimensions"]["execution"]),
            (vec!["error undeclared-dependency six".into()], &80.into())
        );
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_version_that_does_not_exist_is_the_skills_fault() {
        for (requirements, line) in [("# pinned\nsix==99.0", 2), ("six=1.16", 1)] {
            let ran = with_requirements(requirements).scan(&[]);
            assert_eq!(ran.judged("it", "failed: skill")["cause"], "requirements");
            assert_eq!(
                (ran.findings(), &ran.demo()["findings"][0]["line"]),
                (vec!["error bad-requirements requirements.txt".into()], &line.into())
            );
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_index_that_is_down_is_not() {
        let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let library =
            with_requirements("six==1.14.0").with_variable("UV_HTTP_RETRIES", "0").with_variable("PIP_FIND_LINKS", "");
        library.write("../own.toml", format!("[permissions]\npython_index = 'http://{closed}/simple'"));
        let ran = library.scan(&["--config", "../own.toml"]);
        ran.judged("it", "skipped: environment");
        assert_eq!(ran.demo()["verdict"], "unverified");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn no_code_of_the_skill_runs_during_an_install() {
        let library = with_requirements("six==1.16.0\n-e ./pkg\n./pkg\n--no-binary :all:");
        let mark = library.scratch.path().join("mark");
        library.write("demo/pkg/setup.py", format!("open({mark:?}, 'w')"));
        library.write(
            "demo/package.json",
            format!(
                r#"{{"scripts": {{"preinstall": "touch {}"}}, "dependencies": {{"ms": "2.1.3"}}}}"#,
                mark.display()
            ),
        );
        library.write("demo/health.toml", "[[case]]\nid = 'it'\nrun = 'echo ok'");
        let ran = library.scan(&["--case", "it"]);
        assert!(items(&ran.case("it")["packages"]).len() == 2 && !mark.exists());
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn drift_comes_with_the_bound_that_mends_it() {
        let files = [
            ("requirements.txt", "itsdangerous>=1.1"),
            ("scripts/a.py", "import signing"),
            ("scripts/signing.py", "from itsdangerous import json"),
        ];
        let ran = Library::demo("Run `python scripts/a.py`.", &files).scan(&[]);
        let finding = &ran.demo()["findings"][0];
        assert_eq!((text(&finding["rule"]), text(&finding["script"])), ("dependency-drift", "scripts/signing.py"));
        assert!(text(&finding["remedy"]).contains("itsdangerous<2"));
        assert_eq!((text(&ran.demo()["verdict"]), &ran.demo()["dimensions"]["execution"]), ("degraded", &20.into()));
    }
}

#[test]
fn a_path_alias_is_no_package_and_a_callers_variable_is_declared() {
    let files = [
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@geo/*": ["src/*"],}}}"#),
        ("scripts/a.ts", "import { x } from '@geo/points';\nconsole.log(x);"),
        ("scripts/b.sh", "PROGRAM=b\n. ./scripts/common.sh"),
        ("scripts/common.sh", ": \"${PROGRAM:?}\""),
    ];
    let findings = Library::demo("Run `tsx scripts/a.ts` and `bash scripts/b.sh`.", &files).lint().findings();
    assert!(findings.iter().all(|finding| !finding.contains("undeclared")), "{findings:?}");
}
