//! A flattened netlist in which each variable is one net, whatever its width.

use std::collections::HashMap;

use super::Syntax;

/// Instances are not entered once there are this many nets.
const MOST_NETS: usize = 1 << 20;
/// Of the conditions around a statement, this many of the innermost count as ANDed with its own.
const NEAR_TERMS: usize = 4;

pub(super) type NetId = usize;

/// A net at a level.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub net: NetId,
    pub high: bool,
}

/// One operand of an AND.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Literal(Literal),
    /// A net that stands for a larger expression.
    Other(NetId),
}

impl Term {
    pub fn literal(&self) -> Option<Literal> {
        if let Self::Literal(literal) = self { Some(*literal) } else { None }
    }

    fn net(&self) -> NetId {
        let (Self::Literal(Literal { net, .. }) | Self::Other(net)) = self;
        *net
    }
}

#[derive(Default)]
pub(super) struct Net {
    /// What its value, or a register's next value, is made from.
    pub sources: Vec<NetId>,
    /// A register's clock.
    pub clock: Option<NetId>,
    /// What it is high with, if it is only a wire or an inverter.
    copy_of: Option<Literal>,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nets: Vec<Net>,
    /// The variables of the top module.
    pub top: Scope,
    pub clock_edges: Vec<Literal>,
    pub reset_edges: Vec<Literal>,
    /// For each register that one signal sets to a constant, that signal.
    pub constant_loads: Vec<Literal>,
    pub conjunctions: Vec<Vec<Term>>,
}

type Scope = HashMap<String, NetId>;

impl Graph {
    pub fn new(tree: &Syntax, top: &str) -> Self {
        let modules = tree.children_of("module").map(|module| (&*module.name, module)).collect();
        let mut walk = Walk { graph: Self::default(), modules, place: Place::default() };
        if let Some(top) = tree.children_of("module").find(|module| module.detail == top) {
            walk.graph.top = walk.scope(top);
        }
        walk.graph
    }

    /// The same condition, on the net where a chain of wires and inverters starts.
    pub fn origin(&self, literal: Literal) -> Literal {
        let back = |at: &Literal| {
            self.nets[at.net].copy_of.map(|from| Literal { high: from.high == at.high, ..from })
        };
        // A loop of wires has no start.
        std::iter::successors(Some(literal), back).take(256).last().unwrap_or(literal)
    }
}

/// Where in a module the walk is.
#[derive(Default)]
struct Place {
    scopes: Vec<Scope>,
    clock: Option<NetId>,
    /// The conditions under which the statement runs.
    path: Vec<Term>,
}

struct Walk<'a> {
    graph: Graph,
    modules: HashMap<&'a str, &'a Syntax>,
    place: Place,
}

