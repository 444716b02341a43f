//! A digest of all that a skill holds.

use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use ring::digest::Context;

use super::inventory::GENERATED;
use super::{Kind, Skill};
use crate::model::{digest, hex, sha256};
use crate::parse::{one_of, path};

/// What skillpulse itself keeps in a library. A skill at a library's root would otherwise change with each scan.
const OUR_OWN: &str =
    "skillpulse-report skillpulse-review.toml skillpulse.lock skillpulse-baseline.json skillpulse-env.json";

/// A larger file is known by its size and its time, so that a copy of it counts as changed.
const MAX_HASHED_BYTES: u64 = 1 << 30;

/// Ready for the content of a file with this mode.
fn hasher(mode: u32) -> Context {
    let mut hash = sha256();
    hash.update(&[u8::from(mode & 0o100 != 0)]);
    hash
}

fn finished(hash: Context) -> [u8; 32] {
    hash.finish().as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// What `file_digest` gives for a file with this mode and content.
pub(super) fn digest_of(mode: u32, content: &[u8]) -> [u8; 32] {
    let mut hash = hasher(mode);
    hash.update(content);
    finished(hash)
}

/// The digest of a regular file's content and execute bit; of nothing, for any other file.
pub fn file_digest(path: &Path) -> [u8; 32] {
    let (mut hash, mut buffer) = (sha256(), [0; 1 << 15]);
    let file = std::fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok();
    if let Some((metadata, mut file)) =
        file.and_then(|file| Some((file.metadata().ok().filter(|found| found.is_file())?, file)))
    {
        hash = hasher(metadata.permissions().mode());
        if metadata.len() > MAX_HASHED_BYTES {
            hash.update(format!("{} {:?}", metadata.len(), metadata.modified()).as_bytes());
        }
        let mut left = if metadata.len() > MAX_HASHED_BYTES { 0 } else { metadata.len() };
        while let Some(length @ 1..) = (left > 0).then(|| file.read(&mut buffer).ok()).flatten() {
            hash.update(&buffer[..length]);
            left = left.saturating_sub(length as u64);
        }
    }
    finished(hash)
}

impl Skill {
    /// Digests of its body and of its description, without its name. One of them usually outlasts a new name.
    pub fn likeness(&self) -> Vec<String> {
        let texts = [self.body().trim(), self.frontmatter.text("description").unwrap_or_default()];
        let unnamed = |text: &str| {
            // Its two ends and its length tell it from others, at a fraction of the cost of all of it.
            let is_named = memchr::memmem::find(text.as_bytes(), self.name.as_bytes()).is_some();
            let without_name = is_named.then(|| text.replace(self.name.as_str(), ""));
            let text = without_name.as_deref().unwrap_or(text).as_bytes();
            let ends = [&text[..text.len().min(512)], &text[text.len().saturating_sub(512)..]];
            digest([ends[0], ends[1], &(text.len() as u64).to_le_bytes()], 10)
        };
        texts.into_iter().filter(|text| !text.is_empty()).map(unnamed).collect()
    }

    /// The same for two skills with the same files, wherever they lie. `out` is the report folder.
    pub fn content_hash(&self, out: &Path) -> String {
        self.hash_without(out, |_| false)
    }

    /// The same, blind to the content of some files.
    pub fn hash_without(&self, out: &Path, is_left_out: impl Fn(&str) -> bool) -> String {
        let (mut hash, dir) = (sha256(), &self.found.dir);
        let out = out.strip_prefix(dir).ok().and_then(Path::to_str).filter(|below| !below.is_empty());
        for file in self.files.iter().filter(|file| file.is_link || file.kind != Kind::Folder) {
            let top = file.path.split('/').next().unwrap_or_default();
            if one_of(top, OUR_OWN) || one_of(top, GENERATED) || out.is_some_and(|out| path::is_below(&file.path, out))
            {
                continue;
            }
            let on_disk = file.on_disk(dir);
            hash.update(&[file.path.as_bytes(), b"\0"].concat());
            if file.is_link {
                hash.update(on_disk.read_link().unwrap_or_default().as_os_str().as_bytes());
            }
            if file.kind == Kind::File
                && !is_left_out(&file.path)
                && (!file.is_link || self.found.place.holds(&on_disk))
            {
                hash.update(file.digest.get_or_init(|| file_digest(&on_disk)));
            }
        }
        hex(&finished(hash), 32)
    }
}
