//! Everything that inference has decided, and the tables that say it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pinwright_build::Survey;
use toml::Value;

use super::link::{self, Link, Protocol, Wire};
use super::signal::Signal;
use super::status::Buffer;
use super::table::Table;
use super::timing::{self, Reset};
use super::words::{any_of, split, without};
use super::{addressed, amba, fields, handshakes, memories, native, streams};
use crate::sim::Design;
use crate::vip::find_port;

/// The periods in nanoseconds of the first clocks. No two share a factor, so edges meet in every
/// phase.
const PERIODS: [u32; 8] = [10, 7, 13, 9, 11, 17, 19, 23];
/// An input with no other word in its name is held active.
const ENABLES: &[&str] = &["en", "ena", "enable", "ce", "cke", "clken", "clkena"];

/// The ways in which one part of a design may be meant, the likeliest first. Each is some tables.
pub(super) type Readings = Vec<Vec<Table>>;

#[derive(Clone)]
pub(super) struct Draft<'a> {
    design: &'a Design,
    pub survey: &'a Survey,
    pub clocks: Vec<Signal>,
    pub resets: Vec<Reset>,
    pub links: Vec<Link>,
    /// The signals that are part of nothing.
    pub rest: Vec<Signal>,
    /// Those of them that are tied to 1 because the design stands still without.
    pub raised: Vec<String>,
    /// The first reading of each is the one that is written.
    pub checks: Vec<Readings>,
}

impl<'a> Draft<'a> {
    pub fn new(design: &'a Design, survey: &'a Survey) -> Self {
        let mut rest = Signal::all(survey);
        let clocks = timing::clocks(&mut rest);
        let mut resets = timing::resets(&mut rest);
        let mut links = amba::links(&mut rest);
        links.extend(handshakes::links(&mut rest));
        native::ports(&mut links, &mut rest);
        fields::assign(&mut links, &mut rest);
        fields::part_shared(&mut links, &mut rest, survey);
        // A route counts outputs in this order.
        let numbers = |link: &Link| Vec::from_iter(link.stem.iter().flat_map(|w| w.parse::<u32>()));
        links.sort_by_key(|link| (!link.inward, numbers(link)));
        link::name_all(&mut links);
        streams::keep_selected(&mut links, &mut rest);
        for link in &mut links {
            fields::drop_disabled(link, &survey.elaborated.parameters);
        }
        if resets.is_empty() {
            resets.extend(timing::unusual_reset(&mut rest));
        }
        let (raised, checks) = Default::default();
        let mut draft = Self { design, survey, clocks, resets, links, rest, raised, checks };
        draft.checks =
            [streams::checks(&draft), addressed::checks(&draft), memories::checks(&draft)].concat();
        draft
    }

    /// Whether it has nothing but streams, and compares their data.
    pub fn checks_streams(&self) -> bool {
        let compares = |readings: &Readings| readings[0].iter().any(Table::is_filled);
        self.links.iter().all(Link::is_stream) && self.checks.iter().any(compares)
    }

