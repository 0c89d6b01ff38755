//! Guesses what lies behind AXI and APB ports.

use super::draft::{Draft, Readings};
use super::link::{Link, Part, Protocol};
use super::table::Table;
use super::words::{any_of, split};
use crate::amba::Bus;

/// An array of this many elements makes a design a memory, whatever else it looks like.
const SMALLEST_MEMORY: u64 = 32;
/// In the name of a module that has registers.
const PERIPHERALS: &[&str] =
    &["reg", "regs", "regblock", "csr", "ctrl", "gpio", "timer", "uart", "spi", "empty"];
/// In the name of a module whose own requests are not those that it was sent.
const ENGINES: &[&str] = &["dma", "cache", "cpu", "core"];

pub(super) fn checks(draft: &Draft) -> Vec<Readings> {
    let ports = draft.links.iter().filter(|link| link.is_addressed());
    let (managed, answered): (Vec<&Link>, Vec<&Link>) = ports.partition(|link| link.inward);
    let top = draft.survey.elaborated.top.to_lowercase();
    let passes_on = managed.len() + answered.len() == draft.links.len()
        && !ENGINES.iter().any(|word| top.contains(word));
    let readings = match (&managed[..], &answered[..]) {
        ([], []) => return Vec::new(),
        ([_, ..], []) if managed.iter().all(|port| is_two_way(port)) => memory(draft, &managed),
        ([_, ..], [exit]) if exit.count == 1 && passes_on => bridge(&managed, exit),
        ([_, ..], [_, ..]) if passes_on => unchecked(
            "The address map is unknown, so only the protocol is checked. To check data, give \
             each subordinate a `base` and a `size` in its [amba.NAME].",
        ),
        _ => unchecked("Only the protocol of the addressed ports is checked, not their data."),
    };
    vec![readings]
}

fn unchecked(remark: &str) -> Readings {
    vec![vec![Table::default().remark(remark)]]
}

fn width(port: &Link, endings: &[&str]) -> Option<u32> {
    let field = port.fields.iter().find(|field| endings.iter().any(|end| field.key.ends_with(end)));
    field.map(|field| field.signal.width / port.count)
}

fn is_two_way(port: &Link) -> bool {
    width(port, &["wdata"]).and(width(port, &["rdata"])).is_some()
}

/// How many bytes a port can address, as far as a bench file can write that.
fn space(port: &Link) -> u64 {
    1 << width(port, &["addr"]).unwrap_or(0).min(62)
}

fn bus_bytes(port: &Link) -> u64 {
    u64::from(width(port, &["data"]).unwrap_or(8) / 8)
}

/// A memory may be smaller than its address space only if its array is, so that a lost address
/// bit is still a failure.
fn memory(draft: &Draft, ports: &[&Link]) -> Readings {
    let first = ports[0];
    let is_lone = ports.len() == 1 && first.count == 1;
    let reading = |size: Option<u64>| -> Vec<Table> {
        let table = |port: &&Link| {
            let table =
                Table::new(&["amba", &port.name]).maybe("memory", (!is_lone).then_some("ram"));
            size.into_iter().fold(table, |table, size| table.with_hex("size", size))
        };
        let mut tables: Vec<Table> = ports.iter().map(table).collect();
        let mut lead = tables[0].clone().remark(match is_lone {
            true => format!(
                "Assumed: `{0}` is a memory. If it is not, set `check = \"protocol\"` in \
                 [amba.{0}], or describe it in [registers].",
                first.name
            ),
            false => "Assumed: the ports share one memory.".to_owned(),
        });
        lead.remarks.extend(size.map(|size| size_remark(size, space(first))));
        tables[0] = if lead.is_filled() { lead } else { lead.only_remarks() };
        tables
    };
    let words = draft.survey.words(8 * bus_bytes(first));
    let capacity = words.saturating_mul(bus_bytes(first));
    let mut readings = vec![reading(None)];
    if words > 1 && capacity < space(first) {
        readings.push(reading(Some(capacity)));
    }
    if is_lone && first.protocol == Protocol::Amba(Bus::Apb) && capacity > space(first) {
        let remark = format!("Assumed: `{}` is a memory whose addresses count words.", first.name);
        let table = Table::new(&["amba", &first.name]).remark(remark).with("word_addresses", true);
        readings.push(vec![table]);
    }
    if may_be_registers(draft, capacity >= space(first)) {
        let table = |port: &&Link| {
            Table::new(&["amba", &port.name]).with("check", "protocol").remark(format!(
                "`{}` looks like a register block, so its data is unchecked. To check it, replace \
                 this table with [registers].",
                port.name
            ))
        };
        readings.push(ports.iter().map(table).collect());
    }
    readings
}

/// Says that a memory is smaller than its address space.
pub(super) fn size_remark(size: u64, space: u64) -> String {
    format!("Assumed from its array: the memory has only {size:#x} of the {space:#x} addresses.")
}

/// For a small lone memory that has no table yet, the table that says that a reset clears it.
pub(super) fn zeroed(draft: &Draft) -> Option<Table> {
    let [port] = &draft.links[..] else { return None };
    let is_small = port.is_addressed() && port.inward && is_two_way(port) && space(port) <= 4096;
    let has_table = draft.checks.iter().any(|readings| readings[0].iter().any(Table::is_filled));
    (is_small && !has_table && !draft.resets.is_empty()).then(|| {
        let remark = format!("Assumed from a trial: a reset clears all of `{}`.", port.name);
        Table::new(&["amba", &port.name]).remark(remark).with("resets_to_zero", true)
    })
}

/// Whether the design may be anything other than a memory, given whether its array `fills` its
/// address space.
pub(super) fn may_be_registers(draft: &Draft, fills: bool) -> bool {
    let top = split(&draft.survey.elaborated.top);
    let is_called_memory = top.iter().any(|word| word.contains("ram") || word.contains("mem"));
    let has_no_use = draft.rest.iter().all(|pin| fills && pin.is_input && pin.width == 1);
    let is_plain = has_no_use && !any_of(&top, PERIPHERALS);
    let leads_on = |link: &Link| {
        link.is_stream() || !link.inward && link.part.is_some_and(|it| it.1 == Part::Request)
    };
    draft.links.iter().any(leads_on)
        || !(is_called_memory || is_plain || draft.survey.largest_array >= SMALLEST_MEMORY)
}

fn bridge(entries: &[&Link], exit: &Link) -> Readings {
    let size = entries.iter().map(|entry| space(entry)).fold(space(exit), u64::min);
    let table = Table::new(&["amba", &exit.name])
        .remark(format!("Assumed: every request leaves by `{}` at the same address.", exit.name))
        .with_hex("size", size);
    let reshaped = vec![table.clone().with("reshaped", true)];
    let is_alike =
        |entry: &&Link| entry.protocol == exit.protocol && bus_bytes(entry) == bus_bytes(exit);
    if entries.iter().all(is_alike) { vec![vec![table]] } else { vec![reshaped] }
}
