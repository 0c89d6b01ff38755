//! A timeline as an SVG picture: credit above, and a lane for each signal, link and receiver below.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Timeline;
use super::timeline::Sample;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 1200;
const CHART_HEIGHT: u32 = 380;
const LANE_HEIGHT: i32 = 22;
const LEFT: i32 = 170;
/// The room for the vertical axis's numbers and title.
const AXIS: i32 = 75;
const RIGHT: i32 = 70;
/// About how wide a letter of a label is.
const LETTER: i32 = 7;

/// A colour for each path, from a palette that colour-blind readers can tell apart.
const PATHS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(0, 158, 115), RGBColor(204, 121, 167), RGBColor(86, 180, 233)];
const ABNORMAL: RGBColor = RGBColor(230, 159, 0);
const FAULT: RGBColor = RGBColor(213, 94, 0);
const INK: RGBColor = RGBColor(70, 70, 70);

fn text(color: &RGBColor, side: HPos) -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(color).pos(Pos::new(side, VPos::Center))
}

fn milliseconds(sample: &Sample) -> f64 {
    sample.time.as_secs_f64() * 1e3
}

impl Timeline {
    /// The plot, under this title.
    pub fn to_svg(&self, title: &str) -> Result<String, impl std::error::Error + use<>> {
        let lanes = self.shapers.len() + self.links.len() + self.receivers.len();
        let size = (WIDTH, CHART_HEIGHT + (lanes as u32 + 1) * LANE_HEIGHT as u32);
        let mut svg = String::new();
        let drawn = self.draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area(), title);
        drawn.map(|()| svg)
    }

    fn draw(&self, root: &Area, title: &str) -> Drawn {
        root.fill(&WHITE)?;
        let end = self.samples.last().map_or(1.0, milliseconds);
        let pad = (self.cbs - self.floor) * 0.04;
        let mut chart = ChartBuilder::on(&root.split_vertically(CHART_HEIGHT - 12).0)
            .caption(title, ("sans-serif", 20))
            .margin_top(8)
            .margin_right(RIGHT)
            .x_label_area_size(44)
            .margin_left(LEFT - AXIS)
            .y_label_area_size(AXIS)
            .build_cartesian_2d(0.0..end, self.floor - pad..self.cbs + pad)?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.07)))
            .label_style(("sans-serif", 15))
            .y_label_formatter(&|bytes| format!("{bytes:.0}"))
            .x_desc("simulated time (ms)")
            .y_desc("credit (bytes)")
            .draw()?;
        for shaper in 0..self.shapers.len() {
            let points = self.samples.iter().map(|s| (milliseconds(s), s.signals[shaper].1));
            chart.draw_series(LineSeries::new(points, PATHS[shaper % PATHS.len()]))?;
        }
        let (low, high) = (self.thresholds.low, self.thresholds.high);
        for (name, level) in [("high", high), ("low", low), ("floor", self.floor)] {
            chart.draw_series(DashedLineSeries::new(
                [(0.0, level), (end, level)],
                6,
                4,
                INK.into(),
            ))?;
            let (x, y) = chart.backend_coord(&(end, level));
            root.draw_text(name, &text(&INK, HPos::Left), (x + 6, y))?;
        }

        let x = |sample: &Sample| chart.backend_coord(&(milliseconds(sample), 0.0)).0;
        let mut tops = (CHART_HEIGHT as i32..).step_by(LANE_HEIGHT as usize);
        let mut lane =
            |name: String, color, state: &dyn Fn(&Sample) -> (String, Option<RGBColor>)| {
                let top = tops.next().unwrap_or_default();
                let middle = top + LANE_HEIGHT / 2;
                root.draw_text(&name, &text(&color, HPos::Right), (LEFT - 8, middle))?;
                let bar = |left, right| [(left, top + 2), (right, top + LANE_HEIGHT - 2)];
                root.draw(&Rectangle::new(
                    bar(LEFT, WIDTH as i32 - RIGHT),
                    BLACK.mix(0.05).filled(),
                ))?;
                let mut stretches = self.samples.chunk_by(|a, b| state(a) == state(b)).peekable();
                while let Some(stretch) = stretches.next() {
                    let (label, Some(fill)) = state(&stretch[0]) else { continue };
                    let until =
                        stretches.peek().map_or(&stretch[stretch.len() - 1], |next| &next[0]);
                    let (left, right) = (x(&stretch[0]), x(until).max(x(&stretch[0]) + 1));
                    root.draw(&Rectangle::new(bar(left, right), fill.filled()))?;
                    if !label.is_empty() && right - left > label.len() as i32 * LETTER {
                        root.draw(&Rectangle::new(bar(left - 1, left), WHITE.filled()))?;
                        root.draw_text(&label, &text(&WHITE, HPos::Left), (left + 3, middle))?;
                    }
                }
                Drawn::Ok(())
            };
        for (index, name) in self.shapers.iter().enumerate() {
            let state = |s: &Sample| (String::new(), s.signals[index].0.then_some(ABNORMAL));
            lane(format!("{name} abnormal"), PATHS[index % PATHS.len()], &state)?;
        }
        for (index, name) in self.links.iter().enumerate() {
            let state = |s: &Sample| {
                (s.faults[index].to_string(), s.faults[index].is_active().then_some(FAULT))
            };
            lane(format!("{name} fault"), INK, &state)?;
        }
        for (index, name) in self.receivers.iter().enumerate() {
            let state = |sample: &Sample| {
                let path = usize::from(sample.selected[index]);
                (self.paths[path].clone(), Some(PATHS[path % PATHS.len()]))
            };
            lane(format!("{name} selects"), INK, &state)?;
        }
        root.present()
    }
}
