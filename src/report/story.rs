//! A shrunk run told as a table, and the commands to go on with.

use std::path::Path;
use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use indicatif::HumanCount;

use super::{command_for, quoted};
use crate::bench::{EXPORT_FILE, Excerpt, GTKWAVE_FILE, RunRecord, SURFER_FILE};
use crate::regress::Shrunk;

/// A longer table shows this many rows from its start, and then this many from its end.
const FIRST_ROWS: usize = 12;
const LAST_ROWS: usize = 36;

/// Where the results of shrinking went.
pub(crate) struct Saved<'a> {
    /// The shrunk run's folder.
    pub folder: &'a Path,
    /// The directed test's file.
    pub test: &'a Path,
    /// The test's name, if it was added to the bench file.
    pub name: Option<&'a str>,
}

/// How far a run shrank, what is left of it, and what to do next.
pub(crate) fn shrunk(shrunk: &Shrunk, elapsed: Duration, saved: &Saved) -> String {
    let Shrunk { record, before, after, cycles_before, runs, .. } = shrunk;
    let [before, after, cycles_before, cycles, runs] =
        [*before, *after, *cycles_before, record.outcome.cycles, *runs].map(HumanCount);
    let mut lines: Vec<String> = shrunk.changes.iter().map(|it| format!("note: {it}")).collect();
    lines.push(format!(
        "{} {}, seed {}: transactions {before} -> {after}, cycles {cycles_before} -> {cycles} ({runs} runs, {:.1} s)",
        record.name,
        record.spec.test,
        record.spec.seed,
        elapsed.as_secs_f64()
    ));
    if shrunk.out_of_time {
        lines.push("note: the --budget ran out; shrink the result to go on".into());
    }
    lines.push(format!("\n{}\n", table(&shrunk.excerpt, record)));
    lines.extend((!shrunk.out_of_time).then(|| needs(record)));
    lines
        .extend(record.outcome.findings.notes.iter().filter(|n| n.contains("standalone")).cloned());
    lines.push(format!("waves:      {}", command_for("replay", saved.folder)));
    if record.outcome.findings.artifacts.iter().any(|file| file == EXPORT_FILE) {
        lines.push(format!("bug report: {}", saved.folder.join(EXPORT_FILE).display()));
    }
    lines.push(match saved.name {
        Some(name) => {
            format!("test:       added to the bench file as `{name}`, in {}", saved.test.display())
        }
        None => {
            format!("test:       {} (--save NAME adds it to the bench file)", saved.test.display())
        }
    });
    lines.join("\n")
}

/// The commands that open the waves of a run in each viewer.
pub(crate) fn viewers(record: &RunRecord, folder: &Path) -> Vec<String> {
    let files = &record.outcome.findings.artifacts;
    let path = |name: &str| quoted(&folder.join(name));
    let commands = |waves: &String| {
        let (waves, gtkwave, surfer) = (path(waves), path(GTKWAVE_FILE), path(SURFER_FILE));
        [
            format!("      view:   gtkwave {gtkwave}"),
            format!("              surfer {waves} -c {surfer}"),
        ]
    };
    files.iter().filter(|file| file.starts_with("waves.")).flat_map(commands).collect()
}

/// What the failure needs beside its transactions.
pub(super) fn needs(record: &RunRecord) -> String {
    let edits = &record.spec.edits;
    let paces: Vec<&str> = record.paces.difference(&edits.calm).map(String::as_str).collect();
    let timing = match paces.is_empty() {
        true => "It needs no gaps or stalls.".into(),
        false => format!("It needs gaps or stalls on {}.", paces.join(", ")),
    };
    match edits.zero_state {
        true => timing,
        false => timing + " It needs random power-on state: something is read before it is set.",
    }
}

fn table(excerpt: &Excerpt, record: &RunRecord) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["cycle", "where", "what"]);
    let (log, earlier) = (&excerpt.log, excerpt.earlier_lines as usize);
    let first = if earlier == 0 { FIRST_ROWS } else { 0 };
    let hidden = first..log.len().saturating_sub(LAST_ROWS);
    for (index, entry) in log.iter().enumerate() {
        if !hidden.contains(&index) {
            table.add_row([entry.cycle.to_string(), entry.source.clone(), entry.text.clone()]);
        } else if index == hidden.start {
            let more = hidden.len() + earlier;
            table.add_row([
                "...".into(),
                String::new(),
                format!("({more} lines in transactions.log)"),
            ]);
        }
    }
    if let Some(failure) = &record.outcome.failure {
        let what = format!("{}: {}", failure.rule, failure.message);
        table.add_row([failure.cycle.to_string(), "FAIL".into(), what]);
    }
    table
        .column_iter_mut()
        .take(1)
        .for_each(|cycle| cycle.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}
