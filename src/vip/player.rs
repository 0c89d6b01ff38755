//! Plays a stimulus onto a bus at its launch times, and reports the vectors that were held up.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Write;
use std::rc::Rc;

use super::{ChannelId, Component, Cx, Env, Field, Pace, Rule, Run, Side, Vector as Part};
use crate::base::{Error, Result, bits, write_atomic};
use crate::sim::Notify;
use crate::stimulus::{Layout, Stimulus, Vector, VectorField};

/// The most vectors that are handed to a bus before it has started them.
const BACKLOG: usize = 2;
/// The most held-up vectors that the report lists.
const LISTED: usize = 100_000;

/// Turns vectors into the items of one bus.
pub(crate) trait Launcher {
    /// The channels on which the bench sends for it.
    fn channels(&self) -> Vec<ChannelId>;

    /// Queues `vector`, and gives the channel whose handshake will be its launch.
    fn launch(&mut self, cx: &mut Cx, vector: &Vector) -> ChannelId;

    /// Whether the design, at this edge, kept the bench from going on with what it had queued.
    fn is_held(&self, cx: &Cx) -> bool;

    /// How many of the vectors queued have yet to start.
    fn backlog(&self, cx: &Cx) -> usize;
}

/// Sends each vector as one item, field by field.
pub(crate) struct ChannelLauncher {
    channel: ChannelId,
    template: Vec<u64>,
    fields: Vec<(VectorField, Field)>,
}

impl ChannelLauncher {
    /// The layout of the fields that the bench drives on `channel`.
    pub fn layout(env: &Env, channel: ChannelId) -> Result<Layout> {
        let driven = env[channel].config().fields.iter();
        let driven = driven.filter(|field| field.pin.is_some() && field.vector != Part::Reply);
        Layout::new(driven.map(|field| (field.name.clone(), field.width)).collect())
    }

    /// Matches the fields of `layout` to those of `channel` by name. Any other field of the
    /// channel keeps its default.
    pub fn new(env: &Env, channel: ChannelId, layout: &Layout) -> Result<Self> {
        let target = &env[channel];
        if target.config().side != Side::Source {
            return Err(Error::input(format!("the bench does not send on `{}`", target.name())));
        }
        let driven = Self::layout(env, channel)?;
        let pair = |from: &VectorField| {
            let (name, channel) = (&from.name, target.name());
            let position =
                driven.position(name).map_err(|e| e.append(&format!(" on `{channel}`")))?;
            let width = driven.fields()[position].width;
            if from.width > width {
                let message =
                    format!("`{name}` has {} bits, but only {width} on `{channel}`", from.width);
                return Err(Error::input(message));
            }
            Ok((from.clone(), target.layout().field(name)?))
        };
        let fields = layout.fields().iter().map(pair).collect::<Result<_>>()?;
        Ok(Self { channel, template: target.template().to_vec(), fields })
    }
}

impl Launcher for ChannelLauncher {
    fn channels(&self) -> Vec<ChannelId> {
        vec![self.channel]
    }

    fn launch(&mut self, cx: &mut Cx, vector: &Vector) -> ChannelId {
        let item = cx[self.channel].send();
        item.copy_from_slice(&self.template);
        for (from, to) in &self.fields {
            item[to.range()].fill(0);
            bits::copy(&mut item[to.range()], 0, vector.words(), from.lsb, from.width);
        }
        self.channel
    }

    fn is_held(&self, cx: &Cx) -> bool {
        cx[self.channel].queued() > 0 && cx[self.channel].accepted().is_none()
    }

    fn backlog(&self, cx: &Cx) -> usize {
        cx[self.channel].queued()
    }
}

/// A vector that the design has yet to take.
struct Launched {
    index: u64,
    due: u64,
    channel: ChannelId,
}

struct Player {
    name: String,
    launcher: Box<dyn Launcher>,
    channels: Vec<ChannelId>,
    vectors: Box<dyn Iterator<Item = (usize, Result<Vector>)>>,
    next: Option<(u64, Vector)>,
    launched: VecDeque<Launched>,
    /// The cycle in which what is queued now reaches the pins.
    cycle: u64,
    /// The cycles that the design has held the bus since the player last had nothing overdue.
    held: u64,
    played: u64,
    held_up: u64,
    /// The longest hold, and its vector.
    worst: (u64, u64),
    listing: String,
    limit: Option<(u64, Rule)>,
    done: (Rc<Cell<bool>>, Notify),
}

impl Player {
    fn fetch(&mut self, run: &Run) {
        self.next = self.vectors.next().and_then(|(index, vector)| {
            Some((index as u64, vector.map_err(|error| run.abort(error)).ok()?))
        });
    }

