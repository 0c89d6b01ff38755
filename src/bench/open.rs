//! Finds a bench, builds its design and lists its tests.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pinwright_build::Builder;
use serde::{Deserialize, Serialize};

use super::areas::AREAS;
use super::{BenchFile, RustBench, TestConfig, bundled, bundled_names};
use crate::base::{Context, Error, Result, Source, lookup};
use crate::ral::RegisterMap;
use crate::sim::{self, Design, Library, Variant, has_driver};

/// Which bench to open and what the command line changes in it. Run records store it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    /// A bundled name, the path of a bench file, or the folder of a Rust bench that has none.
    pub bench: String,
    /// The program that holds its Rust tests and models, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<PathBuf>,
    /// The described module to test, if not the top one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// Parameters that replace those of the bench file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// Macros that replace those of the bench file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub defines: BTreeMap<String, String>,
    /// Plusargs, which come before those of the bench file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plusargs: Vec<String>,
    /// Stimulus to play in place of the bench's tests, by interface. The name may be empty if the
    /// bench drives only one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub play: BTreeMap<String, PathBuf>,
}

impl Target {
    /// The test that [`Target::play`] makes.
    pub(super) const PLAY_TEST: &str = "play";

    /// A bundled name or a bench file, as it is.
    pub fn new(bench: impl Into<String>) -> Self {
        Self { bench: bench.into(), ..Self::default() }
    }

    /// The bench's `name` and what this changes in it: `fifo:DEPTH=4:-DFAST:+verbose`.
    pub(crate) fn label(&self, name: &str) -> String {
        let parameters = self.parameters.iter().map(|(name, value)| format!("{name}={value}"));
        let defines = (self.defines.iter())
            .map(|(name, value)| format!("-D{name}={value}").trim_end_matches('=').to_owned());
        let words = [name.to_owned()].into_iter().chain(parameters).chain(defines);
        words.chain(self.plusargs.iter().cloned()).collect::<Vec<_>>().join(":")
    }
}

/// One test case of a bench.
#[derive(Clone, Debug, Default)]
pub struct Test {
    /// Its name.
    pub name: String,
    /// The built-in test that it is, or is made from.
    pub(crate) kind: String,
    /// What it is for.
    pub about: String,
    /// Whether it resets the design in mid-traffic.
    pub resets: bool,
    /// How long its random traffic lasts, if not as long as the bench's.
    pub cycles: Option<u64>,
    /// Whether it is directed: it has no random traffic for `--cycles` to lengthen.
    pub directed: bool,
    /// Its table in the bench file, or an empty one.
    pub(crate) config: TestConfig,
    /// The shrunk run that it repeats, whatever the seed.
    pub(crate) saved: Option<super::DirectedTest>,
}

impl Test {
    /// A built-in test with random traffic.
    pub(crate) fn random(name: &str, about: &str) -> Self {
        Self { name: name.into(), kind: name.into(), about: about.into(), ..Self::default() }
    }

    /// A built-in test that lasts as long as its sequences do.
    pub(crate) fn directed(name: &str, about: &str) -> Self {
        Self { directed: true, ..Self::random(name, about) }
    }

    /// Adds resets in mid-traffic.
    #[must_use]
    pub(crate) fn with_resets(self) -> Self {
        Self { resets: true, ..self }
    }
}

/// A bench that has been read and whose design is built.
pub struct Bench {
    /// What it is called in reports and the names of folders.
    pub name: String,
    /// How to open it again from any folder.
    pub target: Target,
    /// What its file says.
    pub(crate) file: BenchFile,
    /// Its file, for errors that point into it.
    pub(crate) source: Source,
    /// Its design, compiled as [`Bench::open`] was asked to.
    pub library: Library,
    /// Its registers, if it describes any.
    pub register_map: Option<Rc<RegisterMap>>,
    /// Its tests, those that are skipped by default too.
    pub tests: Vec<Test>,
    /// Whether its design is a part of this program.
    pub(super) is_linked: bool,
    pub(super) file_hash: OnceCell<String>,
}

