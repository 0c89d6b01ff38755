//! Random management of a switch that carries traffic.

use super::learning::{station_address, station_in_bucket};
use super::traffic::{Menu, seeded};
use super::{Pause, add_static, age_out, audit, flush, remove_static};
use crate::base::{Draw, Stream};
use crate::ethernet::bridge::{Change, Vlan};
use crate::ethernet::{Mac, PortSet, Station, Switch};

/// The most cycles between two actions.
const LONGEST_GAP: u64 = 400;
/// No bucket of more entries than this is filled with static ones.
const MOST_WAYS: usize = 16;
/// Traffic waits for every station to age out only while a sweep takes at most this many cycles.
const SHORT_SWEEP: u64 = 6_000;
/// With no bound, every station would end up static.
const MOST_STATICS: usize = 24;

#[derive(Clone, Copy)]
enum Action {
    Vlan,
    Pvid,
    PortLimit,
    VlanLimit,
    Static { group: bool },
    FillBucket,
    Audit,
    ReadBack,
    Ageing,
    Remove,
}

#[derive(Clone, Copy)]
enum Removal {
    Static,
    MadeStatic,
    Aged,
    Flush { all_ports: bool, all_vlans: bool },
}

pub(super) struct Manager {
    switch: Switch,
    stream: Stream,
    vids: Vec<u16>,
    actions: Menu<Action>,
    removals: Menu<Removal>,
}

impl Manager {
    pub fn new(switch: &Switch, vids: Vec<u16>, seed: u64) -> Self {
        let (vlans, table) = (switch.features().frames.vlans, &switch.features().table);
        let flush = |all_ports, all_vlans| Removal::Flush { all_ports, all_vlans };
        Self {
            switch: switch.clone(),
            stream: switch.run().choices().stream(&seeded("switch.management", seed)),
            vids,
            actions: Menu::new(
                switch,
                "management",
                &[
                    ("vlan", 6, vlans, Action::Vlan),
                    ("pvid", 4, vlans, Action::Pvid),
                    ("port_limit", 4, true, Action::PortLimit),
                    ("vlan_limit", 3, vlans, Action::VlanLimit),
                    ("static", 3, true, Action::Static { group: false }),
                    ("static_multicast", 3, true, Action::Static { group: true }),
                    (
                        "static_refused",
                        1,
                        table.hash.is_some() && table.ways() <= MOST_WAYS,
                        Action::FillBucket,
                    ),
                    ("audit", 3, true, Action::Audit),
                    ("read_back", 3, true, Action::ReadBack),
                    ("ageing", 2, true, Action::Ageing),
                    ("removal", 10, true, Action::Remove),
                ],
            ),
            removals: Menu::new(
                switch,
                "removal",
                &[
                    ("static_removed", 4, true, Removal::Static),
                    ("made_static", 2, true, Removal::MadeStatic),
                    ("aged", 1, true, Removal::Aged),
                    ("flush_all", 1, true, flush(true, true)),
                    ("flush_port", 1, true, flush(false, true)),
                    ("flush_vlan", 1, vlans, flush(true, false)),
                    ("flush_port_vlan", 1, vlans, flush(false, false)),
                ],
            ),
        }
    }

    pub async fn reconfigure(self, goes_on: impl Fn() -> bool) -> anyhow::Result<()> {
        while goes_on()
            && let Some(mut draw) = self.stream.draw()
        {
            self.switch.wait(draw.below(LONGEST_GAP)).await;
            self.act(&mut draw).await?;
            let statics = &self.switch.notes().statics;
            while let Some(old) = statics.pick(&mut draw).filter(|_| statics.len() > MOST_STATICS) {
                remove_static(&self.switch, old.key).await?;
            }
        }
        Ok(())
    }

