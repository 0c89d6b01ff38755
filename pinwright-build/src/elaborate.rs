//! Runs Verilator on a design: first to learn its ports, then to write its C++.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::cache;
use crate::design::literal;
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::interfaces::{self, InterfacePort};
use crate::netlist::{Module, Netlist};
use crate::packages;
use crate::port::{Port, storage_bytes};
use crate::tools::{self, Printed, Verilator};
use crate::tree::Node;
use crate::wrapper::{WRAPPER, Wrapper};
use crate::{Variant, WaveFormat};

/// The folder, in the scratch folder, that Verilator writes to.
pub(crate) const GENERATED: &str = "generated";
const PACKAGE: (&str, &str) = ("pinwright_pkg.sv", include_str!("../sv/pinwright_pkg.sv"));
const FIRST_WITH_JSON: u32 = 5030;

/// What a design looks like from outside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Elaborated {
    /// The name of the top module.
    pub top: String,
    /// Its ports, in the order of declaration.
    pub ports: Vec<Port>,
    /// The other pins: probes, and the `.drive` and `.enable` of each inout and force.
    pub extra_pins: Vec<Port>,
    /// The parameters that can be set, with their values. Integers are in decimal.
    pub parameters: BTreeMap<String, String>,
    /// The instances that probes like `u_fifo.*` name, by their paths.
    pub instances: BTreeMap<String, Instance>,
    /// Verilator's warnings, as it printed them.
    pub warnings: String,
    /// How a bench in plain SystemVerilog instantiates it.
    pub standalone: Standalone,
}

/// What a SystemVerilog bench needs to hold a design, in any simulator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standalone {
    /// Module items that declare a net for each pin and instantiate the design.
    pub items: String,
    /// The net of each pin.
    pub nets: BTreeMap<String, String>,
    /// The include folders, macros and sources, as command-line arguments. Their paths are
    /// stand-ins: see [`Built::restore_paths`](crate::Built::restore_paths).
    pub arguments: Vec<String>,
}

/// A module inside the design.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Instance {
    /// The name of its module.
    pub module: String,
    /// Its parameters, as for [`Elaborated::parameters`].
    pub parameters: BTreeMap<String, String>,
}

/// One design in one scratch folder.
pub(crate) struct Session<'a> {
    verilator: &'a Verilator,
    inputs: &'a Inputs,
    folder: &'a Path,
    sources: Vec<String>,
    wrapped: bool,
    /// Warnings of our own.
    notes: String,
    /// The length of the elaborated design as JSON; 0 for a Verilator that writes none.
    tree_bytes: usize,
    pub elaborated: Elaborated,
    /// The C++ name and the size of each top-level member, by slot.
    pub members: Vec<(String, u64)>,
    pub two_state_outputs: HashSet<String>,
}

pub(crate) fn unclear_top(names: &[&str]) -> Error {
    Error::input(format!("the top module could be any of {}", names.join(", ")))
        .with_help("name one with `--top`, or with `top` in the bench file")
}

impl<'a> Session<'a> {
    pub fn elaborate(
        verilator: &'a Verilator,
        inputs: &'a Inputs,
        folder: &'a Path,
    ) -> Result<Self> {
        inputs.links.create_in(folder)?;
        let (notes, elaborated, members, two_state_outputs) = Default::default();
        let sources = inputs.sources.clone();
        let mut session = Self {
            verilator,
            inputs,
            folder,
            sources,
            wrapped: false,
            notes,
            tree_bytes: 0,
            elaborated,
            members,
            two_state_outputs,
        };
        let (netlist, ports) = session.first_netlist()?;
        let root = match netlist.roots()[..] {
            [root] => root,
            [] => return Err(Error::input("the sources hold no module")),
            ref roots => {
                return Err(unclear_top(&Vec::from_iter(roots.iter().map(|root| &*root.name))));
            }
        };
        let mut inner = root.instances.iter().filter_map(|(_, id)| netlist.module(id));
        let top = inner.find(|module| session.wrapped && !module.is_interface).unwrap_or(root);
        let dotted = inputs.parameters.keys().filter_map(|name| Some(name.split_once('.')?.0));
        let mut named = dotted.chain(inputs.interface_ports.keys().map(String::as_str));
        if let Some(name) = named.find(|name| ports.iter().all(|port| port.name != *name)) {
            return Err(Error::input(format!("`{}` has no interface port `{name}`", top.name)));
        }

        let mut wrapper = Wrapper::new(inputs, &top.name);
        wrapper.add_ports(top);
        ports.iter().try_for_each(|port| wrapper.add_interface(port, &netlist, root))?;
        wrapper.add_shells(&netlist, top, "");
        wrapper.add_probes(&netlist, top)?;
        if wrapper.is_needed() {
            session.wrap(&wrapper)?;
        }
        session.describe(top, &wrapper);
        for probe in &inputs.probes {
            let instance = netlist.instance(top, probe)?.map(|(path, module)| {
                let (module, parameters) = (module.name.clone(), module.parameters());
                (path.to_owned(), Instance { module, parameters })
            });
            session.elaborated.instances.extend(instance);
        }
        session.two_state_outputs = netlist.two_state_outputs();
        Ok(session)
    }

