//! Records: the fields that a scoreboard compares, as predicted from inputs and read off outputs.

use smallvec::SmallVec;

use super::ScoreboardConfig;
use crate::base::{Context, Error, Expr, Number, Result, Symbol, bits, lookup};
use crate::vip::layout::Meaning;
use crate::vip::{Channel, Field, Layout, Vector};

pub(super) type Record = SmallVec<[u64; 4]>;

/// The slot of the variable `source`, past those of the fields.
const SOURCE: usize = usize::MAX;

/// Compiles an expression over the items of an input.
pub(super) fn compile(number: &Number, from: &Layout, known: &[(String, i128)]) -> Result<Expr> {
    number.compile(&|name| {
        let source =
            |error| if name == "source" { Ok(Symbol::Variable(SOURCE)) } else { Err(error) };
        from.symbol(name, known).or_else(source)
    })
}

/// The variables of such an expression.
pub(super) struct Variables {
    pub fields: Vec<Field>,
    pub source: usize,
}

impl Variables {
    pub fn new(layout: &Layout, source: usize) -> Self {
        Self { fields: layout.fields().map(|field| field.1).collect(), source }
    }

    #[inline]
    pub fn eval(&self, expr: &Expr, item: &[u64]) -> Option<i128> {
        expr.eval(&|slot| self.fields.get(slot).map_or(self.source as i128, |f| f.number(item)))
    }
}

/// The fields of any of `to` that are compared. If they are also inputs, those are their replies.
pub(super) fn compared(
    to: &[&Channel],
    is_input: bool,
    config: &ScoreboardConfig,
) -> Result<Layout> {
    let outputs = to.iter().flat_map(|to| &to.config().fields).filter(|field| field.pin.is_some());
    let outputs = outputs.filter(|field| (field.vector == Vector::Reply) == is_input);
    let names = || outputs.clone().map(|field| &field.name);
    for name in config.ignore.iter() {
        lookup("output field", name, names()).key("ignore")?;
    }
    let mut layout = Layout::default();
    for field in outputs.clone().filter(|field| !config.ignore.contains(&field.name)) {
        if layout.fields().all(|known| known.0 != field.name) {
            layout.add(&field.name, field.width, Vector::Data);
        }
    }
    for name in config.expect.keys() {
        lookup("compared field", name, layout.fields().map(|field| field.0))
            .key(name)
            .key("expect")?;
    }
    if is_input && layout.words() == 0 {
        return Err(Error::input(format!("`{}` has no reply to check", to[0].name())).key("to"));
    }
    Ok(layout)
}

/// Makes a record from an item.
#[derive(Default)]
pub(super) struct Mapping {
    /// Words of the record, each with the word of the item that it copies.
    copies: Vec<(usize, usize)>,
    /// The words above a field that is copied from a narrower one.
    zeros: Vec<usize>,
    formulas: Vec<(Field, Expr)>,
}

impl Mapping {
    /// Reads a record off the output `to`.
    pub fn reading(record: &Layout, to: &Channel) -> Result<Self> {
        let mut mapping = Self::default();
        for (name, field, _) in record.fields() {
            let seen = to.layout().field(name).ok().filter(|seen| seen.width() == field.width());
            let unlike = || format!("`{}` has no `{name}` of {} bits", to.name(), field.width());
            let help = "the outputs of one scoreboard must be alike";
            mapping.copy(field, seen.ok_or_else(|| Error::input(unlike()).help(help).key("to"))?);
        }
        Ok(mapping)
    }

