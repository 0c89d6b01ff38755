//! Benches written in Rust. One is a program of its own, in which every [`Target`] is that bench.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Assembly, BenchFile, Target, Test};
use crate::base::{Error, Result, Source};
use crate::sim::{ClockConfig, Design, ResetConfig};
use crate::vip::{Bind, Run};

/// The struct that `pinwright-build` generates for a design.
pub trait DesignPins: Bind {
    /// The bench's name.
    const NAME: &'static str;
    /// The bench file, or with none, the folder that the design's paths start from.
    const ORIGIN: &'static str;
    /// The design as JSON, if no bench file describes it.
    const DESIGN: Option<&'static str>;
}

/// What a Rust test works with. A design's pins are one; so is a struct of your own that holds
/// sequencers, receivers, cover points or a model beside them.
pub trait Fixture: Sized + 'static {
    /// Makes it for one run, before power-on.
    fn attach(bench: &mut Assembly) -> anyhow::Result<Self>;
}

impl<P: DesignPins + 'static> Fixture for P {
    fn attach(bench: &mut Assembly) -> anyhow::Result<Self> {
        Ok(P::bind(&mut bench.env, "")?)
    }
}

type Step = Box<dyn Fn(&mut Assembly) -> anyhow::Result<()> + Send + Sync>;

/// A bench with tests or models in Rust. See `docs/rust.md`.
#[must_use = "nothing runs until `main` is called"]
pub struct RustBench {
    pub(super) name: &'static str,
    origin: &'static str,
    design: Option<&'static str>,
    clocks: Vec<(String, ClockConfig)>,
    resets: Vec<(String, ResetConfig)>,
    setups: Vec<Step>,
    tests: Vec<(Test, Step)>,
}

/// The bench that this program is, and the program's path.
static OWN: OnceLock<(RustBench, PathBuf)> = OnceLock::new();

impl RustBench {
    /// A bench for the design that has these pins. If they were generated from a bench file, it
    /// starts with all that the file describes.
    pub fn of<P: DesignPins>() -> Self {
        let (clocks, resets, setups, tests) = Default::default();
        Self { name: P::NAME, origin: P::ORIGIN, design: P::DESIGN, clocks, resets, setups, tests }
    }

    /// Adds a clock, as a `[clock.NAME]` table does.
    pub fn clock(mut self, name: &str, config: ClockConfig) -> Self {
        self.clocks.push((name.to_owned(), config));
        self
    }

    /// Adds a reset, as a `[reset.NAME]` table does.
    pub fn reset(mut self, name: &str, config: ResetConfig) -> Self {
        self.resets.push((name.to_owned(), config));
        self
    }

    /// Adds to every run, those of the bench file's tests too: a scoreboard, a cover point or a
    /// sequence that only watches.
    pub fn setup(
        mut self,
        setup: impl Fn(&mut Assembly) -> anyhow::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.setups.push(Box::new(setup));
        self
    }

