//! The signals of each AMBA bus.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A bus that Pinwright knows without being told its signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Bus {
    /// AXI4.
    #[serde(rename = "axi4")]
    Axi4,
    /// AXI4-Lite.
    #[serde(rename = "axi4_lite")]
    Axi4Lite,
    /// AXI4-Stream.
    #[serde(rename = "axi_stream")]
    AxiStream,
    /// APB3 and APB4.
    #[serde(rename = "apb")]
    Apb,
}

/// One signal of a [`Bus`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BusSignal {
    /// The specification's name, in lower case: `awaddr`.
    pub name: &'static str,
    /// The channel that it belongs to, which is also how its name starts: `aw`, `t` or `p`.
    pub channel: &'static str,
    /// Whether the manager (or the stream's transmitter) drives it.
    pub from_manager: bool,
    /// Whether a port that has the channel must have this signal. An AXI port may lack all of `aw`,
    /// `w` and `b`, or both `ar` and `r`.
    pub required: bool,
    /// The most bits that it can have.
    pub max_width: u32,
}

impl BusSignal {
    /// The name without its channel: `addr`.
    pub fn field(&self) -> &'static str {
        &self.name[self.channel.len()..]
    }
}

/// Rows of `driver presence field width`, under each channel.
macro_rules! signals {
    ($($channel:ident: $($driver:ident $presence:ident $field:ident $width:literal),+;)+) => {
        &[$($(BusSignal {
            name: concat!(stringify!($channel), stringify!($field)),
            channel: stringify!($channel),
            from_manager: $driver,
            required: $presence,
            max_width: $width,
        }),+),+]
    };
}

const MANAGER: bool = true;
const SUBORDINATE: bool = false;
const MUST: bool = true;
const MAY: bool = false;

const AXI4: &[BusSignal] = signals! {
    aw: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MAY id 32, MANAGER MUST addr 64,
        MANAGER MAY len 8, MANAGER MAY size 3, MANAGER MAY burst 2, MANAGER MAY lock 2,
        MANAGER MAY cache 4, MANAGER MAY prot 3, MANAGER MAY qos 4, MANAGER MAY region 4,
        MANAGER MAY user 1024;
    w: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MUST data 1024, MANAGER MAY strb 128,
        MANAGER MAY last 1, MANAGER MAY user 1024;
    b: SUBORDINATE MUST valid 1, MANAGER MUST ready 1, SUBORDINATE MAY id 32,
        SUBORDINATE MAY resp 2, SUBORDINATE MAY user 1024;
    ar: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MAY id 32, MANAGER MUST addr 64,
        MANAGER MAY len 8, MANAGER MAY size 3, MANAGER MAY burst 2, MANAGER MAY lock 2,
        MANAGER MAY cache 4, MANAGER MAY prot 3, MANAGER MAY qos 4, MANAGER MAY region 4,
        MANAGER MAY user 1024;
    r: SUBORDINATE MUST valid 1, MANAGER MUST ready 1, SUBORDINATE MAY id 32,
        SUBORDINATE MUST data 1024, SUBORDINATE MAY resp 2, SUBORDINATE MAY last 1,
        SUBORDINATE MAY user 1024;
};

const AXI4_LITE: &[BusSignal] = signals! {
    aw: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MUST addr 64, MANAGER MAY prot 3;
    w: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MUST data 1024, MANAGER MAY strb 128;
    b: SUBORDINATE MUST valid 1, MANAGER MUST ready 1, SUBORDINATE MAY resp 2;
    ar: MANAGER MUST valid 1, SUBORDINATE MUST ready 1, MANAGER MUST addr 64, MANAGER MAY prot 3;
    r: SUBORDINATE MUST valid 1, MANAGER MUST ready 1, SUBORDINATE MUST data 1024,
        SUBORDINATE MAY resp 2;
};

const AXI_STREAM: &[BusSignal] = signals! {
    t: MANAGER MUST valid 1, SUBORDINATE MAY ready 1, MANAGER MAY data 4096, MANAGER MAY keep 512,
        MANAGER MAY strb 512, MANAGER MAY last 1, MANAGER MAY id 32, MANAGER MAY dest 32,
        MANAGER MAY user 4096;
};

const APB: &[BusSignal] = signals! {
    p: MANAGER MUST sel 1, MANAGER MUST enable 1, SUBORDINATE MAY ready 1, MANAGER MUST addr 64,
        MANAGER MUST write 1, MANAGER MUST wdata 64, MANAGER MAY strb 8, MANAGER MAY prot 3,
        SUBORDINATE MUST rdata 64, SUBORDINATE MAY slverr 1;
};

impl Bus {
    /// Every bus. A port that has only the signals of AXI4-Lite fits AXI4 too, so Lite is first.
    pub const ALL: [Self; 4] = [Self::Axi4Lite, Self::Axi4, Self::AxiStream, Self::Apb];

    /// The bus with this name in a bench file.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|bus| bus.name() == name)
    }

    /// Its name in a bench file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Axi4 => "axi4",
            Self::Axi4Lite => "axi4_lite",
            Self::AxiStream => "axi_stream",
            Self::Apb => "apb",
        }
    }

    /// Its signals, channel by channel.
    pub fn signals(self) -> &'static [BusSignal] {
        match self {
            Self::Axi4 => AXI4,
            Self::Axi4Lite => AXI4_LITE,
            Self::AxiStream => AXI_STREAM,
            Self::Apb => APB,
        }
    }
}

impl fmt::Display for Bus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
