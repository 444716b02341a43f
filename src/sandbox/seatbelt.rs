//! macOS's `sandbox-exec`. It denies all that its profile does not allow, and of two rules the later one holds.

use std::path::{Path, PathBuf};

use super::view::{DEVICES, View};
use crate::process::warden::{Blocked, Warden};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// No rule speaks of the network, so every socket is denied. Of the kernel's values it reads, as Chromium does, only those about
/// the hardware and the release: `kern.proc*` would show other processes' arguments and variables.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem file-read-metadata)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax") (sysctl-name "kern.hostname") (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version") (sysctl-name "sysctl.proc_cputype") (sysctl-name "vm.loadavg"))
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
"#;

pub struct Seatbelt {
    words: Vec<String>,
}

impl Seatbelt {
    /// Paths are passed as parameters, so that no name in a scanned tree can be read as a rule.
    pub fn new(view: &View) -> Self {
        let (mut profile, mut words) = (BASE.to_owned(), vec![PROGRAM.to_owned()]);
        let mut rule = |action: &str, path: &Path| {
            let name = format!("P{}", words.len());
            profile += &format!("({action} (subpath (param \"{name}\")))\n");
            words.push(format!("-D{name}={}", path.canonicalize().unwrap_or(path.into()).display()));
        };
        let readable = view.readable().into_iter().map(|path| (path, "allow file-read*"));
        let mut reading: Vec<(PathBuf, _)> =
            readable.chain(view.hidden.iter().map(|path| (path.clone(), "deny file-read-data"))).collect();
        // An environment in the cache may lie below a folder that is hidden.
        reading.sort_by_key(|(path, _)| path.components().count());
        reading.iter().for_each(|(path, action)| rule(action, path));
        DEVICES.iter().for_each(|device| rule("allow file-read* file-write-data", Path::new(device)));
        view.scratch.iter().for_each(|scratch| rule("allow file-read* file-write*", scratch));
        words.extend(["-p".into(), profile]);
        Self { words }
    }
}

impl Warden for Seatbelt {
    fn launcher(&self) -> &[String] {
        &self.words
    }

    fn take_blocked(&mut self) -> Blocked {
        Blocked { is_blind: true, ..Blocked::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Backend;

    #[test]
    fn a_hidden_path_follows_its_library_and_no_path_enters_the_profile() {
        let folder = tempfile::Builder::new().prefix("li\"b").tempdir().unwrap();
        let library = &folder.path().canonicalize().unwrap();
        let mut view = View::new(Backend::Seatbelt, &library.join("skill"), "case", Some(Path::new("/scratch")));
        view.show_library(library, &[library.join(".env")]);
        let seatbelt = Seatbelt::new(&view);
        let (profile, words) = seatbelt.launcher().split_last().unwrap();
        let rule_of = |path: &str| {
            let name =
                words.iter().find_map(|word| word.strip_suffix(&format!("={path}"))?.strip_prefix("-D")).unwrap();
            profile.lines().enumerate().find(|(_, line)| line.contains(&format!("\"{name}\""))).unwrap()
        };
        let [shown, hidden, own] =
            [library, &library.join(".env"), Path::new("/scratch")].map(|path| rule_of(path.to_str().unwrap()));
        assert!(
            shown.0 < hidden.0
                && hidden.1.starts_with("(deny")
                && own.1.contains("file-write*")
                && !shown.1.contains("write")
        );
        assert!(!profile.contains("li\"b") && !profile.contains("network"));
        assert!(
            !profile.contains("kern.proc")
                && profile.matches("sysctl-read\n  (sysctl-name").count() == profile.matches("sysctl-read").count()
        );
    }
}
