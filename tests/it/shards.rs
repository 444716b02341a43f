//! One scan on many machines.

use crate::fixtures::steady;
use crate::harness::Library;

pub fn library() -> Library {
    let library = Library::with_case("echo hi", "", &[]);
    library.skill(
        "fails",
        "Read [it](references/a.md).",
        &[("health.toml", "profile = 'json'\n[[case]]\nid = 'it'\nrun = 'echo no'")],
    );
    library
        .write("twin/SKILL.md", library.read("demo/SKILL.md"))
        .skill("plain", "Count.", &[])
        .write("skillpulse.toml", "catalogue_budget = 100");
    library
}

fn shard(library: &Library, shard: &str, more: &[&str]) -> String {
    let out = format!("../shard-{}{}", shard.replace('/', "-"), more.concat());
    library.run(&[&["scan", "--no-cache", "--shard", shard, "--out", &out], more].concat()).exits(0);
    out
}

#[test]
fn a_missing_repeated_or_mismatched_shard_is_refused_by_name() {
    let library = library().unconfined();
    let (first, unlike) = (shard(&library, "1/2", &[]), shard(&library, "2/2", &["--static"]));
    let merge = |shards: &[&str]| library.run(&[&["merge", "--out", "../out"], shards].concat());
    merge(&[&first]).refuses(2, &["missing: shard 2/2"]);
    merge(&[&first, &first]).refuses(2, &["shard 1/2 is given twice"]);
    merge(&[&first, &unlike]).refuses(2, &[&unlike, "other settings"]);
    merge(&[&first, &shard(&library, "2/3", &[])]).refuses(2, &["split into 3 parts, not 2"]);
    merge(&[&first, &shard(library.write("plain/new.md", ""), "2/2", &[])]).refuses(2, &["another commit"]);
    library.try_scan(&["--shard", "0/2"]).refuses(2, &["from 1 to the second"]);
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_merged_report_equals_a_single_scans() {
        let library = library();
        let mut whole = library.scan(&[]).report;
        std::fs::remove_dir_all(library.out()).unwrap();
        let shards = ["3/3", "1/3", "2/3"].map(|part| shard(&library, part, &[]));
        let mut merged = library.run(&["merge", &shards[0], &shards[1], &shards[2], "--out", "../out"]).exits(0);
        assert_eq!(merged.printed(), "hi\n");
        [&mut whole, &mut merged.report].into_iter().for_each(steady);
        assert_eq!((&merged.report, &whole["library_findings"][0]["rule"]), (&whole, &"catalogue-overflow".into()));
    }
}
