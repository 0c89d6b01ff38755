//! The sequence that docs/registers.md shows, on the registers of `examples/registers`.

use std::process::ExitCode;

use pinwright::prelude::*;
use pinwright::vip::Registers;

include_pins!("mailbox");

fn main() -> ExitCode {
    RustBench::of::<Mailbox>().test("by_name", by_name).main()
}

async fn by_name(run: Run, registers: Registers) -> Result<()> {
    registers.write("limit[2].frames", 300).await?; // the other fields stay as they are
    let pending = registers.read("status.pending").await?;
    let limit = registers.mirrored("limit[2].frames")?; // no bus access

    registers.set_desired("control.enable", 1)?;
    registers.set_desired("control.mode", 2)?;
    registers.update().await?; // one write for each register that differs

    let route = registers.map().find("route")?; // look a name up once
    registers.write(route.at(17), 0xabcd).await?;

    run.check_eq("pending", pending, 0xff);
    run.check_eq("limit", limit, 300);
    run.check_eq("control", registers.read("control").await?, 5);
    run.check_eq("route", registers.read(route.at(17)).await?, 0xabcd);
    Ok(())
}
