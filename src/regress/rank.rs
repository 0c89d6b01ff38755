//! Finds few runs that have the coverage of all.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::Path;

use serde::Serialize;

use super::bins::{Bins, Layouts};
use super::entry::Entry;
use super::manifest::Manifest;
use super::{seed_list, store};
use crate::base::{Error, Result};
use crate::bench::RunSpec;

/// What ranking kept.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Ranking {
    /// How many runs are on the list.
    pub runs: usize,
    /// How many cycles they simulate.
    pub cycles: u64,
}

/// Bins and code coverage points, one bit each.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Set(Vec<u64>);

impl Set {
    fn insert(&mut self, item: usize) {
        self.0.resize(self.0.len().max(item / 64 + 1), 0);
        self.0[item / 64] |= 1 << (item % 64);
    }

    fn extend(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    /// How many of its items `other` lacks.
    fn beyond(&self, other: &Self) -> u32 {
        let theirs = other.0.iter().chain(std::iter::repeat(&0));
        self.0.iter().zip(theirs).map(|(ours, theirs)| (ours & !theirs).count_ones()).sum()
    }
}

struct Candidate {
    /// The cheaper of two runs wins, and then the earlier.
    cost: (u64, u64, u64),
    run: (String, RunSpec),
}

impl Candidate {
    fn of(entry: Entry) -> Self {
        Self {
            cost: (entry.outcome.cycles, entry.order, entry.key()),
            run: (entry.bench, entry.spec),
        }
    }
}

/// Writes to `list` the fewest passing runs that it can find in a results folder that hit every
/// bin and code coverage point that any did. Those that add most come first.
pub(crate) fn rank(folder: &Path, list: &Path) -> Result<Ranking> {
    let manifest = Manifest::load(folder)?
        .ok_or_else(|| Error::input(format!("there are no results in {}", folder.display())))?;
    // For each bench, the point that each counter adds to. Bins are numbered after all points.
    let (mut point_of, mut points) = (HashMap::<&str, HashMap<usize, usize>>::new(), 0);
    for bench in &manifest.benches {
        let all = bench.code.iter().flat_map(|code| code.points());
        for (_, point) in all.filter(|(_, point)| point.excluded.is_none()) {
            let counters = point.counters.iter().map(|&counter| (counter, points));
            point_of.entry(&bench.label).or_default().extend(counters);
            points += 1;
        }
    }
    let (mut bins, mut best) = (Bins::default(), HashMap::<Set, Candidate>::new());
    store::each_run(folder, &manifest, &mut Layouts::new(), |entry, layouts| {
        bins.add(&entry, layouts);
        let (mut set, point_of) = (Set::default(), point_of.get(&*entry.bench));
        let code = entry.code.nonzero().filter_map(|(at, _)| point_of?.get(&at).copied());
        let goal = bins.hit_by(&entry).filter(|&(bin, _)| !bins.excluded[bin]);
        code.chain(goal.map(|(bin, _)| points + bin)).for_each(|item| set.insert(item));
        let candidate = Candidate::of(entry);
        if best.get(&set).is_none_or(|known| candidate.cost < known.cost) {
            best.insert(set, candidate);
        }
    })?;
    let mut candidates: Vec<(Set, Candidate)> = best.into_iter().collect();
    candidates.sort_by_key(|(_, candidate)| candidate.cost);
    let sets: Vec<&Set> = candidates.iter().map(|(set, _)| set).collect();
    let chosen: Vec<&Candidate> = cover(&sets).into_iter().map(|at| &candidates[at].1).collect();
    seed_list::write(list, &chosen.iter().map(|c| c.run.clone()).collect::<Vec<_>>())?;
    Ok(Ranking { runs: chosen.len(), cycles: chosen.iter().map(|c| c.cost.0).sum() })
}

/// Takes the set that adds most until none adds any, then drops those that the rest make needless.
fn cover(sets: &[&Set]) -> Vec<usize> {
    // A set's gain only falls, so an old figure is an upper bound.
    let mut queue: BinaryHeap<_> = (0..sets.len()).map(|at| (u32::MAX, Reverse(at))).collect();
    let (mut covered, mut chosen) = (Set::default(), Vec::new());
    while let Some((bound, Reverse(at))) = queue.pop() {
        match sets[at].beyond(&covered) {
            0 => {}
            gain if gain < bound => queue.push((gain, Reverse(at))),
            _ => {
                covered.extend(sets[at]);
                chosen.push(at);
            }
        }
    }
    for at in chosen.clone().into_iter().rev() {
        let mut rest = Set::default();
        chosen.iter().filter(|&&other| other != at).for_each(|&other| rest.extend(sets[other]));
        if sets[at].beyond(&rest) == 0 {
            chosen.retain(|&other| other != at);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_run_is_dropped_once_others_make_it_needless() {
        let sets = [&[0, 1, 2, 3][..], &[0, 1, 70], &[2, 3, 200], &[1]].map(|items| {
            let mut set = Set::default();
            items.iter().for_each(|&item| set.insert(item));
            set
        });
        assert_eq!(cover(&sets.each_ref()), [1, 2]);
    }
}
