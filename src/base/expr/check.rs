//! Gives the names in an expression their meaning, and its operands their widths.

use super::node::{ADD, AT_MOST, Binary, EQUAL, Node, OR, low_bits, shift_left, shift_right};
use super::syntax::{Infix, Step, Syntax};
use super::term::{Kind, MAX_ARITHMETIC, Size, Term, too_wide};
use super::{Operand, Scope, Symbol};
use crate::base::{Bits, Error, Result, bits};

/// The most operations in an expression, once `$stable`, `inside` and indices are written out.
const MAX_OPERATIONS: usize = 100_000;
/// An index that is not constant reaches the elements below this one.
const MAX_ELEMENTS: u32 = 4096;
/// The lowest index of an array that it reaches is at most this.
const MAX_FIRST_INDEX: u32 = 64;

pub(super) struct Checker<'a> {
    scope: &'a mut dyn Scope,
    /// Whether values have widths. Otherwise all are [`Size::INTEGER`].
    has_widths: bool,
    operations: usize,
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a mut dyn Scope, has_widths: bool) -> Self {
        Self { scope, has_widths, operations: 0 }
    }

    fn spend(&mut self, operations: usize) -> Result<()> {
        self.operations += operations;
        if self.operations > MAX_OPERATIONS {
            return Err(Error::input(format!(
                "an expression has over {MAX_OPERATIONS} operations"
            )));
        }
        Ok(())
    }

    pub fn fixed(&self, node: Node, size: Size) -> Term {
        Term { size: if self.has_widths { size } else { Size::INTEGER }, kind: Kind::Fixed(node) }
    }

    /// Refuses an operation that means nothing where values have no widths.
    pub fn need_widths(&self, what: &str) -> Result<()> {
        let error = || Error::input(format!("{what} works only in rules and cover points"));
        self.has_widths.then_some(()).ok_or_else(error)
    }

    /// The value that `syntax` had `age` samples ago, at its own width.
    pub fn value(&mut self, syntax: &Syntax, age: u32) -> Result<Node> {
        self.check(syntax, age)?.value()
    }

    /// 1 if it was not zero.
    pub fn condition(&mut self, syntax: &Syntax, age: u32) -> Result<Node> {
        let value = self.check(syntax, age)?;
        if value.size == Size::BIT {
            return value.value();
        }
        let any = self.pieces(value)?.into_iter().fold(Node::Constant(0), |a, b| b.with(OR, a));
        Ok(any.map(|a| (a != 0).into()))
    }

    /// The bits of a value, in as few nodes as can hold them, lowest first.
    pub fn pieces(&mut self, value: Term) -> Result<Vec<Node>> {
        match value.kind {
            Kind::Wide(words) => Ok(words),
            _ => Ok(vec![value.size.unsign(value.value()?)]),
        }
    }

    /// The words of a value that is extended to `width` bits.
    pub fn words(&mut self, value: Term, width: u32) -> Result<Vec<Node>> {
        let count = bits::words_for(width);
        self.spend(count)?;
        let mut words = match value.kind {
            Kind::Wide(words) => words,
            Kind::Ones => {
                let word = |index| Node::Constant(bits::mask(width - 64 * index).into());
                (0..count as u32).map(word).collect()
            }
            Kind::Unary(..) | Kind::Arithmetic(..) | Kind::Shift(..) | Kind::Choice(..)
                if width > MAX_ARITHMETIC =>
            {
                return Err(too_wide(width));
            }
            _ if value.size.width <= 64 => self.pieces(value)?,
            _ => {
                let whole = value.size.unsign(value.value()?);
                self.spend(whole.count())?;
                vec![whole.clone().low_bits(64), whole.with(shift_right, 64)]
            }
        };
        words.resize(count, Node::Constant(0));
        Ok(words)
    }

    pub fn equal(&mut self, left: Term, right: Term) -> Result<Node> {
        let size = left.size.join(right.size);
        if !size.is_wide() {
            return compare(left, EQUAL, right);
        }
        let pairs = self.words(left, size.width)?.into_iter().zip(self.words(right, size.width)?);
        Ok(pairs.fold(Node::Constant(1), |all, (left, right)| all.and(left.with(EQUAL, right))))
    }

    pub fn check(&mut self, syntax: &Syntax, age: u32) -> Result<Term> {
        self.spend(1)?;
        match syntax {
            Syntax::Number(word) => self.number(word),
            Syntax::Name(name) => self.path(name, &[], age),
            Syntax::Select(base, steps) => match **base {
                Syntax::Name(name) => self.path(name, steps, age),
                _ => self.check(base, age).and_then(|base| self.select(base, steps, age)),
            },
            Syntax::Prefix(prefix, operand) => self.prefix(*prefix, operand, age),
            Syntax::Infix(infix, sides) => self.infix(*infix, sides, age),
            Syntax::Choice(arms) => self.choice(arms, age),
            Syntax::Inside(value, members) => self.inside(value, members, age),
            Syntax::Call(function, arguments) => self.call(function, arguments, age),
            Syntax::Concatenation(parts) => self.concatenate(parts, age),
        }
    }

    fn number(&self, word: &str) -> Result<Term> {
        match word {
            "'0" => return Ok(self.fixed(Node::Constant(0), Size::BIT)),
            "'1" if self.has_widths => return Ok(Term { size: Size::BIT, kind: Kind::Ones }),
            _ => {}
        }
        let lower = word.to_ascii_lowercase();
        let has_size = !word.starts_with('\'') && word.contains('\'');
        let parsed = lower.replace("'s", "'").parse::<Bits>().ok();
        let Some(value) = parsed.filter(|n| self.has_widths || n.significant_width() < 128) else {
            return Err(Error::input(format!(
                "`{word:.80}` is not a whole number that fits its size"
            ))
            .help("write it like 255, 0xff, 0b11111111 or 8'hff"));
        };
        let is_decimal = word.bytes().all(|c| c.is_ascii_digit() || c == b'_');
        let (width, signed) = match () {
            () if !self.has_widths => (MAX_ARITHMETIC, false),
            () if has_size => (value.width(), lower.contains("'s")),
            () if is_decimal => ((value.width() + 1).max(32), true),
            () => (value.width().max(32), lower.contains("'s")),
        };
        let words =
            value.slice(0, width).words().iter().map(|&w| Node::Constant(w.into())).collect();
        let value = Term::from_words(width, signed, words);
        Ok(if self.has_widths { value } else { self.fixed(value.value()?, Size::INTEGER) })
    }

    fn prefix(&mut self, prefix: char, operand: &Syntax, age: u32) -> Result<Term> {
        let bit = match prefix {
            '-' | '~' => {
                let operand = Box::new(self.check(operand, age)?);
                let apply = if prefix == '-' { i128::wrapping_neg } else { |a: i128| !a };
                return Ok(Term { size: operand.size, kind: Kind::Unary(apply, operand) });
            }
            '!' => self.condition(operand, age)?.not(),
            '|' => self.condition(operand, age)?,
            '^' => self.count_ones(operand, age)?.0.low_bits(1),
            _ => {
                self.need_widths("a unary `&`")?;
                let (ones, width) = self.count_ones(operand, age)?;
                ones.with(EQUAL, width)
            }
        };
        Ok(self.fixed(bit, Size::BIT))
    }

    /// How many of its bits are set, and how many it has.
    pub fn count_ones(&mut self, operand: &Syntax, age: u32) -> Result<(Node, u32)> {
        let operand = self.check(operand, age)?;
        let width = operand.size.width;
        let counts =
            self.pieces(operand)?.into_iter().map(|bits| bits.map(|a| a.count_ones().into()));
        Ok((counts.reduce(|a, b| a.with(ADD, b)).unwrap_or(Node::Constant(0)), width))
    }

    fn infix(&mut self, infix: Infix, [left, right]: &[Syntax; 2], age: u32) -> Result<Term> {
        if let Infix::And | Infix::Or = infix {
            let (left, right) = (self.condition(left, age)?, self.condition(right, age)?);
            let bit = if let Infix::And = infix { left.and(right) } else { left.or(right) };
            return Ok(self.fixed(bit, Size::BIT));
        }
        let (left, right) = (self.check(left, age)?, self.check(right, age)?);
        let (size, both) = (left.size, left.size.join(right.size));
        let bit = match infix {
            Infix::Arithmetic(apply) => {
                return Ok(Term {
                    size: both,
                    kind: Kind::Arithmetic(apply, Box::new([left, right])),
                });
            }
            Infix::Shift(apply) => {
                let by = right.size.unsign(right.value()?);
                return Ok(Term { size, kind: Kind::Shift(apply, Box::new(left), by) });
            }
            Infix::ShiftRight => {
                let by = right.size.unsign(right.value()?);
                return Ok(Term { size, kind: Kind::ShiftRight(Box::new(left), by) });
            }
            Infix::Order(apply) => compare(left, apply, right)?,
            Infix::Unequal => self.equal(left, right)?.not(),
            _ => self.equal(left, right)?,
        };
        Ok(self.fixed(bit, Size::BIT))
    }

    fn choice(&mut self, [condition, then, otherwise]: &[Syntax; 3], age: u32) -> Result<Term> {
        let condition = self.condition(condition, age)?;
        let arms = Box::new([self.check(then, age)?, self.check(otherwise, age)?]);
        Ok(Term { size: arms[0].size.join(arms[1].size), kind: Kind::Choice(condition, arms) })
    }

    fn inside(
        &mut self,
        value: &Syntax,
        members: &[(Syntax, Option<Syntax>)],
        age: u32,
    ) -> Result<Term> {
        let mut any = Node::Constant(0);
        for (low, high) in members {
            let (low, own) = (self.check(low, age)?, self.check(value, age)?);
            any = any.or(match high {
                None => self.equal(low, own)?,
                Some(high) => compare(low, AT_MOST, own)?.and(compare(
                    self.check(value, age)?,
                    AT_MOST,
                    self.check(high, age)?,
                )?),
            });
        }
        Ok(self.fixed(any, Size::BIT))
    }

    fn concatenate(&mut self, parts: &[Syntax], age: u32) -> Result<Term> {
        self.need_widths("a concatenation")?;
        let (mut whole, mut width) = (Node::Constant(0), 0);
        for part in parts {
            let part = self.check(part, age)?;
            let size = part.size;
            whole = whole.with(shift_left, size.width).with(OR, size.unsign(part.value()?));
            width += size.width;
        }
        if width > MAX_ARITHMETIC {
            return Err(too_wide(width));
        }
        Ok(self.fixed(whole, Size::unsigned(width)))
    }

    /// What `steps` select of the name `path`.
    fn path(&mut self, path: &str, steps: &[Step], age: u32) -> Result<Term> {
        let Some((step, rest)) = steps.split_first().filter(|_| self.scope.has_parts(path)) else {
            let whole = self.operand(path, age)?;
            return self.select(whole, steps, age);
        };
        let (first, second) = match step {
            Step::Field(field) => return self.path(&format!("{path}{field}"), rest, age),
            Step::Index(first) => (self.value(first, age)?, None),
            Step::Range(first, second) | Step::Part(first, second) => {
                (self.value(first, age)?, Some(self.bound(second)?))
            }
        };
        let part = |index: i128| match (step, second) {
            (Step::Part(..), Some(width)) => {
                format!("{path}[{}:{index}]", index.saturating_add(i128::from(width) - 1))
            }
            (_, Some(right)) => format!("{path}[{index}:{right}]"),
            (_, None) => format!("{path}[{index}]"),
        };
        if let Some(index) = first.constant() {
            return self.path(&part(index), rest, age);
        }
        let (mut elements, mut size, mut refusal) = (Vec::new(), None, None);
        for index in 0..=MAX_ELEMENTS {
            match self.path(&part(index.into()), rest, age) {
                Ok(_) if index == MAX_ELEMENTS => {
                    let message = format!("`{path}` has over {MAX_ELEMENTS} elements");
                    return Err(Error::input(message).help("index it with a constant"));
                }
                Ok(element) => {
                    size = Some(size.map_or(element.size, |size| element.size.join(size)));
                    elements.push(Some(element.value()?));
                }
                // The indices of an array have no gaps, but need not start at 0.
                Err(_) if size.is_some() => break,
                Err(error) if index == MAX_FIRST_INDEX || self.spend(50).is_err() => {
                    return Err(refusal.unwrap_or(error));
                }
                Err(error) => {
                    refusal.get_or_insert(error);
                    elements.push(None);
                }
            }
        }
        self.spend(0)?;
        Ok(self.fixed(Node::Table(Box::new(first), elements), size.unwrap_or(Size::BIT)))
    }

    fn operand(&mut self, path: &str, age: u32) -> Result<Term> {
        Ok(match self.scope.operand(path, age)? {
            Operand::Integer(Symbol::Constant(value)) => {
                self.fixed(Node::Constant(value), Size::of_number(value))
            }
            Operand::Integer(Symbol::Variable(slot)) => self.fixed(Node::Variable(slot), Size::INT),
            Operand::Bits { slot, width, signed } => {
                self.spend(bits::words_for(width))?;
                let words = (slot..slot + bits::words_for(width)).map(Node::Variable);
                Term::from_words(width, signed, words.collect())
            }
        })
    }

    /// A number that must be known now: the end of a range, a width or an age.
    pub fn bound(&mut self, syntax: &Syntax) -> Result<u32> {
        let value = self.value(syntax, 0)?.constant().and_then(|value| value.try_into().ok());
        value.filter(|&value| value <= bits::MAX_WIDTH).ok_or_else(|| {
            Error::input(format!("expected a constant from 0 to {}", bits::MAX_WIDTH))
                .help("for bits at a place that varies, write x[place +: WIDTH]")
        })
    }

    /// What `steps` select of a value whose bits are numbered from 0.
    fn select(&mut self, whole: Term, steps: &[Step], age: u32) -> Result<Term> {
        steps.iter().try_fold(whole, |whole, step| match step {
            Step::Field(field) => Err(Error::input(format!("there is no field `{field}` here"))),
            Step::Index(index) => self.value(index, age).and_then(|lsb| self.bits(whole, lsb, 1)),
            Step::Range(msb, lsb) if !self.has_widths => {
                let low = whole.value()?.with(low_bits, self.value(msb, age)?.with(ADD, 1));
                let part = low.with(shift_right, self.value(lsb, age)?);
                Ok(self.fixed(part, Size::INTEGER))
            }
            Step::Range(msb, lsb) => {
                let (msb, lsb) = (self.bound(msb)?, self.bound(lsb)?);
                self.bits(whole, lsb.into(), (msb + 1).saturating_sub(lsb))
            }
            Step::Part(lsb, width) => {
                let (lsb, width) = (self.value(lsb, age)?, self.bound(width)?);
                self.bits(whole, lsb, width)
            }
        })
    }

    fn bits(&mut self, whole: Term, lsb: Node, width: u32) -> Result<Term> {
        let (has, place) = (whole.size.width, lsb.constant());
        let fits = (0..=i128::from(has) - i128::from(width)).contains(&place.unwrap_or(0));
        if width == 0 || (self.has_widths && !fits) {
            return Err(Error::input(format!("a select is empty, or outside [{}:0]", has - 1)));
        }
        let shifted = match (whole.kind, place) {
            _ if width > MAX_ARITHMETIC => return Err(too_wide(width)),
            (Kind::Wide(words), Some(lsb)) => {
                let words = (0..).zip(words).skip(lsb as usize / 64).take(3);
                let placed = words.map(|(index, word)| match 64 * index - lsb {
                    by @ 0.. => word.with(shift_left, Node::Constant(by)),
                    by => word.with(shift_right, Node::Constant(-by)),
                });
                placed.fold(Node::Constant(0), |all, word| word.with(OR, all))
            }
            (kind, _) => Term { kind, size: whole.size }.value()?.with(shift_right, lsb),
        };
        Ok(self.fixed(shifted.low_bits(width), Size::unsigned(width)))
    }
}

fn compare(left: Term, apply: Binary, right: Term) -> Result<Node> {
    let size = left.size.join(right.size);
    Ok(left.value_at(size)?.with(apply, right.value_at(size)?))
}
