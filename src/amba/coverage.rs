//! The functional coverage of a memory-mapped port. It has bins only for what the port's pins and
//! its limits allow.

use std::ops::RangeInclusive;

use super::burst::PAGE_BYTES;
use super::classes::{self, Classes, Overlap, Place, Point, Targets};
use super::{Bus, Limits, Request, Response, Shape};
use crate::coverage::{Coverage, SparsePoint};
use crate::vip::Lanes;

impl Point {
    /// Its cover point, hit by the position of an option. One that leaves no choice covers nothing,
    /// and is left out.
    pub fn cover(&self, coverage: &Coverage) -> SparsePoint {
        let varies = self.options.iter().filter(|option| option.1 > 0).count() > 1;
        let bins = self.options.iter().map(|(name, weight)| (name, varies && *weight > 0));
        coverage.sparse_point(&self.name, bins)
    }
}

/// What a port's part in the bench puts within reach.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// The classes of request, unless another port counts the same ones.
    pub requests: bool,
    pub errors: bool,
    pub overtaking: bool,
    pub interleaving: bool,
}

#[derive(Default)]
struct Direction {
    overlap: SparsePoint,
    burst: SparsePoint,
    /// The option of `burst` for each kind and length.
    burst_options: [Vec<u16>; 4],
    size: SparsePoint,
    kind_by_size: SparsePoint,
    alignment: SparsePoint,
    place: SparsePoint,
    id: SparsePoint,
    top_id: u64,
    outstanding: SparsePoint,
    order: SparsePoint,
    response: SparsePoint,
}

#[derive(Default)]
pub(super) struct PortCoverage {
    directions: [Direction; 2],
    full_size: u8,
    target: SparsePoint,
    ranges: Vec<RangeInclusive<u64>>,
    strobes: SparsePoint,
    lead: SparsePoint,
    interleaving: SparsePoint,
}

impl PortCoverage {
    pub fn new(
        coverage: &Coverage,
        name: &str,
        shape: &Shape,
        limits: &Limits,
        targets: &Targets,
        goal: Goal,
    ) -> Self {
        let counter = |point: &Point| {
            if goal.requests { point.cover(coverage) } else { SparsePoint::default() }
        };
        let mut this = Self {
            full_size: shape.full_size(),
            target: counter(&classes::targets(name, targets)),
            ranges: targets.mapped.iter().chain(&targets.unmapped).cloned().collect(),
            ..Self::default()
        };
        for write in [false, true] {
            let mut classes = Classes::new(name, shape, limits, targets, write);
            let Some(widths) = shape.widths[usize::from(write)].filter(|_| classes.possible) else {
                continue;
            };
            let observed = |point: &str, options: &[(&str, bool)]| {
                let options =
                    options.iter().map(|&(name, possible)| (name.into(), possible.into()));
                Point { name: classes::name(name, write, point), options: options.collect() }
                    .cover(coverage)
            };
            let pipelined = shape.bus == Bus::Axi4 && limits.out_of_order;
            let deep = |depth| pipelined && limits.outstanding >= depth;
            let reorders = widths.id > 0 && deep(2) && goal.overtaking;
            classes.place.options[..Place::PageStart as usize].iter_mut().for_each(|o| o.1 = 0);
            let mut burst_options: [Vec<u16>; 4] = Default::default();
            for (option, &(kind, beats)) in (0..).zip(&classes.bursts) {
                burst_options[kind as usize].resize(beats.into(), u16::MAX);
                burst_options[kind as usize].push(option);
            }
            let errors = shape.responses && (goal.errors || !targets.unmapped.is_empty());
            this.directions[usize::from(write)] = Direction {
                overlap: counter(&classes.overlap),
                burst: counter(&classes.burst),
                size: counter(&classes.size),
                kind_by_size: counter(&kind_by_size(
                    &classes,
                    classes::name(name, write, "kind_by_size"),
                )),
                burst_options,
                alignment: counter(&classes.alignment),
                place: counter(&classes.place),
                id: counter(&classes.id),
                top_id: crate::base::bits::mask(widths.id),
                outstanding: observed(
                    "outstanding",
                    &[("1", true), ("2", deep(2)), ("3", deep(3)), ("4_or_more", deep(4))],
                ),
                order: observed("order", &[("oldest_first", true), ("overtaking", reorders)]),
                response: observed("response", &[("success", true), ("error", errors)]),
            };
            if write {
                (this.strobes, this.lead) = (counter(&classes.strobes), counter(&classes.lead));
            } else {
                let possible =
                    reorders && goal.interleaving && widths.len > 0 && limits.max_beats > 1;
                this.interleaving =
                    observed("beats", &[("together", true), ("interleaved", possible)]);
            }
        }
        this
    }

