//! The register model on a live bus: the front door that sequences use, the adapter that carries
//! their operations, and the predictor that follows the traffic.

mod channels;
mod predictor;

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

pub use predictor::{Completion, Predictor};

use super::{Env, Run};
use crate::base::{Error, Result, bits};
use crate::ral::{
    BusOperation, BusShape, Locate, Location, Operations, RegisterMap, RegisterModel,
};
use crate::sim::ClockId;

/// Turns register operations into the items of one bus.
pub trait Adapter {
    /// The bus's data width, address width and strobes.
    fn shape(&self) -> BusShape;

    /// Starts `operation`. The bus's monitor tells the [`Predictor`] when it has ended.
    fn launch(&self, operation: BusOperation);
}

/// A design's registers, as sequences read and write them. Clones share one model.
///
/// A target is a path such as `"control"`, `"port[2].limit"` or `"vlan[100]"`, or a [`Location`].
/// Accesses take their turn in the order in which they were made. One that a reset cuts off starts
/// again when the reset is over. Every read is compared with the mirror.
///
/// ```no_run
/// # async fn sequence(registers: pinwright::vip::Registers) -> anyhow::Result<()> {
/// registers.write("port[2].limit", 300).await?;
/// assert_eq!(registers.mirrored("port[2].limit")?, 300);
/// let dropped = registers.read("counters.dropped").await?;
///
/// registers.set_desired("control.enable", 1)?;
/// registers.set_desired("control.mode", 2)?;
/// registers.update().await?; // One write.
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Registers {
    predictor: Predictor,
    door: Rc<Door>,
}

#[derive(Default)]
struct Door {
    adapter: OnceCell<(Box<dyn Adapter>, BusShape)>,
    /// The tickets of the accesses that wait for the bus. The first one has it.
    queue: RefCell<VecDeque<u64>>,
    tickets: Cell<u64>,
}

/// A place in the queue for the bus, given up when it is dropped.
struct Turn<'a> {
    registers: &'a Registers,
    ticket: u64,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.registers.door.queue.borrow_mut().retain(|&ticket| ticket != self.ticket);
        self.registers.predictor.0.changed.notify();
    }
}

impl Env {
    /// Makes the model of the registers in `map`, whose bus is on `clock`. Give its
    /// [predictor](Registers::predictor) to the bus's monitor, and [attach](Registers::attach) an
    /// adapter unless the bench only watches.
    pub fn add_registers(&mut self, map: Rc<RegisterMap>, clock: ClockId) -> Registers {
        let predictor = Predictor::new(self.run(), map);
        self.add_component(&[clock], predictor.clone());
        Registers { predictor, door: Rc::default() }
    }
}

impl Registers {
    /// Tells the predictor of the bus. Fails if that cannot reach every register.
    pub fn watch(&self, shape: BusShape) -> Result<()> {
        let map = self.map();
        if !shape.bytes.is_power_of_two() || !(map.address_unit()..=8).contains(&shape.bytes) {
            let (width, least) = (shape.bytes * 8, map.address_unit() * 8);
            let message =
                format!("the data bus has {width} bits, not a power of two from {least} to 64");
            return Err(Error::input(message));
        }
        for register in map.locations().map(|location| map.register(location)) {
            let last = (register.bytes(register.elements() - 1).end - 1) / map.address_unit();
            if last > bits::mask(shape.address_width) {
                let (name, width) = (&register.name, shape.address_width);
                let message =
                    format!("`{name}` ends at {last:#x}, past the bus's {width} address bits");
                return Err(Error::input(message).help("check `base` and `address_unit`"));
            }
        }
        self.predictor.0.all_lanes.set(bits::mask(shape.bytes as u32) as u8);
        Ok(())
    }

    /// As [`Registers::watch`], and opens the front door.
    pub fn attach(&self, adapter: impl Adapter + 'static) -> Result<()> {
        let mut shape = adapter.shape();
        self.watch(shape)?;
        shape.strobes &= self.map().byte_strobes();
        let attached = self.door.adapter.set((Box::new(adapter), shape));
        attached.map_err(|_| Error::input("the registers already have an adapter"))
    }

    /// The predictor, for a bus monitor to call.
    pub fn predictor(&self) -> &Predictor {
        &self.predictor
    }

    /// The run that the registers belong to.
    pub fn run(&self) -> &Run {
        &self.predictor.0.run
    }

    /// The layout, to [find](RegisterMap::find) a location once and use it often.
    pub fn map(&self) -> &Rc<RegisterMap> {
        &self.predictor.0.map
    }

