//! Generates the pins of the examples' designs and of `corners.sv`.

use pinwright_build::{Design, Pins};

fn main() {
    let example = Design::new().base("../../examples/rust");
    Pins::of(example.clone().source("rtl/locker.sv")).generate();
    Pins::of_bench_file("../../examples/small_switch/bench.toml").generate();
    Pins::of_bench_file("../../examples/registers/bench.toml").generate();
    Pins::of(example.source("rtl/divider.sv").parameter("Width", 16)).generate();
    Pins::of_bench_file("../../examples/rust/bench.toml").generate();
    Pins::of(Design::new().source("rtl/corners.sv").force("count")).generate();
}
