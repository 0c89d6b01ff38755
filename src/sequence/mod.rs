//! Sequences, and what they build stimulus from. A sequence is an `async` function, in one of
//! three layers:
//!
//! - An **API sequence** does one protocol operation and knows no design: [`FrameSequencer::send`],
//!   [`Sequencer::send`](crate::vip::Sequencer::send),
//!   [`Registers::write`](crate::vip::Registers::write).
//! - A **worker sequence** exercises one feature, through API sequences and other workers. It reads
//!   the configuration and the [`LearningDatabase`] as it runs: [`CoverageWorker`],
//!   [`test_registers`], [`ethernet::workers`](crate::ethernet::workers).
//! - A **test sequence** is one test case, and calls either layer:
//!   [`ethernet::SwitchTest`](crate::ethernet::SwitchTest).

mod closure;
mod database;
mod frames;
mod register_tests;

pub use closure::{CoverageWorker, Round};
pub use database::{LearningDatabase, Record};
pub use frames::FrameSequencer;
pub(crate) use register_tests::register_tests;
pub use register_tests::test_registers;
