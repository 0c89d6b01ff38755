//! The shapes of a timing diagram. Each column is the stretch before a rising edge, and shows
//! what that edge sampled.

use std::fmt::Write;

use askama::Template;

use crate::bench::{Excerpt, Trace};

/// Sizes in pixels. A letter is one of the page's monospaced font.
const LETTER: usize = 7;
const ROW: usize = 22;
const HIGH: usize = 14;
const HEADING: usize = 24;
const WIDEST: usize = 1120;
const MOST_DIGITS: usize = 16;

#[derive(Template)]
#[template(path = "report/diagram.html")]
pub(super) struct Diagram {
    width: usize,
    height: usize,
    /// Where the names end and the columns start.
    left: usize,
    column: usize,
    edges: Vec<Edge>,
    rows: Vec<Row>,
}

impl askama::filters::HtmlSafe for Diagram {}

struct Edge {
    x: usize,
    cycle: u64,
    time: String,
    after_gap: bool,
}

struct Row {
    name: String,
    /// The baseline of its text.
    y: usize,
    class: &'static str,
    path: String,
    /// The area under a line, which tells one that is always high from one that is always low.
    shade: Option<String>,
    /// The middle of each value of a vector, as much of it as fits, and all of it.
    values: Vec<(usize, String, String)>,
}

impl Diagram {
    /// `None` if the run ended before its first edge.
    pub fn new(excerpt: &Excerpt) -> Option<Self> {
        let Excerpt { clocks, samples, traces, .. } = excerpt;
        let names = clocks.iter().chain(traces.iter().map(|trace| &trace.pin));
        let left = (names.map(|name| name.chars().count()).max()? + 2) * LETTER;
        let values = traces.iter().flat_map(|trace| &trace.values);
        let digits = values.map(|value| value.significant_width().div_ceil(4) as usize).max();
        let digits = digits.unwrap_or(0).max(samples.last()?.cycle.to_string().len());
        let column = (digits.clamp(5, MOST_DIGITS) + 2) * LETTER;
        let first = samples.len().saturating_sub((WIDEST.saturating_sub(left) / column).max(6));
        let samples = &samples[first..];
        let mut diagram = Self {
            width: left + column * samples.len() + column / 2,
            height: HEADING + ROW * (clocks.len() + traces.len()),
            left,
            column,
            edges: Vec::new(),
            rows: Vec::new(),
        };
        for (index, sample) in samples.iter().enumerate() {
            let (x, time) = (left + column * (index + 1), sample.time.to_string());
            diagram.edges.push(Edge { x, cycle: sample.cycle, time, after_gap: sample.after_gap });
        }
        for (index, name) in clocks.iter().enumerate().take(64) {
            // Each clock is high for the half column after it rose.
            let rose = samples.iter().map(|sample| sample.rose >> index & 1 == 1);
            let before = clocks.len() == 1;
            let levels = [before].into_iter().chain(rose.flat_map(|rose| [false, rose]));
            diagram.add_levels(name, "clock", column / 2, column - column / 2, levels);
        }
        for trace in traces {
            let class = if trace.from_design { "output" } else { "input" };
            if trace.width == 1 {
                let levels = trace.values.iter().skip(first).map(|value| value.low() == 1);
                diagram.add_levels(&trace.pin, class, column, column, levels);
            } else {
                diagram.add_vector(trace, class, first);
            }
        }
        Some(diagram)
    }

    fn top(&self) -> usize {
        HEADING + ROW * self.rows.len() + (ROW - HIGH) / 2
    }

    /// Adds a line whose levels last `even` and `odd` pixels in turn.
    fn add_levels(
        &mut self,
        name: &str,
        class: &'static str,
        even: usize,
        odd: usize,
        levels: impl Iterator<Item = bool>,
    ) {
        let (top, mut path) = (self.top(), String::new());
        for (index, high) in levels.enumerate() {
            let y = if high { top } else { top + HIGH };
            let start = if index == 0 { format!("M{} ", self.left) } else { "V".into() };
            let _ = write!(path, "{start}{y}h{}", if index % 2 == 0 { even } else { odd });
        }
        let shade = (class != "clock").then(|| format!("{path}V{}H{}z", top + HIGH, self.left));
        self.rows.push(Row {
            shade,
            name: name.into(),
            y: top + HIGH - 3,
            class,
            path,
            values: Vec::new(),
        });
    }

    fn add_vector(&mut self, trace: &Trace, class: &'static str, first: usize) {
        let (top, half, mut x) = (self.top(), HIGH / 2, self.left);
        let (mut path, mut values) = (String::new(), Vec::new());
        for stretch in trace.values.get(first..).unwrap_or_default().chunk_by(|a, b| a == b) {
            let length = stretch.len() * self.column;
            let flat = length - 6;
            let _ =
                write!(path, "M{x} {}l3 -{half}h{flat}l3 {half}l-3 {half}h-{flat}z", top + half);
            let whole = stretch[0].to_string();
            let (digits, room) = (&whole[2..], length / LETTER - 2);
            let shown = match digits.len() <= room {
                true => digits.to_owned(),
                false => format!("…{}", &digits[digits.len() + 1 - room..]),
            };
            values.push((x + length / 2, shown, whole));
            x += length;
        }
        self.rows.push(Row {
            shade: None,
            name: trace.pin.clone(),
            y: top + HIGH - 3,
            class,
            path,
            values,
        });
    }
}
