//! The field parser: checks one field's constraint, and draws values that meet it.

use smallvec::SmallVec;

use super::config::{Distribution, Weighted};
use crate::base::{Bits, Context, Draw, Error, Expr, Number, OneOrMany, Result, Symbol, bits};

/// The most ranges, values or weighted choices of one field.
const MAX_CHOICES: usize = 4096;

/// Says what a name in an expression stands for.
pub(super) type Resolve<'a> = &'a dyn Fn(&str) -> Result<Symbol>;

/// A range of values for some bits of a field.
#[derive(Clone, Debug)]
pub(super) struct Range {
    /// The field or sub-field, for messages.
    name: String,
    low: Expr,
    high: Expr,
    lsb: u32,
    width: u32,
    /// The bounds, if they are constant.
    known: Option<(u64, u64)>,
}

/// The value of `expr`, which `width` bits called `name` must hold.
#[inline]
pub(super) fn value_of(
    expr: &Expr,
    name: &str,
    width: u32,
    variable: &impl Fn(usize) -> i128,
) -> Result<u64> {
    let value = expr.eval(variable);
    let value = value.ok_or_else(|| Error::input(format!("`{name}` divides by zero")))?;
    u64::try_from(value).ok().filter(|&value| value <= bits::mask(width)).ok_or_else(|| {
        let hex = if value > 9 { format!(" ({value:#x})") } else { String::new() };
        if width > 64 && value > 0 {
            return Error::input(format!("a range or formula for `{name}` gives {value:#x}"))
                .help("these reach 64 bits; only a single literal value may be wider");
        }
        Error::input(format!("{value}{hex} does not fit the {width} bits of `{name}`"))
    })
}

impl Range {
    /// The range `[low, high]`, or the one value, that `bounds` gives.
    pub fn new(name: &str, width: u32, bounds: &[Number], resolve: Resolve) -> Result<Self> {
        let ([low @ high] | [low, high]) = bounds else {
            return Err(Error::input(format!("a range has two numbers, not {}", bounds.len()))
                .help("write `[low, high]`, or `{ values = [...] }` for a list of values"));
        };
        let (low, high) = (low.compile(resolve)?, high.compile(resolve)?);
        for bound in [&low, &high].into_iter().filter(|bound| bound.constant().is_some()) {
            value_of(bound, name, width, &|_| 0)?;
        }
        let mut range = Self { name: name.to_owned(), low, high, lsb: 0, width, known: None };
        if range.low.constant().and(range.high.constant()).is_some() {
            let (low, high) = range.bounds(&|_| 0)?;
            if low > high {
                return Err(Error::input(format!(
                    "the range [{low}, {high}] of `{name}` is empty"
                ))
                .help("the low bound comes first"));
            }
            range.known = Some((low, high));
        }
        Ok(range)
    }

    /// The low and high bounds. A range that depends on other fields may be empty.
    #[inline]
    fn bounds(&self, variable: &impl Fn(usize) -> i128) -> Result<(u64, u64)> {
        let bound = |expr| value_of(expr, &self.name, self.width, variable);
        self.known.map_or_else(|| Ok((bound(&self.low)?, bound(&self.high)?)), Ok)
    }

    /// A value in the range, or `None` if it is empty.
    #[inline]
    pub fn draw(&self, draw: &mut Draw, variable: &impl Fn(usize) -> i128) -> Result<Option<u64>> {
        let (low, high) = self.bounds(variable)?;
        Ok((low <= high).then(|| draw.range(low, high)))
    }

    /// The largest value, if the range is constant.
    pub fn highest(&self) -> Option<u64> {
        self.known.map(|(_, high)| high)
    }
}

/// One way to fill a field: a range, or one range for each sub-field.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    /// `None` gives every value the same chance, whichever choice it lies in.
    weight: Option<Expr>,
    parts: Vec<Range>,
}

/// How a field gets its values.
#[derive(Clone, Debug)]
pub(super) enum Rule {
    /// Random bits, at any width.
    Any,
    /// One value, at any width.
    Literal(Bits),
    /// A draw among choices.
    Choose(Vec<Choice>),
    /// A base, drawn once, and an offset that grows by `step`. An address has no `step`.
    Fixed { base: Range, step: Option<Expr> },
}

