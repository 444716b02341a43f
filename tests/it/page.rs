//! The report's page, clicked through in a browser by `tests/page/clicks.cjs`.

mod needs_programs {
    use crate::harness::{Library, PROJECT};
    use crate::outside_tools::with_program_on_path;
    use crate::tiers::require_program;

    const CASE: &str = "[[case]]\nid = 'it'\nrun = 'python a.py rows.csv'\nstdin = 'typed on stdin'\n\
                        [[case.file]]\npath = 'rows.csv'\ncontent = 'one,two'";

    #[test]
    #[ignore = "needs chromium, and playwright-core on NODE_PATH"]
    fn a_triager_gets_through_the_everyday_tasks() {
        require_program("chromium");
        let library = with_program_on_path(Library::empty());
        (0..200).for_each(|number| _ = library.skill(&format!("plain-{number:03}"), "Count.", &[]));
        library
            .write(
                "jam/SKILL.md",
                "---\nname: jam\ndescription: Makes marmalade. Use when there are oranges.\n---\nBoil.",
            )
            .skill("needy", "Run `python a.py`.", &[("a.py", "import sys\nsys.exit('no')")])
            .skill("excused", "Read [it](references/a.md).", &[])
            .skill("mended", "Read [it](references/a.md).", &[])
            .skill("crasher", "Count.", &[("a.py", "print('正在统计')"), ("health.toml", CASE)]);
        let flags = ["--pass-env", "COLOUR"];
        library.scan(&flags);
        library.run(&["baseline", "save", "../out", "--to", "../b.json"]).exits(0);
        library
            .run(&["review", "excused", "missing-file", "--false-alarm", "--reason", "later", "--report", "../out"])
            .exits(0);
        library.write("mended/references/a.md", "# A").write("crasher/a.py", "print('正在统计')\nprint(1 / 0)");
        library.scan(&[&flags[..], &["--baseline", "../b.json"]].concat());
        let mut node = library.command("node");
        node.arg(format!("{PROJECT}/tests/page/clicks.cjs")).arg(which::which("chromium").unwrap()).arg(library.out());
        library.finish(&mut node).exits(0);
    }
}
