//! The protection attributes of APS, and their mapping to the shaper.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Mode;
use crate::base::{Context, OneOrMany, Result, Time};
use crate::protection::preset::{require, within};
use crate::protection::{
    FaultKind, FrameSizes, Mapping, Percent, Plan, Preset, Rate, ShaperParameters, Thresholds,
};

/// How traffic is bridged and who decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Architecture {
    /// Traffic goes on one path, and both ends switch together.
    #[serde(rename = "1:1")]
    OneToOne,
    /// Traffic goes on both paths, and both ends switch together.
    #[serde(rename = "1+1")]
    OnePlusOne,
    /// Traffic goes on both paths, and each end selects by its own requests.
    #[serde(rename = "1+1 unidirectional")]
    Unidirectional,
}

impl Architecture {
    /// As a bench file spells it.
    pub fn name(self) -> &'static str {
        ["1:1", "1+1", "1+1 unidirectional"][self as usize]
    }

    /// What an APS frame announces for it.
    pub(crate) fn mode(self, revertive: bool) -> Mode {
        let (one_to_one, bidirectional) = (self == Self::OneToOne, self != Self::Unidirectional);
        Mode { one_to_one, bidirectional, revertive }
    }
}

/// `[protection.aps]`: the requirement, and how the design is set up. Times are protocol time.
/// Where a list is allowed, each seed takes one of its values.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ApsAttributes {
    /// Gives the next four attributes their defaults.
    pub preset: Preset,
    /// From 1 to 3. A higher level has a larger CIR/PIR and a wider hysteresis window.
    pub protection_level: Option<u8>,
    /// T_max: the longest time from the onset of a fault until traffic flows at both ends.
    pub max_switch_time: Option<Time>,
    /// P_loss: the largest share of the frames offered in a run that may be lost.
    pub max_loss: Option<Percent>,
    /// The largest offered burst, in bytes.
    pub burst_tolerance: Option<u32>,
    /// The rate of each link.
    pub link_bandwidth: Rate,
    /// The run sends at least this much traffic, at CIR, for each fault. P_loss depends on it.
    pub fault_spacing: Time,
    /// The faults to trigger.
    pub faults: Vec<FaultKind>,
    /// Whether both paths may have faults at once.
    pub double_faults: bool,
    /// Whether an operator gives commands at random. It needs `[protection.command]`.
    pub commands: bool,
    /// The shortest and the longest client frame, in bytes without FCS.
    pub frame_bytes: FrameSizes,
    /// The longest delay of a link.
    pub path_delay: Time,
    /// How many times faster than protocol time the design's timers run.
    pub time_scale: u32,
    /// How early or late a timer may be.
    pub timer_tolerance: Time,
    /// `"1:1"`, `"1+1"` or `"1+1 unidirectional"`, or a list.
    pub architecture: OneOrMany<Architecture>,
    /// Whether traffic returns to a repaired working path, or a list.
    pub revertive: OneOrMany<bool>,
    /// How long a new or worse defect waits, or a list.
    pub hold_off: OneOrMany<Time>,
    /// How long a revertive end waits after a repair.
    pub wait_to_restore: Time,
    /// Between continuity checks; zero if the design has none and relies on its `link_up` pins.
    pub continuity_interval: Time,
    /// This many errored frames make a signal degrade; 0 if the design has none.
    pub degrade_frames: u8,
    /// This long without an errored frame clears their count.
    pub degrade_window: Time,
    /// Whether the ends send APS frames. Only unidirectional ones can do without.
    pub aps_frames: bool,
    /// Between APS frames when nothing changes.
    pub refresh_interval: Time,
    /// The level of the OAM frames, from 0 to 7, or a list.
    pub maintenance_level: OneOrMany<u8>,
}

impl Default for ApsAttributes {
    fn default() -> Self {
        Self {
            preset: Preset::Gold,
            protection_level: None,
            max_switch_time: None,
            max_loss: None,
            burst_tolerance: None,
            link_bandwidth: Rate::mbps(100.0),
            fault_spacing: Time::ms(2000),
            faults: vec![FaultKind::ErroredFrames, FaultKind::LinkDown],
            double_faults: false,
            commands: false,
            frame_bytes: FrameSizes::default(),
            path_delay: Time::ms(1),
            time_scale: 1,
            timer_tolerance: Time::ms(1),
            architecture: OneOrMany::One(Architecture::OneToOne),
            revertive: OneOrMany::One(true),
            hold_off: OneOrMany::One(Time::ZERO),
            wait_to_restore: Time::ms(300_000),
            continuity_interval: Time::us(3300),
            degrade_frames: 3,
            degrade_window: Time::ms(1000),
            aps_frames: true,
            refresh_interval: Time::ms(5000),
            maintenance_level: OneOrMany::One(0),
        }
    }
}

