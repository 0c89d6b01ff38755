//! The `[rule.NAME]` and `[cover.NAME]` tables.

use super::Area;
use crate::base::{Context, Result};
use crate::bench::Assembly;

pub(super) const AREA: Area = Area { tests: |_, _| Ok(Vec::new()), assemble };

fn assemble(Assembly { env, file, .. }: &mut Assembly) -> Result<()> {
    for (name, rule) in &file.rule {
        env.add_rule(name, rule).key(name).key("rule")?;
    }
    env.add_covers(&file.cover).key("cover")
}
