//! Rules that relate what happens in one cycle to what must happen in later ones.

use std::collections::VecDeque;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use smallvec::SmallVec;

use super::Member;
use super::samples::{Condition, Names, Samples};
use crate::base::{Context, Error, Expr, Number, Result};
use crate::coverage::CoverPoint;
use crate::vip::{Component, Cx, Env, Rule};

/// The most samples that `after` may give.
const MAX_DELAY: u64 = 1 << 20;
/// The most triggers, each with values of its own, that may wait at once.
const MAX_OPEN: usize = 1 << 12;

/// A `[rule.NAME]` table. It has one of `always`, `never` and `then`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RuleConfig {
    /// What the rule means, to lead the message of a failure.
    pub about: Option<String>,
    /// What is true in every cycle.
    pub always: Option<String>,
    /// What is true in no cycle.
    pub never: Option<String>,
    /// What triggers the rule. A `then` without it is triggered once after each reset.
    pub when: Option<String>,
    /// Values to note when the rule is triggered, by the names that `then` and `until` use.
    #[serde(rename = "let")]
    pub noted: IndexMap<String, String>,
    /// What must follow. With no timing key, it is true in the cycle of the trigger.
    pub then: Option<String>,
    /// The cycles from the trigger to the first look at `then`.
    pub after: Option<Number>,
    /// `then`, or `until` if there is one, comes true at most this many cycles after the trigger.
    pub within: Option<Number>,
    /// `then` stays true in every cycle before the first in which this is.
    pub until: Option<String>,
    /// `then`, or `until` if there is one, comes true before the run ends.
    pub eventually: bool,
    /// While this is true the rule is off, and it forgets earlier triggers.
    pub unless: Option<String>,
    /// Counts the transfers of this channel in place of cycles. Its fields go by their own names.
    pub on: Option<String>,
    /// Its clock; by default that of the channels that it names, or the first.
    pub clock: Option<String>,
    /// Makes this many rules, NAME0 and up. `{}` in an expression or in `on` stands for the index.
    pub count: Option<Number>,
}

impl RuleConfig {
    /// The key that says what the rule demands, and its text.
    fn demand(&self) -> Result<(&str, &str)> {
        match (&self.always, &self.never, &self.then) {
            (Some(text), None, None) => Ok(("always", text)),
            (None, Some(text), None) => Ok(("never", text)),
            (None, None, Some(text)) => Ok(("then", text)),
            _ => Err(Error::input("a rule has exactly one of `always`, `never` and `then`")),
        }
    }

    /// Refuses keys that do not go together.
    fn validate(&self) -> Result<()> {
        self.demand()?;
        let timing = [
            ("after", self.after.is_some()),
            ("within", self.within.is_some()),
            ("until", self.until.is_some()),
            ("eventually", self.eventually),
        ];
        let needs_then = timing.into_iter().chain([("let", !self.noted.is_empty())]);
        if let Some((key, _)) = needs_then.filter(|_| self.then.is_none()).find(|key| key.1) {
            return Err(Error::input(format!("`{key}` goes with `then`")).key(key));
        }
        if self.then.is_some() && self.when.is_none() && timing.iter().all(|key| !key.1) {
            let error = Error::input("`then` needs a `when`").key("then");
            return Err(error.help("for what is true in every cycle, write `always`"));
        }
        if self.eventually && self.within.is_some() {
            return Err(Error::input("give `within` or `eventually`, not both").key("eventually"));
        }
        Ok(())
    }
}

/// One triggering of a rule.
struct Attempt {
    tick: u64,
    cycle: u64,
    noted: SmallVec<[u64; 4]>,
}

enum Trigger {
    Every,
    AfterReset,
    When(Condition),
}

struct Temporal {
    name: String,
    about: String,
    rule: Rule,
    samples: Samples,
    trigger: Trigger,
    triggered: Option<CoverPoint>,
    unless: Option<Condition>,
    noted: Vec<Expr>,
    then: Condition,
    /// False for `never`.
    expected: bool,
    until: Option<Condition>,
    after: u64,
    /// The age by which an attempt must be over; `None` if it has no deadline.
    within: Option<u64>,
    eventually: bool,
    /// The first tick that has enough past for a trigger.
    first_tick: u64,
    /// Attempts that are not yet `after` ticks old, and those that are, oldest first.
    delayed: VecDeque<Attempt>,
    open: Vec<Attempt>,
    concluding: bool,
    /// Whether it counts as a check of the run, as it does where the bench has no channels.
    counts: bool,
}

impl Env {
    /// Checks a temporal rule, whose failures are called `rule.NAME`. Add channels first.
    pub fn add_rule(&mut self, name: &str, config: &RuleConfig) -> Result<()> {
        config.validate()?;
        for member in Member::all(self, name, config.count.as_ref())? {
            let temporal = Temporal::new(self, &member, config)?;
            self.add_component(&[temporal.samples.clock], temporal);
        }
        Ok(())
    }
}

