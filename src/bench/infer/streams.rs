//! Guesses what a design does with the items of its streams.

use toml::Value;

use super::draft::{Draft, Readings};
use super::fields::SELECTS;
use super::link::{Link, Protocol};
use super::signal::Signal;
use super::table::Table;
use crate::amba::Bus;

/// Fields that say where an item goes.
pub(super) const ROUTES: &[&str] =
    &["dest", "sel", "select", "dst", "destination", "port", "route"];
/// Fields that a design may drop without having computed with them.
const SIDEBAND: &[&str] =
    &["last", "first", "sop", "eop", "sof", "eof", "keep", "strb", "id", "user", "tag"];
/// In the name of a module that changes the width of a stream.
const RESIZERS: &[&str] =
    &["width", "conv", "pack", "siz", "gear", "adapt", "serial", "piso", "sipo"];

pub(super) fn checks(draft: &Draft) -> Vec<Readings> {
    let streams: Vec<&Link> = draft.links.iter().filter(|link| link.is_stream()).collect();
    let (ins, outs): (Vec<&Link>, Vec<&Link>) = streams.iter().partition(|link| link.inward);
    let alike = |links: &[&Link]| links.iter().all(|link| link.shape() == links[0].shape());
    let mut groups: Vec<(Vec<&Link>, Vec<&Link>)> = Vec::new();
    if ins.is_empty() || outs.is_empty() || streams.len() < draft.links.len() {
        // Requests on another port may change anything.
    } else if alike(&ins) && alike(&outs) {
        groups.push((ins, outs));
    } else {
        for &from in &ins {
            let twins =
                |links: &[&Link]| links.iter().filter(|l| l.shape() == from.shape()).count();
            let is_only = twins(&ins) == 1 && twins(&outs) == 1;
            let is_exit =
                |to: &&&Link| to.stem == from.stem || is_only && to.shape() == from.shape();
            groups.extend(outs.iter().find(is_exit).map(|&to| (vec![from], vec![to])));
        }
    }
    let (mut checks, mut unchecked, is_lone) = (Vec::new(), streams, groups.len() == 1);
    for (from, to) in groups {
        let name = if is_lone { "data" } else { &from[0].name };
        if let Some(readings) = (Flow { draft, name, from: &from, to: &to }).readings() {
            unchecked.retain(|link| from.iter().chain(&to).all(|used| used.name != link.name));
            checks.push(readings);
        }
    }
    if !unchecked.is_empty() {
        checks.push(vec![vec![protocol_only(&unchecked)]]);
    }
    checks
}

/// A multiplexer whose select is tied to 0 serves only its first input.
pub(super) fn keep_selected(links: &mut Vec<Link>, pool: &mut Vec<Signal>) {
    let select = pool.iter().find(|signal| signal.is_input && signal.says(SELECTS));
    let entries: u32 = links.iter().filter(|link| link.inward).map(|link| link.count).sum();
    let exits: u32 = links.iter().filter(|link| !link.inward).map(|link| link.count).sum();
    let is_multiplexer = entries > 1 && exits == 1 && links.iter().all(Link::is_stream);
    let Some(select) = select.filter(|_| is_multiplexer) else { return };
    links[0].only_first = true;
    links[0].remarks.push(format!("Only the first input is used, as `{}` is tied.", select.name));
    for unused in links.extract_if(1.., |link| link.inward) {
        pool.extend(unused.wires().map(|wire| wire.signal.clone()));
    }
}

fn protocol_only(links: &[&Link]) -> Table {
    Table::default().remark(format!(
        "The data of {} is unchecked: only the protocol is. To check it, add a [scoreboard.NAME] \
         with `from`, `to` and `expect`.",
        listed(links)
    ))
}

fn listed(links: &[&Link]) -> String {
    Vec::from_iter(links.iter().map(|link| format!("`{}`", link.name))).join(", ")
}

/// Some inputs that are all alike, and the outputs that their items are taken to leave by.
struct Flow<'a> {
    draft: &'a Draft<'a>,
    name: &'a str,
    from: &'a [&'a Link],
    to: &'a [&'a Link],
}

