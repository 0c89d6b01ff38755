//! The generator's configuration, as JSON or TOML gives it.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, de};

use super::widths::{Widths, refuse_sorted};
use crate::base::{Number, OneOrMany, Result, Source};

/// What the stimulus generator writes: the layout of a vector, and entries that each make some.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StimulusConfig {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The version of this format, which is 1.
    pub version: Option<u32>,
    /// The seed, unless the command line or the run gives one. The default is 1.
    pub seed: Option<u64>,
    /// The widths of the ready-made AXI layout, which is used unless `fields` is given.
    pub axi: Option<AxiWidths>,
    /// A layout of your own: the width in bits of each field, most significant first.
    pub fields: Widths,
    /// Which of your own fields form an address.
    pub addressing: Option<Addressing>,
    /// The entries, which make their vectors one after another.
    pub entry: Vec<Entry>,
}

impl StimulusConfig {
    /// Reads JSON if the text starts with a brace, and otherwise TOML.
    pub fn parse(source: &Source) -> Result<Self> {
        if !source.is_json() {
            return source.parse_toml();
        }
        let config = source.parse_json()?;
        refuse_sorted(&source.parse_json()?).map_err(|error| source.locate(error))?;
        Ok(config)
    }
}

/// The widths of an AXI bus, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AxiWidths {
    /// From 1 to 64; 32 by default.
    pub address_width: u32,
    /// A power of two from 8 to 1024; 32 by default.
    pub data_width: u32,
    /// From 0 to 64; 4 by default.
    pub id_width: u32,
}

impl Default for AxiWidths {
    fn default() -> Self {
        Self { address_width: 32, data_width: 32, id_width: 4 }
    }
}

/// The names of the fields that play the parts of AXI's address, size and length.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Addressing {
    /// The byte address.
    pub address: String,
    /// The base-2 logarithm of the bytes in a beat.
    pub size: String,
    /// The number of beats less one.
    pub length: Option<String>,
}

/// A run of vectors under one set of constraints.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Entry {
    /// How many vectors: a number, or a range to draw it from. The default is 1.
    pub count: Option<OneOrMany<Number>>,
    /// When they launch. By default each follows the one before as soon as it can.
    pub time: Launch,
    /// How many operations each vector expands to; 1 by default.
    pub sub_vectors: Option<u32>,
    /// The fields that are drawn once for all the sub-vectors of a vector.
    pub shared: Vec<String>,
    /// Whether the sub-vectors of each vector are put in a random order.
    pub shuffle: bool,
    /// Whether an address keeps the low bits that its size would clear.
    pub unaligned: bool,
    /// The constraint on each field. One that has none takes its default.
    pub fields: IndexMap<String, Constraint>,
}

/// Launch times, in clock cycles from the end of reset.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Launch {
    /// The time of the entry's first vector, or a list with the time of each.
    pub at: Option<OneOrMany<Number>>,
    /// The cycles from one launch to the next.
    pub interval: Option<Number>,
    /// The same, drawn from a range each time.
    pub gap: Option<[Number; 2]>,
}

/// How a field gets its value. Exactly one of `random`, `values`, `weighted`, `bounds` and `fixed`
/// is given. Any number may be an expression over other fields, `index` and `sub`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Distribution {
    /// Uniform over `[low, high]`, or over a list of such ranges.
    pub random: Option<Vec<OneOrMany<Number>>>,
    /// Uniform over these values.
    pub values: Option<Vec<Number>>,
    /// One of these choices, by weight.
    pub weighted: Option<Vec<Weighted>>,
    /// Sub-field m is drawn between entries 2m and 2m+1.
    pub bounds: Option<Vec<Number>>,
    /// The width of each sub-field that `bounds` speaks of, most significant first.
    pub sub_fields: Widths,
    /// A value, or a range that it is drawn from once. An address then advances from this base.
    pub fixed: Option<OneOrMany<Number>>,
    /// What a `fixed` field advances by after each operation.
    pub step: Option<Number>,
}

/// One choice of a weighted field. Exactly one of `value`, `range` and `bounds` is given.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Weighted {
    /// The share of the draws that the whole choice gets.
    pub weight: Number,
    /// A single value.
    pub value: Option<Number>,
    /// Uniform over `[low, high]`.
    pub range: Option<[Number; 2]>,
    /// Sub-field m is drawn between entries 2m and 2m+1.
    pub bounds: Option<Vec<Number>>,
}

/// How a field's values are drawn, as a file states it. See `docs/stimulus.md`.
#[derive(Clone, Debug)]
pub struct Constraint(pub(crate) Distribution);

// Written out because an untagged enum would lose the place and the cause of an error.
impl<'de> Deserialize<'de> for Constraint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        fn single(value: Number) -> Distribution {
            Distribution { values: Some(vec![value]), ..Default::default() }
        }

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Distribution;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number from 0 up, an expression, [low, high] or a table")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Distribution, E> {
                Ok(single(value.into()))
            }

            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Distribution, E> {
                Number::deserialize(de::value::I64Deserializer::new(value)).map(single)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Distribution, E> {
                Ok(single(Number::Expression(text.to_owned())))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Distribution, A::Error> {
                let random = Some(Vec::deserialize(SeqAccessDeserializer::new(list))?);
                Ok(Distribution { random, ..Default::default() })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Distribution, A::Error> {
                Distribution::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_any(Visitor).map(Self)
    }
}

impl JsonSchema for Constraint {
    fn schema_name() -> Cow<'static, str> {
        "Constraint".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            generator.subschema_for::<Number>(),
            generator.subschema_for::<Vec<OneOrMany<Number>>>(),
            generator.subschema_for::<Distribution>(),
        ]})
    }
}
