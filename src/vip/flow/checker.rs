//! Predicts from the inputs of a scoreboard and checks its outputs, cycle by cycle.

use std::ops::Range;

use super::matcher::{Matcher, Records, Stamp};
use super::record::{Mapping, Parts, Record, Variables};
use super::reference::{Predicted, Reference};
use super::symbols::{Cutter, Symbols};
use crate::base::{Digest, Error, Expr};
use crate::vip::traffic::Tags;
use crate::vip::{ChannelId, Component, Cx, Field, Rule};

pub(super) enum Route {
    To(Range<usize>),
    By(Expr),
}

pub(super) struct Input {
    pub channel: ChannelId,
    pub lane: u64,
    pub variables: Variables,
    pub mapping: Mapping,
    pub cutter: Option<Cutter>,
    pub when: Option<Expr>,
    pub route: Route,
    pub last: Option<Field>,
    /// The outputs of the frame that has begun.
    pub frame: Option<Range<usize>>,
}

pub(super) struct Output {
    pub channel: ChannelId,
    pub lane: usize,
    pub mapping: Mapping,
    pub cutter: Option<Cutter>,
    pub stamp: Stamp,
}

pub(super) struct Latency {
    pub min: u64,
    pub max: u64,
    pub rule: Rule,
}

pub(super) struct Checker {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub matcher: Matcher,
    pub symbols: Option<Symbols>,
    /// Set if records have parts that do not count.
    pub masked: Option<Parts>,
    /// The field of a record that ends a frame.
    pub last: Option<Field>,
    pub key: Option<Expr>,
    pub unordered: bool,
    pub record_variables: Variables,
    pub reference: Option<Box<dyn Reference>>,
    pub tags: Option<Tags>,
    pub latency: Option<Latency>,
    /// Whether items have matched without reaching `matcher`.
    pub compared: bool,
    pub empty: Option<Rule>,
    /// Room for one record, for the symbols of a beat, and for the reference model's output.
    pub record: Vec<u64>,
    pub pieces: Vec<Record>,
    pub predicted: Vec<Predicted>,
}

impl Input {
    /// The outputs that an item goes to, out of `count`. `None` after a division by zero.
    #[inline]
    fn outputs(&mut self, item: &[u64], count: usize) -> Option<Range<usize>> {
        let outputs = match (self.frame.take(), &self.when, &self.route) {
            (Some(outputs), ..) => outputs,
            (_, Some(when), _) if self.variables.eval(when, item)? == 0 => 0..0,
            (.., Route::To(outputs)) => outputs.clone(),
            (.., Route::By(route)) => match usize::try_from(self.variables.eval(route, item)?) {
                Ok(output) if output < count => output..output + 1,
                _ => 0..0,
            },
        };
        self.frame = self.last.filter(|last| last.get(item) == 0).map(|_| outputs.clone());
        Some(outputs)
    }
}

impl Checker {
    #[inline]
    fn key_of(&self, record: &[u64]) -> u64 {
        let mut digest = Digest::default();
        match &self.key {
            _ if self.unordered => record.iter().for_each(|&word| digest.add(word)),
            None => return 0,
            Some(key) => match self.record_variables.eval(key, record).unwrap_or(0) as u128 {
                key if key < Records::KEYS.into() => return key as u64,
                key => [key as u64, (key >> 64) as u64].into_iter().for_each(|w| digest.add(w)),
            },
        }
        digest.value() % Records::KEYS
    }

    #[inline(always)]
    fn expect(&mut self, lane: u64, outputs: Range<usize>, record: &[u64]) {
        let key = self.key_of(record);
        for output in outputs {
            let expected = (Record::from_slice(record), self.outputs[output].stamp);
            self.matcher.expect(key, [lane, output as u64], expected);
        }
    }

    #[inline]
    fn predict(&mut self, position: usize, item: &[u64], record: &mut [u64]) -> Option<()> {
        let input = &mut self.inputs[position];
        let (outputs, lane) = (input.outputs(item, self.outputs.len())?, input.lane);
        if let (Some(symbols), Some(cutter)) = (&self.symbols, &input.cutter) {
            let mut pieces = std::mem::take(&mut self.pieces);
            symbols.cut(cutter, item, &mut pieces);
            pieces.drain(..).for_each(|piece| self.expect(lane, outputs.clone(), &piece));
            self.pieces = pieces;
            return Some(());
        }
        if let Some(reference) = &mut self.reference {
            reference.predict(position, item, &mut self.predicted);
            return self.expect_predicted(position, outputs, record);
        } else if !outputs.is_empty() {
            input.mapping.apply(&input.variables, item, record)?;
        }
        self.masked.iter().for_each(|parts| parts.mask(record));
        self.expect(lane, outputs, record);
        Some(())
    }

