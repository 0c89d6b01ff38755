//! Puts transactions together from the five channels, and checks the rules that span them.

use std::collections::VecDeque;

use super::channels::{DataChannel, ReadChannels, WriteChannels};
use crate::amba::classes::{ADDRESS_FIRST, DATA_FIRST, TOGETHER};
use crate::amba::ledger::{Ledger, Open};
use crate::amba::{Bus, Request, Response, Rule};
use crate::vip::Cx;

/// The position of the oldest transaction in `open` that a response on `channel` can be for.
#[inline]
fn oldest(open: &[Open], channel: &DataChannel, item: &[u64]) -> Option<usize> {
    let (id, mask) = (channel.id.get(item) as u32, channel.id.mask() as u32);
    open.iter().position(|open| open.request.id & mask == id && !open.answered)
}

/// Reports a response that nothing asked for.
#[cold]
fn unasked(ledger: &Ledger, write: bool, id: u64) {
    let open = &ledger.open[usize::from(write)];
    let (rule, letter, what) =
        if write { (Rule::BDep, 'B', "write") } else { (Rule::RDep, 'R', "read") };
    if open.iter().all(|open| open.answered) {
        return ledger
            .rules
            .fail(rule, format_args!("{letter}VALID rose with no {what} outstanding"));
    }
    let ids: Vec<String> = open.iter().map(|open| format!("{:#x}", open.request.id)).collect();
    let message =
        format_args!("{letter}ID is {id:#x}, but the {what}s outstanding have {}", ids.join(", "));
    ledger.rules.fail(Rule::Id, message);
}

#[inline]
fn response(ledger: &Ledger, request: &Request, channel: &DataChannel, item: &[u64]) -> Response {
    let response = Response::from_bits(channel.resp.get(item));
    if response == Response::ExOkay && !request.exclusive {
        let rule = if ledger.shape.bus == Bus::Axi4 { Rule::ExOkay } else { Rule::Lite };
        ledger.rules.fail(rule, format_args!("EXOKAY answers {request}, which is not exclusive"));
    }
    response
}

#[derive(Default)]
pub(super) struct ReadMonitor {
    offered: u64,
    accepted: u64,
    /// The tag of the read that had the last beat.
    previous: usize,
}

impl ReadMonitor {
    /// Whether the address of `read` has been transferred.
    #[inline]
    pub fn may_answer(&self, read: &Open) -> bool {
        read.due[0] <= self.accepted
    }

    #[inline]
    pub fn step(&mut self, cx: &Cx, ReadChannels { ar, r }: &ReadChannels, ledger: &mut Ledger) {
        let (requests, beats) = (&cx[ar.channel], &cx[r.channel]);
        if let Some(item) = requests.committed() {
            self.offered += 1;
            ledger.begin(ar.decode(item), [self.offered, 0]);
        }
        let (fresh, taken) = (beats.new_offer(), beats.transfer());
        if let Some(item) = fresh.or(taken) {
            match oldest(&ledger.open[0], r, item) {
                None if fresh.is_some() => unasked(ledger, false, r.id.get(item)),
                None => {}
                Some(index) => {
                    let read = &ledger.open[0][index];
                    if fresh.is_some() && !self.may_answer(read) {
                        let message =
                            format_args!("RVALID rose before the AR transfer of {}", read.request);
                        ledger.rules.fail(Rule::RDep, message);
                    }
                    if taken.is_some() {
                        self.take_beat(index, r, item, ledger);
                    }
                }
            }
        }
        self.accepted += u64::from(requests.accepted().is_some());
    }

    #[inline]
    fn take_beat(&mut self, index: usize, r: &DataChannel, item: &[u64], ledger: &mut Ledger) {
        let Open { request, beats, tag, .. } = &ledger.open[0][index];
        let last = beats + 1 == request.burst.beats;
        if r.last.width() > 0 && r.last.get(item) != u64::from(last) {
            let message = format_args!("RLAST is {} on beat {beats} of {request}", u8::from(!last));
            ledger.rules.fail(Rule::Last, message);
        }
        if *beats > 0 {
            ledger.coverage.later_beat(self.previous != *tag);
        }
        self.previous = *tag;
        let response = response(ledger, request, r, item);
        ledger.read_beat(index, &item[r.data.range()], response);
        if last {
            ledger.end(false, index);
        }
    }
}

#[derive(Default)]
pub(super) struct WriteMonitor {
    /// The addresses offered, and the beats that they call for.
    offered: [u64; 2],
    /// The transfers on AW and on W.
    accepted: [u64; 2],
    /// How many of the newest writes still lack data.
    hungry: usize,
    /// The items of W that came before their address, end to end.
    early: VecDeque<u64>,
    scratch: Vec<u64>,
}

