//! Checks that a design on a described bus behaves as a memory.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{MemoryConfig, Port};
use crate::vip::traffic::Tags;
use crate::vip::{Access, Component, Cx, Env, Lanes, Memory, MemoryScoreboard, Rule, Side};

/// A request that has had no answer.
struct Request {
    write: bool,
    address: u64,
    lanes: Lanes,
    data: SmallVec<[u64; 2]>,
    tag: u64,
    /// `None` until it has begun in the model.
    access: Option<Access>,
}

struct Watched {
    port: Port,
    tags: Tags,
    open: VecDeque<Request>,
    /// Whether a request is known only once it is taken, as it is with data on an inout.
    known_late: bool,
}

pub(super) struct MemoryCheck {
    ports: Vec<Watched>,
    model: Model,
    response: Rule,
    empty: Rule,
}

struct Model {
    board: MemoryScoreboard,
    config: MemoryConfig,
    /// With one channel of requests and answers in order, each request sees exactly those before
    /// it. Otherwise those that overlap in time may take effect in either order.
    in_order: bool,
    /// The model's time, which in order is only a count of events.
    now: u64,
    compared: u64,
    data: Rule,
    error: Rule,
}

impl MemoryCheck {
    pub fn new(
        env: &Env,
        name: &str,
        config: &MemoryConfig,
        ports: impl Iterator<Item = (Port, Tags)>,
        contents: Memory,
    ) -> Self {
        let watch = |(port, tags): (Port, Tags)| {
            let writes = env[port.routes.by_direction[1].requests.channel].config();
            let known_late = writes.side != Side::Source
                && writes.fields.iter().any(|field| field.tristate.is_some());
            Watched { port, tags, open: VecDeque::new(), known_late }
        };
        let ports: Vec<Watched> = ports.map(watch).collect();
        let channels = ports.iter().flat_map(|watched| watched.port.routes.channels());
        let pins: Vec<String> = channels.flat_map(|id| env[id].pins()).cloned().collect();
        let rule = |rule: &str| env.run().rule(format!("{name}.{rule}"), &pins);
        let in_order = matches!(&ports[..], [Watched { port, .. }] if port.tags.is_none()
            && port.routes.by_direction[0].requests.channel == port.routes.by_direction[1].requests.channel);
        let mut board = MemoryScoreboard::default();
        *board.contents() = contents;
        let (config, data, error) = (config.clone(), rule("DATA"), rule("ERROR"));
        let model = Model { board, config, in_order, now: 0, compared: 0, data, error };
        Self { ports, model, response: rule("RESPONSE"), empty: rule("EMPTY") }
    }
}

impl Model {
    fn tick(&mut self, cx: &Cx) -> u64 {
        self.now = if self.in_order { self.now + 1 } else { cx.now().as_ps() };
        self.now
    }

    fn begin(&mut self, cx: &Cx, port: (usize, &Port), request: &Request) -> Access {
        let (now, address) = (self.tick(cx), request.address);
        let bytes = address..=address + (port.1.routes.shape.bytes - 1);
        if !request.write {
            return self.board.begin_read(now, bytes);
        }
        let access = self.board.begin_write(now, bytes, request.tag << 16 | port.0 as u64);
        if !self.config.is_error(address) {
            self.board.write(access, address, &request.data, request.lanes);
        }
        access
    }

    /// Ends a request. A posted write has no `answer`.
    fn end(&mut self, cx: &Cx, port: (usize, &Port), request: &Request, answer: Option<&[u64]>) {
        let access = request.access.unwrap_or_else(|| self.begin(cx, port, request));
        let Request { write, address, lanes, .. } = *request;
        let answers = port.1.routes.by_direction[usize::from(write)].answers;
        let (expected, kind) =
            (self.config.is_error(address), if write { "write" } else { "read" });
        if let Some(failed) = answers.error.zip(answer).map(|(error, item)| error.get(item) != 0) {
            let word = |error| if error { "an error" } else { "no error" };
            self.error.check(failed == expected, || {
                format!(
                    "the {kind} of {address:#x}: expected {}, actual {}",
                    word(expected),
                    word(failed)
                )
            });
        }
        if write {
            let now = self.tick(cx);
            return self.board.end_write(now, access, true);
        }
        if let Some((data, item)) = answers.data.zip(answer).filter(|_| !expected) {
            match self.board.read(
                access,
                address,
                &item[data.range()],
                lanes & data_lanes(data.width()),
            ) {
                Ok(compared) => {
                    self.compared += u64::from(compared);
                    cx.count_checks(compared.into());
                }
                Err(byte) => self
                    .data
                    .fail(format!("the read of {address:#x} gave {:#x}: {byte}", data.bits(item))),
            }
        }
        self.board.end_read(access);
    }
}

