//! What the names of bins and knobs say about how to reach a hole.

use std::collections::{BTreeSet, HashMap};

use crate::base::KnobInfo;
use crate::regress::bins::Bins;

const NEIGHBOURS: usize = 12;

/// The position of a knob, and of one of its options.
pub(super) type Choice = (usize, usize);
type Choices = HashMap<String, Vec<Choice>>;

#[derive(Default)]
pub(super) struct Hints {
    /// For each bin, its point.
    point_of: Vec<usize>,
    points: Vec<Point>,
    by_name: HashMap<(String, String), usize>,
}

#[derive(Default)]
struct Point {
    bins: Vec<usize>,
    /// The names that its bins have in each place. A cross has several places.
    axes: Vec<BTreeSet<String>>,
    /// For each test that has been asked about, the options that go with each axis.
    choices: HashMap<usize, Vec<Choices>>,
}

impl Hints {
    /// Takes in the bins that are new.
    pub fn update(&mut self, bins: &Bins) {
        for (number, bin) in bins.names.iter().enumerate().skip(self.point_of.len()) {
            let name = (bin.bench.clone(), bin.point.clone());
            let index = *self.by_name.entry(name).or_insert(self.points.len());
            self.points.resize_with(self.by_name.len(), Point::default);
            self.point_of.push(index);
            let point = &mut self.points[index];
            point.bins.push(number);
            point.choices.clear();
            for (place, part) in bin.name.split(',').enumerate() {
                point.axes.resize_with(point.axes.len().max(place + 1), BTreeSet::new);
                point.axes[place].insert(part.to_owned());
            }
        }
    }

    /// The bins of a bin's point.
    pub fn siblings(&self, bin: usize) -> &[usize] {
        &self.points[self.point_of[bin]].bins
    }

    /// The options of a test's knobs that are named as the bin is, or as a part of it if it is of
    /// a cross. Of several knobs that have such an option, those most like the point count.
    pub fn options(
        &mut self,
        bin: usize,
        bins: &Bins,
        test: usize,
        knobs: &[KnobInfo],
    ) -> Vec<Choice> {
        let (name, point) = (&bins.names[bin], &mut self.points[self.point_of[bin]]);
        let by_axis = point.choices.entry(test).or_insert_with(|| {
            point.axes.iter().map(|axis| choices_for(&name.point, axis, knobs)).collect()
        });
        let parts = name.name.split(',').zip(by_axis.iter());
        parts.filter_map(|(part, choices)| choices.get(part)).flatten().copied().collect()
    }

    /// The bins with hits that are most like a hole, nearest first: those of its point that share most of its
    /// name, and of those the closest.
    pub fn neighbours(&self, hole: usize, bins: &Bins) -> Vec<usize> {
        let parts = |bin: usize| bins.names[bin].name.split(',');
        let mut near = self.siblings(hole).to_vec();
        near.retain(|&bin| bins.hits[bin] > 0);
        near.sort_by_cached_key(|&bin| {
            let unlike = parts(bin).zip(parts(hole)).filter(|(a, b)| a != b).count();
            (unlike, bin.abs_diff(hole), bins.hits[bin])
        });
        near.truncate(NEIGHBOURS);
        near
    }
}

/// For each name on one axis of a point, the options that have it.
fn choices_for(point: &str, axis: &BTreeSet<String>, knobs: &[KnobInfo]) -> Choices {
    let mut best: HashMap<String, (_, Vec<Choice>)> = HashMap::new();
    for (index, knob) in knobs.iter().enumerate() {
        let shared = (knob.options.iter().enumerate())
            .filter(|(_, (name, weight))| *weight > 0 && axis.contains(name));
        let words = knob.name.split(['.', '_']);
        let common = words.filter(|word| point.split(['.', '_']).any(|w| w == *word)).count();
        let likeness = (knob.name == point, shared.clone().count(), common);
        for (option, (name, _)) in shared.filter(|_| likeness.0 || 2 * likeness.1 >= axis.len()) {
            let known = best.entry(name.clone()).or_default();
            if likeness > known.0 {
                *known = (likeness, Vec::new());
            }
            known.1.extend((likeness == known.0).then_some((index, option)));
        }
    }
    best.into_iter().map(|(name, (_, choices))| (name, choices)).collect()
}
