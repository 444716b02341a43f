//! Scans of only what a change affects.

use crate::harness::Library;

impl Library {
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        self.finish(self.command("git").args(identity).args(arguments)).exits(0).stdout.trim().into()
    }

    pub fn commit(&self) -> String {
        [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "skills"]]
            .iter()
            .for_each(|arguments| _ = self.git(arguments));
        self.git(&["rev-parse", "HEAD"])
    }
}

fn library() -> Library {
    let library = Library::empty();
    let imports = "import sys\nfrom pathlib import Path\nsys.path.insert(0, str(Path(__file__).parents[2] / 'lib'))\nimport common";
    library.skill("alone", "Count.", &[]).skill("alone-too", "Count.", &[]).skill(
        "reads",
        "Read [it](../docs/terms.md).",
        &[],
    );
    library.skill("imports", "Run `python scripts/a.py`.", &[("scripts/a.py", imports)]).skill(
        "links",
        "Count.",
        &[("data.csv", "-> ../data/rows.csv")],
    );
    library.skill("sources", "Run `sh a.sh`.", &[("a.sh", ". \"$(dirname \"$0\")/../bin/first.sh\"")]);
    library
        .write("docs/terms.md", "# Terms")
        .write("lib/common.py", "")
        .write("data/rows.csv", "1")
        .write("README.md", "# Skills");
    library.write("bin/first.sh", ". ../more/second.sh").write("more/second.sh", "");
    library
}

#[test]
fn a_changed_file_selects_the_skills_that_hold_or_reach_it() {
    let library = library();
    for (file, skills) in [
        ("alone/SKILL.md", &["alone"][..]),
        ("alone/deleted/file.md", &["alone"]),
        ("docs/terms.md", &["reads"]),
        ("lib/common.py", &["imports"]),
        ("data/rows.csv", &["links"]),
        ("more/second.sh", &["sources"]),
        ("requirements.txt", &["imports", "sources"]),
        ("README.md", &[]),
    ] {
        assert_eq!(library.scan(&["--static", "--changed-files", file]).paths(), skills, "{file}");
    }
    assert_eq!(library.scan(&["--static", "--changed-files", "skillpulse.toml"]).paths().len(), 6);
}

#[test]
fn the_variable_lists_files_in_any_usual_way() {
    for (value, count) in
        [("alone/a.md docs/terms.md", 2), ("alone/a b.md\ndocs/terms.md\n", 2), ("[\"alone/a.md\"]", 1), ("", 6)]
    {
        assert_eq!(library().with_variable("CHANGED_FILES", value).lint().paths().len(), count, "{value}");
    }
}

#[test]
fn git_gives_committed_uncommitted_new_and_deleted_files() {
    let library = library();
    library.try_scan(&["--changed-since", "HEAD"]).refuses(2, &["works only in a git checkout"]);
    let first = library.commit();
    library.scan(&["--changed-since", "HEAD"]).says(&["None of the 6 skills is affected"]);
    library.write("alone/notes.md", "").commit();
    library.write("data/rows.csv", "2").skill("新 技能", "Count.", &[]);
    std::fs::remove_file(library.path("docs/terms.md")).unwrap();
    assert_eq!(library.scan(&["--static", "--changed-since", &first]).paths(), ["alone", "links", "reads", "新 技能"]);
    library.try_scan(&["--changed-since", "no-such-ref"]).refuses(2, &["cannot find the commit `no-such-ref`"]);
}
