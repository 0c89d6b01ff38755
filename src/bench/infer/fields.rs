//! Decides which of the remaining signals travel with which handshake.
//!
//! A doubtful signal is left out: a setting that is driven at random, or a status that is held to
//! the rules of data, would fail a correct design.

use std::collections::BTreeMap;

use pinwright_build::Survey;

use super::link::{Link, Protocol, Wire};
use super::signal::{Signal, take};
use super::words::{any_of, covers, likeness, split, without};

/// Words for the main payload, which all become the field `data`.
const DATA: &[&str] = &[
    "data", "d", "dat", "q", "di", "do", "payload", "bits", "word", "byte", "item", "msg", "pkt",
    "packet", "flit", "value", "val",
];
const SIDEBAND: &[&str] = &[
    "last", "first", "sop", "eop", "sof", "eof", "keep", "strb", "id", "tag", "dest", "user",
    "addr", "adr", "address",
];
pub(super) const SELECTS: &[&str] = &["sel", "select"];
const SETTINGS: &[&str] = &[
    "flush",
    "clr",
    "clear",
    "test",
    "testmode",
    "scan",
    "dft",
    "cfg",
    "config",
    "ctrl",
    "en",
    "enable",
    "ce",
    "cke",
    "pause",
    "bypass",
    "thresh",
    "threshold",
    "sleep",
    "abort",
    "ready",
];
const STATUS: &[&str] = &[
    "count",
    "cnt",
    "level",
    "lvl",
    "fill",
    "depth",
    "usage",
    "used",
    "usedw",
    "occupancy",
    "space",
    "free",
    "almost",
    "full",
    "empty",
    "busy",
    "idle",
    "err",
    "error",
    "overflow",
    "underflow",
    "status",
    "state",
    "dbg",
    "debug",
    "irq",
    "valid",
    "vld",
    "ready",
    "ack",
    "ptr",
];
/// Names that `pins` keeps for handshake lines.
const RESERVED: &[&str] = &[
    "valid",
    "ready",
    "request",
    "req",
    "acknowledge",
    "ack",
    "enable",
    "full",
    "empty",
    "credit",
    "clock_enable",
];

/// How sure it is that a signal is a field of a link.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It only goes the same way.
    Direction,
    /// A signal of the same name and width goes the other way.
    Twin,
    /// Its name is one that fields have.
    Payload,
    /// Its name has the link's.
    Stem,
}

/// Gives the bare handshakes their fields. One that gets none and is the less likely for it, as
/// `pause_req` with `pause_ack` is, goes back into the pool.
pub(super) fn assign(links: &mut Vec<Link>, pool: &mut Vec<Signal>) {
    let claims: Vec<_> = pool.iter().filter_map(|signal| claim(signal, links, pool)).collect();
    let is_served = |link| {
        let mut sure =
            claims.iter().filter(|(at, evidence, _)| *at == link && *evidence >= Evidence::Payload);
        sure.any(|(.., signal)| !signal.says(SIDEBAND))
    };
    for (at, evidence, signal) in &claims {
        if *evidence > Evidence::Direction || !is_served(*at) {
            let key = key(signal, &links[*at]);
            links[*at].fields.push(Wire::new(key, signal.clone()));
            take(pool, |other| other == signal);
        }
    }
    let carries_data = |link: &Link| !link.fields.is_empty();
    if links.iter().any(carries_data) {
        let is_idle = |link: &mut Link| {
            !carries_data(link)
                && (link.is("four_phase") || link.is("valid_only") && !link.stem.is_empty())
        };
        pool.extend(links.extract_if(.., is_idle).flat_map(|link| link.lines).map(|l| l.signal));
    }
}

/// The link that `signal` most likely belongs to.
fn claim(signal: &Signal, links: &[Link], pool: &[Signal]) -> Option<(usize, Evidence, Signal)> {
    let open = links
        .iter()
        .enumerate()
        .filter(|(_, link)| matches!(link.protocol, Protocol::Bare(_)) && link.part.is_none());
    let ranked = open.filter_map(|(at, link)| {
        let spelling = likeness(&split(&signal.name), &split(&link.lines[0].signal.name));
        let fit = likeness(&signal.words, &link.stem);
        Some(((evidence(signal, link, links, pool)?, fit, spelling), at))
    });
    ranked.rev().max_by_key(|(rank, _)| *rank).map(|(rank, at)| (at, rank.0, signal.clone()))
}