    fn describe(&mut self, top: &Module, wrapper: &Wrapper) {
        let mut arguments = self.preprocessor_arguments();
        let sources = self.sources.iter().chain(&self.inputs.libraries);
        arguments.extend(sources.filter(|name| !name.ends_with(".vlt")).cloned());
        let elaborated = &mut self.elaborated;
        elaborated.standalone =
            Standalone { items: wrapper.items(), nets: wrapper.nets(), arguments };
        elaborated.top = top.name.clone();
        elaborated.parameters = top.parameters();
        for (slot, signal) in (0..).zip(&wrapper.signals) {
            let (ty, list) = (
                &signal.ty,
                if signal.is_port { &mut elaborated.ports } else { &mut elaborated.extra_pins },
            );
            list.extend(Port::all_in(slot, &signal.pin, signal.direction, ty));
            self.members
                .push((signal.member.clone(), ty.elements() * storage_bytes(ty.width()) as u64));
        }
        for port in &wrapper.skipped {
            self.notes += &format!(
                "%Warning: the port `{port}` has no pin: it is too large, or not made of bits\n"
            );
        }
        elaborated.warnings += &self.notes;
    }

    /// Elaborates the design, mending what Verilator cannot take as it is given.
    fn first_netlist(&mut self) -> Result<(Netlist, Vec<InterfacePort>)> {
        let read = |name: &String| cache::read(&self.folder.join(name));
        let texts: Vec<_> = self.sources.iter().map(read).collect::<Result<_>>()?;
        let mut sorted: Vec<_> =
            packages::order(&texts).into_iter().map(|at| self.sources[at].clone()).collect();
        if texts.iter().any(|text| text.contains("pinwright_pkg")) {
            cache::write(&self.folder.join(PACKAGE.0), PACKAGE.1)?;
            self.sources.insert(0, PACKAGE.0.to_owned());
            sorted.insert(0, PACKAGE.0.to_owned());
        }
        let has_interface_ports =
            |error: &Error| error.to_string().contains("Interfaced port on top level");
        let mut result = self.netlist();
        if sorted != self.sources && result.as_ref().is_err_and(|error| !has_interface_ports(error))
        {
            self.sources = sorted;
            result = self.netlist();
        }
        if !result.as_ref().is_err_and(has_interface_ports) {
            return Ok((result?, Vec::new()));
        }
        let (top, ports) = interfaces::find(&self.run(&["-E", "-P"])?.stdout, self.inputs)?;
        let mut trial = Wrapper::new(self.inputs, &top);
        ports.iter().for_each(|port| trial.instantiate(port, &[]));
        self.wrap(&trial)?;
        Ok((self.netlist()?, ports))
    }

    fn wrap(&mut self, wrapper: &Wrapper) -> Result<()> {
        self.wrapped = true;
        let configuration = format!("`verilator_config\n{}", wrapper.configuration);
        cache::write(&self.folder.join(format!("{WRAPPER}.vlt")), configuration)?;
        cache::write(&self.folder.join(format!("{WRAPPER}.sv")), wrapper.text())
    }

