//! AXI4, AXI4-Lite, AXI4-Stream and APB.

#[path = "../support/mod.rs"]
mod support;

mod benches;
mod faults;
mod rules;
mod sequences;
mod third_party;

use pinwright::base::Choices;
use pinwright::sim::{ClockConfig, Design, Level, Model, ResetConfig};
use pinwright::vip::Env;

/// A design with its clock and reset, and no random traffic.
fn bare_env(design: &Design, seed: u64, clock: &str, reset: (&str, Level)) -> Env {
    let model = Model::new(&support::library(design), seed, &[]).unwrap();
    let mut env = Env::new(model, Choices::new(seed), 0);
    env.add_clock(clock, &ClockConfig::default()).unwrap();
    env.add_reset(reset.0, &ResetConfig::active(reset.1)).unwrap();
    env
}

fn design(name: &str) -> Design {
    Design::new().source(support::repo(format!("tests/designs/amba/{name}.sv"))).top(name)
}

/// A project that holds the test designs and their bench files.
fn designs() -> support::Project {
    support::Project::copy_of("tests/designs/amba")
}
