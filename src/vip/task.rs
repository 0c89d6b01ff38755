//! Sequences that run beside each other.

use std::cell::Cell;
use std::rc::Rc;

use super::Run;
use crate::base::Error;
use crate::sim::Notify;

/// A spawned sequence. Dropping the handle lets it run on.
pub struct Task<T> {
    result: Rc<Cell<Option<T>>>,
    done: Notify,
}

impl<T> Task<T> {
    /// Waits for the sequence's result. If it fails, so does the run, and this never returns.
    pub async fn join(self) -> T {
        self.done.until(|| self.result.take()).await
    }
}

impl Run {
    /// Starts a sequence, which the run waits for. An error fails the run on the rule `SEQUENCE`,
    /// except that a [`base::Error`](Error) ends it as bad input.
    pub fn spawn<T: 'static>(
        &self,
        sequence: impl Future<Output = anyhow::Result<T>> + 'static,
    ) -> Task<T> {
        let run = self.clone();
        run.0.foreground.set(run.0.foreground.get() + 1);
        self.spawn_background(async move {
            let result = sequence.await;
            run.0.foreground.set(run.0.foreground.get() - 1);
            result
        })
    }

    /// As [`Run::spawn`], for a sequence that the run does not wait for, such as an endless monitor.
    pub fn spawn_background<T: 'static>(
        &self,
        sequence: impl Future<Output = anyhow::Result<T>> + 'static,
    ) -> Task<T> {
        let task = Task { result: Rc::new(Cell::new(None)), done: Notify::default() };
        let (run, result, done) = (self.clone(), task.result.clone(), task.done.clone());
        self.start(Box::pin(async move {
            match sequence.await {
                Ok(value) => result.set(Some(value)),
                Err(error) => run.end_on(error),
            }
            done.notify();
        }));
        task
    }

    /// Ends the run on an error from the user's code.
    pub(super) fn end_on(&self, error: anyhow::Error) {
        match error.downcast::<Error>() {
            Ok(error) => self.abort(error),
            Err(error) => self.fail("SEQUENCE", format!("{error:#}")),
        }
    }
}
