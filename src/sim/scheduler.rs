//! Simulated time, and the ways in which `async` sequences wait for it and for each other.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures_lite::future::{BoxedLocal, or};

use super::ClockId;
use super::tasks::Tasks;
use crate::base::Time;

/// The clock of simulated time, and the tasks that wait on it.
pub struct Scheduler {
    now: Cell<Time>,
    edges: [EdgeCount; ClockId::LIMIT],
    /// Tasks that wait for a time, in the order in which they asked.
    timers: RefCell<BTreeMap<(Time, u64), Waker>>,
    timers_made: Cell<u64>,
    alarm: Cell<Time>,
    /// The wakers that the last edges used. Tasks that wait again at once need no clone of theirs.
    spare_wakers: RefCell<Vec<Waker>>,
    tasks: Tasks,
}

/// The rising edges of one clock.
struct EdgeCount {
    count: Cell<u64>,
    /// Each waiting task with the count that it waits for, the soonest last.
    waiters: RefCell<Vec<(u64, Waker)>>,
    soonest: Cell<u64>,
}

impl Scheduler {
    pub(crate) fn new() -> Self {
        Self {
            now: Cell::default(),
            edges: std::array::from_fn(|_| EdgeCount {
                count: Cell::new(0),
                waiters: RefCell::default(),
                soonest: Cell::new(u64::MAX),
            }),
            timers: RefCell::default(),
            timers_made: Cell::new(0),
            alarm: Cell::new(Time::NEVER),
            spare_wakers: RefCell::default(),
            tasks: Tasks::default(),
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
        self.edges[clock.0 % ClockId::LIMIT].count.get()
    }

    /// How many rising edges the first clock has made.
    #[inline]
    pub fn cycle(&self) -> u64 {
        self.edges[0].count.get()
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
        poll_fn(
            #[inline(always)]
            move |cx| {
                if self.edges(clock) >= target {
                    return Poll::Ready(());
                }
                if !std::mem::replace(&mut registered, true) {
                    self.wake_at(clock, target, cx.waker());
                }
                Poll::Pending
            },
        )
    }

    #[inline(never)]
    fn wake_at(&self, clock: ClockId, target: u64, waker: &Waker) {
        let spare = self.spare_wakers.borrow_mut().pop_if(|spare| spare.will_wake(waker));
        let waiter = (target, spare.unwrap_or_else(|| waker.clone()));
        let EdgeCount { waiters, soonest, .. } = &self.edges[clock.0 % ClockId::LIMIT];
        let waiters = &mut *waiters.borrow_mut();
        if target <= soonest.get() {
            soonest.set(target);
            waiters.push(waiter);
        } else {
            waiters.insert(waiters.partition_point(|later| later.0 >= target), waiter);
        }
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
        self.tasks.start(future);
    }

    /// The time of the first timer.
    #[inline]
    pub(crate) fn alarm(&self) -> Time {
        self.alarm.get()
    }

    /// Whether time alone will wake some task.
    pub(crate) fn has_sleepers(&self) -> bool {
        !self.timers.borrow().is_empty()
            || self.edges.iter().any(|edges| !edges.waiters.borrow().is_empty())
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
            edges.count.set(edges.count.get() + 1);
            if edges.count.get() >= edges.soonest.get() {
                self.wake_edge_waiters(edges);
            }
            rising &= rising - 1;
        }
    }

    #[inline(never)]
    fn wake_edge_waiters(&self, edges: &EdgeCount) {
        let (waiters, spare) =
            (&mut *edges.waiters.borrow_mut(), &mut *self.spare_wakers.borrow_mut());
        spare.clear();
        while let Some((_, waker)) = waiters.pop_if(|waiter| waiter.0 <= edges.count.get()) {
            waker.wake_by_ref();
            spare.push(waker);
        }
        edges.soonest.set(waiters.last().map_or(u64::MAX, |waiter| waiter.0));
    }

    /// Polls woken tasks until none is left. Returns whether there were any.
    #[inline]
    pub(crate) fn poll(&self) -> bool {
        self.tasks.poll()
    }

    /// Drops every task. They hold the run that holds them, so nothing else would.
    pub(crate) fn shut_down(&self) {
        self.tasks.clear();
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
