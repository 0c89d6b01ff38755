//! What a switch is stated to do. The reference model knows nothing else about it.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{FCS_BYTES, Mac, PortSet};
use crate::base::{Error, Result};

/// An address in a VLAN: the key of the MAC table. The VLAN is 0 in a switch that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Station(u64);

impl Station {
    /// The station with this address in VLAN `vid`.
    #[inline]
    pub const fn new(mac: Mac, vid: u16) -> Self {
        Self((vid as u64 & 0xfff) << 48 | mac.bits())
    }

    /// Its address.
    #[inline]
    pub const fn mac(self) -> Mac {
        Mac::new(self.0)
    }

    /// Its VLAN.
    #[inline]
    pub const fn vid(self) -> u16 {
        (self.0 >> 48) as u16
    }
}

impl fmt::Display for Station {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.vid() {
            0 => write!(f, "{}", self.mac()),
            vid => write!(f, "{} in VLAN {vid}", self.mac()),
        }
    }
}

/// All that the model is told about a switch.
#[derive(Clone, Debug)]
pub struct Features {
    /// How many ports it has.
    pub ports: usize,
    /// How it treats frames.
    pub frames: Framing,
    /// Its MAC table.
    pub table: TableShape,
    /// The percentage of a run's frames that races and full buckets may excuse.
    pub tolerance: f64,
}

/// How a switch treats frames.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Framing {
    /// Whether frames end in their FCS on the pins; true by default.
    pub fcs: bool,
    /// Whether each VLAN has its own stations; true by default. If not, a tag is only data.
    pub vlans: bool,
    /// Whether it may learn and look up before a frame has ended; false by default.
    pub cut_through: bool,
    /// The frames that it drops. By default, all that it can: a cut-through switch cannot drop a
    /// frame for its length or FCS. Kinds that are left out are not generated.
    pub drops: Option<Vec<Defect>>,
}

impl Default for Framing {
    fn default() -> Self {
        Self { fcs: true, vlans: true, cut_through: false, drops: None }
    }
}

/// A reason for which a bridge drops a frame, whatever its configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    /// Shorter than 64 bytes with its FCS.
    Runt,
    /// Longer than 1518 bytes with its FCS, or 1522 if tagged.
    Oversize,
    /// A wrong FCS.
    BadFcs,
    /// From a group address, or from all zeros.
    BadSource,
    /// To 01:80:c2:00:00:00 to 01:80:c2:00:00:0f. Its source is still learned.
    Reserved,
}

impl Framing {
    /// Whether the switch drops such frames.
    #[inline]
    pub fn drops(&self, defect: Defect) -> bool {
        self.drops.as_ref().map_or_else(|| self.can_drop(defect), |all| all.contains(&defect))
    }

    fn can_drop(&self, defect: Defect) -> bool {
        match defect {
            Defect::Runt | Defect::Oversize => !self.cut_through,
            Defect::BadFcs => !self.cut_through && self.fcs,
            Defect::BadSource | Defect::Reserved => true,
        }
    }

    /// The length of the FCS on the pins: 4 or 0.
    #[inline]
    pub fn fcs_bytes(&self) -> usize {
        if self.fcs { FCS_BYTES } else { 0 }
    }
}

/// The size and timing of a MAC table. Times are in cycles of the first ingress port's clock.
#[derive(Clone, Debug, Default)]
pub struct TableShape {
    /// How many entries it has.
    pub size: usize,
    /// How many of them share a bucket. Left out, all do, as in a CAM.
    pub ways: Option<usize>,
    /// How a bucket is chosen. Left out, any new station may find its bucket full, and each
    /// frame that is then flooded counts against the tolerance.
    pub hash: Option<Hash>,
    /// What a new station does to a full bucket.
    pub when_full: WhenFull,
    /// A frame's source is learned, and its destination looked up, at most this long after its
    /// last beat was taken.
    pub learning_latency: u64,
    /// The ageing time, if no register sets it. A silent station stays for at least that long,
    /// and at most twice that plus three sweeps. Left out, stations stay.
    pub age_cycles: Option<u64>,
    /// The longest that an ageing or flush sweep of an empty table takes.
    pub sweep_cycles: u64,
    /// How much longer a sweep may take for each station stored since reset.
    pub sweep_cycles_per_station: u64,
}

