//! Random frames for an AXI4-Stream, and the coverage and rule that watch any frames.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::classes::Point;
use super::{AxiStream, Sideband};
use crate::base::bits::low_ones;
use crate::base::{Draw, Error, Knob, Result, Stream};
use crate::coverage::SparsePoint;
use crate::vip::{Component, Cx, Env, Field, Rule, Wish};

/// Limits on random frames, for a design that takes only some streams. Each is also taken out of
/// the coverage goal.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StreamLimits {
    /// The fewest beats in a frame.
    pub min_beats: u16,
    /// The most beats in a frame.
    pub max_beats: u16,
    /// Whether a frame's last beat may be partly filled.
    pub partial: bool,
    /// Whether TKEEP and TSTRB may have holes anywhere in a frame.
    pub sparse: bool,
    /// The highest TID. The default is the highest that the pin holds.
    pub max_id: Option<u32>,
    /// The highest TDEST. The default is the highest that the pin holds.
    pub max_dest: Option<u32>,
}

impl Default for StreamLimits {
    fn default() -> Self {
        Self {
            min_beats: 1,
            max_beats: 256,
            partial: true,
            sparse: true,
            max_id: None,
            max_dest: None,
        }
    }
}

impl StreamLimits {
    /// Refuses limits that no frame meets.
    pub fn check(&self) -> Result<()> {
        let Self { min_beats, max_beats, .. } = *self;
        if min_beats == 0 || min_beats > max_beats {
            return Err(Error::input(format!(
                "no frame has from {min_beats} to {max_beats} beats"
            )));
        }
        Ok(())
    }
}

/// The positions of the options of [`Classes::keep`].
const FULL: usize = 0;
const PARTIAL: usize = 1;
const SPARSE: usize = 2;

/// The classes of frame, which name both knobs and cover points.
struct Classes {
    beats: Point,
    lengths: Vec<RangeInclusive<u32>>,
    keep: Point,
}

impl Classes {
    fn new(name: &str, stream: &AxiStream, limits: &StreamLimits) -> Result<Self> {
        let StreamLimits { min_beats, max_beats, .. } = *limits;
        limits.check()?;
        let (min, max) =
            if stream.last.width() > 0 { (min_beats.into(), max_beats.into()) } else { (1, 1) };
        let (mut lengths, mut options) = (Vec::new(), Vec::new());
        for (first, last, weight) in
            [(1, 1, 20), (2, 2, 12), (3, 8, 20), (9, 64, 8), (65, u32::MAX, 1)]
        {
            let (first, last) = (first.max(min), last.min(max));
            if first <= last {
                options.push((
                    if first == last { first.to_string() } else { format!("{first}-{last}") },
                    weight,
                ));
                lengths.push(first..=last);
            }
        }
        let masked = stream.keep.is_some() && stream.lanes > 1;
        let keep = [
            ("full", 4, true),
            ("partial", 3, masked && limits.partial),
            ("sparse", 1, masked && limits.sparse),
        ];
        let keep =
            keep.map(|(option, weight, legal)| (option.to_owned(), weight * u32::from(legal)));
        Ok(Self {
            beats: Point { name: format!("{name}.beats"), options },
            lengths,
            keep: Point { name: format!("{name}.keep"), options: keep.into() },
        })
    }
}

pub(super) struct StreamTraffic {
    stream: AxiStream,
    frames: Stream,
    lengths: Vec<RangeInclusive<u32>>,
    beats: Knob,
    keep: Knob,
    max_id: u64,
    max_dest: u64,
    user: Option<Field>,
}

impl StreamTraffic {
    pub fn new(env: &Env, stream: AxiStream, limits: &StreamLimits) -> Result<Self> {
        let (channel, choices) = (&env[stream.channel], env.run().choices());
        let Classes { beats, lengths, keep } = Classes::new(channel.name(), &stream, limits)?;
        Ok(Self {
            stream,
            frames: choices.stream(channel.name()),
            lengths,
            beats: choices.knob(&beats.name, &beats.options),
            keep: choices.knob(&keep.name, &keep.options),
            max_id: stream.id.mask().min(limits.max_id.map_or(u64::MAX, u64::from)),
            max_dest: stream.dest.mask().min(limits.max_dest.map_or(u64::MAX, u64::from)),
            user: channel.layout().field("user").ok(),
        })
    }

