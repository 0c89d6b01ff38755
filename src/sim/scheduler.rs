//! Runs `async` sequences on one thread, always in the order in which they were spawned.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use futures_lite::future::{BoxedLocal, or};

use super::ClockId;
use crate::base::Time;

/// The clock of simulated time, and the tasks that wait on it.
pub struct Scheduler {
    now: Cell<Time>,
    edges: [Cell<u64>; ClockId::LIMIT],
    /// Tasks that wait for a count of edges.
    edge_waiters: RefCell<Vec<(ClockId, u64, Waker)>>,
    /// Tasks that wait for a time, in the order in which they asked.
    timers: RefCell<BTreeMap<(Time, u64), Waker>>,
    timers_made: Cell<u64>,
    alarm: Cell<Time>,
    tasks: RefCell<Vec<Running>>,
    spawned: RefCell<Vec<Running>>,
    any_woken: Arc<AtomicBool>,
}

struct Running {
    future: BoxedLocal<()>,
    flag: Arc<Flag>,
    waker: Waker,
}

/// `Waker` must be thread-safe, which is the only reason for the atomics.
struct Flag {
    woken: AtomicBool,
    any_woken: Arc<AtomicBool>,
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.woken.store(true, Relaxed);
        self.any_woken.store(true, Relaxed);
    }
}

impl Scheduler {
    pub(crate) fn new() -> Self {
        Self {
            now: Cell::default(),
            edges: [const { Cell::new(0) }; ClockId::LIMIT],
            edge_waiters: RefCell::default(),
            timers: RefCell::default(),
            timers_made: Cell::new(0),
            alarm: Cell::new(Time::NEVER),
            tasks: RefCell::default(),
            spawned: RefCell::default(),
            any_woken: Arc::default(),
        }
    }

    /// The simulated time.
    #[inline]
    pub fn now(&self) -> Time {
        self.now.get()
    }

    /// How many rising edges `clock` has made, counting one that is being sampled.
    #[inline]
    pub fn edges(&self, clock: ClockId) -> u64 {
        self.edges[clock.0 % ClockId::LIMIT].get()
    }

    /// How many rising edges the first clock has made.
    #[inline]
    pub fn cycle(&self) -> u64 {
        self.edges[0].get()
    }

    /// Waits for the next rising edge of `clock`. Pins then read as the design's flip-flops see
    /// them at that edge, and what the task sets is driven on the falling edge that follows.
    #[inline]
    pub fn edge(&self, clock: ClockId) -> impl Future<Output = ()> {
        self.cycles(clock, 1)
    }

    /// Waits for `count` rising edges of `clock`; see [`Scheduler::edge`].
    #[inline]
    pub fn cycles(&self, clock: ClockId, count: u64) -> impl Future<Output = ()> {
        let target = self.edges(clock).saturating_add(count);
        let mut registered = false;
        poll_fn(move |cx| {
            if self.edges(clock) >= target {
                return Poll::Ready(());
            }
            if !std::mem::replace(&mut registered, true) {
                self.edge_waiters.borrow_mut().push((clock, target, cx.waker().clone()));
            }
            Poll::Pending
        })
    }

    /// Waits for a span of simulated time. What the task then sets is driven at once, before any
    /// clock rises at that instant.
    pub async fn sleep(&self, span: Time) {
        let key = (self.now() + span, self.timers_made.replace(self.timers_made.get() + 1));
        let _cancel = Timer { scheduler: self, key };
        poll_fn(|cx| {
            if self.now() >= key.0 {
                return Poll::Ready(());
            }
            self.timers.borrow_mut().insert(key, cx.waker().clone());
            self.alarm.set(self.alarm.get().min(key.0));
            Poll::Pending
        })
        .await;
    }

    /// The result of `future`, or `None` if it takes longer than `limit`.
    pub async fn timeout<T>(&self, limit: Time, future: impl Future<Output = T>) -> Option<T> {
        or(async { Some(future.await) }, async {
            self.sleep(limit).await;
            None
        })
        .await
    }

