//! What is kept of every run: one line, with its coverage as bare numbers.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::mem::take;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::base::{Digest, KnobInfo};
use crate::bench::{RunRecord, RunSpec};
use crate::vip::Outcome;

/// A line of a journal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Layout(Layout),
    Run(Box<Entry>),
}

/// The names that go with the numbers of a run. It comes before the first run that uses it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Layout {
    pub id: u64,
    /// Each cover point with its bins.
    pub points: Vec<(String, Vec<String>)>,
    pub excluded: BTreeMap<String, String>,
    pub knobs: Vec<KnobInfo>,
}

impl Layout {
    /// Tells the layouts of records apart without copying their names.
    pub fn id_of(record: &RunRecord) -> u64 {
        let (coverage, mut hash) = (&record.outcome.coverage, Stable::default());
        for (point, bins) in &coverage.points {
            (point, bins.len()).hash(&mut hash);
            bins.keys().for_each(|bin| bin.hash(&mut hash));
        }
        coverage.excluded.hash(&mut hash);
        record.knobs.iter().for_each(|knob| (&knob.name, &knob.options).hash(&mut hash));
        hash.finish()
    }

    pub fn of(record: &RunRecord) -> Self {
        let coverage = &record.outcome.coverage;
        let points = coverage.points.iter();
        Self {
            id: Self::id_of(record),
            points: points.map(|(p, bins)| (p.clone(), bins.keys().cloned().collect())).collect(),
            excluded: coverage.excluded.clone(),
            knobs: record.knobs.clone(),
        }
    }
}

/// A hasher that gives the same value in every process.
#[derive(Default)]
struct Stable(Digest);

impl Hasher for Stable {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.0.add(chunk.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    fn finish(&self) -> u64 {
        self.0.value()
    }
}

/// A run that has ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    /// The label of its bench.
    pub bench: String,
    /// Its place in the regression's plan.
    pub order: u64,
    pub spec: RunSpec,
    /// Without its coverage and the design's output.
    pub outcome: Outcome,
    /// Whether a cluster never finished it, so that it has no outcome.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    /// The name of its folder, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    pub microseconds: u64,
    /// A run that crashed has no layout.
    pub layout: Option<u64>,
    /// The hits of the layout's bins, if it passed.
    pub hits: Counts,
    /// The model's code coverage counters, if it passed.
    #[serde(skip_serializing_if = "Counts::is_empty")]
    pub code: Counts,
}

impl Entry {
    pub fn of(bench: &str, order: u64, record: RunRecord) -> Self {
        let layout = Some(Layout::id_of(&record));
        let RunRecord { spec, mut outcome, .. } = record;
        let (coverage, code) = (take(&mut outcome.coverage), take(&mut outcome.code_counters));
        outcome.output.clear();
        let (hits, code) = match outcome.failure {
            Some(_) => Default::default(),
            None => (
                coverage.points.values().flat_map(|bins| bins.values().copied()).collect(),
                code.into_iter().map(u64::from).collect(),
            ),
        };
        Self {
            bench: bench.to_owned(),
            order,
            spec,
            outcome,
            layout,
            hits,
            code,
            ..Self::default()
        }
    }

    /// Notes its folder and how long it took. What only a folder's report shows is dropped.
    pub fn stored(mut self, folder: Option<&Path>, elapsed: Duration) -> Self {
        self.dir = folder.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        self.microseconds = elapsed.as_micros() as u64;
        if folder.is_none() {
            self.outcome.findings.notes.clear();
        }
        self
    }

    pub fn key(&self) -> u64 {
        key(&self.bench, &self.spec)
    }

    pub fn passed(&self) -> bool {
        !self.lost && self.outcome.failure.is_none()
    }
}

/// Identifies a run while the program lasts. It is not stored.
pub(super) fn key(bench: &str, spec: &RunSpec) -> u64 {
    let mut hash = Stable::default();
    (bench, serde_json::to_string(spec).unwrap_or_default()).hash(&mut hash);
    hash.finish()
}

/// A series of counts, stored as text in which `7*3` stands for `7 7 7`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Counts(Vec<(u64, u32)>);

impl Counts {
    /// The most counts that a stored series may stand for.
    const LONGEST: u64 = 1 << 26;

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The position and value of each count that is not zero.
    pub fn nonzero(&self) -> impl Iterator<Item = (usize, u64)> {
        let stretches = self.0.iter().scan(0, |end, &(count, times)| {
            *end += times as usize;
            Some((*end - times as usize..*end, count))
        });
        let stretches = stretches.filter(|&(_, count)| count > 0);
        stretches.flat_map(|(positions, count)| positions.map(move |at| (at, count)))
    }
}

impl FromIterator<u64> for Counts {
    fn from_iter<I: IntoIterator<Item = u64>>(counts: I) -> Self {
        let mut stretches: Vec<(u64, u32)> = Vec::new();
        for count in counts {
            match stretches.last_mut() {
                Some((last, times)) if *last == count => *times += 1,
                _ => stretches.push((count, 1)),
            }
        }
        Self(stretches)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (count, times)) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_char(' ')?;
            }
            if *times == 1 { write!(f, "{count}") } else { write!(f, "{count}*{times}") }?;
        }
        Ok(())
    }
}

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stretch = |word: &str| {
            let (count, times) = word.split_once('*').unwrap_or((word, "1"));
            Some((count.parse().ok()?, times.parse().ok()?))
        };
        let text = String::deserialize(deserializer)?;
        let stretches: Option<Vec<(u64, u32)>> =
            text.split_ascii_whitespace().map(stretch).collect();
        let length =
            |stretches: &[(u64, u32)]| stretches.iter().map(|s| u64::from(s.1)).sum::<u64>();
        let stretches = stretches.filter(|stretches| length(stretches) <= Self::LONGEST);
        stretches.map(Self).ok_or_else(|| de::Error::custom("these are not counts"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn counts_survive_their_text(plain in prop::collection::vec(0..3u64, 0..40)) {
            let text = serde_json::to_string(&plain.iter().copied().collect::<Counts>()).unwrap();
            let read: Counts = serde_json::from_str(&text).unwrap();
            prop_assert!(read.nonzero().eq(plain.into_iter().enumerate().filter(|c| c.1 > 0)));
        }
    }

    #[test]
    fn an_absurd_series_is_refused() {
        assert!(serde_json::from_str::<Counts>("\"1*4000000000\"").is_err());
    }
}
