//! Text files that users write, and errors that point into them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, IntoDeserializer};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::{Error, Result};

/// A text file held in memory. Clones share the text.
#[derive(Clone, Debug)]
pub struct Source {
    path: Arc<Path>,
    text: Arc<str>,
    /// Dotted keys that errors use, each with those under which the file has that value.
    aliases: Arc<BTreeMap<String, String>>,
}

impl Source {
    /// The largest file that [`Source::read`] accepts.
    pub(crate) const MAX_BYTES: u64 = 64 << 20;

    /// Reads UTF-8 text, or UTF-16 if a byte-order mark says so.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(Self::MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::reading(path, cause))?;
        if bytes.len() as u64 > Self::MAX_BYTES {
            let limit = Self::MAX_BYTES >> 20;
            return Err(Error::reading(
                path,
                format!("it is larger than the limit of {limit} MiB"),
            ));
        }
        Ok(Self::new(path, &encoding_rs::UTF_8.decode(&bytes).0))
    }

    /// Text from memory that errors attribute to `path`.
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        Self { path: path.into().into(), text: text.into(), aliases: Arc::default() }
    }

    /// Where the text came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that relative paths in the file start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses the text as TOML. A misspelt key or value is an error with a suggestion.
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|cause: toml::de::Error| {
            explain(cause.message()).at(self, cause.span().unwrap_or_default())
        })
    }

    /// Parses the text as JSON. A misspelt key or value is an error with a suggestion.
    pub fn parse_json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text).map_err(|cause| {
            let (line, column, message) = (cause.line(), cause.column(), cause.to_string());
            let offset = self.offset(line, column);
            explain(message.trim_end_matches(&format!(" at line {line} column {column}")))
                .at(self, offset..offset + 1)
        })
    }

    /// Whether the text is JSON, which unlike TOML starts with a brace.
    pub(crate) fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    /// The byte offset of a line and a column, both counted from 1.
    pub(crate) fn offset(&self, line: usize, column: usize) -> usize {
        let lines_before = self.text.split_inclusive('\n').take(line.saturating_sub(1));
        lines_before.map(str::len).sum::<usize>() + column.saturating_sub(1)
    }

    /// Says that what errors place under the dotted keys `used` is under `written` in the file.
    pub(crate) fn alias(&mut self, used: &str, written: &str) {
        Arc::make_mut(&mut self.aliases).insert(used.to_owned(), written.to_owned());
    }

    fn written_keys(&self, keys: &[String]) -> Vec<String> {
        let alias = |length| Some((self.aliases.get(&keys[..length].join("."))?, &keys[length..]));
        match (1..=keys.len()).rev().find_map(alias) {
            Some((start, rest)) => {
                start.split('.').map(str::to_owned).chain(rest.to_vec()).collect()
            }
            None => keys.to_vec(),
        }
    }

    /// Points `error` at the innermost of its keys that this TOML or JSON file holds.
    pub fn locate(&self, error: Error) -> Error {
        if self.is_json() {
            let stop = (1..=error.keys().len()).rev().find_map(|depth| {
                let mut parser = serde_json::Deserializer::from_str(&self.text);
                let stop = StopAt(&error.keys()[..depth]).deserialize(&mut parser).err()?;
                stop.to_string().starts_with(StopAt::ARRIVED).then_some(stop)
            });
            let Some(stop) = stop else { return error };
            let offset = self.offset(stop.line(), stop.column());
            return error.at(self, offset..offset + 1);
        }
        let Ok(table) = DeTable::parse(&self.text) else { return error };
        let root = DeValue::Table(table.into_inner());
        let keys = self.written_keys(error.keys());
        let (mut value, mut span, mut keys) = (&root, None, &keys[..]);
        // A quoted key may itself hold dots, so it can stand for several of the error's keys.
        while let Some((used, inner)) = (1..=keys.len()).find_map(|used| {
            let key = keys[..used].join(".");
            let element = key.parse::<usize>().ok().and_then(|index| value.get(index));
            Some((used, value.get(key.as_str()).or(element)?))
        }) {
            (value, span, keys) = (inner.get_ref(), Some(inner.span()), &keys[used..]);
        }
        match span {
            Some(span) => error.at(self, span),
            None => error,
        }
    }
}

/// Follows keys into a JSON document and fails on arrival, as only an error carries a position.
struct StopAt<'a>(&'a [String]);

impl StopAt<'_> {
    const ARRIVED: &'static str = "arrived";
}

impl<'de> DeserializeSeed<'de> for StopAt<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        if self.0.is_empty() {
            return Err(de::Error::custom(Self::ARRIVED));
        }
        parser.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for StopAt<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while map.next_key::<String>()?.is_some_and(|key| key != self.0[0]) {
            map.next_value::<IgnoredAny>()?;
        }
        map.next_value_seed(StopAt(&self.0[1..]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        for _ in 0..self.0[0].parse::<u32>().map_err(de::Error::custom)? {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(StopAt(&self.0[1..])).map(drop)
    }
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into an error with a suggestion.
fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    match (what, quoted.next()) {
        (Some((_, what)), Some(name)) => {
            Error::input(format!("unknown {what} `{name}`")).suggest(name, quoted)
        }
        _ => Error::input(message),
    }
}

/// A setting that takes one value or a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum OneOrMany<T> {
    /// A list.
    Many(Vec<T>),
    /// A single value.
    One(T),
}

/// By hand, since an untagged enum would lose the place and the cause of an error in a value.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrManyVisitor(PhantomData))
    }
}

struct OneOrManyVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrManyVisitor<T> {
    type Value = OneOrMany<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("one value or a list of values")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(OneOrMany::Many)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
        T::deserialize(de::value::MapAccessDeserializer::new(table)).map(OneOrMany::One)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(OneOrMany::One)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Self::Value, E> {
        T::deserialize(flag.into_deserializer()).map(OneOrMany::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOrMany::One)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOrMany::One)
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(values) => values,
            Self::One(value) => std::slice::from_ref(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Clock {
        period: u32,
    }

    #[test]
    fn a_misspelt_key_gets_its_line_and_a_suggestion() {
        let toml = Source::new("a.toml", "\npreiod = 1\n").parse_toml::<Clock>();
        let json = Source::new("a.json", "{\n\"preiod\": 1}").parse_json::<Clock>();
        for (error, place) in [(toml, "a.toml:2"), (json, "a.json:2")] {
            let text = error.unwrap_err().to_string();
            assert!(text.contains(place) && text.contains("did you mean `period`?"), "{text}");
        }
    }

    #[test]
    fn keys_lead_to_the_innermost_value_present() {
        let source = Source::new("a.toml", "[a]\nx = 1\n\"b.c\" = [\n 1,\n 2,\n]\n");
        for (key, place) in [("a.b.c.1", "a.toml:5"), ("a.x.y", "a.toml:2"), ("a.z", "a.toml:1")] {
            let text = source.locate(Error::input("bad").key(key)).to_string();
            assert!(text.contains(place), "{key}: {text}");
        }
    }

    #[test]
    fn byte_order_marks_and_crlf_change_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let text = "\u{feff}period = 7\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let path = folder.path().join("a.toml");
            std::fs::write(&path, bytes).unwrap();
            assert_eq!(Source::read(&path).unwrap().parse_toml::<Clock>().unwrap().period, 7);
        }
    }
}
