//! The design's streams and plain pins, found from the pin map.

use super::client::summary;
use super::frer::RTAG_BYTES;
use super::{FaultKind, FrameSizes, PinMap, Plan, Rate};
use crate::amba::{AxiStream, Bus, FrameReceiver, StreamLimits, Wiring};
use crate::base::{Context, Error, Result, Time};

use crate::sim::{ClockId, Pin};
use crate::vip::{Component, Cx, Env, Line, Pace, Side, check_direction};

/// The interfaces that a [`PinMap`] names, in its order.
#[derive(Default)]
pub struct Wirings {
    /// Client frames in.
    pub input: Vec<Wiring>,
    /// To the links.
    pub transmit: Vec<Wiring>,
    /// From the links.
    pub receive: Vec<Wiring>,
    /// Client frames out.
    pub output: Vec<Wiring>,
}

/// The share of cycles in which the bench's end of a stream moves, unless the interface gives one.
/// Hostile pacing would break the time limits that are under test.
const USUAL_PACE: u8 = 90;
/// The longest stall in a frame on its way to a link, in cycles.
pub(super) const LINK_STALL: u64 = 20;

/// The streams by direction and by link, whichever end they belong to.
pub(super) struct Ports {
    pub input: Vec<AxiStream>,
    pub transmit: Vec<AxiStream>,
    pub receive: Vec<AxiStream>,
    pub output: Vec<AxiStream>,
    pub link_up: Vec<Line>,
    pub clock: ClockId,
    /// What the slowest stream carries.
    pub rate: Rate,
    /// The longest that a frame takes on it.
    pub frame_time: Time,
    /// The names of the handshakes and link pins.
    pub pins: Vec<String>,
}

/// Logs a stream frame by frame, since its beats would drown the rest.
struct FrameLog {
    stream: AxiStream,
    frames: FrameReceiver,
}

impl Component for FrameLog {
    fn step(&mut self, cx: &mut Cx) {
        if cx.keeps_log()
            && let Some(frame) = self.frames.step(cx)
        {
            cx.log(cx[self.stream.channel()].name(), || summary(&frame.bytes));
        }
    }
}

fn wrong_count(key: &str, found: usize, needed: usize, what: &str) -> Error {
    let plural = if needed == 1 { "" } else { "s" };
    Error::input(format!("`{key}` must give {needed} {what}{plural}, not {found}")).key(key)
}

/// The single bits of some pins, lowest first. A name that starts with `!` is inverted.
fn bits(env: &Env, key: &str, names: &[String], needed: usize) -> Result<Vec<Line>> {
    let mut bits = Vec::new();
    for given in names {
        let name = given.trim_start_matches(['!', '~']);
        let (whole, inverted) = (env.pin(name).key(key)?, name.len() < given.len());
        for bit in 0..whole.width() {
            let pin = if whole.width() == 1 { whole.clone() } else { whole.slice(bit, 1)? };
            bits.push(Line { pin, inverted });
        }
    }
    if bits.len() == needed { Ok(bits) } else { Err(wrong_count(key, bits.len(), needed, "bit")) }
}

/// As many bits that the design drives.
pub(super) fn outputs(env: &Env, key: &str, names: &[String], needed: usize) -> Result<Vec<Line>> {
    let bits = bits(env, key, names, needed)?;
    let driven = bits.iter().try_for_each(|line| check_direction(&line.pin, false));
    driven
        .map(|()| bits)
        .map_err(|error| error.help("name an output, or one of the design's `probes`").key(key))
}

