//! The handle to a memory-mapped interface.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::ops::RangeInclusive;
use std::rc::{Rc, Weak};

use super::classes::{Classes, Targets};
use super::coverage::{Goal, PortCoverage};
use super::issuer::{Issuer, Mailbox};
use super::ledger::{Ledger, Part};
use super::responder::Responder;
use super::steering::Steering;
use super::traffic::Traffic;
use super::{Answers, Bus, Limits, Observer, Operation, Reply, Shape, Ticket, Wiring, apb, axi};
use crate::base::{Error, Result};
use crate::sim::ClockId;
use crate::vip::{ChannelId, Component, Cx, Env, Memory, Run, Side};

/// An AXI4, AXI4-Lite or APB interface with its monitor and, unless the bench only watches, its
/// manager or subordinate. Clones share it.
///
/// ```no_run
/// # use pinwright::{amba::{Bus, Port, Wiring}, vip::{Env, Side}};
/// # fn bench(env: &mut Env) -> pinwright::base::Result<()> {
/// let wiring = Wiring::by_prefix(env, "axi", Bus::Axi4, Side::Source, "s_axi_")?;
/// let axi = Port::attach(env, &wiring)?;
/// env.run().spawn(async move {
///     axi.write(0xffe, b"across a page").await?;
///     assert_eq!(axi.read(0xffe, 6).await?, b"across");
///     Ok(())
/// });
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Port(Rc<Shared>);

struct Shared {
    run: Run,
    name: String,
    clock: ClockId,
    side: Side,
    shape: Shape,
    pins: Vec<String>,
    /// The channels that carry requests: that of reads first, and that of writes last.
    requests: Vec<ChannelId>,
    component: OnceCell<Weak<RefCell<dyn Component>>>,
    ledger: RefCell<Ledger>,
    mailbox: Rc<Mailbox>,
    tickets: Cell<u64>,
    max_beats: Cell<u16>,
    memory: Rc<RefCell<Memory>>,
    /// `None` once the port is prepared.
    setup: RefCell<Option<Setup>>,
}

struct Setup {
    limits: Limits,
    targets: Targets,
    random: bool,
    counts_requests: bool,
    steering: [Option<Steering>; 2],
}

impl Port {
    /// Adds the interface to a bench. A manager is idle until it is given operations or
    /// [random traffic](Port::make_random_traffic); a subordinate answers from its memory.
    pub fn attach(env: &mut Env, wiring: &Wiring) -> Result<Self> {
        match wiring.bus {
            Bus::Axi4 | Bus::Axi4Lite => axi::attach(env, wiring),
            Bus::Apb => apb::attach(env, wiring),
            Bus::AxiStream => {
                Err(Error::input("a stream has no addresses").help("use `AxiStream`"))
            }
        }
    }

    pub(super) fn new(run: &Run, wiring: &Wiring, shape: Shape, requests: Vec<ChannelId>) -> Self {
        let (name, pins, mailbox) = (&wiring.name, wiring.pin_names(), Rc::<Mailbox>::default());
        let noise = run.choices().setup(&format!("{name}.memory")).word();
        let memory = wiring
            .memory
            .clone()
            .unwrap_or_else(|| Rc::new(RefCell::new(Memory::with_noise(noise))));
        let part = match wiring.side {
            Side::Source => Part::Manager(Box::new(Issuer::new(run, mailbox.clone()))),
            Side::Sink => Part::Subordinate(Box::new(Responder::new(run, name, memory.clone()))),
            Side::Monitor => Part::Monitor,
        };
        let targets = Targets { mapped: vec![0..=shape.last_address()], unmapped: Vec::new() };
        Self(Rc::new(Shared {
            run: run.clone(),
            name: name.clone(),
            clock: wiring.clock,
            side: wiring.side,
            shape,
            ledger: RefCell::new(Ledger::new(run, name, shape, &pins, part)),
            pins,
            requests,
            component: OnceCell::new(),
            mailbox,
            tickets: Cell::new(0),
            max_beats: Cell::new(u16::MAX),
            memory,
            setup: RefCell::new(Some(Setup {
                limits: Limits::default(),
                targets,
                random: false,
                counts_requests: true,
                steering: [None, None],
            })),
        }))
    }

