//! Checks outputs, such as levels and flags, against the number of items that a design holds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ChannelId, Component, Cx, Env, Rule};
use crate::base::{Context, Error, Expr, Number, OneOrMany, Result, Symbol, Time, bits};
use crate::sim::{ClockId, Pin};

/// An `[occupancy.NAME]` table: outputs that follow from how many items the design holds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct OccupancyConfig {
    /// The channels that items go into.
    pub from: OneOrMany<String>,
    /// The channels that they come out of.
    pub to: OneOrMany<String>,
    /// The value of each output: an expression over the parameters, `held`, and `left`, which is
    /// the number of items that left at the last edge.
    pub outputs: IndexMap<String, Number>,
    /// They are checked only once nothing has moved for this many cycles of the slowest clock.
    pub settle: u32,
}

/// What a design holds just before an edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occupancy {
    pub held: i64,
    pub left: i64,
    /// For how many cycles nothing has moved; 0 if something moves at this edge.
    pub rest: u64,
}

/// Counts items in and out.
pub(crate) struct Counter {
    ends: [Vec<ChannelId>; 2],
    pub clocks: Vec<ClockId>,
    cycle: Time,
    next: Occupancy,
    moved_at: Option<Time>,
}

impl Counter {
    pub fn new(env: &Env, from: &[String], to: &[String]) -> Result<Self> {
        let ends = [env.channels_called(from).key("from")?, env.channels_called(to).key("to")?];
        let clocks: Vec<_> = ends.iter().flatten().map(|&id| env[id].clock()).collect();
        let cycle = clocks.iter().map(|&clock| env.period(clock)).fold(Time::ps(1), Time::max);
        Ok(Self { ends, clocks, cycle, next: Occupancy::default(), moved_at: None })
    }

    /// Counts this edge's transfers. There is no answer while any reset lasts.
    #[inline]
    pub fn step(&mut self, cx: &Cx) -> Option<Occupancy> {
        let moves = |ids: &Vec<ChannelId>| ids.iter().filter_map(|&id| cx[id].accepted()).count();
        let [entered, left] = self.ends.each_ref().map(|ids| moves(ids) as i64);
        let moved_at = self.moved_at.filter(|_| entered + left == 0 && !cx.in_reset());
        let still = cx.now() - *self.moved_at.insert(moved_at.unwrap_or(cx.now()));
        let now = Occupancy { rest: still.as_ps() / self.cycle.as_ps(), ..self.next };
        self.next = Occupancy { held: now.held + entered - left, left, rest: 0 };
        (!cx.in_reset()).then_some(now)
    }

    pub fn reset(&mut self) {
        (self.next, self.moved_at) = Default::default();
    }
}

struct Output {
    pin: Pin,
    value: Expr,
    /// The expression as it is written.
    text: String,
    rule: Rule,
}

struct Checker {
    counter: Counter,
    outputs: Vec<Output>,
    settle: u64,
    /// Where the expressions can be changed.
    table: String,
}

impl OccupancyConfig {
    /// Adds the check to a bench that already has its channels. Its rules are `NAME.PIN`.
    pub fn attach(&self, env: &mut Env, name: &str) -> Result<()> {
        let (counter, parameters) = (Counter::new(env, &self.from, &self.to)?, env.parameters());
        let symbol = |name: &str| match name {
            "held" => Ok(Symbol::Variable(0)),
            "left" => Ok(Symbol::Variable(1)),
            _ => parameters.iter().find(|p| p.0 == name).map(|p| Symbol::Constant(p.1)).ok_or_else(
                || {
                    let known = parameters.iter().map(|parameter| &*parameter.0);
                    Error::unknown("name", name, known.chain(["held", "left"]))
                },
            ),
        };
        let output = |pin: &String, value: &Number| -> Result<Output> {
            let rule = env.run().rule(format!("{name}.{pin}"), std::slice::from_ref(pin));
            Ok(Output {
                pin: env.pin(pin)?,
                value: value.compile(&symbol)?,
                text: value.to_string(),
                rule,
            })
        };
        let outputs = self.outputs.iter().map(|(pin, value)| output(pin, value).key(pin));
        let outputs = outputs.collect::<Result<_>>().key("outputs")?;
        let (clocks, table) = (counter.clocks.clone(), format!("[occupancy.{name}]"));
        env.add_component(&clocks, Checker { counter, outputs, settle: self.settle.into(), table });
        Ok(())
    }
}

impl Component for Checker {
    fn step(&mut self, cx: &mut Cx) {
        let Some(now) = self.counter.step(cx).filter(|now| now.rest >= self.settle) else { return };
        for Output { pin, value, text, rule } in &self.outputs {
            let value = value.eval(&|slot| if slot == 0 { now.held } else { now.left }.into());
            let expected = value.map(|value| value as u64 & bits::mask(pin.width()));
            rule.check(expected == Some(pin.get()), || {
                let expected = expected.map_or("a division by zero".into(), |n| n.to_string());
                format!(
                    "`{}` with {} items held: expected {expected}, actual {}\n{} says it is `{text}`",
                    pin.name(),
                    now.held,
                    pin.get(),
                    self.table
                )
            });
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.counter.reset();
    }
}
