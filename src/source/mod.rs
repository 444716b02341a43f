//! Skills that are not in a folder yet: a git repository, an npm package, an archive. None of their code runs here.

pub mod git;
pub mod unpack;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::Permissions;
use crate::model::{Source, digest, hex};
use crate::parse::manifest::Requirement;
use crate::parse::{one_of, path, pattern};
use crate::process::Tool;

const TIME_BUDGET: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
#[error("cannot get {given}: {reason}")]
pub struct SourceError {
    given: String,
    reason: String,
}

type Unpack = dyn FnOnce(&Path) -> std::io::Result<()>;

/// A download, before it is unpacked.
struct Packed {
    source: Source,
    name: String,
    unpack: Box<Unpack>,
}

pub fn is_source(given: &Path) -> bool {
    let text = given.to_string_lossy();
    text.starts_with("git:")
        || text.starts_with("npm:")
        || one_of(&path::extension(&text).to_lowercase(), "zip skill") && !given.is_dir()
}

/// An address as it may be stored.
pub fn without_credentials(text: &str) -> String {
    pattern!("(https?://)[^/]*@").replace_all(text, "$1").into_owned()
}

fn source(location: String, resolved: String, publisher: Option<String>) -> Source {
    Source { location: without_credentials(&location), resolved, publisher, folder: String::new() }
}

async fn from_git(text: &str, scratch: &Path) -> Result<Packed, String> {
    // The `@` of `git@host:path` and of `https://user@host/path` starts no ref.
    let path_start = text
        .find("://")
        .map_or_else(|| text.find([':', '/']), |at| text[at + 3..].find('/').map(|slash| at + 3 + slash))
        .unwrap_or(0);
    let (url, reference) = text[path_start..]
        .rfind('@')
        .map_or((text, "HEAD"), |at| (&text[..path_start + at], &text[path_start + at + 1..]));
    let (commit, archive) = git::export(url, reference, scratch).await?;
    let parts: Vec<_> = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).collect();
    let is_hosted = !Path::new(url).exists() && !url.starts_with("file:");
    let publisher =
        parts.get(1).filter(|_| is_hosted).map(|owner| owner.rsplit('@').next().unwrap_or(owner).to_owned());
    let unpack = move |to: &Path| unpack::tar(std::fs::File::open(archive)?, to, 0);
    Ok(Packed {
        source: source(format!("git:{url}"), commit, publisher),
        name: parts[0].into(),
        unpack: Box::new(unpack),
    })
}

async fn from_npm(text: &str, scratch: &Path, cache: &Path, permissions: &Permissions) -> Result<Packed, String> {
    let (name, range) =
        text.rfind('@').filter(|at| *at > 0).map_or((text, "latest"), |at| (&text[..at], &text[at + 1..]));
    let package = Requirement::node(name, range).ok_or("write npm:NAME@VERSION, for a package of a registry")?;
    let npm =
        crate::provision::npm::command(scratch, cache, permissions).map_err(|refusal| refusal.problem.to_string())?;
    let done = npm("pack").args(["--json", &package.spec]).run(TIME_BUDGET).await.map_err(|error| error.to_string())?;
    let answer: serde_json::Value = serde_json::from_str(&done.stdout).unwrap_or_default();
    // Before npm 12 this was a list, and `view` gave no list.
    let packed = answer.get(0).unwrap_or(&answer[name]);
    let (Some(version), Some(file)) = (packed["version"].as_str(), packed["filename"].as_str()) else {
        return Err(format!(
            "npm says: {}. Check the name and the version",
            answer["error"]["summary"].as_str().unwrap_or(done.stderr.trim())
        ));
    };
    let exact = format!("{name}@{version}");
    let viewed = npm("view")
        .args(["--json", &exact])
        .ask()
        .await
        .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok())
        .unwrap_or_default();
    let viewed = viewed.get(0).unwrap_or(&viewed);
    let people = [&viewed["_npmUser"], &viewed["author"], &viewed["maintainers"][0]];
    let publisher = people
        .iter()
        .find_map(|person| person.as_str().or(person["name"].as_str()))
        .map(|person| person.split(" <").next().unwrap_or(person).to_owned());
    let archive = scratch.join(path::file_name(file));
    let unpack = move |to: &Path| unpack::tar(flate2::read::GzDecoder::new(std::fs::File::open(archive)?), to, 1);
    Ok(Packed {
        source: source(format!("npm:{name}"), version.into(), publisher),
        name: path::file_name(name).into(),
        unpack: Box::new(unpack),
    })
}

