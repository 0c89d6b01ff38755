//! The reference model of an Ethernet bridge.
//!
//! It predicts from the stated [`Features`] and the configuration alone. Where those leave
//! something open, such as the order of two frames that end together, it gives every outcome that
//! a correct switch could have, and no other.

mod covers;
mod expiry;
mod learning;
mod prediction;
mod settings;
mod table;
#[cfg(test)]
mod tests;
mod timeline;

pub use prediction::{Bounds, Counter, Doubt, Fate, Outcome, Prediction};
pub use settings::{Change, Settings, Vlan};
pub use table::Stations;

use self::covers::Covers;
use self::expiry::Expiry;
use self::table::{Place, Resource, Table};
use self::timeline::{Arrival, Event, Timeline, WRITE_MARGIN, Window};
use super::{Defect, Features, Header, MIN_BODY, Mac, PortSet, Station, has_good_fcs};
use crate::coverage::Coverage;

/// The model. Tell it of frames and changes as they end on the pins, and call
/// [`Bridge::predict`] as time passes. All times are cycles of one clock.
pub struct Bridge {
    features: Features,
    at_reset: Settings,
    settings: Settings,
    table: Table,
    timeline: Timeline,
    expiry: Expiry,
    counters: Vec<[Bounds; Counter::ALL.len()]>,
    covers: Covers,
}

/// The moment of one frame or command in the switch, with all that may differ then.
#[derive(Clone, Copy)]
struct Moment<'a> {
    window: Window,
    changes: &'a [Change],
}

impl Bridge {
    /// A bridge just out of reset, at which it has `settings`. `managed` says whether anything can
    /// change them, and so which cover points there are.
    pub fn new(features: Features, settings: Settings, managed: bool, coverage: &Coverage) -> Self {
        Self {
            table: Table::new(&features, Stations::default()),
            timeline: Timeline::default(),
            expiry: Expiry::default(),
            counters: vec![Default::default(); features.ports],
            covers: Covers::new(&features, managed, coverage),
            at_reset: settings.clone(),
            settings,
            features,
        }
    }

    /// Forgets all that it has learned and been told.
    pub fn reset(&mut self) {
        self.settings.clone_from(&self.at_reset);
        self.table = Table::new(&self.features, self.table.database.clone());
        (self.timeline, self.expiry) = Default::default();
        self.counters.fill(Default::default());
    }

    /// The configuration, as far as the model has come.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The learning database, which the model keeps up to date. A station enters it once the
    /// switch must know it, and leaves as soon as the switch may have lost it.
    pub fn stations(&self) -> &Stations {
        &self.table.database
    }

    /// How many stations the switch has learned on a port.
    pub fn learned_on(&self, port: usize) -> Bounds {
        self.table.count(Resource::Port(port))
    }

    /// How many stations the switch has learned in a VLAN.
    pub fn learned_in(&self, vid: u16) -> Bounds {
        self.table.count(Resource::Vlan(vid))
    }

    /// How many entries of a bucket are in use.
    pub fn stored_in(&self, bucket: usize) -> Bounds {
        self.table.count(Resource::Bucket(bucket))
    }

    /// Whether the switch may have an entry for a station.
    pub fn may_know(&self, station: Station) -> bool {
        self.table.entries.contains_key(&station)
    }

    /// How many stations the switch may have an entry for.
    pub fn known(&self) -> usize {
        self.table.entries.len()
    }

    /// Whether the switch has a static entry for a station, unless that is open.
    pub fn is_static(&self, station: Station) -> Option<bool> {
        let belief = self.table.belief(station);
        (belief.is_sure() || belief.fixed.is_none()).then_some(belief.fixed.is_some())
    }

    /// The value of a port's counter.
    pub fn counter(&self, port: usize, counter: Counter) -> Bounds {
        self.counters.get(port).map_or_else(Bounds::default, |all| all[counter as usize])
    }

