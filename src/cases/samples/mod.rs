//! Small valid files, for commands that name an input which the user would bring.

mod archive;
mod office;
mod pdf;
pub mod world;

use std::sync::LazyLock;

use serde::Deserialize;

pub use self::office::parts as office_parts;
use crate::parse::{one_of, path};

/// A path and its content.
pub type File = (String, Vec<u8>);

#[derive(Deserialize)]
struct Text {
    path: String,
    text: String,
    #[serde(default)]
    always: bool,
}

static TEXTS: LazyLock<Vec<Text>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct All {
        file: Vec<Text>,
    }
    toml::from_str::<All>(include_str!("texts.toml")).expect("valid sample texts").file
});

/// Extensions that are served by the file of the first.
const ALIKE: &[&str] = &[
    "md markdown mdx",
    "txt text rst",
    "yaml yml",
    "jsonl ndjson",
    "ini cfg conf",
    "html htm",
    "css scss",
    "js mjs cjs",
    "tsx jsx",
    "c cpp cc h",
    "fasta fa fna",
    "diff patch",
    "jpg jpeg",
    "tiff tif",
    "ogg opus",
    "mp4 mov m4v",
    "webm mkv",
    "sqlite sqlite3 db",
    "tgz gz",
];

const MEDIA: &[(&str, &[u8])] = &[
    ("png", include_bytes!("media/sample.png")),
    ("jpg", include_bytes!("media/sample.jpg")),
    ("gif", include_bytes!("media/sample.gif")),
    ("webp", include_bytes!("media/sample.webp")),
    ("tiff", include_bytes!("media/sample.tiff")),
    ("mp3", include_bytes!("media/sample.mp3")),
    ("m4a", include_bytes!("media/sample.m4a")),
    ("ogg", include_bytes!("media/sample.ogg")),
    ("mp4", include_bytes!("media/sample.mp4")),
    ("webm", include_bytes!("media/sample.webm")),
    ("sqlite", include_bytes!("media/sample.sqlite")),
];

/// The usual spelling of a type of file.
pub fn usual(extension: &str) -> &str {
    ALIKE.iter().find(|all| one_of(extension, all)).and_then(|all| all.split(' ').next()).unwrap_or(extension)
}

pub fn is_known(extension: &str) -> bool {
    let extension = usual(extension);
    one_of(extension, "pdf docx xlsx pptx wav zip tar tgz tsv")
        || MEDIA.iter().any(|(own, _)| *own == extension)
        || text_of_type(extension).is_some()
}

fn text_of_type(extension: &str) -> Option<&'static Text> {
    TEXTS.iter().find(|own| !extension.is_empty() && path::extension(&own.path) == extension)
}

/// The file that has this very name wherever it is found, such as `package.json`.
pub fn well_known(name: &str) -> Option<Vec<u8>> {
    let is_only_named =
        |own: &&Text| text_of_type(path::extension(&own.path)).is_none_or(|first| first.path != own.path);
    TEXTS.iter().filter(is_only_named).find(|own| own.path == path::file_name(name)).map(|own| own.text.clone().into())
}

/// `None` for a type of file that we cannot make.
pub fn of_type(extension: &str) -> Option<Vec<u8>> {
    match usual(&extension.to_lowercase()) {
        "" => of_type("txt"),
        "pdf" => Some(pdf::file()),
        "wav" => Some(tone()),
        "tsv" => Some(text_of_type("csv")?.text.replace(',', "\t").into()),
        "zip" => archive::zip(&project("", "")),
        "tar" => archive::tar(&project("", "")),
        "tgz" => archive::gzip(&of_type("tar")?),
        office @ ("docx" | "xlsx" | "pptx") => archive::zip(&office::parts(office)),
        other => {
            let media = MEDIA.iter().find(|(own, _)| *own == other).map(|(_, content)| content.to_vec());
            media.or_else(|| Some(text_of_type(other)?.text.clone().into()))
        }
    }
}

/// A workbook of one sheet.
pub fn workbook(rows: &[Vec<String>]) -> Option<Vec<u8>> {
    archive::zip(&office::workbook("Sheet1", rows))
}

pub fn workbook_with_sheet(name: &str) -> Option<Vec<u8>> {
    archive::zip(&office::orders(name))
}

/// A small project in `folder`, with the kinds of file that `source` mentions.
pub fn project(folder: &str, source: &str) -> Vec<File> {
    let is_mentioned = |own: &&Text| match well_known(&own.path) {
        Some(_) => source.contains(&own.path),
        None => ['"', '\''].iter().any(|quote| {
            [quote, &'*'].iter().any(|start| source.contains(&format!("{start}.{}{quote}", path::extension(&own.path))))
        }),
    };
    let name = Some(path::file_name(folder)).filter(|name| !name.is_empty()).unwrap_or("sample-project");
    let file = |own: &Text| (path::join(folder, &own.path), own.text.replace("sample-project", name).into());
    TEXTS.iter().filter(|own| own.always || is_mentioned(own)).map(file).collect()
}

/// Two seconds of 440 Hz, in one channel of 16 bits.
fn tone() -> Vec<u8> {
    const RATE: u32 = 16_000;
    let level = |at: u32| (f64::from(at) * 440.0 * std::f64::consts::TAU / f64::from(RATE)).sin() * 9000.0;
    let sound: Vec<u8> = (0..2 * RATE).flat_map(|at| (level(at) as i16).to_le_bytes()).collect();
    let (length, number) = (sound.len() as u32, u32::to_le_bytes);
    let format = [&number(16)[..], &[1, 0, 1, 0], &number(RATE), &number(2 * RATE), &[2, 0, 16, 0]].concat();
    [b"RIFF", &number(36 + length)[..], b"WAVEfmt ", &format, b"data", &number(length), &sound].concat()
}
