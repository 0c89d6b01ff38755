//! An interface that inference has found.

use super::signal::Signal;
use super::words::without;
use crate::amba::Bus;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Amba(Bus),
    /// A bare handshake, by its name in a bench file.
    Bare(&'static str),
}

impl Protocol {
    pub fn name(self) -> &'static str {
        match self {
            Self::Amba(bus) => bus.name(),
            Self::Bare(name) => name,
        }
    }
}

/// One signal of a link, under its name in `pins`.
#[derive(Clone, Debug)]
pub(super) struct Wire {
    pub key: String,
    pub signal: Signal,
    pub inverted: bool,
}

impl Wire {
    pub fn new(key: impl Into<String>, signal: Signal) -> Self {
        Self { key: key.into(), signal, inverted: false }
    }
}

/// What a link is for in a memory port that is not AMBA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Request,
    ReadRequest,
    Response,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub name: String,
    pub protocol: Protocol,
    /// Whether items or requests go into the design.
    pub inward: bool,
    /// The words that its signals' names share.
    pub stem: Vec<String>,
    /// The handshake. Only a memory port may have no lines.
    pub lines: Vec<Wire>,
    pub fields: Vec<Wire>,
    /// How many ports lie side by side in its pins.
    pub count: u32,
    /// Whether only the first of those is used.
    pub only_first: bool,
    /// The memory port that it belongs to, by number.
    pub part: Option<(usize, Part)>,
    pub latency: u32,
    pub overrun: bool,
    /// Why `latency` or `overrun` is as it is, for the user.
    pub remarks: Vec<String>,
}

impl Link {
    pub fn new(protocol: Protocol, inward: bool, stem: Vec<String>, lines: Vec<Wire>) -> Self {
        let count = lines.first().map_or(1, |line| line.signal.width);
        let (name, fields, only_first, part, latency, overrun, remarks) = Default::default();
        Self {
            name,
            protocol,
            inward,
            stem,
            lines,
            fields,
            count,
            only_first,
            part,
            latency,
            overrun,
            remarks,
        }
    }

    pub fn is(&self, handshake: &'static str) -> bool {
        self.protocol == Protocol::Bare(handshake)
    }

    /// Whether it is AXI4, AXI4-Lite or APB.
    pub fn is_addressed(&self) -> bool {
        matches!(self.protocol, Protocol::Amba(bus) if bus != Bus::AxiStream)
    }

    pub fn is_stream(&self) -> bool {
        !self.is_addressed() && self.part.is_none()
    }

    /// Whether some of its data may come cycles after the handshake.
    pub fn may_be_late(&self) -> bool {
        let is_late = |field: &Wire| self.is("pull") || field.signal.is_input != self.inward;
        !self.is_addressed() && self.fields.iter().any(is_late)
    }

    pub fn wires(&self) -> impl Iterator<Item = &Wire> + Clone {
        self.lines.iter().chain(&self.fields)
    }

    /// The signals that best show its clock. A FIFO's data comes from the other side's.
    pub fn line_signals(&self) -> Vec<&Signal> {
        self.wires().take(self.lines.len().max(1)).map(|line| &line.signal).collect()
    }

    /// The name and the width of each field, as a scoreboard knows them.
    pub fn shape(&self) -> Vec<(&str, u32)> {
        let skip = usize::from(self.protocol == Protocol::Amba(Bus::AxiStream));
        self.fields.iter().map(|f| (&f.key[skip..], f.signal.width / self.count)).collect()
    }
}

/// Names each link after its stem, or else its direction.
pub(super) fn name_all(links: &mut [Link]) {
    let way = |link: &Link| if link.inward { "in" } else { "out" };
    let stem = |link: &Link| {
        let mut words = without(&link.stem, &["d", "data"]);
        // `wpush` names its side twice.
        words.dedup_by(|a, b| a == b && !a.starts_with(char::is_numeric));
        words.join("_")
    };
    let plain = |link: &Link| match (&*stem(link), link.protocol) {
        ("", Protocol::Amba(Bus::Apb)) => "apb".to_owned(),
        ("", _) if link.is_addressed() => "axi".to_owned(),
        ("", _) if link.part.is_some() => "bus".to_owned(),
        ("", _) => way(link).to_owned(),
        ("w", _) => "write".to_owned(),
        ("r", _) => "read".to_owned(),
        (stem, _) if stem.starts_with(char::is_numeric) => format!("{}_{stem}", way(link)),
        (stem, _) => stem.to_owned(),
    };
    let plain: Vec<String> = links.iter().map(plain).collect();
    for at in 0..links.len() {
        let mut name = plain[at].clone();
        if (0..links.len()).any(|i| plain[i] == name && links[i].inward != links[at].inward) {
            name = format!("{name}_{}", way(&links[at]));
        }
        while links[..at].iter().any(|earlier| earlier.name == name) {
            name = format!("{name}_{at}");
        }
        links[at].name = name;
    }
}