fn evidence(signal: &Signal, link: &Link, links: &[Link], pool: &[Signal]) -> Option<Evidence> {
    let own = |signal: &Signal, link: &Link| without(&strip(signal, link), &["w", "r"]);
    let is_twin = |other: &Signal| {
        let mut back = links.iter().filter(|back| back.inward != link.inward);
        other.is_input != signal.is_input
            && back.any(|back| {
                other.width * link.count == signal.width * back.count
                    && own(other, back) == own(signal, link)
            })
    };
    let has_twin = pool.iter().any(is_twin);
    let rest = strip(signal, link);
    let is_in = |list: &[&str]| rest.iter().any(|word| list.contains(&word.as_str()));
    if signal.is_input != link.inward
        || signal.is_input && !signal.width.is_multiple_of(link.count)
        || is_in(if signal.is_input { SETTINGS } else { STATUS }) && !has_twin
    {
        return None;
    }
    let stem = without(&link.stem, &["w", "r", "d", "data"]);
    // In `in_valid` and `in_tag` the mark is the interface's name; in `i_valid` it is not.
    let lead = |name: &str| split(name).into_iter().next().filter(|word| word.len() > 1);
    let same_lead = lead(&signal.name).is_some_and(|l| Some(l) == lead(&link.lines[0].signal.name));
    let has_name = if link.stem.is_empty() { same_lead } else { covers(&signal.words, &link.stem) };
    let exits: u32 = links.iter().filter(|link| !link.inward).map(|link| link.count).sum();
    let is_route = signal.is_input && exits > 1 && is_in(SELECTS);
    let is_payload = is_route || is_in(DATA) || is_in(SIDEBAND) || signal.words.is_empty();
    let is_plain =
        without(&rest, &[DATA, SIDEBAND, SELECTS].concat()).iter().all(|word| word.len() == 1);
    match () {
        () if has_name => Some(Evidence::Stem),
        () if is_payload && (is_plain || stem.is_empty()) => Some(Evidence::Payload),
        () if !stem.is_empty() => None,
        () if has_twin => Some(Evidence::Twin),
        () => Some(Evidence::Direction),
    }
}

/// The words of a signal's name that are not its link's.
fn strip(signal: &Signal, link: &Link) -> Vec<String> {
    signal.words.iter().filter(|word| !link.stem.contains(word)).cloned().collect()
}

/// The field's name, which is the same on the way in and on the way out.
fn key(signal: &Signal, link: &Link) -> String {
    let words = without(&strip(signal, link), &["w", "r", "fifo"]);
    let is_free = |key: &String| {
        !RESERVED.contains(&key.as_str())
            && !key.starts_with(char::is_numeric)
            && link.fields.iter().all(|field| field.key != *key)
    };
    let short = match without(&words, DATA).is_empty() {
        true => "data".to_owned(),
        false => words.join("_"),
    };
    let names = [short, split(&signal.name).join("_")].into_iter();
    names.chain((0..).map(|n| format!("field{n}"))).find(is_free).unwrap_or_default()
}

/// Takes out the fields that a parameter turns off, as `ID_ENABLE = 0` or `USER_WIDTH = 0` does.
pub(super) fn drop_disabled(link: &mut Link, parameters: &BTreeMap<String, String>) {
    const SWITCHES: &[&str] = &["enable", "enabled", "en", "has", "use", "opt", "support", "width"];
    let zeros = parameters.iter().filter(|(_, value)| *value == "0").map(|(name, _)| name);
    let names = link.shape().into_iter().map(|field| field.0.to_owned()).collect::<Vec<_>>();
    let (mut names, mut reasons) = (names.into_iter(), Vec::new());
    link.fields.retain(|field| {
        let name = names.next().unwrap_or_default();
        let spellings = [&*name, &field.key];
        let reason = zeros.clone().find(|parameter| {
            let words = split(parameter);
            let rest = without(&without(&words, SWITCHES), &spellings);
            any_of(&words, SWITCHES)
                && any_of(&words, &spellings)
                && covers(&link.stem, &without(&rest, &["c", "p"]))
        });
        reasons.extend(reason.map(String::as_str));
        reason.is_none()
    });
    if !reasons.is_empty() {
        let (name, reasons) = (&link.name, reasons.join(", "));
        link.remarks
            .push(format!("`{name}` leaves out the signals that 0 turns off in {reasons}."));
    }
}

/// Where the outputs of a fork share their data, gives each bit of the handshake a link of its own.
pub(super) fn part_shared(links: &mut Vec<Link>, pool: &mut Vec<Signal>, survey: &Survey) {
    let entries = links.iter().filter(|link| link.inward && link.count == 1);
    let entering: Vec<Wire> = entries.flat_map(|link| link.fields.clone()).collect();
    let is_shared = |field: &Wire| {
        entering.iter().any(|twin| twin.key == field.key && twin.signal.width == field.signal.width)
    };
    let is_fork = |link: &mut Link| {
        link.count > 1
            && !link.inward
            && !link.fields.is_empty()
            && link.fields.iter().all(is_shared)
    };
    for fork in Vec::from_iter(links.extract_if(.., is_fork)) {
        links.extend((0..fork.count as usize).map(|index| {
            let mut link = Link { count: 1, ..fork.clone() };
            link.stem.push(index.to_string());
            for Wire { signal, .. } in &mut link.lines {
                signal.name = signal.bits(survey).get(index).unwrap_or(&signal.name).clone();
            }
            link
        }));
    }
    for Link { fields, count, .. } in links {
        let misfits = fields.extract_if(.., |field| !field.signal.width.is_multiple_of(*count));
        pool.extend(misfits.map(|field| field.signal));
    }
}
