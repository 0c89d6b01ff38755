//! Closed-loop verification of protected links.
//!
//! A [`Mapping`] turns protection attributes into shaper parameters. The shaper sends the
//! background traffic, and its credit decides when faults start and stop ([`ClosedLoop`]). The
//! checkers of [`aps`] and [`frer`] compare the design's response with the expected one.

pub mod aps;
pub mod frer;
mod method;
mod preset;

pub use method::*;
pub use preset::Preset;
