//! The test sequences of a switch.

mod forwarding;
mod tables;

use anyhow::{Result, ensure};
use futures_lite::future::BoxedLocal;

use super::bridge::{Change, Fate};
use super::workers::{self, Traffic};
use super::{Features, Station, Switch, WhenFull};
use crate::sequence::CoverageWorker;

/// The longest ageing time that a test waits for, in cycles.
const LONGEST_AGE: u64 = 1_000_000;
/// The length of each round of the coverage worker, in cycles.
const ROUND: u64 = 10_000;

/// A ready-made test of a switch.
#[derive(Clone, Copy)]
pub struct SwitchTest {
    /// Its name.
    pub name: &'static str,
    /// What it is for.
    pub about: &'static str,
    /// Whether it lasts as long as the run's random traffic.
    pub random: bool,
    /// Whether it wants resets in mid-traffic.
    pub resets: bool,
    /// Whether it wants a beat offered to each port in every cycle.
    pub full_rate: bool,
    sequence: fn(Switch) -> BoxedLocal<Result<()>>,
}

impl SwitchTest {
    /// The tests that apply to a switch. `managed` says whether it has the registers.
    pub fn all(features: &Features, managed: bool) -> Vec<Self> {
        let Features { frames, table, ports, .. } = features;
        let directed = |name, about, sequence| Self {
            name,
            about,
            random: false,
            resets: false,
            full_rate: false,
            sequence,
        };
        let random =
            |name, about, sequence| Self { random: true, ..directed(name, about, sequence) };
        let (roomy, limited) = (table.size >= 32 * ports, managed && table.hash.is_some());
        let ages = managed || table.age_cycles.is_some_and(|cycles| cycles <= LONGEST_AGE);
        let tests = [
            (
                true,
                random("traffic", "random frames of every kind on all ports", |s| {
                    Box::pin(traffic(s, false))
                }),
            ),
            (
                managed,
                random("managed", "the same, while the configuration changes", |s| {
                    Box::pin(traffic(s, true))
                }),
            ),
            (
                true,
                Self {
                    full_rate: true,
                    ..random("overload", "all ports send to one, at full rate", |s| {
                        Box::pin(overload(s))
                    })
                },
            ),
            (
                true,
                Self {
                    resets: true,
                    ..random("resets", "random traffic and changes, with resets", |s| {
                        Box::pin(traffic(s, true))
                    })
                },
            ),
            (
                true,
                directed("learning", "learns stations, and looks them up from every port", |s| {
                    Box::pin(forwarding::learning(s))
                }),
            ),
            (
                true,
                directed("moves", "moves stations from port to port", |s| {
                    Box::pin(forwarding::moves(s))
                }),
            ),
            (
                true,
                directed("lengths", "each length near the limits, good and damaged", |s| {
                    Box::pin(forwarding::lengths(s))
                }),
            ),
            (
                true,
                directed("addresses", "near misses, reserved destinations and bad sources", |s| {
                    Box::pin(forwarding::addresses(s))
                }),
            ),
            (
                frames.vlans && roomy,
                directed("vlans", "membership, tagging, and one address in many VLANs", |s| {
                    Box::pin(forwarding::vlans(s))
                }),
            ),
            (
                table.buckets_are_known(),
                directed("capacity", "fills every bucket, and tries one station more", |s| {
                    Box::pin(tables::capacity(s))
                }),
            ),
            (
                ages,
                directed("ageing", "silent stations go, and others stay", |s| {
                    Box::pin(tables::ageing(s))
                }),
            ),
            (
                managed && roomy,
                directed("flush", "flushes by port, by VLAN, by both and by neither", |s| {
                    Box::pin(tables::flush(s))
                }),
            ),
            (
                managed,
                directed("static", "static unicast and multicast entries", |s| {
                    Box::pin(tables::statics(s))
                }),
            ),
            (
                limited && table.size >= 100 * ports * (ports + 1),
                directed("port_limits", "limits of 100, 200, 300 and so on for the ports", |s| {
                    Box::pin(tables::port_limits(s))
                }),
            ),
            (
                limited && frames.vlans && table.size >= 1 << 14,
                directed("vlan_limits", "limits of 1000 to 4000 on VLANs 100 to 400", |s| {
                    Box::pin(tables::vlan_limits(s))
                }),
            ),
            (
                true,
                directed("coverage", "new seeds until every Ethernet cover point is hit", |s| {
                    Box::pin(coverage(s))
                }),
            ),
        ];
        tests.into_iter().filter_map(|(applies, test)| applies.then_some(test)).collect()
    }

    /// Its sequence, to [spawn](crate::vip::Run::spawn).
    pub fn sequence(&self, switch: &Switch) -> impl Future<Output = Result<()>> + use<> {
        (self.sequence)(switch.clone())
    }
}

