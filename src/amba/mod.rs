//! AXI4, AXI4-Lite, AXI4-Stream and APB, on the channels of the generic IP.
//!
//! A [`Wiring`] names an interface's pins. [`Port`] attaches a memory-mapped one as manager,
//! subordinate or monitor, and [`AxiStream`] a stream. [`check_memory`] and [`check_interconnect`]
//! check what lies between ports.

mod adapter;
mod apb;
mod area;
mod axi;
mod burst;
mod bus;
mod bytes;
mod classes;
mod coverage;
mod interconnect;
mod issuer;
mod launcher;
mod ledger;
mod memory_check;
mod operation;
mod port;
mod responder;
mod rules;
mod shape;
mod steering;
mod stream;
mod stream_traffic;
mod traffic;
mod transaction;
mod wiring;

pub use burst::{Burst, BurstKind, PAGE_BYTES};
pub use bus::{Bus, BusSignal};
pub use interconnect::{Route, check_interconnect};
pub(crate) use launcher::PortLauncher;
pub use ledger::Observer;
pub use memory_check::{MemoryMap, check_memory};
pub use operation::{Operation, Reply, Ticket};
pub use port::Port;
pub use responder::Answers;
use rules::Rule;
pub use shape::Shape;
pub use stream::{AxiStream, Frame, FrameReceiver, Sideband};
pub use stream_traffic::StreamLimits;
pub use traffic::Limits;
pub use transaction::{Beat, Request, Response};
pub use wiring::Wiring;
