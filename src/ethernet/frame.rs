//! Ethernet frames as bytes: addresses, tags, headers, padding and the frame check sequence.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::base::{Error, Result};

/// The length of the frame check sequence.
pub const FCS_BYTES: usize = 4;
/// The length of a VLAN tag.
pub const TAG_BYTES: usize = 4;
/// The shortest frame, without its FCS.
pub const MIN_BODY: usize = 60;
/// The longest untagged frame, without its FCS. A tag adds its own length.
pub const MAX_BODY: usize = 1514;

const VLAN_TYPE: u16 = 0x8100;
const ADDRESS_BYTES: usize = 12;

/// A 48-bit address. The first byte on the wire is bits 47:40.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mac(u64);

impl Mac {
    /// Every station.
    pub const BROADCAST: Self = Self::new(u64::MAX);
    /// The first of the 16 group addresses that a bridge never relays.
    pub const RESERVED: Self = Self(0x0180_c200_0000);
    /// The bit that makes an address a group address.
    pub const GROUP_BIT: u64 = 1 << 40;

    /// From the low 48 bits.
    pub const fn new(bits: u64) -> Self {
        Self(bits & 0xffff_ffff_ffff)
    }

    /// As a number.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Whether this is a multicast address or the broadcast address.
    pub const fn is_group(self) -> bool {
        self.0 & Self::GROUP_BIT != 0
    }

    /// Whether a station can have this address: neither a group nor all zeros.
    pub const fn is_station(self) -> bool {
        !self.is_group() && self.0 != 0
    }

    /// Whether this is one of 01:80:c2:00:00:00 to 01:80:c2:00:00:0f.
    pub const fn is_reserved(self) -> bool {
        self.0 & !0xf == Self::RESERVED.0
    }

    /// In wire order.
    pub const fn octets(self) -> [u8; 6] {
        let [_, _, octets @ ..] = self.0.to_be_bytes();
        octets
    }
}

impl fmt::Display for Mac {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.octets().map(|octet| format!("{octet:02x}")).join(":"))
    }
}

impl fmt::Debug for Mac {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Mac {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().replace([':', '-', '.'], "");
        let well_formed = digits.len() == 12 && digits.bytes().all(|d| d.is_ascii_hexdigit());
        u64::from_str_radix(&digits, 16).ok().filter(|_| well_formed).map(Self).ok_or_else(|| {
            Error::input(format!("`{text}` is not a MAC address like \"02:00:00:00:00:01\""))
        })
    }
}

/// The control information of a VLAN tag: priority, drop eligibility and VLAN ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag(pub u16);

impl Tag {
    /// A tag with this priority (0 to 7) and VLAN ID (0 to 4095).
    pub const fn new(priority: u8, vid: u16) -> Self {
        Self((priority as u16 & 7) << 13).with_vid(vid)
    }

    /// The VLAN ID. Zero means that the tag carries only a priority.
    pub const fn vid(self) -> u16 {
        self.0 & 0xfff
    }

    /// The priority code point.
    pub const fn priority(self) -> u8 {
        (self.0 >> 13) as u8
    }

    /// The same priority and drop eligibility in another VLAN.
    #[must_use]
    pub const fn with_vid(self, vid: u16) -> Self {
        Self(self.0 & 0xf000 | vid & 0xfff)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vid {} pcp {} dei {}", self.vid(), self.priority(), self.0 >> 12 & 1)
    }
}

/// What comes before a frame's payload.
///
/// ```
/// use pinwright::ethernet::{Header, Mac, Tag, has_good_fcs, seal};
///
/// let header = Header {
///     destination: Mac::BROADCAST,
///     source: "02:00:00:00:00:01".parse()?,
///     tag: Some(Tag::new(0, 100)),
///     ether_type: 0x88b5,
/// };
/// let mut frame = Vec::new();
/// header.write(&mut frame);
/// frame.extend(b"hello");
/// seal(&mut frame);
/// assert!(frame.len() == 64 && has_good_fcs(&frame));
/// assert_eq!(Header::parse(&frame), Some(header));
/// # Ok::<(), pinwright::base::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Whom the frame is for.
    pub destination: Mac,
    /// Who sent it.
    pub source: Mac,
    /// The outer customer VLAN tag (type 0x8100). Any other tag is payload.
    pub tag: Option<Tag>,
    /// The type that follows the tag.
    pub ether_type: u16,
}

impl Header {
    /// Reads the header of a frame, if the frame is long enough to have one.
    #[inline]
    pub fn parse(frame: &[u8]) -> Option<Self> {
        let word = |at: usize| Some(u64::from_be_bytes(*frame.get(at..)?.first_chunk()?));
        let (destination, rest) = (Mac(word(0)? >> 16), word(6)?);
        let (mut tag, mut ether_type) = (None, rest as u16);
        if ether_type == VLAN_TYPE {
            let tagged = word(10)?;
            (tag, ether_type) = (Some(Tag((tagged >> 16) as u16)), tagged as u16);
        }
        Some(Self { destination, source: Mac(rest >> 16), tag, ether_type })
    }

