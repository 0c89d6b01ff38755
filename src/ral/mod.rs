//! The register model: registers, fields and tables, with their mirrored and desired values.
//!
//! This module knows no bus. It is shown [`BusOperation`]s, and plans them.
//!
//! ```
//! use pinwright::base::Source;
//! use pinwright::ral::{BusOperation, RegisterModel, RegistersConfig};
//!
//! let text = r#"
//!     [register.port]
//!     offset = 0x100
//!     count = "PORTS"
//!     fields.limit = { bits = "15:0", reset = 64 }
//! "#;
//! let config: RegistersConfig = Source::new("registers.toml", text).parse_toml()?;
//! let map = config.build(".".as_ref(), &[("PORTS".into(), 4)])?;
//! let mut model = RegisterModel::new(map.into());
//!
//! let write = BusOperation { write: true, address: 0x108, data: 300, strobes: 0xf };
//! model.observe(&write).unwrap();
//! assert_eq!(model.mirrored("port[2].limit")?, 300);
//!
//! let limit = model.map().find("port.limit")?;
//! assert_eq!(model.mirrored(limit.at(3))?, 64);
//! # Ok::<(), pinwright::base::Error>(())
//! ```

mod access;
mod adapter;
mod config;
mod ipxact;
mod map;
mod model;
mod plan;

pub use access::Access;
pub use adapter::AdapterConfig;
pub use config::{
    FieldConfig, Properties, RegisterConfig, RegisterTest, RegistersConfig, Unmapped,
};
pub use map::{Field, Locate, Location, Register, RegisterMap};
pub use model::{BusOperation, Mismatch, RegisterModel};
pub use plan::{BusShape, Operations};
