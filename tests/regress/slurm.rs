//! Regressions on a real Slurm of one node, which the test starts on the loopback address.

use std::fs::{self, File};
use std::net::{TcpListener, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Outcome, Project, repo};
use crate::{Running, essence, fifo, hazards, wait_until};

struct Cluster {
    daemons: Vec<Child>,
    home: Project,
}

impl Cluster {
    fn start() -> Self {
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        let mut addresses = (host.trim(), 0).to_socket_addrs().unwrap();
        assert!(addresses.all(|a| a.ip().is_loopback()), "Slurm would listen beyond this machine");
        let mut cluster = Self { daemons: Vec::new(), home: Project::new() };
        let root = cluster.home.root().display().to_string();
        fs::set_permissions(&root, fs::Permissions::from_mode(0o755)).unwrap();
        let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = ports.map(|port| port.local_addr().unwrap().port());
        let user = Outcome::of(Command::new("id").arg("-un")).stdout;
        let config = (include_str!("slurm.conf").replace("@USER@", user.trim()))
            .replace("@CONTROLLER_PORT@", &controller.to_string())
            .replace("@NODE_PORT@", &node.to_string());
        cluster.home.write("slurm.conf", config.replace("@ROOT@", &root));

        cluster.tool("mungekey", &["-c", "-k", &format!("{root}/munge.key")]).exits(0);
        let files =
            [("socket", "sock"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")];
        let mut munge =
            files.map(|(option, name)| format!("--{option}={root}/munge.{name}")).to_vec();
        munge.push("--foreground".into());
        cluster.daemon("munged", &munge);
        wait_until("munge listens", || cluster.home.path("munge.sock").exists());
        cluster.daemon("slurmctld", &["-D".into()]);
        cluster.daemon("slurmd", &["-D".into(), "-Nlocalhost".into()]);
        wait_until("the node is idle", || {
            cluster.tool("sinfo", &["-h", "-o%T"]).stdout == "idle\n"
        });
        cluster
    }

    fn aim<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        command.env("SLURM_CONF", self.home.path("slurm.conf")).env("PATH", path)
    }

    fn daemon(&mut self, name: &str, arguments: &[String]) {
        let log = File::create(self.home.path(format!("{name}.log"))).unwrap();
        let started = self.aim(&mut Command::new(name)).args(arguments).stderr(log).spawn();
        self.daemons
            .push(started.unwrap_or_else(|e| panic!("{name}: {e}: run `scripts/setup test`")));
    }

    fn tool(&self, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(self.aim(&mut Command::new(name)).args(arguments))
    }

    /// The tasks that are in the queue, in one of some states.
    fn tasks(&self, states: &str) -> Vec<String> {
        let listed = self.tool("squeue", &["-h", "-r", "-o%i", "-t", states]);
        listed.stdout.lines().map(str::to_owned).collect()
    }

    fn command(&self, project: &Project, line: &str) -> Command {
        let mut command = project.command();
        self.aim(&mut command).args(shlex::split(line).unwrap()).arg("--slurm");
        command
    }

    fn call(&self, project: &Project, line: &str) -> Outcome {
        Outcome::of(self.command(project, line).arg("--json"))
    }

    /// Starts a regression whose one task does a run and then waits, and gives that task.
    fn start_held(&self, project: &Project, more: &str) -> (Running, String) {
        project.write("hold", "");
        let _ = fs::remove_dir_all(project.path("pinwright-out"));
        let running = Running::of(&mut self.command(project, &format!("{HELD} {more}")));
        wait_until("the task waits", || project.journalled() == 1);
        (running, self.tasks("R").remove(0))
    }

    fn wait_until_empty(&self) {
        wait_until("the queue is empty", || self.tasks("R,PD,CG").is_empty());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if self.daemons.len() == 3 {
            self.tool("scancel", &["--me"]);
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        for mut daemon in self.daemons.drain(..).rev() {
            let _ = kill_process(Pid::from_child(&daemon), Signal::TERM);
            let _ = daemon.wait();
        }
    }
}

const HELD: &str = "regress hazards.toml --test traffic --test wait --seeds 2";

#[test]
fn slurm_gives_the_results_of_one_machine() {
    let (cluster, project) = (Cluster::start(), fifo());
    let line = "regress bench.toml --cycles 300 --seeds 7 --code-coverage";
    let local = project.call(line).passes();
    // Five tasks do not fit in an array of three.
    let site = "--batch 3 --sbatch '--comment \"from the test\" -c 2' --out 'a b%j'";
    let outcome = cluster.call(&project, &format!("{line} {site}"));
    outcome.says("9 runs in 3 tasks").says("5 runs in 2 tasks");
    assert_eq!(essence(&outcome.passes()), essence(&local));
    cluster.tool("squeue", &["-h", "-t", "all", "-o%k %c"]).says("from the test 2");
    assert_eq!(essence(&project.call("merge 'a b%j'").passes()), essence(&local));

    let line = "regress axi_ram --cycles 500 --until-coverage 100 --seeds 5 --round 8";
    let (local, remote) = (project.call(line), cluster.call(&project, line));
    assert!(remote.stderr.matches("Slurm job").count() > 1, "{}", remote.stderr);
    assert_eq!(essence(&remote.json()), essence(&local.json()));

    cluster.call(&project, &format!("{line} --sbatch '-p none'")).exits(3).says("nvalid partition");
    project.append("bench.toml", "[waive]\nnothing = 'misspelt'\n");
    cluster.call(&project, "regress bench.toml").exits(2).says("no rule `nothing`");
}

#[test]
fn the_commands_of_the_manual_run() {
    let (cluster, project) = (Cluster::start(), fifo());
    project.write("bench.toml", format!("cycles = 100\n{}", project.read("bench.toml")));
    let page = fs::read_to_string(repo("docs/slurm.md")).unwrap();
    let blocks = page.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let script = format!("pinwright() {{ \"$0\" \"$@\"; }}\n{}", blocks.collect::<String>());
    let mut shell = project.command_of("sh");
    cluster.aim(&mut shell).args(["-ec", &script, env!("CARGO_BIN_EXE_pinwright")]);
    Outcome::of(&mut shell).exits(0).says("Slurm job").says("PASS");
}

#[test]
fn slurm_tasks_may_be_requeued_killed_or_cancelled() {
    let (cluster, project) = (Cluster::start(), hazards());
    let whole = essence(&project.call(HELD).passes());
    let release = || fs::remove_file(project.path("hold")).unwrap();

    let (mut running, task) = cluster.start_held(&project, "--retries 0");
    cluster.tool("scontrol", &["requeue", &task]).exits(0);
    wait_until("it is pending", || !cluster.tasks("PD").is_empty());
    release();
    assert_eq!((essence(&running.finish()), project.journalled()), (whole.clone(), 4));

    let (mut running, task) = cluster.start_held(&project, "");
    cluster.tool("scancel", &["--full", "--signal=KILL", &task]).exits(0);
    wait_until("it is gone", || !cluster.tasks("R,CG").contains(&task));
    release();
    assert_eq!(essence(&running.finish()), whole);

    let (mut running, task) = cluster.start_held(&project, "--retries 0");
    cluster.tool("scancel", &[&task]).exits(0);
    let json = running.finish();
    assert!(json["status"] == "fail" && json["passed"] == 1 && json["failed"] == 0, "{json:#}");
    assert_eq!(
        json["lost"],
        serde_json::json!(["hazards traffic 2", "hazards wait 1", "hazards wait 2"])
    );
    release();
    assert_eq!(essence(&project.call(&format!("{HELD} --resume")).passes()), whole);
    assert_eq!(essence(&project.call("merge pinwright-out").passes()), whole);

    let (mut running, _) = cluster.start_held(&project, "");
    running.signal(Signal::INT);
    assert_eq!(running.finish()["passed"], 1);
    cluster.wait_until_empty();

    // A kill leaves the array behind, for the next regression in that folder to cancel.
    let (mut running, task) = cluster.start_held(&project, "");
    running.signal(Signal::KILL);
    running.finish();
    assert_eq!(cluster.tasks("R"), [&*task]);
    let mut running = Running::of(&mut cluster.command(&project, &format!("{HELD} --resume")));
    wait_until("it is cancelled", || cluster.tasks("CA").contains(&task));
    release();
    assert_eq!(essence(&running.finish()), whole);
}
