//! Bench files, and the runs that they describe.
//!
//! A [`Target`] names a bench, [`Bench::open`] reads it, and [`Bench::run`] simulates one
//! [`RunSpec`] and gives its [`RunRecord`].

mod areas;
mod assembly;
mod assumed;
mod bundled;
mod code;
#[cfg(test)]
mod damage;
mod directed;
mod evidence;
#[cfg(feature = "cli")]
pub(crate) mod examples;
mod expect;
mod file;
mod frozen;
mod hierarchy;
#[cfg(feature = "cli")]
mod infer;
mod open;
mod record;
mod run;
mod rust;
mod summary;

pub use areas::Memories;
pub use assembly::Assembly;
pub(crate) use bundled::bundled_names;
pub(crate) use directed::DirectedTest;
pub(crate) use evidence::{EXPORT_FILE, Excerpt, GTKWAVE_FILE, SURFER_FILE, Trace};
pub(crate) use expect::Expectation;
pub(crate) use file::{BenchFile, TestConfig};
pub(crate) use frozen::Frozen;
#[cfg(feature = "cli")]
pub(crate) use infer::Inferred;
pub use open::{Bench, Target, Test};
pub use record::{RunRecord, RunSpec};
pub use run::Keep;
pub use rust::{DesignPins, Fixture, RustBench};
pub(crate) use summary::FailureGroup;
pub use summary::{FailedRun, Summary};