    /// Expects what the reference model has just predicted for an input's item.
    fn expect_predicted(
        &mut self,
        position: usize,
        routed: Range<usize>,
        record: &mut [u64],
    ) -> Option<()> {
        let mut predicted = std::mem::take(&mut self.predicted);
        for (output, item) in predicted.drain(..) {
            let input = &self.inputs[position];
            input.mapping.apply(&input.variables, &item, record)?;
            self.record_variables.fields.iter().for_each(|field| field.trim(record));
            self.masked.iter().for_each(|parts| parts.mask(record));
            self.expect(input.lane, output.map_or(routed.clone(), |to| to..to + 1), record);
        }
        self.predicted = predicted;
        Some(())
    }

    #[inline(always)]
    fn check(&mut self, cx: &Cx, position: usize, record: &[u64]) {
        let (key, output) = (self.key_of(record), &self.outputs[position]);
        let group = self.matcher.board.comparer.group(key, output.lane);
        let stamp = self.matcher.observe(cx, group, record);
        if let (Some(Latency { min, max, rule }), Some(stamp)) = (&self.latency, stamp) {
            let cycles = output.stamp.cycles.saturating_sub(stamp.cycles);
            let unstalled = cycles.saturating_sub(output.stamp.stalls.saturating_sub(stamp.stalls));
            let item = || self.matcher.board.comparer.layout.describe(record);
            rule.check(cycles >= *min, || {
                format!("came after {cycles} cycles, expected at least {min}: {}", item())
            });
            rule.check(unstalled <= *max, || {
                format!("came after {unstalled} cycles, expected at most {max}: {}", item())
            });
        }
        if let Some(tags) =
            self.tags.as_ref().filter(|_| self.last.is_none_or(|l| l.get(record) == 1))
        {
            let tag = self.key.as_ref().and_then(|key| self.record_variables.eval(key, record));
            tags.borrow_mut().remove(&(tag.unwrap_or(0) as u64));
        }
    }

    #[inline]
    pub fn observe_outputs(&mut self, cx: &Cx) {
        let mut record = std::mem::take(&mut self.record);
        for position in 0..self.outputs.len() {
            let channel = &cx[self.outputs[position].channel];
            if let Some(item) = channel.committed() {
                self.observe(cx, position, item, &mut record);
            }
            self.outputs[position].stamp.stalls +=
                u64::from(channel.enabled() && channel.waited() > 0);
        }
        self.record = record;
    }

    #[inline]
    fn observe(&mut self, cx: &Cx, position: usize, item: &[u64], record: &mut [u64]) {
        let output = &self.outputs[position];
        let (Some(symbols), Some(cutter)) = (&self.symbols, &output.cutter) else {
            output.mapping.apply(&self.record_variables, item, record);
            self.masked.iter().for_each(|parts| parts.mask(record));
            return self.check(cx, position, record);
        };
        let (mut pieces, lane) = (std::mem::take(&mut self.pieces), output.lane);
        // With no `keep`, a last beat is filled up with anything.
        let padded = symbols.cut(cutter, item, &mut pieces) && cutter.parts.keep.is_none();
        for (index, piece) in pieces.iter().enumerate() {
            if let Some(end) = pieces.last().filter(|_| padded && index > 0) {
                let group = self.matcher.board.comparer.group(self.key_of(end), lane);
                if self.matcher.could_be_next(group, end) {
                    self.check(cx, position, end);
                    break;
                }
            }
            self.check(cx, position, piece);
        }
        pieces.clear();
        self.pieces = pieces;
    }
}

impl Component for Checker {
    fn step(&mut self, cx: &mut Cx) {
        if self.latency.is_some() {
            for Output { channel, stamp, .. } in &mut self.outputs {
                stamp.cycles += u64::from(cx[*channel].enabled());
            }
        }
        let mut record = std::mem::take(&mut self.record);
        for position in 0..self.inputs.len() {
            let channel = &cx[self.inputs[position].channel];
            let Some(item) = channel.committed() else { continue };
            if self.predict(position, item, &mut record).is_none() {
                let item = channel.layout().describe(item);
                let help = "guard it, like `b == 0 ? 0 : a / b`, or constrain the field";
                return cx.abort(
                    Error::input(format!("a formula divides by zero for {item}")).help(help),
                );
            }
        }
        self.record = record;
        self.observe_outputs(cx);
    }

    fn reset(&mut self, _: &mut Cx) {
        self.matcher.clear();
        self.inputs.iter_mut().for_each(|input| input.frame = None);
        self.reference.iter_mut().for_each(|reference| reference.restart());
    }

    fn is_busy(&self) -> bool {
        self.matcher.outstanding() > self.symbols.as_ref().map_or(0, |symbols| symbols.slack)
    }

    fn finish(&mut self, cx: &mut Cx) {
        if self.is_busy() {
            self.matcher.finish();
        }
        // A directed test may leave some channels idle.
        let idle = !self.compared && self.matcher.board.matched() == 0 && cx.has_random_traffic();
        if let Some(empty) = self.empty.as_ref().filter(|_| idle) {
            empty.fail("the scoreboard compared nothing");
        }
    }
}
