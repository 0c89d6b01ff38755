//! AXI4-Stream: one channel, seen as beats or as whole frames.

use super::Wiring;
use super::stream_traffic::{StreamLimits, StreamTraffic, StreamWatcher};
use super::wiring::Slot;
use crate::base::bits::low_ones;
use crate::base::{Error, Result, Time, bits};
use crate::vip::{Channel, ChannelConfig, ChannelId, Cx, Env, Field, Side};

/// The signals beside a frame's bytes. Those that the port has no pin for are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sideband {
    /// TID.
    pub id: u32,
    /// TDEST.
    pub dest: u32,
    /// The low 64 bits of TUSER: sent on every beat, and received as the OR of all beats.
    pub user: u64,
}

/// A frame that a [`FrameReceiver`] has put together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The bytes whose TKEEP was high.
    pub bytes: Vec<u8>,
    /// TID, TDEST and TUSER.
    pub sideband: Sideband,
    /// When its first beat was seen.
    pub began: Time,
    /// The number of that edge of the stream's clock.
    pub first_cycle: u64,
}

/// An AXI4-Stream interface with its rules and coverage. It is a plain value for a component to
/// keep. For single beats, use its channel, whose fields are `data`, `keep`, `strb`, `last`, `id`,
/// `dest` and `user`, as far as they have pins.
#[derive(Clone, Copy)]
pub struct AxiStream {
    pub(super) channel: ChannelId,
    /// The bytes in a beat; 0 if TDATA is absent or not whole bytes.
    pub(super) lanes: usize,
    pub(super) data: Option<Field>,
    pub(super) keep: Option<Field>,
    pub(super) strb: Option<Field>,
    pub(super) last: Slot,
    pub(super) id: Slot,
    pub(super) dest: Slot,
    pub(super) user: Slot,
    plain: Option<Plain>,
}

/// The short way for the beats within a frame, on a stream of at most 64 bits that has TLAST,
/// perhaps TKEEP, and nothing else.
#[derive(Clone, Copy)]
struct Plain {
    lanes: usize,
    data: Field,
    keep: Slot,
    last: Slot,
}

impl Plain {
    fn of(channel: &Channel, lanes: usize) -> Option<Self> {
        let has = |name| channel.layout().field(name).is_ok();
        let is_plain = (1..=8).contains(&lanes)
            && has("last")
            && !["strb", "id", "dest", "user"].into_iter().any(has);
        let (keep, last) = (Slot::new(channel, "keep", 0), Slot::new(channel, "last", 1));
        Some(Self {
            lanes,
            data: channel.layout().field("data").ok().filter(|_| is_plain)?,
            keep,
            last,
        })
    }

    /// Queues the beats that start more than a word before the end, and says how many they were.
    #[inline]
    fn send_whole_beats(self, channel: &mut Channel, bytes: &[u8]) -> usize {
        let (mut rest, mut beats, mask) = (bytes, 0, bits::mask(self.data.width()));
        while let Some((word, [_, ..])) = rest.split_first_chunk() {
            let item = channel.send();
            item[self.data.range().start] = u64::from_le_bytes(*word) & mask;
            self.keep.put(item, u64::MAX);
            self.last.put(item, 0);
            (rest, beats) = (&rest[self.lanes..], beats + 1);
        }
        beats
    }

    /// Appends a beat if it is full and not the last, and says whether it was.
    #[inline(always)]
    fn take_whole_beat(&self, item: &[u64], bytes: &mut Vec<u8>) -> bool {
        let is_whole = (self.keep.get(item) ^ self.keep.mask()) | self.last.get(item) == 0;
        if is_whole {
            let length = bytes.len() + self.lanes;
            bytes.extend_from_slice(&self.data.get(item).to_le_bytes());
            bytes.truncate(length);
        }
        is_whole
    }
}

impl AxiStream {
    /// Adds the interface to a bench. A source is idle until something sends on it.
    pub fn attach(env: &mut Env, wiring: &Wiring) -> Result<Self> {
        Self::attach_limited(env, wiring, &StreamLimits::default())
    }

