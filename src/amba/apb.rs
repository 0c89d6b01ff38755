//! APB3 and APB4, on one channel whose `valid` is PSEL.

use super::issuer::Issuer;
use super::ledger::{Ledger, Part};
use super::shape::AddressWidths;
use super::steering::Steering;
use super::wiring::{Slot, Wiring};
use super::{Burst, Bus, Port, Request, Response, Rule, Shape};
use crate::base::{Draw, Error, Result};
use crate::sim::{Pin, Signal};
use crate::vip::{
    Channel, ChannelId, Component, Cx, Env, Handshake, Pace, Run, Side, Vector, check_direction,
};

pub(super) fn attach(env: &mut Env, wiring: &Wiring) -> Result<Port> {
    let bus_bytes = wiring.bus_bytes(["prdata", "pwdata"], "pstrb")?;
    let mut config = wiring.channel("p")?;
    (config.handshake, config.log, config.idle_after_reset) =
        (Handshake::SetupAccess, false, false);
    // A design may change PWDATA during a read, so the channel must not hold it steady.
    config.fields.retain(|field| field.name != "wdata" || wiring.side == Side::Source);
    for field in &mut config.fields {
        match field.name.as_str() {
            "rdata" | "slverr" => field.vector = Vector::Reply,
            "wdata" => {}
            _ => field.vector = Vector::Control,
        }
    }
    let (enable, channel) = (wiring.required("penable")?.clone(), env.add_channel(config)?);
    if wiring.side != Side::Monitor {
        check_direction(&enable, wiring.side == Side::Source)?;
    }
    let slot = |field| Slot::new(&env[channel], field, 0);
    let [addr, write, wdata, strb, prot, rdata, slverr] =
        ["addr", "write", "wdata", "strb", "prot", "rdata", "slverr"].map(slot);
    let word_bits = bus_bytes.trailing_zeros();
    let shift = if wiring.word_addresses { word_bits } else { 0 };
    if !(word_bits..=64).contains(&(addr.width() + shift)) {
        return Err(Error::input(format!("PADDR cannot have {} bits on this bus", addr.width()))
            .help("if it counts words rather than bytes, set `word_addresses = true`"));
    }
    let widths = AddressWidths { addr: addr.width() + shift, prot: prot.width(), ..<_>::default() };
    let (strobes, responses) = (strb.width() > 0, slverr.width() > 0);
    let shape = Shape { bus: Bus::Apb, bus_bytes, strobes, responses, widths: [Some(widths); 2] };
    let port = Port::new(env.run(), wiring, shape, vec![channel]);
    for write in [false, true] {
        port.steer(write, Steering::new(&env[channel], write.then_some(&env[channel]), shift));
    }
    let hostile = wiring.side == Side::Source && wiring.pace == Pace::Hostile;
    let apb = Apb {
        port: port.clone(),
        channel,
        fields: Fields { addr, write, wdata, strb, prot, rdata, slverr, shift },
        enable: env.signal_on(enable),
        wdata_pin: wiring.required("pwdata")?.clone(),
        write_data: None,
        completed: false,
        others: hostile
            .then(|| env.run().choices().pace(&format!("{}.other_selects", wiring.name)))
            .flatten(),
        away: 0,
    };
    port.step_with(env, apb);
    Ok(port)
}

struct Fields {
    addr: Slot,
    write: Slot,
    wdata: Slot,
    strb: Slot,
    prot: Slot,
    rdata: Slot,
    slverr: Slot,
    /// What turns PADDR into a byte address.
    shift: u32,
}

struct Apb {
    port: Port,
    channel: ChannelId,
    fields: Fields,
    enable: Signal,
    wdata_pin: Pin,
    /// PWDATA as it was in the setup cycle of a write.
    write_data: Option<u64>,
    /// Whether the last cycle completed a transfer.
    completed: bool,
    /// Decides when a manager acts out a transfer to another subordinate, which ours must ignore.
    others: Option<Draw>,
    /// The cycles of such a transfer that are left.
    away: u32,
}

impl Fields {
    /// Queues a manager's next job, if it has one.
    #[inline(never)]
    fn start(&self, issuer: &mut Issuer, shape: &Shape, channel: &mut Channel) {
        let Some(mut job) = issuer.next([true; 2]) else { return };
        let (Request { write, burst, prot, .. }, mut data) = (job.request(), [0]);
        let lanes = burst.lanes(burst.address, shape.bus_bytes);
        let strobes = job.beat(0, lanes, self.wdata.width(), &mut data);
        let item = channel.send();
        self.addr.put(item, burst.address >> self.shift);
        self.write.put(item, write.into());
        self.prot.put(item, prot.into());
        self.wdata.put(item, data[0]);
        self.strb.put(item, if write { strobes as u64 } else { 0 });
    }

    fn begin(&self, item: &[u64], wdata: u64, ledger: &mut Ledger) -> Option<u64> {
        // Only a waived rule lets a transfer be abandoned.
        for write in [false, true] {
            if let Some(abandoned) = ledger.open[usize::from(write)].first_mut() {
                abandoned.response = Response::SlvErr;
                ledger.end(write, 0);
            }
        }
        let (shape, write, strobes) =
            (ledger.shape, self.write.get(item) == 1, self.strb.get(item));
        let address = self.addr.get(item) << self.shift & !(shape.bus_bytes - 1);
        let burst = Burst::incr(address, shape.full_size(), 1);
        let request = Request { write, burst, prot: self.prot.get(item) as u8, ..<_>::default() };
        ledger.begin(request, [0; 2]);
        if write {
            ledger.run.digest(wdata);
            ledger.write_beat(0, &[wdata], shape.strobes.then_some(strobes.into()));
        } else if strobes != 0 {
            ledger.rules.fail(Rule::PStrb, format_args!("PSTRB is {strobes:#b} in {request}"));
        }
        write.then_some(wdata)
    }

