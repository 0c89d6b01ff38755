//! Moves frames between the closed loop, the design and a checker.

use super::checker::{Checker, Surroundings};
use super::egress::Egress;
use super::ports::{LINK_STALL, Ports};
use super::streams::{Inlet, Outlet};
use super::{ClosedLoop, EgressConfig, Feedback, Offer, Packet, client};
use crate::amba::Frame;
use crate::base::{Draw, Error, Result, Time, write_atomic};
use crate::ethernet::CaptureWriter;
use crate::sim::Signal;
use crate::vip::{Component, Cx, Rule, Run};

/// One frame in this many starts a stall.
const STALL_ONE_IN: u64 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Setup,
    Traffic,
    /// The loop has been idle since then.
    Draining(Time),
    Done,
}

/// How the harness is to make and watch frames.
pub(super) struct Options {
    pub period: Time,
    pub vlan_tags: Vec<bool>,
    pub priority: u8,
    pub egress: Option<EgressConfig>,
    /// Each with whether it is inverted.
    pub link_up: Vec<(Signal, bool)>,
}

pub(super) struct Harness<C> {
    pub checker: C,
    pub closed: ClosedLoop,
    pub stage: Stage,
    options: Options,
    inputs: Vec<Inlet>,
    transmits: Vec<Outlet>,
    receives: Vec<Inlet>,
    outputs: Vec<Outlet>,
    arriving: Vec<Option<Packet>>,
    offered: u64,
    egress: Option<Egress>,
    stalls: Option<Draw>,
    may_stall: bool,
    capture: Option<CaptureWriter>,
    stuck: Rule,
    no_fault: Rule,
}

impl<C: Checker> Harness<C> {
    pub fn new(around: &Surroundings, ports: &Ports, checker: C, options: Options) -> Self {
        let (run, rule) = (around.run, |name| around.rule(&format!("protection.{name}")));
        let closed = ClosedLoop::new(around.plan.clone(), run.choices(), run.coverage());
        let egress = options
            .egress
            .map(|config| Egress::new(around, ports.transmit.len(), ports.rate, config));
        Self {
            checker,
            stage: Stage::Setup,
            options,
            inputs: ports.input.iter().map(Inlet::new).collect(),
            transmits: ports.transmit.iter().map(Outlet::new).collect(),
            receives: ports.receive.iter().take(closed.links.len()).map(Inlet::new).collect(),
            outputs: ports.output.iter().map(Outlet::new).collect(),
            arriving: vec![None; closed.links.len()],
            closed,
            offered: 0,
            egress,
            stalls: run.choices().pace("protection.stalls"),
            may_stall: false,
            capture: None,
            stuck: rule("STUCK"),
            no_fault: rule("NO_FAULT"),
        }
    }

    /// Opens the capture of the links, if the run keeps files.
    pub fn open_capture(&mut self, run: &Run) -> Result<()> {
        let names = self.closed.timeline().link_names().to_vec();
        let path = run.artifact(&format!("{}.pcapng", C::NAME));
        self.capture = path.map(|path| CaptureWriter::create(&path, names, false)).transpose()?;
        Ok(())
    }

    /// The design has been set up.
    pub fn start(&mut self, now: Time) {
        self.stage = Stage::Traffic;
        self.closed.start_at(now);
        self.checker.start(now);
    }

    fn next_stall(stalls: &mut Option<Draw>, longest: Time) -> Time {
        let chosen = stalls.as_mut().filter(|_| longest > Time::ZERO);
        let span = chosen.and_then(|d| d.chance(1, STALL_ONE_IN).then(|| d.range(1, 8)));
        longest * span.unwrap_or(0) / 8
    }

    /// Takes what the design has finished sending or receiving in this cycle.
    #[inline]
    fn collect(&mut self, cx: &mut Cx) {
        let now = cx.now();
        for inlet in &mut self.inputs {
            inlet.taken(cx);
        }
        for (link, inlet) in self.receives.iter_mut().enumerate() {
            if let Some(since) = inlet.taken(cx)
                && let Some(packet) = self.arriving[link].take()
            {
                self.checker.received(now, since, link, packet);
            }
        }
        for link in 0..self.transmits.len() {
            let outlet = &mut self.transmits[link];
            if let Some(Frame { bytes, began, .. }) = outlet.receiver.step(cx) {
                let (began, packet) =
                    (*began, self.checker.transmitted([*began, now], link, bytes));
                outlet.stall.0 =
                    Self::next_stall(&mut self.stalls, self.options.period * LINK_STALL);
                self.egress.iter_mut().for_each(|egress| egress.sent(link, &packet, began, now));
                if let Some(link) = self.closed.links.get_mut(link) {
                    link.send(now, packet);
                }
            }
            self.transmits[link].pace(cx, true);
        }
        for (direction, outlet) in self.outputs.iter_mut().enumerate() {
            if let Some(frame) = outlet.receiver.step(cx) {
                self.checker.delivered(now, direction, &frame.bytes);
                outlet.stall.0 = Self::next_stall(&mut self.stalls, self.checker.longest_stall());
            }
            outlet.pace(cx, self.may_stall);
        }
    }

