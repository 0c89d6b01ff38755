//! Random traffic on every port, aimed by the learning database.

use std::cell::Cell;
use std::rc::Rc;

use super::learning::{station_address, station_in_bucket};
use super::on_each_port;
use super::reconfigure::Manager;
use crate::base::{Draw, Knob};
use crate::ethernet::bridge::Fate;
use crate::ethernet::{Defect, MIN_BODY, Mac, Packet, Station, Switch, Tag, WhenFull};

/// Random frames of every kind on all ports at once. Its knobs have the names of the cover points
/// that they aim at: `ethernet.kind`, `length`, `tag`, `learning` and `removal`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// How many cycles it lasts, if not as long as the run's random traffic.
    pub cycles: Option<u64>,
    /// Whether the configuration of a managed switch changes at random meanwhile.
    pub reconfigure: bool,
    /// The port that all known unicast frames are for, to overload it.
    pub victim: Option<usize>,
    /// Makes other frames of the same run's seed.
    pub seed: u64,
}

impl Traffic {
    /// Sends the traffic, and then [audits](super::audit) the switch.
    pub async fn send(self, switch: &Switch) -> anyhow::Result<()> {
        let (run, generator) = (switch.run().clone(), Rc::new(Generator::new(switch, self)));
        let (end, vids) = (self.cycles.map(|cycles| run.cycle() + cycles), generator.vids.clone());
        let goes_on = move || end.map_or(run.generating(), |end| run.cycle() < end);
        let manager = (self.reconfigure && switch.registers().is_some()).then(|| {
            let manager = Manager::new(switch, vids.clone(), self.seed);
            switch.run().spawn(manager.reconfigure(goes_on.clone()))
        });
        on_each_port(switch, async move |switch: &Switch, port| {
            let (notes, choices) = (switch.notes(), switch.run().choices());
            let stream = choices.stream(&seeded(&format!("switch.port{port}"), self.seed));
            while goes_on() {
                if notes.pauses.get() > 0 {
                    notes.resumed.until(|| (notes.pauses.get() == 0).then_some(())).await;
                }
                let Some(mut draw) = stream.draw() else { break };
                switch.send(port, &generator.packet(switch, port, &mut draw), &mut draw).await?;
            }
            Ok(())
        })
        .await;
        if let Some(manager) = manager {
            manager.join().await;
        }
        super::audit(switch, &vids).await
    }
}

pub(super) fn seeded(name: &str, seed: u64) -> String {
    if seed == 0 { name.to_owned() } else { format!("{name}.{seed:x}") }
}

/// A knob whose options each stand for a value.
pub(super) struct Menu<T> {
    knob: Knob,
    values: Vec<T>,
}

impl<T: Copy> Menu<T> {
    /// Each option is a name, a weight, whether this switch has it, and its value.
    pub fn new(switch: &Switch, name: &str, options: &[(&str, u32, bool, T)]) -> Self {
        let weights: Vec<_> = options.iter().map(|o| (o.0, o.1 * u32::from(o.2))).collect();
        let knob = switch.run().choices().knob(&format!("ethernet.{name}"), &weights);
        Self { knob, values: options.iter().map(|option| option.3).collect() }
    }

    #[inline]
    pub fn pick(&self, draw: &mut Draw) -> T {
        self.values[self.knob.pick(draw)]
    }
}

#[derive(Clone, Copy)]
enum Sender {
    /// One of the few stations whose home the port is.
    Resident,
    New,
    /// A resident of another port.
    Visitor,
    /// A new station in the bucket of the last few.
    Colliding,
    Static,
}

/// A range of lengths, counted from the shortest or from the longest legal one.
#[derive(Clone, Copy)]
enum Length {
    Between(usize, usize),
    Longest,
}

#[derive(Clone, Copy, PartialEq)]
enum Tagging {
    None,
    Priority,
    Vlan,
}

struct Generator {
    /// `None` races with the learning of the station that was last sent from.
    kinds: Menu<Option<Fate>>,
    senders: Menu<Sender>,
    lengths: Menu<Length>,
    taggings: Menu<Tagging>,
    vids: Vec<u16>,
    /// How many residents each port has in each VLAN.
    residents: u64,
    address_key: u64,
    /// Counts colliding stations. It names their bucket, which changes once that has overflowed.
    collisions: Cell<usize>,
    victim: Option<usize>,
    last_sender: Cell<Station>,
}

