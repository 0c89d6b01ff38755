//! Answers reads and writes in any order that the protocol allows.

use super::channels::{DataChannel, ReadChannels, WriteChannels};
use super::monitor::{ReadMonitor, WriteMonitor};
use crate::amba::Response;
use crate::amba::ledger::Open;
use crate::amba::responder::Responder;
use crate::base::Draw;
use crate::vip::{Cx, Rule};

/// The most reads, and the most writes, that are taken before one is answered.
const CAPACITY: usize = 64;
/// The most words of write data that are taken ahead of their addresses.
const EARLY_WORDS: usize = 1 << 14;

/// Chooses the transaction to answer next on `channel`: usually `preferred`, sometimes another ID.
#[inline]
fn choose(
    open: &[Open],
    channel: &DataChannel,
    responder: &mut Responder,
    preferred: usize,
    may_answer: impl Fn(&Open) -> bool,
) -> Option<(usize, Response)> {
    let mask = channel.id.mask() as u32;
    let ready = |responder: &Responder, index: usize| {
        let id = open[index].request.id & mask;
        let oldest = open.iter().position(|other| other.request.id & mask == id)?;
        Some((oldest, responder.response(open[oldest].tag).filter(|_| may_answer(&open[oldest]))?))
    };
    let (first_choice, answers) = (ready(responder, preferred), &responder.answers);
    let committed =
        open[preferred].beats > 0 && !open[preferred].request.write && !answers.interleave;
    let free = answers.reorder && !committed && open.len() > 1;
    let Some(draw) = responder.timing.as_mut().filter(|_| free) else { return first_choice };
    let (stray, other) = (draw.chance(1, 4), draw.below(open.len() as u64) as usize);
    first_choice.filter(|_| !stray).or_else(|| ready(responder, other)).or(first_choice)
}

#[inline]
pub(super) fn answer_reads(
    cx: &mut Cx,
    ReadChannels { ar, r }: &ReadChannels,
    monitor: &ReadMonitor,
    open: &[Open],
    responder: &mut Responder,
) {
    cx[ar.channel].allow(open.len() <= CAPACITY);
    if open.is_empty() || cx[r.channel].queued() > 0 {
        return;
    }
    let under_way = open.iter().position(|read| read.beats > 0).unwrap_or(0);
    let Some((index, response)) =
        choose(open, r, responder, under_way, |read| monitor.may_answer(read))
    else {
        return responder.show_progress(cx, open);
    };
    let (Open { request, beats, .. }, item) = (&open[index], cx[r.channel].send());
    let bus_bytes = u64::from(r.data.width() / 8);
    responder.fetch(request.burst.beat_address(*beats), bus_bytes, &mut item[r.data.range()]);
    r.id.put(item, request.id.into());
    r.resp.put(item, response as u64);
    r.last.put(item, (beats + 1 == request.burst.beats).into());
    r.user.put(item, 0);
}

#[inline]
pub(super) fn answer_writes(
    cx: &mut Cx,
    b: &DataChannel,
    monitor: &WriteMonitor,
    open: &[Open],
    responder: &mut Responder,
) {
    if open.is_empty() || cx[b.channel].queued() > 0 {
        return;
    }
    let Some((index, response)) = choose(open, b, responder, 0, |write| monitor.may_answer(write))
    else {
        return responder.show_progress(cx, open);
    };
    let item = cx[b.channel].send();
    b.id.put(item, open[index].request.id.into());
    b.resp.put(item, response as u64);
    b.user.put(item, 0);
}

/// Now and then takes neither half of a write until both are offered, as a subordinate may. A
/// manager whose one VALID waits for the other READY would hang there; to tell it from a slow one,
/// the half on offer is taken after ever longer waits, to see whether the other follows each time.
pub(super) struct WriteGate {
    /// NOWAIT of W, which must not wait for AWREADY, and of AW, which must not wait for WREADY.
    rules: [Rule; 2],
    draw: Option<Draw>,
    wants_both: bool,
    /// Which half is on offer alone (AW is 0), and for how long it has been.
    lone: Option<(usize, u32)>,
    /// The cycles since that half was taken.
    since_taken: Option<u32>,
    strikes: usize,
}

impl WriteGate {
    const WAITS: [u32; 4] = [24, 96, 384, 1024];
    /// A VALID that rises this soon after the other half's transfer was waiting for it.
    const PROMPTLY: u32 = 8;

    pub fn new(rules: [Rule; 2], draw: Option<Draw>) -> Self {
        Self { rules, draw, wants_both: false, lone: None, since_taken: None, strikes: 0 }
    }

    pub fn reset(&mut self) {
        (self.lone, self.since_taken) = (None, None);
    }

    #[inline]
    pub fn step(
        &mut self,
        cx: &mut Cx,
        channels: &WriteChannels,
        monitor: &WriteMonitor,
        open: &[Open],
    ) {
        let ids = [channels.aw.channel, channels.w.channel];
        let rooms = [open.len() <= CAPACITY, monitor.early_words() <= EARLY_WORDS];
        if !self.wants_both && self.lone.is_none() && cx[channels.b.channel].transfer().is_none() {
            cx[ids[0]].allow(rooms[0]);
            return cx[ids[1]].allow(rooms[1]);
        }
        let lone = monitor.lone(open);
        match self.lone {
            Some((half, waited)) if lone[half] => {
                self.lone = Some((half, waited.saturating_add(1)));
                let taken = cx[ids[half]].accepted().map(|_| 0);
                self.since_taken =
                    self.since_taken.map(|cycles| cycles.saturating_add(1)).or(taken);
            }
            Some((half, _)) => self.judge(half),
            None if self.wants_both => {
                let untaken = |half: &usize| lone[*half] && cx[ids[*half]].waited() > 0;
                self.lone = (0..2).find(untaken).map(|half| (half, 0));
            }
            None => {}
        }
        if cx[channels.b.channel].transfer().is_some() && self.strikes == 0 && self.lone.is_none() {
            let flip = self
                .draw
                .as_mut()
                .is_some_and(|draw| draw.chance(1, if self.wants_both { 4 } else { 16 }));
            self.wants_both ^= flip;
        }
        for (half, room) in rooms.into_iter().enumerate() {
            let patient = matches!(self.lone, Some((h, waited)) if h == half && waited < Self::WAITS[self.strikes]);
            let held = self.wants_both
                && (patient || cx[ids[half]].waited() == 0)
                && !self.rules[half].is_waived();
            cx[ids[half]].allow(room && !held);
        }
    }

    /// The half that was missing has been offered.
    fn judge(&mut self, half: usize) {
        let waited = self.since_taken.is_some_and(|cycles| cycles < Self::PROMPTLY)
            && !self.rules[half].is_waived();
        self.strikes = if waited { self.strikes + 1 } else { 0 };
        self.reset();
        if self.strikes == Self::WAITS.len() {
            let (valid, ready) = [("WVALID", "AWREADY"), ("AWVALID", "WREADY")][half];
            self.rules[half].fail(format!(
                "{valid} waits for {ready}: held off for {:?} cycles in turn, it rose just after each",
                Self::WAITS
            ));
            self.strikes = 0;
        }
    }
}
