//! One constrained field on its own, for traffic that is made while a run goes on.

use super::config::Constraint;
use super::constraint::{Compiler, Resolve, Rule, choose, value_of};
use crate::base::{Draw, Error, Result, bits};

/// Draws the values of a field under a [`Constraint`].
pub(crate) struct ConstrainedField {
    name: String,
    width: u32,
    rule: Rule,
    /// The next value of a `fixed` field.
    cursor: Option<u64>,
}

impl ConstrainedField {
    pub fn new(name: &str, width: u32, constraint: &Constraint, resolve: Resolve) -> Result<Self> {
        let rule = Compiler { name, width, resolve }.rule(&constraint.0)?;
        Ok(Self { name: name.to_owned(), width, rule, cursor: None })
    }

    /// Whether each value follows from the one before.
    pub fn is_fixed(&self) -> bool {
        matches!(self.rule, Rule::Fixed { .. })
    }

    /// Fills `words` with the next value. A `fixed` field wraps around at its width.
    pub fn draw(
        &mut self,
        draw: &mut Draw,
        variable: &impl Fn(usize) -> i128,
        words: &mut [u64],
    ) -> Result<()> {
        words.fill(0);
        let value = match &self.rule {
            Rule::Any => {
                draw.wide_value(self.width, words);
                return Ok(());
            }
            Rule::Literal(value) => {
                words.iter_mut().zip(value.words()).for_each(|(word, value)| *word = *value);
                return Ok(());
            }
            Rule::Choose(choices) => choose(choices, &[(0, u64::MAX)], draw, variable)?,
            Rule::Fixed { base, step } => {
                let value =
                    self.cursor.map_or_else(|| base.draw(draw, variable), |v| Ok(Some(v)))?;
                let step = step.as_ref().map_or(Ok(0), |s| value_of(s, "step", 64, variable))?;
                self.cursor = value.map(|value| value.wrapping_add(step) & bits::mask(self.width));
                value
            }
        };
        let unmet = || Error::input(format!("no value meets the constraint on `{}`", self.name));
        words[0] = value.ok_or_else(unmet)?;
        Ok(())
    }
}