impl Bench {
    /// Reads a bench, and builds its design or finds it in the cache.
    pub fn open(target: &Target, variant: Variant) -> Result<Self> {
        let mut target = target.clone();
        let bundled =
            bundled::bench_file(&target.bench).filter(|_| !Path::new(&target.bench).is_file());
        let rust = RustBench::of_target(&mut target)?;
        let fileless = rust.map(|rust| rust.without_file(&mut target)).transpose()?.flatten();
        let mut source = match (bundled, &fileless) {
            (_, Some((source, _))) => source.clone(),
            (Some((path, text)), _) => Source::new(Path::new("rtl").join(path), text),
            _ => read(&mut target)?,
        };
        let file = Self::parse(&mut source, &target)?;
        let as_linked = variant == Variant::default()
            && target.parameters.is_empty()
            && target.defines.is_empty();
        let linked = bundled.filter(|_| as_linked).and_then(|_| sim::linked(&target.bench));
        let is_linked = linked.is_some();
        let library = match linked {
            Some(library) => library,
            None => {
                if let Some((path, text)) = bundled {
                    let root = bundled::unpack(Builder::from_env()?.cache_dir())?;
                    source = Source::new(root.join(path), text);
                }
                let mut design = fileless.map_or_else(|| design(&file, &source), |it| Ok(it.1))?;
                design.parameters.extend(target.parameters.clone());
                design.defines.extend(target.defines.clone());
                Library::build(&design, variant)?
            }
        };
        let name = source.path().file_stem().unwrap_or_default().to_string_lossy();
        let name = if name == "bench" { library.top().to_owned() } else { name.into_owned() };
        let module = target.module.as_ref().filter(|module| **module != name);
        let name = module.map_or(name.clone(), |module| format!("{name}_{module}"));
        let name = rust.map_or(name, |rust| rust.name.to_owned());
        Ok(Self { is_linked, ..Self::complete(name, target, file, source, library)? })
    }

    /// The bench file, with what the target and a Rust bench add to it.
    pub(super) fn parse(source: &mut Source, target: &Target) -> Result<BenchFile> {
        let mut file = BenchFile::parse(source)?;
        file.pick_module(target.module.as_deref(), source).map_err(|e| source.locate(e))?;
        RustBench::own().inspect(|rust| rust.amend(&mut file));
        file.play_only(target)?;
        Ok(file)
    }

    /// Reads what depends on the design.
    pub(super) fn complete(
        name: String,
        target: Target,
        file: BenchFile,
        source: Source,
        library: Library,
    ) -> Result<Self> {
        let (register_map, tests, is_linked, file_hash) = Default::default();
        let mut bench =
            Self { name, target, file, source, library, register_map, tests, is_linked, file_hash };
        bench.register_map =
            bench.read_register_map().map_err(|error| bench.source.locate(error))?;
        bench.tests = bench.find_tests().map_err(|error| bench.source.locate(error))?;
        Ok(bench)
    }

    /// Whether it drives a reset that may come in mid-traffic.
    pub(crate) fn can_reset_in_traffic(&self) -> bool {
        let direction = |pin: &String| self.library.port(pin).ok().map(|port| port.direction);
        self.file.reset.iter().any(|(name, reset)| {
            let pins = reset.pin.as_deref().unwrap_or(std::slice::from_ref(name));
            reset.mid_traffic && has_driver(pins.iter().filter_map(direction))
        })
    }

    /// The test called `name`.
    pub fn test(&self, name: &str) -> Result<&Test> {
        Ok(&self.tests[lookup("test", name, self.tests.iter().map(|test| &test.name))?])
    }

