//! A worker's end costs one seed, and the regression's end costs no result.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use pinwright::bench::RunRecord;
use rustix::process::{Pid, Signal, kill_process};

use crate::{essence, fifo, hazards, wait_until};

#[test]
fn a_crash_an_exit_and_a_flood_each_fail_their_seed_alone() {
    let project = hazards();
    let tests = "--test traffic --test crash --test exit --test flood";
    let json = project.call(&format!("regress hazards.toml {tests} --seeds 2")).exits(1).json();
    assert_eq!((&json["passed"], &json["failed"]), (&2.into(), &6.into()));
    for failure in json["failures"].as_array().unwrap() {
        let (rule, says, printed) = match failure["test"].as_str().unwrap() {
            "crash" => ("CRASH", "SIGABRT", "about to crash"),
            "exit" => ("CRASH", "exit(0)", "about to exit"),
            _ => ("FLOOD", "256 MiB", "xxxx"),
        };
        assert_eq!(failure["rule"], rule);
        assert!(failure["message"].as_str().unwrap().contains(says), "{failure}");
        let record = RunRecord::load(&project.path(failure["dir"].as_str().unwrap())).unwrap();
        assert!(record.outcome.output.contains(printed) && record.outcome.output.len() < 1 << 20);
    }
}

#[test]
fn run_outlives_a_crash_and_a_hang() {
    let project = hazards();
    let outcome =
        project.call("run hazards.toml --test crash --test hang --test traffic --timeout 3");
    let json = outcome.exits(1).says("| about to hang").says("| about to behave").json();
    assert_eq!(json["passed"], 1);
    assert_eq!([&json["failures"][0]["rule"], &json["failures"][1]["rule"]], ["CRASH", "TIMEOUT"]);
}

#[test]
#[ignore = "waits for a minute"]
fn a_hang_is_found_with_no_timeout_given() {
    let json =
        hazards().call("regress hazards.toml --test hang --test traffic --seeds 1").exits(1).json();
    assert_eq!((&json["passed"], &json["failures"][0]["rule"]), (&1.into(), &"TIMEOUT".into()));
}

#[test]
fn state_in_c_code_does_not_reach_the_next_seed() {
    assert_eq!(hazards().call("regress hazards.toml --seeds 5 --jobs 1").passes()["passed"], 5);
}

fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

const HELD: &str = "regress hazards.toml --test traffic --test wait --seeds 4 --jobs 2";

#[test]
fn an_interrupt_or_a_kill_loses_no_result_and_leaves_no_worker() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = hazards();
        let whole = project.call(&format!("{HELD} --out whole")).passes();
        project.write("hold", "");
        let mut running = project.start(HELD);
        wait_until("both workers wait", || {
            project.journalled() == 2 && running.workers().len() == 2
        });
        project.call(HELD).exits(2).says("a regression is running");
        let workers = running.workers();
        running.signal(signal);
        running.finish();
        assert_eq!(running.0.wait().unwrap().signal(), Some(signal.as_raw()));
        wait_until("the workers are gone", || !workers.iter().any(|&pid| is_alive(pid)));

        let partial = project.call("merge pinwright-out --out partial");
        assert_eq!(partial.exits(1).says("did not finish").json()["passed"], 2);
        fs::remove_file(project.path("hold")).unwrap();
        // Fewer runs do not make up for those that are missing.
        let fewer = HELD.replace("--seeds 4", "--seeds 1");
        project.call(&format!("{fewer} --resume")).exits(1).says("did not finish");
        let resumed = project.call(&format!("{HELD} --resume"));
        assert_eq!(essence(&resumed.says("resuming after 3 runs").passes()), essence(&whole));
        assert_eq!(project.journalled(), 8);
    }
}

#[test]
fn a_worker_that_is_killed_from_outside_costs_nothing_nor_does_editing_the_rtl() {
    let project = hazards();
    let whole = project.call(&format!("{HELD} --out whole")).passes();
    project.write("hold", "");
    let mut running = project.start(HELD);
    wait_until("both workers wait", || project.journalled() == 2 && running.workers().len() == 2);
    project.write("hazards.sv", "half an edit");
    project.write("hazards.toml", "half an edit");
    kill_process(Pid::from_raw(running.workers()[0] as i32).unwrap(), Signal::KILL).unwrap();
    fs::remove_file(project.path("hold")).unwrap();
    assert_eq!(essence(&running.finish()), essence(&whole));
}

#[test]
fn a_line_that_a_kill_cut_short_is_run_again() {
    let project = fifo();
    let line = "regress bench.toml --seeds 3 --cycles 300";
    let whole = project.call(line).passes();
    let files = crate::files_in(&project.path("pinwright-out"));
    let journal = files.iter().find(|file| file.extension().unwrap() == "jsonl").unwrap();
    let text = project.read(journal);
    project.write(journal, &text[..text.len() - 30]);
    let resumed = project.call(&format!("{line} --resume"));
    assert_eq!(essence(&resumed.says("after 5 runs").passes()), essence(&whole));

    project.append("fifo.sv", "// changed\n");
    project.call(&format!("{line} --resume")).exits(2).says("different RTL");
}

/// The peak memory in KiB of the regression and of its worker, once it has done so many runs.
fn peaks_after(counts: [usize; 2]) -> [[u64; 2]; 2] {
    let project = fifo();
    project.append(
        "bench.toml",
        "[limits]\nquiet = 2\n[test.traffic]\npace = { in = 'full', out = 'full' }\n",
    );
    let running =
        project.start("regress bench.toml --test traffic --seeds 10000000 --cycles 8 -j 1");
    let peak = |pid: u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    counts.map(|count| {
        wait_until("enough runs are done", || {
            std::thread::sleep(std::time::Duration::from_millis(count as u64 / 50));
            project.journalled() >= count
        });
        [running.0.id(), running.workers()[0]].map(peak)
    })
}

fn assert_flat(counts: [usize; 2]) {
    let [early, late] = peaks_after(counts);
    assert!(late[0] < early[0] + 300 && late[1] < early[1] + 300, "{early:?} grew to {late:?}");
}

#[test]
fn memory_is_flat_over_ten_thousand_seeds() {
    assert_flat([1000, 10_000]);
}

#[test]
#[ignore = "runs 100,000 seeds"]
fn memory_is_flat_over_a_hundred_thousand_seeds() {
    assert_flat([1000, 100_000]);
}
