//! Checks that the design's shaper on each link keeps its envelope and reaches its rate.

use super::checker::Surroundings;
use super::client::Ledger;
use super::{Bucket, EgressConfig, Packet, Rate};
use crate::base::Time;
use crate::coverage::CoverPoint;
use crate::vip::{Rule, Run};

/// How a shaper went wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Breach {
    /// It started a frame although it had already sent this many bytes too many.
    Envelope(f64),
    /// It kept a frame waiting this long with the tokens for it.
    Rate(Time),
}

/// A bucket that is charged for what the design sends. It accepts any shaper that starts a frame
/// no sooner than when its bucket is out of debt, and no later than when it holds the whole frame.
#[derive(Clone)]
struct Meter {
    rate: Rate,
    bucket: Bucket,
    latency: Time,
    last_start: Time,
    /// When a frame was last held back and the bytes since, unless the bucket has overflowed.
    held: Option<(Time, usize)>,
    /// The bytes sent from one such frame to the next, and the time that they took.
    saturated: (usize, Time),
}

impl Meter {
    fn new(rate: Rate, burst: usize, latency: Time) -> Self {
        let bucket = Bucket::full(burst as f64);
        Self {
            rate,
            bucket,
            latency,
            last_start: Time::ZERO,
            held: None,
            saturated: (0, Time::ZERO),
        }
    }

    /// A frame starts, for which only the shaper can have been waiting since `ready`. Returns
    /// whether it was held back.
    fn sent(&mut self, ready: Time, start: Time, length: usize) -> Result<bool, Breach> {
        let overflow = self.bucket.refill(self.rate.bytes_in(start - self.last_start));
        let (tokens, waited) = (self.bucket.tokens, start - ready);
        let held_back = waited > self.latency;
        self.held = self.held.filter(|_| overflow == 0.0);
        if held_back && let Some((since, bytes)) = self.held.replace((start, 0)) {
            self.saturated = (self.saturated.0 + bytes, self.saturated.1 + (start - since));
        }
        self.held = self.held.map(|(since, bytes)| (since, bytes + length));
        (self.bucket.tokens, self.last_start) = (tokens - length as f64, start);
        if tokens < -self.rate.bytes_in(self.latency) {
            return Err(Breach::Envelope(-tokens));
        }
        let spare = tokens + overflow - (length as f64).min(self.bucket.size);
        let wasted = waited.min(self.rate.time_for(spare.max(0.0)));
        if wasted > self.latency { Err(Breach::Rate(wasted)) } else { Ok(held_back) }
    }
}

/// The shapers of all the links that a design sends on.
pub(super) struct Egress {
    rate: Rate,
    burst: usize,
    overhead: usize,
    /// What the design's input carries.
    input_rate: Rate,
    links_per_direction: usize,
    meters: Vec<Meter>,
    /// When each frame was offered.
    offers: Ledger<Time>,
    /// For each link, its last two frames: their numbers, and when they ended.
    ended: Vec<[(Option<u64>, Time); 2]>,
    held_back: CoverPoint,
    envelope: Rule,
    slow: Rule,
}

impl Egress {
    pub fn new(
        around: &Surroundings,
        links: usize,
        input_rate: Rate,
        config: EgressConfig,
    ) -> Self {
        let (rate, burst) = config.bucket(around.plan);
        Self {
            rate,
            burst,
            overhead: config.overhead.into(),
            input_rate,
            links_per_direction: links >> u8::from(around.plan.two_way),
            meters: vec![Meter::new(rate, burst, around.latency); links],
            offers: Ledger::default(),
            ended: vec![Default::default(); links],
            held_back: around.run.coverage().point("protection.egress", ["held_back"]),
            envelope: around.rule("protection.SHAPER_ENVELOPE"),
            slow: around.rule("protection.SHAPER_RATE"),
        }
    }

    /// The next frame is on its way into the design.
    pub fn offered(&mut self, now: Time) {
        self.offers.offer(now);
    }

    /// A frame has left on a link from `began` to `now`. The design's own frames are not shaped.
    pub fn sent(&mut self, link: usize, packet: &Packet, began: Time, now: Time) {
        if let (Some(id), Some(&mut offered)) = (packet.id, self.offers.note(packet.id)) {
            // A design may wait for the frames before it on all of its links, and then store it whole.
            let siblings =
                self.ended.chunks(self.links_per_direction).nth(link / self.links_per_direction);
            let others =
                siblings.into_iter().flatten().flatten().filter(|frame| frame.0 != packet.id);
            let free = others.map(|frame| frame.1).fold(offered, Time::max);
            let (ready, length) = (
                free + self.input_rate.time_for(packet.cost as f64),
                packet.bytes.len() + self.overhead,
            );
            let shaper = || {
                format!("the shaper of transmit link {link} ({}, {} bytes)", self.rate, self.burst)
            };
            match self.meters[link].sent(ready, began, length) {
                Ok(false) => {}
                Ok(true) => self.held_back.hit(0),
                Err(Breach::Envelope(excess)) => {
                    self.envelope.fail(format!(
                        "{} started frame {id} at {began}, {excess:.0} bytes in debt",
                        shaper()
                    ));
                }
                Err(Breach::Rate(span)) => {
                    self.slow.fail(format!(
                        "{} held frame {id} back for {span} although it had the tokens",
                        shaper()
                    ));
                }
            }
        }
        self.ended[link] = [self.ended[link][1], (packet.id, now)];
    }

    pub fn report(&self, run: &Run) {
        let add = |sum: (usize, Time), meter: &Meter| {
            (sum.0 + meter.saturated.0, sum.1 + meter.saturated.1)
        };
        if let (bytes @ 1.., time) = self.meters.iter().fold((0, Time::ZERO), add) {
            let reached = bytes as f64 * 8e-6 / time.as_secs_f64();
            run.note(format!(
                "egress shapers: {reached:.1} Mb/s while they held frames back, set to {}",
                self.rate
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Frames of 100 bytes that all wait from the start: three at once, then one each `gap` us.
    fn shape(gap: u64) -> Result<(usize, Time), Breach> {
        let mut meter = Meter::new(Rate::mbps(8.0), 250, Time::us(5));
        for frame in 0..100u64 {
            meter.sent(Time::ZERO, Time::us(frame.saturating_sub(2) * gap), 100)?;
        }
        Ok(meter.saturated)
    }

    #[test]
    fn a_shaper_must_be_neither_faster_nor_slower_than_its_rate() {
        assert_eq!(shape(100), Ok((9600, Time::us(9600))));
        assert!(matches!(shape(98), Err(Breach::Envelope(_))));
        assert!(matches!(shape(102), Err(Breach::Rate(_))));
    }
}
