//! The `[registers]` section: the register model, its bus and its ready-made tests.

use std::rc::Rc;

use super::Area;
use crate::base::{Context, Error, Result, lookup};
use crate::bench::{Assembly, Bench, BenchFile, Fixture, Test};
use crate::ral::{RegisterMap, RegisterTest};
use crate::sequence::{register_tests, test_registers};
use crate::vip::{Interface, Registers, Side};

/// Makes the model, and shares it with later areas as an `Option<Registers>`.
pub(super) const MODEL: Area = Area { tests: |_, _| Ok(Vec::new()), assemble: add_model };
/// Puts the model on its bus, once that is attached, and starts the tests.
pub(super) const TRAFFIC: Area = Area { tests, assemble: add_traffic };

/// The buses that need no `[registers.adapter]`.
const KNOWN_BUSES: [&str; 3] = ["apb", "axi4_lite", "axi4"];

impl BenchFile {
    /// The name of the interface that reaches the registers.
    fn register_interface(&self) -> Result<Option<&str>> {
        let Some(config) = &self.registers else { return Ok(None) };
        if let Some(name) = &config.interface {
            return lookup("interface", name, self.interface.keys())
                .key("interface")
                .map(|_| Some(&**name));
        }
        let candidates = self.interface.iter().filter(|(name, interface)| match &config.adapter {
            Some(adapter) => adapter.request.split('.').next() == Some(name),
            None => KNOWN_BUSES.contains(&&*interface.bus) && interface.role.side() != Side::Sink,
        });
        match &candidates.map(|(name, _)| name.as_str()).collect::<Vec<_>>()[..] {
            [name] => Ok(Some(name)),
            [] => Err(Error::input("no interface reaches the registers").help(
                "add an APB or AXI interface that the bench drives, or for a described bus, \
                 a [registers.adapter] whose `request` is one of its channels",
            )),
            several => Err(Error::input("several interfaces could reach the registers")
                .help(format!("set `interface` to one of: {}", several.join(", ")))),
        }
    }
}

impl Bench {
    /// The map of the `[registers]` section.
    pub(in crate::bench) fn read_register_map(&self) -> Result<Option<Rc<RegisterMap>>> {
        let Some(config) = &self.file.registers else { return Ok(None) };
        self.file.register_interface().key("registers")?;
        let map = config.build(self.source.folder(), &self.library.parameters());
        Ok(Some(Rc::new(map.key("registers")?)))
    }
}

impl Assembly<'_> {
    /// Whether `interface` is the one that reaches the registers.
    pub(crate) fn holds_registers(&self, interface: &Interface) -> bool {
        self.file.register_interface().is_ok_and(|name| name == Some(&interface.table))
    }

    /// Whether the register model or a stimulus file drives `interface` in this test, so that it
    /// must get no random stimulus.
    pub(crate) fn is_directed(&self, interface: &Interface) -> bool {
        self.holds_registers(interface) || self.is_played(interface)
    }

    fn register_bus(&self) -> Result<Option<Interface>> {
        let Some(name) = self.file.register_interface()? else { return Ok(None) };
        match &self.interfaces(name)?[..] {
            [interface] => Ok(Some(interface.clone())),
            _ => Err(Error::input("the registers need one interface, without a `count`")),
        }
    }
}

impl Fixture for Registers {
    fn attach(bench: &mut Assembly) -> anyhow::Result<Self> {
        let missing = || Error::input("the bench file has no [registers] section");
        Ok(bench.shared::<Option<Self>>().clone().ok_or_else(missing)?)
    }
}

fn kind(test: RegisterTest) -> String {
    format!("register_{test}")
}

fn tests(bench: &Bench, _: &[Test]) -> Result<Vec<Test>> {
    let (Some(map), Some(bus)) = (&bench.register_map, bench.file.register_interface()?) else {
        return Ok(Vec::new());
    };
    let about = |test| match test {
        RegisterTest::Reset => "reads the reset value of each register",
        RegisterTest::BitBash => "writes each bit of each register on its own",
        RegisterTest::Aliasing => "checks that a write to one register changes no other",
        RegisterTest::TableWalk => "takes each bit of each table entry both ways",
        RegisterTest::ReadWrite | RegisterTest::All => "reads and writes registers at random",
    };
    let driven = bench.file.interface[bus].role.side() == Side::Source;
    let tests = register_tests(map).filter(|_| driven);
    Ok(tests.map(|test| Test::directed(&kind(test), about(test))).collect())
}

fn add_model(assembly: &mut Assembly) -> Result<()> {
    let (Some(map), Some(bus)) =
        (&assembly.bench.register_map, assembly.register_bus().key("registers")?)
    else {
        return Ok(());
    };
    *assembly.shared() = Some(assembly.env.add_registers(map.clone(), bus.clock));
    Ok(())
}

fn add_traffic(assembly: &mut Assembly) -> Result<()> {
    let registers = assembly.shared::<Option<Registers>>().clone();
    let (Some(registers), Some(bus), Some(config)) =
        (registers, assembly.register_bus()?, &assembly.file.registers)
    else {
        return Ok(());
    };
    let played = assembly.is_played(&bus);
    match (&config.adapter, assembly.port(&bus.name)) {
        (Some(adapter), _) => {
            registers.attach_channels(&mut assembly.env, adapter, !played).key("adapter")
        }
        (None, Some(port)) => port.carry_registers(&registers, !played),
        (None, None) => Err(Error::input(format!("`{}` is a described bus", bus.name))
            .help("say how it carries register operations, in [registers.adapter]")),
    }
    .key("registers")?;

    let drives = |side| side == Side::Source;
    let sources = assembly.file.interface.values().filter(|other| drives(other.role.side()));
    // With nothing else to drive, the bench's random traffic is register traffic.
    let alone = !assembly.test.directed && drives(bus.config.role.side()) && sources.count() == 1;
    let own = RegisterTest::EACH.into_iter().find(|&test| kind(test) == assembly.test.kind);
    if let Some(test) = own.or(alone.then_some(RegisterTest::ReadWrite)).filter(|_| !played) {
        assembly.env.run().spawn(async move { Ok(test_registers(&registers, test).await?) });
    }
    Ok(())
}
