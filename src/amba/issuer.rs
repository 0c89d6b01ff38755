//! Decides what a manager starts next: operations that were asked for, or else random traffic.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::classes::Overlap;
use super::ledger::race;
use super::traffic::{Drawn, Traffic};
use super::{Operation, Reply, Request, Response};
use crate::sim::Notify;
use crate::vip::{Lanes, Run};

/// Where sequences leave operations and collect replies.
#[derive(Default)]
pub(super) struct Mailbox {
    /// Each with the number of its ticket, if a reply is wanted.
    pub waiting: RefCell<VecDeque<(Operation, Option<u64>)>>,
    pub replies: RefCell<FxHashMap<u64, Reply>>,
    pub changed: Notify,
}

/// A transaction that a manager is to put on its channels.
pub(super) enum Job {
    Random(Drawn),
    Asked(Operation),
}

impl Job {
    #[inline]
    pub fn request(&self) -> Request {
        match self {
            Self::Random(drawn) => drawn.request,
            Self::Asked(operation) => operation.request,
        }
    }

    /// Fills in beat `number` of a write, and returns its strobes. Ask for each beat once, in order.
    #[inline]
    pub fn beat(&mut self, number: u16, lanes: Lanes, bus_bits: u32, data: &mut [u64]) -> Lanes {
        match self {
            Self::Random(drawn) => drawn.beat(lanes, bus_bits, data),
            Self::Asked(operation) => operation.beat(number, lanes, data),
        }
    }
}

const EITHER: u8 = 0b11;

struct Started {
    write: bool,
    id: u32,
    bytes: RangeInclusive<u64>,
    ticket: Option<u64>,
}

pub(super) struct Issuer {
    run: Run,
    mailbox: Rc<Mailbox>,
    pub traffic: Option<Traffic>,
    /// The most transactions in flight in each direction.
    pub limit: usize,
    /// Drawn, and waiting until it may start.
    next: Option<Drawn>,
    /// The directions in which room on the channels may let `next` start, or another be drawn, as
    /// bits. None while it waits for others to end.
    wants: u8,
    /// Oldest first.
    started: Vec<Started>,
    counts: [usize; 2],
    /// The replies being gathered, by ticket.
    gathering: Vec<(u64, Reply)>,
}

impl Issuer {
    pub fn new(run: &Run, mailbox: Rc<Mailbox>) -> Self {
        Self {
            run: run.clone(),
            mailbox,
            traffic: None,
            limit: 1,
            next: None,
            wants: EITHER,
            started: Vec::new(),
            counts: [0; 2],
            gathering: Vec::new(),
        }
    }

    /// Whether [`Issuer::next`] may give anything. Most cycles ask no more than this.
    #[inline]
    pub fn may_start(&self, room: [bool; 2]) -> bool {
        let room = u8::from(room[0]) | u8::from(room[1]) << 1;
        (self.wants & room != 0) | !self.mailbox.waiting.borrow().is_empty()
    }

    /// The next job, if it may start and the channels have `room` for a read, or for a write.
    #[inline]
    pub fn next(&mut self, room: [bool; 2]) -> Option<Job> {
        let below_limit = |write: bool| self.counts[usize::from(write)] < self.limit;
        let asked = self.mailbox.waiting.borrow().front().map(|asked| asked.0.request.write);
        if let Some(write) = asked {
            return (room[usize::from(write)] && below_limit(write)).then(|| self.start_asked())?;
        }
        if self.next.is_none() && self.run.generating() {
            self.next = self.traffic.as_mut().and_then(Traffic::next);
        }
        self.wants = 0;
        let drawn = self.next.as_ref().filter(|drawn| below_limit(drawn.request.write))?;
        let (request, bytes) = (drawn.request, drawn.request.burst.bytes());
        if !room[usize::from(request.write)] {
            self.wants = 1 << u8::from(request.write);
            return None;
        }
        // With no early exit, there is no branch on random addresses to mispredict.
        let races = |any, s: &Started| any | race((s.write, &s.bytes), (request.write, &bytes));
        let blocked = match drawn.overlap {
            Overlap::Idle => !self.started.is_empty(),
            Overlap::Time => self.started.iter().fold(false, races),
            Overlap::Bytes => false,
        };
        if blocked {
            return None;
        }
        self.wants = EITHER;
        self.start(&request, None);
        self.next.take().map(Job::Random)
    }

    fn start_asked(&mut self) -> Option<Job> {
        let (operation, ticket) = self.mailbox.waiting.borrow_mut().pop_front()?;
        self.start(&operation.request, ticket);
        self.gathering.extend(ticket.map(|ticket| (ticket, Reply::default())));
        self.mailbox.changed.notify();
        Some(Job::Asked(operation))
    }

    #[inline]
    fn start(&mut self, request: &Request, ticket: Option<u64>) {
        let Request { write, id, burst, .. } = *request;
        self.counts[usize::from(write)] += 1;
        self.started.push(Started { write, id, bytes: burst.bytes(), ticket });
    }

    /// Transactions with one direction and ID end in order, so the oldest is the one meant.
    #[inline]
    fn position(&self, request: &Request) -> Option<usize> {
        self.started.iter().position(|s| (s.write, s.id) == (request.write, request.id))
    }

    fn gathered(&self, ticket: Option<u64>) -> Option<usize> {
        self.gathering.iter().position(|gathering| Some(gathering.0) == ticket)
    }

    #[inline]
    pub fn read_beat(&mut self, request: &Request, data: &[u64]) {
        if self.gathering.is_empty() {
            return;
        }
        if let Some(index) =
            self.position(request).and_then(|p| self.gathered(self.started[p].ticket))
        {
            self.gathering[index].1.data.extend_from_slice(data);
        }
    }

    pub fn end(&mut self, request: &Request, response: Response) {
        let Some(position) = self.position(request) else { return };
        let ticket = self.started.remove(position).ticket;
        self.counts[usize::from(request.write)] -= 1;
        self.wants = EITHER;
        if let Some(index) = self.gathered(ticket) {
            let (ticket, reply) = self.gathering.swap_remove(index);
            self.mailbox
                .replies
                .borrow_mut()
                .insert(ticket, Reply { response: Some(response), ..reply });
            self.mailbox.changed.notify();
        }
    }

    /// Cuts short what has started. What has not waits for the end of the reset.
    pub fn reset(&mut self) {
        self.started.clear();
        (self.counts, self.wants) = ([0; 2], EITHER);
        self.mailbox.replies.borrow_mut().extend(self.gathering.drain(..));
        self.mailbox.changed.notify();
    }

    pub fn is_busy(&self) -> bool {
        self.next.is_some() || !self.started.is_empty() || !self.mailbox.waiting.borrow().is_empty()
    }
}
