//! A bench with no bench file: sequences drive typed pins.

use std::process::ExitCode;

use pinwright::prelude::*;

include_pins!("divider");

fn main() -> ExitCode {
    RustBench::of::<Divider>()
        .clock("clk_i", ClockConfig::with_period(Time::ns(10)))
        .reset("rst_ni", ResetConfig::active(Level::Low))
        .random_test("e2e_random_operands", random_operands)
        .test("start_is_ignored_while_busy", start_is_ignored_while_busy)
        .test("reset_abandons_a_division", reset_abandons_a_division)
        .main()
}

async fn start(run: &Run, dut: &Divider, dividend: u16, divisor: u16) {
    run.log("divide", || format!("{dividend} / {divisor}"));
    dut.dividend_i.set(dividend);
    dut.divisor_i.set(divisor);
    dut.start_i.set(true);
    run.tick().await;
    dut.start_i.set(false);
}

async fn divide(run: &Run, dut: &Divider, dividend: u16, divisor: u16) -> Result<()> {
    start(run, dut, dividend, divisor).await;
    run.timeout(Time::ns(200), dut.done_o.rises()).await.context("no result in 200 ns")?;
    dut.result_o.quotient.expect(dividend.checked_div(divisor).unwrap_or(u16::MAX));
    dut.result_o.remainder.expect(dividend.checked_rem(divisor).unwrap_or(dividend));
    Ok(())
}

async fn random_operands(run: Run, dut: Divider) -> Result<()> {
    let operands = run.coverage().point("operands", ["by_zero", "smaller", "equal", "larger"]);
    for mut draw in run.transactions("divide") {
        // `value` favours corner values.
        let (dividend, divisor) = (draw.value(16) as u16, draw.value(16) as u16);
        operands.hit(if divisor == 0 { 0 } else { (dividend.cmp(&divisor) as isize + 2) as usize });
        divide(&run, &dut, dividend, divisor).await?;
        run.ticks(draw.below(3)).await;
    }
    Ok(())
}

async fn start_is_ignored_while_busy(run: Run, dut: Divider) -> Result<()> {
    let intruder = run.spawn({
        let (run, dut) = (run.clone(), dut.clone());
        async move {
            dut.busy_o.rises().await;
            start(&run, &dut, 1, 1).await;
            Ok(dut.busy_o.get())
        }
    });
    divide(&run, &dut, 1000, 7).await?;
    ensure!(intruder.join().await, "the second start came too late to show anything");
    Ok(())
}

async fn reset_abandons_a_division(run: Run, dut: Divider) -> Result<()> {
    start(&run, &dut, 1000, 7).await;
    run.sleep(Time::ns(25)).await;
    run.reset().await;
    for _ in 0..20 {
        dut.busy_o.expect(false);
        dut.done_o.expect(false);
        run.tick().await;
    }
    divide(&run, &dut, 81, 9).await
}
