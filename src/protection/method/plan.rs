//! What a mapping produces: everything that the closed loop needs to know.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{FaultKind, Gate, Rate, ShaperParameters, Thresholds};
use crate::base::{Error, Result, Time};
use crate::ethernet::{MAX_BODY, MIN_BODY};

/// The modelling unit of a protection function: it turns attributes into shaper parameters.
/// A new function needs only this to drive a [`ClosedLoop`](super::ClosedLoop).
pub trait Mapping {
    /// The plan for these attributes, or an error that names those that contradict each other.
    fn plan(&self) -> Result<Plan>;
}

/// The shortest and the longest client frame, in bytes without FCS: `[60, 256]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct FrameSizes(pub usize, pub usize);

impl Default for FrameSizes {
    fn default() -> Self {
        Self(MIN_BODY, 256)
    }
}

impl FrameSizes {
    /// Refuses sizes that Ethernet does not have.
    pub fn check(self) -> Result<Self> {
        let Self(shortest, longest) = self;
        if MIN_BODY <= shortest && shortest <= longest && longest <= MAX_BODY {
            return Ok(self);
        }
        let message = format!("frames cannot have from {shortest} to {longest} bytes");
        Err(Error::input(message).help(format!("stay within [{MIN_BODY}, {MAX_BODY}]")))
    }

    /// The mean length.
    pub fn mean(self) -> f64 {
        (self.0 + self.1) as f64 / 2.0
    }
}

/// Parallel sub-shapers, one on each path, each with the parameters of the main shaper.
#[derive(Clone, Debug, PartialEq)]
pub struct Members {
    /// Between the committed rates of the fastest and the slowest.
    pub rate_difference: Rate,
    /// The gate of the last. The others' offsets are spread evenly from zero up to this one's.
    pub gate: Gate,
    /// A member is abnormal once its credit is this many bytes below the best, and until it is
    /// within half of that.
    pub credit_difference: f64,
    /// A frame that has waited this long is dropped, so that a member recovers from a stopped
    /// refill within the skew bound.
    pub max_skew: Time,
}

/// Shaper parameters, thresholds and faults. Times are simulated time.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The shaper that sends the background traffic.
    pub shaper: ShaperParameters,
    /// The detector's thresholds.
    pub thresholds: Thresholds,
    /// The largest offered burst, in bytes.
    pub burst: f64,
    /// The lengths of frames.
    pub frames: FrameSizes,
    /// The name of each path.
    pub paths: Vec<String>,
    /// Whether each path has a second link, in the other direction.
    pub two_way: bool,
    /// The sub-shapers, if the paths have them.
    pub members: Option<Members>,
    /// Each link's delay is drawn by seed, up to this.
    pub path_delay: Time,
    /// The faults to use, alone and combined.
    pub faults: Vec<FaultKind>,
    /// Whether a link may be down while its valid signal stays high.
    pub silent_outages: bool,
    /// The most that a delay fault adds.
    pub added_delay: Time,
    /// Whether all paths may have faults at once.
    pub double_faults: bool,
    /// The run sends at least this many bytes for each fault.
    pub bytes_per_fault: f64,
}

impl Plan {
    /// CBS / CIR, the loop's time constant. Phases of load last about this long, and sub-shapers
    /// trade their rates this often.
    pub fn time_constant(&self) -> Time {
        self.shaper.cir.time_for(self.shaper.cbs)
    }

    /// How long the random traffic of a run should last: enough for several congestions, and for
    /// the frames that go with one fault.
    pub fn usual_length(&self) -> Time {
        (self.time_constant() * 24).max(self.shaper.cir.time_for(self.bytes_per_fault))
    }

    /// The loop's time step: a quarter of the shortest frame at the peak rate.
    pub fn step(&self) -> Time {
        self.shaper.pir.time_for(self.frames.0 as f64 / 4.0).max(Time::ps(1))
    }

    /// The peak burst size: one frame, and what arrives while a step passes or a gate is closed.
    pub fn pbs(&self) -> f64 {
        let closed = self.members.as_ref().map_or(Time::ZERO, |members| members.gate.closed);
        self.frames.1 as f64 + self.shaper.pir.bytes_in(self.step() + closed)
    }

    /// The rate for the design's own egress shapers: between CIR and PIR, so that bursts meet
    /// backpressure and committed traffic does not.
    pub fn egress_rate(&self) -> Rate {
        self.shaper.cir.midpoint(self.shaper.pir)
    }

    /// The burst size for the design's own egress shapers.
    pub fn egress_burst(&self) -> usize {
        2 * self.frames.1
    }

    /// Refuses a plan with which the loop could not work.
    pub fn checked(self) -> Result<Self> {
        let ShaperParameters { cir, pir, cbs, floor, .. } = self.shaper;
        let Thresholds { low, high } = self.thresholds;
        let refuse = |message: String| Err(Error::input(message));
        if !(Rate::default() < cir && cir <= pir) {
            return refuse(format!("CIR is {cir}, but must be above 0 and at most PIR, {pir}"));
        }
        if !(floor < low && low < high && high < cbs && self.frames.1 as f64 <= cbs) {
            return refuse(format!(
                "the floor ({floor:.0}), the thresholds ({low:.0}, {high:.0}) and CBS ({cbs:.0}) \
                 must rise in that order, and CBS must hold a frame"
            ));
        }
        if self.paths.is_empty() || self.faults.is_empty() {
            return Err(Error::input("there is no fault to trigger").key("faults"));
        }
        if self.members.is_none() {
            let for_members = [FaultKind::StoppedRefill, FaultKind::SequenceJump];
            if let Some(kind) = self.faults.iter().find(|kind| for_members.contains(kind)) {
                let error = Error::input(format!("`{}` needs member streams", kind.name()));
                return Err(error.help("use errored_frames, link_down or delay").key("faults"));
            }
        }
        Ok(self)
    }
}

/// The mapping's result, on one line.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ShaperParameters { cir, pir, cbs, initial_credit, floor } = self.shaper;
        let Thresholds { low, high } = self.thresholds;
        write!(
            f,
            "CIR {cir}, PIR {pir}, CBS {cbs:.0} B, initial credit {initial_credit:.0} B, \
             floor {floor:.0} B, thresholds {low:.0} B and {high:.0} B, bursts up to {:.0} B",
            self.burst
        )?;
        self.members.iter().try_for_each(|members| {
            write!(
                f,
                ", {} sub-shapers {} apart, gate offset {}, abnormal {:.0} B below the best",
                self.paths.len(),
                members.rate_difference,
                members.gate.offset,
                members.credit_difference
            )
        })
    }
}
