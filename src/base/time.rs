//! Simulated time and clock rates, as users write them.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// A point or a span of simulated time, in picoseconds. Written like `"10ns"` or `"3.3 ms"`.
///
/// Arithmetic saturates, at zero and at [`Time::NEVER`] (213 days).
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Time(u64);

const TIME_UNITS: [(&str, u64); 6] = [
    ("s", 1_000_000_000_000),
    ("ms", 1_000_000_000),
    ("us", 1_000_000),
    ("ns", 1_000),
    ("ps", 1),
    ("min", 60_000_000_000_000),
];

impl Time {
    /// The start of a run.
    pub const ZERO: Self = Self(0);
    /// Later than any event.
    pub const NEVER: Self = Self(u64::MAX);

    /// From picoseconds.
    pub const fn ps(count: u64) -> Self {
        Self(count)
    }

    /// From nanoseconds.
    pub const fn ns(count: u64) -> Self {
        Self(count.saturating_mul(1_000))
    }

    /// From microseconds.
    pub const fn us(count: u64) -> Self {
        Self(count.saturating_mul(1_000_000))
    }

    /// From milliseconds.
    pub const fn ms(count: u64) -> Self {
        Self(count.saturating_mul(1_000_000_000))
    }

    /// From seconds, to the nearest picosecond.
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self((seconds * 1e12).round() as u64)
    }

    /// In picoseconds.
    pub const fn as_ps(self) -> u64 {
        self.0
    }

    /// In seconds.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e12
    }
}

/// Reads a number and a unit, in any letter case, as a multiple of the smallest unit.
pub(crate) fn quantity(text: &str, units: &[(&str, u64)]) -> Option<f64> {
    let text = text.to_lowercase().replace(['µ', 'μ'], "u").replace('_', "");
    let number = text.trim_end().trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].trim_end();
    let scale = units.iter().find(|(name, _)| *name == unit)?.1;
    let value = number.trim().parse::<f64>().ok()? * scale as f64;
    (0.0..=u64::MAX as f64).contains(&value).then_some(value)
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        quantity(text, &TIME_UNITS).map(|ps| Self(ps.round() as u64)).ok_or_else(|| {
            Error::input(format!(
                "`{text}` is not a time: write a number and ps, ns, us, ms, s or min, like \"10ns\""
            ))
        })
    }
}

/// Exact, in the largest unit that leaves a whole part.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, scale) = TIME_UNITS.into_iter().find(|u| self.0 >= u.1).unwrap_or(("ns", 1));
        let digits = scale.ilog10() as usize;
        let fraction = format!(".{:0digits$}", self.0 % scale);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        f.pad(&format!("{}{fraction} {unit}", self.0 / scale))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|error: Error| error.message().to_owned())
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

impl Add for Time {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Time {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Time {
    type Output = Self;

    #[inline]
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Div<u64> for Time {
    type Output = Self;

    #[inline]
    fn div(self, parts: u64) -> Self {
        Self(self.0 / parts)
    }
}

/// A clock rate, written like `"156.25 MHz"`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Frequency(f64);

impl Frequency {
    /// One cycle, to the nearest picosecond.
    pub fn period(self) -> Time {
        Time::from_secs_f64(1.0 / self.0)
    }
}

impl TryFrom<String> for Frequency {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let units = [("hz", 1), ("khz", 1_000), ("mhz", 1_000_000), ("ghz", 1_000_000_000)];
        quantity(&text, &units).filter(|&hertz| hertz > 0.0).map(Self).ok_or_else(|| {
            format!("`{text}` is not a frequency: write a number and Hz, kHz, MHz or GHz")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Draw;

    #[test]
    fn times_are_read_as_people_write_them() {
        for (text, ps) in
            [("10ns", 10_000), (" 3.3 MS ", 3_300_000_000), ("1_000µs", 1_000_000_000)]
        {
            assert_eq!(text.parse::<Time>().unwrap(), Time::ps(ps), "{text}");
        }
        for text in ["", "10", "ns", "-1ns", "1 parsec", "1e30s", "nan ns", "1€s"] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
        assert_eq!(Frequency::try_from("156.25MHz".to_owned()).unwrap().period(), Time::ps(6400));
    }

    #[test]
    fn a_printed_time_reads_back_the_same() {
        assert_eq!(Time::NEVER.to_string().parse::<Time>().unwrap(), Time::NEVER);
        for seed in 0..2000 {
            let mut draw = Draw::new(seed);
            let time = Time::ps(draw.word() >> draw.range(14, 63));
            assert_eq!(time.to_string().parse::<Time>().unwrap(), time);
        }
    }
}
