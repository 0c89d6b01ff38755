//! Checks a configuration, and turns it into the plan that the generator follows.

use std::cell::RefCell;

use super::config::{Entry, Launch};
use super::constraint::{Choice, Compiler, Range, Resolve, Rule};
use super::{AxiWidths, Layout, StimulusConfig, axi};
use crate::base::{Bits, Context, Error, Number, OneOrMany, Result, Symbol};

/// The most vectors that a configuration may make, counting each sub-vector.
pub(super) const MAX_VECTORS: u64 = 1_000_000_000;
/// The most sub-vectors in one vector.
const MAX_SUB_VECTORS: u32 = 1 << 16;

/// The slots of the variables `index` and `sub`. A field's slot is its position.
pub(super) const INDEX: usize = usize::MAX;
pub(super) const SUB: usize = usize::MAX - 1;

/// A checked configuration.
#[derive(Debug)]
pub(super) struct Plan {
    pub layout: Layout,
    pub geometry: Option<Geometry>,
    pub entries: Vec<EntryPlan>,
}

/// The positions of the fields that say which bytes an operation covers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub address: usize,
    pub size: usize,
    pub length: Option<usize>,
}

#[derive(Debug)]
pub(super) struct EntryPlan {
    pub count: Range,
    /// The launch times of the first vectors. Later ones follow at a `gap`.
    pub times: Vec<u64>,
    pub gap: Range,
    pub sub_vectors: u64,
    pub shuffle: bool,
    pub unaligned: bool,
    /// By position in the layout.
    pub rules: Vec<Rule>,
    pub shared: Vec<bool>,
    /// The fields in an order that puts each after those that it depends on. The first `controls`
    /// of them settle which bytes the operation covers.
    pub order: Vec<usize>,
    pub controls: usize,
    /// Whether the address is a `fixed` one, whose operations cover a region.
    pub sweeps: bool,
}

impl Plan {
    /// `bus` is the layout for a configuration that states none.
    pub fn new(config: &StimulusConfig, bus: Option<&Layout>) -> Result<Self> {
        if let Some(version) = config.version.filter(|&version| version != 1) {
            let message = format!("the format is version {version}, and this release reads 1");
            return Err(Error::input(message).key("version"));
        }
        let layout = match (config.axi, config.fields.0.is_empty(), bus) {
            (None, true, Some(bus)) => bus.clone(),
            (widths, true, _) => Layout::axi(widths.unwrap_or_default()).key("axi")?,
            (None, false, _) => Layout::new(config.fields.0.clone()).key("fields")?,
            (Some(_), false, _) => {
                return Err(Error::input("`axi` and `fields` each give a layout")
                    .help("keep one; constraints go in `[entry.fields]`")
                    .key("fields"));
            }
        };
        let geometry = Geometry::new(config, &layout).key("addressing")?;
        if config.entry.is_empty() {
            return Err(Error::input("the configuration makes no vectors")
                .help("add an `[[entry]]` with a `count`"));
        }
        let (mut entries, mut most) = (Vec::new(), 0u64);
        for (index, entry) in config.entry.iter().enumerate() {
            let plan = EntryPlan::new(entry, &layout, geometry).key(format!("entry.{index}"))?;
            let count = plan.count.highest().unwrap_or(0);
            most = most.saturating_add(count.saturating_mul(plan.sub_vectors));
            if most > MAX_VECTORS {
                let message = format!("the entries make more than {MAX_VECTORS} vectors");
                return Err(Error::input(message).key(format!("entry.{index}.count")));
            }
            entries.push(plan);
        }
        Ok(Self { layout, geometry, entries })
    }
}

impl Geometry {
    fn new(config: &StimulusConfig, layout: &Layout) -> Result<Option<Self>> {
        let position = |name: &str, limit: u32| {
            let position = layout.position(name)?;
            if layout.fields()[position].width > limit {
                return Err(Error::input(format!("`{name}` may be at most {limit} bits wide")));
            }
            Ok(position)
        };
        Ok(match (&config.addressing, layout.axi_widths()) {
            (None, None) => None,
            (None, Some(_)) => {
                Some(Self { address: axi::ADDRESS, size: axi::SIZE, length: Some(axi::LENGTH) })
            }
            (Some(_), Some(_)) => return Err(Error::input("`addressing` goes with `fields`")),
            (Some(names), None) => Some(Self {
                address: position(&names.address, 64).key("address")?,
                size: position(&names.size, 4).key("size")?,
                length: names.length.as_ref().map(|n| position(n, 16)).transpose().key("length")?,
            }),
        })
    }
}

