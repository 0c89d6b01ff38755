//! Operands with widths, sized as in clauses 11.6 and 11.8 of IEEE 1800.

use super::node::{Binary, Node, OR, Unary, shift_left, shift_right};
use crate::base::{Error, Result};

/// The widest value that arithmetic works on.
pub(super) const MAX_ARITHMETIC: u32 = 127;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Size {
    pub width: u32,
    pub signed: bool,
}

impl Size {
    /// That of every value where names have no widths.
    pub const INTEGER: Self = Self { width: 128, signed: true };
    pub const INT: Self = Self { width: 32, signed: true };
    pub const BIT: Self = Self::unsigned(1);

    pub const fn unsigned(width: u32) -> Self {
        Self { width, signed: false }
    }

    /// That of an `int`, or more if `value` needs it.
    pub fn of_number(value: i128) -> Self {
        let needed = 129 - (value ^ (value >> 127)).leading_zeros();
        Self { width: needed.clamp(32, MAX_ARITHMETIC), signed: needed <= MAX_ARITHMETIC }
    }

    pub fn is_wide(self) -> bool {
        self.width > MAX_ARITHMETIC && !self.signed
    }

    /// That of an operation on values of both sizes.
    pub fn join(self, other: Self) -> Self {
        Self { width: self.width.max(other.width), signed: self.signed && other.signed }
    }

    /// Cuts a value to this width, and extends its sign if it has one.
    pub fn fit(self, node: Node) -> Node {
        match self {
            Self::INTEGER => node,
            Self { width, signed: false } => node.low_bits(width),
            Self { width, .. } => node.with(|a, spare| Some(a << spare >> spare), 128 - width),
        }
    }

    /// The bits of a value of this size, without the extension of its sign.
    pub fn unsign(self, node: Node) -> Node {
        if self.signed && self != Self::INTEGER { node.low_bits(self.width) } else { node }
    }
}

/// An operand whose context may yet widen it.
pub(super) struct Term {
    pub size: Size,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// A value that no context changes.
    Fixed(Node),
    /// The words of a value that is too wide for arithmetic.
    Wide(Vec<Node>),
    /// `'1`.
    Ones,
    Unary(Unary, Box<Term>),
    Arithmetic(Binary, Box<[Term; 2]>),
    Shift(Binary, Box<Term>, Node),
    ShiftRight(Box<Term>, Node),
    Choice(Node, Box<[Term; 2]>),
}

impl Term {
    /// The value whose words these are, lowest first.
    pub fn from_words(width: u32, signed: bool, words: Vec<Node>) -> Self {
        if width > MAX_ARITHMETIC {
            return Self { size: Size::unsigned(width), kind: Kind::Wide(words) };
        }
        let size = Size { width, signed };
        let join = |high: Node, low| high.with(shift_left, 64).with(OR, low);
        let node = words.into_iter().rev().reduce(join).unwrap_or(Node::Constant(0));
        Self { size, kind: Kind::Fixed(if signed { size.fit(node) } else { node }) }
    }

    /// Its value at its own width.
    pub fn value(self) -> Result<Node> {
        let size = self.size;
        self.value_at(size)
    }

    /// Its value in a context of this size.
    pub fn value_at(self, context: Size) -> Result<Node> {
        Ok(context.fit(match self.kind {
            Kind::Wide(_) => return Err(too_wide(context.width)),
            _ if context.is_wide() => return Err(too_wide(context.width)),
            Kind::Fixed(node) if context.signed => return Ok(node),
            Kind::Fixed(node) => return Ok(self.size.unsign(node)),
            Kind::Choice(condition, arms) => {
                let [then, otherwise] = *arms;
                return Ok(condition.choose(then.value_at(context)?, otherwise.value_at(context)?));
            }
            Kind::Ones => Node::Constant(-1),
            Kind::Unary(apply, operand) => operand.value_at(context)?.map(apply),
            Kind::Arithmetic(apply, sides) => {
                let [left, right] = *sides;
                left.value_at(context)?.with(apply, right.value_at(context)?)
            }
            Kind::Shift(apply, left, by) => left.value_at(context)?.with(apply, by),
            Kind::ShiftRight(left, by) => {
                context.unsign(left.value_at(context)?).with(shift_right, by)
            }
        }))
    }
}

pub(super) fn too_wide(width: u32) -> Error {
    Error::input(format!("arithmetic has at most {MAX_ARITHMETIC} bits, and this needs {width}"))
        .help("select some of the bits; a wider signal also works with ==, != and $stable")
}
