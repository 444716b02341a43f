//! Unpacks an archive of a stranger's: within caps, and never outside its folder.

use std::fs;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

pub const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 200_000;

struct Unpacker<'a> {
    top: &'a Path,
    bytes_left: u64,
    entries_left: usize,
    /// Made last, so that nothing is written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Unpacker<'a> {
    fn new(top: &'a Path) -> Self {
        Self { top, bytes_left: MAX_BYTES, entries_left: MAX_ENTRIES, links: Vec::new() }
    }

    /// Where an entry goes, without its first `strip` folders; `None` for one that is passed over.
    fn place(&mut self, name: &Path, strip: usize) -> io::Result<Option<PathBuf>> {
        self.entries_left = self
            .entries_left
            .checked_sub(1)
            .ok_or_else(|| io::Error::other(format!("it has over {MAX_ENTRIES} entries")))?;
        let parts: Vec<_> = name.components().filter(|part| *part != Component::CurDir).collect();
        if !parts.iter().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other(format!(
                "the entry `{}` would be written outside the archive's folder",
                name.display()
            )));
        }
        let is_wanted = parts.len() > strip
            && parts.iter().all(|part| part.as_os_str() != ".git" && part.as_os_str() != "__MACOSX");
        Ok(is_wanted.then(|| self.top.join(parts[strip..].iter().collect::<PathBuf>())))
    }

    fn file(&mut self, path: &Path, content: impl Read, mode: u32) -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(self.top))?;
        let mut file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(if mode & 0o100 == 0 { 0o644 } else { 0o755 })
            .open(path)?;
        let written = io::copy(&mut content.take(self.bytes_left + 1), &mut file)?;
        self.bytes_left =
            self.bytes_left.checked_sub(written).ok_or_else(|| io::Error::other("it unpacks to more than 1 GiB"))?;
        Ok(())
    }

    /// A link that would lead out is made to lead nowhere, which the rules then report.
    fn finish(self) -> io::Result<()> {
        for (link, _) in &self.links {
            fs::create_dir_all(link.parent().unwrap_or(self.top))?;
        }
        let made: Vec<_> = self.links.iter().filter(|(link, target)| symlink(target, link).is_ok()).collect();
        for (link, target) in made {
            let from =
                link.parent().and_then(|folder| folder.strip_prefix(self.top).ok()).unwrap_or(link).to_string_lossy();
            let climbs_out = target.is_absolute()
                || crate::parse::path::leaves_root(&crate::parse::path::join(&from, &target.to_string_lossy()));
            if climbs_out || link.canonicalize().is_ok_and(|real| !real.starts_with(self.top)) {
                fs::remove_file(link)?;
                symlink("(a place outside the archive)", link)?;
            }
        }
        Ok(())
    }
}

/// `top` is a canonical path.
pub fn tar(stream: impl Read, top: &Path, strip: usize) -> io::Result<()> {
    let mut unpacker = Unpacker::new(top);
    for entry in tar::Archive::new(stream.take(2 * MAX_BYTES)).entries()? {
        let entry = entry?;
        let Some(path) = unpacker.place(&entry.path()?, strip)? else { continue };
        let (kind, mode) = (entry.header().entry_type(), entry.header().mode().unwrap_or(0));
        match entry.link_name()?.filter(|_| kind.is_symlink()) {
            Some(target) => unpacker.links.push((path, target.into_owned())),
            None if kind.is_dir() => fs::create_dir_all(path)?,
            None if kind.is_file() => unpacker.file(&path, entry, mode)?,
            None => {}
        }
    }
    unpacker.finish()
}

/// `top` is a canonical path.
pub fn zip(bytes: &[u8], top: &Path) -> io::Result<()> {
    let (mut unpacker, mut archive) = (Unpacker::new(top), zip::ZipArchive::new(Cursor::new(bytes))?);
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        // Windows writes backslashes, and on a Chinese system GBK.
        let name = String::from_utf8(entry.name_raw().into())
            .unwrap_or_else(|_| encoding_rs::GBK.decode(entry.name_raw()).0.into())
            .replace('\\', "/");
        let (Some(path), mode) = (unpacker.place(Path::new(&name), 0)?, entry.unix_mode().unwrap_or(0)) else {
            continue;
        };
        match () {
            () if name.ends_with('/') => fs::create_dir_all(path)?,
            () if entry.is_symlink() => unpacker.links.push((path, io::read_to_string(entry.take(4096))?.into())),
            () => unpacker.file(&path, entry, mode)?,
        }
    }
    unpacker.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caps_count_what_is_written_and_not_what_is_declared() {
        let folder = tempfile::tempdir().unwrap();
        let mut unpacker = Unpacker { bytes_left: 10, entries_left: 1, ..Unpacker::new(folder.path()) };
        let path = unpacker.place(Path::new("a"), 0).unwrap().unwrap();
        assert!(unpacker.file(&path, io::repeat(0), 0).is_err() && unpacker.place(Path::new("b"), 0).is_err());
        assert_eq!(path.metadata().unwrap().len(), 11);
    }
}
