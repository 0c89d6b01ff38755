//! Runs Verilator on a design: first to learn its ports, then to write its C++.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::cache;
use crate::design::literal;
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::netlist::Netlist;
use crate::port::{Direction, Port, storage_bytes};
use crate::tools::{self, Verilator};
use crate::tree::Node;
use crate::{Variant, WaveFormat};

/// The folder, in the scratch folder, that Verilator writes to.
pub(crate) const GENERATED: &str = "generated";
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
    /// Verilator's warnings, as it printed them.
    pub warnings: String,
}

/// One design in one scratch folder.
pub(crate) struct Session<'a> {
    verilator: &'a Verilator,
    inputs: &'a Inputs,
    folder: &'a Path,
    pub elaborated: Elaborated,
    /// The C++ name and the size of each top-level member, by slot.
    pub members: Vec<(String, u64)>,
}

impl<'a> Session<'a> {
    pub fn elaborate(
        verilator: &'a Verilator,
        inputs: &'a Inputs,
        folder: &'a Path,
    ) -> Result<Self> {
        inputs.links.create_in(folder)?;
        let mut session = Self {
            verilator,
            inputs,
            folder,
            elaborated: Elaborated::default(),
            members: Vec::new(),
        };
        let (netlist, warnings) = session.netlist()?;
        let top = match netlist.roots()[..] {
            [top] => top,
            [] => return Err(Error::input("the sources hold no module")),
            ref several => {
                let names: Vec<_> = several.iter().map(|module| module.name.as_str()).collect();
                return Err(Error::input(format!(
                    "the top module could be any of {}",
                    names.join(", ")
                ))
                .with_help("name one with `--top`, or with `top` in the bench file"));
            }
        };
        session.elaborated.top = top.name.clone();
        session.elaborated.warnings = warnings;
        for variable in &top.variables {
            if let Some(value) = &variable.parameter {
                session.elaborated.parameters.insert(variable.name.clone(), value.clone());
            }
            if let (Some(ty), true) = (&variable.ty, variable.direction != Direction::Internal) {
                let slot = session.members.len() as u32;
                session.elaborated.ports.extend(Port::all_in(
                    slot,
                    &variable.name,
                    variable.direction,
                    ty,
                ));
                session.members.push((
                    variable.member.clone(),
                    ty.elements() * storage_bytes(ty.width()) as u64,
                ));
            }
        }
        Ok(session)
    }

    fn netlist(&self) -> Result<(Netlist, String)> {
        let json = self.verilator.version >= FIRST_WITH_JSON;
        let warnings =
            self.run(&[if json { "--json-only" } else { "--xml-only" }, "--Mdir", "tree"])?;
        let tree = match json {
            true => Node::from_json(&cache::read(&self.folder.join("tree/Vmodel.tree.json"))?)?,
            false => Node::from_xml(&cache::read(&self.folder.join("tree/Vmodel.xml"))?)?,
        };
        Ok((Netlist::new(&tree), warnings))
    }

    /// Writes the model's C++.
    pub fn verilate(&mut self, variant: Variant) -> Result<()> {
        let mut options = vec!["--cc", "--Mdir", GENERATED, "-O3"];
        options.extend(["--x-initial", "unique", "--x-assign", "unique"]);
        // Coverage counters make modules larger. If size decided which are inlined, variables
        // would have other names in that variant, and so other power-on values.
        options.extend(["--inline-mult", "0"]);
        options.extend(match variant.waves {
            Some(WaveFormat::Fst) => &["--trace-fst", "--trace-structs"][..],
            Some(WaveFormat::Vcd) => &["--trace", "--trace-structs"],
            None => &[],
        });
        options.extend(variant.code_coverage.then_some("--coverage"));
        self.elaborated.warnings = self.run(&options)?;
        Ok(())
    }

    /// Returns the warnings.
    fn run(&self, options: &[&str]) -> Result<String> {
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
        // One tick of the model is then one tick of the kernel.
        command.args(["--timescale", "1ns/1ps", "--timescale-override", "/1ps"]);
        command
            .args(inputs.search.iter().map(|folder| format!("-I{}", folder.trim_end_matches('/'))));
        command.args(inputs.defines.iter().map(|(name, value)| match value.as_str() {
            "" => format!("-D{name}"),
            value => format!("-D{name}={value}"),
        }));
        command.args(
            inputs.parameters.iter().map(|(name, value)| format!("-G{name}={}", literal(value))),
        );
        command.args(inputs.top.iter().flat_map(|top| ["--top-module", top]));
        command.args(&inputs.flags).args(&inputs.sources);
        command.args(inputs.libraries.iter().flat_map(|file| ["-v", file]));
        Ok(tools::run(&mut command, "Verilator")?.stderr)
    }
}
