//! The examples in the docs.

use std::fs;

use crate::fifo;
use crate::support::{Project, repo};

fn read(name: &str) -> String {
    fs::read_to_string(repo("docs").join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// A FIFO whose runs are short.
fn quick() -> Project {
    let project = fifo();
    project.write("bench.toml", format!("cycles = 3000\n{}", project.read("bench.toml")));
    project
}

fn run(project: &Project, line: &str) {
    project.run(&shlex::split(line).unwrap()[1..]).exits(0);
}

#[test]
fn the_commands_tables_and_lists_of_the_pages_work() {
    for page in [read("regression.md"), read("coverage.md")] {
        let project = quick();
        let commands: Vec<&str> = blocks(&page, "sh\n").flat_map(str::lines).collect();
        assert!(commands.len() > 2);
        commands.iter().for_each(|line| run(&project, line));
        for list in blocks(&page, "text\n") {
            project.write("page.seeds", list);
            run(&project, "pinwright regress bench.toml --list page.seeds");
        }
        blocks(&page, "toml\n").for_each(|table| project.append("bench.toml", table));
        run(&project, "pinwright regress bench.toml --seeds 1 --code-coverage");
    }
}

#[test]
fn the_commands_of_the_workflow_work() {
    let (project, workflow) = (quick(), read("github-actions.yml"));
    let steps = workflow.lines().filter_map(|line| line.trim().strip_prefix("- run: "));
    let [shard, merge, report] =
        steps.filter(|s| s.starts_with("pinwright")).collect::<Vec<_>>()[..]
    else {
        panic!("the workflow has other steps")
    };
    ["1", "2", "3"].iter().for_each(|number| run(&project, &shard.replace("$SHARD", number)));
    [merge, report].iter().for_each(|line| run(&project, line));
}
