//! Drives the clock enables that channels read.

use super::{Component, Cx, Env, Pace};
use crate::base::{Draw, Result};
use crate::sim::{Direction, Signal};

struct ClockEnable {
    signal: Signal,
    on: u64,
    draw: Draw,
    /// One bit for each of the next cycles, below a marker bit.
    cycles: u32,
}

impl Env {
    /// Turns each clock enable that is an input of the design on and off at random. It is on in
    /// reset and while the run drains. Those that `is_tied` accepts are left alone.
    pub fn drive_clock_enables(&mut self, is_tied: impl Fn(&str) -> bool) -> Result<()> {
        let mut driven = Vec::new();
        for channel in self.channels() {
            let config = self[channel].config();
            let (clock, pace, Some(line)) = (config.clock, config.pace, config.enable.clone())
            else {
                continue;
            };
            let name = line.pin.name().to_owned();
            if line.pin.direction() != Direction::Input || is_tied(&name) || driven.contains(&name)
            {
                continue;
            }
            let on = u64::from(!line.inverted);
            line.pin.set(on)?;
            if let Some(draw) = self.run().choices().pace(&name).filter(|_| pace != Pace::Full) {
                let signal = self.signal_on(line.pin);
                self.add_component(&[clock], ClockEnable { signal, on, draw, cycles: 1 });
            }
            driven.push(name);
        }
        Ok(())
    }
}

impl ClockEnable {
    fn put(&self, cx: &Cx, enabled: bool) {
        if let Err(error) = self.signal.set(self.on ^ u64::from(!enabled)) {
            cx.abort(error);
        }
    }
}

impl Component for ClockEnable {
    fn step(&mut self, cx: &mut Cx) {
        if self.cycles == 1 {
            let [a, b] = [self.draw.word(), self.draw.word()].map(|word| word as u16);
            let patterns = [u16::MAX, u16::MAX, a | b, a, a & b | 1];
            self.cycles = u32::from(patterns[self.draw.below(5) as usize]) | 1 << u16::BITS;
        }
        self.put(cx, self.cycles & 1 == 1 || !cx.generating());
        self.cycles >>= 1;
    }

    fn reset(&mut self, cx: &mut Cx) {
        self.put(cx, true);
    }
}
