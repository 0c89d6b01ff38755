//! One order in which an end may have acted on its inputs and timers.

use super::{Command, Defect, Event, Machine, Message, Path, Request};
use crate::base::Time;

/// The timers and tolerances of an end, in simulated time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// Between continuity checks. Continuity is lost after 3.25 to 3.5 of them. Zero for none.
    pub continuity_interval: Time,
    /// This many errored frames make a degrade.
    pub degrade_frames: u8,
    /// This long without an errored frame clears their count.
    pub degrade_window: Time,
    /// How long a new or worse defect waits.
    pub hold_off: Time,
    /// How long a revertive end waits after a repair.
    pub wait_to_restore: Time,
    /// How early or late a timer may be.
    pub tolerance: Time,
    /// The longest from an input to its effect on the selector.
    pub latency: Time,
    /// The longest from a change of state to the end of the APS frame that tells of it.
    /// `None` if the end sends none.
    pub send_latency: Option<Time>,
}

/// Something that reaches an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    /// A path's valid signal changes.
    LinkUp(Path, bool),
    /// A good continuity check.
    Continuity(Path),
    /// An errored frame.
    Errored(Path),
    /// A good APS frame, on the protection path.
    Remote(Message),
    /// An operator's command.
    Command(Command),
}

/// Inputs keep their order within a source: the frames of a path, its valid signal, the operator.
pub(super) const SOURCES: usize = 5;

impl Input {
    pub(super) fn source(self) -> usize {
        match self {
            Self::Continuity(path) | Self::Errored(path) => path as usize,
            Self::Remote(_) => Path::Protection as usize,
            Self::LinkUp(path, _) => 2 + path as usize,
            Self::Command(_) => 4,
        }
    }
}

/// When something may happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub earliest: Time,
    pub latest: Time,
}

impl Window {
    fn after(self, span: Time, tolerance: Time) -> Self {
        Self {
            earliest: self.earliest + (span - tolerance),
            latest: self.latest + span + tolerance,
        }
    }
}

/// The positions of an end's timers. All but the last are followed by the protection path's.
const SILENCE: usize = 0;
pub(super) const ERROR_WINDOW: usize = 2;
pub(super) const HOLD_OFF: usize = 4;
pub(super) const RESTORE: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Health {
    link_down: bool,
    continuity_lost: bool,
    errors: u8,
}

/// One order in which things may have happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Course {
    pub machine: Machine,
    pub health: [Health; 2],
    pub timers: [Option<Window>; RESTORE + 1],
    /// How many of each source's pending inputs it has acted on.
    pub taken: [usize; SOURCES],
    /// When its state must have been sent, if that is still to come.
    pub announce_by: Option<Time>,
}

impl Course {
    /// The defect of a path before hold-off.
    pub(super) fn present(&self, path: Path, timing: &Timing) -> Defect {
        match self.health[path as usize] {
            health if health.link_down || health.continuity_lost => Defect::Failed,
            health if health.errors > 0 && health.errors == timing.degrade_frames => {
                Defect::Degraded
            }
            _ => Defect::Healthy,
        }
    }

    pub(super) fn take(&mut self, input: Input, at: Window, timing: &Timing) {
        self.taken[input.source()] += 1;
        match input {
            Input::Remote(message) => return self.handle(Event::Remote(message), at, timing),
            Input::Command(command) => return self.handle(Event::Command(command), at, timing),
            Input::LinkUp(path, up) => self.health[path as usize].link_down = !up,
            Input::Continuity(path) => self.hear(path, at, timing),
            Input::Errored(path) => {
                let errors = &mut self.health[path as usize].errors;
                *errors = errors.saturating_add(1).min(timing.degrade_frames);
                let clears = at.after(timing.degrade_window, timing.tolerance);
                self.timers[ERROR_WINDOW + path as usize] = Some(clears);
            }
        }
        self.report_defects(at, timing);
    }

    pub(super) fn hear(&mut self, path: Path, at: Window, timing: &Timing) {
        let eighth = timing.continuity_interval / 8;
        self.health[path as usize].continuity_lost = false;
        self.timers[SILENCE + path as usize] =
            (eighth > Time::ZERO).then(|| at.after(eighth * 27, eighth + timing.tolerance));
    }

    pub(super) fn expire(&mut self, timer: usize, at: Window, timing: &Timing) {
        self.timers[timer] = None;
        let path = Path::BOTH[timer % 2];
        match timer - timer % 2 {
            SILENCE => self.health[path as usize].continuity_lost = true,
            ERROR_WINDOW => self.health[path as usize].errors = 0,
            HOLD_OFF => self.handle(Event::Defect(path, self.present(path, timing)), at, timing),
            _ => self.handle(Event::Restore, at, timing),
        }
        self.report_defects(at, timing);
    }

    fn report_defects(&mut self, at: Window, timing: &Timing) {
        for path in Path::BOTH {
            let (present, reported) = (self.present(path, timing), self.machine.defect(path));
            if present < reported || (present > reported && timing.hold_off == Time::ZERO) {
                self.handle(Event::Defect(path, present), at, timing);
            } else if present > reported {
                let expiry = at.after(timing.hold_off, timing.tolerance);
                self.timers[HOLD_OFF + path as usize].get_or_insert(expiry);
            }
        }
    }

    fn handle(&mut self, event: Event, at: Window, timing: &Timing) {
        let before = self.machine.state();
        self.machine.handle(event);
        if self.machine.state() != before {
            self.announce_by =
                self.announce_by.max(timing.send_latency.map(|span| at.latest + span));
            self.timers[RESTORE] = (self.machine.state().request == Request::WaitToRestore)
                .then(|| at.after(timing.wait_to_restore, timing.tolerance));
        }
    }
}
