//! Links a design into the crate whose build script is running.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::builder::{json, named_cache};
use crate::compile::Linkage;
use crate::error::{Error, Result};
use crate::inputs::{Inputs, extension};
use crate::{Builder, Built, Design, Variant, cache, tools};

impl Design {
    /// From a build script: compiles the design, links it into the crate and tells Cargo about
    /// every input. Returns the build, and a Rust expression of type `sim::Linked`, in which
    /// `sim` is the path of Pinwright's module of that name.
    #[doc(hidden)]
    pub fn link(&self, name: &str, sim: &str) -> Result<(Built, String)> {
        let out = out_dir()?;
        for variable in ["CXX", "CXXFLAGS"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let builder = Builder::new(named_cache().unwrap_or_else(|| out.clone()))?;
        let built = builder.build_as(self, Variant::default(), Linkage::Object)?;
        watch(&built.files);

        // Only the table stays visible, under a name that no other crate's model has.
        let owner = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let symbol = format!("pinwright_model_{}", &cache::hash(format!("{owner} {name}"))[..16]);
        let object = out.join(format!("{symbol}.o"));
        let mut objcopy = Command::new("objcopy");
        objcopy.args(["--redefine-sym", &format!("pinwright_model={symbol}")]);
        objcopy.args(["--keep-global-symbol", &symbol]).arg(&built.library).arg(&object);
        tools::run(&mut objcopy, "objcopy")?;
        let archived =
            cc::Build::new().cpp(true).object(&object).cargo_metadata(false).try_compile(&symbol);
        archived.map_err(|error| Error::tool(format!("cannot archive the model: {error}")))?;
        println!("cargo::rustc-link-search=native={}", out.display());
        println!("cargo::rustc-link-lib=stdc++");
        let inputs = Inputs::read(self)?;
        let shared = inputs.native.iter().filter(|file| extension(Path::new(file)) == "so");
        let shared = shared.filter_map(|file| inputs.links.resolve(file).canonicalize().ok());
        for argument in
            shared.map(|path| path.display().to_string()).chain(inputs.link_flags.clone())
        {
            println!("cargo::rustc-link-arg={argument}");
        }

        let description = json(&built);
        let expression = format!(
            "{{
    #[link(name = \"{symbol}\", kind = \"static\")]
    unsafe extern \"C\" {{
        static {symbol}: ::std::ffi::c_void;
    }}
    // SAFETY: the table and its description come from one build.
    unsafe {{ {sim}::Linked::new(&raw const {symbol}, {description:?}) }}
}}"
        );
        Ok((built, expression))
    }
}

/// Has Cargo run the build script again when Verilator or one of these files changes.
pub(crate) fn watch<'a>(files: impl IntoIterator<Item = &'a PathBuf>) {
    for variable in ["VERILATOR", "VERILATOR_ROOT"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    for file in files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
}

pub(crate) fn out_dir() -> Result<PathBuf> {
    let out = env::var_os("OUT_DIR").map(PathBuf::from);
    out.ok_or_else(|| Error::input("OUT_DIR is not set").with_help("call this from a build script"))
}

/// Has Cargo show an error, with its help, and fail the build.
#[doc(hidden)]
pub fn fail_build_script(error: &(dyn std::error::Error + 'static)) {
    let help =
        error.downcast_ref::<Error>().and_then(Error::help).map(|help| format!("help: {help}"));
    for line in error.to_string().lines().chain(help.as_deref()) {
        println!("cargo::error={line}");
    }
}
