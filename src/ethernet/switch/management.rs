//! What the registers of a managed switch mean. They are found by name, so their addresses and
//! bits are the bench file's affair.

use std::iter::once;

use crate::base::Result;
use crate::ethernet::bridge::{Change, Counter, Settings, Vlan};
use crate::ethernet::{Features, Mac, PortSet, Station};
use crate::ral::{Location, RegisterMap, RegisterModel};
use crate::vip::Registers;

/// The fields. Those of arrays and tables are of the first element.
#[derive(Clone)]
pub(in crate::ethernet) struct Fields {
    age_time: Location,
    cycles_per_second: Location,
    flush_ports: Location,
    flush_vid: Location,
    pub flushing: Location,
    pub static_refused: Location,
    static_low: Location,
    static_high: Location,
    static_vid: Location,
    static_ports: Location,
    static_remove: Location,
    pvid: Location,
    pub port_limit: Location,
    pub port_learned: Location,
    members: Location,
    untagged: Location,
    keep_tags: Location,
    pub vlan_limit: Location,
    pub vlan_learned: Location,
    /// In the order of [`Counter::ALL`].
    pub counters: Vec<Location>,
}

impl Fields {
    pub fn find(map: &RegisterMap, features: &Features) -> Result<Self> {
        // Asking for the last element shows that an array is long enough.
        let last = |register: &str, index: usize, field: &str| {
            map.find(&format!("{register}[{index}]{field}")).map(|location| location.at(0))
        };
        let of_port = |register, field| last(register, features.ports - 1, field);
        let of_vlan = |register, field| last(register, 0xfff, field);
        Ok(Self {
            age_time: map.find("age_control.age_time")?,
            cycles_per_second: map.find("age_prescale.cycles_per_second")?,
            flush_ports: map.find("flush_control.ports")?,
            flush_vid: map.find("flush_control.vid")?,
            flushing: map.find("status.flushing")?,
            static_refused: map.find("status.static_refused")?,
            static_low: map.find("static_address_low.mac")?,
            static_high: map.find("static_address_high.mac")?,
            static_vid: map.find("static_address_high.vid")?,
            static_ports: map.find("static_control.ports")?,
            static_remove: map.find("static_control.remove")?,
            pvid: of_port("port_vlan_control", ".pvid")?,
            port_limit: of_port("port_learn_control", ".mac_learn_limit")?,
            port_learned: of_port("port_learn_status", ".learned")?,
            members: of_vlan("vlan_control", ".members")?,
            untagged: of_vlan("vlan_control", ".untagged")?,
            keep_tags: of_vlan("vlan_control", ".keep_tags")?,
            vlan_limit: of_vlan("vlan_learn_control", ".vlan_learn_limit")?,
            vlan_learned: of_vlan("vlan_learn_status", ".learned")?,
            counters: Counter::ALL
                .iter()
                .map(|(_, name)| of_port(name, ""))
                .collect::<Result<_>>()?,
        })
    }

    /// The configuration that the reset values stand for.
    pub fn at_reset(&self, model: &RegisterModel, features: &Features) -> Settings {
        let ports =
            (0..features.ports as u64).flat_map(|p| [self.pvid.at(p), self.port_limit.at(p)]);
        let mut settings = Settings::new(features);
        for location in once(self.age_time).chain(ports) {
            self.written(model, location.whole()).map(|change| settings.apply(change));
        }
        let limit = model.mirrored(self.vlan_limit).unwrap_or(0) as u32;
        settings.set_every_vlan(self.vlan(model, 0), limit);
        settings
    }

    /// A field of each register that holds a setting of the switch, a port or a VLAN.
    pub fn settings(&self, port: usize, vid: u16) -> impl Iterator<Item = Location> + use<> {
        let of_port = [self.pvid, self.port_limit].map(|field| field.at(port as u64));
        let of_vlan = [self.members, self.vlan_limit].map(|field| field.at(vid.into()));
        let common = [self.age_time, self.cycles_per_second, self.static_low, self.static_high];
        common.into_iter().chain(of_port).chain(of_vlan)
    }

    fn vlan(&self, model: &RegisterModel, vid: u64) -> Vlan {
        let value = |field: Location| model.mirrored(field.at(vid)).unwrap_or(0) as u32;
        let (members, untagged) = (PortSet(value(self.members)), PortSet(value(self.untagged)));
        Vlan { members, untagged, keep_tags: value(self.keep_tags) != 0 }
    }