    fn netlist(&mut self) -> Result<Netlist> {
        let json = self.verilator.version >= FIRST_WITH_JSON;
        let only = if json { "--json-only" } else { "--xml-only" };
        self.elaborated.warnings = self.run(&[only, "--Mdir", "tree"])?.stderr;
        if json {
            let text = cache::read(&self.folder.join("tree/Vmodel.tree.json"))?;
            self.tree_bytes = text.len();
            return Ok(Netlist::new(&Node::from_json(&text)?, false));
        }
        let text = cache::read(&self.folder.join("tree/Vmodel.xml"))?;
        let some_unpacked = text.contains("<structdtype") && {
            let source = self.run(&["-E", "-P", "--Mdir", "preprocessed"])?.stdout;
            source.split("struct").skip(1).any(|rest| rest.trim_start().starts_with('{'))
        };
        Ok(Netlist::new(&Node::from_xml(&text)?, some_unpacked))
    }

    /// Writes the model's C++.
    pub fn verilate(&mut self, variant: Variant) -> Result<()> {
        let mut options = vec!["--cc", "--Mdir", GENERATED, "-O3"];
        options.extend(["--x-initial", "unique", "--x-assign", "unique"]);
        // Coverage counters make modules larger. If size decided which are inlined, variables
        // would have other names in that variant, and so other power-on values.
        options.extend(["--inline-mult", "0"]);
        if self.verilator.version >= 5052 && self.tree_bytes < 1 << 20 {
            // In a small design, finding the inputs that changed costs more than it saves.
            options.push("-fno-ico-change-detect");
        }
        options.extend(match variant.waves {
            Some(WaveFormat::Fst) => &["--trace-fst", "--trace-structs"][..],
            Some(WaveFormat::Vcd) => &["--trace", "--trace-structs"],
            None => &[],
        });
        if variant.code_coverage {
            // Splitting a process moves its counters away from the variables that their branches
            // test, and they then count the wrong branch.
            options.extend(["--coverage", "-fno-split"]);
        }
        self.elaborated.warnings = self.run(&options)?.stderr + &self.notes;
        Ok(())
    }

    fn preprocessor_arguments(&self) -> Vec<String> {
        let folders = self.inputs.search.iter().map(|folder| format!("-I{folder}"));
        let macros = self.inputs.defines.iter().map(|(name, value)| match value.as_str() {
            "" => format!("-D{name}"),
            value => format!("-D{name}={value}"),
        });
        folders.chain(macros).collect()
    }

    fn run(&self, options: &[&str]) -> Result<Printed> {
        let inputs = self.inputs;
        let mut command = Command::new(&self.verilator.path);
        command.current_dir(self.folder).args(options);
        command.args([
            "--prefix",
            "Vmodel",
            "--assert",
            "--timing",
            "-Wno-fatal",
            "--relative-includes",
        ]);
        // Names in C++ are no concern of the user.
        command.arg("-Wno-SYMRSVDWORD");
        // One tick of the model is then one tick of the kernel.
        command.args(["--timescale", "1ns/1ps", "--timescale-override", "/1ps"]);
        command.args(self.preprocessor_arguments().iter().map(
            |word| match word.starts_with("-I") {
                true => word.trim_end_matches('/'),
                false => word,
            },
        ));
        command.args(self.wrapped.then(|| format!("{WRAPPER}.vlt")));
        if !inputs.forces.is_empty() {
            command.args(["-Wno-MULTIDRIVEN", "-Wno-BLKANDNBLK"]);
        }
        command.args(&inputs.flags).args(&self.sources);
        command.args(inputs.libraries.iter().flat_map(|file| ["-v", file]));
        if self.wrapped {
            // Old versions do not know a warning that the wrapper turns off.
            command.args(["-Wfuture-ENUMVALUE", "--top-module", WRAPPER, &format!("{WRAPPER}.sv")]);
        } else {
            let own = inputs.parameters.iter().filter(|(name, _)| !name.contains('.'));
            command.args(own.map(|(name, value)| format!("-G{name}={}", literal(value))));
            command.args(inputs.top.iter().flat_map(|top| ["--top-module", top]));
        }
        tools::run(&mut command, "Verilator").map_err(|error| {
            let text = error.to_string();
            let usage = [
                "from the command line were not found",
                "Specified --top-module",
                "Invalid option",
            ];
            match text.lines().find(|line| usage.iter().any(|sign| line.contains(sign))) {
                Some(line) => {
                    Error::input(format!("Verilator: {}", line.trim_start_matches("%Error: ")))
                }
                None => error,
            }
        })
    }
}
