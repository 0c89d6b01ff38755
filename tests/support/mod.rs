//! What the tests share: running the command, planting faults and finding third-party RTL.

// Each test file uses a different part.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pinwright::base::Time;
use pinwright::sim::{Design, Library, Model, Stop, Variant};
use pinwright_build::Builder;
use serde_json::Value;
use tempfile::TempDir;

/// A path in the repository.
pub fn repo(path: impl AsRef<Path>) -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("Cargo.lock").exists()).unwrap().join(path)
}

/// The build cache that all tests share.
pub fn cache() -> PathBuf {
    env::var_os("PINWRIGHT_CACHE")
        .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), PathBuf::from)
}

/// Builds unoptimised models in the shared cache.
pub fn builder() -> Builder {
    Builder::new(cache()).unwrap().optimise(false)
}

/// Builds a design, unoptimised, and loads it.
pub fn library(design: &Design) -> Library {
    library_as(design, Variant::default())
}

/// The same, with waves or coverage.
pub fn library_as(design: &Design, variant: Variant) -> Library {
    Library::load(builder().build(design, variant).unwrap_or_else(|error| panic!("{error}")))
        .unwrap()
}

/// Drives a pin of a bare model.
pub fn set(model: &Model, pin: &str, value: u64) {
    model.pin(pin).unwrap().set(value).unwrap();
}

/// Reads one.
pub fn get(model: &Model, pin: &str) -> u64 {
    model.pin(pin).unwrap().get()
}

/// Runs one 10 ns cycle of its `clk`, low then high.
pub fn cycle(model: &mut Model, number: u64) -> Result<(), Stop> {
    for level in [0, 1] {
        set(model, "clk", level);
        let time = Time::ns(10 * number + 5 * level);
        model.eval(time)?;
        model.dump(time);
    }
    Ok(())
}

/// The folder of a Python package that holds RTL, by its import name.
pub fn third_party(package: &str) -> PathBuf {
    let root =
        env::var_os("PINWRIGHT_THIRD_PARTY").map_or_else(|| repo("third_party"), PathBuf::from);
    let folder = root.join(package.replace('-', "_"));
    assert!(folder.is_dir(), "{} is missing: run `scripts/setup test`", folder.display());
    folder
}

/// A program that `scripts/setup test` installs from PyPI, such as `peakrdl`.
pub fn python_tool(name: &str) -> Command {
    Command::new(third_party("python").join("bin").join(name))
}

/// A temporary folder to run the command in. Models are built unoptimised.
pub struct Project {
    folder: TempDir,
    optimise: bool,
}

impl Project {
    /// An empty one.
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), optimise: false }
    }

    /// One that holds a copy of what is in a folder of the repository.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new();
        copy_folder(&repo(folder), project.root());
        project
    }

    /// One that holds a copy of `rtl/`, with `tests/faults/<design>/<fault>.patch` applied.
    pub fn with_fault(design: &str, fault: &str) -> Self {
        let project = Self::new();
        copy_folder(&repo("rtl"), &project.path("rtl"));
        project.patch(&format!("{design}/{fault}"));
        project
    }

    /// Builds its models optimised, for long runs.
    pub fn optimised(self) -> Self {
        Self { optimise: true, ..self }
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// A path in it.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Reads a file.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Replaces the first `old` in a file, which must hold one.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "no `{old}` in {name}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// Applies `tests/faults/<name>.patch`, a unified diff. Each file that it names is the one
    /// here whose path ends most like that name, so the diff may be made from any folder.
    pub fn patch(&self, name: &str) {
        let patch = repo(format!("tests/faults/{name}.patch"));
        let text =
            fs::read_to_string(&patch).unwrap_or_else(|e| panic!("{}: {e}", patch.display()));
        let named = text.lines().find_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
        let parts: Vec<_> = Path::new(named.expect("a unified diff")).iter().collect();
        let files = files_in(self.root());
        let (strip, file) = (0..parts.len())
            .find_map(|strip| {
                let tail: PathBuf = parts[strip..].iter().collect();
                Some((strip, files.iter().find(|file| file.ends_with(&tail))?))
            })
            .unwrap_or_else(|| panic!("{name} changes a file that is not here"));
        let output = Command::new("patch")
            .args(["--force", "--no-backup-if-mismatch", &format!("-p{strip}"), "-i"])
            .arg(&patch)
            .current_dir(file.ancestors().nth(parts.len() - strip).unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stdout));
    }

    /// The copy of a bundled design's bench file, in a project made by [`Project::with_fault`].
    pub fn bench_file(&self, design: &str) -> String {
        let files = files_in(&self.path("rtl"));
        let file = files.iter().find(|file| file.ends_with(format!("{design}.toml")));
        file.unwrap_or_else(|| panic!("no bench file for {design}")).display().to_string()
    }

    /// The `pinwright` command, set to run here.
    pub fn command(&self) -> Command {
        // The crate in tests/rust has the command under another name.
        let program = option_env!("CARGO_BIN_EXE_pinwright").or(option_env!("CARGO_BIN_EXE_plain"));
        self.command_of(program.unwrap())
    }

    /// Any program that builds designs, set to run here.
    pub fn command_of(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env("PINWRIGHT_CACHE", cache());
        command.env("PINWRIGHT_OPT", if self.optimise { "3" } else { "0" });
        command
    }

    /// Runs `pinwright` here.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        Outcome::of(self.command().args(arguments))
    }
}

