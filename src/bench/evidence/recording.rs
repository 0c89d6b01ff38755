//! All the pin activity of a run, and which bits of its outputs mean something.

use std::cell::RefCell;
use std::rc::Rc;

use super::all_pins;
use crate::base::{Bits, Result, Time, bits};
use crate::sim::{Direction, Library, Model, Moment, Pin};
use crate::vip::{ChannelConfig, Env, Handshake, Line, LogEntry, Side, Vector};

/// The most values, of inputs and outputs together, that a recording holds.
const MOST_WORDS: usize = 8 << 20;
pub(super) const TOO_LONG: &str =
    "no standalone bench was written: the run has over 8 million words of pin activity";

/// Enough other power-on states to see every bit vary that can, and the steps that they may take.
const POWER_ONS: usize = 24;
const POWER_ON_STEPS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Recording {
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Output>,
    pub steps: Vec<Step>,
    pub log: Vec<LogEntry>,
    words: usize,
}

pub(super) struct Output {
    pub pin: Pin,
    /// Where it starts in the words of a [`Seen`].
    start: usize,
    pub is_handshake: bool,
}

impl Output {
    pub fn of(&self, words: &[u64]) -> Bits {
        Bits::from_words(self.pin.width(), &words[self.start..])
    }
}

pub(super) struct Step {
    pub time: Time,
    pub action: Action,
}

pub(super) enum Action {
    /// Inputs change, each given by its index. `rise` says that they are rising clocks.
    Drive {
        changes: Vec<(usize, Bits)>,
        rise: bool,
    },
    Sample(Seen),
}

/// The outputs just before a rising edge.
pub(super) struct Seen {
    pub values: Vec<u64>,
    /// The bits that carry something: not the fields of an idle channel.
    pub meant: Vec<u64>,
    /// The bits that are different after another power-on state.
    pub random: Vec<u64>,
    pub in_reset: bool,
}

/// Bits of the outputs that mean something only while all of `lines` are active.
struct Gate {
    lsb: u32,
    width: u32,
    lines: Vec<Line>,
}

pub(super) struct Recorder(Rc<RefCell<Recording>>);

impl Recorder {
    pub fn start(env: &mut Env) -> Result<Self> {
        let (inputs, pins): (Vec<_>, Vec<_>) =
            all_pins(env)?.into_iter().partition(|pin| pin.direction() == Direction::Input);
        let channels: Vec<&ChannelConfig> = env.channels().map(|id| env[id].config()).collect();
        let mut outputs = Vec::new();
        let mut words = 0;
        for pin in pins {
            let mut lines = channels.iter().flat_map(|c| [&c.valid, &c.ready]).flatten();
            let is_handshake = lines.any(|line| line.pin.offset_in(&pin).is_some());
            let start = words;
            words += pin.words();
            outputs.push(Output { pin, start, is_handshake });
        }
        let gates: Vec<Gate> = channels.iter().flat_map(|config| gates(config, &outputs)).collect();

        let mut driven: Vec<Option<Bits>> = vec![None; inputs.len()];
        let shared = Rc::new(RefCell::new(Recording { inputs, outputs, ..Recording::default() }));
        let (steps, lines, run) = (shared.clone(), shared.clone(), env.run().clone());
        env.watch(Time::ZERO, move |time, moment| {
            let recording = &mut *steps.borrow_mut();
            if recording.words > MOST_WORDS {
                return;
            }
            let action = if moment == Moment::Sampled {
                recording.words += words + 1;
                let values = read(recording.outputs.iter().map(|output| &output.pin), words);
                let (meant, random) = (meant(&gates, words), vec![0; words]);
                Action::Sample(Seen { values, meant, random, in_reset: run.in_reset() })
            } else {
                let mut changes: Vec<_> =
                    recording.inputs.iter().map(Pin::bits).enumerate().collect();
                changes.retain(|(at, value)| {
                    driven[*at].replace(value.clone()).as_ref() != Some(value)
                });
                changes.shrink_to_fit();
                recording.words += changes.len() + 1;
                Action::Drive { changes, rise: moment == Moment::Risen }
            };
            recording.steps.push(Step { time, action });
        });
        env.keep_log(Time::ZERO, move |line| {
            let recording = &mut *lines.borrow_mut();
            recording.log.extend((recording.words <= MOST_WORDS).then_some(line));
        });
        Ok(Self(shared))
    }

