//! Moves random transactions toward the bins of a user's cover points on a port's channels.

use super::{BurstKind, Request};
use crate::base::Draw;
use crate::vip::{Aims, Channel, Layout, Wish};

/// The channels of one direction that cover points may name.
pub(super) struct Steering {
    address: (Aims, Layout),
    data: Option<(Aims, Layout)>,
    /// What turns the address on the pins into a byte address.
    shift: u32,
}

fn is_for(wish: &Wish, layout: &Layout, names: &[&str]) -> bool {
    let field = wish.field();
    field.width() <= 64 && layout.fields().any(|known| known.1 == field && names.contains(&known.0))
}

impl Steering {
    pub fn new(address: &Channel, data: Option<&Channel>, shift: u32) -> Self {
        let parts = |channel: &Channel| (channel.aims().clone(), channel.layout().clone());
        Self { address: parts(address), data: data.map(parts), shift }
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.address.0.is_empty() && self.data.as_ref().is_none_or(|data| data.0.is_empty())
    }

    /// `request` as it is wished to be, which may be illegal.
    pub fn request(&self, mut request: Request, draw: &mut Draw) -> Request {
        let (aims, layout) = &self.address;
        let wishes = aims.wishes(draw);
        let mut wished = |name: &str, value: u64| {
            let own = wishes.iter().filter(|wish| is_for(wish, layout, &[name]));
            own.fold(value, |value, wish| wish.applied_to(value, draw))
        };
        let burst = &mut request.burst;
        burst.address = wished("addr", burst.address >> self.shift) << self.shift;
        burst.beats = wished("len", u64::from(burst.beats) - 1) as u16 + 1;
        burst.size = wished("size", burst.size.into()) as u8;
        burst.kind = BurstKind::from_bits(wished("burst", burst.kind as u64));
        request.id = wished("id", request.id.into()) as u32;
        request.cache = wished("cache", request.cache.into()) as u8;
        request.prot = wished("prot", request.prot.into()) as u8;
        request.qos = wished("qos", request.qos.into()) as u8;
        request.user = wished("user", request.user);
        request
    }

    /// What is wished of a write's data.
    pub fn data(&self, draw: &mut Draw) -> Option<Wish> {
        let (aims, layout) = self.data.as_ref()?;
        aims.wishes(draw).into_iter().find(|wish| is_for(wish, layout, &["data", "wdata"]))
    }
}
