//! A record of credit, congestion, faults and the selected path, in bounded memory.

use smallvec::SmallVec;

use super::{Fault, Link, Plan, Thresholds};
use crate::base::Time;

/// Past this many samples, every second one goes.
const MOST_SAMPLES: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub time: Time,
    /// For each shaper that is watched: whether it is abnormal, and its credit.
    pub signals: SmallVec<[(bool, f64); 4]>,
    pub faults: SmallVec<[Fault; 4]>,
    pub selected: [u8; 2],
    /// Whether anything but a credit differs from the sample before.
    is_event: bool,
}

/// The history of a [`ClosedLoop`](super::ClosedLoop): samples at an interval that grows with the
/// run, and at each change of a signal, a fault or a selector.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub(super) samples: Vec<Sample>,
    pub(super) thresholds: Thresholds,
    pub(super) floor: f64,
    pub(super) cbs: f64,
    pub(super) paths: Vec<String>,
    pub(super) shapers: Vec<String>,
    pub(super) links: Vec<String>,
    pub(super) receivers: &'static [&'static str],
    /// Whether a change of the selected path is an event. Among members it changes all the time.
    has_selector: bool,
    interval: Time,
    next: Time,
}

impl Timeline {
    pub(super) fn new(plan: &Plan) -> Self {
        let directions: &[&str] = if plan.two_way { &[" A>Z", " Z>A"] } else { &[""] };
        let of_direction = |way| plan.paths.iter().map(move |path| format!("{path}{way}"));
        Self {
            samples: Vec::new(),
            thresholds: plan.thresholds,
            floor: plan.shaper.floor,
            cbs: plan.shaper.cbs,
            paths: plan.paths.clone(),
            shapers: if plan.members.is_some() {
                plan.paths.clone()
            } else {
                vec!["shaper".into()]
            },
            links: directions.iter().flat_map(of_direction).collect(),
            receivers: if plan.two_way { &["A", "Z"] } else { &["receiver"] },
            has_selector: plan.members.is_none(),
            interval: plan.step() * 8,
            next: Time::ZERO,
        }
    }

    #[inline]
    pub(super) fn record(
        &mut self,
        time: Time,
        signals: &[(bool, f64)],
        links: &[Link],
        selected: [u8; 2],
    ) {
        let is_event = self.samples.last().is_none_or(|last| {
            (self.has_selector && last.selected != selected)
                || last.signals.iter().zip(signals).any(|(old, new)| old.0 != new.0)
                || last.faults.iter().zip(links).any(|(old, link)| old != link.fault())
        });
        if !is_event && time < self.next {
            return;
        }
        if self.samples.len() == MOST_SAMPLES {
            self.thin_out();
        }
        self.next = time + self.interval;
        let faults = links.iter().map(|link| *link.fault()).collect();
        self.samples.push(Sample { time, signals: signals.into(), faults, selected, is_event });
    }

    /// Events stay for as long as they fill at most half of the record.
    fn thin_out(&mut self) {
        let keep_events = self.samples.iter().filter(|s| s.is_event).count() <= MOST_SAMPLES / 2;
        let mut keep = false;
        self.samples.retain(|sample| {
            (keep_events && sample.is_event) || {
                keep = !keep;
                keep
            }
        });
        let span = self.samples.last().map_or(Time::ZERO, |last| last.time - self.samples[0].time);
        self.interval = self.interval.max(span / (MOST_SAMPLES as u64 / 2));
    }

    /// What each link is called.
    pub fn link_names(&self) -> &[String] {
        &self.links
    }

    /// The samples as CSV, one column for each quantity of the plot.
    pub fn to_csv(&self) -> Result<Vec<u8>, csv::Error> {
        let column = |what: &str, of: &str| {
            format!("{what}_{}", of.replace(' ', "_").replace('>', "_to_").to_lowercase())
        };
        let mut header = ["time_us", "low", "high", "floor"].map(String::from).to_vec();
        header
            .extend(self.shapers.iter().flat_map(|s| [column("credit", s), column("abnormal", s)]));
        header.extend(self.links.iter().map(|link| column("fault", link)));
        header.extend(self.receivers.iter().map(|end| column("selected", end)));

        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(header)?;
        let bytes = |credit: f64| (credit.round() as i64).to_string();
        for sample in &self.samples {
            let mut row = vec![format!("{:.3}", sample.time.as_secs_f64() * 1e6)];
            row.extend([self.thresholds.low, self.thresholds.high, self.floor].map(bytes));
            row.extend(sample.signals.iter().flat_map(|s| [bytes(s.1), u8::from(s.0).to_string()]));
            row.extend(sample.faults.iter().map(Fault::to_string));
            let selected = &sample.selected[..self.receivers.len()];
            row.extend(selected.iter().map(|&path| self.paths[usize::from(path)].clone()));
            csv.write_record(row)?;
        }
        csv.into_inner().map_err(|error| error.into_error().into())
    }
}
