//! How frames and static commands change the table.

use super::covers::{Learning, Removal};
use super::table::{Belief, Place, Resource};
use super::timeline::{Arrival, Superseded};
use super::{Bridge, Change, Doubt, Moment};
use crate::ethernet::{PortSet, Station, WhenFull};

/// Whether there is a place for one more station.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Room {
    No,
    Perhaps,
    Yes,
}

impl Bridge {
    /// Gives each other state that races may leave a station in at this moment. The frames of
    /// port `in_order` are left out: a port's sources are learned in the order of their frames.
    #[inline]
    pub(super) fn racing_places(
        &self,
        station: Station,
        in_order: Option<usize>,
        moment: Moment,
        mut allow: impl FnMut(Place),
    ) {
        for old in self.timeline.superseded(moment.window) {
            if old.station == station && (old.port.is_none() || old.port != in_order) {
                old.belief.places().for_each(&mut allow);
            }
        }
        for rival in self.timeline.rivals(moment.window) {
            if rival.header.source == station.mac()
                && Some(rival.port) != in_order
                && self.source_of(rival, moment).is_none_or(|source| source == station)
            {
                allow(Place::Learned(rival.port as u8));
                if self.may_be_full(rival.port, moment) && self.moves(rival, station) {
                    allow(Place::Absent);
                }
            }
        }
        for change in moment.changes {
            match *change {
                Change::AddStatic(added, ports) if added == station => allow(Place::Static(ports)),
                Change::RemoveStatic(removed) if removed == station => allow(Place::Absent),
                Change::Flush(_, vid) if vid.is_none_or(|vid| vid == station.vid()) => {
                    allow(Place::Absent)
                }
                _ => {}
            }
        }
        if self.features.table.when_full == WhenFull::Replace
            && self.may_be_replaced(station, moment)
        {
            allow(Place::Absent);
        }
    }

    /// The station that a frame comes from, unless a racing change leaves its VLAN open.
    fn source_of(&self, frame: &Arrival, moment: Moment) -> Option<Station> {
        let open =
            moment.changes.iter().any(|c| matches!(c, Change::Pvid(p, _) if *p == frame.port));
        (!open).then(|| Station::new(frame.header.source, self.vid_of(frame)))
    }

    /// Whether a later frame may find its station on another port than its own.
    fn moves(&self, frame: &Arrival, station: Station) -> bool {
        let belief = self.table.belief(station);
        belief.absent || !(belief.learned - PortSet::only(frame.port)).is_empty()
    }

    fn may_be_full(&self, port: usize, moment: Moment) -> bool {
        let near = self.timeline.rivals(moment.window).count()
            + self.timeline.superseded(moment.window).count();
        self.learned_on(port).most as usize + near >= self.limits(Resource::Port(port), moment).0
    }

    fn may_be_replaced(&self, station: Station, moment: Moment) -> bool {
        let bucket = Resource::Bucket(self.table.shape.bucket(station));
        let (added, _) = self.racing_counts(bucket, station, None, moment);
        let may_return = |rival: Station| {
            rival != station
                && self.table.holds(bucket, rival, self.table.belief(rival)) == Some(false)
        };
        let mut rivals =
            self.timeline.rivals(moment.window).filter_map(|r| self.source_of(r, moment));
        self.table.count(bucket).most as usize + added > self.table.shape.ways()
            && (added > 0 || rivals.any(may_return))
    }

    /// The least and the most places that a resource may have at this moment.
    fn limits(&self, resource: Resource, moment: Moment) -> (usize, usize) {
        let shape = &self.table.shape;
        let limit = match resource {
            Resource::Port(port) => self.settings.port_limit(port),
            Resource::Vlan(vid) => self.settings.vlan_limit(vid),
            Resource::Bucket(_) if shape.buckets_are_known() => {
                return (shape.ways(), shape.ways());
            }
            Resource::Bucket(_) => return (shape.ways(), shape.size),
        };
        let others = moment.changes.iter().filter_map(|change| match *change {
            Change::PortLimit(port, limit) if resource == Resource::Port(port) => Some(limit),
            Change::VlanLimit(vid, limit) if resource == Resource::Vlan(vid) => Some(limit),
            _ => None,
        });
        let (least, most) =
            others.fold((limit, limit), |(l, m), other| (l.min(other), m.max(other)));
        (least as usize, most as usize)
    }

