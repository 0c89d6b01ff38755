//! The `sh` blocks of each page, one after another.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{Outcome, Project, files_in, repo, third_party};
use crate::{Page, is_not_run};

/// A shell for a block. It stops at the first command that fails, and finds `pinwright` in `bin`.
pub fn shell(project: &Project, bin: &Path, block: &str) -> Command {
    let script = Vec::from_iter(block.lines().filter(|line| !is_not_run(line))).join("\n");
    let (python, path) = (third_party("python").join("bin"), env::var("PATH").unwrap());
    let mut shell = project.command_of("sh");
    shell.args(["-exc", &script]);
    shell.env("PATH", format!("{}:{}:{path}", bin.display(), python.display()));
    shell
}

/// Runs a block with the `pinwright` under test.
pub fn run(project: &Project, block: &str) -> Outcome {
    let bin = Path::new(env!("CARGO_BIN_EXE_pinwright")).parent().unwrap();
    Outcome::of(&mut shell(project, bin, block))
}

/// The files that a page takes its reader to have.
fn folder_for(page: &str) -> Project {
    let copy = |project: &Project, from: &str, to: &str| {
        project.write(to, fs::read(repo(from)).unwrap());
    };
    match page {
        "docs/regression.md" | "docs/coverage.md" => {
            let project = Project::copy_of("examples/fifo");
            project.write("bench.toml", format!("cycles = 3000\n{}", project.read("bench.toml")));
            project
        }
        "docs/stimulus.md" => {
            let project = Project::copy_of("rtl/axi");
            copy(&project, "rtl/axi/axi_ram.toml", "bench.toml");
            project.write("memory.toml", Page::read(page).blocks("toml")[0]);
            project
        }
        "docs/registers.md" => Project::copy_of("tests/data/registers"),
        "docs/debugging.md" => {
            let project = Project::new();
            let fault = repo("tests/faults/switch/station_does_not_move.patch");
            for file in files_in(&repo("rtl")).into_iter().chain([fault]) {
                let name = file.strip_prefix(repo("")).unwrap().to_str().unwrap();
                copy(&project, name, name);
            }
            project
        }
        "docs/shrinking.md" => {
            let project = Project::copy_of("examples/fifo");
            project.patch("fifo/all_ones_corrupted");
            let failure = project.run(["run", "bench.toml", "--json"]).fails();
            fs::rename(project.path(failure["dir"].as_str().unwrap()), project.path("RUN"))
                .unwrap();
            project
        }
        "docs/your-switch.md" => {
            let project = Project::new();
            run(&project, "pinwright run switch --test traffic --cycles 1000 --waves").exits(0);
            run(&project, "cp pinwright-out/*/traffic.pcapng office.pcap").exits(0);
            project
        }
        _ => Project::new(),
    }
}

/// The blocks whose last command shows a design that fails, by page and position.
const FAILING: [(&str, usize); 2] = [("docs/debugging.md", 0), ("docs/shrinking.md", 0)];

/// Follows every second page, so that two tests share the work.
fn follow_pages(first: usize) {
    let is_ours = |page: &Page| !page.blocks("sh").is_empty() && !page.is_run_apart("sh");
    let pages = Vec::from_iter(Page::all().into_iter().filter(is_ours));
    assert!(pages.len() > 10);
    for page in pages.iter().skip(first).step_by(2) {
        let project = folder_for(&page.name);
        for (position, block) in page.blocks("sh").into_iter().enumerate() {
            println!("{}:\n{block}", page.name);
            if FAILING.contains(&(&page.name, position)) {
                let (before, last) = block.trim_end().rsplit_once('\n').unwrap();
                run(&project, before).exits(0);
                run(&project, last).exits(1).says("FAIL");
            } else {
                run(&project, block).exits(0);
            }
        }
    }
}

#[test]
fn of_the_even_pages_run() {
    follow_pages(0);
}

#[test]
fn of_the_odd_pages_run() {
    follow_pages(1);
}
