//! Puts a manager's transactions on AR, AW and W.

use super::channels::{Channels, WriteChannels};
use crate::amba::Shape;
use crate::amba::issuer::{Issuer, Job};
use crate::vip::{ChannelId, Cx};

/// How many addresses may queue in one direction before traffic stops for the other one too.
const BACKLOG: usize = 4;

/// Whether the channels have room for a read, and for a write. Either of AW and W may run far ahead
/// while the other is held up.
#[inline]
fn room(cx: &Cx, Channels { read, write }: &Channels) -> [bool; 2] {
    let queued = |channel: ChannelId| cx[channel].queued();
    [
        read.as_ref().is_some_and(|read| queued(read.ar.channel) < BACKLOG),
        write
            .as_ref()
            .is_some_and(|w| (queued(w.aw.channel) < BACKLOG) | (queued(w.w.channel) == 0)),
    ]
}

#[derive(Default)]
pub(super) struct Manager {
    /// The cycles for which AW (if above 0) or W (if below) is still held back.
    skew: i32,
}

impl Manager {
    #[inline]
    pub fn step(&mut self, cx: &mut Cx, channels: &Channels, shape: &Shape, issuer: &mut Issuer) {
        if let (true, Some(write)) = (self.skew != 0, &channels.write) {
            self.hold(cx, write, self.skew - self.skew.signum());
        }
        if issuer.may_start(room(cx, channels)) {
            self.feed(cx, channels, shape, issuer);
        }
    }

    #[inline(never)]
    pub fn feed(&mut self, cx: &mut Cx, channels: &Channels, shape: &Shape, issuer: &mut Issuer) {
        let (read, write) = (channels.read.as_ref(), channels.write.as_ref());
        while let Some(job) = issuer.next(room(cx, channels)) {
            match (job.request(), read, write) {
                (request, _, Some(write)) if request.write => {
                    self.send_write(cx, write, shape, job)
                }
                (request, Some(read), _) => read.ar.encode(&request, cx[read.ar.channel].send()),
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn send_write(&mut self, cx: &mut Cx, channels: &WriteChannels, shape: &Shape, mut job: Job) {
        let (WriteChannels { aw, w, .. }, request) = (channels, job.request());
        if let Job::Random(drawn) = &job
            && drawn.skew != 0
            && cx[aw.channel].queued() + cx[w.channel].queued() == 0
        {
            self.hold(cx, channels, drawn.skew);
        }
        aw.encode(&request, cx[aw.channel].send());
        let (burst, beats) = (request.burst, &mut cx[w.channel]);
        for number in 0..burst.beats {
            let (lanes, item) =
                (burst.lanes(burst.beat_address(number), shape.bus_bytes), beats.send());
            let strobes = job.beat(number, lanes, w.data.width(), &mut item[w.data.range()]);
            w.put_strobes(item, strobes);
            w.last.put(item, (number + 1 == burst.beats).into());
            w.user.put(item, request.user);
        }
    }

    fn hold(&mut self, cx: &mut Cx, channels: &WriteChannels, skew: i32) {
        self.skew = skew;
        cx[channels.aw.channel].allow(skew <= 0);
        cx[channels.w.channel].allow(skew >= 0);
    }
}