    /// What a write to `register` did, now that the mirror holds it.
    pub fn written(&self, model: &RegisterModel, register: Location) -> Option<Change> {
        let value = |field: Location| model.mirrored(field).unwrap_or(0);
        let (index, is) =
            (register.index(), |field: Location| field.position() == register.position());
        let own = |field: Location| value(field.at(index));
        Some(if is(self.pvid) {
            Change::Pvid(index as usize, own(self.pvid) as u16)
        } else if is(self.port_limit) {
            Change::PortLimit(index as usize, own(self.port_limit) as u32)
        } else if is(self.members) {
            Change::Vlan(index as u16, self.vlan(model, index))
        } else if is(self.vlan_limit) {
            Change::VlanLimit(index as u16, own(self.vlan_limit) as u32)
        } else if is(self.age_time) || is(self.cycles_per_second) {
            let cycles = value(self.age_time).saturating_mul(value(self.cycles_per_second).max(1));
            Change::Ageing((cycles > 0).then_some(cycles))
        } else if is(self.flush_ports) {
            let vid = Some(value(self.flush_vid) as u16).filter(|&vid| vid != 0);
            Change::Flush(PortSet(value(self.flush_ports) as u32), vid)
        } else if is(self.static_ports) {
            let mac = Mac::new(value(self.static_high) << 32 | value(self.static_low));
            let station = Station::new(mac, value(self.static_vid) as u16);
            match value(self.static_remove) {
                0 => Change::AddStatic(station, PortSet(value(self.static_ports) as u32)),
                _ => Change::RemoveStatic(station),
            }
        } else {
            return None;
        })
    }

    /// What a read of `register` showed.
    pub fn read(&self, model: &RegisterModel, register: Location) -> Option<Change> {
        let idle = register == self.flushing.whole() && model.mirrored(self.flushing).ok()? == 0;
        idle.then_some(Change::FlushDone)
    }

    /// Makes the register writes that stand for `change`.
    pub async fn write(&self, registers: &Registers, change: Change, all: PortSet) -> Result<()> {
        let write = async |fields: &[(Location, u64)]| write_fields(registers, fields).await;
        let set = |ports: PortSet| u64::from((ports & all).0);
        let (station, ports, remove) = match change {
            Change::Pvid(port, vid) => {
                return write(&[(self.pvid.at(port as u64), vid.into())]).await;
            }
            Change::PortLimit(port, limit) => {
                return write_limit(registers, self.port_limit.at(port as u64), limit).await;
            }
            Change::VlanLimit(vid, limit) => {
                return write_limit(registers, self.vlan_limit.at(vid.into()), limit).await;
            }
            Change::Vlan(vid, Vlan { members, untagged, keep_tags }) => {
                let fields = [
                    (self.members, set(members)),
                    (self.untagged, set(untagged)),
                    (self.keep_tags, keep_tags.into()),
                ];
                return write(&fields.map(|(field, value)| (field.at(vid.into()), value))).await;
            }
            Change::Ageing(None) => return write(&[(self.age_time, 0)]).await,
            Change::Ageing(Some(cycles)) => {
                // Several seconds, where the time allows, so that both counters are at work.
                let fits = |seconds: &u64| {
                    cycles % seconds == 0
                        && cycles / seconds <= most(registers, self.cycles_per_second)
                };
                let mut seconds =
                    (1..=10).rev().chain(11..=most(registers, self.age_time).min(1 << 20));
                let seconds = seconds.find(fits).unwrap_or(1);
                write(&[(self.age_time, 0)]).await?;
                write(&[(self.cycles_per_second, cycles / seconds)]).await?;
                return write(&[(self.age_time, seconds)]).await;
            }
            Change::Flush(ports, vid) => {
                let vid = vid.unwrap_or(0).into();
                return write(&[(self.flush_ports, set(ports)), (self.flush_vid, vid)]).await;
            }
            Change::FlushDone => {
                while registers.read(self.flushing).await? != 0 {}
                return Ok(());
            }
            Change::AddStatic(station, ports) => (station, ports, false),
            Change::RemoveStatic(station) => (station, PortSet::NONE, true),
        };
        let (mac, vid) = (station.mac().bits(), station.vid().into());
        write(&[(self.static_low, mac & 0xffff_ffff)]).await?;
        write(&[(self.static_high, mac >> 32), (self.static_vid, vid)]).await?;
        write(&[(self.static_ports, set(ports)), (self.static_remove, remove.into())]).await
    }
}

/// A limit that is past the field's range is no limit, which all ones stands for.
async fn write_limit(registers: &Registers, field: Location, limit: u32) -> Result<()> {
    registers.write(field, u64::from(limit).min(most(registers, field))).await
}

/// The largest value that a field holds.
fn most(registers: &Registers, field: Location) -> u64 {
    registers.map().fields(field).map(|(_, field)| field.mask()).sum()
}

/// Writes some fields of one register in one access, and its other fields as they are mirrored.
async fn write_fields(registers: &Registers, fields: &[(Location, u64)]) -> Result<()> {
    let register = fields[0].0.whole();
    if let [(field, value)] = *fields {
        return registers.write(field, value).await;
    }
    let mut word = registers.mirrored(register)?;
    for &(location, value) in fields {
        for (_, field) in registers.map().fields(location) {
            word = word & !(field.mask() << field.lsb) | (value & field.mask()) << field.lsb;
        }
    }
    registers.write(register, word).await
}