impl WriteMonitor {
    /// Whether the address and all data of `write` have been transferred.
    #[inline]
    pub fn may_answer(&self, write: &Open) -> bool {
        write.due[0] <= self.accepted[0] && write.due[1] <= self.accepted[1]
    }

    /// Whether an address has been offered and none of its data, or data and not its address.
    pub fn lone(&self, writes: &[Open]) -> [bool; 2] {
        let starved = writes.get(writes.len() - self.hungry);
        [starved.is_some_and(|write| write.beats == 0), !self.early.is_empty()]
    }

    /// The words of data that wait for an address.
    pub fn early_words(&self) -> usize {
        self.early.len()
    }

    #[inline]
    pub fn step(
        &mut self,
        cx: &Cx,
        WriteChannels { aw, w, b }: &WriteChannels,
        ledger: &mut Ledger,
    ) {
        let (requests, beats, responses) = (&cx[aw.channel], &cx[w.channel], &cx[b.channel]);
        if let Some(item) = requests.committed() {
            let request = aw.decode(item);
            let together = self.hungry == 0 && beats.committed().is_some();
            let lead = if together { TOGETHER } else { ADDRESS_FIRST };
            ledger.coverage.lead(if self.early.is_empty() { lead } else { DATA_FIRST });
            self.offered = [self.offered[0] + 1, self.offered[1] + u64::from(request.burst.beats)];
            ledger.begin(request, self.offered);
            self.hungry += 1;
            if !self.early.is_empty() {
                self.take_early_beats(w, beats.layout().words(), ledger);
            }
        }
        match beats.committed() {
            Some(item) if self.hungry > 0 => self.take_beat(w, item, ledger),
            Some(item) => self.early.extend(item),
            None => {}
        }
        let (fresh, taken) = (responses.new_offer(), responses.transfer());
        if let Some(item) = fresh.or(taken) {
            self.take_response(b, item, [fresh.is_some(), taken.is_some()], ledger);
        }
        self.accepted[0] += u64::from(requests.accepted().is_some());
        self.accepted[1] += u64::from(beats.accepted().is_some());
    }

    fn take_early_beats(&mut self, w: &DataChannel, words: usize, ledger: &mut Ledger) {
        let mut item = std::mem::take(&mut self.scratch);
        while self.hungry > 0 && !self.early.is_empty() {
            item.clear();
            item.extend(self.early.drain(..words));
            self.take_beat(w, &item, ledger);
        }
        self.scratch = item;
    }

    #[inline]
    fn take_beat(&mut self, w: &DataChannel, item: &[u64], ledger: &mut Ledger) {
        let index = ledger.open[1].len() - self.hungry;
        let write = &ledger.open[1][index];
        let (last, answered) = (write.beats + 1 == write.request.burst.beats, write.answered);
        if w.last.width() > 0 && w.last.get(item) != u64::from(last) {
            wrong_last(ledger, index, last);
        }
        ledger.write_beat(index, &item[w.data.range()], w.strobes(item));
        self.hungry -= usize::from(last);
        if last && answered {
            ledger.end(true, index);
        }
    }

    fn take_response(
        &mut self,
        b: &DataChannel,
        item: &[u64],
        [fresh, taken]: [bool; 2],
        ledger: &mut Ledger,
    ) {
        let Some(index) = oldest(&ledger.open[1], b, item) else {
            return if fresh {
                unasked(ledger, true, b.id.get(item))
            };
        };
        let write = &ledger.open[1][index];
        if fresh && !self.may_answer(write) {
            let what = if write.due[0] > self.accepted[0] { "AW" } else { "last W" };
            let message =
                format_args!("BVALID rose before the {what} transfer of {}", write.request);
            ledger.rules.fail(Rule::BDep, message);
        }
        if taken {
            let response = response(ledger, &write.request, b, item);
            let write = &mut ledger.open[1][index];
            (write.response, write.answered) = (response, true);
            if write.beats == write.request.burst.beats {
                ledger.end(true, index);
            }
        }
    }
}

/// Reports a WLAST that is low on the `last` beat of the write at `index`, or high before it.
#[cold]
fn wrong_last(ledger: &Ledger, index: usize, last: bool) {
    let Open { request, beats, .. } = &ledger.open[1][index];
    let mut later = ledger.open[1][index + 1..].iter().map(|write| write.request);
    match later.find(|other| !last && other.burst.beats == beats + 1) {
        Some(other) => ledger.rules.fail(
            Rule::WOrder,
            format_args!(
                "WLAST ends a burst that fits the later {other}, while data is due for {request}"
            ),
        ),
        None => ledger.rules.fail(
            Rule::Last,
            format_args!("WLAST is {} on beat {beats} of {request}", u8::from(!last)),
        ),
    }
}
