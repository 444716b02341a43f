//! Languages whose code is not read. Their scripts are started where the machine has the interpreter.

use super::{Code, Language, Toolchain, Unsupported, Usage, shebang, words};
use crate::parse::command::Launcher;
use crate::parse::script::Facts;
use crate::parse::{one_of, path, pattern};

#[derive(Debug, PartialEq, Eq)]
pub struct Foreign {
    name: &'static str,
    extensions: &'static str,
    interpreters: &'static str,
    /// The words that start a file; none where it has to be built.
    program: &'static str,
    /// Endings of another language, whose files may be written for this one.
    borrows: &'static str,
    /// What a program holds and a library lacks, where the language has such a thing.
    main: &'static str,
    /// The flags of its interpreters, in lower case, that a value follows.
    pub(crate) flags_with_value: &'static str,
    /// The word between the interpreter and the script, where the interpreter does other things too.
    pub(crate) verb: &'static str,
    pub(super) is_of_windows: bool,
}

const fn row(
    name: &'static str,
    extensions: &'static str,
    interpreters: &'static str,
    program: &'static str,
) -> Foreign {
    Foreign {
        name,
        extensions,
        interpreters,
        program,
        borrows: "",
        main: "",
        flags_with_value: "",
        verb: "",
        is_of_windows: false,
    }
}

/// A script of which only its `#!` line tells how to start it.
pub static BY_SHEBANG: Foreign = row("an unknown language", "", "", "");

pub static ALL: &[Foreign] = &[
    Foreign { flags_with_value: "-i -r", ..row("Ruby", "rb", "ruby", "ruby") },
    Foreign { flags_with_value: "-i", ..row("Perl", "pl pm", "perl", "perl") },
    row("R", "R r", "Rscript", "Rscript"),
    Foreign { flags_with_value: "-d", ..row("PHP", "php", "php", "php") },
    row("Lua", "lua", "lua luajit", "lua"),
    Foreign { flags_with_value: "-t --threads", ..row("Julia", "jl", "julia", "julia") },
    row("Swift", "swift", "swift", "swift"),
    row("Elixir", "exs", "elixir", "elixir"),
    Foreign { flags_with_value: "-v", ..row("AWK", "awk", "awk gawk", "awk -f") },
    Foreign { flags_with_value: "-l", ..row("AppleScript", "applescript scpt", "osascript", "osascript") },
    Foreign { borrows: "sh", ..row("zsh", "zsh", "zsh", "zsh") },
    Foreign { borrows: "sh", ..row("ksh", "ksh", "ksh", "ksh") },
    Foreign { borrows: "sh", ..row("fish", "fish", "fish", "fish") },
    Foreign { borrows: "js mjs ts mts", verb: "run", ..row("Deno", "", "deno", "deno run --allow-all") },
    Foreign {
        flags_with_value: "-executionpolicy -ep -windowstyle -workingdirectory",
        is_of_windows: true,
        ..row("PowerShell", "ps1 psm1", "pwsh powershell", "pwsh -NoProfile -File")
    },
    Foreign { is_of_windows: true, ..row("Windows batch", "bat cmd", "cmd call", "cmd /c") },
    Foreign { is_of_windows: true, ..row("VBScript", "vbs", "cscript", "cscript") },
    Foreign { main: "func main(", verb: "run", flags_with_value: "-tags", ..row("Go", "go", "go", "go run") },
    Foreign { main: "void main(", flags_with_value: "-cp --source", ..row("Java", "java", "java", "java") },
    row("Kotlin", "kts", "kotlin", "kotlin"),
    Foreign { main: "Main(", ..row("C#", "cs", "", "") },
    Foreign { main: "fn main(", ..row("Rust", "rs", "rust-script", "") },
    Foreign { main: "main(", ..row("C or C++", "c cc cpp", "", "") },
];

impl Foreign {
    /// Whether its interpreter takes a file of this name.
    pub fn runs(&self, file: &str) -> bool {
        one_of(path::extension(file), self.extensions) || one_of(path::extension(file), self.borrows)
    }

    /// Whether the code shows that it only defines things for other code. Text that shows nothing is no library.
    pub fn is_library(&self, code: Code) -> bool {
        if shebang(code.source).is_some() {
            return false;
        } else if one_of(path::extension(code.name), "pm psm1") {
            return true;
        } else if !self.main.is_empty() {
            let declares = pattern!(r"(?m)^(package|namespace|import|using|use|pub|public|fn|#include)\b");
            return !code.source.contains(self.main) && declares.is_match(code.source);
        }
        let defines =
            pattern!(r"^((module|class|def|[Ff]unction|local function|sub|func|struct) |[\w.]+ *(<-|=) *function\b)");
        let is_inert = pattern!(
            r"^(\s|$|#|--|//|/\*|<\?php|(require\w*|use|import|library|package|namespace|local|return)\b|[A-Z_]+ *=|(end|[{}]|1;)\s*$)"
        );
        code.source.lines().any(|line| defines.is_match(line))
            && code.source.lines().all(|line| defines.is_match(line) || is_inert.is_match(line))
    }
}

impl Toolchain for Foreign {
    fn name(&self) -> &'static str {
        self.name
    }

    fn extensions(&self) -> &'static str {
        self.extensions
    }

    fn interpreters(&self) -> &'static str {
        self.interpreters
    }

    fn launcher(&self, name: &str) -> Option<Launcher> {
        one_of(name, self.interpreters).then(|| ALL.iter().find(|row| *row == self).map(Launcher::Other))?
    }

    fn analyse(&self, _: Code) -> Result<Facts, Unsupported> {
        Err(Unsupported::Reading)
    }

    fn program(&self, code: Code, _: &Usage) -> Result<Vec<String>, Unsupported> {
        let is_own = matches!(Language::of_shebang(code.source), Some(Language::Other(named)) if named == self);
        match shebang(code.source).as_deref() {
            // Its flags count: Perl refuses `-T` in the file unless it was started with it.
            Some([program, flags @ ..]) if is_own => {
                Ok([path::file_name(program)].iter().chain(flags).map(|word| word.to_string()).collect())
            }
            _ if self.program.is_empty() => Err(Unsupported::Starting),
            _ => Ok(words(self.program)),
        }
    }
}
