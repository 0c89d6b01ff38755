//! Every random choice of a run, keyed by seed, component and transaction.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Digest, Draw};

/// Weights that replace the defaults of [`Knob`]s: knob name, then option name, then weight.
pub(crate) type Weights = BTreeMap<String, BTreeMap<String, u32>>;

/// Changes to the choices of a seed. This is how a shrunk run is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edits {
    /// For each stream named, the only transactions that it hands out.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub streams: BTreeMap<String, Vec<Kept>>,
    /// The sources of gaps and stalls that are switched off.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub calm: BTreeSet<String>,
    /// Picks another pattern for the gaps and stalls that are left; 0 is the seed's own.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pattern: u64,
    /// Whether the design's uninitialised state is zero, in place of random.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_state: bool,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// A transaction that survives [`Edits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// Its position in the unedited stream.
    pub index: u64,
    /// Bit n forces its draw n to zero; bit 63 stands for all later draws too.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub zeroed: u64,
}

/// A knob as a run used it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KnobInfo {
    /// The knob's name.
    pub name: String,
    /// Each option with its default weight.
    pub options: Vec<(String, u32)>,
}

/// The source of a run's [`Stream`]s and [`Knob`]s. Clones share one source.
#[derive(Clone, Debug)]
pub struct Choices(Rc<Shared>);

#[derive(Debug)]
struct Shared {
    seed: u64,
    edits: Edits,
    weights: Weights,
    streams: RefCell<BTreeMap<String, Stream>>,
    paces: RefCell<BTreeSet<String>>,
    knobs: RefCell<Vec<KnobInfo>>,
}

impl Choices {
    /// The choices of `seed`, unedited and at default weights.
    pub fn new(seed: u64) -> Self {
        Self::edited(seed, Edits::default(), Weights::default())
    }

    /// The choices of `seed` as shrinking or steering changed them.
    pub(crate) fn edited(seed: u64, edits: Edits, weights: Weights) -> Self {
        let (streams, paces, knobs) = Default::default();
        Self(Rc::new(Shared { seed, edits, weights, streams, paces, knobs }))
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    fn key(&self, kind: u64, name: &str) -> u64 {
        let mut digest = Digest::default();
        digest.add(self.0.seed);
        digest.add(kind);
        digest.add_text(name);
        digest.value()
    }

    /// The transactions called `name`. Asking twice for one name gives the same stream.
    pub fn stream(&self, name: &str) -> Stream {
        let create = || {
            let kept = self.0.edits.streams.get(name).cloned();
            Stream(Rc::new(StreamState { key: self.key(0, name), taken: Cell::new(0), kept }))
        };
        self.0.streams.borrow_mut().entry(name.to_owned()).or_insert_with(create).clone()
    }

    /// A generator for choices that hold for the whole run, which shrinking leaves alone.
    pub fn setup(&self, name: &str) -> Draw {
        Draw::new(self.key(1, name))
    }

    /// A generator for gaps and stalls, or `None` if shrinking found that they do not matter.
    pub fn pace(&self, name: &str) -> Option<Draw> {
        self.0.paces.borrow_mut().insert(name.to_owned());
        let Edits { calm, pattern, .. } = &self.0.edits;
        (!calm.contains(name)).then(|| Draw::new(self.key(pattern.wrapping_add(2), name)))
    }

    /// A weighted choice among named options, simplest first, that steering may weight anew.
    pub fn knob(&self, name: &str, options: &[(impl AsRef<str>, u32)]) -> Knob {
        let options: Vec<_> = options.iter().map(|(o, w)| (o.as_ref().to_owned(), *w)).collect();
        let steered = self.0.weights.get(name);
        let bounds = options.iter().scan(0, |total, (option, default)| {
            // An option that is off by default is illegal here, so steering cannot turn it on.
            let weight = steered.and_then(|s| s.get(option)).filter(|_| *default > 0);
            *total += u64::from(*weight.unwrap_or(default));
            Some(*total)
        });
        let knob = Knob::new(bounds.collect());
        let mut knobs = self.0.knobs.borrow_mut();
        if !knobs.iter().any(|known| known.name == name) {
            knobs.push(KnobInfo { name: name.to_owned(), options });
        }
        knob
    }

    /// A knob for a cover point: its options are `free`, and then each of `bins`. It gives `None`
    /// unless steering has weighted it, so that covering a field does not change the traffic.
    pub(crate) fn aim(&self, name: &str, bins: &[String]) -> Option<Knob> {
        let options = bins.iter().map(|bin| (bin.as_str(), 1));
        let options: Vec<_> = [("free", bins.len() as u32)].into_iter().chain(options).collect();
        Some(self.knob(name, &options)).filter(|_| self.0.weights.contains_key(name))
    }

    /// How many transactions each stream has handed out.
    pub fn taken(&self) -> BTreeMap<String, u64> {
        self.0.streams.borrow().iter().map(|(name, s)| (name.clone(), s.taken())).collect()
    }

    /// The names given to [`Choices::pace`].
    pub(crate) fn paces(&self) -> BTreeSet<String> {
        self.0.paces.borrow().clone()
    }

    /// The knobs made so far.
    pub(crate) fn knobs(&self) -> Vec<KnobInfo> {
        self.0.knobs.borrow().clone()
    }

    /// What shrinking changed.
    pub(crate) fn edits(&self) -> &Edits {
        &self.0.edits
    }

    /// Whether streams were edited and have all handed out what they kept.
    pub fn exhausted(&self) -> bool {
        !self.0.edits.streams.is_empty() && self.0.streams.borrow().values().all(Stream::exhausted)
    }
}

/// A numbered series of transactions, each with random numbers of its own, so that removing one
/// leaves the rest alone. Clones share one position.
#[derive(Clone, Debug)]
pub struct Stream(Rc<StreamState>);

#[derive(Debug)]
struct StreamState {
    key: u64,
    taken: Cell<u64>,
    kept: Option<Vec<Kept>>,
}

impl Stream {
    /// The next transaction's random numbers. `None` only in a shrunk run, once all that it kept
    /// have been handed out: the stimulus must then stop.
    #[inline]
    pub fn draw(&self) -> Option<Draw> {
        let taken = self.0.taken.get();
        let Kept { index, zeroed } = match &self.0.kept {
            None => Kept { index: taken, zeroed: 0 },
            Some(kept) => *kept.get(taken as usize)?,
        };
        self.0.taken.set(taken + 1);
        Some(Draw::for_transaction(self.0.key, index, zeroed))
    }

