//! Ready-made sets of attributes, and what both functions need to read theirs.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Draw, Error, Result};

/// Values for the attributes that are mapped to the shaper. Each can be overridden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// The strictest requirement, on the heaviest traffic.
    #[default]
    Gold,
    /// Between the two.
    Silver,
    /// The loosest requirement.
    Bronze,
}

impl Preset {
    /// All three, best first.
    pub const ALL: [Self; 3] = [Self::Gold, Self::Silver, Self::Bronze];

    /// The attribute as given, or else this preset's entry of `table`.
    pub(super) fn or<T: Copy>(self, given: Option<T>, table: [T; 3]) -> T {
        given.unwrap_or(table[self as usize])
    }
}

/// One of the values that a setting lists, by seed.
pub(super) fn by_seed<T: Copy>(key: &str, values: &[T], draw: &mut Draw) -> Result<T> {
    draw.pick(values).copied().ok_or_else(|| Error::input("the list is empty").key(key))
}

/// Refuses the attribute `key` unless `holds`. `why` gives the cause and what to try.
pub(super) fn require(
    holds: bool,
    key: &str,
    why: impl FnOnce() -> (String, String),
) -> Result<()> {
    if holds {
        return Ok(());
    }
    let (cause, help) = why();
    Err(Error::input(cause).help(help).key(key))
}

/// Refuses an attribute that lies outside its range.
pub(super) fn within<T>(key: &str, value: T, least: T, most: T) -> Result<T>
where
    T: Copy + PartialOrd + std::fmt::Display,
{
    require((least..=most).contains(&value), key, || {
        (format!("`{key}` cannot be {value}"), format!("use {least} to {most}"))
    })?;
    Ok(value)
}
