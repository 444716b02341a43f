use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::parse::path;
use crate::run::logs::{self, Logs};
use crate::source::unpack;

fn any_path() -> impl Strategy<Value = String> {
    vec(select(&["a", "b", "..", ".", "", "logs", "link", "outside"][..]), 1..6).prop_map(|parts| parts.join("/"))
}

/// A folder so deep in a temporary one that even a path which escapes it stays in that.
fn nest() -> (tempfile::TempDir, PathBuf) {
    let top = tempfile::tempdir().unwrap();
    let inner = top.path().canonicalize().unwrap().join("1/2/3/4/5/6/7/8/9/inner");
    std::fs::create_dir_all(&inner).and_then(|()| std::fs::create_dir(inner.with_file_name("outside"))).unwrap();
    (top, inner)
}

fn all_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() && !path.is_symlink() { all_below(&path) } else { vec![path] }).collect()
}

proptest! {
    #![proptest_config(super::seeded(400))]

    #[test]
    fn a_joined_path_shows_whether_it_leaves(base in any_path(), rest in any_path()) {
        let (joined, whole) = (path::join(&base, &rest), format!("{base}/{rest}"));
        let mut depths = whole.split('/').scan(0, |depth, part| {
            *depth += match part { ".." => -1, "" | "." => 0, _ => 1 };
            Some(*depth)
        });
        prop_assert_eq!(path::leaves_root(&joined), depths.any(|depth| depth < 0));
        prop_assert_eq!(path::join("", &joined), joined);
    }

    #[test]
    fn logs_stay_in_their_folder(name in any_path(), skill: String, case: String) {
        let (top, out) = nest();
        let logs = Logs::start(&out).unwrap();
        let stored = logs.store(&skill, &case, "run-1.stdout.txt", b"ours").unwrap();
        logs::commit(&out, "report.json").unwrap();
        prop_assert_eq!(logs::read(&out, &stored), Some(b"ours".into()));
        std::os::unix::fs::symlink("../../outside", out.join("logs/link")).unwrap();
        _ = logs.store_at(&format!("logs/{name}"), b"theirs");
        let written = all_below(&top.path().canonicalize().unwrap());
        prop_assert!(written.iter().all(|file| file.starts_with(out.join("logs"))), "{written:?}");
    }

    #[test]
    fn an_archive_writes_and_links_nothing_outside(entries in vec((any_path(), proptest::option::of(any_path())), 1..6)) {
        let ((top, inner), mut archive) = (nest(), tar::Builder::new(Vec::new()));
        for (name, target) in entries {
            let mut header = tar::Header::new_old();
            // The library's own setters would refuse these names. None starts at the machine's root.
            let [name, link] = [&name, target.as_ref().unwrap_or(&name)].map(|text| format!("./{text}"));
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
            header.set_entry_type(if target.is_some() { tar::EntryType::Symlink } else { tar::EntryType::Regular });
            header.set_size(0);
            header.set_mode(0o644);
            header.set_cksum();
            archive.append(&header, std::io::empty()).unwrap();
        }
        let is_unpacked = unpack::tar(&archive.into_inner().unwrap()[..], &inner, 0).is_ok();
        for file in all_below(&top.path().canonicalize().unwrap()) {
            prop_assert!(file.starts_with(&inner), "{file:?}");
            prop_assert!(!is_unpacked || file.canonicalize().map_or(true, |real| real.starts_with(&inner)), "{file:?} leads out");
        }
    }
}
