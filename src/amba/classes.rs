//! The classes of transaction on a port. Traffic draws from them and coverage counts them under the
//! same names, which is what lets coverage steer the traffic.

use std::ops::RangeInclusive;

use super::burst::PAGE_BYTES;
use super::{BurstKind, Bus, Limits, Shape};
use crate::base::{Error, Result};

/// The positions of the options of [`Classes::strobes`].
pub(super) const FULL: usize = 0;
pub(super) const SPARSE: usize = 1;
pub(super) const EMPTY: usize = 2;

/// The positions of the options of [`Classes::lead`].
pub(super) const TOGETHER: usize = 0;
pub(super) const ADDRESS_FIRST: usize = 1;
pub(super) const DATA_FIRST: usize = 2;

/// How a transaction relates to those in flight when it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Overlap {
    /// There are none.
    Idle,
    /// There are some, but none that it races for bytes.
    Time,
    /// It shares bytes with one, and one of the two is a write.
    Bytes,
}

impl Overlap {
    pub const ALL: [Self; 3] = [Self::Idle, Self::Time, Self::Bytes];
}

/// Where in its range of addresses a burst lies. A monitor can tell only the last four apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Hot,
    Alias,
    Anywhere,
    PageStart,
    PageEnd,
    Bottom,
    Top,
}

impl Place {
    pub const ALL: [Self; 7] = {
        use Place::*;
        [Hot, Alias, Anywhere, PageStart, PageEnd, Bottom, Top]
    };
}

/// The addresses that random traffic goes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Targets {
    /// Never empty.
    pub mapped: Vec<RangeInclusive<u64>>,
    /// Where an error response is due.
    pub unmapped: Vec<RangeInclusive<u64>>,
}

impl Targets {
    /// The parts of `ranges` that the port called `name` can reach, and the gaps between them if
    /// they are to be `probed`.
    pub fn new(
        name: &str,
        shape: &Shape,
        ranges: &[RangeInclusive<u64>],
        probed: bool,
    ) -> Result<Self> {
        let (top, word) = (shape.last_address(), shape.bus_bytes - 1);
        let mut sorted: Vec<_> = ranges.iter().filter(|range| *range.start() <= top).collect();
        sorted.sort_by_key(|range| range.start());
        let (mut targets, mut next) = (Self::default(), Some(0));
        for range in sorted {
            let (first, last) = (*range.start(), top.min(*range.end()));
            if first & word != 0 || last & word != word {
                let (bytes, range) = (shape.bus_bytes, format!("{first:#x} to {last:#x}"));
                return Err(Error::input(format!(
                    "{range} is not whole {bytes}-byte words of `{name}`"
                )));
            }
            let Some(gap) = next.filter(|&next| next <= first) else {
                return Err(Error::input(format!("two ranges hold the address {first:#x}")));
            };
            targets.unmapped.extend((probed && gap < first).then(|| gap..=first - 1));
            targets.mapped.push(first..=last);
            next = last.checked_add(1);
        }
        if targets.mapped.is_empty() {
            return Err(Error::input(format!("`{name}` reaches no address above {top:#x}")));
        }
        targets.unmapped.extend(next.filter(|&gap| probed && gap <= top).map(|gap| gap..=top));
        Ok(targets)
    }
}

/// The name of a knob and of a cover point, with its options and their default weights. An option
/// of weight 0 cannot occur, and gets no bin.
pub(super) struct Point {
    pub name: String,
    pub options: Vec<(String, u32)>,
}

/// The classes of the reads, or of the writes, on one port.
pub(super) struct Classes {
    /// Whether the port and the limits allow this direction at all.
    pub possible: bool,
    pub overlap: Point,
    pub burst: Point,
    /// The kind and length of each option of `burst`.
    pub bursts: Vec<(BurstKind, u16)>,
    /// From the full width of the bus down.
    pub size: Point,
    pub alignment: Point,
    pub place: Point,
    pub id: Point,
    pub strobes: Point,
    pub lead: Point,
}

