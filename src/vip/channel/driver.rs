//! Drives the bench's end of a channel.

use super::lanes::Lanes;
use super::monitor::{Monitor, Sample};
use super::{ChannelConfig, Handshake, Line, Side};
use crate::base::{Bits, bits};
use crate::sim::{Pin, Wire};
use crate::vip::items::{ANY, Items, with_words};
use crate::vip::pace::Pacer;
use crate::vip::{Field, Layout, Run, Vector};

/// How a channel is driven. Most have one line to drive and nothing that follows the handshake.
enum Way {
    /// With its `valid`, and the `N` of its fields.
    Source(Wire, usize),
    /// With its `ready`. It has no replies.
    Sink(Wire),
    General,
}

pub(super) struct Driver {
    way: Way,
    /// The fields that are driven with the handshake, and those that follow it.
    prompt: Lanes,
    late: Lanes,
    /// Between items, the fields that get noise and those that get their idle value.
    noisy: Lanes,
    idle: Lanes,
    idle_item: Vec<u64>,
    reset_values: Vec<(Pin, Bits)>,
    /// The enable of each inout, with the field and the level at which the bench drives it.
    enables: Vec<(Pin, Field, bool)>,
    scratch: Vec<u64>,
    /// A source's items, or a sink's replies.
    pub queue: Items,
    /// A source's items whose late fields are still to be driven.
    owed: Items,
    pub pacer: Pacer,
    /// Whether the head of the queue is on the pins.
    pub presenting: bool,
    resting: bool,
    /// Whether the component lets the channel start an item or take one.
    pub allowed: bool,
    /// Whether a sink's line is up.
    accepting: bool,
}

impl Driver {
    pub fn new(config: &ChannelConfig, layout: &Layout, run: &Run) -> Self {
        let [mut prompt, mut late, mut noisy, mut idle]: [Lanes; 4] = Default::default();
        let (mut idle_item, mut reset_values) = (vec![0; layout.words()], Vec::new());
        let mut enables = Vec::new();
        for (field, (_, place, vector)) in config.fields.iter().zip(layout.fields()) {
            if let Some(tristate) = field.tristate.as_ref().filter(|_| config.side != Side::Monitor)
            {
                let level = tristate.source_drives_on == (config.side == Side::Source);
                let condition = layout.fields().nth(tristate.field).map(|field| field.1);
                enables.extend(condition.map(|field| (tristate.enable.clone(), field, level)));
                prompt.add(&tristate.drive, place);
                continue;
            }
            let Some(pin) = field.pin.as_ref().filter(|_| drives(config.side, vector)) else {
                continue;
            };
            reset_values.extend(field.reset.clone().map(|value| (pin.clone(), value)));
            if field.late {
                late.add(pin, place);
                continue;
            }
            prompt.add(pin, place);
            if let Some(value) = &field.idle {
                idle.add(pin, place);
                idle_item[place.range()].copy_from_slice(value.slice(0, place.width()).words());
            } else if config.valid.is_some() {
                noisy.add(pin, place);
            }
        }
        let is_sink = config.side == Side::Sink;
        let mut pacer = Pacer::new(&config.name, config.pace, is_sink, run.choices());
        pacer.waits_for_valid = config.handshake == Handshake::ValidReady;
        let is_simple = config.latency == 0 && enables.is_empty();
        let is_stream = matches!(config.handshake, Handshake::ValidReady | Handshake::ValidOnly);
        let way = match (config.side, &config.valid, &config.ready) {
            (Side::Source, Some(valid), _) if is_simple && config.handshake.is_level() => {
                Way::Source(valid.wire(), noisy.short_way(layout.words()))
            }
            (Side::Sink, _, Some(ready)) if is_simple && is_stream && prompt.is_empty() => {
                Way::Sink(ready.wire())
            }
            _ => Way::General,
        };
        Self {
            way,
            prompt,
            late,
            noisy,
            idle,
            scratch: idle_item.clone(),
            idle_item,
            reset_values,
            enables,
            queue: Items::new(layout.words()),
            owed: Items::new(layout.words()),
            pacer,
            presenting: false,
            resting: false,
            allowed: true,
            accepting: false,
        }
    }

    /// Drops everything queued, and drives what the pins hold in reset.
    pub fn restart(&mut self, config: &ChannelConfig) {
        self.queue.clear();
        self.owed.clear();
        (self.presenting, self.resting, self.accepting) = (false, false, false);
        let ours = match config.side {
            Side::Source => &config.valid,
            Side::Sink => &config.ready,
            Side::Monitor => &None,
        };
        ours.iter().for_each(|line| line.put(false));
        self.idle.write::<ANY>(&self.idle_item);
        drive_enables(&self.enables, None);
        for (pin, value) in &self.reset_values {
            pin.write(value.slice(0, pin.width()).words());
        }
    }

    #[inline(always)]
    pub fn drive(&mut self, seen: &Monitor) {
        match &self.way {
            Way::Source(valid, words) => {
                let go = self.pacer.go() & self.allowed;
                if self.presenting {
                    return;
                }
                let words = *words;
                match self.queue.front() {
                    Some(item) if go => {
                        valid.drive(true);
                        with_words!(words, N => self.prompt.write::<N>(item));
                        (self.presenting, self.resting) = (true, false);
                    }
                    _ if self.resting => {}
                    _ => {
                        valid.drive(false);
                        with_words!(words, N => self.rest::<N>());
                    }
                }
            }
            Way::Sink(ready) => {
                let want = self.pacer.go() & self.allowed;
                ready.drive(self.pacer.is_ready(want, seen.waited > 0));
            }
            Way::General => self.drive_in_general(seen),
        }
    }

