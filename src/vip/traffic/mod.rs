//! Hostile random items for any channel that the bench sends or replies on.

mod addresses;
mod cover;
mod shape;

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

pub(crate) use self::addresses::Addresses;
use self::cover::TrafficCover;
pub(crate) use self::shape::Hint;
use self::shape::{Beat, Shape};
use super::items::{ANY, with_words};
use super::{Aims, ChannelId, Component, Cx, Env, Field, Side, Vector};
use crate::base::{Context, Draw, Error, Knob, Result, Stream, lookup};
use crate::stimulus::Constraint;

/// The lengths of frames in beats, with their weights.
const LENGTHS: [(&str, u64, u64, u32); 3] = [("1", 1, 1, 3), ("2-4", 2, 4, 4), ("5-16", 5, 16, 3)];

/// The tags that are in use, which a source must not use again until they are freed.
pub(crate) type Tags = Rc<RefCell<FxHashSet<u64>>>;

/// What the checkers of a bench need of one channel's random items.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// How to draw fields that have a meaning, by name. The user's constraints come first.
    pub hints: IndexMap<String, Hint>,
    /// A field whose values are tags.
    pub tags: Option<(String, Tags)>,
}

struct Traffic {
    channel: ChannelId,
    stream: Stream,
    template: Vec<u64>,
    /// In the order of drawing: a constraint may depend on any field before it.
    fields: Vec<(Field, Shape)>,
    /// The same fields, if each is a word that may hold anything; otherwise none.
    free: Vec<Field>,
    /// Every field of the layout, for expressions.
    variables: Vec<Field>,
    /// Set if items form frames, each of which is one transaction.
    lengths: Option<Knob>,
    tags: Option<(Field, Tags)>,
    /// The item before, from which the beats of a frame take what must not change.
    previous: Vec<u64>,
    cover: TrafficCover,
    aims: Aims,
}

impl Env {
    /// Makes hostile random items on a channel where the bench is the source, or random replies
    /// where it is the sink. Fields that have no constraint get corner values and uniform ones.
    pub fn add_traffic(
        &mut self,
        channel: ChannelId,
        constraints: &IndexMap<String, Constraint>,
    ) -> Result<()> {
        self.add_traffic_for(channel, constraints, Needs::default())
    }

    pub(crate) fn add_traffic_for(
        &mut self,
        id: ChannelId,
        constraints: &IndexMap<String, Constraint>,
        needs: Needs,
    ) -> Result<()> {
        let (channel, choices) = (&self[id], self.run().choices());
        let (config, layout) = (channel.config(), channel.layout());
        let driven = config.fields.iter().filter(|field| {
            let replies = field.vector == Vector::Reply;
            field.pin.is_some()
                && match config.side {
                    Side::Source => !replies,
                    Side::Sink => replies || field.tristate.is_some(),
                    Side::Monitor => false,
                }
        });
        let driven: Vec<&str> = driven.map(|field| field.name.as_str()).collect();
        for name in constraints.keys() {
            lookup("field that the bench drives called", name, &driven).key(name)?;
        }
        if config.side != Side::Source && driven.is_empty() {
            return Ok(());
        }
        let fields = shape::plan(self, channel, &driven, constraints, &needs.hints)?;
        let framed = fields.iter().any(|(_, shape)| matches!(shape, Shape::Last));
        let options = LENGTHS.map(|(name, _, _, weight)| (name, weight));
        let tags = needs.tags.map(|(name, tags)| Ok::<_, Error>((layout.field(&name)?, tags)));
        let is_free =
            |(field, shape): &(Field, Shape)| field.width() <= 64 && matches!(shape, Shape::Value);
        let all_free = fields.iter().all(is_free) && tags.is_none();
        let traffic = Traffic {
            free: fields.iter().filter(|_| all_free).map(|field| field.0).collect(),
            channel: id,
            stream: choices.stream(channel.name()),
            template: channel.template().to_vec(),
            variables: layout.fields().map(|field| field.1).collect(),
            lengths: framed.then(|| choices.knob(&format!("{}.beats", channel.name()), &options)),
            tags: tags.transpose()?,
            previous: channel.template().to_vec(),
            cover: TrafficCover::new(self.run(), channel, &fields),
            aims: channel.aims().clone(),
            fields,
        };
        match config.side {
            Side::Source => self.add_component(&[config.clock], traffic),
            _ => self.add_component(&[config.clock], Replies(traffic)),
        }
        Ok(())
    }
}

impl Traffic {
    #[inline]
    fn fill(&mut self, item: &mut [u64], beat: Beat, draw: &mut Draw) -> Result<()> {
        if !self.aims.is_empty() {
            return self.fill_as_steered(item, beat, draw);
        }
        let (previous, variables) = (&self.previous, &self.variables);
        for (field, shape) in &mut self.fields {
            match shape {
                Shape::Value => draw.wide_value(field.width(), &mut item[field.range()]),
                _ => shape.draw(*field, item, previous, variables, beat, draw)?,
            }
        }
        Ok(())
    }

