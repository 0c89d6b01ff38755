//! Recognises memory ports that are not AMBA: those of an SRAM, Wishbone and their like.

use super::link::{Link, Part, Protocol, Wire};
use super::signal::{Signal, take};
use super::words::{covers, without};

const ADDRESS: &[&str] = &["addr", "adr", "address"];
const DATA: &[&str] = &["data", "d", "dat", "q", "di", "do"];
const ENABLE: &[&str] = &["en", "ena", "enable", "ce", "cs", "me", "req", "stb"];
const STROBES: &[&str] = &["strb", "be", "ben", "sel", "mask", "wmask", "byteenable", "wem"];
/// Words in which the signals of one port may differ.
const LOOSE: &[&str] = &["w", "r", "n", "req", "cmd", "rsp", "resp"];

/// The signals around one address.
struct Search<'a> {
    address: Signal,
    stem: Vec<String>,
    pool: &'a mut Vec<Signal>,
    links: &'a mut Vec<Link>,
}

/// Takes the signals of each memory port, and marks its links.
pub(super) fn ports(links: &mut Vec<Link>, pool: &mut Vec<Signal>) {
    // An address that comes out as it went in is only a field of a stream.
    let passes = |a: &Signal| pool.iter().any(|b| b.is_input != a.is_input && b.words == a.words);
    let addresses = pool.iter().filter(|s| s.says(ADDRESS) && !s.says(&["r"]) && !passes(s));
    for (number, address) in addresses.cloned().collect::<Vec<_>>().into_iter().enumerate() {
        let stem = without(&without(&address.words, ADDRESS), LOOSE);
        let (mut new_links, mut new_pool) = (links.clone(), pool.clone());
        if (Search { address, stem, pool: &mut new_pool, links: &mut new_links })
            .port(number)
            .is_some()
        {
            (*links, *pool) = (new_links, new_pool);
        }
    }
}

impl Search<'_> {
    /// Takes the signal of this port that has a word in `list`, and that `fits`.
    fn find(
        &mut self,
        forward: bool,
        list: &[&str],
        fits: impl Fn(&Signal) -> bool,
    ) -> Option<Signal> {
        let at = self.pool.iter().position(|signal| {
            let stem = without(&without(&without(&signal.words, list), ENABLE), LOOSE);
            (signal.is_input == self.address.is_input) == forward
                && signal.says(list)
                && stem == self.stem
                && fits(signal)
        })?;
        Some(self.pool.remove(at))
    }

    /// Takes the handshake of this port that goes one way, other than that of `side`.
    fn handshake(&mut self, forward: bool, not_side: &str) -> Option<Link> {
        let at = self.links.iter().position(|link| {
            matches!(link.protocol, Protocol::Bare(_))
                && (link.part.is_none() && link.count == 1)
                && (link.inward == self.address.is_input) == forward
                && covers(&self.stem, &without(&link.stem, LOOSE))
                && link.stem.iter().all(|word| word != not_side)
        })?;
        Some(self.links.remove(at))
    }

    /// A request that nothing holds up, made whenever `enable` is active or else in every cycle.
    fn unopposed(&self, enable: Option<Signal>, side: Option<&str>) -> Link {
        let line =
            |signal: Signal| Wire { inverted: signal.is_negated(), ..Wire::new("valid", signal) };
        let stem = self.stem.iter().cloned().chain(side.map(str::to_owned)).collect();
        let lines = enable.into_iter().map(line).collect();
        Link::new(Protocol::Bare("valid_only"), self.address.is_input, stem, lines)
    }

    fn port(&mut self, number: usize) -> Option<()> {
        let is_bit = |signal: &Signal| signal.width == 1;
        take(self.pool, |signal| *signal == self.address);
        let write_data = self.find(true, DATA, |_| true)?;
        let read_data = self.find(false, DATA, |signal| signal.width == write_data.width)?;
        let bytes = write_data.width.div_ceil(8);
        let write = self.find(true, &["w"], is_bit);
        let is_strobes = |signal: &Signal| signal.width == bytes && !signal.is_negated();
        let strobes =
            self.find(true, STROBES, is_strobes).or_else(|| self.find(true, &["w"], is_strobes));
        let read_address = self.find(true, ADDRESS, |signal| signal.says(&["r"]));

        let mut fields =
            vec![Wire::new("addr", self.address.clone()), Wire::new("wdata", write_data)];
        fields.extend(strobes.map(|signal| Wire::new("strb", signal)));
        let mut parts = match (self.handshake(true, "r"), read_address) {
            (link, Some(address)) => {
                let writes = link.or_else(|| Some(self.unopposed(Some(write?), Some("w"))))?;
                let mut reads = self.handshake(true, "w").unwrap_or_else(|| {
                    let enable = self.find(true, &["r"], is_bit);
                    self.unopposed(enable, Some("r"))
                });
                reads.fields.push(Wire::new("addr", address));
                vec![(Part::Request, writes), (Part::ReadRequest, reads)]
            }
            (link, None) => {
                fields.extend(write.map(|signal| Wire::new("write", signal)));
                // Nothing would tell a read from a write.
                fields.get(2)?;
                let link = link.unwrap_or_else(|| {
                    let enable = self.find(true, ENABLE, |s| is_bit(s) && !s.says(&["r"]));
                    self.unopposed(enable, None)
                });
                vec![(Part::Request, link)]
            }
        };
        parts[0].1.fields = fields;
        let response = self.handshake(false, "w").or_else(|| {
            let lines = vec![Wire::new("valid", self.find(false, &["ack"], is_bit)?)];
            let stem = [&self.stem[..], &["response".to_owned()]].concat();
            Some(Link::new(Protocol::Bare("valid_only"), !self.address.is_input, stem, lines))
        });
        parts.extend(response.map(|link| (Part::Response, link)));
        parts.last_mut()?.1.fields.push(Wire::new("rdata", read_data));
        let marked =
            parts.into_iter().map(|(part, link)| Link { part: Some((number, part)), ..link });
        self.links.extend(marked);
        Some(())
    }
}
