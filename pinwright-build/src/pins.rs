//! Generates a design's typed pins, from a build script.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use crate::builder::{json, named_cache};
use crate::cargo::{fail_build_script, out_dir, watch};
use crate::error::{Error, IoContext, Result};
use crate::{Builder, Design, Direction, Elaborated, Port};

const KEYWORDS: &str = "_ Self abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

/// Generates a struct with a typed field for each port of a design. Call it from `build.rs`, and
/// take the struct into a bench with `pinwright::include_pins!("<top module>")`.
///
/// ```no_run
/// use pinwright_build::{Design, Pins};
///
/// Pins::of(Design::new().source("rtl/divider.sv")).generate();
/// Pins::of_bench_file("bench.toml").generate();
/// ```
///
/// Only the ports are read here, so `cargo check` stays quick. The bench compiles the model when
/// it first runs.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until `generate` is called"]
pub struct Pins {
    design: Design,
    bench_file: Option<PathBuf>,
    name: Option<String>,
}

impl Pins {
    /// The pins of a design. Its paths start from the package's folder.
    pub fn of(design: Design) -> Self {
        Self { design, bench_file: None, name: None }
    }

    /// The pins of a bench file's design. The Rust bench then adds to that file.
    pub fn of_bench_file(path: impl Into<PathBuf>) -> Self {
        Self { bench_file: Some(path.into()), ..Self::of(Design::new()) }
    }

    /// Names the bench and the struct, in place of the top module.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Writes the code, or has Cargo show the error and fail the build.
    pub fn generate(self) {
        if let Err(error) = self.try_generate() {
            fail_build_script(&error);
        }
    }

    /// Writes the code and tells Cargo about every input. Returns the file's path.
    pub fn try_generate(self) -> Result<PathBuf> {
        let out = out_dir()?;
        let (origin, mut design) = match &self.bench_file {
            Some(path) => (path.clone(), Design::of_bench_file(path)?),
            None => (self.design.base.clone(), self.design),
        };
        let builder = Builder::new(named_cache().unwrap_or_else(|| out.clone()))?;
        let (elaborated, files) = builder.elaborate_with_files(&design)?;
        watch(files.iter().chain(&self.bench_file));

        let origin = std::path::absolute(PathBuf::from(".").join(&origin)).reading(&origin)?;
        let origin = origin.into_os_string().into_string().map_err(|path| {
            Error::input(format!("the path {} is not valid Unicode", path.display()))
        })?;
        design.base = PathBuf::new();
        let design = self.bench_file.is_none().then(|| json(&design));
        let name = self.name.unwrap_or_else(|| elaborated.top.clone());
        let (mut code, ty) = structs(&name, &elaborated);
        let _ = writeln!(
            code,
            "impl ::pinwright::bench::DesignPins for {ty} {{
    const NAME: &'static str = {name:?};
    const ORIGIN: &'static str = {origin:?};
    const DESIGN: ::std::option::Option<&'static str> = ::std::option::Option::{design:?};
}}"
        );
        let path = out.join(format!("{}.rs", identifier(&name)));
        fs::write(&path, code).in_cache(&path)?;
        Ok(path)
    }
}

/// A pin, the pins whose names go on from its name, or both. Each key starts with `.` or `[`.
#[derive(Default)]
struct Node {
    own: Option<Port>,
    below: BTreeMap<String, Node>,
}

impl Node {
    fn insert(&mut self, port: Port) {
        let name = format!(".{}", port.name);
        let cuts: Vec<usize> =
            name.match_indices(['.', '[']).map(|(at, _)| at).chain([name.len()]).collect();
        let steps = cuts.windows(2).map(|cut| name[cut[0]..cut[1]].to_owned());
        let parts = port.parts();
        steps.fold(&mut *self, |node, step| node.below.entry(step).or_default()).own = Some(port);
        parts.into_iter().for_each(|part| self.insert(part));
    }
}

/// The code of the structs, and the name of the outermost one.
fn structs(name: &str, elaborated: &Elaborated) -> (String, String) {
    let mut root = Node::default();
    elaborated
        .ports
        .iter()
        .chain(&elaborated.extra_pins)
        .for_each(|port| root.insert(port.clone()));
    let mut writer = Writer::default();
    let ty = writer.structure(&root, &camel_case(name), true);
    (writer.code, ty)
}

#[derive(Default)]
struct Writer {
    code: String,
    /// The name of each struct so far, by its fields.
    shapes: BTreeMap<String, String>,
    names: HashSet<String>,
}

