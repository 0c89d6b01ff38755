//! How ageing and flushes empty the table. Both take the switch a while, in which each station
//! that they will reach may or may not be there.

use super::covers::Removal;
use super::timeline::Window;
use super::{Bridge, Doubt, Settings};
use crate::ethernet::{PortSet, Station};

/// The model looks at all stations this many times in each ageing time, and errs that much on the
/// side of doubt.
const LOOKS: u64 = 16;

#[derive(Clone, Copy)]
struct Flush {
    ports: PortSet,
    vid: Option<u16>,
    begin: u64,
}

impl Flush {
    fn reaches(&self, station: Station, ports: PortSet) -> bool {
        !(self.ports & ports).is_empty() && self.vid.is_none_or(|vid| vid == station.vid())
    }
}

pub(super) struct Expiry {
    /// The first cycle at which there is something to look at.
    pub due: u64,
    flush: Option<Flush>,
    /// When the ageing time was last set, which restarts it.
    restarted: u64,
    /// Until a sweep after that, the shorter ageing time before it may still remove stations.
    earlier_age: Option<u64>,
}

impl Default for Expiry {
    fn default() -> Self {
        Self { due: u64::MAX, flush: None, restarted: 0, earlier_age: None }
    }
}

impl Expiry {
    #[inline]
    pub fn is_flushing(&self, station: Station, port: usize) -> bool {
        self.flush.is_some_and(|flush| flush.reaches(station, PortSet::only(port)))
    }

    /// Makes sure to look before a station that was seen in this cycle can age out.
    pub fn watch(&mut self, seen: u64, settings: &Settings) {
        if let Some(age) = settings.age_cycles() {
            self.due = self.due.min(seen.saturating_add(age - age / LOOKS));
        }
    }
}

impl Bridge {
    /// The longest that a sweep of the table can take now, in cycles.
    pub fn sweep_cycles(&self) -> u64 {
        let shape = &self.table.shape;
        shape
            .sweep_cycles
            .saturating_add(shape.sweep_cycles_per_station.saturating_mul(self.table.stored))
    }

    /// How long after its last frame a station is surely gone, in cycles, if stations age.
    pub fn lifetime(&self) -> Option<u64> {
        let age = self.settings.age_cycles()?;
        Some(age.saturating_mul(2).saturating_add(self.sweep_cycles().saturating_mul(3)))
    }

    pub(super) fn start_flush(&mut self, ports: PortSet, vid: Option<u16>, window: Window) {
        // A switch takes no flush while it is busy with one.
        self.end_flush(window.until);
        let flush = Flush { ports, vid, begin: window.begin };
        for station in self.table.learned_where(|s, entry| flush.reaches(s, entry.belief.learned)) {
            self.table.set(station, self.table.belief(station).or_absent(Doubt::Flush));
        }
        (self.expiry.flush, self.expiry.due) = (Some(flush), 0);
    }

    pub(super) fn end_flush(&mut self, until: u64) {
        let Some(flush) = self.expiry.flush.take() else { return };
        let all_ports = (self.features.all_ports() - flush.ports).is_empty();
        for station in self.table.learned_where(|station, entry| {
            flush.reaches(station, entry.belief.learned) && entry.seen_until < flush.begin
        }) {
            self.covers.removed(match (flush.vid, all_ports) {
                (None, true) => Removal::FlushAll,
                (None, false) => Removal::FlushPort,
                (Some(_), true) => Removal::FlushVlan,
                (Some(_), false) => Removal::FlushPortVlan,
            });
            self.replace(
                station,
                self.table.belief(station).removed_from(flush.ports),
                until,
                None,
            );
        }
    }

    /// Called before the new ageing time is in the settings.
    pub(super) fn change_ageing(&mut self, cycle: u64) {
        let ages = [self.expiry.earlier_age, self.settings.age_cycles()];
        self.expiry.earlier_age = ages.into_iter().flatten().min();
        (self.expiry.restarted, self.expiry.due) = (cycle, 0);
    }

    /// Applies all that may, and all that must, have happened by cycle `now`.
    #[cold]
    pub(super) fn expire(&mut self, now: u64) {
        let sweep = self.sweep_cycles();
        // The frames that are still to be predicted may be this much older.
        let settled = self.timeline.first().map_or(now, |window| window.begin.min(now));
        self.expiry.due = u64::MAX;
        if let Some(flush) = self.expiry.flush {
            match flush.begin.saturating_add(sweep).checked_sub(settled) {
                Some(left) => self.expiry.due = now.saturating_add(left + 1),
                None => self.end_flush(settled),
            }
        }

        let ages = [self.expiry.earlier_age, self.settings.age_cycles()];
        let Some(age) = ages.into_iter().flatten().min() else { return };
        let step = (age / LOOKS).max(1);
        let (restarted, lifetime) = (self.expiry.restarted, self.lifetime().unwrap_or(u64::MAX));
        for station in
            self.table.learned_where(|_, e| e.seen.saturating_add(age) <= now.saturating_add(step))
        {
            let entry = self.table.entries[&station];
            if entry.seen_until.max(restarted).saturating_add(lifetime) < settled {
                self.covers.removed(Removal::Aged);
                self.replace(station, entry.belief.removed_from(PortSet::ALL), settled, None);
            } else if !entry.belief.absent || entry.belief.doubt != Doubt::Ageing {
                self.table.set(station, entry.belief.or_absent(Doubt::Ageing));
            }
        }
        if restarted.saturating_add(sweep) < settled {
            self.expiry.earlier_age = None;
        }
        self.expiry.due = self.expiry.due.min(now.saturating_add(step));
    }
}
