//! Which runs are done, and that it does not matter where.

use pinwright::regress::Results;

use crate::{essence, fifo, has_file};

const SHORT: &str = "regress bench.toml --cycles 300";

#[test]
fn e2e_jobs_and_shards_change_neither_digest_nor_coverage() {
    let project = fifo();
    let line = format!("{SHORT} --seeds 7 --code-coverage");
    let one = project.call(&format!("{line} --jobs 1 --out one")).passes();
    assert_eq!(one["passed"], 14);
    let two = project.call(&format!("{line} --jobs 2 --out two")).passes();
    assert_eq!(essence(&one), essence(&two));
    for shard in 1..=3 {
        // Each shard has a checkout of its own, as in CI.
        let out = project.path(format!("s{shard}"));
        let json =
            fifo().call(&format!("{line} --shard {shard}/3 --out {}", out.display())).passes();
        assert!((4..=5).contains(&json["passed"].as_u64().unwrap()));
    }
    project.call("merge s3 s1 --out part").says("lack shard 2/3").exits(1);
    let reference = Results::load(&project.path("one")).unwrap();
    for folders in ["s1 s2 s3", "s3 s2 s2 s1", "part s2 two", "pinwright-out s1"] {
        assert_eq!(essence(&project.call(&format!("merge {folders}")).passes()), essence(&one));
        let merged = Results::load(&project.path("pinwright-out")).unwrap();
        assert_eq!((&merged.summary, &merged.curve), (&reference.summary, &reference.curve));
        let points =
            |results: &Results| results.benches[0].code.clone().unwrap().files[0].points.clone();
        assert_eq!(points(&merged), points(&reference));
    }
    let other = project.call(&format!("{line} --seed 2")).passes();
    assert_ne!(other["digest"], one["digest"]);
}

#[test]
fn one_seed_of_a_regression_is_what_run_does() {
    let project = fifo();
    let run = project.call("run bench.toml --cycles 300 --seed 9").passes();
    assert_eq!(
        essence(&project.call(&format!("{SHORT} --seed 9 --seeds 1")).passes()),
        essence(&run)
    );
}

#[test]
fn merge_refuses_other_rtl_and_leaves_its_output_alone() {
    let project = fifo();
    let before = project.call(&format!("{SHORT} --seeds 1 --out a")).passes();
    project.append("fifo.sv", "// changed\n");
    project.call(&format!("{SHORT} --seeds 1 --seed 2 --out b")).passes();
    project.call("merge a b --out a").exits(2).says("`fifo` ran with different RTL");
    project.call("merge a nowhere").exits(2).says("no regression in nowhere");
    assert_eq!(essence(&project.call("merge a").passes()), essence(&before));
}

#[test]
fn shards_that_lost_runs_or_had_other_lists_do_not_make_a_pass() {
    let project = fifo();
    project.write("a.seeds", "1\n2");
    project.write("b.seeds", "3\n4");
    for (list, shard, out) in [("a", 1, "a1"), ("a", 2, "a2"), ("b", 2, "b2")] {
        let line = format!("{SHORT} --list {list}.seeds --shard {shard}/2 --out {out}");
        project.call(&line).passes();
    }
    project.call("merge a1 b2").exits(1).says("lack shard");
    project.call("merge a1 a2 --out all").passes();

    for (folder, counts) in [("a2", "1 of the 2 runs"), ("all", "3 of the 4 runs")] {
        let files = crate::files_in(&project.path(folder));
        let journal = files.iter().find(|file| file.extension().unwrap() == "jsonl").unwrap();
        project.write(journal, project.read(journal).trim_end());
        project.call(&format!("merge a1 {folder}")).exits(2).says(counts);
        project.call(&format!("report {folder}")).exits(2).says(counts);
    }
}

#[test]
fn results_do_not_outlast_the_data_files_that_the_bench_names() {
    let project = crate::Project::copy_of("examples/hierarchy");
    let line = format!("{SHORT} --seeds 1 --test traffic --resume");
    project.call(&line).passes();
    project.call(&line).says("resuming").passes();
    project.edit("offsets.hex", "55", "56");
    project.call(&line).exits(2).says("the files that it names");
}

