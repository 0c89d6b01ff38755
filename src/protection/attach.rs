//! Adds the verification of a protection function to an environment.

use std::cell::RefCell;
use std::rc::Rc;

use super::aps::{ApsAttributes, ApsChecker, Operator};
use super::checker::{Checker, Surroundings, Values};
use super::control::Entry;
use super::frer::{FrerAttributes, FrerChecker};
use super::harness::{Harness, Options, Stage};
use super::ports::{Ports, outputs};
use super::preset::require;
use super::relay::RelayChecker;
use super::{Mapping, Plan, ProtectionConfig, Wirings};
use crate::base::{Context, Error, Result, Time};
use crate::vip::{Env, Registers, Rule, Run};

/// A protection function with its attributes.
#[derive(Clone, Debug)]
pub enum Function {
    /// Linear protection switching.
    Aps(ApsAttributes),
    /// Frame replication and elimination.
    Frer(FrerAttributes),
    /// Any other function, by the result of its [`Mapping`]. It gets the traffic, the faults and the
    /// timeline, and its design must pass on every client frame that reaches it unharmed.
    Other(Plan),
}

impl Function {
    /// The name of its table in `[protection]`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Aps(_) => ApsChecker::NAME,
            Self::Frer(_) => FrerChecker::NAME,
            Self::Other(_) => RelayChecker::NAME,
        }
    }
}

impl Mapping for Function {
    fn plan(&self) -> Result<Plan> {
        match self {
            Self::Aps(attributes) => attributes.plan(),
            Self::Frer(attributes) => attributes.plan(),
            Self::Other(plan) => plan.clone().checked(),
        }
    }
}

/// The cycles for which the design's status must hold still for each value that is read back.
const CYCLES_PER_READ: u64 = 100;

/// Verifies `function`, in place of the one in `config`, on the interfaces that `config.pins`
/// names. The keys of an error start inside `[protection]`.
pub fn attach(
    env: &mut Env,
    config: &ProtectionConfig,
    function: &Function,
    wirings: Wirings,
    registers: Option<&Registers>,
) -> Result<()> {
    let plan = function.plan().key(function.name())?;
    let unused = match function {
        Function::Aps(_) => config.pins.latent_error.is_some().then_some("pins.latent_error"),
        _ if config.command.is_some() => Some("command"),
        _ => (!config.pins.selected.is_empty()).then_some("pins.selected"),
    };
    if let Some(key) = unused {
        return Err(Error::input(format!(
            "[protection.{}] has no use for `{key}`",
            function.name()
        ))
        .key(key));
    }
    let ports = Ports::attach(env, &config.pins, wirings, &plan).key("pins")?;
    check_bandwidth(&ports, &plan).key("link_bandwidth").key(function.name())?;
    if config.egress.is_some() && ports.transmit.is_empty() {
        return Err(Error::input("a design with no `transmit` interface has no shapers to check")
            .key("egress"));
    }
    let (run, period) = (env.run().clone(), env.period(ports.clock));
    let latency = period * config.latency.into();
    // With more, every frame would be near enough to a switch or a timeout to be excused.
    require(latency < plan.time_constant(), "latency", || {
        let most = plan.time_constant();
        let cause = format!("a latency of {latency} is no shorter than a whole congestion, {most}");
        (cause, "lower `latency` or time_scale, or raise the clock's frequency".into())
    })?;
    let around = Surroundings {
        run: &run,
        plan: &plan,
        latency,
        frame_time: ports.frame_time,
        pins: &ports.pins,
    };
    let parts = Parts { config, registers, ports: &ports, around: &around };
    match function {
        Function::Aps(attributes) => {
            let selected = outputs(env, "selected", &config.pins.selected, 2).key("pins")?;
            let pins = [0, 1].map(|end| selected[end].clone());
            let checker =
                ApsChecker::new(&around, attributes, pins, !ports.link_up.is_empty()).key("aps")?;
            let harness = parts.add(env, checker, attributes.time_scale, 0)?;
            if attributes.commands {
                let missing = Error::input("commands need a `[protection.command]` table");
                let command = config.command.as_ref().ok_or(missing).key("aps.commands")?;
                Operator::new(env, registers, command, ports.clock)
                    .key("command")?
                    .spawn(&run, harness);
            }
        }
        Function::Frer(attributes) => {
            let named = config.pins.latent_error.as_slice();
            let latent = outputs(env, "latent_error", named, named.len()).key("pins")?.pop();
            let checker = FrerChecker::new(&around, attributes, !ports.input.is_empty(), latent)
                .key("frer")?;
            parts.add(env, checker, attributes.time_scale, attributes.stream_priority())?;
        }
        Function::Other(_) => {
            parts.add(env, RelayChecker::new(&around, !ports.input.is_empty()), 1, 0)?;
        }
    }
    // A run goes on past its random traffic until each fault has had its share of frames.
    let longest_tail = (plan.usual_length() * 16).as_ps() / period.as_ps();
    env.limits().overtime = env.limits().overtime.saturating_add(longest_tail);
    Ok(())
}