    fn end(&self, item: &[u64], ledger: &mut Ledger) {
        let response = [Response::Okay, Response::SlvErr][self.slverr.get(item) as usize];
        if let Some(write) = ledger.open[1].first_mut() {
            write.response = response;
            ledger.end(true, 0);
        } else {
            ledger.read_beat(0, &[self.rdata.get(item)], response);
            ledger.end(false, 0);
        }
    }
}

impl Apb {
    #[inline(never)]
    fn watch(&mut self, cx: &Cx) {
        let (channel, ledger) = (&cx[self.channel], &mut *self.port.ledger());
        if channel.offered().is_none() && !self.completed {
            return;
        }
        let (enabled, setup, wdata) =
            (self.enable.is_high(), channel.new_offer(), self.wdata_pin.get());
        if let Some(item) = setup {
            self.write_data = self.fields.begin(item, wdata, ledger);
        }
        let access = channel.offered().is_some() && setup.is_none();
        let fault = match (enabled, access) {
            (true, false) if self.completed => Some("PENABLE stayed high after a transfer"),
            (true, false) if setup.is_some() => Some("PENABLE is high in the setup cycle"),
            (false, true) => Some("PENABLE is low after the setup cycle"),
            _ => None,
        };
        if let Some(fault) = fault {
            ledger.rules.fail(Rule::PSetup, format_args!("{fault}"));
        }
        if let Some(before) = self.write_data.filter(|&before| access && before != wdata) {
            let message = format_args!("PWDATA changed from {before:#x} to {wdata:#x} in a write");
            ledger.rules.fail(Rule::PStable, message);
        }
        self.completed = channel.transfer().map(|item| self.fields.end(item, ledger)).is_some();
    }

    #[inline(never)]
    fn manage(&mut self, cx: &mut Cx) {
        const AWAY: u32 = 3;
        let leaves = self.completed && self.others.as_mut().is_some_and(|draw| draw.chance(1, 8));
        self.away = if leaves { AWAY } else { self.away.saturating_sub(1) };
        cx[self.channel].allow(self.away == 0);
        let enable = cx[self.channel].waited() > 0 || (1..AWAY).contains(&self.away);
        if enable != self.enable.is_high()
            && let Err(error) = self.enable.set(enable.into())
        {
            cx.abort(error);
        }
        self.feed(cx);
    }

    #[inline(never)]
    fn answer(&mut self, cx: &mut Cx) {
        let Ledger { part: Part::Subordinate(responder), open, shape, .. } =
            &mut *self.port.ledger()
        else {
            return;
        };
        let waiting = cx[self.channel].waited() > 0 && cx[self.channel].queued() == 0;
        if let Some(open) = open.iter().flatten().next().filter(|_| waiting) {
            // With no PREADY there can be no wait states.
            let now =
                cx[self.channel].config().ready.is_none().then(|| responder.planned(open.tag));
            if let Some(response) = now.or(responder.response(open.tag)) {
                let (item, mut data) = (cx[self.channel].send(), [0]);
                responder.fetch(open.request.burst.address, shape.bus_bytes, &mut data);
                self.fields.rdata.put(item, data[0]);
                self.fields.slverr.put(item, response.is_error().into());
            } else {
                cx.progress();
            }
        }
        responder.cycle += 1;
    }
}

impl Component for Apb {
    fn start(&mut self, _: &mut Cx) {
        self.port.prepare();
    }

    #[inline]
    fn step(&mut self, cx: &mut Cx) {
        let is_idle = cx[self.channel].offered().is_none() && !self.completed && self.away == 0;
        if is_idle && self.port.side() == Side::Source && !self.enable.is_high() {
            return self.feed(cx);
        }
        self.watch(cx);
        match self.port.side() {
            Side::Source => self.manage(cx),
            Side::Sink => self.answer(cx),
            Side::Monitor => {}
        }
    }

    #[inline]
    fn feed(&mut self, cx: &mut Cx) {
        if let Ledger { part: Part::Manager(issuer), shape, .. } = &mut *self.port.ledger()
            && issuer.may_start([true; 2])
            && cx[self.channel].queued() == 0
        {
            self.fields.start(issuer, shape, &mut cx[self.channel]);
        }
    }

    fn reset(&mut self, cx: &mut Cx) {
        (self.completed, self.away) = (false, 0);
        self.port.ledger().reset();
        if self.port.side() == Side::Source {
            cx[self.channel].allow(true);
            self.enable.set(0).unwrap_or_else(|error| cx.abort(error));
        }
    }

    fn is_busy(&self) -> bool {
        self.port.ledger().is_busy()
    }

    fn finish(&mut self, _: &mut Cx) {
        self.port.ledger().finish();
    }

    fn report(&mut self, _: &Run) {
        self.port.ledger().report();
    }
}
