//! Lets sequences send items on a channel and receive them from one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{ChannelId, Component, Cx, Env, Layout, Run, Side};
use crate::base::{Bits, Error, Result, Time};
use crate::sim::Notify;

/// One transaction on a channel, with its fields by name.
#[derive(Clone, PartialEq, Eq)]
pub struct Item {
    /// The channel's name and layout.
    kind: Rc<(String, Layout)>,
    words: SmallVec<[u64; 4]>,
}

impl Item {
    /// The name of its channel.
    pub fn channel(&self) -> &str {
        &self.kind.0
    }

    /// The same item, for another channel with the same fields.
    pub(super) fn on(self, channel: &str) -> Self {
        Self { kind: Rc::new((channel.to_owned(), self.kind.1.clone())), ..self }
    }

    /// Sets a field. A value that is too wide is an error that names the field.
    pub fn with(mut self, name: &str, value: impl Into<Bits>) -> Result<Self> {
        let field = self.layout().field(name)?;
        self.words[field.range()].copy_from_slice(value.into().fit(name, field.width())?.words());
        Ok(self)
    }

    /// The low 64 bits of a field.
    pub fn get(&self, name: &str) -> Result<u64> {
        Ok(self.layout().field(name)?.get(&self.words))
    }

    /// A whole field.
    pub fn bits(&self, name: &str) -> Result<Bits> {
        Ok(self.layout().field(name)?.bits(&self.words))
    }

    /// Where each field lies in [`Item::words`].
    pub fn layout(&self) -> &Layout {
        &self.kind.1
    }

    /// All fields, for access through a [`Field`](super::Field) that was looked up once.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// As [`Item::words`], for writing.
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }
}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.layout().describe(&self.words))
    }
}

/// Queues the items of any number of sequences for one channel, and sends them in that order:
/// back to back as far as the channel's pace allows, or with timed gaps. Clones share the queue.
#[derive(Clone)]
pub struct Sequencer {
    state: Rc<RefCell<Sending>>,
    changed: Notify,
    blank: Item,
}

/// Where the sender of an item finds out how it ended: transferred, or dropped by a reset.
type Ticket = Rc<RefCell<Option<Option<Item>>>>;

struct Sending {
    channel: ChannelId,
    waiting: VecDeque<(Item, Time, Option<Ticket>)>,
    in_flight: VecDeque<(Item, Option<Ticket>)>,
    last_accepted: Time,
    changed: Notify,
}

impl Sequencer {
    /// An item with every field at its default.
    pub fn item(&self) -> Item {
        self.blank.clone()
    }

    /// Queues an item and goes on. The run does not end before it is sent.
    pub fn queue(&self, item: Item) {
        self.queue_after(Time::ZERO, item);
    }

    /// As [`Sequencer::queue`], for an item that starts at least `gap` after the one before it
    /// was taken.
    pub fn queue_after(&self, gap: Time, item: Item) {
        self.state.borrow_mut().waiting.push_back((item, gap, None));
    }

    /// Sends an item and gives it back as it was on the pins, with the design's reply. `None` if
    /// a reset cut it off.
    pub async fn send(&self, item: Item) -> Option<Item> {
        let ticket = Ticket::default();
        self.state.borrow_mut().waiting.push_back((item, Time::ZERO, Some(ticket.clone())));
        self.changed.until(|| ticket.take()).await
    }

    /// Waits until at most `count` items are queued or on their way.
    pub async fn backlog_at_most(&self, count: usize) {
        let backlog = |state: &Sending| state.waiting.len() + state.in_flight.len();
        self.changed.until(|| (backlog(&self.state.borrow()) <= count).then_some(())).await;
    }
}

impl Component for Sending {
    fn step(&mut self, cx: &mut Cx) {
        if cx[self.channel].accepted().is_some() {
            self.last_accepted = cx.now();
        }
        if let Some(seen) = cx[self.channel].transfer() {
            if let Some((mut item, Some(ticket))) = self.in_flight.pop_front() {
                item.words.copy_from_slice(seen);
                ticket.replace(Some(Some(item)));
            }
            self.changed.notify();
        }
        self.feed(cx);
    }

    fn feed(&mut self, cx: &mut Cx) {
        let is_due = |entry: &(Item, Time, _)| cx.now() >= self.last_accepted + entry.1;
        if !self.waiting.front().is_some_and(is_due) {
            if !self.waiting.is_empty() {
                cx.progress();
            }
        } else if cx[self.channel].queued() == 0
            && let Some((item, _, ticket)) = self.waiting.pop_front()
        {
            cx[self.channel].send().copy_from_slice(&item.words);
            self.in_flight.push_back((item, ticket));
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        for ticket in self.in_flight.drain(..).filter_map(|(_, ticket)| ticket) {
            ticket.replace(Some(None));
        }
        self.changed.notify();
    }

    fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || !self.in_flight.is_empty()
    }
}

/// Hands the transfers of a channel to a sequence, in order. Clones share the queue.
#[derive(Clone)]
pub struct Receiver {
    items: Rc<RefCell<VecDeque<Item>>>,
    arrived: Notify,
    channel: ChannelId,
    blank: Item,
}

impl Receiver {
    /// Waits for the next transfer.
    pub async fn next(&self) -> Item {
        self.arrived.until(|| self.items.borrow_mut().pop_front()).await
    }
}

impl Component for Receiver {
    fn step(&mut self, cx: &mut Cx) {
        if let Some(seen) = cx[self.channel].transfer() {
            let item = Item { kind: self.blank.kind.clone(), words: seen.into() };
            self.items.borrow_mut().push_back(item);
            self.arrived.notify();
        }
    }

    /// An item that no sequence took was not checked, so it cannot be part of a pass.
    fn finish(&mut self, cx: &mut Cx) {
        if let Some(item) = self.items.borrow().front() {
            let (run, channel): (&Run, _) = (cx, &cx[self.channel]);
            let rule = run.rule(format!("{}.EXTRA", channel.name()), channel.pins());
            rule.fail(format!("no sequence took this transfer: {item:?}"));
        }
    }
}

impl Env {
    pub(super) fn blank_item(&self, channel: ChannelId) -> Item {
        Item {
            kind: Rc::new((self[channel].name().to_owned(), self[channel].layout().clone())),
            words: self[channel].template().into(),
        }
    }

    /// Makes the sequencer of a channel whose source is the bench. Random traffic there stops.
    pub fn sequencer(&mut self, channel: ChannelId) -> Result<Sequencer> {
        if self[channel].config().side != Side::Source {
            return Err(Error::input(format!(
                "the bench does not send on `{}`",
                self[channel].name()
            )));
        }
        self[channel].sequenced = true;
        let (waiting, in_flight, changed): (_, _, Notify) = Default::default();
        let sending = Sending {
            channel,
            waiting,
            in_flight,
            last_accepted: Time::ZERO,
            changed: changed.clone(),
        };
        let state = Rc::new(RefCell::new(sending));
        self.add_component(&[self[channel].clock()], state.clone());
        Ok(Sequencer { state, changed, blank: self.blank_item(channel) })
    }

    /// Makes a receiver of a channel's transfers. The run fails if any is left in it at the end.
    pub fn receiver(&mut self, channel: ChannelId) -> Receiver {
        let (items, arrived) = Default::default();
        let receiver = Receiver { items, arrived, channel, blank: self.blank_item(channel) };
        self.add_component(&[self[channel].clock()], receiver.clone());
        receiver
    }
}
