//! The frames that are inside the switch, as the scoreboard compares them.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::ethernet::bridge::{Doubt, Outcome, Prediction};
use crate::ethernet::{
    FCS_BYTES, Framing, Header, Mac, PortSet, Tag, append_fcs, describe, field_diff, retag,
};
use crate::vip::{Comparer, Rule};

/// This many frames are remembered after they have left, to explain a stray copy.
const REMEMBERED: usize = 256;
/// A copy is traced to its frame by its addresses and this much of its payload.
const TRACED_BYTES: usize = 16;

/// A frame from its arrival until each copy of it has left.
#[derive(Default)]
pub(super) struct Flight {
    pub bytes: Vec<u8>,
    pub port: usize,
    /// The cycle of its last beat.
    pub cycle: u64,
    pub prediction: Prediction,
    tag: Option<Tag>,
    /// If the prediction has several outcomes, those that agree with the copies seen so far.
    possible: Vec<Outcome>,
    /// The ports on which a copy may still come, and those on which one has.
    pending: PortSet,
    sent: PortSet,
}

impl Flight {
    #[inline]
    fn possible(&self) -> &[Outcome] {
        if self.prediction.outcomes.len() > 1 { &self.possible } else { &self.prediction.outcomes }
    }

    /// Each tag with which it may leave `port`.
    #[inline]
    fn tags_on(&self, port: usize) -> impl Iterator<Item = Option<Tag>> {
        let there = self.possible().iter().filter(move |outcome| outcome.ports.contains(port));
        there.map(move |outcome| outcome.tag_on(port))
    }

    fn story(&self) -> String {
        let Self { port, cycle, prediction, .. } = self;
        format!("came in on port {port} in cycle {cycle}, for {prediction}")
    }
}

/// One copy of a flight that the scoreboard waits for.
pub(super) struct Copy {
    flight: usize,
    port: usize,
    optional: bool,
}

pub(super) struct Flights {
    all: Vec<Flight>,
    free: VecDeque<usize>,
    fcs: bool,
    edited: RefCell<Vec<u8>>,
    partial: Rule,
    /// The port and the last cycle of the frame that is being checked.
    pub leaving: (usize, u64),
    /// For each [`Doubt`], how often the switch did what is allowed but not the likely thing.
    pub tolerated: [u64; Doubt::NAMES.len()],
    /// The races among them. A frame that stalls in a cut-through switch races with all that pass
    /// meanwhile, so a row of frames for one address counts once.
    pub races: u64,
    last_raced: Option<Mac>,
}

/// The scoreboard's key for the frames from one port to another.
#[inline]
pub(super) fn lane(ingress: usize, egress: usize) -> u64 {
    (egress * PortSet::LIMIT + ingress) as u64
}

impl Flights {
    pub fn new(framing: &Framing, partial: Rule) -> Self {
        let (all, free, edited, leaving, tolerated, races, last_raced) = Default::default();
        Self { all, free, fcs: framing.fcs, edited, partial, leaving, tolerated, races, last_raced }
    }

    /// Stores a frame that has arrived, and gives its number.
    #[inline]
    pub fn arrive(&mut self, port: usize, cycle: u64, bytes: &[u8]) -> usize {
        let reused = if self.free.len() > REMEMBERED { self.free.pop_front() } else { None };
        let number = reused.unwrap_or_else(|| {
            self.all.push(Flight::default());
            self.all.len() - 1
        });
        let flight = &mut self.all[number];
        bytes.clone_into(&mut flight.bytes);
        flight.prediction.outcomes.clear();
        (flight.port, flight.cycle, flight.sent) = (port, cycle, PortSet::NONE);
        flight.tag = Header::parse(bytes).and_then(|header| header.tag);
        number
    }

    pub fn get(&self, number: usize) -> &Flight {
        &self.all[number]
    }

    /// Gives a flight its prediction, in exchange for a spent one. Returns the copies to wait for.
    #[inline]
    pub fn launch(
        &mut self,
        number: usize,
        prediction: &mut Prediction,
    ) -> impl Iterator<Item = (u64, Copy)> + use<> {
        let flight = &mut self.all[number];
        std::mem::swap(&mut flight.prediction, prediction);
        let outcomes = &flight.prediction.outcomes[..];
        let (any, every) = (outcomes.iter())
            .fold((PortSet::NONE, PortSet::ALL), |(any, every), o| {
                (any | o.ports, every & o.ports)
            });
        if outcomes.len() > 1 {
            outcomes.clone_into(&mut flight.possible);
        }
        flight.pending = any;
        if any.is_empty() {
            self.free.push_back(number);
        }
        let ingress = flight.port;
        any.iter().map(move |port| {
            (lane(ingress, port), Copy { flight: number, port, optional: !every.contains(port) })
        })
    }

    /// Takes a copy that has left, and gives its flight.
    #[inline]
    pub fn left(&mut self, copy: &Copy, actual: &[u8]) -> &Flight {
        let Copy { flight: number, port, .. } = *copy;
        self.all[number].sent |= PortSet::only(port);
        if self.all[number].prediction.outcomes.len() > 1 {
            let flight = &self.all[number];
            let tag = flight.tags_on(port).find(|&tag| self.is_copy(flight, tag, actual));
            self.narrow(number, |o| o.ports.contains(port) && Some(o.tag_on(port)) == tag);
        }
        self.close(number, port);
        &self.all[number]
    }

