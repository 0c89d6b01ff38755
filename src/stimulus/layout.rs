//! Where each field lies in a vector.

use smallvec::{SmallVec, smallvec};

use super::AxiWidths;
use crate::base::{Bits, Error, Result, bits, lookup};

/// The most fields in a vector.
pub(super) const MAX_FIELDS: usize = 256;
/// The longest name of a field.
const MAX_NAME: usize = 64;

/// One field of a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VectorField {
    /// Its name.
    pub name: String,
    /// Its least significant bit in the vector.
    pub lsb: u32,
    /// Its width. Only the ID of an AXI bus without IDs has no bits.
    pub width: u32,
}

/// The fields of a vector, concatenated with the first one most significant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    fields: Vec<VectorField>,
    axi: Option<AxiWidths>,
}

impl Layout {
    /// A layout of the user's own, from the name and width of each field.
    pub fn new(fields: Vec<(String, u32)>) -> Result<Self> {
        if !(1..=MAX_FIELDS).contains(&fields.len()) {
            let count = fields.len();
            return Err(Error::input(format!(
                "a vector has 1 to {MAX_FIELDS} fields, not {count}"
            )));
        }
        for (position, (name, width)) in fields.iter().enumerate() {
            let refuse = |cause: &str| Err(Error::input(format!("`{name}` {cause}")).key(name));
            let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_identifier || name.len() > MAX_NAME {
                return refuse(&format!("is not an identifier of at most {MAX_NAME} characters"));
            }
            if fields[..position].iter().any(|(earlier, _)| earlier == name) {
                return refuse("is the name of two fields");
            }
            if *width == 0 {
                return refuse("has no bits");
            }
        }
        let total: u64 = fields.iter().map(|&(_, width)| u64::from(width)).sum();
        if total > bits::MAX_WIDTH.into() {
            let limit = bits::MAX_WIDTH;
            return Err(Error::input(format!(
                "the fields total {total} bits; the limit is {limit}"
            )));
        }
        Ok(Self::concatenate(fields, None))
    }

    /// The ready-made layout: operation, id, address, size, length, burst, data and strobes.
    pub fn axi(widths: AxiWidths) -> Result<Self> {
        let AxiWidths { address_width, data_width, id_width } = widths;
        let refuse = |key: &str, rule: &str| Err(Error::input(format!("`{key}` {rule}")).key(key));
        if !(1..=64).contains(&address_width) {
            return refuse("address_width", "must be from 1 to 64");
        }
        if !(8..=1024).contains(&data_width) || !data_width.is_power_of_two() {
            return refuse("data_width", "must be a power of two from 8 to 1024");
        }
        if id_width > 64 {
            return refuse("id_width", "must be at most 64");
        }
        let fields = [
            ("operation", 1),
            ("id", id_width),
            ("address", address_width),
            ("size", 3),
            ("length", 8),
            ("burst", 2),
            ("data", data_width),
            ("strobes", data_width / 8),
        ];
        Ok(Self::concatenate(fields.map(|(name, width)| (name.into(), width)).into(), Some(widths)))
    }

    fn concatenate(fields: Vec<(String, u32)>, axi: Option<AxiWidths>) -> Self {
        let mut lsb: u32 = fields.iter().map(|(_, width)| width).sum();
        let place = |(name, width)| {
            lsb -= width;
            VectorField { name, lsb, width }
        };
        Self { fields: fields.into_iter().map(place).collect(), axi }
    }

    /// The fields, most significant first.
    pub fn fields(&self) -> &[VectorField] {
        &self.fields
    }

    /// The position in [`fields`](Self::fields) of the one called `name`.
    pub fn position(&self, name: &str) -> Result<usize> {
        lookup("field", name, self.fields.iter().map(|field| &field.name))
    }

    /// The widths of the bus, if this is the AXI layout.
    pub fn axi_widths(&self) -> Option<AxiWidths> {
        self.axi
    }

    /// The bits in all the fields.
    pub fn width(&self) -> u32 {
        self.fields[0].lsb + self.fields[0].width
    }

    /// A vector of zeros.
    pub(super) fn blank(&self) -> Vector {
        Vector { launch: 0, words: smallvec![0; bits::words_for(self.width())] }
    }
}

/// One operation on the design, and when to launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector {
    /// Clock cycles from the end of reset.
    pub launch: u64,
    pub(super) words: SmallVec<[u64; 4]>,
}

impl Vector {
    /// The low 64 bits of a field.
    #[inline]
    pub fn get(&self, field: &VectorField) -> u64 {
        bits::extract(&self.words, field.lsb, field.width)
    }

    /// All the bits of a field.
    pub fn bits(&self, field: &VectorField) -> Bits {
        let mut words: SmallVec<[u64; 4]> = smallvec![0; bits::words_for(field.width)];
        bits::copy(&mut words, 0, &self.words, field.lsb, field.width);
        Bits::from_words(field.width, &words)
    }

    /// The concatenated fields, least significant word first.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Replaces the low 64 bits of a field.
    #[inline]
    pub(super) fn set(&mut self, field: &VectorField, value: u64) {
        bits::insert(&mut self.words, field.lsb, field.width.min(64), value);
    }

    /// Replaces each 64 bits of a field, lowest first, with what `change` makes of them.
    #[inline]
    pub(super) fn map(&mut self, field: &VectorField, mut change: impl FnMut(usize, u64) -> u64) {
        for index in 0..bits::words_for(field.width) {
            let done = index as u32 * 64;
            let (lsb, width) = (field.lsb + done, (field.width - done).min(64));
            let value = change(index, bits::extract(&self.words, lsb, width));
            bits::insert(&mut self.words, lsb, width, value);
        }
    }
}
