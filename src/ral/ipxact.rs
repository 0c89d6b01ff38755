//! Reads the registers of an IP-XACT component (IEEE 1685-2009, -2014 and -2022).

use std::cell::RefCell;

use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use super::access::{Effect, OnRead, Trigger};
use super::map::{MAX_RANGES, MAX_WIDTH};
use super::{Access, Field, Register, RegisterTest};
use crate::base::{Bits, Error, Expr, Result, Source, Symbol, bits};

/// The deepest that elements, and parameters defined by other parameters, may nest.
const MAX_DEPTH: usize = 64;

/// The registers of the memory map called `name`, or of the only one.
pub(super) fn import(source: &Source, name: Option<&str>) -> Result<Vec<Register>> {
    check_depth(source)?;
    let document = Document::parse(source.text()).map_err(|cause| {
        let offset = source.offset(cause.pos().row as usize, cause.pos().col as usize);
        Error::input(format!("this is not well-formed XML: {cause}"))
            .help("`import` takes IP-XACT; `peakrdl ip-xact` converts SystemRDL to it")
            .at(source, offset..source.text().len())
    })?;
    let component = document.root_element();
    let maps: Vec<_> = child(component, "memoryMaps")
        .into_iter()
        .flat_map(|maps| children(maps, "memoryMap"))
        .collect();
    let names = || maps.iter().filter_map(|&map| text(map, "name"));
    let map = match (name, &maps[..]) {
        (_, []) => Err(Error::input("the file holds no IP-XACT component with a memory map")),
        (None, &[only]) => Ok(only),
        (None, _) => Err(Error::input("the component has several memory maps").help(format!(
            "set `memory_map` to one of: {}",
            names().collect::<Vec<_>>().join(", ")
        ))),
        (Some(name), _) => {
            let found = maps.iter().copied().find(|&map| text(map, "name") == Some(name));
            found.ok_or_else(|| Error::unknown("memory map", name, names()))
        }
    };
    let map = map.map_err(|error| error.at(source, component.range()))?;

    let identified = |node| Some((Node::attribute(&node, "parameterId")?, node));
    let mut reader = Reader {
        source,
        parameters: document.descendants().filter_map(identified).collect(),
        values: RefCell::default(),
        unit: 1,
        registers: Vec::new(),
        budget: MAX_RANGES,
    };
    reader.memory_map(map)?;
    Ok(reader.registers)
}

/// The XML parser recurses, so nesting is measured before it runs.
fn check_depth(source: &Source) -> Result<()> {
    let (text, mut depth, mut resume) = (source.text(), 0usize, 0);
    for (offset, _) in text.match_indices('<') {
        if offset < resume {
            continue;
        }
        let tag = &text[offset..];
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((_, close)) = opaque.iter().find(|(open, _)| tag.starts_with(open)) {
            resume = offset + tag.find(close).unwrap_or(tag.len());
            continue;
        }
        let mut quote = None;
        let end = tag.find(|c| {
            if matches!(c, '"' | '\'') && quote.is_none_or(|open| open == c) {
                quote = quote.xor(Some(c));
            }
            c == '>' && quote.is_none()
        });
        let tag = &tag[..end.unwrap_or(tag.len())];
        resume = offset + tag.len();
        if tag.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            let message = format!("elements nest over {MAX_DEPTH} levels deep");
            return Err(Error::input(message).at(source, offset..resume));
        }
    }
    Ok(())
}

type Element<'a> = Node<'a, 'a>;

fn children<'a>(node: Element<'a>, name: &str) -> impl Iterator<Item = Element<'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn child<'a>(node: Element<'a>, name: &str) -> Option<Element<'a>> {
    children(node, name).next()
}

fn content(node: Element<'_>) -> &str {
    node.children().filter(Node::is_text).find_map(|n| n.text()).unwrap_or_default().trim()
}

fn text<'a>(node: Element<'a>, name: &str) -> Option<&'a str> {
    child(node, name).map(content)
}

/// A property of `node`. The 2022 standard moved these into a list of policies, one for each
/// mode, of which the one that names no mode is the default.
fn policy<'a>(node: Element<'a>, name: &str) -> Option<Element<'a>> {
    child(node, name).or_else(|| {
        let list = child(node, "fieldAccessPolicies").or(child(node, "accessPolicies"))?;
        let policies = list.children().filter(Node::is_element);
        child(policies.min_by_key(|&policy| child(policy, "modeRef").is_some())?, name)
    })
}

