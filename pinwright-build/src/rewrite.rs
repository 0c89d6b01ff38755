//! Edits the C++ that Verilator wrote, to make it repeatable and quick.

use std::borrow::Cow;
use std::fmt::Write;

/// The newest Verilator whose evaluation loop `eval_loop.inc` was compared with.
const NEWEST_KNOWN_LOOP: u32 = 5052;
const EVAL_LOOP: &str = include_str!("../cpp/eval_loop.inc");

/// What the edits need to know about the model as a whole.
pub(crate) struct Rewriter {
    scope_name: &'static str,
    makes_objects: bool,
    controls_assertions: bool,
    own_eval_loop: bool,
}

impl Rewriter {
    pub fn new<'a>(version: u32, files: impl Iterator<Item = &'a str> + Clone) -> Self {
        let any =
            |parts: &[&str]| files.clone().any(|text| parts.iter().any(|part| text.contains(part)));
        Self {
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
        for line in text.lines() {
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
            } else if in_initial && line.trim_start().starts_with("VL_STOP_MT(") {
                out.extend([&line.replacen("VL_STOP_MT", "pinwright::stop_in_initial", 1), "\n"]);
            } else {
                let reset = in_reset.then(|| power_on(line)).flatten();
                out.extend([&reset.map_or_else(|| self.lighten(line), Cow::Owned), "\n"]);
            }
        }
        out
    }

    /// Takes out what only a model with several threads needs.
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
        } else if let Some((_, limit)) = code.split_once("/*convergeLimit:*/") {
            format!("{line}\n#define PINWRIGHT_CONVERGE_LIMIT {}", limit.trim_end_matches('}'))
                .into()
        } else if code.contains("assertCtlGet(") && !self.controls_assertions {
            let query =
                "vlSymsp->_vm_contextp__->assertCtlGet(VerilatedAssertCtlQuery::ASSERT_CTL_ON,";
            line.replace(query, "pinwright::assertions_are_on(").into()
        } else if code.contains("std::atomic<uint32_t>") || code.contains("__Vcoverage[") {
            let line = line.replace("std::atomic<uint32_t>", "uint32_t");
            line.replace(".fetch_add(1, std::memory_order_relaxed)", "++").into()
        } else {
            line.into()
        }
    }
}

/// Replaces a statement that gives a variable, or one element of it, a random first value.
fn power_on(line: &str) -> Option<String> {
    let (before, call) = line.split_once("RAND_RESET_")?;
    let (kind, arguments) = call.split_once('(')?;
    let mut arguments = arguments.trim_end_matches([')', ';']).split(',').map(str::trim);
    let bits = arguments.next()?;
    let wide = kind.ends_with('W');
    let element = if wide { arguments.next()? } else { before.split_once(" = ")?.0.trim() };
    let name = element.strip_prefix("vlSelf->")?.split(['[', '.']).next()?;
    if element.contains('(') {
        // The default value of a queue or an associative array has no place in the variable.
        return None;
    }
    let key = format!("scope ^ 0x{}ULL, &vlSelf->{name}", &crate::cache::hash(name)[..16]);
    Some(match wide {
        true => format!("    pinwright::power_on_wide({key}, &{element}[0], {bits});"),
        false => format!("    {element} = pinwright::power_on({key}, &{element}, {bits});"),
    })
}

#[cfg(test)]
mod tests {
    use super::power_on;

    #[test]
    fn old_and_new_verilator_get_the_same_power_on_values() {
        for (old, new) in [
            (
                "vlSelf->m[__Vi0] = VL_RAND_RESET_I(8);",
                "vlSelf->m[__Vi0] = VL_SCOPED_RAND_RESET_I(8, __VscopeHash, 3ull);",
            ),
            (
                "VL_RAND_RESET_W(99, vlSelf->w);",
                "VL_SCOPED_RAND_RESET_W(99, vlSelf->w, __VscopeHash, 2ull);",
            ),
        ] {
            assert!(power_on(old).is_some());
            assert_eq!(power_on(old), power_on(new));
        }
    }
}
