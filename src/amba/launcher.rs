//! Plays the vectors of the AXI layout onto a port.

use smallvec::smallvec;

use super::{Burst, BurstKind, Bus, Operation, Port, Request};
use crate::base::{Error, Result, bits};
use crate::stimulus::{AxiOperation, AxiWidths, Layout, Vector, VectorField, beat_data};
use crate::vip::{ChannelId, Cx, Lanes, Launcher, Side};

/// Makes each vector one transaction of a manager; see [`Env::play`](crate::vip::Env::play).
pub(crate) struct PortLauncher {
    port: Port,
    layout: Layout,
    data: VectorField,
    strobes: VectorField,
}

impl PortLauncher {
    /// The AXI layout with the widths of `port`.
    pub fn layout(port: &Port) -> Result<Layout> {
        let shape = port.shape();
        Layout::axi(AxiWidths {
            address_width: shape.last_address().count_ones(),
            data_width: 8 * shape.bus_bytes as u32,
            id_width: shape.id_bits(),
        })
    }

    /// Takes vectors in `layout`, which must be the AXI one with the port's data width. A vector
    /// that the port cannot carry ends the run as bad input.
    pub fn new(port: Port, layout: &Layout) -> Result<Self> {
        let (name, bits) = (port.name(), 8 * port.shape().bus_bytes);
        if port.side() != Side::Source {
            return Err(Error::input(format!("the bench is not the manager of `{name}`")));
        }
        if layout.axi_widths().is_none_or(|widths| u64::from(widths.data_width) != bits) {
            return Err(Error::input(format!(
                "`{name}` plays only the AXI layout with {bits} data bits"
            ))
            .help(format!("make the stimulus with `axi = {{ data_width = {bits} }}`")));
        }
        let field = |name| layout.position(name).map(|position| layout.fields()[position].clone());
        Ok(Self { data: field("data")?, strobes: field("strobes")?, layout: layout.clone(), port })
    }

    fn operation(&self, vector: &Vector) -> Operation {
        let AxiOperation { write, id, address, size, length, burst } =
            AxiOperation::of(&self.layout, vector);
        let kind = BurstKind::from_bits(burst);
        let burst = Burst { address, beats: length as u16 + 1, size: size as u8, kind };
        let request = Request {
            write,
            id: u32::try_from(id).unwrap_or(u32::MAX),
            burst,
            ..Request::default()
        };
        if !write {
            return Operation { request, ..Operation::default() };
        }
        let (first, strobes) = (vector.bits(&self.data), vector.bits(&self.strobes));
        let mask = bits::mask(self.data.width);
        let beat = |beat| first.words().iter().map(move |&word| beat_data(word, beat) & mask);
        let strobes =
            strobes.words().iter().rfold(0, |lanes, &word| lanes << 64 | Lanes::from(word));
        Operation {
            request,
            data: (0..=length).flat_map(beat).collect(),
            strobes: smallvec![strobes],
        }
    }

    /// The channel that carries the address of a read, or of a write.
    fn channel(&self, write: bool) -> ChannelId {
        let channels = self.port.request_channels();
        channels[if write { channels.len() - 1 } else { 0 }]
    }
}

impl Launcher for PortLauncher {
    fn channels(&self) -> Vec<ChannelId> {
        self.port.request_channels().to_vec()
    }

    fn launch(&mut self, cx: &mut Cx, vector: &Vector) -> ChannelId {
        let operation = self.operation(vector);
        let channel = self.channel(operation.request.write);
        self.port.post(operation).unwrap_or_else(|error| cx.abort(error));
        self.port.feed(cx);
        channel
    }

    fn is_held(&self, cx: &Cx) -> bool {
        // The setup cycle of APB is the protocol's, not the design's.
        let setup = u32::from(self.port.shape().bus == Bus::Apb);
        self.port.request_channels().iter().any(|&channel| cx[channel].waited() > setup)
    }

    fn backlog(&self, cx: &Cx) -> usize {
        let [reads, writes] = [false, true].map(|write| cx[self.channel(write)].queued());
        self.port.backlog() + reads.max(writes)
    }
}
