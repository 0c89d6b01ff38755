//! Ports, their types, and the parts of them that a name can select.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Which way a signal goes, as the design sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The bench drives it.
    Input,
    /// The design drives it.
    Output,
    /// Either may drive it.
    Inout,
    /// It is inside the design.
    Internal,
}

impl fmt::Display for Direction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// `[left:right]`, as declared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Range {
    pub left: i64,
    pub right: i64,
}

impl Range {
    /// It saturates.
    pub fn len(self) -> u32 {
        u32::try_from(self.left.abs_diff(self.right)).unwrap_or(u32::MAX).saturating_add(1)
    }

    /// From the lowest up, which is how Verilator stores an unpacked array.
    pub fn indices(self) -> std::ops::RangeInclusive<i64> {
        self.left.min(self.right)..=self.left.max(self.right)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "[{}:{}]", self.left, self.right)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Type {
    Vector(Range),
    /// A vector in two's complement.
    Signed(Range),
    Packed(Range, Box<Type>),
    Unpacked(Range, Box<Type>),
    /// The first field is the most significant.
    Struct(Vec<(String, Type)>),
    Union(Vec<(String, Type)>),
    /// A struct or an array that the RTL may not take as one value. Its pin is the packed twin.
    Loose(Box<Type>),
}

impl Type {
    pub fn bits(width: u32) -> Self {
        Self::Vector(Range { left: i64::from(width) - 1, right: 0 })
    }

    /// For an unpacked array, the width of one element. It saturates.
    pub fn width(&self) -> u32 {
        match self {
            Self::Vector(range) | Self::Signed(range) => range.len(),
            Self::Packed(range, element) => range.len().saturating_mul(element.width()),
            Self::Unpacked(_, element) | Self::Loose(element) => element.width(),
            Self::Struct(fields) => {
                fields.iter().map(|(_, ty)| ty.width()).fold(0, u32::saturating_add)
            }
            Self::Union(fields) => fields.iter().map(|(_, ty)| ty.width()).max().unwrap_or(0),
        }
    }

    /// Whether it, or each element of it, is [`Type::Loose`].
    pub fn is_loose(&self) -> bool {
        match self {
            Self::Unpacked(_, element) => element.is_loose(),
            other => matches!(other, Self::Loose(_)),
        }
    }

    /// A signal of this type as one packed value, to read or assign.
    pub fn packed(&self, signal: &str) -> String {
        let Self::Loose(twin) = self else { return signal.to_owned() };
        let parts: Vec<_> = match &**twin {
            Self::Struct(fields) => {
                fields.iter().map(|(name, ty)| ty.packed(&format!("{signal}.{name}"))).collect()
            }
            Self::Packed(Range { left, right }, element) => (0..=left.abs_diff(*right) as i64)
                .map(|step| left + step * (right - left).signum())
                .map(|index| element.packed(&format!("{signal}[{index}]")))
                .collect(),
            other => vec![other.packed(signal)],
        };
        format!("{{{}}}", parts.join(", "))
    }

    fn twin(&self) -> &Self {
        if let Self::Loose(twin) = self { twin } else { self }
    }

    /// How many packed values it holds.
    pub fn elements(&self) -> u64 {
        match self {
            Self::Unpacked(range, element) => element.elements().saturating_mul(range.len().into()),
            _ => 1,
        }
    }

    /// Each packed value in it with its indices, in the order of storage.
    pub fn unpack(&self, name: &str) -> Vec<(String, &Type)> {
        match self {
            Self::Unpacked(range, element) => range
                .indices()
                .flat_map(|index| element.unpack(&format!("{name}[{index}]")))
                .collect(),
            packed => vec![(name.to_owned(), packed)],
        }
    }

    /// The part that a path like `.addr[7:4]` selects, and its lowest bit.
    pub fn select(&self, path: &str) -> std::result::Result<(Type, u32), String> {
        let end =
            path.bytes().skip(1).position(|c| b".[".contains(&c)).map_or(path.len(), |at| at + 1);
        let (step, rest) = path.split_at(end);
        let (part, lsb) = if step.is_empty() {
            return Ok((self.clone(), 0));
        } else if let Some(field) = step.strip_prefix('.') {
            self.twin().field(field)?
        } else {
            let unclear = || format!("`{step}` is not `[index]`, `[left:right]` or `.field`");
            let inside =
                step.strip_prefix('[').and_then(|s| s.strip_suffix(']')).ok_or_else(unclear)?;
            let number = |text: &str| text.trim().parse::<i64>().map_err(|_| unclear());
            match inside.split_once(':') {
                Some((left, right)) => self.twin().index(number(left)?, Some(number(right)?))?,
                None => self.twin().index(number(inside)?, None)?,
            }
        };
        part.select(rest).map(|(part, offset)| (part, lsb + offset))
    }

    fn field(&self, name: &str) -> std::result::Result<(Type, u32), String> {
        let (Self::Struct(fields) | Self::Union(fields)) = self else {
            return Err(format!("it is not a struct, so it has no field `{name}`"));
        };
        let at = fields.iter().position(|(field, _)| field == name).ok_or_else(|| {
            let names: Vec<_> = fields.iter().map(|(field, _)| field.as_str()).collect();
            format!("it has no field `{name}`, only {}", names.join(", "))
        })?;
        let below = if matches!(self, Self::Struct(_)) { &fields[at + 1..] } else { &[] };
        Ok((fields[at].1.clone(), below.iter().map(|(_, ty)| ty.width()).sum()))
    }

