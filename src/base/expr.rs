//! Integer expressions in SystemVerilog's syntax, compiled once and evaluated many times.

use super::{Bits, Error};

/// The deepest that an expression may nest, and the longest chain of operators in it.
const MAX_DEPTH: usize = 200;
/// The longest expression, in bytes.
const MAX_LENGTH: usize = 4096;

/// What a name in an expression stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A value known when the expression is compiled, such as a parameter.
    Constant(i128),
    /// A slot whose value [`Expr::eval`] asks for.
    Variable(usize),
}

/// A compiled expression over signed 128-bit integers that wrap.
///
/// It has SystemVerilog's operators and precedence (`?:`, `||`, `&&`, `|`, `^`, `&`, `==`, `<`,
/// `<<`, `+`, `*`, `**`, and unary `-`, `~`, `!`), the selects `x[7:0]` and `x[3]`, and the
/// functions `min`, `max`, `clog2` and `countones`. Numbers are written `255`, `0xff`, `0b1111_1111`
/// or `8'hff`. Names may contain dots.
///
/// ```
/// use pinwright::base::{Expr, Symbol};
/// let beats = Expr::compile("(length + 1) << 2", &|_| Ok(Symbol::Variable(0)))?;
/// assert_eq!(beats.eval(&|_| 3), Some(16));
/// # Ok::<(), pinwright::base::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expr(Node);

type Unary = fn(i128) -> i128;
type Binary = fn(i128, i128) -> Option<i128>;

#[derive(Clone, Debug)]
enum Node {
    Constant(i128),
    Variable(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
}

impl Expr {
    /// Compiles `text`. `resolve` says what each name means, or why it means nothing.
    pub fn compile(
        text: &str,
        resolve: &dyn Fn(&str) -> Result<Symbol, Error>,
    ) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::input(format!("an expression is over {MAX_LENGTH} bytes long")));
        }
        let mut parser = Parser { text, rest: text.trim_start(), resolve };
        let node = parser.choice(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        Ok(Self(node))
    }

    /// The value, given the value of each variable slot, or `None` after a division by zero.
    pub fn eval(&self, variable: &impl Fn(usize) -> i128) -> Option<i128> {
        self.0.eval(variable)
    }

    /// The value, if it depends on no variable.
    pub fn constant(&self) -> Option<i128> {
        match self.0 {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }
}

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self(Node::Constant(value))
    }
}

impl Node {
    fn eval(&self, variable: &impl Fn(usize) -> i128) -> Option<i128> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Variable(slot) => Some(variable(*slot)),
            Self::Unary(apply, operand) => operand.eval(variable).map(apply),
            Self::Binary(apply, sides) => apply(sides[0].eval(variable)?, sides[1].eval(variable)?),
            Self::Choice(arms) => {
                arms[if arms[0].eval(variable)? != 0 { 1 } else { 2 }].eval(variable)
            }
        }
    }

    fn unary(apply: Unary, operand: Self) -> Self {
        match operand {
            Self::Constant(value) => Self::Constant(apply(value)),
            _ => Self::Unary(apply, Box::new(operand)),
        }
    }

    fn binary(apply: Binary, left: Self, right: Self) -> Self {
        match (&left, &right) {
            (Self::Constant(a), Self::Constant(b)) => apply(*a, *b).map(Self::Constant),
            _ => None,
        }
        .unwrap_or_else(|| Self::Binary(apply, Box::new([left, right])))
    }

    fn choice(condition: Self, then: Self, otherwise: Self) -> Self {
        match condition {
            Self::Constant(0) => otherwise,
            Self::Constant(_) => then,
            _ => Self::Choice(Box::new([condition, then, otherwise])),
        }
    }
}

fn shift_left(value: i128, by: i128) -> Option<i128> {
    Some(u32::try_from(by).ok().and_then(|by| value.checked_shl(by)).unwrap_or(0))
}

fn shift_right(value: i128, by: i128) -> Option<i128> {
    Some(value >> u32::try_from(by).map_or(127, |by| by.min(127)))
}

/// `value` without its bits above bit `msb`.
fn up_to_bit(value: i128, msb: i128) -> Option<i128> {
    Some(value & shift_left(2, msb)?.wrapping_sub(1))
}

