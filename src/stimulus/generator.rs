//! Makes the vectors of a plan, one vector's worth of memory at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use super::axi::{self, AxiOperation};
use super::constraint::{self, Rule, value_of};
use super::plan::{EntryPlan, Geometry, INDEX, Plan, SUB};
use super::{Layout, Vector};
use crate::base::{Choices, Context, Draw, Error, Result, Stream, bits};

/// How often an operation is drawn before its constraints count as impossible.
const ATTEMPTS: u32 = 10_000;
/// How often an address whose burst crosses a page is drawn again before it is moved instead.
const ADDRESS_ATTEMPTS: u32 = 8;

/// The vectors of a plan under one seed.
pub(super) struct Generator {
    plan: Rc<Plan>,
    choices: Choices,
    /// How many entries have been started.
    started: usize,
    stream: Stream,
    /// The next vector of the current entry, and how many it has.
    index: u64,
    count: u64,
    /// The last launch time, once there is one.
    launch: Option<u64>,
    /// For each `fixed` field, its next value, once the base is drawn.
    cursors: Vec<Option<u128>>,
    sub_vectors: Vec<Vector>,
    ready: VecDeque<Vector>,
}

impl Generator {
    pub fn new(plan: Rc<Plan>, seed: u64) -> Self {
        let choices = Choices::new(seed);
        Self {
            stream: choices.stream(""),
            cursors: vec![None; plan.layout.fields().len()],
            plan,
            choices,
            started: 0,
            index: 0,
            count: 0,
            launch: None,
            sub_vectors: Vec::new(),
            ready: VecDeque::new(),
        }
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<Vector>> {
        while self.ready.is_empty() {
            if self.index < self.count {
                let (entry, index) = (self.started - 1, self.index);
                self.expand().map_err(|error| {
                    let place =
                        format!(" (vector {index} of the entry, seed {})", self.choices.seed());
                    error.append(&place).key(format!("entry.{entry}"))
                })?;
                continue;
            }
            let Some(entry) = self.plan.entries.get(self.started) else { return Ok(None) };
            let name = format!("entry.{}", self.started);
            self.count = entry.count.draw(&mut self.choices.setup(&name), &|_| 0)?.unwrap_or(0);
            (self.stream, self.index) = (self.choices.stream(&name), 0);
            self.cursors.fill(None);
            self.started += 1;
        }
        Ok(self.ready.pop_front())
    }

    /// Makes the next vector of the current entry, and queues the operations that it holds.
    fn expand(&mut self) -> Result<()> {
        let plan = &*self.plan;
        let entry = &plan.entries[self.started - 1];
        let mut draw = self.stream.draw().unwrap_or_else(|| Draw::new(0));
        let gap = entry.gap.draw(&mut draw, &|_| 0).key("time")?.unwrap_or(0);
        let mut vector = plan.layout.blank();
        vector.launch = match (entry.times.get(self.index as usize), self.launch) {
            (Some(&time), Some(last)) if time < last => {
                let message = format!("cycle {time} is before the last launch, at {last}");
                return Err(Error::input(message).key("time.at"));
            }
            (Some(&time), _) => time,
            (None, last) => last.map_or(0, |last| last.saturating_add(gap)),
        };
        self.launch = Some(vector.launch);

        let (index, cursors) = (self.index, &mut self.cursors[..]);
        let mut solver = Solver { plan, entry, cursors, draw, vector, index, sub: 0 };
        while solver.sub < entry.sub_vectors {
            solver.solve()?;
            self.sub_vectors.push(solver.vector.clone());
            solver.sub += 1;
        }
        if entry.shuffle {
            solver.draw.shuffle(&mut self.sub_vectors);
        }
        for mut vector in self.sub_vectors.drain(..) {
            loop {
                let geometry = plan.geometry.filter(|_| entry.sweeps);
                let rest = geometry.and_then(|g| g.split(&plan.layout, &mut vector));
                if let Some(widths) = plan.layout.axi_widths() {
                    axi::trim_payload(&plan.layout, widths, &mut vector);
                }
                self.ready.push_back(vector);
                let Some(rest) = rest else { break };
                vector = rest;
            }
        }
        self.index += 1;
        Ok(())
    }
}

impl Geometry {
    /// The address, the size and the number of beats.
    fn read(self, layout: &Layout, vector: &Vector) -> (u64, u64, u64) {
        let get = |field: usize| vector.get(&layout.fields()[field]);
        (get(self.address), get(self.size), self.length.map_or(0, get) + 1)
    }

