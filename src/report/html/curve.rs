//! Functional coverage against the number of runs. Most of it comes early, so long regressions
//! get a logarithmic axis.

use std::fmt::Write;

use askama::Template;

use super::count;
use crate::regress::CurvePoint;

/// The plot's box, in pixels.
const LEFT: f64 = 48.0;
const WIDTH: f64 = 660.0;
const BOTTOM: f64 = 172.0;
const HEIGHT: f64 = 160.0;
const MOST_LINEAR_RUNS: u64 = 20;

#[derive(Template)]
#[template(path = "report/curve.html")]
pub(super) struct Curve {
    path: String,
    /// Each tick's place and label.
    runs: Vec<(u32, String)>,
    percents: Vec<(u32, u32)>,
    caption: String,
}

impl askama::filters::HtmlSafe for Curve {}

impl Curve {
    /// `None` if there are too few runs for a curve.
    pub fn new(points: &[CurvePoint]) -> Option<Self> {
        let last = points.last().filter(|last| last.runs > 1)?;
        let is_linear = last.runs <= MOST_LINEAR_RUNS;
        let scale = |runs: u64| if is_linear { runs as f64 - 1.0 } else { (runs as f64).ln() };
        let x = |runs: u64| (LEFT + WIDTH * scale(runs) / scale(last.runs)) as u32;
        let y = |percent: f64| BOTTOM - HEIGHT * percent / 100.0;
        let (mut path, mut drawn) = (format!("M{LEFT} {BOTTOM}"), (0, 0));
        for point in points {
            let pixel = (x(point.runs), y(point.percent).round() as u32);
            if std::mem::replace(&mut drawn, pixel) != pixel {
                let _ = write!(path, "H{}V{}", pixel.0, pixel.1);
            }
        }
        let next = |&runs: &u64| if is_linear { Some(runs + 1) } else { runs.checked_mul(10) };
        let ticks = std::iter::successors(Some(1), next).take_while(|&runs| runs < last.runs);
        let ticks =
            ticks.filter(|&runs| is_linear || x(runs) + 56 < x(last.runs)).chain([last.runs]);
        let level = points.iter().find(|point| point.percent == last.percent)?;
        Some(Self {
            path,
            runs: ticks.map(|runs| (x(runs), count(runs).to_string())).collect(),
            percents: [0, 25, 50, 75, 100].map(|it| (y(it.into()) as u32, it)).into(),
            caption: format!(
                "Functional coverage by number of runs. It last rose in run {}, after {} cycles.",
                count(level.runs),
                count(level.cycles)
            ),
        })
    }
}
