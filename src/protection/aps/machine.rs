//! The protection state machine of one end, without time.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// One of the two paths. Its number is the value of the requested signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Path {
    /// The path that carries traffic at rest.
    #[default]
    Working,
    /// The path that stands by, and carries the APS frames.
    Protection,
}

impl Path {
    /// Both, in the order of their numbers.
    pub const BOTH: [Self; 2] = [Self::Working, Self::Protection];

    /// The other path.
    #[must_use]
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["working", "protection"][*self as usize])
    }
}

/// A request, with its code. The higher one wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    /// NR.
    #[default]
    None = 0,
    /// DNR.
    DoNotRevert = 1,
    /// WTR.
    WaitToRestore = 5,
    /// MS.
    ManualSwitch = 7,
    /// SD.
    SignalDegrade = 9,
    /// SF, of the working path.
    SignalFail = 11,
    /// FS.
    ForcedSwitch = 13,
    /// SF-P.
    ProtectionFail = 14,
    /// LO.
    Lockout = 15,
}

impl Request {
    /// Each request with its abbreviation, lowest first.
    pub const ALL: [(Self, &str); 9] = [
        (Self::None, "NR"),
        (Self::DoNotRevert, "DNR"),
        (Self::WaitToRestore, "WTR"),
        (Self::ManualSwitch, "MS"),
        (Self::SignalDegrade, "SD"),
        (Self::SignalFail, "SF"),
        (Self::ForcedSwitch, "FS"),
        (Self::ProtectionFail, "SF-P"),
        (Self::Lockout, "LO"),
    ];

    /// Its position in [`Request::ALL`].
    pub fn rank(self) -> usize {
        Self::ALL.iter().filter(|(other, _)| *other < self).count()
    }

    /// This request, with traffic on `path`.
    pub const fn on(self, path: Path) -> Message {
        Message { request: self, path }
    }
}

/// The state of an end, which is also what it tells the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Its highest request, unless the far end's is higher.
    pub request: Request,
    /// Where the traffic is.
    pub path: Path,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", Request::ALL[self.request.rank()].1, self.path)
    }
}

/// The health of a received path, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Defect {
    /// Nothing is wrong.
    #[default]
    Healthy,
    /// Too many errored frames.
    Degraded,
    /// No link, or no continuity.
    Failed,
}

/// What an operator can ask of an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Ends a command or a wait to restore.
    Clear,
    /// Keeps traffic off the protection path.
    Lockout,
    /// Forces traffic onto the protection path.
    ForcedSwitch,
    /// Moves traffic to the protection path, if nothing is wrong.
    ManualToProtection,
    /// Moves traffic to the working path, if nothing is wrong.
    ManualToWorking,
}

impl Command {
    /// As a bench file spells it.
    pub fn name(self) -> &'static str {
        ["clear", "lockout", "forced_switch", "manual_to_protection", "manual_to_working"]
            [self as usize]
    }

    fn message(self) -> Option<Message> {
        Some(match self {
            Self::Clear => return None,
            Self::Lockout => Request::Lockout.on(Path::Working),
            Self::ForcedSwitch => Request::ForcedSwitch.on(Path::Protection),
            Self::ManualToProtection => Request::ManualSwitch.on(Path::Protection),
            Self::ManualToWorking => Request::ManualSwitch.on(Path::Working),
        })
    }
}

/// What makes the machine think again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A path's defect, after hold-off.
    Defect(Path, Defect),
    /// A valid APS frame from the far end.
    Remote(Message),
    /// An operator's command.
    Command(Command),
    /// The wait to restore is over.
    Restore,
}

const ANSWERING: Message = Request::None.on(Path::Protection);
const IDLE: Message = Request::None.on(Path::Working);

/// The state machine. A unidirectional end is one that is never shown [`Event::Remote`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Machine {
    revertive: bool,
    state: Message,
    remote: Message,
    command: Option<Message>,
    defects: [Defect; 2],
    /// The path that degraded first.
    degraded: Option<Path>,
    /// Whether it went from a defect of its own straight to answering the far end.
    recovering: bool,
}

