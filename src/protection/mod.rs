//! Closed-loop verification of protected links.
//!
//! A [`Mapping`] turns protection attributes into shaper parameters. The shaper sends the
//! background traffic, and its credit decides when faults start and stop ([`ClosedLoop`]). The
//! checkers of [`aps`] and [`frer`] compare the design's response with the expected one.

pub mod aps;
mod attach;
mod checker;
mod client;
mod config;
mod control;
mod egress;
pub mod frer;
mod harness;
mod method;
mod ports;
mod preset;
mod relay;
mod streams;

pub(crate) use attach::attach_idle;
pub use attach::{Function, attach};
pub use config::{CommandConfig, EgressConfig, PinMap, ProtectionConfig};
pub use method::*;
pub use ports::Wirings;
pub use preset::Preset;
