//! What can go wrong on a link.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::Time;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// Every second frame, or every frame, arrives damaged and marked as errored.
    ErroredFrames,
    /// The link loses all frames. Its valid signal is low too, or where the design can notice
    /// silence, half of the time.
    LinkDown,
    /// Frames take longer.
    Delay,
    /// A member's sub-shaper gets no committed tokens.
    StoppedRefill,
    /// A member's sequence numbers jump.
    SequenceJump,
}

impl FaultKind {
    /// As a bench file spells it.
    pub fn name(self) -> &'static str {
        ["errored_frames", "link_down", "delay", "stopped_refill", "sequence_jump"][self as usize]
    }
}

/// Where a sequence number jump puts its first frame, seen from the receiver's latest number and
/// its history length H. The frames that follow keep the same offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// A quarter of the number space ahead.
    Far,
    /// Half the number space away, where the sign of the distance turns.
    Opposite,
    /// Nowhere: the frames lose their tag.
    Tagless,
    /// H − 1 ahead.
    InsideAhead,
    /// H ahead.
    EdgeAhead,
    /// H − 1 behind.
    InsideBehind,
    /// H behind.
    EdgeBehind,
}

impl Jump {
    /// Each jump with its name, simplest first.
    pub(super) const ALL: [(Self, &str); 7] = [
        (Self::Far, "far"),
        (Self::Opposite, "opposite"),
        (Self::Tagless, "tagless"),
        (Self::InsideAhead, "inside_ahead"),
        (Self::EdgeAhead, "edge_ahead"),
        (Self::InsideBehind, "inside_behind"),
        (Self::EdgeBehind, "edge_behind"),
    ];

    /// The jump that a fault which began with this one makes after `count` others. It visits each
    /// in turn, but drags the receiver's window ahead of the healthy members only once.
    #[must_use]
    pub fn after(self, count: usize) -> Self {
        let position = self as usize + count;
        match Self::ALL[position % Self::ALL.len()].0 {
            Self::InsideAhead if position >= Self::ALL.len() => Self::Far,
            jump => jump,
        }
    }
}

/// The faults of one link at one time. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// One frame in this many is errored; zero for none.
    pub errored_one_in: u8,
    /// Whether the link is down.
    pub link_down: bool,
    /// Whether its valid signal says so. If not, the break is upstream and only silence shows it.
    pub valid_low: bool,
    /// The delay added to each frame.
    pub delay: Time,
    /// Whether the sub-shaper's refill is stopped.
    pub refill_stopped: bool,
    /// The first jump in sequence numbers.
    pub jump: Option<Jump>,
}

impl Fault {
    /// Whether anything is wrong.
    #[inline]
    pub fn is_active(&self) -> bool {
        *self != Self::default()
    }

    /// Whether frames are lost or damaged, which calls for a protection switch.
    pub fn breaks_frames(&self) -> bool {
        self.link_down || self.errored_one_in > 0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (FaultKind::ErroredFrames, self.errored_one_in > 0),
            (FaultKind::LinkDown, self.link_down),
            (FaultKind::Delay, self.delay > Time::ZERO),
            (FaultKind::StoppedRefill, self.refill_stopped),
            (FaultKind::SequenceJump, self.jump.is_some()),
        ];
        let names: Vec<_> = kinds.iter().filter(|kind| kind.1).map(|kind| kind.0.name()).collect();
        f.pad(&names.join("+"))
    }
}
