//! Decides what the model's top-level signals are.
//!
//! Most designs are compiled as they are. Interface ports, unpacked structs, inouts, probes, forces
//! and bound shells need a generated module around the design, which turns each into plain ports.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::design::literal;
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::interfaces::InterfacePort;
use crate::netlist::{Module, Netlist};
use crate::port::{Direction, Type};

/// The name of the generated module.
pub(crate) const WRAPPER: &str = "pinwright_top";
/// The ports of a module whose name starts so are pins, wherever it is instantiated or bound.
const SHELL: &str = "pinwright_";
const MOST_ELEMENTS: u64 = 1 << 16;

/// A top-level signal of the model.
pub(crate) struct Signal {
    pub pin: String,
    pub direction: Direction,
    pub ty: Type,
    /// The name in C++.
    pub member: String,
    /// Whether it counts among the design's ports.
    pub is_port: bool,
    /// The name in the wrapper.
    net: String,
}

pub(crate) struct Wrapper<'a> {
    inputs: &'a Inputs,
    top: &'a str,
    pub signals: Vec<Signal>,
    /// Ports that cannot be pins.
    pub skipped: Vec<String>,
    /// Lines for a `.vlt` file.
    pub configuration: String,
    declarations: String,
    connections: Vec<String>,
    statements: String,
}

impl<'a> Wrapper<'a> {
    /// One that has no signals yet.
    pub fn new(inputs: &'a Inputs, top: &'a str) -> Self {
        let (configuration, declarations, statements) = Default::default();
        let (signals, skipped, connections) = Default::default();
        Self { inputs, top, signals, skipped, configuration, declarations, connections, statements }
    }

    /// Whether the design cannot be compiled as it is.
    pub fn is_needed(&self) -> bool {
        !(self.declarations.is_empty() && self.statements.is_empty())
    }

    pub fn add_ports(&mut self, top: &Module) {
        for port in top.variables.iter().filter(|port| port.direction != Direction::Internal) {
            let net = escaped(&port.name);
            match port.ty.clone().filter(|ty| ty.elements() <= MOST_ELEMENTS) {
                None => self.skipped.push(port.name.clone()),
                Some(ty) if port.direction == Direction::Inout => {
                    let _ = writeln!(self.declarations, "  wire {};", declare(&ty, &net));
                    self.connections.push(format!(".{net}({net})"));
                    for (pin, element) in ty.unpack(&port.name) {
                        self.add_inout(&pin, element, &pin.replacen(&port.name, &net, 1));
                    }
                }
                // The port is left open and reached member by member.
                Some(ty) if ty.is_loose() => {
                    let target = format!("{}.{net}", escaped(self.top));
                    match port.direction {
                        Direction::Input => self.drive(&port.name, &ty, &target),
                        direction => self.watch(&port.name, direction, &ty, &target),
                    }
                }
                Some(ty) => {
                    self.connections.push(format!(".{net}({net})"));
                    let (pin, member) = (port.name.clone(), port.member.clone());
                    self.signals.push(Signal {
                        pin,
                        direction: port.direction,
                        ty,
                        member,
                        is_port: true,
                        net,
                    });
                }
            }
        }
    }

    /// Instantiates the interface of a port. `own` connects the interface's own ports.
    pub fn instantiate(&mut self, port: &InterfacePort, own: &[String]) {
        let InterfacePort { name, interface, dimensions, .. } = port;
        let parameters = overrides(&self.inputs.parameters, &format!("{name}."));
        let _ = writeln!(
            self.declarations,
            "  {interface} {parameters} {name} {dimensions} ({});",
            own.join(", ")
        );
        self.connections.push(format!(".{name}({name})"));
    }

    /// Adds the signals of an interface port, given the netlist of a wrapper that has only that.
    pub fn add_interface(
        &mut self,
        port: &InterfacePort,
        netlist: &Netlist,
        trial: &Module,
    ) -> Result<()> {
        let is_element = |name: &str| name.split('[').next() == Some(&port.name);
        let mut own = Vec::new();
        for (index, (path, id)) in
            trial.instances.iter().filter(|(name, _)| is_element(name)).enumerate()
        {
            let Some(interface) = netlist.module(id) else { continue };
            let directions = port.directions(interface)?;
            for variable in &interface.variables {
                let Some(ty) = &variable.ty else { continue };
                let (name, pin) = (&variable.name, format!("{path}.{}", variable.name));
                if variable.direction == Direction::Input {
                    // A clock or a reset, shared by an array, and by a top-level input of its name.
                    if index == 0 {
                        let shared = self
                            .signals
                            .iter()
                            .find(|s| s.pin == *name && s.ty.width() == ty.width());
                        let net = match shared {
                            Some(signal) => signal.net.clone(),
                            None => self.add(
                                &format!("{}.{name}", port.name),
                                Direction::Input,
                                ty,
                                true,
                            ),
                        };
                        own.push(format!(".{name}({net})"));
                    }
                    continue;
                }
                match directions.iter().find(|(known, _)| known == name) {
                    Some((_, Direction::Input)) if variable.direction == Direction::Internal => {
                        self.drive(&pin, ty, &pin)
                    }
                    Some((_, Direction::Inout)) => self.add_inout(&pin, ty, &pin),
                    Some(_) => self.watch(&pin, Direction::Output, ty, &pin),
                    None => {}
                }
            }
        }
        self.instantiate(port, &own);
        Ok(())
    }

