//! Pairs up handshake lines by their names and directions.

use super::link::{Link, Protocol, Wire};
use super::signal::{Signal, take};
use super::words::{covers, likeness, split, without};

type Words = &'static [&'static str];

const VALID: Words = &["valid", "vld", "val", "v", "dv", "stb", "strobe", "avail", "dval"];
const SURELY_VALID: Words = &["valid", "vld", "dv", "dval"];
const READY: Words = &["ready", "rdy", "accept"];
const REQUEST: Words = &["req", "request"];
const ACKNOWLEDGE: Words = &["ack", "acknowledge"];
const GRANT: Words = &["gnt", "grant"];
const STALL: Words = &["stall", "wait", "waitrequest", "hold", "backpressure"];
const ENABLE: Words =
    &["en", "ena", "enb", "enable", "inc", "req", "request", "stb", "strobe", "e"];
const SIDES: Words = &["w", "r"];
/// Words that say nothing about which interface a line belongs to.
const FILLER: Words = &["n", "fifo", "flag", "is", "sig"];
/// A name with one of these words is no write or read enable.
const NOT_ENABLES: Words = &[
    "data", "d", "dat", "addr", "full", "empty", "ready", "rdy", "ack", "last", "err", "error",
    "busy", "count", "flush", "clear", "clr", "gnt", "valid", "vld",
];

/// One line of a handshake.
#[derive(Clone, Copy)]
struct Line {
    /// Its key in `pins`.
    key: &'static str,
    words: Words,
    /// Whether a high level means the opposite of `key`.
    inverted: bool,
}

const fn line(key: &'static str, words: Words) -> Line {
    Line { key, words, inverted: false }
}

const WRITE: Line = line("enable", &["w"]);
const READ: Line = line("enable", &["r"]);

/// Each handshake with the source's line and the sink's, the least doubtful first. `busy` may be a
/// mere status, so it goes with a `push`, which offers nothing while it is high.
const PAIRS: &[(&str, Line, Line)] = &[
    ("valid_ready", line("valid", VALID), line("ready", READY)),
    ("pull", line("valid", VALID), line("enable", &["yumi"])),
    ("push", WRITE, line("full", &["full"])),
    ("pull", line("empty", &["empty"]), READ),
    ("valid_ready", line("valid", REQUEST), line("ready", GRANT)),
    ("four_phase", line("request", REQUEST), line("acknowledge", ACKNOWLEDGE)),
    ("valid_ready", line("valid", REQUEST), line("ready", READY)),
    ("valid_ready", line("valid", VALID), Line { inverted: true, ..line("ready", STALL) }),
    ("valid_ready", line("valid", VALID), line("ready", &["ack", "gnt", "grant"])),
    ("credit", line("valid", VALID), line("credit", &["credit", "credits", "crd"])),
    ("push", line("enable", VALID), line("full", &["full"])),
    ("pull", line("empty", &["empty"]), line("enable", READY)),
    ("push", WRITE, line("ready", READY)),
    ("pull", line("valid", VALID), READ),
    ("push", line("enable", &["start", "go"]), line("ready", READY)),
    ("push", line("enable", &["start", "go", "valid", "vld"]), line("full", &["busy"])),
];

impl Line {
    /// If `signal` can be this line, the words that say which interface it belongs to.
    fn stem(&self, signal: &Signal) -> Option<Vec<String>> {
        let words = without(&signal.words, FILLER);
        if !signal.says(self.words) {
            None
        } else if SIDES.contains(&self.words[0]) {
            (!signal.says(NOT_ENABLES)).then(|| without(&words, ENABLE))
        } else {
            // In `req_ready`, `req` is the interface and not the line.
            let outranked = !self.words.contains(&"valid") && signal.says(SURELY_VALID)
                || !self.words.contains(&"ready") && signal.says(READY);
            (!outranked).then(|| without(&words, self.words))
        }
    }

    fn wire(&self, signal: &Signal) -> Wire {
        Wire {
            inverted: self.inverted != signal.is_negated(),
            ..Wire::new(self.key, signal.clone())
        }
    }
}

/// Takes the lines of every handshake. The links have no fields yet.
pub(super) fn links(pool: &mut Vec<Signal>) -> Vec<Link> {
    let mut links = Vec::new();
    for &(handshake, source, sink) in PAIRS {
        for (from, to, stem) in pairs(pool, source, sink) {
            if pool.contains(&from) && pool.contains(&to) {
                take(pool, |signal| *signal == from || *signal == to);
                let mut lines = vec![source.wire(&from), sink.wire(&to)];
                lines.sort_by_key(|line| line.key != "enable");
                links.push(Link::new(Protocol::Bare(handshake), from.is_input, stem, lines));
            }
        }
    }
    // The `rd_valid` of a FIFO reports on its read port.
    let has_pull = |inward| links.iter().any(|link| link.is("pull") && link.inward == inward);
    let has_start = links.iter().any(|link| link.lines[0].signal.says(&["start", "go"]));
    let lone = line("valid", if has_start { &["valid", "vld", "done"] } else { SURELY_VALID });
    let is_lone = |signal: &Signal| {
        let stem = lone.stem(signal).map(|stem| without(&stem, &["r", "d", "data"]));
        signal.width == 1 && stem.is_some_and(|stem| !stem.is_empty() || !has_pull(signal.is_input))
    };
    for signal in take(pool, is_lone) {
        let (stem, lines) = (lone.stem(&signal).unwrap_or_default(), vec![lone.wire(&signal)]);
        links.push(Link::new(Protocol::Bare("valid_only"), signal.is_input, stem, lines));
    }
    links
}

/// Every two signals that could be these lines of one interface, the likeliest first.
fn pairs(pool: &[Signal], source: Line, sink: Line) -> Vec<(Signal, Signal, Vec<String>)> {
    let candidates = |line: Line| -> Vec<_> {
        pool.iter().enumerate().filter_map(|(at, s)| Some((at, s, line.stem(s)?))).collect()
    };
    let (sources, sinks, mut found) = (candidates(source), candidates(sink), Vec::new());
    for (from_at, from, from_stem) in &sources {
        for (to_at, to, to_stem) in &sinks {
            let [a, b] = [from_stem, to_stem].map(|stem| without(stem, SIDES));
            let same_width = from.width == to.width || sink.key == "credit" && from.width == 1;
            let is_partial = to.says(&["almost", "prog"]) || from.says(&["almost", "prog"]);
            if from.is_input != to.is_input && same_width && (covers(&a, &b) || covers(&b, &a)) {
                let spelling = likeness(&split(&from.name), &split(&to.name));
                let rank = (
                    is_partial,
                    -likeness(from_stem, to_stem),
                    -spelling,
                    from_at.abs_diff(*to_at),
                );
                let stem = if source.key == "empty" { to_stem } else { from_stem };
                found.push((rank, ((*from).clone(), (*to).clone(), stem.clone())));
            }
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, pair)| pair).collect()
}
