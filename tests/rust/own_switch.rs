//! A user's own sequences on a switch that a bench file describes.

use std::process::ExitCode;

use pinwright::ethernet::bridge::{Change, Fate};
use pinwright::ethernet::{Mac, Station, Switch, workers};
use pinwright::prelude::*;
use pinwright::sequence::CoverageWorker;

include_pins!("small_switch");

fn main() -> ExitCode {
    RustBench::of::<SmallSwitch>()
        .test("given_station", given_station)
        .test("empty_database", empty_database)
        .test("wrong_full_table", full_table)
        .test("wrong_unmanaged", unmanaged)
        .test("wrong_goal", missed_goal)
        .main()
}

async fn given_station(_: Run, switch: Switch) -> Result<()> {
    let printer = Station::new("00:1b:a9:00:00:07".parse::<Mac>()?, 0);
    workers::learn(&switch, 2, &[printer]).await?;
    assert_eq!(switch.stations().get(&printer).map(|record| record.group), Some(2));
    workers::look_up(&switch, 0, Some(2), 5).await?;
    assert_eq!(switch.certain(Fate::Unicast), 5);
    Ok(())
}

async fn empty_database(_: Run, switch: Switch) -> Result<()> {
    workers::look_up(&switch, 0, None, 5).await?;
    assert_eq!((switch.certain(Fate::Unicast), switch.certain(Fate::Unknown)), (5, 0));
    Ok(())
}

async fn full_table(_: Run, switch: Switch) -> Result<()> {
    workers::fill_bucket(&switch, 0, 0, 0).await?;
    workers::look_up(&switch, 0, Some(1), 1).await
}

async fn unmanaged(_: Run, switch: Switch) -> Result<()> {
    Ok(switch.configure(Change::PortLimit(0, 1)).await?)
}

async fn missed_goal(run: Run, switch: Switch) -> Result<()> {
    let worker = CoverageWorker { rounds: 3, ..CoverageWorker::new("ethernet.route") };
    worker.close(&run, async |_| workers::look_up(&switch, 0, Some(1), 1).await).await
}
