//! The user's own temporal rules and cover points, written as expressions over signals.

mod aims;
mod bins;
mod cover;
mod samples;
mod temporal;

pub(crate) use aims::{Aims, Wish};
pub use bins::{Bin, Bins, Bound};
pub use cover::CoverConfig;
pub use temporal::RuleConfig;

use super::{Env, InterfaceConfig};
use crate::base::{Context, Error, Number, Result};

/// One of the rules or cover points that a table makes.
struct Member {
    name: String,
    index: Option<u64>,
}

impl Member {
    /// Those of the table called `name`.
    fn all(env: &Env, name: &str, count: Option<&Number>) -> Result<Vec<Self>> {
        let Some(count) = count else {
            return Ok(vec![Self { name: name.to_owned(), index: None }]);
        };
        let count = count.value(&env.parameters_for(name)).key("count")?;
        if count > InterfaceConfig::MAX_COUNT {
            let most = InterfaceConfig::MAX_COUNT;
            return Err(Error::input(format!("{count} is over {most}")).key("count"));
        }
        Ok((0..count).map(|i| Self { name: format!("{name}{i}"), index: Some(i) }).collect())
    }

    /// Puts its index in place of each `{}`.
    fn fill(&self, text: &str) -> String {
        self.index.map_or_else(|| text.to_owned(), |index| text.replace("{}", &index.to_string()))
    }
}