/// A property of `node` or, failing that, of the nearest element around it.
fn inherited<'a>(node: Element<'a>, name: &str) -> Option<Element<'a>> {
    node.ancestors().find_map(|node| policy(node, name))
}

struct Reader<'a> {
    source: &'a Source,
    parameters: FxHashMap<&'a str, Element<'a>>,
    values: RefCell<FxHashMap<String, i128>>,
    /// The bytes in one of the file's address units.
    unit: u64,
    registers: Vec<Register>,
    /// How many more elements and fields the file may expand to.
    budget: u64,
}

impl<'a> Reader<'a> {
    fn refuse(&self, node: Element, message: impl Into<String>) -> Error {
        Error::input(message).at(self.source, node.range())
    }

    fn required(&self, node: Element<'a>, name: &str) -> Result<Element<'a>> {
        child(node, name).ok_or_else(|| {
            self.refuse(node, format!("this <{}> has no <{name}>", node.tag_name().name()))
        })
    }

    fn evaluate(&self, node: Element, depth: usize) -> Result<i128> {
        let resolve = |name: &str| {
            if let Some(&value) = self.values.borrow().get(name) {
                return Ok(Symbol::Constant(value));
            }
            let value = match (name, self.parameters.get(name)) {
                ("true" | "false", _) => (name == "true").into(),
                (_, None) => return Err(Error::unknown("parameter", name, self.parameters.keys())),
                _ if depth == MAX_DEPTH => {
                    return Err(Error::input(format!("parameter `{name}` depends on itself")));
                }
                (_, Some(&found)) => self.evaluate(self.required(found, "value")?, depth + 1)?,
            };
            self.values.borrow_mut().insert(name.to_owned(), value);
            Ok(Symbol::Constant(value))
        };
        // The 2009 standard writes hexadecimal as `#ff`, and scales with K, M, G or T.
        let mut text = content(node).replace('#', "0x");
        if text.starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_alphanumeric())
            && let Some(power) = ["kK", "mM", "gG", "tT"]
                .iter()
                .position(|letters| text.ends_with(|c| letters.contains(c)))
        {
            text = format!("{} << {}", &text[..text.len() - 1], 10 * (power + 1));
        }
        let expression =
            Expr::compile(&text, &resolve).map_err(|e| e.at(self.source, node.range()));
        expression?.constant().ok_or_else(|| self.refuse(node, "this divides by zero"))
    }

    fn number(&self, node: Element) -> Result<u64> {
        u64::try_from(self.evaluate(node, 0)?)
            .map_err(|_| self.refuse(node, "this value is outside 0 to 2**64 - 1"))
    }

    fn address(&self, node: Element<'a>, name: &str) -> Result<u64> {
        Ok(self.number(self.required(node, name)?)?.saturating_mul(self.unit))
    }

    fn flag(&self, node: Option<Element>) -> Result<Option<bool>> {
        node.map(|node| Ok(self.evaluate(node, 0)? != 0)).transpose()
    }

    /// Whether `node` exists in this configuration. Refuses what it would be wrong to pass over.
    fn present(&self, node: Element<'a>) -> Result<bool> {
        let unsupported = |node: &Element| {
            let name = node.tag_name().name();
            name.ends_with("DefinitionRef") || ["bank", "subspaceMap", "aliasOf"].contains(&name)
        };
        if let Some(found) = node.children().find(unsupported) {
            let message = format!("<{}> cannot be imported", found.tag_name().name());
            return Err(self.refuse(found, message).help("export the map flattened"));
        }
        Ok(self.flag(child(node, "isPresent"))? != Some(false))
    }

    fn memory_map(&mut self, map: Element<'a>) -> Result<()> {
        self.present(map)?;
        if let Some(node) = child(map, "addressUnitBits") {
            let unit = self.number(node)?;
            if unit == 0 || unit % 8 != 0 {
                return Err(self.refuse(node, "the address unit must be a multiple of 8 bits"));
            }
            self.unit = unit / 8;
        }
        let several = children(map, "addressBlock").count() > 1;
        for block in children(map, "addressBlock") {
            if !self.present(block)? || text(block, "usage") == Some("reserved") {
                continue;
            }
            let name = content(self.required(block, "name")?);
            let address = self.address(block, "baseAddress")?;
            if text(block, "usage") == Some("memory") && child(block, "register").is_none() {
                let width = self.number(self.required(block, "width")?)?;
                let stride = (width / 8).max(1).next_multiple_of(self.unit);
                let count = Some(self.address(block, "range")? / stride);
                let fields = self.fields(block, "value", 0, width)?;
                let name = name.to_owned();
                let table = Register { name, address, width, count, stride, table: true, fields };
                self.add(block, table)?;
            } else {
                let prefix = if several { format!("{name}.") } else { String::new() };
                self.contents(block, &prefix, address)?;
            }
        }
        Ok(())
    }

