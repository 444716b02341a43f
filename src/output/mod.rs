//! Judges what a case produced: by its `expect`, which can fail it, and by its profile, which only scores it.

pub mod calls;
mod code;
pub mod limits;
mod picture;
pub mod schema;
pub mod shape;
mod structure;

use std::borrow::Cow;

use crate::config::health::{Expect, ExpectedFile, ExpectedRequest};
use crate::config::profile::{Profile, Profiles, Structure};
use crate::model::{Check, OutputCheck, Request, Shortfall, shortened};
use crate::sandbox::TOO_LARGE;

/// What one run produced.
#[derive(Debug, Default, Clone, Copy)]
pub struct Product<'a> {
    pub stdout: &'a [u8],
    /// Only `expect.stderr` looks at it.
    pub stderr: &'a [u8],
    /// The files that it made, and those that its case expects, by path.
    pub files: &'a [(String, Vec<u8>)],
    pub requests: &'a [Request],
}

/// The words that stand for a file which was too large are not the skill's, and must meet no check.
fn text_of(piece: &[u8]) -> Cow<'_, str> {
    if piece == TOO_LARGE { "".into() } else { String::from_utf8_lossy(piece) }
}

impl<'a> Product<'a> {
    /// Each piece with its file name, "" for stdout.
    fn pieces(self) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        std::iter::once(("", self.stdout))
            .chain(self.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())))
    }

    fn texts(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.pieces().map(|(_, bytes)| text_of(bytes))
    }

    pub fn is_empty(self) -> bool {
        self.pieces().all(|(_, bytes)| bytes.trim_ascii().is_empty()) && self.requests.is_empty()
    }

    fn selects(self, selector: &str) -> bool {
        self.texts().any(|text| structure::selects(&text, selector))
    }
}

/// The first expectation that the product breaks. The exit code is judged apart.
pub fn broken_expectation(expect: &Expect, schema: Option<&serde_json::Value>, product: Product) -> Option<Shortfall> {
    let [stdout, stderr] = [product.stdout, product.stderr].map(String::from_utf8_lossy);
    let has_file = |name: &String| product.files.iter().any(|(path, _)| path == name);
    let matches = |source: &str, text: &str| regex::Regex::new(source).is_ok_and(|pattern| pattern.is_match(text));
    let is_written = |wanted: &ExpectedFile| {
        let holds = |content: &[u8]| wanted.contains.as_ref().is_none_or(|text| text_of(content).contains(text));
        product.files.iter().any(|(path, content)| wanted.is_at(path) && holds(content))
    };
    let was_requested = |wanted: &&ExpectedRequest| {
        product.requests.iter().any(|request| {
            request.url.starts_with(&wanted.url)
                && wanted.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
                && wanted.body_contains.as_ref().is_none_or(|text| request.body.contains(text))
        })
    };
    let first = |check, list: &[String], breaks: &dyn Fn(&String) -> bool| {
        list.iter().find(|item| breaks(item)).map(|item| Shortfall::unmet(check, item, None))
    };
    first(Check::Contains, &expect.contains, &|text| !stdout.contains(text))
        .or_else(|| first(Check::NotContains, &expect.not_contains, &|text| stdout.contains(text)))
        .or_else(|| first(Check::Matches, &expect.matches, &|source| !matches(source, &stdout)))
        .or_else(|| first(Check::NotMatches, &expect.not_matches, &|source| matches(source, &stdout)))
        .or_else(|| first(Check::StderrContains, &expect.stderr.contains, &|text| !stderr.contains(text)))
        .or_else(|| first(Check::StderrNotContains, &expect.stderr.not_contains, &|text| stderr.contains(text)))
        .or_else(|| first(Check::StderrMatches, &expect.stderr.matches, &|source| !matches(source, &stderr)))
        .or_else(|| first(Check::StderrNotMatches, &expect.stderr.not_matches, &|source| matches(source, &stderr)))
        .or_else(|| {
            let wanted = expect.writes.iter().find(|wanted| !is_written(wanted))?;
            Some(Shortfall::unmet(Check::Writes, &wanted.path, wanted.contains.clone()))
        })
        .or_else(|| first(Check::Files, &expect.files, &|name| !has_file(name)))
        .or_else(|| first(Check::Select, &expect.select, &|css| !product.selects(css)))
        .or_else(|| {
            let wanted = expect.requests.iter().find(|wanted| !was_requested(wanted))?;
            Some(Shortfall::unmet(Check::Requests, &wanted.url, None))
        })
        .or_else(|| strict(schema?, product).err().map(|flaw| Shortfall::unmet(Check::JsonSchema, "", Some(flaw))))
}

/// Strict mode: stdout as a whole, or else one of the JSON files, must fit the schema.
fn strict(schema: &serde_json::Value, product: Product) -> Result<(), String> {
    let pieces = product.pieces().filter(|(name, _)| name.is_empty() || name.ends_with(".json"));
    let documents: Vec<_> = pieces.filter_map(|(_, bytes)| serde_json::from_slice(bytes).ok()).collect();
    let verdicts = documents.iter().map(|document| schema::check(schema, document));
    verdicts.reduce(Result::or).unwrap_or(Err("the output as a whole is not JSON, which strict mode requires".into()))
}

pub fn is_error_report(profile: &Profile, stdout: &str) -> bool {
    profile.error_patterns.iter().any(|pattern| pattern.is_match(stdout))
}

