//! Lock files give versions, and nothing else.

mod needs_index {
    use crate::harness::Library;
    use crate::installs::{USES_SIX, debug_with, six_with};

    const PROJECT: (&str, &str) = ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['six']");
    const UV_LOCK: &str =
        "[[package]]\nname = 'six'\nversion = '1.15.0'\nsource = { registry = 'https://index.invalid' }";

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn python_locks_choose_the_version() {
        let inline = format!("# /// script\n# dependencies = ['six']\n# ///\n{}", USES_SIX.1);
        let forked = "[[package]]\nname = 'six'\nversion = '1.16.0'\nresolution-markers = [\"python_version < '3'\"]\n\
            [[package]]\nname = 'six'\nversion = '1.15.0'\nresolution-markers = [\"python_version >= '3'\"]";
        for files in [
            &[PROJECT, ("uv.lock", UV_LOCK)][..],
            &[PROJECT, ("uv.lock", forked)],
            &[PROJECT, ("poetry.lock", "[[package]]\nname = 'six'\nversion = '1.15.0'")],
            &[("scripts/a.py", &inline), ("scripts/a.py.lock", UV_LOCK)],
            &[("../pyproject.toml", PROJECT.1), ("../uv.lock", UV_LOCK)],
        ] {
            assert_eq!(six_with(files), "1.15.0\n", "{files:?}");
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_manifest_that_has_moved_on_overrules_its_lock() {
        let project = "[project]\nname = 'a'\ndependencies = ['six==1.16.0']";
        assert_eq!(six_with(&[("pyproject.toml", project), ("uv.lock", UV_LOCK)]), "1.16.0\n");
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn node_locks_choose_the_whole_tree() {
        for lock in [
            (
                "package-lock.json",
                r#"{"lockfileVersion": 3, "packages": {"node_modules/ms": {"version": "2.1.1"}, "node_modules/debug":
                    {"version": "3.2.7", "resolved": "https://registry.invalid/debug/-/debug-3.2.7.tgz", "dependencies": {"ms": "^2.1.1"}}}}"#,
            ),
            (
                "pnpm-lock.yaml",
                "lockfileVersion: '9.0'\nsnapshots:\n  ms@2.1.1: {}\n  debug@3.2.7:\n    dependencies: {ms: 2.1.1}",
            ),
            (
                "yarn.lock",
                "debug@>=3:\n  version \"3.2.7\"\n  dependencies:\n    ms \"^2.1.1\"\n\nms@^2.1.1:\n  version \"2.1.1\"",
            ),
            (
                "bun.lock",
                r#"{"packages": {"debug": ["debug@3.2.7", "", {"dependencies": {"ms": "^2.1.1"}}], "ms": ["ms@2.1.1", "", {}],}}"#,
            ),
        ] {
            assert_eq!(
                debug_with(&[("package.json", r#"{"dependencies": {"debug": ">=3"}}"#), lock]),
                "3.2.7 2.1.1\n",
                "{lock:?}"
            );
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_locked_version_is_no_drift() {
        let files = [
            ("pyproject.toml", "[project]\nname = 'a'\ndependencies = ['itsdangerous']"),
            ("uv.lock", "[[package]]\nname = 'itsdangerous'\nversion = '2.2.0'"),
            ("a.py", "from itsdangerous import json"),
        ];
        let ran = Library::with_case("python a.py", "", &files).scan(&["--case", "it"]);
        assert_ne!(ran.judged("it", "failed: skill")["cause"], "dependency-drift");
    }
}
