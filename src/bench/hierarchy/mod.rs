//! A design described as modules within modules, any of which can be the one under test.
//!
//! Picking a module rewrites the bench file into a flat one. The tables of each instance inside
//! it get the instance's path before their names, and its interfaces become monitors.

mod config;
mod connections;

use indexmap::IndexMap;

pub(crate) use self::config::{InstanceConfig, ModuleConfig};
use super::BenchFile;
use crate::base::{Context, Error, OneOrMany, Result, Source, lookup};
use crate::vip::{InterfaceConfig, Role};

/// The deepest that described modules nest.
const MAX_DEPTH: usize = 32;
/// The most described instances inside the module under test.
const MAX_INSTANCES: usize = 4096;

/// What the description says of the RTL, to be checked against it.
#[derive(Clone, Debug, Default)]
pub(super) struct Structure {
    /// Each instance's path and module, with the keys that lead to it in the file.
    pub(super) instances: Vec<([String; 2], String)>,
    /// The two interfaces of each connection, with the keys that lead to it.
    pub(super) connections: Vec<([String; 2], String)>,
}

/// A module at one place in the design.
struct Place<'a> {
    name: &'a str,
    module: &'a ModuleConfig,
    /// The instance's path and a dot, or nothing for the module under test.
    prefix: String,
    /// For each of the module's clocks, the bench's clock that drives it.
    clocks: IndexMap<String, String>,
    depth: usize,
}

impl Place<'_> {
    fn is_inner(&self) -> bool {
        self.depth > 0
    }

    fn inside(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn all_inside(&self, names: &[String]) -> OneOrMany<String> {
        OneOrMany::Many(names.iter().map(|name| self.inside(name)).collect())
    }

    /// The bench's clock for one of the module's, or for its first.
    fn clock(&self, name: Option<&str>) -> Result<Option<String>> {
        let position = name.map_or(Ok(0), |name| lookup("clock", name, self.clocks.keys()));
        Ok(self.clocks.get_index(position.key("clock")?).map(|clock| clock.1.clone()))
    }

    fn interface(&self, config: &InterfaceConfig) -> Result<InterfaceConfig> {
        let mut config = config.clone();
        config.clock = self.clock(config.clock.as_deref())?;
        if config.prefix.is_some() || config.suffix.is_some() {
            config.prefix = Some(self.inside(config.prefix.as_deref().unwrap_or("")));
        }
        for pin in config.pins.values_mut().filter(|pin| !pin.is_empty()) {
            pin.insert_str(usize::from(pin.starts_with(['!', '~'])), &self.prefix);
        }
        Ok(config)
    }

    fn external_interface(&self, config: &InterfaceConfig) -> Result<InterfaceConfig> {
        let own = self.interface(config)?;
        if !self.is_inner() {
            return Ok(own);
        }
        connections::check_typed(config)?;
        Ok(InterfaceConfig { role: Role::Monitor, fields: IndexMap::new(), ..own })
    }

    /// The name of a rule or a cover bin, unless it exists only when the module is under test.
    fn check_name(&self, name: &str, is_bin: bool) -> Option<String> {
        let ModuleConfig { interface, bound, scoreboard, cover, .. } = self.module;
        if let Some(rule) = name.strip_prefix("rule.") {
            return Some(format!("rule.{}", self.inside(rule)));
        }
        let owners: Vec<&String> = match is_bin {
            true => cover.keys().chain(bound.keys()).collect(),
            false => interface.keys().chain(bound.keys()).chain(scoreboard.keys()).collect(),
        };
        let first = name.split('.').next().unwrap_or(name);
        let table = first.trim_end_matches(|c: char| c.is_ascii_digit() || c == '*');
        let is_owned = owners.iter().any(|owner| [first, table].contains(&owner.as_str()));
        (is_owned || first == "*" || !self.is_inner()).then(|| self.inside(name))
    }
}

/// Writes the tables of modules into a flat file.
struct Flattener<'a> {
    described: &'a BenchFile,
    file: &'a mut BenchFile,
    source: &'a mut Source,
}

