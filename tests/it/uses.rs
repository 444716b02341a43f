//! A kept result rests on what its run used, whether or not the skill's text spells that out.

use crate::harness::{Library, Ran};

fn rescan(library: &Library) -> Ran {
    library.run(&["scan", "--out", "../out"]).exits(0)
}

fn with_own_cache(library: Library) -> Library {
    let cache = library.scratch.path().join("cache");
    library.with_variable("SKILLPULSE_CACHE_DIR", cache)
}

#[track_caller]
fn assert_kept(library: &Library, printed: &str) {
    assert_eq!(rescan(library).printed(), printed);
    assert_eq!(rescan(library).case("it")["cached"], true);
}

#[test]
fn a_shell_may_read_any_variable_and_start_any_program() {
    let library = with_own_cache(Library::with_case("$(cat name)", "", &[("name", "shop-tool")]).unconfined());
    let path = format!("{}:{}", library.scratch.path().join("bin").display(), std::env::var("PATH").unwrap());
    let library = library.with_variable("PATH", path);
    library.write("../bin/shop-tool", "#!/bin/sh\necho one$SHOP_MODE").make_executable("../bin/shop-tool");
    assert_kept(&library, "one\n");
    library.write("../bin/shop-tool", "#!/bin/sh\necho other$SHOP_MODE").make_executable("../bin/shop-tool");
    assert_kept(&library, "other\n");
    let library = library.with_variable("SHOP_MODE", "!");
    assert_kept(&library, "other!\n");
    assert_eq!(rescan(&library.with_variable("GITHUB_RUN_ID", "7")).case("it")["cached"], true);
}

#[test]
fn a_file_that_a_shell_script_finds_by_itself_counts_and_selects_the_skill() {
    let script = "up=$(printf '.%s' .)\n. \"$up/$(echo bil | tr bl lb)/greeting\"";
    let library = with_own_cache(Library::with_case("bash a.sh", "", &[("a.sh", script)]).unconfined());
    assert_kept(library.write("lib/greeting", "echo hello"), "hello\n");
    assert_kept(library.write("lib/greeting", "echo goodbye"), "goodbye\n");
    let selected = |file| library.run(&["scan", "--out", "../out", "--changed-files", file]).exits(0).paths().len();
    assert_eq!((selected("lib/greeting"), selected("lib/other")), (1, 0));
}

#[test]
fn a_path_in_a_file_of_settings_counts() {
    let library = Library::with_case("cat $(cat where.txt)", "", &[("where.txt", "../lib/greeting")]);
    let library = with_own_cache(library.unconfined());
    assert_kept(library.write("lib/greeting", "hello"), "hello");
    assert_kept(library.write("lib/greeting", "goodbye"), "goodbye");
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn python_and_node_are_seen_to_read_files_and_load_modules() {
        let python = "import os, sys\nup = '.' * 2 + '/' + 'bil'[::-1]\nsys.path.insert(0, up + '/code')\n\
            print(open(up + '/word').read(), __import__('dn' + 'e').END)";
        let node = "const up = '.'.repeat(2) + '/' + [...'bil'].reverse().join('');\n\
            console.log(require('fs').readFileSync(up + '/word', 'utf8'), require(up + '/end'));";
        for (line, script) in [("python a.py", ("a.py", python)), ("node a.js", ("a.js", node))] {
            for sandbox in ["namespaces", "landlock"] {
                let library = with_own_cache(Library::with_case(line, "", &[script]));
                library.write("../config/skillpulse/skillpulse.toml", format!("[permissions]\nsandbox = '{sandbox}'"));
                let end_with = |mark: &str| {
                    library.write("lib/code/dne.py", format!("END = '{mark}'"));
                    library.write("lib/end.js", format!("module.exports = '{mark}'"))
                };
                assert_kept(end_with("!").write("lib/word", "hello"), "hello !\n");
                assert_kept(library.write("lib/word", "goodbye"), "goodbye !\n");
                assert_kept(end_with("?"), "goodbye ?\n");
                assert_eq!(rescan(library.write("lib/unrelated", "")).case("it")["cached"], true);
            }
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn only_the_variables_that_python_read_count() {
        let script = "import os\nprint(os.environ.get('EDOM_POHS'[::-1]))";
        let library = with_own_cache(Library::with_case("python a.py", "", &[("a.py", script)]));
        assert_kept(&library, "None\n");
        let library = library.with_variable("SHOP_OTHER", "1");
        assert_eq!(rescan(&library).case("it")["cached"], true);
        assert_kept(&library.with_variable("SHOP_MODE", "fast"), "fast\n");
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn a_test_runner_that_looks_at_every_neighbour_rests_only_on_its_settings() {
        let tests = [("tests/test_a.py", "def test_it():\n    assert True"), ("tests/conftest.py", "# def test_data")];
        let library = with_own_cache(Library::demo("Count.", &tests));
        library.write("pyproject.toml", "[tool.pytest.ini_options]");
        (0..120).for_each(|number| _ = library.write(&format!("other-{number}/notes.txt"), ""));
        let is_cached = || rescan(&library).judged("tests:tests/test_a.py", "passed")["cached"] == true;
        assert_eq!(rescan(&library).cases_from("tests").len(), 1);
        library.write("other-7/notes.txt", "more");
        assert!(is_cached());
        library.write("conftest.py", "");
        assert!(!is_cached());
    }
}

mod needs_programs {
    use super::*;

    #[test]
    #[ignore = "needs the folder of npm 12 in NPM_12, and the npm index"]
    fn an_npm_source_is_read_with_npm_12() {
        let folder = std::env::var("NPM_12").expect("NPM_12 must name the folder that holds npm 12");
        let library = Library::empty().with_variable("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
        library.finish(library.command("npm").arg("--version")).stdout.strip_prefix("12.").expect("it is not npm 12");
        let ran = with_own_cache(library).try_scan(&["npm:ms@~2.0"]).refuses(3, &["no skill was found"]);
        assert_eq!(ran.report["settings"]["sources"][0]["resolved"], "2.0.0");
    }
}
