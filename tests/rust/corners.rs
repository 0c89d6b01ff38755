//! A bench for the corners of typed pins and sequences. Tests named `wrong_*` must fail.

use std::process::ExitCode;

use pinwright::prelude::*;

include_pins!("corners");

fn main() -> ExitCode {
    RustBench::of::<Corners>()
        .clock("clk", ClockConfig::with_period(Time::ns(10)))
        .clock("slow_clk", ClockConfig::with_period(Time::ns(70)))
        .reset("rst", ResetConfig::active(Level::High))
        .test("shapes", shapes)
        .test("delays", delays)
        .test("two_clocks", two_clocks)
        .test("only_asserts", async |run, dut: Corners| {
            dut.request.set(7);
            run.tick().await;
            assert_eq!(dut.echo.get(), 7);
            Ok(())
        })
        .test("wrong_assert", async |_, dut: Corners| {
            assert_eq!(dut.echo.get(), 7);
            Ok(())
        })
        .test("wrong_width", async |_, dut: Corners| {
            dut.in_.set(32);
            dut.echo.expect(0);
            Ok(())
        })
        .test("wrong_empty", async |run, dut: Corners| {
            dut.in_.set(1);
            run.ticks(5).await;
            Ok(())
        })
        .test("wrong_value", async |run, _: Corners| {
            run.check_eq("answer", 41, 42);
            Ok(())
        })
        .test("wrong_crash", async |_, _: Corners| std::process::abort())
        .main()
}

async fn shapes(run: Run, dut: Corners) -> Result<()> {
    dut.request.kind.set(1);
    dut.request.set(0xa_1234);
    dut.request.bytes[1].set(0x56);
    dut.wide[2].set(1 << 99 | 5);
    dut.wide[3].set(3);
    dut.pad.drive.set(2);
    dut.pad.enable.set(3);
    dut.echo.expect(0);
    run.tick().await;
    dut.echo.expect(0xa_5634);
    dut.echo.bytes[0].expect(0x34);
    dut.joined.expect((7u128 << 99 | 5).into());
    dut.pad.expect(2);
    Ok(())
}

async fn delays(run: Run, dut: Corners) -> Result<()> {
    dut.in_.set(9);
    run.tick().await;
    run.sleep(Time::ps(2999)).await;
    dut.delayed.expect(0);
    run.sleep(Time::ps(2)).await;
    dut.delayed.expect(9);

    // The later write wins, although the earlier one waits for the falling edge.
    run.tick().await;
    dut.request.set(1);
    run.sleep(Time::ns(1)).await;
    dut.request.set(2);
    run.tick().await;
    dut.echo.expect(2);
    Ok(())
}

struct Clocked(Corners, ClockId);

impl Fixture for Clocked {
    fn attach(bench: &mut Assembly) -> Result<Self> {
        Ok(Self(Corners::attach(bench)?, bench.env.clock(Some("slow_clk"))?))
    }
}

async fn two_clocks(run: Run, Clocked(dut, slow): Clocked) -> Result<()> {
    run.edge(slow).await;
    let (before, start) = (dut.count.get(), run.cycle());
    run.cycles(slow, 3).await;
    dut.shown.expect(before + 3);
    run.check_eq("cycles", run.cycle() - start, 21);
    dut.count.drive.set(200);
    dut.count.enable.set(true);
    run.check_eq(
        "forced",
        run.timeout(Time::us(1), run.until(|| dut.shown.get() == 200)).await,
        Some(()),
    );
    run.check_eq("stuck", run.timeout(Time::us(1), dut.shown.changes()).await, None);
    Ok(())
}
