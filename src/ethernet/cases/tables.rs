//! Tests of what the MAC table holds, and for how long.

use anyhow::Result;

use super::{expect, few, next_port, reached};
use crate::ethernet::bridge::{Change, Fate};
use crate::ethernet::workers::{
    self, add_static, age_out, audit, learn, learn_new, new_stations, on_each_port, probe,
    remove_static, stations_in_bucket,
};
use crate::ethernet::{Mac, PortSet, Station, Switch, WhenFull};

/// Of a larger table, only some buckets are filled.
const MOST_FILLED: usize = 1 << 15;
/// Long against a sweep, so that a wrong ageing time shows.
const AGE: u64 = 12_000;

pub(super) async fn capacity(switch: Switch) -> Result<()> {
    let (table, ports, vid) =
        (&switch.features().table, switch.features().ports, switch.own_vlan(0));
    let buckets = (0..table.buckets()).step_by(table.size.div_ceil(MOST_FILLED));
    // The sources of the lookups take their entries first.
    let strangers = stations_in_bucket(&switch, 0, vid, 1);
    for port in 0..ports {
        probe(&switch, port, &strangers).await?;
    }
    let (mut fitting, mut extra) = (vec![Vec::new(); ports], Vec::new());
    for (number, bucket) in buckets.enumerate() {
        let room = table.ways().saturating_sub(switch.bridge().stored_in(bucket).most as usize);
        let stations = stations_in_bucket(&switch, bucket, vid, room + 1);
        stations[..room]
            .iter()
            .enumerate()
            .for_each(|(way, &s)| fitting[(bucket + way) % ports].push(s));
        extra.extend(stations.last().filter(|_| number % 64 == 0));
    }
    let fitting = std::rc::Rc::new(fitting);
    let own = fitting.clone();
    on_each_port(&switch, async move |switch: &Switch, port| learn(switch, port, &own[port]).await)
        .await;
    let (own, before) = (fitting.clone(), switch.certain(Fate::Unicast));
    on_each_port(&switch, async move |switch: &Switch, port| {
        probe(switch, next_port(switch, port), &own[port]).await
    })
    .await;
    let found = (switch.certain(Fate::Unicast) - before) as usize;
    reached(&switch, "stations found", fitting.iter().map(Vec::len).sum(), found)?;

    learn(&switch, 0, &extra).await?;
    let fate = if table.when_full == WhenFull::Refuse { Fate::Unknown } else { Fate::Unicast };
    if table.when_full == WhenFull::Refuse || table.hash.is_some() {
        expect(&switch, 1, &extra, fate).await?;
    } else {
        probe(&switch, 1, &extra).await?;
    }
    audit(&switch, &[vid]).await
}

pub(super) async fn ageing(switch: Switch) -> Result<()> {
    let (vid, managed) = (switch.own_vlan(0), switch.registers().is_some());
    let fixed = new_stations(&switch, vid, 1);
    if managed {
        switch.configure(Change::Ageing(Some(AGE))).await?;
        add_static(&switch, fixed[0], PortSet::only(0)).await?;
    }
    let age = switch.bridge().settings().age_cycles().unwrap_or(AGE);
    let talking = new_stations(&switch, vid, few(&switch));
    let silent = new_stations(&switch, vid, (switch.features().table.size / 4).clamp(2, 16));
    look_up_when_oldest(&switch, &silent, age).await?;
    learn(&switch, 1, &talking).await?;

    // Stations fall silent all through one ageing time, so that one does just after a sweep.
    // Being looked up keeps none of them in the table.
    let mut last_words = silent.chunks(1);
    while silent.iter().any(|&station| switch.bridge().may_know(station)) {
        switch.wait(age / silent.len() as u64).await;
        probe(&switch, 0, &talking).await?;
        learn(&switch, 1, &talking).await?;
        probe(&switch, 1, &silent).await?;
        learn(&switch, 0, last_words.next().unwrap_or_default()).await?;
    }
    expect(&switch, 1, &silent, Fate::Unknown).await?;
    audit(&switch, &[vid]).await?;
    if managed {
        // With ageing off, stations stay.
        let lifetime = switch.bridge().lifetime().unwrap_or(0);
        switch.configure(Change::Ageing(None)).await?;
        learn(&switch, 1, &talking).await?;
        switch.wait(lifetime).await;
        expect(&switch, 0, &talking, Fate::Unicast).await?;
        switch.configure(Change::Ageing(Some(AGE / 10))).await?;
    }
    age_out(&switch).await?;
    audit(&switch, &[vid]).await?;
    expect(&switch, 0, &talking, Fate::Unknown).await?;
    expect(&switch, 1, &fixed, if managed { Fate::Static } else { Fate::Unknown }).await
}

