//! Finds a design in the cache, or builds it there.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache, hash, hash_file};
use crate::compile::{self, Compilation, Linkage};
use crate::elaborate::{GENERATED, Session};
use crate::error::{Error, IoContext, Result};
use crate::inputs::{Inputs, Links};
use crate::tools::{self, Verilator};
use crate::{Design, Elaborated, Survey, Variant};

const MODEL: &str = "model.so";
/// Where Verilator lists the files that it read.
const RECORD: &str = "Vmodel__verFiles.dat";
const MANIFEST: &str = "manifest.json";

/// A compiled design. Its ports and parameters are those of [`Elaborated`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    /// The shared library.
    pub library: PathBuf,
    /// Identifies the sources and settings, whatever the variant and wherever the files lie.
    pub rtl_hash: String,
    /// What the build can record.
    pub variant: Variant,
    /// Whether the design schedules events of its own, as `#` delays do.
    pub has_delays: bool,
    /// Whether it holds the user's C or C++, which may keep state from one model to the next.
    pub has_user_code: bool,
    /// False if it came from the cache.
    pub compiled: bool,
    /// Every file of the user's that the build read.
    pub files: Vec<PathBuf>,
    elaborated: Elaborated,
    links: Links,
}

impl Deref for Built {
    type Target = Elaborated;

    fn deref(&self) -> &Elaborated {
        &self.elaborated
    }
}

impl Built {
    /// Puts the user's paths into text that the model wrote, which names files by stand-ins.
    #[doc(hidden)]
    pub fn restore_paths(&self, text: &str) -> String {
        self.links.restore(text)
    }
}

/// What is stored beside a model. Its folder is named by the hash of this file.
#[derive(Serialize, Deserialize)]
struct Manifest {
    model_hash: String,
    has_delays: bool,
    elaborated: Elaborated,
    /// The files that were read without being named, with their hashes.
    found: BTreeMap<String, String>,
    /// Files that do not exist, and would have been read in place of those if they did.
    absent: Vec<String>,
}

/// Builds designs, with settings that do not change how they behave.
#[derive(Clone, Debug)]
pub struct Builder {
    pub(crate) cache: Cache,
    optimise: bool,
}

impl Builder {
    /// A builder that keeps its cache in this folder.
    pub fn new(cache: impl AsRef<Path>) -> Result<Self> {
        let root = std::path::absolute(&cache).in_cache(cache.as_ref())?;
        Ok(Self { cache: Cache { root }, optimise: true })
    }

    /// A builder set up by `PINWRIGHT_CACHE` and `PINWRIGHT_OPT`.
    pub fn from_env() -> Result<Self> {
        let folder = named_cache().or_else(|| Some(dirs::cache_dir()?.join("pinwright")));
        let folder = folder.ok_or_else(|| {
            Error::tool("there is no home folder for the build cache")
                .with_help("set PINWRIGHT_CACHE")
        })?;
        Ok(Self::new(folder)?
            .optimise(env::var_os("PINWRIGHT_OPT").is_none_or(|level| level != "0")))
    }

    /// Whether to optimise models. Without, they are ready sooner and run slower.
    pub fn optimise(self, optimise: bool) -> Self {
        Self { optimise, ..self }
    }

    /// The folder of the cache.
    #[doc(hidden)]
    pub fn cache_dir(&self) -> &Path {
        &self.cache.root
    }

    /// Reads a design's ports and parameters, and compiles nothing.
    #[doc(hidden)]
    pub fn elaborate(&self, design: &Design) -> Result<Elaborated> {
        Ok(self.elaborate_with_files(design)?.0)
    }

    /// The same, with every file of the user's that Verilator read.
    pub(crate) fn elaborate_with_files(
        &self,
        design: &Design,
    ) -> Result<(Elaborated, Vec<PathBuf>)> {
        let inputs = Inputs::read(&design.clone().verilator_flag("--MMD"))?;
        let scratch = self.cache.scratch()?;
        let elaborated = self.elaborate_in(scratch.path(), &inputs)?;
        let read = verilator_inputs(&cache::read(&scratch.path().join("tree").join(RECORD))?);
        let own = read.iter().filter(|file| file.starts_with("pinwright-path"));
        let files = own.map(|file| inputs.links.resolve(file)).filter(|file| file.is_file());
        let files = files.chain(inputs.lists.clone()).collect();
        Ok((elaborated, files))
    }

