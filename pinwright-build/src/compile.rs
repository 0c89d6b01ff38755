//! Compiles Verilator's C++ and links it with the cached runtime.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::cache::{self, Cache};
use crate::elaborate::{GENERATED, Session};
use crate::error::Result;
use crate::input_logic::InputLogic;
use crate::inputs::{Inputs, extension};
use crate::power_on::PowerOn;
use crate::rewrite::{Rewriter, without_branches};
use crate::toggles::{Toggles, only_while_armed};
use crate::tools::{self, Verilator};
use crate::{Variant, WaveFormat};

/// The C++ that goes into every model.
pub(crate) const EMBEDDED: &[(&str, &str)] = &[
    ("pinwright.h", include_str!("../cpp/pinwright.h")),
    ("pinwright_table.h", crate::TABLE_HEADER),
    ("pinwright_runtime.h", include_str!("../cpp/pinwright_runtime.h")),
    ("pinwright_runtime.cpp", include_str!("../cpp/pinwright_runtime.cpp")),
    ("pinwright_adapter.h", include_str!("../cpp/pinwright_adapter.h")),
    // A precompiled header suits one level of optimisation.
    ("prelude-O0.h", "#include \"pinwright_runtime.h\"\n"),
    ("prelude-O2.h", "#include \"pinwright_runtime.h\"\n"),
];

/// The flags for the runtime and for models, which are part of the runtime's key.
pub(crate) const FLAGS: &[&str] = &[
    "-fvisibility=hidden",
    "-fno-function-sections",
    "-fno-data-sections",
    "-fno-stack-protector",
    "-pipe",
];

/// What the top module's class gains.
const OWN_STATE: &str = "  public:
    bool __Vsettled = false;
    pinwright::Toggle __Vtoggles[PINWRIGHT_TOGGLES];
";

/// Less C++ than this compiles sooner, and runs faster, as one translation unit.
const SMALLEST_UNIT: usize = 256 << 10;
/// More than this takes the compiler too much memory.
const LARGEST_UNIT: usize = 4 << 20;

/// What the host will do with the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Linkage {
    /// Load it while running.
    Shared,
    /// Link it into a program.
    Object,
}

pub(crate) struct Compilation<'a> {
    pub cache: &'a Cache,
    pub runtime: &'a Path,
    pub verilator: &'a Verilator,
    pub compiler: cc::Tool,
    pub inputs: &'a Inputs,
    pub folder: &'a Path,
    pub variant: Variant,
    pub optimise: bool,
    pub linkage: Linkage,
}

enum Job {
    /// A source of the runtime, by its stem.
    Runtime(String),
    /// A translation unit of the model.
    Unit { stem: String, optimise: bool },
    /// One of the user's sources or libraries, by its index.
    Native(usize),
}

/// What is learnt by compiling.
pub(crate) struct Compiled {
    pub has_delays: bool,
    /// The files that the user's C and C++ included.
    pub headers: Vec<String>,
}

