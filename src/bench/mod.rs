//! Bench files, and the runs that they describe.
//!
//! A [`Target`] names a bench, [`Bench::open`] reads it, and [`Bench::run`] simulates one
//! [`RunSpec`] and gives its [`RunRecord`].

mod areas;
mod assembly;
mod bundled;
#[cfg(feature = "cli")]
pub(crate) mod examples;
mod expect;
mod file;
mod open;
mod record;
mod replay;
mod run;
mod rust;
mod summary;

pub use areas::Memories;
pub use assembly::Assembly;
pub use bundled::bundled_names;
pub use expect::Expectation;
pub use file::{BenchFile, DesignSection, TestConfig};
pub use open::{Bench, Target, Test};
pub use record::{RunRecord, RunSpec};
pub use replay::{Replay, ReplayOptions};
pub use run::Keep;
pub use rust::{DesignPins, Fixture, RustBench};
pub use summary::{FailedRun, FailureGroup, Summary};
