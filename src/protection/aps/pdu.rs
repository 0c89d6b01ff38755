//! The OAM frames that pass between the ends.

use super::{Message, Path, Request};
use crate::ethernet::{Header, Mac};

const OAM_TYPE: u16 = 0x8902;
const CONTINUITY_OPCODE: u8 = 1;
const APS_OPCODE: u8 = 39;

/// The configuration that an APS frame announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    /// 1:1, as opposed to 1+1.
    pub one_to_one: bool,
    /// Whether both ends switch together.
    pub bidirectional: bool,
    /// Whether traffic returns to a repaired working path.
    pub revertive: bool,
}

/// An OAM frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Oam {
    /// A continuity check.
    Continuity,
    /// An APS frame.
    Aps(Message),
    /// One that the protection group ignores: another opcode or level, or an unknown request.
    Other,
}

impl Oam {
    /// What a frame means to an end of this maintenance level; `None` if it is not OAM.
    pub fn parse(frame: &[u8], level: u8) -> Option<Self> {
        let header = Header::parse(frame).filter(|header| header.ether_type == OAM_TYPE)?;
        Some(match frame[header.size()..] {
            [first, CONTINUITY_OPCODE, ..] if first >> 5 == level => Self::Continuity,
            [first, APS_OPCODE, _, _, request, signal @ 0..=1, ..] if first >> 5 == level => {
                let known = Request::ALL.iter().find(|known| known.0 as u8 == request >> 4);
                known
                    .map_or(Self::Other, |known| Self::Aps(known.0.on(Path::BOTH[signal as usize])))
            }
            _ => Self::Other,
        })
    }
}

/// The nine bytes that follow the EtherType of an APS frame.
pub(crate) fn aps_pdu(message: Message, mode: Mode, level: u8) -> [u8; 9] {
    let flags = [true, mode.one_to_one, mode.bidirectional, mode.revertive];
    let request = flags.iter().fold(message.request as u8, |bits, &flag| bits << 1 | flag as u8);
    let bridged = if mode.one_to_one { message.path as u8 } else { 1 };
    [level << 5, APS_OPCODE, 0, 4, request, message.path as u8, bridged, 0, 0]
}

/// What is wrong with an APS frame that carries `message`, if anything.
pub(super) fn malformed(frame: &[u8], message: Message, mode: Mode, level: u8) -> Option<String> {
    let header = Header::parse(frame)?;
    let (pdu, expected) = (&frame[header.size()..], aps_pdu(message, mode, level));
    let group = Mac::new(0x0180_c200_0030 | u64::from(level));
    if header.destination.is_group() && header.destination != group {
        return Some(format!("its destination is {}, not {group}", header.destination));
    }
    let seen = &pdu[..pdu.len().min(expected.len())];
    (seen != expected).then(|| format!("its PDU is {seen:02x?}, not {expected:02x?}"))
}

/// Damages an OAM frame so that an end which heeds it in spite of the error goes visibly wrong:
/// the request of an APS frame becomes a lockout, or from a lockout a forced switch.
pub(super) fn damage(frame: &mut [u8]) {
    let start = Header::parse(frame).map_or(0, |header| header.size());
    if let [_, APS_OPCODE, _, _, request, signal, ..] = &mut frame[start..] {
        *signal = u8::from(*request >> 4 == Request::Lockout as u8);
        let wrong = if *signal == 1 { Request::ForcedSwitch } else { Request::Lockout };
        *request = (wrong as u8) << 4 | *request & 0xf;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MODE: Mode = Mode { one_to_one: true, bidirectional: true, revertive: false };

    fn frame(pdu: &[u8]) -> Vec<u8> {
        [&[0x01, 0x80, 0xc2, 0, 0, 0x33, 2, 0, 0, 0, 0, 1, 0x89, 0x02], pdu].concat()
    }

    #[test]
    fn a_signal_fail_has_the_bytes_of_rfc_7347() {
        let message = Request::SignalFail.on(Path::Protection);
        let mut bytes = frame(&[0x60, 39, 0, 4, 0xbe, 1, 1, 0, 0]);
        assert_eq!(Oam::parse(&bytes, 3), Some(Oam::Aps(message)));
        assert_eq!(Oam::parse(&bytes, 4), Some(Oam::Other));
        assert_eq!(malformed(&bytes, message, MODE, 3), None);
        assert!(malformed(&bytes, message, Mode { revertive: true, ..MODE }, 3).is_some());
        damage(&mut bytes);
        assert_eq!(Oam::parse(&bytes, 3), Some(Oam::Aps(Request::Lockout.on(Path::Working))));
    }

    proptest! {
        #[test]
        fn no_frame_upsets_the_parser(tail in proptest::collection::vec(0..48u8, 0..12), cut in 0..30usize) {
            let mut bytes = frame(&tail);
            bytes.truncate(cut);
            prop_assert_eq!(Oam::parse(&bytes, 0).is_some(), bytes.len() >= 14);
            damage(&mut bytes);
        }
    }
}
