//! When an earlier result stands in for a run.

use crate::harness::{Library, Ran};

fn rescan(library: &Library) -> Ran {
    library.run(&["scan", "--out", "../out"]).exits(0)
}

fn with_own_cache(library: Library) -> Library {
    let cache = library.scratch.path().join("cache");
    library.with_variable("SKILLPULSE_CACHE_DIR", cache)
}

#[test]
fn a_result_is_reused_with_its_logs_until_something_that_it_rests_on_changes() {
    let library = with_own_cache(
        Library::with_case("cat a.txt ../common/b.txt; echo $SHOP_REGION", "", &[("a.txt", "a")]).unconfined(),
    );
    library.write("common/b.txt", "b");
    assert!(rescan(&library).case("it")["cached"].is_null());
    let again = rescan(&library).says(&["(1 reused from an earlier scan)"]);
    assert_eq!((again.printed().as_str(), &again.case("it")["cached"]), ("ab\n", &true.into()));
    assert!(library.scan(&[]).case("it")["cached"].is_null());
    assert_eq!(rescan(library.write("demo/a.txt", "A")).printed(), "Ab\n");
    assert_eq!(rescan(library.write("common/b.txt", "B")).printed(), "AB\n");
    assert_eq!(rescan(library.write("unrelated.txt", "")).case("it")["cached"], true);
    assert!(
        rescan(library.write("skillpulse.toml", "[profiles.generic]\nmax_bytes = 1")).case("it")["cached"].is_null()
    );
    assert_eq!(rescan(&library.with_variable("SHOP_REGION", "eu")).printed(), "ABeu\n");
}

#[test]
fn what_lacked_a_program_is_reused_until_that_is_there_and_findings_are_reused() {
    let library = with_own_cache(
        Library::with_case("no-such-program", "[[case]]\nid = 'poor'\nrun = 'echo a'\nprofile = 'json'", &[])
            .unconfined(),
    );
    let (first, second) = (rescan(&library), rescan(&library));
    assert!(second.judged("it", "failed: environment")["cached"] == true && second.case("poor")["cached"] == true);
    assert_eq!(
        (second.findings(), &second.demo()["score"]),
        (vec!["warning poor-output poor".into()], &first.demo()["score"])
    );
    let path = format!("{}:{}", library.scratch.path().join("bin").display(), std::env::var("PATH").unwrap());
    // Its name stands only in a data file, so the key does not have it.
    let library = library.with_variable("PATH", path);
    library.write("demo/health.toml", "[[case]]\nid = 'it'\nrun = '$(cat name)'").write("demo/name", "late-tool");
    rescan(&library).judged("it", "failed: environment");
    library.write("../bin/late-tool", "#!/bin/sh\necho here").make_executable("../bin/late-tool");
    assert_eq!(rescan(&library).printed(), "here\n");
}
