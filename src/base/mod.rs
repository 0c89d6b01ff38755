//! What every other module stands on: errors, bit vectors, time, failures and seeded choices.

pub(crate) mod bits;
mod choices;
mod digest;
mod draw;
mod error;
mod expr;
mod failure;
mod files;
mod number;
mod source;
mod time;

pub use bits::Bits;
pub use choices::{Choices, Knob, Stream};
pub(crate) use choices::{Edits, Kept, KnobInfo, Weights};
pub(crate) use digest::Digest;
pub use draw::Draw;
pub(crate) use error::{Context, lookup};
pub use error::{Error, ErrorKind, Result};
pub(crate) use expr::{Expr, Symbol};
pub(crate) use expr::{Operand, Scope, SizedExpr};
pub use failure::Failure;
pub(crate) use files::{read_json, write_atomic, write_json};
pub use number::Number;
pub use source::{OneOrMany, Source};
pub(crate) use time::quantity;
pub use time::{Frequency, Time};
