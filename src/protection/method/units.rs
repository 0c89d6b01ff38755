//! Rates and shares, as users write them.

use std::fmt;
use std::ops::Mul;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Time, quantity};

/// A data rate, written like `"100 Mb/s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Rate(f64);

impl Rate {
    /// From megabits per second.
    pub const fn mbps(megabits: f64) -> Self {
        Self(megabits * 1e6)
    }

    /// In bits per second.
    pub const fn bits_per_second(self) -> f64 {
        self.0
    }

    /// The bytes that pass in `span`.
    #[inline]
    pub fn bytes_in(self, span: Time) -> f64 {
        self.0 / 8.0 * span.as_secs_f64()
    }

    /// How long `bytes` take to pass.
    #[inline]
    pub fn time_for(self, bytes: f64) -> Time {
        Time::from_secs_f64(bytes * 8.0 / self.0)
    }

    /// The rate halfway to `other`.
    #[must_use]
    pub fn midpoint(self, other: Self) -> Self {
        Self(self.0.midpoint(other.0))
    }
}

impl Mul<f64> for Rate {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl TryFrom<String> for Rate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const UNITS: [(&str, u64); 4] =
            [("bps", 1), ("kbps", 1_000), ("mbps", 1_000_000), ("gbps", 1_000_000_000)];
        // `MB/s` may mean bytes, so it is not taken as a spelling of `Mb/s`.
        let spelt = text.replace("bit/s", "bps").replace("b/s", "bps");
        quantity(&spelt, &UNITS).filter(|&rate| rate > 0.0).map(Self).ok_or_else(|| {
            format!("`{text}` is not a rate: write bits per second, like \"100 Mb/s\"")
        })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} Mb/s", (self.0 / 1e3).round() / 1e3))
    }
}

/// A share from 0 to 100%, written like `"2%"`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Percent(pub f64);

impl Percent {
    /// `part` as a share of `whole`; zero if that is zero.
    pub fn of(part: u64, whole: u64) -> Self {
        Self(100.0 * part as f64 / whole.max(1) as f64)
    }

    /// As a number from 0 to 1.
    pub fn fraction(self) -> f64 {
        self.0 / 100.0
    }
}

impl TryFrom<String> for Percent {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
        (number.filter(|share| (0.0..=100.0).contains(share)).map(Self))
            .ok_or_else(|| format!("`{text}` is not a share from \"0%\" to \"100%\""))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}%", (self.0 * 1e4).round() / 1e4))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_read_in_bits_and_never_guessed() {
        let read = |text: &str| Rate::try_from(text.to_owned()).ok();
        for text in ["100 Mb/s", "100Mbps", "0.1 Gbit/s", "100_000 kb/s", "100 mb/s"] {
            assert_eq!(read(text), Some(Rate::mbps(100.0)), "{text}");
        }
        for text in ["100 MB/s", "100", "0 Mb/s", "-1 Mb/s", "fast"] {
            assert_eq!(read(text), None, "{text}");
        }
        assert_eq!(Rate::mbps(8.0).time_for(3.0), Time::us(3));
    }

    #[test]
    fn a_share_needs_its_sign() {
        let read = |text: &str| Percent::try_from(text.to_owned()).ok();
        assert_eq!(read("2.5 %"), Some(Percent(2.5)));
        assert_eq!([read("0.02"), read("101%"), read("nan%")], [None; 3]);
    }
}