    /// The model. Do not hold it across an `await`.
    pub fn model(&self) -> Ref<'_, RegisterModel> {
        self.predictor.model()
    }

    /// As [`Registers::model`], to [predict](RegisterModel::predict) what the design changes.
    pub fn model_mut(&self) -> RefMut<'_, RegisterModel> {
        self.predictor.0.model.borrow_mut()
    }

    /// What the design should hold at `target`, with no bus access.
    pub fn mirrored(&self, target: impl Locate) -> Result<u64> {
        self.model().mirrored(target)
    }

    /// Sets the value that the next [`Registers::update`] writes.
    pub fn set_desired(&self, target: impl Locate, value: u64) -> Result<()> {
        self.model_mut().set_desired(target, value)
    }

    /// Calls `listener` in the cycle in which each read or write of a register ends, once the
    /// mirror has taken it in. [`RegisterModel::reached`] names the registers.
    pub fn listen(&self, listener: impl FnMut(&RegisterModel, &BusOperation) + 'static) {
        self.predictor.0.listeners.borrow_mut().push(Box::new(listener));
    }

    fn adapter(&self) -> Result<&(Box<dyn Adapter>, BusShape)> {
        self.door.adapter.get().ok_or_else(|| {
            Error::input("the bench only watches the registers' bus, so it cannot access them")
        })
    }

    /// The bus behind the front door.
    pub fn bus(&self) -> Result<BusShape> {
        Ok(self.adapter()?.1)
    }

    /// Reads a register, a field or a table entry from the design.
    pub async fn read(&self, target: impl Locate) -> Result<u64> {
        let location = target.locate(self.map())?;
        let _turn = self.turn().await;
        let reads = self.carry_out(|model, bus| model.plan_read(location, bus)).await?;
        self.model().value_read(location, &reads)
    }

    /// Writes a register, a field or a table entry. A field's neighbours are written so that they
    /// stay as they are, after a read if the mirror cannot tell what they hold.
    pub async fn write(&self, target: impl Locate, value: u64) -> Result<()> {
        let location = target.locate(self.map())?;
        let _turn = self.turn().await;
        if location != location.whole() {
            self.learn(location, |at| at != location).await?;
        }
        self.carry_out(|model, bus| model.plan_write(location, value, bus)).await.map(drop)
    }

    /// Writes each register and table entry that differs from its desired value.
    pub async fn update(&self) -> Result<()> {
        let _turn = self.turn().await;
        let stale = self.model().stale();
        for location in stale {
            self.learn(location, |at| !self.model().awaits_update(at)).await?;
            self.carry_out(|model, bus| model.plan_update(location, bus)).await?;
        }
        Ok(())
    }

    /// Carries out the operations that `plan` gives once the bus is free, with no other access in
    /// between, and gives them back with the data read. They need not reach any register.
    pub async fn access(
        &self,
        plan: impl FnMut(&RegisterModel, BusShape) -> Result<Operations>,
    ) -> Result<Operations> {
        let _turn = self.turn().await;
        self.carry_out(plan).await
    }

    /// Reads the register at `location` if a write would overwrite a field that is to be `kept`.
    async fn learn(&self, location: Location, kept: impl Fn(Location) -> bool) -> Result<()> {
        if self.model().needs_read_before_write(location, kept) {
            self.carry_out(|model, bus| model.plan_read(location, bus)).await?;
        }
        Ok(())
    }

    async fn turn(&self) -> Turn<'_> {
        let ticket = self.door.tickets.replace(self.door.tickets.get() + 1);
        self.door.queue.borrow_mut().push_back(ticket);
        let (turn, shared) = (Turn { registers: self, ticket }, &self.predictor.0);
        // An access that was dropped, as by a timeout, may have left an operation on the bus.
        let is_first = || self.door.queue.borrow().front() == Some(&ticket);
        shared.changed.until(|| (is_first() && shared.awaited.get().is_none()).then_some(())).await;
        turn
    }

    async fn carry_out(
        &self,
        mut plan: impl FnMut(&RegisterModel, BusShape) -> Result<Operations>,
    ) -> Result<Operations> {
        let (shared, (adapter, bus)) = (&*self.predictor.0, self.adapter()?);
        'after_reset: loop {
            shared.run.reset_released().await;
            let resets = shared.resets.get();
            let mut operations = plan(&self.model(), *bus)?;
            for operation in &mut operations {
                shared.completion.set(None);
                shared.awaited.set(Some(*operation));
                adapter.launch(*operation);
                shared.changed.until(|| shared.awaited.get().is_none().then_some(())).await;
                match shared.completion.take().filter(|_| shared.resets.get() == resets) {
                    Some(completion) => operation.data = completion.operation.data,
                    None => continue 'after_reset,
                }
            }
            return Ok(operations);
        }
    }
}
