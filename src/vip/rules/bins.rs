//! The bins of a cover point, and which of them a value falls in.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Context, Error, Expr, Result, Symbol};

/// The most bins of one point, and the most ranges in all of them.
const MAX_BINS: usize = 4096;
const AUTOMATIC_BINS: i128 = 16;

/// The `bins` of a cover point.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of bins, or a list or table of values and ranges")]
pub enum Bins {
    /// This many ranges of equal size.
    Equal(Bound),
    /// Bins that are named after their values.
    Listed(Vec<Bin>),
    /// Bins by name.
    Named(IndexMap<String, Bin>),
}

/// The values of one bin.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Bin {
    /// One value.
    Value(Bound),
    /// `[LOW, HIGH]`, both included.
    Range([Bound; 2]),
    /// Several values and ranges.
    Set {
        /// Each of them.
        values: Vec<Bin>,
    },
}

/// A whole number, or an expression of the design's parameters.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Bound {
    /// A number.
    Literal(i64),
    /// An expression.
    Expression(String),
}

impl Bound {
    fn value(&self, parameters: &[(String, i128)]) -> Result<i128> {
        let resolve = |name: &str| match parameters.iter().find(|(known, _)| known == name) {
            Some(&(_, value)) => Ok(Symbol::Constant(value)),
            None => Err(Error::unknown("parameter", name, parameters.iter().map(|(n, _)| n))),
        };
        match self {
            Self::Literal(value) => Ok((*value).into()),
            Self::Expression(text) => (Expr::compile(text, &resolve)?.constant())
                .ok_or_else(|| Error::input(format!("`{text}` divides by zero"))),
        }
    }
}

/// A low and a high value, both included.
pub(super) type Span = (i128, i128);

impl Bin {
    fn spans(&self, parameters: &[(String, i128)], (least, most): Span) -> Result<Vec<Span>> {
        let (low, high) = match self {
            Self::Value(value) => (value.value(parameters)?, value.value(parameters)?),
            Self::Range([low, high]) => (low.value(parameters)?, high.value(parameters)?),
            Self::Set { values } if values.is_empty() => {
                return Err(Error::input("a bin is empty"));
            }
            Self::Set { values } => {
                let spans = values.iter().map(|bin| bin.spans(parameters, (least, most)));
                return Ok(spans.collect::<Result<Vec<_>>>()?.concat());
            }
        };
        if low > high {
            return Err(Error::input(format!("the range from {low} to {high} is empty"))
                .help("for separate values, write { values = [...] }"));
        }
        if low < least || high > most {
            let bin = name(&[(low, high)]);
            return Err(Error::input(format!("the value runs from {least} to {most}, not {bin}")));
        }
        Ok(vec![(low, high)])
    }
}

fn name(spans: &[Span]) -> String {
    let number = |n: i128| if n < 1024 { n.to_string() } else { format!("{n:#x}") };
    let span = |&(low, high): &Span| match low == high {
        true => number(low),
        false => format!("{}..{}", number(low), number(high)),
    };
    spans.iter().map(span).collect::<Vec<_>>().join("|")
}

/// The bins of one point.
pub(super) struct BinTable {
    pub bins: IndexMap<String, Vec<Span>>,
    /// The values at which the set of bins changes, in order.
    edges: Vec<i128>,
    /// The bins below the first edge, and then from each edge on.
    sets: Vec<Vec<usize>>,
}

impl BinTable {
    /// The bins that `config` asks for, over a value that runs through `all`.
    pub fn new(config: Option<&Bins>, parameters: &[(String, i128)], all: Span) -> Result<Self> {
        let mut bins = IndexMap::new();
        match config {
            None => bins = equal(AUTOMATIC_BINS, all)?,
            Some(Bins::Equal(count)) => bins = equal(count.value(parameters)?, all)?,
            Some(Bins::Listed(list)) => {
                for (index, bin) in list.iter().enumerate() {
                    let spans = bin.spans(parameters, all).key(index)?;
                    bins.insert(name(&spans), spans);
                }
            }
            Some(Bins::Named(table)) => {
                for (name, bin) in table {
                    bins.insert(name.clone(), bin.spans(parameters, all).key(name)?);
                }
            }
        }
        check_count(bins.values().map(Vec::len).sum::<usize>() as i128)?;
        Ok(Self::of(bins))
    }

    pub fn of(bins: IndexMap<String, Vec<Span>>) -> Self {
        let mut edges: Vec<i128> = bins.values().flatten().flat_map(|s| [s.0, s.1 + 1]).collect();
        edges.sort_unstable();
        edges.dedup();
        let mut sets = vec![Vec::new(); edges.len() + 1];
        let set_of = |value| edges.partition_point(|&edge| edge <= value);
        for (bin, spans) in bins.values().enumerate() {
            for set in spans.iter().flat_map(|span| set_of(span.0)..=set_of(span.1)) {
                if sets[set].last() != Some(&bin) {
                    sets[set].push(bin);
                }
            }
        }
        Self { bins, edges, sets }
    }

    /// The position of each bin that holds `value`.
    #[inline]
    pub fn holding(&self, value: i128) -> &[usize] {
        &self.sets[self.edges.partition_point(|&edge| edge <= value)]
    }
}

fn check_count(count: i128) -> Result<()> {
    if !(1..=MAX_BINS as i128).contains(&count) {
        let message = format!("a cover point has 1 to {MAX_BINS} values and ranges, not {count}");
        return Err(Error::input(message));
    }
    Ok(())
}

/// Splits the values into `count` ranges, or gives each its own if there are no more than that.
fn equal(count: i128, (least, most): Span) -> Result<IndexMap<String, Vec<Span>>> {
    check_count(count)?;
    let values = most - least + 1;
    let count = count.min(values);
    let start = |bin: i128| least + values * bin / count;
    let bins = (0..count).map(|bin| vec![(start(bin), start(bin + 1) - 1)]);
    Ok(bins.map(|spans| (name(&spans), spans)).collect())
}
