//! Checks an interconnect or a bridge from its address map.
//!
//! The subordinates are memories, so the managers must see one memory. Beside that, each request
//! that a subordinate gets must be one that a manager made for it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::area::hot_address;
use super::burst::overlap;
use super::memory_check::{Check, Failing};
use super::{Beat, Burst, MemoryMap, Observer, Port, Request, Response};
use crate::base::bits::mask;
use crate::base::{Error, Result};
use crate::vip::{Component, Cx, Env, Rule};

/// How many answered writes a bridge may still have to pass on.
const POSTED: usize = 64;

/// One entry of an address map.
#[derive(Clone)]
pub struct Route {
    /// The subordinate.
    pub port: Port,
    /// The addresses at which the managers reach it.
    pub range: RangeInclusive<u64>,
    /// Whether it sees them less the first one. Otherwise it sees as many bits as it has.
    pub relative: bool,
    /// Whether bursts may be split or merged on the way, although the ports are alike.
    pub reshaped: bool,
}

/// Checks that `managers` reach the subordinates of `routes`, and aims their random traffic there.
/// Attach the managers first, since a request may pass through within a cycle.
/// The ranges of `map` are replaced by those of the routes. The rules are those of
/// [`check_memory`](super::check_memory), `NAME.ROUTE` and `NAME.MISSING`.
pub fn check_interconnect(
    env: &mut Env,
    name: &str,
    managers: &[Port],
    routes: &[Route],
    mut map: MemoryMap,
) -> Result<()> {
    if routes.is_empty() {
        return Err(Error::input(format!("`{name}` has no subordinate")));
    }
    let ports = || managers.iter().chain(routes.iter().map(|route| &route.port));
    let word = ports().map(|port| port.shape().bus_bytes - 1).max().unwrap_or(0);
    let (mut failing, mut lanes) = (Failing::default(), Vec::new());
    for route in routes {
        let lane = Lane::new(route, managers, word)?;
        lane.plan_errors(route, &mut failing, &mut map);
        lanes.push(lane);
    }
    map.ranges = routes.iter().map(|route| route.range.clone()).collect();
    let check = Check::attach(name, managers, map, failing)?;
    let pins: Vec<String> = ports().flat_map(|port| port.pins().to_vec()).collect();
    let [route, missing] =
        ["ROUTE", "MISSING"].map(|rule| env.run().rule(format!("{name}.{rule}"), &pins));
    let routing = Rc::new(RefCell::new(Routing { lanes, route, missing }));
    for port in managers {
        port.observe(Upstream { routing: routing.clone(), empty: Vec::new() });
    }
    for (position, Route { port, .. }) in routes.iter().enumerate() {
        port.observe(Downstream(routing.clone(), position));
        check.compare_behind(port, routing.borrow().lanes[position].offset);
        port.count_no_requests();
    }
    env.add_component(&[], routing);
    Ok(())
}

/// The way to one subordinate.
struct Lane {
    name: String,
    range: RangeInclusive<u64>,
    /// What turns the subordinate's addresses into the managers'.
    offset: u64,
    /// Whether each request must arrive once and as it was made. Otherwise it must only lie within
    /// the words of one.
    whole: bool,
    /// The widest bus, in bytes less one.
    word: u64,
    /// The bits of AxPROT that all ends have.
    prot: u8,
    /// Requests of which nothing has arrived.
    owed: Vec<Request>,
    /// Unless they are `whole`, the requests that have not ended, and the last writes that have.
    open: Vec<Request>,
    posted: VecDeque<Request>,
}

impl Lane {
    fn new(
        Route { port, range, relative, reshaped }: &Route,
        managers: &[Port],
        word: u64,
    ) -> Result<Self> {
        let (name, shape, first) = (port.name().to_owned(), port.shape(), *range.start());
        let offset = if *relative { first } else { first & !shape.last_address() };
        if range.end() - offset > shape.last_address() {
            let (bits, last) = (shape.last_address().count_ones(), range.end());
            return Err(Error::input(format!(
                "the {bits} address bits of `{name}` cannot span {first:#x} to {last:#x}"
            ))
            .help("check its `base` and `size`, and whether it needs `relative = true`"));
        }
        let alike = |manager: &Port| {
            let other = manager.shape();
            (other.bus, other.bus_bytes) == (shape.bus, shape.bus_bytes)
                && [false, true]
                    .iter()
                    .all(|&write| other.max_beats(write) <= shape.max_beats(write))
        };
        let widths = managers.iter().chain([port]).flat_map(|port| port.shape().widths).flatten();
        Ok(Self {
            name,
            range: range.clone(),
            offset,
            whole: !reshaped && managers.iter().all(alike),
            word,
            prot: mask(widths.map(|widths| widths.prot).min().unwrap_or(0)) as u8,
            owed: Vec::new(),
            open: Vec::new(),
            posted: VecDeque::new(),
        })
    }