    fn send_frame(&self, cx: &mut Cx, draw: &mut Draw) {
        let (stream, channel) = (&self.stream, &mut cx[self.stream.channel]);
        let lengths = &self.lengths[self.beats.pick(draw)];
        let beats = draw.range((*lengths.start()).into(), (*lengths.end()).into());
        let (class, missing) =
            (self.keep.pick(draw), draw.range(1, stream.lanes.saturating_sub(1) as u64));
        let (id, dest) = (draw.range(0, self.max_id) as u32, draw.range(0, self.max_dest) as u32);
        let (mut data, mut holes, mut user) = (draw.fork(), draw.fork(), draw.fork());
        let wishes = channel.aims().wishes(draw);
        let mut steered = |name: &str, value: u32, most: u64| {
            let is_own = |wish: &&Wish| {
                channel.layout().fields().any(|f| f.0 == name && f.1 == wish.field())
            };
            let own = wishes.iter().filter(is_own);
            let wished = own.fold(value.into(), |value, wish| wish.applied_to(value, draw));
            if wished <= most { wished as u32 } else { value }
        };
        let (id, dest) = (steered("id", id, self.max_id), steered("dest", dest, self.max_dest));
        for number in 1..=beats {
            let (item, last) = (channel.send(), number == beats);
            stream.label(item, last, Sideband { id, dest, user: 0 });
            for (field, draw) in [(stream.data, &mut data), (self.user, &mut user)] {
                field.inspect(|field| draw.wide_value(field.width(), &mut item[field.range()]));
                let own = wishes.iter().filter(|wish| Some(wish.field()) == field);
                own.for_each(|wish| wish.grant(item, draw));
            }
            if let Some(keep) = stream.keep {
                let words = &mut item[keep.range()];
                low_ones(
                    keep.width() as usize
                        - if last && class == PARTIAL { missing as usize } else { 0 },
                    words,
                );
                if class == SPARSE {
                    words.iter_mut().for_each(|word| *word &= !holes.value(64));
                    // A frame always holds a byte.
                    words[0] |= u64::from(number == 1 && words.iter().all(|&word| word == 0));
                }
            }
            if let Some(strb) = stream.strb {
                match stream.keep.filter(|keep| keep.width() == strb.width()) {
                    Some(keep) => item.copy_within(keep.range(), strb.range().start),
                    None => low_ones(strb.width() as usize, &mut item[strb.range()]),
                }
                if class == SPARSE {
                    item[strb.range()].iter_mut().for_each(|word| *word &= !holes.value(64));
                }
            }
        }
    }
}

impl Component for StreamTraffic {
    fn step(&mut self, cx: &mut Cx) {
        if cx[self.stream.channel].wants_traffic()
            && cx.generating()
            && let Some(mut draw) = self.frames.draw()
        {
            self.send_frame(cx, &mut draw);
        }
    }
}

/// Checks KEEP and counts the classes of frame. Interleaved frames count as they end.
pub(super) struct StreamWatcher {
    stream: AxiStream,
    rule: Rule,
    lengths: Vec<RangeInclusive<u32>>,
    beats: SparsePoint,
    keep: SparsePoint,
    /// The beats of the frame so far, and the class of their TKEEP.
    frame: (u32, usize),
}

impl StreamWatcher {
    /// `None` for a stream with nothing to watch.
    pub fn new(env: &Env, stream: AxiStream, goal: Option<&StreamLimits>) -> Result<Option<Self>> {
        let (channel, run) = (&env[stream.channel], env.run());
        let limits = goal.cloned().unwrap_or_default();
        let Classes { beats, lengths, keep } = Classes::new(channel.name(), &stream, &limits)?;
        let rule = run.rule(format!("{}.KEEP", channel.name()), channel.pins());
        // What a design sends is its own affair, so only stimulus has a goal.
        let is_stimulus = goal.is_some() && channel.config().side == crate::vip::Side::Source;
        let [beats, keep] = [beats, keep].map(|point| {
            if is_stimulus { point.cover(run.coverage()) } else { SparsePoint::default() }
        });
        let counts = is_stimulus && (stream.keep.is_some() || stream.last.width() > 0);
        let checks = stream.keep.is_some() && stream.strb.is_some();
        Ok((counts || checks).then_some(Self {
            stream,
            rule,
            lengths,
            beats,
            keep,
            frame: (0, FULL),
        }))
    }
}

impl Component for StreamWatcher {
    fn step(&mut self, cx: &mut Cx) {
        let (stream, channel) = (&self.stream, &cx[self.stream.channel]);
        let Some(item) = channel.new_offer() else { return };
        let last = stream.last.get(item) == 1;
        if let Some(keep) = stream.keep {
            let words = &item[keep.range()];
            let stray = |strb: Field| {
                item[strb.range()].iter().zip(words).any(|(strb, keep)| strb & !keep != 0)
            };
            self.rule.check(!stream.strb.is_some_and(stray), || {
                format!("TSTRB is high where TKEEP is low: {}", channel.layout().describe(item))
            });
            if words[0] != crate::base::bits::mask(keep.width()) || words.len() > 1 {
                let kept: u32 = words.iter().map(|word| word.count_ones()).sum();
                let packed = words.iter().map(|word| word.trailing_ones()).sum::<u32>() == kept;
                let class = if last && packed && kept > 0 { PARTIAL } else { SPARSE };
                self.frame.1 = self.frame.1.max(if kept == keep.width() { FULL } else { class });
            }
        }
        self.frame.0 = self.frame.0.saturating_add(1);
        if last {
            let (beats, class) = std::mem::take(&mut self.frame);
            self.keep.hit(class);
            self.beats.hit(
                self.lengths
                    .iter()
                    .position(|lengths| lengths.contains(&beats))
                    .unwrap_or(usize::MAX),
            );
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.frame = (0, FULL);
    }
}
