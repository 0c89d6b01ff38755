//! The modules of an elaborated design, with their variables and instances.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::error::{Error, Result};
use crate::port::{Direction, Range, Type};
use crate::tree::Node;

pub(crate) struct Variable {
    /// With the generate blocks around it: `lane[0].count`.
    pub name: String,
    /// The name in C++.
    pub member: String,
    pub direction: Direction,
    /// Absent unless it is made of bits.
    pub ty: Option<Type>,
    /// The value, if this is a parameter that can be set.
    pub parameter: Option<String>,
    pub is_constant: bool,
    /// Whether its type starts at zero, as `bit` and `int` do.
    pub is_two_state: bool,
}

#[derive(Default)]
pub(crate) struct Module {
    pub id: String,
    /// As in the source, whatever its parameters.
    pub name: String,
    pub is_interface: bool,
    pub variables: Vec<Variable>,
    /// The name of each instance, and its module's `id`.
    pub instances: Vec<(String, String)>,
    pub modports: BTreeMap<String, Vec<(String, Direction)>>,
}

pub(crate) struct Netlist {
    modules: BTreeMap<String, Module>,
}

/// The most bits in an unpacked array inside a struct.
const WIDEST_MEMBER: u64 = 1 << 16;

struct Types<'a> {
    by_id: HashMap<&'a str, &'a Node>,
    /// Whether a struct that the tree does not describe as packed or not may be unpacked.
    some_unpacked: bool,
    /// The types that are being read, outermost first.
    open: RefCell<Vec<&'a str>>,
}

impl<'a> Types<'a> {
    fn get(&self, id: &str) -> Option<&'a Node> {
        self.by_id.get(id).copied()
    }

    /// What `read` makes of a type. One that contains itself, as a struct may through a queue, is
    /// nothing the second time.
    fn inside<T>(&self, id: &str, read: impl FnOnce(&Node) -> Option<T>) -> Option<T> {
        let (&id, node) = self.by_id.get_key_value(id)?;
        if self.open.borrow().contains(&id) {
            return None;
        }
        self.open.borrow_mut().push(id);
        let result = read(node);
        self.open.borrow_mut().pop();
        result
    }
}

impl Netlist {
    pub fn new(tree: &Node, some_unpacked: bool) -> Self {
        let tables = tree.children.iter().filter(|node| node.kind == "typetable");
        let by_id = tables.flat_map(|table| &table.children).map(|ty| (ty.get("id"), ty)).collect();
        let types = Types { by_id, some_unpacked, open: RefCell::default() };
        let module = |node: &Node| {
            let id = if node.get("id").is_empty() { node.get("name") } else { node.get("id") };
            let mut module = Module {
                id: id.to_owned(),
                name: node.get("origName").replace("___05F", "__"),
                is_interface: node.kind == "iface",
                ..Module::default()
            };
            module.add_items(node, "", &types);
            module
        };
        let modules = tree.children.iter().filter(|node| matches!(&*node.kind, "module" | "iface"));
        Self { modules: modules.map(module).map(|module| (module.id.clone(), module)).collect() }
    }

    pub fn module(&self, id: &str) -> Option<&Module> {
        self.modules.get(id)
    }