/// Checks the constraint on the field `name` of `width` bits.
pub(super) struct Compiler<'a> {
    pub name: &'a str,
    pub width: u32,
    pub resolve: Resolve<'a>,
}

impl Compiler<'_> {
    pub fn rule(&self, config: &Distribution) -> Result<Rule> {
        let Distribution { random, values, weighted, bounds, sub_fields, fixed, step } = config;
        let sub_fields = &sub_fields.0;
        if step.is_some() && fixed.is_none() {
            return Err(Error::input("`step` goes with `fixed`").key("step"));
        }
        let single = values.as_deref().or(fixed.as_deref().filter(|_| step.is_none()));
        let uniform = |bounds: &[Number]| Ok(Choice { weight: None, parts: self.plain(bounds)? });
        let choices: Result<Vec<_>> = match (random, values, weighted, bounds, fixed) {
            (None, _, None, None, _)
                if self.width > 64
                    && (values.is_none() || fixed.is_none())
                    && let Some([value]) = single
                    && let Ok(literal) = value.to_string().parse::<Bits>() =>
            {
                return literal.fit(self.name, self.width).map(Rule::Literal);
            }
            (Some(ranges), None, None, None, None) => {
                if ranges.iter().all(|range| matches!(range, OneOrMany::One(_))) {
                    let bounds: Vec<_> = ranges.iter().map(|bound| bound[0].clone()).collect();
                    uniform(&bounds).map(|choice| vec![choice]).key("random")
                } else {
                    each(ranges, |range| uniform(range)).key("random")
                }
            }
            (None, Some(values), None, None, None) => {
                each(values, |value| uniform(std::slice::from_ref(value))).key("values")
            }
            (None, None, Some(choices), None, None) => {
                each(choices, |choice| self.weighted(choice, sub_fields)).key("weighted")
            }
            (None, None, None, Some(bounds), None) => {
                let parts = self.split(bounds, sub_fields).key("bounds")?;
                Ok(vec![Choice { weight: None, parts }])
            }
            (None, None, None, None, Some(base)) if sub_fields.is_empty() => {
                let base = Range::new(self.name, self.width, base, self.resolve).key("fixed")?;
                let step = step.as_ref().map(|step| step.compile(self.resolve));
                return Ok(Rule::Fixed { base, step: step.transpose().key("step")? });
            }
            _ => Err(Error::input(format!("`{}` needs exactly one kind of constraint", self.name))
                .help("give `random`, `values`, `weighted`, `bounds` or `fixed`")),
        };
        let choices = choices?;
        if !sub_fields.is_empty() && choices.iter().all(|choice| choice.parts.len() == 1) {
            return Err(Error::input("`sub_fields` goes with `bounds`").key("sub_fields"));
        }
        Ok(Rule::Choose(choices))
    }

    fn plain(&self, bounds: &[Number]) -> Result<Vec<Range>> {
        Ok(vec![Range::new(self.name, self.width, bounds, self.resolve)?])
    }

    fn weighted(&self, config: &Weighted, sub_fields: &[(String, u32)]) -> Result<Choice> {
        let parts = match (&config.value, &config.range, &config.bounds) {
            (Some(value), None, None) => self.plain(std::slice::from_ref(value)).key("value"),
            (None, Some(range), None) => self.plain(range).key("range"),
            (None, None, Some(bounds)) => self.split(bounds, sub_fields).key("bounds"),
            _ => Err(Error::input("a choice needs exactly one of `value`, `range` and `bounds`")),
        }?;
        Ok(Choice { weight: Some(config.weight.compile(self.resolve).key("weight")?), parts })
    }

    fn split(&self, bounds: &[Number], sub_fields: &[(String, u32)]) -> Result<Vec<Range>> {
        let (name, count) = (self.name, bounds.len());
        if count % 2 != 0 || count <= 4 {
            let message = format!("`bounds` has {count} entries; it needs an even number above 4");
            return Err(Error::input(message).help(
                "give a low and a high bound for each of three or more sub-fields, or use the \
                 plain range form: `random = [low, high]`",
            ));
        }
        if sub_fields.len() != count / 2 {
            let (pairs, named) = (count / 2, sub_fields.len());
            let message = format!("`bounds` has {pairs} pairs, but `sub_fields` names {named}");
            return Err(Error::input(message)
                .help("give each width, like `sub_fields = { row = 14, bank = 3, column = 10 }`"));
        }
        let total: u64 = sub_fields.iter().map(|&(_, width)| u64::from(width)).sum();
        let limit = self.width.min(64);
        if total > limit.into() || sub_fields.iter().any(|&(_, width)| width == 0) {
            let message = format!("the sub-fields of `{name}` total {total} bits");
            return Err(Error::input(message)
                .help(format!("each needs at least 1 bit, and together they have {limit}")));
        }
        let mut lsb = total as u32;
        let part = |(&(ref part, width), pair): (&(String, u32), _)| {
            lsb -= width;
            Ok(Range { lsb, ..Range::new(&format!("{name}.{part}"), width, pair, self.resolve)? })
        };
        sub_fields.iter().zip(bounds.chunks(2)).map(part).collect()
    }
}

