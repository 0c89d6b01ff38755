//! Splits the name of a port into words, in one spelling whatever its style.

/// Words that only say which way a port goes, which its declaration says better.
pub(super) const MARKS: &[&str] = &["i", "o", "io", "in", "out", "inp", "oup", "input", "output"];
/// Words for the two sides of a FIFO, which become `w` and `r`.
const WRITES: &[&str] = &["w", "wr", "wrt", "write", "push", "enq", "enqueue", "put", "insert"];
const READS: &[&str] = &["r", "rd", "read", "pop", "deq", "dequeue", "get", "pull", "remove"];
/// Words that are told apart from whatever is glued to their front, as in `awvalid`.
const DISTINCT: &[&str] = &[
    "valid", "ready", "vld", "rdy", "full", "empty", "data", "clk", "clock", "last", "addr",
    "busy", "stall", "strb", "level",
];
/// Words that are told apart only from a side or a mark, as in `wren` and `din`.
const SHORT: &[&str] =
    &["en", "ena", "enb", "enable", "inc", "req", "ack", "gnt", "stb", "dat", "d", "rst", "reset"];

/// The words of a name in lower case, split at punctuation, capitals and digits.
pub(super) fn split(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let continues = last.is_alphanumeric()
            && last.is_numeric() == letter.is_numeric()
            && !(last.is_lowercase() && letter.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if continues => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    words
}

/// As [`split`], with glued words parted, one spelling for each side, and no direction marks.
pub(super) fn meaning(name: &str) -> Vec<String> {
    let words = split(name);
    let words = words.iter().flat_map(|word| unglue(word)).filter(|word| !MARKS.contains(word));
    let spelling = |word| match word {
        _ if WRITES.contains(&word) => "w",
        _ if READS.contains(&word) => "r",
        "ni" | "no" | "not" => "n",
        _ => word,
    };
    words.map(|word| spelling(word).to_owned()).collect()
}

fn unglue(word: &str) -> Vec<&str> {
    let is_affix = |part: &str| [MARKS, WRITES, READS].iter().any(|list| list.contains(&part));
    match word {
        "we" | "re" => return vec![&word[..1], "en"],
        "id" | "invalid" | "already" => return vec![word],
        _ if is_affix(word) || SHORT.contains(&word) => return vec![word],
        _ => {}
    }
    let cuts = (1..word.len()).filter_map(|at| word.split_at_checked(at));
    let is_known = |part: &str| DISTINCT.contains(&part) || SHORT.contains(&part);
    let mut cuts = cuts.filter(|&(front, back)| {
        DISTINCT.contains(&back)
            || (is_affix(front) && is_known(back))
            || (is_known(front) && MARKS.contains(&back))
            || (DISTINCT.contains(&front) && back == "n")
            || (is_affix(front) && is_affix(back) && back.len() > 1)
    });
    cuts.next().map_or(vec![word], |(front, back)| [unglue(front), vec![back]].concat())
}

/// Whether any of `words` is in `list`.
pub(super) fn any_of(words: &[String], list: &[&str]) -> bool {
    words.iter().any(|word| list.contains(&word.as_str()))
}

/// `words` but for those in `list`.
pub(super) fn without(words: &[String], list: &[&str]) -> Vec<String> {
    words.iter().filter(|word| !list.contains(&word.as_str())).cloned().collect()
}

/// Whether `whole` has every word of `part`.
pub(super) fn covers(whole: &[String], part: &[String]) -> bool {
    part.iter().all(|word| whole.contains(word))
}

/// How alike two names are. Shared words count for it, and the others against.
pub(super) fn likeness(a: &[String], b: &[String]) -> i32 {
    let score = |a: &[String], b: &[String]| -> i32 {
        a.iter().map(|word| if b.contains(word) { 2 } else { -1 }).sum()
    };
    score(a, b) + score(b, a)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_style_gives_the_same_words() {
        for (names, words) in [
            (&["wr_en", "WREN", "i_we", "writeEnable_i", "wen", "push_en_in"][..], "w en"),
            (&["rdata", "o_rd_data", "RdDataOut", "io_deq_data", "pop.data"], "r data"),
            (&["din", "d_o", "DOUT"], "d"),
            (&["s0_awvalid", "S0AwValid"], "s 0 aw valid"),
            (&["ivalid", "validIn"], "valid"),
            (&["full_n", "fulln", "full_no"], "full n"),
        ] {
            for name in names {
                assert_eq!(super::meaning(name).join(" ").replace("enable", "en"), words, "{name}");
            }
        }
    }
}
