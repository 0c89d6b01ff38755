//! Stimulus played onto AXI and onto a described bus, at its launch times.

mod support;

use pinwright::stimulus::Stimulus;
use support::{Project, files_in};

fn output(project: &Project, name: &str) -> String {
    let files = files_in(&project.path("pinwright-out"));
    project.read(files.iter().find(|file| file.to_string_lossy().ends_with(name)).unwrap())
}

/// The cycle and the text of each transfer of a channel, from the transaction log.
fn transfers(project: &Project, channel: &str) -> Vec<(u64, String)> {
    let transfer = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, cycle, source, ref text @ ..] if source == channel => {
            Some((cycle.parse().unwrap(), text.join(" ")))
        }
        _ => None,
    };
    output(project, "transactions.log").lines().filter_map(transfer).collect()
}

/// The worker takes a job `length + 3` cycles after the one before, once it has booted.
fn worker(entries: &str, test: &str) -> Project {
    let project = Project::copy_of("tests/designs/rules");
    project.write("jobs.toml", entries);
    let test = format!("[test.jobs]\nplay.job = 'jobs.toml'\npace.done = 'full'\n{test}");
    project.write("bench.toml", project.read("worker.toml") + &test);
    project
}

const JOBS: &str = "
    [[entry]]
    count = 4
    time.at = [20, 50, 52, 90]
    fields = { length = 4, tag = 'index + 1' }
";

#[test]
fn vectors_start_on_time_and_those_held_up_are_listed() {
    let project = worker(JOBS, "");
    let outcome = project.run(["run", "bench.toml", "--test", "jobs", "--waves"]);
    outcome.exits(0).says("held up 1 of 4 vectors, vector 2 the longest, for 5 cycles");
    assert_eq!(output(&project, "job.held_up.csv"), "vector,due,taken,held\n2,52,57,5\n");
    // Reset lasts 10 cycles, and time 0 is the second after it.
    let jobs = transfers(&project, "job");
    assert_eq!(jobs.iter().map(|job| job.0 - 12).collect::<Vec<_>>(), [20, 50, 57, 90]);
    assert!(jobs[3].1.contains("tag=0x4") && jobs[3].1.contains("length=0x4"), "{jobs:?}");
}

#[test]
fn a_hold_past_the_limit_fails() {
    let run = |limit| worker(JOBS, limit).run(["run", "bench.toml", "--test", "jobs", "--json"]);
    run("max_hold = 5").passes();
    run("max_hold = 4").fails_rule("job.LAUNCH");
}

#[test]
fn a_launch_far_past_the_watchdog_is_waited_for() {
    let project = worker("[[entry]]\ncount = 2\ntime.at = [30, 9000]", "");
    let json = project.run(["run", "bench.toml", "--test", "jobs", "--json"]).passes();
    assert!(json["cycles"].as_u64().unwrap() > 9000 && json["counts"]["vectors"] == 2, "{json}");
}

#[test]
fn a_layout_that_the_bus_cannot_carry_is_refused() {
    for (fields, cause) in
        [("{ tga = 4 }", "did you mean `tag`?"), ("{ tag = 5 }", "only 4 on `job`")]
    {
        let project = worker(&format!("fields = {fields}\n[[entry]]"), "");
        project.run(["run", "bench.toml", "--test", "jobs"]).exits(2).says(cause);
    }
}

#[test]
fn a_configuration_and_both_of_its_files_play_alike_onto_axi() {
    let project = Project::copy_of("examples/stimulus");
    let play = |file: &str| {
        project.run(["run", "axi_ram", "--json", "--seed", "5", "--play", file]).passes()
    };
    let direct = play("memory.toml");
    for file in ["memory.bin", "memory.hex"] {
        project.run(["gen", "memory.toml", "--seed", "5", "-o", file]).exits(0);
        assert_eq!(play(file)["digest"], direct["digest"]);
    }
    let count = Stimulus::open(&project.path("memory.bin"), None, None).unwrap().count();
    let total = |name: &str| direct["counts"][name].as_u64().unwrap();
    assert_eq!([total("vectors"), total("reads") + total("writes")], [count; 2]);
    assert!(total("held up") > 0 && direct["checks"].as_u64().unwrap() > 0, "{direct}");
    assert_eq!(output(&project, ".held_up.csv").lines().count() as u64, 1 + total("held up"));
}
