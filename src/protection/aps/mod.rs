//! Linear protection switching, after RFC 7347: attributes, reference model and checker.

mod attributes;
mod checker;
mod continuity;
mod course;
mod cover;
mod end;
mod machine;
mod operator;
mod pdu;
mod switch_log;
mod switching;
mod traffic;

pub use attributes::{ApsAttributes, Architecture};
pub(super) use checker::ApsChecker;
pub(crate) use course::{Input, Timing};
pub(crate) use end::{EndModel, Violation};
pub use machine::{Command, Defect, Event, Machine, Message, Path, Request};
pub(super) use operator::Operator;
pub(crate) use pdu::{Mode, Oam};
