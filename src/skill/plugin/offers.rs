//! From marketplaces and manifests to the plugins that one host could be asked to install.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::fields;
use super::file::{Effect, File, Flaw};
use crate::config::plugins::{Format, Plugins};
use crate::model::{Host, Severity};
use crate::parse::{path, pattern, text};
use crate::skill::place::Place;

/// One plugin as one host would install it: through an entry of a marketplace, or by its folder.
#[derive(Debug, Clone)]
pub struct Offer {
    pub host: Host,
    pub name: String,
    /// `None` where the entry leads to no folder.
    pub root: Option<PathBuf>,
    pub manifest: Option<Arc<File>>,
    /// The marketplace's file, and the entry's pointer in it.
    pub entry: Option<(Arc<File>, String)>,
    /// Whether the host gets at it only through another host's files.
    pub is_borrowed: bool,
    /// Whether its source is the marketplace's own folder.
    pub shares_root: bool,
    pub flaws: Vec<Flaw>,
    /// The folders in which the host looks for skills.
    pub shelves: Vec<PathBuf>,
    /// Whether the author lists the skills one by one, so that any other is left out on purpose.
    pub is_handpicked: bool,
    pub skills: Vec<PathBuf>,
}

impl Offer {
    /// The objects that may name its parts, as files and pointers.
    pub fn declarations(&self) -> impl Iterator<Item = (&Arc<File>, &str)> {
        let entry = self.entry.iter().map(|(file, pointer)| (file, pointer.as_str()));
        self.manifest.iter().map(|file| (file, "")).chain(entry)
    }

    pub fn version(&self) -> Option<&str> {
        self.declarations().find_map(|(file, pointer)| file.text_at(&format!("{pointer}/version")))
    }

    pub fn marketplace(&self) -> Option<&Arc<File>> {
        self.entry.as_ref().map(|(file, _)| file)
    }

    /// The folder of the report that lists it.
    pub fn home(&self) -> Option<&Path> {
        self.root.as_deref().or(self.marketplace().map(|file| file.folder.as_path()))
    }
}

/// Reads for one host.
pub struct Reader<'a> {
    pub host: Host,
    pub rules: &'static Plugins,
    pub place: &'a Place,
    /// The entries that lead to other repositories, each with its marketplace.
    pub remote: &'a mut Vec<(Arc<File>, String)>,
}

