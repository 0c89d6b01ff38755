//! One running copy of a design.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use cxx::UniquePtr;
use pinwright_build::{Direction, Port};

use super::dpi::{CReference, Memories, SharedMemory};
use super::ffi::{self, Instance, table};
use super::{Library, Pin, Stop};
use crate::base::{Error, Result, Time, write_atomic};

type Eval =
    unsafe extern "C" fn(*mut table::pinwright_instance, u64, c_int) -> table::pinwright_status;

/// The C++ object, which lives until its model and all its pins are gone.
pub(super) struct Running {
    // Dropped before the memories that it points to.
    pub instance: UniquePtr<Instance>,
    memories: Rc<Memories>,
    /// Whether a pin was written, outside the drive step, since the last evaluation.
    pub written: Cell<bool>,
}

/// One running copy of a design.
pub struct Model {
    eval: Eval,
    handle: *mut table::pinwright_instance,
    has_delays: bool,
    running: Rc<Running>,
    library: Library,
}

impl Model {
    /// The plusarg that makes uninitialised state zero.
    pub(crate) const ZERO_STATE: &str = "+pinwright+zero";

    /// Makes a model whose inputs are zero and whose uninitialised state is random. That state
    /// follows from the seed and each variable's name. Nothing runs until [`Model::eval`].
    pub fn new(library: &Library, seed: u64, plusargs: &[String]) -> Result<Self> {
        let with_plus = |argument: &String| format!("+{}", argument.trim_start_matches('+'));
        let plusargs: Vec<_> = plusargs.iter().map(with_plus).collect();
        if let Some(argument) = plusargs.iter().find(|argument| argument.starts_with("+verilator+"))
        {
            return Err(Error::input(format!(
                "`{argument}` would change settings that Pinwright owns"
            )));
        }
        let memories = Rc::new(Memories::default());
        // SAFETY: the table is static, and `Running` keeps the memories for longer than the instance.
        let instance = unsafe { ffi::create(library.table(), seed, &plusargs, &memories) };
        let (Some(created), Some(eval)) = (instance.as_ref(), library.table().eval) else {
            return Err(Error::tool(format!("cannot construct a model of `{}`", library.top())));
        };
        let built = library.built();
        for input in built
            .ports
            .iter()
            .chain(&built.extra_pins)
            .filter(|port| port.direction == Direction::Input)
        {
            let storage = input.storage;
            // SAFETY: the adapter was compiled with a check that the member has room for this value.
            unsafe {
                created.signal(storage.slot).add(storage.offset).write_bytes(0, storage.bytes)
            };
        }
        let handle = created.handle();
        let running = Rc::new(Running { instance, memories, written: Cell::new(true) });
        Ok(Self { eval, handle, has_delays: built.has_delays, running, library: library.clone() })
    }

    /// The design that this is a copy of.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// The ports of the top module.
    pub fn ports(&self) -> &[Port] {
        self.library.ports()
    }

    /// Finds a port or a probe, or a part of one, with indices as the RTL declares them: `data`,
    /// `data[7:4]`, `lanes[2]`, `request.address`, `u_core.state`.
    pub fn pin(&self, name: &str) -> Result<Pin> {
        let port = self.library.port(name)?;
        // SAFETY: the port is one of this model's own.
        Ok(unsafe { Pin::new(self.running.clone(), &port) })
    }

    /// Moves to `time` and runs the design until it settles. It can be evaluated again after a
    /// stop, unless that was [`StopKind::NoSettle`](super::StopKind) or an error in the runtime.
    #[inline]
    pub fn eval(&mut self, time: Time) -> Result<(), Stop> {
        self.eval_edge(time, true)
    }

    /// As [`Model::eval`], when clocks have changed since the last evaluation and nothing has been
    /// driven. Unless those `feed_logic`, the logic behind the inputs is still up to date.
    #[inline(always)]
    pub(super) fn eval_edge(&mut self, time: Time, feed_logic: bool) -> Result<(), Stop> {
        let settled = !(self.running.written.take() | feed_logic);
        // SAFETY: `running` keeps the handle alive, and this is its table's function.
        let status = unsafe { (self.eval)(self.handle, time.as_ps(), settled.into()) };
        if status == table::PINWRIGHT_RUNNING { Ok(()) } else { self.take_stop() }
    }

    #[cold]
    fn take_stop(&mut self) -> Result<(), Stop> {
        Stop::new(self.running.instance.take_stop(), self.library.built()).map_or(Ok(()), Err)
    }

    /// While not armed, assertions, `$error`, `$fatal` and `$stop` count only in `initial`
    /// blocks, so that random state before reset trips none. A new model is armed.
    pub fn set_checks_armed(&mut self, armed: bool) {
        self.running.instance.arm(armed);
    }

    /// Whether the design can schedule events of its own, as `#` delays do.
    #[inline]
    pub fn has_delays(&self) -> bool {
        self.has_delays
    }

