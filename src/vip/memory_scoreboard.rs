//! Checks reads against writes, byte by byte, for any bus.
//!
//! A write takes effect in the model when it ends. It then stays on record, with what it replaced,
//! for as long as an access that overlapped it in time is open. A read that agrees with the model
//! costs one comparison; only one that does not looks at the record.

use std::collections::hash_map::Entry;
use std::fmt;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Lanes, Memory, Word, byte_mask, each_word};

/// How many more ended writes may pile up before those that nothing needs are dropped.
const SWEEP_AFTER: usize = 6;

/// A read or write that has begun and not ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access(usize);

/// A byte that no write explains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrongByte {
    /// Where it was read.
    pub address: u64,
    /// What was read.
    pub actual: u8,
    /// Every value that would have been right.
    pub expected: Vec<u8>,
}

impl fmt::Display for WrongByte {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let expected: Vec<String> = self.expected.iter().map(|v| format!("{v:#04x}")).collect();
        let Self { address, actual, .. } = self;
        write!(f, "byte {address:#x} reads {actual:#04x}, expected {}", expected.join(" or "))
    }
}

/// What a write does to one 64-bit word.
#[derive(Clone, Copy, Default)]
struct Change {
    new: Word,
    /// What the write replaced, where that was known.
    old: Word,
    /// The lanes that could have held anything before.
    blind: u8,
    /// The lanes that a write ordered after this one has covered since.
    superseded: u8,
}

#[derive(Default)]
struct Record {
    /// The first and last word.
    first: u64,
    last: u64,
    began: u64,
    ended: u64,
    order: u64,
    certain: bool,
    /// One for each word of a write; none for a read.
    changes: Vec<Change>,
    /// More values that words held on the way: early beats to the same address, and old doubts.
    passing: Vec<(u64, Word)>,
}

impl Record {
    fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    fn change(&self, index: u64) -> Option<&Change> {
        self.changes.get(index.wrapping_sub(self.first) as usize)
    }

    fn passing(&self, index: u64) -> impl Iterator<Item = Word> {
        self.passing.iter().filter(move |passing| passing.0 == index).map(|passing| passing.1)
    }
}

type Values = SmallVec<[Word; 3]>;

/// The reference model of a memory that serves several accesses at a time.
///
/// One access comes before another if it ended before the other began, or if both are writes with
/// the same order key. A byte has several right values only while no such order picks one. A byte
/// that was never written may read as anything once, and must then keep that value.
///
/// Addresses and lanes are those of [`Memory::write_lanes`]. Times are in any unit that never falls.
#[derive(Default)]
pub struct MemoryScoreboard {
    /// The bytes that have a single right value.
    settled: Memory,
    /// The values of bytes that have several, by word.
    doubts: FxHashMap<u64, Values>,
    records: Vec<Record>,
    unused: Vec<usize>,
    open: Vec<usize>,
    ended: Vec<usize>,
    sweep_at: usize,
    /// Scratch: the ended writes that the ending one has no order with.
    rivals: Vec<usize>,
}

impl MemoryScoreboard {
    /// The known contents, for a preload or a back-door write while no access is open.
    pub fn contents(&mut self) -> &mut Memory {
        &mut self.settled
    }

    /// A read of `bytes` is first offered.
    #[inline]
    pub fn begin_read(&mut self, now: u64, bytes: RangeInclusive<u64>) -> Access {
        let slot = self.unused.pop().unwrap_or_else(|| {
            self.records.push(Record::default());
            self.records.len() - 1
        });
        let record = &mut self.records[slot];
        (record.first, record.last, record.began) = (bytes.start() / 8, bytes.end() / 8, now);
        record.changes.clear();
        record.passing.clear();
        self.open.push(slot);
        Access(slot)
    }

    /// A write within `bytes` is first offered. Writes with the same `order` key take effect in the
    /// order in which they end.
    #[inline]
    pub fn begin_write(&mut self, now: u64, bytes: RangeInclusive<u64>, order: u64) -> Access {
        let access = self.begin_read(now, bytes);
        let record = &mut self.records[access.0];
        record.order = order;
        let count = (record.last + 1).saturating_sub(record.first);
        record.changes.resize(count as usize, Change::default());
        access
    }