    /// Cuts `vector` short at the first 4 KB boundary that it crosses, and returns the rest.
    fn split(self, layout: &Layout, vector: &mut Vector) -> Option<Vector> {
        let (address, size, beats) = self.read(layout, vector);
        let start = address >> size << size;
        let fitting = ((axi::PAGE - start % axi::PAGE) >> size).max(1);
        let length = &layout.fields()[self.length.filter(|_| fitting < beats)?];
        let mut rest = vector.clone();
        vector.set(length, fitting - 1);
        rest.set(length, beats - fitting - 1);
        rest.set(&layout.fields()[self.address], start + (fitting << size));
        if layout.axi_widths().is_some() {
            rest.map(&layout.fields()[axi::DATA], |_, data| axi::beat_data(data, fitting));
        }
        Some(rest)
    }
}

/// Why one attempt at an operation came to nothing.
#[derive(Clone, Copy)]
enum Dead {
    /// The field has no value that is legal beside those drawn before it.
    NoValue(usize),
    Illegal(&'static str),
}

/// Draws the sub-vectors of one vector.
struct Solver<'a> {
    plan: &'a Plan,
    entry: &'a EntryPlan,
    cursors: &'a mut [Option<u128>],
    draw: Draw,
    /// The sub-vector being drawn. It starts as the one before, for the sake of shared fields.
    vector: Vector,
    index: u64,
    sub: u64,
}

/// The values of the names in expressions.
fn variables<'a>(
    layout: &'a Layout,
    vector: &'a Vector,
    (index, sub): (u64, u64),
) -> impl Fn(usize) -> i128 + 'a {
    move |slot| match slot {
        INDEX => index.into(),
        SUB => sub.into(),
        field => vector.get(&layout.fields()[field]).into(),
    }
}

