//! The user's cover points and crosses.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Member;
use super::aims::{Aim, Part};
use super::bins::{BinTable, Bins};
use super::samples::{Names, Samples};
use crate::base::{Context, Error, Expr, Number, Result, lookup};
use crate::coverage::CoverPoint;
use crate::vip::{ChannelId, Component, Cx, Env, Side, Vector};

/// The most bins of a cross.
const MAX_CROSS_BINS: usize = 1 << 16;

/// A `[cover.NAME]` table: a cover point, or a cross of others.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CoverConfig {
    /// The expression whose values fall into the bins; at most 64 bits.
    pub value: Option<String>,
    /// Counts only samples in which this is true. Without a `value`, that is the one bin, `hit`.
    pub when: Option<String>,
    /// The bins. By default each value has one, or if there are over 16, each sixteenth of them.
    pub bins: Option<Bins>,
    /// Samples the transfers of this channel in place of cycles. Its fields go by their own names.
    pub on: Option<String>,
    /// Its clock; by default that of the channels that it names, or the first.
    pub clock: Option<String>,
    /// The points to cross: a bin for each combination of theirs that is hit in one cycle.
    pub cross: Vec<String>,
    /// Makes this many, NAME0 and up. `{}` in an expression, `on` or `cross` stands for the index.
    pub count: Option<Number>,
}

struct Point {
    name: String,
    counts: CoverPoint,
    samples: Samples,
    when: Option<Expr>,
    value: Expr,
    /// The weight of the sign bit of a signed value, and otherwise 0.
    sign: i128,
    /// The first tick that has enough past.
    first_tick: u64,
    table: BinTable,
    /// The field that the value is, if the bench drives it.
    driven: Option<(ChannelId, Part)>,
    /// The value in this step, if it was sampled.
    sampled: Option<i128>,
}

#[derive(Default)]
struct Covers {
    points: Vec<Point>,
    /// Each cross with the positions of its points.
    crosses: Vec<(CoverPoint, Vec<usize>)>,
}

impl Env {
    /// Counts cover points and crosses, by name. Add channels first. A point on a field that the
    /// bench drives gets a knob of its name, by which steering aims the traffic at its bins.
    pub fn add_covers(&mut self, tables: &IndexMap<String, CoverConfig>) -> Result<()> {
        let mut covers = Covers::default();
        let (points, crosses): (Vec<_>, Vec<_>) = tables.iter().partition(|t| t.1.cross.is_empty());
        for (name, config) in points.into_iter().chain(crosses) {
            let members = Member::all(self, name, config.count.as_ref());
            for member in members.key(name)? {
                covers.add(self, &member, config).key(name)?;
            }
        }
        let clocks: Vec<_> = covers.points.iter().map(|point| point.samples.clock).collect();
        if !clocks.is_empty() {
            self.add_component(&clocks, covers);
        }
        Ok(())
    }
}

impl Covers {
    fn add(&mut self, env: &Env, member: &Member, config: &CoverConfig) -> Result<()> {
        let name = &member.name;
        if env.run().coverage().has(name) {
            return Err(Error::input(format!("there is already a cover point `{name}`")));
        }
        if config.cross.is_empty() {
            let point = Point::new(env, member, config)?;
            aim(env, name, &point.counts, &[&point]);
            self.points.push(point);
            return Ok(());
        }
        let CoverConfig { value: None, when: None, bins: None, on: None, clock: None, .. } = config
        else {
            return Err(Error::input("a cross has no keys but `cross` and `count`")
                .help("put the others on the points that it crosses"));
        };
        let find = |point: &String| {
            let whole = format!("{}.{}", env.instance_of(name), member.fill(point));
            let known = self.points.iter().map(|point| &point.name);
            lookup("cover point", whole.trim_start_matches('.'), known)
        };
        let positions: Vec<_> =
            config.cross.iter().map(find).collect::<Result<_>>().key("cross")?;
        let points: Vec<&Point> = positions.iter().map(|&at| &self.points[at]).collect();
        let counts = env.run().coverage().point(name, combinations(&points).key("cross")?);
        aim(env, name, &counts, &points);
        self.crosses.push((counts, positions));
        Ok(())
    }

    /// Counts each combination of the bins that were hit, after those that make `index`.
    fn count(&self, counts: &CoverPoint, positions: &[usize], index: usize) {
        let Some((&first, rest)) = positions.split_first() else { return counts.hit(index) };
        let Point { table, sampled, .. } = &self.points[first];
        for bin in sampled.iter().flat_map(|&value| table.holding(value)) {
            self.count(counts, rest, index * table.bins.len() + bin);
        }
    }
}

