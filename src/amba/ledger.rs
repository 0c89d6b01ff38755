//! The transactions in flight on a port, whatever its bus, and everyone who follows them.

use std::ops::RangeInclusive;

use super::burst::overlap;
use super::classes::Overlap;
use super::coverage::PortCoverage;
use super::issuer::Issuer;
use super::responder::Responder;
use super::rules::Rules;
use super::{Beat, Request, Response, Rule, Shape};
use crate::base::Bits;
use crate::vip::{Lanes, Run};

/// Follows the transactions that a port's monitor sees; see [`Port::observe`](super::Port::observe).
///
/// A `tag` is a small number that no other transaction in flight on the port has.
#[allow(unused_variables)]
pub trait Observer {
    /// A request is first offered.
    fn begin(&mut self, tag: usize, request: &Request) {}

    /// A write's beat is first offered and its address is known, or a read's beat is transferred.
    fn beat(&mut self, tag: usize, request: &Request, beat: &Beat<'_>) {}

    /// The response is transferred. For a read it is the worst of its beats.
    fn end(&mut self, tag: usize, request: &Request, response: Response) {}

    /// A reset has cut short everything in flight.
    fn reset(&mut self) {}

    /// The run has drained, or is stuck.
    fn finish(&mut self) {}
}

/// A transaction in flight.
pub(super) struct Open {
    pub tag: usize,
    pub request: Request,
    pub bytes: RangeInclusive<u64>,
    /// How many beats have been seen.
    pub beats: u16,
    pub response: Response,
    /// AXI: how many transfers the address channel, and the write data channel, must have made
    /// before it may be answered.
    pub due: [u64; 2],
    /// AXI: whether a write has been answered ahead of its data, under a waiver.
    pub answered: bool,
}

/// Whether two accesses, each a direction and bytes, would give different results in either order.
#[inline]
pub(super) fn race(a: (bool, &RangeInclusive<u64>), b: (bool, &RangeInclusive<u64>)) -> bool {
    (a.0 | b.0) & overlap(a.1, b.1)
}

/// The part that the bench plays on a port.
pub(super) enum Part {
    Manager(Box<Issuer>),
    Subordinate(Box<Responder>),
    Monitor,
}

pub(super) struct Ledger {
    pub run: Run,
    pub name: String,
    pub shape: Shape,
    pub rules: Rules,
    /// Reads, then writes, each oldest first.
    pub open: [Vec<Open>; 2],
    pub part: Part,
    pub coverage: PortCoverage,
    pub observers: Vec<Box<dyn Observer>>,
    free_tags: Vec<usize>,
    ended: [u64; 2],
}

impl Ledger {
    pub fn new(run: &Run, name: &str, shape: Shape, pins: &[String], part: Part) -> Self {
        Self {
            run: run.clone(),
            name: name.to_owned(),
            shape,
            rules: Rules::new(run, name, shape.bus, pins),
            open: Default::default(),
            part,
            coverage: PortCoverage::default(),
            observers: Vec::new(),
            free_tags: Vec::new(),
            ended: [0; 2],
        }
    }

    pub fn begin(&mut self, request: Request, due: [u64; 2]) {
        self.run.log(&self.name, || request.to_string());
        self.shape
            .check(&request, |rule, why| self.rules.fail(rule, format_args!("{why}: {request}")));
        let (bytes, in_flight) = (request.burst.bytes(), self.open[0].len() + self.open[1].len());
        let races = |open: &Open| race((request.write, &bytes), (open.request.write, &open.bytes));
        let overlap = if self.open.iter().flatten().fold(false, |any, open| any | races(open)) {
            Overlap::Bytes
        } else {
            Overlap::ALL[in_flight.min(1)]
        };
        let peers = &mut self.open[usize::from(request.write)];
        self.coverage.begin(&request, &bytes, overlap, peers.len());
        let tag = self.free_tags.pop().unwrap_or(in_flight);
        let response = Response::Okay;
        peers.push(Open { tag, request, bytes, beats: 0, response, due, answered: false });
        if let Part::Subordinate(responder) = &mut self.part {
            responder.begin(tag, &request);
        }
        self.observers.iter_mut().for_each(|observer| observer.begin(tag, &request));
    }

