//! How the fields of a channel lie in an item.

use std::ops::Range;

use crate::base::{Bits, Error, Result, Symbol, bits, lookup};

/// Which of a channel's three vectors a field belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vector {
    /// Says what to do, like an address or an opcode. The source drives it.
    Control,
    /// Data that the source drives.
    #[default]
    Data,
    /// Data that the sink drives in answer, like read data beside `ready`.
    Reply,
}

/// What a field is for, as far as its name tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Marks the first beat of a frame.
    First,
    /// Marks the last.
    Last,
    /// Says which parts of `data` count.
    Keep,
    /// Stays the same through a frame.
    Label,
    Address,
}

/// A field's place in an item. Each field starts a new 64-bit word, so reading one is one load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    offset: u32,
    width: u32,
}

impl Field {
    /// The width in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    /// The words of an item that hold the field.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.offset as usize..self.offset as usize + bits::words_for(self.width)
    }

    /// The low 64 bits of the field.
    #[inline]
    pub fn get(self, item: &[u64]) -> u64 {
        item[self.offset as usize]
    }

    /// Sets the low 64 bits of the field, dropping bits that it cannot hold.
    #[inline]
    pub fn put(self, item: &mut [u64], value: u64) {
        item[self.offset as usize] = value & bits::mask(self.width);
    }

    /// Clears the bits of the field's last word that lie past its width.
    #[inline]
    pub(super) fn trim(self, item: &mut [u64]) {
        item[self.range().end - 1] &= bits::mask((self.width - 1) % 64 + 1);
    }

    /// The field as an expression sees it.
    #[inline]
    pub fn number(self, item: &[u64]) -> i128 {
        let high = if self.width > 64 { item[self.offset as usize + 1] } else { 0 };
        i128::from(high) << 64 | i128::from(self.get(item))
    }

    /// The whole field.
    pub fn bits(self, item: &[u64]) -> Bits {
        Bits::from_words(self.width, &item[self.range()])
    }
}

/// The named fields of a channel. An item is a slice of words that holds them in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    fields: Vec<(String, Field, Vector)>,
    words: usize,
}

impl Layout {
    /// Appends a field of at least one bit.
    pub fn add(&mut self, name: &str, width: u32, vector: Vector) -> Field {
        let field = Field { offset: self.words as u32, width: width.max(1) };
        self.fields.push((name.to_owned(), field, vector));
        self.words = field.range().end;
        field
    }

    /// The length of an item.
    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }

    /// The field called `name`.
    pub fn field(&self, name: &str) -> Result<Field> {
        Ok(self.fields[lookup("field", name, self.fields.iter().map(|field| &field.0))?].1)
    }

    /// What `name` means in an expression over an item: one of `parameters`, or a variable whose
    /// slot is the position of its field.
    pub(crate) fn symbol(&self, name: &str, parameters: &[(String, i128)]) -> Result<Symbol> {
        let names = self.fields.iter().map(|field| &field.0);
        let position = lookup("field", name, names.chain(parameters.iter().map(|p| &p.0)))?;
        match self.fields.get(position) {
            Some((_, field, _)) if field.width > i128::BITS => Err(Error::input(format!(
                "`{name}` has {} bits, but an expression reaches {}",
                field.width,
                i128::BITS
            ))),
            Some(_) => Ok(Symbol::Variable(position)),
            None => Ok(Symbol::Constant(parameters[position - self.fields.len()].1)),
        }
    }

    pub(super) fn meaning(&self, name: &str) -> Option<Meaning> {
        let one_bit = self.field(name).is_ok_and(|field| field.width == 1);
        match &*name.to_ascii_lowercase() {
            "first" | "sop" | "sof" | "startofpacket" if one_bit => Some(Meaning::First),
            "last" | "tlast" | "eop" | "eof" | "endofpacket" if one_bit => Some(Meaning::Last),
            "keep" | "tkeep" => Some(Meaning::Keep),
            "id" | "tid" | "dest" | "tdest" | "channel" => Some(Meaning::Label),
            "address" | "addr" | "adr" => Some(Meaning::Address),
            _ => None,
        }
    }

    /// The first field with this meaning.
    pub(super) fn find(&self, meaning: Meaning) -> Option<Field> {
        self.fields().find(|field| self.meaning(field.0) == Some(meaning)).map(|field| field.1)
    }

    /// Every field, in order.
    pub fn fields(&self) -> impl Iterator<Item = (&str, Field, Vector)> + Clone {
        self.fields.iter().map(|(name, field, vector)| (name.as_str(), *field, *vector))
    }

    /// The fields of one vector, concatenated with the first one highest.
    pub fn vector(&self, vector: Vector, item: &[u64]) -> Bits {
        let fields = self.fields().filter(|field| field.2 == vector).map(|field| field.1);
        let width = fields.clone().map(Field::width).sum();
        let (mut words, mut lsb) = (vec![0; bits::words_for(width)], width);
        for field in fields {
            lsb -= field.width;
            bits::copy(&mut words, lsb, &item[field.range()], 0, field.width);
        }
        Bits::from_words(width, &words)
    }

    /// An item as `name=0x..` for each field.
    pub fn describe(&self, item: &[u64]) -> String {
        if self.fields.is_empty() {
            return "(no fields)".to_owned();
        }
        let fields =
            self.fields().map(|(name, field, _)| format!("{name}={:#x}", field.bits(item)));
        fields.collect::<Vec<_>>().join(" ")
    }

    /// The fields in which two items differ, as `name: expected 0x.., actual 0x..`.
    pub fn differences(&self, expected: &[u64], actual: &[u64]) -> String {
        let differing = self.fields().filter_map(|(name, field, _)| {
            let (expected, actual) = (field.bits(expected), field.bits(actual));
            (expected != actual)
                .then(|| format!("{name}: expected {expected:#x}, actual {actual:#x}"))
        });
        differing.collect::<Vec<_>>().join("; ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_concatenates_its_fields_with_the_first_highest() {
        let mut layout = Layout::default();
        layout.add("op", 2, Vector::Control);
        layout.add("data", 8, Vector::Data);
        layout.add("addr", 70, Vector::Control);
        let control = layout.vector(Vector::Control, &[0b10, 0xff, 5, 1]);
        assert_eq!((control.width(), control), (72, Bits::from(2u128 << 70 | 1 << 64 | 5)));
    }
}
