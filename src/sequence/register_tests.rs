//! The ready-made register tests. They only make traffic: the predictor judges every read.

use std::collections::BTreeSet;

use crate::base::{Draw, Result, Stream, bits};
use crate::ral::{
    BusOperation, Field, Location, Operations, Register, RegisterMap, RegisterTest, Unmapped,
};
use crate::vip::Registers;

/// The most elements of one array or table that a test walks through. Of more, it takes a sample.
const WALKED: u64 = 1 << 14;
/// The same for the bit bash, which spends four accesses on each bit.
const BASHED: u64 = 16;
/// The random test lasts as long as the run's traffic, and for at least this many turns.
const LEAST_TURNS: u32 = 1000;

/// Runs one of the ready-made tests, or [all](RegisterTest::All) of them in turn.
pub async fn test_registers(registers: &Registers, test: RegisterTest) -> Result<()> {
    let chosen = |other: &RegisterTest| test == RegisterTest::All || test == *other;
    for test in RegisterTest::EACH.into_iter().filter(chosen) {
        let choices = registers.run().choices();
        let name = format!("registers.{test}");
        let mut tester =
            Tester { registers, test, stream: choices.stream(&name), setup: choices.setup(&name) };
        match test {
            RegisterTest::Reset => tester.reset_values().await?,
            RegisterTest::BitBash => tester.bit_bash().await?,
            RegisterTest::Aliasing => tester.aliasing().await?,
            RegisterTest::TableWalk => tester.table_walk().await?,
            RegisterTest::ReadWrite | RegisterTest::All => tester.read_write().await?,
        }
    }
    Ok(())
}

/// The ready-made tests that have something to compare in `map`.
pub(crate) fn register_tests(map: &RegisterMap) -> impl Iterator<Item = RegisterTest> {
    RegisterTest::EACH.into_iter().filter(|&test| {
        subjects(map, test).flat_map(|location| map.fields(location)).any(|(_, field)| {
            let resets = field.reset.is_some() && field.takes_part_in(RegisterTest::Reset);
            let comparable = field.access.readable() && !field.volatile;
            comparable && field.takes_part_in(test) && (resets || test != RegisterTest::Reset)
        })
    })
}

/// The registers and tables that `test` works on.
fn subjects(map: &RegisterMap, test: RegisterTest) -> impl Iterator<Item = Location> {
    map.locations().filter(move |&location| {
        let Register { table, fields, .. } = map.register(location);
        let mut included = fields.iter().filter(|field| field.takes_part_in(test));
        match test {
            RegisterTest::Reset => included.any(|field| field.reset.is_some()),
            RegisterTest::BitBash if *table => false,
            RegisterTest::TableWalk if !table => false,
            _ => included.next().is_some(),
        }
    })
}

/// One step of a directed test.
#[derive(Clone, Copy)]
enum Step {
    Read(Location),
    /// Takes each field as near to this pattern as its policy allows.
    Reach(Location, u64),
    /// Inverts these bits of one field, if its policy allows.
    Flip(Location, u64),
    /// Writes this data to one field, whatever its policy makes of it.
    Present(Location, u64),
    /// Writes ones to, then reads, the word at a byte address that no register has.
    Stray(u64),
}

struct Tester<'a> {
    registers: &'a Registers,
    test: RegisterTest,
    stream: Stream,
    setup: Draw,
}

