//! The manual's Rust, C and SystemVerilog.

use std::fs;

use crate::Page;
use crate::commands::run;
use crate::support::{Project, files_in, repo};

/// A block in one of these is part of a file that the tests build and run.
pub const LANGUAGES: [&str; 3] = ["rust", "c", "systemverilog"];

#[test]
fn is_quoted_from_the_examples_and_the_tests() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let files = ["examples", "tests/rust", "tests/designs"].map(|folder| files_in(&repo(folder)));
    let texts = files.iter().flatten().flat_map(fs::read_to_string);
    let sources = Vec::from_iter(texts.map(|text| squeezed(&text)));
    let mut quoted = 0;
    for page in Page::all() {
        let languages = LANGUAGES.into_iter().filter(|language| !page.is_run_apart(language));
        for block in languages.flat_map(|language| page.blocks(language)) {
            let is_quoted = sources.iter().any(|source| source.contains(&squeezed(block)));
            assert!(is_quoted, "no example or test holds this code of {}:\n{block}", page.name);
            quoted += 1;
        }
    }
    assert!(quoted >= 9, "only {quoted} blocks were found");
}

#[test]
fn the_model_in_c_passes_its_design_and_fails_another() {
    let project = Project::copy_of("tests/designs/doubler");
    project.run(["run", "bench.toml", "--json"]).passes();
    project.run(["run", "bench.toml", "--json", "-G", "Factor=3"]).fails_rule("twice.MISMATCH");
}

#[test]
fn icarus_reads_a_stimulus_file_as_shown() {
    let (page, project) = (Page::read("docs/stimulus.md"), Project::copy_of("examples/stimulus"));
    run(&project, "pinwright gen packets.json -o packets.hex").exits(0);
    let hex = project.read("packets.hex");
    let [reader] = page.blocks("systemverilog")[..] else { panic!("the page has other code") };
    let show = r#"vector_t last; initial #1 begin
        last = vectors[11];
        $write("// #11 launch=%0d port='h%h length='h%h ", last.launch, last.port, last.length);
    end"#;
    project.write("reader.sv", format!("module reader;\n{reader}{show}\nendmodule\n"));
    let shown = run(&project, "iverilog -g2012 -o reader reader.sv && vvp reader");
    assert!(
        shown.exits(0).stdout.starts_with("// #11") && hex.contains(&shown.stdout),
        "{hex}{}",
        shown.stdout
    );
}
