//! Finds out how the levels and flags of a buffer follow the number of items in it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use toml::Value;

use super::draft::Draft;
use super::link::Link;
use super::signal::Signal;
use super::table::Table;
use super::words::{any_of, meaning, without};
use crate::base::{Result, bits};
use crate::sim::Pin;
use crate::vip::{Component, Counter, Cx, Env};

/// An output that still changes after this many cycles of rest does not follow the count.
const SLOWEST: u64 = 10;
/// Cycles added to the lag that a trial shows, which may not be the worst.
const MARGIN: u64 = 2;
/// The percentage of cycles in which a slow reader or writer moves an item.
const SLOW_PACE: i64 = 10;
/// The test in which both are slow.
pub(super) const SLOW_TEST: &str = "slow";
const LEVELS: &[&str] =
    &["level", "lvl", "count", "cnt", "fill", "usage", "used", "usedw", "occupancy", "depth"];
/// The fewest items in a FIFO whose "almost" flags must differ between empty and full.
const ROOMY: i64 = 5;
const ALARMS: &[&str] = &["err", "error", "overflow", "underflow"];

/// For each `[held, left, value]` that an output showed, the longest rest with which it did.
type History = BTreeMap<[i64; 3], u64>;

/// Records outputs during a trial.
pub(super) struct Recorder {
    counter: Counter,
    pins: Vec<(Pin, History)>,
    /// Whether an edge has passed since reset.
    is_running: bool,
}

impl Recorder {
    /// Adds what another trial of the same outputs showed.
    pub fn absorb(&mut self, other: &Self) {
        for ((_, ours), (_, theirs)) in self.pins.iter_mut().zip(&other.pins) {
            for (&key, &rest) in theirs {
                ours.entry(key).and_modify(|known| *known = rest.max(*known)).or_insert(rest);
            }
        }
    }
}

impl Component for Recorder {
    fn step(&mut self, cx: &mut Cx) {
        let Some(now) = self.counter.step(cx) else { return };
        // A `rd_valid` that its reset misses must not be excused for that.
        let is_running = std::mem::replace(&mut self.is_running, true);
        let counts = |pin: &Pin| is_running || !any_of(&meaning(pin.name()), &["valid", "vld"]);
        for (pin, history) in self.pins.iter_mut().filter(|(pin, _)| counts(pin)) {
            let rest = history.entry([now.held, now.left, pin.get() as i64]).or_default();
            *rest = now.rest.max(*rest);
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.counter.reset();
        self.is_running = false;
    }
}

/// A design with one stream in and one like it out.
pub(super) struct Buffer<'a> {
    draft: &'a Draft<'a>,
    ends: [&'a Link; 2],
    /// The line that says whether there is room, and then the outputs that nothing checks.
    outputs: Vec<&'a Signal>,
}

/// An expression that an output may follow, and the cycles of rest after which it does.
struct Fit {
    text: String,
    lag: u64,
}

impl<'a> Buffer<'a> {
    pub fn of(draft: &'a Draft<'a>) -> Option<Self> {
        let [from, to] = &draft.links[..] else { return None };
        let is_plain = |link: &Link| link.is_stream() && link.count == 1 && link.lines.len() == 2;
        if !(is_plain(from)
            && is_plain(to)
            && from.inward != to.inward
            && from.shape() == to.shape())
        {
            return None;
        }
        let lines = from.lines.iter().map(|line| &line.signal);
        let outputs = lines.chain(&draft.rest).filter(|s| !s.is_input && s.width < 32).collect();
        Some(Self { draft, ends: [from, to], outputs })
    }

    pub fn is_fifo(&self) -> bool {
        self.ends[0].is("push") && self.ends[1].is("pull")
            || self.draft.survey.elaborated.top.to_lowercase().contains("fifo")
    }

    /// Most resets in hostile traffic find a FIFO far from full. With a slow reader they do not.
    pub fn reset_test(&self) -> Option<Table> {
        (self.is_fifo() && !self.draft.resets.is_empty()).then(|| {
            Table::new(&["test", "resets_when_full"])
                .with("like", "resets")
                .with_all("pace", vec![(self.ends[1].name.clone(), SLOW_PACE.into())])
        })
    }

