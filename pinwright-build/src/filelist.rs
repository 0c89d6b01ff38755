//! Splits a filelist into words.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A word, and the line that it is on.
pub(crate) type Word = (String, usize);

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"(?://|#)[^\r\n]*|/\*(?s:.*?)\*/";
    let word = r#"(?:\\[ "]|"[^"\r\n]*"|\S)+"#;
    Regex::new(&format!("{comment}|({word})")).expect("a valid pattern")
});

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))").expect("a valid pattern"));

/// The words of a list, without comments and quotes. A backslash escapes only a space or a
/// quote, and an apostrophe is a plain character, so `rtl\a.sv` and `8'hff` stay as they are.
pub(crate) fn words(bytes: &[u8]) -> Vec<Word> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let (mut line, mut counted) = (1, 0);
    let found = TOKEN.captures_iter(&text).filter_map(|token| token.get(1));
    found
        // A lone backslash continues a line.
        .filter(|word| word.as_str() != "\\")
        .map(|word| {
            line += text[counted..word.start()].matches('\n').count();
            counted = word.start();
            (unquote(word.as_str()), line)
        })
        .collect()
}

fn unquote(word: &str) -> String {
    // In `+define+NAME="text"` and `-GNAME="text"` the quotes belong to the value.
    let keep = word.starts_with(['+', '-']) && word.contains("=\"");
    let parts =
        word.split("\\\"").map(|part| if keep { part.to_owned() } else { part.replace('"', "") });
    parts.collect::<Vec<_>>().join("\"").replace("\\ ", " ")
}

/// Fills in `$NAME`, `${NAME}` and `$(NAME)`. The error is the first name that has no value.
pub(crate) fn expand(path: &str, value: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut unset = None;
    let expanded = VARIABLE.replace_all(path, |found: &regex_lite::Captures| {
        let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
        value(name).unwrap_or_else(|| unset.get_or_insert_with(|| name.to_owned()).clone())
    });
    unset.map_or(Ok(expanded.into_owned()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotes_and_line_ends_do_not_reach_the_words() {
        let list = "\u{feff}# title\r\na.sv // one\r\n/* two\r\n */ \"my rtl/b.sv\" \\\r\n\
            +define+K=8'hff+S=\"x y\" rtl\\c.sv a//d.sv";
        let expected = [
            ("a.sv", 2),
            ("my rtl/b.sv", 4),
            ("+define+K=8'hff+S=\"x y\"", 5),
            ("rtl\\c.sv", 5),
            ("a//d.sv", 5),
        ];
        assert_eq!(words(list.as_bytes()), expected.map(|(word, line)| (word.to_owned(), line)));
    }

    #[test]
    fn variables_expand_in_all_three_forms() {
        let value = |name: &str| (name == "A").then(|| "x".to_owned());
        assert_eq!(expand("$A/${A}/$(A).sv", value), Ok("x/x/x.sv".into()));
        assert_eq!(expand("$A/$B", value), Err("B".into()));
    }
}
