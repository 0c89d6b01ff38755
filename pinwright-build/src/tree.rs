//! Reads Verilator's syntax tree, which older versions write as XML and newer ones as JSON.
//! Only declarations are kept, under the names that the XML uses.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub kind: String,
    attributes: HashMap<String, String>,
    pub children: Vec<Node>,
}

impl Node {
    /// Empty if absent.
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", String::as_str)
    }

    pub fn from_xml(text: &str) -> Result<Self> {
        // Verilator writes the bytes of string constants as references, even those XML forbids.
        let text = text.replace("&#", "&amp;#");
        let document = roxmltree::Document::parse(&text).map_err(unreadable)?;
        let netlist = document.root_element().children().find(|node| node.has_tag_name("netlist"));
        netlist.map(Self::from_element).ok_or_else(|| unreadable("it has no netlist"))
    }

    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(unreadable)
    }

    fn from_element(element: roxmltree::Node) -> Self {
        let declares = |child: &roxmltree::Node| declares(child.tag_name().name());
        Self {
            kind: element.tag_name().name().to_owned(),
            attributes: element.attributes().map(|a| (a.name().into(), a.value().into())).collect(),
            children: element.children().filter(declares).map(Self::from_element).collect(),
        }
    }
}

fn unreadable(cause: impl fmt::Display) -> Error {
    Error::tool(format!("cannot read Verilator's description of the design: {cause}"))
}

fn declares(kind: &str) -> bool {
    let kinds = ["module", "iface", "var", "instance", "begin", "typetable", "range", "const"];
    kinds.contains(&kind) || kind.ends_with("dtype") || kind.starts_with("modport")
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a syntax node")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Node, A::Error> {
        let mut node = Node::default();
        while let Some(key) = map.next_key::<&str>()? {
            let wanted = node.kind == "netlist" || declares(&node.kind);
            let attribute = match key {
                "type" => {
                    node.kind = match map.next_value()? {
                        "CELL" => "instance".to_owned(),
                        "GENBLOCK" => "begin".to_owned(),
                        other => other.to_lowercase(),
                    };
                    continue;
                }
                "modulesp" | "miscsp" | "stmtsp" | "itemsp" | "typesp" | "membersp" | "varsp"
                | "valuep" | "rangep" | "leftp" | "rightp"
                    if wanted =>
                {
                    let children: Vec<Node> = map.next_value()?;
                    node.children
                        .extend(children.into_iter().filter(|child| declares(&child.kind)));
                    continue;
                }
                "name" | "origName" | "direction" | "range" | "packed" | "signed" | "keyword"
                    if wanted =>
                {
                    key
                }
                "addr" if wanted => "id",
                "dtypep" if wanted => "dtype_id",
                "refDTypep" if wanted => "sub_dtype_id",
                "modp" if wanted => "defName",
                "isParam" if wanted => "localparam",
                "isGParam" if wanted => "param",
                _ => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
            };
            let value = match map.next_value()? {
                serde_json::Value::String(text) => text,
                other => other.to_string(),
            };
            node.attributes.insert(attribute.to_owned(), value);
        }
        Ok(node)
    }
}
