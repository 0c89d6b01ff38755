//! Generates the FIFO's typed pins.

use pinwright_build::{Design, Pins};

fn main() {
    Pins::of(Design::new().source("../../../examples/fifo/fifo.sv")).generate();
}
