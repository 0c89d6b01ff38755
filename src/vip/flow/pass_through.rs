//! A short way for the commonest scoreboard: one input copied, in order, to one output.

use super::checker::Checker;
use super::record::Record;
use super::{Order, ScoreboardConfig};
use crate::base::Time;
use crate::sim::ClockId;
use crate::vip::items::{Items, sized, with_words};
use crate::vip::{ChannelId, Component, Cx, Env};

/// Compares items in a flat queue. At the first surprise it hands them to the full checker, which
/// says what went wrong and takes over. A record has `N` words.
struct PassThrough<const N: usize> {
    checker: Checker,
    /// Each channel, with the word of its items that each word of a record is.
    ends: [(ChannelId, Vec<usize>); 2],
    /// Each record, after the time of its prediction.
    queue: Items,
    matched: bool,
    handed_over: bool,
}

pub(super) fn fits(config: &ScoreboardConfig, checker: &Checker) -> bool {
    // Every key is listed, so that a new one cannot be overlooked.
    let ScoreboardConfig {
        when: None,
        route: None,
        key: None,
        order: Order::Kept,
        min_latency: None,
        max_latency: None,
        from: _,
        to: _,
        assumed: _,
        expect: _,
        ignore: _,
        unique: _,
        frames: _,
        big_endian: _,
        interleave: _,
        reference: _,
        reference_reset: _,
    } = config
    else {
        return false;
    };
    let ([input], [_]) = (&checker.inputs[..], &checker.outputs[..]) else { return false };
    let as_beats = checker.symbols.is_none() && checker.masked.is_none();
    as_beats && checker.reference.is_none() && input.mapping.origins().is_some()
}

/// Adds a checker that [`fits`].
pub(super) fn attach(env: &mut Env, clocks: &[ClockId], checker: Checker) {
    with_words!(checker.record.len(), N => env.add_component(clocks, PassThrough::<N>::new(checker)));
}

impl<const N: usize> PassThrough<N> {
    fn new(checker: Checker) -> Self {
        let (input, output) = (&checker.inputs[0], &checker.outputs[0]);
        let ends = [(input.channel, &input.mapping), (output.channel, &output.mapping)];
        let ends = ends.map(|(channel, mapping)| (channel, mapping.origins().unwrap_or_default()));
        let queue = Items::new(1 + checker.record.len());
        Self { checker, ends, queue, matched: false, handed_over: false }
    }

    #[cold]
    #[inline(never)]
    fn check_in_full(&mut self, cx: &mut Cx) {
        if self.handed_over {
            return self.checker.step(cx);
        }
        self.hand_over();
        self.checker.observe_outputs(cx);
    }

    fn hand_over(&mut self) {
        self.handed_over = true;
        while let Some([time, record @ ..]) = self.queue.front() {
            let expected = (Record::from_slice(record), Default::default());
            self.checker.matcher.board.expect_since(Time::ps(*time), 0, expected);
            self.queue.pop();
        }
    }
}

impl<const N: usize> Component for PassThrough<N> {
    fn step(&mut self, cx: &mut Cx) {
        if self.handed_over {
            return self.check_in_full(cx);
        }
        let [(input, predicted), (output, observed)] = &self.ends;
        if let Some(item) = cx[*input].committed()
            && let [time, record @ ..] = self.queue.push()
        {
            *time = cx.now().as_ps();
            for (at, &origin) in sized::<N, _>(predicted).iter().enumerate() {
                record[at] = item[origin];
            }
        }
        let Some(item) = cx[*output].committed() else { return };
        if let Some([_, record @ ..]) = self.queue.front()
            && sized::<N, _>(record)
                .iter()
                .zip(sized::<N, _>(observed))
                .all(|(&word, &origin)| word == item[origin])
        {
            self.queue.pop();
            self.matched = true;
            return cx.count_checks(1);
        }
        self.check_in_full(cx);
    }

    fn reset(&mut self, cx: &mut Cx) {
        self.queue.clear();
        self.checker.reset(cx);
    }

    fn is_busy(&self) -> bool {
        self.queue.len() > 0 || self.checker.is_busy()
    }

    fn finish(&mut self, cx: &mut Cx) {
        self.hand_over();
        self.checker.compared |= self.matched;
        self.checker.finish(cx);
    }
}
