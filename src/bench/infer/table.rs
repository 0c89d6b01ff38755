//! The text of a bench file.

use std::fmt;

use toml::Value;

/// The longest line, beyond which pins go one to a line and comments wrap.
const WIDTH: usize = 100;

/// One table, with the comment above it.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    /// Empty for a comment that stands alone.
    header: String,
    /// Whole sentences, which `init` also prints.
    pub remarks: Vec<String>,
    lines: Vec<String>,
}

impl Table {
    pub fn new(path: &[&str]) -> Self {
        Self {
            header: Vec::from_iter(path.iter().map(|part| key(part))).join("."),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn remark(mut self, sentence: impl Into<String>) -> Self {
        self.remarks.push(sentence.into());
        self
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        let line = match value.into() {
            Value::Array(items)
                if items.iter().map(|i| i.to_string().len() + 2).sum::<usize>() > 80 =>
            {
                let items: String = items.iter().map(|item| format!("    {item},\n")).collect();
                format!("{} = [\n{items}]", key(name))
            }
            value => format!("{} = {value}", key(name)),
        };
        self.lines.push(line);
        self
    }

    /// As [`Table::with`], for a key that is left out if it has no value.
    #[must_use]
    pub fn maybe(self, name: &str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |table, value| table.with(name, value))
    }

    /// Adds a number of bytes or an address.
    #[must_use]
    pub fn with_hex(mut self, name: &str, value: u64) -> Self {
        self.lines.push(format!("{} = {value:#x}", key(name)));
        self
    }

    /// Adds a table within this one, unless it is empty.
    #[must_use]
    pub fn with_all(mut self, name: &str, entries: Vec<(String, Value)>) -> Self {
        let entries: Vec<_> =
            entries.iter().map(|(k, value)| format!("{} = {value}", key(k))).collect();
        let inline = format!("{name} = {{ {} }}", entries.join(", "));
        match inline.len() {
            _ if entries.is_empty() => {}
            ..=WIDTH => self.lines.push(inline),
            _ => self.lines.extend(entries.iter().map(|entry| format!("{name}.{entry}"))),
        }
        self
    }

    /// Whether it has keys.
    pub fn is_filled(&self) -> bool {
        !self.lines.is_empty()
    }

    /// The same remarks with no table below them.
    #[must_use]
    pub fn only_remarks(self) -> Self {
        Self { remarks: self.remarks, ..Self::default() }
    }
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare && !name.is_empty() { name.to_owned() } else { Value::from(name).to_string() }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for remark in &self.remarks {
            let mut line = String::from("#");
            for word in remark.split(|c: char| c.is_whitespace() || c.is_control()) {
                if line.len() + word.len() >= WIDTH {
                    writeln!(f, "{}", std::mem::replace(&mut line, "#".into()))?;
                }
                line += &format!(" {word}");
            }
            writeln!(f, "{line}")?;
        }
        if !self.header.is_empty() {
            writeln!(f, "[{}]", self.header)?;
        }
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
