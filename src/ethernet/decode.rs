//! Frames in words, for logs and failure messages.

use std::fmt::Write;

use super::frame::{FCS_BYTES, Header, has_good_fcs};

/// One line about a frame: its header, its length and, if it should have one, a bad FCS.
pub fn describe(frame: &[u8], with_fcs: bool) -> String {
    let header = Header::parse(frame).map_or("no whole header".into(), |header| header.to_string());
    let fcs = if with_fcs && !has_good_fcs(frame) { ", bad FCS" } else { "" };
    format!("{header}, {} bytes{fcs}", frame.len())
}

/// A table of the fields of two frames, in which those that differ are marked.
pub fn field_diff(expected: &[u8], actual: &[u8], with_fcs: bool) -> String {
    const SHOWN: usize = 8;
    let (expected, actual) = (Parts::of(expected, with_fcs), Parts::of(actual, with_fcs));
    let (wanted, got) = (expected.payload, actual.payload);
    let common = wanted.iter().zip(got).take_while(|(a, b)| a == b).count();
    let from = if wanted == got { 0 } else { common };
    let excerpt = |payload: &[u8]| match &payload[from..] {
        [] => "(ends)".to_owned(),
        rest => hex(&rest[..rest.len().min(SHOWN)]),
    };

    let mut rows: Vec<(String, String, String)> = (expected.fields().into_iter())
        .zip(actual.fields())
        .map(|((name, wanted), (_, got))| (name.to_owned(), wanted, got))
        .collect();
    rows.push((format!("payload[{from}..]"), excerpt(wanted), excerpt(got)));
    if with_fcs {
        rows.push(("fcs".to_owned(), expected.fcs, actual.fcs));
    }
    let mut table = format!("  {:16} {:24} actual", "field", "expected");
    for (name, wanted, got) in rows {
        let mark = if wanted == got { ' ' } else { '*' };
        let _ = write!(table, "\n{mark} {name:16} {wanted:24} {got}");
    }
    table
}

struct Parts<'a> {
    length: usize,
    header: Option<Header>,
    payload: &'a [u8],
    fcs: String,
}

impl<'a> Parts<'a> {
    fn of(frame: &'a [u8], with_fcs: bool) -> Self {
        let end = frame.len().saturating_sub(if with_fcs { FCS_BYTES } else { 0 });
        let (body, fcs) = frame.split_at(end);
        let header = Header::parse(body);
        let payload = &body[header.map_or(0, |header| header.size())..];
        let fcs = hex(fcs) + if has_good_fcs(frame) { "" } else { " (bad)" };
        Self { length: frame.len(), header, payload, fcs }
    }

    fn fields(&self) -> [(&'static str, String); 5] {
        let show = |field: fn(Header) -> String| self.header.map_or("-".to_owned(), field);
        [
            ("length", self.length.to_string()),
            ("destination", show(|h| h.destination.to_string())),
            ("source", show(|h| h.source.to_string())),
            ("tag", show(|h| h.tag.map_or("none".to_owned(), |tag| tag.to_string()))),
            ("type", show(|h| format!("{:#06x}", h.ether_type))),
        ]
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::super::frame::{Tag, retag, seal};
    use super::*;

    fn marked(table: &str) -> Vec<&str> {
        table.lines().filter_map(|line| line.strip_prefix("* ")?.split(' ').next()).collect()
    }

    #[test]
    fn a_diff_marks_the_fields_that_differ_and_no_others() {
        let (mut plain, mut tagged) = ((0..70).collect::<Vec<u8>>(), Vec::new());
        retag(&plain, Some(Tag::new(1, 5)), &mut tagged);
        seal(&mut plain);
        seal(&mut tagged);
        assert_eq!(marked(&field_diff(&plain, &tagged, true)), ["length", "tag", "fcs"]);

        let mut damaged = plain.clone();
        damaged[40] ^= 1;
        assert_eq!(marked(&field_diff(&plain, &damaged, true)), ["payload[26..]", "fcs"]);
        assert!(describe(&damaged, true).ends_with("74 bytes, bad FCS"));
    }

    #[test]
    fn frames_of_any_length_can_be_compared() {
        let whole = [0x81; 30];
        for length in 0..whole.len() {
            assert!(marked(&field_diff(&whole, &whole[..length], true)).contains(&"length"));
        }
    }
}
