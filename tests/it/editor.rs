//! `skillpulse lsp`, with a client of our own and with Neovim.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::harness::{DESCRIPTION, Library, PROGRAM, items, text};

struct Editor<'a> {
    library: &'a Library,
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl<'a> Editor<'a> {
    fn start(library: &'a Library) -> Self {
        // A reply that never comes must fail the test, and not hang it.
        let mut server = library
            .command("timeout")
            .args(["120", PROGRAM, "lsp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut this = Self { library, replies: BufReader::new(server.stdout.take().unwrap()), server };
        this.ask("initialize", json!({"capabilities": {}}));
        this.tell("initialized", json!({}));
        this
    }

    fn address(&self, file: &str) -> String {
        url::Url::from_file_path(self.library.path(file).canonicalize().unwrap()).unwrap().into()
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn wait_for(&mut self, wanted: impl Fn(Message) -> Option<Value>) -> Value {
        std::iter::from_fn(|| Message::read(&mut self.replies).unwrap()).find_map(wanted).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        self.wait_for(
            |message| if let Message::Response(reply) = message { Some(reply.response_result.unwrap()) } else { None },
        )
    }

    fn open(&mut self, file: &str, text: &str) {
        let document = json!({"uri": self.address(file), "languageId": "markdown", "version": 1, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// The next that are published for this file.
    fn diagnostics(&mut self, file: &str) -> Value {
        let address = self.address(file);
        self.wait_for(|message| match message {
            Message::Notification(told) if told.params["uri"] == address => Some(told.params["diagnostics"].clone()),
            _ => None,
        })
    }

    fn rules(&mut self, file: &str) -> Vec<String> {
        items(&self.diagnostics(file)).iter().map(|found| text(&found["code"]).into()).collect()
    }

    fn actions(&mut self, file: &str, line: u32) -> Value {
        let at = json!({"line": line, "character": 0});
        let document = json!({"uri": self.address(file)});
        self.ask(
            "textDocument/codeAction",
            json!({"textDocument": document, "range": {"start": at, "end": at}, "context": {"diagnostics": []}}),
        )
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

fn entry(body: &str) -> String {
    format!("---\nname: demo\n{DESCRIPTION}\n---\n{body}\n")
}

#[test]
fn an_unsaved_document_gets_its_findings_and_their_repairs() {
    let library = Library::demo("Count.", &[("references/guide.md", "# Guide"), ("a.sh", "#!/bin/sh\necho a")]);
    let mut editor = Editor::start(&library);
    editor.open("demo/SKILL.md", &entry("😀 [it](references/GUIDE.md)\n```bash\n./a.sh\n```"));
    let found = editor.diagnostics("demo/SKILL.md");
    let wrong_case = items(&found).iter().find(|found| found["code"] == "wrong-case").unwrap();
    assert_eq!(wrong_case["range"], json!({"start": {"line": 4, "character": 8}, "end": {"line": 4, "character": 27}}));
    let edits = editor.actions("demo/SKILL.md", 4)[0]["edit"]["changes"][editor.address("demo/SKILL.md")].clone();
    assert_eq!(edits[0]["newText"], "😀 [it](references/guide.md)");

    let command = editor.actions("demo/SKILL.md", 6)[0]["command"].clone();
    editor.ask("workspace/executeCommand", command);
    assert_eq!(editor.rules("demo/SKILL.md"), ["wrong-case"]);
    assert_eq!(library.read("demo/SKILL.md"), entry("Count."));
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.address("demo/SKILL.md")}}));
    assert_eq!(editor.rules("demo/SKILL.md"), [""; 0]);
}

#[test]
fn an_unsaved_script_or_manifest_counts_for_the_other_files() {
    let script = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--top')\np.parse_args()";
    let library = Library::demo("```bash\npython a.py --top 3\n```", &[("a.py", script)]);
    library.write("../.claude-plugin/plugin.json", r#"{"name": "desk"}"#);
    let mut editor = Editor::start(&library);
    editor.open("demo/a.py", &script.replace("--top", "--limit"));
    assert_eq!(editor.rules("demo/SKILL.md"), ["flag-drift"]);
    editor.open("../.claude-plugin/plugin.json", r#"{"name": "desk",}"#);
    assert_eq!(editor.rules("../.claude-plugin/plugin.json"), ["bad-manifest"]);
}

#[test]
fn a_neighbours_name_is_found_in_a_pause() {
    let library = Library::demo("Count.", &[]);
    library.skill("other", "Count.", &[]);
    let mut editor = Editor::start(&library);
    editor.open("other/SKILL.md", &entry("Count."));
    assert_eq!(editor.rules("other/SKILL.md"), ["name-format"]);
    assert!(editor.rules("other/SKILL.md").contains(&"name-collision".into()));
}

mod needs_programs {
    use super::*;
    use crate::harness::PROJECT;
    use crate::outside_tools::with_program_on_path;

    const TYPIST: &str = "
        vim.cmd('edit demo/SKILL.md')
        vim.api.nvim_buf_set_lines(0, 4, 5, false, {'Read [it](references/GUIDE.md).'})
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 1 end))
        io.write(vim.diagnostic.get(0)[1].message)
        vim.api.nvim_win_set_cursor(0, {5, 12})
        vim.lsp.buf.code_action({apply = true})
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end))
        vim.cmd('write')";

    #[test]
    #[ignore = "needs Neovim 0.11 or later"]
    fn neovim_shows_a_finding_and_applies_its_repair_with_the_documented_set_up() {
        crate::tiers::require_program("nvim");
        let manual = std::fs::read_to_string(format!("{PROJECT}/docs/while-you-edit.md")).unwrap();
        let set_up = manual.split("```").find_map(|block| block.strip_prefix("lua\n")).unwrap();
        let library = with_program_on_path(Library::demo("Count.", &[("references/guide.md", "# Guide")]));
        library.write("../typist.lua", format!("{set_up}{TYPIST}"));
        let mut nvim = library.command("nvim");
        nvim.env("XDG_STATE_HOME", library.path("../state")).args([
            "--clean",
            "-n",
            "--headless",
            "-l",
            "../typist.lua",
        ]);
        library.finish(&mut nvim).exits(0).says(&["is spelt `references/guide.md` on disk"]);
        assert_eq!(library.read("demo/SKILL.md"), entry("Read [it](references/guide.md)."));
    }
}