    /// Takes a frame whose first and last beats entered `port` in these cycles. `token` comes back
    /// with its prediction.
    #[inline]
    pub fn receive(&mut self, port: usize, frame: &[u8], first: u64, last: u64, token: usize) {
        let framing = &self.features.frames;
        let length = frame.len().saturating_sub(framing.fcs_bytes());
        let parsed = Header::parse(frame);
        let header = parsed.unwrap_or_default();
        let dropped = if parsed.is_none() || (length < MIN_BODY && framing.drops(Defect::Runt)) {
            Some(Fate::Runt)
        } else if length > header.max_body() && framing.drops(Defect::Oversize) {
            Some(Fate::Oversize)
        } else if framing.drops(Defect::BadFcs) && !has_good_fcs(frame) {
            Some(Fate::BadFcs)
        } else if !header.source.is_station() && framing.drops(Defect::BadSource) {
            Some(Fate::BadSource)
        } else {
            None
        };
        self.covers.received(&header, length);
        let begin = if framing.cut_through { first } else { last };
        let window = Window { begin, until: last + self.features.table.learning_latency };
        self.timeline.push(window, Event::Frame(Arrival { port, header, length, dropped, token }));
    }

    /// Counts a frame that left `port`.
    #[inline]
    pub fn transmitted(&mut self, port: usize) {
        self.counters[port][Counter::TxFrames as usize].add(1, true);
    }

    /// Takes a change whose register access ended in this cycle.
    pub fn configure(&mut self, change: Change, cycle: u64) {
        let window =
            Window { begin: cycle.saturating_sub(WRITE_MARGIN), until: cycle + WRITE_MARGIN };
        self.timeline.push(window, Event::Change(change));
    }

