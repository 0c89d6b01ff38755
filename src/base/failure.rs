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

impl Failure {
    /// For an assertion or a panic, the file's name and the line that lead its message.
    pub fn place(&self) -> Option<&str> {
        let place = self.message.lines().next()?.split(": ").next()?;
        place.rsplit_once(':')?.1.parse::<u32>().ok()?;
        place.rsplit('/').next()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {} (cycle {}): {}", self.rule, self.time, self.cycle, self.message)
    }
}
