//! Ethernet frames and captures, and all that verifies a switch.

mod capture;
mod decode;
mod frame;

pub use capture::{CaptureReader, CaptureWriter, CapturedFrame};
pub use decode::{describe, field_diff};
pub use frame::{
    FCS_BYTES, Header, MAX_BODY, MIN_BODY, Mac, TAG_BYTES, Tag, append_fcs, fcs, has_good_fcs, pad,
    retag, seal,
};
