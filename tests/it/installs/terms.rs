//! The author's bounds, dates and overrides count, and the user's own settings do not.

mod needs_index {
    use crate::harness::Library;
    use crate::installs::{USES_SIX, debug_with, six_with, with_requirements};

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn constraints_bound_what_is_installed() {
        let project = "[project]\nname = 'a'\ndependencies = ['six']\n";
        for files in [
            &[
                ("requirements.txt", "-r deps/base.txt"),
                ("deps/base.txt", "-c ../pins.txt\nsix"),
                ("pins.txt", "six<1.16"),
            ][..],
            &[("README.md", "Run `pip install six -c pins.txt`."), ("pins.txt", "six<1.16\nnot-installed==1")],
            &[("pyproject.toml", &format!("{project}[tool.uv]\nconstraint-dependencies = ['six<1.16']"))],
            &[("pyproject.toml", &format!("{project}[tool.uv]\noverride-dependencies = ['six==1.15.0']"))],
            &[("pyproject.toml", project), ("uv.toml", "exclude-newer = '2021-01-01'")],
            &[("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.8'\nsix = '~1.15'")],
            &[("pyproject.toml", "[dependency-groups]\ndev = ['six<1.16']")],
            &[("Pipfile", "[packages]\nsix = '<1.16'")],
            &[("setup.cfg", "[options]\ninstall_requires =\n  six<1.16")],
            &[("setup.py", "from setuptools import setup\nsetup(name='a', install_requires=['six<1.16'])")],
            &[("environment.yml", "dependencies:\n  - pip:\n    - six<1.16")],
            &[("requirements.txt", "six==1.16.0"), ("scripts/requirements.txt", "six==1.15.0")],
        ] {
            assert_eq!(six_with(files), "1.15.0\n", "{files:?}");
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_script_may_freeze_its_packages_at_a_date() {
        let block =
            "# /// script\n# dependencies = ['six']\n# [tool.uv]\n# exclude-newer = '2021-01-01T00:00:00Z'\n# ///\n";
        assert_eq!(six_with(&[("scripts/a.py", &format!("{block}{}", USES_SIX.1))]), "1.15.0\n");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn overrides_aliases_and_peers_are_installed() {
        for overrides in [r#""overrides": {"debug": {"ms": "2.0.0"}}"#, r#""resolutions": {"**/ms": "2.0.0"}"#] {
            let manifest = format!(r#"{{"dependencies": {{"debug": "4.3.4"}}, {overrides}}}"#);
            assert_eq!(debug_with(&[("scripts/package.json", &manifest)]), "4.3.4 2.0.0\n");
        }
        let files = [
            ("package.json", r#"{"dependencies": {"time": "npm:ms@2.1.3", "acorn-jsx": "5.3.2"}}"#),
            ("a.js", "console.log(require('time')('1s'), typeof require('acorn').parse);"),
        ];
        assert_eq!(Library::with_case("node a.js", "", &files).scan(&["--case", "it"]).printed(), "1000 function\n");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn the_users_settings_choose_no_version() {
        let library = with_requirements("six>=1.12,<1.16");
        library.write("../config/uv/uv.toml", "resolution = 'lowest'\n[pip]\nrequire-hashes = true");
        library.write("../own.txt", "six==1.12.0");
        let (bounds, cache) = (library.path("../own.txt"), library.path("../cache"));
        let library = library.with_variable("UV_RESOLUTION", "lowest").with_variable("UV_CONSTRAINT", bounds);
        let library = library.with_variable("PIP_REQUIRE_HASHES", "1").with_variable("SKILLPULSE_CACHE_DIR", cache);
        assert_eq!(library.scan(&["--case", "it"]).printed(), "1.15.0\n");
    }
}

mod needs_sandbox {
    use crate::harness::Library;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_users_settings_stay_out_of_a_case() {
        let library = Library::with_case("env | grep -E '^(PYTHONSAFE|NODE_EN|npm_config_om|PIP_INDEX_U)'", "", &[]);
        let library = library.with_variable("PYTHONSAFEPATH", "1").with_variable("NODE_ENV", "production");
        let library = library.with_variable("npm_config_omit", "dev").with_variable("PIP_INDEX_URL", "kept");
        assert_eq!(library.scan(&[]).printed(), "PIP_INDEX_URL=kept\n");
    }
}
