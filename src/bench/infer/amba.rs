//! Recognises AXI4, AXI4-Lite, AXI4-Stream and APB by the names of their signals.

use indexmap::IndexMap;

use super::link::{Link, Protocol, Wire};
use super::signal::{Signal, take};
use super::words::{MARKS, split};
use crate::amba::{Bus, BusSignal};

/// Other names that designs give to signals.
const ALIASES: [(&str, &str); 3] =
    [("pwstrb", "pstrb"), ("pselx", "psel"), ("pslverror", "pslverr")];
/// What the two structs that make up one port are called.
const HALVES: &[&str] = &["req", "rsp", "resp", "request", "response", "mosi", "miso"];
/// A port with none of these is AXI4-Lite.
const BEYOND_LITE: &[&str] = &["id", "len", "size", "burst", "last"];

/// Takes every AMBA port.
pub(super) fn links(pool: &mut Vec<Signal>) -> Vec<Link> {
    let mut links = Vec::new();
    for bus in [Bus::Axi4, Bus::Apb, Bus::AxiStream] {
        let mut groups = IndexMap::<(Vec<String>, bool), Vec<(&BusSignal, Signal)>>::new();
        for signal in &*pool {
            let Some((known, stem)) = recognise(bus, &signal.name) else { continue };
            let group = groups.entry((stem, signal.is_input == known.from_manager)).or_default();
            if group.iter().all(|(other, _)| *other != known) {
                group.push((known, signal.clone()));
            }
        }
        for ((stem, inward), group) in groups {
            let Some(link) = link(bus, stem, inward, group) else { continue };
            take(pool, |signal| link.wires().any(|wire| wire.signal.name == signal.name));
            links.push(link);
        }
    }
    links
}

/// The signal of `bus` that ends last in `name`, and the other words of that name. One word comes
/// before two, so `a_wvalid` is the WVALID of port `a`.
fn recognise(bus: Bus, name: &str) -> Option<(&'static BusSignal, Vec<String>)> {
    let words = split(name);
    let spans = (1..=words.len()).rev().flat_map(|end| [end - 1..end, end.saturating_sub(2)..end]);
    spans.into_iter().find_map(|span| {
        let text = words[span.clone()].concat();
        let text = ALIASES.iter().find(|alias| alias.0 == text).map_or(&*text, |alias| alias.1);
        let known = bus.signals().iter().find(|known| known.name == text)?;
        let is_filler = |word: &str| MARKS.contains(&word) || HALVES.contains(&word);
        let others = words[..span.start].iter().chain(&words[span.end..]);
        Some((known, others.filter(|word| !is_filler(word)).cloned().collect()))
    })
}

/// The port that `group` makes, if it has all that the bus requires.
fn link(
    mut bus: Bus,
    stem: Vec<String>,
    inward: bool,
    mut group: Vec<(&BusSignal, Signal)>,
) -> Option<Link> {
    let has = |name: &str| group.iter().any(|(known, _)| known.name == name);
    let channels: &[&str] = match (bus, has("awvalid"), has("arvalid")) {
        (Bus::Axi4, true, true) => &["aw", "w", "b", "ar", "r"],
        (Bus::Axi4, true, false) => &["aw", "w", "b"],
        (Bus::Axi4, false, _) => &["ar", "r"],
        _ => &["p", "t"],
    };
    let mut required = bus.signals().iter().filter(|s| s.required && channels.contains(&s.channel));
    if !required.all(|signal| has(signal.name)) {
        return None;
    }
    if bus == Bus::Axi4 && group.iter().all(|(known, _)| !BEYOND_LITE.contains(&known.field())) {
        bus = Bus::Axi4Lite;
    }
    group.retain(|(known, _)| bus.signals().contains(known) && channels.contains(&known.channel));
    let (lines, fields): (Vec<_>, Vec<_>) = group
        .into_iter()
        .partition(|(known, _)| matches!(known.field(), "valid" | "ready" | "sel"));
    let wires = |list: Vec<(&BusSignal, Signal)>| -> Vec<Wire> {
        list.into_iter().map(|(known, signal)| Wire::new(known.name, signal)).collect()
    };
    let link = Link::new(Protocol::Amba(bus), inward, stem, wires(lines));
    let link = Link { fields: wires(fields), ..link };
    let divides = link.wires().all(|wire| wire.signal.width % link.count == 0);
    divides.then_some(link)
}