    fn left_out(&mut self, number: usize, port: usize) {
        self.narrow(number, |outcome| !outcome.ports.contains(port));
        self.close(number, port);
    }

    #[inline]
    fn close(&mut self, number: usize, port: usize) {
        let flight = &mut self.all[number];
        flight.pending = flight.pending - PortSet::only(port);
        if flight.pending.is_empty() {
            self.free.push_back(number);
        }
    }

    /// Keeps the outcomes that agree with what was seen. All copies of a frame must fit one.
    fn narrow(&mut self, number: usize, agrees: impl Fn(&Outcome) -> bool) {
        let flight = &mut self.all[number];
        let likely = flight.prediction.outcomes[0];
        if flight.possible.first() == Some(&likely) && !agrees(&likely) {
            self.tolerated[flight.prediction.doubt as usize] += 1;
            if flight.prediction.doubt == Doubt::Race {
                let destination = Header::parse(&flight.bytes).map(|header| header.destination);
                self.races +=
                    u64::from(std::mem::replace(&mut self.last_raced, destination) != destination);
            }
        }
        flight.possible.retain(agrees);
        self.partial.check(!flight.possible.is_empty(), || {
            let (frame, story) = (describe(&flight.bytes, self.fcs), flight.story());
            format!("a frame left on {}, but it {story}\nframe: {frame}", flight.sent)
        });
    }

    /// Takes every optional copy that has not come as left out.
    pub fn finish(&mut self) {
        for number in 0..self.all.len() {
            if self.all[number].prediction.outcomes.len() > 1 {
                self.all[number].pending.iter().for_each(|port| self.left_out(number, port));
            }
        }
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.free.clear();
    }

    /// Calls `view` with a frame as it must leave with this tag.
    #[inline]
    fn as_sent<T>(&self, flight: &Flight, tag: Option<Tag>, view: impl FnOnce(&[u8]) -> T) -> T {
        if tag == flight.tag {
            return view(&flight.bytes);
        }
        let edited = &mut *self.edited.borrow_mut();
        retag(self.body(&flight.bytes), tag, edited);
        if self.fcs {
            append_fcs(edited);
        }
        view(edited)
    }

    #[inline]
    fn is_copy(&self, flight: &Flight, tag: Option<Tag>, actual: &[u8]) -> bool {
        flight.bytes.first_chunk::<12>() == actual.first_chunk()
            && self.as_sent(flight, tag, |expected| expected == actual)
    }

    fn body<'a>(&self, frame: &'a [u8]) -> &'a [u8] {
        &frame[..frame.len().saturating_sub(if self.fcs { FCS_BYTES } else { 0 })]
    }

    fn view<T>(&self, copy: &Copy, view: impl FnOnce(&[u8]) -> T) -> T {
        let flight = &self.all[copy.flight];
        self.as_sent(flight, flight.tags_on(copy.port).next().unwrap_or(flight.tag), view)
    }

    /// The remembered frames that `actual` may be a copy of.
    fn origins(&self, actual: &[u8]) -> impl Iterator<Item = &Flight> {
        let mark = |frame: &[u8]| {
            let header = Header::parse(frame)?;
            let payload = frame[header.size()..].first_chunk::<TRACED_BYTES>().copied();
            Some((header.destination, header.source, payload))
        };
        let wanted = mark(actual);
        let predicted = self.all.iter().filter(|flight| !flight.prediction.outcomes.is_empty());
        predicted.filter(move |flight| wanted.is_some() && mark(&flight.bytes) == wanted)
    }
}

impl Comparer for Flights {
    type Expected = Copy;
    type Actual = [u8];

    #[inline]
    fn matches(&self, expected: &Copy, actual: &[u8]) -> bool {
        let flight = &self.all[expected.flight];
        flight.tags_on(expected.port).any(|tag| self.is_copy(flight, tag, actual))
    }

    #[inline]
    fn is_optional(&self, expected: &Copy) -> bool {
        expected.optional
    }

    fn describe_expected(&self, expected: &Copy) -> String {
        let frame = self.view(expected, |frame| describe(frame, self.fcs));
        format!("{frame}; it {}", self.all[expected.flight].story())
    }

    fn describe_actual(&self, actual: &[u8]) -> String {
        let (port, cycle) = self.leaving;
        format!("{}; it left on port {port} in cycle {cycle}", describe(actual, self.fcs))
    }

    fn differences(&self, expected: &Copy, actual: &[u8]) -> String {
        self.view(expected, |frame| format!("\n{}", field_diff(frame, actual, self.fcs)))
    }

    fn describe_key(&self, key: u64) -> String {
        let (ingress, egress) = (key as usize % PortSet::LIMIT, key as usize / PortSet::LIMIT);
        format!("port {ingress} to port {egress}")
    }

    fn stray(&self, actual: &[u8]) -> Option<String> {
        let port = self.leaving.0;
        let origin = self.origins(actual).max_by_key(|flight| flight.cycle)?;
        let belongs = self.origins(actual).any(|flight| flight.tags_on(port).next().is_some());
        (!belongs).then(|| format!("a frame left on port {port}, but it {}", origin.story()))
    }

    fn skipped(&mut self, _: u64, expected: Copy) {
        self.left_out(expected.flight, expected.port);
    }
}
