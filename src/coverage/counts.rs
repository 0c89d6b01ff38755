//! Functional coverage as it is stored and merged.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The hits of one run, or of many merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoverageCounts {
    /// Point name, then bin name, then hits.
    pub points: BTreeMap<String, IndexMap<String, u64>>,
    /// Why each `point.bin` that is not part of the goal was taken out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub excluded: BTreeMap<String, String>,
}

/// A bin that is part of the goal and has no hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hole<'a> {
    /// The cover point's name.
    pub point: &'a str,
    /// The bin's name.
    pub bin: &'a str,
}

impl fmt::Display for Hole<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.point, self.bin)
    }
}

impl CoverageCounts {
    /// Adds the hits and exclusions of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (name, bins) in &other.points {
            let Some(ours) = self.points.get_mut(name) else {
                self.points.insert(name.clone(), bins.clone());
                continue;
            };
            for (bin, &hits) in bins {
                match ours.get_mut(bin) {
                    Some(total) => *total = total.saturating_add(hits),
                    None => drop(ours.insert(bin.clone(), hits)),
                }
            }
        }
        self.excluded.extend(other.excluded.clone());
    }

    /// Each bin that is part of the goal, with its hits.
    fn goal(&self) -> impl Iterator<Item = (Hole<'_>, u64)> {
        (self.points.iter())
            .flat_map(|(point, bins)| bins.iter().map(|(bin, &hits)| (Hole { point, bin }, hits)))
            .filter(|(bin, _)| {
                self.excluded.is_empty() || !self.excluded.contains_key(&bin.to_string())
            })
    }

    /// The bins of the goal that have no hit.
    pub fn holes(&self) -> impl Iterator<Item = Hole<'_>> {
        self.goal().filter(|&(_, hits)| hits == 0).map(|(bin, _)| bin)
    }

    /// How many bins the goal has.
    pub fn bins(&self) -> usize {
        self.goal().count()
    }

    /// The share of the goal's bins that have a hit, from 0 to 100. With no bins it is 0.
    pub fn percent(&self) -> f64 {
        let bins = self.bins();
        100.0 * (bins - self.holes().count()) as f64 / bins.max(1) as f64
    }
}