    /// Works out which errors the managers must see, and plants one if none was asked for.
    fn plan_errors(
        &self,
        Route { port, range, .. }: &Route,
        failing: &mut Failing,
        map: &mut MemoryMap,
    ) {
        let (errors, anywhere) = port.failures();
        map.errors_inside |= anywhere;
        let errors = errors.unwrap_or_else(|| {
            let roomy = (range.end() - range.start()) / 64 >= self.word;
            let hot = hot_address(port.run().choices(), range) - self.offset;
            let errors = Vec::from_iter(
                (roomy && port.shape().responses).then_some(hot & !self.word..=hot | self.word),
            );
            port.answer(|answers| answers.errors = Some(errors.clone()));
            errors
        });
        for error in errors.iter().filter(|_| port.shape().responses) {
            let [first, last] =
                [error.start(), error.end()].map(|at| at.saturating_add(self.offset));
            let (first, last) = (first.max(*range.start()), last.min(*range.end()));
            if first > last {
                continue;
            }
            failing.possibly.push(first & !self.word..=last | self.word);
            failing.surely[0].push(first..=last);
            // A bridge may drop beats that have no strobes, or answer a write before it is done.
            failing.surely[1].extend(self.whole.then_some(first..=last));
        }
    }

    /// Takes in a request at the subordinate. Says whether a manager's request explains it.
    fn arrive(&mut self, seen: &Request) -> bool {
        let burst = Burst { address: seen.burst.address.wrapping_add(self.offset), ..seen.burst };
        let akin =
            |made: &Request| made.write == seen.write && (made.prot ^ seen.prot) & self.prot == 0;
        if self.whole {
            let same = |made: &Request| {
                made.burst == burst && akin(made) && made.exclusive >= seen.exclusive
            };
            return take(&mut self.owed, same);
        }
        let bytes = burst.bytes();
        let near = |made: &Request| {
            let (first, last) = made.burst.bytes().into_inner();
            akin(made) && overlap(&(first & !self.word..=last | self.word), &bytes)
        };
        self.owed.retain(|made| !near(made));
        self.open.iter().chain(&self.posted).any(near)
    }
}

struct Routing {
    lanes: Vec<Lane>,
    route: Rule,
    missing: Rule,
}

impl Routing {
    #[inline]
    fn lane(&mut self, request: &Request) -> Option<&mut Lane> {
        self.lanes.iter_mut().find(|lane| lane.range.contains(&request.burst.address))
    }
}

impl Component for Routing {
    fn step(&mut self, _: &mut Cx) {}

    fn reset(&mut self, _: &mut Cx) {
        for lane in &mut self.lanes {
            lane.owed.clear();
            lane.open.clear();
            lane.posted.clear();
        }
    }

    fn is_busy(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.owed.is_empty())
    }

    fn finish(&mut self, _: &mut Cx) {
        for Lane { name, owed, .. } in &self.lanes {
            owed.first()
                .inspect(|lost| self.missing.fail(format!("{lost} never reached `{name}`")));
        }
    }
}

struct Upstream {
    routing: Rc<RefCell<Routing>>,
    /// The tags of writes that have set no strobe, which a bridge may drop.
    empty: Vec<usize>,
}

impl Observer for Upstream {
    fn begin(&mut self, tag: usize, request: &Request) {
        let routing = &mut *self.routing.borrow_mut();
        let Some(lane) = routing.lane(request) else { return };
        lane.owed.push(*request);
        if !lane.whole {
            lane.open.push(*request);
            self.empty.extend(request.write.then_some(tag));
        }
    }

    fn beat(&mut self, tag: usize, _: &Request, beat: &Beat<'_>) {
        self.empty.retain(|&write| write != tag || beat.lanes == 0);
    }

    fn end(&mut self, tag: usize, request: &Request, _: Response) {
        let routing = &mut *self.routing.borrow_mut();
        let Some(lane) = routing.lane(request).filter(|lane| !lane.whole) else { return };
        take(&mut lane.open, |made| made == request);
        if take(&mut self.empty, |&write| write == tag) {
            take(&mut lane.owed, |made| made == request);
        }
        if request.write {
            lane.posted.truncate(POSTED - 1);
            lane.posted.push_front(*request);
        }
    }

    fn reset(&mut self) {
        self.empty.clear();
    }
}

/// Removes the first of `items` that is `wanted`, and says whether there was one.
fn take<T>(items: &mut Vec<T>, wanted: impl Fn(&T) -> bool) -> bool {
    items.iter().position(wanted).map(|position| items.remove(position)).is_some()
}

struct Downstream(Rc<RefCell<Routing>>, usize);

impl Observer for Downstream {
    fn begin(&mut self, _: usize, request: &Request) {
        let Routing { lanes, route, .. } = &mut *self.0.borrow_mut();
        let lane = &mut lanes[self.1];
        if !lane.arrive(request) {
            let owed = lane.owed.iter().filter(|made| made.write == request.write).take(4);
            let owed: String = owed.map(|made| format!("\nit is owed {made}")).collect();
            route
                .fail(format!("`{}` got {request}, which no manager asked of it{owed}", lane.name));
        }
    }
}