    /// `older` is the number of transactions in flight in the same direction.
    pub fn begin(
        &self,
        request: &Request,
        bytes: &RangeInclusive<u64>,
        overlap: Overlap,
        older: usize,
    ) {
        let (points, burst) = (&self.directions[usize::from(request.write)], request.burst);
        let narrowing = usize::from(self.full_size.wrapping_sub(burst.size));
        points.overlap.hit(overlap as usize);
        if let Some(&option) =
            points.burst_options[burst.kind as usize].get(usize::from(burst.beats))
        {
            points.burst.hit(option.into());
        }
        points.size.hit(narrowing);
        points.kind_by_size.hit(narrowing * 3 + burst.kind as usize);
        points.alignment.hit((!burst.is_aligned()).into());
        points
            .id
            .hit(usize::from(request.id > 0) << u8::from(u64::from(request.id) < points.top_id));
        points.outstanding.hit(older.min(3));
        let (first, last) = (*bytes.start(), *bytes.end());
        let Some(target) = self.ranges.iter().position(|range| range.contains(&first)) else {
            return;
        };
        self.target.hit(target);
        let range = &self.ranges[target];
        let places = [
            (Place::Bottom, first == *range.start()),
            (Place::Top, last == *range.end()),
            (Place::PageStart, first % PAGE_BYTES == 0),
            (Place::PageEnd, last % PAGE_BYTES == PAGE_BYTES - 1),
        ];
        places
            .into_iter()
            .filter(|place| place.1)
            .for_each(|place| points.place.hit(place.0 as usize));
    }

    #[inline]
    pub fn strobes(&self, strobes: Lanes, allowed: Lanes) {
        const { assert!(classes::FULL == 0 && classes::SPARSE == 1 && classes::EMPTY == 2) };
        self.strobes.hit(usize::from(strobes != allowed) + usize::from(strobes == 0));
    }

    /// Which of a write's address and first beat was offered first, as an option of `lead`.
    pub fn lead(&self, option: usize) {
        self.lead.hit(option);
    }

    /// A read's beat other than its first; `interleaved` if another read's beat came in between.
    #[inline]
    pub fn later_beat(&self, interleaved: bool) {
        self.interleaving.hit(interleaved.into());
    }

    pub fn end(&self, write: bool, overtook: bool, response: Response) {
        let points = &self.directions[usize::from(write)];
        points.order.hit(overtook.into());
        points.response.hit(response.is_error().into());
    }
}

/// The cross of FIXED, INCR and WRAP with the beat sizes, if both vary.
fn kind_by_size(classes: &Classes, name: String) -> Point {
    let has = |kind: &super::BurstKind| classes.bursts.iter().any(|burst| burst.0 == *kind);
    let kinds = [0, 1, 2].map(super::BurstKind::from_bits);
    let sizes = &classes.size.options;
    let varies = kinds.iter().filter(|kind| has(kind)).count() > 1
        && sizes.iter().filter(|size| size.1 > 0).count() > 1;
    let options = sizes.iter().flat_map(|(size, weight)| {
        kinds.map(|kind| (format!("{kind},{size}"), weight * u32::from(varies && has(&kind))))
    });
    Point { name, options: options.collect() }
}
