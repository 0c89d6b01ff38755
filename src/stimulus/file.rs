//! Writes and reads stimulus files. `docs/stimulus.md` defines the two formats.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use smallvec::SmallVec;

use super::{AxiOperation, Layout, Vector, header};
use crate::base::{Error, Result, bits};

/// How a binary file starts. A transfer that changes line ends or drops the top bit breaks it.
const MAGIC: &[u8; 8] = b"\x89PWS\r\n\x1a\n";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The longest header, and the longest line, that any layout needs fits in this many bytes.
const MAX_TEXT: u64 = 1 << 17;

/// The form of a stimulus file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// Compact, with a checksum on each vector.
    Bin,
    /// Annotated text that `$readmemh` loads.
    Hex,
}

impl Format {
    /// The format that the name of a file asks for: `.hex` and `.mem` are hexadecimal.
    pub fn for_path(path: &Path) -> Self {
        let is = |name| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(name));
        if is("hex") || is("mem") { Self::Hex } else { Self::Bin }
    }

    /// The format of the file that starts with `start`, if it is a stimulus file at all. A
    /// configuration can start with neither `/` nor a byte that is not text.
    fn of(start: &[u8]) -> Option<Self> {
        let text = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start();
        if start.starts_with(&MAGIC[..1]) || start.get(1..4) == Some(&MAGIC[1..4]) {
            return Some(Self::Bin);
        }
        text.starts_with(b"/").then_some(Self::Hex)
    }
}

type Record = SmallVec<[u64; 8]>;

/// The launch time and the fields, concatenated.
fn record(layout: &Layout, vector: &Vector) -> Record {
    let mut words = Record::from_slice(&vector.words);
    words.push(0);
    bits::insert(&mut words, layout.width(), 64, vector.launch);
    words
}

fn push_hex(line: &mut Vec<u8>, words: &[u64], lsb: u32, width: u32) {
    for start in (0..bits::words_for(width.max(1)) as u32).rev().map(|word| word * 64) {
        let bits = (width - start).min(64);
        let word = bits::extract(words, lsb + start, bits);
        let digits = (0..bits.div_ceil(4).max(1)).rev();
        line.extend(digits.map(|digit| b"0123456789abcdef"[(word >> (digit * 4) & 15) as usize]));
    }
}

fn push_annotation(line: &mut Vec<u8>, layout: &Layout, vector: &Vector, index: u64) {
    let _ = write!(line, "// #{index} launch={}", vector.launch);
    for field in layout.fields() {
        line.push(b' ');
        line.extend(field.name.as_bytes());
        line.extend(b"='h");
        push_hex(line, &vector.words, field.lsb, field.width);
    }
}

/// Writes a header, and then vectors one at a time.
pub(super) struct Writer<'a> {
    out: &'a mut dyn Write,
    layout: &'a Layout,
    format: Format,
    written: u64,
    checksum: crc32fast::Hasher,
    buffer: Vec<u8>,
}

impl<'a> Writer<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        layout: &'a Layout,
        count: u64,
        format: Format,
    ) -> io::Result<Self> {
        let text = header::render(layout, count);
        let (checksum, buffer) = Default::default();
        let mut writer = Self { out, layout, format, written: 0, checksum, buffer };
        if format == Format::Bin {
            writer.buffer.extend(MAGIC.iter().chain(&(text.len() as u32).to_le_bytes()));
        }
        writer.buffer.extend(text.as_bytes());
        writer.finish_piece().map(|()| writer)
    }

    pub fn write(&mut self, vector: &Vector) -> io::Result<()> {
        let (words, width) = (record(self.layout, vector), self.layout.width() + 64);
        match self.format {
            Format::Bin => {
                words.iter().for_each(|word| self.buffer.extend(word.to_le_bytes()));
                self.buffer.truncate(width.div_ceil(8) as usize);
            }
            Format::Hex => {
                push_hex(&mut self.buffer, &words, 0, width);
                self.buffer.push(b' ');
                push_annotation(&mut self.buffer, self.layout, vector, self.written);
                self.buffer.push(b'\n');
            }
        }
        self.written += 1;
        self.finish_piece()
    }

    fn finish_piece(&mut self) -> io::Result<()> {
        if self.format == Format::Bin {
            self.checksum.update(&self.buffer);
            self.buffer.extend(self.checksum.clone().finalize().to_le_bytes());
        }
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

/// The bytes of a file, and how far they have been read.
struct Input {
    path: PathBuf,
    file: BufReader<File>,
    format: Format,
    /// Where the piece in `buffer` starts, and where the next will.
    start: u64,
    offset: u64,
    line: u64,
    checksum: crc32fast::Hasher,
    buffer: Vec<u8>,
}

impl Input {
    fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        let line =
            if self.format == Format::Hex { format!(" (line {})", self.line) } else { "".into() };
        Error::reading(&self.path, format!("at byte offset {}{line}, {cause}", self.start))
    }

    /// Reads `length` more bytes into the buffer.
    fn bytes(&mut self, length: usize) -> Result<()> {
        let filled = self.buffer.len();
        self.buffer.resize(filled + length, 0);
        self.file.read_exact(&mut self.buffer[filled..]).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::input("the file is truncated"),
            _ => Error::input(cause.to_string()),
        })?;
        self.offset += length as u64;
        Ok(())
    }

    /// Reads the checksum that follows the bytes in the buffer, and leaves those there.
    fn verify(&mut self) -> Result<()> {
        let length = self.buffer.len();
        self.checksum.update(&self.buffer);
        self.bytes(4)?;
        if self.buffer[length..] != self.checksum.clone().finalize().to_le_bytes() {
            return Err(Error::input("the file is damaged: a checksum does not match"));
        }
        self.buffer.truncate(length);
        Ok(())
    }

    /// Reads the next line that is not blank into the buffer. False at the end of the file.
    fn next_line(&mut self) -> Result<bool> {
        loop {
            self.buffer.clear();
            (self.start, self.line) = (self.offset, self.line + 1);
            let length = self.file.by_ref().take(MAX_TEXT).read_until(b'\n', &mut self.buffer);
            self.offset += length.map_err(|cause| Error::input(cause.to_string()))? as u64;
            if self.offset == self.start || !self.buffer.trim_ascii().is_empty() {
                return Ok(self.offset > self.start);
            }
        }
    }

    fn header(&mut self) -> Result<(Layout, u64)> {
        let truncated = || Error::input("the file is truncated");
        if self.format == Format::Hex {
            return header::parse(|| {
                self.next_line()?.then_some(()).ok_or_else(truncated)?;
                let line = self.buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.buffer);
                Ok(String::from_utf8_lossy(line).into_owned())
            });
        }
        self.bytes(12)?;
        let length = u32::from_le_bytes(std::array::from_fn(|byte| self.buffer[8 + byte]));
        if !self.buffer.starts_with(MAGIC) || u64::from(length) > MAX_TEXT {
            return Err(Error::input("the file is damaged, or is no stimulus file"));
        }
        self.bytes(length as usize)?;
        self.verify()?;
        let text = String::from_utf8_lossy(&self.buffer[12..]);
        let mut lines = text.lines();
        header::parse(|| lines.next().map(str::to_owned).ok_or_else(truncated))
    }
}