    /// Meets the wishes of steering where a field may hold anything. Any other field is drawn
    /// again for a while, so that it stays within its constraint.
    #[cold]
    fn fill_as_steered(&mut self, item: &mut [u64], beat: Beat, draw: &mut Draw) -> Result<()> {
        const TRIES: usize = 64;
        let wishes = self.aims.wishes(draw);
        for (field, shape) in &mut self.fields {
            let own = wishes.iter().filter(|wish| wish.field() == *field);
            for _ in 0..TRIES {
                shape.draw(*field, item, &self.previous, &self.variables, beat, draw)?;
                if matches!(shape, Shape::Value) {
                    own.clone().for_each(|wish| wish.grant(item, draw));
                    break;
                }
                if !shape.is_random(beat) || own.clone().all(|wish| wish.is_met(item)) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn send_frame(&mut self, cx: &mut Cx, mut draw: Draw) -> Result<()> {
        let beats = self.lengths.as_ref().map_or(1, |lengths| {
            let (_, shortest, longest, _) = LENGTHS[lengths.pick(&mut draw)];
            draw.range(shortest, longest)
        });
        let index = self.stream.taken() - 1;
        for number in 1..=beats {
            let item = cx[self.channel].send();
            item.copy_from_slice(&self.template);
            self.fill(item, Beat { first: number == 1, last: number == beats, index }, &mut draw)?;
            if let Some((field, tags)) = &self.tags {
                let mut tag = field.get(if number == 1 { item } else { &self.previous });
                while number == 1 && !tags.borrow_mut().insert(tag) {
                    tag = tag.wrapping_add(1) & crate::base::bits::mask(field.width());
                }
                field.put(item, tag);
            }
            self.previous.copy_from_slice(item);
        }
        Ok(())
    }

    /// Several items at once, so that the processor works on their random numbers side by side.
    #[inline(never)]
    fn send_free(&mut self, cx: &mut Cx) {
        const BATCH: usize = 16;
        let channel = &mut cx[self.channel];
        with_words!(self.free.len(), N => {
            // A copy cannot change with the items, so what follows from the widths is worked out once.
            let copy: [Field; N] = std::array::from_fn(|at| self.free[at]);
            let fields = if N == ANY { &self.free[..] } else { &copy };
            for mut draw in std::iter::from_fn(|| self.stream.draw()).take(BATCH) {
                let item = channel.send();
                fields.iter().for_each(|field| field.put(item, draw.value(field.width())));
            }
        });
    }

    #[inline(never)]
    fn send(&mut self, cx: &mut Cx) {
        if !self.has_free_tag() {
            return;
        }
        let Some(mut draw) = self.stream.draw() else { return };
        let sent = if self.lengths.is_some() || self.tags.is_some() {
            self.send_frame(cx, draw)
        } else {
            let beat = Beat { first: true, last: true, index: self.stream.taken() - 1 };
            self.fill(cx[self.channel].send(), beat, &mut draw)
        };
        if let Err(error) = sent {
            cx.abort(error.append(&format!(" on `{}`", cx[self.channel].name())));
        }
    }

    #[inline]
    fn has_free_tag(&self) -> bool {
        self.tags.as_ref().is_none_or(|(field, tags)| {
            tags.borrow().len() as u64 <= crate::base::bits::mask(field.width())
        })
    }
}

impl Component for Traffic {
    fn start(&mut self, _: &mut Cx) {
        if !self.aims.is_empty() {
            self.free.clear();
        }
    }

    fn step(&mut self, cx: &mut Cx) {
        let channel = &cx[self.channel];
        if let Some(item) = channel.accepted() {
            self.cover.count(item);
        }
        if channel.wants_traffic() && cx.generating() {
            if self.free.is_empty() { self.send(cx) } else { self.send_free(cx) }
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.cover.restart();
        self.tags.iter().for_each(|(_, tags)| tags.borrow_mut().clear());
    }
}

/// Answers each request with random fields, which may depend on those of the request.
struct Replies(Traffic);

impl Component for Replies {
    fn step(&mut self, cx: &mut Cx) {
        let traffic = &mut self.0;
        let channel = &cx[traffic.channel];
        let late = channel.config().latency > 0;
        let Some(request) = (if late { channel.accepted() } else { channel.new_offer() }) else {
            return;
        };
        traffic.previous.copy_from_slice(request);
        // The design is owed an answer even in a shrunk run that kept none.
        let mut draw = traffic.stream.draw().unwrap_or_else(|| Draw::new(0));
        let beat = Beat { first: true, last: true, index: channel.transfers() };
        let reply = cx[traffic.channel].send();
        reply.copy_from_slice(&traffic.previous);
        if let Err(error) = traffic.fill(reply, beat, &mut draw) {
            cx.abort(error.append(&format!(" on `{}`", cx[traffic.channel].name())));
        }
    }
}
