//! What to build.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::Result;
use crate::{Builder, Built};

/// Sources and the settings that they are compiled with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Design {
    /// The folder that relative paths start from, in flags and `-f` lists too. Empty means the
    /// current folder.
    pub base: PathBuf,
    /// The module under test. Needed only if several are not instantiated.
    pub top: Option<String>,
    /// SystemVerilog, Verilog and `.vlt` files, and C or C++ sources and libraries for DPI.
    pub sources: Vec<PathBuf>,
    /// Files that list sources and options, as for Verilator's `-f`.
    pub filelists: Vec<PathBuf>,
    /// Where `` `include `` looks.
    pub include_dirs: Vec<PathBuf>,
    /// Preprocessor macros. An empty value only defines the name.
    #[serde(deserialize_with = "scalars")]
    pub defines: BTreeMap<String, String>,
    /// Parameters of the top module, or as `port.NAME`, of the interface on one of its ports.
    #[serde(deserialize_with = "scalars")]
    pub parameters: BTreeMap<String, String>,
    /// More arguments for Verilator.
    pub verilator_flags: Vec<String>,
    /// Internal signals to read, by their path below the top module. `u_fifo.*` stands for every
    /// port of an instance.
    pub probes: Vec<String>,
    /// Internal signals to read and to force.
    pub forces: Vec<String>,
    /// The type of each interface port whose declaration leaves it open: `axi_if.slave[2]`.
    pub interface_ports: BTreeMap<String, String>,
}

/// Takes numbers and booleans where text is stored.
fn scalars<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<BTreeMap<String, String>, D::Error> {
    let text = |value| match value {
        serde_json::Value::String(text) => text,
        serde_json::Value::Bool(flag) => u8::from(flag).to_string(),
        other => other.to_string(),
    };
    let map = BTreeMap::<String, serde_json::Value>::deserialize(deserializer)?;
    Ok(map.into_iter().map(|(name, value)| (name, text(value))).collect())
}

impl Design {
    /// A design with no sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the folder that relative paths start from.
    pub fn base(mut self, folder: impl Into<PathBuf>) -> Self {
        self.base = folder.into();
        self
    }

    /// Names the module under test.
    pub fn top(mut self, module: impl Into<String>) -> Self {
        self.top = Some(module.into());
        self
    }

    /// Adds a source file.
    pub fn source(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(path.into());
        self
    }

    /// Adds a filelist.
    pub fn filelist(mut self, path: impl Into<PathBuf>) -> Self {
        self.filelists.push(path.into());
        self
    }

    /// Adds a folder for `` `include ``.
    pub fn include_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(path.into());
        self
    }

    /// Defines a macro.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.insert(name.into(), value.to_string());
        self
    }

    /// Sets a parameter to a number, a Verilog literal or a string.
    pub fn parameter(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.insert(name.into(), value.to_string());
        self
    }

    /// Adds one argument for Verilator.
    pub fn verilator_flag(mut self, flag: impl Into<String>) -> Self {
        self.verilator_flags.push(flag.into());
        self
    }

    /// Makes an internal signal readable.
    pub fn probe(mut self, path: impl Into<String>) -> Self {
        self.probes.push(path.into());
        self
    }

    /// Makes an internal signal readable and forceable.
    pub fn force(mut self, path: impl Into<String>) -> Self {
        self.forces.push(path.into());
        self
    }

    /// Gives the type of an interface port.
    pub fn interface_port(mut self, port: impl Into<String>, ty: impl Into<String>) -> Self {
        self.interface_ports.insert(port.into(), ty.into());
        self
    }

    /// Compiles a shared library, or finds it in the cache.
    pub fn build(&self, variant: Variant) -> Result<Built> {
        Builder::from_env()?.build(self, variant)
    }
}

/// What a build records besides simulating. Every variant of a design behaves the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// The format of the waveforms that it can write.
    pub waves: Option<WaveFormat>,
    /// Whether it counts lines, branches, toggles and `cover` statements.
    pub code_coverage: bool,
}

/// A waveform file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WaveFormat {
    /// GTKWave's compressed format.
    Fst,
    /// The text format of IEEE 1800.
    Vcd,
}

/// A parameter's value as Verilog writes it.
pub(crate) fn literal(value: &str) -> String {
    match value.parse::<i128>() {
        // An unsized literal has 32 bits.
        Ok(number) if number > i128::from(i32::MAX) => {
            format!("{}'d{number}", (128 - number.leading_zeros()).next_multiple_of(32))
        }
        _ if value.starts_with("0x") => {
            format!("{}'h{}", (4 * (value.len() - 2)).max(32), &value[2..])
        }
        _ if value.starts_with(|c: char| c.is_ascii_digit() || "-'\"".contains(c)) => {
            value.to_owned()
        }
        _ => format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn parameter_values_become_verilog_literals() {
        for (value, expected) in [
            ("8", "8"),
            ("-1", "-1"),
            ("4'hf", "4'hf"),
            ("0x1f", "32'h1f"),
            ("4294967296", "64'd4294967296"),
            ("fast", "\"fast\""),
            ("\"8\"", "\"8\""),
        ] {
            assert_eq!(super::literal(value), expected);
        }
    }
}