    /// Hostile traffic comes to rest almost only when a buffer is full or empty. This rests at
    /// every level between, which outputs that lag need in order to be seen there.
    pub fn slow_test(&self) -> Table {
        let paces = self.ends.map(|link| (link.name.clone(), SLOW_PACE.into()));
        Table::new(&["test", SLOW_TEST]).with_all("pace", paces.into())
    }

    pub fn record(&self, env: &mut Env) -> Result<Rc<RefCell<Recorder>>> {
        let [from, to] = self.ends.map(|link| std::slice::from_ref(&link.name));
        let counter = Counter::new(env, from, to)?;
        let pins = self.outputs.iter().map(|signal| Ok((env.pin(&signal.name)?, History::new())));
        let (clocks, pins) = (counter.clocks.clone(), pins.collect::<Result<_>>()?);
        let recorder = Rc::new(RefCell::new(Recorder { counter, pins, is_running: false }));
        env.add_component(&clocks, recorder.clone());
        Ok(recorder)
    }

    /// The tables that hold the design to what the trial showed, and the outputs in them.
    pub fn tables(&self, recorder: &Recorder) -> (Vec<Table>, Vec<String>) {
        let histories = recorder.pins.iter().map(|(_, history)| history);
        let mut outputs = self.outputs.iter().zip(histories);
        let Some((room, history)) = outputs.next() else { return Default::default() };
        let (mut fits, mut tables, capacity) = (Vec::new(), Vec::new(), threshold(history));
        if let Some((items, rises, _)) = capacity {
            match self.nearest_depth(items) {
                Some((depth, 0)) => {
                    fits.push((*room, Fit { text: compare(rises, &depth), lag: SLOWEST }));
                }
                Some((depth, ..0)) => tables.push(Table::default().remark(format!(
                    "The design holds only {items} items, which is less than {depth}."
                ))),
                _ => {}
            }
        }
        let most = capacity.map(|(items, ..)| items);
        fits.extend(outputs.filter_map(|(s, history)| Some((*s, self.fit(s, history, most)?))));
        // The line joins the other outputs, with as little lag as they allow it.
        if let (Some((.., lag)), [(first, fit), rest @ ..]) = (capacity, &mut fits[..])
            && first == room
            && let Some(least) = rest.iter().map(|(_, fit)| fit.lag).min()
        {
            fit.lag = lag.max(least);
        }
        self.write(&fits, tables)
    }

    /// As [`Buffer::tables`], after a trial that failed and so showed nothing.
    pub fn tables_by_name(&self) -> (Vec<Table>, Vec<String>) {
        let levels = self.outputs.iter().filter_map(|&signal| Some((signal, self.level(signal)?)));
        self.write(&Vec::from_iter(levels), Vec::new())
    }

    fn write(&self, fits: &[(&Signal, Fit)], mut tables: Vec<Table>) -> (Vec<Table>, Vec<String>) {
        let (prompt, slow): (Vec<_>, Vec<_>) = fits.iter().partition(|(_, fit)| fit.lag == 0);
        for (name, fits) in [("status", prompt), ("settled", slow)] {
            let Some(lag) = fits.iter().map(|(_, fit)| fit.lag).max() else { continue };
            let names = Vec::from_iter(fits.iter().map(|(signal, _)| &*signal.name)).join(", ");
            let outputs = fits.iter().map(|(s, fit)| (s.name.clone(), Value::from(&*fit.text)));
            let table = Table::new(&["occupancy", name])
                .remark(format!("Assumed: the number of items held decides {names}."))
                .with("from", &*self.ends[0].name)
                .with("to", &*self.ends[1].name)
                .with_all("outputs", outputs.collect())
                .maybe("settle", (lag > 0).then_some((lag + MARGIN) as i64));
            tables.push(table);
        }
        tables.extend(fits.iter().any(|(_, fit)| fit.lag > 0).then(|| self.slow_test()));
        (tables, fits.iter().map(|(signal, _)| signal.name.clone()).collect())
    }

