//! The reference model of one end, in time.
//!
//! A design may take anything up to its stated latency to act on an input, and its timers have a
//! tolerance, so close events can happen in either order. The model follows every order that the
//! tolerances allow, and drops those that the design's selector and APS frames rule out. The design
//! is wrong when none is left.

use std::collections::VecDeque;

use super::course::{Course, ERROR_WINDOW, HOLD_OFF, Health, RESTORE, SOURCES, Window};
use super::{Defect, Input, Machine, Message, Path, Request, Timing};
use crate::base::Time;

/// The way in which a design left the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Violation {
    /// It selects a path that the highest request does not ask for.
    Priority,
    /// It switched with no request at all.
    Causeless,
    /// It switched while a defect should still be held off.
    HoldOff,
    /// It reverted too early or too late.
    WaitToRestore,
    /// Its APS frames do not tell its state.
    Message,
}

/// The reference model of one end.
pub(crate) struct EndModel {
    timing: Timing,
    /// Never empty.
    courses: Vec<Course>,
    pending: [VecDeque<(Input, Window)>; SOURCES],
    selected: Path,
    /// The last APS frame that the design sent.
    sent: Message,
    /// For each state, by request and path, the last time when the end may have been in it.
    held_until: [[Option<Time>; 2]; Request::ALL.len()],
    /// When each path's present defect began.
    defect_since: [Option<Time>; 2],
    deadline: Time,
}

impl EndModel {
    /// An end at rest, which begins to expect continuity checks between `earliest` and `latest`.
    pub fn new(timing: Timing, revertive: bool, (earliest, latest): (Time, Time)) -> Self {
        let mut course = Course {
            machine: Machine::new(revertive),
            health: Default::default(),
            timers: Default::default(),
            taken: [0; SOURCES],
            announce_by: None,
        };
        Path::BOTH.into_iter().for_each(|p| course.hear(p, Window { earliest, latest }, &timing));
        Self {
            timing,
            courses: vec![course],
            pending: Default::default(),
            selected: Path::Working,
            sent: Message::default(),
            held_until: Default::default(),
            defect_since: [None; 2],
            deadline: Time::ZERO,
        }
    }

    /// An input that reaches the design now.
    pub fn input(&mut self, now: Time, input: Input) {
        self.begin_input(now, input);
        self.complete_input(now, input);
    }

    /// An input that reaches the design between now and [`EndModel::complete_input`], as a
    /// command that is written over a bus does.
    pub fn begin_input(&mut self, now: Time, input: Input) {
        let at = Window { earliest: now, latest: Time::NEVER };
        self.pending[input.source()].push_back((input, at));
    }

    /// The input that was begun last has reached the design.
    pub fn complete_input(&mut self, now: Time, input: Input) {
        if let Some((_, at)) = self.pending[input.source()].back_mut() {
            at.latest = now + self.timing.latency;
            self.deadline = self.deadline.min(at.latest);
        }
    }

    /// Checks the selector. Call it in every cycle; it costs little unless something is due.
    #[inline]
    pub fn check(&mut self, now: Time, selected: Path) -> Result<(), (Violation, String)> {
        if selected == self.selected && now <= self.deadline {
            return Ok(());
        }
        self.advance(now, selected)
    }

    /// Checks an APS frame that the design has just finished sending.
    pub fn check_sent(&mut self, now: Time, message: Message) -> Result<(), (Violation, String)> {
        self.sent = message;
        self.advance(now, self.selected)?;
        let held = self.held_until[message.request.rank()][message.path as usize];
        if held.is_some_and(|until| until + self.timing.send_latency.unwrap_or(Time::NEVER) >= now)
        {
            return Ok(());
        }
        Err((Violation::Message, format!("sent {message}{}", self.explain(&self.courses[0]))))
    }

    /// The next step of each source and timer of a course, with when it may be taken.
    fn steps<'a>(&'a self, course: &'a Course) -> impl Iterator<Item = (Step, Window)> + 'a {
        let inputs = self.pending.iter().zip(course.taken).filter_map(|(queue, at)| queue.get(at));
        let timers = (0..).zip(&course.timers).filter_map(|(i, at)| Some((Step::Timer(i), (*at)?)));
        inputs.map(|&(input, at)| (Step::Input(input), at)).chain(timers)
    }

    /// Adds every course that can follow by `now`.
    fn explore(&mut self, now: Time) {
        let mut courses = std::mem::take(&mut self.courses);
        let mut index = 0;
        while let Some(&course) = courses.get(index) {
            let state = course.machine.state();
            self.held_until[state.request.rank()][state.path as usize] = Some(now);
            let mut since = self.defect_since;
            let by = self.steps(&course).fold(now, |by, step| by.min(step.1.latest));
            for (step, mut at) in self.steps(&course).filter(|step| step.1.earliest <= by) {
                if at.latest == Time::NEVER {
                    at.latest = now + self.timing.latency;
                }
                let mut next = course;
                match step {
                    Step::Input(input) => next.take(input, at, &self.timing),
                    Step::Timer(timer) => next.expire(timer, at, &self.timing),
                }
                let tolerance = self.timing.tolerance * u64::from(matches!(step, Step::Timer(_)));
                let nominal = (at.latest - self.timing.latency - tolerance).min(now);
                for path in Path::BOTH {
                    if next.present(path, &self.timing) != Defect::Healthy {
                        since[path as usize].get_or_insert(nominal);
                    }
                }
                if !courses.contains(&next) {
                    courses.push(next);
                }
            }
            self.defect_since = since;
            index += 1;
        }
        self.courses = courses;
    }

