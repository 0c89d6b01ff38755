//! Bit vectors of any width. The functions work on little-endian slices of 64-bit words, which is
//! how pins, items and expressions hold values in a cycle.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smallvec::{SmallVec, smallvec};

use super::{Error, Result};

/// The widest value that Pinwright handles.
pub(crate) const MAX_WIDTH: u32 = 1 << 16;

/// How many words hold `width` bits.
#[inline]
pub(crate) const fn words_for(width: u32) -> usize {
    (width as usize + 63) >> 6
}

/// A word with its low `width` bits set; all of them from 64 up.
#[inline]
pub(crate) const fn mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// Up to 64 bits of `words`, starting at bit `lsb`. Bits past the end read as zero.
#[inline]
pub(crate) fn extract(words: &[u64], lsb: u32, width: u32) -> u64 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let index = (lsb / 64) as usize;
    ((word(index + 1) << 64 | word(index)) >> (lsb % 64)) as u64 & mask(width)
}

/// Replaces up to 64 bits of `words`, starting at bit `lsb`. Bits past the end are dropped.
#[inline]
pub(crate) fn insert(words: &mut [u64], lsb: u32, width: u32, value: u64) {
    let hole = u128::from(mask(width)) << (lsb % 64);
    let value = (u128::from(value) << (lsb % 64)) & hole;
    for (word, shift) in words.iter_mut().skip((lsb / 64) as usize).zip([0, 64]) {
        *word = *word & !((hole >> shift) as u64) | (value >> shift) as u64;
    }
}

/// Sets the low `count` bits of `words` and clears the rest.
#[inline]
pub(crate) fn low_ones(count: usize, words: &mut [u64]) {
    for (index, word) in words.iter_mut().enumerate() {
        *word = mask(count.saturating_sub(64 * index).min(64) as u32);
    }
}

/// Copies `width` bits between any two bit positions.
pub(crate) fn copy(to: &mut [u64], to_lsb: u32, from: &[u64], from_lsb: u32, width: u32) {
    for done in (0..width).step_by(64) {
        let count = (width - done).min(64);
        insert(to, to_lsb + done, count, extract(from, from_lsb + done, count));
    }
}

/// An unsigned value with a width. Two are equal when their values are, whatever their widths.
///
/// ```
/// use pinwright::base::Bits;
/// let value: Bits = "72'h80_0000_0000_0000_0001".parse()?;
/// assert_eq!((value.width(), value.words()), (72, &[1, 0x80][..]));
/// # Ok::<(), pinwright::base::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Bits {
    width: u32,
    words: SmallVec<[u64; 2]>,
}

impl Bits {
    /// Zero, `width` bits wide.
    pub fn zero(width: u32) -> Self {
        Self { width, words: smallvec![0; words_for(width)] }
    }

    /// The low `width` bits of `words`, extended with zeros if need be.
    pub fn from_words(width: u32, words: &[u64]) -> Self {
        let mut bits = Self::zero(width);
        copy(&mut bits.words, 0, words, 0, width);
        bits
    }

    /// Little-endian bytes as a vector of eight bits each.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut bits = Self::zero(bytes.len() as u32 * 8);
        for (index, &byte) in bytes.iter().enumerate() {
            insert(&mut bits.words, index as u32 * 8, 8, byte.into());
        }
        bits
    }

    /// The declared width.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The fewest bits that hold the value.
    pub fn significant_width(&self) -> u32 {
        let top = self.words.iter().rposition(|&word| word != 0);
        top.map_or(0, |index| (index as u32 + 1) * 64 - self.words[index].leading_zeros())
    }

    /// The value, least significant word first.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The low 64 bits.
    pub fn low(&self) -> u64 {
        extract(&self.words, 0, 64)
    }

    /// `width` bits starting at `lsb`.
    pub fn slice(&self, lsb: u32, width: u32) -> Self {
        let mut bits = Self::zero(width);
        copy(&mut bits.words, 0, &self.words, lsb, width);
        bits
    }

    /// The same value at the width of `name`, or an error that names it if the value is too wide.
    pub fn fit(&self, name: &str, width: u32) -> Result<Self> {
        let needed = self.significant_width();
        if needed > width {
            let message = format!("{self} needs {needed} bits, but `{name}` has {width}");
            return Err(Error::input(message));
        }
        Ok(self.slice(0, width))
    }

    fn significant_words(&self) -> &[u64] {
        &self.words[..words_for(self.significant_width())]
    }

    fn from_digits(digits: &str, radix: u32) -> Option<Self> {
        let mut words: SmallVec<[u64; 2]> = smallvec![];
        for digit in digits.chars().filter(|&c| c != '_') {
            let mut carry = u128::from(digit.to_digit(radix)?);
            for word in &mut words {
                carry += u128::from(*word) * u128::from(radix);
                (*word, carry) = (carry as u64, carry >> 64);
            }
            if carry != 0 || words.is_empty() {
                words.push(carry as u64);
            }
            if words.len() > words_for(MAX_WIDTH) {
                return None;
            }
        }
        (!words.is_empty()).then(|| Self { width: words.len() as u32 * 64, words })
    }
}