/// The bytes of a continuity check and an APS frame together, rounded up.
const OAM_BYTES: f64 = 200.0;

impl ApsAttributes {
    /// T_max, in protocol time.
    pub fn switch_limit(&self) -> Time {
        self.preset.or(self.max_switch_time, [50, 100, 250].map(Time::ms))
    }

    /// P_loss.
    pub fn loss_limit(&self) -> Percent {
        self.preset.or(self.max_loss, [2.0, 5.0, 10.0].map(Percent))
    }

    /// Whether the ends send continuity checks.
    pub fn has_continuity(&self) -> bool {
        self.continuity_interval > Time::ZERO
    }

    /// Protocol time as simulated time.
    pub fn scaled(&self, time: Time) -> Time {
        time / u64::from(self.time_scale.max(1))
    }

    /// The longest that an OAM frame may wait behind other frames, and take to leave.
    pub(super) fn oam_wait(plan: &Plan) -> Time {
        let longest = plan.frames.1 as f64;
        plan.egress_rate().time_for(longest) + plan.shaper.pir.time_for(longest + OAM_BYTES)
    }

    fn check_timers(&self) -> Result<()> {
        within("time_scale", self.time_scale, 1, 1_000_000)?;
        within("timer_tolerance", self.timer_tolerance, Time::ZERO, self.switch_limit())?;
        if self.has_continuity() {
            within(
                "continuity_interval",
                self.continuity_interval,
                Time::us(100),
                Time::ms(600_000),
            )?;
        }
        let paired = self.architecture.iter().any(|&a| a != Architecture::Unidirectional);
        require(self.aps_frames || !paired, "aps_frames", || {
            let cause = "without APS frames, the ends cannot switch together";
            (cause.into(), "set architecture = \"1+1 unidirectional\"".into())
        })?;
        for &level in self.maintenance_level.iter() {
            within("maintenance_level", level, 0, 7)?;
        }
        let errored = self.faults.contains(&FaultKind::ErroredFrames);
        require(self.degrade_frames > 0 || !errored, "degrade_frames", || {
            let cause = "without signal degrade, nothing protects against errored frames";
            (cause.into(), "set faults = [\"link_down\"]".into())
        })
    }

    /// Refuses limits that a correct design could miss. `share` is CIR / PIR.
    fn check_limits(&self, share: f64) -> Result<()> {
        let hold_off = self.hold_off.iter().copied().max().unwrap_or_default();
        let outage = self.continuity_interval * 7 / 2 + hold_off + self.path_delay * 3;
        let least = format!("detection, hold-off and the paths' delay alone can take {outage}");
        let limit = self.switch_limit();
        require(outage < limit, "max_switch_time", || {
            let help = "raise max_switch_time, or shorten hold_off or continuity_interval";
            (format!("{least}, but max_switch_time is {limit}"), help.into())
        })?;
        // A fault comes in an overload, so it loses traffic at up to the peak rate.
        let (loss, spacing) = (self.loss_limit(), self.fault_spacing);
        let allowed = Time::from_secs_f64(spacing.as_secs_f64() * loss.fraction() * share);
        require(outage < allowed, "max_loss", || {
            let cause = format!("{least}, but a loss of {loss} allows {allowed} in each {spacing}");
            (cause, "raise max_loss or fault_spacing, or shorten hold_off".into())
        })
    }
}