    /// Takes the next beat of the write at `index`. No `strobes` means every lane that it may use.
    #[inline]
    pub fn write_beat(&mut self, index: usize, data: &[u64], strobes: Option<Lanes>) {
        let open = &mut self.open[1][index];
        let mut beat = next_beat(open, &self.shape, data, Response::Okay);
        let (allowed, strobes) = (beat.lanes, strobes.unwrap_or(beat.lanes));
        if strobes & !allowed != 0 {
            let (number, request) = (beat.number, open.request);
            let message = format_args!(
                "beat {number} has strobes {strobes:#b}, but may use only lanes {allowed:#b}: {request}"
            );
            self.rules.fail(Rule::Strb, message);
        }
        beat.lanes = strobes;
        self.coverage.strobes(strobes, allowed);
        if let Part::Subordinate(responder) = &mut self.part {
            responder.store(open.tag, &beat);
        }
        self.run.log(&self.name, || describe(&self.shape, &open.request, &beat));
        self.observers
            .iter_mut()
            .for_each(|observer| observer.beat(open.tag, &open.request, &beat));
    }

    /// Takes the next beat of the read at `index`.
    #[inline]
    pub fn read_beat(&mut self, index: usize, data: &[u64], response: Response) {
        let open = &mut self.open[0][index];
        let beat = next_beat(open, &self.shape, data, response);
        open.response = open.response.max(response);
        if let Part::Manager(issuer) = &mut self.part {
            issuer.read_beat(&open.request, data);
        }
        self.run.log(&self.name, || describe(&self.shape, &open.request, &beat));
        self.observers
            .iter_mut()
            .for_each(|observer| observer.beat(open.tag, &open.request, &beat));
    }

    pub fn end(&mut self, write: bool, index: usize) {
        let Open { tag, request, response, .. } = self.open[usize::from(write)].remove(index);
        self.free_tags.push(tag);
        self.ended[usize::from(write)] += 1;
        self.coverage.end(write, index > 0, response);
        if write {
            self.run.log(&self.name, || format!("  {response} for {request}"));
        }
        self.observers.iter_mut().for_each(|observer| observer.end(tag, &request, response));
        if let Part::Manager(issuer) = &mut self.part {
            issuer.end(&request, response);
        }
    }

    pub fn reset(&mut self) {
        self.open.iter_mut().for_each(Vec::clear);
        self.free_tags.clear();
        self.observers.iter_mut().for_each(|observer| observer.reset());
        if let Part::Manager(issuer) = &mut self.part {
            issuer.reset();
        }
    }

    pub fn is_busy(&self) -> bool {
        self.open.iter().any(|open| !open.is_empty())
            || matches!(&self.part, Part::Manager(issuer) if issuer.is_busy())
    }

    pub fn finish(&mut self) {
        for Open { request, beats, .. } in self.open.iter().filter_map(|open| open.first()) {
            let message = format_args!("{request} never ended; {beats} of its beats were seen");
            self.rules.fail(Rule::Missing, message);
        }
        self.observers.iter_mut().for_each(|observer| observer.finish());
    }

    pub fn report(&self) {
        self.run.count("reads", self.ended[0]);
        self.run.count("writes", self.ended[1]);
    }
}

#[inline(always)]
fn next_beat<'a>(open: &mut Open, shape: &Shape, data: &'a [u64], response: Response) -> Beat<'a> {
    let (burst, number) = (&open.request.burst, open.beats);
    let address = burst.beat_address(number);
    open.beats += 1;
    let lanes = burst.lanes(address, shape.bus_bytes);
    Beat { number, address: address & !(shape.bus_bytes - 1), data, lanes, response }
}

/// A beat as `0x100 <- 0x..11..22`, with dots for the bytes that do not count.
#[cold]
pub(super) fn describe(shape: &Shape, request: &Request, beat: &Beat<'_>) -> String {
    let data = Bits::from_words(8 * shape.bus_bytes as u32, beat.data);
    let byte = |lane: u32| match beat.lanes >> lane & 1 {
        1 => format!("{:x}", data.slice(8 * lane, 8)),
        _ => "..".to_owned(),
    };
    let bytes: String = (0..shape.bus_bytes as u32).rev().map(byte).collect();
    let (address, id) = (beat.address, request.id);
    let id = if id == 0 { String::new() } else { format!(" id={id:#x}") };
    if request.write {
        format!("  {address:#x} <- 0x{bytes}{id}")
    } else {
        format!("  {address:#x} -> 0x{bytes}{id} {}", beat.response)
    }
}
