//! The `[registers]` section of a bench file, and the map that it describes.

use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::map::{Field, Register, RegisterMap};
use super::{Access, AdapterConfig, ipxact};
use crate::base::{Context, Error, Number, Source};

/// The design's registers and tables. Numbers may be expressions over the design's parameters.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RegistersConfig {
    /// The interface that reaches the registers. Needed only where several could.
    pub interface: Option<String>,
    /// How register operations travel on a described bus. APB and AXI need none.
    pub adapter: Option<AdapterConfig>,
    /// An IP-XACT file (IEEE 1685-2009, -2014 or -2022) to take registers from.
    pub import: Option<PathBuf>,
    /// Which memory map of the imported file to take, if it has several.
    pub memory_map: Option<String>,
    /// Added to every offset.
    pub base: Option<Number>,
    /// The width in bits of a register that states none: 32 by default.
    pub width: Option<Number>,
    /// The bits that one address on the bus covers: 8 by default, 32 for a bus of word addresses.
    /// The offsets in this section count in the same unit.
    pub address_unit: Option<Number>,
    /// What the design does with an address that no register has.
    pub unmapped: Unmapped,
    /// Set to false if the design ignores the byte strobes of its bus, and writes whole words.
    pub byte_strobes: Option<bool>,
    /// Registers, by name.
    pub register: IndexMap<String, RegisterConfig>,
    /// Tables held in RAM, by name. They need a `count`.
    pub table: IndexMap<String, RegisterConfig>,
    /// Changes to the fields that match a pattern such as `status`, `status.busy` or `irq_*`.
    pub amend: IndexMap<String, Properties>,
}

/// A register, an array of registers or a table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegisterConfig {
    /// The address of the register, or of its first element, from the base.
    pub offset: Number,
    /// The width in bits, a multiple of 8.
    pub width: Option<Number>,
    /// The number of elements.
    pub count: Option<Number>,
    /// The distance between elements. By default they touch.
    pub stride: Option<Number>,
    /// The policy of the fields that state none: RW by default.
    pub access: Option<Access>,
    /// The value of the whole register after reset, for the fields that state none.
    pub reset: Option<Number>,
    /// Whether the design changes the fields on its own.
    pub volatile: Option<bool>,
    /// The ready-made tests that leave the register alone.
    #[serde(default)]
    pub exclude: Vec<RegisterTest>,
    /// The fields, by name. Without any, one field named `value` fills the register.
    #[serde(default)]
    pub fields: IndexMap<String, FieldConfig>,
}

/// A field of a register.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldConfig {
    /// The bits, as `"15:8"`, `"PORTS-1:0"` or `3`.
    pub bits: Number,
    /// The access policy.
    pub access: Option<Access>,
    /// The value after reset. Without one, the field is unknown until it is written or read.
    pub reset: Option<Number>,
    /// Whether the design changes the field on its own. Reads of such a field are not compared.
    pub volatile: Option<bool>,
    /// The ready-made tests that leave the field alone.
    #[serde(default)]
    pub exclude: Vec<RegisterTest>,
}

/// The properties of a field that an amendment replaces.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Properties {
    /// The access policy.
    pub access: Option<Access>,
    /// The field's value after reset.
    pub reset: Option<Number>,
    /// Whether the design changes the field on its own.
    pub volatile: Option<bool>,
    /// More ready-made tests that leave the field alone.
    pub exclude: Vec<RegisterTest>,
}

/// What a design does with an address that no register has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unmapped {
    /// Anything, such as repeating the registers. The ready-made tests use no such address.
    #[default]
    Unchecked,
    /// It changes no register, and answers without an error.
    Ignored,
    /// It changes no register, and answers with an error.
    Error,
}

/// A ready-made register test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RegisterTest {
    /// Reads everything that has a reset value.
    Reset,
    /// Reads and writes at random, with random byte strobes.
    ReadWrite,
    /// Writes each bit of each register on its own.
    BitBash,
    /// Checks that a write to one register changes no other.
    Aliasing,
    /// Writes and reads every entry of each table.
    TableWalk,
    /// All of them.
    All,
}

impl RegisterTest {
    /// Each test, in an order that lets one run make them all.
    pub const EACH: [Self; 5] =
        [Self::Reset, Self::ReadWrite, Self::BitBash, Self::Aliasing, Self::TableWalk];

    /// The tests that write.
    pub(super) const WRITING: [Self; 4] =
        [Self::ReadWrite, Self::BitBash, Self::Aliasing, Self::TableWalk];
}

impl fmt::Display for RegisterTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

type Parameters<'a> = &'a [(String, i128)];

fn optional(number: &Option<Number>, parameters: Parameters) -> Result<Option<u64>, Error> {
    number.as_ref().map(|number| number.value(parameters)).transpose()
}

