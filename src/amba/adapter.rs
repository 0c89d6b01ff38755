//! Puts the register model on a port.

use smallvec::smallvec;

use super::{Beat, Burst, Observer, Operation, Port, Request, Response};
use crate::base::{Result, bits};
use crate::ral::{BusOperation, BusShape};
use crate::vip::{Adapter, Completion, Lanes, Predictor, Registers, Side};

impl Port {
    /// Shows this port's traffic to the predictor of `registers`. With `front_door`, a manager
    /// also carries their reads and writes.
    pub fn carry_registers(&self, registers: &Registers, front_door: bool) -> Result<()> {
        let (shape, unit) = (self.shape(), registers.map().address_unit());
        let bus = BusShape {
            bytes: shape.bus_bytes.min(8),
            strobes: shape.strobes,
            address_width: shape.last_address().count_ones().saturating_sub(unit.ilog2()),
        };
        let (predictor, bus_bytes) = (registers.predictor().clone(), shape.bus_bytes);
        self.observe(Feed { predictor, bus_bytes, word_bytes: bus.bytes, writes: Vec::new() });
        if front_door && self.side() == Side::Source {
            registers.attach(Door { port: self.clone(), bus })
        } else {
            registers.watch(bus)
        }
    }
}

struct Door {
    port: Port,
    bus: BusShape,
}

impl Adapter for Door {
    fn shape(&self) -> BusShape {
        self.bus
    }

    fn launch(&self, BusOperation { write, address, data, strobes }: BusOperation) {
        let burst = Burst::incr(address, self.bus.bytes.ilog2() as u8, 1);
        let mut operation = Operation::read(burst);
        if write {
            let shape = self.port.shape();
            // The word repeats across a wider bus.
            operation = Operation::write(burst, &[data]);
            if shape.strobes {
                operation.strobes = smallvec![Lanes::from(strobes) << (address % shape.bus_bytes)];
            }
        }
        self.port.post(operation).unwrap_or_else(|error| self.port.run().abort(error));
    }
}

/// Cuts transactions into words for the predictor.
struct Feed {
    predictor: Predictor,
    bus_bytes: u64,
    word_bytes: u64,
    /// The words of writes that await their response, each with its tag.
    writes: Vec<(usize, BusOperation)>,
}

impl Feed {
    /// The first lane of each word that beat `number` may use.
    fn words(&self, burst: Burst, number: u16) -> impl Iterator<Item = u64> + use<> {
        let (lanes, mask) = (burst.lanes(burst.beat_address(number), self.bus_bytes), self.mask());
        (0..self.bus_bytes)
            .step_by(self.word_bytes as usize)
            .filter(move |lane| (lanes >> lane) as u8 & mask != 0)
    }

    fn mask(&self) -> u8 {
        bits::mask(self.word_bytes as u32) as u8
    }
}

impl Observer for Feed {
    fn begin(&mut self, _: usize, request: &Request) {
        for number in 0..request.burst.beats {
            let address = request.burst.beat_address(number) & !(self.bus_bytes - 1);
            for lane in self.words(request.burst, number) {
                self.predictor.started(request.write, address + lane);
            }
        }
    }

    fn beat(&mut self, tag: usize, request: &Request, beat: &Beat<'_>) {
        for lane in self.words(request.burst, beat.number) {
            let operation = BusOperation {
                write: request.write,
                address: beat.address + lane,
                data: beat.data[lane as usize / 8],
                strobes: (beat.lanes >> lane) as u8 & self.mask(),
            };
            if request.write {
                self.writes.push((tag, operation));
            } else {
                self.predictor.completed(Completion { operation, error: beat.response.is_error() });
            }
        }
    }

    fn end(&mut self, tag: usize, _: &Request, response: Response) {
        for (_, operation) in self.writes.extract_if(.., |write| write.0 == tag) {
            self.predictor.completed(Completion { operation, error: response.is_error() });
        }
    }

    fn reset(&mut self) {
        self.writes.clear();
    }
}
