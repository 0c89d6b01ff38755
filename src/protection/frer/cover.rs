//! The functional coverage of FRER. A bin exists only where the attributes let some seed reach it.

use super::{Algorithm, Finding, FrerAttributes, Verdict};
use crate::coverage::{CoverPoint, Coverage, SparsePoint};
use crate::protection::FaultKind;

/// Things that happen to the stream.
#[derive(Clone, Copy)]
pub(super) enum Happening {
    Wraparound,
    CopiesTogether,
    Timeout,
    Lost,
    Errored,
    PredictedDuplicate,
    LatentQuiet,
    LatentError,
}

pub(super) struct Cover {
    verdicts: SparsePoint,
    distances: SparsePoint,
    happenings: SparsePoint,
    members: CoverPoint,
}

impl Cover {
    pub fn new(
        coverage: &Coverage,
        attributes: &FrerAttributes,
        members: usize,
        wraps: bool,
        latent: bool,
    ) -> Self {
        let has = |kind| attributes.faults.contains(&kind);
        let (jumps, matching) =
            (has(FaultKind::SequenceJump), attributes.algorithm.contains(&Algorithm::Match));
        let vector = attributes.algorithm.contains(&Algorithm::Vector);
        let tagless = |passes| vector && jumps && attributes.take_no_sequence.contains(&passes);
        let verdicts = [
            ("vector,first", vector),
            ("vector,next", vector),
            ("vector,ahead", vector && jumps),
            ("vector,late", vector && jumps),
            ("vector,tagless_passed", tagless(true)),
            ("vector,duplicate", vector),
            ("vector,rogue", vector && jumps),
            ("vector,tagless_dropped", tagless(false)),
            ("match,first", matching),
            ("match,next", matching),
            ("match,other", matching),
            ("", false),
            ("match,tagless_passed", matching && jumps),
            ("match,duplicate", matching),
        ];
        let distances = ["-H", "-H+1", "H-1", "H", "opposite"].map(|name| (name, vector && jumps));
        let happenings = [
            ("wraparound", wraps),
            ("copies_together", true),
            ("timeout", attributes.reset_time.is_some()),
            ("lost", vector && jumps && attributes.double_faults),
            ("errored", has(FaultKind::ErroredFrames)),
            ("predicted_duplicate", jumps),
            ("no_latent_error", latent),
            ("latent_error", latent),
        ];
        Self {
            verdicts: coverage.sparse_point("frer.verdict", verdicts),
            distances: coverage.sparse_point("frer.distance", distances),
            happenings: coverage.sparse_point("frer.event", happenings),
            members: coverage
                .point("frer.passed_from", (0..members).map(|m| format!("{m}_of_{members}"))),
        }
    }

    pub fn verdict(&self, algorithm: Algorithm, verdict: Verdict, member: usize) {
        self.verdicts.hit(algorithm as usize * 8 + verdict as usize);
        if verdict.passes() {
            self.members.hit(member);
        }
    }

    /// A frame came this far from the latest number, with a history of `length`.
    pub fn distance(&self, distance: i16, length: i16) {
        let marks = [-length, 1 - length, length - 1, length, i16::MIN];
        self.distances.hit(marks.iter().position(|&mark| mark == distance).unwrap_or(usize::MAX));
    }

    pub fn note(&self, happening: Happening, happened: bool) {
        if happened {
            self.happenings.hit(happening as usize);
        }
    }

    pub fn finding(&self, finding: Finding) {
        self.note(Happening::LatentQuiet, finding == Finding::Quiet);
        self.note(Happening::LatentError, finding == Finding::Signalled);
    }
}