    /// Predicts a record from the input `from`.
    pub fn predicting(
        record: &Layout,
        from: &Channel,
        config: &ScoreboardConfig,
        parameters: &[(String, i128)],
    ) -> Result<Self> {
        let mut inputs: Vec<(&str, Field)> = (from.layout().fields())
            .filter(|field| field.2 != Vector::Reply)
            .map(|field| (field.0, field.1))
            .collect();
        let (mut mapping, mut unexplained, mut used) = (Self::default(), Vec::new(), Vec::new());
        for (name, field, _) in record.fields() {
            let formula = config.expect.get(name);
            let origin = formula.map_or_else(|| name.to_owned(), Number::to_string);
            let copy = inputs.iter().find(|input| input.0 == origin.trim());
            match (copy.filter(|input| input.1.width() <= field.width()), formula) {
                (Some(&(name, input)), _) => {
                    mapping.copy(field, input);
                    used.push(name);
                }
                (None, Some(formula)) => {
                    let expr =
                        compile(formula, from.layout(), parameters).key(name).key("expect")?;
                    mapping.formulas.push((field, expr));
                }
                (None, None) => unexplained.push((name, field)),
            }
        }
        inputs.retain(|input| !used.contains(&input.0));
        match (&unexplained[..], &inputs[..]) {
            ([], _) => {}
            ([(_, field)], [(_, input)]) if input.width() == field.width() => {
                mapping.copy(*field, *input);
            }
            ([(name, _), ..], _) => {
                let (from, fields) = (from.name(), inputs.iter().map(|input| input.0));
                let example = fields.take(2).collect::<Vec<_>>().join(" + ");
                return Err(Error::input(format!(
                    "nothing on `{from}` predicts the field `{name}`"
                ))
                .help(format!(
                    "say what it is, like `expect.{name} = \"{example}\"`, or leave it \
                         unchecked with `ignore = [\"{name}\"]`"
                )));
            }
        }
        Ok(mapping)
    }

    /// The word of an item that each word of a record copies, if that is all there is to it.
    pub fn origins(&self) -> Option<Vec<usize>> {
        let mut copies = self.copies.clone();
        copies.sort_unstable();
        let only_copies = self.zeros.is_empty() && self.formulas.is_empty();
        only_copies.then(|| copies.into_iter().map(|(_, origin)| origin).collect())
    }

    fn copy(&mut self, to: Field, from: Field) {
        self.copies.extend(to.range().zip(from.range()));
        self.zeros.extend(to.range().skip(from.range().len()));
    }

    /// Fills a record. `None` if a formula divides by zero.
    #[inline]
    pub fn apply(&self, variables: &Variables, item: &[u64], record: &mut [u64]) -> Option<()> {
        self.copies.iter().for_each(|&(to, from)| record[to] = item[from]);
        self.zeros.iter().for_each(|&word| record[word] = 0);
        for (field, formula) in &self.formulas {
            let value = variables.eval(formula, item)?;
            for (word, lsb) in record[field.range()].iter_mut().zip((0..).step_by(64)) {
                *word = (value >> u32::min(lsb, 127)) as u64 & bits::mask(field.width() - lsb);
            }
        }
        Some(())
    }
}

/// The `data` of an item as a row of equal parts, of which `keep` says which count.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub data: Field,
    pub keep: Option<Field>,
    pub last: Option<Field>,
}

impl Parts {
    /// Takes the field called `data`, or else the widest.
    pub fn of(layout: &Layout) -> Option<Self> {
        let widest = || layout.fields().map(|field| field.1).max_by_key(|field| field.width());
        let data = layout.field("data").ok().or_else(widest)?;
        let keep = layout.find(Meaning::Keep).filter(|keep| data.width() % keep.width() == 0);
        Some(Self { data, keep, last: layout.find(Meaning::Last) })
    }

    /// The width of the parts that `keep` speaks of.
    pub fn kept_width(&self) -> Option<u32> {
        self.keep.map(|keep| self.data.width() / keep.width())
    }

    #[inline]
    pub fn is_kept(&self, item: &[u64], lsb: u32) -> bool {
        let (Some(keep), Some(width)) = (self.keep, self.kept_width()) else { return true };
        bits::extract(&item[keep.range()], lsb / width, 1) == 1
    }

    /// Zeroes the parts that do not count.
    #[inline]
    pub fn mask(&self, item: &mut [u64]) {
        let (Some(keep), Some(width)) = (self.keep, self.kept_width()) else { return };
        if keep.width() <= 64 && keep.get(item) == bits::mask(keep.width()) {
            return;
        }
        for lsb in (0..self.data.width()).step_by(width as usize) {
            if !self.is_kept(item, lsb) {
                bits::copy(&mut item[self.data.range()], lsb, &[], 0, width);
            }
        }
    }
}
