//! A frame described by what matters to a switch.

use crate::base::Draw;
use crate::ethernet::{Header, MIN_BODY, Mac, Tag, fcs};

/// A frame to send. Its payload starts with a serial number, so that no two are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    /// Its addresses, tag and type.
    pub header: Header,
    /// Its length without the FCS. Nothing is padded, and a short length cuts the header off.
    pub length: usize,
    /// Whether one bit is inverted once the FCS has been worked out.
    pub damaged: bool,
    /// The bits of the FCS that are inverted.
    pub fcs_error: u32,
}

impl Packet {
    /// The first of the types that IEEE 802 keeps for local experiments.
    pub const ETHER_TYPE: u16 = 0x88b5;

    /// A good frame of the shortest length.
    pub fn new(source: Mac, destination: Mac, tag: Option<Tag>) -> Self {
        let header = Header { destination, source, tag, ether_type: Self::ETHER_TYPE };
        Self { header, length: MIN_BODY, damaged: false, fcs_error: 0 }
    }

    /// Writes it into an empty buffer.
    #[inline]
    pub(super) fn write(&self, serial: u32, with_fcs: bool, draw: &mut Draw, bytes: &mut Vec<u8>) {
        self.header.write(bytes);
        bytes.extend_from_slice(&serial.to_be_bytes());
        let start = bytes.len().min(self.length);
        bytes.resize(self.length, 0);
        draw.fill_bytes(&mut bytes[start..]);
        if with_fcs {
            bytes.extend_from_slice(&(fcs(bytes) ^ self.fcs_error).to_le_bytes());
        }
        if self.damaged {
            // Counted from the end, so that the simplest damage leaves the header whole.
            let bit = draw.below(8 * bytes.len() as u64) as usize;
            bytes.iter_mut().nth_back(bit / 8).into_iter().for_each(|byte| *byte ^= 1 << (bit % 8));
        }
    }
}