    fn index(&self, left: i64, right: Option<i64>) -> std::result::Result<(Type, u32), String> {
        let (range, element) = match self {
            Self::Vector(range) | Self::Signed(range) => (*range, Self::bits(1)),
            Self::Packed(range, element) | Self::Unpacked(range, element) => {
                (*range, (**element).clone())
            }
            _ => (Range { left: i64::from(self.width()) - 1, right: 0 }, Self::bits(1)),
        };
        let place = |index: i64| match range.indices().contains(&index) {
            true => Ok(index.abs_diff(range.right) as u32),
            false => Err(format!("index {index} is outside {range}")),
        };
        let (high, low) = (place(left)?, place(right.unwrap_or(left))?);
        let lsb = if matches!(self, Self::Unpacked(..)) { 0 } else { low * element.width() };
        match right {
            None => Ok((element, lsb)),
            Some(_) if matches!(self, Self::Unpacked(..)) => {
                Err("take one element of an array".into())
            }
            Some(_) if high < low => {
                Err(format!("the range runs against its declaration, {range}"))
            }
            Some(right) => Ok((Self::Packed(Range { left, right }, Box::new(element)), lsb)),
        }
    }
}

/// A signal that a bench can reach. Each element of an unpacked array (`data[2]`) and each
/// signal of an interface (`bus.valid`) is a port of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    /// The name, as in the RTL.
    pub name: String,
    /// Which way it goes.
    pub direction: Direction,
    /// How many bits it has.
    pub width: u32,
    ty: Type,
    /// Where its bits lie.
    #[doc(hidden)]
    pub storage: Storage,
}

/// A place in one of the model's top-level C++ members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    /// Which member.
    pub slot: u32,
    /// Where in it the packed value starts, in bytes.
    pub offset: usize,
    /// The size of that value: 1, 2, 4 or 8 for an integer, or more for 32-bit words.
    pub bytes: usize,
    /// The port's lowest bit in that value.
    pub lsb: u32,
}

/// The bytes that Verilator takes to store a packed value.
pub(crate) fn storage_bytes(width: u32) -> usize {
    let bytes = width.div_ceil(8) as usize;
    if width <= 64 { bytes.next_power_of_two() } else { bytes.next_multiple_of(4) }
}

impl Port {
    /// A plain vector that belongs to no model, for code that only reasons about ports.
    pub fn new(name: impl Into<String>, direction: Direction, width: u32) -> Self {
        Self {
            name: name.into(),
            direction,
            width,
            ty: Type::bits(width),
            storage: Storage::default(),
        }
    }

    /// The ports that make up a top-level member.
    pub(crate) fn all_in(slot: u32, name: &str, direction: Direction, ty: &Type) -> Vec<Self> {
        let (width, bytes) = (ty.width(), storage_bytes(ty.width()));
        let port = |(index, (name, ty)): (usize, (String, &Type))| {
            let storage = Storage { slot, offset: index * bytes, bytes, lsb: 0 };
            Self { name, direction, width, ty: ty.clone(), storage }
        };
        ty.unpack(name).into_iter().enumerate().map(port).collect()
    }

    /// Whether it is declared as a signed number.
    pub fn is_signed(&self) -> bool {
        matches!(self.ty, Type::Signed(_))
    }

    /// The part that a path selects, with indices as declared: `[3]`, `[7:4]`, `.header.length`.
    pub fn select(&self, path: &str) -> Result<Self> {
        let name = format!("{}{path}", self.name);
        let (ty, lsb) = self
            .ty
            .select(path)
            .map_err(|cause| Error::input(format!("no pin `{name}`: {cause}")))?;
        let storage = Storage { lsb: self.storage.lsb + lsb, ..self.storage };
        Ok(Self { name, direction: self.direction, width: ty.width(), ty, storage })
    }

    /// The fields of a packed struct, or the elements of a packed array of more than bits.
    pub fn parts(&self) -> Vec<Self> {
        let paths: Vec<_> = match self.ty.twin() {
            Type::Struct(fields) => fields.iter().map(|(name, _)| format!(".{name}")).collect(),
            Type::Packed(range, element) if element.width() > 1 => {
                range.indices().map(|index| format!("[{index}]")).collect()
            }
            _ => Vec::new(),
        };
        paths.iter().filter_map(|path| self.select(path).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selections_follow_the_declared_indices() {
        let rising = Type::Vector(Range { left: 1, right: 8 });
        let lanes = Type::Packed(Range { left: 3, right: 2 }, Box::new(rising));
        let ty = Type::Struct(vec![("lanes".into(), lanes), ("last".into(), Type::bits(1))]);
        let place = |path| ty.select(path).map(|(part, lsb)| (lsb, part.width()));
        assert_eq!(place(".last"), Ok((0, 1)));
        assert_eq!(place(".lanes[3]"), Ok((9, 8)));
        assert_eq!(place(".lanes[2][1:2]"), Ok((7, 2)));
        assert_eq!(place("[16:15]"), Ok((15, 2)));
        for wrong in [".lanes[1]", ".lanes[2:3]", ".first", "[17]", "[", "[é]", "é", ".last.x"] {
            assert!(place(wrong).is_err(), "{wrong}");
        }
    }
}