    /// Makes each of `items` a transaction: gives them all, or in a shrunk run those that it kept.
    pub fn select<I: Iterator>(
        &self,
        mut items: I,
    ) -> impl Iterator<Item = (I::Item, Draw)> + use<I> {
        let (stream, mut position) = (self.clone(), self.taken());
        std::iter::from_fn(move || {
            let index = match &stream.0.kept {
                None => position,
                Some(kept) => kept.get(stream.taken() as usize)?.index,
            };
            let item = items.nth(index.checked_sub(position)? as usize)?;
            position = index + 1;
            Some((item, stream.draw()?))
        })
    }

    /// How many transactions have been handed out.
    pub fn taken(&self) -> u64 {
        self.0.taken.get()
    }

    /// Whether [`Stream::draw`] would give `None`.
    #[inline]
    pub fn exhausted(&self) -> bool {
        self.0.kept.as_ref().is_some_and(|kept| self.taken() >= kept.len() as u64)
    }
}

/// A weighted choice; see [`Choices::knob`].
#[derive(Clone, Debug)]
pub struct Knob {
    /// The running total of the weights.
    bounds: Vec<u64>,
    total: u64,
    way: Way,
}

/// How a ticket is turned into an option. Comparisons that are counted do not wait for each other,
/// as those of a search do.
#[derive(Clone, Debug)]
enum Way {
    Only(usize),
    OfFour([u64; 3]),
    OfEight([u64; 7]),
    Search,
}

impl Knob {
    fn new(bounds: Vec<u64>) -> Self {
        let total = bounds.last().copied().unwrap_or(0);
        let first = bounds.iter().position(|&bound| bound > 0).unwrap_or(0);
        let bound = |at| bounds.get(at).copied().unwrap_or(total);
        let way = match bounds.len() {
            _ if bound(first) == total => Way::Only(first),
            ..=4 => Way::OfFour(std::array::from_fn(bound)),
            5..=8 => Way::OfEight(std::array::from_fn(bound)),
            _ => Way::Search,
        };
        Self { bounds, total, way }
    }

    /// The index of an option, for one draw. 0 if no option has any weight.
    #[inline(always)]
    pub fn pick(&self, draw: &mut Draw) -> usize {
        let passed = |bounds: &[u64], ticket| bounds.iter().filter(|&&at| at <= ticket).count();
        match &self.way {
            Way::Only(option) => {
                draw.word();
                *option
            }
            Way::OfFour(bounds) => passed(bounds, draw.below(self.total)),
            Way::OfEight(bounds) => passed(bounds, draw.below(self.total)),
            Way::Search => self.search(draw.below(self.total)),
        }
    }

    #[inline(never)]
    fn search(&self, ticket: u64) -> usize {
        self.bounds.partition_point(|&bound| bound <= ticket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_words(stream: &Stream, count: usize) -> Vec<u64> {
        std::iter::from_fn(|| Some(stream.draw()?.word())).take(count).collect()
    }

    #[test]
    fn removing_transactions_leaves_the_rest_alone() {
        let all = first_words(&Choices::new(7).stream("in"), 10);
        let kept = [2, 9].map(|index| Kept { index, zeroed: 0 }).to_vec();
        let edits = Edits { streams: [("in".to_owned(), kept)].into(), ..Edits::default() };
        let choices = Choices::edited(7, edits, Weights::new());
        assert_eq!(first_words(&choices.stream("in"), 10), [all[2], all[9]]);
        assert!(choices.exhausted());
        let selected = Choices::edited(7, choices.0.edits.clone(), Weights::new()).stream("in");
        assert!(selected.select(100..105).map(|(item, _)| item).eq([102]));
    }

    #[test]
    fn seeds_and_names_each_change_a_stream() {
        let first = |seed, name| first_words(&Choices::new(seed).stream(name), 1)[0];
        assert_eq!(first(1, "a"), first(1, "a"));
        assert_ne!(first(1, "a"), first(2, "a"));
        assert_ne!(first(1, "a"), first(1, "b"));
    }

    #[test]
    fn steering_shifts_weights_but_cannot_allow_a_forbidden_option() {
        let steered = [("b".to_owned(), 0), ("never".to_owned(), 50)].into();
        let choices = Choices::edited(1, Edits::default(), [("k".to_owned(), steered)].into());
        let knob = choices.knob("k", &[("never", 0), ("a", 1), ("b", 5), ("c", 3)]);
        let (mut draw, mut counts) = (Draw::new(1), [0; 4]);
        (0..4000).for_each(|_| counts[knob.pick(&mut draw)] += 1);
        assert_eq!((counts[0], counts[2]), (0, 0));
        assert!((900..1100).contains(&counts[1]), "{counts:?}");
    }
}