/// Runs `pinwright` in a new temporary folder, which lasts as long as the outcome.
pub fn pinwright(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
    let project = Project::new();
    project.run(arguments).keeping(project)
}

/// Runs `pinwright run <bench file> --json <arguments>` on a bundled design with a planted fault.
pub fn run_fault(design: &str, fault: &str, arguments: &[&str]) -> Outcome {
    let project = Project::with_fault(design, fault);
    let bench = project.bench_file(design);
    project.run(["run", &bench, "--json"].iter().chain(arguments)).keeping(project)
}

/// The names of a design's planted faults.
pub fn faults(design: &str) -> Vec<String> {
    let patches = files_in(&repo("tests/faults").join(design));
    patches.iter().map(|patch| patch.file_stem().unwrap().to_string_lossy().into_owned()).collect()
}

/// How a command ended.
pub struct Outcome {
    /// The exit code; -1 after a signal.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    project: Option<Project>,
}

impl Outcome {
    /// Runs any command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.code().unwrap_or(-1);
        Self { code, stdout: text(&output.stdout), stderr: text(&output.stderr), project: None }
    }

    fn keeping(self, project: Project) -> Self {
        Self { project: Some(project), ..self }
    }

    /// Where [`pinwright`] or [`run_fault`] ran, for the next command.
    pub fn project(&self) -> &Project {
        self.project.as_ref().expect("the caller has the project")
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either output holds some text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        assert!(
            stdout.contains(text) || stderr.contains(text),
            "no `{text}` in:\n{stdout}\n{stderr}"
        );
        self
    }

    /// Standard output, as `--json` has it.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error}:\n{}\n{}", self.stdout, self.stderr),
        }
    }

    /// Asserts a pass, and returns the JSON.
    #[track_caller]
    pub fn passes(&self) -> Value {
        let json = self.exits(0).json();
        assert_eq!(json["status"], "pass");
        json
    }

    /// Asserts that the design failed a check, and returns the first failure.
    #[track_caller]
    pub fn fails(&self) -> Value {
        let json = self.exits(1).json();
        assert_eq!(json["status"], "fail");
        json["failures"][0].clone()
    }

    /// The same, and asserts that the name of the broken rule holds some text.
    #[track_caller]
    pub fn fails_rule(&self, rule: &str) -> Value {
        let failure = self.fails();
        assert!(failure["rule"].as_str().unwrap().contains(rule), "expected {rule}: {failure:#}");
        failure
    }
}

/// Every file below a folder, in order.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// Copies what is in one folder into another.
pub fn copy_folder(from: &Path, to: &Path) {
    for file in files_in(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(&file, &copy).unwrap();
    }
}

/// The picoseconds and values at which a signal changes, read by wellen. The signal is the first
/// whose full name ends with `name`.
pub fn wave_changes(file: &Path, name: &str) -> Vec<(u64, u128)> {
    let mut waves = wellen::simple::read(file).unwrap();
    let hierarchy = waves.hierarchy();
    let variables: Vec<_> = hierarchy.all_vars().map(|variable| &hierarchy[variable]).collect();
    let variable = variables
        .iter()
        .find(|variable| variable.full_name(hierarchy).ends_with(&format!(".{name}")));
    let signal = variable.unwrap_or_else(|| panic!("no signal {name}")).signal_ref();
    waves.load_signals(&[signal]);
    let changes = waves.get_signal(signal).unwrap().iter_changes();
    let number = |bits: String| u128::from_str_radix(&bits, 2).unwrap();
    changes
        .map(|(at, value)| (waves.time_table()[at as usize], number(value.to_string())))
        .collect()
}
