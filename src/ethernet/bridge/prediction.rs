//! What the model says about a frame.

use std::fmt;

use smallvec::SmallVec;

use crate::ethernet::{PortSet, Tag};

/// Why a frame goes where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// To the port of a learned station.
    Unicast,
    /// Its station was learned on the port that it came from.
    Filtered,
    /// Flooded, because its station is not known.
    Unknown,
    /// Flooded, as a broadcast.
    Broadcast,
    /// Flooded, as a multicast with no entry.
    Multicast,
    /// To the ports of a static unicast entry.
    Static,
    /// To the ports of a static multicast entry.
    StaticMulticast,
    /// Dropped for its reserved destination.
    Reserved,
    /// Dropped as too short.
    Runt,
    /// Dropped as too long.
    Oversize,
    /// Dropped for its FCS.
    BadFcs,
    /// Dropped for its source address.
    BadSource,
    /// Dropped because it has no VLAN, or its port is not a member.
    BadVlan,
}

impl Fate {
    /// The names, in order, as cover bins and messages have them.
    pub const NAMES: [&str; 13] = [
        "unicast",
        "filtered",
        "unknown",
        "broadcast",
        "multicast",
        "static",
        "static_multicast",
        "reserved",
        "runt",
        "oversize",
        "bad_fcs",
        "bad_source",
        "bad_vlan",
    ];
}

/// Why the specification allows more than one outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Doubt {
    /// The frame came within the learning latency of another frame or of a register write.
    #[default]
    Race,
    /// A bucket may have been full.
    FullBucket,
    /// The station may have aged out.
    Ageing,
    /// A flush may have reached the station.
    Flush,
}

impl Doubt {
    /// The names, in order.
    pub const NAMES: [&str; 4] = ["race", "full bucket", "ageing", "flush"];
}

/// One thing that the switch may do with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Why.
    pub fate: Fate,
    /// Where the frame leaves.
    pub ports: PortSet,
    /// Where it leaves without a tag.
    pub untagged: PortSet,
    /// The tag that it has elsewhere.
    pub tag: Tag,
}

impl Outcome {
    pub(super) fn dropped(fate: Fate) -> Self {
        Self { fate, ports: PortSet::NONE, untagged: PortSet::NONE, tag: Tag(0) }
    }

    /// The tag with which the frame leaves `port`.
    #[inline]
    pub fn tag_on(&self, port: usize) -> Option<Tag> {
        (!self.untagged.contains(port)).then_some(self.tag)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.ports, Fate::NAMES[self.fate as usize].replace('_', " "))
    }
}

/// All that the switch may do with a frame.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    /// Never empty. The first is what a switch would do that acts on everything at once, in the
    /// order of arrival.
    pub outcomes: SmallVec<[Outcome; 2]>,
    /// Why there is more than one, if there is.
    pub doubt: Doubt,
}

impl Prediction {
    #[inline]
    pub(super) fn allow(&mut self, outcome: Outcome) {
        if !self.outcomes.contains(&outcome) {
            self.outcomes.push(outcome);
        }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcomes: Vec<String> = self.outcomes.iter().map(Outcome::to_string).collect();
        f.write_str(&outcomes.join(" or "))?;
        if outcomes.len() > 1 {
            write!(f, ", left open by: {}", Doubt::NAMES[self.doubt as usize])?;
        }
        Ok(())
    }
}

/// A per-port counter of a managed switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Every frame received.
    RxFrames,
    /// Frames dropped as too short.
    RxRunts,
    /// Frames dropped as too long.
    RxOversize,
    /// Frames of legal length dropped for their FCS.
    RxFcsErrors,
    /// Good frames dropped for their source address.
    RxSourceDrops,
    /// Frames with a good source dropped for their VLAN.
    RxVlanDrops,
    /// Accepted frames that had nowhere to go.
    RxFiltered,
    /// Frames sent.
    TxFrames,
}

impl Counter {
    /// Each with the name of its register.
    pub const ALL: [(Self, &str); 8] = [
        (Self::RxFrames, "rx_frames"),
        (Self::RxRunts, "rx_runts"),
        (Self::RxOversize, "rx_oversize"),
        (Self::RxFcsErrors, "rx_fcs_errors"),
        (Self::RxSourceDrops, "rx_source_drops"),
        (Self::RxVlanDrops, "rx_vlan_drops"),
        (Self::RxFiltered, "rx_filtered"),
        (Self::TxFrames, "tx_frames"),
    ];

    /// The counter of a frame that goes nowhere.
    #[inline]
    pub(super) fn of_drop(outcome: &Outcome) -> Option<Self> {
        outcome.ports.is_empty().then_some(match outcome.fate {
            Fate::Runt => Self::RxRunts,
            Fate::Oversize => Self::RxOversize,
            Fate::BadFcs => Self::RxFcsErrors,
            Fate::BadSource => Self::RxSourceDrops,
            Fate::BadVlan => Self::RxVlanDrops,
            _ => Self::RxFiltered,
        })
    }
}

/// A number that the specification fixes only within bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The least that it can be.
    pub least: u32,
    /// The most.
    pub most: u32,
}

impl Bounds {
    /// Whether `value` is within them.
    pub fn contains(self, value: u64) -> bool {
        (self.least.into()..=self.most.into()).contains(&value)
    }

    /// Counts one more or one fewer of something that is there for sure, or only perhaps.
    #[inline]
    pub(super) fn add(&mut self, amount: i32, sure: bool) {
        self.least = self.least.wrapping_add_signed(if sure { amount } else { 0 });
        self.most = self.most.wrapping_add_signed(amount);
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { least, most } = self;
        if least == most { write!(f, "{least}") } else { write!(f, "{least} to {most}") }
    }
}
