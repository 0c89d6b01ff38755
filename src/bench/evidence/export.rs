//! Writes a recording as a SystemVerilog bench that needs nothing but the design.
//!
//! The bench drives the recorded inputs. The run's checkers judged what the design gave in
//! return, so a design that gives the same again has the fault, and the bench fails. From a run that
//! passed, it is the other way round.

use std::fmt::Write;
use std::path::Path;

use askama::Template;

use super::EXPORT_FILE;
use super::recording::{Action, Output, Recording, Seen, Step};
use crate::base::{Bits, Failure, Result, Time, write_atomic};
use crate::bench::{Bench, RunRecord};

const MODULE: &str = "pinwright_repro";

#[derive(Template)]
#[template(path = "repro.sv", escape = "none")]
struct Repro<'a> {
    top: &'a str,
    /// The run and its failure, as lines of a comment.
    story: Vec<String>,
    /// The rule and its message, as string literals.
    rule: String,
    message: String,
    icarus: String,
    verilator: String,
    items: String,
    passed: bool,
    /// Whether the check that failed is in the design, which then needs none from us.
    own_check: bool,
    /// Whether a two-state simulator starts as the run did, and so can judge every bit.
    zero_state: bool,
    has_random_bits: bool,
    widest: u32,
    outputs: Vec<Compared<'a>>,
    steps: String,
}

struct Compared<'a> {
    /// Its pin's name, as a string literal.
    label: String,
    net: &'a str,
    /// Ends the names of the variables that hold what the run saw.
    suffix: String,
    width: u32,
    is_handshake: bool,
}

pub(super) fn write(
    path: &Path,
    bench: &Bench,
    recording: &Recording,
    record: &RunRecord,
    plusargs: &[String],
) -> Result<()> {
    let built = bench.library.built();
    let net = |pin: &crate::sim::Pin| built.standalone.nets.get(pin.name()).map_or("", |net| net);
    let passed = record.outcome.failure.is_none();
    let failure = &record.outcome.failure.clone().unwrap_or_default();
    let own_check = failure.rule.starts_with("rtl.");
    let compared = |(index, output): (usize, &Output)| {
        let net = net(&output.pin);
        let is_name = net.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        Compared {
            label: string(output.pin.name()),
            net,
            suffix: if is_name { net.to_owned() } else { index.to_string() },
            width: output.pin.width(),
            is_handshake: output.is_handshake,
        }
    };
    let outputs = recording.outputs.iter().filter(|_| !own_check);
    let outputs: Vec<Compared> = outputs.enumerate().map(compared).collect();
    let mut items = built.standalone.items.trim_end().to_owned();
    let mut inputs: Vec<String> = recording.inputs.iter().map(|pin| net(pin).to_owned()).collect();
    // Verilator 5.006 does not pass on what a process with delays writes into an array.
    for (index, input) in inputs.iter_mut().enumerate().filter(|(_, net)| net.ends_with(']')) {
        let (top, own) = (recording.inputs[index].width() - 1, format!("pw_element_{index}"));
        let _ = write!(items, "\n  logic [{top}:0] {own};\n  assign {input} = {own};");
        *input = own;
    }
    let mut script = Script::new(recording, &inputs, &outputs);
    script.write_steps();

    let quoted = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    let files = built.standalone.arguments.iter().map(|word| quoted(&built.restore_paths(word)));
    let files = files.collect::<Vec<_>>().join(" ");
    let plusargs = plusargs.iter().map(|word| format!("+{}", word.trim_start_matches('+')));
    let plusargs: String = plusargs.map(|word| format!(" {}", quoted(&word))).collect();
    let Failure { rule, message, time, cycle, .. } = failure;
    let verdict = if passed { "passed".into() } else { format!("{rule} at {time}, cycle {cycle}") };
    let heading =
        format!("{} {}, seed {}: {verdict}", record.name, record.spec.test, record.spec.seed);
    let repro = Repro {
        top: &built.top,
        story: [heading.as_str()].into_iter().chain(message.lines()).map(one_line).collect(),
        rule: string(rule),
        message: string(message),
        icarus: one_line(&format!(
            "iverilog -g2012 -s {MODULE} -o repro {EXPORT_FILE} {files} && vvp repro{plusargs}"
        )),
        verilator: one_line(&format!(
            "verilator --binary --assert --x-assign 0 -Wno-fatal --top {MODULE} -o repro {EXPORT_FILE} {files} \
             && obj_dir/repro{plusargs}"
        )),
        items,
        passed,
        own_check,
        zero_state: bench.resolve(&record.spec)?.edits.zero_state,
        has_random_bits: script.has_random_bits,
        widest: outputs.iter().map(|output| output.width).max().unwrap_or(1),
        steps: script.text,
        outputs,
    };
    write_atomic(path, |out| repro.write_into(out))
}

