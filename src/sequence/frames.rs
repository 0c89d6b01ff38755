//! The API sequence that sends a frame on an AXI4-Stream.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use crate::amba::{AxiStream, Sideband};
use crate::sim::Notify;
use crate::vip::{Component, Cx, Env};

/// Sends the frames of any number of sequences on one stream, whole and in the order given. It
/// knows nothing of what they hold. Clones share the queue.
#[derive(Clone)]
pub struct FrameSequencer {
    queue: Rc<RefCell<Queue>>,
    ended: Notify,
}

struct Queue {
    stream: AxiStream,
    waiting: VecDeque<Vec<u8>>,
    spare: Vec<Vec<u8>>,
    /// Whether a frame is on the channel.
    sending: bool,
    /// How many frames the design has taken, or a reset has cut off.
    done: u64,
    ended: Notify,
}

impl FrameSequencer {
    /// Makes the sequencer of a stream whose source is the bench. Nothing else may send on it.
    pub fn new(env: &mut Env, stream: AxiStream) -> Self {
        let (waiting, spare, ended): (_, _, Notify) = Default::default();
        let queue = Queue { stream, waiting, spare, sending: false, done: 0, ended: ended.clone() };
        let queue = Rc::new(RefCell::new(queue));
        env.add_component(&[env[stream.channel()].clock()], queue.clone());
        Self { queue, ended }
    }

    /// Sends a frame, and waits until the design has taken its last beat or a reset has cut it off.
    /// A frame that is sent in that same cycle follows with no gap.
    pub async fn send(&self, frame: &[u8]) {
        self.send_with(|bytes| bytes.extend_from_slice(frame)).await;
    }

    /// As [`FrameSequencer::send`], for the frame that `build` writes into an empty buffer.
    pub async fn send_with(&self, build: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = self.queue.borrow_mut().spare.pop().unwrap_or_default();
        bytes.clear();
        build(&mut bytes);
        self.queue.borrow_mut().waiting.push_back(bytes);
        self.sent().await;
    }

    /// Waits for the end of every frame given so far.
    pub async fn sent(&self) {
        let given = self.queue.borrow().given();
        self.ended.until(|| (self.queue.borrow().done >= given).then_some(())).await;
    }
}

impl Queue {
    fn given(&self) -> u64 {
        self.done + u64::from(self.sending) + self.waiting.len() as u64
    }

    #[inline(never)]
    fn start_frame(&mut self, cx: &mut Cx) {
        let Some(bytes) = self.waiting.pop_front() else { return };
        self.stream.send(cx, &bytes, Sideband::default());
        self.spare.push(bytes);
        self.sending = true;
    }

    #[inline(never)]
    fn end_frame(&mut self) {
        self.done += u64::from(std::mem::take(&mut self.sending));
        self.ended.notify();
    }
}

impl Component for Queue {
    #[inline]
    fn step(&mut self, cx: &mut Cx) {
        if self.sending && self.stream.queued(cx) == 0 {
            self.end_frame();
            self.feed(cx);
        }
    }

    #[inline]
    fn feed(&mut self, cx: &mut Cx) {
        if !self.sending && !self.waiting.is_empty() {
            self.start_frame(cx);
        }
    }

    fn reset(&mut self, cx: &mut Cx) {
        self.end_frame();
        self.feed(cx);
    }

    fn is_busy(&self) -> bool {
        self.given() > self.done
    }
}
