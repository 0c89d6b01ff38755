//! Verilator's line, branch and toggle coverage, by file.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Error, Result, Source};

/// The code coverage of one design. The instances of a module share their points.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeCoverage {
    /// Each source file that has points, in the order of their names.
    pub files: Vec<CodeFile>,
}

/// A source file and its points.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeFile {
    /// Where it lay when the design was built.
    pub path: PathBuf,
    /// What it held then.
    pub text: String,
    /// Its points, by line and column.
    pub points: Vec<CodePoint>,
}

/// Something in the RTL that a run may or may not reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct CodePoint {
    /// Its line, from 1.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// `line`, `branch`, `toggle`, `user` for a `cover` statement, or in newer Verilators `expr`.
    pub kind: String,
    /// The module, with a suffix for each set of parameters.
    pub module: String,
    /// Such as `if`, `else`, `case`, or for a toggle the bit's name.
    pub name: String,
    /// The lines of the block that it stands for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u32>,
    /// How often it was reached. A toggle counts once in each run and instance.
    pub hits: u64,
    /// Why it is not part of the goal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded: Option<String>,
    /// The model's counters that add up to it.
    pub counters: Vec<usize>,
}

impl CodePoint {
    /// Whether it is part of the goal and has no hit.
    pub fn is_hole(&self) -> bool {
        self.hits == 0 && self.excluded.is_none()
    }
}

/// How many points of a goal have a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// Those with a hit.
    pub covered: u64,
    /// All of them.
    pub total: u64,
}

impl Share {
    /// From 0 to 100. With no points it is 0.
    pub fn percent(self) -> f64 {
        100.0 * self.covered as f64 / self.total.max(1) as f64
    }
}

impl std::iter::Sum for Share {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), |sum, share| Self {
            covered: sum.covered + share.covered,
            total: sum.total + share.total,
        })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounding down keeps a hole from showing as 100%.
        let tenths = 1000 * self.covered / self.total.max(1);
        write!(f, "{}.{}% of {}", tenths / 10, tenths % 10, self.total)
    }
}

impl CodeFile {
    /// How often each line with statements ran: the least of the blocks that share the line.
    /// Toggles and excluded points play no part.
    pub fn lines(&self) -> BTreeMap<u32, u64> {
        let mut lines = BTreeMap::new();
        for point in self.points.iter().filter(|point| point.excluded.is_none()) {
            for &line in &point.lines {
                let hits = lines.entry(line).or_insert(point.hits);
                *hits = point.hits.min(*hits);
            }
        }
        lines
    }
}

impl CodeCoverage {
    /// The points of a model, with no hits. Each is given by the position of its counter and its
    /// key in Verilator's coverage format.
    pub(crate) fn new(keys: &[(usize, String)]) -> Self {
        let mut files: BTreeMap<String, BTreeMap<CodePoint, Vec<usize>>> = BTreeMap::new();
        for (counter, key) in keys {
            let (file, point) = parse_key(key);
            files.entry(file).or_default().entry(point).or_default().push(*counter);
        }
        let file = |(path, points): (String, BTreeMap<CodePoint, Vec<usize>>)| CodeFile {
            // A `line directive may name a file that is not there.
            text: Source::read(&path).map(|source| source.text().to_owned()).unwrap_or_default(),
            path: path.into(),
            points: (points.into_iter())
                .map(|(point, counters)| CodePoint { counters, ..point })
                .collect(),
        };
        let mut files: Vec<CodeFile> = files.into_iter().map(file).collect();
        files.sort_by(|a, b| (a.path.file_name(), &a.text).cmp(&(b.path.file_name(), &b.text)));
        Self { files }
    }

    /// Every point, with its file.
    pub fn points(&self) -> impl Iterator<Item = (&CodeFile, &CodePoint)> {
        self.files.iter().flat_map(|file| file.points.iter().map(move |point| (file, point)))
    }

    /// Whether `other` has the same points on the same counters, wherever its files lie.
    pub(crate) fn counts_alike(&self, other: &Self) -> bool {
        self.points().map(|(_, point)| point).eq(other.points().map(|(_, point)| point))
    }