impl Temporal {
    fn new(env: &Env, member: &Member, config: &RuleConfig) -> Result<Self> {
        let on = config.on.as_deref().map(|on| member.fill(on));
        let mut names = Names::new(env, &member.name, on.as_deref(), config.clock.as_deref())?;
        let compile = |names: &mut Names, key: &str, text: &Option<String>| {
            text.as_deref().map(|text| names.condition(member.fill(text))).transpose().key(key)
        };
        let when = compile(&mut names, "when", &config.when)?;
        let unless = compile(&mut names, "unless", &config.unless)?;
        let mut depth = when.iter().chain(&unless).map(|test| test.depth).max().unwrap_or(0);
        let mut noted = Vec::new();
        for (name, text) in &config.noted {
            let (value, back) = names.value(&member.fill(text)).key(name).key("let")?;
            names.note(name, &value, noted.len());
            noted.extend(value.words);
            depth = depth.max(back);
        }
        let (key, text) = config.demand()?;
        let then = names.condition(member.fill(text)).key(key)?;
        let until = compile(&mut names, "until", &config.until)?;

        let number = |number: &Option<Number>| {
            number.as_ref().map(|number| number.value(&names.parameters)).transpose()
        };
        let after = number(&config.after).key("after")?.unwrap_or(0);
        let within = number(&config.within).key("within")?;
        if after > MAX_DELAY {
            return Err(Error::input(format!("{after} is over {MAX_DELAY}")).key("after"));
        }
        if within.is_some_and(|within| within < after) {
            let error = Error::input("`within` is less than `after`").key("within");
            return Err(error.help("both count from the trigger"));
        }
        let later_depth = until.iter().fold(then.depth, |depth, until| depth.max(until.depth));
        let name = format!("rule.{}", member.name);
        let has_no_deadline = until.is_some() || config.eventually;
        Ok(Self {
            about: config.about.as_ref().map(|about| member.fill(about) + ": ").unwrap_or_default(),
            rule: env.run().rule(&name, &names.pins),
            samples: names.finish(),
            triggered: when.as_ref().map(|_| env.run().coverage().point(&name, ["triggered"])),
            trigger: match when {
                Some(when) => Trigger::When(when),
                None if config.then.is_some() => Trigger::AfterReset,
                None => Trigger::Every,
            },
            name,
            unless,
            noted,
            then,
            expected: config.never.is_none(),
            until,
            after,
            within: within.or((!has_no_deadline).then_some(after)),
            eventually: config.eventually,
            first_tick: depth.max(later_depth.saturating_sub(after)),
            delayed: VecDeque::new(),
            open: Vec::new(),
            concluding: false,
            counts: env.channels().next().is_none(),
        })
    }

    /// Whether a test is true, or `None` once the rule has failed because it has no value.
    #[inline]
    fn test(&self, test: &Condition, cx: &Cx, noted: &[u64]) -> Option<bool> {
        let value = self.samples.eval(&test.expr, cx, noted);
        if value.is_none() {
            self.undefined(&test.text, &test.expr, cx, noted);
        }
        value.map(|value| value != 0)
    }

    #[cold]
    fn undefined(&self, text: &str, expr: &Expr, cx: &Cx, noted: &[u64]) {
        let cause = format!("`{text}` divides by zero or has an index out of range");
        self.fail(&cause, &[expr], cx, noted);
    }

    #[cold]
    fn fail(&self, cause: &str, exprs: &[&Expr], cx: &Cx, noted: &[u64]) {
        let values = self.samples.describe(exprs, cx, noted);
        let separator = if values.is_empty() { "" } else { "; " };
        self.rule.fail(format!("{}{cause}{separator}{values}", self.about));
    }

    /// `3 cycles`, or `1 transfer`.
    fn span(&self, ticks: u64) -> String {
        let unit = if self.samples.on.is_some() { "transfer" } else { "cycle" };
        format!("{ticks} {unit}{}", if ticks == 1 { "" } else { "s" })
    }

    fn cause(&self, attempt: &Attempt) -> String {
        match &self.trigger {
            Trigger::When(when) => format!("`{}` in cycle {}", when.text, attempt.cycle),
            _ => format!("the end of reset in cycle {}", attempt.cycle),
        }
    }

    #[cold]
    fn broken(&self, attempt: &Attempt, cx: &Cx) {
        let (then, age) = (&self.then.text, self.samples.tick - attempt.tick);
        let (cause, span, found) = (self.cause(attempt), self.span(age), !self.expected);
        let mut exprs = vec![&self.then.expr];
        let message = match (&self.trigger, &self.until) {
            (_, Some(until)) => {
                format!("`{then}` is false {span} after {cause}, before `{}`", until.text)
            }
            (Trigger::Every, _) => format!("`{then}` is {found}"),
            (Trigger::When(when), _) if age == 0 => {
                exprs.push(&when.expr);
                format!("`{then}` is {found} although `{}`", when.text)
            }
            _ if age == self.after => format!("`{then}` is false {span} after {cause}"),
            _ => return self.late(attempt, cx),
        };
        self.fail(&message, &exprs, cx, &attempt.noted);
    }

