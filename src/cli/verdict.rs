//! How `regress` and `merge` end.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::HumanCount;

use super::options::{Output, say};
use super::{Passed, paths, print};
use crate::base::Result;
use crate::regress::{Goals, Totals, rank};
use crate::report::{command_for, json, terminal};

/// A missed goal shows this many holes, unless all are asked for.
const HOLES: usize = 100;

/// What to make of the coverage.
#[derive(Args)]
pub(super) struct Judging {
    /// Fail if functional coverage is below this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    goal: Option<f64>,
    /// Fail if code coverage is below this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    code_goal: Option<f64>,
    /// List every coverage hole
    #[arg(long)]
    holes: bool,
    /// Write a seed list of the fewest runs that have the same coverage
    #[arg(long, value_name = "FILE", value_parser = paths::file())]
    rank: Option<PathBuf>,
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number.filter(|&n| n > 0.0 && n <= 100.0).ok_or("give a percentage above 0 and up to 100")
}

impl Judging {
    pub fn goals(&self) -> Goals {
        Goals { functional: self.goal, code: self.code_goal }
    }

    pub fn announce(
        &self,
        totals: &Totals,
        elapsed: Option<Duration>,
        output: &Output,
    ) -> Result<Passed> {
        let summary = &totals.summary;
        let mut lines = terminal::groups(summary);
        let mut holes = Vec::new();
        if self.holes || totals.missed.functional.is_some() {
            holes.extend(summary.coverage.holes().map(|hole| hole.to_string()));
        }
        if self.holes || totals.missed.code.is_some() {
            holes.extend(terminal::code_holes(&totals.benches));
        }
        let shown = if self.holes { holes.len() } else { holes.len().min(HOLES) };
        lines.extend(holes[..shown].iter().map(|hole| format!("hole  {hole}")));
        if shown < holes.len() {
            lines.push(format!("      and {} more, which --holes lists", holes.len() - shown));
        }
        let ranked = self.rank.as_ref().map(|list| (list, rank(&output.out, list)));
        if let Some((list, Ok(ranking))) = &ranked {
            let (runs, cycles, list) = (ranking.runs, HumanCount(ranking.cycles), list.display());
            lines.push(format!("{runs} runs of {cycles} cycles have this coverage: wrote {list}"));
        }
        lines.push(format!("report: {}", command_for("report", &output.out)));
        lines.push(terminal::summary(summary, elapsed));
        say(output.json, lines.join("\n"));
        let ranking = ranked.map(|(_, ranking)| ranking).transpose()?;
        if output.json {
            let mut object = json::summary(summary);
            if !summary.code_coverage.is_empty() {
                object["coverage"]["code_holes"] = terminal::code_holes(&totals.benches).into();
            }
            if let Some(ranking) = ranking {
                object["ranking"] = serde_json::json!(ranking);
            }
            print(object);
        }
        Ok(summary.is_pass())
    }
}
