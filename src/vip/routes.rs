//! Which channels and fields of a described bus carry reads and writes.

use super::{ChannelId, Env, Field, Layout};
use crate::base::{Context, Error, Number, Result, bits};
use crate::ral::{AdapterConfig, BusShape};

/// A channel that carries requests, and where it has each part of one.
#[derive(Clone, Copy)]
pub(super) struct Requests {
    pub channel: ChannelId,
    pub address: Field,
    pub direction: Option<Field>,
    pub data: Option<Field>,
    pub strobes: Option<Field>,
}

/// Where the answer to a request is.
#[derive(Clone, Copy)]
pub(super) struct Answers {
    /// `None` if it is part of the request's own transfer.
    pub channel: Option<ChannelId>,
    pub data: Option<Field>,
    pub error: Option<Field>,
}

/// How the operations in one direction travel.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub requests: Requests,
    pub answers: Answers,
    /// The value of the direction field.
    pub code: u64,
}

/// The routes of reads and of writes, and the shape of the words on them.
#[derive(Clone, Copy)]
pub(super) struct Routes {
    pub by_direction: [Route; 2],
    pub shape: BusShape,
    pub address_unit: u64,
}

fn find(layout: &Layout, name: &Option<String>, key: &str) -> Result<Option<Field>> {
    name.as_ref().map(|name| layout.field(name)).transpose().key(key)
}

impl Routes {
    pub fn new(env: &Env, config: &AdapterConfig, address_unit: u64) -> Result<Self> {
        let channel =
            |name: &Option<String>, key| name.as_ref().map(|n| env.channel(n).key(key)).transpose();
        let writes = env.channel(&config.request).key("request")?;
        let reads = channel(&config.read_request, "read_request")?.unwrap_or(writes);
        let response = channel(&config.response, "response")?;
        let code = |number: &Option<Number>, default| {
            number.as_ref().map_or(Ok(default), |n| n.value(&[]))
        };

        let layout = env[writes].layout();
        let data = find(layout, &config.write_data, "write_data")?;
        let write_requests = Requests {
            channel: writes,
            address: layout.field(&config.address).key("address")?,
            direction: find(layout, &config.direction, "direction")?,
            data,
            strobes: find(layout, &config.strobes, "strobes")?,
        };
        let read_requests = if reads == writes {
            if data.is_some() && write_requests.direction.or(write_requests.strobes).is_none() {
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
        let read_data = layout.field(&config.read_data).key("read_data")?;
        let read_answers = Answers {
            channel: response,
            data: Some(read_data),
            error: find(layout, &config.error, "error")?,
        };
        let write_answers = match response {
            Some(_) if !config.posted_writes => Answers { data: None, ..read_answers },
            None if reads == writes => Answers { data: None, ..read_answers },
            _ => Answers { channel: None, data: None, error: None },
        };
        let bytes = u64::from(data.unwrap_or(read_data).width().div_ceil(8).next_power_of_two());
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

    /// Whether `item`, seen on the request channel of this direction, goes in this direction.
    #[inline]
    pub fn is_request(&self, write: bool, item: &[u64]) -> bool {
        let Route { requests, code, .. } = &self.by_direction[usize::from(write)];
        let shared = self.by_direction[0].requests.channel == self.by_direction[1].requests.channel;
        match (requests.direction, requests.strobes) {
            (Some(direction), _) => direction.get(item) == *code,
            (None, Some(strobes)) if shared => {
                write == item[strobes.range()].iter().any(|&w| w != 0)
            }
            (None, _) => !shared || !write,
        }
    }

    /// The byte address of the bus word that a request in this direction names.
    #[inline]
    pub fn address(&self, write: bool, item: &[u64]) -> u64 {
        let address = self.by_direction[usize::from(write)].requests.address.get(item);
        address.wrapping_mul(self.address_unit) & !(self.shape.bytes - 1)
    }

    /// Every channel that is in use, once.
    pub fn channels(&self) -> Vec<ChannelId> {
        let [reads, writes] = &self.by_direction;
        let mut channels = vec![reads.requests.channel, writes.requests.channel];
        channels.dedup();
        channels.extend(reads.answers.channel);
        channels
    }
}
