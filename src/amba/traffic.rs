//! Random reads and writes that are legal by construction.
//!
//! A transaction depends only on the seed and its own draws, never on earlier ones, so any subset
//! of a run is a run. Reads meet earlier writes because both favour the same few places.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::classes::{self, Classes, Overlap, Place, Targets};
use super::shape::can_be_exclusive;
use super::steering::Steering;
use super::{Burst, BurstKind, Request, Shape};
use crate::base::bits::mask;
use crate::base::{Choices, Draw, Knob, Stream};
use crate::vip::{Lanes, Wish};

/// Limits on random traffic, for a design that takes only part of the protocol. Each is also taken
/// out of the coverage goal.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Whether there are reads.
    pub reads: bool,
    /// Whether there are writes.
    pub writes: bool,
    /// Whether there are FIXED bursts.
    pub fixed: bool,
    /// Whether there are WRAP bursts.
    pub wrap: bool,
    /// The most beats in a burst.
    pub max_beats: u16,
    /// Whether beats may be narrower than the bus.
    pub narrow: bool,
    /// Whether addresses may be unaligned. The default is true for AXI4, and otherwise false.
    pub unaligned: Option<bool>,
    /// Whether writes may leave strobes low.
    pub sparse: bool,
    /// Whether there are exclusive accesses.
    pub exclusive: bool,
    /// The most reads, and the most writes, in flight at a time.
    pub outstanding: u16,
    /// Whether the design keeps several IDs in flight and lets them overtake each other. That
    /// changes no traffic, but makes it part of the goal.
    pub out_of_order: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reads: true,
            writes: true,
            fixed: true,
            wrap: true,
            max_beats: 256,
            narrow: true,
            unaligned: None,
            sparse: true,
            exclusive: false,
            outstanding: 64,
            out_of_order: false,
        }
    }
}

/// One random transaction.
pub(super) struct Drawn {
    pub request: Request,
    /// What it may overlap; it waits for the rest to end.
    pub overlap: Overlap,
    /// How many cycles the address waits for the data (if above 0), or the data for the address.
    pub skew: i32,
    strobes: usize,
    data: Draw,
    wish: Option<Box<Wish>>,
}

impl Drawn {
    /// Fills in the next beat of a write that may use `lanes`, and returns its strobes.
    #[inline]
    pub fn beat(&mut self, lanes: Lanes, bus_bits: u32, data: &mut [u64]) -> Lanes {
        self.data.wide_value(bus_bits, data);
        if let Some(wish) = &self.wish {
            data[0] = wish.applied_to(data[0], &mut self.data);
        }
        match self.strobes {
            classes::FULL => lanes,
            classes::SPARSE => {
                let word = self.data.word();
                lanes & !(Lanes::from(word.rotate_left(29)) << 64 | Lanes::from(word))
            }
            _ => 0,
        }
    }
}

struct Knobs {
    classes: Classes,
    overlap: Knob,
    burst: Knob,
    size: Knob,
    alignment: Knob,
    place: Knob,
    id: Knob,
    strobes: Knob,
    lead: Knob,
}

impl Knobs {
    fn new(choices: &Choices, classes: Classes) -> Self {
        let knob = |point: &classes::Point| choices.knob(&point.name, &point.options);
        Self {
            overlap: knob(&classes.overlap),
            burst: knob(&classes.burst),
            size: knob(&classes.size),
            alignment: knob(&classes.alignment),
            place: knob(&classes.place),
            id: knob(&classes.id),
            strobes: knob(&classes.strobes),
            lead: knob(&classes.lead),
            classes,
        }
    }
}

pub(super) struct Traffic {
    stream: Stream,
    shape: Shape,
    exclusive: bool,
    direction: Knob,
    target: Knob,
    /// For reads, then writes.
    knobs: [Knobs; 2],
    areas: Vec<Area>,
    /// For reads, then writes.
    pub steering: [Option<Steering>; 2],
}

impl Traffic {
    pub fn new(
        choices: &Choices,
        name: &str,
        shape: Shape,
        limits: &Limits,
        targets: &Targets,
    ) -> Self {
        let classes = [false, true].map(|write| Classes::new(name, &shape, limits, targets, write));
        let [reads, writes] = classes.each_ref().map(|classes| u32::from(classes.possible));
        let target = classes::targets(name, targets);
        let ranges = targets.mapped.iter().chain(&targets.unmapped);
        Self {
            stream: choices.stream(name),
            shape,
            exclusive: limits.exclusive,
            direction: choices
                .knob(&format!("{name}.direction"), &[("read", reads), ("write", writes)]),
            target: choices.knob(&target.name, &target.options),
            knobs: classes.map(|classes| Knobs::new(choices, classes)),
            areas: ranges.map(|range| Area::new(choices, range)).collect(),
            steering: [None, None],
        }
    }

