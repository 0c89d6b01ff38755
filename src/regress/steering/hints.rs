//! What the names of bins and knobs say about how to reach a hole.

use std::collections::{BTreeSet, HashMap};

use crate::base::KnobInfo;
use crate::regress::bins::Bins;

/// The position of a knob, and of one of its options.
pub(super) type Choice = (usize, usize);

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
            for (place, part) in bin.name.split(',').enumerate() {
                point.axes.resize_with(point.axes.len().max(place + 1), BTreeSet::new);
                point.axes[place].insert(part.to_owned());
            }
        }
    }

    /// The options that are named as the bin is, or as a part of it if it is of a cross. Of
    /// several knobs that have such an option, those most like the point count.
    pub fn options(&self, bin: usize, bins: &Bins, knobs: &[KnobInfo]) -> Vec<Choice> {
        let (name, point) = (&bins.names[bin], &self.points[self.point_of[bin]]);
        let mut choices = Vec::new();
        for (part, axis) in name.name.split(',').zip(&point.axes) {
            let likeness = |(index, knob): (usize, &KnobInfo)| {
                let option = knob.options.iter().position(|o| o.0 == part && o.1 > 0)?;
                let shared = knob.options.iter().filter(|option| axis.contains(&option.0)).count();
                let words = knob.name.split(['.', '_']);
                let common =
                    words.filter(|w| name.point.split(['.', '_']).any(|p| p == *w)).count();
                let is_same = knob.name == name.point;
                (is_same || 2 * shared >= axis.len())
                    .then_some(((is_same, shared, common), (index, option)))
            };
            let found: Vec<_> = knobs.iter().enumerate().filter_map(likeness).collect();
            let most = found.iter().map(|(likeness, _)| likeness).max();
            choices.extend(found.iter().filter(|f| Some(&f.0) == most).map(|f| f.1));
        }
        choices
    }

    /// The few bins with hits that are most like a hole: those of its point that share most of its
    /// name, and of those the closest.
    pub fn neighbours(&self, hole: usize, bins: &Bins) -> Vec<usize> {
        let parts = |bin: usize| bins.names[bin].name.split(',');
        let mut near = self.points[self.point_of[hole]].bins.clone();
        near.retain(|&bin| bins.hits[bin] > 0);
        near.sort_by_cached_key(|&bin| {
            let unlike = parts(bin).zip(parts(hole)).filter(|(a, b)| a != b).count();
            (unlike, bin.abs_diff(hole), bins.hits[bin])
        });
        near.truncate(3);
        near
    }
}