    /// As [`AxiStream::attach`], with a coverage goal that leaves out what `limits` rule out.
    pub fn attach_limited(env: &mut Env, wiring: &Wiring, limits: &StreamLimits) -> Result<Self> {
        Self::attach_with(env, wiring, Some(limits))
    }

    /// As [`AxiStream::attach`], for a caller that logs and covers whole frames in its own terms.
    pub(crate) fn attach_for_frames(env: &mut Env, wiring: &Wiring) -> Result<Self> {
        Self::attach_with(env, wiring, None)
    }

    fn attach_with(env: &mut Env, wiring: &Wiring, limits: Option<&StreamLimits>) -> Result<Self> {
        let data = wiring.pin("tdata");
        let lanes = data.map_or(0, |data| if data.width() % 8 == 0 { data.width() / 8 } else { 0 });
        if let Some(data) = data.filter(|_| lanes > 0) {
            ["tkeep", "tstrb"].iter().try_for_each(|mask| wiring.check_width(mask, lanes, data))?;
        }
        let channel =
            env.add_channel(ChannelConfig { log: limits.is_some(), ..wiring.channel("t")? })?;
        let field = |name| env[channel].layout().field(name).ok();
        let slot = |name, default| Slot::new(&env[channel], name, default);
        let stream = Self {
            channel,
            lanes: lanes as usize,
            data: field("data"),
            keep: field("keep"),
            strb: field("strb"),
            last: slot("last", 1),
            id: slot("id", 0),
            dest: slot("dest", 0),
            user: slot("user", 0),
            plain: Plain::of(&env[channel], lanes as usize),
        };
        if let Some(watcher) = StreamWatcher::new(env, stream, limits)? {
            env.add_component(&[wiring.clock], watcher);
        }
        Ok(stream)
    }

    /// Makes a source send hostile random frames.
    pub fn make_random_traffic(&self, env: &mut Env, limits: &StreamLimits) -> Result<()> {
        if env[self.channel].config().side != Side::Source {
            return Err(Error::input(format!(
                "the bench does not send on `{}`",
                env[self.channel].name()
            )));
        }
        let traffic = StreamTraffic::new(env, *self, limits)?;
        env.add_component(&[env[self.channel].clock()], traffic);
        Ok(())
    }

    /// Its channel.
    #[inline]
    pub fn channel(&self) -> ChannelId {
        self.channel
    }

    /// The bytes in a beat.
    #[inline]
    pub fn beat_bytes(&self) -> usize {
        self.lanes
    }

    /// How many beats are queued, counting one that is on the pins.
    #[inline]
    pub fn queued(&self, cx: &Cx) -> usize {
        cx[self.channel].queued()
    }

    /// Queues a frame, packed from lane 0. Unused lanes of the last beat carry noise with TKEEP low,
    /// or zeros if there is no TKEEP.
    #[inline]
    pub fn send(&self, cx: &mut Cx, bytes: &[u8], sideband: Sideband) {
        let (channel, lanes) = (&mut cx[self.channel], self.lanes.max(1));
        let (beats, filler) =
            (bytes.len().div_ceil(lanes).max(1), if self.keep.is_some() { 0xa5 } else { 0 });
        let whole = self.plain.map_or(0, |plain| plain.send_whole_beats(channel, bytes));
        for number in whole..beats {
            let chunk = &bytes[number * lanes..bytes.len().min((number + 1) * lanes)];
            let item = channel.send();
            if let Some(data) = self.data {
                pack(chunk, filler, data.width(), &mut item[data.range()]);
            }
            for mask in [self.keep, self.strb].into_iter().flatten() {
                low_ones(chunk.len(), &mut item[mask.range()]);
            }
            self.label(item, number + 1 == beats, sideband);
        }
    }

    #[inline]
    pub(super) fn label(&self, item: &mut [u64], last: bool, sideband: Sideband) {
        self.last.put(item, last.into());
        self.id.put(item, sideband.id.into());
        self.dest.put(item, sideband.dest.into());
        self.user.put(item, sideband.user);
    }

    /// Makes a receiver of this stream's frames.
    pub fn receiver(&self) -> FrameReceiver {
        FrameReceiver { stream: *self, frames: Vec::new(), open: 0 }
    }

