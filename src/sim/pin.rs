//! Pins: bits in a model's memory, read and written with no call into C++.

#![allow(unsafe_code)]

use std::fmt;
use std::rc::Rc;

use pinwright_build::{Direction, Port};

use super::Wire;
use super::ffi::table::svBitVecVal;
use super::model::Running;
use crate::base::bits::{mask, words_for};
use crate::base::{Bits, Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "pins are addressed as little-endian");

/// How the bits are reached. Each access has the size of Verilator's own, because a load that
/// spans two recent stores stalls the processor.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    U8,
    U16,
    U32,
    U64,
    /// Two whole 32-bit words, as one 64-bit port among several has.
    Pair,
    /// Several 32-bit words.
    Words,
}

/// A port, a probe, or some bits of one. It keeps its model's memory alive, so it never dangles.
#[derive(Clone)]
pub struct Pin {
    /// The integer or word that holds the lowest bit. All `width` bits from `shift` up are
    /// inside the model, which is only ever used by this thread.
    address: *mut u8,
    /// The low `width` bits, at most 64.
    mask: u64,
    /// The other bits of the integer.
    others: u64,
    width: u32,
    shift: u8,
    access: Access,
    direction: Direction,
    origin: Rc<Origin>,
}

struct Origin {
    name: String,
    /// Its member of the model's C++ class.
    slot: u32,
    running: Rc<Running>,
}

impl Pin {
    /// # Safety
    ///
    /// The port must be of the library that `running` was made from.
    pub(super) unsafe fn new(running: Rc<Running>, port: &Port) -> Self {
        let storage = port.storage;
        let access = match storage.bytes {
            1 => Access::U8,
            2 => Access::U16,
            4 => Access::U32,
            8 => Access::U64,
            _ => Access::Words,
        };
        let address = running.instance.signal(storage.slot).wrapping_add(storage.offset);
        let origin = Rc::new(Origin { name: port.name.clone(), slot: storage.slot, running });
        let direction = port.direction;
        Self { address, mask: 0, others: 0, width: 0, shift: 0, access, direction, origin }
            .narrow(storage.lsb, port.width)
    }

    fn narrow(mut self, lsb: u32, width: u32) -> Self {
        let mut lsb = lsb + u32::from(self.shift);
        if matches!(self.access, Access::Words | Access::Pair) {
            self.address = self.address.wrapping_add(lsb as usize / 32 * 4);
            lsb %= 32;
            self.access = match (lsb, width) {
                _ if lsb + width <= 32 => Access::U32,
                (0, 64) => Access::Pair,
                _ => Access::Words,
            };
        }
        let mask = mask(width.min(64));
        Self { shift: lsb as u8, width, mask, others: !(mask << lsb), ..self }
    }

    /// Its name, as it was asked for.
    pub fn name(&self) -> &str {
        &self.origin.name
    }

    /// How many bits it has.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Which way it goes, as the design sees it.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// How many 64-bit words its value takes.
    #[inline]
    pub fn words(&self) -> usize {
        words_for(self.width)
    }

    /// `width` bits from `lsb` up, counted from 0 whatever the declaration.
    pub fn slice(&self, lsb: u32, width: u32) -> Result<Self> {
        if width == 0 || lsb.checked_add(width).is_none_or(|end| end > self.width) {
            let (name, has) = (self.name(), self.width);
            return Err(Error::input(format!(
                "`{name}` has {has} bits, not {width} from bit {lsb} up"
            )));
        }
        let name = match width {
            _ if width == self.width => return Ok(self.clone()),
            1 => format!("{}[{lsb}]", self.name()),
            _ => format!("{}[{}:{lsb}]", self.name(), lsb + width - 1),
        };
        let origin = Rc::new(Origin { name, running: self.origin.running.clone(), ..*self.origin });
        Ok(Self { origin, ..self.clone() }.narrow(lsb, width))
    }

    /// The position of its lowest bit in `whole`, if it is a part of that pin or all of it.
    pub(crate) fn offset_in(&self, whole: &Pin) -> Option<u32> {
        let place = |pin: &Pin| pin.address.addr() as u128 * 8 + u128::from(pin.shift);
        let offset = u32::try_from(place(self).checked_sub(place(whole))?).ok()?;
        (offset.checked_add(self.width)? <= whole.width).then_some(offset)
    }

    /// Whether its lowest bit is 1.
    #[inline(always)]
    pub fn is_high(&self) -> bool {
        // SAFETY: this byte holds the pin's lowest bit.
        let byte = unsafe { *self.address.add(usize::from(self.shift / 8)) };
        (byte >> (self.shift % 8)) & 1 != 0
    }

    /// Its low 64 bits.
    #[inline(always)]
    pub fn get(&self) -> u64 {
        // SAFETY: `access` is the type of the integer at `address`.
        let whole = unsafe {
            match self.access {
                Access::U8 => (*self.address).into(),
                Access::U16 => (*self.address.cast::<u16>()).into(),
                Access::U32 => (*self.address.cast::<u32>()).into(),
                Access::U64 => *self.address.cast::<u64>(),
                Access::Pair => {
                    let low = self.address.cast::<svBitVecVal>();
                    u64::from(*low) | u64::from(low.add(1).read_volatile()) << 32
                }
                Access::Words => return self.get_straddling(),
            }
        };
        (whole >> self.shift) & self.mask
    }