impl PartialEq for Bits {
    fn eq(&self, other: &Self) -> bool {
        self.significant_words() == other.significant_words()
    }
}

impl Eq for Bits {}

macro_rules! from_unsigned {
    ($($kind:ty: $width:expr),*) => {$(
        impl From<$kind> for Bits {
            fn from(value: $kind) -> Self {
                let value = value as u128;
                Self::from_words($width, &[value as u64, (value >> 64) as u64])
            }
        }
    )*};
}
from_unsigned!(bool: 1, u8: 8, u16: 16, u32: 32, u64: 64, usize: 64, u128: 128);

impl From<&Bits> for Bits {
    fn from(value: &Bits) -> Self {
        value.clone()
    }
}

/// Takes `42`, `0x2a`, `0b101010`, `0o52` and SystemVerilog's `8'h2a`, with underscores.
impl FromStr for Bits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let (size, based) = match lower.split_once('\'') {
            Some((size, based)) => (size, Some(based)),
            None => ("", lower.strip_prefix('0').filter(|t| t.starts_with(['x', 'b', 'o']))),
        };
        let value = match based.map(|based| based.split_at_checked(1)) {
            None => Self::from_digits(&lower, 10),
            Some(Some(("h" | "x", digits))) => Self::from_digits(digits, 16),
            Some(Some(("d", digits))) => Self::from_digits(digits, 10),
            Some(Some(("o", digits))) => Self::from_digits(digits, 8),
            Some(Some(("b", digits))) => Self::from_digits(digits, 2),
            Some(_) => None,
        };
        let malformed = || {
            Error::input(format!("`{text}` is not a number of at most {MAX_WIDTH} bits"))
                .help("write it like 42, 0x2a, 0b101010 or 8'h2a")
        };
        let value = value.ok_or_else(malformed)?;
        if size.is_empty() {
            return Ok(value.slice(0, value.significant_width().max(1)));
        }
        let size = size.parse().ok().filter(|size| (1..=MAX_WIDTH).contains(size));
        value.fit(text, size.ok_or_else(malformed)?)
    }
}

/// Hexadecimal digits for the whole width; `#` adds `0x`.
impl fmt::LowerHex for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            f.write_str("0x")?;
        }
        let mut digits = (0..self.width.div_ceil(4).max(1)).rev();
        digits.try_for_each(|digit| write!(f, "{:x}", extract(&self.words, digit * 4, 4)))
    }
}

/// `0x` and the significant hexadecimal digits.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.slice(0, self.significant_width()))
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}'h{self:x}", self.width)
    }
}

impl Serialize for Bits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            untagged,
            expecting = "expected a number that is not negative, like 42 or \"8'h2a\""
        )]
        enum Written {
            Flag(bool),
            Number(u64),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Flag(flag) => Ok(flag.into()),
            Written::Number(number) => Ok(number.into()),
            Written::Text(text) => text.parse().map_err(|e: Error| de::Error::custom(e.message())),
        }
    }
}

impl JsonSchema for Bits {
    fn schema_name() -> Cow<'static, str> {
        "Bits".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A number, or a string such as \"0x2a\" or \"8'h2a\" for any width.",
            "type": ["integer", "string", "boolean"],
            "minimum": 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Draw;

    #[test]
    fn every_spelling_of_a_number_parses_to_it() {
        for seed in 0..500 {
            let mut draw = Draw::new(seed);
            let n = (u128::from(draw.word()) << 64 | u128::from(draw.word())) >> draw.below(128);
            let spellings = [
                format!("{n}"),
                format!("{n:#X}"),
                format!("{n:#b}"),
                format!("{n:#o}"),
                format!("128'd{n}"),
                format!("'H0_{n:x}"),
            ];
            for text in spellings {
                assert_eq!(text.parse::<Bits>().unwrap(), Bits::from(n), "{text}");
            }
            assert_eq!(Bits::from(n).to_string(), format!("{n:#x}"));
        }
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in ["", "0x", "-1", "4'h1f", "0'h0", "8'q1", "'", "'é", "0b2", "99999999'h0"] {
            assert!(text.parse::<Bits>().is_err(), "{text}");
        }
    }

    #[test]
    fn insert_and_extract_agree_with_wide_arithmetic() {
        for seed in 0..500 {
            let mut draw = Draw::new(seed);
            let (mut words, value) = ([draw.word(), draw.word()], draw.word());
            let (lsb, width) = (draw.below(65) as u32, draw.range(1, 64) as u32);
            let wide = |words: [u64; 2]| u128::from(words[1]) << 64 | u128::from(words[0]);
            let kept = wide(words) & !(u128::from(mask(width)) << lsb);
            insert(&mut words, lsb, width, value);
            assert_eq!(wide(words), kept | u128::from(value & mask(width)) << lsb);
            assert_eq!(extract(&words, lsb, width), value & mask(width));
        }
    }
}