impl Flow<'_> {
    /// `None` if the function cannot be guessed.
    fn readings(&self) -> Option<Readings> {
        let (ins, outs) = (self.from[0].shape(), self.to[0].shape());
        let width = |shape: &[(&str, u32)]| shape.iter().find(|f| f.0 == "data").map(|f| f.1);
        if let Some((a, b)) = width(&ins).zip(width(&outs)).filter(|(a, b)| a != b) {
            return self.resized(a.min(b), a.max(b));
        }
        let is_spent = |(name, _): &&(&str, u32)| {
            outs.iter().all(|out| out.0 != *name)
                && !SIDEBAND.contains(name)
                && !ROUTES.contains(name)
        };
        let mut ignored: Vec<_> = outs.iter().filter(|out| !ins.contains(out)).collect();
        let spent: Vec<_> = ins.iter().filter(is_spent).collect();
        match (&ignored[..], &spent[..]) {
            // The one field has another name on the way out.
            ([out], [one]) if out.1 == one.1 && ins.len() == outs.len() => ignored.clear(),
            (_, []) => {}
            // Operands go in, so `data` is a result.
            _ => ignored.extend(outs.iter().filter(|out| out.0 == "data" && ins.contains(out))),
        }
        // Items that carry nothing can still be counted, unless several inputs may be joined.
        let is_single = self.from.len() == 1 && self.from[0].count == 1;
        if ignored.len() == outs.len() && !(ins.is_empty() && outs.is_empty() && is_single) {
            return None;
        }
        let ignored: Vec<&str> = ignored.iter().map(|field| field.0).collect();
        Some(self.tables("unchanged and in order", &ignored).into_iter().map(|t| vec![t]).collect())
    }

    /// Most designs that regroup the bytes of AXI4-Stream take no holes in a frame.
    fn resized(&self, narrow: u32, wide: u32) -> Option<Readings> {
        let top = self.draft.survey.elaborated.top.to_lowercase();
        let is_named = RESIZERS.iter().any(|word| top.contains(word));
        let (ins, outs) = (self.from[0].shape(), self.to[0].shape());
        let is_regrouped = |field: &(&str, u32)| match field.0 {
            "data" | "keep" => true,
            "last" | "id" | "dest" => ins.contains(field),
            _ => false,
        };
        let ignored: Vec<_> = outs.iter().filter(|f| !is_regrouped(f)).map(|f| f.0).collect();
        let mut readings: Readings = Vec::new();
        for (order, big_endian) in [("lowest", None), ("highest", Some(true))] {
            let how = format!("in order, regrouped with the {order} bits first");
            let tables = self.tables(&how, &ignored).into_iter();
            readings.extend(tables.map(|table| vec![table.maybe("big_endian", big_endian)]));
        }
        if self.from[0].protocol == Protocol::Amba(Bus::AxiStream) {
            let packed = self.from.iter().map(|link| {
                Table::new(&["amba", &link.name])
                    .remark(format!(
                        "Assumed from a trial: frames on `{}` may have no holes.",
                        link.name
                    ))
                    .with_all("frames", vec![("sparse".into(), false.into())])
            });
            let with_limits =
                |reading: &Vec<Table>| reading.iter().cloned().chain(packed.clone()).collect();
            readings.extend(readings.iter().map(with_limits).collect::<Readings>());
        }
        let can_wait = !self.from[0].is("valid_only");
        if !(is_named || can_wait && wide.is_multiple_of(narrow)) {
            readings.push(vec![protocol_only(&[self.from, self.to].concat())]);
        }
        Some(readings)
    }

    /// One scoreboard for each way in which items may be routed.
    fn tables(&self, how: &str, ignored: &[&str]) -> Vec<Table> {
        let names = |links: &[&Link]| match links {
            [only] => Value::from(&*only.name),
            _ => Value::from(Vec::from_iter(links.iter().map(|link| &*link.name))),
        };
        let table = |route: Option<String>| {
            let (from, to) = (listed(self.from), listed(self.to));
            let way = match route.as_deref() {
                None => format!("by {to}"),
                Some("all") => format!("by all of {to}"),
                Some("any") => format!("by any one of {to}"),
                Some(route) => format!("by the one of {to} that `{route}` selects"),
            };
            let mut table = Table::new(&["scoreboard", self.name])
                .remark(format!("Assumed: what enters by {from} leaves {way}, {how}."));
            if !ignored.is_empty() {
                table =
                    table.remark(format!("These fields are unchecked: {}.", ignored.join(", ")));
            }
            table
                .with("from", names(self.from))
                .with("to", names(self.to))
                .maybe("route", route)
                .maybe("ignore", (!ignored.is_empty()).then(|| ignored.to_vec()))
                .with("assumed", true)
        };
        self.routes().into_iter().map(table).collect()
    }

    /// Where a field says where an item goes, "anywhere" is no reading: it would hide a misrouting.
    /// Nor is any other that ignores the field, unless the design passes the field on.
    fn routes(&self) -> Vec<Option<String>> {
        let count = |links: &[&Link]| links.iter().map(|link| link.count).sum::<u32>();
        let (entries, exits) = (count(self.from), count(self.to));
        let bits = exits.next_power_of_two().trailing_zeros();
        let shape = self.from[0].shape();
        let selector = shape.iter().find(|(name, width)| ROUTES.contains(name) && *width >= bits);
        let mut routes = match selector {
            _ if exits == 1 => return vec![None],
            Some((name, width)) if *width == bits => vec![name.to_string()],
            Some((name, width)) => vec![
                name.to_string(),
                format!("{name} >> {}", width - bits),
                format!("{name} % {}", 1 << bits),
            ],
            None => Vec::new(),
        };
        let passes_on = |name| self.to[0].shape().iter().any(|field| field.0 == name);
        if selector.is_none_or(|field| passes_on(field.0)) {
            routes.extend((entries == exits).then(|| "source".to_owned()));
            routes.push("all".into());
        }
        routes.extend(selector.is_none().then(|| "any".to_owned()));
        routes.into_iter().map(Some).collect()
    }
}