impl RegistersConfig {
    /// Builds the map. `folder` holds the bench file, and `parameters` are the design's.
    /// The keys of an error start inside this section.
    pub fn build(&self, folder: &Path, parameters: Parameters) -> Result<RegisterMap, Error> {
        let setting = |key: &str, number, default| {
            optional(number, parameters).map(|value| value.unwrap_or(default)).key(key)
        };
        let unit = setting("address_unit", &self.address_unit, 8)?;
        if ![8, 16, 32, 64].contains(&unit) {
            return Err(Error::input(format!("the address unit is {unit} bits"))
                .help("use 8, 16, 32 or 64")
                .key("address_unit"));
        }
        let (base, width) = (setting("base", &self.base, 0)?, setting("width", &self.width, 32)?);
        let unit = unit / 8;

        let mut registers = match &self.import {
            Some(file) => ipxact::import(
                &Source::read(folder.join(file)).key("import")?,
                self.memory_map.as_deref(),
            )?,
            None => Vec::new(),
        };
        for (kind, section) in [("register", &self.register), ("table", &self.table)] {
            for (name, config) in section {
                let key = format!("{kind}.{name}");
                let mut register = config.build(name, width, unit, parameters).key(&key)?;
                register.table = kind == "table";
                if register.table && register.count.is_none() {
                    return Err(Error::input(format!("table `{name}` has no `count`")).key(key));
                }
                registers.push(register);
            }
        }
        for register in &mut registers {
            register.address = register.address.saturating_add(base.saturating_mul(unit));
        }
        for (pattern, properties) in &self.amend {
            properties
                .amend(pattern, &mut registers, parameters)
                .key(format!("amend.{pattern}"))?;
        }
        let mut map = RegisterMap::new(registers, unit)?;
        (map.unmapped, map.byte_strobes) = (self.unmapped, self.byte_strobes.unwrap_or(true));
        Ok(map)
    }
}

impl RegisterConfig {
    fn build(
        &self,
        name: &str,
        default_width: u64,
        unit: u64,
        parameters: Parameters,
    ) -> Result<Register, Error> {
        let width = optional(&self.width, parameters).key("width")?;
        let width = width.unwrap_or(default_width);
        let reset = optional(&self.reset, parameters).key("reset")?;
        let inherit = |name: &str, lsb: u64, width: u64| Field {
            name: name.to_owned(),
            lsb,
            width,
            access: self.access.unwrap_or_default(),
            reset: reset.map(|reset| Field::extract(reset, lsb, width)),
            volatile: self.volatile.unwrap_or(false),
            exclude: self.exclude.clone(),
        };
        if let Some(reset) = reset.filter(|&reset| Field::extract(reset, 0, width) != reset) {
            return Err(Error::input(format!("{reset:#x} is over {width} bits wide")).key("reset"));
        }
        let mut fields = Vec::new();
        for (name, config) in &self.fields {
            let at = |error: Error| error.key(format!("fields.{name}"));
            let (msb, lsb) = bit_range(&config.bits, parameters).map_err(at)?;
            let mut field = inherit(name, lsb, (msb - lsb).saturating_add(1));
            field.access = config.access.unwrap_or(field.access);
            field.reset = optional(&config.reset, parameters).map_err(at)?.or(field.reset);
            field.volatile = config.volatile.unwrap_or(field.volatile);
            field.exclude.extend(&config.exclude);
            fields.push(field);
        }
        if fields.is_empty() {
            fields.push(inherit("value", 0, width));
        }
        let stride = optional(&self.stride, parameters).key("stride")?;
        Ok(Register {
            name: name.to_owned(),
            address: self.offset.value(parameters).key("offset")?.saturating_mul(unit),
            width,
            count: optional(&self.count, parameters).key("count")?,
            stride: stride.unwrap_or((width / 8).div_ceil(unit)).saturating_mul(unit),
            table: false,
            fields,
        })
    }
}

/// The most and least significant bits of `"15:8"`, `"[15:8]"` or `3`.
fn bit_range(bits: &Number, parameters: Parameters) -> Result<(u64, u64), Error> {
    let text = bits.to_string();
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    let (first, second) = text.rsplit_once(':').unwrap_or((text, text));
    let value = |text: &str| Number::Expression(text.to_owned()).value(parameters);
    let (first, second) = (value(first)?, value(second)?);
    Ok((first.max(second), first.min(second)))
}

impl Properties {
    fn amend(
        &self,
        pattern: &str,
        registers: &mut [Register],
        parameters: Parameters,
    ) -> Result<(), Error> {
        let reset = optional(&self.reset, parameters)?;
        let (wanted, mut matched) = (WildMatch::new(pattern), false);
        for Register { name, fields, .. } in registers {
            for field in fields {
                if wanted.matches(name) || wanted.matches(&format!("{name}.{}", field.name)) {
                    matched = true;
                    field.access = self.access.unwrap_or(field.access);
                    field.reset = reset.or(field.reset);
                    field.volatile = self.volatile.unwrap_or(field.volatile);
                    field.exclude.extend(&self.exclude);
                }
            }
        }
        if matched {
            return Ok(());
        }
        Err(Error::input(format!("no register or field matches `{pattern}`"))
            .help("write `register` or `register.field`, without an index; `*` matches any text"))
    }
}