/// What an AXI field is when the user leaves it alone: single INCR beats that fill the bus.
fn axi_default(field: usize, widths: AxiWidths) -> Rule {
    let only = |value| Rule::Choose(vec![Choice::between(value, value)]);
    match field {
        axi::ADDRESS => {
            Rule::Choose(vec![Choice::between(0, u64::MAX >> (64 - widths.address_width))])
        }
        axi::SIZE => only(widths.full_size()),
        axi::LENGTH => only(0),
        axi::BURST => only(axi::INCR),
        axi::STROBES => Rule::Literal(Bits::from(u128::MAX)),
        _ => Rule::Any,
    }
}

/// Refuses a constant range that reaches a value which no AXI operation may have.
fn check_axi_limit(field: usize, rule: &Rule, widths: AxiWidths) -> Result<()> {
    let highest = match rule {
        Rule::Choose(choices) => choices.iter().filter_map(Choice::highest).max(),
        Rule::Fixed { base, .. } => base.highest(),
        _ => None,
    };
    match (field, highest) {
        (axi::SIZE, Some(size)) if size > widths.full_size() => {
            let (bytes, bus) = (1 << size, widths.data_width / 8);
            Err(Error::input(format!("size {size} is a beat of {bytes} bytes, on a bus of {bus}"))
                .help("`size` is AxSIZE, the base-2 logarithm of the bytes in a beat"))
        }
        (axi::BURST, Some(3)) => Err(Error::input("burst 3 is reserved")
            .help("the bursts are \"fixed\" (0), \"incr\" (1) and \"wrap\" (2)")),
        _ => Ok(()),
    }
}

/// What `name` means in the constraint of a field.
fn symbol(layout: &Layout, name: &str) -> Result<Symbol> {
    let keyword = layout.axi_widths().and_then(|_| axi::keyword(name));
    match (layout.position(name), name, keyword) {
        (Ok(field), ..) if layout.fields()[field].width > 64 => {
            Err(Error::input(format!("`{name}` is over 64 bits wide, too wide for an expression")))
        }
        (Ok(field), ..) => Ok(Symbol::Variable(field)),
        (_, "index", _) => Ok(Symbol::Variable(INDEX)),
        (_, "sub", _) => Ok(Symbol::Variable(SUB)),
        (_, _, Some(value)) => Ok(Symbol::Constant(value.into())),
        (Err(unknown), ..) => Err(unknown),
    }
}

impl EntryPlan {
    fn new(entry: &Entry, layout: &Layout, geometry: Option<Geometry>) -> Result<Self> {
        let fields = layout.fields();
        let mut rules: Vec<_> = (0..fields.len())
            .map(|field| layout.axi_widths().map_or(Rule::Any, |widths| axi_default(field, widths)))
            .collect();
        let mut needs = vec![Vec::new(); fields.len()];
        for (name, constraint) in &entry.fields {
            let key = format!("fields.{name}");
            let field = layout.position(name).key(&key)?;
            let used = RefCell::new(Vec::new());
            let resolve = |name: &str| {
                symbol(layout, name).inspect(|symbol| match symbol {
                    Symbol::Variable(slot) if *slot < fields.len() => used.borrow_mut().push(*slot),
                    _ => {}
                })
            };
            let compiler = Compiler { name, width: fields[field].width, resolve: &resolve };
            rules[field] = compiler.rule(&constraint.0).key(&key)?;
            if let Some(widths) = layout.axi_widths() {
                check_axi_limit(field, &rules[field], widths).key(&key)?;
            }
            needs[field] = used.into_inner();
        }

        let burst = layout.axi_widths().map(|_| axi::BURST);
        let controls =
            geometry.iter().flat_map(|g| [burst, Some(g.size), g.length, Some(g.address)]);
        let controls: Vec<_> = controls.flatten().collect();
        let mut order = Vec::new();
        for &field in &controls {
            visit(field, &needs, layout, &mut Vec::new(), &mut order)?;
        }
        let settled = order.len();
        for field in 0..fields.len() {
            visit(field, &needs, layout, &mut Vec::new(), &mut order)?;
        }

        let mut shared = vec![false; fields.len()];
        for name in &entry.shared {
            shared[layout.position(name).key("shared")?] = true;
        }
        // An address is legal only for the burst that it was drawn for.
        if geometry.is_some_and(|geometry| shared[geometry.address]) {
            controls.iter().for_each(|&field| shared[field] = true);
        }
        let sweeps =
            geometry.is_some_and(|g| matches!(rules[g.address], Rule::Fixed { step: None, .. }));
        if entry.shuffle && sweeps {
            return Err(Error::input("a `fixed` address runs in order, so it cannot be shuffled")
                .help("shuffle under a `random` or `weighted` address")
                .key("shuffle"));
        }
        let sub_vectors = entry.sub_vectors.unwrap_or(1);
        if !(1..=MAX_SUB_VECTORS).contains(&sub_vectors) {
            let message = format!("a vector holds 1 to {MAX_SUB_VECTORS} sub-vectors");
            return Err(Error::input(message).key("sub_vectors"));
        }
        if entry.shuffle && sub_vectors == 1 {
            return Err(
                Error::input("there is nothing to shuffle without `sub_vectors`").key("shuffle")
            );
        }
        let (times, gap) = launch_times(&entry.time).key("time")?;
        Ok(Self {
            count: count(entry, times.len() as u64).key("count")?,
            times,
            gap,
            sub_vectors: sub_vectors.into(),
            shuffle: entry.shuffle,
            unaligned: entry.unaligned,
            rules,
            shared,
            order,
            controls: settled,
            sweeps,
        })
    }
}

