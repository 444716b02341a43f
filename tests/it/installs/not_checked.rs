//! Where an install cannot be the author's, a failure is not the skill's.

use crate::harness::{Library, text};

/// Asserts that a failing case is not checked, for a reason that has these words, and that nothing is reported.
#[track_caller]
fn assert_not_checked(line: &str, files: &[(&str, &str)], reason: &str) {
    let ran = Library::with_case(line, "", files).scan(&["--case", "it"]);
    let evidence = text(&ran.judged("it", "skipped: environment")["evidence"]);
    assert!(evidence.contains(reason), "no `{reason}` in: {evidence}");
    assert_eq!(ran.findings(), [""; 0], "{files:?}");
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_package_from_elsewhere_is_not_looked_for() {
        let project = "[project]\nname = 'a'\ndependencies = ['acme-core']\n[tool.uv.sources]\n";
        for (manifest, reason) in [
            (("requirements.txt", "git+https://git.invalid/acme-core.git@v1"), "from git"),
            (("requirements.txt", "-e ../../acme"), "local package"),
            (("requirements.txt", "-r https://files.invalid/all.txt"), "-r all.txt"),
            (("pyproject.toml", &format!("{project}acme-core.git = 'https://git.invalid/a'")), "from git"),
            (("pyproject.toml", &format!("{project}acme-core.index = 'own'")), "names its own package index"),
            (
                ("setup.py", "import setuptools\nsetuptools.setup(install_requires=open('a').readlines())"),
                "install_requires",
            ),
            (("environment.yml", "dependencies: [acme]"), "conda"),
        ] {
            assert_not_checked("python a.py", &[("a.py", "import acme"), manifest], reason);
        }
        let files = [
            ("a.js", "require('@acme/core');"),
            ("package.json", r#"{"dependencies": {"@acme/core": "1"}}"#),
            (".npmrc", "@acme:registry=https://registry.invalid"),
        ];
        assert_not_checked("node a.js", &files, "names its own package index");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn what_node_would_have_had_is_no_fault() {
        for (file, reason) in [
            (("package.json", r#"{"engines": {"node": ">=99"}}"#), "Node >=99"),
            ((".nvmrc", "v99.1.0\n"), "Node >=99"),
            (("package.json", r#"{"scripts": {"postinstall": "make"}}"#), "`postinstall` script"),
        ] {
            assert_not_checked("node a.js", &[("a.js", "console.log(Object.novel());"), file], reason);
            assert_eq!(
                Library::with_case("node a.js", "", &[("a.js", "console.log(1);"), file]).scan(&[]).printed(),
                "1\n"
            );
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn another_languages_manifest_is_named() {
        assert_not_checked(
            "perl a.pl",
            &[("a.pl", "use Acme::Ledger;"), ("cpanfile", "requires 'Acme::Ledger';")],
            "Perl packages",
        );
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn an_install_that_is_not_the_authors_proves_nothing() {
        let private = "--extra-index-url https://index.invalid/simple\nacme-ledger-core==4.2.0";
        assert_not_checked(
            "python a.py",
            &[("a.py", "import acme_ledger_core"), ("requirements.txt", private)],
            "names its own package index",
        );
        let files = [
            ("a.py", "import six"),
            ("requirements.txt", "six==1.15.0"),
            ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['six>=1.16']"),
        ];
        let ran = Library::with_case("python a.py", "", &files).scan(&["--case", "it"]);
        assert_ne!(ran.case("it")["blame"], "skill", "two manifests that disagree are not installed together");
        // Its later releases need docopt, which has no prebuilt wheel.
        let files = [
            ("a.py", "import num2words\nnum2words.num2words(1, lang='am')"),
            ("requirements.txt", "num2words<=0.5.14"),
        ];
        assert_not_checked("python a.py", &files, "newer releases must be compiled");
        let files = [
            ("a.js", "require('ms').old();"),
            ("package.json", r#"{"dependencies": {"ms": "*"}}"#),
            ("bun.lockb", "\0"),
        ];
        assert_not_checked("node a.js", &files, "bun.lockb");
        let files = [
            ("a.js", "require('bufferutil').novel();"),
            ("package.json", r#"{"dependencies": {"bufferutil": "4.0.8"}}"#),
        ];
        assert_not_checked("node a.js", &files, "install script");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_package_without_a_wheel_holds_back_only_the_scripts_that_use_it() {
        let manifest = ("requirements.txt", "six==1.16.0\ndocopt==0.6.2");
        assert_not_checked(
            "python a.py",
            &[("a.py", "import six, docopt"), manifest],
            "`docopt` has no prebuilt wheel",
        );
        let ran = Library::with_case("python a.py", "", &[("a.py", "import six\nprint({}[six.PY3])"), manifest])
            .scan(&["--case", "it"]);
        assert_eq!(ran.judged("it", "failed: skill")["cause"], "crash");
    }
}