impl Walk<'_> {
    fn add(&mut self, sources: Vec<NetId>) -> NetId {
        self.graph.nets.push(Net { sources, ..Net::default() });
        self.graph.nets.len() - 1
    }

    /// A name that no scope declares, such as a signal of an interface, joins the module's.
    fn net(&mut self, name: &str) -> NetId {
        let known = self.place.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        known.unwrap_or_else(|| {
            let net = self.add(Vec::new());
            self.place.scopes[0].insert(name.to_owned(), net);
            net
        })
    }

    fn reads(&mut self, node: &Syntax) -> Vec<NetId> {
        match &*node.kind {
            "varref" => vec![self.net(&node.name)],
            _ => node.children.iter().flat_map(|child| self.reads(child)).collect(),
        }
    }

    /// The operands that must all hold for `node` to have the level `high`.
    fn terms(&mut self, node: &Syntax, high: bool) -> Vec<Term> {
        match (&*node.kind, &node.children[..], high) {
            ("varref", ..) => vec![Term::Literal(Literal { net: self.net(&node.name), high })],
            ("not" | "lognot", [inner], _) => self.terms(inner, !high),
            ("and" | "logand", both, true) | ("or" | "logor", both, false) => {
                both.iter().flat_map(|operand| self.terms(operand, high)).collect()
            }
            _ => {
                let reads = self.reads(node);
                vec![Term::Other(self.add(reads))]
            }
        }
    }

    fn literal(&mut self, node: &Syntax, high: bool) -> Option<Literal> {
        if let [Term::Literal(literal)] = self.terms(node, high)[..] { Some(literal) } else { None }
    }

    fn scope(&mut self, node: &Syntax) -> Scope {
        let variables = node.children_of("var").map(|var| (var.name.clone(), self.add(Vec::new())));
        let variables = variables.collect();
        self.place.scopes.push(variables);
        node.children.iter().for_each(|child| self.item(child));
        self.place.scopes.pop().unwrap_or_default()
    }

    fn item(&mut self, node: &Syntax) {
        match (&*node.kind, &node.children[..]) {
            ("var" | "func" | "task" | "initial" | "initialstatic" | "final" | "sentree", _) => {}
            ("begin", _) => drop(self.scope(node)),
            ("instance", _) => self.instance(node),
            ("always", _) => self.process(node),
            ("if", [condition, branches @ ..]) => {
                for (branch, high) in branches.iter().zip([true, false]) {
                    self.under(condition, high, |walk| walk.item(branch));
                }
            }
            ("case", [selector, items @ ..]) => {
                let mut reads = self.reads(selector);
                let labels = items.iter().filter_map(|item| item.children.first());
                labels.filter(|l| l.kind == "varref").for_each(|l| reads.extend(self.reads(l)));
                let choice = Term::Other(self.add(reads));
                self.place.path.push(choice);
                items.iter().for_each(|item| self.item(item));
                self.place.path.pop();
            }
            ("assign" | "assigndly" | "contassign", [value, target, ..]) => {
                for net in self.targets(target) {
                    self.assign(net, value, target.kind == "varref");
                }
            }
            (_, children) => children.iter().for_each(|child| self.item(child)),
        }
    }

    fn under(&mut self, condition: &Syntax, high: bool, body: impl FnOnce(&mut Self)) {
        let (terms, depth) = (self.terms(condition, high), self.place.path.len());
        self.place.path.extend(terms);
        self.graph.conjunctions.push(self.place.path[depth.saturating_sub(NEAR_TERMS)..].to_vec());
        body(self);
        self.place.path.truncate(depth);
    }

    fn targets(&mut self, node: &Syntax) -> Vec<NetId> {
        match (&*node.kind, &node.children[..]) {
            ("varref", _) => self.reads(node),
            ("concat", parts) => parts.iter().flat_map(|part| self.targets(part)).collect(),
            (_, [whole, ..]) => self.targets(whole),
            _ => Vec::new(),
        }
    }

    /// Verilator turns an `if` whose branches assign one variable into `?:`, or for one bit, into
    /// AND or OR.
    fn assign(&mut self, net: NetId, value: &Syntax, is_whole: bool) {
        if let ("cond", [condition, branches @ ..]) = (&*value.kind, &value.children[..]) {
            for (branch, high) in branches.iter().zip([true, false]) {
                self.under(condition, high, |walk| walk.assign(net, branch, is_whole));
            }
            return;
        }
        let terms = self.terms(value, true);
        let Place { clock, path, .. } = &self.place;
        let (clock, is_always) = (*clock, path.is_empty());
        let target = &mut self.graph.nets[net];
        target.sources.extend(path.iter().chain(&terms).map(Term::net));
        target.clock = target.clock.or(clock);
        match (clock, &path[..], &terms[..]) {
            (None, [], [only]) if is_whole => target.copy_of = only.literal(),
            (Some(_), [only], _) if value.kind == "const" => {
                self.graph.constant_loads.extend(only.literal());
            }
            _ => {}
        }
        if let (Some(_), true, [first, _]) = (clock, is_always, &value.children[..])
            && matches!(&*value.kind, "and" | "or")
        {
            let forcing = self.literal(first, value.kind == "or");
            self.graph.constant_loads.extend(forcing);
        }
        if terms.len() > 1 {
            self.graph.conjunctions.push(terms);
        }
    }

    /// Of the edges that wake a process, those that it also reads are asynchronous resets.
    fn process(&mut self, node: &Syntax) {
        let mut edges = Vec::new();
        for item in node.children_of("sentree").flat_map(|tree| &tree.children) {
            if let ("POS" | "NEG", [signal, ..]) = (&*item.detail, &item.children[..]) {
                edges.push(self.terms(signal, item.detail == "POS"));
            }
        }
        let mut edges = edges.concat();
        if edges.len() > 1 {
            let body = node.children.iter().filter(|child| child.kind != "sentree");
            let read: Vec<NetId> = body.flat_map(|child| self.reads(child)).collect();
            let resets = edges.extract_if(.., |edge| read.contains(&edge.net()));
            self.graph.reset_edges.extend(resets.filter_map(|edge| edge.literal()));
        }
        if let [only] = edges[..] {
            self.graph.clock_edges.extend(only.literal());
        }
        self.place.clock = edges.first().map(Term::net);
        node.children.iter().for_each(|child| self.item(child));
        self.place.clock = None;
    }

    fn instance(&mut self, node: &Syntax) {
        if self.graph.nets.len() >= MOST_NETS {
            return;
        }
        // It is out of reach while the walk is inside it, so that no loop can be followed.
        let Some((name, module)) = self.modules.remove_entry(&*node.detail) else { return };
        let outside = std::mem::take(&mut self.place);
        let inside = self.scope(module);
        self.place = outside;
        self.modules.insert(name, module);
        for pin in &node.children {
            let port = module.children_of("var").find(|port| port.name == pin.name);
            let (Some(port), [wire, ..]) = (port, &pin.children[..]) else { continue };
            let inner = inside[&port.name];
            if port.is_input {
                self.assign(inner, wire, true);
                continue;
            }
            for net in self.targets(wire) {
                let net = &mut self.graph.nets[net];
                net.sources.push(inner);
                net.copy_of = (wire.kind == "varref").then_some(Literal { net: inner, high: true });
            }
        }
    }
}
