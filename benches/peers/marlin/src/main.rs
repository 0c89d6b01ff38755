//! The FIFO bench in marlin. Arguments: the cycles, the FIFO's source file and a build folder.

use std::collections::VecDeque;
use std::env;
use std::error::Error;
use std::path::Path;

use marlin::verilator::{
    AsDynamicVerilatedModel, VerilatedModelConfig, VerilatorRuntime, VerilatorRuntimeOptions,
};
use marlin::verilog::prelude::*;

// marlin reads the ports from this file, and wants their widths as plain numbers.
#[verilog(src = "src/fifo_top.sv", name = "fifo_top")]
struct Fifo;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, cycles, source, folder] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: marlin-peer CYCLES SOURCE FOLDER".into());
    };
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/fifo_top.sv");
    let verilator = env::var_os("VERILATOR").unwrap_or("verilator".into());
    let options = VerilatorRuntimeOptions::default().verilator_executable(verilator);
    let runtime = VerilatorRuntime::new(Path::new(folder), &[&top, Path::new(source)], &[], [], options)?;
    let mut dut = runtime.create_model::<Fifo>(&VerilatedModelConfig::default().verilator_optimization(3))?;

    let (cycles, mut checks, mut state) = (cycles.parse::<u64>()?, 0u64, 88_172_645_463_325_252u64);
    let (mut expected, mut offering) = (VecDeque::new(), false);
    for cycle in 0..cycles {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        let running = cycle >= 4;
        (dut.clk, dut.rst) = (0, u8::from(!running));
        if running && !offering && state & 3 != 0 {
            (offering, dut.in_data) = (true, (state >> 32) as u32);
        }
        (dut.in_valid, dut.out_ready) = (offering.into(), (state & 12 != 0).into());
        dut.eval();
        if offering && dut.in_ready == 1 {
            expected.push_back(dut.in_data);
            offering = false;
        }
        if running && dut.out_valid == 1 && dut.out_ready == 1 {
            assert_eq!(Some(dut.out_data), expected.pop_front());
            checks += 1;
        }
        dut.clk = 1;
        dut.eval();
    }
    println!(r#"{{"cycles": {cycles}, "checks": {checks}}}"#);
    Ok(())
}
