//! Finds the clocks and resets, and the clock that other signals belong to.

use super::signal::{Signal, base_name, take};
use super::words::{any_of, likeness, split, without};

const CLOCK_WORDS: &[&str] = &["clk", "clock", "ck", "clks", "clocks"];
/// Words that make a name with `clk` in it something other than a clock.
const NOT_CLOCKS: &[&str] = &[
    "en", "ena", "enable", "ce", "sel", "div", "gate", "cnt", "count", "req", "ack", "ok",
    "locked", "valid", "pol",
];
const NOT_RESETS: &[&str] =
    &["done", "busy", "val", "value", "valid", "ack", "en", "addr", "vec", "vector", "mode"];
const FLUSHES: &[&str] = &["flush", "clear", "clr", "sclr"];
/// What a reset may be called in a design that has none by the usual names.
const RARE_RESETS: &[&str] = &["clr", "clear", "aclr", "sclr", "clrn", "res", "por", "init"];

#[derive(Clone)]
pub(super) struct Reset {
    pub signal: Signal,
    pub active_low: bool,
    /// What the polarity rests on.
    pub evidence: &'static str,
    /// Whether it only empties the design.
    pub is_flush: bool,
}

/// Takes the inputs that clock registers, and those that are named as clocks.
pub(super) fn clocks(pool: &mut Vec<Signal>) -> Vec<Signal> {
    take(pool, |signal| {
        let is_named = signal.says(CLOCK_WORDS) && !signal.says(NOT_CLOCKS) && signal.width == 1;
        let is_clock = signal.usage.is_clock || is_named && !signal.usage.is_asynchronous_reset;
        signal.is_input && is_clock && reset_word(&signal.name).is_none()
    })
}

/// Takes the inputs that reset registers asynchronously, and those that are named as resets.
pub(super) fn resets(pool: &mut Vec<Signal>) -> Vec<Reset> {
    let is_reset = |signal: &Signal| {
        let is_named = reset_word(&signal.name).is_some() && !signal.says(NOT_RESETS);
        let is_lines = signal.width == 1 || signal.usage.resets != [0, 0];
        signal.is_input && (signal.usage.is_asynchronous_reset || is_named && is_lines)
    };
    take(pool, is_reset).into_iter().map(Reset::new).collect()
}

/// For a design that has no reset by the usual signs: the input that clears the most registers.
pub(super) fn unusual_reset(pool: &mut Vec<Signal>) -> Option<Reset> {
    let cleared = |signal: &Signal| signal.usage.resets[0].max(signal.usage.resets[1]);
    let score = |signal: &Signal| cleared(signal) + 2 * u32::from(signal.says(RARE_RESETS));
    let inputs = pool.iter().enumerate().filter(|(_, s)| s.is_input && s.width == 1);
    let (at, _) = inputs.filter(|(_, s)| score(s) >= 2).max_by_key(|(_, s)| score(s))?;
    Some(Reset::new(pool.remove(at)))
}

impl Reset {
    /// The flush that `signal` is, if it is named as one.
    pub fn flush(signal: &Signal) -> Option<Self> {
        let is_named = signal.says(FLUSHES)
            && without(&without(&signal.words, FLUSHES), &["n", "fifo", "sync"]).is_empty();
        (is_named && signal.is_input && signal.width == 1).then(|| Self {
            signal: signal.clone(),
            active_low: signal.is_negated(),
            evidence: "by its name",
            is_flush: true,
        })
    }

    /// A name that says active low is believed over the netlist: a design that contradicts its own
    /// port is wrong, and the bench should show that.
    fn new(signal: Signal) -> Self {
        let (front, back) = reset_word(&signal.name).unwrap_or_default();
        let says_low = signal.is_negated() || back.starts_with('n') || front.starts_with('n');
        let hints_low = matches!(&*back, "b" | "x" | "l")
            || signal.words.last().is_some_and(|word| matches!(&**word, "b" | "x" | "l"));
        let [low, high] = signal.usage.resets;
        let (active_low, evidence) = match (says_low, low.cmp(&high)) {
            (true, std::cmp::Ordering::Less) => (true, "by its name, though the RTL says high"),
            (_, std::cmp::Ordering::Equal) => (says_low || hints_low, "by its name"),
            _ => (low > high, "as the RTL uses it"),
        };
        Self { signal, active_low, evidence, is_flush: false }
    }
}

/// What is glued before and after `rst` or `reset` in a name that has such a word.
fn reset_word(name: &str) -> Option<(String, String)> {
    split(name).iter().find_map(|word| {
        let (front, back) = word.split_once("reset").or_else(|| word.split_once("rst"))?;
        let is_other_word = ["bu", "fi", "wo"].iter().any(|start| front.ends_with(start));
        let is_ending = matches!(back, "" | "n" | "b" | "x" | "l" | "i" | "ni" | "in");
        (is_ending && !is_other_word).then(|| (front.to_owned(), back.to_owned()))
    })
}

/// The clock of `signals`: the one that most of their registers use, or else the one whose name
/// is most like theirs.
pub(super) fn clock_of<'a>(signals: &[&Signal], clocks: &'a [Signal]) -> Option<&'a Signal> {
    let score = |clock: &&Signal| {
        let uses = |signal: &&&Signal| signal.usage.clocked_by.contains(base_name(&clock.name));
        let words = without(&clock.words, CLOCK_WORDS);
        let marks = split(&clock.name);
        let alike = signals.iter().map(|signal| {
            let shares = |mark| any_of(&marks, &[mark]) && any_of(&split(&signal.name), &[mark]);
            2 * likeness(&words, &signal.words) + i32::from(shares("in") || shares("out"))
        });
        (signals.iter().filter(uses).count(), alike.sum::<i32>())
    };
    // Of equals, the first declared wins.
    clocks.iter().rev().max_by_key(score)
}
