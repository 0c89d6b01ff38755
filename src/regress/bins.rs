//! Numbers the bins of all runs, whatever layout each has.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use super::entry::{Entry, Layout};
use crate::coverage::{CoverageCounts, Share};

/// The layouts that have been seen, by their ids.
pub(super) type Layouts = HashMap<u64, Layout>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bin {
    pub bench: String,
    pub point: String,
    pub name: String,
}

/// Functional coverage as flat lists. A bin's number depends on the order of the runs.
#[derive(Default)]
pub(super) struct Bins {
    pub names: IndexSet<Bin>,
    pub hits: Vec<u64>,
    pub excluded: Vec<bool>,
    /// For each bench and layout, the numbers of its bins.
    numbers: BTreeMap<String, BTreeMap<u64, Vec<usize>>>,
}

impl Bins {
    /// Adds the hits of a run. The bins of one that failed join the goal with no hit.
    pub fn add(&mut self, entry: &Entry, layouts: &Layouts) {
        let Some(layout) = entry.layout.and_then(|id| layouts.get(&id)) else { return };
        if !self.numbers.get(&entry.bench).is_some_and(|known| known.contains_key(&layout.id)) {
            self.learn(&entry.bench, layout);
        }
        let numbers = &self.numbers[&entry.bench][&layout.id];
        for (at, hits) in entry.hits.nonzero().take_while(|&(at, _)| at < numbers.len()) {
            self.hits[numbers[at]] = self.hits[numbers[at]].saturating_add(hits);
        }
    }

    fn learn(&mut self, bench: &str, layout: &Layout) {
        let mut numbers = Vec::new();
        for (point, bins) in &layout.points {
            for name in bins {
                let bin = Bin { bench: bench.into(), point: point.clone(), name: name.clone() };
                let number = self.names.insert_full(bin).0;
                self.hits.resize(self.names.len(), 0);
                self.excluded.resize(self.names.len(), false);
                self.excluded[number] |= layout.excluded.contains_key(&format!("{point}.{name}"));
                numbers.push(number);
            }
        }
        self.numbers.entry(bench.to_owned()).or_default().insert(layout.id, numbers);
    }

    /// The numbers of the bins that an added run could have hit.
    pub fn within(&self, entry: &Entry) -> &[usize] {
        let numbers = || self.numbers.get(&entry.bench)?.get(&entry.layout?);
        numbers().map_or(&[], Vec::as_slice)
    }

    /// The number and the hits of each bin that an added run hit.
    pub fn hit_by(&self, entry: &Entry) -> impl Iterator<Item = (usize, u64)> {
        let numbers = self.within(entry);
        entry.hits.nonzero().map_while(|(at, hits)| Some((*numbers.get(at)?, hits)))
    }

    pub fn is_hole(&self, bin: usize) -> bool {
        self.hits[bin] == 0 && !self.excluded[bin]
    }

    pub fn share(&self) -> Share {
        let goal = self.hits.iter().zip(&self.excluded).filter(|(_, excluded)| !**excluded);
        goal.map(|(&hits, _)| Share { covered: u64::from(hits > 0), total: 1 }).sum()
    }

    /// The coverage of one bench, which does not depend on the order of the runs.
    pub fn counts(&self, bench: &str, layouts: &Layouts) -> CoverageCounts {
        let mut counts = CoverageCounts::default();
        for (id, numbers) in self.numbers.get(bench).into_iter().flatten() {
            for &number in numbers {
                let Bin { point, name, .. } = self.names[number].clone();
                counts.points.entry(point).or_default().insert(name, self.hits[number]);
            }
            counts.excluded.extend(layouts[id].excluded.clone());
        }
        counts
    }
}
