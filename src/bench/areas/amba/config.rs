//! The `[amba.NAME]` tables of a bench file.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::amba::{Answers, Limits, StreamLimits};
use crate::base::{Context, Error, Number, OneOrMany, Result};
use crate::vip::{Content, Preload};

/// What lies behind an AXI or APB interface that the bench manages or watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Check {
    /// Reads return what was written.
    Memory,
    /// The subordinate interfaces that have a `size`.
    Interconnect,
    /// Anything: data is not checked.
    Protocol,
}

/// An `[amba.NAME]` table, for the interface called NAME or all that the table NAME makes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct AmbaConfig {
    /// What lies behind it. By default a lone port is a memory, managers reach subordinates that
    /// have a `size`, and otherwise only the protocol is checked.
    pub check: Option<Check>,
    /// The name of the design's memory, or of the bench's, which interfaces share by giving the
    /// same one; by default the interface's own.
    pub memory: Option<String>,
    /// Its first address; 0 by default.
    pub base: Option<Number>,
    /// How many bytes it has. Subordinates that share this table follow each other.
    pub size: Option<Number>,
    /// From the first address of one such subordinate to that of the next; by default `size`.
    pub stride: Option<Number>,
    /// A subordinate sees addresses less its `base`.
    pub relative: bool,
    /// Bursts may be split or merged on the way to this subordinate.
    pub reshaped: bool,
    /// Traffic also goes where nothing is mapped, and must get an error there.
    pub errors_outside: bool,
    /// Mapped addresses may answer with an error.
    pub errors_inside: bool,
    /// The memory keeps its contents through a reset.
    pub survives_reset: bool,
    /// Every reset sets the memory, of at most 1 MiB, to 0.
    pub resets_to_zero: bool,
    /// The first contents of a subordinate's memory, or of the design's.
    pub preload: OneOrMany<Preload>,
    /// What a subordinate's memory must hold when the run ends.
    pub expect: Vec<Content>,
    /// PADDR counts words, not bytes.
    pub word_addresses: Option<bool>,
    /// Limits on random reads and writes, and on their coverage goal.
    pub traffic: Option<Limits>,
    /// Limits on a stream's random frames, and on their coverage goal.
    pub frames: Option<StreamLimits>,
    /// How the bench answers as a subordinate.
    pub answers: Option<AnswersConfig>,
}

/// How the bench answers as a subordinate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct AnswersConfig {
    /// `[LEAST, MOST]` cycles before a response; by default mostly none and sometimes many.
    pub latency: Option<[u32; 2]>,
    /// `[FIRST, LAST]` addresses, as the subordinate sees them, that get SLVERR.
    pub errors: Option<Vec<[Number; 2]>>,
    /// The share of other transactions that get SLVERR, from 0 to 1.
    pub error_rate: f64,
    /// Whether responses with different IDs overtake each other; true by default.
    pub reorder: Option<bool>,
    /// Whether the beats of reads with different IDs alternate; true by default.
    pub interleave: Option<bool>,
}

fn ordered<T: PartialOrd>(first: T, last: T) -> Result<RangeInclusive<T>> {
    if first <= last {
        Ok(first..=last)
    } else {
        Err(Error::input("the first number is above the second"))
    }
}

impl AnswersConfig {
    pub(super) fn answers(&self, parameters: &[(String, i128)]) -> Result<Answers> {
        if !(0.0..=1.0).contains(&self.error_rate) {
            return Err(
                Error::input(format!("{} is not from 0 to 1", self.error_rate)).key("error_rate")
            );
        }
        let range = |[first, last]: &[Number; 2]| {
            ordered(first.value(parameters)?, last.value(parameters)?)
        };
        let errors = self.errors.as_ref().map(|errors| errors.iter().map(range).collect());
        Ok(Answers {
            latency: self
                .latency
                .map(|[least, most]| ordered(least, most))
                .transpose()
                .key("latency")?,
            errors: errors.transpose().key("errors")?,
            error_rate: self.error_rate,
            reorder: self.reorder.unwrap_or(true),
            interleave: self.interleave.unwrap_or(true),
        })
    }
}

impl AmbaConfig {
    /// The addresses of the interface at `position` among those that follow each other. Without a
    /// `size` they end at `top`.
    pub(super) fn range(
        &self,
        position: u32,
        top: u64,
        parameters: &[(String, i128)],
    ) -> Result<RangeInclusive<u64>> {
        let value = |number: &Option<Number>, key| {
            number.as_ref().map(|n| n.value(parameters)).transpose().key(key)
        };
        let (base, size) = (value(&self.base, "base")?.unwrap_or(0), value(&self.size, "size")?);
        let Some(size) = size else {
            return ordered(base, top)
                .map_err(|_| Error::input(format!("the last address is {top:#x}")).key("base"));
        };
        let stride = value(&self.stride, "stride")?.unwrap_or(size);
        let range = || {
            let first = base.checked_add(stride.checked_mul(position.into())?)?;
            Some(first..=first.checked_add(size.checked_sub(1)?)?)
        };
        range()
            .ok_or_else(|| Error::input("the size is 0, or runs past the last address").key("size"))
    }

    /// The first key that is set although only another kind of interface than `kind` takes it.
    pub(super) fn stray_key(&self, kind: Kind) -> Option<(&'static str, &'static str)> {
        use Kind::*;
        const MANAGED: (&[Kind], &str) =
            (&[Manager, Monitor], "a port that the bench manages or watches");
        const ANSWERED: (&[Kind], &str) =
            (&[Subordinate], "a port where the bench is the subordinate");
        const MAPPED: (&[Kind], &str) = (&[Manager, Monitor, Subordinate], "a port with addresses");
        let keys = [
            ("check", self.check.is_some(), MANAGED),
            ("memory", self.memory.is_some(), MAPPED),
            ("errors_outside", self.errors_outside, MANAGED),
            ("errors_inside", self.errors_inside, MANAGED),
            ("survives_reset", self.survives_reset, MANAGED),
            ("resets_to_zero", self.resets_to_zero, MANAGED),
            ("expect", !self.expect.is_empty(), ANSWERED),
            ("stride", self.stride.is_some(), ANSWERED),
            ("relative", self.relative, ANSWERED),
            ("reshaped", self.reshaped, ANSWERED),
            ("answers", self.answers.is_some(), ANSWERED),
            ("base", self.base.is_some(), MAPPED),
            ("size", self.size.is_some(), MAPPED),
            ("preload", !self.preload.is_empty(), MAPPED),
            ("word_addresses", self.word_addresses.is_some(), MAPPED),
            ("traffic", self.traffic.is_some(), MAPPED),
            ("frames", self.frames.is_some(), (&[Stream], "a stream")),
        ];
        let stray = keys.into_iter().find(|(_, set, (kinds, _))| *set && !kinds.contains(&kind));
        stray.map(|(key, _, (_, owner))| (key, owner))
    }
}

/// The bench's part on an interface, as far as it decides which keys apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Manager,
    Subordinate,
    Monitor,
    Stream,
}
