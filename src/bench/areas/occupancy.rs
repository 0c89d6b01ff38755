//! The `[occupancy.NAME]` tables.

use super::Area;
use crate::base::{Context, Result};
use crate::bench::Assembly;

pub(super) const AREA: Area = Area { tests: |_, _| Ok(Vec::new()), assemble };

fn assemble(assembly: &mut Assembly) -> Result<()> {
    let mut tables = assembly.file.occupancy.iter();
    tables.try_for_each(|(name, it)| it.attach(&mut assembly.env, name).key(name).key("occupancy"))
}
