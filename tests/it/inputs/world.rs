//! Folders, repositories, the home folder and earlier steps.

mod needs_sandbox {
    use crate::inputs::{prints, scanned};

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_folder_holds_what_the_script_looks_for() {
        let source = "top = pathlib.Path(sys.argv[1])\nprint((top / 'SKILL.md').read_text()[:14], \
[json.loads(run.read_text())['cost'] for run in top.glob('runs/*.json')])";
        prints(&scanned("", "python a.py path/to/other", source, &[]), "a.py", "name: othe [1270]");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_presentation_is_there_unpacked() {
        let source = "top = pathlib.Path(sys.argv[1]) / 'ppt'\nprint(os.listdir(top / 'slides' / '_rels').count('slide2.xml.rels'), 'found')";
        prints(&scanned("", "python a.py unpacked/", source, &[]), "a.py", "1 found");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_repository_has_authors_branches_and_a_staged_change() {
        let source = "for words in ['log --format=%an', 'diff --name-only main', 'diff --cached --numstat']:\n    \
subprocess.run(['git', *words.split()], check=True)";
        prints(&scanned("", "python a.py", source, &[]), "a.py", "Ben\nAda Park\nCHANGES.txt\n1\t0\tCHANGES.txt");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_home_holds_documented_files_and_an_agents_session() {
        let prose = "Books are kept in `~/.books/all.json`:\n\n```json\n[{\"title\": \"Emma\"}]\n```";
        let source = "home = pathlib.Path.home()\nsession = next((home / '.claude' / 'projects' / os.getcwd().replace('/', '-')).glob('*.jsonl'))\n\
print(json.load(open(home / '.books/all.json'))[0]['title'], json.loads(session.open().readline())['type'])";
        prints(&scanned(prose, "python a.py", source, &[]), "a.py", "Emma user");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_file_that_the_skill_should_ship_is_never_made_up() {
        let ran = scanned("", "python a.py", "print(open('assets/page.html').read())", &[]);
        assert_ne!(ran.case("documented:a.py:1")["outcome"], "passed");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_output_feeds_a_step_of_another_block() {
        let files = [("b.py", "import sys\nopen(sys.argv[1], 'w').write('from the first step')")];
        let ran = scanned(
            "```bash\npython b.py /tmp/plan.bin\n```",
            "python a.py /tmp/plan.bin",
            "print(open(sys.argv[1]).read())",
            &files,
        );
        prints(&ran, "a.py", "from the first step");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn state_is_started_and_filled_before_it_is_shown() {
        let source = "if sys.argv[1] == 'init':\n    os.mkdir('state')\nelif sys.argv[1] == 'add':\n    open('state/items', 'w').write(sys.argv[2])\n\
else:\n    print(open('state/items').readlines())";
        let prose = "```bash\npython a.py init\n```\n\n```bash\npython a.py add milk\n```";
        prints(&scanned(prose, "python a.py report", source, &[]), "a.py", "['milk']");
    }
}
