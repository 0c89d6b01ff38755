//! Integer expressions in SystemVerilog's syntax, compiled once and evaluated many times.

mod check;
mod functions;
mod node;

mod syntax;
mod term;
#[cfg(test)]
mod tests;

use self::check::Checker;
use self::node::Node;
use super::{Error, Result};

/// What a name in an expression stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    /// A value known when the expression is compiled, such as a parameter.
    Constant(i128),
    /// A slot whose value [`Expr::eval`] asks for.
    Variable(usize),
}

/// What a name in an expression over signals stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// A value with no width of its own.
    Integer(Symbol),
    /// Bits, of which `slot` holds the lowest 64, the next slot the next 64, and so on.
    Bits { slot: usize, width: u32, signed: bool },
}

/// The names that an expression over signals can use.
pub(crate) trait Scope {
    /// Whether [`Scope::operand`] takes selects after `path`, whose indices are then as the RTL
    /// declares them. Otherwise its bits are numbered from 0.
    fn has_parts(&self, path: &str) -> bool;

    /// What `path` was, `age` samples ago.
    fn operand(&mut self, path: &str, age: u32) -> Result<Operand>;
}

/// An expression over signals, with the width that SystemVerilog gives it.
pub(crate) struct SizedExpr {
    pub width: u32,
    pub signed: bool,
    /// Its bits, 64 at a time, lowest first.
    pub words: Vec<Expr>,
}

/// A compiled expression over signed 128-bit integers that wrap.
///
/// It has SystemVerilog's operators and precedence (`->`, `?:`, `||`, `&&`, `|`, `^`, `&`, `==`,
/// `<`, `inside`, `<<`, `+`, `*`, `**`, and unary `-`, `~`, `!`), the selects `x[7:0]`, `x[4 +: 4]`
/// and `x[3]`, and the functions `min`, `max`, `clog2`, `countones`, `onehot` and `onehot0`.
/// Numbers are written `255`, `0xff`, `0b1111_1111` or `8'hff`. Names may contain dots.
#[derive(Clone, Debug)]
pub(crate) struct Expr(Node);

impl Expr {
    /// Compiles `text`. `resolve` says what each name means, or why it means nothing.
    pub fn compile(text: &str, resolve: &dyn Fn(&str) -> Result<Symbol>) -> Result<Self> {
        let mut scope = Integers(resolve);
        Checker::new(&mut scope, false).value(&syntax::parse(text)?, 0).map(Self)
    }

    /// Compiles a test of signals, which is 1 or 0. Operands have SystemVerilog's widths, and
    /// `$past`, `$rose`, `$fell`, `$stable` and `$changed` ask `scope` for older samples.
    pub(crate) fn condition(text: &str, scope: &mut dyn Scope) -> Result<Self> {
        Checker::new(scope, true).condition(&syntax::parse(text)?, 0).map(Self)
    }

    /// As [`Expr::condition`], for a value of any width.
    pub(crate) fn sized(text: &str, scope: &mut dyn Scope) -> Result<SizedExpr> {
        let mut checker = Checker::new(scope, true);
        let value = checker.check(&syntax::parse(text)?, 0)?;
        let (width, signed) = (value.size.width, value.size.signed);
        let words = checker.words(value, width)?.into_iter().map(Self).collect();
        Ok(SizedExpr { width, signed, words })
    }

    /// The value, given the value of each variable slot, or `None` after a division by zero or an
    /// index that is out of range.
    #[inline]
    pub fn eval(&self, variable: &impl Fn(usize) -> i128) -> Option<i128> {
        self.0.eval(variable)
    }

    /// The value, if it depends on no variable.
    pub fn constant(&self) -> Option<i128> {
        self.0.constant()
    }
}

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self(Node::Constant(value))
    }
}

/// Names that have neither a width nor a past.
struct Integers<'a>(&'a dyn Fn(&str) -> Result<Symbol>);

impl Scope for Integers<'_> {
    fn has_parts(&self, _: &str) -> bool {
        false
    }

    fn operand(&mut self, path: &str, age: u32) -> Result<Operand> {
        if age > 0 {
            return Err(Error::input(format!("`{path}` has no earlier value here"))
                .help("only rules and cover points can look back"));
        }
        self.0(path).map(Operand::Integer)
    }
}
