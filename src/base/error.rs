//! Errors that stop Pinwright from doing its job. A design that fails a check is a
//! [`Failure`](super::Failure), not an error.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{Level, Renderer, Snippet};

use super::Source;

/// The result of anything that can meet bad input or a failing tool.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is. Each kind has its own exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad usage or input: exit code 2.
    Input,
    /// A build or a tool failed: exit code 3.
    Tool,
}

/// What went wrong, where, and what to try.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    /// The keys that lead to the value at fault, outermost first.
    keys: Vec<String>,
    place: Option<(Source, Range<usize>)>,
}

impl Error {
    /// The user's input or usage is wrong.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    /// A build, a tool or the machine failed.
    pub fn tool(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Tool, message.into())
    }

    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, help: None, keys: Vec::new(), place: None }))
    }

    /// A file that the user named cannot be read.
    pub(crate) fn reading(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    /// An output file cannot be written.
    pub(crate) fn writing(path: &Path, cause: impl fmt::Display) -> Self {
        Self::tool(format!("cannot write {}: {cause}", path.display()))
    }

    /// There is no `what` called `name`. The help suggests the closest of `known`, or lists them.
    pub(crate) fn unknown(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self::input(format!("there is no {what} `{name}`")).suggest(name, known)
    }

    /// Sets the help to the name in `known` that is closest to `name`, or to a list of them.
    #[must_use]
    pub(crate) fn suggest(
        self,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        const LISTED: usize = 16;
        let known: Vec<String> = known.into_iter().map(|k| k.as_ref().to_owned()).collect();
        let name = name.to_lowercase();
        let likeness =
            |k: &String| strsim::normalized_damerau_levenshtein(&name, &k.to_lowercase());
        match known.iter().map(|known| (likeness(known), known)).max_by(|a, b| a.0.total_cmp(&b.0))
        {
            None => self,
            Some((0.6.., best)) => self.help(format!("did you mean `{best}`?")),
            Some(_) => {
                let more = if known.len() > LISTED { ", ..." } else { "" };
                let listed = known[..known.len().min(LISTED)].join(", ");
                self.help(format!("choose from: {listed}{more}"))
            }
        }
    }

    /// Adds `text` to the end of the cause.
    #[must_use]
    pub(crate) fn append(mut self, text: &str) -> Self {
        self.0.message += text;
        self
    }

    /// Says what to try.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Says under which key of a configuration the fault lies. Callers add outer keys as the error
    /// passes up, and [`Source::locate`] turns them into a line. A dot separates nested keys; an
    /// array element's key is its index.
    #[must_use]
    pub(crate) fn key(mut self, key: impl fmt::Display) -> Self {
        self.0.keys.splice(0..0, key.to_string().split('.').map(str::to_owned));
        self
    }

    /// Points at bytes of a file, unless the error already has a place.
    #[must_use]
    pub(crate) fn at(mut self, source: &Source, span: Range<usize>) -> Self {
        self.0.place.get_or_insert_with(|| (source.clone(), span));
        self
    }

    /// The number and text of the line that it points at.
    pub(crate) fn line(&self) -> Option<(usize, &str)> {
        let (source, span) = self.0.place.as_ref()?;
        let before = source.text().get(..span.start)?.matches('\n').count();
        Some((before + 1, source.text().lines().nth(before)?))
    }

    /// Whose fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without its place or help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The keys given to [`Error::key`], outermost first.
    pub(crate) fn keys(&self) -> &[String] {
        &self.0.keys
    }

    /// The process exit code that reports this error.
    pub fn exit_code(&self) -> u8 {
        match self.0.kind {
            ErrorKind::Input => 2,
            ErrorKind::Tool => 3,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, keys, place, .. } = &*self.0;
        let Some((source, span)) = place else {
            f.write_str("error: ")?;
            if !keys.is_empty() {
                write!(f, "{}: ", keys.join("."))?;
            }
            f.write_str(message)?;
            return help.iter().try_for_each(|help| write!(f, "\n  help: {help}"));
        };
        let (text, origin) = (source.text(), source.path().display().to_string());
        let start = text.floor_char_boundary(span.start);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |n| start + n);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end));
        let (text, span) = printable(text, start..end);
        let snippet = Snippet::source(&text).origin(&origin).fold(true);
        let report = Level::Error
            .title(message)
            .snippet(snippet.annotation(Level::Error.span(span)))
            .footers(help.iter().map(|help| Level::Help.title(help)));
        write!(f, "{}", Renderer::plain().render(report))
    }
}

/// The text, and where `span` is in it, with a visible mark for each control character and unusual
/// space. The renderer cannot measure those or tabs, nor point into the indentation of a long line.
fn printable(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let is_odd = |c: char| (c.is_control() || c.is_whitespace()) && !" \t\r\n".contains(c);
    let line = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let indent = text.len() - text[line..].trim_start_matches([' ', '\t', '\r']).len();
    let (start, end) = (span.start.max(indent), span.end.max(indent));
    let [before, inside, after] = [&text[..start], &text[start..end], &text[end..]]
        .map(|part| part.replace(is_odd, "\u{fffd}").replace('\t', " ").replace('\r', ""));
    let span = before.len()..before.len() + inside.len();
    (before + &inside + &after, span)
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// [`Error::key`] for results.
pub(crate) trait Context {
    /// Says under which key of a configuration an error lies.
    #[must_use]
    fn key(self, key: impl fmt::Display) -> Self;
}

impl<T> Context for Result<T> {
    fn key(self, key: impl fmt::Display) -> Self {
        self.map_err(|error| error.key(key))
    }
}

/// Finds the position of `name` in `known`, or says that there is no such `what`.
pub(crate) fn lookup(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>> + Clone,
) -> Result<usize> {
    let position = known.clone().into_iter().position(|k| k.as_ref() == name);
    position.ok_or_else(|| Error::unknown(what, name, known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_carriage_return_in_the_indentation_can_be_shown() {
        let text = format!("\r{}{}", " ".repeat(40), "a".repeat(200));
        let error = Error::input("wrong").at(&Source::new("a", &text), 0..1);
        assert!(error.to_string().starts_with("error: wrong"));
    }

    proptest::proptest! {
        #[test]
        fn any_place_in_any_line_can_be_shown(
            stretches in proptest::collection::vec(("[ \t\r\n\x0c\x1b\u{a0}\u{200b}é語a]", 0..90usize), 1..6),
            start in 0..300usize,
            length in 0..200usize,
        ) {
            let text: String = stretches.iter().map(|(letter, count)| letter.repeat(*count)).collect();
            let error = Error::input("wrong").at(&Source::new("a", &text), start..start + length);
            let shown = error.to_string();
            assert!(shown.starts_with("error: wrong") && !shown.contains('\x1b'), "{shown}");
        }
    }
}