    /// `None` if the run was too long.
    pub fn finish(self, library: &Library, plusargs: &[String]) -> Option<Recording> {
        let mut recording = Some(self.0.take()).filter(|all| all.words <= MOST_WORDS)?;
        // The user's C code may keep state, so its design cannot be started again here.
        if !library.built().has_user_code {
            let tries = (POWER_ON_STEPS / recording.steps.len().max(1)).clamp(2, POWER_ONS);
            for seed in (1..=tries as u64).map(|number| u64::MAX - number) {
                recording.mark_random_bits(Model::new(library, seed, plusargs).ok()?);
            }
        }
        Some(recording)
    }
}

impl Recording {
    /// Plays the inputs into a model that starts from another state, for as long as that runs.
    fn mark_random_bits(&mut self, mut model: Model) -> Option<()> {
        model.set_checks_armed(false);
        let own = |pin: &Pin| model.pin(pin.name()).ok();
        let inputs: Vec<Pin> = self.inputs.iter().map(own).collect::<Option<_>>()?;
        let outputs: Vec<Pin> = self.outputs.iter().map(|o| own(&o.pin)).collect::<Option<_>>()?;
        for Step { time, action } in &mut self.steps {
            match action {
                Action::Drive { changes, .. } => {
                    changes.iter().for_each(|(at, value)| inputs[*at].write(value.words()));
                    model.eval(*time).ok()?;
                }
                Action::Sample(Seen { values, random, .. }) => {
                    let other = read(outputs.iter(), values.len());
                    (0..values.len()).for_each(|at| random[at] |= values[at] ^ other[at]);
                }
            }
        }
        Some(())
    }
}

fn read<'a>(pins: impl Iterator<Item = &'a Pin>, length: usize) -> Vec<u64> {
    let (mut words, mut start) = (vec![0; length], 0);
    for pin in pins {
        pin.read(&mut words[start..]);
        start += pin.words();
    }
    words
}

fn gates(config: &ChannelConfig, outputs: &[Output]) -> Vec<Gate> {
    // The level of a two-phase line does not say whether an item is there.
    let timed = config.fields.iter().filter(|f| !f.late && config.handshake != Handshake::TwoPhase);
    let gate = |field: &crate::vip::FieldConfig| {
        let pin = field.pin.as_ref()?;
        let place = |output: &Output| Some(output.start as u32 * 64 + pin.offset_in(&output.pin)?);
        let is_reply = field.vector == Vector::Reply && config.side != Side::Sink;
        let lines = config.valid.iter().chain(config.ready.iter().filter(|_| is_reply));
        Some(Gate {
            lsb: outputs.iter().find_map(place)?,
            width: pin.width(),
            lines: lines.cloned().collect(),
        })
    };
    timed.filter_map(gate).collect()
}

fn meant(gates: &[Gate], length: usize) -> Vec<u64> {
    let (ones, mut words) = (vec![u64::MAX; length], vec![u64::MAX; length]);
    gates.iter().for_each(|gate| bits::copy(&mut words, gate.lsb, &[], 0, gate.width));
    // Channels may share a pin, which then means something if either has an item.
    let is_open = |gate: &&Gate| gate.lines.iter().all(|line| line.pin.is_high() != line.inverted);
    gates
        .iter()
        .filter(is_open)
        .for_each(|gate| bits::copy(&mut words, gate.lsb, &ones, 0, gate.width));
    words
}
