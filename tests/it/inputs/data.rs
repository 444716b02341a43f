//! The content of input files.

mod needs_sandbox {
    use crate::inputs::{prints, scanned};

    const TOTAL: &str =
        "bill = json.load(open(sys.argv[1]))\nprint(sum(line['units'] for line in bill['lines']), bill['buyer'])";

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn of_the_bundled_samples_the_one_with_the_keys_is_chosen() {
        let files = [
            ("assets/bill.json", r#"{"colour": "red"}"#),
            ("tests/data/z.json", r#"{"buyer": "Zoe", "lines": [{"units": 5}]}"#),
        ];
        prints(&scanned("", "python a.py bill.json", TOTAL, &files), "a.py", "5 Zoe");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_sample_that_a_document_abridges_is_filled_in() {
        let prose = "```json\n{\n  \"buyer\": \"Zoe\", // who pays\n  \"lines\": [{\"units\": <number>}, ...]\n}\n```";
        prints(&scanned(prose, "python a.py bill.json", TOTAL, &[]), "a.py", "17 Zoe");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_schema_gives_its_own_values() {
        let schema = r#"{"type": "object", "properties": {"buyer": {"enum": ["Zoe"]}, "lines": {"type": "array", "items": {"properties": {"units": {"type": "integer"}}}}}}"#;
        prints(&scanned("", "python a.py bill.json", TOTAL, &[("bill.schema.json", schema)]), "a.py", "81 Zoe");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn without_a_sample_the_code_gives_the_keys_and_the_columns() {
        prints(&scanned("", "python a.py <bill>", TOTAL, &[]), "a.py", "81 sample");
        let table = "print([(row['due_date'], int(row['units'])) for row in csv.DictReader(open(sys.argv[1]))])";
        prints(&scanned("", "python a.py <table>", table, &[]), "a.py", "('2025-01-14', 17)");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_key_that_only_a_run_shows_is_added() {
        let source = "key = 'liame'[::-1]\ndata = json.load(open(sys.argv[1]))\nprint(data[key])";
        prints(&scanned("", "python a.py a.json", source, &[]), "a.py", "ada@example.com");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn made_up_files_are_what_their_names_say() {
        let source = "import sqlite3, tarfile, wave, zipfile\n_, a, b, c, d, e = sys.argv\n\
print(wave.open(a).getnframes(), sqlite3.connect(b).execute('SELECT count(*) FROM users').fetchone(), \
tarfile.open(c).getnames()[0], zipfile.ZipFile(d).testzip(), open(e, 'rb').read(2))";
        let ran = scanned("", "python a.py a.wav b.db c.tar.gz d.zip e.jpg", source, &[]);
        prints(&ran, "a.py", r"32000 (2,) README.md None b'\xff\xd8'");
    }
}
