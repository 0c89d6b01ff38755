//! The last cycles and transactions of a run, for tables and timing diagrams.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Groups;
use crate::base::{Bits, Result, Time, read_json, write_json};
use crate::bench::RunRecord;
use crate::sim::{Direction, Moment, Pin};
use crate::vip::{Env, LogEntry};

const SAMPLES: usize = 16;
const LOG_LINES: usize = 200;
const TRACES: usize = 48;

/// How a run ended. A run's folder holds it as `excerpt.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    /// The version of this format.
    pub version: u32,
    /// Identifies the run, since one of other RTL may take over its folder.
    of_run: String,
    /// The name of each clock.
    pub clocks: Vec<String>,
    /// The last rising edges. Of a stretch in which no pin changes, only the ends are here.
    pub samples: Vec<Sample>,
    /// The resets and the pins of the failing interface, or all pins if the rule has none.
    pub traces: Vec<Trace>,
    /// The last lines of the transaction log.
    pub log: Vec<LogEntry>,
    /// How many lines were seen before those.
    pub earlier_lines: u64,
}

/// An instant at which clocks rose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// When it was.
    pub time: Time,
    /// The cycle of the first clock.
    pub cycle: u64,
    /// The clocks that rose, one bit each.
    pub rose: u64,
    /// Whether edges were left out before this one.
    pub after_gap: bool,
}

/// What one pin held just before each [`Sample`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// The pin's name.
    pub pin: String,
    /// Its width in bits.
    pub width: u32,
    /// Whether the design drives it.
    pub from_design: bool,
    /// Its values.
    pub values: Vec<Bits>,
}

impl Excerpt {
    const VERSION: u32 = 1;
    const FILE: &str = "excerpt.json";

    /// Reads the excerpt in a run's folder, if there is one of this very run.
    pub fn load(run: &Path, record: &RunRecord) -> Result<Option<Self>> {
        let path = run.join(Self::FILE);
        let found = path.exists().then(|| read_json::<Self>(&path, Self::VERSION)).transpose()?;
        Ok(found.filter(|excerpt| excerpt.of_run == identity(record)))
    }

    /// Writes it into a run's folder.
    pub fn save(&self, run: &Path) -> Result<()> {
        write_json(&run.join(Self::FILE), self)
    }
}

fn identity(record: &RunRecord) -> String {
    format!("{} {:016x}", record.rtl_hash, record.outcome.digest)
}

/// Keeps the end of a run as it goes, in constant memory.
pub(super) struct Tail {
    pins: Vec<Pin>,
    kept: Rc<RefCell<Kept>>,
}

#[derive(Default)]
struct Kept {
    samples: VecDeque<(Sample, Vec<Bits>)>,
    log: VecDeque<LogEntry>,
    earlier_lines: u64,
}

impl Kept {
    fn add_sample(&mut self, mut sample: Sample, values: Vec<Bits>) {
        const UNCHANGED_SHOWN: usize = 4;
        let unchanged = self.samples.iter().rev().take_while(|(_, old)| *old == values).count();
        if unchanged >= UNCHANGED_SHOWN {
            self.samples.pop_back();
            sample.after_gap = true;
        } else if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back((sample, values));
    }

    fn add_line(&mut self, line: LogEntry) {
        if self.log.len() == LOG_LINES {
            self.log.pop_front();
            self.earlier_lines += 1;
        }
        self.log.push_back(line);
    }
}

impl Tail {
    pub fn start(env: &mut Env, groups: &Groups, from: Time) -> Self {
        let interfaces = groups.interfaces.iter().flat_map(|(_, pins)| pins);
        let pins: Vec<Pin> = groups.resets.iter().chain(interfaces).cloned().collect();
        let kept = Rc::new(RefCell::new(Kept::default()));
        let lines = kept.clone();
        env.keep_log(from, move |line| lines.borrow_mut().add_line(line));

        let (samples, watched, run) = (kept.clone(), pins.clone(), env.run().clone());
        let mut clocks: Vec<_> = env.clocks().map(|clock| (clock, 0)).collect();
        let mut values = Vec::new();
        env.watch(from, move |time, moment| match moment {
            Moment::Settled => {}
            Moment::Sampled => {
                values = watched.iter().map(Pin::bits).collect();
                clocks.iter_mut().for_each(|(clock, edges)| *edges = run.edges(*clock));
            }
            Moment::Risen => {
                let risen = clocks.iter().filter(|(clock, edges)| run.edges(*clock) != *edges);
                let rose = risen.fold(0, |set, (clock, _)| set | clock.bit());
                let sample = Sample { time, cycle: run.cycle(), rose, after_gap: false };
                samples.borrow_mut().add_sample(sample, std::mem::take(&mut values));
            }
        });
        Self { pins, kept }
    }

    pub fn finish(self, groups: &Groups, record: &RunRecord) -> Excerpt {
        let failure = record.outcome.failure.as_ref();
        let Kept { samples, log, earlier_lines } = self.kept.take();
        let failing = failure.map(|failure| groups.failing(failure)).unwrap_or_default();
        let shown: Vec<&Pin> = match failing.is_empty() {
            true => self.pins.iter().collect(),
            false => groups.resets.iter().chain(failing).collect(),
        };
        let trace = |pin: &Pin| {
            let index = self.pins.iter().position(|known| known.name() == pin.name())?;
            Some(Trace {
                pin: pin.name().to_owned(),
                width: pin.width(),
                from_design: pin.direction() != Direction::Input,
                values: samples.iter().map(|(_, values)| values[index].clone()).collect(),
            })
        };
        let name = |pin: &Option<Pin>| pin.as_ref().map_or("clock", Pin::name).to_owned();
        Excerpt {
            version: Excerpt::VERSION,
            of_run: identity(record),
            clocks: groups.clocks.iter().map(name).collect(),
            traces: shown.into_iter().filter_map(trace).take(TRACES).collect(),
            samples: samples.into_iter().map(|(sample, _)| sample).collect(),
            log: log.into(),
            earlier_lines,
        }
    }
}