    /// Adds the ports of every shell below `module`, whose path is `prefix`.
    pub fn add_shells(&mut self, netlist: &Netlist, module: &Module, prefix: &str) {
        for (name, id) in &module.instances {
            let Some(child) = netlist.module(id) else { continue };
            if !child.name.starts_with(SHELL) {
                self.add_shells(netlist, child, &format!("{prefix}{name}."));
                continue;
            }
            for (port, ty) in
                child.variables.iter().filter_map(|port| Some((port, port.ty.as_ref()?)))
            {
                let pin = format!("{prefix}{name}.{}", port.name);
                let target = format!("{}.{pin}", escaped(self.top));
                // The shell stands for the bench, so its outputs are the design's inputs.
                match port.direction {
                    Direction::Output => self.drive(&pin, ty, &target),
                    Direction::Internal => {}
                    _ => self.watch(&pin, Direction::Output, ty, &target),
                }
            }
        }
    }

    pub fn add_probes(&mut self, netlist: &Netlist, top: &Module) -> Result<()> {
        let inputs = self.inputs;
        for pin in inputs.forces.iter().chain(&inputs.probes) {
            if let Some((path, module)) = netlist.instance(top, pin)? {
                self.add_instance(path, module);
                continue;
            }
            let (module, variable, ty) = netlist.signal(top, pin)?;
            let target = format!("{}.{pin}", escaped(self.top));
            let enable = format!("{pin}.enable");
            let force = inputs.forces.contains(pin)
                && self.signals.iter().all(|signal| signal.pin != enable);
            if ty.elements() > MOST_ELEMENTS || (force && matches!(ty, Type::Unpacked(..))) {
                return Err(Error::input(format!("the array `{pin}` cannot be taken whole"))
                    .with_help(format!("name its elements, as in `{pin}[0]`")));
            }
            if self.signals.iter().all(|signal| signal.pin != *pin) {
                self.watch(pin, Direction::Internal, &ty, &target);
            }
            if force {
                // Or Verilator may put a constant driver's value in the signal's place.
                let (module, name) =
                    (&module.name, variable.name.rsplit('.').next().unwrap_or(pin));
                let _ = writeln!(
                    self.configuration,
                    "public_flat_rw -module \"{module}\" -var \"{name}\""
                );
                let value = self.add(&format!("{pin}.drive"), Direction::Input, &ty, false);
                let on = self.add(&enable, Direction::Input, &Type::bits(1), false);
                let _ = writeln!(
                    self.statements,
                    "  always @({on} or {value}) if ({on}) force {target} = {value}; else release {target};"
                );
            }
        }
        Ok(())
    }

    /// Probes each port of an instance, or each signal of an instance of an interface.
    fn add_instance(&mut self, path: &str, module: &Module) {
        for port in &module.variables {
            let pin = format!("{path}.{}", port.name);
            let wanted =
                port.direction != Direction::Internal || (module.is_interface && !port.is_constant);
            let ty = port.ty.as_ref().filter(|ty| wanted && ty.elements() <= MOST_ELEMENTS);
            if let Some(ty) = ty.filter(|_| self.signals.iter().all(|signal| signal.pin != pin)) {
                self.watch(&pin, Direction::Internal, ty, &format!("{}.{pin}", escaped(self.top)));
            }
        }
    }

    /// Returns the name of the new net.
    fn add(&mut self, pin: &str, direction: Direction, ty: &Type, is_port: bool) -> String {
        let net = format!("pinwright_pin{}", self.signals.len());
        let (pin, ty, member) = (pin.to_owned(), ty.clone(), net.clone());
        self.signals.push(Signal { pin, direction, ty, member, is_port, net: net.clone() });
        net
    }

    fn watch(&mut self, pin: &str, direction: Direction, ty: &Type, target: &str) {
        let net = self.add(pin, direction, ty, direction != Direction::Internal);
        for (net, target) in paired(ty, &net, target) {
            let _ = writeln!(self.statements, "  assign {net} = {target};");
        }
    }

    fn drive(&mut self, pin: &str, ty: &Type, target: &str) {
        let net = self.add(pin, Direction::Input, ty, true);
        for (net, target) in paired(ty, &net, target) {
            let _ = writeln!(self.statements, "  assign {target} = {net};");
        }
    }

