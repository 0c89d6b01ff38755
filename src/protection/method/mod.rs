//! The closed loop at transaction level. It knows no pins and no particular protection function.

mod closed_loop;
mod controller;
mod detector;
mod fault;
mod link;
mod load;
mod plan;
mod plot;
mod shaper;
#[cfg(test)]
mod tests;
mod timeline;
mod units;

pub use closed_loop::{ClosedLoop, Feedback};
pub use detector::{Detector, Thresholds};
pub use fault::{Fault, FaultKind, Jump};
pub use link::{Link, Packet};
pub use load::Offer;
pub use plan::{FrameSizes, Mapping, Members, Plan};
pub use shaper::{Bucket, Gate, Shaper, ShaperParameters};
pub use timeline::Timeline;
pub use units::{Percent, Rate};