/// Appends to `order` what `field` needs, then `field`. `path` leads to it from the first field.
fn visit(
    field: usize,
    needs: &[Vec<usize>],
    layout: &Layout,
    path: &mut Vec<usize>,
    order: &mut Vec<usize>,
) -> Result<()> {
    let name = |field: &usize| layout.fields()[*field].name.as_str();
    if let Some(start) = path.iter().position(|&earlier| earlier == field) {
        let circle: Vec<_> = path[start..].iter().chain([&field]).map(name).collect();
        let message = format!("a field depends on itself: {}", circle.join(" needs "));
        return Err(Error::input(message).key(format!("fields.{}", name(&field))));
    }
    if !order.contains(&field) {
        path.push(field);
        needs[field].iter().try_for_each(|&need| visit(need, needs, layout, path, order))?;
        path.pop();
        order.push(field);
    }
    Ok(())
}

const NO_NAMES: Resolve = &|name| Err(Error::input(format!("`{name}` cannot be used here")));

/// The time parser: the stated launch times, and the range of the cycles between the rest.
fn launch_times(time: &Launch) -> Result<(Vec<u64>, Range)> {
    let times = time.at.iter().flat_map(|times| times.iter()).map(|time| time.value(&[]));
    let times = times.collect::<Result<Vec<_>>>().key("at")?;
    if !times.is_sorted() {
        return Err(Error::input("launch times cannot go back").key("at"));
    }
    let gap = |bounds: &[Number]| Range::new("time", 32, bounds, NO_NAMES);
    let gap = match (&time.interval, &time.gap) {
        (None, None) => gap(&[0.into()]),
        _ if matches!(time.at, Some(OneOrMany::Many(_))) => {
            Err(Error::input("a list of times leaves no room for an `interval` or a `gap`"))
        }
        (Some(interval), None) => gap(std::slice::from_ref(interval)).key("interval"),
        (None, Some(range)) => gap(range).key("gap"),
        (Some(_), Some(_)) => Err(Error::input("give `interval` or `gap`, not both")),
    }?;
    Ok((times, gap))
}

/// The count parser: the range that the number of vectors is drawn from.
fn count(entry: &Entry, times: u64) -> Result<Range> {
    let listed = matches!(entry.time.at, Some(OneOrMany::Many(_)));
    let default = [if listed { times } else { 1 }.into()];
    let bounds = entry.count.as_deref().unwrap_or(&default);
    let count = Range::new("count", 64, bounds, NO_NAMES)?;
    if count.highest().is_none() {
        return Err(Error::input("the count divides by zero"));
    }
    if listed && bounds.iter().any(|bound| bound.value(&[]).ok() != Some(times)) {
        return Err(Error::input(format!("the count differs from the {times} times listed")));
    }
    Ok(count)
}
