//! The layout of registers, fields and tables, and finding them by name or address.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Access, RegisterTest, Unmapped};
use crate::base::{Context, Error, bits};

/// The widest register, in bits.
pub(super) const MAX_WIDTH: u64 = 4096;
/// The most separate address ranges in a map. An array whose elements touch is one range.
pub(super) const MAX_RANGES: u64 = 1 << 20;

/// A run of bits in a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name within the register.
    pub name: String,
    /// Its least significant bit.
    pub lsb: u64,
    /// Its width, from 1 to 64 bits.
    pub width: u64,
    /// What reads and writes do to it.
    pub access: Access,
    /// Its value after reset, if that is defined.
    pub reset: Option<u64>,
    /// Whether the design changes it on its own.
    pub volatile: bool,
    /// The ready-made tests that leave it alone.
    pub exclude: Vec<RegisterTest>,
}

impl Field {
    /// The `width` bits of `value` from bit `lsb` up.
    pub(super) fn extract(value: u64, lsb: u64, width: u64) -> u64 {
        bits::extract(&[value], lsb.min(64) as u32, width.min(64) as u32)
    }

    /// The largest value that the field holds.
    pub fn mask(&self) -> u64 {
        Self::extract(u64::MAX, 0, self.width)
    }

    /// Whether `test` may read and change the field.
    pub fn takes_part_in(&self, test: RegisterTest) -> bool {
        !self.exclude.iter().any(|&excluded| excluded == test || excluded == RegisterTest::All)
    }
}

/// A register, an array of like registers, or a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    /// Its name, without the index of an element.
    pub name: String,
    /// The byte address of its first element.
    pub address: u64,
    /// Its width in bits, a multiple of 8. The least significant byte has the lowest address.
    pub width: u64,
    /// The number of elements, if it is an array or a table.
    pub count: Option<u64>,
    /// The distance between elements, in bytes.
    pub stride: u64,
    /// Whether it is a table, which the table walk tests in place of the bit bash.
    pub table: bool,
    /// Its fields.
    pub fields: Vec<Field>,
}

impl Register {
    /// The number of elements, which is 1 for a plain register.
    pub fn elements(&self) -> u64 {
        self.count.unwrap_or(1)
    }

    /// The byte addresses of one element.
    pub fn bytes(&self, index: u64) -> Range<u64> {
        let start = self.address + index * self.stride;
        start..start + self.width / 8
    }

    fn allows(&self, access: fn(Access) -> bool) -> bool {
        self.fields.iter().any(|field| access(field.access))
    }

    /// Where the bench file defines it, if it does.
    fn key(&self) -> String {
        format!("{}.{}", if self.table { "table" } else { "register" }, self.name)
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let Self { name, width, .. } = self;
        let refuse = |cause: String| Err(Error::input(format!("`{name}` {cause}")));
        if *width == 0 || width % 8 != 0 || *width > MAX_WIDTH {
            return refuse(format!("is {width} bits wide, not a multiple of 8 up to {MAX_WIDTH}"));
        }
        if self.count == Some(0) {
            return refuse("has no elements".into());
        }
        if self.stride < width / 8 {
            return refuse(format!("has a stride of {} bytes, less than its width", self.stride));
        }
        let size = self.elements().checked_mul(self.stride);
        if size.and_then(|size| size.checked_add(self.address)).is_none() {
            return refuse("ends past the last 64-bit address".into());
        }
        for (position, field) in self.fields.iter().enumerate() {
            let refuse = |cause: String| refuse(format!("has a field `{}` {cause}", field.name));
            if !(1..=64).contains(&field.width) {
                return refuse(format!("of {} bits; a field has 1 to 64", field.width));
            }
            if field.lsb.saturating_add(field.width) > *width {
                return refuse(format!("that ends past its {width} bits"));
            }
            if let Some(reset) = field.reset.filter(|&reset| reset > field.mask()) {
                return refuse(format!("of {} bits that resets to {reset:#x}", field.width));
            }
            let clashes = |other: &&Field| {
                let (a, b) = (field.access, other.access);
                let overlap =
                    field.lsb < other.lsb + other.width && other.lsb < field.lsb + field.width;
                overlap && (a.readable() && b.readable() || a.writable() && b.writable())
            };
            if let Some(other) = self.fields[..position].iter().find(clashes) {
                return refuse(format!("that overlaps `{}`", other.name));
            }
        }
        Ok(())
    }
}