impl Solver<'_> {
    fn solve(&mut self) -> Result<()> {
        let mut cause = None;
        for _ in 0..ATTEMPTS {
            match self.attempt()? {
                None => return self.advance(),
                dead => cause = dead,
            }
        }
        let (fields, axi) = (self.plan.layout.fields(), self.plan.layout.axi_widths().is_some());
        let error = |cause: &str| Error::input(format!("the constraints cannot be met: {cause}"));
        Err(match cause {
            Some(Dead::NoValue(field)) => {
                let name = &fields[field].name;
                let help = match field {
                    axi::LENGTH if axi => {
                        "length is beats less one: at most 15 for FIXED; 1, 3, 7 or 15 for WRAP; \
                         for INCR within 4 KB, unless the address is `fixed`"
                    }
                    axi::BURST if axi && self.entry.sweeps => "a `fixed` address needs INCR bursts",
                    _ => "each of its ranges is empty, illegal or without weight",
                };
                error(&format!("`{name}` has no value left"))
                    .help(help)
                    .key(format!("fields.{name}"))
            }
            Some(Dead::Illegal(rule)) => error(rule),
            None => error("no attempt was made"),
        })
    }

    fn kept(&self, field: usize) -> bool {
        self.sub > 0 && self.entry.shared[field]
    }

    fn attempt(&mut self) -> Result<Option<Dead>> {
        let entry = self.entry;
        for (step, &field) in entry.order.iter().enumerate() {
            let name = &self.plan.layout.fields()[field].name;
            if !self.kept(field)
                && !self.fill(field, step).map_err(|e| e.key(name).key("fields"))?
            {
                return Ok(Some(Dead::NoValue(field)));
            }
            if step + 1 == entry.controls
                && let Some(geometry) = self.plan.geometry.filter(|g| !self.kept(g.address))
                && let Some(rule) = self.settle(geometry, step)?
            {
                return Ok(Some(Dead::Illegal(rule)));
            }
        }
        Ok(None)
    }

    /// The values that `field` may take, given the fields of the first `step` steps.
    fn legal(&self, field: usize, step: usize) -> (&'static [(u64, u64)], u64) {
        const ALL: &[(u64, u64)] = &[(0, u64::MAX)];
        let (Some(geometry), layout) = (self.plan.geometry, &self.plan.layout) else {
            return (ALL, u64::MAX);
        };
        let sweeps = self.entry.sweeps;
        // A larger beat would have to start before the end of the last one.
        let cursor = self.cursors[geometry.address].filter(|_| sweeps && !self.entry.unaligned);
        if let Some(cursor) = cursor.filter(|_| field == geometry.size) {
            return (ALL, cursor.trailing_zeros().into());
        }
        let Some(widths) = layout.axi_widths() else { return (ALL, u64::MAX) };
        let drawn = |field: usize| {
            let known = self.entry.order[..step].contains(&field);
            known.then(|| self.vector.get(&layout.fields()[field]))
        };
        match field {
            axi::BURST if sweeps => (&[(axi::INCR, axi::INCR)], u64::MAX),
            axi::LENGTH => match (drawn(axi::BURST), drawn(axi::SIZE)) {
                (Some(axi::FIXED), _) => (ALL, 15),
                (Some(axi::WRAP), _) => (&[(1, 1), (3, 3), (7, 7), (15, 15)], u64::MAX),
                (_, Some(size)) if !sweeps => (ALL, (widths.page() >> size).saturating_sub(1)),
                _ => (ALL, u64::MAX),
            },
            _ => (ALL, u64::MAX),
        }
    }

    /// Gives `field` a value, or returns false if it has none.
    fn fill(&mut self, field: usize, step: usize) -> Result<bool> {
        let layout = &self.plan.layout;
        let place = &layout.fields()[field];
        let value = match &self.entry.rules[field] {
            Rule::Any => {
                self.vector.map(place, |_, _| self.draw.word());
                return Ok(true);
            }
            Rule::Literal(value) => {
                self.vector.map(place, |word, _| value.words().get(word).copied().unwrap_or(0));
                return Ok(true);
            }
            Rule::Choose(choices) => {
                let (ranges, limit) = self.legal(field, step);
                let capped = [(0, limit)];
                let legal = if limit == u64::MAX { ranges } else { &capped };
                let variable = variables(layout, &self.vector, (self.index, self.sub));
                constraint::choose(choices, legal, &mut self.draw, &variable)?
            }
            Rule::Fixed { base, .. } => match self.cursors[field] {
                None => {
                    let variable = variables(layout, &self.vector, (self.index, self.sub));
                    base.draw(&mut self.draw, &variable)?
                }
                Some(next) => Some(self.fitting(field, next)?),
            },
        };
        let Some(value) = value else { return Ok(false) };
        self.vector.set(place, value);
        Ok(true)
    }

    /// `value`, which a `fixed` field has advanced to, if the field holds it.
    fn fitting(&self, field: usize, value: u128) -> Result<u64> {
        let place = &self.plan.layout.fields()[field];
        u64::try_from(value).ok().filter(|&value| value <= bits::mask(place.width)).ok_or_else(
            || {
                let (name, width) = (&place.name, place.width.min(64));
                Error::input(format!("`{name}` advances to {value:#x}, past its {width} bits"))
                    .help("lower the base or the count")
            },
        )
    }

    /// Aligns the address and makes the burst legal, or returns the rule that stands in the way.
    fn settle(&mut self, geometry: Geometry, step: usize) -> Result<Option<&'static str>> {
        let (layout, entry) = (&self.plan.layout, self.entry);
        let place = &layout.fields()[geometry.address];
        let (address, size, _) = geometry.read(layout, &self.vector);
        let wraps = layout.axi_widths().is_some()
            && self.vector.get(&layout.fields()[axi::BURST]) == axi::WRAP;
        let align = |at: u64| if entry.unaligned && !wraps { at } else { at >> size << size };
        if entry.sweeps && self.cursors[geometry.address].is_some() && align(address) != address {
            return Ok(Some("a `fixed` address has reached a place not aligned to the size"));
        }
        self.vector.set(place, align(address));
        let Some(widths) = layout.axi_widths() else { return Ok(None) };
        let mut operation = AxiOperation::of(layout, &self.vector);
        if entry.sweeps && operation.burst != axi::INCR {
            return Ok(Some("a `fixed` address needs INCR bursts"));
        }
        let misshapen = operation.shape_fault(widths);
        let Some(fault) = operation.fault(widths).filter(|_| !entry.sweeps) else {
            return Ok(misshapen);
        };
        // Only the address is changed, so that the other fields keep their weights.
        let Rule::Choose(choices) = &entry.rules[geometry.address] else { return Ok(Some(fault)) };
        if misshapen.is_some() || entry.order[step] != geometry.address {
            return Ok(Some(fault));
        }
        let page = address - address % widths.page();
        let page_end = page.wrapping_add(widths.page());
        let mut moved = [page_end.wrapping_sub(operation.total()), page_end, page].into_iter();
        for attempt in 0.. {
            let variable = variables(layout, &self.vector, (self.index, self.sub));
            let candidate = if attempt < ADDRESS_ATTEMPTS {
                constraint::choose(choices, &[(0, u64::MAX)], &mut self.draw, &variable)?
            } else {
                let Some(place) = moved.next() else { break };
                constraint::allows(choices, place, &variable)?.then_some(place)
            };
            drop(variable);
            operation.address = align(candidate.unwrap_or(address));
            if operation.fault(widths).is_none() {
                self.vector.set(place, operation.address);
                return Ok(None);
            }
        }
        Ok(Some(fault))
    }

    /// Moves each `fixed` field on, past the sub-vector just drawn.
    fn advance(&mut self) -> Result<()> {
        let layout = &self.plan.layout;
        for (field, rule) in self.entry.rules.iter().enumerate() {
            let Rule::Fixed { step, .. } = rule else { continue };
            if self.kept(field) {
                continue;
            }
            let place = &layout.fields()[field];
            let key = |error: Error| error.key(&place.name).key("fields");
            let value = u128::from(self.vector.get(place));
            let next = match (step, self.plan.geometry.filter(|g| g.address == field)) {
                (Some(step), geometry) => {
                    let variable = variables(layout, &self.vector, (self.index, self.sub));
                    // An address steps from where it was before its low bits were cleared.
                    let from = geometry.and(self.cursors[field]).unwrap_or(value);
                    from + u128::from(value_of(step, "step", 64, &variable).map_err(key)?)
                }
                (None, Some(geometry)) => {
                    let (_, size, beats) = geometry.read(layout, &self.vector);
                    let end = ((value >> size) + u128::from(beats)) << size;
                    self.fitting(field, end - 1).map_err(key)?;
                    end
                }
                (None, None) => value,
            };
            self.cursors[field] = Some(next);
        }
        Ok(())
    }
}
