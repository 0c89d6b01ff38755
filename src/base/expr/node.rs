//! The form in which an expression is evaluated. Constants are folded as it is built.

pub(super) type Unary = fn(i128) -> i128;
pub(super) type Binary = fn(i128, i128) -> Option<i128>;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Constant(i128),
    Variable(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
    /// An index, and the element at each of its values.
    Table(Box<Node>, Vec<Option<Node>>),
}

impl Node {
    /// Most operands are leaves, which then cost no call.
    #[inline(always)]
    pub fn eval(&self, variable: &impl Fn(usize) -> i128) -> Option<i128> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Variable(slot) => Some(variable(*slot)),
            _ => self.operate(variable),
        }
    }

    fn operate(&self, variable: &impl Fn(usize) -> i128) -> Option<i128> {
        match self {
            Self::Constant(_) | Self::Variable(_) => self.eval(variable),
            Self::Unary(apply, operand) => operand.eval(variable).map(apply),
            Self::Binary(apply, sides) => apply(sides[0].eval(variable)?, sides[1].eval(variable)?),
            Self::Choice(arms) => {
                arms[if arms[0].eval(variable)? != 0 { 1 } else { 2 }].eval(variable)
            }
            Self::Table(index, elements) => {
                elements.get(usize::try_from(index.eval(variable)?).ok()?)?.as_ref()?.eval(variable)
            }
        }
    }

    pub fn constant(&self) -> Option<i128> {
        match self {
            Self::Constant(value) => Some(*value),
            _ => None,
        }
    }

    /// How many nodes it has.
    pub fn count(&self) -> usize {
        1 + match self {
            Self::Constant(_) | Self::Variable(_) => 0,
            Self::Unary(_, operand) => operand.count(),
            Self::Binary(_, sides) => sides.iter().map(Self::count).sum(),
            Self::Choice(arms) => arms.iter().map(Self::count).sum(),
            Self::Table(index, elements) => {
                index.count() + elements.iter().flatten().map(Self::count).sum::<usize>()
            }
        }
    }

    pub fn map(self, apply: Unary) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(apply(value)),
            _ => Self::Unary(apply, Box::new(self)),
        }
    }

    pub fn with(self, apply: Binary, right: impl Into<Self>) -> Self {
        let right = right.into();
        match (&self, &right) {
            (Self::Constant(a), Self::Constant(b)) => apply(*a, *b).map(Self::Constant),
            _ => None,
        }
        .unwrap_or_else(|| Self::Binary(apply, Box::new([self, right])))
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        match self {
            Self::Constant(0) => otherwise,
            Self::Constant(_) => then,
            _ => Self::Choice(Box::new([self, then, otherwise])),
        }
    }

    /// The logical operators skip their right side, which may then divide by zero.
    pub fn and(self, right: Self) -> Self {
        self.choose(right, Self::Constant(0))
    }

    pub fn or(self, right: Self) -> Self {
        self.choose(Self::Constant(1), right)
    }

    pub fn not(self) -> Self {
        self.map(|a| (a == 0).into())
    }

    /// Its low `width` bits, for a width below 128.
    pub fn low_bits(self, width: u32) -> Self {
        self.with(AND, Self::Constant(i128::MAX >> (127 - width)))
    }
}

impl From<u32> for Node {
    fn from(value: u32) -> Self {
        Self::Constant(value.into())
    }
}

pub(super) const AND: Binary = |a, b| Some(a & b);
pub(super) const OR: Binary = |a, b| Some(a | b);
pub(super) const ADD: Binary = |a, b| Some(a.wrapping_add(b));
pub(super) const EQUAL: Binary = |a, b| Some((a == b).into());
pub(super) const AT_MOST: Binary = |a, b| Some((a <= b).into());

pub(super) fn shift_left(value: i128, by: i128) -> Option<i128> {
    Some(u32::try_from(by).ok().and_then(|by| value.checked_shl(by)).unwrap_or(0))
}

pub(super) fn shift_right(value: i128, by: i128) -> Option<i128> {
    Some(value >> u32::try_from(by).map_or(127, |by| by.min(127)))
}

/// The low `count` bits of `value`.
pub(super) fn low_bits(value: i128, count: i128) -> Option<i128> {
    Some(value & shift_left(1, count)?.wrapping_sub(1))
}
