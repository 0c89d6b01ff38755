//! Learns which options go with which bins, for holes that no name leads to.

use std::collections::{HashMap, VecDeque};

use super::mix::{Mix, chances_in};
use crate::base::{Draw, KnobInfo, Weights};

/// How many of a test's newest runs it learns from.
const MEMORY: usize = 64;
/// A run changes about this many knobs, or a third of them if that is more.
const CHANGES: u64 = 4;
/// How much luck may add to the merit of an option that has not been tried.
const DOUBT: f64 = 0.5;
/// So much that merit hardly counts.
const BLIND_DOUBT: f64 = 5.0;

struct Trial {
    weights: Weights,
    hits: HashMap<usize, u64>,
}

/// The newest runs of one test.
#[derive(Default)]
pub(super) struct Trials(VecDeque<Trial>);

impl Trials {
    pub fn add(&mut self, weights: &Weights, hits: impl Iterator<Item = (usize, u64)>) {
        self.0.truncate(MEMORY - 1);
        self.0.push_front(Trial { weights: weights.clone(), hits: hits.collect() });
    }

    /// How each run did on the bins `near` a hole, nearest first, against the other runs: from
    /// -0.5 for the worst to 0.5 for the best.
    fn standings(&self, near: &[usize]) -> Vec<f64> {
        let score = |trial: &Trial| -> f64 {
            let hits = near.iter().map(|bin| trial.hits.get(bin).copied().unwrap_or(0));
            // A square root, so that reaching a bin counts for more than dwelling in it.
            (1..).zip(hits).map(|(rank, hits)| (hits as f64).ln_1p().sqrt() / f64::from(rank)).sum()
        };
        let scores: Vec<f64> = self.0.iter().map(score).collect();
        let beats = |a: &f64, b: &f64| f64::from(a.total_cmp(b) as i8);
        let standing =
            |a| scores.iter().map(|b| beats(a, b)).sum::<f64>() / (2 * scores.len()) as f64;
        scores.iter().map(standing).collect()
    }

    /// Starts from the run that came closest, and holds some knobs to the option that has done
    /// best, given the benefit of the doubt. An even mix seldom fills or drains anything.
    pub fn search<'a>(&self, knobs: &'a [KnobInfo], near: &[usize], draw: &mut Draw) -> Mix<'a> {
        let standings = self.standings(near);
        let best = self.0.iter().zip(&standings).max_by(|a, b| a.1.total_cmp(b.1));
        let mut mix =
            Mix::new(knobs, best.filter(|best| *best.1 > 0.0).map(|best| &best.0.weights));
        for (index, knob) in knobs.iter().enumerate() {
            if !draw.chance(CHANGES.max(knobs.len() as u64 / 3), knobs.len() as u64) {
                continue;
            }
            // For each option, and last for the default weights: its use, and its standing then.
            let default = knob.options.len();
            let mut records = vec![(0.0, 0.0); default + 1];
            for (trial, standing) in self.0.iter().zip(&standings) {
                let used = chances_in(&trial.weights, knob);
                let used =
                    used.map_or(vec![(default, 1.0)], |c| c.into_iter().enumerate().collect());
                for (option, chance) in used {
                    records[option].0 += chance;
                    records[option].1 += chance * standing;
                }
            }
            let allowed = (0..=default).filter(|&o| knob.options.get(o).is_none_or(|o| o.1 > 0));
            // One poor run may be the fault of another knob, so no option is given up for good.
            let doubt = if draw.chance(1, 3) { BLIND_DOUBT } else { DOUBT };
            let merits = allowed.map(|option| {
                let (uses, standing) = records[option];
                let luck = doubt * draw.fraction() / (1.0 + 2.0 * uses).sqrt();
                (standing / (uses + 0.5) + luck, option)
            });
            let chosen = merits.max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1);
            mix.hold(index, chosen.filter(|&option| option != default));
        }
        mix
    }
}
