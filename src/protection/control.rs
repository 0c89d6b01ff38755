//! Sets the design up, gives it commands and reads it back, through registers or plain pins.

use indexmap::IndexMap;

use super::checker::Values;
use crate::base::{Context, Error, Number, Result, Symbol, bits, lookup};
use crate::ral::{Field, Location};
use crate::sim::{ClockId, Signal};
use crate::vip::{Env, Registers, Run};

/// A register field or a pin.
#[derive(Clone)]
pub(super) enum Place {
    Register(Registers, Location),
    Pin(Signal),
}

impl Place {
    /// What `name` stands for: one place, or each element of a register array that has no index.
    pub fn find(env: &mut Env, registers: Option<&Registers>, name: &str) -> Result<Vec<Self>> {
        let Some(registers) = registers else { return Ok(vec![Self::Pin(env.signal(name)?)]) };
        match registers.map().find(name) {
            Ok(first) => {
                let count = registers.map().register(first).count.filter(|_| !name.contains('['));
                let elements = (0..count.unwrap_or(1)).map(|i| first.at(first.index() + i));
                Ok(elements.map(|element| Self::Register(registers.clone(), element)).collect())
            }
            Err(error) => env.signal(name).map(|pin| vec![Self::Pin(pin)]).map_err(|_| error),
        }
    }

    /// Refuses a value that cannot be written here.
    pub fn accepts(&self, value: u64) -> Result<()> {
        let writable = match self {
            Self::Register(registers, location) => {
                let fields = registers.map().fields(*location).filter(|f| f.1.access.writable());
                let lsb = |field: &Field| if *location == location.whole() { field.lsb } else { 0 };
                let placed = fields.filter_map(|(_, f)| f.mask().checked_shl(lsb(f) as u32));
                placed.fold(0, |all, mask| all | mask)
            }
            Self::Pin(signal) => {
                crate::vip::check_direction(signal.pin(), true)?;
                bits::mask(signal.pin().width())
            }
        };
        let refusal = match writable.trailing_ones() {
            _ if writable == 0 => "it has no bit that can be written".to_owned(),
            _ if value & !writable == 0 => return Ok(()),
            width if writable == bits::mask(width) => {
                format!("{value} does not fit in {width} bits")
            }
            _ => format!("{value:#x} has bits outside the fields, which are {writable:#x}"),
        };
        Err(Error::input(refusal))
    }

    pub async fn write(&self, value: u64) -> Result<()> {
        match self {
            Self::Register(registers, location) => registers.write(*location, value).await,
            Self::Pin(signal) => signal.set(value),
        }
    }

    /// Writes a value that acts once: a pin holds it for one cycle.
    pub async fn strobe(&self, run: &Run, clock: ClockId, value: u64) -> Result<()> {
        self.write(value).await?;
        if let Self::Pin(signal) = self {
            run.edge(clock).await;
            signal.set(0)?;
        }
        Ok(())
    }

    pub async fn read(&self) -> Result<u64> {
        match self {
            Self::Register(registers, location) => registers.read(*location).await,
            Self::Pin(signal) => Ok(signal.get()),
        }
    }
}

/// An entry of `[protection.setup]` or `[protection.readback]`, at one of its places.
pub(super) struct Entry {
    pub name: String,
    pub place: Place,
    pub expression: Number,
}

impl Entry {
    pub fn all(
        env: &mut Env,
        registers: Option<&Registers>,
        table: &IndexMap<String, Number>,
    ) -> Result<Vec<Self>> {
        let mut entries = Vec::new();
        for (name, expression) in table {
            for place in Place::find(env, registers, name).key(name)? {
                entries.push(Self { name: name.clone(), place, expression: expression.clone() });
            }
        }
        Ok(entries)
    }

    pub fn value(&self, values: &Values) -> Result<u64> {
        let named: Vec<_> = values.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        self.expression.value(&named).key(&self.name)
    }

    /// Refuses an expression that uses any other name.
    pub fn check_names(&self, names: &[&str]) -> Result<()> {
        let resolve = |name: &str| lookup("counter", name, names).map(Symbol::Variable);
        self.expression.compile(&resolve).map(drop).key(&self.name)
    }

    /// The value, which the place can take.
    pub fn setting(&self, values: &Values) -> Result<u64> {
        let value = self.value(values)?;
        self.place.accepts(value).map(|()| value).key(&self.name)
    }
}
