//! Failures that are known, and do not fail a regression.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{Bench, RunSpec};
use crate::base::{Context, Error, Failure, Result};

/// An `[[expect]]` table: a known failure, which is reported once it no longer happens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    /// The rule that fails. It may hold one `*`.
    pub rule: String,
    /// Why this is accepted for now.
    pub reason: String,
    /// Text that the failure's message must hold.
    #[serde(default)]
    pub message: String,
    /// The test that fails; by default any.
    pub test: Option<String>,
    /// The seeds that fail; by default any.
    #[serde(default)]
    pub seeds: Vec<u64>,
}

impl Expectation {
    /// Whether it speaks of this run.
    pub(crate) fn concerns(&self, spec: &RunSpec) -> bool {
        self.test.as_ref().is_none_or(|test| *test == spec.test)
            && (self.seeds.is_empty() || self.seeds.contains(&spec.seed))
    }

    /// Whether this is the failure that it expects.
    pub(crate) fn explains(&self, spec: &RunSpec, failure: &Failure) -> bool {
        let same_rule = WildMatch::new(&self.rule).matches(&failure.rule);
        same_rule && self.concerns(spec) && failure.message.contains(&self.message)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let test = self.test.as_ref().map(|test| format!(" in {test}")).unwrap_or_default();
        write!(f, "{}{test} ({})", self.rule, self.reason)
    }
}

impl Bench {
    /// The failures that the bench file expects.
    pub(crate) fn expectations(&self) -> Result<Vec<Expectation>> {
        let check = |expected: &Expectation| {
            if expected.reason.trim().is_empty() {
                return Err(Error::input("an expected failure needs a reason").key("reason"));
            }
            expected.test.iter().try_for_each(|test| self.test(test).map(drop)).key("test")
        };
        for (index, expected) in self.file.expect.iter().enumerate() {
            check(expected).map_err(|error| self.source.locate(error.key(index).key("expect")))?;
        }
        Ok(self.file.expect.clone())
    }
}
