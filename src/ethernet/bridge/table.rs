//! What the MAC table of a correct switch may hold.

use rustc_hash::FxHashMap;

use super::{Bounds, Doubt};
use crate::ethernet::{Features, PortSet, Station, TableShape};
use crate::sequence::LearningDatabase;

/// The stations that a switch has learned, filed by port.
pub type Stations = LearningDatabase<Station, usize>;

/// One state of a station in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Absent,
    Learned(u8),
    Static(PortSet),
}

/// The states that a station may be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Belief {
    /// Where a switch with no latency would have it. This is one of the possibilities.
    pub likely: Place,
    pub absent: bool,
    pub learned: PortSet,
    pub fixed: Option<PortSet>,
    pub doubt: Doubt,
}

impl Belief {
    pub const ABSENT: Self = Self {
        likely: Place::Absent,
        absent: true,
        learned: PortSet::NONE,
        fixed: None,
        doubt: Doubt::Race,
    };

    #[inline]
    pub fn sure(place: Place) -> Self {
        let mut belief = Self { likely: place, absent: false, ..Self::ABSENT };
        belief.allow(place);
        belief
    }

    /// Adds a possibility. Of two static ones, the first stays.
    #[inline]
    pub fn allow(&mut self, place: Place) {
        match place {
            Place::Absent => self.absent = true,
            Place::Learned(port) => self.learned |= PortSet::only(port.into()),
            Place::Static(ports) => self.fixed = self.fixed.or(Some(ports)),
        }
    }

    #[inline]
    pub fn is_sure(&self) -> bool {
        usize::from(self.absent) + self.learned.len() + usize::from(self.fixed.is_some()) == 1
    }

    /// The possibilities but the likely one.
    pub fn others(self) -> impl Iterator<Item = Place> {
        let learned = self.learned.iter().map(|port| Place::Learned(port as u8));
        let all = learned.chain(self.absent.then_some(Place::Absent));
        all.chain(self.fixed.map(Place::Static)).filter(move |place| *place != self.likely)
    }

    pub fn places(self) -> impl Iterator<Item = Place> {
        std::iter::once(self.likely).chain(self.others())
    }

    /// The same, but perhaps gone.
    pub fn or_absent(self, doubt: Doubt) -> Self {
        Self { absent: true, doubt, ..self }
    }

    /// The same, but gone if it was learned on one of `ports`.
    pub fn removed_from(self, ports: PortSet) -> Self {
        let gone = matches!(self.likely, Place::Learned(port) if ports.contains(port.into()));
        let likely = if gone { Place::Absent } else { self.likely };
        Self { likely, absent: true, learned: self.learned - ports, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub belief: Belief,
    /// The switch last saw the station no earlier than this cycle, if it holds it, and no later
    /// than `seen_until`.
    pub seen: u64,
    pub seen_until: u64,
}

/// Something of which a station takes one place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resource {
    Port(usize),
    Vlan(u16),
    Bucket(usize),
}

pub(super) struct Table {
    pub shape: TableShape,
    pub entries: FxHashMap<Station, Entry>,
    /// How many new stations may have been stored since reset.
    pub stored: u64,
    pub database: Stations,
    by_port: Vec<Bounds>,
    by_vlan: FxHashMap<u16, Bounds>,
    by_bucket: FxHashMap<usize, Bounds>,
}

impl Table {
    pub fn new(features: &Features, database: Stations) -> Self {
        database.clear();
        let (entries, by_vlan, by_bucket) = Default::default();
        let (shape, by_port) = (features.table.clone(), vec![Bounds::default(); features.ports]);
        Self { shape, entries, stored: 0, database, by_port, by_vlan, by_bucket }
    }

    #[inline]
    pub fn belief(&self, station: Station) -> Belief {
        self.entries.get(&station).map_or(Belief::ABSENT, |entry| entry.belief)
    }

    pub fn count(&self, resource: Resource) -> Bounds {
        let count = match resource {
            Resource::Port(port) => self.by_port.get(port),
            Resource::Vlan(vid) => self.by_vlan.get(&vid),
            Resource::Bucket(bucket) => self.by_bucket.get(&bucket),
        };
        count.copied().unwrap_or_default()
    }

    /// Whether a station may take a place of `resource`, and if so, whether it surely does.
    pub fn holds(&self, resource: Resource, station: Station, belief: Belief) -> Option<bool> {
        let Belief { absent, learned, fixed, .. } = belief;
        match resource {
            Resource::Port(port) => learned.contains(port).then(|| belief.is_sure()),
            Resource::Vlan(vid) => {
                (!learned.is_empty() && station.vid() == vid).then_some(!absent && fixed.is_none())
            }
            Resource::Bucket(bucket) => {
                let stored = !learned.is_empty() || fixed.is_some();
                (stored && self.shape.bucket(station) == bucket).then_some(!absent)
            }
        }
    }

    /// Changes what is believed of a station, and gives what was.
    pub fn set(&mut self, station: Station, belief: Belief) -> Belief {
        let before = self.belief(station);
        self.tally(station, before, -1);
        self.tally(station, belief, 1);
        if belief.absent && belief.is_sure() {
            self.entries.remove(&station);
        } else {
            self.stored += u64::from(before.absent && before.is_sure());
            let entry = Entry { belief, seen: 0, seen_until: 0 };
            self.entries.entry(station).or_insert(entry).belief = belief;
        }
        // With an unknown hash no station is ever sure, and stimulus must use the likely ones.
        let presumed = belief.doubt == Doubt::FullBucket && !self.shape.buckets_are_known();
        match belief.likely {
            Place::Learned(port) if belief.is_sure() || (presumed && belief.learned.len() == 1) => {
                self.database.learn(station, port.into(), ());
            }
            _ => drop(self.database.forget(&station)),
        }
        before
    }

    fn tally(&mut self, station: Station, belief: Belief, amount: i32) {
        for port in belief.learned.iter() {
            self.by_port[port].add(amount, belief.is_sure());
        }
        if let Some(sure) = self.holds(Resource::Vlan(station.vid()), station, belief) {
            self.by_vlan.entry(station.vid()).or_default().add(amount, sure);
        }
        let bucket = self.shape.bucket(station);
        if let Some(sure) = self.holds(Resource::Bucket(bucket), station, belief) {
            self.by_bucket.entry(bucket).or_default().add(amount, sure);
        }
    }

    /// The stations that may be learned ones and that `wanted` picks, in a fixed order.
    pub fn learned_where(&self, wanted: impl Fn(Station, &Entry) -> bool) -> Vec<Station> {
        let learned = self.entries.iter().filter(|(_, entry)| !entry.belief.learned.is_empty());
        let mut stations: Vec<_> = learned.filter(|(s, e)| wanted(**s, e)).map(|e| *e.0).collect();
        stations.sort_unstable();
        stations
    }
}
