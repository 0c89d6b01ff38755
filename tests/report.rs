//! `pinwright report`, with each file read by a tool that we did not write.

mod support;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use support::{Outcome, Project};

/// Text that would be markup, end an attribute or break XML if it were written as it is.
const NASTY: &str = "<script>document.title='owned'</script><img src=x> \"'&amp; ]]> -->";

/// Opens a page in Chromium. Returns its document as Chromium built it, and leaves `page.png`.
fn open_in_chromium(project: &Project, page: &Path) -> String {
    let mut command = Command::new("chromium");
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", project.path("profile").display()));
    command.args(["--window-size=1280,900", "--screenshot=page.png", "--dump-dom"]);
    let opened = Outcome::of(command.arg(page).current_dir(project.root()));
    opened.exits(0);
    // An empty window of this size takes about 5 kB.
    assert!(project.path("page.png").metadata().unwrap().len() > 30_000);
    opened.stdout
}

fn xpath(file: &Path, query: &str) -> String {
    let read = Outcome::of(Command::new("xmllint").args(["--huge", "--xpath", query]).arg(file));
    read.exits(0).stdout.trim().to_owned()
}

/// A regression of the FIFO in which some seeds fail, with `NASTY` wherever a user can put text.
fn mixed_regression() -> (Project, Value) {
    let project = Project::copy_of("examples/fifo");
    let fault = format!(
        "// {NASTY}
        always @(posedge clk) if (!rst && in_valid && in_ready && in_data[7:0] == 8'h5a) begin
          $display(\"\\033[1m\\001\");
          $error(\"<b id=bold>\\001 ]]> &lt;\");
        end
        always @(posedge clk) if (!rst && in_valid && in_data == 32'h1234_5678) begin
          $display(\"unreached\");
        end
        endmodule"
    );
    project.write("fifo.sv", project.read("fifo.sv").replace("endmodule", &fault));
    let more = format!(
        "\n[waive]\n\"out.WAIT\" = '''{NASTY}'''\n[exclude]\n\"in.gap.long\" = '''{NASTY}'''\n\
         [test.'<i id=slanted>']\nlike = \"traffic\"\n"
    );
    project.write("bench.toml", project.read("bench.toml") + &more);
    let regress =
        "regress bench.toml --json --seed 1 --seeds 8 --cycles 300 --code-coverage --out out";
    let summary = project.run(regress.split(' ')).exits(1).json();
    assert!(summary["passed"].as_u64() > Some(2) && summary["failed"].as_u64() > Some(2));
    (project, summary)
}

#[test]
fn every_file_tells_the_same_story_and_users_text_stays_text() {
    let (project, summary) = mixed_regression();
    let soonest =
        summary["failures"].as_array().unwrap().iter().min_by_key(|it| it["cycle"].as_u64());
    let soonest = soonest.unwrap()["dir"].as_str().unwrap();
    project.run(["shrink", soonest]).exits(0);
    let printed = project.run(["report", "out", "--json"]).exits(0).json();
    assert_eq!(printed["files"].as_array().unwrap().len(), 4);

    let data: Value = serde_json::from_str(&project.read("out/report.json")).unwrap();
    for key in ["status", "passed", "failed", "cycles", "checks", "digest", "groups", "failures"] {
        assert_eq!((key, &data[key]), (key, &summary[key]));
    }
    assert_eq!(data["coverage"]["holes"], summary["coverage"]["holes"]);
    assert_eq!(data["runs"].as_array().unwrap().len(), 24);

    let junit = project.path("out/junit.xml");
    assert_eq!(xpath(&junit, "count(//testcase)"), "24");
    assert_eq!(xpath(&junit, "count(//testcase/failure)"), summary["failed"].to_string());
    assert_eq!(xpath(&junit, "count(//testcase[starts-with(@name, '<i id=slanted> seed')])"), "8");
    let failure = xpath(&junit, "string(//failure)");
    assert!(failure.contains("]]> &lt;") && failure.contains("pinwright replay out/"), "{failure}");

    let lcov = ["--summary", "out/lcov.info", "--rc", "lcov_branch_coverage=1"];
    let read = Outcome::of(Command::new("lcov").args(lcov).current_dir(project.root()));
    read.exits(0).says("lines......: ").says("branches...: ");
    let source = project.read("fifo.sv");
    let line = |text| source.lines().position(|line| line.contains(text)).unwrap() + 1;
    let counts = project.read("out/lcov.info");
    assert!(counts.contains(&format!("\nDA:{},0\n", line("unreached"))), "{counts}");
    let pushed = format!("\nDA:{},", line("<= in_data"));
    assert!(counts.contains(&pushed) && !counts.contains(&format!("{pushed}0\n")), "{counts}");

    // The page must need nothing beside it.
    let page = project.write("alone/report.html", project.read("out/report.html"));
    let document = open_in_chromium(&project, &page);
    for part in [
        "<title>FAIL: fifo</title>",
        &format!("pinwright replay {soonest}"),
        "class=\"diagram\"",
        ">in_data</text>",
        "class=\"text\">data=0x",
        "transactions to 1. It needs no gaps or stalls.",
        "class=\"curve\"",
        "never: branch if",
        "<code>out.WAIT</code>",
        "&lt;i id=slanted&gt;",
        "&lt;b id=bold&gt;",
    ] {
        assert!(document.contains(part), "no `{part}` in:\n{document}");
    }
    assert_eq!(document.matches("&lt;script&gt;document.title").count(), 3);
    for markup in ["<script", "<img", "<b id", "<i id", "<link", "://"] {
        assert!(!document.contains(markup), "{markup}");
    }

    // A diagram is never drawn from other RTL than the run's.
    project.write("fifo.sv", source.replace("8'h5a", "8'h5b"));
    std::fs::remove_file(project.path(soonest).join("excerpt.json")).unwrap();
    project.run(["report", "out"]).exits(0);
    assert!(project.read("out/report.html").contains("has changed since the run"));
}

#[test]
fn the_page_of_a_protected_link_holds_its_timeline() {
    let project = Project::new();
    let tests = project.run(["list", "aps", "--json"]).json();
    project
        .run(["run", "aps", "--test", tests["tests"][0].as_str().unwrap(), "--cycles", "20000"])
        .exits(0);
    project.run(["report", "pinwright-out", "--out", "page"]).exits(0);
    let page = project.read("page/report.html");
    assert!(page.contains("PASS: aps") && page.contains("src=\"data:image/svg+xml,%3Csvg"));
    assert!(!project.path("page/lcov.info").exists());
}

#[test]
fn a_folder_with_no_results_is_refused() {
    let project = Project::new();
    project.run(["report", "."]).exits(2).says("there are no results in");
    project.run(["report", "nowhere"]).exits(2).says("nowhere");
    assert!(support::files_in(project.root()).is_empty());
}