impl Writer {
    /// The Rust type of a node. `name` is for a struct, if it needs a new one.
    fn type_of(&mut self, node: &Node, name: &str) -> String {
        match &node.own {
            Some(port) if node.below.is_empty() => pin_type(port),
            _ => self.array(node, name).unwrap_or_else(|| self.structure(node, name, false)),
        }
    }

    /// An array, if the node has elements that are all alike and leave no gap.
    fn array(&mut self, node: &Node, name: &str) -> Option<String> {
        let index = |step: &String| step.strip_prefix('[')?.strip_suffix(']')?.parse().ok();
        let indices: Vec<usize> = node.below.keys().map(index).collect::<Option<_>>()?;
        let (low, high) = (indices.iter().min()?, indices.iter().max()?);
        let types: HashSet<_> = node.below.values().map(|it| self.type_of(it, name)).collect();
        let element = types.iter().next().filter(|_| types.len() == 1)?;
        let whole = node.own.as_ref().map_or_else(|| "()".to_owned(), pin_type);
        (high - low + 1 == indices.len())
            .then(|| format!("::pinwright::vip::Array<{element}, {low}, {high}, {whole}>"))
    }

    fn structure(&mut self, node: &Node, name: &str, is_root: bool) -> String {
        let (mut fields, mut values, mut taken) = (String::new(), String::new(), HashSet::new());
        let mut add = |declared: &str, field: &str, ty: &str, step: &str| {
            let _ = writeln!(fields, "    #[doc = {step:?}]\n    {declared}{field}: {ty},");
            let _ = writeln!(
                values,
                "            {field}: ::pinwright::vip::Bind::bind(env, &[name, {step:?}].concat())?,"
            );
        };
        let whole = node.own.as_ref().map(pin_type);
        if let Some(ty) = &whole {
            add("", &unused(&mut taken, "_whole".to_owned()), ty, "");
        }
        for (step, part) in &node.below {
            let bare = step.trim_matches(['.', '[', ']']);
            let ty = self.type_of(part, &format!("{name}{}", camel_case(bare)));
            let field = unused(&mut taken, identifier(bare));
            add("pub ", &field, &ty, if is_root { &step[1..] } else { step });
        }
        if let (Some(known), false) = (self.shapes.get(&fields), is_root) {
            return known.clone();
        }
        let name = unused(&mut self.names, identifier(name));
        let _ = writeln!(
            self.code,
            "/// Typed pins, generated by pinwright-build.
#[derive(Clone)]
#[allow(dead_code, non_snake_case, non_camel_case_types, clippy::all, clippy::pedantic)]
pub struct {name} {{
{fields}}}

#[allow(unused_variables)]
impl ::pinwright::vip::Bind for {name} {{
    fn bind(env: &mut ::pinwright::vip::Env, name: &str) -> ::pinwright::base::Result<Self> {{
        ::std::result::Result::Ok(Self {{
{values}        }})
    }}
}}
"
        );
        if let Some(ty) = whole {
            let _ = writeln!(
                self.code,
                "impl ::std::ops::Deref for {name} {{
    type Target = {ty};
    fn deref(&self) -> &{ty} {{
        &self._whole
    }}
}}
"
            );
        }
        self.shapes.insert(fields, name.clone());
        name
    }
}

fn pin_type(port: &Port) -> String {
    let value = match port.width {
        1 => "bool".to_owned(),
        width @ ..=128 => format!("u{}", width.next_power_of_two().max(8)),
        _ => "::pinwright::base::Bits".to_owned(),
    };
    let kind = if port.direction == Direction::Input { "Input" } else { "Output" };
    format!("::pinwright::vip::{kind}<{value}>")
}

/// A name from the RTL as Rust can take it.
fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if plain.is_empty() {
        "__".to_owned()
    } else if plain.starts_with(|first: char| first.is_ascii_digit()) {
        format!("_{plain}")
    } else if KEYWORDS.split(' ').any(|keyword| keyword == plain) {
        plain + "_"
    } else {
        plain
    }
}

fn camel_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// `name`, with as many underscores after it as make it new.
fn unused(taken: &mut HashSet<String>, mut name: String) -> String {
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_from_the_rtl_become_identifiers() {
        let names = ["data_i", "in", "self", "3", "a$b", "_", "", "*/ é"];
        assert_eq!(
            names.map(identifier),
            ["data_i", "in_", "self_", "_3", "a_b", "__", "__", "____"]
        );
        assert_eq!(camel_case("axi_ram2"), "AxiRam2");
    }
}
