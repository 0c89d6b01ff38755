//! The `[protection]` section: a protected link under the closed loop.

use super::Area;
use crate::amba::Wiring;
use crate::base::{Context, Error, Result, Time};
use crate::bench::{Assembly, Bench, Test};
use crate::protection::{Function, Mapping, Wirings, attach, attach_idle};
use crate::sim::ClockConfig;
use crate::vip::Registers;

pub(super) const AREA: Area = Area { tests, assemble };

/// The function of a test: the attributes of `[protection]`, with those of the test on top.
struct Attributes {
    function: Function,
    test: String,
    /// The keys that the test gives.
    overridden: Vec<String>,
    preset: Option<String>,
}

impl Attributes {
    /// `None` if the bench has no `[protection]`.
    fn of(bench: &Bench, test: &str) -> Result<Option<Self>> {
        let given = |aps: bool, frer: bool| {
            [("aps", aps), ("frer", frer)]
                .into_iter()
                .filter_map(|(name, given)| given.then_some(name))
        };
        let config = bench.file.protection.as_ref();
        let names: Vec<_> =
            config.iter().flat_map(|c| given(c.aps.is_some(), c.frer.is_some())).collect();
        let own = bench.file.test.get(test).into_iter();
        let mut own = own.flat_map(|test| given(test.aps.is_some(), test.frer.is_some()));
        if let Some(name) = own.find(|name| !names.contains(name)) {
            let error =
                Error::input(format!("there is no [protection.{name}] for this test to change"));
            return Err(error.key(name).key(test).key("test"));
        }
        let name = match names[..] {
            [name] => name,
            _ if config.is_none() => return Ok(None),
            _ => {
                let error = Error::input("[protection] needs the attributes of one function");
                return Err(error
                    .help("give either [protection.aps] or [protection.frer]")
                    .key("protection"));
            }
        };

        // A parsed table no longer tells a default from a given value, so the text is read again.
        let file: toml::Value = bench.source.parse_toml()?;
        let table = |keys: &[&str]| {
            let value = keys.iter().try_fold(&file, |value, key| value.get(key));
            value.and_then(toml::Value::as_table).cloned().unwrap_or_default()
        };
        let (mut merged, own) = (table(&["protection", name]), table(&["test", test, name]));
        let overridden = own.keys().cloned().collect();
        merged.extend(own);
        let preset = merged.get("preset").and_then(toml::Value::as_str).map(str::to_owned);
        let function = match name {
            "aps" => merged.try_into().map(Function::Aps),
            _ => merged.try_into().map(Function::Frer),
        };
        let function =
            function.map_err(|cause| Error::input(cause.message()).key(name).key("protection"))?;
        Ok(Some(Self { function, test: test.to_owned(), overridden, preset }))
    }

    /// Points an error whose keys start inside `[protection]` at the table that gave the value.
    fn blame(&self, error: Error) -> Error {
        let of_function = error.keys().first().is_some_and(|key| key == self.function.name());
        if !of_function || self.overridden.is_empty() {
            return error.key("protection");
        }
        let error = error.append(&format!(", in the test `{}`", self.test));
        if error.keys().get(1).is_some_and(|key| self.overridden.contains(key)) {
            return error.key(&self.test).key("test");
        }
        error.key("protection")
    }

    /// The test with these attributes. Unless the bench says how long it lasts, the mapping does.
    fn test(&self, bench: &Bench, name: &str) -> Result<Test> {
        let plan = self.function.plan().key(self.function.name()).map_err(|e| self.blame(e))?;
        let clock = bench.file.clock.values().next();
        let period = clock.map_or(ClockConfig::default().cycle_time(), ClockConfig::cycle_time);
        let cycles = plan.usual_length().as_ps() / period.max(Time::ps(1)).as_ps();
        let test = Test::random(name, "shaped traffic, whose credit starts and stops faults");
        Ok(Test { cycles: bench.file.cycles.is_none().then_some(cycles), ..test })
    }
}

/// One test, named after the preset if there is one, and one for each table that changes attributes.
fn tests(bench: &Bench, _: &[Test]) -> Result<Vec<Test>> {
    let plain = Attributes::of(bench, "")?;
    let first = plain.map(|plain| plain.preset.unwrap_or("protection".into()));
    let changed = bench.file.test.iter().filter(|(name, test)| {
        (test.aps.is_some() || test.frer.is_some()) && Some(*name) != first.as_ref()
    });
    let mut tests = Vec::new();
    for name in first.iter().chain(changed.map(|(name, _)| name)) {
        tests.extend(Attributes::of(bench, name)?.map(|own| own.test(bench, name)).transpose()?);
    }
    Ok(tests)
}

fn assemble(assembly: &mut Assembly) -> Result<()> {
    let test = assembly.test;
    let Some(config) = &assembly.file.protection else { return Ok(()) };
    let has_own = test.config.aps.is_some() || test.config.frer.is_some();
    let table = if has_own { &test.name } else { &test.kind };
    let Some(attributes) = Attributes::of(assembly.bench, table)? else { return Ok(()) };
    if test.resets {
        let error = Error::input("a protected link cannot be reset in mid-traffic");
        return Err(error.key("resets").key(&test.name).key("test"));
    }
    let mut wire = |key: &str, names: &[String]| {
        let mut wirings = Vec::new();
        for name in names {
            for interface in assembly.claim(name).key(key).key("protection.pins")? {
                wirings.push(Wiring::of(&assembly.env, &interface)?);
            }
        }
        Ok::<_, Error>(wirings)
    };
    let wirings = Wirings {
        input: wire("input", &config.pins.input)?,
        transmit: wire("transmit", &config.pins.transmit)?,
        receive: wire("receive", &config.pins.receive)?,
        output: wire("output", &config.pins.output)?,
    };
    let registers = assembly.shared::<Option<Registers>>().clone();
    let (env, function) = (&mut assembly.env, &attributes.function);
    if test.directed || !test.config.play.is_empty() {
        attach_idle(env, config, function, wirings)
    } else {
        attach(env, config, function, wirings, registers.as_ref())
    }
    .map_err(|error| attributes.blame(error))
}
