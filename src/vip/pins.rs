//! Typed pins. `pinwright-build` generates a struct of these for a design.

use std::marker::PhantomData;
use std::ops::{Deref, Index};
use std::panic::Location;

use super::{Env, Run, check_direction};
use crate::base::{Bits, Error, Result};
use crate::sim::Signal;

/// What a typed pin holds: `bool`, the smallest unsigned integer that fits, or [`Bits`].
pub trait Value: Clone + PartialEq + Into<Bits> {
    /// The widest pin that it can hold.
    const BITS: u32;
    #[doc(hidden)]
    fn read(signal: &Signal) -> Self;
    /// Its low 64 bits.
    #[doc(hidden)]
    fn low(&self) -> u64;
}

macro_rules! values {
    ($($kind:ty: $bits:expr, $read:expr, $low:expr;)*) => {$(
        impl Value for $kind {
            const BITS: u32 = $bits;

            #[inline]
            fn read(signal: &Signal) -> Self {
                let read: fn(&Signal) -> Self = $read;
                read(signal)
            }

            #[inline]
            fn low(&self) -> u64 {
                let low: fn(&Self) -> u64 = $low;
                low(self)
            }
        }
    )*};
}

values! {
    bool: 1, Signal::is_high, |&value| value.into();
    u8: 8, |signal| signal.get() as u8, |&value| value.into();
    u16: 16, |signal| signal.get() as u16, |&value| value.into();
    u32: 32, |signal| signal.get() as u32, |&value| value.into();
    u64: 64, Signal::get, |&value| value;
    u128: 128, read_two_words, |&value| value as u64;
    Bits: u32::MAX, Signal::bits, Bits::low;
}

fn read_two_words(signal: &Signal) -> u128 {
    let mut words = [0; 2];
    signal.pin().read(&mut words);
    u128::from(words[1]) << 64 | u128::from(words[0])
}

/// A typed pin, or a group of them, that can be found by name.
pub trait Bind: Sized {
    /// Finds it in an environment. The name of a whole design is empty.
    fn bind(env: &mut Env, name: &str) -> Result<Self>;
}

impl Bind for () {
    fn bind(_: &mut Env, _: &str) -> Result<Self> {
        Ok(())
    }
}

/// A pin that the bench reads: an output, an inout or a probe.
#[derive(Clone)]
pub struct Output<T> {
    signal: Signal,
    run: Run,
    value: PhantomData<T>,
}

impl<T: Value> Bind for Output<T> {
    fn bind(env: &mut Env, name: &str) -> Result<Self> {
        let signal = env.signal(name)?;
        let width = signal.pin().width();
        if width > T::BITS {
            let message = format!("`{name}` has {width} bits, but its Rust type holds {}", T::BITS);
            return Err(Error::input(message).help("generate the pins with these parameters"));
        }
        Ok(Self { signal, run: env.run().clone(), value: PhantomData })
    }
}

impl<T: Value> Output<T> {
    /// Its value. After a clock edge is awaited, that is what flip-flops see at the edge.
    #[inline]
    pub fn get(&self) -> T {
        self.run.0.observed.set(true);
        T::read(&self.signal)
    }

    /// How many bits it has.
    pub fn width(&self) -> u32 {
        self.signal.pin().width()
    }

    /// Counts a check, and fails the run on the rule `PIN.MISMATCH` if it holds another value.
    #[inline]
    #[track_caller]
    pub fn expect(&self, expected: T) {
        let actual = T::read(&self.signal);
        self.run.count_checks(1);
        self.run.digest(actual.low());
        if actual != expected {
            self.mismatch(actual.into(), expected.into(), Location::caller());
        }
    }

    #[cold]
    fn mismatch(&self, actual: Bits, expected: Bits, place: &Location) {
        let name = self.signal.pin().name();
        let rule = self.run.rule(format!("{name}.MISMATCH"), &[name.to_owned()]);
        rule.fail(format!("{place}: `{name}`: expected {expected:#x}, actual {actual:#x}"));
    }

    /// Waits for an edge of the first clock at which it differs from now, and gives its value.
    pub async fn changes(&self) -> T {
        let before = self.get();
        self.run.until(|| self.get() != before).await;
        self.get()
    }
}

impl Output<bool> {
    /// Waits for an edge of the first clock at which it is high, having been low.
    pub async fn rises(&self) {
        while !self.changes().await {}
    }

    /// Waits for an edge of the first clock at which it is low, having been high.
    pub async fn falls(&self) {
        while self.changes().await {}
    }
}

/// A pin that the bench drives.
#[derive(Clone)]
pub struct Input<T>(Output<T>);

impl<T: Value> Bind for Input<T> {
    fn bind(env: &mut Env, name: &str) -> Result<Self> {
        let pin = Output::bind(env, name)?;
        check_direction(pin.signal.pin(), true)?;
        Ok(Self(pin))
    }
}

impl<T: Value> Input<T> {
    /// Drives it, as [`Signal`] describes. A value that is too wide fails the run on the rule
    /// `SEQUENCE`, with the pin's name.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        let Output { signal, run, .. } = &self.0;
        run.digest(value.low());
        let driven = if T::BITS <= 64 { signal.set(value.low()) } else { signal.set_bits(value) };
        if let Err(error) = driven {
            refuse(run, &error, Location::caller());
        }
    }

    /// What is on the pin now, which a value that was just set is not yet.
    #[inline]
    pub fn get(&self) -> T {
        T::read(&self.0.signal)
    }

    /// How many bits it has.
    pub fn width(&self) -> u32 {
        self.0.width()
    }
}

#[cold]
fn refuse(run: &Run, error: &Error, place: &Location) {
    run.fail("SEQUENCE", format!("{place}: {}", error.message()));
}

/// An array of pins, indexed as the RTL declares it. A packed one dereferences to the whole pin.
#[derive(Clone)]
pub struct Array<T, const LOW: usize, const HIGH: usize, Whole = ()> {
    elements: Vec<T>,
    whole: Whole,
}

impl<T, const LOW: usize, const HIGH: usize, Whole> Array<T, LOW, HIGH, Whole> {
    /// The elements, from the lowest index up.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.elements.iter()
    }
}

impl<T: Bind, const LOW: usize, const HIGH: usize, Whole: Bind> Bind
    for Array<T, LOW, HIGH, Whole>
{
    fn bind(env: &mut Env, name: &str) -> Result<Self> {
        if env.pin(&format!("{name}[{}]", HIGH + 1)).is_ok() {
            let message = format!("`{name}` has more elements than its Rust type");
            return Err(Error::input(message).help("generate the pins with these parameters"));
        }
        let elements = (LOW..=HIGH).map(|index| T::bind(env, &format!("{name}[{index}]")));
        Ok(Self { elements: elements.collect::<Result<_>>()?, whole: Whole::bind(env, name)? })
    }
}

impl<T, const LOW: usize, const HIGH: usize, Whole> Index<usize> for Array<T, LOW, HIGH, Whole> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        assert!((LOW..=HIGH).contains(&index), "index {index} is outside [{LOW}:{HIGH}]");
        &self.elements[index - LOW]
    }
}

impl<T, const LOW: usize, const HIGH: usize, Whole> Deref for Array<T, LOW, HIGH, Whole> {
    type Target = Whole;

    fn deref(&self) -> &Whole {
        &self.whole
    }
}
