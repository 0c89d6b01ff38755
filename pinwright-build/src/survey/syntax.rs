//! Verilator's whole syntax tree, statements included, in the shape that its XML has.

use serde_json::Value;

/// Deeper parts of an XML tree are left out, so that walking it cannot overflow the stack.
const DEEPEST: u32 = 400;

/// The JSON keys whose children the XML has first, in its order.
const FIRST: [&str; 9] =
    ["condp", "fromp", "thenp", "thensp", "elsep", "elsesp", "exprp", "rhsp", "lhsp"];

#[derive(Default)]
pub(super) struct Syntax {
    pub kind: String,
    /// A reference into an interface has the whole path.
    pub name: String,
    /// A module's name in the source, an instance's module, or the edge of a sensitivity.
    pub detail: String,
    pub is_input: bool,
    pub children: Vec<Syntax>,
}

impl Syntax {
    /// The tree is empty if the text cannot be read, as JSON nested too deeply cannot.
    pub fn read(text: &str, is_json: bool) -> Self {
        if is_json {
            return serde_json::from_str(text)
                .map(|tree| Self::from_json(&tree))
                .unwrap_or_default();
        }
        let text = text.replace("&#", "&amp;#");
        let Ok(document) = roxmltree::Document::parse(&text) else { return Self::default() };
        let netlist = document.root_element().children().find(|node| node.has_tag_name("netlist"));
        netlist.map(|netlist| Self::from_xml(netlist, 0)).unwrap_or_default()
    }

    fn new<'a>(kind: &str, get: impl Fn(&str) -> Option<&'a str>, children: Vec<Self>) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|key| get(key)).unwrap_or_default();
        let (kind, name) = match (kind, first(&["name"])) {
            ("varxref", name) => ("varref", format!("{}.{name}", first(&["dotted"]))),
            ("cell", name) => ("instance", name.to_owned()),
            ("genblock", name) => ("begin", name.to_owned()),
            ("assignw", name) => ("contassign", name.to_owned()),
            (kind, name) => (kind, name.to_owned()),
        };
        let detail = match kind {
            "module" => first(&["origName", "name"]).replace("___05F", "__"),
            _ => first(&["defName", "modp", "edgeType"]).to_owned(),
        };
        // JSON refers to a module by its address.
        let name = get("addr").filter(|_| kind == "module").map_or(name, str::to_owned);
        let is_input = first(&["dir", "direction"]).eq_ignore_ascii_case("input");
        Self { kind: kind.to_owned(), name, detail, is_input, children }
    }

    fn from_xml(node: roxmltree::Node, depth: u32) -> Self {
        let children = node.children().filter(|child| child.is_element() && depth < DEEPEST);
        let children = children.map(|child| Self::from_xml(child, depth + 1)).collect();
        Self::new(node.tag_name().name(), |key| node.attribute(key), children)
    }

    fn from_json(node: &Value) -> Self {
        let others = node.as_object().into_iter().flat_map(|object| object.keys());
        let others = others.map(String::as_str).filter(|key| !FIRST.contains(key));
        let mut children = Vec::new();
        for key in FIRST.into_iter().chain(others) {
            let Some(list) = node[key].as_array() else { continue };
            let list = list.iter().map(Self::from_json);
            match key {
                "thensp" | "elsesp" => children.push(Self::new("begin", |_| None, list.collect())),
                _ => children.extend(list),
            }
        }
        let kind = node["type"].as_str().unwrap_or_default().to_lowercase();
        Self::new(&kind, |key| node[key].as_str(), children)
    }

    pub fn children_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.kind == kind)
    }
}
