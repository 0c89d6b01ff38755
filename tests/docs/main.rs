//! The manual is true: its links lead somewhere, and its commands and code run as written.
//!
//! A new block needs no new test. Commands run in an empty folder unless `commands` prepares one,
//! code must be part of an example or a test, and `bench::file` parses the TOML. Any other block
//! fails here until `RUN_APART` or `NOT_RUN` accounts for it.

mod code;
mod commands;
mod installing;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use support::{files_in, repo};

/// The blocks of a page, in one language, that a test of their own reads and runs.
const RUN_APART: [(&str, &str, &str); 7] = [
    ("README.md", "sh", "tests/docs/installing.rs"),
    ("docs/install.md", "sh", "tests/docs/installing.rs"),
    ("docs/rust.md", "sh", "tests/docs/installing.rs"),
    ("docs/slurm.md", "sh", "tests/regress/slurm.rs"),
    ("docs/tutorial.md", "console", "tests/init.rs"),
    ("docs/tutorial.md", "systemverilog", "tests/init.rs"),
    ("docs/stimulus.md", "systemverilog", "tests/docs/code.rs"),
];

/// The commands that no test runs, by how their line starts, and why.
const NOT_RUN: [(&str, &str); 2] = [
    ("make test", "it is what starts these tests"),
    ("pinwright init FILE...", "it is a synopsis"),
];

struct Page {
    /// Its path in the repository.
    name: String,
    text: String,
}

impl Page {
    fn read(name: &str) -> Self {
        Self { name: name.to_owned(), text: fs::read_to_string(repo(name)).unwrap() }
    }

    fn all() -> Vec<Self> {
        let files = files_in(&repo("docs")).into_iter().chain([repo("README.md")]);
        let pages = files.filter(|file| file.extension().is_some_and(|kind| kind == "md"));
        pages
            .map(|page| Self::read(page.strip_prefix(repo("")).unwrap().to_str().unwrap()))
            .collect()
    }

    /// The language and the text of each fenced block.
    fn fenced(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    }

    fn blocks(&self, language: &str) -> Vec<&str> {
        self.fenced().filter(|block| block.0 == language).map(|block| block.1).collect()
    }

    fn is_run_apart(&self, language: &str) -> bool {
        RUN_APART.iter().any(|entry| (entry.0, entry.1) == (&self.name, language))
    }
}

fn is_not_run(line: &str) -> bool {
    NOT_RUN.iter().any(|(start, _)| line.starts_with(start))
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let readme = Page::read("README.md").text;
    for Page { name, text } in Page::all() {
        assert!(name == "README.md" || readme.contains(&name), "the README lacks {name}");
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).filter(|link| !link.starts_with("http")) {
            let file = link.split([')', '#']).next().unwrap();
            assert!(repo(&name).parent().unwrap().join(file).exists(), "{name} links to {file}");
        }
    }
}

#[test]
fn every_block_runs_or_is_only_output() {
    let is_command = |line: &str| {
        let programs = ["$ ", "pinwright ", "cargo ", "make ", "scripts/"];
        programs.iter().any(|start| line.trim_start().starts_with(start)) && !is_not_run(line)
    };
    for page in Page::all() {
        for (language, block) in page.fenced() {
            let is_accounted_for = match language {
                "sh" | "toml" => true,
                "" | "text" => !block.lines().any(is_command),
                _ => code::LANGUAGES.contains(&language) || page.is_run_apart(language),
            };
            assert!(is_accounted_for, "nothing runs this {language} in {}:\n{block}", page.name);
        }
    }
}

#[test]
fn the_lists_of_exceptions_are_current() {
    let read = |file| fs::read_to_string(repo(file)).unwrap();
    for (page, language, test) in RUN_APART {
        assert!(!Page::read(page).blocks(language).is_empty(), "{page} has no {language}");
        assert!(read(test).contains(&format!("\"{page}\"")), "{test} does not read {page}");
    }
    for (start, _) in NOT_RUN {
        assert!(
            Page::all().iter().any(|page| page.text.contains(&format!("\n{start}"))),
            "{start}"
        );
    }
    let ci = read(".ci/run");
    assert!(ci.contains("step make test\n") && ci.contains("step make test-install\n"));
}
