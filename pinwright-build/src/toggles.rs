//! Makes toggle coverage cheap to compile and to run.
//!
//! Verilator counts every change of every bit. Here a whole word is tested against the bits not
//! yet seen to change, so a signal costs next to nothing once it has toggled, and a bit counts
//! once in a run. Code in a shape that is not recognised is left as it is.

use std::collections::HashMap;
use std::fmt::Write;

use crate::input_logic::identifiers;
use crate::rewrite::statements;

/// Starts each statement that this module writes.
const CALL: &str = "pinwright::toggle";
/// Is in the name of each variable in which Verilator keeps a signal's last value.
const REMEMBERED: &str = "__Vtogcov__";

/// Neighbouring bits of one word, whose counters are neighbours too.
struct Run {
    /// Its bits differ from their first values where the signal's do.
    word: String,
    low: u32,
    bits: u32,
    counter: u32,
}

#[derive(Default)]
pub(crate) struct Toggles {
    /// Where each signal's state is. The same test may appear in several functions.
    places: HashMap<String, u32>,
    /// How many words of state the model needs.
    pub count: u32,
}

impl Toggles {
    /// Rewrites a source file of the root module.
    pub fn rewrite(&mut self, text: &str) -> String {
        let statements = statements(text);
        let (mut out, mut at, mut run) = (String::new(), 0, None::<Run>);
        while at < statements.len() {
            let test = test(&statements[at..]);
            let found = test.and_then(|(condition, count, _)| bit_test(condition, count));
            let length = test.map_or(1, |(_, _, length)| length);
            if let (Some(run), Some(next)) = (&mut run, &found)
                && (&run.word, run.low + run.bits, run.counter + run.bits)
                    == (&next.word, next.low, next.counter)
            {
                run.bits += 1;
                at += length;
                continue;
            }
            if let Some(Run { word, low, bits, counter }) = run.take() {
                let state = self.state(format!("{counter} {low} {bits} {word}"), 1);
                let counters = format!("vlSymsp->__Vcoverage + {counter}");
                let _ = writeln!(
                    out,
                    "    {CALL}({state}, {bits}, {counters}, QData({word}) >> {low});"
                );
            }
            if found.is_some() {
                (run, at) = (found, at + length);
            } else if let Some(call) = self.word_test(test.map_or(statements[at], |test| test.1)) {
                (out, at) = (out + &call, at + length);
            } else {
                (out, at) = (out + statements[at], at + 1);
            }
        }
        out
    }

    fn state(&mut self, key: String, words: u32) -> String {
        let place = *self.places.entry(key).or_insert_with(|| {
            self.count += words;
            self.count - words
        });
        format!("vlSelf->__Vtoggles + {place}")
    }

    /// Newer versions call a function that counts rises and falls.
    fn word_test(&mut self, count: &str) -> Option<String> {
        let call = count.trim().strip_prefix("VL_COV_TOGGLE_CHG_ST_")?.strip_suffix(");")?;
        let (kind, arguments) = call.split_once('(')?;
        let last_comma = outside_brackets(arguments).filter(|&at| arguments[at..].starts_with(','));
        let arguments = arguments[..last_comma.last()?].replace('\n', "");
        let (width, rest) = arguments.split_once(',')?;
        let words = if kind == "W" { width.parse::<u32>().ok()?.div_ceil(32) } else { 1 };
        let state = self.state(rest.split_once(',')?.0.to_owned(), words);
        let wide = if kind == "W" { "_wide" } else { "" };
        Some(format!("    {CALL}_both_ways{wide}({state}, {arguments});\n"))
    }
}

/// Rewrites a source file of an interface, or of a module that is not inlined. Its code serves
/// several instances, so it keeps Verilator's tests, but these too must not count at power-on.
pub(crate) fn only_while_armed(text: &str) -> String {
    let statements = statements(text);
    let mut out = String::with_capacity(text.len());
    for (at, statement) in statements.iter().enumerate() {
        if at > 0 && test(&statements[at - 1..]).is_some() {
            out += "    if (pinwright::counts_toggles())\n";
        }
        out += statement;
    }
    out
}

/// The signal whose toggles a rewritten statement counts, if it depends on nothing else.
pub(crate) fn lone_signal(statement: &str) -> Option<&str> {
    let value = statement.trim_start().strip_prefix(CALL)?.splitn(4, ',').last()?;
    let is_signal = |name: &&str| {
        !["QData", "IData", "vlSelf", "vlSelfRef"].contains(name)
            && !name.starts_with(char::is_numeric)
    };
    let mut signals = identifiers(value).filter(is_signal);
    signals.next().filter(|_| signals.next().is_none())
}

