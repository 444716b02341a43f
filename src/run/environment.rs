//! What is installed for a case, and what to fall back on where the whole cannot be.

use crate::model::{Cause, InstallProblem};
use crate::parse::manifest::{Ecosystem, Requirement, admits_node, admits_python};
use crate::parse::script::PythonVersion;
use crate::provision::{Environment, Purpose, Refusal, Wish};
use crate::run::Runner;
use crate::skill::{Gap, Needs};

/// How many packages are left out one by one, before all go that the script can do without.
const MAX_SINGLED_OUT: usize = 12;
/// The minor versions of Python that a machine may have.
const PYTHONS: std::ops::RangeInclusive<u8> = 8..=16;

/// What control runs showed a script to need beyond what its skill declares.
#[derive(Debug, Clone, Default)]
pub struct Learned {
    pub packages: Vec<Requirement>,
    pub oldest_python: Option<PythonVersion>,
}

#[derive(Debug, Clone)]
pub struct Conditions {
    pub wish: Wish,
    pub environment: Environment,
    /// Why the environment is not what the skill declares, in a way that the script may meet.
    pub refusal: Option<Refusal>,
    /// The same for a package that the script is not seen to use, and that another package might still load.
    pub aside: Option<Refusal>,
    /// Laid over all other variables.
    pub variables: Vec<(String, String)>,
    /// Programs for which there is one that does nothing.
    pub stand_ins: Vec<String>,
}

impl Runner {
    pub async fn install(&self, wish: Wish) -> Result<Conditions, Refusal> {
        let _busy = self.machine.read().await;
        let environment = self.provisioner.prepare(&wish).await?;
        let refusal = environment.gaps.first().map(|gap| gap.problem.clone().into());
        Ok(Conditions { wish, environment, refusal, aside: None, variables: Vec::new(), stand_ins: Vec::new() })
    }

    /// Those of this machine, the oldest first.
    pub async fn pythons(&self) -> Vec<PythonVersion> {
        let mut found = Vec::new();
        for minor in PYTHONS {
            let range = format!("==3.{minor}.*");
            found.extend(self.provisioner.interpreters.python(Some(&range), None).await.map(|python| python.version));
        }
        found
    }

    /// The fullest environment that can be had. A script may well work without what could not be installed.
    pub async fn conditions(&self, needs: &Needs, learned: &Learned) -> Result<Conditions, Refusal> {
        let mut wish = Wish {
            packages: needs.packages.iter().chain(&learned.packages).cloned().collect(),
            python: needs.python.clone(),
            oldest_python: needs.grammar.max(learned.oldest_python),
            setup: needs.setup.clone(),
            purpose: if needs.is_for_examples { Purpose::OneImport } else { Purpose::Cases },
        };
        if needs.is_for_examples {
            wish.setup.preferred_python =
                self.pythons().await.pop().map(|(major, minor)| format!("=={major}.{minor}.*"));
        }
        let mut fault = needs.broken_manifest.clone().map(|(file, line, reason)| Refusal {
            cause: Cause::Requirements,
            problem: InstallProblem::BrokenManifest { file, line, reason },
        });
        let mut gaps = needs.gaps.clone();
        let conditions = loop {
            if fault.is_some() {
                // Its author's tool would install none of a manifest that is at fault.
                wish.packages.retain(|package| !needs.from_manifest.contains(package));
            }
            let refusal = match self.install(wish.clone()).await {
                Ok(conditions) => break conditions,
                Err(refusal) => refusal,
            };
            // The author's Python is only preferred, and another may have the wheels.
            if is_of_versions(&refusal.problem) && wish.setup.preferred_python.take().is_some() {
                continue;
            }
            if fault.is_none() && refusal.cause == Cause::Requirements && !is_held(&wish) {
                fault = self.fault_of_manifest(needs, &wish).await;
                if fault.is_some() {
                    continue;
                }
            }
            let may_single_out = gaps.len() < needs.gaps.len() + MAX_SINGLED_OUT;
            match ask_for_less(&mut wish, needs, &refusal.problem, may_single_out) {
                Some(gap) => gaps.push(gap),
                None => return Err(fault.unwrap_or_else(|| refusal.problem.into())),
            }
        };
        gaps.extend(conditions.environment.gaps.iter().cloned());
        gaps.extend(self.other_interpreter(needs, &conditions.environment).await);
        let first = |is_met| gaps.iter().find(|gap| needs.meets(gap) == is_met).map(|gap| gap.problem.clone().into());
        Ok(Conditions { refusal: fault.or_else(|| first(true)), aside: first(false), ..conditions })
    }

