//! Flushes, ageing, static entries, and the registers that show what the switch has done.

use anyhow::{Context, Result};

use super::Pause;
use crate::ethernet::bridge::{Bounds, Change, Counter};
use crate::ethernet::{PortSet, Station, Switch};
use crate::ral::Location;

/// Removes the stations learned on some ports, in one VLAN or in all, and waits for the end.
pub async fn flush(switch: &Switch, ports: PortSet, vid: Option<u16>) -> Result<()> {
    let ((registers, fields), run) = (switch.management()?, switch.run());
    switch.configure(Change::Flush(ports, vid)).await?;
    let mut waited = 0;
    while registers.read(fields.flushing).await? != 0 {
        let limit = switch.bridge().sweep_cycles();
        let late = || {
            format!("a flush has not ended after {waited} cycles; a sweep takes at most {limit}")
        };
        if !switch.notes().status.check(waited <= limit, late) || run.has_failed() {
            break;
        }
        switch.wait(32).await;
        waited += 32;
    }
    switch.settle().await;
    Ok(())
}

/// Waits until every station that stays silent has surely aged out.
pub async fn age_out(switch: &Switch) -> Result<()> {
    let lifetime = switch.bridge().lifetime().context("stations do not age in this switch")?;
    // The model looks at its stations only now and then.
    switch
        .wait(
            lifetime.saturating_add(lifetime / 16 + switch.features().table.learning_latency + 32),
        )
        .await;
    Ok(())
}

/// Adds a static entry, and checks whether the switch says that it found room.
pub async fn add_static(switch: &Switch, station: Station, ports: PortSet) -> Result<()> {
    let ((registers, fields), resets) = (switch.management()?, switch.run().resets());
    switch.configure(Change::AddStatic(station, ports)).await?;
    let stored = switch.bridge().is_static(station).map(u32::from);
    let refused = Bounds { least: 1 - stored.unwrap_or(1), most: 1 - stored.unwrap_or(0) };
    let actual = registers.read(fields.static_refused).await?;
    compare(switch, resets, fields.static_refused, refused, actual);
    switch.notes().statics.learn(station, station.mac().is_group(), ());
    Ok(())
}

/// Removes a static entry. A learned station stays.
pub async fn remove_static(switch: &Switch, station: Station) -> Result<()> {
    switch.notes().statics.forget(&station);
    Ok(switch.configure(Change::RemoveStatic(station)).await?)
}

/// Holds random traffic still, and compares with the model the counters and the station count of
/// each port, and the station count of each VLAN in `vids`. Without registers it only drains.
pub async fn audit(switch: &Switch, vids: &[u16]) -> Result<()> {
    let _pause = Pause::begin(switch).await;
    // The reads are a transaction, so that shrinking can leave them out.
    if let Ok((_, fields)) = switch.management()
        && switch.run().choices().stream("switch.audit").draw().is_some()
    {
        for port in 0..switch.features().ports {
            let learned = fields.port_learned.at(port as u64);
            read_count(switch, learned, || switch.bridge().learned_on(port)).await?;
            for ((counter, _), field) in Counter::ALL.into_iter().zip(&fields.counters) {
                let count = || switch.bridge().counter(port, counter);
                read_count(switch, field.at(port as u64), count).await?;
            }
        }
        for &vid in vids {
            let learned = fields.vlan_learned.at(vid.into());
            read_count(switch, learned, || switch.bridge().learned_in(vid)).await?;
        }
    }
    Ok(())
}

/// Reads a count that ageing, or a frame that need not have been sent, may change meanwhile.
async fn read_count(switch: &Switch, field: Location, model: impl Fn() -> Bounds) -> Result<()> {
    let (resets, before) = (switch.run().resets(), model());
    let (actual, after) = (switch.management()?.0.read(field).await?, model());
    let expected =
        Bounds { least: before.least.min(after.least), most: before.most.max(after.most) };
    compare(switch, resets, field, expected, actual);
    Ok(())
}

/// Checks a value, unless there has been a reset since the run had had `resets`.
fn compare(switch: &Switch, resets: u64, field: Location, expected: Bounds, actual: u64) {
    if let Some(registers) = switch.registers().filter(|_| switch.run().resets() == resets) {
        switch.run().count_checks(1);
        switch.notes().status.check(expected.contains(actual), || {
            format!("`{}`: expected {expected}, actual {actual}", registers.map().path(field))
        });
    }
}