/// A function from a station to its bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hash {
    /// Put the VLAN ID above the 48 address bits, cut that into pieces as wide as a bucket number
    /// from the low end, and XOR them.
    XorFold,
}

/// What a new station does to a full bucket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WhenFull {
    /// It is not learned.
    #[default]
    Refuse,
    /// It takes the place of any learned station there.
    Replace,
}

impl TableShape {
    const LARGEST: usize = 1 << 24;
    const SLOWEST: u64 = 1_000_000;

    /// How many entries share a bucket.
    pub fn ways(&self) -> usize {
        self.ways.unwrap_or(self.size)
    }

    /// How many buckets there are.
    pub fn buckets(&self) -> usize {
        self.size / self.ways()
    }

    /// Whether [`TableShape::bucket`] can tell buckets apart, or there is only one.
    pub fn buckets_are_known(&self) -> bool {
        self.hash.is_some() || self.buckets() == 1
    }

    /// The bucket of a station; 0 if the hash is not known.
    pub fn bucket(&self, station: Station) -> usize {
        match (self.hash, self.buckets().ilog2()) {
            (None, _) | (_, 0) => 0,
            (Some(Hash::XorFold), bits) => {
                let pieces = (0..60).step_by(bits as usize).map(|low| station.0 >> low);
                pieces.fold(0, |sum, piece| sum ^ piece) as usize & (self.buckets() - 1)
            }
        }
    }

    /// The station in `bucket` that differs from `near` only in the lowest address bits.
    pub fn moved_to_bucket(&self, near: Station, bucket: usize) -> Station {
        Station(near.0 ^ ((self.bucket(near) ^ bucket) % self.buckets()) as u64)
    }
}

impl Features {
    /// The usual [`Features::tolerance`].
    pub const TOLERANCE: f64 = 5.0;
    /// With more, a switch that learns nothing could pass.
    const MOST_TOLERANT: f64 = 25.0;

    /// Whether the table lacks room for a station on each port and another to look it up.
    pub(super) fn is_cramped(&self) -> bool {
        self.table.size < 2 * self.ports
    }

    /// All its ports.
    #[inline]
    pub fn all_ports(&self) -> PortSet {
        PortSet::first(self.ports)
    }

    /// Refuses features that no switch can have.
    pub fn validate(&self) -> Result<()> {
        let Self { ports, frames, table, tolerance } = self;
        let refuse = |key: &str, message: String| Err(Error::input(message).key(key));
        if !(2..=PortSet::LIMIT).contains(ports) {
            return refuse("ingress", format!("a switch has 2 to {} ports", PortSet::LIMIT));
        }
        if let Some(defect) = frames.drops.iter().flatten().find(|&&d| !frames.can_drop(d)) {
            let cause = if frames.cut_through { "cuts through" } else { "carries no FCS" };
            return refuse("frames.drops", format!("a switch that {cause} cannot drop {defect:?}"));
        }
        if !(1..=TableShape::LARGEST).contains(&table.size) {
            return refuse(
                "table.size",
                format!("a table has 1 to {} entries", TableShape::LARGEST),
            );
        }
        if table.size.checked_rem(table.ways()) != Some(0) {
            return refuse("table.ways", format!("the ways must divide the size, {}", table.size));
        }
        if table.hash.is_some() && !table.buckets().is_power_of_two() {
            return refuse("table.hash", "this hash needs size / ways to be a power of two".into());
        }
        if table.learning_latency > TableShape::SLOWEST {
            let message = format!("the latency is at most {} cycles", TableShape::SLOWEST);
            return refuse("table.learning_latency", message);
        }
        if table.age_cycles == Some(0) {
            return refuse("table.age_cycles", "leave it out if stations do not age".into());
        }
        if !(0.0..=Self::MOST_TOLERANT).contains(tolerance) {
            let most = Self::MOST_TOLERANT;
            return refuse("tolerance", format!("the tolerance is from 0 to {most} percent"));
        }
        Ok(())
    }
}