    fn add_inout(&mut self, pin: &str, ty: &Type, target: &str) {
        self.watch(pin, Direction::Inout, ty, target);
        let value = self.add(&format!("{pin}.drive"), Direction::Input, ty, false);
        let on = self.add(&format!("{pin}.enable"), Direction::Input, ty, false);
        let bits: Vec<_> = (0..ty.width())
            .rev()
            .map(|bit| format!("{on}[{bit}] ? {value}[{bit}] : 1'bz"))
            .collect();
        let _ = writeln!(self.statements, "  assign {target} = {{{}}};", bits.join(", "));
    }

    /// The module's text.
    pub fn text(&self) -> String {
        let port = |signal: &Signal| {
            let direction = if signal.direction == Direction::Input { "input" } else { "output" };
            format!("\n  {direction} wire {}", declare(&signal.ty, &signal.net))
        };
        let ports: Vec<_> = self.signals.iter().map(port).collect();
        format!(
            "/* verilator lint_off ENUMVALUE */ /* verilator lint_off TIMESCALEMOD */
/* verilator lint_off PINMISSING */ /* verilator lint_off WIDTH */ /* verilator lint_off LATCH */
/* verilator lint_off ASSIGNIN */ /* verilator coverage_off */ /* verilator tracing_off */
module {WRAPPER} ({}\n);
/* verilator tracing_on */
{}endmodule
",
            ports.join(","),
            self.body()
        )
    }

    fn body(&self) -> String {
        let (top, parameters) = (escaped(self.top), overrides(&self.inputs.parameters, ""));
        let Self { declarations, connections, statements, .. } = self;
        let connections = connections.join(",\n    ");
        format!("{declarations}  {top} {parameters} {top} (\n    {connections}\n  );\n{statements}")
    }

    /// The same as the items of a module with no ports, for people to read.
    pub fn items(&self) -> String {
        let net = |signal: &Signal| {
            let kind = if signal.direction == Direction::Input { "logic" } else { "wire " };
            let pin = if signal.net == escaped(&signal.pin) { "" } else { &signal.pin };
            let line = format!("  {kind} {};  // {pin}", declare(&signal.ty, &signal.net));
            line.trim_end_matches([' ', '/']).to_owned() + "\n"
        };
        readable(&(self.signals.iter().map(net).collect::<String>() + "\n" + &self.body()))
    }

    /// The net of each pin in [`Wrapper::items`].
    pub fn nets(&self) -> BTreeMap<String, String> {
        let elements = |signal: &Signal| {
            let nets = signal.ty.unpack(&readable(&signal.net)).into_iter();
            let pins = signal.ty.unpack(&signal.pin).into_iter();
            pins.zip(nets).map(|(pin, net)| (pin.0, net.0)).collect::<Vec<_>>()
        };
        self.signals.iter().flat_map(elements).collect()
    }
}

/// The two sides of each assignment between a net of ours and a signal of the design.
fn paired(ty: &Type, net: &str, target: &str) -> Vec<(String, String)> {
    if !ty.is_loose() {
        return vec![(net.to_owned(), target.to_owned())];
    }
    let elements = ty.unpack(net).into_iter().zip(ty.unpack(target));
    elements.map(|((net, ty), (target, _))| (net, ty.packed(&target))).collect()
}

/// Means the same as the plain name, and allows any.
fn escaped(name: &str) -> String {
    format!("\\{name} ")
}

/// Undoes [`escaped`] for the names that do not need it.
fn readable(text: &str) -> String {
    // Keywords of SystemVerilog that are common as names in Verilog.
    const RESERVED: [&str; 8] = ["bit", "break", "byte", "do", "int", "logic", "ref", "type"];
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED.contains(&name)
    };
    let mut parts = text.split('\\');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| match part.split_once(' ') {
        Some((name, rest)) if is_plain(name) => text + name + rest,
        _ => text + "\\" + part,
    })
}

/// `#(.A(1))`, for the parameters that are directly under `prefix`.
fn overrides(parameters: &BTreeMap<String, String>, prefix: &str) -> String {
    let own = |(name, value): (&String, &String)| {
        let name = name.strip_prefix(prefix).filter(|name| !name.contains('.'))?;
        Some(format!(".{name}({})", literal(value)))
    };
    let list: Vec<_> = parameters.iter().filter_map(own).collect();
    if list.is_empty() { String::new() } else { format!("#({})", list.join(", ")) }
}

/// A plain vector, or an array of them, that connects to this type.
fn declare(mut ty: &Type, net: &str) -> String {
    let mut text = format!("[{}:0] {net}", ty.width() - 1);
    while let Type::Unpacked(range, element) = ty {
        text += &range.to_string();
        ty = element;
    }
    text
}