impl Tester<'_> {
    /// The elements of the array at `first`, in order: all, or else `most` of them, which include
    /// the ends and one for each address bit.
    fn elements(&mut self, first: Location, most: u64) -> Vec<Location> {
        let count = self.registers.map().register(first).elements();
        let mut chosen = BTreeSet::new();
        if count <= most.max(2) {
            chosen.extend(0..count);
        } else {
            let powers = (0..=(count - 1).ilog2()).map(|bit| 1 << bit);
            chosen.extend(powers.chain([0, count - 1]));
            while (chosen.len() as u64) < most {
                chosen.insert(self.setup.below(count));
            }
        }
        chosen.into_iter().map(|index| first.at(index)).collect()
    }

    fn all_elements(&mut self, most: impl Fn(&Register) -> u64) -> Vec<Location> {
        let (map, test) = (self.registers.map(), self.test);
        let elements = |first| self.elements(first, most(map.register(first)));
        subjects(map, test).flat_map(elements).collect()
    }

    /// Reads `location`, unless that would disturb a field that is excluded.
    async fn read(&self, location: Location) -> Result<()> {
        let fields = &self.registers.map().register(location).fields;
        let disturbs = |f: &Field| f.access.read_has_effect() && !f.takes_part_in(self.test);
        if fields.iter().any(|field| field.access.readable()) && !fields.iter().any(disturbs) {
            self.registers.access(|model, bus| model.plan_read(location, bus)).await?;
        }
        Ok(())
    }

    /// Writes `data(field's location, field, mirrored value)` to the fields that are not excluded,
    /// on the byte lanes in `lanes`.
    async fn write(
        &self,
        location: Location,
        lanes: u8,
        mut data: impl FnMut(Location, &Field, u64) -> Option<u64>,
    ) -> Result<()> {
        let map = self.registers.map();
        let register = map.register(location);
        // A read-only register may share its address with a write-only one.
        let written = map.decode(register.bytes(location.index()).start, true);
        if written.is_some_and(|written| written != location.whole()) {
            return Ok(());
        }
        let excluded = |at| map.fields(at).any(|(_, field)| !field.takes_part_in(self.test));
        if self.registers.model().needs_read_before_write(location, excluded) {
            self.read(location).await?;
        }
        let written = self.registers.access(|model, bus| {
            let mut writes = model.plan_fields(location, bus, |at, field| {
                let mirrored =
                    model.mirrored(at).ok().filter(|_| field.takes_part_in(self.test))?;
                data(at, field, mirrored)
            });
            // Some buses tell a read from a write by its having no strobes.
            let narrowed =
                writes.iter_mut().filter(|write| bus.strobes && write.strobes & lanes != 0);
            narrowed.for_each(|write| write.strobes &= lanes);
            Ok(writes)
        });
        written.await.map(drop)
    }

    async fn take(&self, steps: impl Iterator<Item = Step>) -> Result<()> {
        for (step, _) in self.stream.select(steps) {
            match step {
                Step::Read(location) => self.read(location).await,
                Step::Reach(location, pattern) => {
                    let data = |_, field: &Field, now| {
                        Some(
                            field.access.data_to_reach(now, pattern.rotate_right(field.lsb as u32)),
                        )
                    };
                    self.write(location, u8::MAX, data).await
                }
                Step::Flip(location, bits) => {
                    let data = |at, field: &Field, now| {
                        (at == location).then(|| field.access.data_to_reach(now, now ^ bits))
                    };
                    self.write(location, u8::MAX, data).await
                }
                Step::Present(location, data) => {
                    self.write(location, u8::MAX, |at, _, _| (at == location).then_some(data)).await
                }
                Step::Stray(address) => {
                    let bytes = self.registers.bus()?.bytes as u32;
                    let (data, strobes) = (bits::mask(bytes * 8), bits::mask(bytes) as u8);
                    let both =
                        [true, false].map(|write| BusOperation { write, address, data, strobes });
                    self.registers.access(|_, _| Ok(Operations::from(both))).await.map(drop)
                }
            }?;
        }
        Ok(())
    }

    /// Reads each register twice: the second read shows what the first did to it.
    async fn reset_values(&mut self) -> Result<()> {
        let elements = self.all_elements(|_| WALKED);
        self.take(elements.iter().flat_map(|&at| [Step::Read(at); 2])).await
    }

    async fn bit_bash(&mut self) -> Result<()> {
        let (elements, map) = (self.all_elements(|_| BASHED), self.registers.map());
        let fields = elements.iter().flat_map(|&element| map.fields(element));
        let steps =
            fields.filter(|(_, field)| field.takes_part_in(self.test)).flat_map(|(at, field)| {
                let flips =
                    (0..2 * field.width).map(move |bit| Step::Flip(at, 1 << (bit % field.width)));
                let writes = flips.chain([0, u64::MAX, 0].map(|data| Step::Present(at, data)));
                // The first read tells the mirror what a field with no reset value holds.
                [Step::Read(at)]
                    .into_iter()
                    .chain(writes.flat_map(move |write| [write, Step::Read(at)]))
            });
        self.take(steps).await
    }

    /// The March C- memory test, which finds any write that lands in a second place.
    async fn aliasing(&mut self) -> Result<()> {
        let elements = self.all_elements(|register| if register.table { 0 } else { WALKED });
        let strays = self.strays(&elements)?;
        let up = |pattern| march(elements.iter(), pattern);
        let down = |pattern| march(elements.iter().rev(), pattern);
        let steps = up(0).chain(strays.into_iter().map(Step::Stray));
        let steps = steps.chain(up(!0)).chain(up(0)).chain(down(!0)).chain(down(0));
        self.take(steps.chain(elements.iter().map(|&at| Step::Read(at)))).await
    }

    /// The words that no register has, and whose address is one bit away from a register's.
    fn strays(&self, elements: &[Location]) -> Result<BTreeSet<u64>> {
        let (map, bus) = (self.registers.map(), self.registers.bus()?);
        if map.unmapped() == Unmapped::Unchecked {
            return Ok(BTreeSet::new());
        }
        let address_bits =
            bus.bytes.ilog2()..(bus.address_width + map.address_unit().ilog2()).min(64);
        let words = elements.iter().filter(|at| at.index() == 0).flat_map(|&at| {
            let word = map.register(at).address & !(bus.bytes - 1);
            address_bits.clone().map(move |bit| word ^ 1 << bit)
        });
        Ok(words.filter(|&word| map.is_unmapped(word, bus.bytes)).collect())
    }

    /// The MATS+ memory test on a random pattern, which takes each bit of each entry both ways.
    async fn table_walk(&mut self) -> Result<()> {
        let (entries, pattern) = (self.all_elements(|_| WALKED), self.setup.word());
        let fill = entries.iter().map(|&at| Step::Reach(at, pattern));
        let steps = fill.chain(march(entries.iter(), !pattern));
        self.take(steps.chain(march(entries.iter().rev(), pattern))).await
    }

    async fn read_write(&mut self) -> Result<()> {
        let (map, run) = (self.registers.map(), self.registers.run());
        let subjects: Vec<_> = subjects(map, self.test).collect();
        let mut turns = 0..LEAST_TURNS;
        while (turns.next().is_some() || run.generating())
            && let Some(mut draw) = self.stream.draw()
            && let Some(&first) = draw.pick(&subjects)
        {
            let count = map.register(first).elements();
            let location = first.at(draw.value(count.ilog2() + 1) % count);
            let (writes, reads) = [(1, 1), (1, 1), (0, 1), (1, 0), (2, 2)][draw.below(5) as usize];
            for _ in 0..writes {
                let lanes = if draw.chance(1, 3) { !draw.word() as u8 } else { u8::MAX };
                let mut data = draw.fork();
                self.write(location, lanes, |_, field, _| Some(data.value(field.width as u32)))
                    .await?;
            }
            for _ in 0..reads {
                self.read(location).await?;
            }
            // A register that can be neither read nor written takes no time.
            run.edge(Default::default()).await;
        }
        Ok(())
    }
}

/// One element of a march test: each place in turn is read, then written with `pattern`.
fn march<'a>(
    places: impl Iterator<Item = &'a Location>,
    pattern: u64,
) -> impl Iterator<Item = Step> {
    places.flat_map(move |&at| [Step::Read(at), Step::Reach(at, pattern)])
}