impl Generator {
    fn new(switch: &Switch, traffic: Traffic) -> Self {
        let features = switch.features();
        let (frames, table) = (&features.frames, &features.table);
        let statics = traffic.reconfigure && switch.registers().is_some();
        let kind = |fate: Fate, weight, has| (Fate::NAMES[fate as usize], weight, has, Some(fate));
        let dropped = |fate, defect| kind(fate, 1, frames.drops(defect));
        let mut setup = switch.run().choices().setup("switch.traffic");
        // The VLANs differ in few bits, as those that a key or a table confuses would.
        let (any, bit) = (setup.range(2, 4094) as u16, setup.below(12));
        let mut vids = vec![1, any, (any ^ 1 << bit).clamp(2, 4094), 4094];
        vids.truncate((table.size / (4 * features.ports)).max(1));
        let vids = if frames.vlans { vids } else { vec![0] };
        let overflows = table.buckets_are_known() && table.when_full == WhenFull::Refuse;
        Self {
            kinds: Menu::new(
                switch,
                "kind",
                &[
                    kind(Fate::Unicast, 140, true),
                    kind(Fate::Filtered, 5, true),
                    kind(Fate::Unknown, 6, true),
                    kind(Fate::Broadcast, 4, true),
                    kind(Fate::Multicast, 3, true),
                    kind(Fate::Static, 5, statics),
                    kind(Fate::StaticMulticast, 5, statics),
                    dropped(Fate::Reserved, Defect::Reserved),
                    dropped(Fate::Runt, Defect::Runt),
                    dropped(Fate::Oversize, Defect::Oversize),
                    dropped(Fate::BadFcs, Defect::BadFcs),
                    dropped(Fate::BadSource, Defect::BadSource),
                    kind(Fate::BadVlan, 1, frames.vlans),
                    ("race", 3, true, None),
                ],
            ),
            senders: Menu::new(
                switch,
                "learning",
                &[
                    ("refresh", 90, true, Sender::Resident),
                    ("new", 4, true, Sender::New),
                    ("move", 3, true, Sender::Visitor),
                    ("full_bucket", 1, overflows, Sender::Colliding),
                    ("static_kept", 1, statics, Sender::Static),
                ],
            ),
            lengths: Menu::new(
                switch,
                "length",
                &[
                    ("shortest", 30, true, Length::Between(MIN_BODY, MIN_BODY)),
                    ("padded_if_untagged", 12, true, Length::Between(MIN_BODY + 1, MIN_BODY + 3)),
                    ("short", 42, true, Length::Between(MIN_BODY + 4, 127)),
                    ("medium", 12, true, Length::Between(128, 511)),
                    ("long", 3, true, Length::Between(512, 1513)),
                    ("longest", 1, true, Length::Longest),
                ],
            ),
            taggings: Menu::new(
                switch,
                "tag",
                &[
                    ("untagged", 6, true, Tagging::None),
                    ("priority", 1, true, Tagging::Priority),
                    ("tagged", 2, true, Tagging::Vlan),
                ],
            ),
            residents: (table.size / (4 * features.ports * vids.len())).clamp(1, 8) as u64,
            vids,
            address_key: setup.word(),
            collisions: Cell::new(
                Draw::new(setup.word() ^ traffic.seed).below(table.size as u64) as usize
            ),
            victim: traffic.victim,
            last_sender: Cell::new(Station::new(station_address(0), 0)),
        }
    }

    /// An address is at home on a different port in each VLAN.
    #[inline]
    fn resident(&self, ports: usize, port: usize, vid: u16, draw: &mut Draw) -> Mac {
        let number =
            draw.below(self.residents) * ports as u64 + ((port + usize::from(vid)) % ports) as u64;
        station_address(Draw::new(self.address_key ^ number).word())
    }

    fn source(&self, switch: &Switch, port: usize, vid: u16, draw: &mut Draw) -> Mac {
        let (ports, size) = (switch.features().ports, switch.features().table.size);
        match self.senders.pick(draw) {
            // A table whose hash is not known must stay sparse, or its buckets do fill.
            Sender::New if switch.bridge().known() < size / 4 => station_address(draw.word()),
            Sender::Visitor => {
                self.resident(ports, port + draw.range(1, ports as u64 - 1) as usize, vid, draw)
            }
            Sender::Colliding => {
                let (table, number) =
                    (&switch.features().table, self.collisions.replace(self.collisions.get() + 1));
                station_in_bucket(switch, number / (2 * table.ways()) % table.buckets(), vid, draw)
                    .mac()
            }
            Sender::Static => match switch.notes().statics.pick_in(&false, draw) {
                Some(entry) => entry.key.mac(),
                None => self.resident(ports, port, vid, draw),
            },
            Sender::Resident | Sender::New => self.resident(ports, port, vid, draw),
        }
    }