    pub(crate) fn start(&self, future: BoxedLocal<()>) {
        let flag = Arc::new(Flag { woken: false.into(), any_woken: self.any_woken.clone() });
        let waker = Waker::from(flag.clone());
        waker.wake_by_ref();
        self.spawned.borrow_mut().push(Running { future, flag, waker });
    }

    /// The time of the first timer.
    #[inline]
    pub(crate) fn alarm(&self) -> Time {
        self.alarm.get()
    }

    /// Whether time alone will wake some task.
    pub(crate) fn has_sleepers(&self) -> bool {
        !self.timers.borrow().is_empty() || !self.edge_waiters.borrow().is_empty()
    }

    #[inline]
    pub(crate) fn set_time(&self, now: Time) {
        self.now.set(now);
    }

    pub(crate) fn wake_timers(&self) {
        let mut timers = self.timers.borrow_mut();
        while let Some(timer) = timers.first_entry().filter(|timer| timer.key().0 <= self.now()) {
            timer.remove().wake();
        }
        self.alarm.set(timers.first_key_value().map_or(Time::NEVER, |(key, _)| key.0));
    }

    /// Counts an edge of each clock in the set, and wakes the tasks that waited for it.
    #[inline(always)]
    pub(crate) fn count_edges(&self, mut rising: u64) {
        while rising != 0 {
            let edges = &self.edges[rising.trailing_zeros() as usize % ClockId::LIMIT];
            edges.set(edges.get() + 1);
            rising &= rising - 1;
        }
        if !self.edge_waiters.borrow().is_empty() {
            self.wake_edge_waiters();
        }
    }

    fn wake_edge_waiters(&self) {
        let mut waiters = self.edge_waiters.borrow_mut();
        let mut index = 0;
        while let Some(&(clock, target, _)) = waiters.get(index) {
            if self.edges(clock) >= target {
                waiters.swap_remove(index).2.wake();
            } else {
                index += 1;
            }
        }
    }

    /// Polls woken tasks until none is left. Returns whether there were any.
    #[inline]
    pub(crate) fn poll(&self) -> bool {
        let any = self.any_woken.load(Relaxed);
        while self.any_woken.load(Relaxed) {
            self.any_woken.store(false, Relaxed);
            self.poll_woken();
        }
        any
    }

    #[inline(never)]
    fn poll_woken(&self) {
        let mut tasks = self.tasks.borrow_mut();
        if !self.spawned.borrow().is_empty() {
            tasks.append(&mut self.spawned.borrow_mut());
        }
        tasks.retain_mut(|task| {
            if !task.flag.woken.load(Relaxed) {
                return true;
            }
            task.flag.woken.store(false, Relaxed);
            task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending()
        });
    }

    /// Drops every task. They hold the run that holds them, so nothing else would.
    pub(crate) fn shut_down(&self) {
        drop((self.tasks.take(), self.spawned.take()));
    }
}

/// Withdraws a timer when its future is dropped, so that timeouts do not pile up.
struct Timer<'a> {
    scheduler: &'a Scheduler,
    key: (Time, u64),
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.scheduler.timers.borrow_mut().remove(&self.key);
    }
}

/// Lets tasks wait for a condition that a component or another task brings about. Clones share
/// the waiters.
#[derive(Clone, Default)]
pub struct Notify(Rc<RefCell<Vec<Waker>>>);

impl Notify {
    /// Makes every waiting task test its condition again, in this cycle.
    #[inline]
    pub fn notify(&self) {
        let mut waiters = self.0.borrow_mut();
        while let Some(waiter) = waiters.pop() {
            waiter.wake();
        }
    }

    /// Waits until `condition` gives a value. It is tested now and after each [`Notify::notify`].
    pub async fn until<T>(&self, mut condition: impl FnMut() -> Option<T>) -> T {
        poll_fn(|cx| {
            condition().map(Poll::Ready).unwrap_or_else(|| {
                let mut waiters = self.0.borrow_mut();
                if !waiters.iter().any(|waiter| waiter.will_wake(cx.waker())) {
                    waiters.push(cx.waker().clone());
                }
                Poll::Pending
            })
        })
        .await
    }
}
