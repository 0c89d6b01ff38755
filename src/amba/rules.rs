//! The rules of the memory-mapped buses that span a transaction. Those of a single handshake belong
//! to its channel.

use std::fmt;

use super::Bus;
use crate::vip::{self, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Burst,
    Page,
    Wrap,
    Len,
    Size,
    Excl,
    Cache,
    Last,
    WOrder,
    Id,
    ExOkay,
    Strb,
    BDep,
    RDep,
    Lite,
    PSetup,
    PStable,
    PStrb,
    Missing,
}

/// Each rule's name and buses, in the order of [`Rule`].
const RULES: [(&str, &[Bus]); 19] = {
    const FULL: &[Bus] = &[Bus::Axi4];
    const AXI: &[Bus] = &[Bus::Axi4, Bus::Axi4Lite];
    [
        ("BURST", FULL),
        ("4KB", FULL),
        ("WRAP", FULL),
        ("LEN", FULL),
        ("SIZE", FULL),
        ("EXCL", FULL),
        ("CACHE", FULL),
        ("LAST", FULL),
        ("WORDER", FULL),
        ("ID", FULL),
        ("EXOKAY", FULL),
        ("STRB", AXI),
        ("BDEP", AXI),
        ("RDEP", AXI),
        ("LITE", &[Bus::Axi4Lite]),
        ("PSETUP", &[Bus::Apb]),
        ("PSTABLE", &[Bus::Apb]),
        ("PSTRB", &[Bus::Apb]),
        ("MISSING", &Bus::ALL),
    ]
};

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(RULES[*self as usize].0)
    }
}

/// The rules of one port.
pub(super) struct Rules([Option<vip::Rule>; RULES.len()]);

impl Rules {
    pub fn new(run: &Run, name: &str, bus: Bus, pins: &[String]) -> Self {
        Self(RULES.map(|(rule, buses)| {
            buses.contains(&bus).then(|| run.rule(format!("{name}.{rule}"), pins))
        }))
    }

    /// Fails `rule`, if the port's bus has it.
    #[cold]
    pub fn fail(&self, rule: Rule, message: fmt::Arguments<'_>) {
        self.0[rule as usize].iter().for_each(|rule| rule.fail(message.to_string()));
    }
}