    /// Whom a frame of this kind is for. Where the databases hold nobody, it is a broadcast, from
    /// which the switch learns.
    fn destination(
        &self,
        switch: &Switch,
        port: usize,
        kind: Option<Fate>,
        draw: &mut Draw,
    ) -> Station {
        let vid = draw.pick(&self.vids).copied().unwrap_or(0);
        let (stations, statics) = (switch.stations(), &switch.notes().statics);
        let address = |bits| Some(Station::new(Mac::new(bits), vid));
        let known = match kind {
            None => Some(self.last_sender.get()),
            Some(Fate::Filtered) => stations.pick_in(&port, draw).map(|record| record.key),
            Some(Fate::Static) => statics.pick_in(&false, draw).map(|record| record.key),
            Some(Fate::StaticMulticast) => statics.pick_in(&true, draw).map(|record| record.key),
            Some(Fate::Broadcast) => None,
            Some(Fate::Reserved) => address(Mac::RESERVED.bits() + draw.below(16)),
            // Half of the misses are one bit away from an address that means something.
            Some(Fate::Multicast) if draw.chance(1, 2) => {
                address(Mac::RESERVED.bits() ^ 1 << draw.range(4, 39))
            }
            Some(Fate::Multicast) => address(draw.word() | Mac::GROUP_BIT),
            Some(Fate::Unknown) => match stations.pick(draw).filter(|_| draw.chance(1, 2)) {
                Some(near) => {
                    let mac = station_address(near.key.mac().bits() ^ 1 << draw.below(48));
                    let (miss, table) =
                        (Station::new(mac, near.key.vid()), &switch.features().table);
                    let beside = table.moved_to_bucket(miss, table.bucket(near.key));
                    Some(if draw.chance(1, 2) { beside } else { miss })
                }
                None => address(station_address(draw.word()).bits()),
            },
            Some(_) => {
                let victim = self.victim.filter(|&victim| victim != port);
                let wanted = |&at: &usize| victim.map_or(at != port, |victim| at == victim);
                stations.pick_where(wanted, draw).map(|record| record.key)
            }
        };
        known.unwrap_or(Station::new(Mac::BROADCAST, vid))
    }

    fn packet(&self, switch: &Switch, port: usize, draw: &mut Draw) -> Packet {
        // Each aspect has its own numbers, so that shrinking one leaves the others alone.
        let (kind, tagging, length) =
            (self.kinds.pick(draw), self.taggings.pick(draw), self.lengths.pick(draw));
        let (to, vlans) = (
            self.destination(switch, port, kind, &mut draw.fork()),
            switch.features().frames.vlans,
        );
        let source = self.source(switch, port, to.vid(), &mut draw.fork());
        self.last_sender.set(Station::new(source, to.vid()));

        let (control, mut detail) = (Tag(draw.word() as u16), draw.fork());
        let tag = match tagging {
            _ if kind == Some(Fate::BadVlan) => Some(control.with_vid(0xfff)),
            Tagging::Vlan if !vlans => Some(control),
            _ if tagging == Tagging::Vlan || to.vid() != switch.own_vlan(port) => {
                Some(control.with_vid(to.vid()))
            }
            Tagging::Priority => Some(control.with_vid(0)),
            _ => None,
        };
        let mut packet = Packet::new(source, to.mac(), tag);
        if detail.chance(1, 16) {
            // Types that a careless parser takes for a tag, and a real inner tag.
            let types =
                [0x88a8, 0x0081, 0x8101, 0x9100, if tag.is_some() { 0x8100 } else { 0x8000 }];
            packet.header.ether_type = detail.pick(&types).copied().unwrap_or(Packet::ETHER_TYPE);
        }
        let longest = packet.header.max_body();
        let (least, most) = match (kind, length, detail.chance(1, 2)) {
            (Some(Fate::Runt), _, false) => (MIN_BODY - 1, MIN_BODY - 1),
            (Some(Fate::Runt), _, true) => (1, MIN_BODY - 2),
            (Some(Fate::Oversize), _, false) => (longest + 1, longest + 1),
            (Some(Fate::Oversize), _, true) => (longest + 2, 2200),
            (_, Length::Between(least, most), _) => (least, most),
            (_, Length::Longest, _) => (longest, longest),
        };
        packet.length = detail.range(least as u64, most as u64) as usize;
        packet.damaged = kind == Some(Fate::BadFcs);
        if kind == Some(Fate::BadSource) {
            let sources = [0, source.bits() | Mac::GROUP_BIT, Mac::BROADCAST.bits()];
            packet.header.source = Mac::new(detail.pick(&sources).copied().unwrap_or(0));
        }
        packet
    }
}
