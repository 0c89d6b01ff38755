//! What a subordinate answers, and when.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::burst::overlap;
use super::ledger::Open;
use super::{Beat, Request, Response};
use crate::base::Draw;
use crate::vip::{Memory, Run};

/// How a subordinate answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Answers {
    /// The cycles that a response waits beyond what the protocol and the channel's pace demand.
    /// `None` is mostly no wait and now and then a long one, which is what makes IDs overtake.
    pub latency: Option<RangeInclusive<u32>>,
    /// A transaction that touches these addresses gets SLVERR, and writes nothing. `None`
    /// lets an interconnect check choose one word, to see that errors are passed on.
    pub errors: Option<Vec<RangeInclusive<u64>>>,
    /// The share of other transactions that get SLVERR, from 0 to 1.
    pub error_rate: f64,
    /// Whether responses with different IDs may overtake each other.
    pub reorder: bool,
    /// Whether the beats of reads with different IDs may alternate.
    pub interleave: bool,
}

impl Default for Answers {
    fn default() -> Self {
        Self { latency: None, errors: None, error_rate: 0.0, reorder: true, interleave: true }
    }
}

#[derive(Clone, Copy, Default)]
struct Plan {
    response: Response,
    /// The first of [`Responder::cycle`] in which the response may be queued.
    due: u64,
}

pub(super) struct Responder {
    pub answers: Answers,
    memory: Rc<RefCell<Memory>>,
    /// For delays and order; `None` in a run that shrinking has calmed.
    pub timing: Option<Draw>,
    /// Keys the random errors, which depend on the address so that shrinking does not move them.
    error_key: u64,
    /// Counted by the port, on its own clock.
    pub cycle: u64,
    plans: Vec<Plan>,
}

impl Responder {
    pub fn new(run: &Run, name: &str, memory: Rc<RefCell<Memory>>) -> Self {
        Self {
            answers: Answers::default(),
            memory,
            timing: run.choices().pace(&format!("{name}.responses")),
            error_key: run.choices().setup(&format!("{name}.errors")).word(),
            cycle: 0,
            plans: Vec::new(),
        }
    }

    pub fn begin(&mut self, tag: usize, request: &Request) {
        let (Answers { latency, errors, error_rate, .. }, burst) = (&self.answers, request.burst);
        let bytes = burst.bytes();
        let key = self.error_key
            ^ burst.address
            ^ u64::from(burst.beats) << 48
            ^ u64::from(request.write) << 63;
        let fails = errors.iter().flatten().any(|bad| overlap(bad, &bytes))
            || *error_rate > 0.0 && Draw::new(key).fraction() < *error_rate;
        let delay = match (latency, &mut self.timing) {
            (Some(range), Some(draw)) => draw.range((*range.start()).into(), (*range.end()).into()),
            (Some(range), None) => (*range.start()).into(),
            (None, Some(draw)) => draw.below(256).saturating_sub(223),
            (None, None) => 0,
        };
        if self.plans.len() <= tag {
            self.plans.resize(tag + 1, Plan::default());
        }
        let response = if fails { Response::SlvErr } else { Response::Okay };
        self.plans[tag] = Plan { response, due: self.cycle + delay };
    }

    #[inline]
    pub fn store(&mut self, tag: usize, beat: &Beat<'_>) {
        if !self.plans[tag].response.is_error() {
            self.memory.borrow_mut().write_lanes(beat.address, beat.data, beat.lanes);
        }
    }

    /// Fills in the bus word at `address`. Bits above a narrow bus are cleared.
    #[inline]
    pub fn fetch(&self, address: u64, bus_bytes: u64, data: &mut [u64]) {
        self.memory.borrow().read_lanes(address & !(bus_bytes - 1), data);
        data[0] &= crate::base::bits::mask(8 * bus_bytes as u32);
    }

    /// Keeps the watchdog from blaming the design for a latency of ours.
    pub fn show_progress(&self, run: &Run, open: &[Open]) {
        if open.iter().any(|open| self.response(open.tag).is_none()) {
            run.progress();
        }
    }

    /// The response that `tag` is to get.
    pub fn planned(&self, tag: usize) -> Response {
        self.plans[tag].response
    }

    /// The response to `tag`, once its latency has passed.
    #[inline]
    pub fn response(&self, tag: usize) -> Option<Response> {
        let plan = self.plans[tag];
        (plan.due <= self.cycle).then_some(plan.response)
    }
}