impl Ports {
    /// The keys of an error start inside `[protection.pins]`.
    pub fn attach(env: &mut Env, map: &PinMap, wirings: Wirings, plan: &Plan) -> Result<Self> {
        let (directions, paths) = (1 + usize::from(plan.two_way), plan.paths.len());
        let sends =
            usize::from(plan.two_way || !wirings.input.is_empty() || !wirings.transmit.is_empty());
        let tag = if plan.members.is_some() { RTAG_BYTES } else { 0 };
        let clock = wirings.receive.first().map(|wiring| wiring.clock).unwrap_or_default();
        let ports = wirings.receive.len();
        let (period, mut slowest, mut pins) = (env.period(clock), f64::INFINITY, Vec::new());

        let mut attach = |key: &str, wirings: Vec<Wiring>, side, needed: usize, tag: usize| {
            // A design may have more member ports than a test uses.
            if wirings.len() < needed || (wirings.len() > needed && tag == 0) {
                let help = if plan.two_way {
                    "the design must hold both ends: give end A's first, then end Z's"
                } else {
                    "`input` and `output` have one interface, `transmit` and `receive` one for each of the `members`"
                };
                return Err(wrong_count(key, wirings.len(), needed, "interface").help(help));
            }
            let mut streams = Vec::new();
            for mut wiring in wirings {
                if wiring.pace == Pace::Hostile {
                    wiring.pace = Pace::Percent(USUAL_PACE);
                }
                let marks = key == "receive" && plan.faults.contains(&FaultKind::ErroredFrames);
                let lanes = check(&wiring, side, clock, marks).key(key)?;
                let FrameSizes(shortest, longest) = plan.frames;
                let beats = |bytes: usize| (bytes + tag).div_ceil(lanes) as u16;
                let limits = StreamLimits {
                    min_beats: beats(shortest),
                    max_beats: beats(longest),
                    sparse: false,
                    ..StreamLimits::default()
                };
                let share = if let Pace::Percent(percent) = wiring.pace { percent } else { 100 };
                slowest = slowest.min(lanes as f64 * f64::from(share.max(1)) / 100.0);
                let stream = AxiStream::attach_limited(env, &wiring, &limits)?;
                pins.extend(env[stream.channel()].pins().iter().take(2).cloned());
                env[stream.channel()].mute();
                env.add_component(&[clock], FrameLog { stream, frames: stream.receiver() });
                streams.push(stream);
            }
            Ok(streams)
        };
        let input = attach("input", wirings.input, Side::Source, directions * sends, 0)?;
        let transmit =
            attach("transmit", wirings.transmit, Side::Sink, directions * paths * sends, tag)?;
        let mut receive =
            attach("receive", wirings.receive, Side::Source, directions * paths, tag)?;
        let mut output = attach("output", wirings.output, Side::Sink, directions, 0)?;
        let mut link_up =
            bits(env, "link_up", &map.link_up, if map.link_up.is_empty() { 0 } else { ports })?;
        link_up.iter().try_for_each(|line| line.pin.set(!line.inverted)).key("link_up")?;
        let plain = map.link_up.iter().chain(map.selected.iter()).chain(&map.latent_error);
        pins.extend(plain.map(|name| name.trim_start_matches(['!', '~']).to_owned()));
        if plan.two_way {
            // What end A sends arrives at end Z.
            receive.rotate_left(paths);
            output.rotate_left(1);
            let half = link_up.len() / 2;
            link_up.rotate_left(half);
        }
        let rate = Rate::mbps(slowest * 8e-6 / period.as_secs_f64());
        let frame_time = rate.time_for(1.5 * (plan.frames.1 + tag) as f64) + period * LINK_STALL;
        Ok(Self { input, transmit, receive, output, link_up, clock, rate, frame_time, pins })
    }
}

/// Refuses a stream that cannot carry Ethernet frames the right way. Returns the bytes in a beat.
fn check(wiring: &Wiring, side: Side, clock: ClockId, marks_errors: bool) -> Result<usize> {
    let width = wiring.pin("tdata").map_or(0, Pin::width);
    let lacks = |signal| wiring.pin(signal).is_none();
    let role = if side == Side::Source { "source" } else { "sink" };
    let (cause, help) = match () {
        () if wiring.bus != Bus::AxiStream => {
            ("is not a stream", "its bus must be \"axi_stream\"".into())
        }
        () if wiring.side != side => {
            ("points the wrong way", format!("its role must be \"{role}\""))
        }
        () if wiring.clock != clock => ("is on another clock", "all streams must share one".into()),
        () if width == 0 || !width.is_multiple_of(8) => {
            ("has no TDATA of whole bytes", "check its `pins`".into())
        }
        () if lacks("tlast") => ("has no TLAST to end a frame", "check its `pins`".into()),
        () if width > 8 && lacks("tkeep") => {
            ("has no TKEEP for a partial last beat", "check its `pins`".into())
        }
        () if marks_errors && lacks("tuser") => {
            ("has no TUSER to mark errored frames", "take errored_frames out of `faults`".into())
        }
        () => return Ok(width as usize / 8),
    };
    Err(Error::input(format!("`{}` {cause}", wiring.name)).help(help))
}
