//! A number in a user's file: an integer, or an expression in a string.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Error, Expr, Symbol};

/// A whole number as a file gives it: `16`, `"0x10"` or `"PORTS * 4"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Number {
    /// An integer.
    Literal(u64),
    /// The text of an expression over the design's parameters.
    Expression(String),
}

impl Number {
    /// The number as an expression, whose names `resolve` explains.
    pub(crate) fn compile(
        &self,
        resolve: &dyn Fn(&str) -> Result<Symbol, Error>,
    ) -> Result<Expr, Error> {
        match self {
            Self::Literal(value) => Ok(i128::from(*value).into()),
            Self::Expression(text) => Expr::compile(text, resolve),
        }
    }

    /// The value, where the names are those of `parameters`.
    pub fn value(&self, parameters: &[(String, i128)]) -> Result<u64, Error> {
        let resolve = |name: &str| match parameters.iter().find(|(known, _)| known == name) {
            Some(&(_, value)) => Ok(Symbol::Constant(value)),
            None => Err(Error::unknown("parameter", name, parameters.iter().map(|(n, _)| n))),
        };
        let value = self.compile(&resolve)?.constant();
        let value = value.ok_or_else(|| Error::input(format!("`{self}` divides by zero")))?;
        u64::try_from(value)
            .map_err(|_| Error::input(format!("`{self}` is {value}, outside 0 to 2**64 - 1")))
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self::Literal(value)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(value) => value.fmt(f),
            Self::Expression(text) => text.fmt(f),
        }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // TOML has no integer past the signed range.
        match self {
            Self::Literal(value) if i64::try_from(*value).is_ok() => value.serialize(serializer),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number from 0 up, or an expression in quotes")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Number, E> {
                Ok(value.into())
            }

            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Number, E> {
                u64::try_from(value)
                    .map(Number::Literal)
                    .map_err(|_| E::invalid_value(de::Unexpected::Signed(value), &self))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
                Ok(Number::Expression(text.to_owned()))
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl JsonSchema for Number {
    fn schema_name() -> Cow<'static, str> {
        "Number".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A whole number, or an expression such as \"0x40 + 4 * PORTS\".",
            "type": ["integer", "string"],
            "minimum": 0,
        })
    }
}