    /// Appends the header to `frame`.
    #[inline]
    pub fn write(&self, frame: &mut Vec<u8>) {
        frame.extend_from_slice(&self.destination.octets());
        frame.extend_from_slice(&self.source.octets());
        write_tag(self.tag, frame);
        frame.extend_from_slice(&self.ether_type.to_be_bytes());
    }

    /// Its length: 14 bytes, or 18 with a tag.
    #[inline]
    pub fn size(&self) -> usize {
        ADDRESS_BYTES + 2 + self.tag_size()
    }

    /// The longest that a frame with this header may be, without its FCS.
    #[inline]
    pub fn max_body(&self) -> usize {
        MAX_BODY + self.tag_size()
    }

    fn tag_size(&self) -> usize {
        if self.tag.is_some() { TAG_BYTES } else { 0 }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} > {}", self.source, self.destination)?;
        self.tag.iter().try_for_each(|tag| write!(f, ", {tag}"))?;
        write!(f, ", type {:#06x}", self.ether_type)
    }
}

#[inline]
fn write_tag(tag: Option<Tag>, frame: &mut Vec<u8>) {
    if let Some(Tag(control)) = tag {
        frame.extend_from_slice(&(u32::from(VLAN_TYPE) << 16 | u32::from(control)).to_be_bytes());
    }
}

/// The frame check sequence of these bytes. Its low byte goes first on the wire.
#[inline]
pub fn fcs(body: &[u8]) -> u32 {
    // Making a hasher asks what the processor can do, which costs as much as a short frame.
    static EMPTY: LazyLock<crc32fast::Hasher> = LazyLock::new(crc32fast::Hasher::new);
    let mut hasher = EMPTY.clone();
    hasher.update(body);
    hasher.finalize()
}

/// Whether a frame ends in the FCS of all that comes before.
#[inline]
pub fn has_good_fcs(frame: &[u8]) -> bool {
    frame.split_last_chunk().is_some_and(|(body, last)| fcs(body) == u32::from_le_bytes(*last))
}

/// Appends the FCS, and does not pad.
#[inline]
pub fn append_fcs(body: &mut Vec<u8>) {
    body.extend_from_slice(&fcs(body).to_le_bytes());
}

/// Pads a frame that has no FCS yet with zeros, up to the shortest length.
#[inline]
pub fn pad(body: &mut Vec<u8>) {
    body.resize(body.len().max(MIN_BODY), 0);
}

/// Pads a frame and appends its FCS.
#[inline]
pub fn seal(body: &mut Vec<u8>) {
    pad(body);
    append_fcs(body);
}

/// Makes `out` a padded copy of `body`, a frame without its FCS, with `tag` in the place of its
/// outer tag. `None` removes that tag.
pub fn retag(body: &[u8], tag: Option<Tag>, out: &mut Vec<u8>) {
    let old = Header::parse(body).map_or(0, |header| header.tag_size());
    let (addresses, rest) = body.split_at(ADDRESS_BYTES.min(body.len()));
    out.clear();
    out.extend_from_slice(addresses);
    write_tag(tag, out);
    out.extend_from_slice(&rest[old..]);
    pad(out);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_fcs_is_the_published_crc32() {
        assert_eq!(fcs(b"123456789"), 0xcbf4_3926);
        let mut frame = b"any frame".to_vec();
        seal(&mut frame);
        assert_eq!((frame.len(), fcs(&frame)), (64, 0x2144_df1c));
    }

    #[test]
    fn addresses_are_read_as_people_write_them() {
        for text in ["01:80:c2:00:00:0f", "01-80-C2-00-00-0F", " 0180.c200.000f"] {
            let mac: Mac = text.parse().unwrap();
            assert!(mac.is_reserved() && mac.is_group());
            assert_eq!(mac.to_string(), "01:80:c2:00:00:0f");
        }
        for text in ["", "01:80:c2:00:00", "+1:80:c2:00:00:0f", "01:80:c2:00:00:0g"] {
            assert!(text.parse::<Mac>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_tag_put_on_and_taken_off_leaves_the_padded_frame(
            mut body in prop::collection::vec(any::<u8>(), 56..200),
            control: u16,
        ) {
            body[12] = 0x08;
            let (mut tagged, mut untagged) = (Vec::new(), Vec::new());
            retag(&body, Some(Tag(control)), &mut tagged);
            prop_assert_eq!(Header::parse(&tagged).unwrap().tag, Some(Tag(control)));
            retag(&tagged, None, &mut untagged);
            pad(&mut body);
            prop_assert_eq!(untagged, body);
        }

        #[test]
        fn a_parsed_header_writes_the_same_bytes(
            mut bytes in prop::collection::vec(any::<u8>(), 0..24),
            tagged: bool,
        ) {
            if let (true, Some(ether_type)) = (tagged, bytes.get_mut(12..14)) {
                ether_type.copy_from_slice(&[0x81, 0]);
            }
            let mut written = Vec::new();
            match Header::parse(&bytes) {
                Some(header) => header.write(&mut written),
                None => prop_assert!(bytes.len() < 14 + 4 * usize::from(tagged)),
            }
            prop_assert!(bytes.starts_with(&written));
        }
    }
}