fn truth(value: i128) -> i128 {
    i128::from(value != 0)
}

/// Each operator with its precedence. One that starts another comes after it.
const OPERATORS: [(&str, u8, Binary); 19] = [
    ("||", 1, |a, b| Some(truth(a | b))),
    ("&&", 2, |a, b| Some(truth(a) & truth(b))),
    ("|", 3, |a, b| Some(a | b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("&", 5, |a, b| Some(a & b)),
    ("==", 6, |a, b| Some((a == b).into())),
    ("!=", 6, |a, b| Some((a != b).into())),
    ("<<", 8, shift_left),
    (">>", 8, shift_right),
    ("<=", 7, |a, b| Some((a <= b).into())),
    (">=", 7, |a, b| Some((a >= b).into())),
    ("<", 7, |a, b| Some((a < b).into())),
    (">", 7, |a, b| Some((a > b).into())),
    ("+", 9, |a, b| Some(a.wrapping_add(b))),
    ("-", 9, |a, b| Some(a.wrapping_sub(b))),
    ("**", 11, |a, b| Some(a.wrapping_pow(u32::try_from(b).ok()?))),
    ("*", 10, |a, b| Some(a.wrapping_mul(b))),
    ("/", 10, i128::checked_div),
    ("%", 10, i128::checked_rem),
];

const PREFIXES: [(&str, Unary); 3] =
    [("-", i128::wrapping_neg), ("~", |a| !a), ("!", |a| (a == 0).into())];

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    resolve: &'a dyn Fn(&str) -> Result<Symbol, Error>,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let found = match self.rest {
            "" => "the end".to_owned(),
            rest => format!("`{rest:.20}`"),
        };
        Error::input(format!("expected {what} in `{:.80}`, but found {found}", self.text))
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn require(&mut self, token: &str) -> Result<(), Error> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn word(&mut self) -> &'a str {
        let in_word = |c: char| c.is_ascii_alphanumeric() || "_.'$".contains(c);
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    fn choice(&mut self, depth: usize) -> Result<Node, Error> {
        let condition = self.operation(0, depth + 1)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = self.choice(depth + 1)?;
        self.require(":")?;
        Ok(Node::choice(condition, then, self.choice(depth + 1)?))
    }

    /// Operands joined by operators that bind more tightly than `above`.
    fn operation(&mut self, above: u8, mut depth: usize) -> Result<Node, Error> {
        let mut left = self.operand(depth)?;
        while let Some(&(token, precedence, apply)) =
            OPERATORS.iter().find(|(token, ..)| self.rest.starts_with(token))
            && precedence > above
        {
            self.accept(token);
            depth += 1;
            let right = self.operation(precedence, depth)?;
            // The logical operators skip their right side, which may then divide by zero.
            left = match token {
                "&&" => Node::choice(left, Node::unary(truth, right), Node::Constant(0)),
                "||" => Node::choice(left, Node::Constant(1), Node::unary(truth, right)),
                _ => Node::binary(apply, left, right),
            };
        }
        Ok(left)
    }

    fn operand(&mut self, mut depth: usize) -> Result<Node, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::input(format!("an expression nests over {MAX_DEPTH} levels deep")));
        }
        if let Some(&(_, apply)) = PREFIXES.iter().find(|(token, _)| self.accept(token)) {
            return Ok(Node::unary(apply, self.operand(depth + 1)?));
        }
        let mut node = self.primary(depth)?;
        while self.accept("[") {
            depth += 2;
            let msb = self.choice(depth)?;
            node = if self.accept(":") {
                let lsb = self.choice(depth)?;
                Node::binary(shift_right, Node::binary(up_to_bit, node, msb), lsb)
            } else {
                Node::unary(|a| a & 1, Node::binary(shift_right, node, msb))
            };
            self.require("]")?;
        }
        Ok(node)
    }

    fn primary(&mut self, depth: usize) -> Result<Node, Error> {
        if self.accept("(") {
            let inner = self.choice(depth)?;
            return self.require(")").map(|()| inner);
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("a number or a name"));
        }
        if word.starts_with(|c: char| c.is_ascii_digit() || c == '\'') {
            return literal(word).map(Node::Constant).ok_or_else(|| {
                Error::input(format!("`{word:.80}` is not a whole number that fits its size"))
                    .help("write it like 255, 0xff, 0b11111111 or 8'hff, in at most 127 bits")
            });
        }
        if self.accept("(") {
            return self.call(word, depth);
        }
        Ok(match (self.resolve)(word)? {
            Symbol::Constant(value) => Node::Constant(value),
            Symbol::Variable(slot) => Node::Variable(slot),
        })
    }

    fn call(&mut self, function: &str, depth: usize) -> Result<Node, Error> {
        let first = self.choice(depth)?;
        let node = match function.trim_start_matches('$') {
            "clog2" => Node::unary(|a| (128 - (a.max(1) - 1).leading_zeros()).into(), first),
            "countones" => Node::unary(|a| a.count_ones().into(), first),
            name @ ("min" | "max") => {
                self.require(",")?;
                let apply: Binary =
                    if name == "min" { |a, b| Some(a.min(b)) } else { |a, b| Some(a.max(b)) };
                Node::binary(apply, first, self.choice(depth)?)
            }
            _ => {
                return Err(Error::input(format!("there is no function `{function}`"))
                    .help("the functions are min, max, clog2 and countones"));
            }
        };
        self.require(")").map(|()| node)
    }
}

