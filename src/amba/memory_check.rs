//! Checks that what lies behind some ports is a memory.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::burst::{PAGE_BYTES, overlap};
use super::ledger::describe;
use super::{Beat, Observer, Port, Request, Response, Shape};
use crate::base::{Error, Result};
use crate::vip::{Access, Memory, MemoryScoreboard, Rule, Run};

/// The most bytes in one range that resets to zero.
const MOST_ZEROED: u64 = 1 << 20;
/// Where errors are allowed, one in this many random reads, and writes, must still succeed.
const RAREST_SUCCESS: u64 = 20;
/// With fewer than this, chance could explain it if they do not.
const FEWEST_JUDGED: u64 = 100;

/// What a memory check expects.
#[derive(Clone, Default)]
pub struct MemoryMap {
    /// The addresses that hold data. None means all that the ports can reach.
    pub ranges: Vec<RangeInclusive<u64>>,
    /// Whether other addresses must get an error response. Otherwise traffic avoids them, and
    /// accesses to them go unchecked.
    pub errors_outside: bool,
    /// Whether addresses that hold data may get an error response too.
    pub errors_inside: bool,
    /// Whether the contents outlast a reset.
    pub survives_reset: bool,
    /// Whether every reset, at power-on too, sets each byte to 0.
    pub resets_to_zero: bool,
    /// The bytes that are known at power-on.
    pub contents: Memory,
    /// A last line for every failure.
    pub hint: Option<String>,
}

/// Checks, to the byte, that reads through `ports` return what was written through any of them,
/// and aims their random traffic at the map. The rules are `NAME.MISMATCH`, `NAME.RESPONSE`
/// and, if random traffic never reads a known byte or nearly always gets errors, `NAME.EMPTY`.
pub fn check_memory(name: &str, ports: &[Port], map: MemoryMap) -> Result<()> {
    Check::attach(name, ports, map, Failing::default()).map(drop)
}

/// Addresses within the map at which something behind the ports fails.
#[derive(Default)]
pub(super) struct Failing {
    /// A transaction that touches these may get an error.
    pub possibly: Vec<RangeInclusive<u64>>,
    /// A read, and a write, that touches these must.
    pub surely: [Vec<RangeInclusive<u64>>; 2],
}

pub(super) struct Check {
    run: Run,
    /// Each with the pages that it serves, so that no burst needs two and each has little to do.
    boards: Vec<(RangeInclusive<u64>, RefCell<MemoryScoreboard>)>,
    map: MemoryMap,
    failing: Failing,
    mismatch: Rule,
    response: Rule,
    empty: Rule,
    /// Whether a comparison is due and there has been none.
    idle: Cell<bool>,
    /// Of the reads, and the writes, that were free to get an error: how many succeeded, and how many
    /// there were. Only random traffic has these.
    successes: Option<[Cell<(u64, u64)>; 2]>,
    /// How many writes have got an error behind the ports.
    failed_behind: Cell<u32>,
    hint: String,
}

impl Check {
    pub fn attach(
        name: &str,
        ports: &[Port],
        mut map: MemoryMap,
        failing: Failing,
    ) -> Result<Rc<Self>> {
        let Some(run) = ports.first().map(Port::run) else {
            return Err(Error::input(format!("`{name}` has no interface to check")));
        };
        if map.ranges.is_empty() {
            map.ranges.extend(
                ports.iter().map(|port| port.shape().last_address()).min().map(|last| 0..=last),
            );
        }
        map.ranges.sort_by_key(|range| *range.start());
        let mut boards: Vec<(RangeInclusive<u64>, RefCell<MemoryScoreboard>)> = Vec::new();
        for range in &map.ranges {
            let pages = range.start() & !(PAGE_BYTES - 1)..=range.end() | (PAGE_BYTES - 1);
            if let Some((shared, _)) = boards.last_mut().filter(|last| overlap(&last.0, &pages)) {
                *shared = *shared.start()..=*pages.end();
            } else {
                let mut board = MemoryScoreboard::default();
                board.contents().clone_from(&map.contents);
                boards.push((pages, RefCell::new(board)));
            }
        }
        let pins: Vec<String> = ports.iter().flat_map(|port| port.pins().to_vec()).collect();
        let is_random = run.has_random_traffic() && !ports.iter().all(Port::is_directed);
        let check = Rc::new(Self {
            run: run.clone(),
            boards,
            failing,
            mismatch: run.rule(format!("{name}.MISMATCH"), &pins),
            response: run.rule(format!("{name}.RESPONSE"), &pins),
            empty: run.rule(format!("{name}.EMPTY"), &pins),
            idle: Cell::new(is_random),
            successes: (is_random && map.errors_inside).then(Default::default),
            failed_behind: Cell::new(0),
            hint: map.hint.as_ref().map_or_else(String::new, |hint| format!("\n{hint}")),
            map,
        });
        let is_large = |range: &RangeInclusive<u64>| range.end() - range.start() >= MOST_ZEROED;
        if check.map.resets_to_zero && check.map.ranges.iter().any(is_large) {
            let message = format!("at most {MOST_ZEROED} bytes can reset to zero");
            return Err(Error::input(message).help("give the `size`").key("resets_to_zero"));
        }
        check.zero_if_reset();
        for (number, port) in (0..).zip(ports) {
            port.confine(&check.map.ranges, check.map.errors_outside)?;
            port.observe(Side { number, ..Side::new(&check, port) });
        }
        Ok(check)
    }