    /// The bits of all the unpacked arrays in and below `module` that have a dimension of `length`.
    /// `known` has the answers for the modules met so far, so that each is visited once.
    fn array_bits<'a>(
        &'a self,
        module: &'a Module,
        length: u64,
        known: &mut HashMap<&'a str, u64>,
    ) -> u64 {
        if let Some(&bits) = known.get(&*module.id) {
            return bits;
        }
        known.insert(&module.id, 0);
        let bits = |mut ty: &Type| {
            let (mut bits, mut has_length) = (u64::from(ty.width()), false);
            while let Type::Unpacked(range, element) = ty {
                has_length |= u64::from(range.len()) == length;
                (bits, ty) = (bits.saturating_mul(range.len().into()), element);
            }
            if has_length { bits } else { 0 }
        };
        // A port only shows an array that is declared elsewhere.
        let own = module
            .variables
            .iter()
            .filter(|it| it.direction == Direction::Internal && !it.is_constant);
        let below = module.instances.iter().filter_map(|(_, id)| self.module(id));
        let all = (own.filter_map(|variable| variable.ty.as_ref()).map(bits))
            .chain(below.map(|child| self.array_bits(child, length, known)))
            .fold(0, u64::saturating_add);
        known.insert(&module.id, all);
        all
    }

    /// As [`Netlist::array_bits`], for the module that is called `top` in the source.
    pub fn array_bits_below(&self, top: &str, length: u64) -> u64 {
        let top = self.modules.values().find(|module| module.name == top);
        top.map_or(0, |top| self.array_bits(top, length, &mut HashMap::new()))
    }

    /// The C++ names of the outputs, in any module, that start at zero.
    pub fn two_state_outputs(&self) -> HashSet<String> {
        let variables = self.modules.values().flat_map(|module| &module.variables);
        let outputs =
            variables.filter(|port| port.direction == Direction::Output && port.is_two_state);
        outputs.map(|port| port.member.clone()).collect()
    }

    /// The innermost module that `path` leads into, and the rest of the path.
    fn descend<'a, 'p>(&'a self, top: &'a Module, path: &'p str) -> (&'a Module, &'p str) {
        let inner = top.instances.iter().find_map(|(name, id)| {
            Some((self.module(id)?, path.strip_prefix(name)?.strip_prefix('.')?))
        });
        inner.map_or((top, path), |(child, below)| self.descend(child, below))
    }

    /// The path and the module of the instance that a probe like `u_fifo.*` names, if it is one.
    pub fn instance<'a, 'p>(
        &'a self,
        top: &'a Module,
        probe: &'p str,
    ) -> Result<Option<(&'p str, &'a Module)>> {
        let Some(path) = probe.strip_suffix(".*") else { return Ok(None) };
        let (module, rest) = self.descend(top, probe);
        let Some(missing) = rest.strip_suffix(".*") else { return Ok(Some((path, module))) };
        let names: Vec<_> = module.instances.iter().map(|(name, _)| name.as_str()).collect();
        let help = match names.is_empty() {
            true => "it has no instances".to_owned(),
            false => format!("its instances are {}", names.join(", ")),
        };
        let message = format!("the module `{}` has no instance `{missing}`", module.name);
        Err(Error::input(message).with_help(help))
    }

    /// The variable at a path below `top`, its module, and the type of the part selected.
    pub fn signal<'a>(
        &'a self,
        top: &'a Module,
        path: &str,
    ) -> Result<(&'a Module, &'a Variable, Type)> {
        let wrong = |cause: String| {
            Error::input(format!("cannot reach `{path}` in `{}`: {cause}", top.name))
        };
        let (module, rest) = self.descend(top, path);
        let found = module.variables.iter().find_map(|variable| {
            let part = rest.strip_prefix(&variable.name)?;
            (part.is_empty() || part.starts_with(['.', '['])).then_some((variable, part))
        });
        let Some((variable, part)) = found else {
            let signals =
                module.variables.iter().filter(|signal| !signal.is_constant && signal.ty.is_some());
            let names = module
                .instances
                .iter()
                .map(|(name, _)| name)
                .chain(signals.map(|signal| &signal.name));
            let mut names: Vec<_> = names.map(String::as_str).collect();
            names.sort_by_key(|name| strsim::damerau_levenshtein(name, rest));
            names.truncate(8);
            return Err(wrong(format!("the module `{}` has no `{rest}`", module.name))
                .with_help(format!("its closest names are {}", names.join(", "))));
        };
        let ty = variable.ty.as_ref().ok_or_else(|| wrong("it is not made of bits".into()))?;
        ty.select(part).map(|(ty, _)| (module, variable, ty)).map_err(wrong)
    }

    /// The modules that nothing instantiates.
    pub fn roots(&self) -> Vec<&Module> {
        let used: HashSet<_> =
            self.modules.values().flat_map(|module| &module.instances).map(|(_, id)| id).collect();
        self.modules
            .values()
            .filter(|module| !module.is_interface && !used.contains(&module.id))
            .collect()
    }
}

impl Module {
    /// The parameters that can be set, with their values.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        let parameter = |it: &Variable| Some((it.name.clone(), it.parameter.clone()?));
        self.variables.iter().filter_map(parameter).collect()
    }

    fn add_items(&mut self, scope: &Node, prefix: &str, types: &Types) {
        for item in &scope.children {
            let name = format!("{prefix}{}", item.get("name"));
            match item.kind.as_str() {
                "var" => self.variables.push(Variable {
                    name,
                    member: item.get("origName").to_owned(),
                    direction: direction(item),
                    is_constant: ["param", "localparam"]
                        .iter()
                        .any(|kind| item.get(kind) == "true"),
                    is_two_state: is_two_state(item.get("dtype_id"), types),
                    ty: resolve(item.get("dtype_id"), types),
                    parameter: (item.get("param") == "true").then(|| {
                        let value = item.children.first().map_or("", |value| value.get("name"));
                        let signed = types
                            .get(item.get("dtype_id"))
                            .is_some_and(|ty| ty.get("signed") == "true");
                        integer(value, signed)
                            .map_or_else(|| value.replace("\\\"", "\""), |n| n.to_string())
                    }),
                }),
                "instance" => {
                    let names = match range(item) {
                        Some(range) => range.indices().map(|at| format!("{name}[{at}]")).collect(),
                        None => vec![name],
                    };
                    self.instances.extend(
                        names.into_iter().map(|name| (name, item.get("defName").to_owned())),
                    );
                }
                "begin" if item.get("name").is_empty() => self.add_items(item, prefix, types),
                "begin" => self.add_items(item, &format!("{name}."), types),
                "modport" => {
                    let signals =
                        item.children.iter().filter(|child| child.kind == "modportvarref");
                    let signals =
                        signals.map(|child| (child.get("name").to_owned(), direction(child)));
                    self.modports.insert(name, signals.collect());
                }
                _ => {}
            }
        }
    }
}

