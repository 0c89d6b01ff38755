//! Reads and writes, in one form for AXI4, AXI4-Lite and APB.

use std::fmt;

use super::Burst;
use crate::vip::Lanes;

/// What an address channel carries. A field that the port has no pin for is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// A write, or else a read.
    pub write: bool,
    /// AxID.
    pub id: u32,
    /// Where its beats go.
    pub burst: Burst,
    /// AxLOCK: an exclusive access.
    pub exclusive: bool,
    /// AxCACHE.
    pub cache: u8,
    /// AxPROT or PPROT.
    pub prot: u8,
    /// AxQOS.
    pub qos: u8,
    /// AxREGION.
    pub region: u8,
    /// The low 64 bits of AxUSER.
    pub user: u64,
}

impl Request {
    /// A plain read with ID 0.
    pub fn read(burst: Burst) -> Self {
        Self { burst, ..Self::default() }
    }

    /// A plain write with ID 0.
    pub fn write(burst: Burst) -> Self {
        Self { write: true, burst, ..Self::default() }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.write { "write" } else { "read" }, self.burst)?;
        let extras = [
            ("id", self.id.into()),
            ("lock", self.exclusive.into()),
            ("cache", self.cache.into()),
            ("prot", self.prot.into()),
            ("qos", self.qos.into()),
            ("region", self.region.into()),
            ("user", self.user),
        ];
        let mut shown = extras.into_iter().filter(|&(_, value)| value != 0);
        shown.try_for_each(|(name, value)| write!(f, " {name}={value:#x}"))
    }
}

/// BRESP or RRESP. APB's PSLVERR is [`Response::SlvErr`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Response {
    /// Success.
    #[default]
    Okay = 0,
    /// An exclusive access succeeded.
    ExOkay = 1,
    /// The subordinate failed.
    SlvErr = 2,
    /// No subordinate has the address.
    DecErr = 3,
}

impl Response {
    /// The response that the low two bits of `bits` encode.
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        [Self::Okay, Self::ExOkay, Self::SlvErr, Self::DecErr][bits as usize & 3]
    }

    /// Whether it is SLVERR or DECERR.
    #[inline]
    pub fn is_error(self) -> bool {
        self >= Self::SlvErr
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["OKAY", "EXOKAY", "SLVERR", "DECERR"][*self as usize])
    }
}

/// One beat of data as a monitor saw it.
#[derive(Clone, Copy, Debug)]
pub struct Beat<'a> {
    /// Its position in the burst, from 0.
    pub number: u16,
    /// The address of byte lane 0.
    pub address: u64,
    /// The whole data bus.
    pub data: &'a [u64],
    /// The lanes that count: a write's strobes, or those that a read asked for.
    pub lanes: Lanes,
    /// RRESP; OKAY for a write.
    pub response: Response,
}