/// The `if` that starts here, if it counts a change and remembers the new value: its condition,
/// the statement that counts, and how many statements it has.
fn test<'a>(statements: &[&'a str]) -> Option<(&'a str, &'a str, usize)> {
    let [head, count, rest @ ..] = statements else { return None };
    let condition = head.trim_start().strip_prefix("if (")?.strip_suffix(") {\n")?;
    let remembers = |statement: &&&str| {
        statement.split_once('=').is_some_and(|(target, _)| target.contains(REMEMBERED))
            && statement.ends_with(";\n")
    };
    let end = rest.iter().take_while(remembers).count();
    let is_test = condition.contains(REMEMBERED) && end > 0 && rest.get(end)?.trim() == "}";
    is_test.then_some((condition, count, end + 3))
}

/// Older versions write an `if` for each bit.
fn bit_test(condition: &str, count: &str) -> Option<Run> {
    let counter = count.trim_start().strip_prefix("vlSymsp->__Vcoverage[")?;
    let counter = counter.split_once("].fetch_add(")?.0.parse().ok()?;
    let condition: String = condition.split_whitespace().collect();
    let (word, low) = one_bit(&condition).unwrap_or_else(|| (format!("({condition})!=0"), 0));
    Some(Run { word, low, bits: 1, counter })
}

/// Reads a condition as one bit of a variable, which it compares with a remembered bit.
fn one_bit(condition: &str) -> Option<(String, u32)> {
    let (mut rest, mut bit) = (bare(condition), 0);
    if let Some((mask, masked)) = operands(rest, "&") {
        bit = number(mask).filter(|mask| mask.is_power_of_two())?.trailing_zeros();
        rest = masked;
    }
    loop {
        if let Some((shifted, by)) = operands(rest, ">>") {
            (rest, bit) = (shifted, bit + u32::try_from(number(by)?).ok()?);
        } else if let Some((now, _)) = operands(rest, "^").filter(|it| it.1.contains(REMEMBERED)) {
            rest = now;
        } else {
            let in_a_name = |c: char| c.is_ascii_alphanumeric() || "_[]".contains(c);
            let is_variable = rest.strip_prefix("vlSelf->")?.chars().all(in_a_name);
            let is_signal = is_variable && !rest.contains(REMEMBERED);
            return (is_signal && bit < 64).then(|| (rest.to_owned(), bit));
        }
    }
}

/// An expression without the brackets and casts around it.
fn bare(expression: &str) -> &str {
    let uncast = expression.strip_prefix("(IData)").unwrap_or(expression);
    let closes_last = outside_brackets(uncast).next().is_none();
    match uncast.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) if closes_last => bare(inner),
        _ => expression,
    }
}

/// The two sides of an expression whose outermost operator is this one.
fn operands<'a>(expression: &'a str, operator: &str) -> Option<(&'a str, &'a str)> {
    let at = outside_brackets(expression).find(|&at| expression[at..].starts_with(operator))?;
    Some((bare(&expression[..at]), bare(&expression[at + operator.len()..])))
}

/// The positions of the characters that no round brackets enclose.
fn outside_brackets(expression: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    expression.char_indices().filter_map(move |(at, character)| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        (depth == 0 && character != ')').then_some(at)
    })
}

fn number(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches(['U', 'L']);
    digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16))
        .ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_shape_of_a_bit_test_gives_its_variable_and_bit() {
        for (condition, expected) in [
            ("(0x40U&(V^T))", Some(("V", 6))),
            ("((IData)(V)^(IData)(T))", Some(("V", 0))),
            ("(8U&(V[7U]^T[7U]))", Some(("V[7U]", 3))),
            ("((V^T)>>0x1fU)", Some(("V", 31))),
            ("(IData)(((V^T)>>0x3fU))", Some(("V", 63))),
            ("(1U&((IData)((V[2U]>>0x27U))^((IData)(T)>>0xbU)))", Some(("V[2U]", 39))),
            ("(1U&(V^(IData)((T>>0x20U))))", Some(("V", 0))),
            ("(1U&((V&V)^T))", None),
            ("(1U&((~V)^T))", None),
            ("(1U&((V<<1U)^T))", None),
            ("(1U&((V-V)^T))", None),
            ("(1U&((V>>V)^T))", None),
            ("(1U&(~T))", None),
            ("(1U&T)", None),
        ] {
            let spell =
                |text: &str| text.replace('V', "vlSelf->v").replace('T', "vlSelf->__Vtogcov__v");
            let expected = expected.map(|(variable, bit)| (spell(variable), bit));
            assert_eq!(super::one_bit(&spell(condition)), expected, "{condition}");
        }
    }
}
