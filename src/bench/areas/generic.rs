//! Described buses, and the checks and cover points that need no code.

use super::Area;
use crate::base::{Error, Result};
use crate::bench::{Assembly, Bench, Test};

pub(super) const AREA: Area = Area { tests, assemble };

fn tests(bench: &Bench, earlier: &[Test]) -> Result<Vec<Test>> {
    if earlier.iter().any(|test| !test.directed) {
        return Ok(Vec::new());
    }
    let mut tests = vec![Test::random("traffic", "hostile random traffic")];
    if bench.file.reset.values().any(|reset| reset.mid_traffic) {
        tests.push(Test::random("resets", "the same, with resets in mid-traffic").with_resets());
    }
    Ok(tests)
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    assembly.env.check_protocol_only();
    match assembly.claim_rest(|_| true).first() {
        Some(left) => Err(left.blame(Error::input("there is no such bus").key("bus"))),
        None => Ok(()),
    }
}
