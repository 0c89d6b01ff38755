//! Makes each variable's first value a function of the seed and the variable's name.

use std::collections::{HashMap, HashSet};

/// A register that drives an output port is stored under a name with this in it.
const OUTPUT: &str = "__Vcellout__";

pub(crate) struct PowerOn {
    /// The widths of those registers, which newer versions of Verilator would start at zero.
    outputs: HashMap<String, u64>,
}

impl PowerOn {
    pub fn new<'a>(headers: impl Iterator<Item = &'a str>, two_state: &HashSet<String>) -> Self {
        let declared = |line: &str| {
            let (left, right) = line.split_once("/*")?.1.split_once("*/")?.0.split_once(':')?;
            let name = line.strip_suffix(';')?.rsplit(' ').next()?;
            let width = left.parse::<i64>().ok()?.abs_diff(right.parse().ok()?) + 1;
            (!two_state.contains(name.rsplit("__").next()?)).then(|| (name.to_owned(), width))
        };
        let lines = headers.flat_map(str::lines).filter(|line| line.contains(OUTPUT));
        Self { outputs: lines.filter_map(declared).collect() }
    }

    /// The replacement for a line of a constructor.
    pub fn rewrite(&self, line: &str) -> Option<String> {
        let name = line.split_once("vlSelf->")?.1.split(['[', ' ', ')']).next()?;
        match self.outputs.get(name) {
            Some(width) => {
                let line = line.replace(" = 0;", &format!(" = VL_RAND_RESET_I({width});"));
                keyed(&line.replace("VL_ZERO_RESET_W", "VL_RAND_RESET_W"))
            }
            None => keyed(line),
        }
    }
}

/// Replaces a statement that gives a variable, or one element of it, a random first value.
fn keyed(line: &str) -> Option<String> {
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
    let key = format!(
        "scope, 0x{}ULL, &vlSelf->{name}",
        &crate::cache::hash(name.trim_start_matches("pinwright_top__DOT__"))[..16]
    );
    Some(match wide {
        true => format!("    pinwright::power_on_wide({key}, &{element}[0], {bits});"),
        false => format!("    {element} = pinwright::power_on({key}, &{element}, {bits});"),
    })
}

#[cfg(test)]
mod tests {
    use super::keyed;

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
            assert!(keyed(old).is_some());
            assert_eq!(keyed(old), keyed(new));
        }
    }
}
