//! What a design does with its ports, as far as the structure of its netlist shows.

mod graph;
mod syntax;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use crate::error::Result;
use crate::netlist::{Netlist, integer};
use crate::tree::Node;
use crate::{Direction, Elaborated, cache};
use graph::{Graph, Literal, NetId, Term};
use syntax::Syntax;

/// A design's ports and how it uses them. What the netlist does not show is left empty.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The ports and parameters.
    pub elaborated: Elaborated,
    /// The use of each port, by its name without indices.
    pub usage: BTreeMap<String, Usage>,
    /// How many elements the largest unpacked array in the design has.
    pub largest_array: u64,
    /// The bits of all the arrays of that length, which may be the lanes or banks of one memory.
    pub array_bits: u64,
}

/// How a design uses one port.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Whether its edges clock a register, through nothing but wires and inverters.
    pub is_clock: bool,
    /// Whether it resets a register without waiting for a clock.
    pub is_asynchronous_reset: bool,
    /// How many registers it sets to a constant, all by itself, when it is low and when it is high.
    pub resets: [u32; 2],
    /// The inputs behind the clocks of the nearest registers: those that an input feeds, or that
    /// feed an output.
    pub clocked_by: BTreeSet<String>,
    /// The outputs that this input is ANDed with, each with the level that lets it through. There
    /// is no level if the output is only part of the other operand.
    pub gated_by: BTreeSet<(String, Option<bool>)>,
}

impl Survey {
    /// Reads the tree that elaboration left in `folder`.
    pub(crate) fn read(folder: &Path, elaborated: Elaborated) -> Result<Self> {
        let json = folder.join("tree/Vmodel.tree.json");
        let is_json = json.exists();
        let text = cache::read(&if is_json { json } else { folder.join("tree/Vmodel.xml") })?;
        let tree = Syntax::read(&text, is_json);
        let types = tree.children_of("typetable").flat_map(|t| t.children_of("unpackarraydtype"));
        let largest_array = types.filter_map(elements).max().unwrap_or(0);
        let declared = if is_json { Node::from_json(&text) } else { Node::from_xml(&text) };
        let netlist = Netlist::new(&declared?, false);
        let array_bits = netlist.array_bits_below(&elaborated.top, largest_array);
        Ok(Self { usage: usage(&tree, &elaborated), largest_array, array_bits, elaborated })
    }

    /// How many words of `width` bits the largest arrays hold. Bits that are left over in each
    /// element, such as parity, do not count.
    pub fn words(&self, width: u64) -> u64 {
        let (elements, words) = (self.largest_array, self.array_bits / width.max(1));
        match words {
            0 => elements,
            _ if words < elements => words,
            _ => words - words % elements.max(1),
        }
    }
}

fn elements(array: &Syntax) -> Option<u64> {
    let [left, right] = &array.children_of("range").next()?.children[..] else { return None };
    let bound = |bound: &Syntax| integer(&bound.name, true);
    bound(left)?.abs_diff(bound(right)?).checked_add(1)
}

fn usage(tree: &Syntax, elaborated: &Elaborated) -> BTreeMap<String, Usage> {
    let graph = Graph::new(tree, &elaborated.top);
    let (mut inputs, mut outputs) = (BTreeMap::new(), BTreeMap::new());
    for port in &elaborated.ports {
        let name = port.name.split('[').next().unwrap_or_default();
        let side = if port.direction == Direction::Input { &mut inputs } else { &mut outputs };
        side.extend(graph.top.get(name).map(|&net| (net, name)));
    }
    let mut uses: BTreeMap<NetId, Usage> =
        inputs.keys().map(|&net| (net, Usage::default())).collect();
    for &edge in &graph.clock_edges {
        uses.entry(graph.origin(edge).net).and_modify(|usage| usage.is_clock = true);
    }
    for (resets, asynchronous) in [(&graph.reset_edges, true), (&graph.constant_loads, false)] {
        for Literal { net, high } in resets.iter().map(|&reset| graph.origin(reset)) {
            uses.entry(net).and_modify(|usage| {
                usage.is_asynchronous_reset |= asynchronous;
                usage.resets[usize::from(high)] += 1;
            });
        }
    }
    add_gates(&graph, &outputs, &mut uses);

    let mut readers = vec![Vec::new(); graph.nets.len()];
    for (id, net) in graph.nets.iter().enumerate() {
        net.sources.iter().for_each(|&source| readers[source].push(id));
    }
    let sources = |net: NetId| &graph.nets[net].sources[..];
    for &port in inputs.keys().chain(outputs.keys()) {
        let near = match inputs.contains_key(&port) {
            true => reach(&graph, vec![port], |net| &readers[net]),
            false => reach(&graph, vec![port], sources),
        };
        let clocks = near.iter().filter_map(|&net| graph.nets[net].clock).collect();
        let behind = reach(&graph, clocks, sources);
        let names = behind.iter().filter_map(|net| Some((*inputs.get(net)?).to_owned()));
        uses.entry(port).or_default().clocked_by = names.collect();
    }
    let name = |net| inputs.get(&net).or(outputs.get(&net)).map(|name| (*name).to_owned());
    uses.into_iter().filter_map(|(net, usage)| Some((name(net)?, usage))).collect()
}