fn each<T>(items: &[T], compile: impl Fn(&T) -> Result<Choice>) -> Result<Vec<Choice>> {
    if !(1..=MAX_CHOICES).contains(&items.len()) {
        let message = format!("the list has {} entries, not 1 to {MAX_CHOICES}", items.len());
        return Err(Error::input(message));
    }
    items.iter().enumerate().map(|(index, item)| compile(item).key(index)).collect()
}

impl Choice {
    /// Any value from `low` to `high`, for a field that the user left alone.
    pub fn between(low: u64, high: u64) -> Self {
        let (name, known) = (String::new(), Some((low, high)));
        let (low, high) = (i128::from(low).into(), i128::from(high).into());
        Self { weight: None, parts: vec![Range { name, low, high, lsb: 0, width: 64, known }] }
    }

    /// The largest value, if that is constant and the choice can be taken.
    pub fn highest(&self) -> Option<u64> {
        let highest = self.parts.iter().map(|part| Some(part.highest()? << part.lsb)).sum();
        if self.weight.as_ref().and_then(Expr::constant) == Some(0) { None } else { highest }
    }

    #[inline]
    fn weight(&self, variable: &impl Fn(usize) -> i128) -> Result<Option<u64>> {
        self.weight.as_ref().map(|weight| value_of(weight, "weight", 64, variable)).transpose()
    }
}

/// Whether some choice can give `value`.
pub(super) fn allows(
    choices: &[Choice],
    value: u64,
    variable: &impl Fn(usize) -> i128,
) -> Result<bool> {
    for choice in choices {
        let (mut inside, mut rest) = (choice.weight(variable)? != Some(0), value);
        for part in &choice.parts {
            let (low, high) = part.bounds(variable)?;
            inside &= (low..=high).contains(&(rest >> part.lsb));
            rest &= bits::mask(part.lsb);
        }
        if inside {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Draws a value, or gives `None` if there is none to draw. A plain range is first cut down to
/// the `legal` ranges, and its weight shrinks in proportion.
#[inline]
pub(super) fn choose(
    choices: &[Choice],
    legal: &[(u64, u64)],
    draw: &mut Draw,
    variable: &impl Fn(usize) -> i128,
) -> Result<Option<u64>> {
    let size = |low: u64, high: u64| (high - low) as f64 + 1.0;
    // Each with the running total of the weights.
    let mut candidates: SmallVec<[(f64, &Choice, u64, u64); 8]> = SmallVec::new();
    let mut total = 0.0;
    for choice in choices {
        let weight = choice.weight(variable)?;
        if weight == Some(0) {
            continue;
        }
        let (low, high) = choice.parts[0].bounds(variable)?;
        let legal = if choice.parts.len() == 1 { legal } else { &[(0, u64::MAX)] };
        for (from, to) in legal.iter().map(|&(from, to)| (from.max(low), to.min(high))) {
            if from <= to {
                total += size(from, to) * weight.map_or(1.0, |w| w as f64 / size(low, high));
                candidates.push((total, choice, from, to));
            }
        }
    }
    let ticket = if candidates.len() > 1 { draw.fraction() * total } else { 0.0 };
    let chosen = candidates.iter().find(|candidate| ticket < candidate.0).or(candidates.last());
    let Some(&(_, choice, low, high)) = chosen else { return Ok(None) };
    let mut value = draw.range(low, high) << choice.parts[0].lsb;
    for part in &choice.parts[1..] {
        let Some(bits) = part.draw(draw, variable)? else { return Ok(None) };
        value |= bits << part.lsb;
    }
    Ok(Some(value))
}
