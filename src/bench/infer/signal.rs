//! The pins of a design, as inference sees them.

use pinwright_build::{Survey, Usage};

use super::words::{any_of, meaning};
use crate::sim::{Direction, Port};

/// A struct that has a member with one of these words is a bundle of signals, not one value.
const HANDSHAKE: &[&str] =
    &["valid", "vld", "v", "ready", "rdy", "req", "gnt", "ack", "psel", "prdata"];

/// An input or an output, or a member of one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signal {
    pub name: String,
    pub is_input: bool,
    pub width: u32,
    /// The [`meaning`] of its name.
    pub words: Vec<String>,
    /// What the netlist shows of the port that it is, or is part of.
    pub usage: Usage,
}

impl Signal {
    /// Every input and output, in the order of declaration.
    pub fn all(survey: &Survey) -> Vec<Self> {
        let ports = survey.elaborated.ports.iter().filter(|p| p.direction != Direction::Inout);
        let signal = |port: Port| Self {
            is_input: port.direction == Direction::Input,
            width: port.width,
            words: meaning(&port.name),
            usage: survey.usage.get(base_name(&port.name)).cloned().unwrap_or_default(),
            name: port.name,
        };
        ports.flat_map(|port| open_up(port.clone(), false)).map(signal).collect()
    }

    /// Whether any word of its name is in `list`.
    pub fn says(&self, list: &[&str]) -> bool {
        any_of(&self.words, list)
    }

    /// Whether its name marks it as active low.
    pub fn is_negated(&self) -> bool {
        self.words.len() > 1 && self.says(&["n", "low", "bar"])
    }

    /// The names of its bits.
    pub fn bits(&self, survey: &Survey) -> Vec<String> {
        let port = survey.elaborated.ports.iter().find(|port| port.name == self.name);
        let bit = |index| Some(port?.select(&format!("[{index}]")).ok()?.name);
        match self.width {
            1 => vec![self.name.clone()],
            width => (0..=width).filter_map(bit).collect(),
        }
    }
}

/// The name of a port without its indices.
pub(super) fn base_name(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}

/// The members of a bundle, down to the last level, or else the port itself.
fn open_up(port: Port, in_bundle: bool) -> Vec<Port> {
    let parts = port.parts();
    let is_struct = parts.first().is_some_and(|part| !part.name.ends_with(']'));
    if !(is_struct && in_bundle || is_bundle(&port)) {
        return vec![port];
    }
    parts.into_iter().flat_map(|part| open_up(part, true)).collect()
}

fn is_bundle(port: &Port) -> bool {
    let is_line = |part: &Port| any_of(&meaning(&part.name[port.name.len()..]), HANDSHAKE);
    port.parts().iter().any(|part| is_line(part) || is_bundle(part))
}

/// Removes the signals that `wanted` accepts from `pool`, and returns them.
pub(super) fn take(pool: &mut Vec<Signal>, wanted: impl Fn(&Signal) -> bool) -> Vec<Signal> {
    pool.extract_if(.., |signal| wanted(signal)).collect()
}