/// Attaches the same interfaces with no traffic, for a test of something else in the design.
pub(crate) fn attach_idle(
    env: &mut Env,
    config: &ProtectionConfig,
    function: &Function,
    wirings: Wirings,
) -> Result<()> {
    let plan = function.plan().key(function.name())?;
    Ports::attach(env, &config.pins, wirings, &plan).map(drop).key("pins")
}

/// Members take turns at the listener, and a link carries OAM frames beside its client frames.
fn check_bandwidth(ports: &Ports, plan: &Plan) -> Result<()> {
    let turns = if plan.members.is_some() { plan.paths.len() } else { 1 };
    let most = ports.rate * (0.8 / turns as f64);
    if plan.shaper.pir <= most {
        return Ok(());
    }
    let message = format!(
        "the design's streams carry {}, too little for links of {}",
        ports.rate, plan.shaper.pir
    );
    Err(Error::input(message)
        .help(format!("lower link_bandwidth to {most}, or raise the clock's frequency")))
}

struct Parts<'a> {
    config: &'a ProtectionConfig,
    registers: Option<&'a Registers>,
    ports: &'a Ports,
    around: &'a Surroundings<'a>,
}

impl Parts<'_> {
    fn add<C: Checker + 'static>(
        &self,
        env: &mut Env,
        checker: C,
        time_scale: u32,
        priority: u8,
    ) -> Result<Rc<RefCell<Harness<C>>>> {
        let Self { config, registers, ports, around } = *self;
        let period = env.period(ports.clock);
        let (rate, burst) = config.egress.unwrap_or_default().bucket(around.plan);

        let mut values = checker.settings();
        let times =
            [("ns", Time::ns(1)), ("us", Time::us(1)), ("ms", Time::ms(1)), ("s", Time::ms(1000))];
        values.extend(times.map(|(unit, time)| (unit, i128::from(time.as_ps()))));
        values.extend([
            ("cycle", i128::from(period.as_ps()) * i128::from(time_scale)),
            ("clock_hz", period.as_secs_f64().recip().round() as i128),
            ("egress_rate", rate.bits_per_second().round() as i128),
            ("egress_burst", burst as i128),
        ]);
        let setup = Entry::all(env, registers, &config.setup).key("setup")?;
        let settings = setup.iter().map(|entry| entry.setting(&values));
        let settings = settings.collect::<Result<Vec<_>>>().key("setup")?;
        let readback = Entry::all(env, registers, &config.readback).key("readback")?;
        for entry in &readback {
            entry.check_names(checker.status_names()).key("readback")?;
        }

        let options = Options {
            period,
            vlan_tags: config.vlan_tags.to_vec(),
            priority,
            egress: config.egress,
            link_up: ports
                .link_up
                .iter()
                .map(|line| (env.signal_on(line.pin.clone()), line.inverted))
                .collect(),
        };
        let harness = Rc::new(RefCell::new(Harness::new(around, ports, checker, options)));
        env.add_component(&[ports.clock], harness.clone());

        let (run, shared, rule) =
            (around.run.clone(), harness.clone(), around.rule("protection.READBACK"));
        let (clock, latency) = (ports.clock, around.latency);
        around.run.spawn(async move {
            shared.borrow_mut().open_capture(&run)?;
            run.reset_released().await;
            for (entry, value) in setup.iter().zip(settings) {
                entry.place.write(value).await?;
            }
            run.edge(clock).await;
            shared.borrow_mut().start(run.now());

            let needed = period * CYCLES_PER_READ * (readback.len() as u64 + 1) + latency;
            let status = loop {
                run.sleep(period * CYCLES_PER_READ).await;
                let (harness, now) = (shared.borrow(), run.now());
                let wanted = || {
                    if readback.is_empty() {
                        Some(Values::new())
                    } else {
                        harness.checker.status(now + needed)
                    }
                };
                if let Some(status) = (harness.stage == Stage::Done).then(wanted).flatten() {
                    break status;
                }
            };
            run.sleep(latency).await;
            Ok(read_back(&run, &readback, &status, &rule).await?)
        });
        Ok(harness)
    }
}

async fn read_back(run: &Run, entries: &[Entry], status: &Values, rule: &Rule) -> Result<()> {
    for entry in entries {
        let (actual, expected) = (entry.place.read().await?, entry.value(status)?);
        run.count_checks(1);
        rule.check(actual == expected, || {
            let Entry { name, expression, .. } = entry;
            format!("`{name}` reads {actual}, but the model's `{expression}` is {expected}")
        });
    }
    Ok(())
}