async fn traffic(switch: Switch, reconfigure: bool) -> Result<()> {
    Traffic { reconfigure, ..Traffic::default() }.send(&switch).await
}

async fn overload(switch: Switch) -> Result<()> {
    let victim =
        switch.run().choices().setup("switch.victim").below(switch.features().ports as u64);
    Traffic { victim: Some(victim as usize), ..Traffic::default() }.send(&switch).await
}

async fn coverage(switch: Switch) -> Result<()> {
    const AGED: &str = "ethernet.removal.aged";
    let (table, managed) = (&switch.features().table, switch.registers().is_some());
    let mut worker = CoverageWorker { rounds: 400, ..CoverageWorker::new("ethernet.") };
    let ages_slowly = !managed && table.age_cycles > Some(LONGEST_AGE);
    if ages_slowly {
        switch.run().note(format!("ageing is not tested: `age_cycles` is over {LONGEST_AGE}"));
    }
    // Random traffic does not surely overflow a table that replaces stations, or that ages them out.
    let loses_stations = table.when_full == WhenFull::Replace || always_ages(&switch);
    let unreachable = [(loses_stations, "ethernet.learning.full_bucket"), (ages_slowly, AGED)];
    worker
        .except
        .extend(unreachable.iter().filter(|(is, _)| *is).map(|(_, bin)| (*bin).to_owned()));
    // Frames that race for the last entries leave open which of them got one, and with one bucket
    // and no flush that is for good. So such a table is filled first, with no race.
    let fills_once =
        !managed && !loses_stations && table.buckets() == 1 && table.buckets_are_known();
    let mut settled = Vec::new();
    if switch.features().is_cramped() || fills_once {
        let vid = switch.own_vlan(0);
        settled = workers::learn_new(&switch, 0, vid, 1).await?;
        forwarding::visit_each_port(&switch, &settled).await?;
        if table.when_full == WhenFull::Refuse {
            workers::fill_bucket(&switch, 0, vid, table.bucket(settled[0])).await?;
        }
    }
    let round = async |round: crate::sequence::Round| {
        if let Some(&station) = settled.first() {
            // Random traffic finds no room, so only this leaves a lookup open.
            workers::on_each_port(&switch, async move |switch: &Switch, port| {
                workers::learn(switch, port, &[station; 4]).await?;
                workers::probe(switch, port, &[station]).await
            })
            .await;
            workers::learn(&switch, 0, &settled).await?;
        }
        if round.holes.iter().any(|hole| hole == AGED) {
            if managed {
                switch.configure(Change::Ageing(Some(1000))).await?;
            }
            workers::learn_new(&switch, 0, switch.own_vlan(0), 1).await?;
            workers::age_out(&switch).await?;
            if managed {
                switch.configure(Change::Ageing(None)).await?;
            }
        }
        let traffic =
            Traffic { cycles: Some(ROUND), reconfigure: true, victim: None, seed: round.seed };
        traffic.send(&switch).await
    };
    worker.close(switch.run(), round).await
}

/// How many stations each port can have, with room to spare.
fn few(switch: &Switch) -> usize {
    (switch.features().table.size / (4 * switch.features().ports)).clamp(1, 6)
}

fn next_port(switch: &Switch, port: usize) -> usize {
    (port + 1) % switch.features().ports
}

/// Whether stations age, and no register can stop that.
fn always_ages(switch: &Switch) -> bool {
    switch.registers().is_none() && switch.features().table.age_cycles.is_some()
}

/// Fails if the stimulus did not bring about what a test is for. Shrinking is free to undo that,
/// and where the hash is not known, nothing is certain. Ageing that undoes it is no fault of the
/// switch, and is only noted.
fn reached(switch: &Switch, what: &str, expected: usize, actual: usize) -> Result<()> {
    let excused = switch.notes().thinned.get() || !switch.features().table.buckets_are_known();
    if excused || actual == expected {
        return Ok(());
    }
    let shortfall = format!("the test needs {expected} {what}, but the model has {actual}");
    ensure!(always_ages(switch), shortfall);
    switch.run().note(format!("{shortfall}; stations age too soon for this step"));
    Ok(())
}

/// Sends a frame to each station, and makes sure that the model allows each only this fate. The
/// scoreboard then holds the switch to it.
async fn expect(switch: &Switch, from: usize, stations: &[Station], fate: Fate) -> Result<()> {
    let before = switch.certain(fate);
    workers::probe(switch, from, stations).await?;
    let what = format!("`{}` frames from port {from}", Fate::NAMES[fate as usize]);
    reached(switch, &what, stations.len(), (switch.certain(fate) - before) as usize)
}
