//! A check that the design failed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Time;

/// The first broken rule of a run, which ends it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The rule's name, led by its interface or checker: `s_axi.aw.HOLD`.
    pub rule: String,
    /// What happened, with expected and actual values. It may span lines.
    pub message: String,
    /// When it happened.
    pub time: Time,
    /// How many rising edges the first clock had made by then.
    pub cycle: u64,
    /// The pins worth looking at in the waveform.
    #[serde(default)]
    pub pins: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {} (cycle {}): {}", self.rule, self.time, self.cycle, self.message)
    }
}