impl Compilation<'_> {
    pub fn run(&self, session: &Session, output: &Path) -> Result<Compiled> {
        for (name, text) in EMBEDDED {
            self.cache.ensure(&self.runtime.join(name), |path| cache::write(path, text))?;
        }
        cache::touch(self.runtime);
        let generated = self.folder.join(GENERATED);
        let makefile = cache::read(&generated.join("Vmodel_classes.mk"))?;
        let mut runtime = listed(&makefile, "VM_GLOBAL_");
        runtime.extend(["verilated_dpi", "pinwright_runtime"]);
        runtime.sort_unstable();
        runtime.dedup();
        // Merely naming `mailbox` makes this true. A finer test would change such designs' seeds,
        // because a model with delays is stepped, and so supervised, by half cycles.
        let has_delays = runtime.contains(&"verilated_timing");

        let mut jobs = self.write_units(session, &makefile, has_delays)?;
        jobs.extend(runtime.into_iter().map(|stem| Job::Runtime(stem.to_owned())));
        jobs.extend((0..self.inputs.native.len()).map(Job::Native));
        // C sources expect the header that Verilator would name after the top module.
        let dpi_header = generated.join(format!("V{}__Dpi.h", session.elaborated.top));
        if !self.inputs.native.is_empty() && !dpi_header.exists() {
            cache::write(&dpi_header, "#include \"Vmodel__Dpi.h\"\n")?;
        }
        self.link(&in_parallel(&jobs, |job| self.compile(job))?, output)?;

        let rules =
            (0..self.inputs.native.len()).map(|index| self.folder.join(format!("native{index}.d")));
        let rules = rules.filter_map(|path| cache::read(&path).ok());
        Ok(Compiled { has_delays, headers: rules.flat_map(|rule| prerequisites(&rule)).collect() })
    }

    /// Edits the generated files, and gathers them into translation units.
    fn write_units(&self, session: &Session, makefile: &str, has_delays: bool) -> Result<Vec<Job>> {
        let generated = self.folder.join(GENERATED);
        let code =
            cache::entries(&generated).filter(|path| matches!(&*extension(path), "cpp" | "h"));
        let mut files: Vec<_> =
            code.map(|path| Ok((cache::read(&path)?, path))).collect::<Result<_>>()?;
        let headers =
            files.iter().filter(|(_, path)| extension(path) == "h").map(|(text, _)| &**text);
        let power_on = PowerOn::new(headers, &session.two_state_outputs);
        let rewriter =
            Rewriter::new(self.verilator.version, files.iter().map(|(text, _)| &**text), power_on);
        let mut stems = listed(makefile, "VM_CLASSES_");
        stems.extend(listed(makefile, "VM_SUPPORT_"));
        let (mut hot, mut cold, mut toggles) = (Vec::new(), Vec::new(), Toggles::default());
        for (text, path) in &mut files {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            *text = match stem.starts_with("Vmodel___024root") {
                true if extension(path) == "h" => {
                    rewriter.rewrite(text).replacen("  public:\n", OWN_STATE, 1)
                }
                true if self.variant.code_coverage => {
                    without_branches(&rewriter.rewrite(&toggles.rewrite(text)))
                }
                false if self.variant.code_coverage => rewriter.rewrite(&only_while_armed(text)),
                _ => rewriter.rewrite(text),
            };
            cache::write(path, &*text)?;
            if extension(path) == "cpp" && stems.contains(&&*stem) {
                let runs_once = stem.ends_with("__Slow") && !text.contains("pinwright::power_on");
                let size = text.lines().map(|line| line.trim_start().len()).sum::<usize>();
                if runs_once { &mut cold } else { &mut hot }.push((size, stem.into_owned()));
            }
        }
        if cold.iter().map(|(size, _)| size).sum::<usize>() < SMALLEST_UNIT / 4 {
            hot.append(&mut cold);
        }

        let mut jobs = Vec::new();
        let hot = split(hot).into_iter().map(|unit| (unit, self.optimise));
        for (unit, optimise) in hot.chain(split(cold).into_iter().map(|unit| (unit, false))) {
            let mut text = format!("#define PINWRIGHT_TOGGLES {}\n", toggles.count.max(1));
            text.extend(unit.iter().map(|stem| format!("#include \"{stem}.cpp\"\n")));
            if unit.iter().any(|stem| stem == "Vmodel") {
                text +=
                    &self.adapter(session, files.iter().map(|(text, _)| &**text), has_delays)?;
            }
            let stem = format!("unit{}", jobs.len());
            cache::write(&generated.join(format!("{stem}.cpp")), text)?;
            jobs.push(Job::Unit { stem, optimise });
        }
        Ok(jobs)
    }

    fn adapter<'a>(
        &self,
        session: &Session,
        mut files: impl Iterator<Item = &'a str> + Clone,
        has_delays: bool,
    ) -> Result<String> {
        let logic = InputLogic::new(files.clone());
        // The user's C may write to signals inside the design, and each run of a delayed `assign`
        // schedules a further change.
        let is_restless = !self.inputs.native.is_empty() || has_delays;
        let mut clock_toggles = "\n#define PINWRIGHT_CLOCK_TOGGLES".to_owned();
        let header = cache::read(&self.folder.join(GENERATED).join("Vmodel.h"))?;
        let mut text = "#define PINWRIGHT_SIGNALS".to_owned();
        for (slot, (member, bytes)) in session.members.iter().enumerate() {
            // Verilator renames a port that is a C++ keyword.
            let renamed = [',', ';', ')']
                .iter()
                .any(|end| header.contains(&format!("&__SYM__{member}{end}")));
            let member = format!("{}{member}", if renamed { "__SYM__" } else { "" });
            // Only a byte is taken for a clock.
            let feeds = logic.reads(&member) || is_restless || *bytes > 1;
            let _ = write!(text, " \\\n  PINWRIGHT_SIGNAL({slot}, {member}, {bytes}, {feeds})");
            for statement in logic.toggles_of(&member).filter(|_| !feeds) {
                let _ = write!(clock_toggles, " \\\n{statement}");
            }
        }
        text += &clock_toggles;
        for (feature, used) in [
            ("FST", self.variant.waves == Some(WaveFormat::Fst)),
            ("VCD", self.variant.waves == Some(WaveFormat::Vcd)),
            ("COVERAGE", self.variant.code_coverage),
            ("DELAYS", has_delays),
            // Their points are made while the model runs, so they cannot be named later.
            ("COVERGROUPS", files.any(|file| file.contains("VlCoverpoint"))),
        ] {
            text.extend(used.then(|| format!("\n#define PINWRIGHT_{feature}")));
        }
        Ok(text + "\n#include \"pinwright_adapter.h\"\n")
    }

    fn command(&self, level: &str, language: &str) -> Command {
        let mut command = self.compiler.to_command();
        command.current_dir(self.folder).arg(level).args(FLAGS).args(["-x", language]);
        if language != "c" {
            command.args(match self.compiler.is_like_clang() {
                true => &["-std=gnu++20"][..],
                // A unique symbol would be shared between the models in a process.
                false => &["-std=gnu++17", "-fcoroutines", "-fno-gnu-unique"],
            });
        }
        for folder in
            [self.runtime, &self.verilator.include, &self.verilator.include.join("vltstd")]
        {
            command.arg("-I").arg(folder);
        }
        command
    }

    /// Returns the object file.
    fn compile(&self, job: &Job) -> Result<PathBuf> {
        let run = |command: &mut Command, source: &Path, output: &Path| {
            tools::run(command.arg("-c").arg(source).arg("-o").arg(output), "the C++ compiler")
                .map(drop)
        };
        match job {
            Job::Runtime(stem) => {
                let home = if stem.starts_with("pinwright") {
                    self.runtime
                } else {
                    &self.verilator.include
                };
                // This one source has parts that only a build with coverage can link.
                let counts = self.variant.code_coverage && stem == "verilated_covergroup";
                let source = home.join(format!("{stem}.cpp"));
                let object =
                    self.runtime.join(format!("{stem}{}.o", if counts { "-c" } else { "" }));
                // Of the runtime, only the wave writers are busy in every cycle.
                let mut command =
                    self.command(if stem.ends_with("_c") { "-O2" } else { "-O1" }, "c++");
                command.args(["-include", "pinwright_runtime.h"]);
                command.args(counts.then_some("-DVM_COVERAGE=1"));
                self.cache.ensure(&object, |made| run(&mut command, &source, made))?;
                Ok(object)
            }
            Job::Unit { stem, optimise } => {
                // `-O3` is no faster on small models, and slower on large ones.
                let level = if *optimise { "-O2" } else { "-O0" };
                let prelude = self.runtime.join(format!("prelude{level}.h"));
                self.cache.ensure(&prelude.with_extension("h.gch"), |made| {
                    run(&mut self.command(level, "c++-header"), &prelude, made)
                })?;
                let object = self.folder.join(format!("{stem}.o"));
                let source = Path::new(GENERATED).join(format!("{stem}.cpp"));
                run(self.command(level, "c++").arg("-include").arg(prelude), &source, &object)?;
                Ok(object)
            }
            Job::Native(index) => {
                let name = &self.inputs.native[*index];
                let source = Path::new(name);
                let language = match extension(source).as_str() {
                    "so" => {
                        return Ok(
                            std::fs::canonicalize(self.folder.join(name)).unwrap_or(name.into())
                        );
                    }
                    "o" | "a" => return Ok(source.to_owned()),
                    "c" if !is_cpp(&cache::read(&self.folder.join(name))?) => "c",
                    _ => "c++",
                };
                let mut command = self.command("-O2", language);
                command.args(["-MMD", "-DVL_TIME_CONTEXT", "-I", GENERATED]);
                command.args(self.inputs.search.iter().map(|folder| format!("-iquote{folder}")));
                let object = PathBuf::from(format!("native{index}.o"));
                run(command.args(&self.inputs.c_flags), source, &object)?;
                Ok(object)
            }
        }
    }

    fn link(&self, objects: &[PathBuf], output: &Path) -> Result<()> {
        let mut command = self.compiler.to_command();
        command.current_dir(self.folder).arg("-o").arg(output);
        match self.linkage {
            Linkage::Shared => {
                command.args(objects).args(["-shared", "-pthread", "-Wl,-Bsymbolic,-z,defs"]);
                command.args(which::which("ld.gold").is_ok().then_some("-fuse-ld=gold"));
                command.args(&self.inputs.link_flags);
                if self.variant.waves == Some(WaveFormat::Fst) {
                    command.arg("-lz").args(self.verilator.needs_lz4().then_some("-llz4"));
                }
            }
            // With no section groups left, each model's runtime can be made private to it.
            Linkage::Object => {
                command.args(objects.iter().filter(|object| extension(object) != "so"));
                command.args(["-r", "-nostdlib", "-Wl,--force-group-allocation"]);
            }
        }
        tools::run(&mut command, "the linker").map(drop).map_err(|error| {
            match error.to_string().contains("undefined") {
                true => error
                    .with_help("add the C or C++ file that defines each DPI import to the sources"),
                false => error,
            }
        })
    }
}