/// The names of the bins of a cross.
fn combinations(points: &[&Point]) -> Result<Vec<String>> {
    if !(2..=16).contains(&points.len()) {
        return Err(Error::input("a cross has 2 to 16 points"));
    }
    if points.iter().any(|point| point.samples.clock != points[0].samples.clock) {
        return Err(Error::input("the points of a cross are on different clocks"));
    }
    let count = points.iter().fold(1, |count, point| point.table.bins.len().saturating_mul(count));
    if count > MAX_CROSS_BINS {
        return Err(Error::input(format!(
            "a cross has at most {MAX_CROSS_BINS} bins, not {count}"
        )));
    }
    let extend = |names: Vec<String>, point: &&Point| {
        let bins = point.counts.bins();
        names.iter().flat_map(|name| bins.iter().map(move |bin| format!("{name},{bin}"))).collect()
    };
    Ok(points[1..].iter().fold(points[0].counts.bins().to_vec(), extend))
}

/// Gives a point or a cross its knob, if all that it covers is driven on one channel.
fn aim(env: &Env, name: &str, counts: &CoverPoint, points: &[&Point]) {
    let Some((channel, _)) = points[0].driven else { return };
    let part = |point: &&Point| {
        let (_, part) = point.driven.filter(|driven| driven.0 == channel)?;
        Some((part, point.table.bins.values().cloned().collect()))
    };
    if let Some(parts) = points.iter().map(part).collect()
        && let Some(knob) = env.run().choices().aim(name, counts.bins())
    {
        env[channel].aims().add(Aim { knob, parts });
    }
}

impl Point {
    fn new(env: &Env, member: &Member, config: &CoverConfig) -> Result<Self> {
        let on = config.on.as_deref().map(|on| member.fill(on));
        let mut names = Names::new(env, &member.name, on.as_deref(), config.clock.as_deref())?;
        let when = config.when.as_deref().map(|when| names.condition(member.fill(when)));
        let when = when.transpose().key("when")?;
        let text = member.fill(config.value.as_deref().unwrap_or("1'b1"));
        let (mut value, depth) = names.value(&text).key("value")?;
        if value.width > 64 {
            let message = format!("a cover point has at most 64 bits, not {}", value.width);
            return Err(Error::input(message).help("select some, as in x[7:0]").key("value"));
        }
        let sign = i128::from(value.signed) << (value.width - 1);
        let all = (-sign, (1 << value.width) - 1 - sign);
        let table = match (&config.value, &config.bins) {
            (Some(_), bins) => BinTable::new(bins.as_ref(), &names.parameters, all).key("bins")?,
            (None, None) if when.is_some() => BinTable::of([("hit".into(), vec![(1, 1)])].into()),
            (None, _) => {
                return Err(Error::input("a cover point needs a `value`, or only a `when`"));
            }
        };
        Ok(Self {
            name: member.name.clone(),
            counts: env.run().coverage().point(&member.name, table.bins.keys()),
            driven: driven_part(env, &names, text.trim(), value.width),
            samples: names.finish(),
            first_tick: when.iter().fold(depth, |depth, when| depth.max(when.depth)),
            when: when.map(|when| when.expr),
            value: value.words.swap_remove(0),
            sign,
            table,
            sampled: None,
        })
    }

    #[inline]
    fn sample(&mut self, cx: &Cx) {
        self.sampled = None;
        if !self.samples.is_due(cx) {
            return;
        }
        let holds = |when| self.samples.eval(when, cx, &[]) == Some(1);
        if self.samples.tick >= self.first_tick && self.when.as_ref().is_none_or(holds) {
            let bits = self.samples.eval(&self.value, cx, &[]);
            self.sampled = bits.map(|bits| (bits ^ self.sign) - self.sign);
            let bins = self.sampled.iter().flat_map(|&value| self.table.holding(value));
            bins.for_each(|&bin| self.counts.hit(bin));
        }
        self.samples.advance(cx);
    }
}

/// The bits that `text` names, if it is like `length` or `address[3:0]` and the bench drives them.
fn driven_part(env: &Env, names: &Names, text: &str, width: u32) -> Option<(ChannelId, Part)> {
    let selected = || {
        let (name, select) = text.strip_suffix(']')?.rsplit_once('[')?;
        Some((names.field(name.trim())?, select.rsplit(':').next()?.trim().parse().ok()?))
    };
    let ((id, field), lsb) = names.field(text).map(|field| (field, 0)).or_else(selected)?;
    let (_, _, vector) = env[id].layout().fields().find(|known| known.1 == field)?;
    let driver = if vector == Vector::Reply { Side::Sink } else { Side::Source };
    let is_driven = env[id].config().side == driver && !text.contains("+:");
    is_driven.then_some((id, Part { field, lsb, width }))
}

impl Component for Covers {
    fn step(&mut self, cx: &mut Cx) {
        self.points.iter_mut().for_each(|point| point.sample(cx));
        self.crosses.iter().for_each(|(counts, positions)| self.count(counts, positions, 0));
    }

    fn reset(&mut self, _: &mut Cx) {
        self.points.iter_mut().for_each(|point| point.samples.tick = 0);
    }
}
