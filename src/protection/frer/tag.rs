//! The redundancy tag: type 0xF1C1, two reserved bytes and a sequence number, after any VLAN tag.

use crate::ethernet::Header;

const RTAG_TYPE: u16 = 0xf1c1;
/// The length of the tag.
pub const RTAG_BYTES: usize = 6;

/// Where the tag of a frame starts, or would.
fn position(frame: &[u8]) -> Option<usize> {
    Some(Header::parse(frame)?.size() - 2)
}

/// The sequence number of a frame, if it has an R-TAG.
pub fn sequence_number(frame: &[u8]) -> Option<u16> {
    let [high, low, _, _, number @ ..] = *frame[position(frame)?..].first_chunk::<RTAG_BYTES>()?;
    (u16::from_be_bytes([high, low]) == RTAG_TYPE).then_some(u16::from_be_bytes(number))
}

/// Gives a frame this sequence number in place of any that it has, or takes its tag out.
pub fn set_sequence_number(frame: &mut Vec<u8>, number: Option<u16>) {
    let Some(start) = position(frame) else { return };
    let old = if sequence_number(frame).is_some() { RTAG_BYTES } else { 0 };
    let words = number.into_iter().flat_map(|number| [RTAG_TYPE, 0, number]);
    frame.splice(start..start + old, words.flat_map(u16::to_be_bytes));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_follows_the_addresses_and_any_vlan_tag() {
        for vlan in [&[][..], &[0x81, 0, 0xe0, 7]] {
            let plain = [&[2; 12], vlan, &[0x88, 0xb5, 9, 9, 9, 9, 9]].concat();
            let mut frame = plain.clone();
            assert_eq!(sequence_number(&frame), None);
            set_sequence_number(&mut frame, Some(1));
            set_sequence_number(&mut frame, Some(0x1234));
            assert_eq!(frame[12 + vlan.len()..][..8], [0xf1, 0xc1, 0, 0, 0x12, 0x34, 0x88, 0xb5]);
            assert_eq!(sequence_number(&frame), Some(0x1234));
            set_sequence_number(&mut frame, None);
            assert_eq!(frame, plain);
        }
    }
}