/// Verilator's makefiles compile `.c` files as C++, and some files rely on it.
fn is_cpp(text: &str) -> bool {
    text.contains("extern \"C\"") && !text.contains("__cplusplus")
}

/// The words of each variable in Verilator's makefile whose name has this start.
fn listed<'a>(makefile: &'a str, start: &str) -> Vec<&'a str> {
    let mut wanted = false;
    let item = |line: &'a str| {
        if !line.starts_with([' ', '\t']) {
            wanted = line.starts_with(start);
            return None;
        }
        line.split_whitespace().next().filter(|_| wanted)
    };
    makefile.lines().filter_map(item).collect()
}

/// The files that a make rule depends on.
pub(crate) fn prerequisites(rule: &str) -> Vec<String> {
    let files = rule.split_once(": ").map_or("", |(_, files)| files);
    crate::filelist::words(files.as_bytes()).into_iter().map(|(file, _)| file).collect()
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Deals files, given with their sizes, into units of about one size.
fn split(mut files: Vec<(usize, String)>) -> Vec<Vec<String>> {
    let total: usize = files.iter().map(|(size, _)| size).sum();
    let count =
        (total / SMALLEST_UNIT).clamp(1, cores()).max(total / LARGEST_UNIT).min(files.len());
    let mut units = vec![(0, Vec::new()); count];
    files.sort_by(|a, b| b.cmp(a));
    for (size, stem) in files {
        if let Some(unit) = units.iter_mut().min_by_key(|(filled, _)| *filled) {
            unit.0 += size;
            unit.1.push(stem);
        }
    }
    units.into_iter().map(|(_, stems)| stems).collect()
}

/// Does the jobs on all cores, and returns their results in order.
fn in_parallel<T: Send>(jobs: &[Job], work: impl Fn(&Job) -> Result<T> + Sync) -> Result<Vec<T>> {
    let mut results: Vec<_> = jobs.iter().map(|_| None).collect();
    let queue = Mutex::new(jobs.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..cores().min(jobs.len()) {
            scope.spawn(|| {
                while let Some((job, result)) = next() {
                    *result = Some(work(job));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
