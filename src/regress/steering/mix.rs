//! The weights of one steered run, as they are worked out.

use super::hints::Choice;
use crate::base::{KnobInfo, Weights};

/// The weights of a steered knob add up to about this.
const SCALE: f64 = 1000.0;
/// The share of a knob's weight that goes to the options that it is steered to.
const FOCUS: f64 = 0.9;

pub(super) struct Mix<'a> {
    knobs: &'a [KnobInfo],
    /// For each knob, the chance of each option; `None` while it has its default weights.
    chances: Vec<Option<Vec<f64>>>,
}

fn chances(weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total = weights.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.map(|weight| weight / total).collect()
}

/// The chance of each option of a knob, if `weights` steer it.
pub(super) fn chances_in(weights: &Weights, knob: &KnobInfo) -> Option<Vec<f64>> {
    let weights = weights.get(&knob.name)?;
    let weight = |(name, default): &(String, u32)| *weights.get(name).unwrap_or(default);
    Some(chances(knob.options.iter().map(weight).map(f64::from)))
}

impl<'a> Mix<'a> {
    /// Starts from the weights of an earlier run, or from the defaults.
    pub fn new(knobs: &'a [KnobInfo], earlier: Option<&Weights>) -> Self {
        Self { knobs, chances: knobs.iter().map(|knob| chances_in(earlier?, knob)).collect() }
    }

    /// Gives most of a knob's weight to some options, and leaves the rest at its defaults.
    fn focus(&mut self, knob: usize, wanted: &[f64]) {
        let defaults = chances(self.knobs[knob].options.iter().map(|option| f64::from(option.1)));
        let blend = |(wanted, default)| FOCUS * wanted + (1.0 - FOCUS) * default;
        let wanted = chances(wanted.iter().copied());
        self.chances[knob] = Some(wanted.into_iter().zip(defaults).map(blend).collect());
    }

    /// Holds a knob to one option, or gives it back its default weights.
    pub fn hold(&mut self, knob: usize, option: Option<usize>) {
        self.chances[knob] = None;
        self.favour(Option::as_slice(&option.map(|option| (knob, option))));
    }

    /// Shares out each knob among its options in `choices`, by how often each is there.
    pub fn favour(&mut self, choices: &[Choice]) {
        for (index, knob) in self.knobs.iter().enumerate() {
            let mut wanted = vec![0.0; knob.options.len()];
            let ours = choices.iter().filter(|choice| choice.0 == index);
            if ours.map(|choice| wanted[choice.1] += 1.0).count() > 0 {
                self.focus(index, &wanted);
            }
        }
    }

    /// No option that is allowed drops to zero, so stimulus that redraws until it fits still ends.
    pub fn weights(&self) -> Weights {
        let of = |(knob, chances): (&KnobInfo, &Option<Vec<f64>>)| {
            let allowed = knob.options.iter().zip(chances.as_ref()?).filter(|(o, _)| o.1 > 0);
            let weights = allowed.map(|(o, chance)| (o.0.clone(), (chance * SCALE).ceil() as u32));
            Some((knob.name.clone(), weights.collect()))
        };
        self.knobs.iter().zip(&self.chances).filter_map(of).collect()
    }
}
