//! Dummy keys, replies and stand-ins.

mod needs_sandbox {
    use crate::inputs::{prints, scanned};

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_key_has_the_checked_prefix_and_the_reply_has_the_keys() {
        let source = "key = os.environ['TIDES_API_KEY']\nif not key.startswith('td_'):\n    sys.exit('bad key')\n\
reply = json.load(urllib.request.urlopen('https://api.tides.test/v1/tides'))\n\
if reply.get('error') or reply['status'] != 'fine':\n    sys.exit('failed')\nprint(reply['tides'][0]['height'] + 1)";
        prints(&scanned("", "python a.py", source, &[]), "a.py", "321");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_language_model_answers_in_its_usual_shape() {
        let source = "print(urllib.request.urlopen('https://models.test/v1/chat/completions', b'{}').read())";
        prints(&scanned("", "python a.py", source, &[]), "a.py", "finish_reason");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_stand_in_prints_what_is_parsed_and_makes_its_output() {
        let source = "done = subprocess.run(['engraver', '-o', 'score.pdf'], capture_output=True)\n\
print(json.loads(done.stdout)['pages'] + 1, open('score.pdf').read(4))";
        prints(&scanned("Needs `engraver`.", "python a.py", source, &[]), "a.py", "18 %PDF");
    }
}
