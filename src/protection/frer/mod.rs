//! Frame replication and elimination, after IEEE 802.1CB: attributes, reference model and checker.

mod attributes;
mod checker;
mod cover;
mod delivery;
mod jump;
mod latent;
mod recovery;
mod tag;

pub use attributes::FrerAttributes;
pub(super) use checker::FrerChecker;
pub(crate) use latent::{Finding, LatentModel};
pub use recovery::{Algorithm, Counters, Recovery, RecoverySettings, Verdict, WindowEdge};
pub use tag::{RTAG_BYTES, sequence_number, set_sequence_number};
