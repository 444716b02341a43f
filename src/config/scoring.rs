//! `rules/scoring.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::{Dimension, Severity};

#[derive(Debug, Deserialize)]
pub struct Scoring {
    pub floor: i32,
    pub core: Vec<Dimension>,
    pub healthy_from: u8,
    pub weights: BTreeMap<Dimension, u32>,
    pub findings: FindingPoints,
    pub cases: CasePoints,
}

#[derive(Debug, Deserialize)]
pub struct FindingPoints {
    error: i32,
    warning: i32,
    note: i32,
    pub per_rule: i32,
    pub all_notes: i32,
}

#[derive(Debug, Deserialize)]
pub struct CasePoints {
    pub flaky_core: i32,
    pub extension: i32,
    pub boundary: i32,
}

impl FindingPoints {
    pub fn of(&self, severity: Severity) -> i32 {
        match severity {
            Severity::Error => self.error,
            Severity::Warning => self.warning,
            Severity::Note => self.note,
        }
    }
}

pub fn get() -> &'static Scoring {
    static SCORING: LazyLock<Scoring> = LazyLock::new(|| super::embedded(include_str!("../../rules/scoring.toml")));
    &SCORING
}
