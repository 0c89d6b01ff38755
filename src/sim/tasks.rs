//! Polls `async` sequences on one thread, always in the order in which they were spawned.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use futures_lite::future::BoxedLocal;

/// Tasks are looked at this many at a time, so that those that sleep cost next to nothing.
const GROUP: usize = 32;

/// Says that something has been woken. `Waker` must be thread-safe, which is the only reason for
/// the atomics.
#[derive(Default)]
struct Flag(AtomicBool);

impl Flag {
    #[inline]
    fn take(&self) -> bool {
        let was_set = self.0.load(Relaxed);
        if was_set {
            self.0.store(false, Relaxed);
        }
        was_set
    }
}

/// The flags of a task, of its group and of all tasks.
struct Alarm(Flag, Arc<Flag>, Arc<Flag>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        [&self.0, &self.1, &self.2].iter().for_each(|flag| flag.0.store(true, Relaxed));
    }
}

struct Task {
    future: BoxedLocal<()>,
    alarm: Arc<Alarm>,
    waker: Waker,
}

#[derive(Default)]
struct Group {
    woken: Arc<Flag>,
    tasks: Vec<Task>,
}

#[derive(Default)]
pub(super) struct Tasks {
    woken: Arc<Flag>,
    groups: RefCell<Vec<Group>>,
    spawned: RefCell<Vec<BoxedLocal<()>>>,
}

impl Tasks {
    pub fn start(&self, future: BoxedLocal<()>) {
        self.spawned.borrow_mut().push(future);
        self.woken.0.store(true, Relaxed);
    }

    /// Polls woken tasks until none is left. Returns whether there were any.
    #[inline]
    pub fn poll(&self) -> bool {
        let any = self.woken.take();
        if any {
            self.poll_woken();
        }
        any
    }

    #[inline(never)]
    fn poll_woken(&self) {
        let groups = &mut *self.groups.borrow_mut();
        loop {
            if !self.spawned.borrow().is_empty() {
                self.admit(groups);
            }
            for group in groups.iter_mut().filter(|group| group.woken.take()) {
                let mut at = 0;
                while let Some(Task { future, alarm, waker }) = group.tasks.get_mut(at) {
                    if alarm.0.take()
                        && future.as_mut().poll(&mut Context::from_waker(waker)).is_ready()
                    {
                        group.tasks.remove(at);
                    } else {
                        at += 1;
                    }
                }
            }
            if !self.woken.take() {
                return;
            }
        }
    }

    #[cold]
    fn admit(&self, groups: &mut Vec<Group>) {
        for future in self.spawned.take() {
            if groups.last().is_none_or(|group| group.tasks.len() == GROUP) {
                groups.retain(|group| !group.tasks.is_empty());
                groups.push(Group::default());
            }
            let Some(group) = groups.last_mut() else { return };
            group.woken.0.store(true, Relaxed);
            let alarm = Arc::new(Alarm(Flag(true.into()), group.woken.clone(), self.woken.clone()));
            group.tasks.push(Task { future, waker: alarm.clone().into(), alarm });
        }
    }

    pub fn clear(&self) {
        drop((self.groups.take(), self.spawned.take()));
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::super::{ClockId, Scheduler};
    use super::*;
    use crate::base::Draw;

    #[test]
    fn many_tasks_each_wake_at_their_edge_in_the_order_of_spawning() {
        let (scheduler, woken) = (Rc::new(Scheduler::new()), Rc::new(RefCell::new(Vec::new())));
        let (mut draw, mut expected) = (Draw::new(1), Vec::new());
        for cycle in 0..200 {
            for _ in 0..if cycle < 100 { draw.below(20) } else { 0 } {
                let (waits, number) = ([draw.range(1, 3), draw.range(1, 90)], expected.len());
                expected.push((cycle + waits[0] + waits[1], number));
                let (run, woken) = (scheduler.clone(), woken.clone());
                scheduler.start(Box::pin(async move {
                    for wait in waits {
                        run.cycles(ClockId::default(), wait).await;
                    }
                    woken.borrow_mut().push((run.cycle(), number));
                }));
            }
            scheduler.poll();
            scheduler.count_edges(1);
        }
        expected.sort_unstable();
        assert_eq!(*woken.borrow(), expected);
        assert!(!scheduler.has_sleepers());
    }
}