/// A register or table entry, or one field of it, in a [`RegisterMap`].
///
/// Find it once with [`RegisterMap::find`], then pick elements with [`Location::at`]: using it
/// looks up no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub(super) register: usize,
    pub(super) index: u64,
    pub(super) field: Option<usize>,
}

impl Location {
    /// The same place in element `index` of the array or table.
    pub fn at(self, index: u64) -> Self {
        Self { index, ..self }
    }

    /// The element of the array or table, or 0.
    pub fn index(self) -> u64 {
        self.index
    }

    /// The position of its register among the map's [locations](RegisterMap::locations).
    pub fn position(self) -> usize {
        self.register
    }

    /// The whole register or entry that this lies in.
    pub fn whole(self) -> Self {
        Self { field: None, ..self }
    }
}

/// What names a [`Location`]: the location itself, or a path such as `"port[2].limit"`.
pub trait Locate {
    /// The location in `map`, checked to lie within its array.
    fn locate(&self, map: &RegisterMap) -> Result<Location, Error>;
}

impl Locate for Location {
    fn locate(&self, map: &RegisterMap) -> Result<Location, Error> {
        let register = map.register(*self);
        if self.index < register.elements() {
            return Ok(*self);
        }
        let (name, last) = (&register.name, register.elements() - 1);
        Err(Error::input(format!("`{name}` has no element {}; its last is {last}", self.index)))
    }
}

impl<T: AsRef<str>> Locate for T {
    fn locate(&self, map: &RegisterMap) -> Result<Location, Error> {
        map.find(self.as_ref())
    }
}

/// Elements of one register that touch each other.
#[derive(Debug)]
struct Span {
    bytes: Range<u64>,
    register: usize,
}

/// The checked layout of a design's registers and tables.
#[derive(Debug)]
pub struct RegisterMap {
    registers: Vec<Register>,
    address_unit: u64,
    pub(super) unmapped: Unmapped,
    pub(super) byte_strobes: bool,
    by_name: FxHashMap<String, usize>,
    /// Sorted by address. There are two lists because a read-only and a write-only register may
    /// share an address.
    readable: Vec<Span>,
    writable: Vec<Span>,
    /// The registers that are in neither list.
    reserved: Vec<Span>,
}

impl RegisterMap {
    /// Checks the layout. One address on the bus covers `address_unit` bytes.
    pub fn new(registers: Vec<Register>, address_unit: u64) -> Result<Self, Error> {
        if registers.is_empty() {
            return Err(Error::input("the register map is empty")
                .help("add a `[registers.register.NAME]` section or an `import`"));
        }
        let mut by_name = FxHashMap::default();
        for (position, register) in registers.iter().enumerate() {
            register.validate().key(register.key())?;
            if by_name.insert(register.name.clone(), position).is_some() {
                return Err(Error::input(format!("two registers are named `{}`", register.name))
                    .key(register.key()));
            }
        }
        let readable = spans(&registers, |r| r.allows(Access::readable))?;
        let writable = spans(&registers, |r| r.allows(Access::writable))?;
        let reserved = spans(&registers, |r| !r.allows(|a| a.readable() || a.writable()))?;
        Ok(Self {
            registers,
            address_unit: address_unit.max(1),
            unmapped: Unmapped::default(),
            byte_strobes: true,
            by_name,
            readable,
            writable,
            reserved,
        })
    }

    /// The bytes that one address on the bus covers.
    pub fn address_unit(&self) -> u64 {
        self.address_unit
    }

    /// What the design does with an address that no register has.
    pub fn unmapped(&self) -> Unmapped {
        self.unmapped
    }

    /// Whether the registers honour the byte strobes of a bus that has them.
    pub fn byte_strobes(&self) -> bool {
        self.byte_strobes
    }

    /// The first element of each register and table, in the order of their definition.
    pub fn locations(&self) -> impl Iterator<Item = Location> + use<> {
        (0..self.registers.len()).map(|register| Location { register, index: 0, field: None })
    }

    /// The register or table that `location`, which this map gave out, lies in.
    pub fn register(&self, location: Location) -> &Register {
        &self.registers[location.register]
    }

