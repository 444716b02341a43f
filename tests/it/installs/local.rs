//! Packages that are folders of the skill are linked to its copy, and never built.

mod needs_sandbox {
    use crate::harness::Library;

    const KIT: [(&str, &str); 2] = [
        ("lib/pyproject.toml", "[project]\nname = 'ledger-kit'\nversion = '1.2'\nscripts = { total = 'ledger:main' }"),
        ("lib/src/ledger/__init__.py", "def main():\n    print(3)"),
    ];

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_python_folder_gives_its_modules_programs_and_version() {
        let script = "import importlib.metadata as m, ledger, os\n\
            print(m.version('ledger-kit'), os.path.relpath(ledger.__file__))";
        let uv = "[project]\nname = 'a'\ndependencies = ['ledger-kit']\n[tool.uv]\n";
        for manifest in [
            ("requirements.txt", "-e ./lib"),
            ("README.md", "Run `pip install -e ./lib`."),
            ("pyproject.toml", &format!("{uv}sources.ledger-kit.path = 'lib'")),
            ("pyproject.toml", &format!("{uv}sources.ledger-kit.workspace = true\nworkspace.members = ['l*']")),
            ("pyproject.toml", "[tool.poetry.dependencies]\nledger-kit = { path = 'lib', develop = true }"),
        ] {
            let files = [&KIT[..], &[manifest, ("scripts/a.py", script)]].concat();
            let ran = Library::with_case("python -I scripts/a.py && total", "", &files).scan(&["--case", "it"]);
            assert_eq!(
                (ran.printed().as_str(), ran.findings()),
                ("1.2 lib/src/ledger/__init__.py\n3\n", vec![]),
                "{manifest:?}"
            );
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_project_around_a_skill_is_linked_where_it_is_imported() {
        let files = [
            ("../pyproject.toml", "[project]\nname = 'kit'\n[build-system]\nrequires = ['hatchling']"),
            ("../src/ledger/__init__.py", "TOTAL = 3"),
            ("a.py", "import ledger\nprint(ledger.TOTAL)"),
        ];
        assert_eq!(Library::with_case("python a.py", "", &files).scan(&["--case", "it"]).printed(), "3\n");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_node_folder_is_linked_in_either_sandbox() {
        for manifest in [
            r#"{"workspaces": ["packages/*"]}"#,
            r#"{"workspaces": ["packages/*"], "dependencies": {"@demo/sum": "workspace:^"}}"#,
            r#"{"dependencies": {"@demo/sum": "file:packages/sum"}}"#,
        ] {
            let files = [
                ("package.json", manifest),
                ("packages/sum/package.json", r#"{"name": "@demo/sum", "bin": "cli.js"}"#),
                ("packages/sum/index.js", "exports.total = 3;"),
                ("packages/sum/cli.js", "console.log('cli');"),
                ("a.mjs", "import { total } from '@demo/sum';\nconsole.log(total);"),
            ];
            for sandbox in ["namespaces", "landlock"] {
                let ran =
                    Library::with_case("node a.mjs && sum", "", &files).scan(&["--case", "it", "--sandbox", sandbox]);
                assert_eq!((ran.printed().as_str(), ran.findings()), ("3\ncli\n", vec![]), "{manifest}");
            }
        }
    }
}

mod needs_index {
    use crate::harness::Library;
    use crate::installs::six_with;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn what_a_local_package_needs_is_installed() {
        let kit = "[project]\nname = 'kit'\noptional-dependencies = { old = ['six==1.15.0'] }";
        assert_eq!(six_with(&[("requirements.txt", "./lib[old]"), ("lib/pyproject.toml", kit)]), "1.15.0\n");
        let files = [
            ("package.json", r#"{"workspaces": ["kit"]}"#),
            ("kit/package.json", r#"{"name": "kit", "dependencies": {"ms": "2.1.3"}}"#),
            ("kit/index.js", "exports.second = require('ms')('1s');"),
            ("a.js", "console.log(require('kit').second);"),
        ];
        assert_eq!(Library::with_case("node a.js", "", &files).scan(&["--case", "it"]).printed(), "1000\n");
    }
}