    /// Adds a directed test, which starts once reset is released. The bench file's random traffic
    /// is off in it, and its checks are on.
    pub fn test<F: Fixture, R: Future<Output = anyhow::Result<()>> + 'static>(
        self,
        name: &str,
        test: impl Fn(Run, F) -> R + Send + Sync + 'static,
    ) -> Self {
        self.add(Test::directed(name, "a directed test in Rust"), test)
    }

    /// Adds a test that lasts as long as `--cycles` says: it should end when
    /// [`Run::transactions`] does. The bench file's random traffic runs beside it, on the
    /// channels that have no sequencer.
    pub fn random_test<F: Fixture, R: Future<Output = anyhow::Result<()>> + 'static>(
        self,
        name: &str,
        test: impl Fn(Run, F) -> R + Send + Sync + 'static,
    ) -> Self {
        self.add(Test::random(name, "a random test in Rust"), test)
    }

    fn add<F: Fixture, R: Future<Output = anyhow::Result<()>> + 'static>(
        mut self,
        test: Test,
        sequence: impl Fn(Run, F) -> R + Send + Sync + 'static,
    ) -> Self {
        let start = move |bench: &mut Assembly| {
            let run = bench.env.run().clone();
            if bench.test.directed {
                run.stop_generating();
            }
            let sequence = sequence(run.clone(), F::attach(bench)?);
            bench.env.run().spawn(async move {
                run.reset_released().await;
                sequence.await
            });
            Ok(())
        };
        self.tests.push((test, Box::new(start)));
        self
    }

    /// Makes this the program's bench, and gives the target that opens it. `main` does this; call
    /// it yourself only to use [`Bench`](super::Bench) directly.
    pub fn install(self) -> Result<Target> {
        let program = std::env::current_exe()
            .map_err(|cause| Error::tool(format!("cannot find this program's path: {cause}")))?;
        let origin = self.origin;
        OWN.set((self, program)).map_err(|_| Error::input("a program holds one Rust bench"))?;
        Ok(Target::new(origin))
    }

    /// The bench that this program is, if it is one.
    pub(super) fn own() -> Option<&'static Self> {
        OWN.get().map(|own| &own.0)
    }

    /// The same, which it writes into the target. A target of another program is refused.
    pub(super) fn of_target(target: &mut Target) -> Result<Option<&'static Self>> {
        match (Self::program(), &target.program) {
            (None, Some(other)) => {
                return Err(Error::input(format!("only {} can run this bench", other.display())));
            }
            (own, _) => target.program = own.map(Path::to_owned),
        }
        Ok(Self::own())
    }

    /// This program's path, if it is a bench.
    pub(crate) fn program() -> Option<&'static Path> {
        OWN.get().map(|own| &*own.1)
    }

    /// What stands for BENCH in this program when the command line names none.
    #[cfg(feature = "cli")]
    pub(crate) fn default_bench() -> Option<&'static str> {
        Self::own().map(|bench| bench.origin)
    }

    /// Identifies this program's code, as a hash does the text of a bench file.
    pub(super) fn code_hash() -> &'static [u8] {
        static HASH: OnceLock<Option<blake3::Hash>> = OnceLock::new();
        let hash = || Some(blake3::hash(&std::fs::read(Self::program()?).ok()?));
        HASH.get_or_init(hash).as_ref().map_or(&[], |hash| hash.as_bytes())
    }

    /// For a bench with no file: an empty one in the target's folder, and the design.
    pub(super) fn without_file(&self, target: &mut Target) -> Result<Option<(Source, Design)>> {
        let Some(json) = self.design else { return Ok(None) };
        let unreadable = |cause| Error::reading(target.bench.as_ref(), cause);
        let folder = Path::new(&target.bench).read_dir().and(std::path::absolute(&target.bench));
        let folder = folder.map_err(unreadable)?;
        let design: Design = serde_json::from_str(json).map_err(|cause| {
            Error::tool(format!("cannot read the generated pins' design: {cause}"))
                .help("use the same version of pinwright and pinwright-build")
        })?;
        target.bench = folder.to_string_lossy().into_owned();
        Ok(Some((Source::new(folder.join(self.name), ""), design.base(folder))))
    }

    pub(super) fn amend(&self, file: &mut BenchFile) {
        file.clock.extend(self.clocks.iter().cloned());
        file.reset.extend(self.resets.iter().cloned());
    }

    /// Adds its tests to those that the bench file brings.
    pub(super) fn add_tests(&self, file: &BenchFile, tests: &mut Vec<Test>) -> Result<()> {
        // Random traffic on no interface would check nothing.
        if file.interface.is_empty() && !self.tests.is_empty() {
            tests.clear();
        }
        for (test, _) in &self.tests {
            if tests.iter().any(|other| other.name == test.name) {
                return Err(Error::input(format!("there are two tests called `{}`", test.name)));
            }
            tests.push(test.clone());
        }
        Ok(())
    }

    /// Adds its setups, and the test if it is one of its own, to a run.
    pub(super) fn assemble(&self, assembly: &mut Assembly) -> Result<()> {
        let own = self.tests.iter().filter(|(test, _)| test.kind == assembly.test.kind);
        let steps: Vec<&Step> = self.setups.iter().chain(own.map(|(_, start)| start)).collect();
        steps.iter().try_for_each(|step| step(assembly)).map_err(|error| {
            error.downcast().unwrap_or_else(|error| Error::input(format!("{error:#}")))
        })
    }
}
