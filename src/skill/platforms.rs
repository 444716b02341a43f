//! The operating systems that a skill is for, and the programs that it says it needs.

use serde_json::Value;

use super::Skill;
use crate::config::platforms;
use crate::model::{Platform, Severity};
use crate::parse::pattern;

/// What a skill says of the machines that it runs on.
#[derive(Debug, Default)]
pub struct Stated {
    /// The platforms that it says it works on.
    pub claimed: Vec<Platform>,
    /// Those that it says it is not for, outright or by naming others.
    pub excluded: Vec<Platform>,
    /// It needs one at least of each group.
    pub programs: Vec<Vec<String>>,
    pub compatibility: String,
}

pub fn named_in(text: &str) -> Vec<Platform> {
    let names = pattern!(
        r"(?i-u)\b(?:(mac ?os|darwin|os ?x|mac|apple silicon)|(linux|ubuntu|debian|wsl2?)|(win32)|(unix|posix))\b|\b(?-i:(Windows|windows[,.;)/]|^windows$))"
    );
    let platforms = |found: regex::Captures| match (1..=5).find(|group| found.get(*group).is_some()) {
        Some(1) => vec![Platform::Macos],
        Some(2) => vec![Platform::Linux],
        Some(4) => vec![Platform::Linux, Platform::Macos],
        _ => vec![Platform::Windows],
    };
    let mut all: Vec<_> = names.captures_iter(text).flat_map(platforms).collect();
    all.sort();
    all.dedup();
    all
}

fn texts(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(String::from).collect()
}

impl Stated {
    fn read(skill: &Skill) -> Self {
        let (frontmatter, mut this) = (&skill.frontmatter, Self::default());
        let metadata = frontmatter.get("metadata").cloned().unwrap_or_default();
        // `clawdbot` is the key's former name. The host no longer reads it, but it is still the author's word.
        let own = ["openclaw", "clawdbot"].iter().find_map(|key| metadata.get(key)).cloned().unwrap_or_default();
        this.programs.extend(texts(&own["requires"]["bins"]).into_iter().map(|program| vec![program]));
        this.programs.extend(Some(texts(&own["requires"]["anyBins"])).filter(|any| !any.is_empty()));
        let lists = [Some(&own["os"]), frontmatter.get("platforms"), frontmatter.get("os"), metadata.get("os")];
        this.claimed = lists.into_iter().flatten().flat_map(texts).flat_map(|name| named_in(&name)).collect();

        this.compatibility = frontmatter.text("compatibility").unwrap_or_default().into();
        let denies = pattern!(r"(?i)\b(not|no|unsupported|untested|except)\b|n't|不支持");
        let remarks = pattern!(
            r"(?i)^\W*(on|for|under|if)\b|optional|also|recommend|tested|install|brew|\bapt\b|\buse\b|\bvia\b"
        );
        for clause in pattern!(r"[;()]|\. |, but").split(&this.compatibility) {
            if denies.is_match(clause) {
                this.excluded.extend(named_in(clause));
            } else if !remarks.is_match(clause) {
                this.claimed.extend(named_in(clause));
            }
        }
        if this.claimed.is_empty() {
            let only = pattern!(
                r"(?i)\b(macos|linux|windows)[ -]only\b|\b(?:only (?:works |runs )?(?:on|for)|requires) (macos|linux|windows)\b"
            );
            let said = only.find_iter(frontmatter.text("description").unwrap_or_default());
            this.claimed.extend(said.flat_map(|found| named_in(found.as_str())));
        }
        let others = Platform::ALL.iter().filter(|other| !this.claimed.is_empty() && !this.claimed.contains(other));
        this.excluded.extend(others.collect::<Vec<_>>());
        this
    }
}

impl Skill {
    pub fn stated(&self) -> &Stated {
        self.stated.get_or_init(|| Stated::read(self))
    }

    /// Whether its own text says so, or a README of it, of its plugin or of its repository.
    pub fn is_told(&self, words: &regex::Regex) -> bool {
        let (dir, place) = (&self.found.dir, &self.found.place);
        let files = std::iter::once(dir.as_path()).chain(place.above(dir)).map(|folder| folder.join("README.md"));
        let mut readmes = files.filter(|file| place.holds(file)).filter_map(|file| super::read_text(&file).ok());
        self.documents.iter().any(|document| words.is_match(&document.text))
            || readmes.any(|(text, _)| words.is_match(&text))
    }

    /// The severity of what fails only on `platform`; `None` where that is of no concern.
    pub fn concern_for(&self, platform: Platform) -> Option<Severity> {
        let (stated, asked) = (self.stated(), &self.asked_platforms);
        // One whose name or description is about one system, or that says so in its text, is written for that one.
        let is_for_another = || {
            let about =
                named_in(&format!("{} {}", self.name, self.frontmatter.text("description").unwrap_or_default()));
            let only =
                pattern!(r"(?i)\b(macos|linux|windows)[ -]only\b|\bonly (works|runs) on (macos|linux|windows)\b");
            let about = only.find(self.body()).map_or(about, |said| named_in(said.as_str()));
            // No Mac has such a device.
            let needs_device =
                || platform == Platform::Macos && platforms::get().signs.device.is_match(&self.entry().text);
            !about.contains(&platform) && (!about.is_empty() || needs_device())
        };
        match () {
            () if stated.excluded.contains(&platform) || !asked.is_empty() && !asked.contains(&platform) => None,
            () if stated.claimed.contains(&platform) => Some(Severity::Error),
            () if is_for_another() => None,
            () => Some(if asked.is_empty() { Severity::Warning } else { Severity::Error }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_no_platform() {
        assert_eq!(named_in("context windows and machine learning"), []);
        assert_eq!(named_in("windows"), [Platform::Windows]);
        assert_eq!(named_in("macOS or Ubuntu, not Windows"), Platform::ALL);
    }
}
