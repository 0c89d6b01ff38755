//! The protection attributes of FRER, and their mapping to the sub-shapers.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Algorithm, WindowEdge};
use crate::base::{Context, OneOrMany, Result, Time};
use crate::protection::preset::{require, within};
use crate::protection::{
    FaultKind, FrameSizes, Gate, Mapping, Members, Plan, Preset, Rate, ShaperParameters, Thresholds,
};

/// `[protection.frer]`: the requirement, and how the design is set up. Where a list is allowed,
/// each seed takes one of its values.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FrerAttributes {
    /// Gives the next five attributes their defaults.
    pub preset: Preset,
    /// N: the number of member streams.
    pub members: Option<usize>,
    /// W_seq: the history length of the vector algorithm.
    pub sequence_window: Option<u16>,
    /// The largest difference in delay between members.
    pub max_skew: Option<Time>,
    /// How far apart the members' clocks may be.
    pub sync_tolerance: Option<Time>,
    /// The stream's priority, from 0 to 7.
    pub priority: Option<u8>,
    /// The rate of each member's link.
    pub link_bandwidth: Rate,
    /// The faults to trigger.
    pub faults: Vec<FaultKind>,
    /// Whether all members may have faults at once.
    pub double_faults: bool,
    /// The shortest and the longest client frame, in bytes without FCS or R-TAG.
    pub frame_bytes: FrameSizes,
    /// How many times faster than protocol time the design's timers run. It scales `reset_time`,
    /// the latent error periods and `timer_tolerance`.
    pub time_scale: u32,
    /// How early or late a timer may be.
    pub timer_tolerance: Time,
    /// `"vector"` or `"match"`, or a list.
    pub algorithm: OneOrMany<Algorithm>,
    /// What happens at exactly `sequence_window` from the latest number.
    pub window_edge: WindowEdge,
    /// Whether the vector algorithm passes frames without a tag, or a list.
    pub take_no_sequence: OneOrMany<bool>,
    /// Whether the Discarded counter, and so latent error detection, counts rogues too.
    pub discarded_includes_rogue: bool,
    /// Whether delivered frames have lost their R-TAG.
    pub strip_tag: bool,
    /// The number of the first frame, or a list. By default 0 where the design numbers the frames,
    /// and shortly before the wraparound where the bench does.
    pub first_sequence: Option<OneOrMany<u16>>,
    /// Recovery resets when nothing has passed for this long. Leave it out if it never does.
    pub reset_time: Option<Time>,
    /// The drift between passed and discarded frames that is no latent error.
    pub latent_difference: u32,
    /// Between latent error tests.
    pub latent_test_period: Time,
    /// Between resets of latent error detection.
    pub latent_reset_period: Time,
}

impl Default for FrerAttributes {
    fn default() -> Self {
        Self {
            preset: Preset::Gold,
            members: None,
            sequence_window: None,
            max_skew: None,
            sync_tolerance: None,
            priority: None,
            link_bandwidth: Rate::mbps(50.0),
            faults: vec![FaultKind::StoppedRefill, FaultKind::SequenceJump],
            double_faults: false,
            frame_bytes: FrameSizes::default(),
            time_scale: 1,
            timer_tolerance: Time::ms(1),
            algorithm: OneOrMany::One(Algorithm::Vector),
            window_edge: WindowEdge::Rogue,
            take_no_sequence: OneOrMany::One(false),
            discarded_includes_rogue: false,
            strip_tag: true,
            first_sequence: None,
            reset_time: None,
            latent_difference: 100,
            latent_test_period: Time::ms(2000),
            latent_reset_period: Time::ms(30_000),
        }
    }
}

/// The weight of all the other traffic that the stream shares its links with.
const OTHER_WEIGHT: f64 = 4.0;
/// A gate's cycle, as a multiple of the time that it is closed.
const GATE_CYCLE: u64 = 10;

impl FrerAttributes {
    /// W_seq.
    pub fn window(&self) -> u16 {
        self.preset.or(self.sequence_window, [24, 40, 64])
    }

    /// The stream's priority.
    pub fn stream_priority(&self) -> u8 {
        self.preset.or(self.priority, [7, 5, 2])
    }

    /// The scheduling weight: the frames that the stream sends in one turn.
    pub fn weight(&self) -> u32 {
        u32::from(self.stream_priority()) + 1
    }

    /// Protocol time as simulated time.
    pub fn scaled(&self, time: Time) -> Time {
        time / u64::from(self.time_scale.max(1))
    }