    /// Whether every frame has been predicted, and every change made.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.timeline.first().is_none()
    }

    /// Whether every frame and change that can have taken effect by this cycle is worked out.
    #[inline]
    pub fn has_predicted(&self, cycle: u64) -> bool {
        self.timeline.begins().all(|begin| begin > cycle)
    }

    /// The first cycle at which [`Bridge::predict`] has something to do.
    #[inline]
    pub fn next_due(&self) -> u64 {
        let first = self.timeline.first().map_or(u64::MAX, |window| window.until + WRITE_MARGIN);
        first.min(self.expiry.due)
    }

    /// Predicts the next frame that nothing unseen can overtake, and gives its token. Frames come
    /// in the order received. `horizon` is the present cycle or, in a cut-through switch, that of
    /// the first beat of the oldest frame that is still coming in.
    #[inline]
    pub fn predict(&mut self, horizon: u64, prediction: &mut Prediction) -> Option<usize> {
        if horizon >= self.expiry.due {
            self.expire(horizon);
        }
        while self.timeline.first()?.until + WRITE_MARGIN <= horizon {
            self.timeline.forget(horizon);
            let (window, event) = self.timeline.pop()?;
            let moment = Moment { window, changes: &self.timeline.changes(window) };
            match event {
                Event::Change(change) => self.change(change, moment),
                Event::Frame(frame) => {
                    self.forward(&frame, moment, prediction);
                    return Some(frame.token);
                }
            }
        }
        None
    }

    fn change(&mut self, change: Change, moment: Moment) {
        match change {
            Change::AddStatic(station, ports) => self.add_static(station, ports, moment),
            Change::RemoveStatic(station) => self.remove_static(station, moment),
            Change::Flush(ports, vid) => self.start_flush(ports, vid, moment.window),
            Change::FlushDone => self.end_flush(moment.window.until),
            setting => {
                if let Change::Ageing(_) = setting {
                    self.change_ageing(moment.window.until);
                }
                self.timeline.remember(moment.window.until, self.settings.apply(setting));
            }
        }
    }

    /// The VLAN of a frame under the settings in force.
    #[inline]
    fn vid_of(&self, frame: &Arrival) -> u16 {
        match frame.header.tag.map_or(0, |tag| tag.vid()) {
            _ if !self.features.frames.vlans => 0,
            0 => self.settings.pvid(frame.port),
            vid => vid,
        }
    }

    fn forward(&mut self, frame: &Arrival, moment: Moment, prediction: &mut Prediction) {
        prediction.outcomes.clear();
        prediction.doubt = Doubt::Race;
        match frame.dropped {
            Some(fate) => prediction.allow(Outcome::dropped(fate)),
            None if moment.changes.is_empty() => {
                let vid = self.vid_of(frame);
                if self.look_up(frame, vid, self.settings.vlan(vid), moment, prediction) {
                    self.learn(Station::new(frame.header.source, vid), frame.port, true, moment);
                }
            }
            None => self.forward_amid_changes(frame, moment, prediction),
        }
        self.covers.predicted(frame, prediction);

        let counters = &mut self.counters[frame.port];
        counters[Counter::RxFrames as usize].add(1, true);
        let drops = || prediction.outcomes.iter().map(Counter::of_drop);
        for (index, drop) in drops().enumerate() {
            if let Some(counter) = drop.filter(|_| drops().take(index).all(|other| other != drop)) {
                counters[counter as usize].add(1, drops().all(|other| other == drop));
            }
        }
    }

    /// Takes a frame through each VLAN that it may be in, under each form that VLAN may have.
    #[cold]
    fn forward_amid_changes(
        &mut self,
        frame: &Arrival,
        moment: Moment,
        prediction: &mut Prediction,
    ) {
        let mut vids = vec![self.vid_of(frame)];
        if self.features.frames.vlans && frame.header.tag.is_none_or(|tag| tag.vid() == 0) {
            for change in moment.changes {
                match *change {
                    Change::Pvid(port, vid) if port == frame.port && !vids.contains(&vid) => {
                        vids.push(vid)
                    }
                    _ => {}
                }
            }
        }
        for &vid in &vids {
            let others = moment.changes.iter().filter_map(|change| match *change {
                Change::Vlan(changed, vlan) if changed == vid => Some(vlan),
                _ => None,
            });
            let forms = std::iter::once(self.settings.vlan(vid)).chain(others);
            let admitted: Vec<_> =
                forms.map(|vlan| self.look_up(frame, vid, vlan, moment, prediction)).collect();
            if admitted.contains(&true) {
                let surely = vids.len() == 1 && !admitted.contains(&false);
                self.learn(Station::new(frame.header.source, vid), frame.port, surely, moment);
            }
        }
    }

    /// Adds the outcomes of a frame in one VLAN, and says whether that VLAN admits it.
    #[inline]
    fn look_up(
        &self,
        frame: &Arrival,
        vid: u16,
        vlan: Vlan,
        moment: Moment,
        prediction: &mut Prediction,
    ) -> bool {
        let Arrival { port, header: Header { destination, source, tag, .. }, .. } = *frame;
        let framing = &self.features.frames;
        if framing.vlans && (vid == 0 || vid == 0xfff || !vlan.members.contains(port)) {
            prediction.allow(Outcome::dropped(Fate::BadVlan));
            return false;
        }
        if destination.is_reserved() && framing.drops(Defect::Reserved) {
            prediction.allow(Outcome::dropped(Fate::Reserved));
            return true;
        }
        let reachable = (vlan.members & self.features.all_ports()) - PortSet::only(port);
        let (untagged, tag) = match (vlan.keep_tags, tag) {
            (true, None) => (PortSet::ALL, Default::default()),
            (true, Some(tag)) => (PortSet::NONE, tag),
            (false, _) => (vlan.untagged, tag.unwrap_or_default().with_vid(vid)),
        };
        let outcome = |place: Place| {
            let (fate, ports) = match place {
                Place::Learned(at) if usize::from(at) == port => (Fate::Filtered, PortSet::NONE),
                Place::Learned(at) => (Fate::Unicast, PortSet::only(at.into())),
                Place::Static(ports) if destination.is_group() => (Fate::StaticMulticast, ports),
                Place::Static(ports) => (Fate::Static, ports),
                Place::Absent if destination == Mac::BROADCAST => (Fate::Broadcast, PortSet::ALL),
                Place::Absent if destination.is_group() => (Fate::Multicast, PortSet::ALL),
                Place::Absent => (Fate::Unknown, PortSet::ALL),
            };
            Outcome { fate, ports: ports & reachable, untagged, tag }
        };

        let station = Station::new(destination, vid);
        let belief = self.table.belief(station);
        prediction.allow(outcome(belief.likely));
        if !belief.is_sure() {
            prediction.doubt = belief.doubt;
            belief.others().for_each(|place| prediction.allow(outcome(place)));
        }
        self.racing_places(station, None, moment, |place| prediction.allow(outcome(place)));
        if destination == source {
            // The frame races with its own learning, which may also remove the station.
            prediction.allow(outcome(Place::Learned(port as u8)));
            if !(belief.learned - PortSet::only(port)).is_empty() {
                prediction.allow(outcome(Place::Absent));
            }
        }
        true
    }
}