    /// As [`Builder::elaborate`], and finds out from the netlist how each port is used.
    #[doc(hidden)]
    pub fn survey(&self, design: &Design) -> Result<Survey> {
        let (inputs, scratch) = (Inputs::read(design)?, self.cache.scratch()?);
        Survey::read(scratch.path(), self.elaborate_in(scratch.path(), &inputs)?)
    }

    fn elaborate_in(&self, scratch: &Path, inputs: &Inputs) -> Result<Elaborated> {
        let restore = |text: &str| inputs.links.restore(text);
        let verilator = self.verilator(&self.runtime()?)?;
        let session = Session::elaborate(&verilator, inputs, scratch);
        let elaborated = session.map_err(|error| error.map_message(restore))?.elaborated;
        Ok(Elaborated { warnings: restore(&elaborated.warnings), ..elaborated })
    }

    /// Compiles a shared library, or finds it in the cache.
    pub fn build(&self, design: &Design, variant: Variant) -> Result<Built> {
        self.build_as(design, variant, Linkage::Shared)
    }

    pub(crate) fn build_as(
        &self,
        design: &Design,
        variant: Variant,
        linkage: Linkage,
    ) -> Result<Built> {
        let runtime = self.runtime()?;
        for _ in 0..3 {
            let started = SystemTime::now();
            let inputs = Inputs::read(design)?;
            let settings = (runtime.file_name(), own_source(), variant, linkage, self.optimise);
            let entries = self.cache.models(&hash(format!("{settings:?}{}", json(&inputs))));
            if let Some(built) = look_up(&entries, &inputs, variant) {
                return Ok(built);
            }
            let _lock = cache::lock(&entries.join("build"))?;
            if let Some(built) = look_up(&entries, &inputs, variant) {
                return Ok(built);
            }
            self.cache.evict();
            self.compile(&runtime, &inputs, variant, linkage, &entries, started)
                .map_err(|error| error.map_message(|text| inputs.links.restore(text)))?;
            if let Some(built) = look_up(&entries, &inputs, variant) {
                return Ok(Built { compiled: true, ..built });
            }
        }
        Err(Error::tool("the sources kept changing while they were being compiled"))
    }

    fn runtime(&self) -> Result<PathBuf> {
        let key = format!("{}{:?}{:?}", tools::fingerprint()?, compile::EMBEDDED, compile::FLAGS);
        Ok(self.cache.runtime(&hash(key)))
    }

    fn verilator(&self, runtime: &Path) -> Result<Verilator> {
        let path = runtime.join("verilator.json");
        self.cache.ensure(&path, |made| cache::write(made, json(&Verilator::find()?)))?;
        serde_json::from_str(&cache::read(&path)?).or_else(|_| Verilator::find())
    }