/// Reads the vectors of a file, checking each.
pub(super) struct Reader {
    input: Input,
    pub layout: Layout,
    pub count: u64,
    read: u64,
    last_launch: u64,
}

impl Reader {
    /// Reads the header, or gives `None` if `path` is not a stimulus file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let unreadable = |cause| Error::reading(path, cause);
        let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
        let Some(format) = Format::of(file.fill_buf().map_err(unreadable)?) else {
            return Ok(None);
        };
        let (path, checksum, buffer) = (path.to_owned(), Default::default(), Vec::new());
        let mut input =
            Input { path, file, format, start: 0, offset: 0, line: 0, checksum, buffer };
        let (layout, count) = input.header().map_err(|error| input.refuse(error.message()))?;
        Ok(Some(Self { input, layout, count, read: 0, last_launch: 0 }))
    }

    pub fn next(&mut self) -> Result<Option<Vector>> {
        let vector = if self.read < self.count { self.vector().map(Some) } else { self.end() };
        vector.map_err(|error| {
            let place = format!("after {} of {} vectors", self.read, self.count);
            self.input.refuse(format!("{place}, {}", error.message()))
        })
    }

    fn end(&mut self) -> Result<Option<Vector>> {
        self.input.start = self.input.offset;
        let more = match self.input.format {
            Format::Bin => self.input.bytes(1).is_ok(),
            Format::Hex => self.input.next_line()?,
        };
        if more { Err(Error::input("the file goes on past its last vector")) } else { Ok(None) }
    }

    fn vector(&mut self) -> Result<Vector> {
        let width = self.layout.width();
        let (words, annotation) = match self.input.format {
            Format::Bin => (self.binary_record()?, 0),
            Format::Hex => self.hex_record()?,
        };
        let mut vector = self.layout.blank();
        bits::copy(&mut vector.words, 0, &words, 0, width);
        vector.launch = bits::extract(&words, width, 64);
        if bits::extract(&words, width + 64, 8) != 0 {
            return Err(Error::input("the file is damaged: a vector is wider than its layout"));
        }
        if annotation > 0 {
            let mut expected = Vec::new();
            push_annotation(&mut expected, &self.layout, &vector, self.read);
            let found = self.input.buffer[annotation..].trim_ascii();
            if !found.is_empty() && !found.eq_ignore_ascii_case(&expected) {
                return Err(Error::input(
                    "the file is damaged: a vector and its comment differ (after an edit by hand, \
                     delete the comments of the lines that changed or moved)",
                ));
            }
        }
        if vector.launch < self.last_launch {
            return Err(Error::input("the launch times go back"));
        }
        if let Some(widths) = self.layout.axi_widths()
            && let Some(rule) = AxiOperation::of(&self.layout, &vector).fault(widths)
        {
            return Err(Error::input(format!("a vector is illegal: {rule}")));
        }
        (self.read, self.last_launch) = (self.read + 1, vector.launch);
        Ok(vector)
    }

    fn binary_record(&mut self) -> Result<Record> {
        let input = &mut self.input;
        input.buffer.clear();
        input.start = input.offset;
        input.bytes((self.layout.width() + 64).div_ceil(8) as usize)?;
        input.verify()?;
        input.buffer.resize(input.buffer.len().next_multiple_of(8), 0);
        Ok(input.buffer.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }

    /// The record on the next line, and where on the line its digits end.
    fn hex_record(&mut self) -> Result<(Record, usize)> {
        if !self.input.next_line()? {
            return Err(Error::input("the file is truncated"));
        }
        let (line, wanted) = (&self.input.buffer, (self.layout.width() + 64).div_ceil(4) as usize);
        let text = line.trim_ascii_start();
        let found = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        if found != wanted {
            let cause = format!("a line has {found} hexadecimal digits, not {wanted}");
            return Err(Error::input(format!("the file is truncated or damaged: {cause}")));
        }
        let digit = |byte: &u8| u64::from(char::from(*byte).to_digit(16).unwrap_or(0));
        let word = |digits: &[u8]| digits.iter().fold(0, |word, byte| word << 4 | digit(byte));
        Ok((text[..found].rchunks(16).map(word).collect(), line.len() - text.len() + found))
    }
}
