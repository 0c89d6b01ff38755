//! Reads the text of an expression.

use super::node::{ADD, AND, AT_MOST, Binary, OR, shift_left};
use crate::base::{Error, Result};

/// The deepest that an expression may nest, and the longest chain of operators in it.
const MAX_DEPTH: usize = 200;
/// The longest expression, in bytes.
const MAX_LENGTH: usize = 4096;

pub(super) enum Syntax<'a> {
    Number(&'a str),
    Name(&'a str),
    Select(Box<Self>, Vec<Step<'a>>),
    Prefix(char, Box<Self>),
    Infix(Infix, Box<[Self; 2]>),
    Choice(Box<[Self; 3]>),
    /// A value, and the values or the ends of the ranges that it may be in.
    Inside(Box<Self>, Vec<(Self, Option<Self>)>),
    Call(&'a str, Vec<Self>),
    Concatenation(Vec<Self>),
}

pub(super) enum Step<'a> {
    /// With its leading dot.
    Field(&'a str),
    Index(Syntax<'a>),
    /// `[left:right]`.
    Range(Syntax<'a>, Syntax<'a>),
    /// `[lowest +: width]`.
    Part(Syntax<'a>, Syntax<'a>),
}

/// An operator between two operands, by how it sizes them.
#[derive(Clone, Copy)]
pub(super) enum Infix {
    /// Both operands and the result take the width of their context.
    Arithmetic(Binary),
    /// The right operand keeps its own width.
    Shift(Binary),
    /// The same, and it shifts in zeros.
    ShiftRight,
    /// The operands take the wider of their widths.
    Order(Binary),
    Equal,
    Unequal,
    And,
    Or,
}

/// The precedence of `<` and of `inside`.
const ORDER: u8 = 7;

/// Each operator with its precedence. One that starts another comes after it.
const OPERATORS: [(&str, u8, Infix); 23] = [
    ("||", 1, Infix::Or),
    ("&&", 2, Infix::And),
    ("|", 3, Infix::Arithmetic(OR)),
    ("^", 4, Infix::Arithmetic(|a, b| Some(a ^ b))),
    ("&", 5, Infix::Arithmetic(AND)),
    ("===", 6, Infix::Equal),
    ("!==", 6, Infix::Unequal),
    ("==", 6, Infix::Equal),
    ("!=", 6, Infix::Unequal),
    ("<<<", 8, Infix::Shift(shift_left)),
    (">>>", 8, Infix::Shift(super::node::shift_right)),
    ("<<", 8, Infix::Shift(shift_left)),
    (">>", 8, Infix::ShiftRight),
    ("<=", ORDER, Infix::Order(AT_MOST)),
    (">=", ORDER, Infix::Order(|a, b| Some((a >= b).into()))),
    ("<", ORDER, Infix::Order(|a, b| Some((a < b).into()))),
    (">", ORDER, Infix::Order(|a, b| Some((a > b).into()))),
    ("+", 9, Infix::Arithmetic(ADD)),
    ("-", 9, Infix::Arithmetic(|a, b| Some(a.wrapping_sub(b)))),
    ("**", 11, Infix::Shift(|a, b| Some(a.wrapping_pow(u32::try_from(b).ok()?)))),
    ("*", 10, Infix::Arithmetic(|a, b| Some(a.wrapping_mul(b)))),
    ("/", 10, Infix::Arithmetic(i128::checked_div)),
    ("%", 10, Infix::Arithmetic(i128::checked_rem)),
];

/// These would otherwise read as an operator and the start of an operand.
const NOT_OPERATORS: [&str; 4] = ["->", "+:", "|->", "|=>"];

pub(super) fn parse(text: &str) -> Result<Syntax<'_>> {
    if text.len() > MAX_LENGTH {
        return Err(Error::input(format!("an expression is over {MAX_LENGTH} bytes long")));
    }
    let mut parser = Parser { text, rest: text.trim_start() };
    let syntax = parser.expression(0)?;
    if parser.rest.is_empty() { Ok(syntax) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        let found = match self.rest {
            "" => "the end".to_owned(),
            rest => format!("`{rest:.20}`"),
        };
        let error =
            Error::input(format!("expected {what} in `{:.80}`, but found {found}", self.text));
        if ["|->", "|=>", "##"].iter().any(|token| self.rest.starts_with(token)) {
            return error.help("a rule says this with `when`, `then`, `after` and `within`");
        }
        error
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn require(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn word(&mut self) -> &'a str {
        let in_word = |c: char| c.is_ascii_alphanumeric() || "_.'$".contains(c);
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        word
    }

    /// Items with commas between them, up to `end`. Each counts as a level of nesting.
    fn list<T>(
        &mut self,
        depth: usize,
        end: &str,
        item: fn(&mut Self, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self, depth)?];
        while self.accept(",") {
            items.push(item(self, depth + items.len())?);
        }
        self.require(end).map(|()| items)
    }

    fn expression(&mut self, depth: usize) -> Result<Syntax<'a>> {
        let left = self.choice(depth)?;
        if !self.accept("->") {
            return Ok(left);
        }
        let sides = [Syntax::Prefix('!', Box::new(left)), self.expression(depth + 1)?];
        Ok(Syntax::Infix(Infix::Or, Box::new(sides)))
    }

    fn choice(&mut self, depth: usize) -> Result<Syntax<'a>> {
        let condition = self.operation(0, depth + 1)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = self.expression(depth + 1)?;
        self.require(":")?;
        Ok(Syntax::Choice(Box::new([condition, then, self.choice(depth + 1)?])))
    }

    /// Operands joined by operators that bind more tightly than `above`.
    fn operation(&mut self, above: u8, mut depth: usize) -> Result<Syntax<'a>> {
        let mut left = self.operand(depth)?;
        while !NOT_OPERATORS.iter().any(|token| self.rest.starts_with(token)) {
            depth += 1;
            if above < ORDER && self.accept("inside") {
                self.require("{")?;
                left = Syntax::Inside(Box::new(left), self.list(depth, "}", Self::member)?);
                continue;
            }
            match OPERATORS.iter().find(|(token, ..)| self.rest.starts_with(token)) {
                Some(&(token, precedence, infix)) if precedence > above => {
                    self.accept(token);
                    left =
                        Syntax::Infix(infix, Box::new([left, self.operation(precedence, depth)?]));
                }
                _ => break,
            }
        }
        Ok(left)
    }

    fn member(&mut self, depth: usize) -> Result<(Syntax<'a>, Option<Syntax<'a>>)> {
        if !self.accept("[") {
            return Ok((self.expression(depth)?, None));
        }
        let low = self.expression(depth)?;
        self.require(":")?;
        let high = self.expression(depth)?;
        self.require("]").map(|()| (low, Some(high)))
    }

    fn operand(&mut self, depth: usize) -> Result<Syntax<'a>> {
        if depth > MAX_DEPTH {
            return Err(Error::input(format!("an expression nests over {MAX_DEPTH} levels deep")));
        }
        // `~&`, `~|` and `~^` give one bit, whatever their context.
        if ["~&", "~|", "~^"].iter().any(|token| self.rest.starts_with(token)) {
            self.accept("~");
            return Ok(Syntax::Prefix('!', Box::new(self.operand(depth + 1)?)));
        }
        if let Some(prefix) = self.rest.chars().next().filter(|&c| "-~!&|^".contains(c)) {
            self.rest = self.rest[1..].trim_start();
            return Ok(Syntax::Prefix(prefix, Box::new(self.operand(depth + 1)?)));
        }
        let (base, mut steps) = (self.primary(depth)?, Vec::new());
        while self.accept("[") {
            steps.push(self.select(depth + 2 * (steps.len() + 1))?);
            if self.rest.starts_with('.') {
                steps.push(Step::Field(self.word()));
            }
        }
        Ok(if steps.is_empty() { base } else { Syntax::Select(Box::new(base), steps) })
    }

    fn select(&mut self, depth: usize) -> Result<Step<'a>> {
        let first = self.expression(depth)?;
        let step = if self.accept(":") {
            Step::Range(first, self.expression(depth)?)
        } else if self.accept("+:") {
            Step::Part(first, self.expression(depth)?)
        } else {
            Step::Index(first)
        };
        self.require("]").map(|()| step)
    }

    fn primary(&mut self, depth: usize) -> Result<Syntax<'a>> {
        if self.accept("(") {
            let inner = self.expression(depth)?;
            return self.require(")").map(|()| inner);
        }
        if self.accept("{") {
            return self.list(depth, "}", Self::expression).map(Syntax::Concatenation);
        }
        Ok(match self.word() {
            "" => return Err(self.expected("a number or a name")),
            word if word.starts_with(|c: char| c.is_ascii_digit() || c == '\'') => {
                Syntax::Number(word)
            }
            word if self.accept("(") => {
                Syntax::Call(word, self.list(depth, ")", Self::expression)?)
            }
            word => Syntax::Name(word),
        })
    }
}
