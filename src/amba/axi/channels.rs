//! The five channels of an AXI port, and where each signal lies in their items.

use crate::amba::shape::AddressWidths;
use crate::amba::wiring::{Slot, Wiring};
use crate::amba::{Burst, BurstKind, Request, Shape};
use crate::base::{Error, Result};
use crate::vip::{ChannelId, Env, Field, Lanes};

/// AR or AW.
pub(super) struct AddressChannel {
    pub channel: ChannelId,
    write: bool,
    id: Slot,
    addr: Slot,
    len: Slot,
    size: Slot,
    burst: Slot,
    lock: Slot,
    cache: Slot,
    prot: Slot,
    qos: Slot,
    region: Slot,
    user: Slot,
}

impl AddressChannel {
    fn new(env: &mut Env, wiring: &Wiring, name: &str, bus_bytes: u64) -> Result<Self> {
        let channel = wiring.add_channel(env, name)?;
        let slot = |field: &str, default: u64| Slot::new(&env[channel], field, default);
        Ok(Self {
            channel,
            write: name == "aw",
            id: slot("id", 0),
            addr: slot("addr", 0),
            len: slot("len", 0),
            size: slot("size", bus_bytes.trailing_zeros().into()),
            burst: slot("burst", BurstKind::Incr as u64),
            lock: slot("lock", 0),
            cache: slot("cache", 0),
            prot: slot("prot", 0),
            qos: slot("qos", 0),
            region: slot("region", 0),
            user: slot("user", 0),
        })
    }

    fn widths(&self) -> AddressWidths {
        AddressWidths {
            id: self.id.width(),
            addr: self.addr.width(),
            len: self.len.width(),
            size: self.size.width(),
            burst: self.burst.width(),
            lock: self.lock.width(),
            cache: self.cache.width(),
            prot: self.prot.width(),
            qos: self.qos.width(),
            region: self.region.width(),
            user: self.user.width(),
        }
    }

    #[inline]
    pub fn decode(&self, item: &[u64]) -> Request {
        Request {
            write: self.write,
            id: self.id.get(item) as u32,
            burst: Burst {
                address: self.addr.get(item),
                beats: self.len.get(item) as u16 + 1,
                size: self.size.get(item) as u8,
                kind: BurstKind::from_bits(self.burst.get(item)),
            },
            exclusive: self.lock.get(item) & 1 != 0,
            cache: self.cache.get(item) as u8,
            prot: self.prot.get(item) as u8,
            qos: self.qos.get(item) as u8,
            region: self.region.get(item) as u8,
            user: self.user.get(item),
        }
    }

    #[inline(never)]
    pub fn encode(&self, request: &Request, item: &mut [u64]) {
        self.id.put(item, request.id.into());
        self.addr.put(item, request.burst.address);
        self.len.put(item, u64::from(request.burst.beats) - 1);
        self.size.put(item, request.burst.size.into());
        self.burst.put(item, request.burst.kind as u64);
        self.lock.put(item, request.exclusive.into());
        self.cache.put(item, request.cache.into());
        self.prot.put(item, request.prot.into());
        self.qos.put(item, request.qos.into());
        self.region.put(item, request.region.into());
        self.user.put(item, request.user);
    }
}

/// W, B or R. The signals that a channel does not have are absent.
pub(super) struct DataChannel {
    pub channel: ChannelId,
    pub data: Field,
    pub strb: Option<Field>,
    pub id: Slot,
    pub resp: Slot,
    pub last: Slot,
    pub user: Slot,
}

impl DataChannel {
    fn new(env: &mut Env, wiring: &Wiring, name: &str) -> Result<Self> {
        let channel = wiring.add_channel(env, name)?;
        let (layout, slot) = (env[channel].layout(), |field| Slot::new(&env[channel], field, 0));
        Ok(Self {
            channel,
            data: layout.field("data").unwrap_or_default(),
            strb: layout.field("strb").ok(),
            id: slot("id"),
            resp: slot("resp"),
            last: slot("last"),
            user: slot("user"),
        })
    }

    #[inline]
    pub fn strobes(&self, item: &[u64]) -> Option<Lanes> {
        self.strb.map(|strb| match item[strb.range()] {
            [low, high] => Lanes::from(high) << 64 | Lanes::from(low),
            _ => strb.get(item).into(),
        })
    }

    #[inline]
    pub fn put_strobes(&self, item: &mut [u64], strobes: Lanes) {
        match self.strb.map(|strb| &mut item[strb.range()]) {
            Some([low]) => *low = strobes as u64,
            Some([low, high]) => (*low, *high) = (strobes as u64, (strobes >> 64) as u64),
            _ => {}
        }
    }
}

pub(super) struct ReadChannels {
    pub ar: AddressChannel,
    pub r: DataChannel,
}

pub(super) struct WriteChannels {
    pub aw: AddressChannel,
    pub w: DataChannel,
    pub b: DataChannel,
}

pub(super) struct Channels {
    pub read: Option<ReadChannels>,
    pub write: Option<WriteChannels>,
}

impl Channels {
    /// All that the port has.
    pub fn all(&self) -> impl Iterator<Item = ChannelId> {
        let writes = self.write.iter().flat_map(|c| [c.aw.channel, c.w.channel, c.b.channel]);
        writes.chain(self.read.iter().flat_map(|c| [c.ar.channel, c.r.channel]))
    }

    pub fn new(env: &mut Env, wiring: &Wiring) -> Result<(Self, Shape)> {
        let bus_bytes = wiring.bus_bytes(["rdata", "wdata"], "wstrb")?;
        let reads = ["ar", "r"].iter().any(|channel| wiring.has_channel(channel));
        let writes = ["aw", "w", "b"].iter().any(|channel| wiring.has_channel(channel));
        let mut channels = Self { read: None, write: None };
        if writes {
            let aw = AddressChannel::new(env, wiring, "aw", bus_bytes)?;
            let (w, b) = (DataChannel::new(env, wiring, "w")?, DataChannel::new(env, wiring, "b")?);
            channels.write = Some(WriteChannels { aw, w, b });
        }
        if reads {
            let ar = AddressChannel::new(env, wiring, "ar", bus_bytes)?;
            channels.read = Some(ReadChannels { ar, r: DataChannel::new(env, wiring, "r")? });
        }
        let (read, write) = (channels.read.as_ref(), channels.write.as_ref());
        let widths = [read.map(|read| read.ar.widths()), write.map(|write| write.aw.widths())];
        if widths.iter().flatten().any(|widths| widths.addr < bus_bytes.trailing_zeros()) {
            return Err(Error::input("the address has too few bits to name each byte of the bus"));
        }
        let mut answers = read.map(|read| &read.r).into_iter().chain(write.map(|write| &write.b));
        let shape = Shape {
            bus: wiring.bus,
            bus_bytes,
            strobes: write.is_some_and(|write| write.w.strb.is_some()),
            responses: answers.all(|channel| channel.resp.width() > 0),
            widths,
        };
        Ok((channels, shape))
    }
}
