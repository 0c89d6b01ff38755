//! What the verdict of a bench that `init` wrote must add: a pass names what it left unchecked,
//! and a failure shows the guess that it may rest on.

use super::Bench;
use crate::base::{Error, Failure};
use crate::sim::{Direction, Port};
use crate::vip::{Env, RuleConfig};

/// How many names of each kind are shown.
const MOST_NAMES: usize = 8;

/// The rules of a scoreboard that a wrong guess of its function breaks.
const GUESSED_RULES: [&str; 4] = ["MISMATCH", "MISSING", "EXTRA", "MISROUTED"];

impl Bench {
    /// For the failure of a scoreboard that is only assumed: says so, and shows where to change it.
    pub(super) fn assumption(&self, failure: &Failure) -> Option<String> {
        let (name, rule) = failure.rule.rsplit_once('.')?;
        self.file.scoreboard.get(name).filter(|it| it.assumed && GUESSED_RULES.contains(&rule))?;
        let place = self.source.locate(Error::input("").key("assumed").key(name).key("scoreboard"));
        let file = self.source.path().file_name().unwrap_or_default().display();
        let (line, text) = place.line().unwrap_or_default();
        Some(format!(
            "\n`pinwright init` only assumed what this design does with its data. If it is meant \
             to change it, say how with `expect`, or remove [scoreboard.{name}]:\n\
             {file}:{line}: {text}"
        ))
    }

    /// The ignored fields and the unread outputs as a phrase, if a scoreboard is only assumed.
    pub(super) fn unchecked(&self, env: &Env) -> Option<String> {
        let file = &self.file;
        let assumed = || file.scoreboard.values().filter(|board| board.assumed);
        assumed().next()?;
        let fields = assumed().flat_map(|board| board.ignore.iter().cloned()).collect();

        let channels = env.channels().flat_map(|channel| env[channel].pins());
        let levels = file.occupancy.values().flat_map(|table| table.outputs.keys());
        let mut read: Vec<&str> = channels.chain(levels).map(String::as_str).collect();
        read.extend(file.rule.values().flat_map(names));
        let outputs = env.model().ports().iter().filter(|port| port.direction == Direction::Output);
        let outputs = outputs.flat_map(|port| unread(port, &read)).collect();

        let parts = [listed("field", fields), listed("output", outputs)];
        let parts = Vec::from_iter(parts.into_iter().flatten());
        (!parts.is_empty()).then(|| parts.join(" or "))
    }
}

/// The words in the expressions that a rule holds the design to.
fn names(rule: &RuleConfig) -> impl Iterator<Item = &str> {
    let texts = [&rule.always, &rule.never, &rule.when, &rule.then, &rule.until];
    let is_gap = |letter: char| !letter.is_alphanumeric() && !"_.".contains(letter);
    texts.into_iter().flatten().flat_map(move |text| text.split(is_gap))
}

/// The port, or those members of a struct, of which no part is in `read`.
fn unread(port: &Port, read: &[&str]) -> Vec<String> {
    let is_in = |part: &str, whole: &str| {
        part.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    if read.iter().any(|name| is_in(&port.name, name)) {
        return Vec::new();
    }
    if !read.iter().any(|name| is_in(name, &port.name)) {
        return vec![port.name.clone()];
    }
    let members = port.parts().into_iter().filter(|part| !part.name.ends_with(']'));
    members.flat_map(|member| unread(&member, read)).collect()
}

fn listed(kind: &str, names: Vec<String>) -> Option<String> {
    let shown = names[..names.len().min(MOST_NAMES)].join(", ");
    match names.len() {
        0 => None,
        1 => Some(format!("the {kind} {shown}")),
        2..=MOST_NAMES => Some(format!("the {kind}s {shown}")),
        count => Some(format!("the {kind}s {shown} and {} more", count - MOST_NAMES)),
    }
}
