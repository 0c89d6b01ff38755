//! Lets another thread see that a run is still moving.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::Time;

static CYCLE: AtomicU64 = AtomicU64::new(0);
static PICOSECONDS: AtomicU64 = AtomicU64::new(0);

#[inline]
pub(super) fn beat(cycle: u64, time: Time) {
    CYCLE.store(cycle, Relaxed);
    PICOSECONDS.store(time.as_ps(), Relaxed);
}

/// A cycle and a time that this process's run reached a moment ago.
pub(crate) fn pulse() -> (u64, Time) {
    (CYCLE.load(Relaxed), Time::ps(PICOSECONDS.load(Relaxed)))
}