    /// How an output follows the items held, of which there is room for `capacity`.
    fn fit(&self, signal: &Signal, history: &History, capacity: Option<i64>) -> Option<Fit> {
        let was_full = capacity.is_some();
        let follows = |text: &str, value: &dyn Fn(i64, i64) -> i64| {
            let wrapped = |held, left| value(held, left) & bits::mask(signal.width) as i64;
            Some(Fit { text: text.to_owned(), lag: lag(history, wrapped)? })
        };
        if let Some(rises) = self.warning(signal) {
            return self.fit_warning(history, rises, signal.says(&["full"]), capacity);
        }
        if signal.width == 1 {
            let is_silent = history.keys().all(|&[.., value]| value == 0);
            if is_silent {
                return follows("0", &|_, _| 0).filter(|_| was_full && signal.says(ALARMS));
            }
            let beyond = || {
                let (items, rises, lag) = threshold(history)?;
                Some(Fit { text: compare(rises, &self.number(items)?), lag })
            };
            let exactly = || {
                let raised = history.iter().filter(|(key, _)| key[2] == 1);
                let (&[items, ..], &rest) = raised.max_by_key(|(_, rest)| **rest)?;
                let text = format!("held == {}", self.number(items).filter(|_| was_full)?);
                follows(&text, &|held, _| (held == items).into())
                    .filter(|fit| fit.lag + MARGIN <= rest)
            };
            let echo = follows("left", &|_, left| left).filter(|fit| fit.lag == 0);
            return echo.or_else(beyond).or_else(exactly);
        }
        let empty = history.iter().filter(|(key, _)| key[0] == 0).max_by_key(|e| e.1);
        // An output that is stuck would fit a count that stays behind by the whole capacity.
        let moves = |room: &i64| history.keys().any(|key| key[2] != *room);
        let Some(room) = empty.map(|(key, _)| key[2]).filter(moves) else {
            return self.level(signal);
        };
        let behind = |ahead: i64| {
            follows(&format!("held > {ahead} ? held - {ahead} : 0"), &|held, _| {
                (held - ahead).max(0)
            })
        };
        follows("held", &|held, _| held)
            .or_else(|| follows(&format!("{} - held", self.number(room)?), &|held, _| room - held))
            .or_else(|| (1..=4).find_map(behind))
            .or_else(|| self.level(signal))
    }

    /// With `keep`, a design may count bytes.
    fn counts_items(&self) -> bool {
        self.ends[0].shape().iter().all(|field| field.0 != "keep")
    }

    /// An output that is plainly a FIFO's level must count its items, whatever a trial shows.
    fn level(&self, signal: &Signal) -> Option<Fit> {
        // `wlevel` is a level, but `wcount` may count writes.
        let sides: &[&str] = if signal.says(&["level", "lvl"]) { &["w", "r"] } else { &[] };
        let others = without(&without(&signal.words, LEVELS), sides);
        let is_level = signal.width > 1
            && signal.says(LEVELS)
            && without(&others, &["fifo", "data"]).is_empty();
        (is_level && self.is_fifo() && self.counts_items())
            .then(|| Fit { text: "held".into(), lag: SLOWEST })
    }

    /// For an "almost full" or "almost empty" flag whose threshold no tied input may set, or a
    /// second `full` or `empty`: whether it rises as items come.
    fn warning(&self, signal: &Signal) -> Option<bool> {
        let is_plain = without(&signal.words, &["full", "empty", "w", "r", "n", "fifo"]).is_empty();
        let is_named = (is_plain && self.is_fifo() || signal.says(&["almost", "nearly"]))
            && signal.says(&["full", "empty"]);
        let has_setting = self.draft.rest.iter().any(|other| other.is_input && other.width > 1);
        (is_named && signal.width == 1 && !has_setting && self.counts_items())
            .then(|| signal.says(&["full"]) != signal.is_negated())
    }

