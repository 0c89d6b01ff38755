//! What a design has learned so far, kept so that later stimulus can be built from it.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::Draw;

/// One thing that a [`LearningDatabase`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<K, G, V = ()> {
    /// What it is known by.
    pub key: K,
    /// What it is filed under, such as the port of a station.
    pub group: G,
    /// Anything else that is known about it.
    pub value: V,
}

/// Intermediate results of a run. A reference model or a monitor writes them, and sequences pick
/// among them, so stimulus needs no hand-written values. Clones share the records.
///
/// Nothing takes longer with more records, and what a seed picks depends only on the run.
///
/// ```
/// use pinwright::{base::Draw, sequence::LearningDatabase};
///
/// // The handles that an allocator gave out, filed by owner, with their sizes.
/// let handles = LearningDatabase::<u32, &str, usize>::default();
/// handles.learn(7, "dma", 4096);
/// handles.learn(9, "cpu", 64);
/// let mut draw = Draw::new(1);
/// assert_eq!(handles.pick_in(&"dma", &mut draw).map(|r| (r.key, r.value)), Some((7, 4096)));
/// handles.forget(&7);
/// assert_eq!(handles.pick_where(|owner| *owner != "cpu", &mut draw), None);
/// ```
pub struct LearningDatabase<K, G, V = ()>(Rc<RefCell<Records<K, G, V>>>);

struct Records<K, G, V> {
    groups: IndexMap<G, Vec<(K, V)>, FxBuildHasher>,
    /// The position of each key: its group's, and its own in that group.
    places: FxHashMap<K, (usize, usize)>,
}

impl<K, G, V> Default for LearningDatabase<K, G, V> {
    fn default() -> Self {
        Self(Rc::new(RefCell::new(Records { groups: <_>::default(), places: <_>::default() })))
    }
}

impl<K, G, V> Clone for LearningDatabase<K, G, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Clone + Eq + Hash, G: Clone + Eq + Hash, V: Clone> LearningDatabase<K, G, V> {
    /// Stores a record, in the place of any with the same key.
    pub fn learn(&self, key: K, group: G, value: V) {
        self.forget(&key);
        let Records { groups, places } = &mut *self.0.borrow_mut();
        let entry = groups.entry(group);
        let (group, members) = (entry.index(), entry.or_default());
        places.insert(key.clone(), (group, members.len()));
        members.push((key, value));
    }

    /// Removes the record with this key, and says whether there was one.
    pub fn forget(&self, key: &K) -> bool {
        let Records { groups, places } = &mut *self.0.borrow_mut();
        let Some((group, position)) = places.remove(key) else { return false };
        groups[group].swap_remove(position);
        if let Some((moved, _)) = groups[group].get(position) {
            places.insert(moved.clone(), (group, position));
        }
        true
    }

    /// Removes every record.
    pub fn clear(&self) {
        let Records { groups, places } = &mut *self.0.borrow_mut();
        groups.clear();
        places.clear();
    }

    /// The record with this key.
    pub fn get(&self, key: &K) -> Option<Record<K, G, V>> {
        let records = self.0.borrow();
        let &(group, position) = records.places.get(key)?;
        records.at(group, position)
    }

    /// How many records there are.
    pub fn len(&self) -> usize {
        self.0.borrow().places.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many records a group has.
    pub fn len_in(&self, group: &G) -> usize {
        self.0.borrow().groups.get(group).map_or(0, Vec::len)
    }

    /// A copy of every record, group by group.
    pub fn records(&self) -> Vec<Record<K, G, V>> {
        let records = self.0.borrow();
        let sizes = records.groups.values().map(Vec::len).enumerate();
        let places = sizes.flat_map(|(group, size)| (0..size).map(move |at| (group, at)));
        places.filter_map(|(group, position)| records.at(group, position)).collect()
    }

    /// Any record, for one draw. `None` if there is none.
    pub fn pick(&self, draw: &mut Draw) -> Option<Record<K, G, V>> {
        self.pick_where(|_| true, draw)
    }

    /// Any record of one group, for one draw.
    pub fn pick_in(&self, group: &G, draw: &mut Draw) -> Option<Record<K, G, V>> {
        let records = self.0.borrow();
        let position = draw.below(records.groups.get(group).map_or(0, Vec::len) as u64);
        records.at(records.groups.get_index_of(group)?, position as usize)
    }

    /// Any record of the groups that are `wanted`, each as likely as the next, for one draw.
    pub fn pick_where(
        &self,
        wanted: impl Fn(&G) -> bool,
        draw: &mut Draw,
    ) -> Option<Record<K, G, V>> {
        let records = self.0.borrow();
        let sizes = records.groups.iter().map(|(g, all)| if wanted(g) { all.len() } else { 0 });
        let mut position = draw.below(sizes.clone().sum::<usize>() as u64) as usize;
        for (group, size) in sizes.enumerate() {
            match position.checked_sub(size) {
                None => return records.at(group, position),
                Some(beyond) => position = beyond,
            }
        }
        None
    }
}

impl<K: Clone, G: Clone, V: Clone> Records<K, G, V> {
    fn at(&self, group: usize, position: usize) -> Option<Record<K, G, V>> {
        let (group, members) = self.groups.get_index(group)?;
        let (key, value) = members.get(position)?.clone();
        Some(Record { key, group: group.clone(), value })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    #[test]
    fn it_holds_and_picks_what_a_plain_map_holds() {
        let (database, mut map) = (LearningDatabase::default(), BTreeMap::new());
        let mut draw = Draw::new(5);
        for value in 0..3000 {
            let (key, group) = (draw.below(40), draw.below(4));
            if draw.chance(1, 3) {
                assert_eq!(database.forget(&key), map.remove(&key).is_some());
            } else {
                database.learn(key, group, value);
                map.insert(key, Record { key, group, value });
            }
            assert_eq!((database.get(&key), database.len()), (map.get(&key).copied(), map.len()));
            match database.pick_in(&group, &mut draw) {
                Some(record) => assert!(record.group == group && map[&record.key] == record),
                None => assert!(map.values().all(|record| record.group != group)),
            }
        }
        let picks = (0..2000).filter_map(|_| database.pick_where(|&g| g != 2, &mut draw));
        let picked: BTreeSet<u64> = picks.map(|record| record.key).collect();
        assert_eq!(picked, map.values().filter(|r| r.group != 2).map(|r| r.key).collect());
    }
}
