//! Mirrored and desired values, and how observed bus traffic changes them.

use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::{Effect, OnRead, Trigger};
use super::{Field, Locate, Location, RegisterMap, RegisterTest};
use crate::base::Error;

/// One read or write of up to eight bytes, whatever bus carries it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BusOperation {
    /// Whether it is a write.
    pub write: bool,
    /// The byte address of the least significant byte of `data`.
    pub address: u64,
    /// The data written or read.
    pub data: u64,
    /// One bit for each byte of `data` that takes part.
    pub strobes: u8,
}

impl BusOperation {
    /// The bits of `data` that take part.
    pub(super) fn bit_mask(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|lane| (self.strobes >> lane & 1) * 0xff))
    }

    /// How far above bit 0 of `data` bit `lsb` lies, of the register at byte `address`.
    pub(super) fn position(&self, address: u64, lsb: u64) -> i64 {
        address.wrapping_sub(self.address) as i64 * 8 + lsb as i64
    }
}

/// `value` moved up `by` bits, or down if that is negative.
pub(super) fn shift(value: u64, by: i64) -> u64 {
    match by {
        0..64 => value << by,
        -63..0 => value >> -by,
        _ => 0,
    }
}

/// A field that did not read as its mirror.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The path of the field.
    pub field: String,
    /// The mirrored value. Bits that were not compared are those of `actual`.
    pub expected: u64,
    /// The value read.
    pub actual: u64,
    /// Whether the mirror still held the reset value.
    pub after_reset: bool,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, expected, actual, after_reset } = self;
        let origin = if *after_reset { "its reset value " } else { "" };
        write!(f, "`{field}` read as {actual:#x}, expected {origin}{expected:#x}")
    }
}

/// What the model holds for one field of one element.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    pub value: u64,
    /// The bits of `value` that are known.
    pub known: u64,
    /// The bits that a write has reached since reset.
    written: u64,
    at_reset: bool,
    pub desired: Option<u64>,
}

impl State {
    fn after_reset(field: &Field) -> Self {
        let trusted = field.reset.is_some() && field.takes_part_in(RegisterTest::Reset);
        let known = if trusted { field.mask() } else { 0 };
        Self { value: field.reset.unwrap_or(0), known, written: 0, at_reset: true, desired: None }
    }

    fn store(&mut self, bits: u64, value: u64) {
        self.value = self.value & !bits | value & bits;
        self.known |= bits;
    }

    fn write(&mut self, field: &Field, bits: u64, data: u64) {
        let hit = match field.access.trigger {
            Trigger::Never => return,
            Trigger::Always => bits,
            Trigger::Once => bits & !self.written,
            Trigger::Ones => bits & data,
            Trigger::Zeros => bits & !data,
        };
        match field.access.effect {
            Effect::Store => self.store(hit, data),
            Effect::Clear => self.store(hit, 0),
            Effect::Set => self.store(hit, u64::MAX),
            Effect::Toggle => self.value ^= hit,
            Effect::Modify => self.known &= !hit,
        }
        self.written |= bits;
        self.at_reset = false;
        self.desired = None;
    }

    fn read(&mut self, field: &Field, bits: u64, data: u64) {
        self.store(bits, data);
        match field.access.read {
            OnRead::Unreadable | OnRead::Keep => return,
            OnRead::Clear => self.store(bits, 0),
            OnRead::Set => self.store(bits, u64::MAX),
            OnRead::Modify => self.known &= !bits,
        }
        self.at_reset = false;
    }
}

/// The values of a design's registers, as far as the bench knows them.
///
/// The *mirrored* value of a field is what the design should hold, given the traffic that
/// [`observe`](Self::observe) was shown. The *desired* value is what the bench wants it to hold.
/// Memory grows only with the entries that traffic has reached.
#[derive(Clone, Debug)]
pub struct RegisterModel {
    map: Rc<RegisterMap>,
    touched: FxHashMap<Location, State>,
}

impl RegisterModel {
    /// The model of a design that has just been reset.
    pub fn new(map: Rc<RegisterMap>) -> Self {
        Self { map, touched: FxHashMap::default() }
    }

    /// The layout.
    pub fn map(&self) -> &Rc<RegisterMap> {
        &self.map
    }

    /// Returns every field to its reset value, or to unknown if it has none.
    pub fn reset(&mut self) {
        self.touched.clear();
    }

    pub(super) fn state(&self, location: Location, field: &Field) -> State {
        self.touched.get(&location).copied().unwrap_or_else(|| State::after_reset(field))
    }