    /// What we gathered from prose may clash through our own misreading. Only a manifest is the author's word.
    async fn fault_of_manifest(&self, needs: &Needs, wish: &Wish) -> Option<Refusal> {
        if needs.is_partly_understood {
            return None;
        }
        let packages = wish.packages.iter().filter(|package| needs.from_manifest.contains(package)).cloned().collect();
        let refusal = self.install(Wish { packages, ..wish.clone() }).await.err()?;
        // What is in a lock file was there for the author, if not in our index.
        let mut pins = needs.setup.locks.iter().flat_map(|locked| &locked.pins);
        let was_found = pins.any(|(name, _)| Some(name.as_str()) == refusal.problem.subject());
        (refusal.cause == Cause::Requirements && !was_found).then_some(refusal)
    }

    async fn other_interpreter(&self, needs: &Needs, environment: &Environment) -> Option<Gap> {
        for wanted in &needs.interpreters {
            let unfit = match wanted.ecosystem {
                Ecosystem::Python => {
                    let version = environment.python.as_ref().map(|(_, python)| python.version);
                    let unfit = version.filter(|version| !admits_python(&wanted.range, *version));
                    unfit.map(|(major, minor)| ("Python", format!("{major}.{minor}")))
                }
                Ecosystem::Node => {
                    let node = self.provisioner.interpreters.node().await;
                    node.filter(|node| !admits_node(&wanted.range, &node.release))
                        .map(|node| ("Node", node.release.clone()))
                }
            };
            if let Some((program, found)) = unfit {
                let (program, range, asked_by) = (program.into(), wanted.range.clone(), wanted.file.clone());
                return Some(Gap {
                    problem: InstallProblem::OtherInterpreter { program, range, found, asked_by },
                    through: Vec::new(),
                });
            }
        }
        None
    }
}

/// Whether a lock file or a date narrows the releases.
fn is_held(wish: &Wish) -> bool {
    !wish.setup.locks.is_empty() || !wish.setup.terms.exclude_newer.is_empty()
}

/// Whether other releases might be installed where these could not.
fn is_of_versions(problem: &InstallProblem) -> bool {
    matches!(
        problem,
        InstallProblem::Unsatisfiable { .. }
            | InstallProblem::InstallerFailed { .. }
            | InstallProblem::UnfitPython { .. }
            | InstallProblem::NoWheel { .. }
    )
}

/// Gives up the least that may get round `problem`, and returns the gap that this leaves. `None` where nothing is
/// left to give up.
fn ask_for_less(wish: &mut Wish, needs: &Needs, problem: &InstallProblem, may_single_out: bool) -> Option<Gap> {
    let culprit = problem.subject().filter(|_| may_single_out);
    if is_of_versions(problem)
        && is_held(wish)
        && !culprit
            .is_some_and(|name| needs.unused.contains(name) && wish.packages.iter().any(|package| package.name == name))
    {
        wish.setup.terms.exclude_newer.clear();
        let lock = wish.setup.locks.drain(..).next().map(|locked| locked.lock.file.clone());
        let through = wish.packages.iter().map(|package| package.name.clone()).collect();
        return Some(Gap { problem: InstallProblem::OtherReleases { lock }, through });
    }
    let steps: [&dyn Fn(&Requirement) -> bool; 4] = [
        &|package| Some(package.name.as_str()) == culprit,
        &|package| needs.unused.contains(&package.name),
        &|package| needs.dispensable.contains(package),
        &|_| true,
    ];
    let through = match steps.into_iter().find(|goes| wish.packages.iter().any(goes)) {
        Some(goes) => wish.packages.extract_if(.., |package| goes(package)).map(|package| package.name).collect(),
        None if needs.uses_python || *wish == Wish::default() => return None,
        None => {
            *wish = Wish::default();
            Vec::new()
        }
    };
    Some(Gap { problem: problem.clone(), through })
}
