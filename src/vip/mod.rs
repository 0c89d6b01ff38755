//! The generic verification IP. An [`Env`] holds a model with its clocks and resets, the
//! [`Channel`]s that drive and watch its handshakes, and the [`Component`]s and sequences that
//! make stimulus and check results.

mod bus;
mod channel;
mod clock_enable;
mod component;
mod connection;
mod env;
mod flow;
mod interface;
mod items;
mod layout;
mod memory;
mod memory_bus;
mod memory_scoreboard;
mod occupancy;
mod outcome;
mod pace;
mod pins;
mod player;
mod preload;
mod pulse;
mod registers;
mod resets;
mod routes;
mod rules;
mod run;
mod scoreboard;
mod sequencer;
mod sequences;
mod stepping;
mod supervisor;
mod task;
mod traffic;

pub use bus::{BusConfig, SignalConfig, SignalDirection, SignalRole};
pub(crate) use channel::check_direction;
pub use channel::{
    Channel, ChannelConfig, ChannelId, FieldConfig, Handshake, Line, Side, Tristate,
};
pub use component::{Component, Cx};
pub use env::Env;
pub(crate) use flow::Flow;
pub use flow::{Order, Predictions, ScoreboardConfig};
pub(crate) use interface::find_port;
pub use interface::{Interface, InterfaceConfig, Role};
pub use layout::{Field, Layout, Vector};
pub use memory::{Lanes, Memory};
pub(crate) use memory_bus::AllNeeds;
pub(crate) use memory_bus::{Content, MemoryConfig};
pub use memory_scoreboard::{Access, MemoryScoreboard, WrongByte};
pub(crate) use occupancy::Counter;
pub(crate) use occupancy::OccupancyConfig;
pub use outcome::{Outcome, Waiver};
pub use pace::Pace;
pub use pins::{Array, Bind, Input, Output, Value};
pub(crate) use player::{ChannelLauncher, Launcher};
pub use preload::Preload;
pub(crate) use pulse::pulse;
pub use registers::{Adapter, Completion, Predictor, Registers};
pub(crate) use rules::{Aims, Wish};
pub use rules::{Bin, Bins, Bound, CoverConfig, RuleConfig};
pub(crate) use run::LogEntry;
pub use run::{Findings, Rule, Run};
pub use scoreboard::{Comparer, Scoreboard};
pub use sequencer::{Item, Receiver, Sequencer};
pub use supervisor::Limits;
pub use task::Task;
