//! The cover points of one run.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use wildmatch::WildMatch;

use super::CoverageCounts;
use crate::base::{Error, Result};

/// The cover points of one run. Clones share them.
///
/// ```
/// let coverage = pinwright::coverage::Coverage::default();
/// let size = coverage.point("frame.size", ["short", "long"]);
/// size.hit(1);
/// assert_eq!(coverage.counts().percent(), 50.0);
/// ```
#[derive(Clone, Default)]
pub struct Coverage(Rc<RefCell<Registry>>);

#[derive(Default)]
struct Registry {
    points: IndexMap<String, CoverPoint>,
    excluded: BTreeMap<String, String>,
}

impl Coverage {
    /// A cover point with named bins. Asking again for a name gives the first point of that name.
    pub fn point(&self, name: &str, bins: impl IntoIterator<Item = impl ToString>) -> CoverPoint {
        let create = || {
            let bins: Rc<[String]> = bins.into_iter().map(|bin| bin.to_string()).collect();
            CoverPoint { hits: bins.iter().map(|_| Cell::new(0)).collect(), bins }
        };
        self.0.borrow_mut().points.entry(name.to_owned()).or_insert_with(create).clone()
    }

    /// A point with those of `bins` that are marked as possible. With none, there is no point.
    pub(crate) fn sparse_point(
        &self,
        name: &str,
        bins: impl IntoIterator<Item = (impl ToString, bool)>,
    ) -> SparsePoint {
        let (mut names, mut positions) = (Vec::new(), Vec::new());
        for (bin, possible) in bins {
            positions.push(if possible { names.len() } else { usize::MAX });
            names.extend(possible.then(|| bin.to_string()));
        }
        SparsePoint { point: (!names.is_empty()).then(|| self.point(name, names)), positions }
    }

    /// Whether there is a point of this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.borrow().points.contains_key(name)
    }

    /// A point with a bin for each pair of bins of two others, named `row,column`.
    pub fn cross(&self, name: &str, rows: &CoverPoint, columns: &CoverPoint) -> Cross {
        let pairs =
            rows.bins.iter().flat_map(|r| columns.bins.iter().map(move |c| format!("{r},{c}")));
        Cross { point: self.point(name, pairs), columns: columns.bins.len() }
    }

    /// Takes a point (`"in.wait"`), one bin (`"in.wait.long"`) or all bins that match a pattern
    /// (`"*.wait.long"`) out of the goal, for a reason that reports show.
    pub fn exclude(&self, name: &str, reason: &str) -> Result<()> {
        if reason.trim().is_empty() {
            return Err(Error::input(format!("the exclusion of `{name}` needs a reason")));
        }
        let Registry { points, excluded } = &mut *self.0.borrow_mut();
        let bins = |(point, cover): (&String, &CoverPoint)| -> Vec<(bool, String)> {
            cover.bins.iter().map(|bin| (point == name, format!("{point}.{bin}"))).collect()
        };
        let all: Vec<(bool, String)> = points.iter().flat_map(bins).collect();
        let pattern = WildMatch::new(name);
        let mut named = all.iter().filter(|(whole, bin)| *whole || pattern.matches(bin)).peekable();
        if named.peek().is_none() {
            return Err(Error::unknown("cover point or bin", name, all.iter().map(|bin| &bin.1)));
        }
        excluded.extend(named.map(|(_, bin)| (bin.clone(), reason.to_owned())));
        Ok(())
    }

    /// The hits so far.
    pub fn counts(&self) -> CoverageCounts {
        let registry = self.0.borrow();
        let bins = |point: &CoverPoint| {
            point.bins.iter().cloned().zip(point.hits.iter().map(Cell::get)).collect()
        };
        CoverageCounts {
            points: registry.points.iter().map(|(name, p)| (name.clone(), bins(p))).collect(),
            excluded: registry.excluded.clone(),
        }
    }
}

/// Counts how often each of some situations arose. Clones share the counts. The default has no
/// bins, and so counts nothing.
#[derive(Clone, Default)]
pub struct CoverPoint {
    bins: Rc<[String]>,
    hits: Rc<[Cell<u64>]>,
}

impl CoverPoint {
    /// Counts a hit on the bin at this position. A position past the last bin counts nothing.
    #[inline]
    pub fn hit(&self, bin: usize) {
        if let Some(hits) = self.hits.get(bin) {
            hits.set(hits.get() + 1);
        }
    }

    /// The names of the bins.
    pub fn bins(&self) -> &[String] {
        &self.bins
    }

    /// How often the bin at this position has been hit.
    pub fn hits(&self, bin: usize) -> u64 {
        self.hits.get(bin).map_or(0, Cell::get)
    }
}

/// A cover point that has only some of a list of bins, and is hit by position in the whole list.
#[derive(Default)]
pub(crate) struct SparsePoint {
    point: Option<CoverPoint>,
    positions: Vec<usize>,
}

impl SparsePoint {
    #[inline]
    pub fn hit(&self, bin: usize) {
        if let (Some(point), Some(&bin)) = (&self.point, self.positions.get(bin)) {
            point.hit(bin);
        }
    }
}

/// Counts combinations of the bins of two cover points.
#[derive(Clone)]
pub struct Cross {
    point: CoverPoint,
    columns: usize,
}

impl Cross {
    /// Counts a hit on a combination of two bins, each given by its position.
    #[inline]
    pub fn hit(&self, row: usize, column: usize) {
        if column < self.columns {
            self.point.hit(row.saturating_mul(self.columns).saturating_add(column));
        }
    }

    /// The cross as a point, to cross it again.
    pub fn point(&self) -> &CoverPoint {
        &self.point
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excluded_bins_leave_the_goal_and_the_holes() {
        let coverage = Coverage::default();
        let (a, b) = (coverage.point("a", ["x", "y"]), coverage.point("b", [0, 1]));
        coverage.cross("ab", &a, &b).hit(1, 0);
        a.hit(0);
        assert_eq!(coverage.counts().percent(), 25.0);
        for name in ["b", "a.y", "*.x,*"] {
            coverage.exclude(name, "unreachable").unwrap();
        }
        let counts = coverage.counts();
        assert_eq!(counts.holes().map(|hole| hole.to_string()).collect::<Vec<_>>(), ["ab.y,1"]);
        assert!(coverage.exclude("c", "misspelt").is_err());
        assert!(coverage.exclude("a", " ").is_err());
    }
}
