//! Access policies: what a read and a write do to a field.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// What a read does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OnRead {
    /// The data that a read returns means nothing.
    Unreadable,
    Keep,
    Clear,
    Set,
    /// The read changes the field in a way that the map does not describe.
    Modify,
}

/// Which of the bits that a write reaches take its [`Effect`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trigger {
    Never,
    Always,
    /// Those not yet written since reset.
    Once,
    Ones,
    Zeros,
}

/// What a write does to a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Store,
    Clear,
    Set,
    Toggle,
    /// The write changes the bit in a way that the map does not describe.
    Modify,
}

/// An access policy, named as in UVM: `RW`, `RO`, `WO`, `W1C`, `RC` and the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Access {
    pub(super) read: OnRead,
    pub(super) trigger: Trigger,
    pub(super) effect: Effect,
}

const fn policy(read: OnRead, trigger: Trigger, effect: Effect) -> Access {
    Access { read, trigger, effect }
}

const POLICIES: [(&str, Access); 26] = {
    use Effect::{Clear, Set, Store, Toggle};
    use OnRead::{Keep, Unreadable};
    use Trigger::{Always, Never, Once, Ones, Zeros};
    [
        ("RW", policy(Keep, Always, Store)),
        ("RO", policy(Keep, Never, Store)),
        ("WO", policy(Unreadable, Always, Store)),
        ("RC", policy(OnRead::Clear, Never, Store)),
        ("RS", policy(OnRead::Set, Never, Store)),
        ("WRC", policy(OnRead::Clear, Always, Store)),
        ("WRS", policy(OnRead::Set, Always, Store)),
        ("WC", policy(Keep, Always, Clear)),
        ("WS", policy(Keep, Always, Set)),
        ("WSRC", policy(OnRead::Clear, Always, Set)),
        ("WCRS", policy(OnRead::Set, Always, Clear)),
        ("W1C", policy(Keep, Ones, Clear)),
        ("W1S", policy(Keep, Ones, Set)),
        ("W1T", policy(Keep, Ones, Toggle)),
        ("W0C", policy(Keep, Zeros, Clear)),
        ("W0S", policy(Keep, Zeros, Set)),
        ("W0T", policy(Keep, Zeros, Toggle)),
        ("W1SRC", policy(OnRead::Clear, Ones, Set)),
        ("W1CRS", policy(OnRead::Set, Ones, Clear)),
        ("W0SRC", policy(OnRead::Clear, Zeros, Set)),
        ("W0CRS", policy(OnRead::Set, Zeros, Clear)),
        ("WOC", policy(Unreadable, Always, Clear)),
        ("WOS", policy(Unreadable, Always, Set)),
        ("W1", policy(Keep, Once, Store)),
        ("WO1", policy(Unreadable, Once, Store)),
        ("NOACCESS", policy(Unreadable, Never, Store)),
    ]
};

impl Access {
    /// Whether a read returns the field's value.
    pub fn readable(self) -> bool {
        self.read != OnRead::Unreadable
    }

    /// Whether a write can change the field.
    pub fn writable(self) -> bool {
        self.trigger != Trigger::Never
    }

    /// Whether a read changes the field.
    pub fn read_has_effect(self) -> bool {
        !matches!(self.read, OnRead::Unreadable | OnRead::Keep)
    }

    /// Whether the field is plain storage, which a read shows and does not disturb.
    pub(super) fn holds_what_is_written(self) -> bool {
        self == Self::default()
    }

    /// The data whose write takes a field from `from` to `to`, as far as the policy can.
    pub fn data_to_reach(self, from: u64, to: u64) -> u64 {
        let changed = match self.effect {
            Effect::Store | Effect::Modify => return to,
            Effect::Clear => from & !to,
            Effect::Set => !from & to,
            Effect::Toggle => from ^ to,
        };
        match self.trigger {
            Trigger::Ones => changed,
            Trigger::Zeros => !changed,
            _ => 0,
        }
    }
}

impl Default for Access {
    /// `RW`.
    fn default() -> Self {
        POLICIES[0].1
    }
}

impl TryFrom<String> for Access {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let found = POLICIES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        found.map(|&(_, access)| access).ok_or_else(|| {
            let names = POLICIES.map(|(name, _)| name).join(", ");
            format!("`{name}` is no access policy; the policies are {names}")
        })
    }
}

impl From<Access> for String {
    fn from(access: Access) -> Self {
        access.to_string()
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match POLICIES.iter().find(|(_, access)| access == self) {
            Some((name, _)) => f.write_str(name),
            // IP-XACT combines read and write effects in ways that UVM has no name for.
            None => write!(f, "write {:?} {:?}, read {:?}", self.trigger, self.effect, self.read),
        }
    }
}

impl JsonSchema for Access {
    fn schema_name() -> Cow<'static, str> {
        "Access".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names = POLICIES.iter().flat_map(|(name, _)| [name.to_string(), name.to_lowercase()]);
        json_schema!({ "enum": names.collect::<Vec<_>>() })
    }
}
