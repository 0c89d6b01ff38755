//! Frame replication and elimination, after IEEE 802.1CB: attributes, reference model and checker.

mod attributes;
mod latent;
mod recovery;
mod tag;

pub use attributes::FrerAttributes;
pub use latent::{Finding, LatentModel};
pub use recovery::{Algorithm, Counters, Recovery, RecoverySettings, Verdict, WindowEdge};
pub use tag::{RTAG_BYTES, sequence_number, set_sequence_number};