    /// Such a flag must change at one count, in the right direction. If the trial shows that it
    /// does not, it is held to the count that fits best, and the run fails.
    fn fit_warning(
        &self,
        history: &History,
        rises: bool,
        is_for_full: bool,
        capacity: Option<i64>,
    ) -> Option<Fit> {
        let fit = |items: i64, lag| {
            let number = self.number(items).unwrap_or_else(|| items.to_string());
            Fit { text: compare(rises, &number), lag }
        };
        if let Some((items, _, lag)) = threshold(history).filter(|found| found.1 == rises) {
            return Some(fit(items, lag));
        }
        let is_upper = |key: &[i64; 3]| (key[2] == 1) == rises;
        let settled = || history.iter().filter(|(_, rest)| **rest > SLOWEST).map(|(key, _)| key);
        let lowest_upper = settled().find(|key| is_upper(key)).map(|key| key[0]);
        let highest_lower = settled().rfind(|key| !is_upper(key)).map(|key| key[0]);
        let is_roomy = capacity.is_none_or(|items| items >= ROOMY);
        let is_wrong = lowest_upper.zip(highest_lower).is_some_and(|(upper, lower)| upper <= lower)
            || (is_roomy || !is_for_full) && lowest_upper == Some(0)
            || (is_roomy || is_for_full) && capacity.is_some() && highest_lower >= capacity;
        if !is_wrong {
            return None;
        }
        let misfit = |items: &i64| -> u64 {
            let wrong = history.iter().filter(|(key, _)| (key[0] >= *items) != is_upper(key));
            wrong.map(|(_, rest)| 1 + rest.min(&SLOWEST)).sum()
        };
        // The best count is at a change of the flag, or at either end.
        let top = capacity.or(history.keys().last().map(|key| key[0]))?.max(1);
        let changes = history.keys().zip(history.keys().skip(1)).filter(|(a, b)| a[2] != b[2]);
        let counts = changes.map(|(_, key)| key[0].clamp(1, top)).chain([1, top]);
        Some(fit(counts.min_by_key(misfit)?, SLOWEST))
    }

    /// A number of items as an expression that stays right when parameters change.
    fn number(&self, items: i64) -> Option<String> {
        match self.nearest_depth(items) {
            _ if items == 1 => Some(items.to_string()),
            Some((depth, 0)) => Some(depth),
            _ if items == 2 || self.draft.parameters().next().is_none() => Some(items.to_string()),
            Some((depth, more @ 1..)) => Some(format!("{depth} + {more}")),
            Some((depth, less)) => Some(format!("{depth} - {}", -less)),
            None => None,
        }
    }

    /// The parameter that gives a depth near `items`, and how far `items` is above it.
    fn nearest_depth(&self, items: i64) -> Option<(String, i64)> {
        const BITS: &[&str] = &["aw", "addr", "asize", "lg", "log", "depth_w", "abits", "ptr"];
        const DEPTHS: &[&str] =
            &["depth", "els", "entries", "slots", "capacity", "thresh", "almost", "level"];
        let depths = self.draft.parameters().filter_map(|(name, value)| {
            let has = |list: &[&str]| list.iter().any(|part| name.to_lowercase().contains(part));
            match value {
                ..32 if has(BITS) => Some((format!("(1 << {name})"), items - (1 << value))),
                _ => has(DEPTHS).then(|| (name.to_owned(), items - value as i64)),
            }
        });
        depths.filter(|(_, above)| (-2..=4).contains(above)).min_by_key(|(_, above)| above.abs())
    }
}

fn compare(rises: bool, threshold: &str) -> String {
    format!("held {} {threshold}", if rises { ">=" } else { "<" })
}

/// The cycles of rest after which an output always had `value`, unless they are too many.
fn lag(history: &History, value: impl Fn(i64, i64) -> i64) -> Option<u64> {
    let wrong = history.iter().filter(|&(&[held, left, seen], _)| value(held, left) != seen);
    Some(wrong.map(|(_, rest)| rest + 1).max().unwrap_or(0)).filter(|&lag| lag <= SLOWEST)
}

/// The count at which a flag changes, whether it rises there, and its lag. The trial must have
/// shown the flag on both sides of that count.
fn threshold(history: &History) -> Option<(i64, bool, u64)> {
    let settled = || history.iter().filter(|(_, rest)| **rest > SLOWEST).map(|(key, _)| key);
    let &[.., when_empty] = settled().next()?;
    let above = settled().find(|key| key[2] != when_empty)?[0];
    let below = settled().rfind(|key| key[2] == when_empty)?[0];
    let near_either_end =
        (below + 1..=above).filter(|items| (items - below).min(above - items) < 16);
    let fits = near_either_end.filter_map(|items| {
        let lag = lag(history, |held, _| i64::from(held >= items) ^ when_empty)?;
        let was_seen =
            |held| history.range([held, 0, 0]..[held + 1, 0, 0]).any(|(_, rest)| *rest >= lag);
        (was_seen(items - 1) && was_seen(items)).then_some((items, when_empty == 0, lag))
    });
    fits.min_by_key(|&(.., lag)| lag)
}
