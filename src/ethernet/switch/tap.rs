//! Puts the frames of every port into the transaction log and a capture file.

use super::SwitchPorts;
use crate::ethernet::{CaptureWriter, describe};
use crate::vip::{Env, Run};

const FILE: &str = "traffic.pcapng";

pub(super) struct Tap {
    /// The ingress ports, then the egress ports.
    names: Vec<String>,
    fcs: bool,
    /// Whether to capture while no log is kept, too.
    pub always: bool,
    opened: bool,
    file: Option<CaptureWriter>,
}

impl Tap {
    pub fn new(env: &Env, ports: &SwitchPorts, fcs: bool) -> Self {
        let streams = ports.ingress.iter().chain(&ports.egress);
        let names = streams.map(|stream| env[stream.channel()].name().to_owned()).collect();
        Self { names, fcs, always: false, opened: false, file: None }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    #[inline]
    pub fn record(&mut self, run: &Run, interface: usize, frame: &[u8]) {
        if self.always || run.is_logging() {
            run.log(&self.names[interface], || describe(frame, self.fcs));
            self.capture(run, interface, frame).unwrap_or_else(|error| run.abort(error));
        }
    }

    fn capture(&mut self, run: &Run, interface: usize, frame: &[u8]) -> crate::base::Result<()> {
        if !std::mem::replace(&mut self.opened, true) {
            let create =
                |path: std::path::PathBuf| CaptureWriter::create(&path, &self.names, self.fcs);
            self.file = run.artifact(FILE).map(create).transpose()?;
        }
        self.file.iter_mut().try_for_each(|file| file.write(interface, run.now(), frame))
    }

    pub fn close(&mut self, run: &Run) {
        if let Some(Err(error)) = self.file.take().map(|mut file| file.flush()) {
            run.abort(error);
        }
    }
}