    /// The tests called `names`, or with none given, all that are not skipped.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Test>> {
        if !names.is_empty() {
            return names.iter().map(|name| self.test(name)).collect();
        }
        if !self.target.play.is_empty() {
            return Ok(vec![self.test(Target::PLAY_TEST)?]);
        }
        let tests: Vec<&Test> = self.tests.iter().filter(|test| !test.config.skip).collect();
        if tests.is_empty() {
            return Err(Error::input(format!("every test of `{}` is skipped", self.name)));
        }
        Ok(tests)
    }

    /// Identifies the text of the bench file, the data files that it names, and the code of a Rust
    /// bench.
    pub(crate) fn file_hash(&self) -> String {
        let hash = || {
            let mut hash = blake3::Hasher::new();
            hash.update(self.source.text().as_bytes()).update(RustBench::code_hash());
            let paths = self.file.data_files().map(|file| self.source.folder().join(file));
            // A pipe can be read only once. What cannot be read fails the run that needs it.
            for file in paths.filter(|path| path.is_file()).flat_map(File::open) {
                let _ = hash.update_reader(file);
            }
            hash.finalize().to_hex()[..16].to_owned()
        };
        self.file_hash.get_or_init(hash).clone()
    }

    fn find_tests(&self) -> Result<Vec<Test>> {
        let mut tests: Vec<Test> = Vec::new();
        for area in AREAS {
            let new = (area.tests)(self, &tests)?;
            tests.extend(new);
        }
        RustBench::own().map_or(Ok(()), |rust| rust.add_tests(&self.file, &mut tests))?;
        let built_in = tests.len();
        // The tables of built-in tests come first, so that new tests start from what they say.
        let mut tables = Vec::from_iter(&self.file.test);
        tables.sort_by_key(|(name, _)| tests.iter().all(|test| test.name != **name));
        for (name, config) in tables {
            config.check().key(name).key("test")?;
            let position = tests.iter().position(|test| test.name == *name);
            let names = tests[..built_in].iter().map(|test| &test.name);
            let like = config.like.as_ref().map(|like| lookup("test", like, names)).transpose();
            let like = like.key("like").key(name).key("test")?.or(position).unwrap_or(0);
            let like = tests.get(like).cloned().unwrap_or_default();
            let test = Test {
                name: name.clone(),
                about: config.about.clone().unwrap_or(like.about),
                resets: config.resets.unwrap_or(like.resets),
                cycles: config.cycles.or(like.cycles),
                config: config.on_top_of(&like.config),
                ..like
            };
            match position {
                Some(position) => tests[position] = test,
                None => tests.push(test),
            }
        }
        self.load_directed(&mut tests)?;
        Ok(tests)
    }
}

/// Reads the target's bench file, and makes its path absolute.
fn read(target: &mut Target) -> Result<Source> {
    let mut path = PathBuf::from(&target.bench);
    if !path.exists() && path.extension().is_none() && path.components().count() == 1 {
        return Err(Error::unknown("bench file or bundled bench", &target.bench, bundled_names()));
    }
    if path.is_dir() {
        path.push("bench.toml");
    }
    if path
        .extension()
        .is_some_and(|kind| ["sv", "v"].iter().any(|rtl| kind.eq_ignore_ascii_case(rtl)))
    {
        return Err(Error::input(format!("{} is a design, not a bench file", path.display()))
            .help("`pinwright init` writes a bench file for it"));
    }
    let source = Source::read(&path)?;
    let absolute = std::path::absolute(&path).map_err(|cause| Error::reading(&path, cause))?;
    target.bench = absolute.to_string_lossy().into_owned();
    Ok(source)
}

fn design(file: &BenchFile, source: &Source) -> Result<Design> {
    let design = file.design.design(source.folder());
    if design.sources.is_empty() && design.filelists.is_empty() {
        let error = Error::input(format!("{} names no sources", source.path().display()));
        let help =
            "list them under [design] as sources = [\"top.sv\"], or start with `pinwright init`";
        return Err(source.locate(error.help(help).key("design")));
    }
    Ok(design)
}
