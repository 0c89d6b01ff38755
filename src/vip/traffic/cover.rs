//! The cover points of random items, counted as the design takes them.

use super::LENGTHS;
use super::shape::Shape;
use crate::base::bits;
use crate::coverage::CoverPoint;
use crate::vip::{Channel, Field, Run, Side};

pub(super) struct TrafficCover {
    /// For each unconstrained field, whether its low word was all zeros, all ones or neither.
    values: Vec<(Field, u64, CoverPoint)>,
    frames: Option<(Field, CoverPoint)>,
    beats: u64,
}

impl TrafficCover {
    pub fn new(run: &Run, channel: &Channel, fields: &[(Field, Shape)]) -> Self {
        let mut cover = Self { values: Vec::new(), frames: None, beats: 0 };
        let point = |name: &str, bins: &[&str]| {
            run.coverage().point(&format!("{}.{name}", channel.name()), bins)
        };
        let counted = channel.config().cover && channel.config().side == Side::Source;
        for (name, field, _) in channel.layout().fields().filter(|_| counted) {
            match fields.iter().find(|drawn| drawn.0 == field) {
                Some((_, Shape::Value)) => {
                    let bins = &["zeros", "ones", "mixed"][..field.width().min(2) as usize + 1];
                    cover.values.push((field, bits::mask(field.width()), point(name, bins)));
                }
                Some((_, Shape::Last)) => {
                    cover.frames = Some((field, point("beats", &LENGTHS.map(|length| length.0))));
                }
                _ => {}
            }
        }
        cover
    }

    #[inline]
    pub fn count(&mut self, item: &[u64]) {
        for (field, ones, point) in &self.values {
            let value = field.get(item);
            point.hit(2 * usize::from(value != 0) - usize::from(value == *ones));
        }
        if let Some((last, point)) = &self.frames {
            self.beats += 1;
            if last.get(item) == 1 {
                point.hit(LENGTHS.iter().filter(|length| length.2 < self.beats).count());
                self.beats = 0;
            }
        }
    }

    pub fn restart(&mut self) {
        self.beats = 0;
    }
}
