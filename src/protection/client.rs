//! Client frames: how they are made, recognised and compared.

use std::collections::VecDeque;

use super::frer::{RTAG_BYTES, sequence_number};
use super::{Offer, Packet, Percent};
use crate::ethernet::{Header, Mac, Tag, describe, field_diff};
use crate::vip::Comparer;

const CLIENT_TYPE: u16 = crate::ethernet::Packet::ETHER_TYPE;
const STATION: u64 = 0x0200_0000_0a00;
const VLAN: u16 = 100;

/// The frame numbered `id` of a direction. Its payload starts with that number.
pub(super) fn build(
    offer: &Offer,
    direction: usize,
    id: u64,
    vlan: &[bool],
    priority: u8,
) -> Vec<u8> {
    let mut draw = offer.draw.clone();
    let tagged = draw.pick(vlan).copied().unwrap_or_default();
    let header = Header {
        destination: Mac::new(STATION + 1 - direction as u64),
        source: Mac::new(STATION + direction as u64),
        tag: tagged.then_some(Tag::new(priority, VLAN)),
        ether_type: CLIENT_TYPE,
    };
    let mut frame = Vec::with_capacity(offer.length + RTAG_BYTES);
    header.write(&mut frame);
    frame.extend((id as u32).to_be_bytes());
    let start = frame.len();
    frame.resize(offer.length, 0);
    draw.fill_bytes(&mut frame[start..]);
    frame
}

/// The number in a client frame, with or without an R-TAG.
pub(super) fn id_of(frame: &[u8]) -> Option<u64> {
    let start = Header::parse(frame)?.size() + sequence_number(frame).map_or(0, |_| RTAG_BYTES);
    let [high, low, id @ ..] = *frame.get(start - 2..)?.first_chunk::<6>()?;
    (u16::from_be_bytes([high, low]) == CLIENT_TYPE).then_some(u32::from_be_bytes(id).into())
}

/// A frame as a link carries it. An R-TAG costs nothing, as the main shaper has not paid for it.
pub(super) fn packet(frame: &[u8]) -> Packet {
    let cost = frame.len() - sequence_number(frame).map_or(0, |_| RTAG_BYTES);
    Packet { bytes: frame.to_vec(), id: id_of(frame), cost, errored: false }
}

/// A frame on one line.
pub(super) fn summary(frame: &[u8]) -> String {
    let id = id_of(frame).map_or(String::new(), |id| format!("frame {id}: "));
    let number = sequence_number(frame).map_or(String::new(), |n| format!(", sequence number {n}"));
    format!("{id}{}{number}", describe(frame, false))
}

/// A frame that the design must, or may, put out.
pub(super) struct Expected {
    pub bytes: Vec<u8>,
    pub optional: bool,
}

impl From<Vec<u8>> for Expected {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, optional: false }
    }
}

/// Compares frames byte by byte. It holds the names of the first keys; see [`own_key`] for others.
pub(super) struct SameBytes(pub Vec<String>);

/// The scoreboard key of a frame that need not keep its order among others.
pub(super) fn own_key(id: Option<u64>, direction: usize) -> u64 {
    id.map_or(u64::MAX, |id| (id + (1 << 32)) * 2 + direction as u64)
}

impl Comparer for SameBytes {
    type Expected = Expected;
    type Actual = [u8];

    fn matches(&self, expected: &Expected, actual: &[u8]) -> bool {
        expected.bytes == actual
    }

    fn is_optional(&self, expected: &Expected) -> bool {
        expected.optional
    }

    fn describe_expected(&self, expected: &Expected) -> String {
        summary(&expected.bytes)
    }

    fn describe_actual(&self, actual: &[u8]) -> String {
        summary(actual)
    }

    fn differences(&self, expected: &Expected, actual: &[u8]) -> String {
        field_diff(&expected.bytes, actual, false)
    }

    fn describe_key(&self, key: u64) -> String {
        usize::try_from(key).ok().and_then(|key| self.0.get(key)).cloned().unwrap_or_default()
    }
}

/// More frames than this are never under way at once.
const REMEMBERED: usize = 1 << 16;

/// What became of the frames of one direction. `T` is what a checker notes about a recent one.
#[derive(Default)]
pub(super) struct Ledger<T> {
    /// Whether each has been delivered, and its note.
    recent: VecDeque<(bool, T)>,
    pub offered: u64,
    pub delivered: u64,
    pub duplicates: u64,
}

impl<T> Ledger<T> {
    /// Enters the next frame.
    pub fn offer(&mut self, note: T) {
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back((false, note));
        self.offered += 1;
    }

    fn entry(&mut self, id: Option<u64>) -> Option<&mut (bool, T)> {
        let position = id?.checked_sub(self.offered - self.recent.len() as u64)?;
        self.recent.get_mut(position as usize)
    }

    pub fn note(&mut self, id: Option<u64>) -> Option<&mut T> {
        self.entry(id).map(|entry| &mut entry.1)
    }

    pub fn deliver(&mut self, id: Option<u64>) {
        match self.entry(id).map(|entry| std::mem::replace(&mut entry.0, true)) {
            Some(true) => self.duplicates += 1,
            Some(false) => self.delivered += 1,
            None => {}
        }
    }
}

/// The frames lost of those offered.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub lost: u64,
    pub offered: u64,
}

impl Loss {
    pub fn of<T>(ledgers: &[Ledger<T>]) -> Self {
        let lost = ledgers.iter().map(|ledger| ledger.offered - ledger.delivered).sum();
        Self { lost, offered: ledgers.iter().map(|ledger| ledger.offered).sum() }
    }

    pub fn share(self) -> Percent {
        Percent::of(self.lost, self.offered)
    }
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} frames ({:.2}%)", self.lost, self.offered, self.share().0)
    }
}
