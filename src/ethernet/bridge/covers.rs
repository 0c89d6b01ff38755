//! The functional coverage of a bridge. Bins that its features rule out do not exist.

use super::timeline::Arrival;
use super::{Fate, Prediction};
use crate::coverage::{Coverage, SparsePoint};
use crate::ethernet::{Defect, Features, Header, MIN_BODY};

/// What a frame or a command did to the table.
#[derive(Clone, Copy)]
pub(super) enum Learning {
    New,
    Refresh,
    Move,
    FullBucket,
    PortLimit,
    VlanLimit,
    MoveRefused,
    KeptStatic,
    StaticRefused,
}

/// Why an entry left the table.
#[derive(Clone, Copy)]
pub(super) enum Removal {
    Aged,
    FlushAll,
    FlushPort,
    FlushVlan,
    FlushPortVlan,
    Static,
    MadeStatic,
}

pub(super) struct Covers {
    ports: usize,
    length: SparsePoint,
    tail: SparsePoint,
    tag: SparsePoint,
    kind: SparsePoint,
    port_kind: SparsePoint,
    route: SparsePoint,
    edit: SparsePoint,
    edit_tail: SparsePoint,
    certainty: SparsePoint,
    learning: SparsePoint,
    removal: SparsePoint,
}

impl Covers {
    pub fn new(features: &Features, managed: bool, coverage: &Coverage) -> Self {
        let Features { ports, frames, table, .. } = features;
        let (vlans, ports) = (frames.vlans, *ports);
        let (runts, oversize) = (frames.drops(Defect::Runt), frames.drops(Defect::Oversize));
        let point = |name: &str, bins: &[(&str, bool)]| {
            coverage.sparse_point(&format!("ethernet.{name}"), bins.iter().copied())
        };
        let optional = [
            (Fate::Static, managed),
            (Fate::StaticMulticast, managed),
            (Fate::Reserved, frames.drops(Defect::Reserved)),
            (Fate::Runt, runts),
            (Fate::Oversize, oversize),
            (Fate::BadFcs, frames.drops(Defect::BadFcs)),
            (Fate::BadSource, frames.drops(Defect::BadSource)),
            (Fate::BadVlan, vlans),
        ];
        let exists =
            |fate| !optional.iter().any(|&(kind, exists)| kind as usize == fate && !exists);
        let kinds: Vec<_> =
            (0..).zip(Fate::NAMES).map(|(fate, name)| (name, exists(fate))).collect();
        let port_kinds =
            (0..ports).flat_map(|p| kinds.iter().map(move |(k, e)| (format!("{p},{k}"), *e)));
        let routes = (0..ports).flat_map(|i| (0..ports).map(move |e| (format!("{i}>{e}"), i != e)));
        let (edits, ages) = (managed && vlans, managed || table.age_cycles.is_some());
        let kinds_of_edit =
            [("kept", true), ("inserted", edits), ("removed", edits), ("replaced", edits)];
        let edit_tails = kinds_of_edit.iter().flat_map(|(edit, exists)| {
            (0..8).map(move |bytes| (format!("{edit},{bytes}"), *exists && edits))
        });
        Self {
            ports,
            edit_tail: coverage.sparse_point("ethernet.edit_length_mod_8", edit_tails),
            length: point(
                "length",
                &[
                    ("far_too_short", runts),
                    ("one_short", runts),
                    ("shortest", true),
                    ("padded_if_untagged", true),
                    ("short", true),
                    ("medium", true),
                    ("long", true),
                    ("longest_untagged", true),
                    ("longest_tagged", true),
                    ("one_over_untagged", oversize),
                    ("one_over_tagged", oversize),
                    ("far_too_long", oversize),
                ],
            ),
            tail: coverage.sparse_point("ethernet.length_mod_8", (0..8).map(|bytes| (bytes, true))),
            tag: point(
                "tag",
                &[("untagged", true), ("priority", true), ("tagged", true), ("vid_4095", vlans)],
            ),
            kind: point("kind", &kinds),
            port_kind: coverage.sparse_point("ethernet.port_kind", port_kinds),
            route: coverage.sparse_point("ethernet.route", routes),
            edit: point(
                "edit",
                &[&kinds_of_edit[..], &[("tagged_and_untagged", edits && ports > 2)]].concat(),
            ),
            certainty: point("lookup", &[("certain", true), ("open", true)]),
            learning: point(
                "learning",
                &[
                    ("new", true),
                    ("refresh", true),
                    ("move", true),
                    ("full_bucket", table.buckets_are_known()),
                    ("port_limit", managed),
                    ("vlan_limit", edits),
                    ("move_to_full_port", managed),
                    ("static_kept", managed),
                    ("static_refused", managed && table.buckets_are_known()),
                ],
            ),
            removal: point(
                "removal",
                &[
                    ("aged", ages),
                    ("flush_all", managed),
                    ("flush_port", managed),
                    ("flush_vlan", edits),
                    ("flush_port_vlan", edits),
                    ("static_removed", managed),
                    ("made_static", managed),
                ],
            ),
        }
    }

    /// `length` leaves out the FCS.
    #[inline]
    pub fn received(&self, header: &Header, length: usize) {
        let tagged = usize::from(header.tag.is_some());
        let starts = [MIN_BODY - 1, MIN_BODY, MIN_BODY + 1, MIN_BODY + 4, 128, 512];
        self.length.hit(match length.checked_sub(header.max_body()) {
            None => starts.iter().filter(|&&start| start <= length).count(),
            Some(0) => 7 + tagged,
            Some(1) => 9 + tagged,
            Some(_) => 11,
        });
        self.tail.hit(length % 8);
        let vid = header.tag.map(|tag| tag.vid());
        self.tag.hit(tagged + usize::from(vid > Some(0)) + usize::from(vid == Some(0xfff)));
    }

    #[inline]
    pub fn predicted(&self, frame: &Arrival, prediction: &Prediction) {
        self.certainty.hit(usize::from(prediction.outcomes.len() > 1));
        let outcome = &prediction.outcomes[0];
        self.kind.hit(outcome.fate as usize);
        self.port_kind.hit(frame.port * Fate::NAMES.len() + outcome.fate as usize);
        for port in outcome.ports.iter() {
            self.route.hit(frame.port * self.ports + port);
            let edit = match (frame.header.tag, outcome.tag_on(port)) {
                (came, leaves) if came == leaves => 0,
                (None, _) => 1,
                (_, None) => 2,
                _ => 3,
            };
            self.edit.hit(edit);
            self.edit_tail.hit(8 * edit + frame.length % 8);
        }
        let untagged = outcome.untagged & outcome.ports;
        if !untagged.is_empty() && untagged != outcome.ports {
            self.edit.hit(4);
        }
    }

    #[inline]
    pub fn learned(&self, learning: Learning) {
        self.learning.hit(learning as usize);
    }

    pub fn removed(&self, removal: Removal) {
        self.removal.hit(removal as usize);
    }
}