fn direction(node: &Node) -> Direction {
    match format!("{}{}", node.get("dir"), node.get("direction")).to_lowercase().as_str() {
        "in" | "input" => Direction::Input,
        "out" | "output" => Direction::Output,
        "inout" => Direction::Inout,
        _ => Direction::Internal,
    }
}

/// Reads a constant as Verilator prints it: `32'sh1f`.
pub(crate) fn integer(text: &str, signed: bool) -> Option<i64> {
    let (width, digits) = text.split_once('\'')?;
    let value = u64::from_str_radix(digits.trim_start_matches('s').strip_prefix('h')?, 16).ok()?;
    match width.trim_start_matches('?').trim_end_matches('?').parse::<u32>().ok()? {
        width @ 1..=64 if signed => Some((value << (64 - width)) as i64 >> (64 - width)),
        _ => value.try_into().ok(),
    }
}

fn range(array: &Node) -> Option<Range> {
    let bounds = &array.children.iter().find(|child| child.kind == "range")?.children;
    // Bounds are 32-bit integers, whether or not they are printed as signed.
    let bound = |at: usize| {
        integer(bounds.get(at)?.get("name"), false).map(|value| i64::from(value as i32))
    };
    Some(Range { left: bound(0)?, right: bound(1)? })
}

fn is_two_state(id: &str, types: &Types) -> bool {
    let is = |node: &Node| match node.kind.as_str() {
        "basicdtype" => !["logic", "integer", "time"].contains(&node.get("name")),
        "structdtype" | "uniondtype" => {
            node.children.iter().all(|member| is_two_state(member.get("sub_dtype_id"), types))
        }
        _ => is_two_state(node.get("sub_dtype_id"), types),
    };
    types.inside(id, |node| Some(is(node))) == Some(true)
}

/// A member of a struct as the struct's pin holds it.
fn as_member(ty: Type) -> Option<Type> {
    let Type::Unpacked(range, element) = ty else { return Some(ty) };
    let element = as_member(*element)?;
    (u64::from(range.len()) * u64::from(element.width()) <= WIDEST_MEMBER)
        .then(|| Type::Loose(Box::new(Type::Packed(range, Box::new(element)))))
}

fn resolve(id: &str, types: &Types) -> Option<Type> {
    types.inside(id, |node| type_of(node, types)).filter(|ty| ty.width() < u32::MAX)
}

fn type_of(node: &Node, types: &Types) -> Option<Type> {
    let inner = || resolve(node.get("sub_dtype_id"), types);
    match node.kind.as_str() {
        "basicdtype" => {
            let kinds = ["logic", "bit", "byte", "shortint", "int", "integer", "longint", "time"];
            let ends =
                node.get("range").split_once(':').unwrap_or((node.get("left"), node.get("right")));
            let [left, right] = [ends.0, ends.1].map(|end| end.parse::<i32>().unwrap_or(0).into());
            let range = Range { left, right };
            let keyword = if node.get("keyword").is_empty() { "name" } else { "keyword" };
            let vector = if node.get("signed") == "true" { Type::Signed } else { Type::Vector };
            kinds.contains(&node.get(keyword)).then_some(vector(range))
        }
        "packarraydtype" | "unpackarraydtype" => {
            let (range, element) = (range(node)?, Box::new(inner()?));
            Some(match node.kind.as_str() {
                "packarraydtype" => Type::Packed(range, element),
                _ => Type::Unpacked(range, element),
            })
        }
        "structdtype" | "uniondtype" => {
            // JSON leaves out what is false; XML, told by its lack of `dtype_id`, does not say.
            let is_xml = node.get("dtype_id").is_empty();
            let loose = if is_xml { types.some_unpacked } else { node.get("packed") != "true" };
            let field = |member: &Node| {
                let ty = as_member(resolve(member.get("sub_dtype_id"), types)?)?;
                Some((member.get("name").to_owned(), ty))
            };
            let fields = node.children.iter().map(field).collect::<Option<_>>()?;
            match (node.kind == "structdtype", loose) {
                (true, true) => Some(Type::Loose(Box::new(Type::Struct(fields)))),
                (true, false) => Some(Type::Struct(fields)),
                (false, _) => (is_xml || !loose).then_some(Type::Union(fields)),
            }
        }
        "refdtype" | "enumdtype" | "constdtype" | "paramtypedtype" | "memberdtype" => {
            inner().or_else(|| resolve(node.get("dtype_id"), types))
        }
        _ => None,
    }
}
