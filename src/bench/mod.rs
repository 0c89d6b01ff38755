//! Bench files, and the runs that they describe.
//!
//! A [`Target`] names a bench, [`Bench::open`] reads it, and [`Bench::run`] simulates one
//! [`RunSpec`] and gives its [`RunRecord`].

mod areas;
mod assembly;
mod bundled;
mod code;
mod directed;
mod evidence;
#[cfg(feature = "cli")]
pub(crate) mod examples;
mod expect;
mod file;
mod frozen;
mod hierarchy;
mod infer;
mod open;
mod record;
mod run;
mod rust;
mod summary;
mod unchecked;

pub use areas::Memories;
pub use assembly::Assembly;
pub use bundled::bundled_names;
pub use directed::DirectedTest;
pub use evidence::{EXPORT_FILE, Excerpt, GTKWAVE_FILE, SURFER_FILE, Sample, Trace};
pub use expect::Expectation;
pub use file::{BenchFile, DesignSection, TestConfig};
pub(crate) use frozen::Frozen;
pub use hierarchy::{InstanceConfig, ModuleConfig};
pub use infer::Inferred;
pub use open::{Bench, Target, Test};
pub use record::{RunRecord, RunSpec};
pub use run::Keep;
pub use rust::{DesignPins, Fixture, RustBench};
pub use summary::{FailedRun, FailureGroup, Summary};