    /// The next transaction; `None` once a shrunk run has had all of its own. Each takes the same
    /// draws in the same order, so that forcing one to zero changes one thing.
    pub fn next(&mut self) -> Option<Drawn> {
        let draw = &mut self.stream.draw()?;
        let write = self.direction.pick(draw) == 1;
        let (knobs, widths) =
            (&self.knobs[usize::from(write)], self.shape.widths[usize::from(write)]?);
        let overlap = Overlap::ALL[knobs.overlap.pick(draw)];
        let (kind, beats) = knobs.classes.bursts[knobs.burst.pick(draw)];
        let size = self.shape.full_size() - knobs.size.pick(draw) as u8;
        let area = &self.areas[self.target.pick(draw)];
        let place = Place::ALL[knobs.place.pick(draw)];
        let mut burst = Burst { address: area.address(place, draw), beats, size, kind };
        let (unaligned, offset) =
            (knobs.alignment.pick(draw) == 1, draw.range(1, mask(size.into())));
        burst.address &= !(burst.beat_bytes() - 1);
        if unaligned && size > 0 && burst.kind != BurstKind::Wrap {
            burst.address |= offset;
        }
        let top_id = mask(widths.id);
        let id = [0, top_id, draw.range(1, top_id.saturating_sub(1)) & top_id][knobs.id.pick(draw)];
        let (strobes, lead, delay) =
            (knobs.strobes.pick(draw), knobs.lead.pick(draw), draw.range(1, 4));
        let attributes = draw.word();
        let attribute = |lsb: u32, width: u32| (attributes >> lsb & mask(width)) as u8;
        let cache = attribute(0, widths.cache);
        let mut request = Request {
            write,
            id: id as u32,
            burst: area.fit(burst),
            exclusive: false,
            cache: if cache & 0b0010 == 0 { cache & 1 } else { cache },
            prot: attribute(4, widths.prot),
            qos: attribute(8, widths.qos),
            // A region selects an address space of its own, so a random one would alias nothing.
            region: 0,
            user: draw.word() & mask(widths.user),
        };
        let wanted = self.exclusive && widths.lock > 0 && attribute(12, 2) == 3;
        request.exclusive = wanted && can_be_exclusive(&request);
        let skew = [0, -1, 1][lead] * delay as i32;
        let mut drawn = Drawn { request, overlap, skew, strobes, data: draw.fork(), wish: None };
        if let Some(steering) = self.steering[usize::from(write)].as_ref().filter(|s| !s.is_idle())
        {
            drawn.request = self.legal(steering.request(request, draw)).unwrap_or(request);
            drawn.wish = steering.data(draw).map(Box::new);
        }
        Some(drawn)
    }

    /// The request nearest to `wished` that the protocol, the limits and the address map allow.
    #[cold]
    fn legal(&self, mut wished: Request) -> Option<Request> {
        let (classes, burst) = (&self.knobs[usize::from(wished.write)].classes, &mut wished.burst);
        let has = |point: &classes::Point, option: usize| {
            point.options.get(option).is_some_and(|o| o.1 > 0)
        };
        let area =
            self.areas.iter().find(|area| (area.first..=area.last).contains(&burst.address))?;
        if !has(&classes.size, self.shape.full_size().checked_sub(burst.size)?.into()) {
            return None;
        }
        if !classes.bursts.contains(&(burst.kind, burst.beats)) {
            burst.kind = BurstKind::Incr;
        }
        if burst.kind == BurstKind::Wrap || !has(&classes.alignment, 1) {
            burst.address &= !(burst.beat_bytes() - 1);
        }
        *burst = area.fit(*burst);
        let allowed = classes.bursts.contains(&(burst.kind, burst.beats));
        (allowed && self.shape.misfit(&wished).is_none()).then_some(wished)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::ops::RangeInclusive;

    use super::*;
    use crate::amba::shape::AddressWidths;
    use crate::amba::{Bus, PAGE_BYTES};

    fn requests(bus_bytes: u64, addr: u32, range: RangeInclusive<u64>) -> (Shape, Vec<Request>) {
        let widths = AddressWidths {
            id: 2,
            addr,
            len: 8,
            size: 3,
            burst: 2,
            lock: 1,
            cache: 4,
            ..<_>::default()
        };
        let widths = [Some(widths); 2];
        let shape = Shape { bus: Bus::Axi4, bus_bytes, strobes: true, responses: true, widths };
        let targets = Targets { mapped: vec![range], unmapped: Vec::new() };
        let limits = Limits { exclusive: true, ..Limits::default() };
        let mut traffic = Traffic::new(&Choices::new(1), "axi", shape, &limits, &targets);
        (shape, (0..600_000).map(|_| traffic.next().unwrap().request).collect())
    }

    #[test]
    fn traffic_is_legal_stays_in_its_range_and_reaches_both_ends() {
        let ports = [(1, 3, 0..=7), (4, 16, 0xff8..=0x200b), (128, 64, 0..=u64::MAX)];
        for (bus_bytes, addr, range) in ports {
            let (shape, requests) = requests(bus_bytes, addr, range.clone());
            assert_eq!(requests.iter().find_map(|request| shape.misfit(request)), None);
            let bytes = || requests.iter().map(|request| request.burst.bytes());
            let (lowest, highest) =
                (bytes().map(|b| *b.start()).min(), bytes().map(|b| *b.end()).max());
            assert_eq!(lowest.unwrap()..=highest.unwrap(), range);
            let pages: BTreeSet<u64> = bytes().map(|bytes| bytes.start() / PAGE_BYTES).collect();
            assert!(pages.len() < 200, "a long run must not need ever more memory");
        }
    }

    #[test]
    fn traffic_reaches_every_legal_length_of_every_kind() {
        let (_, requests) = requests(4, 16, 0..=0xffff);
        let seen = requests.iter().map(|r| (r.write, r.burst.kind as u8, r.burst.beats));
        assert_eq!(seen.collect::<BTreeSet<_>>().len(), 2 * (16 + 256 + 4));
    }
}
