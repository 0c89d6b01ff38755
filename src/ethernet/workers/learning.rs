//! Learning, and the lookups that it feeds.

use anyhow::{Context, Result};

use super::send_each;
use crate::base::Draw;
use crate::ethernet::{Mac, Packet, Station, Switch};

/// How many addresses are tried for one whose bucket has room.
const TRIES: usize = 64;

/// An individual address with any other bits.
#[inline]
pub(super) fn station_address(bits: u64) -> Mac {
    Mac::new((bits & !Mac::GROUP_BIT & Mac::BROADCAST.bits()).max(1))
}

/// The source of the lookups from a port. If the table is cramped, all ports share one.
fn asker(switch: &Switch, port: usize) -> Mac {
    Mac::new(0x0200_0000_0100 + if switch.features().is_cramped() { 0 } else { port as u64 })
}

fn addresses(switch: &Switch) -> Draw {
    let calls = &switch.notes().calls;
    switch.run().choices().setup(&format!("switch.stations{}", calls.replace(calls.get() + 1)))
}

/// Makes up stations that the switch does not know. They avoid full buckets, and leave a spare
/// entry in each, even if all that this has ever made are learned.
pub fn new_stations(switch: &Switch, vid: u16, count: usize) -> Vec<Station> {
    let (table, bridge, mut draw) = (&switch.features().table, switch.bridge(), addresses(switch));
    let promised = &mut *switch.notes().promised.borrow_mut();
    let new = |_| {
        let mut station = Station::new(Mac::default(), vid);
        for _ in 0..TRIES {
            station = Station::new(station_address(draw.word()), vid);
            let bucket = table.bucket(station);
            let used =
                bridge.stored_in(bucket).most.max(promised.get(&bucket).copied().unwrap_or(0));
            if table.hash.is_none() || used == 0 || (used as usize) + 1 < table.ways() {
                break;
            }
        }
        *promised.entry(table.bucket(station)).or_default() += 1;
        station
    };
    (0..count).map(new).collect()
}

/// Makes up stations that all belong in one bucket.
pub fn stations_in_bucket(switch: &Switch, bucket: usize, vid: u16, count: usize) -> Vec<Station> {
    let mut draw = addresses(switch);
    (0..count).map(|_| station_in_bucket(switch, bucket, vid, &mut draw)).collect()
}

pub(super) fn station_in_bucket(
    switch: &Switch,
    bucket: usize,
    vid: u16,
    draw: &mut Draw,
) -> Station {
    // The local bit keeps the address from being zero.
    let near = Station::new(station_address(draw.word() | Mac::GROUP_BIT << 1), vid);
    switch.features().table.moved_to_bucket(near, bucket)
}

/// Sends a broadcast from each station into a port. Those that the switch must then know are in
/// the learning database.
pub async fn learn(switch: &Switch, port: usize, stations: &[Station]) -> Result<()> {
    send_each(switch, port, stations.iter(), |station, _| {
        Ok(Packet::new(station.mac(), Mac::BROADCAST, switch.tag_for(port, station.vid())))
    })
    .await
}

/// [Learns](learn) some [new stations](new_stations), and gives them.
pub async fn learn_new(
    switch: &Switch,
    port: usize,
    vid: u16,
    count: usize,
) -> Result<Vec<Station>> {
    let stations = new_stations(switch, vid, count);
    learn(switch, port, &stations).await?;
    Ok(stations)
}

/// Learns stations of one bucket until there is one more than it holds, and gives them.
pub async fn fill_bucket(
    switch: &Switch,
    port: usize,
    vid: u16,
    bucket: usize,
) -> Result<Vec<Station>> {
    let used = switch.bridge().stored_in(bucket).least as usize;
    let count = switch.features().table.ways().saturating_sub(used) + 1;
    let stations = stations_in_bucket(switch, bucket, vid, count);
    learn(switch, port, &stations).await?;
    Ok(stations)
}

/// Sends a frame from a port to each station, known or not.
pub async fn probe(switch: &Switch, from: usize, stations: &[Station]) -> Result<()> {
    send_each(switch, from, stations.iter(), |&station, _| Ok(packet_to(switch, from, station)))
        .await
}

fn packet_to(switch: &Switch, from: usize, station: Station) -> Packet {
    Packet::new(asker(switch, from), station.mac(), switch.tag_for(from, station.vid()))
}

/// Sends frames from a port to stations that the learning database holds for port `to`, or with
/// `None` for any other port. Whenever it holds none, one is learned first. It is an error if that
/// fails: a lookup never turns into a flood.
pub async fn look_up(switch: &Switch, from: usize, to: Option<usize>, count: usize) -> Result<()> {
    let pick = |draw: &mut Draw| {
        let wanted = |&port: &usize| to.map_or(port != from, |to| port == to);
        switch.stations().pick_where(wanted, draw).map(|record| record.key)
    };
    switch.port(from)?;
    let home = to.unwrap_or((from + 1) % switch.features().ports);
    switch.port(home)?;
    let place = to.map_or_else(|| format!("any port but {from}"), |port| format!("port {port}"));
    let mut sent = 0;
    loop {
        if pick(&mut Draw::new(0)).is_none() {
            learn_new(switch, home, switch.own_vlan(home), 1).await?;
        }
        let first = sent;
        let lookups = send_each(switch, from, first..count, |number, draw| {
            let station = pick(draw).with_context(|| {
                format!(
                    "a lookup needs a station on {place}, but none is learned there; is a \
                     learning limit reached, or the table full?"
                )
            })?;
            sent = number + 1;
            Ok(packet_to(switch, from, station))
        });
        let result = lookups.await;
        if result.is_ok() || sent == first {
            return result;
        }
    }
}