    /// When the design's next delay ends. It must be evaluated at exactly that time.
    #[inline]
    pub fn next_event(&self) -> Option<Time> {
        let next = self.has_delays.then(|| self.running.instance.next_event());
        next.filter(|&time| time != u64::MAX).map(Time::ps)
    }

    /// Runs the `final` blocks.
    pub fn finish(&mut self) -> Result<(), Stop> {
        self.running.instance.finish();
        self.take_stop()
    }

    /// What the RTL has printed since the last call: at least the newest 512 KiB of it.
    pub fn take_output(&mut self) -> String {
        self.library.built().restore_paths(&self.running.instance.take_output())
    }

    /// Starts a waveform file, at any time in the run. The library's variant must have waves.
    pub fn open_waves(&mut self, path: &Path) -> Result<()> {
        if self.library.built().variant.waves.is_none() {
            return Err(Error::input("this build of the design cannot write waves"));
        }
        // Verilator would not say why it cannot.
        File::create(path).map_err(|error| Error::writing(path, error))?;
        let opened = self.running.instance.open_waves(path.as_os_str().as_bytes());
        opened.then_some(()).ok_or_else(|| Error::writing(path, "Verilator cannot open it"))
    }

    /// Records every signal, if a waveform file is open. Only the first dump at a time counts.
    pub fn dump(&mut self, time: Time) {
        self.running.instance.dump(time.as_ps());
    }

    /// Completes the waveform file.
    pub fn close_waves(&mut self) {
        self.running.instance.close_waves();
    }

    /// Writes code coverage in Verilator's format. The library's variant must have it.
    pub fn write_coverage(&self, path: &Path) -> Result<()> {
        let text = self.code_coverage()?;
        write_atomic(path, |file| file.write_all(text.as_bytes()))
    }

    /// Code coverage, as the text of a file in Verilator's format, with a line for each instance.
    pub fn code_coverage(&self) -> Result<String> {
        if !self.library.built().variant.code_coverage {
            return Err(Error::input("this build of the design does not count code coverage"));
        }
        let failed = |error| Error::writing(&std::env::temp_dir(), error);
        let file = tempfile::NamedTempFile::new().map_err(failed)?;
        if !self.running.instance.write_coverage(file.path().as_os_str().as_bytes()) {
            return Err(Error::writing(file.path(), "Verilator cannot write coverage there"));
        }
        let text = fs::read(file.path()).map_err(failed)?;
        let text = String::from_utf8_lossy(&text);
        // The model numbers its points to keep instances apart.
        let mut parts = text.split("@pinwright");
        let first = parts.next().unwrap_or_default().to_owned();
        let text = parts.fold(first, |text, part| text + part.trim_start_matches(char::is_numeric));
        Ok(self.library.built().restore_paths(&text))
    }

    /// Each code coverage point of each instance: its index in [`Model::coverage_counts`], and its
    /// key as Verilator's format has it between the quotes. Points may share a counter, and a point
    /// that is listed twice counts the sum of both.
    pub fn coverage_points(&self) -> Result<Vec<(usize, String)>> {
        let mut marked = Self::new(&self.library, 1, &[])?;
        let marks: Vec<u32> = (1..).take(marked.coverage_counts().len()).collect();
        marked.set_coverage_counts(&marks)?;
        let point = |line: &str| {
            let (key, mark) = line.strip_prefix("C '")?.rsplit_once("' ")?;
            Some((mark.parse::<usize>().ok()?.checked_sub(1)?, key.to_owned()))
        };
        Ok(marked.code_coverage()?.lines().filter_map(point).collect())
    }

    /// The code coverage counters, without names, which is far quicker than their text. Their
    /// order is the same in all models of one library. A toggle counts only while checks are
    /// armed, and in inlined modules at most once in a run.
    pub fn coverage_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.running.instance.copy_counts(&mut [], false)];
        self.running.instance.copy_counts(&mut counts, false);
        counts
    }

    /// Replaces the counters, so that [`Model::code_coverage`] can name the sum of many runs.
    pub fn set_coverage_counts(&mut self, counts: &[u32]) -> Result<()> {
        let fits = self.running.instance.copy_counts(&mut counts.to_vec(), true) == counts.len();
        fits.then_some(())
            .ok_or_else(|| Error::input("the code coverage is of another build of the design"))
    }

    /// Lets the RTL and its C sources reach a memory by name.
    pub fn share_memory(&mut self, name: &str, memory: Rc<RefCell<dyn SharedMemory>>) {
        self.running.memories.0.borrow_mut().push((name.to_owned(), memory));
    }

    /// Finds a reference model among the design's C sources.
    pub fn c_reference(&self, name: &str) -> Result<CReference> {
        CReference::find(&self.running, name).ok_or_else(|| {
            Error::input(format!("the design's C sources have no reference model `{name}`"))
                .help(format!("add `PINWRIGHT_REFERENCE({name})` after the function"))
        })
    }
}

impl Drop for Model {
    /// Pins may keep the C++ object for longer, but not its waveform file open.
    fn drop(&mut self) {
        self.close_waves();
    }
}
