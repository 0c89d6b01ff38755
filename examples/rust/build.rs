//! Generates the typed pins of both designs.

use pinwright_build::{Design, Pins};

fn main() {
    Pins::of(Design::new().source("rtl/divider.sv").parameter("Width", 16)).generate();
    Pins::of_bench_file("bench.toml").generate();
}
