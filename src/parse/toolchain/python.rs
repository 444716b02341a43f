//! Python, with pytest and unittest.

use super::{Code, TestRun, Toolchain, Unsupported, Usage, words};
use crate::parse::command::Launcher;
use crate::parse::manifest::Ecosystem;
use crate::parse::script::Facts;
use crate::parse::{one_of, path, python};

pub struct Python;

impl Toolchain for Python {
    fn name(&self) -> &'static str {
        "Python"
    }

    fn extensions(&self) -> &'static str {
        "py"
    }

    fn interpreters(&self) -> &'static str {
        "python uv"
    }

    fn launcher(&self, name: &str) -> Option<Launcher> {
        one_of(name, "python py $PYTHON ${PYTHON} $PY").then_some(Launcher::Python)
    }

    fn analyse(&self, code: Code) -> Result<Facts, Unsupported> {
        Ok(python::analyse(code.source))
    }

    fn program(&self, code: Code, usage: &Usage) -> Result<Vec<String>, Unsupported> {
        // A script may insist on isolated mode.
        let is_isolated = usage.words.contains(&"-I") || code.source.contains("sys.flags.isolated");
        Ok(words(if is_isolated { "python -I" } else { "python" }))
    }

    fn tests(&self, code: Code, _: &Usage) -> Result<TestRun, Unsupported> {
        let Code { name, source } = code;
        if !source.contains("def test") || path::file_name(name) == "conftest.py" {
            Err(Unsupported::Testing)
        } else if source.contains("TestCase") && !source.contains("pytest") {
            let folder = Some(path::parent(name)).filter(|folder| !folder.is_empty()).unwrap_or(".");
            let line = ["python", "-m", "unittest", "discover", "-s", folder, "-p", path::file_name(name)];
            Ok(TestRun { words: line.map(Into::into).into(), runner: None })
        } else {
            let line = ["python", "-m", "pytest", "-q", "--tb=native", "-p", "no:cacheprovider", name];
            Ok(TestRun { words: line.map(Into::into).into(), runner: Some("pytest") })
        }
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Python)
    }
}