    /// The parameters whose values are whole numbers.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, u64)> {
        let all = self.survey.elaborated.parameters.iter();
        all.filter_map(|(name, value)| Some((name.as_str(), value.parse().ok()?)))
    }

    pub fn tables(&self) -> Vec<Table> {
        let mut tables = vec![self.design_table()];
        tables.extend((0..self.clocks.len()).map(|at| self.clock_table(at)));
        tables.extend(self.resets.iter().map(|reset| self.reset_table(reset)));
        tables.extend(self.links.iter().map(|link| self.interface_table(link)));
        tables.extend(self.checks.iter().flat_map(|readings| readings[0].clone()));
        if self.links.is_empty() {
            tables.push(Table::default().remark(
                "No interface was found, so a run has nothing to check. Add an [interface.NAME] \
                 with its `bus`, `role` and `pins`.",
            ));
        }
        tables.extend(Buffer::of(self).and_then(|buffer| buffer.reset_test()));
        tables.push(self.tie_table());
        tables
    }

    /// One line for each clock, reset and interface.
    pub fn findings(&self) -> Vec<String> {
        let on = |signals: &[&Signal]| {
            self.clock_of(signals).map_or(String::new(), |c| format!(", on {c}"))
        };
        let clocks = self.clocks.iter().map(|clock| format!("clock      {}", clock.name));
        let resets = self.resets.iter().map(|Reset { signal, active_low, evidence, is_flush }| {
            let what = if *is_flush { "flush" } else { "reset" };
            let level = if *active_low { "low" } else { "high" };
            let kind = if signal.usage.is_asynchronous_reset { ", asynchronous" } else { "" };
            format!(
                "{what}      {}: active {level} ({evidence}){kind}{}",
                signal.name,
                on(&[signal])
            )
        });
        let links = self.links.iter().map(|link| {
            let count = if link.count > 1 { format!("{} x ", link.count) } else { String::new() };
            let way = if link.inward { "into" } else { "out of" };
            let (name, bus, on) = (&link.name, link.protocol.name(), on(&link.line_signals()));
            format!("interface  {name}: {count}{bus} {way} the design{on}")
        });
        clocks.chain(resets).chain(links).collect()
    }

    fn design_table(&self) -> Table {
        let Design { sources, filelists, include_dirs, defines, parameters, .. } = self.design;
        let paths = |paths: &[PathBuf]| {
            let texts = paths.iter().map(|path| path.to_string_lossy().into_owned());
            (!paths.is_empty()).then(|| texts.collect::<Vec<_>>())
        };
        let values = |texts: &BTreeMap<String, String>| {
            let value = |text: &str| match text.parse::<i64>() {
                Ok(number) if number.to_string() == text => Value::from(number),
                _ => Value::from(text),
            };
            texts.iter().map(|(name, text)| (name.clone(), value(text))).collect()
        };
        Table::new(&["design"])
            .with("top", &*self.survey.elaborated.top)
            .maybe("sources", paths(sources))
            .maybe("filelists", paths(filelists))
            .maybe("include_dirs", paths(include_dirs))
            .with_all("defines", values(defines))
            .with_all("parameters", values(parameters))
            .with_all("interface_ports", values(&self.design.interface_ports))
    }

    /// The table of a clock or a reset.
    fn line_table(&self, section: &str, signal: &Signal) -> Table {
        let bits = (signal.width > 1).then(|| signal.bits(self.survey));
        Table::new(&[section, &signal.name]).maybe("pin", bits)
    }

    fn clock_table(&self, at: usize) -> Table {
        let table = self.line_table("clock", &self.clocks[at]);
        let period = format!("{} ns", PERIODS[at % PERIODS.len()]);
        match (at, self.clocks.len()) {
            (_, 1) => table,
            (0, _) => table.remark("Assumed: the clocks are unrelated.").with("period", period),
            _ => table.with("period", period),
        }
    }

    fn reset_table(&self, reset: &Reset) -> Table {
        let mut table = self.line_table("reset", &reset.signal);
        let name = &reset.signal.name;
        table
            .remarks
            .extend(reset.is_flush.then(|| format!("Assumed: `{name}` empties the design.")));
        table
            .with("active", if reset.active_low { "low" } else { "high" })
            .maybe("asynchronous", reset.signal.usage.is_asynchronous_reset.then_some(true))
            .maybe("flush", reset.is_flush.then_some(true))
            .maybe("clock", self.clock_of(&[&reset.signal]))
    }

    /// The clock to name, if there is a choice.
    fn clock_of(&self, signals: &[&Signal]) -> Option<&str> {
        let clock = timing::clock_of(signals, &self.clocks).filter(|_| self.clocks.len() > 1);
        clock.map(|clock| &*clock.name)
    }

    fn interface_table(&self, link: &Link) -> Table {
        let role = match (link.is_addressed(), link.inward) {
            _ if link.may_be_late() && !link.is_stream() => {
                ["responder", "initiator"][usize::from(link.inward)]
            }
            (true, true) => "manager",
            (true, false) => "subordinate",
            (false, true) => "source",
            (false, false) => "sink",
        };
        let (prefix, pins) = self.pins(link);
        let mut table = Table::new(&["interface", &link.name]);
        table.remarks.clone_from(&link.remarks);
        let count = (link.count > 1).then(|| self.count(link.count));
        let credits = link.is("credit").then(|| self.credits());
        if let Some(credits) = &credits {
            table =
                table.remark(format!("Assumed: `{}` starts with {credits} credits.", link.name));
        }
        table
            .with("bus", link.protocol.name())
            .with("role", role)
            .maybe("clock", self.clock_of(&link.line_signals()))
            .maybe("count", count.clone().filter(|_| !link.only_first))
            .maybe("slice", count.filter(|_| link.only_first).map(|count| vec![0.into(), count]))
            .maybe("prefix", prefix)
            .with_all("pins", pins)
            .maybe("credits", credits)
            .maybe("latency", (link.latency > 0).then_some(link.latency))
            .maybe("overrun", link.overrun.then_some(true))
    }

    /// The parameter that holds a number of ports, so that the bench follows it, or the number.
    fn count(&self, count: u32) -> Value {
        const COUNTS: &[&str] =
            &["count", "num", "n", "nr", "ports", "inputs", "outputs", "channels"];
        let mut named = self
            .parameters()
            .filter(|&(name, value)| value == u64::from(count) && any_of(&split(name), COUNTS));
        match (named.next(), named.next()) {
            (Some((name, _)), None) => name.into(),
            _ => count.into(),
        }
    }

    fn credits(&self) -> Value {
        let named =
            |word: &str| self.parameters().find(|(name, _)| name.to_lowercase().contains(word));
        ["credit", "depth", "els", "entries"]
            .into_iter()
            .find_map(named)
            .map_or(1.into(), |(name, _)| name.into())
    }

    /// An AMBA port gets a prefix, if that leaves fewer pins to name.
    fn pins(&self, link: &Link) -> (Option<String>, Vec<(String, Value)>) {
        let entry = |Wire { key, signal, inverted }: &Wire| {
            (key.clone(), format!("{}{}", if *inverted { "!" } else { "" }, signal.name).into())
        };
        let no_line = link.lines.is_empty().then(|| ("valid".to_owned(), "".into()));
        let all: Vec<_> = no_line.into_iter().chain(link.wires().map(entry)).collect();
        let Protocol::Amba(bus) = link.protocol else { return (None, all) };
        let Wire { key, signal, .. } = &link.lines[0];
        let Some(end) = signal.name.to_ascii_lowercase().rfind(key) else { return (None, all) };
        let written = &signal.name[..end];
        let unmarked = ["i_", "o_"].iter().find_map(|mark| written.strip_prefix(mark));
        let exceptions = |prefix: &str| {
            let differing = bus.signals().iter().filter_map(|known| {
                let name = format!("{prefix}{}", known.name);
                let found = find_port(self.survey.elaborated.ports.iter(), &name);
                let wanted = link.wires().find(|wire| wire.key == known.name);
                let wanted = wanted.map_or("", |wire| &wire.signal.name);
                (found.map_or("", |port| &port.name) != wanted)
                    .then(|| (known.name.to_owned(), Value::from(wanted)))
            });
            (Some(prefix.to_owned()), differing.collect::<Vec<_>>())
        };
        let best = [written].into_iter().chain(unmarked).map(exceptions).min_by_key(|e| e.1.len());
        best.filter(|(_, pins)| pins.len() < all.len()).unwrap_or((None, all))
    }

    fn tie_table(&self) -> Table {
        let is_high = |signal: &&Signal| {
            let is_enable = signal.says(ENABLES)
                && without(&without(&signal.words, ENABLES), &["clk", "clock", "n", "r"])
                    .is_empty();
            // Wishbone allows a bus cycle to last for ever.
            self.raised.contains(&signal.name)
                || signal.width == 1 && (is_enable || signal.says(&["cyc"])) != signal.is_negated()
        };
        let (high, low): (Vec<_>, Vec<_>) =
            self.rest.iter().filter(|s| s.is_input).partition(is_high);
        let outputs: Vec<_> = self.rest.iter().filter(|signal| !signal.is_input).collect();
        let mut table = high.iter().fold(Table::new(&["tie"]), |table, s| table.with(&s.name, 1));
        for (lead, signals) in [
            ("Outputs that nothing checks", outputs),
            ("Inputs tied to 0", low),
            ("Inputs tied to 1", high),
        ] {
            let names = Vec::from_iter(signals.iter().map(|signal| &*signal.name)).join(", ");
            table.remarks.extend((!names.is_empty()).then(|| format!("{lead}: {names}.")));
        }
        if table.is_filled() { table } else { table.only_remarks() }
    }
}