    /// Drives it with the bits of `value` that fit. Bits past the 64th become zero.
    #[inline]
    pub fn put(&self, value: u64) {
        self.write(&[value]);
    }

    /// As [`Pin::put`], in the drive step. The model is evaluated in full after that, so it need
    /// not be told.
    #[inline(always)]
    pub(crate) fn drive(&self, value: u64) {
        let (keep, new) = (self.others, (value & self.mask) << self.shift);
        macro_rules! merge {
            ($integer:ty) => {{
                let place = self.address.cast::<$integer>();
                // SAFETY: `access` is the type of the integer at `address`.
                unsafe { *place = (*place & keep as $integer) | new as $integer }
            }};
        }
        match self.access {
            Access::U8 => merge!(u8),
            Access::U16 => merge!(u16),
            Access::U32 => merge!(u32),
            Access::U64 => merge!(u64),
            // SAFETY: both words are the pin's own.
            Access::Pair => unsafe { self.address.cast::<u64>().write_unaligned(value) },
            Access::Words => self.put_straddling(value),
        }
    }

    /// Its lowest bit, as a handshake line or a clock. If `inverted`, 0 reads as true.
    pub(crate) fn wire(&self, inverted: bool) -> Wire {
        let address = self.address.wrapping_add(usize::from(self.shift / 8));
        // SAFETY: this byte holds the pin's lowest bit.
        unsafe { Wire::new(self.origin.running.clone(), address, self.shift % 8, inverted) }
    }

    /// Whether combinational logic in the design may read it.
    pub(super) fn feeds_logic(&self) -> bool {
        self.origin.running.instance.feeds_logic(self.origin.slot)
    }

    #[inline(never)]
    fn put_straddling(&self, value: u64) {
        self.write_words(&[value]);
    }

    #[inline(never)]
    fn get_straddling(&self) -> u64 {
        self.get_word(0)
    }

    /// Copies its value into as many of `words` as it takes, lowest first.
    #[inline]
    pub fn read(&self, words: &mut [u64]) {
        match words {
            [first, ..] if self.width <= 64 => *first = self.get(),
            _ => {
                for (index, word) in words.iter_mut().take(self.words()).enumerate() {
                    *word = self.get_word(index);
                }
            }
        }
    }

    /// Drives it with the bits of `words` that fit. Missing words are zero.
    #[inline]
    pub fn write(&self, words: &[u64]) {
        self.origin.running.written.set(true);
        match self.access {
            Access::Words => self.write_words(words),
            _ => self.drive(words.first().copied().unwrap_or(0)),
        }
    }

    /// Its value.
    pub fn bits(&self) -> Bits {
        let mut words = smallvec::SmallVec::<[u64; 8]>::from_elem(0, self.words());
        self.read(&mut words);
        Bits::from_words(self.width, &words)
    }

    /// Drives it, unless the value is too wide or the pin is not an input.
    pub fn set(&self, value: impl Into<Bits>) -> Result<()> {
        let name = self.name();
        match self.direction {
            Direction::Input => {
                value.into().fit(name, self.width).map(|value| self.write(value.words()))
            }
            Direction::Output => Err(Error::input(format!("`{name}` is an output of the design"))),
            Direction::Inout => Err(Error::input(format!("`{name}` is an inout"))
                .help(format!("drive `{name}.drive`, and set the same bits of `{name}.enable`"))),
            Direction::Internal => Err(Error::input(format!("`{name}` is inside the design"))
                .help(format!("list it in `forces`, then set `{name}.drive` and `{name}.enable`"))),
        }
    }

    /// One 64-bit word of the value, for `Access::Words` and an index below `words()`.
    #[inline]
    fn get_word(&self, index: usize) -> u64 {
        let (shift, width) = (u32::from(self.shift), (self.width - 64 * index as u32).min(64));
        let word = |at: usize| {
            // SAFETY: a word is read only if it holds some of the pin's bits.
            u64::from(unsafe { *self.address.cast::<svBitVecVal>().add(2 * index + at) })
        };
        let mut value = word(0) >> shift;
        if shift + width > 32 {
            value |= word(1) << (32 - shift);
        }
        if shift + width > 64 {
            value |= word(2) << (64 - shift);
        }
        value & (u64::MAX >> (64 - width))
    }

    /// For `Access::Words`.
    fn write_words(&self, words: &[u64]) {
        let (shift, end) = (u32::from(self.shift), u32::from(self.shift) + self.width);
        let mut carried = 0;
        for at in 0..end.div_ceil(32) {
            let half = words.get(at as usize / 2).map_or(0, |word| (word >> (at % 2 * 32)) as u32);
            let shifted = u64::from(half) << shift | carried;
            carried = shifted >> 32;
            let mut own = u32::MAX >> (32 * (at + 1)).saturating_sub(end);
            if at == 0 {
                own &= u32::MAX << shift;
            }
            // SAFETY: each of these words holds some of the pin's bits.
            unsafe {
                let place = self.address.cast::<svBitVecVal>().add(at as usize);
                *place = (*place & !own) | (shifted as u32 & own);
            }
        }
    }
}

impl fmt::Debug for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.name(), self.bits())
    }
}