    fn spend(&mut self, node: Element, amount: u64) -> Result<()> {
        let message = || format!("the map expands to over {MAX_RANGES} registers and fields");
        self.budget =
            self.budget.checked_sub(amount).ok_or_else(|| self.refuse(node, message()))?;
        Ok(())
    }

    fn add(&mut self, node: Element, register: Register) -> Result<()> {
        self.spend(node, register.fields.len() as u64)?;
        register.validate().map_err(|error| error.at(self.source, node.range()))?;
        self.registers.push(register);
        Ok(())
    }

    /// The registers and register files inside `parent`.
    fn contents(&mut self, parent: Element<'a>, prefix: &str, base: u64) -> Result<()> {
        for node in children(parent, "register").chain(children(parent, "registerFile")) {
            if !self.present(node)? {
                continue;
            }
            let is_file = node.tag_name().name() == "registerFile";
            let name = format!("{prefix}{}", content(self.required(node, "name")?));
            let first = base.saturating_add(self.address(node, "addressOffset")?);
            let width = if is_file { 0 } else { self.number(self.required(node, "size")?)? };
            let width = width.min(MAX_WIDTH + 1).next_multiple_of(8);
            let array = child(node, "array").unwrap_or(node);
            let stride = match (child(array, "stride"), is_file) {
                (Some(_), _) => self.address(array, "stride")?,
                (None, true) => self.address(node, "range")?,
                (None, false) => (width / 8).next_multiple_of(self.unit),
            };
            let mut dimensions: Vec<_> =
                children(array, "dim").map(|dim| self.number(dim)).collect::<Result<_>>()?;
            // Some tools write a dimension of zero for "not an array".
            dimensions.retain(|&size| size != 0);
            // The last dimension of a register stays an array; the others become part of names.
            let count = if is_file { None } else { dimensions.pop() };
            let copies = dimensions.iter().fold(1u64, |all, &size| all.saturating_mul(size));
            self.spend(node, copies)?;
            let fields = if is_file { Vec::new() } else { self.register_fields(node, width)? };
            for copy in 0..copies {
                let (mut name, mut step) = (name.clone(), copies);
                for size in &dimensions {
                    step /= size;
                    name += &format!("[{}]", copy / step % size);
                }
                let offset = copy.saturating_mul(count.unwrap_or(1)).saturating_mul(stride);
                let address = first.saturating_add(offset);
                if is_file {
                    self.contents(node, &format!("{name}."), address)?;
                } else {
                    let table = inherited(node, "usage").map(content) == Some("memory");
                    let fields = fields.clone();
                    self.add(
                        node,
                        Register { name, address, width, count, stride, table, fields },
                    )?;
                }
            }
        }
        Ok(())
    }

    fn register_fields(&self, register: Element<'a>, width: u64) -> Result<Vec<Field>> {
        if child(register, "field").is_none() {
            return self.fields(register, "value", 0, width);
        }
        let mut fields = Vec::new();
        for node in children(register, "field") {
            if !self.present(node)? || self.flag(policy(node, "reserved"))? == Some(true) {
                continue;
            }
            if let Some(array) = child(node, "array") {
                return Err(self.refuse(array, "an array of fields cannot be imported"));
            }
            let name = content(self.required(node, "name")?);
            let lsb = self.number(self.required(node, "bitOffset")?)?;
            let width = self.number(self.required(node, "bitWidth")?)?;
            fields.extend(self.fields(node, name, lsb, width)?);
        }
        Ok(fields)
    }

