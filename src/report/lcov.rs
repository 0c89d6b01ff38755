//! Line and branch coverage as an lcov tracefile. The format has no place for toggles.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use crate::regress::BenchResults;

/// The first line, by which a later report knows that the file is its own.
pub(super) const HEADING: &str = "TN:pinwright";

#[derive(Default)]
struct File<'a> {
    lines: BTreeMap<u32, u64>,
    /// By line, column and name.
    branches: BTreeMap<(u32, u32, &'a str), u64>,
}

/// Benches that share a file add up in it.
pub(super) fn write(benches: &[BenchResults], out: &mut dyn Write) -> io::Result<()> {
    let mut files: BTreeMap<&Path, File> = BTreeMap::new();
    for source in benches.iter().flat_map(|bench| &bench.code).flat_map(|code| &code.files) {
        let file = files.entry(&source.path).or_default();
        for (line, hits) in source.lines() {
            *file.lines.entry(line).or_default() += hits;
        }
        let points = source.points.iter().filter(|point| point.excluded.is_none());
        for point in points.filter(|point| point.kind == "branch") {
            *file.branches.entry((point.line, point.column, &point.name)).or_default() +=
                point.hits;
        }
    }
    for (path, File { mut lines, branches }) in files {
        // Readers drop a branch whose line has no count.
        for (&(line, ..), &hits) in &branches {
            lines.entry(line).or_insert(hits);
        }
        if lines.is_empty() {
            continue;
        }
        let path = path.to_string_lossy().replace(char::is_control, "?");
        writeln!(out, "{HEADING}\nSF:{path}")?;
        let mut last = (0, 0);
        for (&(line, ..), hits) in &branches {
            last = (line, if last.0 == line { last.1 + 1 } else { 0 });
            writeln!(out, "BRDA:{line},0,{},{hits}", last.1)?;
        }
        let taken = branches.values().filter(|&&hits| hits > 0).count();
        writeln!(out, "BRF:{}\nBRH:{taken}", branches.len())?;
        lines.iter().try_for_each(|(line, hits)| writeln!(out, "DA:{line},{hits}"))?;
        let reached = lines.values().filter(|&&hits| hits > 0).count();
        writeln!(out, "LF:{}\nLH:{reached}\nend_of_record", lines.len())?;
    }
    Ok(())
}
