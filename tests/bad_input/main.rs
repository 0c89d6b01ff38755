//! Input that is damaged or past a limit gets a refusal, and never a panic.

mod limits;
#[path = "../support/mod.rs"]
mod support;
