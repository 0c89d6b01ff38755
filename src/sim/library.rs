//! A compiled design, loaded or linked, from which models are made.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::Arc;

use pinwright_build::{Built, Design, Port, Variant};
use rustc_hash::FxHashMap;

use super::ffi::table::{PINWRIGHT_TABLE_VERSION, pinwright_table};
use crate::base::{Error, Expr, Result};

impl From<pinwright_build::Error> for Error {
    fn from(error: pinwright_build::Error) -> Self {
        let converted = if error.is_input() {
            Self::input(error.to_string())
        } else {
            Self::tool(error.to_string())
        };
        match error.help() {
            Some(help) => converted.help(help),
            None => converted,
        }
    }
}

/// A compiled design. It is cheap to clone, and its code is never unloaded.
#[derive(Clone)]
pub struct Library(Arc<Shared>);

struct Shared {
    table: &'static pinwright_table,
    built: Built,
    by_name: FxHashMap<String, Port>,
}

impl Library {
    /// Compiles the design, or finds it in the cache, and loads it.
    pub fn build(design: &Design, variant: Variant) -> Result<Self> {
        Self::load(design.build(variant)?)
    }

    /// Loads what a [`Builder`](pinwright_build::Builder) made.
    pub fn load(built: Built) -> Result<Self> {
        let failed = |error: libloading::Error| {
            let cause = std::error::Error::source(&error)
                .map_or_else(|| error.to_string(), |cause| cause.to_string());
            Error::tool(format!("cannot load {}: {cause}", built.library.display()))
        };
        // SAFETY: the builder checked that this file is the model that it compiled.
        let library = unsafe { libloading::Library::new(&built.library) }.map_err(failed)?;
        // SAFETY: every model defines this symbol as its table. The library is forgotten below,
        // so the table lasts as long as the process.
        let table = unsafe {
            &**library.get::<*const pinwright_table>(b"pinwright_model").map_err(failed)?
        };
        std::mem::forget(library);
        Self::new(table, built)
    }

    fn new(table: &'static pinwright_table, built: Built) -> Result<Self> {
        if table.version != PINWRIGHT_TABLE_VERSION {
            return Err(Error::tool("the model was compiled by another version of Pinwright")
                .help("use the same version of pinwright and pinwright-build"));
        }
        let ports = built.ports.iter().chain(&built.extra_pins);
        let by_name = ports.map(|port| (port.name.clone(), port.clone())).collect();
        Ok(Self(Arc::new(Shared { table, built, by_name })))
    }

    /// Identifies the sources and settings, whatever the variant and wherever the files lie.
    pub fn rtl_hash(&self) -> &str {
        &self.0.built.rtl_hash
    }

    /// The name of the top module.
    pub fn top(&self) -> &str {
        &self.0.built.top
    }

    /// The ports of the top module.
    pub fn ports(&self) -> &[Port] {
        &self.0.built.ports
    }

    /// The top module's parameters that hold whole numbers, for use in expressions.
    pub fn parameters(&self) -> Vec<(String, i128)> {
        self.parameters_of("")
    }

    /// The same for an instance whose ports are probed, by its path. The top's path is empty.
    pub(crate) fn parameters_of(&self, instance: &str) -> Vec<(String, i128)> {
        let built = &self.0.built;
        let parameters = built.instances.get(instance).map_or(&built.parameters, |i| &i.parameters);
        let no_names = |name: &str| Err(Error::input(name));
        let number = |(name, value): (&String, &String)| {
            Some((name.clone(), Expr::compile(value, &no_names).ok()?.constant()?))
        };
        parameters.iter().filter_map(number).collect()
    }

    /// Verilator's warnings.
    pub fn warnings(&self) -> &str {
        &self.0.built.warnings
    }

    /// All that is known of the build: its parameters, variant and files, for example.
    pub fn built(&self) -> &Built {
        &self.0.built
    }

    /// Finds a pin's direction and width without making a model. For names, see
    /// [`Model::pin`](super::Model::pin).
    pub fn port(&self, name: &str) -> Result<Port> {
        let cuts = name.rmatch_indices(['.', '[']).map(|(at, _)| at);
        for cut in [name.len()].into_iter().chain(cuts) {
            if let Some(port) = self.0.by_name.get(&name[..cut]) {
                return Ok(port.select(&name[cut..])?);
            }
        }
        let known = self.ports().iter().chain(&self.0.built.extra_pins).map(|port| &port.name);
        let error = Error::unknown("pin", name, known);
        let start = name.split(['.', '[']).next();
        let on_a_port = self.0.by_name.keys().any(|known| known.split(['.', '[']).next() == start);
        Err(match name.contains('.') && !on_a_port {
            true => {
                error.help("to reach a signal inside the design, list it in the design's `probes`")
            }
            false => error,
        })
    }

    pub(super) fn table(&self) -> &'static pinwright_table {
        self.0.table
    }
}

/// A design that a build script linked into this program.
#[doc(hidden)]
pub(crate) struct Linked {
    table: &'static pinwright_table,
    description: &'static str,
}

impl Linked {
    /// # Safety
    ///
    /// Both arguments must be those that `pinwright-build` generated for one design.
    pub unsafe fn new(table: *const c_void, description: &'static str) -> Self {
        // SAFETY: the caller passes the address of a model's table, which is a constant.
        Self { table: unsafe { &*table.cast() }, description }
    }

    /// The design, ready for making models.
    pub fn library(&self) -> Result<Library> {
        let built = serde_json::from_str(self.description);
        let built =
            built.map_err(|error| Error::tool(format!("cannot read a linked model: {error}")))?;
        Library::new(self.table, built)
    }
}

type Bundled = (&'static str, fn() -> Linked);

const BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// A bundled design with its default parameters, by the name of its bench file. `None` if
/// `VERILATOR` names another Verilator than the one that it was compiled with.
pub(crate) fn linked(name: &str) -> Option<Library> {
    let named = std::env::var("VERILATOR").ok().filter(|path| !path.is_empty());
    if named.is_some() && named.as_deref() != option_env!("VERILATOR") {
        return None;
    }
    BUNDLED.iter().find(|(bundled, _)| *bundled == name).and_then(|(_, link)| link().library().ok())
}