    /// Appends the bytes of a beat whose TKEEP is high.
    #[inline]
    pub(crate) fn kept_bytes(&self, item: &[u64], bytes: &mut Vec<u8>) {
        let Some(data) = self.data else { return };
        let keep = self.keep.map(|keep| &item[keep.range()]);
        for (index, word) in item[data.range()].iter().enumerate() {
            let present = bits::mask(self.lanes.saturating_sub(8 * index).min(8) as u32) as u8;
            let kept =
                keep.map_or(present, |keep| (keep[index / 8] >> (index % 8 * 8)) as u8 & present);
            let all = word.to_le_bytes();
            if kept & kept.wrapping_add(1) == 0 {
                bytes.extend_from_slice(&all);
                bytes.truncate(bytes.len() - kept.leading_zeros() as usize);
            } else {
                bytes.extend((0..8).filter(|lane| kept >> lane & 1 == 1).map(|lane| all[lane]));
            }
        }
    }
}

#[inline]
fn pack(bytes: &[u8], filler: u8, width: u32, words: &mut [u64]) {
    for (index, word) in words.iter_mut().enumerate() {
        let rest = bytes.get(8 * index..).unwrap_or_default();
        let value = match rest.first_chunk() {
            Some(whole) => u64::from_le_bytes(*whole),
            None => rest
                .iter()
                .rfold(u64::from_le_bytes([filler; 8]), |word, &byte| word << 8 | u64::from(byte)),
        };
        *word = value & bits::mask(width - 64 * index as u32);
    }
}

/// Puts beats together into frames, which may interleave by TID and TDEST. It reuses its buffers.
/// Without TLAST each beat is a frame.
#[derive(Clone)]
pub struct FrameReceiver {
    stream: AxiStream,
    /// The first `open` have begun and not ended; the rest are spare.
    frames: Vec<Frame>,
    open: usize,
}

impl FrameReceiver {
    /// Takes this cycle's transfer, if there is one, and gives the frame that it ends.
    #[inline]
    pub fn step(&mut self, cx: &Cx) -> Option<&Frame> {
        self.take(cx, cx[self.stream.channel].transfer()?)
    }

    /// As [`FrameReceiver::step`], for a beat from elsewhere, such as
    /// [`Channel::committed`](crate::vip::Channel::committed).
    #[inline(always)]
    pub fn take(&mut self, cx: &Cx, item: &[u64]) -> Option<&Frame> {
        if let (Some(plain), Some(frame)) =
            (&self.stream.plain, self.frames[..self.open].first_mut())
            && plain.take_whole_beat(item, &mut frame.bytes)
        {
            return None;
        }
        self.take_any(cx, item)
    }

    #[inline(never)]
    fn take_any(&mut self, cx: &Cx, item: &[u64]) -> Option<&Frame> {
        let stream = &self.stream;
        let (id, dest) = (stream.id.get(item) as u32, stream.dest.get(item) as u32);
        let same = |frame: &Frame| (frame.sideband.id, frame.sideband.dest) == (id, dest);
        let index = self.frames[..self.open].iter().position(same).unwrap_or_else(|| {
            if self.open == self.frames.len() {
                self.frames.push(Frame::default());
            }
            let frame = &mut self.frames[self.open];
            frame.bytes.clear();
            frame.sideband = Sideband { id, dest, user: 0 };
            (frame.began, frame.first_cycle) = (cx.now(), cx.edges(cx[stream.channel].clock()));
            self.open += 1;
            self.open - 1
        });
        let frame = &mut self.frames[index];
        stream.kept_bytes(item, &mut frame.bytes);
        frame.sideband.user |= stream.user.get(item);
        if stream.last.get(item) == 0 {
            return None;
        }
        self.open -= 1;
        self.frames.swap(index, self.open);
        Some(&self.frames[self.open])
    }

    /// The frames that have begun and not ended, with their bytes so far.
    #[inline]
    pub fn unfinished(&self) -> &[Frame] {
        &self.frames[..self.open]
    }

    /// Drops them, as a reset does.
    pub fn clear(&mut self) {
        self.open = 0;
    }
}
