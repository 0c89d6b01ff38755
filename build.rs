//! Compiles the bridge and the bundled designs.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pinwright_build::{Design, Verilator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = build() {
        pinwright_build::fail_build_script(&*error);
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed=VERILATOR");
    let verilator = Verilator::find()?;
    pinwright_build::find_compiler()?;
    fs::write(out.join("pinwright_table.h"), pinwright_build::TABLE_HEADER)?;
    bind_table(&out, &verilator)?;

    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=src/sim/ffi.rs");
    cxx_build::bridge("src/sim/ffi.rs")
        .file("cpp/instance.cpp")
        .includes([Path::new("cpp"), &out])
        .std("c++17")
        .try_compile("pinwright_bridge")?;

    let mut arms = String::new();
    for (name, design) in bundled_designs()? {
        let (_, linked) = design.link(&name, "crate::sim")?;
        writeln!(arms, "({name:?}, || {linked}),")?;
    }
    Ok(fs::write(out.join("bundled.rs"), format!("&[{arms}]"))?)
}

fn bind_table(out: &Path, verilator: &Verilator) -> Result<()> {
    let headers = [out.join("pinwright_table.h"), verilator.include.join("vltstd/svdpi.h")];
    let bindings = bindgen::builder()
        .headers(headers.iter().map(|path| path.to_string_lossy()))
        .allowlist_item("pinwright_.*|PINWRIGHT_.*|svBitVecVal")
        .prepend_enum_name(false)
        .formatter(bindgen::Formatter::None);
    // bindgen panics if it cannot load libclang.
    let generated = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| bindings.generate()));
    let missing = "libclang was not found: install it (`sudo apt-get install libclang-dev`), \
        or run scripts/setup";
    Ok(generated.map_err(|_| missing)??.write_to_file(out.join("table.rs"))?)
}

/// The `[design]` of each `rtl/<folder>/<name>.toml`.
fn bundled_designs() -> Result<Vec<(String, Design)>> {
    let mut designs = Vec::new();
    if env::var_os("CARGO_FEATURE_BUNDLED").is_none() {
        return Ok(designs);
    }
    println!("cargo::rerun-if-changed=rtl");
    for folder in fs::read_dir("rtl")? {
        let folder = folder?.path();
        for file in fs::read_dir(&folder).into_iter().flatten() {
            let file = file?.path();
            if let (Some(name), true) =
                (file.file_stem(), file.extension() == Some("toml".as_ref()))
            {
                designs.push((name.to_string_lossy().into_owned(), Design::of_bench_file(&file)?));
            }
        }
    }
    designs.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(designs)
}