fn literal(word: &str) -> Option<i128> {
    let bits = word.replace("'s", "'").parse::<Bits>().ok()?;
    let half = |index: u32| i128::from(super::bits::extract(bits.words(), index * 64, 64));
    (bits.significant_width() < 128).then(|| half(1) << 64 | half(0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn value(text: &str) -> Result<Option<i128>, Error> {
        let resolve = |name: &str| match name {
            "x" => Ok(Symbol::Variable(0)),
            "a.WIDTH" => Ok(Symbol::Constant(32)),
            _ => Err(Error::input("unknown")),
        };
        Ok(Expr::compile(text, &resolve)?.eval(&|_| 0xa5))
    }

    #[test]
    fn follows_systemverilog_precedence() {
        for (text, expected) in [
            ("1 + 2 * 3 ** 2", 19),
            ("10 - 3 - 2", 5),
            ("1 << 2 + 1", 8),
            ("6 & 3 == 3", 0),
            ("x > 3 && x <= 0xA5 ? 8'hF0 : 'b1", 0xf0),
            ("0 ? 1 : 0 ? 2 : 3", 3),
            ("x[7:4] + x[0] + x[1]", 11),
            ("~x[3:0] & 15", 10),
            ("$clog2(a.WIDTH) + clog2(33) + clog2(1)", 11),
            ("min(x, 4) + max(1_000, 2) + countones(x)", 1008),
            ("!x || -1 < 0", 1),
            ("x == 0 && 1 / 0", 0),
            ("010", 10),
        ] {
            assert_eq!(value(text).unwrap(), Some(expected), "{text}");
        }
        assert_eq!(value("1 % (x - x)").unwrap(), None);
    }

    #[test]
    fn refuses_what_is_not_an_expression() {
        let deep = "(".repeat(1000);
        let long = "x+".repeat(1000) + "x";
        let selects = "x".to_owned() + &"[0]".repeat(1000);
        for text in ["", "1 +", "(1", "1 2", "y", "4'h1f", "1.5", "f(1)", &deep, &long, &selects] {
            assert!(value(text).is_err(), "{text:.20}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn never_panics(text in r"([-+*/%<>&|^~!?:()\[\]]|x|0|127|'h7f{31}|\*\*|<<|clog2\(|é){0,12}") {
            let _ = value(&text);
        }

        #[test]
        fn agrees_with_rust(a in 0..1i128 << 40, b in 1..1i128 << 40, c in 0..40i128) {
            let text = format!("{a} - 'h{b:x} % 0b{b:b} + {a} / {b} << {c} ^ {a}[{c}:0]");
            let expected = ((a + a / b) << c) ^ (a & ((2 << c) - 1));
            prop_assert_eq!(value(&text).unwrap(), Some(expected));
        }
    }
}
