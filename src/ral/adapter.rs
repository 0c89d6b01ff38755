//! The `[registers.adapter]` section of a bench file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Number;

/// Which channels and fields of a described bus carry reads and writes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdapterConfig {
    /// The channel of requests.
    pub request: String,
    /// The channel of read requests, if they have their own.
    pub read_request: Option<String>,
    /// The channel of responses, which come in order. Without one, the answer is in the reply or
    /// the late fields of the request.
    pub response: Option<String>,
    /// Set if only reads get a response.
    #[serde(default)]
    pub posted_writes: bool,
    /// The field with the address.
    pub address: String,
    /// The same in a read request, if its name differs.
    pub read_address: Option<String>,
    /// The field that tells a write from a read. Without one, a read has no strobes set.
    pub direction: Option<String>,
    /// The `direction` of a write: 1 by default.
    pub write_value: Option<Number>,
    /// The `direction` of a read: 0 by default.
    pub read_value: Option<Number>,
    /// The field with the data to write. A port that only reads has none.
    pub write_data: Option<String>,
    /// The field with one strobe for each byte to write.
    pub strobes: Option<String>,
    /// The field of the answer with the data read.
    pub read_data: String,
    /// The field of the answer that is not zero after an error.
    pub error: Option<String>,
}
