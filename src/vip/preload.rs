//! Filling a [`Memory`] from a file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Memory;
use crate::base::{Bits, Context, Error, Result, Source};

/// A file with the first contents of a memory.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Preload {
    /// Raw bytes if the name ends in `.bin`, otherwise text as `$readmemh` takes it.
    pub file: PathBuf,
    /// The address of the file's first byte.
    #[serde(default)]
    pub address: u64,
    /// How many bytes each word of a text file holds. The default is the width of the bus.
    pub word_bytes: Option<u32>,
}

impl Preload {
    /// The widest word of a text file, in bytes.
    const MAX_WORD_BYTES: u32 = 128;
    /// The most 4 KB pages that a text file may jump between.
    const MAX_JUMPS: usize = 1 << 16;

    /// Stores the file, which lies relative to `folder`, in the memory of a bus `bus_bytes` wide.
    pub fn load(&self, folder: &Path, bus_bytes: u32, memory: &mut Memory) -> Result<()> {
        let path = folder.join(&self.file);
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin")) {
            return self.load_binary(&path, memory).key("file");
        }
        self.load_text(&Source::read(&path).key("file")?, bus_bytes, memory)
    }

    fn load_binary(&self, path: &Path, memory: &mut Memory) -> Result<()> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(Source::MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::reading(path, cause))?;
        if bytes.len() as u64 > Source::MAX_BYTES {
            let limit = Source::MAX_BYTES >> 20;
            return Err(Error::reading(path, format!("it is larger than {limit} MiB")));
        }
        memory.write(self.address, &bytes);
        Ok(())
    }

    fn load_text(&self, source: &Source, bus_bytes: u32, memory: &mut Memory) -> Result<()> {
        let word_bytes = self.word_bytes.unwrap_or(bus_bytes);
        if !(1..=Self::MAX_WORD_BYTES).contains(&word_bytes) {
            let message = format!("a word holds 1 to {} bytes", Self::MAX_WORD_BYTES);
            return Err(Error::input(message).key("word_bytes"));
        }
        let only_bytes = || tokens(source.text()).all(|(_, t)| t.len() <= 2 || t.starts_with('@'));
        if self.word_bytes.is_none() && bus_bytes > 1 && only_bytes() {
            let message = format!("{} has no word wider than a byte", source.path().display());
            let help = format!("set `word_bytes` to 1 if it lists bytes, or to {bus_bytes}");
            return Err(Error::input(message).help(help).key("file"));
        }
        let (mut index, mut jumps) = (0u64, 0);
        for (start, token) in tokens(source.text()) {
            let place = |error: Error| error.at(source, start..start + token.len());
            if let Some(digits) = token.strip_prefix('@') {
                let target = hexadecimal(digits, 64).map_err(place)?.low();
                jumps += usize::from(target.abs_diff(index) >= u64::from(2048 / word_bytes));
                if jumps > Self::MAX_JUMPS {
                    let message = format!("more than {} distant addresses", Self::MAX_JUMPS);
                    return Err(place(Error::input(message)));
                }
                index = target;
                continue;
            }
            let word = hexadecimal(token, 8 * word_bytes).map_err(place)?;
            let bytes: Vec<u8> = word.words().iter().flat_map(|w| w.to_le_bytes()).collect();
            let address = self.address.wrapping_add(index.wrapping_mul(word_bytes.into()));
            memory.write(address, &bytes[..word_bytes as usize]);
            index = index.wrapping_add(1);
        }
        Ok(())
    }
}

fn hexadecimal(digits: &str, width: u32) -> Result<Bits> {
    let value: Bits = format!("0x{digits}").parse().map_err(|_| {
        Error::input("expected hexadecimal digits")
            .help("write words as `$readmemh` takes them, or raw bytes in a `.bin` file")
    })?;
    value.fit("a word", width)
}

/// The words of `text` outside comments, each with its offset.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let Some((_, end)) =
                [("//", "\n"), ("/*", "*/")].iter().find(|c| rest.starts_with(c.0))
            else {
                break;
            };
            rest = rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
        let mut ends = rest.char_indices().skip(1).filter(|&(_, c)| c.is_whitespace() || c == '/');
        let (token, after) = rest.split_at(ends.next().map_or(rest.len(), |(end, _)| end));
        let start = text.len() - rest.len();
        rest = after;
        (!token.is_empty()).then_some((start, token))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, contents: &str, word_bytes: Option<u32>) -> Result<Vec<Option<u8>>> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), contents).unwrap();
        let mut memory = Memory::default();
        Preload { file: name.into(), address: 16, word_bytes }.load(
            folder.path(),
            2,
            &mut memory,
        )?;
        Ok((16..24).map(|address| memory.byte(address)).collect())
    }

    #[test]
    fn text_holds_little_endian_words_comments_and_jumps() {
        let text = "\u{feff}12_Ab// one\r\n/* two\n3 */ @2 0 fF00\n";
        let bytes = [Some(0xab), Some(0x12), None, None, Some(0), Some(0), Some(0), Some(0xff)];
        assert_eq!(load("a.hex", text, None).unwrap(), bytes);
    }

    #[test]
    fn binary_holds_raw_bytes() {
        assert_eq!(load("a.BIN", "AB", None).unwrap()[..3], [Some(0x41), Some(0x42), None]);
    }

    #[test]
    fn a_list_of_bytes_needs_its_width_stated() {
        assert!(load("a.hex", "@0 01 02", None).unwrap_err().to_string().contains("word_bytes"));
        assert_eq!(load("a.hex", "@0 01 02", Some(1)).unwrap()[..2], [Some(1), Some(2)]);
    }

    #[test]
    fn a_bad_word_is_refused_with_its_line() {
        for (text, cause) in [("0000\n12345", "17 bits"), ("0000\n:10xx", "hexadecimal")] {
            let error = load("a.hex", text, None).unwrap_err().to_string();
            assert!(error.contains("a.hex:2") && error.contains(cause), "{error}");
        }
    }

    proptest::proptest! {
        #[test]
        fn no_text_panics(text in "[0-9a-fx@/*_é \n]{0,40}") {
            let source = Source::new("a.hex", &text);
            let _ = Preload::default().load_text(&source, 4, &mut Memory::default());
        }
    }
}
