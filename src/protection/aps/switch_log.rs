//! The switch times of a run, in protocol time.

use super::ApsAttributes;
use super::switching::Switch;
use crate::base::Time;
use crate::vip::Run;

/// The summary lists this many switches, and the slowest.
const LISTED: usize = 4;

pub(super) struct SwitchLog {
    /// T_max, in protocol time.
    limit: Time,
    time_scale: u32,
    /// In simulated time.
    hold_off: Time,
    first: Vec<Switch>,
    slowest: Option<Switch>,
    timed: u64,
}

impl SwitchLog {
    pub fn new(attributes: &ApsAttributes, hold_off: Time) -> Self {
        let (limit, time_scale) = (attributes.switch_limit(), attributes.time_scale);
        Self { limit, time_scale, hold_off, first: Vec::new(), slowest: None, timed: 0 }
    }

    pub fn add(&mut self, switch: Switch) {
        self.timed += 1;
        self.first.extend((self.first.len() < LISTED).then_some(switch));
        self.slowest = self.slowest.into_iter().chain([switch]).max_by_key(Switch::time);
    }

    /// A switch on one line, with detection and hold-off apart.
    pub fn describe(&self, switch: &Switch) -> String {
        let total = switch.time();
        let detection = (switch.detected.unwrap_or(switch.done) - switch.onset).min(total);
        let hold_off = self.hold_off.min(total - detection);
        let milliseconds =
            |span: Time| format!("{:.2} ms", span.as_secs_f64() * 1e3 * f64::from(self.time_scale));
        let [total, detection, hold_off, rest] =
            [total, detection, hold_off, total - detection - hold_off].map(milliseconds);
        format!(
            "{total} (limit {}) to {} on {}: detection {detection}, hold-off {hold_off}, switching {rest}",
            self.limit, switch.to, switch.cause
        )
    }

    pub fn report(&self, run: &Run) {
        for switch in &self.first {
            run.note(format!("switch time: {}", self.describe(switch)));
        }
        match &self.slowest {
            None => run.note("switch time: no fault called for a switch that could be timed"),
            Some(slowest) if self.timed > LISTED as u64 => {
                run.note(format!("slowest of {}: {}", self.timed, self.describe(slowest)));
            }
            Some(_) => {}
        }
        run.count("switches timed", self.timed);
    }
}