    /// Adds an entry, unless a file changed under the tools.
    fn compile(
        &self,
        runtime: &Path,
        inputs: &Inputs,
        variant: Variant,
        linkage: Linkage,
        entries: &Path,
        started: SystemTime,
    ) -> Result<()> {
        let verilator = &self.verilator(runtime)?;
        let scratch = self.cache.scratch()?;
        let (folder, entry) = (scratch.path(), scratch.path().join("entry"));
        fs::create_dir(&entry).in_cache(folder)?;
        let mut session = Session::elaborate(verilator, inputs, folder)?;
        session.verilate(variant)?;
        let (cache, compiler, optimise) = (&self.cache, tools::compiler()?, self.optimise);
        let compilation = Compilation {
            cache,
            runtime,
            verilator,
            compiler,
            inputs,
            folder,
            variant,
            optimise,
            linkage,
        };
        let compiled = compilation.run(&session, &entry.join(MODEL))?;

        let mut read = verilator_inputs(&cache::read(&folder.join(GENERATED).join(RECORD))?);
        read.extend(compiled.headers);
        let is_tool = |path: &Path| {
            path.starts_with(runtime)
                || path.starts_with(&verilator.include)
                || path.ends_with("verilator_bin")
        };
        read.retain(|file| {
            (file.starts_with("pinwright-path") || file.starts_with('/'))
                && !is_tool(Path::new(file))
                && folder.join(file).is_file()
        });
        let changed = |file: &String| {
            let modified = fs::metadata(folder.join(file)).and_then(|meta| meta.modified());
            modified.is_ok_and(|modified| (started..=SystemTime::now()).contains(&modified))
        };
        if read.iter().any(changed) {
            return Ok(());
        }
        read.retain(|file| !inputs.contents.contains_key(file));
        let hashed = |file: &String| {
            Ok((file.clone(), hash_file(&folder.join(file)).reading(file.as_ref())?))
        };
        let names = read
            .iter()
            .filter_map(|file| Some(file.strip_prefix("pinwright-path")?.split_once('/')?.1));
        let rivals = names
            .flat_map(|name| inputs.search.iter().map(move |folder| format!("{folder}{name}")));
        let manifest = json(&Manifest {
            model_hash: hash_file(&entry.join(MODEL)).in_cache(&entry)?,
            has_delays: compiled.has_delays,
            elaborated: session.elaborated,
            found: read.iter().map(hashed).collect::<Result<_>>()?,
            absent: rivals.filter(|file| !folder.join(file).exists()).collect(),
        });
        cache::write(&entry.join(MANIFEST), &manifest)?;
        let place = entries.join(hash(&manifest));
        if place.exists() {
            fs::remove_dir_all(&place).in_cache(&place)?;
        }
        fs::rename(&entry, &place).in_cache(&place)
    }
}

pub(crate) fn named_cache() -> Option<PathBuf> {
    env::var_os("PINWRIGHT_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|error| format!("{:?}", error.to_string()))
}

/// Changes with the code that decides what a model holds.
fn own_source() -> String {
    hash(concat!(
        env!("CARGO_PKG_VERSION"),
        include_str!("compile.rs"),
        include_str!("design.rs"),
        include_str!("elaborate.rs"),
        include_str!("input_logic.rs"),
        include_str!("interfaces.rs"),
        include_str!("netlist.rs"),
        include_str!("packages.rs"),
        include_str!("power_on.rs"),
        include_str!("toggles.rs"),
        include_str!("tree.rs"),
        include_str!("wrapper.rs"),
        include_str!("port.rs"),
        include_str!("rewrite.rs"),
        include_str!("../cpp/eval_loop.inc"),
        include_str!("../sv/pinwright_pkg.sv"),
    ))
}

/// The files that Verilator says it read. Each is the last quoted word of an `S` line.
fn verilator_inputs(record: &str) -> Vec<String> {
    let sources = record.lines().filter(|line| line.starts_with("S "));
    sources.filter_map(|line| Some(line.rsplit('"').nth(1)?.to_owned())).collect()
}

/// The entry that is whole, and was built from the files as they are now.
fn look_up(entries: &Path, inputs: &Inputs, variant: Variant) -> Option<Built> {
    let matches = |path: &Path, expected: &String| hash_file(path).is_ok_and(|is| is == *expected);
    cache::entries(entries).find_map(|entry| {
        let text =
            fs::read(entry.join(MANIFEST)).ok().filter(|text| entry.ends_with(hash(text)))?;
        let manifest: Manifest = serde_json::from_slice(&text).ok()?;
        let current =
            manifest.found.iter().all(|(file, was)| matches(&inputs.links.resolve(file), was))
                && manifest.absent.iter().all(|file| !inputs.links.resolve(file).exists())
                && matches(&entry.join(MODEL), &manifest.model_hash);
        if !current {
            return None;
        }
        cache::touch(entries);
        let files = inputs.contents.keys().chain(manifest.found.keys());
        let warnings = inputs.links.restore(&manifest.elaborated.warnings);
        Some(Built {
            library: entry.join(MODEL),
            rtl_hash: inputs.rtl_hash(&manifest.elaborated.top, manifest.found.values()),
            variant,
            has_delays: manifest.has_delays,
            has_user_code: !inputs.native.is_empty() || !inputs.link_flags.is_empty(),
            compiled: false,
            files: files
                .map(|file| inputs.links.resolve(file))
                .chain(inputs.lists.clone())
                .chain(inputs.linked.keys().cloned())
                .collect(),
            elaborated: Elaborated { warnings, ..manifest.elaborated },
            links: inputs.links.clone(),
        })
    })
}
