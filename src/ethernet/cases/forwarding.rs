//! Tests of where frames go, and how they leave.

use anyhow::Result;

use super::{expect, few, next_port, reached};
use crate::ethernet::bridge::{Change, Fate, Vlan};
use crate::ethernet::workers::{
    audit, learn, learn_new, look_up, new_stations, on_each_port, send_each,
};
use crate::ethernet::{Defect, MAX_BODY, MIN_BODY, Mac, Packet, PortSet, Station, Switch, Tag};

pub(super) async fn learning(switch: Switch) -> Result<()> {
    let (vid, count) = (switch.own_vlan(0), few(&switch));
    let strangers = new_stations(&switch, vid, count);
    if switch.features().is_cramped() {
        visit_each_port(&switch, &new_stations(&switch, vid, 1)).await?;
        expect(&switch, 0, &strangers, Fate::Unknown).await?;
        return audit(&switch, &[vid]).await;
    }
    expect(&switch, 0, &strangers, Fate::Unknown).await?;
    let learned = on_each_port(&switch, async move |switch: &Switch, port| {
        learn_new(switch, port, vid, count).await
    });
    for (port, stations) in learned.await.iter().enumerate() {
        expect(&switch, port, stations, Fate::Filtered).await?;
        expect(&switch, next_port(&switch, port), stations, Fate::Unicast).await?;
    }
    on_each_port(&switch, async |switch: &Switch, from| {
        for to in 0..switch.features().ports {
            look_up(switch, from, Some(to), 4).await?;
        }
        look_up(switch, from, None, 20).await
    })
    .await;
    audit(&switch, &[vid]).await
}

/// Learns the same stations on each port in turn, and looks them up from there and from the next.
pub(super) async fn visit_each_port(switch: &Switch, stations: &[Station]) -> Result<()> {
    for port in 0..switch.features().ports {
        learn(switch, port, stations).await?;
        expect(switch, port, stations, Fate::Filtered).await?;
        expect(switch, next_port(switch, port), stations, Fate::Unicast).await?;
    }
    Ok(())
}

pub(super) async fn moves(switch: Switch) -> Result<()> {
    let vid = switch.own_vlan(0);
    let stations = new_stations(&switch, vid, few(&switch));
    for port in (0..switch.features().ports).chain([0]) {
        learn(&switch, port, &stations).await?;
        expect(&switch, next_port(&switch, port), &stations, Fate::Unicast).await?;
        audit(&switch, &[vid]).await?;
    }
    if switch.registers().is_some() {
        // A full VLAN lets its stations move. A full port does not, and the station is forgotten.
        let (in_vlan, on_port) =
            (switch.bridge().learned_in(vid).most, switch.bridge().learned_on(1).most);
        switch.configure(Change::VlanLimit(vid, in_vlan)).await?;
        switch.configure(Change::PortLimit(1, on_port + 1)).await?;
        learn(&switch, 1, &stations).await?;
        expect(&switch, 0, &stations[..1], Fate::Unicast).await?;
        expect(&switch, 0, &stations[1..], Fate::Unknown).await?;
    }
    audit(&switch, &[vid]).await
}

pub(super) async fn lengths(switch: Switch) -> Result<()> {
    let (vid, all) = (switch.own_vlan(0), switch.features().all_ports());
    // Each way to leave, so that each length has its tag kept, added, replaced and removed.
    let forms = [Some(PortSet(0x5555_5555)), Some(PortSet(0xaaaa_aaaa)), None];
    let edits = switch.registers().is_some() && switch.features().frames.vlans;
    for untagged in forms.into_iter().filter(|untagged| edits || untagged.is_none()) {
        if edits {
            let (keep_tags, untagged) = (untagged.is_none(), untagged.unwrap_or_default());
            switch.configure(Change::Vlan(vid, Vlan { members: all, untagged, keep_tags })).await?;
        }
        on_each_port(&switch, async move |switch: &Switch, port| {
            let (frames, source) =
                (&switch.features().frames, new_stations(switch, vid, 1)[0].mac());
            // The last ones would look legal to a length counter of 11 or 12 bits.
            let lengths = (1..=MIN_BODY + 24)
                .chain(MAX_BODY - 4..=MAX_BODY + 16)
                .chain([2048 + 100, 4096 + 100]);
            let tags = [None, Some(Tag::new(5, 0)), Some(Tag::new(2, vid))];
            let packets = lengths.flat_map(|length| {
                let good =
                    tags.map(|tag| Packet { length, ..Packet::new(source, Mac::BROADCAST, tag) });
                good.into_iter().chain([Packet { damaged: true, ..good[length % 3] }])
            });
            let legal = |packet: &Packet| {
                (packet.length >= MIN_BODY || frames.drops(Defect::Runt))
                    && (packet.length <= packet.header.max_body() || frames.drops(Defect::Oversize))
                    && (!packet.damaged || frames.drops(Defect::BadFcs))
            };
            let mine = |packet: &Packet| packet.length % switch.features().ports == port;
            let packets: Vec<_> = packets.filter(|packet| mine(packet) && legal(packet)).collect();
            send_each(switch, port, packets.into_iter(), |packet, _| Ok(packet)).await
        })
        .await;
    }
    if switch.features().frames.drops(Defect::BadFcs) {
        // A receiver compares either the FCS or the CRC's residue. Each bit of both is wrong once.
        let errors = (0..32).flat_map(|bit| [1 << bit, error_with_residue(1 << bit)]);
        let good = Packet::new(new_stations(&switch, vid, 1)[0].mac(), Mac::BROADCAST, None);
        let errors = errors.collect::<Vec<_>>().into_iter();
        send_each(&switch, 0, errors, |fcs_error, _| Ok(Packet { fcs_error, ..good })).await?;
    }
    audit(&switch, &[vid]).await
}