    /// Adds the component that moves this port's transactions to and from its channels.
    pub(super) fn step_with(&self, env: &mut Env, component: impl Component + 'static) {
        let component = Rc::new(RefCell::new(component));
        self.0.component.get_or_init(|| Rc::downgrade(&component) as Weak<_>);
        env.add_component(&[self.clock()], component);
    }

    /// Hands waiting operations to the channels now, for a component that steps after the port.
    pub(crate) fn feed(&self, cx: &mut Cx) {
        if let Some(component) = self.0.component.get().and_then(Weak::upgrade) {
            component.borrow_mut().feed(cx);
        }
    }

    pub(super) fn request_channels(&self) -> &[ChannelId] {
        &self.0.requests
    }

    #[inline]
    pub(super) fn ledger(&self) -> RefMut<'_, Ledger> {
        self.0.ledger.borrow_mut()
    }

    /// The run that it belongs to.
    pub fn run(&self) -> &Run {
        &self.0.run
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its clock.
    pub fn clock(&self) -> ClockId {
        self.0.clock
    }

    /// [`Side::Source`] if the bench is its manager, and [`Side::Sink`] if its subordinate.
    pub fn side(&self) -> Side {
        self.0.side
    }

    /// What its pins can carry.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// The names of its pins.
    pub fn pins(&self) -> &[String] {
        &self.0.pins
    }

    /// The memory that a subordinate answers from, to preload or reach by the back door. Unwritten
    /// bytes read as noise.
    pub fn memory(&self) -> &Rc<RefCell<Memory>> {
        &self.0.memory
    }

    /// Shows every transaction on the pins to `observer`. Call it before the run starts.
    pub fn observe(&self, observer: impl Observer + 'static) {
        self.ledger().observers.push(Box::new(observer));
    }

    /// Changes how a subordinate answers.
    pub fn answer(&self, change: impl FnOnce(&mut Answers)) {
        if let Part::Subordinate(responder) = &mut self.ledger().part {
            change(&mut responder.answers);
        }
    }

    /// The addresses at which a subordinate fails, and whether it also fails elsewhere.
    pub(super) fn failures(&self) -> (Option<Vec<RangeInclusive<u64>>>, bool) {
        match &self.ledger().part {
            Part::Subordinate(responder) => {
                (responder.answers.errors.clone(), responder.answers.error_rate > 0.0)
            }
            _ => (Some(Vec::new()), true),
        }
    }

    /// Narrows the random traffic and the coverage goal. Call it before the run starts.
    pub fn limit(&self, limits: Limits) -> Result<()> {
        for (key, value) in [("max_beats", limits.max_beats), ("outstanding", limits.outstanding)] {
            if !(1..=256).contains(&value) {
                return Err(Error::input(format!("{value} is not from 1 to 256")).key(key));
            }
        }
        self.0.max_beats.set(limits.max_beats);
        self.0.setup.borrow_mut().iter_mut().for_each(|setup| setup.limits = limits.clone());
        Ok(())
    }

    /// Keeps the random traffic and the coverage goal to `ranges`, and with `gaps` also sends a
    /// little between them. Call it before the run starts; a memory check does.
    pub fn confine(&self, ranges: &[RangeInclusive<u64>], gaps: bool) -> Result<()> {
        let targets = Targets::new(self.name(), self.shape(), ranges, gaps)?;
        self.0.setup.borrow_mut().iter_mut().for_each(|setup| setup.targets = targets.clone());
        Ok(())
    }

    /// Whether the bench is its manager, and makes only the operations that it is given.
    pub(super) fn is_directed(&self) -> bool {
        self.side() == Side::Source
            && self.0.setup.borrow().as_ref().is_some_and(|setup| !setup.random)
    }

    pub(super) fn steer(&self, write: bool, steering: Steering) {
        if let Some(setup) = &mut *self.0.setup.borrow_mut() {
            setup.steering[usize::from(write)] = Some(steering);
        }
    }

    /// Leaves the classes of request out of the goal, as those that make them count them.
    pub(super) fn count_no_requests(&self) {
        self.0.setup.borrow_mut().iter_mut().for_each(|setup| setup.counts_requests = false);
    }

    /// Makes a manager fill the time between operations with hostile random traffic, or not. Call
    /// it before the run starts.
    pub fn make_random_traffic(&self, random: bool) {
        self.0.setup.borrow_mut().iter_mut().for_each(|setup| setup.random = random);
    }

    /// Fixes the limits and the address map, and makes the cover points. The run's start does this
    /// if nothing has; call it sooner to exclude some of those points.
    pub(crate) fn prepare(&self) {
        let Shared { run, name, shape, .. } = &*self.0;
        let Some(Setup { limits, targets, random, counts_requests, steering }) =
            self.0.setup.take()
        else {
            return;
        };
        let ledger = &mut *self.ledger();
        let mut goal =
            Goal { requests: counts_requests, errors: false, overtaking: true, interleaving: true };
        if let Part::Subordinate(responder) = &ledger.part {
            let Answers { errors, error_rate, reorder, interleave, .. } = &responder.answers;
            goal.errors = *error_rate > 0.0 || errors.iter().flatten().next().is_some();
            (goal.overtaking, goal.interleaving) = (*reorder, *interleave);
        }
        ledger.coverage = PortCoverage::new(run.coverage(), name, shape, &limits, &targets, goal);
        if let Part::Manager(issuer) = &mut ledger.part {
            issuer.limit = limits.outstanding.into();
            let possible = |write| Classes::new(name, shape, &limits, &targets, write).possible;
            issuer.traffic = (random && (possible(false) || possible(true)))
                .then(|| Traffic::new(run.choices(), name, *shape, &limits, &targets));
            if let Some(traffic) = &mut issuer.traffic {
                traffic.steering = steering;
            }
        }
    }

    fn queue(&self, mut operation: Operation, ticket: Option<u64>) -> Result<()> {
        let Shared { name, shape, side, mailbox, .. } = &*self.0;
        let refusal = match side {
            Side::Source => {
                shape.misfit(&operation.request).or_else(|| shape.needs_strobes(&operation))
            }
            _ => Some("the bench is not its manager".into()),
        };
        if let Some(reason) = refusal {
            return Err(Error::input(format!(
                "`{name}` cannot make {}: {reason}",
                operation.request
            )));
        }
        shape.drop_absent(&mut operation.request);
        mailbox.waiting.borrow_mut().push_back((operation, ticket));
        Ok(())
    }

    /// Queues an operation and keeps no reply. Operations start in the order given, ahead of random
    /// traffic, and as soon as the channels have room: wait for a write's reply before a read that
    /// must see it. One that is illegal, or that the pins cannot carry, is an error.
    pub fn post(&self, operation: Operation) -> Result<()> {
        self.queue(operation, None)
    }

    /// As [`Port::post`], with a ticket for the reply.
    pub fn submit(&self, operation: Operation) -> Result<Ticket> {
        let ticket = self.0.tickets.replace(self.0.tickets.get() + 1);
        self.queue(operation, Some(ticket)).map(|()| Ticket(ticket))
    }

    /// The reply, once, if the operation has ended.
    pub fn claim(&self, ticket: &Ticket) -> Option<Reply> {
        self.0.mailbox.replies.borrow_mut().remove(&ticket.0)
    }

    /// Waits for the reply.
    pub async fn reply(&self, ticket: Ticket) -> Reply {
        self.0.mailbox.changed.until(|| self.claim(&ticket)).await
    }

    /// Makes an operation and waits for its reply.
    pub async fn execute(&self, operation: Operation) -> Result<Reply> {
        Ok(self.reply(self.submit(operation)?).await)
    }

    /// How many operations have yet to be handed to the channels.
    pub fn backlog(&self) -> usize {
        self.0.mailbox.waiting.borrow().len()
    }

    /// Waits until at most `count` operations have yet to be handed to the channels.
    pub async fn backlog_at_most(&self, count: usize) {
        self.0.mailbox.changed.until(|| (self.backlog() <= count).then_some(())).await;
    }

    /// The longest burst that its limits allow.
    pub(super) fn max_beats(&self) -> u16 {
        self.0.max_beats.get()
    }
}
