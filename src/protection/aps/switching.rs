//! Measures switch time: from the onset of a fault until traffic flows at both ends.

use super::{EndModel, Path};
use crate::base::Time;
use crate::protection::{Fault, Link};

/// One protection switch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Switch {
    /// What showed the fault to the design: `link`, `continuity` or `degrade`.
    pub cause: &'static str,
    pub onset: Time,
    pub to: Path,
    /// When the first end had the defect, before hold-off.
    pub detected: Option<Time>,
    /// When the last end delivered a frame from the new path.
    pub done: Time,
    /// For each end, whether it has yet to.
    pub waiting: [bool; 2],
    /// Whether every end that must switch has done so.
    selected: bool,
}

impl Switch {
    pub fn time(&self) -> Time {
        self.done - self.onset
    }

    /// The switch as if it had ended at `now`.
    pub fn cut_short(self, now: Time) -> Self {
        Self { done: now, ..self }
    }
}

/// Times the switches that nothing else disturbs: the fault hits the path in use, the other path is
/// healthy, the ends are in step, and no command is in force.
pub(super) struct Stopwatch {
    has_link_pins: bool,
    faulty: [bool; 2],
    pub running: Option<Switch>,
}

impl Stopwatch {
    pub fn new(has_link_pins: bool) -> Self {
        Self { has_link_pins, faulty: [false; 2], running: None }
    }

    /// Looks at the links. `at_rest` says whether a fault that starts now can be timed.
    pub fn follow(
        &mut self,
        links: &[Link],
        ends: &[EndModel; 2],
        selected: [Path; 2],
        bidirectional: bool,
        at_rest: impl FnOnce() -> bool,
    ) {
        let into = |end: usize, path: Path| &links[(1 - end) * 2 + path as usize];
        let faulty = Path::BOTH.map(|path| (0..2).any(|end| into(end, path).fault().is_active()));
        let before = std::mem::replace(&mut self.faulty, faulty);
        if let Some(switch) = &mut self.running {
            let from = switch.to.other();
            let since = ends.iter().filter_map(|end| end.defect_since(from)).min();
            switch.detected = switch.detected.into_iter().chain(since).min();
            let was_selected = switch.selected;
            switch.selected = (0..2).all(|end| !switch.waiting[end] || selected[end] == switch.to);
            let repaired_first = !faulty[from as usize] && !switch.selected;
            if faulty[switch.to as usize] || repaired_first || (was_selected && !switch.selected) {
                self.running = None;
            }
        } else if before == [false; 2] && faulty[0] != faulty[1] {
            let from = Path::BOTH[usize::from(faulty[1])];
            let hit =
                [0, 1].map(|end| selected[end] == from && into(end, from).fault().breaks_frames());
            if let Some(end) = hit.iter().position(|&hit| hit)
                && at_rest()
            {
                self.running = Some(Switch {
                    cause: match into(end, from).fault() {
                        Fault { valid_low: true, .. } if self.has_link_pins => "link",
                        Fault { link_down: true, .. } => "continuity",
                        _ => "degrade",
                    },
                    onset: into(end, from).fault_since(),
                    to: from.other(),
                    detected: None,
                    done: Time::NEVER,
                    waiting: hit.map(|hit| hit || bidirectional),
                    selected: false,
                });
            }
        }
    }

    /// An end has delivered a frame that came by `path`. Returns the switch that this completes.
    pub fn delivered(&mut self, time: Time, end: usize, path: Path) -> Option<Switch> {
        let switch = self.running.as_mut().filter(|s| s.to == path && time > s.onset)?;
        (switch.waiting[end], switch.done) = (false, time);
        self.running.take_if(|switch| switch.waiting == [false; 2])
    }
}