#[test]
fn each_combination_of_a_sweep_has_runs_and_coverage_of_its_own() {
    let project = fifo();
    let json =
        project.call(&format!("{SHORT} --seeds 2 --sweep DEPTH=2,16 --sweep WIDTH=32")).passes();
    assert_eq!(json["passed"], 8);
    let Results { benches, .. } = Results::load(&project.path("pinwright-out")).unwrap();
    let labels: Vec<&str> = benches.iter().map(|bench| &*bench.label).collect();
    assert_eq!(labels, ["fifo:DEPTH=16:WIDTH=32", "fifo:DEPTH=2:WIDTH=32"]);
    assert_ne!(benches[0].coverage, benches[1].coverage);
    assert_eq!(json["coverage"]["bins"], benches.iter().map(|b| b.coverage.bins()).sum::<usize>());
}

#[test]
fn a_list_runs_alone_or_before_the_seeds() {
    let project = fifo();
    project.write("old.seeds", "\u{feff}Test,Seed\r\nresets,77\r\n\r\ntraffic,1\r\nresets,77\r\n");
    let order = |more: &str| {
        project.call(&format!("{SHORT} --list old.seeds {more}")).passes();
        let runs = Results::load(&project.path("pinwright-out")).unwrap().runs;
        runs.iter().map(|run| format!("{} {}", run.test, run.seed)).collect::<Vec<_>>()
    };
    assert_eq!(order(""), ["resets 77", "traffic 1"]);
    assert_eq!(order("--seeds 1"), ["resets 77", "traffic 1", "resets 1"]);
}

#[test]
fn a_time_budget_ends_a_regression_and_says_so() {
    let outcome = fifo().call(&format!("{SHORT} --seeds 1000000000000 --max-time 2s"));
    outcome.says("--max-time ended the regression").passes();
}

#[test]
fn a_time_budget_does_not_hide_a_test_that_never_ends() {
    let project = fifo();
    project.append("bench.toml", "[test.endless]\ncycles = 1_000_000_000_000\n");
    let outcome = project.call("regress bench.toml --seeds 1 --jobs 1 --max-time 3s");
    outcome.exits(1).says("no run has finished of fifo endless");
    project.call("report").exits(0);
    assert!(project.read("pinwright-out/junit.xml").contains("<failure"));
}

#[test]
fn what_cannot_be_run_is_refused() {
    let project = fifo();
    for (arguments, cause) in [
        ("--seeds 0", "nothing to run"),
        ("--seeds 1 --shard 3/3", "nothing to run"),
        ("--shard 0/3", "I from 1 to N"),
        ("--seed 18446744073709551615", "seeds would go past"),
        ("--test trafic", "did you mean `traffic`"),
        ("--sweep DEPTH=2,,4", "NAME=A,B"),
        ("--sweep DEPTH=2 -G DEPTH=4", "set twice"),
        ("--until-coverage 101", "up to 100"),
        ("--code-goal 90", "needs runs with --code-coverage"),
        ("--timeout soon", "such as 30s"),
    ] {
        project.call(&format!("{SHORT} {arguments}")).exits(2).says(cause);
    }
}

#[test]
fn a_mistake_in_the_bench_file_does_not_cost_the_last_results() {
    let project = fifo();
    let before = project.call(SHORT).passes();
    project.append("bench.toml", "[waive]\nnothing = 'misspelt'\n");
    project.call(SHORT).exits(2).says("no rule `nothing`").says("bench.toml:");
    assert_eq!(essence(&project.call("merge pinwright-out").passes()), essence(&before));
}

#[test]
fn out_keeps_every_file_that_is_not_a_journal() {
    let project = fifo();
    project.patch("fifo/all_ones_corrupted");
    let json = project.call(&format!("{SHORT} --seeds 3 --out .")).exits(1).json();
    let manifest: serde_json::Value =
        serde_json::from_str(&project.read("regression.json")).unwrap();
    let mine = [
        "failed.seeds".to_owned(),
        format!("{}/mine.jsonl", manifest["journals"].as_str().unwrap()),
        format!("{}/notes.txt", json["failures"][0]["dir"].as_str().unwrap()),
    ];
    mine.iter().for_each(|file| drop(project.write(file, "mine")));
    project.call(&format!("{SHORT} --seeds 3 --out .")).exits(1);
    project.call("merge . --out .").exits(1);
    assert!(
        mine.iter().all(|file| project.read(file) == "mine") && has_file(&project, ".", "fifo.sv")
    );
    let journals = crate::files_in(project.root());
    assert_eq!(journals.iter().filter(|f| f.to_string_lossy().contains("journal-")).count(), 1);

    project.write("theirs/regression.json", "{\"owner\": \"me\"}");
    project.call(&format!("{SHORT} --out theirs")).exits(2).says("left as it is");
    assert_eq!(project.read("theirs/regression.json"), "{\"owner\": \"me\"}");
}
