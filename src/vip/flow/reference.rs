//! Reference models, in Rust or in C, as a scoreboard calls them.

use super::record::Record;
use super::{Flow, ScoreboardConfig};
use crate::base::{Context, Result, lookup};
use crate::sim::CReference;
use crate::vip::{Env, Item, Run};

/// A predicted item in the layout of the first output, and its output unless `route` decides.
pub(super) type Predicted = (Option<usize>, Record);

/// Predicts what an item of an input causes.
pub(super) trait Reference {
    fn predict(&mut self, input: usize, item: &[u64], predicted: &mut Vec<Predicted>);
    fn restart(&mut self);
}

pub(super) struct InC {
    pub model: CReference,
    pub restart: Option<CReference>,
    pub words: usize,
}

impl Reference for InC {
    fn predict(&mut self, _: usize, item: &[u64], predicted: &mut Vec<Predicted>) {
        let mut output = Record::from_elem(0, self.words);
        predicted.extend(self.model.call(item, &mut output).then_some((None, output)));
    }

    fn restart(&mut self) {
        self.restart.iter().for_each(|restart| _ = restart.call(&[], &mut []));
    }
}

/// Where a model in Rust puts what it expects of the design.
pub struct Predictions {
    blanks: Vec<Item>,
    items: Vec<Predicted>,
}

impl Predictions {
    /// An item for one of the scoreboard's outputs, with every field at its default.
    pub fn item(&self, channel: &str) -> Result<Item> {
        Ok(self.blanks[self.position(channel)?].clone())
    }

    /// Expects an item that [`Predictions::item`] gave.
    pub fn push(&mut self, item: Item) -> Result<()> {
        self.items.push((Some(self.position(item.channel())?), item.words().into()));
        Ok(())
    }

    fn position(&self, channel: &str) -> Result<usize> {
        lookup("output of the scoreboard called", channel, self.blanks.iter().map(Item::channel))
    }
}

struct InRust<M> {
    model: M,
    /// The model as it was at power-on.
    fresh: M,
    /// An item of each input, to copy its transfers into.
    inputs: Vec<Item>,
    predictions: Predictions,
    run: Run,
}

impl<M: FnMut(&Item, &mut Predictions) -> anyhow::Result<()> + Clone> Reference for InRust<M> {
    fn predict(&mut self, input: usize, item: &[u64], predicted: &mut Vec<Predicted>) {
        self.inputs[input].words_mut().copy_from_slice(item);
        if let Err(error) = (self.model)(&self.inputs[input], &mut self.predictions) {
            self.run.end_on(error);
        }
        predicted.append(&mut self.predictions.items);
    }

    fn restart(&mut self) {
        self.model = self.fresh.clone();
    }
}

impl Env {
    /// Adds a scoreboard whose predictions come from a model in Rust. The model is called with
    /// each item of an input, and pushes any number of items for any outputs. A reset in
    /// mid-traffic replaces it with a clone of what it was at first.
    pub fn add_reference<M>(
        &mut self,
        name: &str,
        config: &ScoreboardConfig,
        model: M,
    ) -> Result<()>
    where
        M: FnMut(&Item, &mut Predictions) -> anyhow::Result<()> + Clone + 'static,
    {
        let from = self.channels_called(&config.from).key("from")?;
        let to = self.channels_called(&config.to).key("to")?;
        let blanks = to.iter().map(|&id| self.blank_item(to[0]).on(self[id].name())).collect();
        let model = InRust {
            fresh: model.clone(),
            model,
            inputs: from.iter().map(|&id| self.blank_item(id)).collect(),
            predictions: Predictions { blanks, items: Vec::new() },
            run: self.run().clone(),
        };
        Flow { reference: Some(Box::new(model)), ..Flow::new(name, config) }.attach(self)
    }
}