    /// The field that `location` names, or all those of its register.
    pub fn fields(&self, location: Location) -> impl Iterator<Item = (Location, &Field)> {
        let fields = &self.register(location).fields;
        let chosen = location.field.map_or(0..fields.len(), |field| field..field + 1);
        chosen.map(move |field| (Location { field: Some(field), ..location }, &fields[field]))
    }

    /// Finds `register`, `register.field`, `array[3]` or `array[3].field`. An array without an
    /// index gives its first element.
    pub fn find(&self, path: &str) -> Result<Location, Error> {
        if let Some(location) = self.element(path) {
            return location.locate(self);
        }
        let (parent, name) = path.rsplit_once('.').unwrap_or((path, ""));
        let Some(location) = self.element(parent) else {
            return Err(Error::unknown(
                "register",
                parent,
                self.registers.iter().map(|r| &*r.name),
            ));
        };
        let names = || self.register(location).fields.iter().map(|field| &*field.name);
        match names().position(|known| known == name) {
            None => Err(Error::unknown("field", name, names())),
            field => Location { field, ..location }.locate(self),
        }
    }

    fn element(&self, path: &str) -> Option<Location> {
        let (register, index) = self.by_name.get(path).map(|&found| (found, 0)).or_else(|| {
            let (name, index) = path.strip_suffix(']')?.rsplit_once('[')?;
            Some((*self.by_name.get(name)?, index.trim().parse().ok()?))
        })?;
        Some(Location { register, index, field: None })
    }

    /// The path that [`find`](Self::find) takes to `location`.
    pub fn path(&self, location: Location) -> String {
        let register = self.register(location);
        let index = register.count.map(|_| format!("[{}]", location.index));
        let field = location.field.map(|field| format!(".{}", register.fields[field].name));
        format!("{}{}{}", register.name, index.unwrap_or_default(), field.unwrap_or_default())
    }

    /// The register or table entry that a write to, or a read of, a byte address reaches.
    pub fn decode(&self, address: u64, write: bool) -> Option<Location> {
        let span = span_at(if write { &self.writable } else { &self.readable }, address)?;
        let register = &self.registers[span.register];
        let index = (address - register.address) / register.stride;
        Some(Location { register: span.register, index, field: None })
    }

    /// Whether no register, whatever its access, has one of the `bytes` from a byte address up.
    pub(crate) fn is_unmapped(&self, address: u64, bytes: u64) -> bool {
        let lists = [&self.readable, &self.writable, &self.reserved];
        let mut bytes = address..=address.saturating_add(bytes - 1);
        bytes.all(|byte| lists.iter().all(|spans| span_at(spans, byte).is_none()))
    }
}

fn span_at(spans: &[Span], address: u64) -> Option<&Span> {
    let span = spans.get(spans.partition_point(|span| span.bytes.end <= address))?;
    span.bytes.contains(&address).then_some(span)
}

fn spans(registers: &[Register], wanted: fn(&Register) -> bool) -> Result<Vec<Span>, Error> {
    let mut spans = Vec::new();
    for (position, register) in registers.iter().enumerate() {
        if !wanted(register) {
            continue;
        }
        let span = |bytes| Span { bytes, register: position };
        if register.stride == register.width / 8 {
            spans.push(span(register.address..register.bytes(register.elements() - 1).end));
        } else if register.elements().saturating_add(spans.len() as u64) <= MAX_RANGES {
            spans.extend((0..register.elements()).map(|index| span(register.bytes(index))));
        } else {
            let name = &register.name;
            return Err(Error::input(format!(
                "`{name}` takes the map past {MAX_RANGES} registers"
            ))
            .help("a table counts as one register if it is as wide as its stride")
            .key(register.key()));
        }
    }
    spans.sort_by_key(|span| span.bytes.start);
    match spans.windows(2).find(|pair| pair[1].bytes.start < pair[0].bytes.end) {
        None => Ok(spans),
        Some(pair) => Err(Error::input(format!(
            "`{}` and `{}` overlap at byte address {:#x}",
            registers[pair[0].register].name, registers[pair[1].register].name, pair[1].bytes.start
        ))
        .key(registers[pair[1].register].key())),
    }
}
