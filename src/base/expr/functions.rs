//! The functions that an expression can call.

use super::check::Checker;
use super::node::{AT_MOST, Binary, EQUAL, Node};
use super::syntax::Syntax;
use super::term::{Kind, Size, Term};
use crate::base::{Error, Result};

/// The most samples that an expression can look back.
const MAX_AGE: u32 = 1024;

const FUNCTIONS: [&str; 13] = [
    "$past",
    "$rose",
    "$fell",
    "$stable",
    "$changed",
    "$countones",
    "$onehot",
    "$onehot0",
    "$clog2",
    "$signed",
    "$unsigned",
    "min",
    "max",
];

fn older(age: u32, by: u32) -> Result<u32> {
    let too_old = || Error::input(format!("an expression looks back at most {MAX_AGE} samples"));
    Some(age + by).filter(|&age| age <= MAX_AGE).ok_or_else(too_old)
}

impl Checker<'_> {
    pub(super) fn call(&mut self, function: &str, arguments: &[Syntax], age: u32) -> Result<Term> {
        let name = function.trim_start_matches('$');
        let (node, size) = match (name, arguments) {
            ("past", [value]) => return self.check(value, older(age, 1)?)?.alone(),
            ("past", [value, by]) => {
                let by = self.bound(by)?;
                return self.check(value, older(age, by)?)?.alone();
            }
            ("rose" | "fell", [value]) => {
                let now = self.lowest_bit(value, age)?;
                let before = self.lowest_bit(value, older(age, 1)?)?;
                (
                    if name == "rose" { now.and(before.not()) } else { now.not().and(before) },
                    Size::BIT,
                )
            }
            ("stable" | "changed", [value]) => {
                let now = self.check(value, age)?;
                let before = self.check(value, older(age, 1)?)?;
                let same = self.equal(now, before)?;
                (if name == "stable" { same } else { same.not() }, Size::BIT)
            }
            ("countones", [value]) => (self.count_ones(value, age)?.0, Size::INT),
            ("onehot", [value]) => (self.count_ones(value, age)?.0.with(EQUAL, 1), Size::BIT),
            ("onehot0", [value]) => (self.count_ones(value, age)?.0.with(AT_MOST, 1), Size::BIT),
            ("clog2", [value]) => {
                let clog2 = |a: i128| (128 - (a.max(1) - 1).leading_zeros()).into();
                (self.value(value, age)?.map(clog2), Size::INT)
            }
            ("signed" | "unsigned", [value]) => {
                self.need_widths(function)?;
                let value = self.check(value, age)?;
                let (width, node) = (value.size.width, value.value()?);
                let size = Size { width, signed: name == "signed" };
                (size.fit(node), size)
            }
            ("min" | "max", [left, right]) => {
                let apply: Binary =
                    if name == "min" { |a, b| Some(a.min(b)) } else { |a, b| Some(a.max(b)) };
                let sides = Box::new([self.check(left, age)?, self.check(right, age)?]);
                let size = sides[0].size.join(sides[1].size);
                return Ok(Term { size, kind: Kind::Arithmetic(apply, sides) });
            }
            _ if FUNCTIONS.iter().any(|known| known.trim_start_matches('$') == name) => {
                let count = arguments.len();
                return Err(Error::input(format!("`{function}` does not take {count} arguments")));
            }
            _ => return Err(Error::unknown("function", function, FUNCTIONS)),
        };
        Ok(self.fixed(node, size))
    }

    fn lowest_bit(&mut self, value: &Syntax, age: u32) -> Result<Node> {
        let value = self.check(value, age)?;
        let is_bit = value.size == Size::BIT;
        let low = self.pieces(value)?.swap_remove(0);
        Ok(if is_bit { low } else { low.low_bits(1) })
    }
}

impl Term {
    /// The same value, at its own width whatever its context.
    fn alone(self) -> Result<Self> {
        match self.kind {
            Kind::Wide(_) => Ok(self),
            _ => Ok(Self { size: self.size, kind: Kind::Fixed(self.value()?) }),
        }
    }
}
