//! The model against a plain switch that takes each frame at a random moment within its latency.

use std::collections::BTreeMap;

use super::*;
use crate::base::Draw;
use crate::ethernet::{Framing, Hash, TableShape, WhenFull};

const LATENCY: u64 = 20;
const PORT_LIMIT: usize = 3;

struct Sent {
    port: usize,
    source: Station,
    destination: Station,
    ended: u64,
    acted: u64,
}

fn features(when_full: WhenFull) -> Features {
    let (size, ways, hash) = (8, Some(2), Some(Hash::XorFold));
    let table =
        TableShape { size, ways, hash, when_full, learning_latency: LATENCY, ..<_>::default() };
    let frames = Framing { fcs: false, vlans: false, ..Framing::default() };
    Features { ports: 3, frames, table, tolerance: 0.0 }
}

fn traffic(gaps: (u64, u64), draw: &mut Draw) -> Vec<Sent> {
    let (mut ended, mut latest) = (0, [0; 3]);
    let frame = |_| {
        let station = |draw: &mut Draw| Station::new(Mac::new(draw.range(1, 12)), 0);
        let (port, source, destination) = (draw.below(3) as usize, station(draw), station(draw));
        ended += draw.range(gaps.0, gaps.1);
        // The frames of one port keep their order.
        latest[port] = latest[port].max(ended + draw.range(0, LATENCY));
        Sent { port, source, destination, ended, acted: latest[port] }
    };
    (0..60).map(frame).collect()
}

/// Where the plain switch sends each frame.
fn forward(features: &Features, frames: &[Sent], draw: &mut Draw) -> Vec<PortSet> {
    let (mut table, shape) = (BTreeMap::<Station, usize>::new(), &features.table);
    let (mut order, mut sent) =
        (Vec::from_iter(0..frames.len()), vec![PortSet::NONE; frames.len()]);
    order.sort_by_key(|&index| frames[index].acted);
    for index in order {
        let Sent { port, source, destination, .. } = frames[index];
        let ports = table.get(&destination).map_or(features.all_ports(), |&at| PortSet::only(at));
        sent[index] = ports - PortSet::only(port);
        table.remove(&source);
        if table.values().filter(|&&at| at == port).count() >= PORT_LIMIT {
            continue;
        }
        let beside = |other: &Station| shape.bucket(*other) == shape.bucket(source);
        let bucket: Vec<_> = table.keys().copied().filter(beside).collect();
        if bucket.len() == shape.ways() {
            match shape.when_full {
                WhenFull::Refuse => continue,
                WhenFull::Replace => table.remove(draw.pick(&bucket).unwrap()),
            };
        }
        table.insert(source, port);
    }
    sent
}

fn predict(features: &Features, frames: &[Sent]) -> Vec<Prediction> {
    let mut settings = Settings::new(features);
    for port in 0..features.ports {
        settings.apply(Change::PortLimit(port, PORT_LIMIT as u32));
    }
    let mut bridge = Bridge::new(features.clone(), settings, false, &Coverage::default());
    let (mut predictions, mut prediction) = (Vec::new(), Prediction::default());
    for cycle in 0..frames[frames.len() - 1].ended + 2 * LATENCY {
        for (token, frame) in frames.iter().enumerate().filter(|(_, f)| f.ended == cycle) {
            let (source, destination) = (frame.source.mac(), frame.destination.mac());
            let mut bytes = Vec::new();
            Header { source, destination, ..Header::default() }.write(&mut bytes);
            bytes.resize(MIN_BODY, 0);
            bridge.receive(frame.port, &bytes, cycle, cycle, token);
        }
        while bridge.predict(cycle, &mut prediction).is_some() {
            predictions.push(prediction.clone());
        }
    }
    predictions
}

#[test]
fn whatever_a_correct_switch_does_is_allowed() {
    for seed in (0..2000).chain([5520, 19460]) {
        let features = features(if seed % 4 == 0 { WhenFull::Replace } else { WhenFull::Refuse });
        let mut draw = Draw::new(seed);
        let frames = traffic((1, 10 + seed % 100), &mut draw);
        let (sent, predictions) =
            (forward(&features, &frames, &mut draw), predict(&features, &frames));
        assert_eq!(predictions.len(), frames.len());
        for (index, (ports, prediction)) in sent.iter().zip(&predictions).enumerate() {
            let allowed = prediction.outcomes.iter().any(|outcome| outcome.ports == *ports);
            assert!(allowed, "seed {seed}, frame {index}: sent to {ports}, but for {prediction}");
        }
    }
}

#[test]
fn nothing_is_left_open_between_frames_that_do_not_race() {
    let features = features(WhenFull::Refuse);
    for seed in 0..200 {
        let frames = traffic((LATENCY + 1, LATENCY + 3), &mut Draw::new(seed));
        for (frame, prediction) in frames.iter().zip(predict(&features, &frames)) {
            let open = prediction.outcomes.len() > 1 && frame.source != frame.destination;
            assert!(!open, "seed {seed}: {prediction}");
        }
    }
}

#[test]
fn the_hash_is_the_documented_one() {
    let table =
        TableShape { size: 16384, ways: Some(4), hash: Some(Hash::XorFold), ..<_>::default() };
    let station = Station::new(Mac::new(0x0212_3456_789a), 100);
    assert_eq!(table.bucket(station), 0x021 ^ 0x234 ^ 0x567 ^ 0x89a ^ 100);
    assert_eq!(table.bucket(table.moved_to_bucket(station, 7)), 7);
}