    /// What an attempt waits for has not come, by its deadline or by the end of the run.
    #[cold]
    fn late(&self, attempt: &Attempt, cx: &Cx) {
        let (awaited, cause) = (self.until.as_ref().unwrap_or(&self.then), self.cause(attempt));
        let text = &awaited.text;
        let message = match self.within {
            Some(within) if self.after > 0 => {
                format!(
                    "`{text}` did not come {} to {} after {cause}",
                    self.after,
                    self.span(within)
                )
            }
            Some(within) => {
                format!("`{text}` did not come within {} of {cause}", self.span(within))
            }
            None => format!("`{text}` never came after {cause}"),
        };
        let exprs = if self.within.is_some() { &[&awaited.expr][..] } else { &[] };
        self.fail(&message, exprs, cx, &attempt.noted);
    }

    /// Looks at an attempt that is at least `after` ticks old. True if it goes on.
    #[inline]
    fn pursue(&self, attempt: &Attempt, cx: &Cx) -> Option<bool> {
        let overdue = self.within.is_some_and(|limit| self.samples.tick - attempt.tick >= limit);
        let then = || Some(self.test(&self.then, cx, &attempt.noted)? == self.expected);
        if self.counts {
            cx.count_checks(1);
        }
        match &self.until {
            Some(until) if self.test(until, cx, &attempt.noted)? => {}
            Some(_) if !then()? => self.broken(attempt, cx),
            Some(_) if overdue => self.late(attempt, cx),
            None if then()? => {}
            None if overdue => self.broken(attempt, cx),
            _ => return Some(true),
        }
        Some(false)
    }

    #[inline]
    fn trigger(&self, cx: &Cx) -> Option<Attempt> {
        let tick = self.samples.tick;
        let triggered = tick >= self.first_tick
            && match &self.trigger {
                Trigger::Every => true,
                Trigger::AfterReset => tick == self.first_tick,
                Trigger::When(when) => self.test(when, cx, &[])?,
            };
        let mut attempt =
            triggered.then(|| Attempt { tick, cycle: cx.cycle(), noted: SmallVec::new() })?;
        self.triggered.iter().for_each(|point| point.hit(0));
        for word in &self.noted {
            let Some(value) = self.samples.eval(word, cx, &attempt.noted) else {
                self.undefined("let", word, cx, &attempt.noted);
                return None;
            };
            attempt.noted.push(value as u64);
        }
        Some(attempt)
    }

    /// Takes the first look at an attempt. One that would only repeat the one before it, with a
    /// later deadline, is dropped.
    #[inline]
    fn begin(&mut self, attempt: Attempt, cx: &Cx) {
        let repeats = self.open.last().is_some_and(|last| last.noted == attempt.noted);
        if repeats || self.pursue(&attempt, cx) != Some(true) {
            return;
        }
        if self.open.len() == MAX_OPEN {
            let (name, cause) = (&self.name, self.cause(&self.open[0]));
            let message = format!("`{name}` has over {MAX_OPEN} triggers open, the first {cause}");
            return cx.abort(Error::input(message).help("give it a deadline with `within`"));
        }
        self.open.push(attempt);
    }

    fn forget(&mut self) {
        self.delayed.clear();
        self.open.clear();
    }

    fn oldest(&self) -> Option<&Attempt> {
        self.open.first().or(self.delayed.front())
    }
}

impl Component for Temporal {
    fn step(&mut self, cx: &mut Cx) {
        if !self.samples.is_due(cx) {
            return;
        }
        let tick = self.samples.tick;
        let unless = self.unless.as_ref().filter(|unless| tick >= unless.depth);
        if unless.is_some_and(|unless| self.test(unless, cx, &[]) != Some(false)) {
            self.forget();
            return self.samples.advance(cx);
        }
        if !self.open.is_empty() {
            let mut open = std::mem::take(&mut self.open);
            open.retain(|attempt| self.pursue(attempt, cx) == Some(true));
            self.open = open;
        }
        if self.delayed.front().is_some_and(|attempt| tick - attempt.tick == self.after)
            && let Some(attempt) = self.delayed.pop_front()
        {
            self.begin(attempt, cx);
        }
        if self.concluding {
            // A deadline may lie further off than the watchdog's.
            if self.within.is_some() && self.is_busy() {
                cx.progress();
            }
        } else if let Some(attempt) = self.trigger(cx) {
            if self.after == 0 { self.begin(attempt, cx) } else { self.delayed.push_back(attempt) }
        }
        self.samples.advance(cx);
    }

    fn reset(&mut self, _: &mut Cx) {
        self.forget();
        self.samples.tick = 0;
    }

    fn conclude(&mut self) {
        self.concluding = true;
    }

    fn is_busy(&self) -> bool {
        // No more transfers are owed, so a deadline that counts them may never come.
        let will_end = self.eventually || (self.within.is_some() && self.samples.on.is_none());
        self.concluding && will_end && self.oldest().is_some()
    }

    fn finish(&mut self, cx: &mut Cx) {
        if let Some(attempt) = self.oldest().filter(|_| self.eventually) {
            self.late(attempt, cx);
        }
    }
}