impl Classes {
    pub fn new(name: &str, shape: &Shape, limits: &Limits, targets: &Targets, write: bool) -> Self {
        let widths = shape.widths[usize::from(write)];
        let possible = widths.is_some() && if write { limits.writes } else { limits.reads };
        let widths = widths.unwrap_or_default();
        let name = |point: &str| self::name(name, write, point);
        let point = |point: &str, options: &[(&str, u32, bool)]| {
            let weigh = |&(option, weight, legal): &(&str, u32, bool)| {
                (option.to_owned(), weight * u32::from(legal))
            };
            Point { name: name(point), options: options.iter().map(weigh).collect() }
        };

        let narrow = limits.narrow && widths.size > 0;
        let full = shape.full_size();
        let sizes = (0..=full).rev().map(|size| {
            let weight = if size == full { 2 * u32::from(full.max(1)) } else { narrow.into() };
            (format!("{}B", 1 << size), weight)
        });

        let spans = || targets.mapped.iter().map(|range| range.end() - range.start());
        let room = spans().max().unwrap_or(0).min(PAGE_BYTES - 1) + 1;
        let fitting = (room >> if narrow { 0 } else { full }).min(256) as u16;
        let longest = limits.max_beats.min(1 << widths.len).min(fitting).max(1);
        let kinds = [limits.fixed, true, limits.wrap];
        let allowed = |kind| kind == BurstKind::Incr || widths.burst > 0 && kinds[kind as usize];
        let (mut bursts, mut burst_options) = (Vec::new(), Vec::new());
        for (kind, beats, weight) in burst_classes() {
            if allowed(kind) && beats <= longest {
                burst_options.push((format!("{kind}_{beats}"), weight));
                bursts.push((kind, beats));
            }
        }

        let pipelined = shape.bus != Bus::Apb;
        let races = write && limits.outstanding > 1 || limits.reads && limits.writes;
        let unaligned = limits.unaligned.unwrap_or(shape.bus == Bus::Axi4) && full > 0;
        let paged = spans().any(|span| span >= 2 * PAGE_BYTES - 1);
        let sparse = write && shape.strobes && limits.sparse;
        let skewed = write && shape.bus != Bus::Apb;
        Self {
            possible,
            overlap: point(
                "overlap",
                &[("idle", 1, true), ("time", 24, pipelined), ("bytes", 7, pipelined && races)],
            ),
            burst: Point { name: name("burst"), options: burst_options },
            bursts,
            size: Point { name: name("size"), options: sizes.collect() },
            alignment: point("alignment", &[("aligned", 3, true), ("unaligned", 1, unaligned)]),
            place: point(
                "place",
                &[
                    ("hot", 32, true),
                    ("alias", 10, true),
                    ("anywhere", 14, true),
                    ("page_start", 2, paged),
                    ("page_end", 2, paged),
                    ("bottom", 2, true),
                    ("top", 2, true),
                ],
            ),
            id: point(
                "id",
                &[("zero", 2, true), ("top", 1, widths.id > 0), ("other", 3, widths.id > 1)],
            ),
            strobes: point(
                "strobes",
                &[("full", 10, true), ("sparse", 5, sparse && full > 0), ("empty", 1, sparse)],
            ),
            lead: point(
                "lead",
                &[("together", 6, true), ("address", 1, skewed), ("data", 1, skewed)],
            ),
        }
    }
}

/// The name of a point of the reads or the writes on `port`.
pub(super) fn name(port: &str, write: bool, point: &str) -> String {
    format!("{port}.{}.{point}", if write { "write" } else { "read" })
}

/// Short bursts weigh most: they put the most transactions, and so the most races, in a cycle.
fn burst_classes() -> impl Iterator<Item = (BurstKind, u16, u32)> {
    let incr = (1..=256).map(|beats| {
        let weight = match beats {
            1 => 20480,
            2 => 8192,
            3 => 4096,
            4 => 6144,
            5..=16 => 1280,
            17..=32 => 96,
            33..=64 => 24,
            65..=128 => 6,
            129..=255 => 2,
            _ => 128,
        };
        (BurstKind::Incr, beats, weight)
    });
    let fixed =
        (1..=16).map(|beats| (BurstKind::Fixed, beats, if beats <= 4 { 1536 } else { 512 }));
    let wrap = [2, 4, 8, 16].map(|beats| (BurstKind::Wrap, beats, 3584));
    incr.chain(fixed).chain(wrap)
}

/// The ranges that a port's traffic goes to, mapped ones first.
pub(super) fn targets(name: &str, targets: &Targets) -> Point {
    let weight = 12 * targets.unmapped.len().max(1) as u32;
    let mapped = targets.mapped.iter().map(|range| (format!("{:#x}", range.start()), weight));
    let unmapped = targets
        .unmapped
        .iter()
        .map(|range| (format!("unmapped_{:#x}", range.start()), targets.mapped.len() as u32));
    Point { name: format!("{name}.target"), options: mapped.chain(unmapped).collect() }
}