impl BenchFile {
    /// Makes `wanted`, or else the design's top, the module under test. `source` learns where each
    /// table came from, for errors.
    pub(super) fn pick_module(&mut self, wanted: Option<&str>, source: &mut Source) -> Result<()> {
        if self.module.is_empty() {
            let error =
                |name| Error::input(format!("the bench does not describe a module `{name}`"));
            let help = "describe it in [module.NAME], or change `top` under [design]";
            return wanted.map_or(Ok(()), |name| Err(error(name).help(help)));
        }
        let described = self.clone();
        for (name, module) in &described.module {
            described.check_module(module).key(name).key("module")?;
        }
        let top = described.top_module()?;
        let name = wanted.unwrap_or(top);
        if name != top {
            // These speak of the top module's parameters, insides and ports.
            self.design.parameters.clear();
            self.design.interface_ports.clear();
            (self.design.probes, self.design.forces) = Default::default();
        }
        self.design.top = Some(name.to_owned());
        let module = described.described_module(name)?;
        let mut flattener = Flattener { described: &described, file: self, source };
        flattener.add_surroundings(name, module);
        let clocks =
            flattener.file.clock.keys().map(|clock| (clock.clone(), clock.clone())).collect();
        flattener.add(&Place { name, module, prefix: String::new(), clocks, depth: 0 })
    }

    /// The design's `top`, or the one described module that is inside no other.
    fn top_module(&self) -> Result<&str> {
        if let Some(top) = &self.design.top {
            return self.described_module(top).map(|_| top.as_str()).key("design.top");
        }
        let instances = self.module.values().flat_map(|module| module.instances.values());
        let inner: Vec<&str> = instances.map(InstanceConfig::module).collect();
        let roots = self.module.keys().filter(|name| !inner.contains(&name.as_str()));
        match roots.collect::<Vec<_>>()[..] {
            [root] => Ok(root),
            _ => Err(Error::input("it is not clear which module is the top")
                .help("name it with `top` under [design]")
                .key("design")),
        }
    }
}

impl Flattener<'_> {
    /// Adds what applies only to the module under test.
    fn add_surroundings(&mut self, name: &str, module: &ModuleConfig) {
        let (file, module) = (&mut *self.file, module.clone());
        let mut alias = |key: String| self.source.alias(&key, &format!("module.{name}.{key}"));
        if !module.clock.is_empty() {
            alias("clock".into());
            file.clock = module.clock;
        }
        if !module.reset.is_empty() {
            alias("reset".into());
            file.reset = module.reset;
        }
        if module.registers.is_some() {
            alias("registers".into());
            file.registers = module.registers;
        }
        module.tie.keys().for_each(|name| alias(format!("tie.{name}")));
        module.amba.keys().for_each(|name| alias(format!("amba.{name}")));
        module.memory.keys().for_each(|name| alias(format!("memory.{name}")));
        module.test.keys().for_each(|name| alias(format!("test.{name}")));
        file.design.parameters.extend(module.parameters);
        file.tie.extend(module.tie);
        file.amba.extend(module.amba);
        file.memory.extend(module.memory);
        file.test.extend(module.test);
    }

    /// Instances come first: of the checks that fail in one cycle, the innermost is reported.
    fn add(&mut self, place: &Place) -> Result<()> {
        for (name, instance) in &place.module.instances {
            let keys = format!("module.{}.instances.{name}", place.name);
            let inner = self.enter(place, name, instance).key(&keys)?;
            self.file.structure.instances.push(([place.inside(name), inner.name.into()], keys));
            self.add(&inner)?;
        }
        self.add_tables(place).key(place.name).key("module")
    }

    /// Adds the checks of a module, under the names that they have at this place.
    fn add_tables(&mut self, place: &Place) -> Result<()> {
        let (file, module) = (&mut *self.file, place.module);
        let mut moved = |section: &str, own_section: &str, name: &str| {
            let (new, old) = (place.inside(name), format!("module.{}.{own_section}", place.name));
            self.source.alias(&format!("{section}.{new}"), &format!("{old}.{name}"));
            new
        };
        for (name, config) in &module.interface {
            let config = place.external_interface(config).key(name).key("interface")?;
            add_new(&mut file.interface, moved("interface", "interface", name), config)?;
        }
        for (name, config) in &module.bound {
            let config = place.interface(config).key(name).key("bound")?;
            add_new(&mut file.interface, moved("interface", "bound", name), config)?;
        }
        for (name, config) in &module.scoreboard {
            let mut config = config.clone();
            (config.from, config.to) =
                (place.all_inside(&config.from), place.all_inside(&config.to));
            add_new(&mut file.scoreboard, moved("scoreboard", "scoreboard", name), config)?;
        }
        // The bench's first clock need not be the module's.
        let clock = |own: &Option<String>, on: &Option<String>| match on {
            Some(_) if own.is_none() => Ok(None),
            _ => place.clock(own.as_deref()),
        };
        for (name, config) in &module.rule {
            let mut config = config.clone();
            config.clock = clock(&config.clock, &config.on).key(name).key("rule")?;
            add_new(&mut file.rule, moved("rule", "rule", name), config)?;
        }
        for (name, config) in &module.cover {
            let mut config = config.clone();
            if config.cross.is_empty() {
                config.clock = clock(&config.clock, &config.on).key(name).key("cover")?;
            }
            add_new(&mut file.cover, moved("cover", "cover", name), config)?;
        }
        let reasons = [
            ("waive", &module.waive, &mut file.waive),
            ("exclude", &module.exclude, &mut file.exclude),
        ];
        for (section, own, all) in reasons {
            for (name, reason) in own {
                let Some(new) = place.check_name(name, section == "exclude") else { continue };
                let old = format!("module.{}.{section}.{name}", place.name);
                self.source.alias(&format!("{section}.{new}"), &old);
                all.insert(new, reason.clone());
            }
        }
        for (index, ends) in module.connections.iter().enumerate() {
            let keys = format!("module.{}.connections.{index}", place.name);
            file.structure.connections.push((ends.each_ref().map(|end| place.inside(end)), keys));
        }
        let mut probes = match std::mem::take(&mut file.design.probes) {
            OneOrMany::Many(probes) => probes,
            OneOrMany::One(probe) => vec![probe],
        };
        probes.extend(place.is_inner().then(|| place.inside("*")));
        probes.extend(module.probes.iter().map(|probe| place.inside(probe)));
        file.design.probes = OneOrMany::Many(probes);
        Ok(())
    }
}

