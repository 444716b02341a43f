//! Finds the release that took a name away, by installing its package as the index had it at earlier dates.

use std::collections::BTreeMap;

use super::ExampleRunner;
use super::answer::Absence;
use crate::model::{InstallProblem, digest};
use crate::parse::manifest::{Ecosystem, Requirement};
use crate::parse::text::nearest;
use crate::provision::{Purpose, Wish};
use crate::run::environment::Conditions;
use crate::wording::examples::{Fault, Past};

/// The most dates that are tried for one package, and the most packages of one check.
const MAX_DATES: usize = 7;
const MAX_PACKAGES: usize = 3;
/// How many quarters back the search looks, in turn, before it narrows down.
const STRIDES: [i32; 4] = [4, 10, 18, 30];

type Name<'a> = (&'a str, Option<&'a str>);

/// A release, and whether it has each name.
type Sighting = (String, Vec<Option<bool>>);

/// Quarters count from the year 0, so that the same dates, and their cached environments, serve for months.
fn date_of(quarter: i32) -> String {
    format!("{}-{:02}-01T00:00:00Z", quarter / 4, quarter % 4 * 3 + 1)
}

/// What the releases show of one name. `seen` is in the order of time, and ends with today's.
fn past_of(seen: &[&Sighting], name: usize, went_far: bool) -> Past {
    let with = |wanted| move |(_, has): &&&Sighting| has.get(name).copied().flatten() == Some(wanted);
    let Some(last) = seen.iter().rposition(|sighting| with(true)(&sighting)) else {
        let oldest = seen.iter().find(with(false)).filter(|(oldest, _)| *oldest != seen[seen.len() - 1].0);
        return match oldest.map(|(oldest, _)| oldest.clone()) {
            Some(since) if went_far && since == seen[0].0 => Past::Never { since },
            Some(since) => Past::NotSince { since },
            None => Past::Unknown,
        };
    };
    let gone = seen[last..].iter().find(with(false));
    gone.map_or(Past::Unknown, |(gone, _)| Past::Removed { last: seen[last].0.clone(), gone: gone.clone() })
}

/// The next quarter to try: further back while a name has not been seen, then between where one was and was not.
fn next_quarter(tried: &BTreeMap<i32, Option<Sighting>>, now: i32, names: usize) -> Option<i32> {
    let seen: Vec<_> = tried.iter().filter_map(|(quarter, sighting)| Some((*quarter, sighting.as_ref()?))).collect();
    let last_with = |name: usize| seen.iter().rposition(|(_, (_, has))| has.get(name) == Some(&Some(true)));
    let has_ended = tried.values().next().is_some_and(Option::is_none);
    let further = STRIDES.iter().map(|back| now - back).find(|quarter| !tried.contains_key(quarter));
    let between = (0..names).filter_map(last_with).find_map(|at| {
        let middle = (seen[at].0 + seen.get(at + 1)?.0) / 2;
        (!tried.contains_key(&middle)).then_some(middle)
    });
    further.filter(|_| !has_ended && (0..names).any(|name| last_with(name).is_none())).or(between)
}

