use std::collections::BTreeSet;

use super::*;
use crate::base::Draw;

/// Drives byte 0 of a scoreboard, one step of time per call.
#[derive(Default)]
struct Byte {
    board: MemoryScoreboard,
    now: u64,
}

impl Byte {
    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    fn offer(&mut self, order: u64, values: &[u64]) -> Access {
        let now = self.tick();
        let write = self.board.begin_write(now, 0..=0, order);
        values.iter().for_each(|&value| self.board.write(write, 0, &[value], 1));
        write
    }

    fn end(&mut self, write: Access, certain: bool) {
        let now = self.tick();
        self.board.end_write(now, write, certain);
    }

    fn store(&mut self, value: u64) {
        let write = self.offer(0, &[value]);
        self.end(write, true);
    }

    fn begin_read(&mut self) -> Access {
        let now = self.tick();
        self.board.begin_read(now, 0..=0)
    }

    /// What `read` may see, found by offering a value that nothing writes.
    fn allowed(&mut self, read: Access) -> BTreeSet<u8> {
        self.board.read(read, 0, &[0xff], 1).unwrap_err().expected.into_iter().collect()
    }

    fn allowed_now(&mut self) -> Vec<u8> {
        let read = self.begin_read();
        let allowed = self.allowed(read);
        self.board.end_read(read);
        allowed.into_iter().collect()
    }
}

#[test]
fn an_unwritten_byte_is_no_check_and_must_keep_its_first_value() {
    let mut byte = Byte::default();
    let read = byte.begin_read();
    assert_eq!(byte.board.read(read, 0, &[9], 1), Ok(false));
    assert_eq!(byte.board.read(read, 0, &[9], 1), Ok(true));
    assert_eq!(byte.allowed_now(), [9]);
    byte.board.forget();
    assert_eq!(byte.board.read(read, 0, &[3], 1), Ok(false));
}

#[test]
fn a_write_loosens_only_the_bytes_that_it_strobes() {
    let mut board = MemoryScoreboard::default();
    board.contents().write(4, &[1, 2, 3, 4]);
    let (write, read) = (board.begin_write(1, 4..=7, 0), board.begin_read(1, 4..=7));
    board.write(write, 4, &[0x0909_0909], 0b0010);
    assert_eq!(board.read(read, 4, &[0x0403_0901], 0b1111), Ok(true));
    let wrong = board.read(read, 4, &[0x0409_0201], 0b1111).unwrap_err();
    assert_eq!(wrong.to_string(), "byte 0x6 reads 0x09, expected 0x03");
}

#[test]
fn unordered_writes_leave_a_doubt_that_the_next_read_settles() {
    let mut byte = Byte::default();
    let writes = [byte.offer(1, &[1]), byte.offer(2, &[2])];
    writes.into_iter().for_each(|write| byte.end(write, true));
    assert_eq!(byte.allowed_now(), [1, 2]);
    let read = byte.begin_read();
    assert_eq!(byte.board.read(read, 0, &[1], 1), Ok(true));
    assert_eq!(byte.allowed_now(), [1]);
}

#[test]
fn a_failed_write_may_have_stored_any_of_its_beats() {
    let mut byte = Byte::default();
    byte.store(1);
    let write = byte.offer(0, &[2, 3]);
    byte.end(write, false);
    assert_eq!(byte.allowed_now(), [1, 2, 3]);
    byte.store(4);
    assert_eq!(byte.allowed_now(), [4]);
}

#[test]
fn a_read_that_begins_as_a_write_ends_may_miss_it() {
    let mut byte = Byte::default();
    byte.store(1);
    byte.store(2);
    let read = byte.board.begin_read(byte.now, 0..=0);
    assert_eq!(byte.allowed(read), [1, 2].into());
    assert_eq!(byte.allowed_now(), [2]);
}

/// Compares with the definition: a read may see a write unless another one, ordered after it, ended
/// before the read began. Early beats show only while their write is open.
#[test]
fn the_allowed_values_are_exactly_those_that_the_order_leaves() {
    struct Write {
        access: Access,
        order: u64,
        began: u64,
        ended: u64,
        values: [u8; 2],
    }
    for seed in 0..300 {
        let (mut byte, mut draw) = (Byte::default(), Draw::new(seed));
        byte.store(0);
        let first = Write { access: Access(0), order: 0, began: 1, ended: 2, values: [0, 0] };
        let (mut writes, mut reads) = (vec![first], Vec::new());
        while writes.len() < 60 {
            let order = draw.below(3);
            match draw.below(7) {
                0 | 1 => {
                    let values = [writes.len() as u8 + 100, writes.len() as u8];
                    let access = byte.offer(order, &values.map(u64::from));
                    writes.push(Write { access, order, began: byte.now, ended: u64::MAX, values });
                }
                2 => reads.push((byte.begin_read(), byte.now)),
                3 if !reads.is_empty() => {
                    byte.board.end_read(reads.remove(order as usize % reads.len()).0);
                }
                _ => {
                    let open = |w: &&mut Write| w.order == order && w.ended == u64::MAX;
                    if let Some(write) = writes.iter_mut().find(open) {
                        byte.end(write.access, true);
                        write.ended = byte.now;
                    }
                }
            }
            for &(read, began) in &reads {
                let hides = |later: &Write, write: &Write| {
                    let same_order = later.order == write.order && later.began > write.began;
                    later.ended < began && (same_order || write.ended < later.began)
                };
                let visible = writes.iter().filter(|w| !writes.iter().any(|later| hides(later, w)));
                let values = visible.flat_map(|w| &w.values[usize::from(w.ended < began)..]);
                assert_eq!(byte.allowed(read), values.copied().collect(), "seed {seed}");
            }
        }
    }
}

#[test]
fn endless_overlapping_traffic_keeps_a_bounded_record() {
    let mut byte = Byte::default();
    let mut open = byte.offer(0, &[0]);
    for step in 1..10_000 {
        let next = byte.offer(step % 2, &[step % 200]);
        byte.end(std::mem::replace(&mut open, next), true);
    }
    assert!(byte.board.records.len() < 20 && byte.board.doubts[&0].len() < 4);
}