    fn taken(&mut self, Launched { index, due, .. }: Launched) {
        let cycle = self.cycle - 1;
        // The rest of the delay is the stimulus's own: it asked for more than the bus can carry.
        let held = (cycle - due).min(self.held);
        self.played += 1;
        if held == 0 {
            return;
        }
        self.held_up += 1;
        if held > self.worst.0 {
            self.worst = (held, index);
        }
        if self.held_up <= LISTED as u64 {
            let _ = writeln!(self.listing, "{index},{due},{cycle},{held}");
        }
        if let Some((limit, rule)) = self.limit.as_ref().filter(|(limit, _)| held > *limit) {
            rule.fail(format!(
                "vector {index}, due in cycle {due}, was held up for {held} cycles; the limit is {limit}"
            ));
        }
    }
}

impl Component for Player {
    fn step(&mut self, cx: &mut Cx) {
        for index in 0..self.channels.len() {
            let channel = self.channels[index];
            let oldest = || self.launched.iter().position(|launched| launched.channel == channel);
            let position = cx[channel].accepted().and_then(|_| oldest());
            if let Some(launched) = position.and_then(|position| self.launched.remove(position)) {
                self.taken(launched);
            }
        }
        let overdue = self.next.as_ref().is_some_and(|(_, vector)| vector.launch < self.cycle);
        let behind = overdue || !self.launched.is_empty();
        self.held = if behind { self.held + u64::from(self.launcher.is_held(cx)) } else { 0 };

        while self.launcher.backlog(cx) < BACKLOG
            && let Some((index, vector)) = self.next.take_if(|(_, next)| next.launch <= self.cycle)
        {
            let channel = self.launcher.launch(cx, &vector);
            self.launched.push_back(Launched { index, due: vector.launch, channel });
            self.fetch(cx);
        }
        self.cycle += 1;
        if self.launched.is_empty() && !self.done.0.get() {
            // Waiting for a launch time is not being stuck.
            cx.progress();
            self.done.0.set(self.next.is_none());
            self.done.1.notify();
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.launched.clear();
    }

    fn is_busy(&self) -> bool {
        !self.done.0.get()
    }

    fn report(&mut self, run: &Run) {
        let Self { name, played, held_up, worst: (longest, index), .. } = &*self;
        run.count("vectors", *played);
        run.count("held up", *held_up);
        if *held_up == 0 {
            return run.note(format!("{name}: the design held up none of {played} vectors"));
        }
        run.note(format!(
            "{name}: the design held up {held_up} of {played} vectors, \
             vector {index} the longest, for {longest} cycles"
        ));
        if let Some(path) = run.artifact(&format!("{name}.held_up.csv")) {
            let written =
                write_atomic(&path, |out| write!(out, "vector,due,taken,held\n{}", self.listing));
            written.unwrap_or_else(|error| run.note(error.message()));
        }
    }
}

impl Env {
    /// Plays `stimulus` through `launcher`, onto the bus called `name`, and gives a future that
    /// ends when the design has taken the last vector.
    ///
    /// Cycle 0 is the second rising edge after reset, the first at which AXI allows a request.
    /// Holding a vector up for more than `max_hold` cycles breaks the rule `NAME.LAUNCH`.
    pub(crate) fn play(
        &mut self,
        name: &str,
        stimulus: &Stimulus,
        launcher: Box<dyn Launcher>,
        max_hold: Option<u64>,
    ) -> Result<impl Future<Output = ()> + use<>> {
        let (run, channels) = (self.run().clone(), launcher.channels());
        channels.iter().for_each(|&channel| self[channel].set_pace(Pace::Full));
        let pins: Vec<_> = channels.iter().flat_map(|&id| self[id].pins().to_vec()).collect();
        let clocks: Vec<_> = channels.iter().map(|&id| self[id].clock()).collect();
        let stream = run.choices().stream(&format!("{name}.vectors"));
        let done = <(Rc<Cell<bool>>, Notify)>::default();
        let mut player = Player {
            name: name.to_owned(),
            launcher,
            channels,
            vectors: Box::new(stream.select(stimulus.vectors()?.enumerate()).map(|(item, _)| item)),
            next: None,
            launched: VecDeque::new(),
            cycle: 0,
            held: 0,
            played: 0,
            held_up: 0,
            worst: (0, 0),
            listing: String::new(),
            limit: max_hold.map(|limit| (limit, run.rule(format!("{name}.LAUNCH"), &pins))),
            done: done.clone(),
        };
        player.fetch(&run);
        self.add_component(&clocks, player);
        Ok(async move { done.1.until(|| done.0.get().then_some(())).await })
    }
}
