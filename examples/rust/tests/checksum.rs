//! A bench that starts from `bench.toml`, which brings hostile traffic, protocol rules and
//! coverage. Rust adds the reference model and a directed test.

use std::process::ExitCode;

use pinwright::prelude::*;

include_pins!("checksum");

fn main() -> ExitCode {
    RustBench::of::<Checksum>()
        .setup(add_model)
        .test("e2e_example_of_rfc_1071", example_of_rfc_1071)
        .random_test("long_packets", long_packets)
        .main()
}

fn add_model(bench: &mut Assembly) -> Result<()> {
    let carried = bench.env.run().coverage().point("checksum.carry", ["none", "some"]);
    let mut total = 0;
    let model = move |word: &Item, expected: &mut Predictions| {
        total += word.get("data")?;
        if word.get("last")? == 1 {
            carried.hit(usize::from(total > 0xffff));
            while total > 0xffff {
                total = (total & 0xffff) + (total >> 16);
            }
            expected.push(expected.item("out")?.with("sum", !total & 0xffff)?)?;
            total = 0;
        }
        Ok(())
    };
    Ok(bench.env.add_reference("checksum", &ScoreboardConfig::between("in", "out"), model)?)
}

struct Streams {
    words: Sequencer,
    sums: Receiver,
}

impl Fixture for Streams {
    fn attach(bench: &mut Assembly) -> Result<Self> {
        let env = &mut bench.env;
        let (input, output) = (env.channel("in")?, env.channel("out")?);
        Ok(Self { words: env.sequencer(input)?, sums: env.receiver(output) })
    }
}

impl Streams {
    async fn checksum(&self, packet: &[u16]) -> Result<u64> {
        for (number, &word) in (1..).zip(packet) {
            let item = self.words.item().with("data", word)?;
            self.words.queue(item.with("last", number == packet.len())?);
        }
        Ok(self.sums.next().await.get("sum")?)
    }
}

async fn example_of_rfc_1071(run: Run, streams: Streams) -> Result<()> {
    let sum = streams.checksum(&[0x0001, 0xf203, 0xf4f5, 0xf6f7]).await?;
    run.check_eq("sum", sum, !0xddf2 & 0xffff);
    Ok(())
}

async fn long_packets(run: Run, streams: Streams) -> Result<()> {
    for mut draw in run.transactions("packet") {
        let packet: Vec<u16> = (0..draw.range(1, 750)).map(|_| draw.value(16) as u16).collect();
        streams.checksum(&packet).await?;
    }
    Ok(())
}