/// Lets stations on port 0 speak in turn, and looks each up just before the model would allow it to
/// be gone. One then always falls silent shortly before a sweep, and shows if that comes early.
async fn look_up_when_oldest(switch: &Switch, stations: &[Station], age: u64) -> Result<()> {
    const ROUNDS: usize = 4;
    // The model's doubt begins at 30/32. The rest is for frames that are held up.
    let (silence, start) = (age * 29 / 32, switch.cycle());
    let turns = stations.chunks(1).cycle().take(ROUNDS * stations.len());
    for (turn, station) in (0..).zip(turns) {
        let due = start + silence * turn / stations.len() as u64;
        switch.wait(due.saturating_sub(switch.cycle())).await;
        probe(switch, 1, station).await?;
        learn(switch, 0, station).await?;
    }
    Ok(())
}

pub(super) async fn flush(switch: Switch) -> Result<()> {
    let vids: &[u16] = if switch.features().frames.vlans { &[1, 2] } else { &[0] };
    let (table, one_vlan) = (&switch.features().table, Some(vids[0]).filter(|&vid| vid != 0));
    let mut groups = Vec::new();
    for (port, &vid) in [0, 1].into_iter().flat_map(|port| vids.iter().map(move |vid| (port, vid)))
    {
        groups.push((port, vid, new_stations(&switch, vid, few(&switch))));
    }
    if table.hash.is_some() {
        // The first and last buckets, and several stations in each.
        for bucket in [0, table.buckets() - 1] {
            groups[0].2.extend(stations_in_bucket(
                &switch,
                bucket,
                vids[0],
                table.ways().min(8) / 2,
            ));
        }
    }
    let fixed = new_stations(&switch, vids[0], 1);
    add_static(&switch, fixed[0], PortSet::only(0)).await?;

    let (one_port, all) = (PortSet::only(0), PortSet::ALL);
    for (ports, only) in [(one_port, one_vlan), (one_port, None), (all, one_vlan), (all, None)] {
        for (port, _, stations) in &groups {
            learn(&switch, *port, stations).await?;
        }
        workers::flush(&switch, ports, only).await?;
        audit(&switch, vids).await?;
        for (port, vid, stations) in &groups {
            let gone = ports.contains(*port) && only.is_none_or(|only| only == *vid);
            expect(&switch, 1 - port, stations, if gone { Fate::Unknown } else { Fate::Unicast })
                .await?;
        }
        expect(&switch, 1, &fixed, Fate::Static).await?;
    }

    // A flush that is asked for while another runs is not lost.
    for (port, _, stations) in &groups {
        learn(&switch, *port, stations).await?;
    }
    switch.configure(Change::Flush(one_port, None)).await?;
    workers::flush(&switch, PortSet::only(1), None).await?;
    reached(&switch, "stations on the flushed ports", 0, switch.stations().len())?;
    audit(&switch, vids).await
}

