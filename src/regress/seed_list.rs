//! Lists of runs: one a line, as `[[BENCH] TEST] SEED [{"cycles": N, "weights": {...}}]`.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Result, Source, Weights, lookup, write_atomic};
use crate::bench::RunSpec;

const HEADER: &str = "# Pinwright seed list, version ";
const VERSION: u32 = 1;
const COLUMNS: [&str; 3] = ["bench", "test", "seed"];

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<u64>,
    #[serde(skip_serializing_if = "Weights::is_empty")]
    weights: Weights,
}

/// What the lines of a list may name: a bench, all its tests, and those that a bare seed runs.
pub(super) struct Known<'a> {
    pub label: &'a str,
    pub tests: &'a [String],
    pub selected: &'a [String],
}

/// The runs of a list, each with the position of its bench.
pub(super) fn read(source: &Source, benches: &[Known]) -> Result<Vec<(usize, RunSpec)>> {
    let (mut runs, mut offset) = (Vec::new(), 0);
    for line in source.text().split_inclusive(['\n', '\r']) {
        let span = offset..offset + line.len();
        offset = span.end;
        runs.extend(read_line(line.trim(), benches).map_err(|error| error.at(source, span))?);
    }
    Ok(runs)
}

fn read_line(line: &str, benches: &[Known]) -> Result<Vec<(usize, RunSpec)>> {
    let malformed =
        |cause: String| Error::input(cause).help("write each run as [[BENCH] TEST] SEED");
    if let Some(version) = line.strip_prefix(HEADER).and_then(|rest| rest.parse::<u32>().ok())
        && version > VERSION
    {
        let cause = format!("this release reads version {VERSION}, not {version}");
        return Err(Error::input(cause).help("upgrade Pinwright"));
    }
    if line.starts_with('#') {
        return Ok(Vec::new());
    }
    let (head, settings) = match line.find(" {\"") {
        Some(at) => (&line[..at], serde_json::from_str(&line[at..])),
        None => (line, Ok(Settings::default())),
    };
    let Settings { cycles, weights } = settings.map_err(|cause| malformed(cause.to_string()))?;
    let words = shlex::split(head).ok_or_else(|| malformed("a quote is not closed".into()))?;
    let is_name = |word: &String| {
        benches.iter().any(|bench| bench.label == word || bench.tests.contains(word))
    };
    let split = |word: &String| match is_name(word) {
        true => vec![word.clone()],
        false => word.split([',', ';']).filter(|w| !w.is_empty()).map(str::to_owned).collect(),
    };
    let words: Vec<String> = words.iter().flat_map(split).collect();
    if words.iter().all(|word| COLUMNS.contains(&&*word.to_lowercase())) {
        return Ok(Vec::new());
    }
    let (bench, test, seed) = match &words[..] {
        [seed] => (None, None, seed),
        [test, seed] => (None, Some(test), seed),
        [bench, test, seed] => (Some(bench), Some(test), seed),
        _ => return Err(malformed("this line has more than three words".into())),
    };
    let seed = seed.parse().map_err(|_| malformed(format!("`{seed}` is not a seed")))?;
    let labels = benches.iter().map(|bench| bench.label);
    let only = bench.map(|bench| lookup("bench", bench, labels)).transpose()?;
    let named = benches.iter().enumerate().filter(|&(index, _)| only.is_none_or(|o| o == index));
    if let Some(test) = test {
        lookup("test", test, named.clone().flat_map(|(_, bench)| bench.tests))?;
    }
    let mut runs = Vec::new();
    for (index, bench) in named {
        let tests = if test.is_some() { bench.tests } else { bench.selected };
        for name in tests.iter().filter(|name| test.is_none_or(|test| test == *name)) {
            let weights = weights.clone();
            runs.push((index, RunSpec { cycles, weights, ..RunSpec::new(name, seed) }));
        }
    }
    Ok(runs)
}

/// Writes runs, each with the label of its bench.
pub(super) fn write(path: &Path, runs: &[(String, RunSpec)]) -> Result<()> {
    let quote = |word| shlex::try_quote(word).unwrap_or(word.into());
    write_atomic(path, |out| {
        writeln!(out, "{HEADER}{VERSION}")?;
        for (bench, RunSpec { test, seed, cycles, weights, .. }) in runs {
            write!(out, "{} {} {seed}", quote(bench), quote(test))?;
            let settings = Settings { cycles: *cycles, weights: weights.clone() };
            if settings != Settings::default() {
                write!(out, " {}", serde_json::to_string(&settings)?)?;
            }
            writeln!(out)?;
        }
        Ok(())
    })
}

/// Keeps the list of failed runs in a results folder up to date, unless the name is a user's.
pub(super) fn write_failed(folder: &Path, runs: &mut [(String, RunSpec)]) -> Result<()> {
    let path = folder.join("failed.seeds");
    let is_ours = fs::read(&path).map(|text| text.starts_with(HEADER.as_bytes()));
    if !is_ours.unwrap_or(!runs.is_empty()) {
        return Ok(());
    }
    runs.sort_by_cached_key(|(bench, spec)| (bench.clone(), spec.seed, spec.test.clone()));
    write(&path, runs)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(label: &str, text: &str) -> Result<Vec<(usize, RunSpec)>> {
        let tests = ["traffic".to_owned(), "resets".to_owned()];
        read(
            &Source::new("a.seeds", text),
            &[Known { label, tests: &tests, selected: &tests[..1] }],
        )
    }

    #[test]
    fn a_list_reads_the_same_however_it_was_saved() {
        let runs = vec![(0, RunSpec::new("traffic", 5)), (0, RunSpec::new("resets", 7))];
        for text in [
            "5\nresets 7",
            "fifo traffic 5 # slow\r\n\r\n  fifo\tresets\t7\r\n",
            "Bench,Test,Seed\rfifo,traffic,5\r,,\r\"fifo\";\"resets\";\"7\"\r",
        ] {
            assert_eq!(parse("fifo", text).unwrap(), runs, "{text:?}");
        }
    }

    #[test]
    fn a_bad_line_is_named_with_its_cause() {
        for (text, cause) in [
            ("1\nreset 7", "did you mean `resets`"),
            ("1\nlifo resets 7", "no bench `lifo`"),
            ("1\nresets -7", "`-7` is not a seed"),
            ("1\n7 {\"cycle\": 1}", "unknown field `cycle`"),
            ("1\n# Pinwright seed list, version 2", "upgrade"),
        ] {
            let error = parse("fifo", text).unwrap_err().to_string();
            assert!(error.contains("a.seeds:2") && error.contains(cause), "{error}");
        }
    }

    proptest! {
        #[test]
        fn what_is_written_is_read_back(label in "[a-z#'é][a-z ,;:='#$é]{0,8}", seed: u64, cycles: Option<u64>) {
            let weights = [("a b".to_owned(), [("#".to_owned(), 3)].into())].into();
            let spec = RunSpec { cycles, weights, ..RunSpec::new("resets", seed) };
            let file = tempfile::NamedTempFile::new().unwrap();
            write(file.path(), &[(label.clone(), spec.clone())]).unwrap();
            let read = parse(&label, &fs::read_to_string(file.path()).unwrap()).unwrap();
            prop_assert_eq!(read, vec![(0, spec)]);
        }

        #[test]
        fn no_text_panics(text in "[ -~\r\né]{0,60}") {
            let _ = parse("fifo", &text).map_err(|error| error.to_string());
        }
    }
}