/// The error in an FCS that inverts just these bits of the CRC over the whole frame.
fn error_with_residue(bits: u32) -> u32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let step_back =
        |state: u32, _| if state >> 31 == 1 { (state ^ POLYNOMIAL) << 1 | 1 } else { state << 1 };
    (0..32).fold(bits, step_back)
}

pub(super) async fn addresses(switch: Switch) -> Result<()> {
    let (vid, frames) = (switch.own_vlan(0), &switch.features().frames);
    let station = |bits| Station::new(Mac::new(bits), vid);
    let neighbours: Vec<_> = (4..48)
        .filter(|&bit| bit != 40)
        .map(|bit| station(Mac::RESERVED.bits() ^ 1 << bit))
        .collect();
    let reserved: Vec<_> = (0..16).map(|low| station(Mac::RESERVED.bits() + low)).collect();
    // Each bit of an address counts, also between stations of one bucket.
    let (known, table) = (learn_new(&switch, 0, vid, 1).await?[0], &switch.features().table);
    let near = (0..48).filter(|&bit| bit != 40).map(|bit| station(known.mac().bits() ^ 1 << bit));
    let near = near.flat_map(|miss| [miss, table.moved_to_bucket(miss, table.bucket(known))]);
    let near: Vec<_> = near.filter(|&miss| miss != known).collect();
    expect(&switch, 1, &near, Fate::Unknown).await?;
    for port in 0..switch.features().ports {
        if frames.drops(Defect::Reserved) {
            expect(&switch, port, &reserved, Fate::Reserved).await?;
        }
        expect(&switch, port, &neighbours, Fate::Multicast).await?;
        if frames.drops(Defect::BadSource) {
            let bad = [0, Mac::GROUP_BIT | 0x10, Mac::BROADCAST.bits()].map(station);
            learn(&switch, port, &bad).await?;
            expect(&switch, next_port(&switch, port), &bad[..1], Fate::Unknown).await?;
            expect(&switch, next_port(&switch, port), &bad[1..2], Fate::Multicast).await?;
        }
    }
    audit(&switch, &[vid]).await
}

pub(super) async fn vlans(switch: Switch) -> Result<()> {
    let (table, all) = (&switch.features().table, switch.features().all_ports());
    // Twins in VLANs one bit apart: with the same address, and in the same bucket.
    let first = learn_new(&switch, 0, 0xfff - 1, 1).await?[0];
    for vid in (1..12).map(|bit| first.vid() ^ 1 << bit).take(table.size / 16) {
        let same_address = Station::new(first.mac(), vid);
        let twins = [same_address, table.moved_to_bucket(same_address, table.bucket(first))];
        expect(&switch, 1, &twins, Fate::Unknown).await?;
        learn(&switch, 1, &twins[..1]).await?;
        expect(&switch, 0, &twins[..1], Fate::Unicast).await?;
        expect(&switch, 1, &[first], Fate::Unicast).await?;
    }
    expect(&switch, 0, &new_stations(&switch, 0xfff, 1), Fate::BadVlan).await?;
    if switch.registers().is_none() {
        return audit(&switch, &[]).await;
    }

    let vids: Vec<u16> = (0..switch.features().ports as u16).map(|port| 10 + port).collect();
    for (outsider, &vid) in vids.iter().enumerate() {
        let (member, members) = (next_port(&switch, outsider), all - PortSet::only(outsider));
        let untagged = PortSet::only(next_port(&switch, member));
        switch.configure(Change::Vlan(vid, Vlan { members, untagged, keep_tags: false })).await?;
        switch.configure(Change::Pvid(member, vid)).await?;
        let stations = learn_new(&switch, member, vid, 2).await?;
        expect(&switch, outsider, &stations, Fate::BadVlan).await?;
        learn(&switch, outsider, &stations).await?;
        reached(
            &switch,
            "stations in the VLAN",
            2,
            switch.bridge().learned_in(vid).least as usize,
        )?;

        // A station whose port has left the VLAN cannot be reached.
        let members = all - PortSet::only(member);
        switch.configure(Change::Vlan(vid, Vlan { members, untagged, keep_tags: false })).await?;
        expect(&switch, outsider, &stations, Fate::Unicast).await?;
        switch.configure(Change::Pvid(member, 0)).await?;
        expect(&switch, member, &new_stations(&switch, 0, 1), Fate::BadVlan).await?;
    }
    audit(&switch, &vids).await
}
