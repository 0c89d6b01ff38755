//! How each field of a random item is drawn.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::Addresses;
use crate::base::{Context, Draw, Error, Result, Symbol, bits};
use crate::stimulus::{ConstrainedField, Constraint};
use crate::vip::layout::Meaning;
use crate::vip::{Channel, Env, Field, Side};

/// What a checker knows about a field.
#[derive(Clone)]
pub(crate) enum Hint {
    /// It is an address.
    Address(Addresses),
    /// Only these values mean something.
    OneOf(Vec<u64>),
    /// It holds byte strobes. With none set, the request may be a read.
    Strobes { zero_reads: bool },
}

pub(super) enum Shape {
    /// Corner values and uniform ones.
    Value,
    First,
    Last,
    /// All ones, but for some high bits in the last beat of a frame.
    Keep,
    /// Drawn for the first beat of a frame and kept for the rest.
    PerFrame(Box<Shape>),
    Hinted(Hint),
    Constrained(ConstrainedField),
}

/// An item's place in its frame, and the frame's in the stream.
#[derive(Clone, Copy)]
pub(super) struct Beat {
    pub first: bool,
    pub last: bool,
    pub index: u64,
}

/// The slot of the variable `index`, past those of the fields.
const INDEX: usize = usize::MAX;

/// The shape of each `driven` field. Constrained ones come last, in the order of `constraints`.
pub(super) fn plan(
    env: &Env,
    channel: &Channel,
    driven: &[&str],
    constraints: &IndexMap<String, Constraint>,
    hints: &IndexMap<String, Hint>,
) -> Result<Vec<(Field, Shape)>> {
    let (layout, parameters) = (channel.layout(), env.parameters_for(channel.name()));
    let free = || driven.iter().filter(|name| !constraints.contains_key(**name));
    let sends = channel.config().side == Side::Source;
    let framed = sends && free().any(|name| layout.meaning(name) == Some(Meaning::Last));
    let per_frame = |name: &str, shape| match layout.meaning(name) {
        Some(Meaning::Label) if framed => Shape::PerFrame(Box::new(shape)),
        _ => shape,
    };
    let mut fields = Vec::new();
    for &name in free() {
        let field = layout.field(name)?;
        let shape = match (hints.get(name), layout.meaning(name)) {
            (Some(hint), _) => Shape::Hinted(hint.clone()),
            (_, Some(Meaning::First)) if framed => Shape::First,
            (_, Some(Meaning::Last)) if framed => Shape::Last,
            (_, Some(Meaning::Keep)) if framed => Shape::Keep,
            (_, Some(Meaning::Address)) if field.width() <= 64 => {
                let addresses = Addresses::for_width(env.run().choices(), "address", field.width());
                Shape::Hinted(Hint::Address(addresses))
            }
            _ => Shape::Value,
        };
        fields.push((field, per_frame(name, shape)));
    }
    for (position, (name, constraint)) in constraints.iter().enumerate() {
        let resolve = |other: &str| {
            if constraints.get_index_of(other).is_some_and(|later| later >= position) {
                return Err(Error::input(format!("`{other}` is not drawn before `{name}`"))
                    .help("a constraint may use only the fields that are listed before it"));
            }
            layout.symbol(other, &parameters).or_else(|error| {
                if other == "index" { Ok(Symbol::Variable(INDEX)) } else { Err(error) }
            })
        };
        let field = layout.field(name)?;
        let rule = ConstrainedField::new(name, field.width(), constraint, &resolve).key(name)?;
        fields.push((field, per_frame(name, Shape::Constrained(rule))));
    }
    Ok(fields)
}

impl Shape {
    /// Whether drawing it again may give another value, and does no harm.
    pub fn is_random(&self, beat: Beat) -> bool {
        match self {
            Self::First | Self::Last => false,
            Self::PerFrame(shape) => beat.first && shape.is_random(beat),
            Self::Constrained(rule) => !rule.is_fixed(),
            _ => true,
        }
    }

    pub fn draw(
        &mut self,
        field: Field,
        item: &mut [u64],
        previous: &[u64],
        variables: &[Field],
        beat: Beat,
        draw: &mut Draw,
    ) -> Result<()> {
        let (width, words) = (field.width(), field.range());
        match self {
            Self::Value => draw.wide_value(width, &mut item[words]),
            Self::First => field.put(item, beat.first.into()),
            Self::Last => field.put(item, beat.last.into()),
            Self::Keep => {
                let kept = width - if beat.last { draw.below(width.into()) as u32 } else { 0 };
                bits::low_ones(kept as usize, &mut item[words]);
            }
            Self::PerFrame(shape) if beat.first => {
                return shape.draw(field, item, previous, variables, beat, draw);
            }
            Self::PerFrame(_) => item[words.clone()].copy_from_slice(&previous[words]),
            Self::Hinted(hint) => {
                item[words.clone()].fill(0);
                match hint {
                    Hint::Address(addresses) => field.put(item, addresses.draw(draw)),
                    Hint::OneOf(values) => field.put(item, *draw.pick(values).unwrap_or(&0)),
                    Hint::Strobes { zero_reads: true } if draw.chance(1, 2) => {}
                    Hint::Strobes { .. } => {
                        let mut holes = draw.fork();
                        let sparse = draw.chance(1, 2);
                        for (word, lsb) in item[words].iter_mut().zip((0..).step_by(64)) {
                            *word = bits::mask(width - lsb) & !(holes.word() * u64::from(sparse));
                        }
                    }
                }
            }
            Self::Constrained(rule) => {
                let mut value = SmallVec::<[u64; 2]>::from_elem(0, words.len());
                let variable =
                    |slot: usize| variables.get(slot).map_or(beat.index.into(), |f| f.number(item));
                rule.draw(draw, &variable, &mut value)?;
                item[words].copy_from_slice(&value);
            }
        }
        Ok(())
    }
}