pub(super) async fn statics(switch: Switch) -> Result<()> {
    let (vid, table, all) =
        (switch.own_vlan(0), &switch.features().table, switch.features().all_ports());
    let stations = learn_new(&switch, 0, vid, 2).await?;
    let (fixed, learned) = stations.split_at(1);
    let group = [Station::new(Mac::new(fixed[0].mac().bits() | Mac::GROUP_BIT), vid)];

    // A static entry takes the place of a learned one, and learning does not move it.
    add_static(&switch, fixed[0], PortSet::only(1)).await?;
    learn(&switch, 0, fixed).await?;
    for port in 0..switch.features().ports {
        add_static(&switch, group[0], all - PortSet::only(next_port(&switch, port))).await?;
        expect(&switch, port, &group, Fate::StaticMulticast).await?;
        expect(&switch, port, fixed, Fate::Static).await?;
    }
    audit(&switch, &[vid]).await?;
    for station in [fixed[0], group[0], learned[0]] {
        remove_static(&switch, station).await?;
    }
    expect(&switch, 0, fixed, Fate::Unknown).await?;
    expect(&switch, 0, &group, Fate::Multicast).await?;
    expect(&switch, 1, learned, Fate::Unicast).await?;

    if table.hash.is_some() {
        let bucket = table.bucket(learned[0]);
        let room = table.ways().saturating_sub(switch.bridge().stored_in(bucket).most as usize);
        let crowd = stations_in_bucket(&switch, bucket, vid, room + 1);
        for &station in &crowd {
            add_static(&switch, station, PortSet::only(0)).await?;
        }
        expect(&switch, 1, &crowd[..room], Fate::Static).await?;
        expect(&switch, 1, &crowd[room..], Fate::Unknown).await?;
    }
    audit(&switch, &[vid]).await
}

/// Offers a port one station more than the limit that the register model holds at `limit`.
async fn overfill(
    switch: &Switch,
    port: usize,
    vid: u16,
    limit: crate::ral::Location,
) -> Result<Vec<Station>> {
    let limit = switch.management()?.0.mirrored(limit)?;
    learn_new(switch, port, vid, limit as usize + 1).await
}

/// All but the last of the stations on `port` are found, and frames to the last one flood.
async fn expect_limit(switch: &Switch, port: usize, stations: &[Station]) -> Result<()> {
    let (learned, refused) = stations.split_at(stations.len() - 1);
    expect(switch, next_port(switch, port), learned, Fate::Unicast).await?;
    expect(switch, next_port(switch, port), refused, Fate::Unknown).await
}

pub(super) async fn port_limits(switch: Switch) -> Result<()> {
    let (vid, limit_of) = (switch.own_vlan(0), |port: usize| 100 * (port + 1));
    for port in 0..switch.features().ports {
        switch.configure(Change::PortLimit(port, limit_of(port) as u32)).await?;
    }
    let limit = switch.management()?.1.port_limit;
    let offered = on_each_port(&switch, async move |switch: &Switch, port| {
        overfill(switch, port, vid, limit.at(port as u64)).await
    });
    for (port, stations) in offered.await.iter().enumerate() {
        reached(&switch, "stations on the port", limit_of(port), switch.stations().len_in(&port))?;
        expect_limit(&switch, port, stations).await?;
    }
    audit(&switch, &[vid]).await
}

pub(super) async fn vlan_limits(switch: Switch) -> Result<()> {
    const VIDS: [u16; 4] = [100, 200, 300, 400];
    let (limit, ports) = (switch.management()?.1.vlan_limit, switch.features().ports);
    let mut tasks = Vec::new();
    for (index, vid) in VIDS.into_iter().enumerate() {
        switch.configure(Change::VlanLimit(vid, 10 * u32::from(vid))).await?;
        let own = switch.clone();
        tasks.push(
            switch.run().spawn(async move {
                overfill(&own, index % ports, vid, limit.at(vid.into())).await
            }),
        );
    }
    let mut offered = Vec::new();
    for task in tasks {
        offered.push(task.join().await);
    }
    for (index, (vid, stations)) in VIDS.into_iter().zip(offered).enumerate() {
        let learned = switch.bridge().learned_in(vid).least as usize;
        reached(&switch, "stations in the VLAN", 10 * usize::from(vid), learned)?;
        expect_limit(&switch, index % ports, &stations).await?;
    }
    audit(&switch, &VIDS).await
}
