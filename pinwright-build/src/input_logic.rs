//! Finds what the combinational logic behind a model's inputs reads.
//!
//! Verilator runs that logic in every evaluation. When only clocks have changed and it reads none of
//! them, it would compute what it did the last time, so the adapter leaves it out.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::rewrite::statements;
use crate::toggles;

/// Ends the name of the function that runs the logic.
const ENTRY: &str = "___eval_ico";
/// Is in each statement that only finds out which parts of it to run.
const PREVIOUS: &str = "__Vtrigprevexpr";
/// Are in the names of the calls that may answer differently each time.
const IMPURE: [&str; 5] = ["__Vdpi", "VL_RANDOM", "VL_URANDOM", "VL_DIST_", "VL_TIME_"];

pub(crate) struct InputLogic<'a> {
    /// Every name in its code, or `None` if it may depend on anything.
    names: Option<HashSet<&'a str>>,
    /// Its statements that count the toggles of one signal, with that signal.
    toggles: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> InputLogic<'a> {
    /// Reads a model's C++, after [`Toggles`](toggles::Toggles) has rewritten it.
    pub fn new(files: impl Iterator<Item = &'a str>) -> Self {
        let mut bodies: HashMap<&str, Vec<&str>> = HashMap::new();
        for (name, body) in files.flat_map(functions) {
            bodies.entry(name).or_default().push(body);
        }
        let mut to_visit: Vec<_> = bodies.keys().copied().filter(|f| f.ends_with(ENTRY)).collect();
        let mut is_known = !to_visit.is_empty();
        let (mut names, mut toggles) = (HashSet::new(), BTreeSet::new());
        while let Some(function) = to_visit.pop() {
            let code = bodies.remove(function).into_iter().flatten().flat_map(statements);
            for statement in code.filter(|statement| !statement.contains(PREVIOUS)) {
                // The time in the message of an assertion changes no signal.
                let is_message = statement.trim_start().starts_with("VL_WRITEF");
                is_known &= is_message || !IMPURE.iter().any(|call| statement.contains(call));
                match toggles::lone_signal(statement) {
                    Some(signal) => drop(toggles.insert((signal, statement.trim()))),
                    None => to_visit.extend(identifiers(statement).filter(|it| names.insert(*it))),
                }
            }
        }
        Self { names: is_known.then_some(names), toggles }
    }

    /// Whether the logic may read this member of the top module, other than to count its toggles.
    pub fn reads(&self, member: &str) -> bool {
        self.names.as_ref().is_none_or(|names| names.contains(member))
    }

    /// The statements with which it counts the toggles of this member.
    pub fn toggles_of(&self, member: &str) -> impl Iterator<Item = &str> {
        self.toggles.iter().filter(move |toggle| toggle.0 == member).map(|toggle| toggle.1)
    }
}

/// The functions that a file defines, by their unqualified names. Verilator indents all else.
fn functions(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("\n}\n").filter_map(|part| {
        let is_head = |line: &&str| {
            line.starts_with(char::is_alphabetic) && line.contains('(') && !line.ends_with(';')
        };
        let head = part.lines().find(is_head)?;
        Some((identifiers(head.split_once('(')?.0).last()?, part.split_once(head)?.1))
    })
}

pub(crate) fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODEL: &str = "\
void Vmodel___024root___nba_comb__TOP__0(Vmodel___024root* vlSelf);

void Vmodel___024root___eval_ico(Vmodel___024root* vlSelf) {
    pinwright::toggle(vlSelf->__Vtoggles + 0, 1, vlSymsp->__Vcoverage + 0, vlSelf->clk);
    pinwright::toggle(vlSelf->__Vtoggles + 1, 1, vlSymsp->__Vcoverage + 1, vlSelf->a & vlSelf->b);
    vlSelf->__VicoTriggered[0U] = (vlSelf->clk
                                   != vlSelf->__Vtrigprevexpr___TOP__clk__0);
    Vmodel___024root___nba_comb__TOP__0(vlSelf);
}

VL_INLINE_OPT void Vmodel___024root___nba_comb__TOP__0(Vmodel___024root* vlSelf) {
    vlSelf->gated = vlSelf->other_clk;
}

void Vmodel___024root___eval_triggers__act(Vmodel___024root* vlSelf) {
    vlSelf->previous = vlSelf->clk;
}
";

    #[test]
    fn it_reads_what_the_functions_that_it_calls_read() {
        let logic = InputLogic::new([MODEL].into_iter());
        assert_eq!(["clk", "other_clk", "a"].map(|name| logic.reads(name)), [false, true, true]);
        assert_eq!(["clk", "a"].map(|name| logic.toggles_of(name).count()), [1, 0]);
    }

    #[test]
    fn logic_that_is_not_found_or_not_pure_reads_everything() {
        let calls = ["top____Vdpiimwrap_read()", "VL_RANDOM_I()", "VL_TIME_UNITED_Q(1)"];
        let calls = calls.map(|call| ("vlSelf->other_clk", call));
        for (old, new) in calls.into_iter().chain([("eval_ico", "eval")]) {
            assert!(InputLogic::new([&*MODEL.replace(old, new)].into_iter()).reads("clk"), "{new}");
        }
    }
}