    #[inline(never)]
    fn drive_in_general(&mut self, seen: &Monitor) {
        match seen.config.side {
            Side::Source => self.drive_source(seen),
            Side::Sink => self.drive_sink(seen),
            Side::Monitor => {}
        }
    }

    fn drive_source(&mut self, seen: &Monitor) {
        let config = &seen.config;
        // A design with no `valid` pin takes an item in every cycle, so there can be no gaps.
        let go = self.pacer.go() || config.valid.is_none();
        let open = match config.handshake {
            Handshake::FourPhase => !seen.phase,
            Handshake::Credit => seen.credits > 0,
            _ => true,
        };
        if !self.presenting {
            self.present(go & open & self.allowed);
        }
        if let Some(valid) = &config.valid {
            valid.put(match config.handshake {
                Handshake::TwoPhase => seen.phase != self.presenting,
                Handshake::Push => {
                    self.presenting
                        && (config.overrun || config.ready.as_ref().is_none_or(Line::get))
                }
                _ => self.presenting,
            });
        }
        if config.latency > 0 {
            drive_late(&self.late, &self.owed, seen);
        }
    }

    fn drive_sink(&mut self, seen: &Monitor) {
        let config = &seen.config;
        if config.latency > 0 {
            drive_late(&self.late, &self.queue, seen);
        }
        let Some(ready) = &config.ready else {
            if config.handshake == Handshake::SetupAccess && !self.presenting {
                self.present(true);
            }
            return;
        };
        let waiting = seen.waited > 0;
        let mut want = self.pacer.go() & self.allowed;
        if !self.prompt.is_empty() {
            want = self.presenting || self.present(want);
        }
        self.accepting = match config.handshake {
            Handshake::ValidReady | Handshake::ValidOnly => self.pacer.is_ready(want, waiting),
            // Outside the access phase `ready` must not matter.
            Handshake::SetupAccess if !waiting => self.pacer.noise().is_some_and(|n| n & 1 == 1),
            Handshake::SetupAccess => want,
            // A FIFO fills only by being written, and a writer may rely on that.
            Handshake::Push => want || self.accepting,
            Handshake::Pull => {
                want && (config.overrun || config.valid.as_ref().is_none_or(Line::get))
            }
            Handshake::FourPhase if seen.phase => seen.last_request,
            Handshake::FourPhase => want && waiting,
            Handshake::TwoPhase => seen.phase != (want && waiting),
            Handshake::Credit => {
                let window = if config.credits == 0 { GRANTED_CREDITS } else { config.credits };
                want && seen.credits < window.into()
            }
        };
        ready.put(self.accepting);
    }

    /// Puts the head of the queue on the pins if there is one and `go`; otherwise rests them.
    fn present(&mut self, go: bool) -> bool {
        match self.queue.front() {
            Some(item) if go => {
                self.prompt.write::<ANY>(item);
                drive_enables(&self.enables, Some(item));
                (self.presenting, self.resting) = (true, false);
            }
            _ if self.resting => {}
            _ => self.rest::<ANY>(),
        }
        self.presenting
    }

    #[inline(never)]
    fn rest<const N: usize>(&mut self) {
        self.resting = true;
        if N == ANY {
            drive_enables(&self.enables, None);
            self.idle.write::<ANY>(&self.idle_item);
        }
        if let Some(noise) = self.pacer.noise() {
            self.noisy.scramble::<N>(noise, &mut self.scratch);
        }
    }

    /// Drops the item on the pins, which has been taken.
    #[inline(always)]
    pub fn release(&mut self) {
        self.queue.pop();
        self.presenting = false;
    }

    /// Moves on from what the last edge took.
    #[inline]
    pub fn advance(&mut self, seen: &Monitor) {
        self.accepting &= !seen.now.has(Sample::ACCEPTED);
        if seen.now.has(Sample::ACCEPTED) && self.presenting {
            if let (false, Some(item)) = (self.late.is_empty(), self.queue.front()) {
                self.owed.push().copy_from_slice(item);
            }
            self.release();
        }
        if seen.config.latency > 0 && seen.now.has(Sample::COMPLETE) {
            match seen.config.side {
                Side::Sink => self.queue.pop(),
                _ => self.owed.pop(),
            }
        }
    }
}

/// The credits that the bench hands out as a sink whose source starts with none.
const GRANTED_CREDITS: u32 = 4;

/// Whether the bench drives the fields of `vector`.
pub(super) fn drives(side: Side, vector: Vector) -> bool {
    side == if vector == Vector::Reply { Side::Sink } else { Side::Source }
}

/// Takes or releases each inout, as the item on the pins says.
#[inline]
fn drive_enables(enables: &[(Pin, Field, bool)], item: Option<&[u64]>) {
    static ONES: [u64; bits::words_for(bits::MAX_WIDTH)] = [u64::MAX; _];
    for (pin, field, level) in enables {
        let ours = item.is_some_and(|item| (field.get(item) != 0) == *level);
        pin.write(if ours { &ONES } else { &[] });
    }
}

fn drive_late(lanes: &Lanes, items: &Items, seen: &Monitor) {
    if let Some(item) = items.front().filter(|_| seen.due.front() == Some(&(seen.ticks + 1))) {
        lanes.write::<ANY>(item);
    }
}