    /// How many more, and how many fewer, places of a resource races may leave in use.
    fn racing_counts(
        &self,
        resource: Resource,
        own: Station,
        in_order: Option<usize>,
        moment: Moment,
    ) -> (usize, usize) {
        let holds = |station, belief| self.table.holds(resource, station, belief);
        let (mut added, mut removed) = (0, 0);
        for rival in
            self.timeline.rivals(moment.window).filter(|rival| Some(rival.port) != in_order)
        {
            let Some(station) = self.source_of(rival, moment) else {
                (added, removed) = (added + 1, removed + 1);
                continue;
            };
            if station != own {
                let (belief, there) =
                    (self.table.belief(station), Place::Learned(rival.port as u8));
                let held = holds(station, belief) == Some(true);
                let takes = holds(station, Belief::sure(there)).is_some();
                // A station that leaves may come back, but is then counted once all the same.
                added += usize::from(takes && holds(station, belief).is_none());
                removed += usize::from(held && self.moves(rival, station));
            }
            // A new station may take the entry of one that holds a place.
            removed += usize::from(self.table.shape.when_full == WhenFull::Replace);
        }
        for old in self.timeline.superseded(moment.window) {
            if old.station != own && (old.port.is_none() || old.port != in_order) {
                let (was, is) = (
                    holds(old.station, old.belief),
                    holds(old.station, self.table.belief(old.station)),
                );
                added += usize::from(was.is_some() && is.is_none());
                // Frames that took a place have allowed for this one; commands have not.
                removed += usize::from(old.port.is_none() && is == Some(true) && was != is);
            }
        }
        for change in moment.changes {
            match change {
                Change::AddStatic(..) => (added, removed) = (added + 1, removed + 1),
                Change::RemoveStatic(_) => removed += 1,
                Change::Flush(..) => return (added + moment.changes.len(), usize::MAX),
                _ => {}
            }
        }
        (added, removed)
    }

    /// Whether `station` finds a place, if it has none now.
    fn room(
        &self,
        resource: Resource,
        station: Station,
        port: Option<usize>,
        moment: Moment,
    ) -> Room {
        let mut used = self.table.count(resource);
        if let Some(sure) = self.table.holds(resource, station, self.table.belief(station)) {
            used.add(-1, sure);
        }
        let (added, removed) = self.racing_counts(resource, station, port, moment);
        let (least, most) = self.limits(resource, moment);
        if used.most as usize + added < least {
            Room::Yes
        } else if (used.least as usize).saturating_sub(removed) >= most {
            Room::No
        } else {
            Room::Perhaps
        }
    }

    /// Learns from a frame that the switch admits `surely`, or only perhaps.
    #[inline]
    pub(super) fn learn(&mut self, station: Station, port: usize, surely: bool, moment: Moment) {
        let here = Place::Learned(port as u8);
        let mut contested = !surely || self.expiry.is_flushing(station, port);
        self.racing_places(station, Some(port), moment, |_| contested = true);
        match self.table.entries.get_mut(&station) {
            Some(entry) if !contested && entry.belief.likely == here && entry.belief.is_sure() => {
                (entry.seen, entry.seen_until) = (moment.window.begin, moment.window.until);
                self.covers.learned(Learning::Refresh);
            }
            _ => self.learn_anew(station, port, surely, contested, moment),
        }
    }

