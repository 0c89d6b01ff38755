//! The adapter and the monitor that put registers on any described bus.

use std::collections::VecDeque;

use super::{Adapter, Completion, Predictor, Registers};
use crate::base::{Context, Error, Number, Result, bits};
use crate::ral::{AdapterConfig, BusOperation, BusShape};
use crate::vip::{ChannelId, Component, Cx, Env, Field, Layout, Sequencer, Side};

/// A channel that carries requests, and where it has each part of one.
#[derive(Clone, Copy)]
struct Requests {
    channel: ChannelId,
    address: Field,
    direction: Option<Field>,
    data: Option<Field>,
    strobes: Option<Field>,
}

/// Where the answer to a request is.
#[derive(Clone, Copy)]
struct Answers {
    /// `None` if it is part of the request's own transfer.
    channel: Option<ChannelId>,
    data: Option<Field>,
    error: Option<Field>,
}

/// How the operations in one direction travel.
#[derive(Clone, Copy)]
struct Route {
    requests: Requests,
    answers: Answers,
    /// The value of the direction field.
    code: u64,
}

/// The routes of reads and of writes, and the shape of the words on them.
#[derive(Clone, Copy)]
struct Routes {
    by_direction: [Route; 2],
    shape: BusShape,
    address_unit: u64,
}

fn find(layout: &Layout, name: &Option<String>, key: &str) -> Result<Option<Field>> {
    name.as_ref().map(|name| layout.field(name)).transpose().key(key)
}

impl Routes {
    fn new(env: &Env, config: &AdapterConfig, address_unit: u64) -> Result<Self> {
        let channel =
            |name: &Option<String>, key| name.as_ref().map(|n| env.channel(n).key(key)).transpose();
        let writes = env.channel(&config.request).key("request")?;
        let reads = channel(&config.read_request, "read_request")?.unwrap_or(writes);
        let response = channel(&config.response, "response")?;
        let code = |number: &Option<Number>, default| {
            number.as_ref().map_or(Ok(default), |n| n.value(&[]))
        };

        let layout = env[writes].layout();
        let data = layout.field(&config.write_data).key("write_data")?;
        let write_requests = Requests {
            channel: writes,
            address: layout.field(&config.address).key("address")?,
            direction: find(layout, &config.direction, "direction")?,
            data: Some(data),
            strobes: find(layout, &config.strobes, "strobes")?,
        };
        let read_requests = if reads == writes {
            if write_requests.direction.or(write_requests.strobes).is_none() {
                return Err(Error::input("nothing tells a read from a write").help(
                    "name the `direction` field, the `strobes`, or a `read_request` channel",
                ));
            }
            write_requests
        } else {
            let name = config.read_address.as_ref().unwrap_or(&config.address);
            let address = env[reads].layout().field(name).key("read_address")?;
            Requests { channel: reads, address, direction: None, data: None, strobes: None }
        };

        let layout = env[response.unwrap_or(reads)].layout();
        let read_answers = Answers {
            channel: response,
            data: Some(layout.field(&config.read_data).key("read_data")?),
            error: find(layout, &config.error, "error")?,
        };
        let write_answers = match response {
            Some(_) if !config.posted_writes => Answers { data: None, ..read_answers },
            None if reads == writes => Answers { data: None, ..read_answers },
            _ => Answers { channel: None, data: None, error: None },
        };
        let bytes = u64::from(data.width().div_ceil(8).next_power_of_two());
        if write_requests.strobes.is_some_and(|strobes| u64::from(strobes.width()) != bytes) {
            return Err(
                Error::input(format!("the data needs {bytes} strobes, one a byte")).key("strobes")
            );
        }
        let read_code = code(&config.read_value, 0).key("read_value")?;
        let write_code = code(&config.write_value, 1).key("write_value")?;
        let largest = write_requests.direction.map_or(1, |field| bits::mask(field.width()));
        if read_code == write_code || read_code.max(write_code) > largest {
            return Err(Error::input(
                "`read_value` and `write_value` must differ, and fit `direction`",
            ));
        }
        Ok(Self {
            by_direction: [
                Route { requests: read_requests, answers: read_answers, code: read_code },
                Route { requests: write_requests, answers: write_answers, code: write_code },
            ],
            shape: BusShape {
                bytes,
                strobes: write_requests.strobes.is_some(),
                address_width: write_requests.address.width().min(read_requests.address.width()),
            },
            address_unit,
        })
    }

    /// The operation in `item`, if it is a request in this direction.
    fn decode(&self, write: bool, item: &[u64]) -> Option<BusOperation> {
        let Route { requests, code, .. } = self.by_direction[usize::from(write)];
        let all = bits::mask(self.shape.bytes as u32);
        let strobes = requests.strobes.map_or(all, |field| field.get(item));
        let shared = self.by_direction[0].requests.channel == self.by_direction[1].requests.channel;
        let matches = match requests.direction {
            Some(field) => field.get(item) == code,
            None => !shared || write == (strobes != 0),
        };
        matches.then(|| BusOperation {
            write,
            address: requests.address.get(item).wrapping_mul(self.address_unit)
                & !(self.shape.bytes - 1),
            data: requests.data.map_or(0, |field| field.get(item)),
            strobes: if write { strobes } else { all } as u8,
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
        let routes = Routes::new(env, config, self.map().address_unit())?;
        self.watch(routes.shape)?;
        let [reads, writes] = routes.by_direction.map(|route| route.requests.channel);
        if drive && env[writes].config().side == Side::Source {
            let for_writes = env.sequencer(writes)?;
            let for_reads =
                if reads == writes { for_writes.clone() } else { env.sequencer(reads)? };
            self.attach(Driver { routes, sequencers: [for_reads, for_writes] })?;
        }
        let response = routes.by_direction[0].answers.channel;
        let clocks: Vec<_> =
            [reads, writes].into_iter().chain(response).map(|id| env[id].clock()).collect();
        let (predictor, unanswered) = (self.predictor.clone(), VecDeque::new());
        env.add_component(&clocks, Monitor { routes, predictor, unanswered });
        Ok(())
    }
}
