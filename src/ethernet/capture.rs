//! Capture files: pcapng out, pcap or pcapng in.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::PcapReader;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::{
    InterfaceDescriptionBlock, InterfaceDescriptionOption as Opt, InterfaceTsResolution,
};
use pcap_file::pcapng::{Block, PcapNgReader, PcapNgWriter};

use super::frame::{FCS_BYTES, has_good_fcs};
use crate::base::{Error, Result, Time};

/// Writes frames to a pcapng file as they pass, stamped with simulated time to the nanosecond.
pub struct CaptureWriter {
    path: PathBuf,
    file: PcapNgWriter<BufWriter<File>>,
}

impl CaptureWriter {
    /// Starts a file with one capture interface for each name. `with_fcs` says whether the frames
    /// end in their FCS.
    pub fn create(
        path: &Path,
        interfaces: impl IntoIterator<Item = impl Into<String>>,
        with_fcs: bool,
    ) -> Result<Self> {
        let create = || -> anyhow::Result<_> {
            path.parent().map(fs::create_dir_all).transpose()?;
            let mut file = PcapNgWriter::new(BufWriter::new(File::create(path)?))?;
            for name in interfaces {
                let options = vec![
                    Opt::IfName(name.into().into()),
                    Opt::IfTsResol(InterfaceTsResolution::NANO),
                    Opt::IfFcsLen(if with_fcs { FCS_BYTES as u8 } else { 0 }),
                ];
                let linktype = DataLink::ETHERNET;
                file.write_pcapng_block(InterfaceDescriptionBlock {
                    linktype,
                    snaplen: 0,
                    options,
                })?;
            }
            Ok(file)
        };
        let file = create().map_err(|cause| Error::writing(path, format!("{cause:#}")))?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// Adds a frame that passed the interface at this position.
    pub fn write(&mut self, interface: usize, time: Time, frame: &[u8]) -> Result<()> {
        let packet = EnhancedPacketBlock {
            interface_id: interface as u32,
            timestamp: Duration::from_nanos(time.as_ps() / 1000),
            original_len: frame.len() as u32,
            data: frame.into(),
            options: Vec::new(),
        };
        self.file.write_pcapng_block(packet).map(drop).map_err(|e| Error::writing(&self.path, e))
    }

    /// Writes out what is buffered. Dropping the writer does too, but cannot report a failure.
    pub fn flush(&mut self) -> Result<()> {
        self.file.get_mut().flush().map_err(|cause| Error::writing(&self.path, cause))
    }
}

/// A frame read from a capture file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CapturedFrame {
    /// The name of the interface that it was captured on; empty if the file gives none.
    pub interface: String,
    /// The frame, from its destination address on.
    pub bytes: Vec<u8>,
    /// Whether it ends in an FCS, good or bad: the file says so, or it ends in a good one.
    pub has_fcs: bool,
}

/// Reads the Ethernet frames of a pcap or pcapng file, one at a time.
pub struct CaptureReader {
    path: PathBuf,
    file: Format,
    packets: u64,
    frame: CapturedFrame,
}

enum Format {
    Pcap(PcapReader<BufReader<File>>),
    PcapNg(PcapNgReader<BufReader<File>>),
}

impl CaptureReader {
    /// Opens a file of either format.
    pub fn open(path: &Path) -> Result<Self> {
        const PCAPNG_MAGIC: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];
        let unreadable = |cause| Error::reading(path, cause);
        let mut bytes = BufReader::new(File::open(path).map_err(unreadable)?);
        let file = if bytes.fill_buf().map_err(unreadable)?.starts_with(&PCAPNG_MAGIC) {
            PcapNgReader::new(bytes).ok().map(Format::PcapNg)
        } else {
            PcapReader::new(bytes).ok().map(Format::Pcap)
        };
        let file = file.ok_or_else(|| {
            Error::reading(path, "it does not start as a pcap or pcapng file does")
                .help("`editcap -F pcapng IN OUT` converts other formats and compressed files")
        })?;
        Ok(Self { path: path.to_owned(), file, packets: 0, frame: CapturedFrame::default() })
    }

    /// The next frame, or `None` at the end of the file.
    pub fn next_frame(&mut self) -> Result<Option<&CapturedFrame>> {
        self.packets += 1;
        match self.read() {
            Ok(found) => Ok(found.then_some(&self.frame)),
            Err(cause) => {
                Err(Error::reading(&self.path, format!("packet {}: {cause:#}", self.packets)))
            }
        }
    }

    fn read(&mut self) -> anyhow::Result<bool> {
        const DAMAGED: &str = "the file is damaged or cut off";
        use anyhow::Context;
        match &mut self.file {
            Format::Pcap(file) => {
                // The top bits of the link type give the FCS length, if bit 26 is set.
                let link = u32::from(file.header().datalink);
                let with_fcs = link >> 26 & 1 == 1 && link >> 28 != 0;
                let Some(packet) = file.next_raw_packet().transpose().context(DAMAGED)? else {
                    return Ok(false);
                };
                self.frame.set((link & 0xffff).into(), with_fcs, packet.orig_len, &packet.data)?;
                Ok(true)
            }
            Format::PcapNg(file) => {
                while let Some((block, state)) = file.next_block().transpose().context(DAMAGED)? {
                    let (interface, length, data) = match &block {
                        Block::EnhancedPacket(p) => (p.interface_id, p.original_len, &p.data),
                        Block::Packet(p) => (p.interface_id.into(), p.original_len, &p.data),
                        Block::SimplePacket(p) => (0, p.original_len, &p.data),
                        _ => continue,
                    };
                    let interface = state.interfaces().get(interface as usize).context(DAMAGED)?;
                    let mut with_fcs = false;
                    self.frame.interface.clear();
                    for option in &interface.options {
                        match option {
                            Opt::IfName(name) => self.frame.interface.push_str(name),
                            Opt::IfFcsLen(length) => with_fcs = *length != 0,
                            _ => {}
                        }
                    }
                    self.frame.set(interface.linktype, with_fcs, length, data)?;
                    return Ok(true);
                }
                Ok(false)
            }
        }
    }
}

