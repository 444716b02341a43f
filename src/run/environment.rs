//! What is installed for a case, and what to fall back on where the whole cannot be.

use crate::model::Cause;
use crate::parse::manifest::Requirement;
use crate::parse::script::PythonVersion;
use crate::provision::{Environment, Refusal, Wish};
use crate::run::Runner;
use crate::skill::Needs;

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
    /// Why the environment lacks some of what the skill declares.
    pub refusal: Option<Refusal>,
    /// Laid over all other variables.
    pub variables: Vec<(String, String)>,
    /// Programs for which there is one that does nothing.
    pub stand_ins: Vec<String>,
}

impl Runner {
    pub async fn install(&self, wish: Wish) -> Result<Conditions, Refusal> {
        let _busy = self.machine.read().await;
        let environment = self.provisioner.prepare(&wish).await?;
        Ok(Conditions { wish, environment, refusal: None, variables: Vec::new(), stand_ins: Vec::new() })
    }

    /// The fullest environment that can be had. A script may well work without what could not be installed.
    pub async fn conditions(&self, needs: &Needs, learned: &Learned) -> Result<Conditions, Refusal> {
        let wish = |packages: Vec<Requirement>| Wish {
            packages,
            python: needs.python.clone(),
            oldest_python: needs.grammar.max(learned.oldest_python),
        };
        let without = |left_out: &[Requirement]| {
            wish(
                needs
                    .packages
                    .iter()
                    .filter(|package| !left_out.contains(package))
                    .chain(&learned.packages)
                    .cloned()
                    .collect(),
            )
        };
        let mut refusal = match &needs.broken_manifest {
            Some((file, line, reason)) => {
                Refusal { cause: Cause::Requirements, problem: format!("{file}:{line}: {reason}").into() }
            }
            None => match self.install(without(&[])).await {
                Ok(conditions) => return Ok(conditions),
                Err(refusal) => refusal,
            },
        };
        if needs.broken_manifest.is_none() && refusal.cause == Cause::Requirements {
            // What we gathered from prose may clash through our own misreading. Only a manifest is the author's word.
            let of_manifest = self.install(wish(needs.from_manifest.clone())).await.err();
            refusal = of_manifest.unwrap_or(Refusal { cause: Cause::Package, ..refusal });
        }
        let lean = without(if needs.broken_manifest.is_some() { &needs.from_manifest } else { &needs.dispensable });
        let any_python = (!needs.uses_python).then(Wish::default);
        for fallback in [lean, wish(Vec::new())].into_iter().chain(any_python) {
            if let Ok(conditions) = self.install(fallback).await {
                return Ok(Conditions { refusal: Some(refusal), ..conditions });
            }
        }
        Err(refusal)
    }
}
