//! The weights of one steered run, as they are worked out.

use super::hints::Choice;
use crate::base::{Draw, KnobInfo, Weights};

/// The weights of a steered knob add up to about this.
const SCALE: f64 = 1000.0;
/// The share of a knob's weight that goes to the options that it is steered to.
const FOCUS: f64 = 0.85;

pub(super) struct Mix<'a> {
    knobs: &'a [KnobInfo],
    /// For each knob, the chance of each option; `None` while it has its default weights.
    chances: Vec<Option<Vec<f64>>>,
}

fn chances(weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total = weights.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    weights.map(|weight| weight / total).collect()
}

impl<'a> Mix<'a> {
    /// Starts from the weights of an earlier run, or from the defaults.
    pub fn new(knobs: &'a [KnobInfo], earlier: Option<&Weights>) -> Self {
        let of = |knob: &KnobInfo| {
            let weights = earlier?.get(&knob.name)?;
            let weight = |(name, default): &(String, u32)| *weights.get(name).unwrap_or(default);
            Some(chances(knob.options.iter().map(weight).map(f64::from)))
        };
        Self { knobs, chances: knobs.iter().map(of).collect() }
    }

    /// Gives most of a knob's weight to some options, and leaves the rest at its defaults.
    fn focus(&mut self, knob: usize, wanted: &[f64]) {
        let defaults = chances(self.knobs[knob].options.iter().map(|option| f64::from(option.1)));
        let blend = |(wanted, default)| FOCUS * wanted + (1.0 - FOCUS) * default;
        let wanted = chances(wanted.iter().copied());
        self.chances[knob] = Some(wanted.into_iter().zip(defaults).map(blend).collect());
    }

    /// Holds some knobs to one or two options, since an even mix seldom fills or drains anything.
    pub fn vary(&mut self, draw: &mut Draw) {
        for (index, knob) in self.knobs.iter().enumerate() {
            let allowed: Vec<usize> =
                (0..knob.options.len()).filter(|&option| knob.options[option].1 > 0).collect();
            if allowed.len() > 1 && draw.chance(1, 3) {
                let mut wanted = vec![0.0; knob.options.len()];
                for _ in 0..draw.range(1, 2) {
                    draw.pick(&allowed).into_iter().for_each(|&option| wanted[option] += 1.0);
                }
                self.focus(index, &wanted);
            }
        }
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
