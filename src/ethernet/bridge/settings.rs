//! The configuration of a managed switch, and the changes that can be made to it.

use rustc_hash::FxHashMap;

use crate::ethernet::{Features, PortSet, Station};

/// How a VLAN forwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vlan {
    /// The ports that accept and send its frames.
    pub members: PortSet,
    /// The members that send them without a tag.
    pub untagged: PortSet,
    /// Whether frames leave as they came, whatever `untagged` says.
    pub keep_tags: bool,
}

/// Every port, and no frame is changed.
impl Default for Vlan {
    fn default() -> Self {
        Self { members: PortSet::ALL, untagged: PortSet::NONE, keep_tags: true }
    }
}

/// Something that management does to a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Gives a port the VLAN of its untagged frames. With 0 it drops them.
    Pvid(usize, u16),
    /// Sets how a VLAN forwards.
    Vlan(u16, Vlan),
    /// Limits the stations that a port learns. Those that it has already stay.
    PortLimit(usize, u32),
    /// Limits the stations that a VLAN learns.
    VlanLimit(u16, u32),
    /// Sets the ageing time, in cycles. `None` stops ageing.
    Ageing(Option<u64>),
    /// Sends a station's frames to fixed ports, if its bucket has room.
    AddStatic(Station, PortSet),
    /// Removes a static entry.
    RemoveStatic(Station),
    /// Starts to remove the stations learned on some ports, in one VLAN or in all.
    Flush(PortSet, Option<u16>),
    /// The switch says that its flush has ended.
    FlushDone,
}

/// The configuration in force.
#[derive(Clone, Debug)]
pub struct Settings {
    pvids: Vec<u16>,
    port_limits: Vec<u32>,
    vlans: FxHashMap<u16, Vlan>,
    vlan_limits: FxHashMap<u16, u32>,
    /// The form and the limit of the VLANs that are not in those maps.
    other_vlans: (Vlan, u32),
    age_cycles: Option<u64>,
}

impl Settings {
    /// Every port in VLAN 1, every VLAN at its default, and no limits.
    pub fn new(features: &Features) -> Self {
        Self {
            pvids: vec![1; features.ports],
            port_limits: vec![u32::MAX; features.ports],
            vlans: FxHashMap::default(),
            vlan_limits: FxHashMap::default(),
            other_vlans: (Vlan::default(), u32::MAX),
            age_cycles: features.table.age_cycles,
        }
    }

    /// Gives every VLAN the same form and limit.
    pub fn set_every_vlan(&mut self, vlan: Vlan, limit: u32) {
        self.vlans.clear();
        self.vlan_limits.clear();
        self.other_vlans = (vlan, limit);
    }

    /// The VLAN of a port's untagged frames.
    #[inline]
    pub fn pvid(&self, port: usize) -> u16 {
        self.pvids.get(port).copied().unwrap_or(0)
    }

    /// How a VLAN forwards.
    #[inline]
    pub fn vlan(&self, vid: u16) -> Vlan {
        self.vlans.get(&vid).copied().unwrap_or(self.other_vlans.0)
    }

    /// How many stations a port may learn.
    pub fn port_limit(&self, port: usize) -> u32 {
        self.port_limits.get(port).copied().unwrap_or(0)
    }

    /// How many stations a VLAN may learn.
    pub fn vlan_limit(&self, vid: u16) -> u32 {
        self.vlan_limits.get(&vid).copied().unwrap_or(self.other_vlans.1)
    }

    /// The ageing time in cycles, if stations age.
    pub fn age_cycles(&self) -> Option<u64> {
        self.age_cycles
    }

    /// Makes a change, and gives the one that would undo it. Commands that act on the MAC table
    /// are not settings, and come back as they are.
    pub fn apply(&mut self, change: Change) -> Change {
        fn swap<T: Copy>(all: &mut [T], index: usize, new: T) -> T {
            all.get_mut(index).map_or(new, |old| std::mem::replace(old, new))
        }
        match change {
            Change::Pvid(port, vid) => Change::Pvid(port, swap(&mut self.pvids, port, vid)),
            Change::PortLimit(port, limit) => {
                Change::PortLimit(port, swap(&mut self.port_limits, port, limit))
            }
            Change::Vlan(vid, vlan) => {
                Change::Vlan(vid, self.vlans.insert(vid, vlan).unwrap_or(self.other_vlans.0))
            }
            Change::VlanLimit(vid, limit) => Change::VlanLimit(
                vid,
                self.vlan_limits.insert(vid, limit).unwrap_or(self.other_vlans.1),
            ),
            Change::Ageing(cycles) => {
                Change::Ageing(std::mem::replace(&mut self.age_cycles, cycles))
            }
            command => command,
        }
    }
}
