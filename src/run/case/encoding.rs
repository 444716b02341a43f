//! The control run under the default encoding of Windows, for a Python script that met text beyond it.

use super::run::CapturedRun;
use super::{CaseRunner, Manner, SandboxRuns};
use crate::blame::Judgement;
use crate::model::{ControlChange, Platform, Severity};
use crate::parse::manifest::Ecosystem;
use crate::parse::{path, pattern};
use crate::run::environment::Conditions;

const ENCODING: &str = "cp1252";
/// The bytes to which that encoding gives no character.
const UNDEFINED: [u8; 5] = [0x81, 0x8d, 0x8f, 0x90, 0x9d];
const MAX_FILES_READ: usize = 20;

/// Where a script crashed on its own text, and with what.
pub struct Mishap {
    pub file: String,
    pub line: u32,
    pub is_reading: bool,
    pub severity: Severity,
}

fn cannot_be_written(bytes: &[u8]) -> bool {
    !bytes.is_ascii() && std::str::from_utf8(bytes).is_ok_and(|text| encoding_rs::WINDOWS_1252.encode(text).2)
}

impl CaseRunner<'_> {
    /// Whether the run read or wrote such text, and none of it can have come from us.
    fn met_own_text(&self, run: &CapturedRun) -> bool {
        let (skill, case) = (self.skill, &self.case);
        let given =
            case.files.iter().map(|(_, content)| &content[..]).chain([&case.stdin[..], case.command.as_bytes()]);
        let mut given = given
            .chain(case.mocks.iter().map(|mock| mock.body.as_bytes()))
            .chain(case.stand_ins.iter().map(|it| it.stdout.as_bytes()));
        let is_ours = !case.origin.policy().is_promised() && given.any(|content| !content.is_ascii());
        let mut bundled = run.notes.read.iter().take(MAX_FILES_READ).filter_map(|file| skill.read_bytes(file));
        let is_text = |content: &[u8]| std::str::from_utf8(content).is_ok();
        !is_ours
            && (std::iter::once(&run.stdout)
                .chain(run.files.iter().map(|(_, content)| content))
                .any(|it| cannot_be_written(it))
                || bundled.any(|content| content.iter().any(|byte| UNDEFINED.contains(byte)) && is_text(&content)))
    }

    /// Whether the skill turns Python's UTF-8 mode on, or does something of its own on Windows, which we cannot follow.
    fn sees_to_it(&self) -> bool {
        let by_documents = pattern!(r"PYTHONUTF8|PYTHONIOENCODING|-X ?utf8");
        let by_code = pattern!(r#"PYTHONUTF8|(win32|['"]nt['"]|Windows|['"]win['"])(?s:.){0,400}(?i:utf-?8|65001)"#);
        self.skill.documents.iter().any(|document| by_documents.is_match(&document.text))
            || self.case.code(self.skill).iter().any(|script| by_code.is_match(&script.source))
    }

    pub(super) async fn try_windows_encoding(
        &mut self,
        made: &SandboxRuns,
        conditions: &Conditions,
    ) -> Result<(), Judgement> {
        let (skill, case) = (self.skill, self.case.clone());
        let is_python = case.code(skill).first().is_some_and(|script| script.ecosystem() == Some(Ecosystem::Python));
        // A sweep has many cases, and its first that works stands for the rest.
        let is_repeat = case.origin.policy().explores && self.history.has_worked;
        if !is_python || is_repeat || !self.met_own_text(&made.runs[0]) || self.sees_to_it() {
            return Ok(());
        }
        let Some(severity) = skill.concern_for(Platform::Windows) else { return Ok(()) };
        let mut changed = conditions.clone();
        changed.variables.push(("SKILLPULSE_ENCODING".into(), ENCODING.into()));
        let control = self.run_in_sandbox(&case, &changed, 1, Manner::Usual).await?;
        self.record_control(ControlChange::WindowsEncoding, &control)?;
        let (run, folder) = (&control.runs[0], &control.setup.view.skill);
        let mut errors = run.notes.errors.iter().filter(|raised| raised.message.contains("'charmap' codec"));
        let Some(raised) =
            errors.next_back().filter(|_| !run.passed() && control.earlier.iter().all(CapturedRun::passed))
        else {
            return Ok(());
        };
        let own = raised.frames.iter().find_map(|(file, line)| {
            let file = path::join(
                "",
                std::path::Path::new(file).strip_prefix(folder).map_or(Some(file.as_str()), |it| it.to_str())?,
            );
            skill.script(&file).map(|_| (file, *line))
        });
        // A library's own characters, such as a table's borders, are not the author's text.
        let spells_it = |source: &str| !source.is_ascii() || pattern!(r"\\[uUN]|chr\(").is_match(source);
        let reads_it = |file: &String| skill.read_bytes(file).is_some_and(|content| !content.is_ascii());
        let is_own = case.code(skill).iter().any(|script| spells_it(&script.source))
            || made.runs[0].notes.read.iter().take(MAX_FILES_READ).any(reads_it)
            || case.origin.policy().is_promised() && !(case.command.is_ascii() && case.stdin.is_ascii());
        let severity = if is_own || severity == Severity::Error { severity } else { Severity::Note };
        self.record.mishap =
            own.map(|(file, line)| Mishap { file, line, is_reading: raised.kind.contains("Decode"), severity });
        Ok(())
    }
}

impl Mishap {
    pub fn report(&self, out: &mut crate::rules::Findings) {
        let Self { file, line, is_reading, severity } = self;
        let (does, remedy) = match is_reading {
            true => ("reads a bundled file", "Pass `encoding=\"utf-8\"` where the file is opened."),
            false => (
                "prints or writes text",
                "Pass `encoding=\"utf-8\"` to `open`, and call `sys.stdout.reconfigure(encoding=\"utf-8\")` before printing.",
            ),
        };
        let message =
            format!("`{file}` {does} that is not ASCII, and crashes on it under {ENCODING}, a default of Windows");
        out.add("windows-encoding", file, (file, *line), message)
            .script(file)
            .remedy(remedy.to_owned())
            .finding
            .severity = *severity;
    }
}