/// Scores a product by a profile: 0 where it is unusable, or else the share of the profile's checks that hold.
pub fn judge(profile: &Profile, product: Product) -> OutputCheck {
    let verdict = |score: usize, problems| OutputCheck { profile: profile.name.clone(), score: score as u8, problems };
    let stdout = String::from_utf8_lossy(product.stdout);
    if product.is_empty() {
        return verdict(0, vec!["the output is empty".into()]);
    } else if is_error_report(profile, &stdout) {
        return verdict(0, vec![format!("the output is an error report: {}", shortened(stdout.trim(), 120))]);
    }
    let text = product.texts().collect::<Vec<_>>().join("\n");
    let lower = text.to_lowercase();
    let holds = |held: bool, problem: String| if held { Ok(()) } else { Err(problem) };
    let mut checks = Vec::new();
    checks.extend(profile.structure.map(|wanted| find_structure(wanted, product)));
    checks.extend(profile.json_schema.as_ref().map(|schema| strict(schema, product)));
    for section in &profile.sections {
        let found = section.any.iter().any(|word| starts_a_word(&lower, &word.to_lowercase()));
        checks.push(holds(found, format!("there is no {} (looked for {})", section.name, section.any.join(", "))));
    }
    checks.extend(profile.select.iter().map(|css| holds(product.selects(css), format!("nothing matches `{css}`"))));
    checks.extend(profile.contains.iter().map(|part| holds(text.contains(part), format!("`{part}` is missing"))));
    checks.extend(profile.not_contains.iter().map(|part| holds(!text.contains(part), format!("`{part}` is there"))));
    if product.stdout.len() > profile.max_bytes {
        checks.extend([Ok(()), Err(format!("stdout is over {} bytes", profile.max_bytes))]);
    }
    let problems: Vec<_> = checks.iter().filter_map(|check| check.clone().err()).collect();
    verdict((100 * (checks.len() - problems.len())).checked_div(checks.len()).unwrap_or(100), problems)
}

/// "turn" is in "turning point", but not in "return".
fn starts_a_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| !word.is_ascii() || !text[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
}

/// Loose mode: any one piece may hold the structure.
fn find_structure(wanted: Structure, product: Product) -> Result<(), String> {
    let verdicts = product.pieces().map(|(name, bytes)| structure::find(wanted, name, bytes));
    let flawed = verdicts.flatten().reduce(if wanted == Structure::Code { Result::and } else { Result::or });
    flawed.unwrap_or_else(|| Err(format!("no {wanted} was found in stdout or in the files written")))
}

impl Profiles {
    /// Why a profile must not judge: it cannot be read, or it fails its own samples.
    pub fn flaw(&self, name: &str) -> Option<String> {
        self.get(name)?.as_ref().map_or_else(
            |error| Some(error.clone()),
            |profile| profile.flaw.get_or_init(|| misjudged_sample(profile)).clone(),
        )
    }
}

/// What is wrong with a profile by its own samples.
fn misjudged_sample(profile: &Profile) -> Option<String> {
    let problems =
        |sample: &String| judge(profile, Product { stdout: sample.as_bytes(), ..Product::default() }).problems;
    let bad_schema = profile.json_schema.as_ref().and_then(|document| schema::compile(document).err());
    let too_strict = || {
        profile
            .good
            .iter()
            .flat_map(problems)
            .next()
            .map(|problem| format!("too strict for its good sample: {problem}"))
    };
    let too_lax =
        || profile.bad.iter().any(|bad| problems(bad).is_empty()).then(|| "too lax: it accepts its bad sample".into());
    bad_schema.or_else(too_strict).or_else(too_lax)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(profile: &str, stdout: &str) -> u8 {
        let profiles = Profiles::new(&Default::default());
        judge(
            profiles.get(profile).unwrap().as_ref().unwrap(),
            Product { stdout: stdout.as_bytes(), ..Product::default() },
        )
        .score
    }

    #[test]
    fn every_shipped_profile_tells_its_samples_apart() {
        for (name, profile) in Profiles::new(&Default::default()).iter() {
            let profile = profile.as_ref().unwrap();
            assert!(profile.good.is_some() && profile.bad.is_some(), "{name}");
            assert_eq!(misjudged_sample(profile), None, "{name}");
        }
    }

    #[test]
    fn outputs_score_by_structure_alone() {
        for (profile, stdout, expected) in [
            ("generic", " \n", 0),
            ("generic", "TODO: um, like, whatever", 100),
            ("generic", "{\"error\": null, \"rows\": 2}", 100),
            ("generic", &"x".repeat(1_000_001), 50),
            ("story", "Characters: two. Scene: a pier. Conflict: a debt. They return.", 75),
            ("json", "Result:\n```json\n{\"a\": [1]}\n```\nDone.", 100),
            ("json", "[1] starting\nfailed", 0),
            ("svg", "{\"chart\": {\"markup\": \"<svg viewBox=\\\"0 0 1 1\\\"><path d=\\\"M0 0\\\"/></svg>\"}}", 100),
            ("svg", "<svg><rect></svg>", 0),
            ("code", "const a = (b) => b + 1;\nconsole.log(a(1));", 100),
            ("code", "Sorry, I could not write that.", 0),
            ("code", "done", 0),
            ("code", "```rust\nfn main() { println!(\"hi\"); }\n```", 100),
            ("mermaid", "erDiagram\n  A ||--o{ B : has", 100),
        ] {
            assert_eq!(score(profile, stdout), expected, "{profile}: {}", shortened(stdout, 60));
        }
    }
}
