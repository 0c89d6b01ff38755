//! The worker sequences of a switch. Each exercises one feature, and reads the configuration and
//! the learning database as it runs. Yours are `async` functions of a [`Switch`] too.
//!
//! ```no_run
//! use pinwright::ethernet::{Switch, bridge::Change, workers};
//!
//! async fn test(switch: Switch) -> anyhow::Result<()> {
//!     switch.configure(Change::PortLimit(2, 10)).await?;
//!     workers::learn_new(&switch, 2, 100, 11).await?; // On port 2, in VLAN 100.
//!     assert_eq!(switch.stations().len_in(&2), 10);
//!     workers::look_up(&switch, 0, Some(2), 50).await // From port 0 to stations on port 2.
//! }
//! ```

mod learning;
mod management;
mod playback;
mod reconfigure;
mod traffic;

pub use learning::{
    fill_bucket, learn, learn_new, look_up, new_stations, probe, stations_in_bucket,
};
pub use management::{add_static, age_out, audit, flush, remove_static};
pub use playback::play;
pub use traffic::Traffic;

use super::{Packet, Switch};
use crate::base::Draw;

/// Holds random [`Traffic`] still until it is dropped.
pub struct Pause<'a>(&'a Switch);

impl<'a> Pause<'a> {
    /// Stops the traffic, and waits until the switch is empty.
    pub async fn begin(switch: &'a Switch) -> Self {
        switch.notes().pauses.update(|pauses| pauses + 1);
        let pause = Self(switch);
        switch.drain().await;
        pause
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.notes().pauses.update(|pauses| pauses - 1);
        self.0.notes().resumed.notify();
    }
}

/// Runs a sequence on every port at once, and gives their results in the order of the ports.
pub async fn on_each_port<T: 'static>(
    switch: &Switch,
    sequence: impl AsyncFn(&Switch, usize) -> anyhow::Result<T> + Clone + 'static,
) -> Vec<T> {
    let start = |port| {
        let (own, sequence) = (switch.clone(), sequence.clone());
        switch.run().spawn(async move { sequence(&own, port).await })
    };
    let (tasks, mut results) =
        ((0..switch.features().ports).map(start).collect::<Vec<_>>(), Vec::new());
    for task in tasks {
        results.push(task.join().await);
    }
    results
}

/// Sends the frame that `packet` makes of each item, and waits until the model has taken them in.
/// Each is a transaction that shrinking may leave out.
pub async fn send_each<T>(
    switch: &Switch,
    port: usize,
    items: impl ExactSizeIterator<Item = T>,
    mut packet: impl FnMut(T, &mut Draw) -> anyhow::Result<Packet>,
) -> anyhow::Result<()> {
    let (notes, count) = (switch.notes(), items.len() as u64);
    let call = notes.calls.replace(notes.calls.get() + 1);
    let stream = switch.run().choices().stream(&format!("switch.port{port}.call{call}"));
    for (item, mut draw) in stream.select(items) {
        switch.send(port, &packet(item, &mut draw)?, &mut draw).await?;
    }
    notes.thinned.set(notes.thinned.get() || stream.taken() < count);
    switch.settle().await;
    Ok(())
}
