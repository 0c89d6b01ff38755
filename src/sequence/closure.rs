//! The worker sequence that goes on until coverage reaches its goal.

use crate::coverage::CoverageCounts;
use crate::vip::Run;

/// Reads the run's coverage and, while it is under the goal, changes the seed and goes on.
///
/// ```no_run
/// # use pinwright::{sequence::CoverageWorker, vip::{Run, Sequencer}};
/// # async fn test(run: Run, input: Sequencer) -> anyhow::Result<()> {
/// let worker = CoverageWorker::new("in.");
/// worker.close(&run, async |round| {
///     let stream = run.choices().stream(&format!("in.{:x}", round.seed));
///     for (_, mut draw) in stream.select(0..100) {
///         input.send(input.item().with("data", draw.value(8))?).await;
///     }
///     Ok(())
/// })
/// .await
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct CoverageWorker {
    /// What the names of the cover points that count start with.
    pub points: String,
    /// The bins among them that do not count, as `point.bin`.
    pub except: Vec<String>,
    /// The percentage of the bins to hit.
    pub goal: f64,
    /// The run fails on the rule `COVERAGE`, with the holes, if this many rounds miss the goal.
    pub rounds: u32,
}

/// One round of a [`CoverageWorker`].
#[derive(Clone, Debug)]
pub struct Round {
    /// A new seed, which follows from the run's. Put it in the names of the round's streams.
    pub seed: u64,
    /// The bins that have no hit yet, as `point.bin`.
    pub holes: Vec<String>,
}

impl CoverageWorker {
    /// A worker that has 1000 rounds to hit every bin of the points that start with `points`.
    pub fn new(points: &str) -> Self {
        Self { points: points.to_owned(), except: Vec::new(), goal: 100.0, rounds: 1000 }
    }

    fn counts(&self, run: &Run) -> CoverageCounts {
        let mut counts = run.coverage().counts();
        counts.points.retain(|name, _| name.starts_with(&self.points));
        counts.excluded.extend(self.except.iter().map(|bin| (bin.clone(), String::new())));
        counts
    }

    /// Runs `stimulus` once in each round.
    pub async fn close(
        &self,
        run: &Run,
        mut stimulus: impl AsyncFnMut(Round) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (points, goal, mut seeds) = (&self.points, self.goal, run.choices().setup("rounds"));
        anyhow::ensure!(self.counts(run).bins() > 0, "no cover point starts with `{points}`");
        for done in 0..=self.rounds {
            let counts = self.counts(run);
            let holes: Vec<String> = counts.holes().map(|hole| hole.to_string()).collect();
            let state = format!("{:.1}% of `{points}*` after {done} rounds", counts.percent());
            if counts.percent() >= goal {
                run.note(format!("covered {state}"));
                break;
            } else if done == self.rounds {
                let holes = holes.join(", ");
                run.fail("COVERAGE", format!("covered {state}, not {goal}%; the holes: {holes}"));
            } else {
                stimulus(Round { seed: seeds.word(), holes }).await?;
            }
        }
        Ok(())
    }
}
