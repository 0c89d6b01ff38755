//! Checks that a listener delivers the frames that recovery passes, and no others.

use std::collections::VecDeque;

use super::Verdict;
use crate::base::Time;
use crate::protection::checker::Surroundings;
use crate::protection::client::{Ledger, Loss, SameBytes, id_of, own_key, summary};
use crate::protection::{ClosedLoop, Link, Packet};
use crate::vip::{Rule, Run, Scoreboard};

/// What the model has said about the copies of one frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Fate {
    offered: Time,
    /// The copies that have passed and not yet come out.
    owed: u8,
    /// The member of the last copy that passed.
    passed: Option<usize>,
    /// Why the last copy that did not pass was dropped.
    dropped: Option<Verdict>,
}

/// Times how long a fault of the leading member keeps a frame from the output.
#[derive(Default)]
struct Failover {
    /// The onset of the last fault that was timed, or is being.
    onset: Time,
    /// Its member, until a frame from another has come out.
    from: Option<usize>,
    timed: u64,
    longest: Time,
}

pub(super) struct Deliveries {
    pub ledger: Ledger<Fate>,
    /// The member of the last frame that passed.
    pub leader: usize,
    /// The longest that the design may take to deliver a frame that has passed.
    pub patience: Time,
    board: Scoreboard<SameBytes>,
    /// The frames that have passed, with when each must be out.
    due: VecDeque<(Time, Option<u64>)>,
    /// The frames of which some copy has passed.
    carried: u64,
    failover: Failover,
    duplicate: Rule,
    rogue: Rule,
    tagless: Rule,
    loss: Rule,
}

impl Deliveries {
    pub fn new(around: &Surroundings) -> Self {
        Self {
            ledger: Ledger::default(),
            leader: 0,
            patience: around.plan.time_constant() + around.latency,
            board: Scoreboard::new(around.run, "frer.listener", around.pins, SameBytes(Vec::new())),
            due: VecDeque::new(),
            carried: 0,
            failover: Failover::default(),
            duplicate: around.rule("frer.DUPLICATE"),
            rogue: around.rule("frer.ROGUE"),
            tagless: around.rule("frer.TAGLESS"),
            loss: around.rule("frer.LOSS"),
        }
    }

    pub fn offer(&mut self, now: Time) {
        self.ledger.offer(Fate { offered: now, ..Fate::default() });
    }

    /// A member's copy has passed, and must come out like this. Returns whether one passed before.
    pub fn expect(&mut self, now: Time, member: usize, packet: Packet) -> bool {
        let earlier = self.ledger.note(packet.id).map(|fate| {
            fate.owed += 1;
            fate.passed.replace(member).is_some()
        });
        self.carried += u64::from(earlier == Some(false));
        self.board.expect(own_key(packet.id, 0), packet.bytes.into());
        self.due.push_back((now + self.patience, packet.id));
        self.leader = member;
        earlier == Some(true)
    }

    pub fn dropped(&mut self, id: Option<u64>, why: Verdict) {
        if let Some(fate) = self.ledger.note(id) {
            fate.dropped = Some(why);
        }
    }

    /// The design has put out a frame. `latest` is the model's number.
    pub fn observe(&mut self, now: Time, frame: &[u8], latest: Option<u16>) {
        let id = id_of(frame);
        let dropped =
            self.ledger.note(id).filter(|fate| fate.owed == 0).and_then(|fate| fate.dropped);
        let (rule, what) = match dropped {
            Some(Verdict::Rogue) => (&self.rogue, "a frame from outside the window"),
            Some(Verdict::TaglessDropped) => (&self.tagless, "a frame that came without a tag"),
            Some(_) => (&self.duplicate, "a duplicate"),
            None => return self.compare(now, id, frame),
        };
        let latest = latest.map_or("none".into(), |latest| latest.to_string());
        rule.fail(format!("delivered {what}; the latest number is {latest}\n{}", summary(frame)));
    }

    fn compare(&mut self, now: Time, id: Option<u64>, frame: &[u8]) {
        // A frame that differs is not lost as well.
        let owed = self.ledger.note(id).filter(|fate| fate.owed > 0).map(|fate| {
            fate.owed -= 1;
            *fate
        });
        let matched = self.board.observe(own_key(id, 0), frame);
        let Some(fate) = matched.and(owed) else { return };
        self.ledger.deliver(id);
        let failover = &mut self.failover;
        if failover.from.take_if(|from| fate.passed != Some(*from)).is_some() {
            failover.longest = failover.longest.max(now - failover.onset.max(fate.offered));
            failover.timed += 1;
        }
    }

    pub fn watch_leader(&mut self, now: Time, links: &[Link]) {
        let (link, failover) = (&links[self.leader], &mut self.failover);
        failover.from = failover.from.filter(|&from| links[from].fault().is_active());
        if link.fault().is_active()
            && link.fault_since() > failover.onset
            && failover.from.is_none()
        {
            (failover.onset, failover.from) = (now, Some(self.leader));
        }
    }

    /// Fails on the frames that should have come out by `now`.
    pub fn check_losses(&mut self, now: Time) {
        while let Some(&(due, id)) = self.due.front() {
            let owed = self.ledger.note(id).is_some_and(|fate| fate.owed > 0);
            if owed && now <= due {
                break;
            }
            self.due.pop_front();
            // A later copy may have passed as well, and have more time.
            if owed && self.due.iter().all(|later| later.1 != id) {
                let (id, came) = (id.unwrap_or_default(), due - self.patience);
                self.loss.fail(format!(
                    "frame {id} came within the window at {came}, and was never delivered"
                ));
            }
        }
    }

    /// How many frames the design has yet to put out.
    #[inline]
    pub fn outstanding(&self) -> usize {
        self.board.outstanding()
    }

    pub fn report(&self, run: &Run, closed: &ClosedLoop) {
        let Self { ledger, carried, failover: Failover { timed, longest, .. }, .. } = self;
        let bound = closed.plan().members.as_ref().map_or(Time::ZERO, |members| members.max_skew);
        let switches = match timed {
            0 => "no fault hit the leading member".to_owned(),
            _ => format!("at most {longest}, of {timed} timed"),
        };
        run.note(format!(
            "switch time: {switches}; skew at most {} (limit {bound})",
            closed.largest_skew()
        ));
        let loss = Loss { lost: carried - ledger.delivered, offered: *carried };
        let others = ledger.offered - carried;
        run.note(format!("loss: {loss} that a member carried within the window, limit 0; {others} were not so carried"));
        run.count("frames", ledger.offered);
        run.count("frames lost", ledger.offered - ledger.delivered);
        run.count("duplicates", ledger.duplicates);
    }
}
