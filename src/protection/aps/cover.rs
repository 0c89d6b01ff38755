//! The functional coverage of APS. A bin exists only where the attributes let some seed reach it.

use super::switching::Switch;
use super::{ApsAttributes, Architecture, Message, Mode, Path, Request};
use crate::coverage::{CoverPoint, Coverage};
use crate::protection::FaultKind;

// What a bin needs of the attributes.
const REVERTIVE: u8 = 1;
const STAYING: u8 = 2;
const PAIRED: u8 = 4;
const COMMANDS: u8 = 8;
const DOUBLE: u8 = 16;
const ERRORS: u8 = 32;
const OUTAGES: u8 = 64;
/// A wait to restore that can end within a run.
const SHORT_WAIT: u8 = 128;

const fn working(request: Request) -> Message {
    request.on(Path::Working)
}

const fn protection(request: Request) -> Message {
    request.on(Path::Protection)
}

const IDLE: Message = working(Request::None);
const ANSWER: Message = protection(Request::None);
const DNR: Message = protection(Request::DoNotRevert);
const WTR: Message = protection(Request::WaitToRestore);
const MS_W: Message = working(Request::ManualSwitch);
const MS_P: Message = protection(Request::ManualSwitch);
const SD_W: Message = protection(Request::SignalDegrade);
const SD_P: Message = working(Request::SignalDegrade);
const SF: Message = protection(Request::SignalFail);
const FS: Message = protection(Request::ForcedSwitch);
const SF_P: Message = working(Request::ProtectionFail);
const LO: Message = working(Request::Lockout);

/// The changes of state to see in the APS frames of an end.
const TRANSITIONS: [(Message, Message, u8); 28] = [
    (IDLE, SF, OUTAGES),
    (IDLE, SD_W, ERRORS),
    (IDLE, SF_P, OUTAGES),
    (IDLE, SD_P, ERRORS),
    (IDLE, ANSWER, PAIRED),
    (SD_W, SF, ERRORS),
    (SF, WTR, OUTAGES | REVERTIVE),
    (SD_W, WTR, ERRORS | REVERTIVE),
    (SF, DNR, OUTAGES | STAYING),
    (SF, ANSWER, OUTAGES | PAIRED),
    (ANSWER, WTR, PAIRED | REVERTIVE),
    (ANSWER, DNR, PAIRED | STAYING),
    (ANSWER, IDLE, PAIRED | REVERTIVE | SHORT_WAIT),
    (WTR, IDLE, REVERTIVE | SHORT_WAIT),
    (WTR, ANSWER, PAIRED | REVERTIVE | SHORT_WAIT),
    (DNR, SF_P, OUTAGES | STAYING),
    (WTR, SF, OUTAGES | REVERTIVE | DOUBLE),
    (SF, SF_P, OUTAGES | DOUBLE),
    (SF_P, SF, OUTAGES | DOUBLE),
    (IDLE, MS_P, COMMANDS),
    (DNR, MS_W, COMMANDS | STAYING),
    (MS_P, SF, COMMANDS | OUTAGES),
    (SF, FS, COMMANDS | OUTAGES),
    (FS, SF_P, COMMANDS | OUTAGES),
    (FS, IDLE, COMMANDS | REVERTIVE),
    (FS, DNR, COMMANDS | STAYING),
    (SF, LO, COMMANDS | OUTAGES),
    (LO, SF, COMMANDS | OUTAGES),
];

const CAUSES: [(&str, u8); 3] = [("degrade", ERRORS), ("link", OUTAGES), ("continuity", OUTAGES)];

pub(super) struct Cover {
    transitions: CoverPoint,
    switches: CoverPoint,
}

impl Cover {
    pub fn new(
        coverage: &Coverage,
        attributes: &ApsAttributes,
        (architecture, mode): (Architecture, Mode),
        has_link_pins: bool,
    ) -> Self {
        let name = |architecture: Architecture, revertive| {
            format!(
                "{},{}",
                architecture.name(),
                if revertive { "revertive" } else { "non-revertive" }
            )
        };
        let modes = (attributes.architecture.iter())
            .flat_map(|&a| attributes.revertive.iter().map(move |&revertive| name(a, revertive)));
        hit(&coverage.point("aps.mode", modes), &name(architecture, mode.revertive));

        let features = [
            attributes.revertive.contains(&true),
            attributes.revertive.contains(&false),
            attributes.architecture.iter().any(|&a| a != Architecture::Unidirectional),
            attributes.commands,
            attributes.double_faults,
            attributes.faults.contains(&FaultKind::ErroredFrames),
            attributes.faults.contains(&FaultKind::LinkDown),
            attributes.wait_to_restore <= attributes.switch_limit() * 20,
        ];
        let present = features.iter().rev().fold(0, |bits, &has| bits << 1 | u8::from(has));
        let transitions =
            TRANSITIONS.iter().filter(|change| attributes.aps_frames && change.2 & !present == 0);
        let shown = CAUSES.iter().zip([true, has_link_pins, attributes.has_continuity()]);
        let causes =
            shown.filter_map(|(cause, shown)| (shown && cause.1 & !present == 0).then_some(cause));
        let stays = present & STAYING != 0 || attributes.double_faults;
        let paths = &Path::BOTH[usize::from(!stays)..];
        let switches =
            causes.flat_map(|cause| paths.iter().map(|to| format!("{},to_{to}", cause.0)));
        Self {
            transitions: coverage
                .point("aps.state", transitions.map(|t| format!("{}>{}", t.0, t.1))),
            switches: coverage.point("aps.timed_switch", switches),
        }
    }

    pub fn transition(&self, from: Message, to: Message) {
        hit(&self.transitions, &format!("{from}>{to}"));
    }

    pub fn switch(&self, switch: &Switch) {
        hit(&self.switches, &format!("{},to_{}", switch.cause, switch.to));
    }
}

fn hit(point: &CoverPoint, name: &str) {
    point.bins().iter().position(|bin| bin == name).into_iter().for_each(|bin| point.hit(bin));
}
