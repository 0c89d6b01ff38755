//! The FIFO bench as one sequence on typed pins, line for line what the marlin peer does.

use std::collections::VecDeque;
use std::process::ExitCode;

use pinwright::prelude::*;

include_pins!("fifo");

fn main() -> ExitCode {
    RustBench::of::<Fifo>()
        .clock("clk", ClockConfig::default())
        .reset("rst", ResetConfig::default())
        .random_test("peer", traffic)
        .main()
}

async fn traffic(run: Run, dut: Fifo) -> Result<()> {
    let (mut expected, mut offering) = (VecDeque::new(), false);
    let mut draw = run.choices().setup("traffic");
    while run.generating() {
        let bits = draw.word();
        if !offering && bits & 3 != 0 {
            offering = true;
            dut.in_data.set((bits >> 32) as u32);
        }
        dut.in_valid.set(offering);
        dut.out_ready.set(bits & 12 != 0);
        run.tick().await;
        if offering && dut.in_ready.get() {
            expected.push_back(dut.in_data.get());
            offering = false;
        }
        if dut.out_valid.get() && dut.out_ready.get() {
            dut.out_data.expect(expected.pop_front().context("an item came from nowhere")?);
        }
    }
    Ok(())
}