fn add_gates(graph: &Graph, outputs: &BTreeMap<NetId, &str>, uses: &mut BTreeMap<NetId, Usage>) {
    let origin = |net| graph.origin(Literal { net, high: true });
    let flags: Vec<_> = outputs.iter().map(|(&net, &name)| (origin(net), name)).collect();
    for terms in &graph.conjunctions {
        let literals = terms.iter().filter_map(Term::literal).map(|literal| graph.origin(literal));
        for enable in literals.filter(|literal| literal.high) {
            let Some(usage) = uses.get_mut(&enable.net) else { continue };
            for (term, (flag, name)) in terms.iter().flat_map(|t| flags.iter().map(move |f| (t, f)))
            {
                let level = match term {
                    Term::Literal(literal) => Some(graph.origin(*literal))
                        .filter(|literal| literal.net == flag.net)
                        .map(|literal| Some(literal.high == flag.high)),
                    Term::Other(net) => {
                        let mut read = graph.nets[*net].sources.iter();
                        read.any(|&net| origin(net).net == flag.net).then_some(None)
                    }
                };
                usage.gated_by.extend(level.map(|level| ((*name).to_owned(), level)));
            }
        }
    }
}

/// The nets that `next` leads to from `open`, up to and including the first registers.
fn reach<'a>(
    graph: &Graph,
    mut open: Vec<NetId>,
    next: impl Fn(NetId) -> &'a [NetId],
) -> HashSet<NetId> {
    let mut seen = HashSet::new();
    while let Some(net) = open.pop() {
        if seen.insert(net) && graph.nets[net].clock.is_none() {
            open.extend(next(net));
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Port;

    /// A module that may hold itself, and types that may be vast or contain each other.
    fn netlist() -> impl Strategy<Value = String> {
        let bound = "<const name=\"32'h(0|7|7fffffff|80000000|ffffffff)\"/>";
        let ty = format!(
            "(basic|packarray|unpackarray|struct|union|ref|queue)dtype name=\"logic\" id=\"[0-3]\" \
             left=\"(3|-9223372036854775808|2147483647)\" sub_dtype_id=\"[0-3]\">\
             ((<memberdtype sub_dtype_id=\"[0-3]\"/>){{1,3}}|<range>{bound}{bound}</range>)"
        );
        let item = "<var name=\"[ab]\" dtype_id=\"[0-3]\"( dir=\"(in|out)put\")?/>\
            |<instance name=\"u\" defName=\"[mn]\"><port name=\"a\"><varref name=\"b\"/></port></instance>\
            |<contassign><varref name=\"[ab]\"/><varref name=\"[ab]\"/></contassign>";
        let some = |pattern: &str| {
            prop::collection::vec(prop::string::string_regex(pattern).unwrap(), 0..8)
        };
        (some(&ty), some(item)).prop_map(|(types, items)| {
            let closed = |ty: &String| format!("<{ty}</{}>", ty.split(' ').next().unwrap());
            format!(
                "<x><netlist><module name='m' origName='m'>{}</module><typetable>{}</typetable>\
                 </netlist></x>",
                items.concat(),
                types.iter().map(closed).collect::<String>()
            )
        })
    }

    proptest! {
        #[test]
        fn any_netlist_can_be_surveyed(text in netlist()) {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir(folder.path().join("tree")).unwrap();
            std::fs::write(folder.path().join("tree/Vmodel.xml"), text).unwrap();
            let ports = vec![Port::new("a", Direction::Input, 1), Port::new("b", Direction::Output, 1)];
            let elaborated = Elaborated { top: "m".into(), ports, ..Elaborated::default() };
            prop_assert!(Survey::read(folder.path(), elaborated).unwrap().usage.len() <= 2);
        }

        #[test]
        fn any_source_can_be_searched_for_interface_ports_and_packages(
            texts in prop::collection::vec(
                "((end)?module |interface |package |[abé]|::|[ ,;.()\\[\\]\n]){0,40}",
                0..4,
            ),
        ) {
            let _ = crate::interfaces::find(&texts.concat(), &Default::default());
            let mut order = crate::packages::order(&texts);
            order.sort();
            prop_assert!(order.into_iter().eq(0..texts.len()));
        }
    }
}