/// The statements of the bench's one process.
struct Script<'a> {
    recording: &'a Recording,
    inputs: &'a [String],
    outputs: &'a [Compared<'a>],
    text: String,
    /// The statements since the last rising edge.
    edge: String,
    /// The edge before that, and how many times in a row it has come.
    repeated: (String, u64),
    now: Time,
    /// Whether an input has changed at `now`, so that outputs have yet to settle.
    unsettled: bool,
    /// What each output's `seen`, `meant` and `random` variables hold.
    held: Vec<[Bits; 3]>,
    has_random_bits: bool,
}

impl<'a> Script<'a> {
    fn new(recording: &'a Recording, inputs: &'a [String], outputs: &'a [Compared<'a>]) -> Self {
        let (text, edge, repeated, now, unsettled, has_random_bits) = Default::default();
        let held = vec![Default::default(); outputs.len()];
        Self {
            recording,
            inputs,
            outputs,
            text,
            edge,
            repeated,
            now,
            unsettled,
            held,
            has_random_bits,
        }
    }

    fn write_steps(&mut self) {
        let Recording { steps, log, .. } = self.recording;
        let last = steps.iter().rposition(|step| matches!(step.action, Action::Sample(_)));
        let mut log = log.iter().peekable();
        for (index, Step { time, action }) in steps.iter().enumerate() {
            match action {
                Action::Drive { changes, rise } => {
                    if !changes.is_empty() {
                        self.wait_until(*time);
                        self.unsettled = true;
                    }
                    for (input, value) in changes {
                        let _ = write!(self.edge, " {} = {};", self.inputs[*input], literal(value));
                    }
                    if *rise {
                        self.end_edge();
                    }
                }
                Action::Sample(seen) => {
                    self.wait_until(*time);
                    self.compare(seen, Some(index) == last);
                    while let Some(line) = log.next_if(|line| line.time <= *time) {
                        let text = one_line(&format!("{}: {}", line.source, line.text));
                        self.edge.insert_str(
                            self.edge.find("\n    #").unwrap_or(0),
                            &format!("\n    // cycle {}, {text}", line.cycle),
                        );
                    }
                }
            }
        }
        self.end_edge();
        self.flush();
    }

    /// Events at one instant of the run are a picosecond apart here, so that none can race.
    fn wait_until(&mut self, time: Time) {
        let delay = (time - self.now).max(Time::ps(self.unsettled.into()));
        if delay > Time::ZERO {
            // A literal with no size has only 32 bits.
            let _ = match delay.as_ps() {
                ps @ ..0x8000_0000 => write!(self.edge, "\n    #{ps}"),
                ps => write!(self.edge, "\n    #(64'd{ps})"),
            };
            self.edge += if self.outputs.is_empty() { ";" } else { "" };
        } else if self.edge.is_empty() {
            self.edge += "\n   ";
        }
        (self.now, self.unsettled) = (self.now + delay, false);
    }

    fn compare(&mut self, seen: &Seen, is_last: bool) {
        if self.outputs.is_empty() {
            return;
        }
        let counts = if is_last || !seen.in_reset { u64::MAX } else { 0 };
        let meant: Vec<u64> = seen.meant.iter().map(|word| word & counts).collect();
        let random: Vec<u64> = meant.iter().zip(&seen.random).map(|(a, b)| a & b).collect();
        let outputs = self.recording.outputs.iter().zip(self.outputs).zip(&mut self.held);
        for ((output, compared), held) in outputs {
            let [value, meant, random] = [&seen.values, &meant, &random].map(|all| output.of(all));
            self.has_random_bits |= random.significant_width() > 0;
            let value = if meant.significant_width() > 0 { value } else { held[0].clone() };
            let variables = [("seen", value), ("meant", meant), ("random", random)];
            for ((name, new), old) in variables.into_iter().zip(held) {
                if new != *old {
                    let _ =
                        write!(self.edge, " pw_{name}_{} = {};", compared.suffix, literal(&new));
                    *old = new;
                }
            }
        }
        self.edge += if is_last { " pw_last_edge = 1; pw_sample;" } else { " pw_sample;" };
    }

    fn end_edge(&mut self) {
        let edge = std::mem::take(&mut self.edge);
        if edge != self.repeated.0 {
            self.flush();
            self.repeated.0 = edge;
        }
        self.repeated.1 += 1;
    }

    fn flush(&mut self) {
        match std::mem::take(&mut self.repeated) {
            (edge, 0 | 1) => self.text += &edge,
            (edge, times) => {
                let edge = edge.replace('\n', "\n  ");
                let _ = write!(self.text, "\n    repeat ({times}) begin{edge}\n    end");
            }
        }
    }
}

fn literal(value: &Bits) -> String {
    match value.width() {
        1 => value.low().to_string(),
        width => format!("{width}'h{}", &value.to_string()[2..]),
    }
}

/// Text that cannot leave a `//` comment.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A string literal that holds `text`.
fn string(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' | b'`' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        plain => char::from(plain).to_string(),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}
