//! Checks that the connections of a module join interfaces that fit each other.

use super::ModuleConfig;
use crate::base::{Context, Error, Result, lookup};
use crate::bench::BenchFile;
use crate::vip::{BusConfig, InterfaceConfig, Side};

/// One end of a connection.
struct End<'a> {
    config: &'a InterfaceConfig,
    /// Whether it belongs to an instance rather than to the module itself.
    is_inner: bool,
}

impl BenchFile {
    pub(super) fn described_module(&self, name: &str) -> Result<&ModuleConfig> {
        Ok(&self.module[lookup("described module", name, self.module.keys())?])
    }

    /// Checks the description of a module, whether or not it is part of this run.
    pub(super) fn check_module(&self, module: &ModuleConfig) -> Result<()> {
        if let Some(name) = module.bound.keys().find(|name| module.interface.contains_key(*name)) {
            let error = Error::input(format!("there is already an interface `{name}`"));
            return Err(error.key(name).key("bound"));
        }
        for (name, instance) in &module.instances {
            self.described_module(instance.module()).key(name).key("instances")?;
        }
        for (index, ends) in module.connections.iter().enumerate() {
            self.check_connection(module, ends).key(index).key("connections")?;
        }
        Ok(())
    }

    fn check_connection(&self, module: &ModuleConfig, [first, second]: &[String; 2]) -> Result<()> {
        let (one, other) = (self.end(module, first).key(0)?, self.end(module, second).key(1)?);
        let (bus, other_bus) = (&one.config.bus, &other.config.bus);
        if bus != other_bus {
            return Err(Error::input(format!(
                "`{first}` has the bus type `{bus}`, but `{second}` has `{other_bus}`"
            ))
            .help("a connection joins two interfaces of one type"));
        }
        if first == second {
            return Err(Error::input(format!("`{first}` is connected to itself")));
        }
        let side = |end: &End| {
            let role = end.config.role;
            self.bus.get(bus).map_or(role.side(), |described| described.side(role))
        };
        // An interface that is handed on to an instance faces the same way; siblings face each other.
        let is_handed_on = one.is_inner != other.is_inner;
        let (side, other_side) = (side(&one), side(&other));
        if ![side, other_side].contains(&Side::Monitor) && (side == other_side) != is_handed_on {
            let needed = if is_handed_on { "the same role" } else { "opposite roles" };
            return Err(Error::input(format!("`{first}` and `{second}` need {needed}"))
                .help("an interface's `role` is that of the sibling outside its module"));
        }
        Ok(())
    }

    fn end<'a>(&'a self, module: &'a ModuleConfig, name: &str) -> Result<End<'a>> {
        let (owner, interface) = match name.rsplit_once('.') {
            None => (module, name),
            Some((instance, interface)) => {
                let position = lookup("instance", instance, module.instances.keys())?;
                (self.described_module(module.instances[position].module())?, interface)
            }
        };
        let is_member = |(table, config): &(&String, &InterfaceConfig)| {
            let index = interface.strip_prefix(*table).and_then(|index| index.parse::<u32>().ok());
            config.count.is_some() && index.is_some()
        };
        let own = owner.interface.get(interface).filter(|config| config.count.is_none());
        let config = own.or_else(|| owner.interface.iter().find(is_member).map(|member| member.1));
        let names = owner.interface.iter().map(|(table, config)| match config.count {
            Some(_) => format!("{table}0"),
            None => table.clone(),
        });
        let config = config.ok_or_else(|| Error::unknown("interface", interface, names))?;
        Ok(End { config, is_inner: name.contains('.') })
    }
}

/// Refuses an interface whose signals cannot be told once it is inside another module.
pub(super) fn check_typed(config: &InterfaceConfig) -> Result<()> {
    if BusConfig::HANDSHAKES.contains(&config.bus.as_str()) {
        let message = format!("`{}` is only a handshake, and an instance needs a type", config.bus);
        return Err(Error::input(message).help("list its signals in a [bus.NAME]").key("bus"));
    }
    Ok(())
}