    /// Gives each idle receiver the frame that has reached it.
    #[inline]
    fn deliver(&mut self, cx: &mut Cx) {
        let now = cx.now();
        for link in 0..self.arriving.len() {
            if self.arriving[link].is_none()
                && let Some(packet) =
                    self.checker.next_frame(now, link, &mut self.closed.links, &self.arriving)
            {
                self.receives[link].send(cx, &packet.bytes, packet.errored);
                if let Some(Err(error)) =
                    self.capture.as_mut().map(|c| c.write(link, now, &packet.bytes))
                {
                    cx.abort(error);
                }
                self.arriving[link] = Some(packet);
            }
        }
    }

    fn offer(&mut self, cx: &mut Cx, offer: &Offer) {
        let Options { vlan_tags, priority, .. } = &self.options;
        for direction in 0..self.outputs.len() {
            let frame = client::build(offer, direction, self.offered, vlan_tags, *priority);
            self.checker.offered(cx.now(), direction, &frame, &mut self.closed.links);
            self.inputs
                .get_mut(direction)
                .into_iter()
                .for_each(|inlet| inlet.send(cx, &frame, false));
        }
        self.egress.iter_mut().for_each(|egress| egress.offered(cx.now()));
        self.offered += 1;
    }

    fn step_loop(&mut self, cx: &mut Cx) {
        let now = cx.now();
        // A stall or a pause may outlast the run's watchdog, so the rule STUCK stands in for it.
        if self.stage != Stage::Done {
            cx.progress();
        }
        if !cx.generating() {
            self.closed.wind_down();
        }
        let backpressure = self.inputs.iter().any(|inlet| inlet.since.is_some());
        if let Some(offer) = self.closed.step(Feedback { backpressure, ..self.checker.feedback() })
        {
            self.offer(cx, &offer);
        }
        self.checker.follow(now, &self.closed.links);
        let mut healthy = true;
        for (index, link) in self.closed.links.iter().enumerate() {
            let (up, since) = (!link.fault().valid_low, link.fault_since());
            healthy &= !link.fault().is_active();
            if since == self.closed.now() {
                let name = &self.closed.timeline().link_names()[index];
                cx.log("protection", || match link.fault() {
                    fault if fault.is_active() => format!("{name}: fault starts: {fault}"),
                    _ => format!("{name}: fault stops"),
                });
            }
            // A frame that has begun is not cut short.
            if let Some((pin, inverted)) = self.options.link_up.get(index)
                && pin.is_high() != (up != *inverted)
                && (up || self.arriving[index].is_none())
            {
                pin.set((up != *inverted).into()).unwrap_or_else(|error| cx.abort(error));
                self.checker.link_changed(now, index, up);
            }
        }
        self.may_stall = healthy && self.stage == Stage::Traffic && self.checker.may_stall(now);
        self.supervise(cx);
    }

    fn supervise(&mut self, cx: &Cx) {
        let (now, patience) = (cx.now(), self.closed.plan().time_constant() * 4);
        let waited = |inlet: &&Inlet| inlet.since.is_some_and(|since| now - since > patience);
        if let Some(inlet) = self.inputs.iter().chain(&self.receives).find(waited) {
            let name = cx[inlet.stream.channel()].name();
            self.stuck.fail(format!("the design has not taken a frame on `{name}` for {patience}"));
        }
        let sending =
            || self.inputs.iter().chain(&self.receives).any(|inlet| inlet.since.is_some());
        let idle = self.closed.is_idle();
        match self.stage {
            Stage::Traffic if idle => self.stage = Stage::Draining(now),
            Stage::Draining(since)
                if now - since > patience
                    || (idle && !self.checker.expects_frames() && !sending()) =>
            {
                self.conclude();
            }
            _ => {}
        }
    }

    fn conclude(&mut self) {
        self.stage = Stage::Done;
        self.checker.finish(&self.closed);
        self.no_fault.check(self.closed.faults_started() > 0, || {
            "no fault was triggered, so protection was not tested; run more cycles".into()
        });
    }

    fn write_artifacts(&mut self, run: &Run) -> Result<()> {
        self.capture.iter_mut().try_for_each(CaptureWriter::flush)?;
        let timeline = self.closed.timeline();
        if let Some(path) = run.artifact("timeline.svg") {
            let title = format!("{}, seed {}", C::NAME, run.choices().seed());
            let svg = timeline.to_svg(&title).map_err(|cause| Error::writing(&path, cause))?;
            write_atomic(&path, |file| file.write_all(svg.as_bytes()))?;
        }
        if let Some(path) = run.artifact("timeline.csv") {
            write_atomic(&path, |file| file.write_all(&timeline.to_csv()?))?;
        }
        Ok(())
    }
}

impl<C: Checker> Component for Harness<C> {
    fn step(&mut self, cx: &mut Cx) {
        self.collect(cx);
        self.checker.sample(cx.now());
        while self.stage != Stage::Setup && self.closed.next_step() <= cx.now() {
            self.step_loop(cx);
        }
        self.deliver(cx);
    }

    fn finish(&mut self, _cx: &mut Cx) {
        if matches!(self.stage, Stage::Draining(_)) {
            self.conclude();
        }
    }

    fn report(&mut self, run: &Run) {
        run.note(format!("shaper: {}", self.closed.plan()));
        self.checker.report(run, &self.closed);
        self.egress.iter().for_each(|egress| egress.report(run));
        run.count("faults", self.closed.faults_started());
        self.write_artifacts(run).unwrap_or_else(|error| run.abort(error));
    }
}
