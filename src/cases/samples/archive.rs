//! Archives of made-up files. They hold no clock's time, so each is the same on every scan.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::File;

pub fn zip(files: &[File]) -> Option<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive.start_file(path, SimpleFileOptions::default()).ok()?;
        archive.write_all(content).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}

pub fn tar(files: &[File]) -> Option<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, &content[..]).ok()?;
    }
    archive.into_inner().ok()
}

pub fn gzip(content: &[u8]) -> Option<Vec<u8>> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(content).ok()?;
    packed.finish().ok()
}
