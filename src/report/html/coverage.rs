//! Cover points with their holes, and sources with their counts.

use std::collections::BTreeMap;

use super::{count, percent};
use crate::coverage::{CodeFile, CoverageCounts, Share};
use crate::regress::{BenchResults, Results};
use crate::report::share;

/// What the page shows at most: holes of one point or line, bins of one point, and in all, bins
/// and lines of source.
const HOLES_NAMED: usize = 24;
const BINS_OF_A_POINT: usize = 256;
const ALL_BINS: usize = 50_000;
const ALL_LINES: usize = 100_000;

pub(super) struct BenchCoverage<'a> {
    pub label: &'a str,
    pub share: String,
    /// The points with holes, and the others.
    pub open: Vec<Point<'a>>,
    pub closed: Vec<Point<'a>>,
    pub files: Vec<File<'a>>,
}

pub(super) struct Point<'a> {
    pub name: &'a str,
    pub share: Share,
    pub holes: String,
    /// Each bin with its hits, or `None` if it is excluded.
    pub bins: Vec<(&'a str, Option<u64>)>,
    pub more_bins: usize,
}

pub(super) struct File<'a> {
    pub name: String,
    pub path: String,
    pub share: Share,
    /// The share of each kind of point.
    pub kinds: String,
    /// Empty if the page has no room left for it.
    pub lines: Vec<Line<'a>>,
}

pub(super) struct Line<'a> {
    pub text: &'a str,
    pub hits: String,
    /// `hit`, `part`, `miss`, `excluded`, or nothing for a line with no point.
    pub class: &'static str,
    pub remark: String,
}

pub(super) fn of(benches: &[BenchResults]) -> Vec<BenchCoverage<'_>> {
    let (mut bins_left, mut lines_left) = (ALL_BINS, ALL_LINES);
    let mut all = Vec::new();
    for BenchResults { label, coverage, code, .. } in benches {
        let points = coverage.points.keys().map(|name| point(coverage, name, &mut bins_left));
        let (open, closed) = points.partition(|point| !point.holes.is_empty());
        let files = code.iter().flat_map(|code| &code.files);
        let files: Vec<File> = files.map(|source| file(source, &mut lines_left)).collect();
        if !(coverage.points.is_empty() && files.is_empty()) {
            all.push(BenchCoverage {
                label,
                share: share(coverage).to_string(),
                open,
                closed,
                files,
            });
        }
    }
    all
}

/// The first few names, and how many more there are.
fn listed(names: &[impl AsRef<str>], separator: &str) -> String {
    let first: Vec<&str> = names.iter().take(HOLES_NAMED).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(separator),
        more => format!("{} and {more} more", first.join(separator)),
    }
}

fn point<'a>(counts: &'a CoverageCounts, name: &'a str, room: &mut usize) -> Point<'a> {
    let counted = |bin: &str| !counts.excluded.contains_key(&format!("{name}.{bin}"));
    let bins =
        counts.points[name].iter().map(|(bin, &hits)| (&**bin, counted(bin).then_some(hits)));
    let mut bins: Vec<(&str, Option<u64>)> = bins.collect();
    let holes: Vec<&str> = bins.iter().filter(|bin| bin.1 == Some(0)).map(|bin| bin.0).collect();
    let total = bins.iter().filter(|bin| bin.1.is_some()).count() as u64;
    let more_bins = bins.split_off(bins.len().min(BINS_OF_A_POINT).min(*room)).len();
    *room -= bins.len();
    let share = Share { covered: total - holes.len() as u64, total };
    Point { name, share, holes: listed(&holes, " · "), bins, more_bins }
}

fn file<'a>(source: &'a CodeFile, room: &mut usize) -> File<'a> {
    let mut kinds: BTreeMap<&str, Share> = BTreeMap::new();
    let mut on_line: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for point in &source.points {
        on_line.entry(point.line).or_default().push(point);
        if point.excluded.is_none() {
            let share = kinds.entry(&point.kind).or_default();
            share.total += 1;
            share.covered += u64::from(point.hits > 0);
        }
    }
    let counts = source.lines();
    let line = |(number, text): (u32, &'a str)| {
        let points = on_line.get(&number).map_or(&[][..], Vec::as_slice);
        let holes = points.iter().filter(|point| point.is_hole());
        let holes: Vec<String> = holes.map(|it| format!("{} {}", it.kind, it.name)).collect();
        let excluded = points.iter().find_map(|point| point.excluded.as_ref());
        let hits = counts.get(&number);
        let any_hit = hits.is_some_and(|&it| it > 0) || points.iter().any(|point| point.hits > 0);
        let class = match (hits == Some(&0) || !holes.is_empty(), any_hit) {
            (true, true) => "part",
            (true, false) => "miss",
            (false, _) if excluded.is_some() => "excluded",
            (false, true) => "hit",
            (false, false) => "",
        };
        let remark = match excluded {
            _ if !holes.is_empty() => format!("never: {}", listed(&holes, ", ")),
            Some(reason) => format!("excluded: {reason}"),
            None => String::new(),
        };
        Line { text, hits: hits.map(|it| count(it).to_string()).unwrap_or_default(), class, remark }
    };
    let left = room.checked_sub(source.text.lines().count());
    *room = left.unwrap_or(*room);
    let text = if left.is_some() { source.text.as_str() } else { "" };
    let each = kinds.iter().map(|(kind, share)| format!("{kind} {}", percent(*share)));
    File {
        name: source.path.file_name().unwrap_or_default().display().to_string(),
        path: source.path.display().to_string(),
        share: kinds.values().copied().sum(),
        kinds: each.collect::<Vec<_>>().join(" · "),
        lines: (1..).zip(text.lines()).map(line).collect(),
    }
}

/// What was taken out of the coverage goals, with the reasons.
pub(super) fn exclusions(results: &Results) -> Vec<(String, &str)> {
    let mut by_reason: BTreeMap<&str, indexmap::IndexSet<String>> = BTreeMap::new();
    for (bin, reason) in &results.summary.coverage.excluded {
        by_reason.entry(reason).or_default().insert(bin.clone());
    }
    let code = results.benches.iter().flat_map(|bench| &bench.code);
    for (file, point) in code.flat_map(|code| code.points()) {
        if let Some(reason) = &point.excluded {
            let name = file.path.file_name().unwrap_or_default().display();
            by_reason
                .entry(reason)
                .or_default()
                .insert(format!("{name}:{} {}", point.line, point.kind));
        }
    }
    let row = |(reason, names)| (listed(&Vec::<String>::from_iter(names), " · "), reason);
    by_reason.into_iter().map(row).collect()
}
