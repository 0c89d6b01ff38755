//! Why a design could not be built.

use std::io;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a design could not be built. The message holds the failing tool's own output.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    input: bool,
    message: String,
    help: Option<String>,
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self { input: true, message: message.into(), help: None }
    }

    pub(crate) fn tool(message: impl Into<String>) -> Self {
        Self { input: false, message: message.into(), help: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self { message: change(&self.message), ..self }
    }

    /// Whether the description of the design is at fault, and not the RTL or a tool.
    pub fn is_input(&self) -> bool {
        self.input
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

/// Says which file an I/O error is about.
pub(crate) trait IoContext<T> {
    /// For a file that the user named.
    fn reading(self, path: &Path) -> Result<T>;
    /// For a file of ours.
    fn in_cache(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::input(format!("cannot read {}: {error}", path.display())))
    }

    fn in_cache(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::tool(format!("cannot use the build cache at {}: {error}", path.display()))
                .with_help("set PINWRIGHT_CACHE to a writable folder with free space")
        })
    }
}