    fn check_recovery(&self, frames: FrameSizes, skew: Time) -> Result<()> {
        within("time_scale", self.time_scale, 1, 1_000_000)?;
        let window = within("sequence_window", self.window(), 2, 16_384)?;
        let in_skew = (self.link_bandwidth.bytes_in(skew) / frames.0 as f64).ceil();
        let by_history = self.algorithm.contains(&Algorithm::Vector);
        require(!by_history || f64::from(window) >= in_skew + 2.0, "sequence_window", || {
            let cause = format!(
                "a skew of {skew} spans up to {in_skew} frames, which a window of {window} would \
                 reject as rogues"
            );
            (cause, format!("use a window of {}, or lower max_skew", in_skew + 2.0))
        })?;
        let reset = self.reset_time.map_or(Time::NEVER, |time| self.scaled(time));
        require(reset > skew + self.scaled(self.timer_tolerance), "reset_time", || {
            let cause = format!("a reset after {reset} would pass duplicates that are {skew} late");
            (cause, "raise reset_time, or lower max_skew or time_scale".into())
        })?;
        let shortest = (self.timer_tolerance * 4).max(Time::ms(1));
        within("latent_test_period", self.latent_test_period, shortest, Time::ms(3_600_000))?;
        within("latent_reset_period", self.latent_reset_period, shortest, Time::ms(3_600_000))?;
        Ok(())
    }
}

impl Mapping for FrerAttributes {
    fn plan(&self) -> Result<Plan> {
        let frames = self.frame_bytes.check().key("frame_bytes")?;
        let count = within("members", self.preset.or(self.members, [4, 3, 2]), 2, 8)?;
        within("priority", self.stream_priority(), 0, 7)?;
        let max_skew = self.preset.or(self.max_skew, [200, 350, 550].map(Time::us));
        let tolerance = self.preset.or(self.sync_tolerance, [5, 10, 20].map(Time::us));
        self.check_recovery(frames, max_skew)?;

        let (weight, pir) = (f64::from(self.weight()), self.link_bandwidth);
        let cir = pir * (weight / (weight + OTHER_WEIGHT));
        let burst = (weight * frames.mean()).max(frames.1 as f64);
        let thresholds = Thresholds { low: burst, high: 5.0 * burst };
        let initial_credit = burst + f64::from(self.window()) * frames.0 as f64;
        let cbs = initial_credit.max(6.0 * burst);

        // What is left of the skew bound once the gates and one frame have had their part.
        let fixed = tolerance * 2 + pir.time_for(frames.1 as f64);
        require(fixed < max_skew, "max_skew", || {
            let cause = format!("gates and one frame alone make a skew of {fixed}, not {max_skew}");
            (cause, "raise max_skew, or lower sync_tolerance or frame_bytes".into())
        })?;
        let (budget, period) = ((max_skew - fixed).as_secs_f64(), cir.time_for(cbs));
        let rate_difference = cir * (budget / (period.as_secs_f64() + budget));

        Plan {
            shaper: ShaperParameters { cir, pir, cbs, initial_credit, floor: -cbs / 2.0 },
            thresholds,
            burst,
            frames,
            paths: (0..count).map(|member| format!("member {member}")).collect(),
            two_way: false,
            members: Some(Members {
                rate_difference,
                gate: Gate { cycle: tolerance * GATE_CYCLE, closed: tolerance, offset: tolerance },
                credit_difference: (0.75 * rate_difference.bytes_in(period)).max(frames.1 as f64),
                max_skew,
            }),
            path_delay: Time::ZERO,
            faults: self.faults.clone(),
            silent_outages: true,
            added_delay: max_skew * 4,
            double_faults: self.double_faults,
            bytes_per_fault: 0.0,
        }
        .checked()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Source;

    fn plan(text: &str) -> Result<Plan> {
        Source::new("bench.toml", text).parse_toml::<FrerAttributes>()?.plan()
    }

    #[test]
    fn the_worked_example_of_the_docs_holds() {
        assert_eq!(
            plan("").unwrap().to_string(),
            "CIR 33.333 Mb/s, PIR 50 Mb/s, CBS 7584 B, initial credit 2704 B, floor -3792 B, \
             thresholds 1264 B and 6320 B, bursts up to 1264 B, 4 sub-shapers 2.523 Mb/s apart, \
             gate offset 5 us, abnormal 430 B below the best"
        );
    }

    #[test]
    fn a_higher_priority_has_more_weight_and_a_larger_cir() {
        let plans: Vec<_> = (1..8).map(|p| plan(&format!("priority = {p}")).unwrap()).collect();
        assert!(plans.is_sorted_by(|a, b| a.shaper.cir < b.shaper.cir && a.burst < b.burst));
    }

    #[test]
    fn attributes_that_contradict_each_other_are_refused() {
        let cases = [
            ("sequence_window = 22", "sequence_window"),
            ("sync_tolerance = '90 us'", "max_skew"),
            ("reset_time = '10 ms'\ntime_scale = 100", "reset_time"),
            ("members = 1", "members"),
            ("priority = 8", "priority"),
            ("latent_test_period = '0 s'", "latent_test_period"),
        ];
        for (text, key) in cases {
            assert_eq!(plan(text).unwrap_err().keys(), [key], "{text}");
        }
        assert!(plan("sequence_window = 2\nalgorithm = 'match'").is_ok());
    }
}