impl ExampleRunner<'_> {
    /// Each fault that stands, with its unit.
    pub(super) async fn with_history(&self, absences: &[Absence], conditions: &Conditions) -> Vec<(usize, Fault)> {
        let mut by_package = BTreeMap::<&str, Vec<&Absence>>::new();
        absences.iter().for_each(|absence| by_package.entry(&absence.package).or_default().push(absence));
        let (releases, mut faults) = (conditions.environment.releases(), Vec::new());
        for (turn, (package, absences)) in by_package.into_iter().enumerate() {
            let python = conditions
                .environment
                .python
                .as_ref()
                .map(|(_, python)| format!("{}.{}", python.version.0, python.version.1));
            let Some(version) = (if package.is_empty() { python } else { releases.get(package).cloned() }) else {
                continue;
            };
            let mut names: Vec<Name> = absences.iter().map(|it| (it.name.as_str(), it.keyword.as_deref())).collect();
            names.sort();
            names.dedup();
            let pasts = match Requirement::named(self.check.ecosystem, package) {
                None => self.in_other_pythons(&names, &version).await,
                Some(package) if turn < MAX_PACKAGES => self.cached_search(&package, &version, &names).await,
                Some(_) => Vec::new(),
            };
            for absence in absences {
                let at = names.binary_search(&(&absence.name, absence.keyword.as_deref())).ok();
                let past = at
                    .and_then(|at| pasts.get(at))
                    .filter(|_| absence.complaint.is_none())
                    .cloned()
                    .unwrap_or(Past::Unknown);
                faults.extend(fault_of(absence, &version, past).map(|fault| (absence.unit, fault)));
            }
        }
        faults
    }

    /// `None` where nothing could be told.
    async fn probe(&self, wish: Wish, names: &[Name<'_>]) -> Option<(Conditions, Vec<Option<bool>>)> {
        let case = self.check.probe(&self.work.skill, wish.packages.first(), names);
        let conditions = self.runner.install(wish).await.ok()?;
        let answer = self.ask(&case, &conditions).await.ok()?.answer?;
        answer.probes.iter().any(Option::is_some).then_some((conditions, answer.probes))
    }

    /// The standard library's history is that of the machine's Pythons.
    async fn in_other_pythons(&self, names: &[Name<'_>], own: &str) -> Vec<Past> {
        let mut seen = Vec::new();
        for version in self.runner.pythons().await.iter().map(|(major, minor)| format!("{major}.{minor}")) {
            let wish = Wish { python: Some(format!("=={version}.*")), ..Wish::default() };
            let has = if version == own {
                Some(vec![Some(false); names.len()])
            } else {
                self.probe(wish, names).await.map(|(_, has)| has)
            };
            seen.extend(has.map(|has| (version, has)));
        }
        let is_newer = |name: usize| {
            seen.iter().skip_while(|(version, _)| version != own).any(|(_, has)| has.get(name) == Some(&Some(true)))
        };
        let seen_in_order: Vec<_> = seen.iter().collect();
        (0..names.len())
            .map(|name| if is_newer(name) { Past::Newer } else { past_of(&seen_in_order, name, false) })
            .collect()
    }

    async fn cached_search(&self, package: &Requirement, version: &str, names: &[Name<'_>]) -> Vec<Past> {
        let key = digest([env!("CARGO_PKG_VERSION"), &package.spec, version, &format!("{names:?}")], 32);
        let file = self.runner.cache.folder.join("results").join(&key[..2]).join(format!("{key}.json"));
        if let Some(pasts) = std::fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            crate::cache::touch(&file);
            return pasts;
        }
        let pasts = self.search(package, version, names).await;
        // An index that was down would otherwise be remembered as one with no history.
        if pasts.iter().any(|past| *past != Past::Unknown) {
            _ = crate::store::write_json(&file, &pasts);
        }
        pasts
    }

    async fn search(&self, package: &Requirement, version: &str, names: &[Name<'_>]) -> Vec<Past> {
        let today = jiff::ZonedDateTime::now();
        let now = i32::from(today.year()) * 4 + i32::from(today.month() - 1) / 3 + 1;
        let mut tried = BTreeMap::from([(now, Some((version.to_owned(), vec![Some(false); names.len()])))]);
        let mut is_before_first = false;
        while let Some(quarter) = next_quarter(&tried, now, names.len()).filter(|_| tried.len() <= MAX_DATES) {
            // With a bound, a pinned package is also followed from where it stands.
            let bounded = match package.ecosystem {
                Ecosystem::Python => Requirement::python(&format!("{}<={version}", package.name)).ok(),
                Ecosystem::Node => Requirement::node(&package.name, &format!("<={version}")),
            };
            let mut wish = Wish { packages: Vec::from_iter(bounded), purpose: Purpose::OneImport, ..Wish::default() };
            wish.setup.terms.exclude_newer.push((None, date_of(quarter)));
            let mut probed = self.probe(wish.clone(), names).await;
            // An old release may need a package that has no wheel, or that no longer loads.
            if probed.is_none() && package.ecosystem == Ecosystem::Python {
                wish.purpose = Purpose::Reading;
                probed = self.probe(wish.clone(), names).await;
            }
            is_before_first |= probed.is_none()
                && self
                    .runner
                    .install(wish)
                    .await
                    .is_err_and(|it| matches!(it.problem, InstallProblem::Unsatisfiable { .. }));
            tried.insert(
                quarter,
                probed.and_then(|(had, has)| Some((had.environment.releases().remove(&package.name)?, has))),
            );
        }
        let seen: Vec<_> = tried.values().flatten().collect();
        (0..names.len())
            .map(|name| {
                past_of(&seen, name, is_before_first || tried.get(&(now - STRIDES[3])).is_some_and(Option::is_some))
            })
            .collect()
    }
}

/// `None` for a name of the standard library that another system, or a newer Python, may well have.
fn fault_of(absence: &Absence, version: &str, past: Past) -> Option<Fault> {
    let (owner, name) = absence.name.rsplit_once('.').unwrap_or_default();
    let beside = || nearest(name, absence.among.iter().map(String::as_str)).map(|near| format!("{owner}.{near}"));
    let nearest = absence.nearest.clone().or_else(beside);
    let is_sure = match past {
        Past::Newer => false,
        Past::Removed { .. } => !absence.package.is_empty() || !absence.is_swallowed,
        _ => !absence.package.is_empty() || (nearest.is_some() || absence.complaint.is_some()) && !absence.is_swallowed,
    };
    is_sure.then(|| Fault {
        line: absence.line,
        name: absence.name.clone(),
        keyword: absence.keyword.clone(),
        complaint: absence.complaint.clone(),
        package: Some(absence.package.clone()).filter(|name| !name.is_empty()),
        version: version.into(),
        is_swallowed: absence.is_swallowed,
        nearest,
        past,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The past of a name that was in every release before the quarter `gone`, where each quarter has a release.
    fn searched(gone: i32) -> (Past, usize) {
        let mut tried = BTreeMap::from([(100, Some(("100".to_owned(), vec![Some(false)])))]);
        while let Some(quarter) = next_quarter(&tried, 100, 1) {
            tried.insert(quarter, Some((quarter.to_string(), vec![Some(quarter < gone)])));
        }
        (past_of(&tried.values().flatten().collect::<Vec<_>>(), 0, true), tried.len() - 1)
    }

    #[test]
    fn the_search_narrows_down_to_one_quarter_within_its_budget() {
        for gone in 83..=100 {
            let (past, dates) = searched(gone);
            assert_eq!(past, Past::Removed { last: (gone - 1).to_string(), gone: gone.to_string() });
            assert!(dates <= MAX_DATES, "{gone} took {dates}");
        }
        assert_eq!(searched(0).0, Past::Never { since: "70".into() });
    }
}
