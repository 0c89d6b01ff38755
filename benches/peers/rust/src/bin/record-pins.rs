//! Writes the values of some pins in each cycle of a run, as little-endian 64-bit words.
//!
//! Arguments: a bench, a test, the cycles, the file to write, and the pins.

use std::cell::RefCell;
use std::rc::Rc;
use std::{env, fs};

use pinwright::bench::{Bench, RunSpec, Target};
use pinwright::prelude::*;
use pinwright::sim::{Moment, Variant};

fn main() -> Result<()> {
    let [_, bench, test, cycles, file, pins @ ..] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: record-pins BENCH TEST CYCLES FILE PIN...");
    };
    let bench = Bench::open(&Target::new(bench), Variant::default())?;
    let mut spec = RunSpec::new(test, 1);
    spec.cycles = Some(cycles.parse()?);
    let mut env = bench.environment(&spec)?;
    let pins = pins.iter().map(|name| env.pin(name)).collect::<Result<Vec<_>, _>>()?;
    let bytes = Rc::new(RefCell::new(Vec::new()));
    let recorded = bytes.clone();
    env.watch(Time::ZERO, move |_, moment| {
        for pin in pins.iter().filter(|_| moment == Moment::Sampled) {
            bytes
                .borrow_mut()
                .extend(pin.bits().words().iter().flat_map(|word| word.to_le_bytes()));
        }
    });
    ensure!(env.simulate()?.failure.is_none(), "the run failed");
    Ok(fs::write(file, &*recorded.borrow())?)
}
