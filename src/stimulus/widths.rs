//! Named widths whose order matters, and the guard against tools that sort keys.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::base::{Error, Result};

/// Names and widths, most significant first: a table, or a list of `[name, width]`.
#[derive(Clone, Debug, Default)]
pub struct Widths(pub(super) Vec<(String, u32)>);

// Written out because an untagged enum would lose the place and the cause of an error.
impl<'de> Deserialize<'de> for Widths {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Vec<(String, u32)>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table of widths, or a list of [name, width]")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                IndexMap::<String, u32>::deserialize(MapAccessDeserializer::new(table))
                    .map(Vec::from_iter)
            }
        }

        deserializer.deserialize_any(Visitor).map(Self)
    }
}

impl JsonSchema for Widths {
    fn schema_name() -> Cow<'static, str> {
        "Widths".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            generator.subschema_for::<IndexMap<String, u32>>(),
            generator.subschema_for::<Vec<(String, u32)>>(),
        ]})
    }
}

/// Refuses a configuration that takes a layout from the order of its keys, if every object in it
/// is sorted. People do not write so (`entry` before `fields`), but `jq -S` and many libraries do.
pub(super) fn refuse_sorted(config: &Value) -> Result<()> {
    let is_ordered = |widths: &Value| widths.as_object().is_some_and(|names| names.len() > 1);
    let found = is_ordered(&config["fields"]).then(|| "fields".to_owned()).or_else(|| {
        let entries = config["entry"].as_array()?.iter().enumerate();
        let mut fields = entries.flat_map(|(at, entry)| {
            entry["fields"].as_object().into_iter().flatten().map(move |field| (at, field))
        });
        let (at, (name, _)) = fields.find(|(_, (_, rule))| is_ordered(&rule["sub_fields"]))?;
        Some(format!("entry.{at}.fields.{name}.sub_fields"))
    });
    match found {
        Some(key) if is_sorted(config) => Err(Error::input(
            "all keys in this file are sorted, so the order of these bits is lost",
        )
        .help(r#"list them, most significant first: [["port", 2], ["length", 11]]"#)
        .key(key)),
        _ => Ok(()),
    }
}

fn is_sorted(value: &Value) -> bool {
    match value {
        Value::Object(object) => {
            let keys = object.keys();
            (keys.clone().is_sorted() || keys.is_sorted_by_key(|key| key.to_lowercase()))
                && object.values().all(is_sorted)
        }
        Value::Array(list) => list.iter().all(is_sorted),
        _ => true,
    }
}