    fn zero_if_reset(&self) {
        for (pages, board) in self.boards.iter().filter(|_| self.map.resets_to_zero) {
            for range in self.map.ranges.iter().filter(|range| overlap(pages, range)) {
                let zeros = vec![0; (range.end() - range.start() + 1) as usize];
                board.borrow_mut().contents().write(*range.start(), &zeros);
            }
        }
    }

    /// Also compares what is read through `port`, which lies behind the others and sees addresses
    /// lower by `offset`. That shows damage on the way in which the way out would undo. Of a port
    /// that cannot read, it compares what is written.
    pub fn compare_behind(self: &Rc<Self>, port: &Port, offset: u64) {
        port.observe(Side { offset, behind: true, ..Side::new(self, port) });
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Due {
    Success,
    Error,
    #[default]
    Either,
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    /// With the position of its board.
    access: Option<(usize, Access)>,
    write: bool,
    due: Due,
    /// [`Check::failed_behind`] when it began.
    failed_behind: u32,
}

/// Feeds one port's transactions to the check.
struct Side {
    check: Rc<Check>,
    name: String,
    shape: Shape,
    number: u64,
    offset: u64,
    behind: bool,
    /// By tag.
    open: Vec<Tracked>,
}

impl Side {
    fn new(check: &Rc<Check>, port: &Port) -> Self {
        let (name, shape) = (port.name().to_owned(), *port.shape());
        Self {
            check: check.clone(),
            name,
            shape,
            number: 0,
            offset: 0,
            behind: false,
            open: Vec::new(),
        }
    }

    #[inline]
    fn track(&self, request: &Request) -> Tracked {
        let (Check { run, boards, map, failing, .. }, write) = (&*self.check, request.write);
        let (first, last) = request.burst.bytes().into_inner();
        let bytes = first.wrapping_add(self.offset)..=last.wrapping_add(self.offset);
        let touches = |ranges: &[RangeInclusive<u64>]| ranges.iter().any(|r| overlap(r, &bytes));
        if write && self.behind && self.shape.is_two_way() {
            return Tracked::default();
        }
        // Where nothing can be read back, what arrives must be a value that a read could see.
        let write = write && !self.behind;
        let position = boards.iter().position(|board| board.0.contains(bytes.start()));
        let Some(position) = position.filter(|_| touches(&map.ranges)) else {
            let due = if map.errors_outside && !self.behind { Due::Error } else { Due::Either };
            return Tracked { write, due, ..Tracked::default() };
        };
        let due = match self.behind || touches(&failing.possibly) {
            true if !self.behind && touches(&failing.surely[usize::from(write)]) => Due::Error,
            false if !map.errors_inside => Due::Success,
            _ => Due::Either,
        };
        let (mut board, now) = (boards[position].1.borrow_mut(), run.now().as_ps());
        let access = if write {
            // Strobes may name lanes below an unaligned address, if that rule is waived.
            let word = self.shape.bus_bytes - 1;
            board.begin_write(
                now,
                first & !word..=last | word,
                self.number << 32 | u64::from(request.id),
            )
        } else {
            board.begin_read(now, bytes)
        };
        let failed_behind = self.check.failed_behind.get();
        Tracked { access: Some((position, access)), write, due, failed_behind }
    }

    /// A write has failed behind the ports. A bridge may have answered it with OKAY already.
    #[cold]
    fn fail_behind(&self, request: &Request) {
        let (first, last) = request.burst.bytes().into_inner();
        let bytes = first.wrapping_add(self.offset)..=last.wrapping_add(self.offset);
        for (_, board) in self.check.boards.iter().filter(|board| overlap(&board.0, &bytes)) {
            board.borrow_mut().forget_bytes(bytes.clone());
        }
        self.check.failed_behind.update(|count| count.wrapping_add(1));
    }

    #[cold]
    fn wrong_response(&self, request: &Request, response: Response, tracked: Tracked) {
        let expected = match tracked {
            Tracked { due: Due::Success, .. } => "OKAY",
            Tracked { access: None, .. } => "an error, as nothing has that address",
            _ => "the error that its subordinate gave",
        };
        let Self { name, check, .. } = self;
        check
            .response
            .fail(format!("{name}: {request} got {response}, expected {expected}{}", check.hint));
    }

    fn close(&self, Tracked { access, write, .. }: Tracked, stored: bool) {
        let Some((position, access)) = access else { return };
        let mut board = self.check.boards[position].1.borrow_mut();
        if write {
            board.end_write(self.check.run.now().as_ps(), access, stored);
        } else {
            board.end_read(access);
        }
    }
}

impl Observer for Side {
    fn begin(&mut self, tag: usize, request: &Request) {
        if self.open.len() <= tag {
            self.open.resize(tag + 1, Tracked::default());
        }
        self.open[tag] = self.track(request);
    }

    fn beat(&mut self, tag: usize, request: &Request, beat: &Beat<'_>) {
        let (Check { run, boards, mismatch, idle, hint, .. }, tracked) =
            (&*self.check, self.open[tag]);
        let Some((position, access)) = tracked.access.filter(|_| !beat.response.is_error()) else {
            // Each beat of a read carries a response of its own.
            let unmapped = tracked.access.is_none() && tracked.due == Due::Error;
            if unmapped && !request.write && self.shape.responses && !beat.response.is_error() {
                self.wrong_response(request, beat.response, tracked);
            }
            return;
        };
        let (mut board, address) =
            (boards[position].1.borrow_mut(), beat.address.wrapping_add(self.offset));
        if tracked.write {
            return board.write(access, address, beat.data, beat.lanes);
        }
        match board.read(access, address, beat.data, beat.lanes) {
            Ok(compared) => {
                run.count_checks(compared.into());
                idle.set(idle.get() & !compared);
            }
            // With no response pins, a failed read looks like any other.
            Err(_) if !self.shape.responses && tracked.due != Due::Success => {}
            Err(wrong) => {
                let (name, seen) = (&self.name, describe(&self.shape, request, beat));
                let (number, seen) = (beat.number, seen.trim_start());
                mismatch
                    .fail(format!("{name}: {wrong}\nin beat {number} of {request}: {seen}{hint}"));
            }
        }
    }

    fn end(&mut self, tag: usize, request: &Request, response: Response) {
        let tracked = std::mem::take(&mut self.open[tag]);
        // OKAY to an exclusive write means "failed" from a subordinate that supports them, and
        // "written" from one that does not.
        let success = if request.exclusive { Response::ExOkay } else { Response::Okay };
        if self.behind && request.write && response.is_error() {
            self.fail_behind(request);
        }
        // A failure behind a bridge may never reach the manager.
        let trusted = tracked.due == Due::Success
            || self.shape.responses && self.check.failed_behind.get() == tracked.failed_behind;
        self.close(tracked, response == success && trusted);
        if let Some(successes) = &self.check.successes
            && !self.behind
            && tracked.access.is_some()
            && tracked.due == Due::Either
        {
            successes[usize::from(request.write)]
                .update(|(good, all)| (good + u64::from(!response.is_error()), all + 1));
        }
        if self.shape.responses && tracked.due != Due::Either {
            self.check.run.count_checks((tracked.due == Due::Error).into());
            if response.is_error() != (tracked.due == Due::Error) {
                self.wrong_response(request, response, tracked);
            }
        }
    }

    fn finish(&mut self) {
        let Check { empty, idle, successes, hint, .. } = &*self.check;
        for (counts, kind) in successes.iter().flatten().zip(["reads", "writes"]) {
            let (good, all) = counts.take();
            empty.check(all < FEWEST_JUDGED || good * RAREST_SUCCESS >= all, || {
                format!("only {good} of {all} {kind} got no error, too few to show a memory{hint}")
            });
        }
        empty.check(!idle.take(), || format!("no read found a byte whose value was known{hint}"));
    }

    fn reset(&mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|tracked| self.close(tracked, false));
        if !self.check.map.survives_reset {
            self.check.boards.iter().for_each(|board| board.1.borrow_mut().forget());
        }
        self.check.zero_if_reset();
    }
}
