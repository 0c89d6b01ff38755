//! The bench's ends of the design's streams.

use crate::amba::{AxiStream, FrameReceiver, Sideband};
use crate::base::Time;
use crate::vip::Cx;

/// A stream out of the design, which the bench stalls now and then.
pub(super) struct Outlet {
    stream: AxiStream,
    pub receiver: FrameReceiver,
    /// How long to stall once the next frame has begun, and when the present stall ends.
    pub stall: (Time, Option<Time>),
}

impl Outlet {
    pub fn new(stream: &AxiStream) -> Self {
        Self { stream: *stream, receiver: stream.receiver(), stall: (Time::ZERO, None) }
    }

    #[inline]
    pub fn pace(&mut self, cx: &mut Cx, may_stall: bool) {
        match self.stall {
            (_, Some(end)) if cx.now() >= end || !may_stall => self.stall = (Time::ZERO, None),
            (span, None)
                if span > Time::ZERO && may_stall && !self.receiver.unfinished().is_empty() =>
            {
                self.stall.1 = Some(cx.now() + span);
            }
            _ => return,
        }
        cx[self.stream.channel()].allow(self.stall.1.is_none());
    }
}

/// A stream into the design, which holds one frame at a time.
#[derive(Clone, Copy)]
pub(super) struct Inlet {
    pub stream: AxiStream,
    /// When its frame was queued.
    pub since: Option<Time>,
}

impl Inlet {
    pub fn new(stream: &AxiStream) -> Self {
        Self { stream: *stream, since: None }
    }

    pub fn send(&mut self, cx: &mut Cx, frame: &[u8], errored: bool) {
        self.stream.send(cx, frame, Sideband { user: errored.into(), ..Sideband::default() });
        self.since = Some(cx.now());
    }

    /// When the frame was queued, if the design has just taken the last of it.
    #[inline]
    pub fn taken(&mut self, cx: &Cx) -> Option<Time> {
        self.since.take_if(|_| self.stream.queued(cx) == 0)
    }
}
