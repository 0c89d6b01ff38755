//! Linear protection switching, after RFC 7347: attributes, reference model and checker.

mod attributes;
mod course;
mod end;
mod machine;
mod pdu;

pub use attributes::{ApsAttributes, Architecture};
pub use course::{Input, Timing};
pub use end::{EndModel, Violation};
pub use machine::{Command, Defect, Event, Machine, Message, Path, Request};
pub use pdu::{Mode, Oam, aps_pdu};
