//! Cuts beats into symbols, so that frames compare across a change of width.

use super::ScoreboardConfig;
use super::record::{Parts, Record};
use crate::base::{Error, Result, bits};
use crate::vip::layout::Meaning;
use crate::vip::{Channel, Field, Layout, Vector};

/// The record of one symbol, or of the end of a frame.
pub(super) struct Symbols {
    pub layout: Layout,
    data: Field,
    /// Set if both sides have frames.
    pub end: Option<Field>,
    big_endian: bool,
    /// How many symbols a design may keep because they do not fill an output beat.
    pub slack: usize,
}

/// Where one channel has the parts of those records.
pub(super) struct Cutter {
    pub parts: Parts,
    /// Each label's place in a record and in a beat.
    labels: Vec<(Field, Field)>,
}

impl Symbols {
    /// `None` if the scoreboard compares whole beats. `compared` is the fields of an output.
    pub fn plan(
        compared: &Layout,
        inputs: &[&Channel],
        config: &ScoreboardConfig,
    ) -> Result<Option<Self>> {
        let parts: Option<Vec<Parts>> = inputs.iter().map(|c| Parts::of(c.layout())).collect();
        let (Some(output), Some(parts)) = (Parts::of(compared), parts) else { return Ok(None) };
        let computed = !config.expect.is_empty() || config.reference.is_some();
        let resized = parts.iter().any(|input| input.data.width() != output.data.width());
        let named = compared.field("data").is_ok() || compared.fields().count() == 1;
        if !config.frames && (computed || !resized || !named) {
            return Ok(None);
        } else if computed {
            let message = "`frames` compares data that passes unchanged";
            return Err(Error::input(message)
                .help("remove `expect` and `reference`")
                .key("frames"));
        }
        let widths =
            parts.iter().chain([&output]).map(|p| p.kept_width().unwrap_or(p.data.width()));
        let width = widths.fold(0, greatest_common_divisor);

        let mut layout = Layout::default();
        let data = layout.add("data", width, Vector::Data);
        let framed = parts.iter().chain([&output]).all(|parts| parts.last.is_some());
        let end = framed.then(|| layout.add("end_of_frame", 1, Vector::Data));
        for (name, field, _) in compared.fields() {
            let everywhere = inputs.iter().all(|input| input.layout().field(name).is_ok());
            match compared.meaning(name) {
                _ if field == output.data || Some(field) == output.keep => {}
                Some(Meaning::Last) if framed => {}
                Some(Meaning::Label) if everywhere => {
                    layout.add(name, field.width(), Vector::Data);
                }
                _ => {
                    let message = format!("`{name}` cannot be compared where beats are regrouped");
                    return Err(Error::input(message).help(format!("add `ignore = [\"{name}\"]`")));
                }
            }
        }
        let slack = if framed { 0 } else { (output.data.width() / width - 1) as usize };
        Ok(Some(Self { layout, data, end, big_endian: config.big_endian, slack }))
    }

    pub fn cutter(&self, beat: &Layout) -> Result<Cutter> {
        let parts = Parts::of(beat).ok_or_else(|| Error::input("a channel has no data"))?;
        let labels =
            self.layout.fields().filter(|f| self.layout.meaning(f.0) == Some(Meaning::Label));
        let labels = labels.map(|(name, field, _)| Ok((field, beat.field(name)?)));
        Ok(Cutter { parts, labels: labels.collect::<Result<_>>()? })
    }

    /// Appends the records of a beat. Returns whether they end a frame.
    pub fn cut(&self, cutter: &Cutter, beat: &[u64], records: &mut Vec<Record>) -> bool {
        let (parts, width) = (&cutter.parts, self.data.width());
        let mut blank = Record::from_elem(0, self.layout.words());
        cutter.labels.iter().for_each(|(to, from)| to.put(&mut blank, from.get(beat)));
        let count = parts.data.width() / width;
        for position in 0..count {
            let lsb = width * if self.big_endian { count - 1 - position } else { position };
            if parts.is_kept(beat, lsb) {
                let mut record = blank.clone();
                bits::copy(
                    &mut record[self.data.range()],
                    0,
                    &beat[parts.data.range()],
                    lsb,
                    width,
                );
                records.push(record);
            }
        }
        let end = self.end.filter(|_| parts.last.is_some_and(|last| last.get(beat) == 1));
        if let Some(end) = end {
            end.put(&mut blank, 1);
            records.push(blank);
        }
        end.is_some()
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
