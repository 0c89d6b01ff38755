//! Checks the design against the instances and connections that its `[module.NAME]` tables give.

use super::Area;
use crate::base::{Context, Error, Result};
use crate::bench::Assembly;

/// Comes first, since the tables of the wrong module would fail in ways that hide the cause.
pub(super) const INSTANCES: Area = Area { tests: |_, _| Ok(Vec::new()), assemble: check_instances };
pub(super) const CONNECTIONS: Area = Area { tests: |_, _| Ok(Vec::new()), assemble: connect_all };

fn check_instances(assembly: &mut Assembly) -> Result<()> {
    let (structure, built) = (&assembly.file.structure, assembly.bench.library.built());
    for ([path, module], keys) in &structure.instances {
        if let Some(actual) = built.instances.get(path).filter(|actual| actual.module != *module) {
            let message = format!("`{path}` is an instance of `{}`, not `{module}`", actual.module);
            return Err(Error::input(message).key(keys));
        }
    }
    Ok(())
}

fn connect_all(assembly: &mut Assembly) -> Result<()> {
    for (ends, keys) in &assembly.file.structure.connections {
        connect(assembly, ends).key(keys)?;
    }
    Ok(())
}

fn connect(assembly: &mut Assembly, [first, second]: &[String; 2]) -> Result<()> {
    assembly.interfaces(second)?;
    // AXI and APB ports often see only the low bits of an address or an ID.
    let same_widths = assembly.file.bus.contains_key(&assembly.interfaces(first)?[0].config.bus);
    for (rest, one) in assembly.channels_of(first) {
        let env = &mut assembly.env;
        if let Ok(other) = env.channel(&format!("{second}{rest}")) {
            env.check_connection(one, other, same_widths)?;
        }
    }
    Ok(())
}