    /// A beat of a write is first offered.
    #[inline]
    pub fn write(&mut self, access: Access, address: u64, data: &[u64], lanes: Lanes) {
        let record = &mut self.records[access.0];
        each_word(
            address,
            data,
            lanes,
            #[inline(always)]
            |index, word| {
                let offset = index.wrapping_sub(record.first) as usize;
                let Some(change) = record.changes.get_mut(offset) else { return };
                if change.new.lanes & word.lanes != 0 {
                    record.passing.push((index, change.new.only(word.lanes)));
                }
                change.new.overlay(word);
            },
        );
    }

    /// Checks a beat of a read. Says whether any of its bytes had a value to compare with.
    #[inline]
    pub fn read(
        &mut self,
        access: Access,
        address: u64,
        data: &[u64],
        lanes: Lanes,
    ) -> Result<bool, WrongByte> {
        let (mut compared, mut wrong) = (false, None);
        each_word(
            address,
            data,
            lanes,
            #[inline(always)]
            |index, seen| {
                let settled = self.settled.word(index);
                let agrees = seen.lanes & !settled.lanes == 0
                    && (seen.data ^ settled.data) & byte_mask(seen.lanes) == 0;
                compared |= agrees
                    || self.explain(access, index, seen, settled).unwrap_or_else(|byte| {
                        wrong.get_or_insert(byte);
                        false
                    });
            },
        );
        wrong.map_or(Ok(compared), Err)
    }

    /// A read has had its last beat.
    #[inline]
    pub fn end_read(&mut self, access: Access) {
        self.close(access);
        self.unused.push(access.0);
    }

    /// A write has had its response. Unless it is `certain`, as after an error response, each of
    /// its bytes may or may not have been stored.
    pub fn end_write(&mut self, now: u64, access: Access, certain: bool) {
        self.close(access);
        let mut write = std::mem::take(&mut self.records[access.0]);
        (write.ended, write.certain) = (now, certain);
        self.rivals.clear();
        for &slot in &self.ended {
            let earlier = &mut self.records[slot];
            if !earlier.overlaps(&write) {
                continue;
            }
            if earlier.ended >= write.began && earlier.order != write.order {
                self.rivals.push(slot);
            } else if certain {
                for index in earlier.first.max(write.first)..=earlier.last.min(write.last) {
                    let covered = write.changes[(index - write.first) as usize].new.lanes;
                    earlier.changes[(index - earlier.first) as usize].superseded |= covered;
                }
            }
        }
        let contested = !certain || !self.rivals.is_empty();
        for offset in 0..write.changes.len() {
            let (index, change) = (write.first + offset as u64, &mut write.changes[offset]);
            if change.new.lanes == 0 {
                continue;
            }
            change.old = self.settled.exchange(index, change.new, 0).only(change.new.lanes);
            change.blind = change.new.lanes & !change.old.lanes;
            if change.blind != 0 && !self.doubts.is_empty() {
                for doubt in self.take_doubts(index, change.blind) {
                    change.blind &= !doubt.lanes;
                    write.passing.push((index, doubt));
                }
            }
            if contested {
                self.doubt(&write, index, write.changes[offset]);
            }
        }
        self.records[access.0] = write;
        self.ended.push(access.0);
        if self.ended.len() > self.sweep_at {
            self.sweep(now);
        }
    }

    /// Forgets the contents, as after a reset that may have changed them.
    pub fn forget(&mut self) {
        self.settled.clear();
        self.doubts.clear();
        self.unused.append(&mut self.ended);
    }

    /// Forgets the words that hold `bytes`, as when a write to them fails after it has ended.
    pub(crate) fn forget_bytes(&mut self, bytes: RangeInclusive<u64>) {
        for index in bytes.start() / 8..=bytes.end() / 8 {
            self.settled.exchange(index, Word::default(), u8::MAX);
            self.doubts.remove(&index);
        }
    }

    fn close(&mut self, access: Access) {
        if let Some(position) = self.open.iter().position(|&slot| slot == access.0) {
            self.open.swap_remove(position);
        }
    }

    /// Drops the ended writes that no open or future access overlaps.
    fn sweep(&mut self, now: u64) {
        let Self { records, open, ended, unused, .. } = self;
        ended.retain(|&slot| {
            let write = &records[slot];
            let needs = |access: &Record| access.began <= write.ended && access.overlaps(write);
            let needed = write.ended == now || open.iter().any(|&other| needs(&records[other]));
            unused.extend((!needed).then_some(slot));
            needed
        });
        self.sweep_at = self.ended.len() * 3 / 2 + SWEEP_AFTER;
    }

