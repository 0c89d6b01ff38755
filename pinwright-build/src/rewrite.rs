//! Edits the C++ that Verilator wrote, to make it repeatable and quick.

use std::borrow::Cow;
use std::fmt::Write;

use crate::power_on::PowerOn;

/// The newest Verilator whose evaluation loop `eval_loop.inc` was compared with.
const NEWEST_KNOWN_LOOP: u32 = 5052;
const EVAL_LOOP: &str = include_str!("../cpp/eval_loop.inc");

/// What the edits need to know about the model as a whole.
pub(crate) struct Rewriter {
    power_on: PowerOn,
    scope_name: &'static str,
    makes_objects: bool,
    controls_assertions: bool,
    own_eval_loop: bool,
}

impl Rewriter {
    pub fn new<'a>(
        version: u32,
        files: impl Iterator<Item = &'a str> + Clone,
        power_on: PowerOn,
    ) -> Self {
        let any =
            |parts: &[&str]| files.clone().any(|text| parts.iter().any(|part| text.contains(part)));
        Self {
            power_on,
            scope_name: if any(&["vlNamep"]) { "vlSelf->vlNamep" } else { "vlSelf->name()" },
            makes_objects: any(&["VL_NEW("]),
            controls_assertions: any(&[
                "assertCtl(",
                "assertOnSet(",
                "assertOnClear(",
                "assertOn(f",
            ]),
            own_eval_loop: version <= NEWEST_KNOWN_LOOP && any(&["Vmodel::evalInact("]),
        }
    }

    pub fn rewrite(&self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        let (mut in_reset, mut in_initial) = (false, false);
        // In the head of a function that names coverage points: how many counters it takes.
        let mut naming = None;
        for line in text.lines() {
            if line.starts_with("void ") && line.contains("::__vlCover") {
                naming = Some(if line.contains("Toggle") {
                    "2 * (std::abs(end - begin) + 1)"
                } else {
                    "1"
                });
            }
            if !line.starts_with(' ') && line.ends_with('{') {
                in_reset = line.contains("_ctor_var_reset") && line.contains("* vlSelf");
                in_initial = line.contains("_eval_initial");
                out.extend([line, "\n"]);
                if in_reset {
                    let _ = writeln!(
                        out,
                        "    const uint64_t scope = pinwright::scope_key({});",
                        self.scope_name
                    );
                }
            } else if let Some(count) = naming.filter(|_| line.ends_with(") {")) {
                let _ = writeln!(
                    out,
                    "{line}\n    if (!pinwright::add_counters(countp, {count})) return;"
                );
                naming = None;
            } else if in_initial && line.trim_start().starts_with("VL_STOP_MT(") {
                out.extend([&line.replacen("VL_STOP_MT", "pinwright::stop_in_initial", 1), "\n"]);
            } else {
                let reset = in_reset.then(|| self.power_on.rewrite(line)).flatten();
                out.extend([&reset.map_or_else(|| self.lighten(line), Cow::Owned), "\n"]);
            }
        }
        out
    }

    /// Takes out what only a model with several threads needs, and mends single lines.
    fn lighten<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let code = line.trim_start();
        let for_threads =
            ["Verilated::mtaskId(0)", "Verilated::endOfThreadMTask(", "Verilated::endOfEval("];
        if for_threads.iter().any(|call| code.starts_with(call))
            || (code == "vlSymsp->__Vm_deleter.deleteAll();" && !self.makes_objects)
        {
            "".into()
        } else if code == "m_evalLoop.eval();" && self.own_eval_loop {
            EVAL_LOOP.into()
        } else if line == "    __VicoContinue = 1U;" {
            "    __VicoContinue = !vlSelf->__Vsettled;".into()
        } else if let Some((_, limit)) = code.split_once("/*convergeLimit:*/") {
            format!("{line}\n#define PINWRIGHT_CONVERGE_LIMIT {}", limit.trim_end_matches('}'))
                .into()
        } else if code.contains("assertCtlGet(") && !self.controls_assertions {
            let query =
                "vlSymsp->_vm_contextp__->assertCtlGet(VerilatedAssertCtlQuery::ASSERT_CTL_ON,";
            line.replace(query, "pinwright::assertions_are_on(").into()
        } else if let Some((head, tail)) = line.split_once("{this, Verilated::catName(namep, ")
            && let Some(scope) = tail.strip_suffix(")}")
        {
            // The scope copies its name, and older versions never free the original.
            format!("{head}{{this, (std::string{{namep}} + \".\" + {scope}).c_str()}}").into()
        } else if code.starts_with("\"hier\",") {
            line.replace("\"page\",pagep", "\"page\",pinwright::numbered(pagep)").into()
        } else if code.contains("std::atomic<uint32_t>") || code.contains("__Vcoverage[") {
            let line = line.replace("std::atomic<uint32_t>", "uint32_t");
            line.replace(".fetch_add(1, std::memory_order_relaxed)", "++").into()
        } else {
            line.into()
        }
    }
}

/// Turns each `if` that only counts a coverage point into an addition, which cannot be mispredicted.
pub(crate) fn without_branches(text: &str) -> String {
    let statements = statements(text);
    let (mut out, mut rest) = (String::with_capacity(text.len()), &statements[..]);
    while let [first, later @ ..] = rest {
        let counted = || {
            let condition = first.trim_start().strip_prefix("if ")?.strip_suffix(" {\n")?;
            let [count, end, later @ ..] = later else { return None };
            let counter = count.trim().strip_prefix("++(")?.strip_suffix(");")?;
            let is_counter = counter.contains("->__Vcoverage[") && end.trim() == "}";
            is_counter.then_some((counter, condition, later))
        };
        match counted() {
            Some((counter, condition, later)) => {
                let _ = writeln!(out, "    {counter} += !!{condition};");
                rest = later;
            }
            None => (out, rest) = (out + first, later),
        }
    }
    out
}

/// Cuts code after each line that ends a statement, or opens or closes a block.
pub(crate) fn statements(text: &str) -> Vec<&str> {
    let (mut statements, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let code = line.trim();
        if code.ends_with([';', '{', '}']) || code.starts_with(['/', '#']) || end == text.len() {
            statements.push(&text[start..end]);
            start = end;
        }
    }
    statements
}
