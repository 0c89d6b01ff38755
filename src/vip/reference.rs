//! A reference model in Rust, with the scoreboard that checks its predictions.

use super::{ChannelId, Comparer, Component, Cx, Env, Field, Item, Scoreboard};
use crate::base::{Error, Result, lookup};

/// Which channels a [reference model](Env::add_reference) stands between. What one input causes on
/// one output must keep its order; the rest may interleave.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    name: String,
    from: Vec<String>,
    to: Vec<String>,
    key: Option<String>,
}

impl Reference {
    /// One whose rules are `NAME.MISMATCH`, `NAME.MISSING`, `NAME.EXTRA` and `NAME.MISROUTED`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// Adds a channel whose items the model is given.
    #[must_use]
    pub fn from(mut self, channel: &str) -> Self {
        self.from.push(channel.to_owned());
        self
    }

    /// Adds a channel whose items it predicts.
    #[must_use]
    pub fn to(mut self, channel: &str) -> Self {
        self.to.push(channel.to_owned());
        self
    }

    /// Lets outputs that differ in this field overtake each other.
    #[must_use]
    pub fn key(self, field: &str) -> Self {
        Self { key: Some(field.to_owned()), ..self }
    }
}

/// Where a reference model puts what it expects of the design.
pub struct Predictions {
    blanks: Vec<Item>,
    items: Vec<Item>,
}

impl Predictions {
    /// An item for one of the model's outputs, with every field at its default.
    pub fn item(&self, channel: &str) -> Result<Item> {
        Ok(self.blanks[self.position(channel)?].clone())
    }

    /// Expects an item. All its fields are compared.
    pub fn push(&mut self, item: Item) {
        self.items.push(item);
    }

    fn position(&self, channel: &str) -> Result<usize> {
        lookup("output of the model called", channel, self.blanks.iter().map(Item::channel))
    }
}

struct Items;

impl Comparer for Items {
    type Expected = Item;
    type Actual = Item;

    fn matches(&self, expected: &Item, actual: &Item) -> bool {
        expected.words() == actual.words()
    }

    fn describe_expected(&self, expected: &Item) -> String {
        format!("{} {expected:?}", expected.channel())
    }

    fn describe_actual(&self, actual: &Item) -> String {
        self.describe_expected(actual)
    }

    fn differences(&self, expected: &Item, actual: &Item) -> String {
        actual.layout().differences(expected.words(), actual.words())
    }

    fn describe_key(&self, _: u64) -> String {
        String::new()
    }
}

struct Checker<M> {
    model: M,
    /// The model as it was at power-on.
    fresh: M,
    /// Each channel with an item to copy its transfers into.
    inputs: Vec<(ChannelId, Item)>,
    outputs: Vec<(ChannelId, Item, Option<Field>)>,
    predictions: Predictions,
    board: Scoreboard<Items>,
}

impl Env {
    /// Checks outputs against a model, which is called with each input item and pushes any number
    /// of predictions. A reset in mid-traffic replaces it with a clone of what it was at first.
    pub fn add_reference<M>(&mut self, reference: Reference, model: M) -> Result<()>
    where
        M: FnMut(&Item, &mut Predictions) -> anyhow::Result<()> + Clone + 'static,
    {
        let Reference { name, from, to, key } = reference;
        if from.is_empty() || to.is_empty() {
            return Err(Error::input(format!("the model `{name}` needs a `from` and a `to`")));
        }
        let input = |name: &String| self.channel(name).map(|id| (id, self.blank_item(id)));
        let output = |name| {
            let (id, blank) = input(name)?;
            let key = key.as_ref().map(|key| blank.layout().field(key)).transpose()?;
            Ok((id, blank, key))
        };
        let inputs: Vec<_> = from.iter().map(input).collect::<Result<_>>()?;
        let outputs: Vec<_> = to.iter().map(output).collect::<Result<_>>()?;
        let channels = inputs.iter().map(|it| it.0).chain(outputs.iter().map(|it| it.0));
        let clocks: Vec<_> = channels.clone().map(|id| self[id].clock()).collect();
        let pins: Vec<_> = channels.flat_map(|id| self[id].pins()).cloned().collect();
        let blanks = outputs.iter().map(|output| output.1.clone()).collect();
        let predictions = Predictions { blanks, items: Vec::new() };
        let board = Scoreboard::new(self.run(), &name, &pins, Items);
        let fresh = model.clone();
        self.add_component(&clocks, Checker { model, fresh, inputs, outputs, predictions, board });
        Ok(())
    }
}

impl<M: FnMut(&Item, &mut Predictions) -> anyhow::Result<()>> Checker<M> {
    /// The scoreboard's keys for an item on an output: one for each input that may have caused it.
    fn keys(&self, output: usize, item: &Item) -> impl Iterator<Item = u64> + Clone + use<M> {
        let key = self.outputs[output].2.map_or(0, |field| field.get(item.words()));
        let (inputs, outputs) = (self.inputs.len() as u64, self.outputs.len() as u64);
        let first = key.wrapping_mul(outputs).wrapping_add(output as u64).wrapping_mul(inputs);
        (0..inputs).map(move |input| first.wrapping_add(input))
    }

    fn predict(&mut self, input: usize) -> anyhow::Result<()> {
        (self.model)(&self.inputs[input].1, &mut self.predictions)?;
        let mut items = std::mem::take(&mut self.predictions.items);
        for item in items.drain(..) {
            let key = self.keys(self.predictions.position(item.channel())?, &item).nth(input);
            self.board.expect(key.unwrap_or_default(), item);
        }
        self.predictions.items = items;
        Ok(())
    }
}

impl<M: FnMut(&Item, &mut Predictions) -> anyhow::Result<()> + Clone> Component for Checker<M> {
    fn step(&mut self, cx: &mut Cx) {
        for input in 0..self.inputs.len() {
            let (channel, item) = &mut self.inputs[input];
            let Some(words) = cx[*channel].committed() else { continue };
            item.words_mut().copy_from_slice(words);
            if let Err(error) = self.predict(input) {
                cx.end_on(error);
            }
        }
        for output in 0..self.outputs.len() {
            let (channel, item, _) = &mut self.outputs[output];
            let Some(words) = cx[*channel].transfer() else { continue };
            item.words_mut().copy_from_slice(words);
            let item = &self.outputs[output].1;
            self.board.observe_any(self.keys(output, item), item);
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.model = self.fresh.clone();
        self.board.clear();
    }

    fn is_busy(&self) -> bool {
        self.board.outstanding() > 0
    }

    fn finish(&mut self, _: &mut Cx) {
        self.board.finish();
    }
}