    /// The field that `node` describes, cut into `name_0`, `name_1`... if it is over 64 bits wide.
    fn fields(&self, node: Element<'a>, name: &str, lsb: u64, width: u64) -> Result<Vec<Field>> {
        if width == 0 || width.max(lsb) > MAX_WIDTH {
            return Err(
                self.refuse(node, format!("`{name}` must lie within 1 to {MAX_WIDTH} bits"))
            );
        }
        let access = self.access(node)?;
        let volatile = self.flag(inherited(node, "volatile"))?.unwrap_or(false);
        let testable = policy(node, "testable");
        let constraint = testable.and_then(|node| {
            node.attributes().find(|attribute| attribute.name() == "testConstraint")
        });
        let exclude = match (self.flag(testable)?, constraint.map(|found| found.value())) {
            (Some(false), _) => vec![RegisterTest::All],
            (_, Some("readOnly" | "writeAsRead")) => RegisterTest::WRITING.to_vec(),
            _ => Vec::new(),
        };
        // From 2014 on a field has resets, of which the hard one has no type; before, its register.
        let hard = |reset: &Element| reset.attribute("resetTypeRef").is_none_or(|t| t == "HARD");
        let own = child(node, "resets").and_then(|list| children(list, "reset").find(hard));
        let (reset, origin) =
            if own.is_some() { (own, 0) } else { (inherited(node, "reset"), lsb) };
        let words = |node: Element| match content(node).parse::<Bits>() {
            Ok(literal) => Ok(literal),
            Err(_) => self.evaluate(node, 0).map(|value| (value as u128).into()),
        };
        let value = reset.map(|reset| words(self.required(reset, "value")?)).transpose()?;
        let mask = reset.and_then(|reset| child(reset, "mask")).map(words).transpose()?;
        let part = |start: u64| {
            let (from, size) = ((origin + start) as u32, (width - start).min(64) as u32);
            let defined = |mask: &Bits| bits::extract(mask.words(), from, size) == bits::mask(size);
            let value = value.as_ref().filter(|_| mask.as_ref().is_none_or(defined));
            Field {
                name: if width > 64 { format!("{name}_{}", start / 64) } else { name.to_owned() },
                lsb: lsb + start,
                width: size.into(),
                access,
                reset: value.map(|value| bits::extract(value.words(), from, size)),
                volatile,
                exclude: exclude.clone(),
            }
        };
        Ok((0..width).step_by(64).map(part).collect())
    }

    fn keyword<T: Copy>(&self, node: Option<Element>, known: &[(&str, T)]) -> Result<Option<T>> {
        let Some(node) = node else { return Ok(None) };
        let (what, word) = (node.tag_name().name(), content(node));
        match known.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) {
            Some(&(_, meaning)) => Ok(Some(meaning)),
            None => Err(Error::unknown(what, word, known.iter().map(|(name, _)| name))
                .at(self.source, node.range())),
        }
    }

    fn access(&self, node: Element<'a>) -> Result<Access> {
        use Trigger::{Always, Never, Once, Ones, Zeros};
        let accesses = [
            ("read-write", (true, Always)),
            ("read-only", (true, Never)),
            ("write-only", (false, Always)),
            ("read-writeOnce", (true, Once)),
            ("writeOnce", (false, Once)),
            ("no-access", (false, Never)),
        ];
        let writes = [
            ("oneToClear", (Ones, Effect::Clear)),
            ("oneToSet", (Ones, Effect::Set)),
            ("oneToToggle", (Ones, Effect::Toggle)),
            ("zeroToClear", (Zeros, Effect::Clear)),
            ("zeroToSet", (Zeros, Effect::Set)),
            ("zeroToToggle", (Zeros, Effect::Toggle)),
            ("clear", (Always, Effect::Clear)),
            ("set", (Always, Effect::Set)),
            ("modify", (Always, Effect::Modify)),
        ];
        let reads = [("clear", OnRead::Clear), ("set", OnRead::Set), ("modify", OnRead::Modify)];
        let (readable, plain) =
            self.keyword(inherited(node, "access"), &accesses)?.unwrap_or((true, Always));
        let read = self.keyword(policy(node, "readAction"), &reads)?.unwrap_or(OnRead::Keep);
        let (trigger, effect) = match self.keyword(policy(node, "modifiedWriteValue"), &writes)? {
            Some(modified) if plain == Always => modified,
            Some(_) if plain == Once => (Always, Effect::Modify),
            _ => (plain, Effect::Store),
        };
        Ok(Access { read: if readable { read } else { OnRead::Unreadable }, trigger, effect })
    }
}
