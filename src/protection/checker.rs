//! What the harness asks of the checker of a protection function.

use super::{ClosedLoop, Feedback, Link, Packet, Plan};
use crate::base::Time;
use crate::vip::{Rule, Run};

/// Named integers, for the expressions of `[protection.setup]` and `[protection.readback]`.
pub(super) type Values = Vec<(&'static str, i128)>;

/// What a checker is made from, beside its attributes.
pub(super) struct Surroundings<'a> {
    pub run: &'a Run,
    pub plan: &'a Plan,
    /// The longest that the design takes to act on an input.
    pub latency: Time,
    /// The longest that a frame takes to cross a pin interface, stalls included.
    pub frame_time: Time,
    /// The pins to look at when a rule fails.
    pub pins: &'a [String],
}

impl Surroundings<'_> {
    pub fn rule(&self, name: &str) -> Rule {
        self.run.rule(name, self.pins)
    }
}

/// Notes that the run has not seen the timer `key` end, if its simulated `span` is that long.
pub(super) fn note_if_untested(run: &Run, key: &str, span: Time) {
    if span > run.now() {
        run.note(format!("not tested: `{key}` is longer than the run; shorten it in the design"));
    }
}

/// Predicts and checks whole frames. A direction is named after the end that sends, and a link's
/// index is its direction times the number of paths, plus its path.
pub(super) trait Checker {
    /// What the report and the artifacts call the function.
    const NAME: &'static str;

    /// The settings of this run that the design needs to know.
    fn settings(&self) -> Values {
        Values::new()
    }

    /// The design has been set up.
    fn start(&mut self, _now: Time) {}

    /// Looks at the design's plain pins. Called in each cycle, after the frames of that cycle.
    fn sample(&mut self, _now: Time) {}

    /// Called after each step of the closed loop.
    fn follow(&mut self, _now: Time, _links: &[Link]) {}

    /// A link's valid signal has changed.
    fn link_changed(&mut self, _now: Time, _link: usize, _up: bool) {}

    /// What the closed loop needs to know of the design.
    fn feedback(&self) -> Feedback {
        Feedback::default()
    }

    /// The next client frame of a direction is on its way into the design.
    fn offered(&mut self, now: Time, direction: usize, frame: &[u8], links: &mut [Link]);

    /// The design has put a frame on a link, from its first beat to its last.
    fn transmitted(&mut self, during: [Time; 2], link: usize, frame: &[u8]) -> Packet;

    /// Takes the frame that a link's receiver is to get now, if any. `arriving` holds the frames
    /// that the receivers are still taking.
    fn next_frame(
        &mut self,
        now: Time,
        link: usize,
        links: &mut [Link],
        arriving: &[Option<Packet>],
    ) -> Option<Packet>;

    /// A receiver has taken the last beat of a frame, which it was first offered at `since`.
    fn received(&mut self, _now: Time, _since: Time, _link: usize, _packet: Packet) {}

    /// The design has put out a client frame of a direction.
    fn delivered(&mut self, now: Time, direction: usize, frame: &[u8]);

    /// The longest that the bench may refuse the design's client frames without upsetting a check.
    fn longest_stall(&self) -> Time;

    /// Whether it may refuse them now, given that no link has a fault.
    fn may_stall(&self, _now: Time) -> bool {
        true
    }

    /// The names that [`Checker::status`] gives values.
    fn status_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether frames are still expected of the design.
    fn expects_frames(&self) -> bool;

    /// What the design's status must read as, if that cannot change before `until`.
    fn status(&self, _until: Time) -> Option<Values> {
        Some(Values::new())
    }

    /// Reports what never happened, and checks the totals.
    fn finish(&mut self, closed: &ClosedLoop);

    /// Adds the measurements to the summary.
    fn report(&self, run: &Run, closed: &ClosedLoop);
}
