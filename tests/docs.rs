//! The manual is true: its links lead somewhere and its commands run.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use support::{Outcome, Project, repo};

fn pages() -> Vec<(PathBuf, String)> {
    let files = support::files_in(&repo("docs")).into_iter().chain([repo("README.md")]);
    let pages = files.filter(|file| file.extension().is_some_and(|kind| kind == "md"));
    pages.map(|page| (page.clone(), fs::read_to_string(page).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(repo("README.md")).unwrap();
    for (path, text) in pages() {
        let name = path.strip_prefix(repo("")).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(name), "the README lacks {name}");
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).filter(|link| !link.starts_with("http")) {
            let file = link.split([')', '#']).next().unwrap();
            assert!(path.parent().unwrap().join(file).exists(), "{name} links to {file}");
        }
    }
}

/// Runs the shell blocks of a page, one after another, in a project.
fn follow(page: &str, project: &Project) {
    let text = fs::read_to_string(repo("docs").join(page)).unwrap();
    let pinwright = project.command();
    let folder = Path::new(pinwright.get_program()).parent().unwrap().display();
    assert!(blocks(&text, "sh").count() > 0);
    for block in blocks(&text, "sh") {
        let mut shell = Command::new("sh");
        shell.args(["-exc", block]).current_dir(project.root());
        shell.envs(pinwright.get_envs().map(|(name, value)| (name, value.unwrap())));
        Outcome::of(shell.env("PATH", format!("{folder}:{}", env::var("PATH").unwrap()))).exits(0);
    }
}

#[test]
fn pages_on_the_bundled_designs() {
    for page in [
        "commands.md",
        "axi-ram.md",
        "reports.md",
        "switch.md",
        "protection.md",
        "aps.md",
        "frer.md",
    ] {
        follow(page, &Project::new());
    }
}

#[test]
fn pages_on_a_bench_of_ones_own() {
    for page in ["regression.md", "coverage.md"] {
        let project = Project::copy_of("examples/fifo");
        project.write("bench.toml", format!("cycles = 3000\n{}", project.read("bench.toml")));
        follow(page, &project);
    }
    follow("hierarchy.md", &Project::new());
}

#[test]
fn the_page_on_stimulus_files() {
    let project = Project::copy_of("rtl/axi");
    project.write("bench.toml", project.read("axi_ram.toml"));
    project.write("memory.toml", fs::read(repo("examples/stimulus/memory.toml")).unwrap());
    follow("stimulus.md", &project);
}

#[test]
fn the_page_on_shrinking() {
    let project = Project::copy_of("examples/fifo");
    project.patch("fifo/all_ones_corrupted");
    let failure = project.run(["run", "bench.toml", "--json"]).fails();
    fs::rename(project.path(failure["dir"].as_str().unwrap()), project.path("RUN")).unwrap();
    let text = fs::read_to_string(repo("docs/shrinking.md")).unwrap();
    let lines = blocks(&text, "sh").flat_map(str::lines);
    let commands = lines.map(|line| line.split('#').next().unwrap().split_whitespace().skip(1));
    // The replay ends as the run did.
    assert!(commands.map(|words| project.run(words).code).eq([0, 1]));
}

#[test]
fn the_page_on_other_switches() {
    let project = Project::new();
    project.run(["run", "switch", "--test", "traffic", "--cycles", "1000", "--waves"]).exits(0);
    let files = support::files_in(project.root());
    let capture = files.iter().find(|file| file.ends_with("traffic.pcapng")).unwrap();
    fs::copy(capture, project.path("office.pcap")).unwrap();
    follow("your-switch.md", &project);
}
