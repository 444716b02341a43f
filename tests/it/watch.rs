//! `scan --watch`.

use std::fs::File;

use crate::harness::{Library, PROGRAM, judgement, wait_until};

#[test]
fn a_save_runs_only_the_cases_that_it_reaches_and_keeps_the_report_whole() {
    let cases = "[[case]]\nid = 'first'\nrun = 'sh first.sh'\n[[case]]\nid = 'second'\nrun = 'sh second.sh'";
    let files = [("health.toml", cases), ("first.sh", "echo one"), ("second.sh", "echo two")];
    let library = Library::demo("Count.", &files).unconfined();
    // The shared cache may hold these very edits from the last run of the tests.
    let cache = library.scratch.path().join("cache");
    let library = library.with_variable("SKILLPULSE_CACHE_DIR", cache);
    library.skill("other", "Count.", &files);
    let log = File::create(library.path("../said")).unwrap();
    let mut command = library.command(PROGRAM);
    command.args(["scan", "--watch", "--out", "../out"]).stdout(log.try_clone().unwrap()).stderr(log);
    let mut watcher = command.spawn().unwrap();
    let wait_for = |text: &str| wait_until(text, || library.read("../said").contains(text));
    wait_for("Watching for changes");

    library.write("demo/first.sh", "exit 3");
    wait_for("REGRESSION case `first` passed → failed");
    wait_for("1 case ran again, and 1 reused an earlier result");
    let ran = library.run(&["show", "other", "second", "--report", "../out"]).says(&["two"]);
    assert_eq!(judgement(ran.case("first")), "failed: skill");

    library.write("skillpulse.toml", "no such = ");
    wait_for("error: ");
    std::fs::remove_file(library.path("skillpulse.toml")).unwrap();
    library.write("demo/first.sh", "echo again");
    wait_for("better case `first` failed (skill) → passed");
    std::fs::remove_dir_all(library.path("other")).unwrap();
    wait_for("removed");

    library.finish(library.command("kill").args(["-INT", &watcher.id().to_string()])).exits(0);
    assert_eq!(watcher.wait().unwrap().code(), Some(130));
}