    fn learn_anew(
        &mut self,
        station: Station,
        port: usize,
        surely: bool,
        contested: bool,
        moment: Moment,
    ) {
        let (current, here) = (self.table.belief(station), Place::Learned(port as u8));
        let bucket = self.table.shape.bucket(station);
        let room = |resource| self.room(resource, station, Some(port), moment);
        let (in_port, in_vlan) = (room(Resource::Port(port)), room(Resource::Vlan(station.vid())));
        let in_bucket = room(Resource::Bucket(bucket));
        let replaces = self.features.table.when_full == WhenFull::Replace;
        let as_new = in_port.min(in_vlan).min(if replaces { Room::Yes } else { in_bucket });

        // What the frame makes of each state: the likely result, and any other.
        let results = |before: Place| {
            let room = match before {
                Place::Static(_) => return (before, before),
                Place::Learned(_) if before == here => Room::Yes,
                Place::Learned(_) => in_port,
                Place::Absent => as_new,
            };
            let present_unless = |refusal| if room <= refusal { Place::Absent } else { here };
            (present_unless(Room::No), present_unless(Room::Perhaps))
        };
        let mut before = current;
        self.racing_places(station, Some(port), moment, |place| before.allow(place));
        let mut after = Belief::sure(results(current.likely).0);
        before.places().map(results).for_each(|(one, other)| {
            after.allow(one);
            after.allow(other);
        });
        let overtook = self
            .timeline
            .superseded(moment.window)
            .any(|old| old.station == station && old.port != Some(port));
        if overtook || !surely {
            current.places().for_each(|place| after.allow(place));
        }
        if in_bucket == Room::Perhaps && !self.table.shape.buckets_are_known() {
            after.doubt = Doubt::FullBucket;
        }
        if self.expiry.is_flushing(station, port) && after.learned.contains(port) {
            after = after.or_absent(Doubt::Flush);
        }
        if replaces && before.absent && in_bucket != Room::Yes && as_new != Room::No {
            self.doubt_bucket(bucket, station, moment);
        }
        let shape = &self.table.shape;
        let may_evict = |old: &Superseded| {
            old.port.is_some_and(|other| other != port)
                && old.station != station
                && shape.bucket(old.station) == bucket
        };
        if replaces
            && in_bucket != Room::Yes
            && self.timeline.superseded(moment.window).any(may_evict)
        {
            after = after.or_absent(Doubt::FullBucket);
        }

        if current.is_sure() && after.is_sure() {
            self.covers.learned(match (current.likely, after.likely) {
                (Place::Static(_), _) => Learning::KeptStatic,
                (before, after) if before == here && after == here => Learning::Refresh,
                (Place::Learned(_), Place::Absent) => Learning::MoveRefused,
                (Place::Learned(_), _) => Learning::Move,
                (_, Place::Absent) if in_port == Room::No => Learning::PortLimit,
                (_, Place::Absent) if in_vlan == Room::No => Learning::VlanLimit,
                _ if in_bucket == Room::No => Learning::FullBucket,
                _ => Learning::New,
            });
        } else if !self.table.shape.buckets_are_known() && after.likely == here {
            self.covers.learned(match current.likely {
                Place::Absent => Learning::New,
                before if before == here => Learning::Refresh,
                _ => Learning::Move,
            });
        }
        if after != current || contested || (replaces && before.absent) {
            self.replace(station, after, moment.window.until, Some(port));
        }
        if let Some(entry) = self.table.entries.get_mut(&station) {
            if surely || current.learned.is_empty() {
                entry.seen = moment.window.begin;
            }
            entry.seen_until = moment.window.until;
            self.expiry.watch(entry.seen, &self.settings);
        }
    }

    /// A new station may have taken the place of any other in its bucket.
    fn doubt_bucket(&mut self, bucket: usize, new: Station, moment: Moment) {
        if self.stored_in(bucket).least == 0 {
            return;
        }
        let shape = &self.table.shape;
        let at_risk = |station, sure| sure && station != new && shape.bucket(station) == bucket;
        for station in
            self.table.learned_where(|station, entry| at_risk(station, !entry.belief.absent))
        {
            let belief = self.table.belief(station).or_absent(Doubt::FullBucket);
            self.replace(station, belief, moment.window.until, None);
        }
    }

    /// Changes an entry, and keeps the old one for the frames that may come before the change.
    pub(super) fn replace(
        &mut self,
        station: Station,
        belief: Belief,
        until: u64,
        port: Option<usize>,
    ) {
        let belief = self.table.set(station, belief);
        self.timeline.supersede(Superseded { until, station, belief, port });
    }

    pub(super) fn add_static(&mut self, station: Station, ports: PortSet, moment: Moment) {
        let mut before = self.table.belief(station);
        self.racing_places(station, None, moment, |place| before.absent |= place == Place::Absent);
        let bucket = Resource::Bucket(self.table.shape.bucket(station));
        let room = if before.absent { self.room(bucket, station, None, moment) } else { Room::Yes };
        let mut after = Belief::sure(Place::Static(ports));
        match room {
            Room::Yes if !before.learned.is_empty() => self.covers.removed(Removal::MadeStatic),
            Room::Yes => {}
            Room::No if before.is_sure() => return self.covers.learned(Learning::StaticRefused),
            _ => after = Belief { learned: before.learned, ..after.or_absent(Doubt::FullBucket) },
        }
        self.replace(station, after, moment.window.until, None);
    }

    pub(super) fn remove_static(&mut self, station: Station, moment: Moment) {
        let before = self.table.belief(station);
        if before.fixed.is_some() {
            let likely =
                if let Place::Static(_) = before.likely { Place::Absent } else { before.likely };
            let after = Belief { likely, absent: true, fixed: None, ..before };
            self.covers.removed(Removal::Static);
            self.replace(station, after, moment.window.until, None);
        }
    }
}
