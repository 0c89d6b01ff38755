//! Checks that two channels are the two ends of the same wires.

use super::{ChannelId, Component, Cx, Env, Field, Rule};
use crate::base::{Error, Result, bits};

struct Connection {
    ends: [ChannelId; 2],
    /// Each field that has a pin at both ends.
    fields: Vec<(String, [Field; 2])>,
    rule: Rule,
}

impl Env {
    /// Adds the rule `ONE.CONNECTION`: both channels make the same transfers in the same cycles.
    /// Unless they need the `same_widths`, fields are compared in the bits that both have.
    pub fn check_connection(
        &mut self,
        one: ChannelId,
        other: ChannelId,
        same_widths: bool,
    ) -> Result<()> {
        let ends = [&self[one], &self[other]];
        let [first, second] = ends.map(|end| end.name());
        if ends[0].clock() != ends[1].clock() {
            return Err(Error::input(format!("`{first}` and `{second}` are on different clocks")));
        }
        let mut fields = Vec::new();
        for name in ends[0].config().fields.iter().map(|field| &field.name) {
            let has_pin = |f: &super::FieldConfig| f.name == *name && f.pin.is_some();
            if !ends.iter().all(|end| end.config().fields.iter().any(has_pin)) {
                continue;
            }
            let places = [ends[0].layout().field(name)?, ends[1].layout().field(name)?];
            let [here, there] = places.map(Field::width);
            if same_widths && here != there {
                let message =
                    format!("`{name}` has {here} bits at `{first}`, but {there} at `{second}`");
                return Err(Error::input(message));
            }
            fields.push((name.clone(), places));
        }
        let pins = [ends[0].pins(), ends[1].pins()].concat();
        let rule = self.run().rule(format!("{first}.CONNECTION"), &pins);
        self.add_component(&[ends[0].clock()], Connection { ends: [one, other], fields, rule });
        Ok(())
    }
}

impl Component for Connection {
    fn step(&mut self, cx: &mut Cx) {
        let (one, other) = (&cx[self.ends[0]], &cx[self.ends[1]]);
        let (here, there) = match (one.transfer(), other.transfer()) {
            (None, None) => return,
            (Some(here), Some(there)) => (here, there),
            (Some(item), None) | (None, Some(item)) => {
                let (has, lacks) =
                    if one.transfer().is_some() { (one, other) } else { (other, one) };
                let (item, has, lacks) = (has.layout().describe(item), has.name(), lacks.name());
                return self
                    .rule
                    .fail(format!("`{has}` saw a transfer that `{lacks}` did not: {item}"));
            }
        };
        for (name, [ours, theirs]) in &self.fields {
            let width = ours.width().min(theirs.width());
            let words = here[ours.range()].iter().zip(&there[theirs.range()]).zip(0..);
            let mut differences =
                words.map(|((a, b), word)| (a ^ b) & bits::mask(width - 64 * word));
            self.rule.check(differences.all(|bits| bits == 0), || {
                let (sent, seen) = (ours.bits(here), theirs.bits(there));
                format!(
                    "{name} is {sent:#x} at `{}`, but {seen:#x} at `{}`",
                    one.name(),
                    other.name()
                )
            });
        }
    }
}
