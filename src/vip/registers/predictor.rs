//! Keeps the register model in step with the traffic that a monitor saw.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use crate::coverage::CoverPoint;
use crate::ral::{
    Access, BusOperation, Location, RegisterMap, RegisterModel, RegisterTest, Unmapped,
};
use crate::sim::Notify;
use crate::vip::{Component, Cx, Rule, Run};

/// A bus operation as it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The operation, with the data that was read or written.
    pub operation: BusOperation,
    /// Whether the design answered with an error.
    pub error: bool,
}

type Listener = Box<dyn FnMut(&RegisterModel, &BusOperation)>;

/// Turns observed traffic into mirrored values, and checks each read against them. A bus monitor
/// calls it for every operation, whoever started it. Clones share one model.
///
/// Its rules are `registers.RESET_VALUE`, `MIRROR`, `RESPONSE` and `UNMAPPED`.
#[derive(Clone)]
pub struct Predictor(pub(super) Rc<Shared>);

pub(super) struct Shared {
    pub run: Run,
    pub map: Rc<RegisterMap>,
    pub model: RefCell<RegisterModel>,
    /// The operations under way, and whether each has overlapped one in the other direction.
    open: RefCell<Vec<(BusOperation, bool)>>,
    pub listeners: RefCell<Vec<Listener>>,
    /// The operation that the front door waits for, and how it ended.
    pub awaited: Cell<Option<BusOperation>>,
    pub completion: Cell<Option<Completion>>,
    pub resets: Cell<u64>,
    /// The strobes of an operation on a whole bus word, once the bus is known.
    pub all_lanes: Cell<u8>,
    pub changed: Notify,
    reset_value: Rule,
    mirror: Rule,
    pub response: Rule,
    unmapped: Rule,
    accesses: CoverPoint,
    /// For each register, the bins of its reads and of its writes.
    bins: Vec<[usize; 2]>,
}

impl Predictor {
    pub(super) fn new(run: &Run, map: Rc<RegisterMap>) -> Self {
        let mut names = Vec::new();
        let mut bin = |location, kind: &str, allows: fn(Access) -> bool| {
            let mut fields = map.fields(location).map(|(_, field)| field);
            if !fields.any(|f| allows(f.access) && f.takes_part_in(RegisterTest::ReadWrite)) {
                return usize::MAX;
            }
            names.push(format!("{kind} {}", map.register(location).name));
            names.len() - 1
        };
        let both = |at| [bin(at, "read", Access::readable), bin(at, "write", Access::writable)];
        let bins = map.locations().map(both).collect();
        let rule = |name| run.rule(format!("registers.{name}"), &[]);
        Self(Rc::new(Shared {
            run: run.clone(),
            model: RefCell::new(RegisterModel::new(map.clone())),
            map,
            open: RefCell::default(),
            listeners: RefCell::default(),
            awaited: Cell::default(),
            completion: Cell::default(),
            resets: Cell::default(),
            all_lanes: Cell::new(0xff),
            changed: Notify::default(),
            reset_value: rule("RESET_VALUE"),
            mirror: rule("MIRROR"),
            response: rule("RESPONSE"),
            unmapped: rule("UNMAPPED"),
            accesses: run.coverage().point("registers.access", names),
            bins,
        }))
    }

    /// The model.
    pub fn model(&self) -> Ref<'_, RegisterModel> {
        self.0.model.borrow()
    }

    /// Notes that a write to, or a read of, the word at a byte address is under way. Only a bus
    /// that leaves reads and writes unordered, as AXI does, needs to say so: a read that overlaps
    /// a write to the same word is then not compared.
    pub fn started(&self, write: bool, address: u64) {
        let (mut open, mut raced) = (self.0.open.borrow_mut(), false);
        for (other, other_raced) in open.iter_mut() {
            if other.address == address && other.write != write {
                (raced, *other_raced) = (true, true);
            }
        }
        open.push((BusOperation { write, address, ..BusOperation::default() }, raced));
    }

    /// Takes in an operation that has ended.
    pub fn completed(&self, completion: Completion) {
        let (shared, Completion { mut operation, error }) = (&*self.0, completion);
        if !shared.map.byte_strobes() {
            operation.strobes = shared.all_lanes.get();
        }
        let same = |other: &BusOperation| {
            (other.write, other.address) == (operation.write, operation.address)
        };
        let mut open = shared.open.borrow_mut();
        let raced =
            open.iter().position(|(other, _)| same(other)).is_some_and(|i| open.remove(i).1);
        drop(open);

        let reached = self.model().reached(&operation);
        let kind = if operation.write { "write" } else { "read" };
        match reached.first() {
            None => self.check_unmapped(completion),
            Some(&location) if error => {
                let path = shared.map.path(location);
                shared.response.fail(format!("the {kind} of `{path}` was answered with an error"));
            }
            Some(_) => {}
        }
        for &location in &reached {
            shared.accesses.hit(shared.bins[location.position()][usize::from(operation.write)]);
            let describe = || format!("{kind} {} {:#x}", shared.map.path(location), operation.data);
            shared.run.log("registers", describe);
        }
        if !error && (operation.write || !raced) {
            self.predict(&operation, &reached);
        }
        let strobes = shared.all_lanes.get() & !operation.strobes;
        if operation.write && strobes != 0 {
            shared.model.borrow_mut().observe_skipped(&BusOperation { strobes, ..operation });
        }
        if error || raced {
            shared.model.borrow_mut().forget(&operation);
        }
        if shared.awaited.get().as_ref().is_some_and(same) {
            shared.awaited.set(None);
            shared.completion.set(Some(completion));
            shared.changed.notify();
        }
    }

    fn predict(&self, operation: &BusOperation, reached: &[Location]) {
        let shared = &*self.0;
        let observed = shared.model.borrow_mut().observe(operation);
        match observed {
            Ok(compared) => shared.run.count_checks(compared),
            Err(mismatch) => {
                let rule = if mismatch.after_reset { &shared.reset_value } else { &shared.mirror };
                let address = operation.address / shared.map.address_unit();
                rule.fail(format!("{mismatch} (address {address:#x})"));
            }
        }
        if !reached.is_empty() {
            for listener in shared.listeners.borrow_mut().iter_mut() {
                listener(&self.model(), operation);
            }
        }
    }

    fn check_unmapped(&self, Completion { operation, error }: Completion) {
        let map = &self.0.map;
        let must_fail = match map.unmapped() {
            Unmapped::Unchecked => return,
            policy => policy == Unmapped::Error,
        };
        // The design may answer a write to a read-only register, or to part of a word, either way.
        let lanes = self.0.all_lanes.get();
        if operation.strobes == lanes
            && map.is_unmapped(operation.address, lanes.count_ones().into())
        {
            self.0.run.count_checks(1);
            self.0.unmapped.check(error == must_fail, || {
                let (address, answer) =
                    (operation.address / map.address_unit(), ["without", "with"]);
                let answer = answer[usize::from(error)];
                format!(
                    "no register has address {address:#x}, which was answered {answer} an error"
                )
            });
        }
    }
}

impl Component for Predictor {
    fn step(&mut self, _: &mut Cx) {}

    fn reset(&mut self, _: &mut Cx) {
        let shared = &*self.0;
        shared.model.borrow_mut().reset();
        shared.open.borrow_mut().clear();
        shared.awaited.set(None);
        shared.resets.set(shared.resets.get() + 1);
        shared.changed.notify();
    }

    fn is_busy(&self) -> bool {
        self.0.awaited.get().is_some()
    }
}