impl Reader<'_> {
    fn first_of(&self, folder: &Path, names: &[String]) -> Option<Arc<File>> {
        names.iter().find_map(|name| File::read(folder, name, self.place))
    }

    fn blank(&self, name: &str) -> Offer {
        Offer {
            host: self.host,
            name: name.into(),
            root: None,
            manifest: None,
            entry: None,
            is_borrowed: false,
            shares_root: false,
            flaws: Vec::new(),
            shelves: Vec::new(),
            is_handpicked: false,
            skills: Vec::new(),
        }
    }

    /// The plugin in `folder`, where that has a manifest for this host or for one that it borrows from.
    pub fn of_folder(&self, folder: &Path) -> Option<Offer> {
        let manifest = self.first_of(folder, &self.rules.manifests)?;
        let name = manifest.text_at("/name").or(folder.file_name()?.to_str()).unwrap_or_default();
        let mut offer = Offer { is_borrowed: manifest.name != self.rules.manifests[0], ..self.blank(name) };
        offer.flaws = self.check_manifest(&manifest);
        Some(Offer { root: Some(folder.into()), manifest: Some(manifest), ..offer })
    }

    /// An installed copy. Its entry, which may list its skills, is in the checkout of its marketplace.
    pub fn of_copy(&self, folder: &Path, entry: Option<&(PathBuf, String)>) -> Offer {
        let name =
            entry.map_or_else(|| path::text_of(folder.file_name().unwrap_or_default()), |(_, name)| name.clone());
        let mut offer =
            self.of_folder(folder).unwrap_or_else(|| Offer { root: Some(folder.into()), ..self.blank(&name) });
        offer.entry = entry.and_then(|(checkout, name)| {
            let file =
                File::read(checkout, self.rules.marketplaces.first()?, &Place::alone(&checkout.canonicalize().ok()?))?;
            let index = file.value["plugins"].as_array()?.iter().position(|entry| entry["name"] == **name)?;
            Some((file, format!("/plugins/{index}")))
        });
        let source = offer.entry.as_ref().and_then(|(file, pointer)| file.text_at(&format!("{pointer}/source")));
        Offer {
            shares_root: source.is_some_and(|source| path::join("", source).is_empty()),
            is_borrowed: false,
            ..offer
        }
    }

    fn check_manifest(&self, manifest: &Arc<File>) -> Vec<Flaw> {
        if let Some(flaw) = manifest.unreadable("bad-manifest", Effect::Refuses, self.rules.takes_bom) {
            return vec![flaw];
        }
        let mut flaws = fields::check(manifest, ("", ""), &self.rules.manifest, Effect::Refuses);
        let about_name = |effect, what: &str| {
            manifest.flaw("bad-manifest", effect, "/name", "name", format!("in `{}`, {what}", manifest.name))
        };
        match (self.rules.format, manifest.text_at("/name")) {
            (Format::Codex, None) => flaws.push(about_name(Effect::LoadsNothing, "there is no `name`")),
            (Format::Gemini, Some(name)) if !pattern!("^[A-Za-z0-9 -]*$").is_match(name) => {
                flaws.push(about_name(Effect::Refuses, "the name has more than letters, digits and hyphens"));
            }
            _ => {}
        }
        flaws
    }

    /// An offer for each entry that is not remote; or one that is refused, where no entry can be read.
    pub fn of_marketplace(&mut self, folder: &Path) -> Vec<Offer> {
        let Some(file) = self.first_of(folder, &self.rules.marketplaces) else { return Vec::new() };
        let (shared, is_borrowed) = (self.check_marketplace(&file), file.name != self.rules.marketplaces[0]);
        let count = file.value["plugins"].as_array().map_or(0, Vec::len);
        let mut offers: Vec<_> = (0..count).filter_map(|index| self.of_entry(&file, index)).collect();
        mark_repeats(&mut offers);
        if offers.is_empty() && !shared.is_empty() {
            let name = file.text_at("/name").unwrap_or(&file.name);
            offers.push(Offer { entry: Some((file.clone(), "/plugins".into())), ..self.blank(name) });
        }
        for offer in &mut offers {
            let has_own_manifest = offer.manifest.as_ref().is_some_and(|own| own.name == self.rules.manifests[0]);
            offer.is_borrowed = is_borrowed && !has_own_manifest;
            offer.flaws.extend(shared.iter().cloned());
        }
        offers
    }

    fn check_marketplace(&self, file: &Arc<File>) -> Vec<Flaw> {
        let effect = Effect::RefusesMarketplace;
        if let Some(flaw) = file.unreadable("bad-manifest", effect, self.rules.takes_bom) {
            return vec![flaw];
        }
        let mut flaws = fields::check(file, ("", ""), &self.rules.marketplace, effect);
        let (name, owner) = (file.text_at("/name").unwrap_or_default(), file.value["owner"].to_string().to_lowercase());
        // The host goes by the repository's address, which a checkout need not tell.
        if let Some(vendor) = self.rules.vendor.as_ref().filter(|vendor| !owner.contains(*vendor)) {
            let poses = pattern!(
                r"(?i)official\W*(anthropic|claude)|(anthropic|claude)\W*official|^(anthropic|claude)\W*(marketplace|plugins)"
            );
            let why = match () {
                () if self.rules.reserved.iter().any(|reserved| reserved == name) || poses.is_match(name) => {
                    Some(format!("is kept for the marketplaces of {vendor}"))
                }
                () => (!name.is_ascii()).then(|| "is not ASCII".into()),
            };
            flaws.extend(why.map(|why| {
                let flaw = file.flaw("bad-manifest", effect, "/name", "name", format!("the name `{name}` {why}"));
                flaw.remedy("Give the marketplace a name of your own, in lower-case ASCII.".to_owned())
            }));
        }
        flaws
    }

    fn of_entry(&mut self, file: &Arc<File>, index: usize) -> Option<Offer> {
        let pointer = format!("/plugins/{index}");
        let name = file.text_at(&format!("{pointer}/name")).map_or_else(|| format!("#{}", index + 1), String::from);
        let mut offer = Offer { entry: Some((file.clone(), pointer.clone())), ..self.blank(&name) };
        offer.flaws = fields::check(file, (&pointer, &name), &self.rules.entry, Effect::Refuses);
        match self.source(file, &pointer, &name, &mut offer.flaws) {
            Some(root) => (offer.shares_root, offer.root) = (root == file.folder, Some(root)),
            None if offer.flaws.is_empty() => {
                self.remote.push((file.clone(), name));
                return None;
            }
            None => return Some(offer),
        }
        offer.manifest = self.first_of(offer.root.as_ref()?, &self.rules.manifests);
        let stray = || self.first_of(offer.root.as_ref()?, self.rules.also_checks.as_slice());
        let flaws = offer.manifest.clone().or_else(stray).map(|manifest| self.check_manifest(&manifest));
        offer.flaws.extend(flaws.into_iter().flatten());
        self.compare(&mut offer, file, &pointer);
        Some(offer)
    }

    /// The entry's folder. `None` with no flaw is a source that is not here to be read.
    fn source(&self, file: &Arc<File>, entry: &str, name: &str, flaws: &mut Vec<Flaw>) -> Option<PathBuf> {
        let (pointer, is_codex) = (format!("{entry}/source"), self.rules.format == Format::Codex);
        let source = file.get(&pointer)?;
        let flaw = |effect, what: String, remedy: String| {
            let fact = format!("the source of `{name}` {what}");
            file.flaw("bad-plugin-path", effect, &pointer, &format!("{name}.source"), fact).remedy(remedy)
        };
        let written = match (source, source["source"].as_str()) {
            (Value::String(written), _) => Ok(written.as_str()),
            (_, Some("local")) if is_codex => source["path"].as_str().ok_or("has no `path`"),
            (_, Some("github")) if !source["repo"].is_string() => Err("has no `repo`"),
            (_, Some("url" | "git-subdir")) if !source["url"].is_string() => Err("has no `url`"),
            (_, Some("local") | None) => Err("is of a kind that the host does not know"),
            _ => return None,
        };
        let usual = "Write a path such as `./plugins/NAME`, from the folder that holds the marketplace's folder.";
        let written = written.map_err(|what| flaws.push(flaw(Effect::Refuses, what.into(), usual.into()))).ok()?;
        let base = file.text_at("/metadata/pluginRoot").filter(|_| !is_codex && !written.starts_with(['.', '/']));
        let below = path::join(base.unwrap_or_default(), written);
        if written == "." {
            let what = "is a bare `.`, for which older releases of Claude Code (2.1.50) refuse the whole marketplace";
            let flaw = flaw(Effect::Harmless, what.into(), "Write `./`.".into());
            flaws.extend((!is_codex).then(|| flaw.at(Severity::Warning)));
        } else if written.split('/').any(|part| part == "..") || path::leaves_root(&below) {
            flaws.push(flaw(Effect::Refuses, format!("is `{written}`, which has `..`"), usual.into()));
            return None;
        } else if !written.starts_with("./") && base.is_none() {
            let is_there = self.place.holds(&file.folder.join(&below));
            let remedy = if is_there { format!("Write `./{below}`.") } else { usual.into() };
            flaws.push(flaw(Effect::Refuses, format!("is `{written}`, which does not start with `./`"), remedy));
            if !is_there {
                return None;
            }
        }
        let folder = file.folder.join(&below);
        match folder.canonicalize().ok().filter(|real| real.is_dir() && real.starts_with(&self.place.boundary)) {
            // A submodule that is not checked out.
            Some(real) if real.read_dir().is_ok_and(|mut entries| entries.next().is_none()) => None,
            Some(real) => Some(real),
            None => {
                let remedy =
                    meant(&file.folder, &below).map_or(usual.into(), |near| format!("Did you mean `./{near}`?"));
                flaws.push(flaw(Effect::Refuses, format!("is `{written}`, where there is no folder"), remedy));
                None
            }
        }
    }

    /// The entry against the plugin's own manifest.
    fn compare(&self, offer: &mut Offer, file: &Arc<File>, entry: &str) {
        let (name, is_codex) = (offer.name.clone(), self.rules.format == Format::Codex);
        let flaw = |rule, effect, key: &str, fact| {
            file.flaw(rule, effect, &format!("{entry}/{key}"), &format!("{name}.{key}"), fact)
        };
        let Some(manifest) = offer.manifest.clone() else {
            if is_codex && file.get(entry).and_then(Value::as_object).is_some_and(|keys| keys.len() <= 2) {
                let fact = format!("`{name}` has no manifest, and its entry only a name and a source");
                offer.flaws.push(flaw("bad-manifest", Effect::Refuses, "source", fact));
            }
            return;
        };
        let differing = |key: &str| {
            file.text_at(&format!("{entry}/{key}"))
                .zip(manifest.value[key].as_str())
                .filter(|(one, other)| one != other && !one.is_empty())
        };
        if let Some((listed, own)) = differing("version") {
            let fact =
                format!("the entry `{name}` announces {listed}, but users get {own}, the version in its manifest");
            let remedy = "Raise both together, or leave the version out of the entry.".to_owned();
            offer
                .flaws
                .push(flaw("version-mismatch", Effect::Harmless, "version", fact).at(Severity::Warning).remedy(remedy));
        }
        if let Some((_, own)) = differing("name").filter(|_| is_codex) {
            let fact = format!("the entry is `{name}`, but its manifest says `{own}`");
            offer.flaws.push(flaw("bad-manifest", Effect::Refuses, "name", fact).remedy("Use one name.".to_owned()));
        }
        let mut parts = ["skills", "commands", "agents", "hooks"].into_iter();
        if let Some(part) = parts.find(|part| file.get(&format!("{entry}/{part}")).is_some())
            && file.get(&format!("{entry}/strict")) == Some(&Value::Bool(false))
            && !is_codex
        {
            let fact =
                format!("the entry `{name}` lists `{part}` with `strict: false`, and the plugin has a manifest too");
            let remedy = "Remove `strict` from the entry, or remove the manifest.".to_owned();
            offer.flaws.push(flaw("bad-manifest", Effect::LoadsNothing, "strict", fact).remedy(remedy));
        }
    }
}

/// Only the first entry of a name can be installed.
fn mark_repeats(offers: &mut [Offer]) {
    let mut first = HashMap::new();
    for offer in offers {
        let Some((file, pointer)) = &offer.entry else { continue };
        let Some(earlier) = first.get(&offer.name) else {
            first.insert(offer.name.clone(), offer.root.clone());
            continue;
        };
        let fact = format!("there are two entries called `{}`", offer.name);
        let flaw = file.flaw("bad-manifest", Effect::Harmless, &format!("{pointer}/name"), &offer.name, fact);
        let severity = if *earlier == offer.root { Severity::Note } else { Severity::Warning };
        offer.flaws.push(flaw.at(severity).remedy("Remove or rename one.".to_owned()));
    }
}

/// What lies beside a path that is not there, under a name much like it.
pub fn meant(root: &Path, below: &str) -> Option<String> {
    let folder = path::parent(below);
    let entries = root.join(folder).read_dir().ok()?.flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let near = text::nearest(path::file_name(below), names.iter().map(String::as_str))?;
    Some(path::join(folder, near)).filter(|near| near != below)
}