    /// Sets the hits from the model's counters.
    pub(crate) fn count(&mut self, counters: &[u64]) {
        for point in self.files.iter_mut().flat_map(|file| &mut file.points) {
            point.hits = point.counters.iter().filter_map(|&at| counters.get(at)).sum();
        }
    }

    /// Adds the share of each kind of point to `kinds`.
    pub(crate) fn add_shares(&self, kinds: &mut BTreeMap<String, Share>) {
        for (_, point) in self.points().filter(|(_, point)| point.excluded.is_none()) {
            let share = kinds.entry(point.kind.clone()).or_default();
            share.total += 1;
            share.covered += u64::from(point.hits > 0);
        }
    }

    /// Takes points out of the goal. `which` is `FILE[:LINE[-LINE]] [KIND [NAME]]`.
    pub(crate) fn exclude(&mut self, which: &str, reason: &str) -> Result<()> {
        if reason.trim().is_empty() {
            return Err(Error::input(format!("the exclusion of `{which}` needs a reason")));
        }
        let words = shlex::split(which).unwrap_or_default();
        let [place, rest @ ..] = &words[..] else { return Err(bad_exclusion(which)) };
        let (path, lines) = match place.rsplit_once(':') {
            Some((path, lines)) => (path, line_range(lines).ok_or_else(|| bad_exclusion(which))?),
            None => (place.as_str(), 0..=u32::MAX),
        };
        if rest.len() > 2 {
            return Err(bad_exclusion(which));
        }
        let tail = path.trim_start_matches(['.', '/']);
        let is_named = |file: &Path| path == "*" || file.ends_with(tail) || file.ends_with(path);
        if !self.files.iter().any(|file| is_named(&file.path)) {
            let names = self.files.iter().filter_map(|file| file.path.file_name()?.to_str());
            return Err(Error::unknown("file with code coverage", path, names));
        }
        let files = self.files.iter_mut().filter(|file| is_named(&file.path));
        let points = files.flat_map(|file| &mut file.points).filter(|point| {
            lines.contains(&point.line)
                && rest.first().is_none_or(|kind| kind.eq_ignore_ascii_case(&point.kind))
                && rest.get(1).is_none_or(|name| covers_name(name, &point.name))
        });
        match points.map(|point| point.excluded = Some(reason.to_owned())).count() {
            0 => Err(Error::input(format!("no code coverage point is at `{which}`"))
                .help("give the place, kind and name as the list of holes has them")),
            _ => Ok(()),
        }
    }
}

fn bad_exclusion(which: &str) -> Error {
    Error::input(format!("`{which}` does not name code"))
        .help("write FILE[:LINE[-LINE]] [KIND [NAME]], such as \"fifo.sv:10-12 branch\"")
}

/// A signal's name stands for all its bits and edges, and a final `*` for any text.
fn covers_name(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => (name.strip_prefix(pattern))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', ':'])),
    }
}

fn line_range(text: &str) -> Option<RangeInclusive<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// The most lines that are kept of one block.
const LONGEST_BLOCK: usize = 1 << 20;

/// A key is a series of fields, each `\x01name\x02value`.
fn parse_key(key: &str) -> (String, CodePoint) {
    let (mut file, mut point) = (String::new(), CodePoint::default());
    for (field, value) in key.split('\x01').filter_map(|field| field.split_once('\x02')) {
        match field {
            "f" => file = value.to_owned(),
            "l" => point.line = value.parse().unwrap_or(0),
            "n" => point.column = value.parse().unwrap_or(0),
            "o" => point.name = value.to_owned(),
            "S" => {
                let lines = value.split(',').filter_map(line_range).flatten();
                point.lines = lines.take(LONGEST_BLOCK).collect();
            }
            "page" => {
                let (kind, module) = value.split_once('/').unwrap_or((value, ""));
                point.kind = kind.trim_start_matches("v_").to_owned();
                point.module = module.to_owned();
            }
            _ => {}
        }
    }
    (file, point)
}