impl Mapping for ApsAttributes {
    fn plan(&self) -> Result<Plan> {
        self.check_timers()?;
        let frames = self.frame_bytes.check().key("frame_bytes")?;
        let level = self.preset.or(self.protection_level, [3, 2, 1]);
        let share = f64::from(within("protection_level", level, 1, 3)? + 1) / 5.0;
        self.check_limits(share)?;
        let (pir, cir) = (self.link_bandwidth, self.link_bandwidth * share);
        let switch_limit = self.scaled(self.switch_limit());
        let cbs = cir.bytes_in(switch_limit);
        let bytes_per_fault = cir.bytes_in(self.scaled(self.fault_spacing));
        let floor = -self.loss_limit().fraction() * bytes_per_fault;
        let window = cbs * share * share;

        let longest = frames.1 as f64;
        let usual = [768, 640, 512].map(|bytes: u32| bytes.max(frames.1 as u32));
        let burst = f64::from(self.preset.or(self.burst_tolerance, usual));
        require(burst >= longest, "burst_tolerance", || {
            let cause = format!("a burst of {burst} bytes cannot hold a frame of {longest}");
            (cause, "raise burst_tolerance, or lower frame_bytes".into())
        })?;
        require(burst < window, "burst_tolerance", || {
            let cause = format!(
                "one burst of {burst} bytes would cross the whole hysteresis window of {window:.0}"
            );
            let help = "lower burst_tolerance or time_scale, or raise link_bandwidth";
            (cause, help.into())
        })?;

        let plan = Plan {
            shaper: ShaperParameters { cir, pir, cbs, initial_credit: cbs, floor },
            thresholds: Thresholds { low: (cbs - window) / 2.0, high: (cbs + window) / 2.0 },
            burst,
            frames,
            paths: vec!["working".into(), "protection".into()],
            two_way: true,
            members: None,
            path_delay: self.scaled(self.path_delay),
            faults: self.faults.clone(),
            silent_outages: self.has_continuity(),
            added_delay: switch_limit / 8,
            double_faults: self.double_faults,
            bytes_per_fault,
        };
        let interval = self.scaled(self.continuity_interval);
        require(
            !self.has_continuity() || plan.shaper.pir.time_for(longest + OAM_BYTES) < interval * 2,
            "time_scale",
            || {
                let cause = format!(
                    "continuity checks would be {interval} apart, too close for frames of {longest} \
                 bytes at {pir}"
                );
                (cause, "lower time_scale or frame_bytes, or raise link_bandwidth".into())
            },
        )?;
        plan.checked()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Source;

    fn plan(text: &str) -> Result<Plan> {
        Source::new("bench.toml", text).parse_toml::<ApsAttributes>()?.plan()
    }

    #[test]
    fn the_worked_example_of_the_docs_holds() {
        assert_eq!(
            plan("time_scale = 100").unwrap().to_string(),
            "CIR 80 Mb/s, PIR 100 Mb/s, CBS 5000 B, initial credit 5000 B, floor -4000 B, \
             thresholds 900 B and 4100 B, bursts up to 768 B"
        );
    }

    #[test]
    fn a_higher_level_has_a_larger_share_and_a_wider_window() {
        let levels = [3, 2, 1].map(|level| format!("protection_level = {level}"));
        let presets = ["gold", "silver", "bronze"].map(|preset| format!("preset = '{preset}'"));
        for texts in [levels, presets] {
            let plans = texts.map(|text| plan(&text).unwrap());
            let window = |plan: &Plan| plan.thresholds.high - plan.thresholds.low;
            assert!(
                plans.is_sorted_by(|a, b| a.shaper.cir > b.shaper.cir && window(a) > window(b))
            );
        }
    }

    #[test]
    fn attributes_that_contradict_each_other_are_refused() {
        let cases = [
            ("hold_off = ['0 ms', '100 ms']", "max_switch_time"),
            ("max_loss = '0.1%'", "max_loss"),
            ("preset = 'bronze'\nhold_off = '100 ms'", "max_loss"),
            ("burst_tolerance = 100", "burst_tolerance"),
            ("burst_tolerance = 4000\ntime_scale = 100", "burst_tolerance"),
            ("time_scale = 100\nmax_switch_time = '1 s'\nframe_bytes = [60, 1514]", "time_scale"),
            ("time_scale = 0", "time_scale"),
            ("timer_tolerance = '1 s'", "timer_tolerance"),
            ("protection_level = 255", "protection_level"),
            ("frame_bytes = [200, 100]", "frame_bytes"),
            ("degrade_frames = 0", "degrade_frames"),
            ("faults = ['sequence_jump']", "faults"),
            ("faults = []", "faults"),
            ("aps_frames = false", "aps_frames"),
        ];
        for (text, key) in cases {
            assert_eq!(plan(text).unwrap_err().keys(), [key], "{text}");
        }
    }
}