    /// The fields at `target`, each with the position of its bits in the target's value.
    fn parts<'m>(
        map: &'m RegisterMap,
        target: &impl Locate,
    ) -> Result<impl Iterator<Item = (Location, &'m Field, i64)> + 'm, Error> {
        let location = map.narrow(target)?;
        let origin = move |field: &Field| if location.field.is_some() { 0 } else { field.lsb };
        Ok(map.fields(location).map(move |(at, field)| (at, field, origin(field) as i64)))
    }

    fn gather(&self, target: impl Locate, pick: fn(State, &Field) -> u64) -> Result<u64, Error> {
        Ok(Self::parts(&self.map, &target)?.fold(0, |value, (at, field, lsb)| {
            value | shift(pick(self.state(at, field), field), lsb)
        }))
    }

    fn scatter(
        &mut self,
        target: impl Locate,
        value: u64,
        put: fn(&mut State, &Field, u64),
    ) -> Result<(), Error> {
        self.map.check_fits(target.locate(&self.map)?, value)?;
        for (at, field, lsb) in Self::parts(&self.map, &target)? {
            let state = self.touched.entry(at).or_insert_with(|| State::after_reset(field));
            put(state, field, shift(value, -lsb) & field.mask());
        }
        Ok(())
    }

    /// The mirrored value of a field, register or table entry. A bit never seen reads as zero.
    pub fn mirrored(&self, target: impl Locate) -> Result<u64, Error> {
        self.gather(target, |state, _| state.value)
    }

    /// Whether every bit of [`mirrored`](Self::mirrored) is known.
    pub fn is_known(&self, target: impl Locate) -> Result<bool, Error> {
        Ok(self.gather(target, |state, field| field.mask() & !state.known)? == 0)
    }

    /// The value last [desired](Self::set_desired) and not yet written, or else the mirrored one.
    pub fn desired(&self, target: impl Locate) -> Result<u64, Error> {
        self.gather(target, |state, _| state.desired.unwrap_or(state.value))
    }

    /// Sets the desired value. The design is not touched until an update writes it.
    pub fn set_desired(&mut self, target: impl Locate, value: u64) -> Result<(), Error> {
        self.scatter(target, value, |state, field, value| {
            let reached = state.value == value && state.known == field.mask() && !field.volatile;
            state.desired = (field.access.writable() && !reached).then_some(value);
        })
    }

    /// Sets the mirrored value, whatever the access policy: the design changed it on its own.
    pub fn predict(&mut self, target: impl Locate, value: u64) -> Result<(), Error> {
        self.scatter(target, value, |state, field, value| {
            state.store(field.mask(), value);
            state.at_reset = false;
        })
    }

    /// The registers and entries that differ from their desired values, in the map's order.
    pub fn stale(&self) -> Vec<Location> {
        let wanted = self.touched.iter().filter(|(_, state)| state.desired.is_some());
        let mut stale: Vec<_> = wanted.map(|(location, _)| location.whole()).collect();
        stale.sort_by_key(|location| (location.register, location.index));
        stale.dedup();
        stale
    }

    /// The registers and entries that `operation` reaches.
    pub fn reached(&self, operation: &BusOperation) -> SmallVec<[Location; 2]> {
        let mut reached: SmallVec<_> = (0..8)
            .filter(|lane| operation.strobes >> lane & 1 == 1)
            .filter_map(|lane| operation.address.checked_add(lane))
            .filter_map(|address| self.map.decode(address, operation.write))
            .collect();
        reached.dedup();
        reached
    }

    /// Calls `visit` with each field that `operation` reaches, the bits reached and their data.
    fn visit(
        &mut self,
        operation: &BusOperation,
        mut visit: impl FnMut(Location, &Field, &mut State, u64, u64),
    ) {
        for element in self.reached(operation) {
            let address = self.map.register(element).bytes(element.index).start;
            for (at, field) in self.map.fields(element) {
                let down = -operation.position(address, field.lsb);
                let bits = shift(operation.bit_mask(), down) & field.mask();
                if bits != 0 && (operation.write || field.access.readable()) {
                    let state = self.touched.entry(at).or_insert_with(|| State::after_reset(field));
                    visit(at, field, state, bits, shift(operation.data, down) & bits);
                }
            }
        }
    }

    /// Updates the mirror from a completed operation, and compares a read with it. Returns the
    /// number of fields compared, which leaves out volatile and unknown ones.
    pub fn observe(&mut self, operation: &BusOperation) -> Result<u64, Mismatch> {
        let map = Rc::clone(&self.map);
        let (mut compared, mut mismatch) = (0, None);
        self.visit(operation, |at, field, state, bits, data| {
            if operation.write {
                return state.write(field, bits, data);
            }
            let checked = if field.volatile { 0 } else { bits & state.known };
            compared += u64::from(checked != 0);
            if (state.value ^ data) & checked != 0 {
                mismatch.get_or_insert_with(|| Mismatch {
                    field: map.path(at),
                    expected: state.value & checked | data & !checked,
                    actual: data,
                    after_reset: state.at_reset && field.reset.is_some(),
                });
            }
            state.read(field, bits, data);
        });
        mismatch.map_or(Ok(compared), Err)
    }

    /// Takes in the byte lanes that a write to their word left out. A field that any write clears
    /// or sets may or may not heed the strobes, so the bits that it would change become unknown.
    pub fn observe_skipped(&mut self, skipped: &BusOperation) {
        self.visit(skipped, |_, field, state, bits, _| {
            let changed = match (field.access.trigger, field.access.effect) {
                (Trigger::Always, Effect::Clear) => state.value,
                (Trigger::Always, Effect::Set) => !state.value,
                (Trigger::Always, Effect::Modify) => bits,
                _ => 0,
            };
            state.known &= !(bits & changed);
        });
    }

    /// Forgets the bits that an operation may or may not have changed.
    pub fn forget(&mut self, operation: &BusOperation) {
        self.visit(operation, |_, field, state, bits, _| {
            if field.access.writable() || !operation.write {
                state.known &= !bits;
                state.at_reset = false;
            }
        });
    }
}

impl RegisterMap {
    /// Finds `target`, whose value must fit a `u64`.
    pub(super) fn narrow(&self, target: &impl Locate) -> Result<Location, Error> {
        let location = target.locate(self)?;
        if location.field.is_some() || self.register(location).width <= 64 {
            return Ok(location);
        }
        let path = self.path(location);
        Err(Error::input(format!("`{path}` is over 64 bits wide")).help("name one of its fields"))
    }

    /// Refuses a value too wide for the field or register at `location`.
    pub(super) fn check_fits(&self, location: Location, value: u64) -> Result<(), Error> {
        let register = self.register(location);
        let width = location.field.map_or(register.width, |field| register.fields[field].width);
        if Field::extract(value, 0, width) == value {
            return Ok(());
        }
        let path = self.path(location);
        Err(Error::input(format!("{value:#x} does not fit the {width} bits of `{path}`")))
    }
}
