//! The stimulus generator: constraints in, timed vectors out, as a stream or a file.
//!
//! ```
//! use pinwright::base::Source;
//! use pinwright::stimulus::{AxiOperation, Stimulus};
//!
//! let config = r#"
//!     [[entry]]
//!     count = 3
//!     time.interval = 10
//!     fields = { operation = "write", address.fixed = 0x1000, length = 3 }
//! "#;
//! let stimulus = Stimulus::generate(&Source::new("fill.toml", config), Some(1), None)?;
//! let last = stimulus.vectors()?.last().unwrap()?;
//! assert_eq!(last.launch, 20);
//! assert_eq!(AxiOperation::of(stimulus.layout(), &last).address, 0x1020);
//! # Ok::<(), pinwright::base::Error>(())
//! ```

mod axi;
mod config;
mod constraint;
mod field;
mod file;
mod generator;
mod header;
mod layout;
mod plan;
mod widths;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use axi::{AxiOperation, beat_data};
pub use config::{AxiWidths, Constraint};
pub(crate) use field::ConstrainedField;
pub use file::Format;
pub use layout::{Layout, Vector, VectorField};

use crate::base::{Error, Result, Source, write_atomic};
use config::StimulusConfig;
use file::{Reader, Writer};
use generator::Generator;
use plan::Plan;

/// A series of vectors that has been checked from end to end, and is not held in memory.
#[derive(Clone, Debug)]
pub struct Stimulus {
    layout: Layout,
    count: u64,
    last_launch: u64,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Generated { plan: Rc<Plan>, seed: u64 },
    File(PathBuf),
}

impl Stimulus {
    /// Checks a JSON or TOML configuration, and every vector that it makes.
    ///
    /// `seed` overrides the configuration's. `layout` stands in if the configuration has none; the
    /// default is AXI with 32-bit addresses and data.
    pub fn generate(source: &Source, seed: Option<u64>, layout: Option<&Layout>) -> Result<Self> {
        let config = StimulusConfig::parse(source)?;
        let build = || {
            let plan = Rc::new(Plan::new(&config, layout)?);
            let seed = seed.or(config.seed).unwrap_or(1);
            Self::checked(plan.layout.clone(), Origin::Generated { plan, seed })
        };
        build().map_err(|error| source.locate(error))
    }

    /// Checks a stimulus file of either format, or does as [`generate`](Self::generate) if `path`
    /// holds a configuration.
    pub fn open(path: &Path, seed: Option<u64>, layout: Option<&Layout>) -> Result<Self> {
        // A pipe can be read only once, so it cannot be checked first and then played.
        let is_text = path.extension().is_some_and(|ending| ending == "json" || ending == "toml");
        match (path.is_file() && !is_text).then(|| Reader::open(path)).transpose()?.flatten() {
            Some(reader) => Self::checked(reader.layout, Origin::File(path.to_owned())),
            None => Self::generate(&Source::read(path)?, seed, layout),
        }
    }

    fn checked(layout: Layout, origin: Origin) -> Result<Self> {
        let mut stimulus = Self { layout, count: 0, last_launch: 0, origin };
        for vector in stimulus.vectors()? {
            (stimulus.count, stimulus.last_launch) = (stimulus.count + 1, vector?.launch);
        }
        Ok(stimulus)
    }

    /// The JSON Schema of a configuration.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(StimulusConfig)
    }

    /// The fields of each vector.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of vectors, where each sub-vector and each part of a split burst counts as one.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The launch time of the last vector.
    pub fn last_launch(&self) -> u64 {
        self.last_launch
    }

    /// The seed that the vectors come from, unless they come from a stimulus file.
    pub fn seed(&self) -> Option<u64> {
        match self.origin {
            Origin::Generated { seed, .. } => Some(seed),
            Origin::File(_) => None,
        }
    }

    /// The vectors, in launch order. They fail only if a file has changed since it was checked.
    pub fn vectors(&self) -> Result<Vectors> {
        Ok(Vectors(match &self.origin {
            Origin::Generated { plan, seed } => {
                Feed::Generator(Generator::new(plan.clone(), *seed))
            }
            Origin::File(path) => {
                let reader = Reader::open(path)?.filter(|reader| reader.layout == self.layout);
                Feed::Reader(reader.ok_or_else(|| Error::reading(path, "it has changed"))?)
            }
        }))
    }

    /// Writes a stimulus file to `out`, which should be buffered.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let unreadable = |error: Error| io::Error::other(error.message().to_owned());
        let mut writer = Writer::new(out, &self.layout, self.count, format)?;
        let mut vectors = self.vectors().map_err(unreadable)?;
        vectors.try_for_each(|vector| writer.write(&vector.map_err(unreadable)?))?;
        out.flush()
    }

    /// Writes a stimulus file, whole or not at all.
    pub fn save(&self, path: &Path, format: Format) -> Result<()> {
        write_atomic(path, |out| self.write(out, format))
    }
}

/// The vectors of a [`Stimulus`]. It ends after an error.
pub struct Vectors(Feed);

enum Feed {
    Generator(Generator),
    Reader(Reader),
    Ended,
}

impl Iterator for Vectors {
    type Item = Result<Vector>;

    fn next(&mut self) -> Option<Result<Vector>> {
        let next = match &mut self.0 {
            Feed::Generator(generator) => generator.next().transpose(),
            Feed::Reader(reader) => reader.next().transpose(),
            Feed::Ended => None,
        };
        if !matches!(next, Some(Ok(_))) {
            self.0 = Feed::Ended;
        }
        next
    }
}