impl<'a> Flattener<'a> {
    /// The place of an instance that lies directly in `outer`.
    fn enter(&self, outer: &Place, name: &str, instance: &'a InstanceConfig) -> Result<Place<'a>> {
        if outer.depth == MAX_DEPTH || self.file.structure.instances.len() == MAX_INSTANCES {
            return Err(Error::input(format!(
                "modules nest at most {MAX_DEPTH} deep, with at most {MAX_INSTANCES} instances"
            ))
            .help("check that no module is inside itself"));
        }
        let module = self.described.described_module(instance.module())?;
        let own = if module.clock.is_empty() { &self.described.clock } else { &module.clock };
        for (inner, _) in instance.clocks() {
            lookup("clock", inner, own.keys()).key(inner).key("clocks")?;
        }
        let driver = |clock: &String| match instance.clocks().find(|pair| pair.0 == clock) {
            Some((_, driver)) => outer.clock(Some(driver)),
            None if outer.clocks.len() <= 1 => outer.clock(None),
            None if outer.clocks.contains_key(clock) => outer.clock(Some(clock)),
            None => Err(Error::input(format!("it is not clear which clock drives its `{clock}`"))
                .help(format!("write {{ module = \"...\", clocks = {{ {clock} = \"...\" }} }}"))),
        };
        let mut clocks = IndexMap::new();
        for clock in own.keys() {
            clocks.extend(driver(clock)?.map(|driver| (clock.clone(), driver)));
        }
        let prefix = outer.inside(name) + ".";
        Ok(Place { name: instance.module(), module, prefix, clocks, depth: outer.depth + 1 })
    }
}

fn add_new<T>(tables: &mut IndexMap<String, T>, name: String, table: T) -> Result<()> {
    if tables.contains_key(&name) {
        return Err(Error::input(format!("the file already has a `{name}` outside this module")));
    }
    tables.insert(name, table);
    Ok(())
}
