//! Turns a read or write of a register or field into bus operations.

use smallvec::SmallVec;

use super::model::shift;
use super::{BusOperation, Field, Locate, Location, RegisterModel};
use crate::base::{Result, bits};

/// What planning needs to know about a bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BusShape {
    /// The bytes in a data word, from 1 to 8. Operations are aligned to it.
    pub bytes: u64,
    /// Whether a write can leave some bytes of a word out.
    pub strobes: bool,
    /// The bits in an address.
    pub address_width: u32,
}

/// The bus operations of one register access, lowest address first.
pub type Operations = SmallVec<[BusOperation; 2]>;

impl RegisterModel {
    /// One operation for each bus word of the register at `location`, without data.
    fn words(&self, location: Location, bus: BusShape, write: bool) -> Operations {
        let bytes = self.map().register(location).bytes(location.index);
        let word = |address: u64| {
            let inside = |lane: &u64| bytes.contains(&address.saturating_add(*lane));
            let lanes = (0..bus.bytes).filter(|lane| !(write && bus.strobes) || inside(lane));
            BusOperation { write, address, data: 0, strobes: lanes.map(|lane| 1 << lane).sum() }
        };
        let first = bytes.start - bytes.start % bus.bytes;
        (first..bytes.end).step_by(bus.bytes as usize).map(word).collect()
    }

    /// The reads that fetch the whole register or entry that `target` lies in.
    pub fn plan_read(&self, target: impl Locate, bus: BusShape) -> Result<Operations> {
        Ok(self.words(target.locate(self.map())?, bus, false))
    }

    /// The value of `target` in the completed `reads` that [`plan_read`](Self::plan_read) gave.
    pub fn value_read(&self, target: impl Locate, reads: &[BusOperation]) -> Result<u64> {
        let location = self.map().narrow(&target)?;
        let register = self.map().register(location);
        let address = register.bytes(location.index).start;
        let (lsb, width) = match location.field.map(|field| &register.fields[field]) {
            Some(field) => (field.lsb, field.width),
            None => (0, register.width),
        };
        let part =
            |read: &BusOperation| shift(read.data & read.bit_mask(), -read.position(address, lsb));
        Ok(reads.iter().fold(0, |value, read| value | part(read)) & bits::mask(width as u32))
    }

    /// The writes that present `value` to `target`, and leave the other fields as they are.
    pub fn plan_write(&self, target: impl Locate, value: u64, bus: BusShape) -> Result<Operations> {
        let location = self.map().narrow(&target)?;
        self.map().check_fits(location, value)?;
        Ok(self.plan_fields(location, bus, |at, field| match location.field {
            None => Some(Field::extract(value, field.lsb, field.width)),
            Some(_) => (at == location).then_some(value),
        }))
    }

    /// The writes that bring the register or entry at `target` to its desired value.
    pub fn plan_update(&self, target: impl Locate, bus: BusShape) -> Result<Operations> {
        Ok(self.plan_fields(target.locate(self.map())?, bus, |at, field| {
            let state = self.state(at, field);
            let wanted = state.desired?;
            let unknown = if field.volatile { u64::MAX } else { !state.known };
            Some(field.access.data_to_reach(state.value & !unknown | !wanted & unknown, wanted))
        }))
    }

    /// The writes of the whole register or entry at `location`, where `data` gives what to present
    /// to each field. A field given `None` gets the data that leaves it as it is.
    pub fn plan_fields(
        &self,
        location: Location,
        bus: BusShape,
        mut data: impl FnMut(Location, &Field) -> Option<u64>,
    ) -> Operations {
        let map = self.map();
        let unchanged = |at: Location, field: &Field| {
            let value = self.state(at, field).value;
            if field.access.writable() { field.access.data_to_reach(value, value) } else { 0 }
        };
        let mut writes = self.words(location, bus, true);
        let own = location.whole();
        // Without strobes, a write also reaches the narrow registers that share its word.
        let mut elements: SmallVec<[Location; 2]> =
            writes.iter().flat_map(|write| self.reached(write)).filter(|&at| at != own).collect();
        elements.insert(0, own);
        for element in elements {
            let address = map.register(element).bytes(element.index).start;
            // Writable fields go last, as they may share their bits with read-only ones.
            for writable in [false, true] {
                for (at, field) in map.fields(element) {
                    if field.access.writable() != writable {
                        continue;
                    }
                    let chosen = if element == own { data(at, field) } else { None };
                    let value = chosen.unwrap_or_else(|| unchanged(at, field));
                    for write in &mut writes {
                        let position = write.position(address, field.lsb);
                        let place = shift(field.mask(), position) & write.bit_mask();
                        write.data = write.data & !place | shift(value, position) & place;
                    }
                }
            }
        }
        writes
    }

    /// Whether a write to the register at `location` would overwrite a field that is to be `kept`,
    /// and whose value only a read can tell.
    pub fn needs_read_before_write(
        &self,
        location: Location,
        kept: impl Fn(Location) -> bool,
    ) -> bool {
        self.map().fields(location.whole()).any(|(at, field)| {
            let unsure = || field.volatile || self.state(at, field).known != field.mask();
            field.access.holds_what_is_written() && kept(at) && unsure()
        })
    }

    /// Whether a field at `location` has a desired value that is not yet written.
    pub fn awaits_update(&self, location: Location) -> bool {
        self.map().fields(location).any(|(at, field)| self.state(at, field).desired.is_some())
    }
}
