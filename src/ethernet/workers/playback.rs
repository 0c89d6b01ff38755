//! A capture file as stimulus.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::Error;
use crate::ethernet::{CaptureReader, FCS_BYTES, Header, Switch, append_fcs, pad};

/// Sends the frames of a pcap or pcapng file in their order, each once the switch has had time to
/// learn from the one before. A frame with no FCS is padded, and gets one if the switch wants it.
///
/// All enter `port`, if it is given. Otherwise a frame that was captured on an interface with the
/// name of an ingress enters there, one that was captured on an egress is left out, and for the
/// rest each new source address gets the next port in turn.
pub async fn play(switch: &Switch, path: &Path, port: Option<usize>) -> anyhow::Result<()> {
    let (mut reader, names) = (CaptureReader::open(path)?, switch.port_names());
    let (ports, fcs) = (switch.features().ports, switch.features().frames.fcs);
    let (mut homes, mut played) = (FxHashMap::default(), 0);
    while let Some(frame) = reader.next_frame()? {
        let named = names.iter().position(|name| *name == frame.interface);
        let port = port.or(named).unwrap_or_else(|| {
            let (source, next) =
                (Header::parse(&frame.bytes).map(|h| h.source), homes.len() % ports);
            *homes.entry(source).or_insert(next)
        });
        if port >= ports {
            continue;
        }
        let build = |bytes: &mut Vec<u8>| {
            bytes.extend_from_slice(&frame.bytes);
            if !frame.has_fcs {
                pad(bytes);
            }
            match (frame.has_fcs, fcs) {
                (false, true) => append_fcs(bytes),
                (true, false) => bytes.truncate(bytes.len().saturating_sub(FCS_BYTES).max(1)),
                _ => {}
            }
        };
        switch.port(port)?.send_with(build).await;
        switch.settle().await;
        played += 1;
    }
    if played == 0 {
        return Err(Error::reading(path, "it holds no frame to send").into());
    }
    Ok(())
}
