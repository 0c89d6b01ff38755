//! Finds the interface ports of a top module in preprocessed text. Verilator cannot describe
//! such a module until something instantiates it, and that takes knowing these ports.

use std::collections::{HashMap, HashSet};

use regex_lite::Regex;

use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::netlist::Module;
use crate::port::Direction;

/// `type.modport`, or for an interface with no fitting modport, `type(input, input)`.
const TYPE: &str =
    r"^\s*(\w+)\s*(?:\.\s*(\w+))?\s*(?:\(([\w\s,]*)\))?\s*((?:\[[\d\s:+\-*]+\]\s*)*)$";
const PORT: &str = r"[(,;]\s*(\w+)\s*(?:\.\s*(\w+))?\s+(\w+)\s*((?:\[[^\]]*\]\s*)*)";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct InterfacePort {
    pub name: String,
    pub interface: String,
    pub dimensions: String,
    modport: Option<String>,
    inputs: Option<Vec<String>>,
}

impl InterfacePort {
    /// Which way each signal goes, as the design sees it.
    pub fn directions(&self, interface: &Module) -> Result<Vec<(String, Direction)>> {
        let signals = interface.variables.iter().filter(|signal| !signal.is_constant);
        let (name, ty) = (&self.name, &self.interface);
        if let Some(inputs) = &self.inputs {
            if let Some(unknown) =
                inputs.iter().find(|input| signals.clone().all(|s| s.name != **input))
            {
                return Err(Error::input(format!(
                    "the interface `{ty}` has no signal `{unknown}`"
                )));
            }
            let way =
                |name| if inputs.contains(name) { Direction::Input } else { Direction::Output };
            return Ok(signals.map(|signal| (signal.name.clone(), way(&signal.name))).collect());
        }
        self.modport.as_ref().and_then(|modport| interface.modports.get(modport).cloned()).ok_or_else(|| {
            let modports = interface.modports.keys().map(|modport| format!("\"{ty}.{modport}\" or "));
            Error::input(format!("no modport says which signals of the port `{name}` are inputs")).with_help(format!(
                "under the design's `interface_ports`, set {name} = {}\"{ty}(an_input, another)\"",
                modports.collect::<String>()
            ))
        })
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Returns the top module's name, and its interface ports.
pub(crate) fn find(text: &str, inputs: &Inputs) -> Result<(String, Vec<InterfacePort>)> {
    let (mut interfaces, mut modules, mut uses) =
        (HashSet::from(["interface"]), Vec::new(), HashMap::new());
    let mut previous = "";
    for word in words(text).filter(|word| !matches!(*word, "automatic" | "static")) {
        match previous {
            "interface" => drop(interfaces.insert(word)),
            "module" => modules.push(word),
            "endmodule" => {}
            _ => *uses.entry(word).or_insert(0) += 1,
        }
        previous = word;
    }
    let roots: Vec<_> =
        modules.iter().copied().filter(|module| !uses.contains_key(module)).collect();
    let top = match (&inputs.top, &roots[..]) {
        (Some(top), _) => top.as_str(),
        (None, [top]) => top,
        (None, []) => return Err(crate::elaborate::unclear_top(&modules)),
        (None, _) => return Err(crate::elaborate::unclear_top(&roots)),
    };
    let start = pattern(&format!(r"\bmodule\s+(?:automatic\s+)?{}\b", regex_lite::escape(top)));
    let body = start.find(text).map_or("", |start| &text[start.end()..]);
    let body = body.split("endmodule").next().unwrap_or(body);

    let mut ports = Vec::new();
    let (port, sibling) = (pattern(PORT), pattern(r"^,\s*(\w+)\s*((?:\[[^\]]*\]\s*)*)[,);]"));
    for found in port.captures_iter(body).filter(|found| interfaces.contains(&found[1])) {
        let mut rest = &body[found.get(0).map_or(0, |all| all.end())..];
        if rest.starts_with('(') {
            // An instance inside the module.
            continue;
        }
        let first = InterfacePort {
            name: found[3].to_owned(),
            interface: found[1].to_owned(),
            dimensions: found[4].to_owned(),
            modport: found.get(2).map(|modport| modport.as_str().to_owned()),
            inputs: None,
        };
        ports.push(first.clone());
        while let Some(next) = sibling.captures(rest) {
            ports.push(InterfacePort {
                name: next[1].to_owned(),
                dimensions: next[2].to_owned(),
                ..first.clone()
            });
            rest = &rest[next[0].len() - 1..];
        }
    }
    for port in &mut ports {
        settle(port, body, inputs)?;
    }
    Ok((top.to_owned(), ports))
}

/// Applies what the user said of a port, and puts numbers for the parameters in its dimensions.
fn settle(port: &mut InterfacePort, module: &str, inputs: &Inputs) -> Result<()> {
    let name = port.name.clone();
    let help = format!(
        "under the design's `interface_ports`, write its type in full: {name} = \"bus_if.slave[2]\""
    );
    if let Some(given) = inputs.interface_ports.get(&name) {
        let unclear = || {
            Error::input(format!("`{given}` is not the type of an interface port")).with_help(&help)
        };
        let given = pattern(TYPE).captures(given).ok_or_else(unclear)?;
        port.interface = given[1].to_owned();
        port.modport =
            given.get(2).map(|modport| modport.as_str().to_owned()).or(port.modport.take());
        port.inputs = given.get(3).map(|list| words(list.as_str()).map(str::to_owned).collect());
        if !given[4].is_empty() {
            port.dimensions = given[4].to_owned();
        }
    }
    let names = pattern(r"\b[A-Za-z_]\w*");
    let numbers = names.replace_all(&port.dimensions, |found: &regex_lite::Captures| {
        let default = pattern(&format!(r"\b{}\s*=\s*(\d+)\s*[,;)]", &found[0])).captures(module);
        let value =
            inputs.parameters.get(&found[0]).cloned().or(default.map(|value| value[1].to_owned()));
        value.unwrap_or_else(|| found[0].to_owned())
    });
    port.dimensions = numbers.into_owned();
    if port.interface == "interface" || names.is_match(&port.dimensions) {
        return Err(Error::input(format!("the type of the interface port `{name}` is open"))
            .with_help(help));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_are_told_from_instances_and_plain_ports() {
        let text = "interface bus; endinterface module leaf(bus b); endmodule : leaf
            module top #(N = 3) (input clk, bus.s a, b[N-1:0], bus c, output x);
            bus inner(); leaf u(inner); endmodule : top";
        let (top, ports) = find(text, &Inputs::default()).unwrap();
        let ports =
            ports.iter().map(|port| (&*port.name, port.modport.as_deref(), &*port.dimensions));
        assert_eq!(top, "top");
        assert_eq!(
            Vec::from_iter(ports),
            [("a", Some("s"), ""), ("b", Some("s"), "[3-1:0]"), ("c", None, "")]
        );
    }
}
