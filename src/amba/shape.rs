//! What a memory-mapped port can carry, and the rules that a request must keep on it.

use super::burst::PAGE_BYTES;
use super::{BurstKind, Bus, Operation, Request, Rule};
use crate::base::bits::mask;
use crate::vip::Lanes;

/// The widths of an address channel's pins; 0 where there is no pin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct AddressWidths {
    pub id: u32,
    pub addr: u32,
    pub len: u32,
    pub size: u32,
    pub burst: u32,
    pub lock: u32,
    pub cache: u32,
    pub prot: u32,
    pub qos: u32,
    pub region: u32,
    pub user: u32,
}

/// What an AXI4, AXI4-Lite or APB port can carry, as its pins show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub(super) bus: Bus,
    pub(super) bus_bytes: u64,
    pub(super) strobes: bool,
    pub(super) responses: bool,
    /// For reads, then writes; `None` if the port cannot make them.
    pub(super) widths: [Option<AddressWidths>; 2],
}

impl Shape {
    /// The port's protocol.
    pub fn bus(&self) -> Bus {
        self.bus
    }

    /// The width of the data bus in bytes.
    pub fn bus_bytes(&self) -> u64 {
        self.bus_bytes
    }

    /// The AxSIZE of a beat as wide as the bus.
    pub fn full_size(&self) -> u8 {
        self.bus_bytes.trailing_zeros() as u8
    }

    /// The 64-bit words in one beat of data.
    pub fn words(&self) -> usize {
        self.bus_bytes.div_ceil(8) as usize
    }

    /// The highest address that the pins can carry.
    pub fn last_address(&self) -> u64 {
        self.widths.iter().flatten().map(|widths| mask(widths.addr)).min().unwrap_or(0)
    }

    /// The most beats in a read or a write; 0 if the port cannot make one.
    pub fn max_beats(&self, write: bool) -> u16 {
        self.widths[usize::from(write)].map_or(0, |widths| 1 << widths.len)
    }

    /// Whether it can both read and write.
    pub fn is_two_way(&self) -> bool {
        self.widths.iter().all(Option::is_some)
    }

    /// The bits of the ID of a read and of a write, whichever has fewer.
    pub fn id_bits(&self) -> u32 {
        self.widths.iter().flatten().map(|widths| widths.id).min().unwrap_or(0)
    }

    /// Why the pins cannot carry `request`, if they cannot. Attributes with no pin are dropped.
    pub(super) fn misfit(&self, request: &Request) -> Option<String> {
        let Some(widths) = self.widths[usize::from(request.write)] else {
            return Some("it has no channels for that direction".into());
        };
        let burst = request.burst;
        let single = burst.beats == 1;
        let reason = if *burst.bytes().end() > mask(widths.addr) {
            format!("its address has {} bits", widths.addr)
        } else if !(1..=self.max_beats(request.write)).contains(&burst.beats) {
            format!("its bursts have 1 to {} beats", self.max_beats(request.write))
        } else if widths.id > 0 && u64::from(request.id) > mask(widths.id) {
            format!("its ID has {} bits", widths.id)
        } else if widths.size == 0 && burst.size != self.full_size() && !single {
            "it has no AxSIZE pin".into()
        } else if widths.burst == 0 && burst.kind != BurstKind::Incr && !single {
            "it has no AxBURST pin".into()
        } else {
            let mut reason = None;
            self.check(request, |rule, why| reason = Some(format!("{why} (rule {rule})")));
            return reason;
        };
        Some(reason)
    }

    /// Why a write needs strobes that the port has no pins for, if it does.
    pub(super) fn needs_strobes(&self, operation: &Operation) -> Option<String> {
        let burst = operation.request.burst;
        // Without AxSIZE a subordinate takes every beat to be as wide as the bus.
        let sized = self.widths[1].is_some_and(|widths| widths.size > 0);
        let partial = |number: u16| {
            let lanes = burst.lanes(burst.beat_address(number), self.bus_bytes);
            let taken = if sized { lanes } else { Lanes::MAX >> (128 - self.bus_bytes) };
            operation.beat(number, lanes, &mut []) != taken
        };
        (operation.request.write && !self.strobes && (0..burst.beats).any(partial))
            .then(|| "it has no strobes, so it writes only whole words".into())
    }

    /// Clears an ID that the port has no pin for, as its monitor will see it.
    pub(super) fn drop_absent(&self, request: &mut Request) {
        request.id &=
            self.widths[usize::from(request.write)].map_or(0, |widths| mask(widths.id) as u32);
    }

    /// Reports each rule that `request` breaks.
    #[inline]
    pub(super) fn check(&self, request: &Request, mut broken: impl FnMut(Rule, &str)) {
        let burst = request.burst;
        match burst.kind {
            BurstKind::Reserved => broken(Rule::Burst, "AxBURST is 3, which is reserved"),
            BurstKind::Fixed if burst.beats > 16 => {
                broken(Rule::Len, "a FIXED burst has at most 16 beats");
            }
            BurstKind::Wrap if ![2, 4, 8, 16].contains(&burst.beats) => {
                broken(Rule::Wrap, "a WRAP burst has 2, 4, 8 or 16 beats");
            }
            BurstKind::Wrap if !burst.is_aligned() => {
                broken(Rule::Wrap, "a WRAP burst starts at a multiple of its beat size");
            }
            _ if burst.crosses_page() => {
                let boundary = (burst.address | (PAGE_BYTES - 1)).wrapping_add(1);
                broken(
                    Rule::Page,
                    &format!("the burst crosses the 4 KB boundary at {boundary:#x}"),
                );
            }
            _ => {}
        }
        if burst.size > self.full_size() {
            broken(Rule::Size, &format!("a beat is wider than the {}-byte bus", self.bus_bytes));
        }
        if request.exclusive && !can_be_exclusive(request) {
            let why = "an exclusive access has at most 16 beats and a power of two of bytes up to \
                       128, and is aligned to that many";
            broken(Rule::Excl, why);
        }
        if request.cache & 0b0010 == 0 && request.cache & 0b1100 != 0 {
            broken(Rule::Cache, "AxCACHE[3:2] must be 0 while AxCACHE[1] is 0");
        }
    }
}

pub(super) fn can_be_exclusive(request: &Request) -> bool {
    let (burst, total) = (request.burst, request.burst.total_bytes());
    burst.beats <= 16 && total <= 128 && total.is_power_of_two() && burst.address % total == 0
}
