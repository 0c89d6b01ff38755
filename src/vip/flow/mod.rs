//! The scoreboard of a bench file: what comes out of some channels, given what went into others.

mod checker;
mod config;
mod matcher;
mod pass_through;
mod record;
mod reference;
mod symbols;

pub use config::{Order, ScoreboardConfig};
pub use reference::Predictions;

use self::checker::{Checker, Input, Latency, Output, Route};
use self::matcher::{Matcher, Records};
use self::record::{Mapping, Parts, Variables};
use self::reference::{InC, Reference};
use self::symbols::Symbols;
use super::layout::Meaning;
use super::traffic::Tags;
use super::{Channel, ChannelId, Env, Scoreboard};
use crate::base::{Context, Error, Expr, Number, Result};

/// A scoreboard between channels, before it is added to a bench.
///
/// Its rules are those of [`Scoreboard`], and `NAME.LATENCY` and `NAME.EMPTY`.
pub(crate) struct Flow<'a> {
    name: &'a str,
    config: &'a ScoreboardConfig,
    reference: Option<Box<dyn Reference>>,
    tags: Option<Tags>,
}

impl<'a> Flow<'a> {
    /// The most pairs of an input and an output.
    const MAX_PAIRS: usize = 1 << 20;

    /// The scoreboard that `config` describes.
    pub fn new(name: &'a str, config: &'a ScoreboardConfig) -> Self {
        Self { name, config, reference: None, tags: None }
    }

    /// Frees a tag when its item has come out.
    pub(crate) fn tags(self, tags: Option<Tags>) -> Self {
        Self { tags, ..self }
    }

    /// Adds it to a bench that already has its channels.
    pub fn attach(mut self, env: &mut Env) -> Result<()> {
        let (config, parameters) = (self.config, env.parameters_for(self.name));
        let from = env.channels_called(&config.from).key("from")?;
        let to = env.channels_called(&config.to).key("to")?;
        if from.len() * to.len() > Self::MAX_PAIRS {
            return Err(Error::input(format!(
                "a scoreboard joins at most {} pairs",
                Self::MAX_PAIRS
            )));
        }
        self.find_c_reference(env, to[0])?;
        let channels = |ids: &[ChannelId]| ids.iter().map(|&id| &env[id]).collect::<Vec<_>>();
        let (sources, targets) = (channels(&from), channels(&to));
        let replies = from.contains(&to[0]);
        let compared = record::compared(&targets, replies, config)?;
        let symbols = match self.reference.is_some() || replies {
            true => None,
            false => Symbols::plan(&compared, &sources, config)?,
        };
        let layout = symbols.as_ref().map_or(&compared, |symbols| &symbols.layout);
        let cutter =
            |channel: &Channel| symbols.as_ref().map(|s| s.cutter(channel.layout())).transpose();

        let route = config.route.as_ref().map(Number::to_string);
        let anywhere = route.as_deref() == Some("any");
        let unordered = anywhere || config.order == Order::Any;
        let mut inputs = Vec::new();
        for (position, (&channel, source)) in from.iter().zip(&sources).enumerate() {
            let compile = |number: &Number| record::compile(number, source.layout(), &parameters);
            let mapping = match (&self.reference, &symbols) {
                (None, None) => Mapping::predicting(layout, source, config, &parameters)?,
                (Some(_), _) => Mapping::reading(layout, targets[0])?,
                (None, Some(_)) => Mapping::default(),
            };
            inputs.push(Input {
                channel,
                lane: if unordered { 0 } else { position as u64 },
                variables: Variables::new(source.layout(), position),
                mapping,
                cutter: cutter(source)?,
                when: config.when.as_ref().map(compile).transpose().key("when")?,
                route: match (route.as_deref(), &config.route) {
                    (Some("any"), _) => Route::To(0..1),
                    (Some("all"), _) | (_, None) => Route::To(0..to.len()),
                    (_, Some(route)) => Route::By(compile(route).key("route")?),
                },
                last: source.layout().find(Meaning::Last),
                frame: None,
            });
        }
        let mut outputs = Vec::new();
        for (position, (&channel, target)) in to.iter().zip(&targets).enumerate() {
            let mapping = Mapping::reading(&compared, target)?;
            let lane = if anywhere { 0 } else { position };
            let stamp = Default::default();
            outputs.push(Output { channel, lane, mapping, cutter: cutter(target)?, stamp });
        }

        let names = |channels: &[&Channel], merged: bool| {
            let names = channels.iter().map(|channel| channel.name().to_owned());
            if merged { vec![names.collect::<Vec<_>>().join("|")] } else { names.collect() }
        };
        let records = Records {
            layout: layout.clone(),
            inputs: names(&sources, unordered),
            outputs: names(&targets, anywhere),
            key: config.key.clone().filter(|_| !unordered),
        };
        let key = |key: &String| Expr::compile(key, &|name| layout.symbol(name, &parameters));
        let all = sources.iter().chain(&targets);
        let pins: Vec<String> = all.clone().rev().flat_map(|c| c.pins()).cloned().collect();
        let clocks: Vec<_> = all.map(|channel| channel.clock()).collect();
        let board = Scoreboard::new(env.run(), self.name, &pins, records);
        let last = symbols.as_ref().map_or(layout.find(Meaning::Last), |symbols| symbols.end);
        let rule = |rule: &str| env.run().rule(format!("{}.{rule}", self.name), &pins);
        let bound =
            |bound: &Option<Number>| bound.as_ref().map(|b| b.value(&parameters)).transpose();
        let min = bound(&config.min_latency).key("min_latency")?;
        let max = bound(&config.max_latency).key("max_latency")?;
        let checker = Checker {
            key: config.key.as_ref().map(key).transpose().key("key")?,
            unordered,
            record_variables: Variables::new(layout, 0),
            record: vec![0; layout.words()],
            masked: Parts::of(layout).filter(|parts| parts.keep.is_some()),
            latency: min.or(max).map(|_| Latency {
                min: min.unwrap_or(0),
                max: max.unwrap_or(u64::MAX),
                rule: rule("LATENCY"),
            }),
            compared: false,
            // The module under test need not use every instance in it.
            empty: env.instance_of(self.name).is_empty().then(|| rule("EMPTY")),
            matcher: Matcher::new(board, last.filter(|_| !config.interleave)),
            predicted: Vec::new(),
            last,
            inputs,
            outputs,
            symbols,
            pieces: Vec::new(),
            reference: self.reference,
            tags: self.tags,
        };
        match pass_through::fits(config, &checker) {
            true => pass_through::attach(env, &clocks, checker),
            false => env.add_component(&clocks, checker),
        }
        Ok(())
    }

    fn find_c_reference(&mut self, env: &Env, output: ChannelId) -> Result<()> {
        let find =
            |name: &Option<String>| name.as_ref().map(|n| env.model().c_reference(n)).transpose();
        let restart = find(&self.config.reference_reset).key("reference_reset")?;
        if let Some(model) = find(&self.config.reference).key("reference")? {
            let mut model = InC { model, restart, words: env[output].layout().words() };
            model.restart();
            self.reference = Some(Box::new(model));
        }
        if self.reference.is_some() && !self.config.expect.is_empty() {
            return Err(Error::input("a reference model predicts every field").key("expect"));
        }
        Ok(())
    }
}