impl Machine {
    /// An end at rest on the working path.
    pub fn new(revertive: bool) -> Self {
        Self { revertive, ..Self::default() }
    }

    /// What it sends and selects.
    pub fn state(&self) -> Message {
        self.state
    }

    /// The last message of the far end.
    pub fn remote(&self) -> Message {
        self.remote
    }

    /// The defect that it knows of on a path.
    pub fn defect(&self, path: Path) -> Defect {
        self.defects[path as usize]
    }

    /// Moves to the state that follows `event`.
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Defect(path, defect) => {
                self.defects[path as usize] = defect;
                let candidates = self.degraded.into_iter().chain(Path::BOTH);
                self.degraded = { candidates }.find(|&p| self.defect(p) == Defect::Degraded);
            }
            Event::Remote(message) => self.remote = message,
            Event::Command(command) => match command.message() {
                None => self.command = None,
                Some(asked) if asked.request > self.state.request && self.governs(asked) => {
                    self.command = Some(asked);
                }
                Some(_) => {}
            },
            Event::Restore => {}
        }
        let after_defect = self.recovering
            || self.state == Request::SignalFail.on(Path::Protection)
            || self.state == Request::SignalDegrade.on(Path::Protection);
        let ends_wait = matches!(event, Event::Restore | Event::Command(Command::Clear));
        self.state = match self.local().filter(|&local| self.governs(local)) {
            Some(local) => local,
            None if self.remote.request >= Request::ManualSwitch => {
                Request::None.on(self.remote.path)
            }
            None => self.at_rest(after_defect, ends_wait),
        };
        self.recovering = after_defect && self.state == ANSWERING;
        self.command = self.command.filter(|&command| command == self.state);
    }

    /// The highest of its own requests.
    fn local(&self) -> Option<Message> {
        let failed = |path| self.defect(path) == Defect::Failed;
        let requests = [
            self.command,
            failed(Path::Protection).then_some(Request::ProtectionFail.on(Path::Working)),
            failed(Path::Working).then_some(Request::SignalFail.on(Path::Protection)),
            self.degraded.map(|path| Request::SignalDegrade.on(path.other())),
        ];
        requests.into_iter().flatten().max_by_key(|message| message.request)
    }

    /// Whether a local request stands against the far end's.
    fn governs(&self, local: Message) -> bool {
        if local.request != self.remote.request || local.path == self.remote.path {
            return local.request >= self.remote.request;
        }
        // A degrade yields to one that it already knew of. Where two cross, working wins.
        let was_first = local.request == Request::ManualSwitch || self.state == local;
        was_first && local.path == Path::Working
    }

    fn at_rest(&self, after_defect: bool, ends_wait: bool) -> Message {
        let waiting = Request::WaitToRestore.on(Path::Protection);
        let staying = Request::DoNotRevert.on(Path::Protection);
        match (self.revertive, self.state, self.remote) {
            (true, state, _) if state == waiting && !ends_wait => waiting,
            (true, ANSWERING, ANSWERING) if after_defect => waiting,
            (true, state, _) if after_defect && state != ANSWERING => waiting,
            (_, _, remote) if remote.request == Request::WaitToRestore => ANSWERING,
            (true, ..) => IDLE,
            (false, _, remote) if remote.request == Request::DoNotRevert => staying,
            (false, ANSWERING, Message { path: Path::Working, .. }) => IDLE,
            (false, state, _) if state.path == Path::Protection => staying,
            (false, ..) => IDLE,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::Path::{Protection, Working};
    use super::*;

    const FAIL: Event = Event::Defect(Working, Defect::Failed);
    const REPAIR: Event = Event::Defect(Working, Defect::Healthy);
    const FORCE: Event = Event::Command(Command::ForcedSwitch);
    const CLEAR: Event = Event::Command(Command::Clear);

    fn remote(request: Request, path: Path) -> Event {
        Event::Remote(request.on(path))
    }

    #[test]
    fn the_key_transitions_of_rfc_7347_hold() {
        let far_fail = remote(Request::SignalFail, Protection);
        let far_wait = remote(Request::WaitToRestore, Protection);
        let far_answer = Event::Remote(ANSWERING);
        let degrade = |path| Event::Defect(path, Defect::Degraded);
        let protection = |defect| Event::Defect(Protection, defect);
        let manual = Event::Command(Command::ManualToProtection);
        let cases: [(bool, &[Event], &str); 20] = [
            (true, &[FAIL], "SF(protection)"),
            (true, &[far_fail], "NR(protection)"),
            (true, &[FAIL, far_answer, REPAIR], "WTR(protection)"),
            (false, &[FAIL, far_answer, REPAIR], "DNR(protection)"),
            (true, &[FAIL, far_fail, REPAIR], "NR(protection)"),
            (true, &[FAIL, far_fail, REPAIR, far_answer], "WTR(protection)"),
            (true, &[far_fail, far_answer], "NR(working)"),
            (false, &[far_fail, far_answer], "DNR(protection)"),
            (true, &[FAIL, REPAIR, Event::Restore], "NR(working)"),
            (true, &[FAIL, REPAIR, far_wait, CLEAR], "NR(protection)"),
            (true, &[far_fail, Event::Remote(IDLE)], "NR(working)"),
            (false, &[far_fail, remote(Request::DoNotRevert, Protection)], "DNR(protection)"),
            (true, &[FORCE, CLEAR], "NR(working)"),
            (false, &[FORCE, CLEAR], "DNR(protection)"),
            (true, &[FORCE, protection(Defect::Failed)], "SF-P(working)"),
            (
                true,
                &[FORCE, protection(Defect::Failed), protection(Defect::Healthy)],
                "NR(working)",
            ),
            (true, &[FAIL, Event::Command(Command::Lockout), CLEAR], "SF(protection)"),
            (true, &[FAIL, manual, REPAIR], "WTR(protection)"),
            (true, &[degrade(Protection), degrade(Working)], "SD(working)"),
            (true, &[manual, remote(Request::ManualSwitch, Working)], "NR(working)"),
        ];
        for (revertive, events, expected) in cases {
            let mut machine = Machine::new(revertive);
            events.iter().for_each(|&event| machine.handle(event));
            assert_eq!(machine.state().to_string(), expected, "{events:?}");
        }
    }

    /// A local event, or `None` for the arrival of the oldest message under way.
    fn step() -> impl Strategy<Value = (usize, Option<Event>)> {
        use Command::*;
        let defects = [Defect::Healthy, Defect::Healthy, Defect::Degraded, Defect::Failed];
        let mut events = vec![None; 10];
        events.extend(Path::BOTH.iter().flat_map(|&p| defects.map(|d| Some(Event::Defect(p, d)))));
        let commands = [Clear, Clear, Lockout, ForcedSwitch, ManualToProtection, ManualToWorking];
        events.extend(commands.map(|command| Some(Event::Command(command))));
        events.push(Some(Event::Restore));
        (0..2usize, proptest::sample::select(events))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn two_ends_come_to_agree_on_the_path_of_the_highest_request(
            revertive: bool,
            steps in proptest::collection::vec(step(), 0..24),
        ) {
            let mut ends = [Machine::new(revertive); 2];
            let mut inboxes = [VecDeque::new(), VecDeque::new()];
            let settling = (0..200).map(|turn| (turn % 2, None));
            for (end, event) in steps.into_iter().chain(settling) {
                let Some(event) = event.or_else(|| inboxes[end].pop_front()) else { continue };
                let before = ends[end].state();
                ends[end].handle(event);
                if ends[end].state() != before {
                    inboxes[1 - end].push_back(Event::Remote(ends[end].state()));
                }
                let mut again = ends[end];
                again.handle(Event::Remote(again.remote()));
                prop_assert_eq!(again, ends[end], "a repeated frame must change nothing");
            }
            prop_assert!(inboxes.iter().all(VecDeque::is_empty), "the ends never fall silent");
            prop_assert_eq!(ends[0].state().path, ends[1].state().path);
            let locals: Vec<Message> = ends.iter().filter_map(Machine::local).collect();
            if let Some(highest) = locals.iter().map(|local| local.request).max() {
                prop_assert!(locals.contains(&highest.on(ends[0].state().path)));
            }
        }
    }
}