    /// Notes the values besides its own that a word may hold after `write`.
    fn doubt(&mut self, write: &Record, index: u64, change: Change) {
        let mut values = Values::new();
        for rival in self.rivals.iter().map(|&slot| &self.records[slot]) {
            let Some(theirs) = rival.change(index) else { continue };
            let standing = change.new.lanes & !theirs.superseded;
            values.push(theirs.new.only(standing));
            values
                .extend(rival.passing(index).filter(|_| !rival.certain).map(|w| w.only(standing)));
        }
        let mut blind = 0;
        if !write.certain {
            blind = change.blind;
            values.push(change.old);
            values.extend(write.passing(index));
        }
        values.iter_mut().for_each(|v| v.lanes &= !blind & !change.new.agrees(v.data));
        values.retain(|value| value.lanes != 0);
        let lanes = values.iter().fold(0, |lanes, value| lanes | value.lanes);
        self.settled.exchange(index, Word::default(), lanes | blind);
        if lanes != 0 {
            values.push(change.new.only(lanes));
            self.doubts.entry(index).or_default().extend(values);
        }
    }

    fn take_doubts(&mut self, index: u64, lanes: u8) -> Values {
        let Entry::Occupied(mut doubts) = self.doubts.entry(index) else { return Values::new() };
        let taken = doubts.get().iter().map(|doubt| doubt.only(lanes));
        let taken = taken.filter(|doubt| doubt.lanes != 0).collect();
        doubts.get_mut().retain(|doubt| {
            doubt.lanes &= !lanes;
            doubt.lanes != 0
        });
        if doubts.get().is_empty() {
            doubts.remove();
        }
        taken
    }

    /// Checks a word that does not simply agree with the settled contents, and learns from it.
    #[inline(never)]
    fn explain(
        &mut self,
        access: Access,
        index: u64,
        seen: Word,
        settled: Word,
    ) -> Result<bool, WrongByte> {
        let (mut right, mut valued) = (settled.agrees(seen.data), 0);
        let (blind, racing) = self.visit(access, index, settled, |value| {
            right |= value.agrees(seen.data);
            valued |= value.lanes;
        });
        let wrong = seen.lanes & !(right | blind);
        if wrong != 0 {
            return Err(self.wrong_byte(access, index, seen, wrong.trailing_zeros()));
        }
        let learnt = seen.only(!settled.lanes & !racing);
        if learnt.lanes != 0 {
            self.settled.exchange(index, learnt, 0);
            if learnt.lanes & valued != 0 {
                self.take_doubts(index, learnt.lanes);
            }
        }
        Ok(seen.lanes & !blind != 0)
    }

    /// Visits each value that a read may see in a word. Returns the lanes that may hold anything,
    /// and those that some write changed during the read.
    fn visit(
        &self,
        read: Access,
        index: u64,
        settled: Word,
        mut visit: impl FnMut(Word),
    ) -> (u8, u8) {
        let (mut blind, mut racing) = (!settled.lanes, 0);
        visit(settled);
        if blind != 0 {
            for &doubt in self.doubts.get(&index).into_iter().flatten() {
                blind &= !doubt.lanes;
                visit(doubt);
            }
        }
        let began = self.records[read.0].began;
        let ended = self.ended.iter().filter(|&&slot| self.records[slot].ended >= began);
        for write in self.open.iter().chain(ended).map(|&slot| &self.records[slot]) {
            let Some(change) = write.change(index) else { continue };
            blind |= change.blind;
            racing |= change.new.lanes;
            [change.new, change.old].into_iter().chain(write.passing(index)).for_each(&mut visit);
        }
        (blind, racing)
    }

    #[cold]
    fn wrong_byte(&self, read: Access, index: u64, seen: Word, lane: u32) -> WrongByte {
        let byte = |word: Word| (word.data >> (8 * lane)) as u8;
        let mut expected = Vec::new();
        self.visit(read, index, self.settled.word(index), |value| {
            if value.lanes >> lane & 1 == 1 && !expected.contains(&byte(value)) {
                expected.push(byte(value));
            }
        });
        WrongByte { address: index * 8 + u64::from(lane), actual: byte(seen), expected }
    }
}

#[cfg(test)]
mod tests;
