//! Guesses what lies behind memory ports that are not AMBA.

use toml::Value;

use super::addressed::{may_be_registers, size_remark};
use super::draft::{Draft, Readings};
use super::link::{Link, Part, Wire};
use super::table::Table;

/// The design's memory, if its ports lead to one, and the bench's, if the design has ports to one.
pub(super) fn checks(draft: &Draft) -> Vec<Readings> {
    let side = |inward| {
        let is_port = |link: &&Link| matches!(link.part, Some((_, Part::Request)));
        let requests: Vec<_> =
            draft.links.iter().filter(is_port).filter(|l| l.inward == inward).collect();
        (!requests.is_empty()).then(|| readings(draft, &requests))
    };
    [true, false].into_iter().filter_map(side).collect()
}

fn field<'a>(link: &'a Link, key: &str) -> Option<&'a Wire> {
    link.fields.iter().find(|field| field.key == key)
}

fn part<'a>(draft: &'a Draft, request: &Link, part: Part) -> Option<&'a Link> {
    draft.links.iter().find(|link| link.part == request.part.map(|(port, _)| (port, part)))
}

fn adapter(draft: &Draft, request: &Link, posted: bool) -> Vec<(String, Value)> {
    let name = |which| part(draft, request, which).map(|link| Value::from(&*link.name));
    let own = |key| field(request, key).map(|_| Value::from(key));
    let is_negated = field(request, "write").is_some_and(|write| write.signal.is_negated());
    let entries = [
        ("request", name(Part::Request)),
        ("read_request", name(Part::ReadRequest)),
        ("response", name(Part::Response)),
        ("posted_writes", posted.then_some(true.into())),
        ("address", own("addr")),
        ("direction", own("write")),
        ("write_value", is_negated.then_some(0.into())),
        ("read_value", is_negated.then_some(1.into())),
        ("write_data", own("wdata")),
        ("strobes", own("strb")),
        ("read_data", Some("rdata".into())),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// Addresses may count bytes, or stop short of the top, only if the design's array is too small
/// for the plain reading. So a lost address bit is still a failure.
fn readings(draft: &Draft, requests: &[&Link]) -> Readings {
    let first = requests[0];
    let width = |key| field(first, key).map_or(0, |field| field.signal.width);
    let bytes = u64::from(width("wdata").div_ceil(8));
    let (held, space) = (draft.survey.words(width("wdata").into()), 1 << width("addr").min(62));
    let mut maps = vec![(bytes > 1 && (first.inward || width("addr") < 32), None)];
    if first.inward && held < space {
        let size = |size| Some(size).filter(|&size| held > 1 && size < space);
        maps.extend([(bytes > 1, size(held)), (false, size(held.saturating_mul(bytes)))]);
    }
    let names = Vec::from_iter(requests.iter().map(|link| format!("`{}`", link.name))).join(", ");
    let (name, remark) = match first.inward {
        true => ("ram", format!("Assumed: the design is a memory behind {names}.")),
        false => ("outside", format!("The bench is a memory behind {names}, filled with noise.")),
    };
    let has_response = part(draft, first, Part::Response).is_some();
    let mut readings = Vec::new();
    for (words, size) in maps {
        for posted in [false, true].into_iter().filter(|&posted| has_response || !posted) {
            let table = Table::new(&["memory", name])
                .remark(&remark)
                .maybe("word_addressed", words.then_some(true));
            let table = size.into_iter().fold(table, |table, size| {
                table.remark(size_remark(size, space)).with_hex("size", size)
            });
            let mut adapters: Vec<_> = requests.iter().map(|r| adapter(draft, r, posted)).collect();
            readings.push(vec![match adapters.len() {
                1 => table.with_all("adapter", adapters.remove(0)),
                _ => table.with(
                    "adapter",
                    Vec::from_iter(adapters.into_iter().map(toml::Table::from_iter)),
                ),
            }]);
        }
    }
    if first.inward && may_be_registers(draft, held.saturating_mul(bytes) >= space) {
        readings.push(vec![Table::default().remark(format!(
            "{names} looks like a register block, so its data is unchecked. To check it, describe \
             it in [registers]."
        ))]);
    }
    readings
}
