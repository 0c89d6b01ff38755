//! Answers a design's reads and writes from the bench's memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{MemoryConfig, Port};
use crate::base::Draw;
use crate::vip::{ChannelId, Component, Cx, Env, Memory, Vector};

/// An answer that waits for its time.
struct Answer {
    channel: ChannelId,
    item: SmallVec<[u64; 8]>,
    tag: u64,
    due: u64,
}

pub(super) struct Responder {
    port: Port,
    config: MemoryConfig,
    memory: Rc<RefCell<Memory>>,
    delays: Option<Draw>,
    waiting: VecDeque<Answer>,
    /// For reads and writes: whether the bench drives fields of the request's own channel.
    replies: [bool; 2],
    cycle: u64,
}

impl Responder {
    pub fn new(
        env: &Env,
        name: &str,
        config: &MemoryConfig,
        port: Port,
        memory: Rc<RefCell<Memory>>,
    ) -> Self {
        let replies = port.routes.by_direction.map(|route| {
            let mut fields = env[route.requests.channel].config().fields.iter();
            fields.any(|f| f.pin.is_some() && (f.vector == Vector::Reply || f.tristate.is_some()))
        });
        let (delays, waiting) = (env.run().choices().pace(name), VecDeque::new());
        Self { port, config: config.clone(), memory, delays, waiting, replies, cycle: 0 }
    }

    /// The answer to `request`, from what the memory holds now, to be sent on `channel`.
    fn prepare(&mut self, cx: &Cx, write: bool, request: &[u64], channel: ChannelId) -> Answer {
        let route = self.port.routes.by_direction[usize::from(write)];
        let own = channel == route.requests.channel;
        let mut item = SmallVec::from_slice(if own { request } else { cx[channel].template() });
        let address = self.port.routes.address(write, request);
        let tags = self.port.tags.filter(|_| !own);
        let tag = tags.map_or(0, |tags| tags[usize::from(write)].get(request));
        if route.answers.channel.unwrap_or(route.requests.channel) == channel {
            let failed = self.config.is_error(address);
            route.answers.error.inspect(|error| error.put(&mut item, failed.into()));
            tags.inspect(|tags| tags[2].put(&mut item, tag));
            if let Some(data) = route.answers.data {
                self.memory.borrow().read_lanes(address, &mut item[data.range()]);
            }
        }
        // Answers that carry tags wait for different times, so that they overtake each other.
        let [low, high] = self.config.latency.unwrap_or([0, if tags.is_some() { 8 } else { 0 }]);
        let delay =
            self.delays.as_mut().map_or(low.into(), |draw| draw.range(low.into(), high.into()));
        let fixed = own && cx[channel].config().latency > 0;
        Answer { channel, item, tag, due: self.cycle + if fixed { 0 } else { delay } }
    }

    fn serve(&mut self, cx: &Cx, write: bool) {
        let routes = self.port.routes;
        let route = routes.by_direction[usize::from(write)];
        let (id, channel) = (route.requests.channel, &cx[route.requests.channel]);
        let ours = |item: &&[u64]| routes.is_request(write, item);
        let prompt = channel.config().latency == 0;
        let to_reply = if prompt { channel.new_offer() } else { channel.accepted() };
        if let Some(request) = to_reply.filter(ours).filter(|_| self.replies[usize::from(write)]) {
            let answer = self.prepare(cx, write, request, id);
            self.waiting.push_back(answer);
        }
        let Some(request) = channel.accepted().filter(ours) else { return };
        let address = routes.address(write, request);
        if let Some(data) = route.requests.data.filter(|_| write && !self.config.is_error(address))
        {
            let lanes = self.port.lanes(write, request);
            self.memory.borrow_mut().write_lanes(address, &request[data.range()], lanes);
        }
        if let Some(response) = route.answers.channel {
            let answer = self.prepare(cx, write, request, response);
            self.waiting.push_back(answer);
        }
    }
}

impl Component for Responder {
    fn start(&mut self, cx: &mut Cx) {
        let [reads, writes] = self.port.routes.by_direction;
        let requests = writes.requests;
        let by_strobes = requests.strobes.map(|strobes| (strobes, 0));
        let read = requests.direction.map(|direction| (direction, reads.code)).or(by_strobes);
        if let Some((data, (when, value))) = requests.data.zip(read) {
            cx[requests.channel].leave_unused(data, when, value);
        }
    }

    fn step(&mut self, cx: &mut Cx) {
        self.cycle += 1;
        self.serve(cx, false);
        self.serve(cx, true);
        // An operation code that is neither a read nor a write still gets a reply.
        let id = self.port.routes.by_direction[1].requests.channel;
        let prompt = cx[id].config().latency == 0;
        let other =
            |item: &&[u64]| [false, true].iter().all(|&w| !self.port.routes.is_request(w, item));
        let request = if prompt { cx[id].new_offer() } else { cx[id].accepted() };
        if let Some(request) = request.filter(other).filter(|_| self.replies[1]) {
            let item = SmallVec::from_slice(request);
            self.waiting.push_back(Answer { channel: id, item, tag: 0, due: self.cycle });
        }

        let mut position = 0;
        while let Some(answer) = self.waiting.get(position) {
            let mut earlier = self.waiting.range(..position);
            if answer.due > self.cycle
                || earlier.any(|other| (other.channel, other.tag) == (answer.channel, answer.tag))
            {
                position += 1;
                continue;
            }
            cx[answer.channel].send().copy_from_slice(&answer.item);
            self.waiting.remove(position);
        }
        if !self.waiting.is_empty() {
            cx.progress();
        }
    }

    fn reset(&mut self, _: &mut Cx) {
        self.waiting.clear();
    }
}