    async fn act(&self, draw: &mut Draw) -> anyhow::Result<()> {
        let (switch, action) = (&self.switch, self.actions.pick(draw));
        let (features, all) = (switch.features(), switch.features().all_ports());
        let port = draw.below(features.ports as u64) as usize;
        let vid = draw.pick(&self.vids).copied().unwrap_or(0);
        let some_ports = PortSet(draw.word() as u32) & all;
        let change = match action {
            Action::Vlan => {
                let outside = PortSet((draw.word() & draw.word() & draw.word()) as u32);
                let keep_tags = draw.chance(1, 5);
                Change::Vlan(vid, Vlan { members: all - outside, untagged: some_ports, keep_tags })
            }
            Action::Pvid => Change::Pvid(port, if draw.chance(1, 10) { 0 } else { vid }),
            Action::PortLimit => return self.limit(PortSet::only(port), None, draw).await,
            Action::VlanLimit => return self.limit(all, Some(vid), draw).await,
            Action::Static { group } => {
                let bits =
                    station_address(draw.word()).bits() | if group { Mac::GROUP_BIT } else { 0 };
                let ports = if group { some_ports } else { PortSet::only(port) };
                return add_static(switch, Station::new(Mac::new(bits), vid), ports).await;
            }
            Action::FillBucket => {
                let bucket = draw.below(features.table.buckets() as u64) as usize;
                for _ in 0..=features.table.ways() {
                    let station = station_in_bucket(switch, bucket, vid, draw);
                    add_static(switch, station, PortSet::only(port)).await?;
                }
                return Ok(());
            }
            Action::Ageing => Change::Ageing(draw.chance(2, 3).then(|| draw.range(2_000, 20_000))),
            Action::ReadBack => {
                let (registers, fields) = switch.management()?;
                for field in fields.settings(port, vid) {
                    registers.read(field).await?;
                }
                return Ok(());
            }
            Action::Audit => return audit(switch, &self.vids).await,
            Action::Remove => return self.remove(port, vid, some_ports, draw).await,
        };
        Ok(switch.configure(change).await?)
    }

    /// Limits one port, or one VLAN, to about the stations that it has, for a while.
    async fn limit(&self, ports: PortSet, vid: Option<u16>, draw: &mut Draw) -> anyhow::Result<()> {
        let (switch, port) = (&self.switch, ports.iter().next().unwrap_or(0));
        let learned =
            || vid.map_or(switch.bridge().learned_on(port), |vid| switch.bridge().learned_in(vid));
        let limit = |to| vid.map_or(Change::PortLimit(port, to), |vid| Change::VlanLimit(vid, to));
        // Only a count that is known exactly shows a limit that is off by one.
        let pause = if draw.chance(1, 4) { None } else { Some(Pause::begin(switch).await) };
        if pause.is_some() && learned().least != learned().most {
            flush(switch, ports, vid).await?;
        }
        switch.configure(limit((learned().least + draw.below(6) as u32).saturating_sub(2))).await?;
        drop(pause);
        switch.wait(draw.below(4 * LONGEST_GAP)).await;
        audit(switch, vid.as_slice()).await?;
        Ok(switch.configure(limit(u32::MAX)).await?)
    }

    async fn remove(
        &self,
        port: usize,
        vid: u16,
        ports: PortSet,
        draw: &mut Draw,
    ) -> anyhow::Result<()> {
        let switch = &self.switch;
        let learned = switch.stations().pick(draw).map(|record| record.key);
        match self.removals.pick(draw) {
            Removal::Static => {
                // Asked of a learned station, this must do nothing.
                let fixed = switch.notes().statics.pick(draw).filter(|_| !draw.chance(1, 5));
                if let Some(station) = fixed.map(|record| record.key).or(learned) {
                    remove_static(switch, station).await?;
                }
            }
            Removal::MadeStatic => {
                if let Some(station) = learned {
                    add_static(switch, station, PortSet::only(port)).await?;
                }
            }
            Removal::Aged if switch.bridge().sweep_cycles() <= SHORT_SWEEP => {
                let (_pause, before) =
                    (Pause::begin(switch).await, switch.bridge().settings().age_cycles());
                let brief = Some(draw.range(100, 1000));
                switch.configure(Change::Ageing(brief)).await?;
                // A reset among those writes brings back a time that nobody can wait for.
                if switch.bridge().settings().age_cycles() == brief {
                    age_out(switch).await?;
                }
                audit(switch, &self.vids).await?;
                switch.configure(Change::Ageing(before)).await?;
            }
            Removal::Aged => {}
            Removal::Flush { all_ports, all_vlans } => {
                let some = (ports - PortSet::only(usize::from(port == 0))) | PortSet::only(port);
                let ports = if all_ports { PortSet::ALL } else { some };
                flush(switch, ports, Some(vid).filter(|_| !all_vlans)).await?;
            }
        }
        Ok(())
    }
}
