//! Ethernet frames and captures, and all that verifies a switch.
//!
//! [`Switch::attach`] puts the reference model and the scoreboard on a switch's streams.
//! The [`workers`] exercise its features, and each [`SwitchTest`] is made of them.

pub mod bridge;
mod capture;
mod cases;
mod decode;
mod features;
mod frame;
mod ports;
mod switch;
pub mod workers;

pub use capture::{CaptureReader, CaptureWriter, CapturedFrame};
pub use cases::SwitchTest;
pub use decode::{describe, field_diff};
pub use features::{Defect, Features, Framing, Hash, Station, TableShape, WhenFull};
pub use frame::{
    FCS_BYTES, Header, MAX_BODY, MIN_BODY, Mac, TAG_BYTES, Tag, append_fcs, fcs, has_good_fcs, pad,
    retag, seal,
};
pub use ports::PortSet;
pub use switch::{Packet, Switch, SwitchPorts};
