//! Sets of switch ports.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// Some of a switch's ports. Bit n stands for port n.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PortSet(pub u32);

impl PortSet {
    /// The most ports that a switch can have.
    pub const LIMIT: usize = 32;
    /// No port.
    pub const NONE: Self = Self(0);
    /// Every port that any switch has.
    pub const ALL: Self = Self(u32::MAX);

    /// One port; none if it is past [`PortSet::LIMIT`].
    #[inline]
    pub const fn only(port: usize) -> Self {
        Self(if port < Self::LIMIT { 1 << port } else { 0 })
    }

    /// Ports 0 up to but not including `count`.
    #[inline]
    pub const fn first(count: usize) -> Self {
        Self(Self::only(count).0.wrapping_sub(1))
    }

    /// Whether `port` is in the set.
    #[inline]
    pub const fn contains(self, port: usize) -> bool {
        self.0 & Self::only(port).0 != 0
    }

    /// Whether there is none.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many there are.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The ports, lowest first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let port = (left != 0).then(|| left.trailing_zeros() as usize);
            left &= left.wrapping_sub(1);
            port
        })
    }
}

impl FromIterator<usize> for PortSet {
    fn from_iter<I: IntoIterator<Item = usize>>(ports: I) -> Self {
        ports.into_iter().fold(Self::NONE, |set, port| set | Self::only(port))
    }
}

impl BitAnd for PortSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for PortSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for PortSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for PortSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl fmt::Display for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = self.iter().map(|port| port.to_string()).collect::<Vec<_>>().join(", ");
        match self.len() {
            0 => f.write_str("no port"),
            1 => write!(f, "port {list}"),
            _ => write!(f, "ports {list}"),
        }
    }
}

impl fmt::Debug for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
