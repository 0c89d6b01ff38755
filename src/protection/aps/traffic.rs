//! Checks the bridges and the selectors: where client frames go, and which come out.

use std::collections::VecDeque;

use super::Path;
use crate::base::Time;
use crate::protection::Packet;
use crate::protection::checker::Surroundings;
use crate::protection::client::{Expected, Ledger, SameBytes, id_of, own_key, summary};
use crate::vip::{Rule, Scoreboard};

pub(super) const ENDS: [&str; 2] = ["A", "Z"];

/// What the selector of an end has done lately.
#[derive(Clone, Copy, Default)]
pub(super) struct Selector {
    pub path: Path,
    pub since: Time,
}

/// Whether a frame near a switch had to pass is known only once the design's latency is over, so
/// frames in and out are both looked at that much later.
enum Deferred {
    Received { since: Time, link: usize, bytes: Vec<u8> },
    Delivered { direction: usize, bytes: Vec<u8> },
}

pub(super) struct Traffic {
    one_to_one: bool,
    latency: Time,
    /// For each direction, with the time when each frame was offered.
    pub ledgers: [Ledger<Time>; 2],
    bridge: Scoreboard<SameBytes>,
    selector: Scoreboard<SameBytes>,
    deferred: VecDeque<(Time, Deferred)>,
    last_on_link: [Option<u64>; 4],
    bridge_rule: Rule,
}

impl Traffic {
    pub fn new(around: &Surroundings, one_to_one: bool) -> Self {
        let board = |name, word| {
            let of_end = |end| Path::BOTH.map(|path| format!("{word} end {end}, {path} path"));
            let ends = if word == "from" { ENDS } else { [ENDS[1], ENDS[0]] };
            let keys = SameBytes(ends.into_iter().flat_map(of_end).collect());
            Scoreboard::new(around.run, name, around.pins, keys)
        };
        Self {
            one_to_one,
            latency: around.latency,
            ledgers: Default::default(),
            bridge: board("aps.bridge", "from"),
            selector: board("aps.selector", "at"),
            deferred: VecDeque::new(),
            last_on_link: [None; 4],
            bridge_rule: around.rule("aps.BRIDGE"),
        }
    }

    pub fn offered(&mut self, now: Time, direction: usize, frame: &[u8]) {
        self.ledgers[direction].offer(now);
        if self.one_to_one {
            self.bridge.expect(own_key(id_of(frame), direction), frame.to_vec().into());
        } else {
            (0..2).for_each(|path| {
                self.bridge.expect(direction as u64 * 2 + path, frame.to_vec().into())
            });
        }
    }

    /// A client frame has left on a link. `selector` is that of the end which sent it.
    pub fn transmitted(&mut self, link: usize, frame: &[u8], selector: Selector) {
        let (direction, path, id) = (link / 2, Path::BOTH[link % 2], id_of(frame));
        if !self.one_to_one {
            self.bridge.observe(link as u64, frame);
        } else if let Some((offered, _)) = self.bridge.observe(own_key(id, direction), frame) {
            let end = ENDS[direction];
            let was_selected = path == selector.path || offered <= selector.since + self.latency;
            self.bridge_rule.check(was_selected, || {
                let Selector { path: other, since } = selector;
                let frame = summary(frame);
                format!("end {end} has been on the {other} path since {since}, but sent this on {path}\n{frame}")
            });
            self.bridge_rule
                .check(std::mem::replace(&mut self.last_on_link[link], id) < id, || {
                    format!("end {end} sent this after a later frame\n{}", summary(frame))
                });
        }
    }

    pub fn received(&mut self, now: Time, since: Time, link: usize, packet: Packet) {
        self.deferred.push_back((now, Deferred::Received { since, link, bytes: packet.bytes }));
    }

    pub fn delivered(&mut self, now: Time, direction: usize, frame: &[u8]) {
        self.deferred.push_back((now, Deferred::Delivered { direction, bytes: frame.to_vec() }));
    }

    /// Checks what is old enough. `flowed` hears when, at which end and by which path frames came out.
    pub fn catch_up(
        &mut self,
        now: Time,
        selectors: [Selector; 2],
        mut flowed: impl FnMut(Time, usize, Path),
    ) {
        while self.deferred.front().is_some_and(|next| next.0 + self.latency <= now) {
            match self.deferred.pop_front() {
                Some((_, Deferred::Received { since, link, bytes })) => {
                    let selector = selectors[1 - link / 2];
                    let optional = since <= selector.since + self.latency;
                    if optional || selector.path as usize == link % 2 {
                        self.selector.expect(link as u64, Expected { bytes, optional });
                    }
                }
                Some((time, Deferred::Delivered { direction, bytes })) => {
                    // Near a switch in 1+1, a frame may have come on both paths. It is taken as the
                    // earlier copy, but either may be the one, so the other is no longer required.
                    let mut keys = [0, 1].map(|path| direction as u64 * 2 + path);
                    keys.sort_by_key(|&key| {
                        self.selector.predicted_at(key, &bytes).unwrap_or(Time::NEVER)
                    });
                    self.selector.amend(keys[1], &bytes, |other| other.optional = true);
                    if let Some((key, ..)) = self.selector.observe_any(keys.into_iter(), &bytes) {
                        self.ledgers[direction].deliver(id_of(&bytes));
                        flowed(time, 1 - direction, Path::BOTH[key as usize % 2]);
                    }
                }
                None => {}
            }
        }
    }

    pub fn expects_frames(&self) -> bool {
        self.bridge.outstanding() + self.selector.outstanding() + self.deferred.len() > 0
    }

    pub fn finish(&mut self) {
        self.bridge.finish();
        self.selector.finish();
    }
}
