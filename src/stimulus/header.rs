//! The text that opens a stimulus file of either format.

use std::fmt::Write;

use super::layout::MAX_FIELDS;
use super::{AxiWidths, Layout, axi};
use crate::base::{Error, Result};

/// How the header, and so a hexadecimal file, starts.
pub(super) const TITLE: &str = "// pinwright stimulus, version ";
const VERSION: u64 = 1;

/// The header of a file that holds `count` vectors.
pub(super) fn render(layout: &Layout, count: u64) -> String {
    let (width, fields) = (layout.width(), layout.fields());
    let kind = if layout.axi_widths().is_some() { "axi" } else { "custom" };
    let mut text = format!("{TITLE}{VERSION}\n// vectors {count}\n// layout {kind}\n");
    let _ = writeln!(text, "// launch [{width} +: 64]\n// fields {}", fields.len());
    for field in fields {
        let _ = writeln!(text, "// {} [{} +: {}]", field.name, field.lsb, field.width);
    }
    text
}

/// Reads the layout and the number of vectors from the lines that `next_line` gives.
pub(super) fn parse(mut next_line: impl FnMut() -> Result<String>) -> Result<(Layout, u64)> {
    let mut seen = String::new();
    let mut after = |prefix: &str| {
        let line = next_line()?;
        seen.extend([line.trim(), "\n"]);
        let rest = line.trim().strip_prefix(prefix).map(str::to_owned);
        rest.ok_or_else(|| Error::input(format!("expected a line that starts `{prefix}`")))
    };
    let number = |text: &str| {
        text.parse::<u64>().map_err(|_| Error::input(format!("`{text:.40}` is not a number")))
    };
    let version = number(&after(TITLE)?)?;
    if version != VERSION {
        let message = format!("its format is version {version}, and this release reads {VERSION}");
        return Err(Error::input(message));
    }
    let count = number(&after("// vectors ")?)?;
    let is_axi = after("// layout ")? == "axi";
    after("// launch ")?;
    let mut fields = Vec::new();
    for _ in 0..number(&after("// fields ")?)?.min(MAX_FIELDS as u64) {
        let line = after("// ")?;
        let mut words = line.trim_end_matches(']').split(' ');
        let name = words.next().unwrap_or_default().to_owned();
        let width = number(words.next_back().unwrap_or_default())?;
        fields.push((name, u32::try_from(width).unwrap_or(u32::MAX)));
    }
    let width = |field: usize| fields.get(field).map_or(0, |&(_, width)| width);
    let layout = if is_axi {
        let (address_width, data_width) = (width(axi::ADDRESS), width(axi::DATA));
        Layout::axi(AxiWidths { address_width, data_width, id_width: width(axi::ID) })?
    } else {
        Layout::new(fields)?
    };
    if render(&layout, count) != seen {
        return Err(Error::input("the header does not agree with itself"));
    }
    Ok((layout, count))
}
