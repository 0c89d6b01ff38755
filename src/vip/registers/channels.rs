//! The adapter and the monitor that put registers on any described bus.

use std::collections::VecDeque;

use super::{Adapter, Completion, Predictor, Registers};
use crate::base::{Error, Result, bits};
use crate::ral::{AdapterConfig, BusOperation, BusShape};
use crate::vip::routes::{Answers, Route, Routes};
use crate::vip::{Component, Cx, Env, Sequencer, Side};

impl Routes {
    /// The operation in `item`, if it is a request in this direction.
    fn decode(&self, write: bool, item: &[u64]) -> Option<BusOperation> {
        let requests = self.by_direction[usize::from(write)].requests;
        let all = bits::mask(self.shape.bytes as u32);
        self.is_request(write, item).then(|| BusOperation {
            write,
            address: self.address(write, item),
            data: requests.data.map_or(0, |field| field.get(item)),
            strobes: requests.strobes.filter(|_| write).map_or(all, |field| field.get(item)) as u8,
        })
    }
}

struct Driver {
    routes: Routes,
    sequencers: [Sequencer; 2],
}

impl Adapter for Driver {
    fn shape(&self) -> BusShape {
        self.routes.shape
    }

    fn launch(&self, operation: BusOperation) {
        let Route { requests, code, .. } = self.routes.by_direction[usize::from(operation.write)];
        let sequencer = &self.sequencers[usize::from(operation.write)];
        let strobes = match (operation.write, requests.direction) {
            (false, None) => 0,
            _ => operation.strobes.into(),
        };
        let mut item = sequencer.item();
        for (field, value) in [
            (Some(requests.address), operation.address / self.routes.address_unit),
            (requests.direction, code),
            (requests.data, operation.data),
            (requests.strobes, strobes),
        ] {
            field.inspect(|field| field.put(item.words_mut(), value));
        }
        sequencer.queue(item);
    }
}

struct Monitor {
    routes: Routes,
    predictor: Predictor,
    /// The requests that await a response, oldest first.
    unanswered: VecDeque<BusOperation>,
}

impl Monitor {
    fn complete(&self, mut operation: BusOperation, item: &[u64]) {
        let Answers { data, error, .. } =
            self.routes.by_direction[usize::from(operation.write)].answers;
        operation.data = data.map_or(operation.data, |field| field.get(item));
        let error = error.is_some_and(|field| field.get(item) != 0);
        self.predictor.completed(Completion { operation, error });
    }
}

impl Component for Monitor {
    fn step(&mut self, cx: &mut Cx) {
        for (write, route) in [false, true].into_iter().zip(self.routes.by_direction) {
            let requests = &cx[route.requests.channel];
            let decode = |item| self.routes.decode(write, item);
            // Operations that all end on one channel end in order, and cannot race.
            if let Some(operation) = requests.accepted().and_then(decode) {
                let [reads, writes] =
                    self.routes.by_direction.map(|r| (r.requests.channel, r.answers.channel));
                if reads != writes {
                    self.predictor.started(write, operation.address);
                }
            }
        }
        for (write, route) in [false, true].into_iter().zip(self.routes.by_direction) {
            let Some(item) = cx[route.requests.channel].transfer() else { continue };
            match (self.routes.decode(write, item), route.answers.channel) {
                (Some(operation), Some(_)) => self.unanswered.push_back(operation),
                (Some(operation), None) => self.complete(operation, item),
                (None, _) => {}
            }
        }
        let Some(responses) = self.routes.by_direction[0].answers.channel else { return };
        if let Some(item) = cx[responses].transfer() {
            match self.unanswered.pop_front() {
                Some(operation) => self.complete(operation, item),
                None => self.predictor.0.response.fail("a response came with no request waiting"),
            }
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.unanswered.clear();
    }

    fn is_busy(&self) -> bool {
        !self.unanswered.is_empty()
    }
}

impl Registers {
    /// Puts the registers on the channels that `config` names. The bench watches them, and drives
    /// them too if told to `drive` and it is the source of the requests.
    pub fn attach_channels(
        &self,
        env: &mut Env,
        config: &AdapterConfig,
        drive: bool,
    ) -> Result<()> {
        if config.write_data.is_none() {
            return Err(Error::input(
                "registers need `write_data`, the field with the data to write",
            ));
        }
        let routes = Routes::new(env, config, self.map().address_unit())?;
        self.watch(routes.shape)?;
        let [reads, writes] = routes.by_direction.map(|route| route.requests.channel);
        if drive && env[writes].config().side == Side::Source {
            let for_writes = env.sequencer(writes)?;
            let for_reads =
                if reads == writes { for_writes.clone() } else { env.sequencer(reads)? };
            self.attach(Driver { routes, sequencers: [for_reads, for_writes] })?;
        }
        let clocks: Vec<_> = routes.channels().into_iter().map(|id| env[id].clock()).collect();
        let (predictor, unanswered) = (self.predictor.clone(), VecDeque::new());
        env.add_component(&clocks, Monitor { routes, predictor, unanswered });
        Ok(())
    }
}