impl CapturedFrame {
    fn set(&mut self, link: DataLink, fcs: bool, length: u32, data: &[u8]) -> anyhow::Result<()> {
        anyhow::ensure!(link == DataLink::ETHERNET, "its link type is {link:?}, not Ethernet");
        anyhow::ensure!(length > 0, "it is empty");
        let Some(whole) = data.get(..length as usize) else {
            let kept = data.len();
            anyhow::bail!("only {kept} of its {length} bytes were kept; capture with `-s 0`");
        };
        whole.clone_into(&mut self.bytes);
        self.has_fcs = fcs || has_good_fcs(whole);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(path: &Path) -> Result<Vec<CapturedFrame>> {
        let mut reader = CaptureReader::open(path)?;
        std::iter::from_fn(|| reader.next_frame().map(Option::<&_>::cloned).transpose()).collect()
    }

    fn pcap(link: u32, original_length: u32, data: &[u8]) -> Vec<u8> {
        let words = [0xa1b2_c3d4, 0x4_0002, 0, 0, 65535, link, 0, 0, data.len() as u32];
        let words = words.into_iter().chain([original_length]).flat_map(u32::to_le_bytes);
        words.chain(data.iter().copied()).collect()
    }

    #[test]
    fn written_frames_read_back_and_a_cut_file_is_never_read_as_other_frames() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/traffic.pcapng");
        let mut writer = CaptureWriter::create(&path, ["rx0", "tx0"], true).unwrap();
        writer.write(1, Time::ns(5), &[1; 61]).unwrap();
        writer.write(0, Time::ns(9), &[2; 64]).unwrap();
        writer.flush().unwrap();
        let frame = |interface: &str, bytes| CapturedFrame {
            interface: interface.to_owned(),
            bytes,
            has_fcs: true,
        };
        let frames = [frame("tx0", vec![1; 61]), frame("rx0", vec![2; 64])];
        assert_eq!(read_all(&path).unwrap(), frames);

        let whole = fs::read(&path).unwrap();
        for length in 0..whole.len() {
            fs::write(&path, &whole[..length]).unwrap();
            assert!(read_all(&path).map_or(true, |read| frames[..1].starts_with(&read)));
        }
    }

    proptest::proptest! {
        #[test]
        fn no_damage_upsets_the_reader(
            is_pcapng: bool,
            edits in proptest::collection::vec(proptest::prelude::any::<(u8, u8)>(), 1..4),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let [good, damaged] = ["good", "damaged"].map(|name| folder.path().join(name));
            let mut writer = CaptureWriter::create(&good, ["rx0"], true).unwrap();
            writer.write(0, Time::ns(5), &[1; 20]).unwrap();
            writer.flush().unwrap();
            let mut bytes = if is_pcapng { fs::read(&good).unwrap() } else { pcap(1, 20, &[1; 20]) };
            let length = bytes.len();
            edits.into_iter().for_each(|(at, byte)| bytes[usize::from(at) % length] = byte);
            fs::write(&damaged, bytes).unwrap();
            match read_all(&damaged) {
                Ok(frames) => assert!(frames.iter().all(|frame| frame.bytes.len() < length)),
                Err(error) => assert_eq!(error.exit_code(), 2),
            }
        }
    }

    #[test]
    fn a_capture_that_cannot_be_sent_is_refused_with_the_cause() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |bytes: Vec<u8>| {
            fs::write(&file, bytes).unwrap();
            read_all(file.path())
        };
        assert!(!read(pcap(1, 42, &[7; 42])).unwrap()[0].has_fcs);
        assert!(read(pcap(0x2400_0001, 64, &[7; 64])).unwrap()[0].has_fcs);
        for (bytes, cause) in [
            (pcap(113, 42, &[7; 42]), "not Ethernet"),
            (pcap(1, 100, &[7; 42]), "packet 1: only 42 of its 100 bytes"),
            (pcap(1, 42, &[7; 42])[..60].to_vec(), "cut off"),
            (b"hello".to_vec(), "pcap or pcapng"),
        ] {
            let error = read(bytes).unwrap_err();
            assert!(error.message().contains(cause), "{error}");
        }
    }
}
