//! What every other module stands on: errors, bit vectors, time, failures and seeded choices.

pub mod bits;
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
pub use choices::{Choices, Edits, Kept, Knob, KnobInfo, Stream, Weights};
pub use digest::Digest;
pub use draw::Draw;
pub use error::{Context, Error, ErrorKind, Result, lookup};
pub use expr::{Expr, Symbol};
pub(crate) use expr::{Operand, Scope, SizedExpr};
pub use failure::Failure;
pub use files::{read_json, write_atomic, write_json};
pub use number::Number;
pub use source::{OneOrMany, Source};
pub(crate) use time::quantity;
pub use time::{Frequency, Time};
