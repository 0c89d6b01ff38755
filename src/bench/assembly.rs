//! Puts together the environment of one run from a bench file.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};

use super::areas::AREAS;
use super::{Bench, BenchFile, RunSpec, RustBench, Test};
use crate::base::{Choices, Context, Error, Result, lookup};
use crate::sim::{ClockConfig, Model};
use crate::vip::{ChannelConfig, ChannelId, Env, Handshake, Interface, Side};

const DEFAULT_CYCLES: u64 = 50_000;

/// An environment under construction. Each part of the bench file adds to it in turn.
pub struct Assembly<'a> {
    /// The environment, with its clocks, resets and ties.
    pub env: Env,
    /// The bench.
    pub bench: &'a Bench,
    /// The bench's file.
    pub(crate) file: &'a BenchFile,
    /// The test to run.
    pub test: &'a Test,
    interfaces: Vec<Interface>,
    claimed: BTreeSet<String>,
    shared: BTreeMap<TypeId, Box<dyn Any>>,
}

impl<'a> Assembly<'a> {
    /// The interface called `name`, or all that the table called `name` makes.
    pub fn interfaces(&self, name: &str) -> Result<Vec<Interface>> {
        let named = self.interfaces.iter().filter(|i| i.name == name || i.table == name);
        let named: Vec<Interface> = named.cloned().collect();
        if named.is_empty() {
            return Err(Error::unknown("interface", name, self.interfaces.iter().map(|i| &i.name)));
        }
        Ok(named)
    }

    /// As [`Assembly::interfaces`], for a caller that will attach to them itself.
    pub fn claim(&mut self, name: &str) -> Result<Vec<Interface>> {
        let named = self.interfaces(name)?;
        match named.iter().find(|interface| !self.claimed.insert(interface.name.clone())) {
            Some(taken) => Err(Error::input(format!("`{}` is already in use", taken.name))),
            None => Ok(named),
        }
    }

    /// Claims every interface that nothing has claimed and that `wanted` accepts.
    pub(crate) fn claim_rest(&mut self, wanted: impl Fn(&Interface) -> bool) -> Vec<Interface> {
        let rest =
            self.interfaces.iter().filter(|i| wanted(i) && self.claimed.insert(i.name.clone()));
        rest.cloned().collect()
    }

    /// The one value of type `T` that parts of the bench leave for later ones, such as handles.
    pub fn shared<T: Any + Default>(&mut self) -> &mut T {
        let value = self.shared.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("each value is stored under its own type")
    }

    fn new(bench: &'a Bench, test: &'a Test, spec: &RunSpec) -> Result<Self> {
        let file = &bench.file;
        let mut plusargs = bench.plusargs(test);
        plusargs.extend(spec.edits.zero_state.then(|| Model::ZERO_STATE.into()));
        let model = Model::new(&bench.library, spec.seed, &plusargs)?;
        let choices = Choices::edited(spec.seed, spec.edits.clone(), spec.weights.clone());
        let cycles = spec.cycles.or(test.cycles).or(file.cycles).unwrap_or(DEFAULT_CYCLES);
        let mut env = Env::new(model, choices, if test.directed { 0 } else { cycles });
        *env.limits() = file.limits;

        if file.clock.is_empty() {
            let pin = Some(Default::default());
            env.add_clock("bench", &ClockConfig { pin, ..ClockConfig::default() })?;
        }
        for (name, clock) in &file.clock {
            env.add_clock(name, clock).key(name).key("clock")?;
        }
        for (name, reset) in &file.reset {
            env.add_reset(name, reset).key(name).key("reset")?;
        }
        if test.resets {
            env.reset_at_random();
        }
        let in_test = |key: &str| format!("test.{}.{key}", test.name);
        for (table, ties) in [("tie".to_owned(), &file.tie), (in_test("tie"), &test.config.tie)] {
            for (pin, value) in ties {
                env.tie(pin, value).key(pin).key(&table)?;
            }
        }
        let mut interfaces = Vec::new();
        for (name, config) in &file.interface {
            interfaces.extend(Interface::expand(&env, name, config).key(name).key("interface")?);
        }
        for (name, &pace) in &test.config.pace {
            let names = interfaces.iter().flat_map(|i| [&i.name, &i.table]);
            lookup("interface", name, names).key(name).key(in_test("pace"))?;
            let named = interfaces.iter_mut().filter(|i| i.name == *name || i.table == *name);
            named.for_each(|interface| interface.config.pace = pace);
        }
        let (claimed, shared) = Default::default();
        Ok(Self { env, bench, file, test, interfaces, claimed, shared })
    }

