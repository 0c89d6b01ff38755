//! The build cache: what makes a rebuild, and what it survives.

mod support;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use pinwright::sim::{Design, Library, Model, Variant};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use support::{Outcome, Project, builder, cycle, files_in, get};

#[test]
fn e2e_each_file_that_a_build_reads_decides_whether_it_is_current() {
    let project = Project::new();
    project.write("top.f", "+incdir+near+far top.sv add.c");
    project.write(
        "top.sv",
        "`include \"n.svh\"\nmodule top(input clk, output int sum);
         import \"DPI-C\" function int add(int n); always @(posedge clk) sum <= add(`N); endmodule",
    );
    project.write("add.c", "#include \"k.h\"\nint add(int n) { return n + K; }");
    project.write("near/other.svh", "");
    project.write("far/n.svh", "`define N 1");
    project.write("k.h", "#define K 10");
    let build = |project: &Project| {
        let design = Design::new().base(project.root()).filelist("top.f");
        let built = builder().build(&design, Variant::default()).unwrap();
        let compiled = built.compiled;
        let mut model = Model::new(&Library::load(built).unwrap(), 1, &[]).unwrap();
        cycle(&mut model, 0).unwrap();
        (get(&model, "sum"), compiled)
    };
    assert_eq!(build(&project).0, 11);
    for (file, text, sum) in [
        ("far/n.svh", "`define N 2", 12),
        ("k.h", "#define K 20", 22),
        // A new file comes earlier in the search path.
        ("near/n.svh", "`define N 3", 23),
    ] {
        project.write(file, text);
        assert_eq!(build(&project).0, sum, "{file}");
    }
    let moved = Project::new();
    support::copy_folder(project.root(), moved.root());
    assert_eq!(build(&moved), (23, false));
}

#[test]
fn a_changed_library_or_c_flag_is_another_design() {
    let project = Project::new();
    project.write(
        "top.sv",
        "module top(input clk, output int value);
         import \"DPI-C\" function int k(); always @(posedge clk) value <= k(); endmodule",
    );
    let build = |flags: [&str; 2]| {
        let design = Design::new().base(project.root()).source("top.sv");
        let design = flags.into_iter().fold(design, Design::verilator_flag);
        let built = builder().build(&design, Variant::default()).unwrap();
        assert!(built.has_user_code);
        let hash = built.rtl_hash.clone();
        let mut model = Model::new(&Library::load(built).unwrap(), 1, &[]).unwrap();
        cycle(&mut model, 0).unwrap();
        (get(&model, "value"), hash)
    };
    project.write("k.c", "int k(void) { return K; }");
    for flags in [["-LDFLAGS", "-L . -lk"], ["-LDFLAGS", "libk.a"]] {
        let [one, two] = [1, 2].map(|k| {
            let script = format!("cc -c -fPIC -DK={k} k.c && ar rc libk.a k.o");
            let mut shell = Command::new("sh");
            Outcome::of(shell.args(["-c", &script]).current_dir(project.root())).exits(0);
            build(flags)
        });
        assert!((one.0, two.0) == (1, 2) && one.1 != two.1, "{flags:?}");
    }
    let [one, two] = [1, 2].map(|k| {
        project.write("k.f", format!("k.c -CFLAGS -DK={k}"));
        build(["-f", "k.f"])
    });
    assert!((one.0, two.0) == (1, 2) && one.1 != two.1);
}

/// A design and a cache of its own, in folders with awkward names.
struct Apart {
    project: Project,
    cache: PathBuf,
}

impl Apart {
    const BENCH: &str = "it's \"my\" désign $1/bench.toml";

    fn command(&self, program: &Path) -> Command {
        let mut command = self.project.command_of(program);
        command.args(["run", Self::BENCH, "--json", "--cycles", "300", "--out", "résults of 'it'"]);
        command.env("PINWRIGHT_CACHE", &self.cache);
        command
    }

    fn own(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_pinwright").as_ref())
    }

    fn digest(&self) -> serde_json::Value {
        Outcome::of(&mut self.own()).passes()["digest"].clone()
    }

    fn named(&self, name: &str) -> Vec<PathBuf> {
        let areas = ["pinwright-models", "pinwright-runtime"].map(|area| self.cache.join(area));
        areas.iter().flat_map(|area| files_in(area)).filter(|file| file.ends_with(name)).collect()
    }

    fn edit_design(&self) {
        let source = Path::new(Self::BENCH).with_file_name("fifo.sv");
        self.project.write(&source, self.project.read(&source) + "// An edit.\n");
    }

    /// Kills a build and its compilers once Verilator has begun to write.
    fn kill_a_build(&self) {
        let mut child = self.own().process_group(0).stdout(Stdio::null()).spawn().unwrap();
        let is_writing = || {
            let folders = fs::read_dir(self.cache.join("pinwright-scratch")).unwrap();
            folders.flatten().any(|folder| folder.path().join("generated").exists())
        };
        while !is_writing() {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
            std::thread::sleep(Duration::from_millis(2));
        }
        kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
        child.wait().unwrap();
    }

    /// Runs as a user who is not root, with a cache that cannot be written.
    fn with_a_read_only_cache(&self) -> Outcome {
        let program = self.project.path("pinwright");
        let copy = Command::new("cp").arg(env!("CARGO_BIN_EXE_pinwright")).arg(&program).status();
        assert!(copy.unwrap().success());
        let chmod = |mode, path: &Path| {
            assert!(Command::new("chmod").args(["-R", mode]).arg(path).status().unwrap().success());
        };
        chmod("a+rwX", self.project.root());
        chmod("a-w", &self.cache);
        let mut command = self.command(&program);
        if geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        let outcome = Outcome::of(&mut command);
        chmod("u+w", &self.cache);
        outcome
    }
}

/// One test, since a cold cache has to compile Verilator's runtime.
#[test]
fn a_cache_survives_a_race_damage_a_kill_and_a_read_only_disk() {
    let project = Project::new();
    support::copy_folder(
        &support::repo("examples/fifo"),
        project.path(Apart::BENCH).parent().unwrap(),
    );
    let apart = Apart { cache: project.path("a \"cache\", l'été"), project };

    let [digest, other] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| apart.digest())).map(|racer| racer.join().unwrap())
    });
    assert_eq!((&other, apart.named("model.so").len()), (&digest, 1));

    let identity =
        || fs::metadata(&apart.named("model.so")[0]).map(|it| (it.ino(), it.mtime_nsec()));
    let before = identity().unwrap();
    assert_eq!((apart.digest(), identity().unwrap()), (digest.clone(), before));

    for damaged in [
        &["manifest.json", "verilator.json"][..],
        &["model.so", "pinwright_runtime.o", "pinwright_adapter.h"],
    ] {
        for file in damaged.iter().flat_map(|name| apart.named(name)) {
            let bytes = fs::read(&file).unwrap();
            fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
        }
        assert_eq!(apart.digest(), digest, "{damaged:?}");
    }

    apart.edit_design();
    apart.kill_a_build();
    assert_eq!(apart.digest(), digest);

    assert_eq!(apart.with_a_read_only_cache().passes()["digest"], digest);
    apart.edit_design();
    apart.with_a_read_only_cache().exits(3).says("set PINWRIGHT_CACHE");
}
