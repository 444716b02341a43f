//! What a script does to the world outside it, in any language. Comments, docstrings and printed text are not deeds.

use super::{one_of, path, pattern};
use crate::model::AccessKind;

#[derive(Debug, Clone)]
pub struct Action {
    pub kind: AccessKind,
    pub subject: String,
    pub line: u32,
}

/// Stands for a part that is known only when the script runs.
pub const COMPUTED: &str = "(computed)";
/// A shell's own words, and tools that only pass text along.
const HARMLESS: &str = "echo printf cd pwd exit return set unset export local read shift test [ [[ : . source true false trap wait \
    break continue declare readonly command type exec eval getopts let shopt umask cat grep egrep head tail wc sort uniq cut tr \
    basename dirname date sleep seq ls mkdir touch which realpath readlink mktemp mapfile pushd popd expr";

#[derive(Default)]
pub struct Actions(pub Vec<Action>);

impl Actions {
    pub fn add(&mut self, kind: AccessKind, subject: &str, line: u32) {
        if !self.0.iter().any(|known| known.kind == kind && known.subject == subject) {
            self.0.push(Action { kind, subject: subject.into(), line });
        }
    }

    pub fn program(&mut self, word: &str, line: u32) {
        let name = path::file_name(word.trim_matches(['"', '\'']));
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._+-".contains(c));
        if !one_of(name, HARMLESS) {
            self.add(AccessKind::Program, if is_plain { name } else { COMPUTED }, line);
        }
    }

    /// A line for a shell, with `COMPUTED` for each part that is filled in.
    pub fn shell_line(&mut self, text: &str, line: u32) {
        let commands: Vec<_> = super::command::steps(text).into_iter().flat_map(|step| step.commands).collect();
        commands.iter().for_each(|command| self.program(command.program(), line));
        if text.contains(COMPUTED) {
            self.add(AccessKind::ShellFromInput, commands.first().map_or(COMPUTED, |command| command.program()), line);
        }
        if commands.iter().any(|command| is_downloader(command.program())) {
            text.split([' ', '"', '\'']).for_each(|word| self.address(word, line));
        }
        self.piped_download(text, line);
    }

    pub fn piped_download(&mut self, text: &str, line: u32) {
        let runs_it = pattern!(
            r"\b(curl|wget)\b[^|;\n]*\| *(sudo +(-\S+ +)*)?((ba|z)?sh\b|(python3?|node) *(- *)?($|[;&\n]))|\b((ba|z)?sh|source|eval)( +-c)? +.?[<$]\( *(curl|wget)\b"
        );
        if runs_it.is_match(text) {
            self.add(
                AccessKind::UnverifiedDownload,
                text.split([' ', '"', '\'']).find_map(host_of).unwrap_or(COMPUTED),
                line,
            );
        }
    }

    pub fn address(&mut self, text: &str, line: u32) {
        host_of(text).inspect(|host| self.add(AccessKind::NetworkHost, &host.to_lowercase(), line));
    }

    pub fn credential_file(&mut self, text: &str, line: u32) {
        if (text.starts_with('.') || text.contains("/."))
            && let Some(found) =
                pattern!(r"^\S*?(\.(?:ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials))(?:/\S*)?$").captures(text)
        {
            self.add(AccessKind::Credential, &format!("~/{}", &found[1]), line);
        }
    }

    pub fn write(&mut self, target: &str, line: u32) {
        outside_folder(target).inspect(|folder| self.add(AccessKind::WritesOutside, folder, line));
    }
}

pub fn is_downloader(program: &str) -> bool {
    one_of(path::file_name(program), "curl wget git")
}

/// The host of a text that starts with a web address. An XML namespace is only a name.
pub fn host_of(text: &str) -> Option<&str> {
    let host = pattern!(r"^(?:https?|wss?)://(?:[^/@\s]*@)?([A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9])(?:[:/?(]|$)")
        .captures(text)?
        .get(1)?
        .as_str();
    (host != "www.w3.org" && !host.starts_with("schemas.")).then_some(host)
}

/// The top folder of a path that starts at the root or at the home folder: `/tmp`, `~/.config`.
pub fn outside_folder(target: &str) -> Option<String> {
    let target = target.replace(['"', '\''], "").replace("${HOME}", "~").replace("$HOME", "~");
    let (start, rest) = target.split_once('/').filter(|(start, _)| ["", "~"].contains(start))?;
    let top = rest.split('/').next().filter(|top| !top.is_empty() && !one_of(top, "dev proc"))?;
    Some(format!("{start}/{top}"))
}