    /// Each channel of an interface, with the rest of its name.
    pub(super) fn channels_of(&self, interface: &str) -> Vec<(String, ChannelId)> {
        let own = |id: ChannelId| {
            let rest = self.env[id].name().strip_prefix(interface)?;
            (rest.is_empty() || rest.starts_with('.')).then(|| (rest.to_owned(), id))
        };
        self.env.channels().filter_map(own).collect()
    }

    /// Refuses resets that would never come, and a limit that could never be passed.
    fn check_effects(&self) -> Result<()> {
        if self.test.config.resets == Some(true) {
            let refuse =
                |cause| Err(Error::input(cause).key("resets").key(&self.test.name).key("test"));
            if self.test.directed {
                return refuse("this test has no random traffic to reset");
            } else if !self.env.can_reset_in_traffic() {
                return refuse("the bench has no reset that may come in mid-traffic");
            }
        }
        let can_wait = |(_, id): &(String, ChannelId)| {
            let ChannelConfig { side, handshake, ready, .. } = self.env[*id].config();
            let is_taken_at_once = matches!(handshake, Handshake::Push | Handshake::Credit);
            *side != Side::Sink && ready.is_some() && !is_taken_at_once
        };
        for interface in self.interfaces.iter().filter(|it| it.config.max_wait.is_some()) {
            if !self.channels_of(&interface.name).iter().any(can_wait) {
                let cause =
                    format!("the design never keeps an offer waiting on `{}`", interface.name);
                let help = "to bound another delay, use a scoreboard's `max_latency`, or a rule";
                return Err(interface.blame(Error::input(cause).help(help).key("max_wait")));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Env> {
        self.check_effects()?;
        for (rule, reason) in &self.file.waive {
            self.tolerate_other_tests(|env| env.waive(rule, reason)).key(rule).key("waive")?;
        }
        for (bin, reason) in &self.file.exclude {
            let exclude = |env: &mut Env| env.run().coverage().exclude(bin, reason);
            self.tolerate_other_tests(exclude).key(bin).key("exclude")?;
        }
        Ok(self.env)
    }

    /// Applies `change`. A name that it does not find is an error only if no other test has it.
    fn tolerate_other_tests(&mut self, change: impl Fn(&mut Env) -> Result<()>) -> Result<()> {
        change(&mut self.env).or_else(|error| {
            let spec = RunSpec::new("", 1);
            let mut others = self.bench.tests.iter().filter(|other| other.kind != self.test.kind);
            let has_it =
                |other| Assembly::of(self.bench, other, &spec).and_then(|mut a| change(&mut a.env));
            if others.any(|other| has_it(other).is_ok()) { Ok(()) } else { Err(error) }
        })
    }

    fn of(bench: &'a Bench, test: &'a Test, spec: &RunSpec) -> Result<Self> {
        let mut assembly = Self::new(bench, test, spec)?;
        AREAS.iter().try_for_each(|area| (area.assemble)(&mut assembly))?;
        RustBench::own().map_or(Ok(()), |rust| rust.assemble(&mut assembly))?;
        Ok(assembly)
    }
}

impl Bench {
    pub(super) fn plusargs(&self, test: &Test) -> Vec<String> {
        [&self.target.plusargs, &*test.config.plusargs, &*self.file.design.plusargs].concat()
    }

    /// The environment of a run, ready to simulate.
    pub fn environment(&self, spec: &RunSpec) -> Result<Env> {
        let spec = self.resolve(spec)?;
        let test = self.test(&spec.test)?;
        let env = Assembly::of(self, test, spec).and_then(Assembly::finish);
        env.map_err(|error| self.source.locate(error))
    }
}