fn from_archive(file: &Path) -> Result<Packed, String> {
    let bytes = match file.metadata() {
        Ok(found) if !found.is_file() || found.len() > unpack::MAX_BYTES => {
            return Err("it is not a regular file, or is larger than 1 GiB".into());
        }
        _ => std::fs::read(file).map_err(|error| format!("{error}. Check the path"))?,
    };
    let (given, hash) = (file.to_string_lossy(), hex(ring::digest::digest(&ring::digest::SHA256, &bytes).as_ref(), 64));
    let unpack = move |to: &Path| unpack::zip(&bytes, to);
    Ok(Packed {
        source: source(given.to_string(), format!("sha256:{hash}"), None),
        name: path::stem(&given).into(),
        unpack: Box::new(unpack),
    })
}

/// Unpacks beside its place and renames, so that a folder which exists is whole.
fn shelve(packed: Packed, shelf: &Path) -> std::io::Result<(PathBuf, Source)> {
    let home = shelf.join(digest([&packed.source.location, &packed.source.resolved], 12));
    let name = Some(packed.name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("source");
    if !home.join(name).is_dir() {
        let draft = tempfile::Builder::new().prefix(crate::cache::DRAFT).tempdir_in(shelf)?;
        // This marks the end of the library, so that nothing above it counts as the skills' own.
        std::fs::create_dir_all(draft.path().join(name).join(".git"))?;
        (packed.unpack)(&draft.path().join(name).canonicalize()?)?;
        std::fs::rename(draft.path(), &home)
            .or_else(|error| if home.join(name).is_dir() { Ok(()) } else { Err(error) })?;
    }
    crate::cache::touch(&home);
    Ok((home.join(name).canonicalize()?, packed.source))
}

/// The folder, in the cache, that holds what `given` names.
pub async fn fetch(given: &Path, cache: &Path, permissions: &Permissions) -> Result<(PathBuf, Source), SourceError> {
    let (text, shelf) = (given.to_string_lossy(), cache.join("sources"));
    let fetched = async {
        let scratch = std::fs::create_dir_all(&shelf)
            .and_then(|()| tempfile::Builder::new().prefix(crate::cache::DRAFT).tempdir_in(&shelf));
        let scratch = scratch.map_err(|error| {
            format!("the cache cannot be written ({error}). Set SKILLPULSE_CACHE_DIR to a writable folder")
        })?;
        let packed = match text.split_once(':') {
            Some(("git", rest)) => from_git(if rest.starts_with("//") { &text } else { rest }, scratch.path()).await?,
            Some(("npm", rest)) => from_npm(rest, scratch.path(), cache, permissions).await?,
            _ => from_archive(given)?,
        };
        tracing::debug!(source = packed.source.location, resolved = packed.source.resolved, "fetched a source");
        crate::cache::Cache(cache).grew(None);
        shelve(packed, &shelf).map_err(|error| format!("it cannot be unpacked: {error}"))
    };
    fetched.await.map_err(|reason: String| SourceError {
        given: without_credentials(&text),
        reason: without_credentials(&reason),
    })
}

/// Its stdout, or the last thing that it said.
async fn answer(tool: Tool) -> Result<String, String> {
    match tool.run(TIME_BUDGET).await {
        Ok(done) if done.success => Ok(done.stdout),
        Ok(done) => Err(done
            .stderr
            .lines()
            .find(|line| line.starts_with("fatal"))
            .or(done.stderr.lines().last())
            .unwrap_or("it failed")
            .into()),
        Err(error) => Err(format!("it could not be run: {error}")),
    }
}
