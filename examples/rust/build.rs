//! Generates the typed pins of each design.

use pinwright_build::{Design, Pins};

fn main() {
    Pins::of(Design::new().source("rtl/divider.sv").parameter("Width", 16)).generate();
    Pins::of(Design::new().source("rtl/locker.sv")).generate();
    Pins::of_bench_file("bench.toml").generate();
}
