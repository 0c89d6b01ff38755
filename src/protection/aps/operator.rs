//! Gives the ends commands at random times.

use std::cell::RefCell;
use std::rc::Rc;

use super::{ApsChecker, Command};
use crate::base::{Context, Error, Result};
use crate::protection::CommandConfig;
use crate::protection::control::Place;
use crate::protection::harness::{Harness, Stage};
use crate::sim::ClockId;
use crate::vip::{Env, Registers, Run};

type Shared = Rc<RefCell<Harness<ApsChecker>>>;

pub(in crate::protection) struct Operator {
    ends: Vec<Place>,
    /// `clear` comes first.
    codes: Vec<(Command, u64)>,
    clock: ClockId,
}

impl Operator {
    /// The keys of an error start inside `[protection.command]`.
    pub fn new(
        env: &mut Env,
        registers: Option<&Registers>,
        config: &CommandConfig,
        clock: ClockId,
    ) -> Result<Self> {
        let mut codes: Vec<_> =
            config.codes.iter().map(|(&command, &code)| (command, code)).collect();
        codes.sort_by_key(|code| code.0 as u8);
        if codes.first().is_none_or(|code| code.0 != Command::Clear) {
            return Err(Error::input("`clear` has no code, so no command could end").key("codes"));
        }
        let mut ends = Vec::new();
        for name in &config.to {
            let place = Place::find(env, registers, name).key("to")?.swap_remove(0);
            codes.iter().try_for_each(|code| place.accepts(code.1)).key("codes")?;
            ends.push(place);
        }
        Ok(Self { ends, codes, clock })
    }

    /// Gives commands while the traffic lasts, and then clears both ends.
    pub fn spawn(self, run: &Run, harness: Shared) {
        let weight =
            |command| if command == Command::Clear { 2 * self.codes.len() as u32 } else { 1 };
        let options: Vec<_> =
            self.codes.iter().map(|code| (code.0.name(), weight(code.0))).collect();
        let knob = run.choices().knob("aps.command", &options);
        let cover = run.coverage().point("aps.command", options.iter().map(|option| option.0));
        let (stream, pause) =
            (run.choices().stream("aps.command"), harness.borrow().closed.plan().time_constant());
        let run = run.clone();
        run.clone().spawn(async move {
            while harness.borrow().stage == Stage::Setup {
                run.sleep(pause).await;
            }
            while let Some(mut draw) = stream.draw().filter(|_| run.generating()) {
                run.sleep(pause * draw.range(1, 32) / 32).await;
                let option = knob.pick(&mut draw);
                cover.hit(option);
                self.give(&run, &harness, draw.below(2) as usize, option).await?;
            }
            for end in 0..2 {
                self.give(&run, &harness, end, 0).await?;
            }
            Ok(())
        });
    }

    async fn give(&self, run: &Run, harness: &Shared, end: usize, option: usize) -> Result<()> {
        let (command, code) = self.codes[option];
        run.edge(self.clock).await;
        harness.borrow_mut().checker.command(end, command, false);
        self.ends[end].strobe(run, self.clock, code).await?;
        harness.borrow_mut().checker.command(end, command, true);
        Ok(())
    }
}
