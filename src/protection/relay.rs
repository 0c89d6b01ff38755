//! The checker of a function that brings only a mapping: its design must pass client frames on.
//! The design's own frames, such as time sync messages, cross the links unchecked.

use super::checker::{Checker, Surroundings};
use super::client::{Ledger, Loss, SameBytes, id_of, own_key, packet};
use super::{ClosedLoop, Link, Packet};
use crate::base::Time;
use crate::ethernet::fcs;
use crate::vip::{Run, Scoreboard};

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The FCS of the last copy that left.
    transmitted: Option<u32>,
    received: bool,
}

/// Each client frame must leave unchanged on one link or several, and come out once if a copy
/// arrives unharmed.
pub(super) struct RelayChecker {
    paths: usize,
    /// The frames on their way to the links, if the design has the sending end.
    sender: Option<Scoreboard<SameBytes>>,
    receiver: Scoreboard<SameBytes>,
    ledgers: [Ledger<Progress>; 2],
    longest_stall: Time,
}

impl RelayChecker {
    pub fn new(around: &Surroundings, has_sender: bool) -> Self {
        let board = |name| Scoreboard::new(around.run, name, around.pins, SameBytes(Vec::new()));
        Self {
            paths: around.plan.paths.len(),
            sender: has_sender.then(|| board("relay.sender")),
            receiver: board("relay.receiver"),
            ledgers: Default::default(),
            longest_stall: around.frame_time,
        }
    }
}

impl Checker for RelayChecker {
    const NAME: &'static str = "links";

    fn offered(&mut self, now: Time, direction: usize, frame: &[u8], links: &mut [Link]) {
        self.ledgers[direction].offer(Progress::default());
        match &mut self.sender {
            Some(sender) => sender.expect(own_key(id_of(frame), direction), frame.to_vec().into()),
            None => links.iter_mut().for_each(|link| link.send(now, packet(frame))),
        }
    }

    fn transmitted(&mut self, _during: [Time; 2], link: usize, frame: &[u8]) -> Packet {
        let (direction, packet) = (link / self.paths, packet(frame));
        // A further copy that differs is one that nothing expects.
        let sum = Some(fcs(frame));
        if let Some(progress) = self.ledgers[direction].note(packet.id)
            && std::mem::replace(&mut progress.transmitted, sum) != sum
            && let Some(sender) = &mut self.sender
        {
            sender.observe(own_key(packet.id, direction), frame);
        }
        packet
    }

    fn next_frame(
        &mut self,
        now: Time,
        link: usize,
        links: &mut [Link],
        _: &[Option<Packet>],
    ) -> Option<Packet> {
        // A design that cuts through delivers a frame as it takes it, so it is expected from now.
        let (direction, packet) = (link / self.paths, links[link].receive(now)?);
        if let Some(progress) = self.ledgers[direction].note(packet.id).filter(|_| !packet.errored)
            && !std::mem::replace(&mut progress.received, true)
        {
            self.receiver.expect(own_key(packet.id, direction), packet.bytes.clone().into());
        }
        Some(packet)
    }

    fn delivered(&mut self, _now: Time, direction: usize, frame: &[u8]) {
        if self.receiver.observe(own_key(id_of(frame), direction), frame).is_some() {
            self.ledgers[direction].deliver(id_of(frame));
        }
    }

    fn longest_stall(&self) -> Time {
        self.longest_stall
    }

    fn expects_frames(&self) -> bool {
        self.sender.iter().chain([&self.receiver]).any(|board| board.outstanding() > 0)
    }

    fn finish(&mut self, _closed: &ClosedLoop) {
        self.sender.iter_mut().chain([&mut self.receiver]).for_each(Scoreboard::finish);
    }

    fn report(&self, run: &Run, _closed: &ClosedLoop) {
        let loss = Loss::of(&self.ledgers);
        run.note(format!("loss: {loss}"));
        run.count("frames", loss.offered);
        run.count("frames lost", loss.lost);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Choices, Draw};
    use crate::protection::aps::ApsAttributes;
    use crate::protection::{Mapping, Offer, client};

    #[test]
    fn every_copy_that_leaves_must_be_the_frame() {
        let (run, plan) = (Run::new(Choices::new(1), 0), ApsAttributes::default().plan().unwrap());
        let (latency, frame_time) = (Time::ZERO, Time::ZERO);
        let around = Surroundings { run: &run, plan: &plan, latency, frame_time, pins: &[] };
        let mut checker = RelayChecker::new(&around, true);
        let mut frame = client::build(&Offer { length: 60, draw: Draw::new(1) }, 0, 0, &[], 0);
        checker.offered(Time::ZERO, 0, &frame, &mut []);
        for link in [0, 1] {
            checker.transmitted([Time::ZERO; 2], link, &frame);
        }
        assert!(!run.has_failed());
        frame[59] ^= 1;
        checker.transmitted([Time::ZERO; 2], 1, &frame);
        assert!(run.has_failed());
    }
}