/// The lanes that hold some of `width` bits.
fn data_lanes(width: u32) -> Lanes {
    Lanes::MAX >> Lanes::BITS.saturating_sub(width.div_ceil(8))
}

impl Watched {
    fn take_requests(&mut self, cx: &Cx, index: usize, model: &mut Model) {
        let routes = &self.port.routes;
        for (write, route) in [false, true].into_iter().zip(&routes.by_direction) {
            let channel = &cx[route.requests.channel];
            let item = if self.known_late { channel.accepted() } else { channel.new_offer() };
            let Some(item) = item.filter(|item| routes.is_request(write, item)) else { continue };
            let data = route.requests.data.filter(|_| write).map_or(&[][..], |f| &item[f.range()]);
            let tags = self.port.tags.filter(|_| route.answers.channel.is_some());
            let mut request = Request {
                write,
                address: routes.address(write, item),
                lanes: self.port.lanes(write, item),
                data: SmallVec::from_slice(data),
                tag: tags.map_or(0, |tags| tags[usize::from(write)].get(item)),
                access: None,
            };
            request.access =
                (!model.in_order).then(|| model.begin(cx, (index, &self.port), &request));
            self.open.push_back(request);
        }
    }

    /// Ends the first open request that `wanted` accepts, if there is one.
    fn answer(
        &mut self,
        cx: &Cx,
        index: usize,
        model: &mut Model,
        item: &[u64],
        wanted: impl Fn(&Request) -> bool,
    ) -> bool {
        let request = self.open.iter().position(wanted).and_then(|at| self.open.remove(at));
        request.inspect(|request| model.end(cx, (index, &self.port), request, Some(item))).is_some()
    }

    fn take_answers(&mut self, cx: &Cx, index: usize, model: &mut Model, response: &Rule) {
        let Port { routes, tags } = self.port;
        let responded = routes.by_direction.map(|route| route.answers.channel.is_some());
        // In order, a posted write takes effect once all before it have been answered.
        let deferred = model.in_order && responded == [true, false];
        let end_posted = |this: &mut Self, model: &mut Model| {
            while let Some(write) = this.open.front().filter(|request| deferred && request.write) {
                model.end(cx, (index, &this.port), write, None);
                this.open.pop_front();
            }
        };
        end_posted(self, model);
        for (write, route) in [false, true].into_iter().zip(&routes.by_direction) {
            let item =
                cx[route.requests.channel].transfer().filter(|i| routes.is_request(write, i));
            if let Some(item) = item.filter(|_| route.answers.channel.is_none() && !deferred) {
                self.answer(cx, index, model, item, |request| request.write == write);
            }
        }
        let Some(channel) = routes.by_direction[0].answers.channel.map(|id| &cx[id]) else {
            return;
        };
        if let Some(item) = channel.transfer() {
            let tag = tags.map_or(0, |tags| tags[2].get(item));
            let wanted = |r: &Request| responded[usize::from(r.write)] && r.tag == tag;
            response.check(self.answer(cx, index, model, item, wanted), || {
                format!(
                    "a response came with no request waiting: {}",
                    channel.layout().describe(item)
                )
            });
            self.tags.borrow_mut().remove(&tag);
            end_posted(self, model);
        }
    }
}

impl Component for MemoryCheck {
    fn step(&mut self, cx: &mut Cx) {
        for (index, port) in self.ports.iter_mut().enumerate() {
            port.take_requests(cx, index, &mut self.model);
        }
        for (index, port) in self.ports.iter_mut().enumerate() {
            port.take_answers(cx, index, &mut self.model, &self.response);
        }
    }

    fn reset(&mut self, cx: &mut Cx) {
        let model = &mut self.model;
        for (index, Watched { port, open, .. }) in self.ports.iter_mut().enumerate() {
            for request in open.drain(..) {
                let access =
                    request.access.unwrap_or_else(|| model.begin(cx, (index, port), &request));
                match (request.write, model.tick(cx)) {
                    (true, now) => model.board.end_write(now, access, false),
                    (false, _) => model.board.end_read(access),
                }
            }
        }
        if !model.config.survives_reset {
            model.board.forget();
        }
    }

    fn is_busy(&self) -> bool {
        self.ports.iter().any(|port| !port.open.is_empty())
    }

    fn finish(&mut self, cx: &mut Cx) {
        if let Some(Request { write, address, .. }) = self.ports.iter().find_map(|p| p.open.front())
        {
            let kind = if *write { "write" } else { "read" };
            self.response.fail(format!("the {kind} of {address:#x} was never answered"));
        }
        let idle = self.model.compared == 0 && cx.has_random_traffic();
        self.empty.check(!idle, || "no read found a byte whose value was known".into());
    }
}