    #[inline(never)]
    fn advance(&mut self, now: Time, selected: Path) -> Result<(), (Violation, String)> {
        let (before, switched) = (self.courses[0], selected != self.selected);
        self.selected = selected;
        self.explore(now);
        let mut courses = std::mem::take(&mut self.courses);
        courses.retain(|course| self.steps(course).all(|step| step.1.latest >= now));
        for course in &mut courses {
            course.announce_by = course.announce_by.filter(|&by| by >= now);
        }
        let selects = |course: &Course| course.machine.state().path == selected;
        let silent = self.timing.send_latency.is_none();
        let tells = |course: &Course| {
            silent || course.announce_by.is_some() || course.machine.state() == self.sent
        };
        let mut verdict = Ok(());
        if courses.iter().any(|course| selects(course) && tells(course)) {
            courses.retain(|course| selects(course) && tells(course));
        } else if let Some(course) = courses.iter().find(|course| selects(course)) {
            let message = format!("its last APS frame says {}{}", self.sent, self.explain(course));
            verdict = Err((Violation::Message, message));
        } else {
            let holds_off = |c: &&Course| c.timers[HOLD_OFF + selected.other() as usize].is_some();
            let course = courses.iter().find(holds_off).unwrap_or(&courses[0]);
            verdict = Err(self.diagnose(&before, course, switched));
        }
        for course in courses {
            if !self.courses.contains(&course) {
                self.courses.push(course);
            }
        }
        self.tidy();
        verdict
    }

    /// Forgets the inputs that every course has taken, and finds the next deadline.
    fn tidy(&mut self) {
        for (source, queue) in self.pending.iter_mut().enumerate() {
            let taken = self.courses.iter().map(|course| course.taken[source]).min().unwrap_or(0);
            queue.drain(..taken);
            self.courses.iter_mut().for_each(|course| course.taken[source] -= taken);
        }
        for path in Path::BOTH {
            if self.courses.iter().all(|c| c.present(path, &self.timing) == Defect::Healthy) {
                self.defect_since[path as usize] = None;
            }
        }
        let deadlines = |c| self.steps(c).map(|step| step.1.latest).chain(c.announce_by);
        self.deadline = self.courses.iter().flat_map(deadlines).min().unwrap_or(Time::NEVER);
    }

    fn diagnose(&self, before: &Course, course: &Course, switched: bool) -> (Violation, String) {
        let (machine, left) = (course.machine, self.selected.other());
        let waited = [before, course].iter().any(|course| course.timers[RESTORE].is_some());
        let at_rest = machine.state().request.max(machine.remote().request) < Request::ManualSwitch;
        let violation = match () {
            () if switched && course.timers[HOLD_OFF + left as usize].is_some() => {
                Violation::HoldOff
            }
            () if waited && at_rest => Violation::WaitToRestore,
            () if switched && at_rest => Violation::Causeless,
            () => Violation::Priority,
        };
        let verb = if switched { "switched to" } else { "stays on" };
        (violation, format!("{verb} the {} path{}", self.selected, self.explain(course)))
    }

    fn explain(&self, course: &Course) -> String {
        let mut text = format!("\nexpected: {}", course.machine.state());
        text += &format!("; the far end last said {}", course.machine.remote());
        for path in Path::BOTH {
            text += &format!("; {path} is {:?}", course.present(path, &self.timing)).to_lowercase();
            if let Some(expiry) = course.timers[HOLD_OFF + path as usize] {
                text += &format!(", held off until {} at the earliest", expiry.earliest);
            }
        }
        if let Some(expiry) = course.timers[RESTORE] {
            text += &format!("; the wait to restore ends at {} at the earliest", expiry.earliest);
        }
        text
    }

    /// The machine, if every course agrees on it and has told the far end.
    pub fn settled(&self) -> Option<Machine> {
        let first = self.courses[0].machine;
        let quiet = |course: &Course| {
            let changes = |(step, _): (Step, Window)| {
                matches!(step, Step::Input(Input::Command(_) | Input::LinkUp(..)))
                    || matches!(step, Step::Input(Input::Remote(new)) if new != first.remote())
            };
            course.machine == first
                && course.announce_by.is_none()
                && !self.steps(course).any(changes)
        };
        self.courses.iter().all(quiet).then_some(first)
    }

    /// Whether no course sees anything wrong with either path, or holds a defect off.
    pub fn is_healthy(&self) -> bool {
        let idle =
            |course: &Course| course.timers[ERROR_WINDOW..RESTORE].iter().all(Option::is_none);
        self.courses.iter().all(|course| course.health == [Health::default(); 2] && idle(course))
    }

    /// Whether a wait to restore may end by `time`.
    pub fn may_restore_by(&self, time: Time) -> bool {
        self.courses.iter().any(|c| c.timers[RESTORE].is_some_and(|at| at.earliest <= time))
    }

    /// When a path's present defect began, before hold-off.
    pub fn defect_since(&self, path: Path) -> Option<Time> {
        self.defect_since[path as usize]
    }
}

#[derive(Clone, Copy)]
enum Step {
    Input(Input),
    Timer(usize),
}

#[cfg(test)]
mod tests;
