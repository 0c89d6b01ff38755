//! One description of modules within modules, verified at each level.

mod support;

use pinwright::bench::RunRecord;
use support::{Outcome, Project};

fn example() -> Project {
    Project::copy_of("examples/hierarchy")
}

fn with_fault(fault: &str) -> Project {
    let project = example();
    project.patch(&format!("scaler/{fault}"));
    project
}

fn run(project: &Project, arguments: &[&str]) -> Outcome {
    project.run(["run", "bench.toml", "--json", "--cycles", "3000"].iter().chain(arguments))
}

#[test]
fn e2e_one_description_passes_at_three_levels() {
    let project = example();
    for (module, point) in
        [("scaler", "u_fine.u_queue.level"), ("lane", "u_queue.level"), ("queue", "level")]
    {
        let json = run(&project, &["--module", module, "--out", module]).passes();
        assert!(
            json["checks"].as_u64().unwrap() > 1000 && json["protocol_only"] == false,
            "{json}"
        );
        let files = support::files_in(&project.path(module));
        let record = files.iter().find(|file| file.ends_with("run.json")).unwrap();
        assert!(RunRecord::load(record).unwrap().outcome.coverage.points[point]["full"] > 0);
    }
    let both = ["--module", "lane", "--module", "queue", "--seeds", "2", "--cycles", "500"];
    let json = project.run(["regress", "bench.toml", "--json"].iter().chain(&both)).passes();
    assert!(json["passed"].as_u64().unwrap() >= 4, "{json}");
    project.run(["list", "bench.toml"]).says("scaler, lane, queue, gain");
}

#[test]
fn a_bound_ip_catches_a_fault_that_no_port_shows() {
    let project = with_fault("peak_misses_top_bit");
    run(&project, &[]).fails_rule(".peak_follows");
    let failure = run(&project, &["--module", "lane"]).fails_rule("rule.peak_follows");
    // The record names the module, so that a replay builds the same one.
    let replay = project.run(["replay", failure["dir"].as_str().unwrap(), "--json"]);
    assert_eq!(replay.fails()["cycle"], failure["cycle"]);
    // A shrunk test belongs to its module, and leaves the others alone.
    project.run(["shrink", failure["dir"].as_str().unwrap(), "--save", "peak"]).says("peak");
    run(&project, &["--module", "lane", "--test", "peak"]).fails_rule("rule.peak_follows");
    run(&project, &["--module", "queue"]).passes();
}

#[test]
fn a_passive_ip_on_a_bound_shell_catches_a_fault_that_no_port_shows() {
    let shell = "module pinwright_tap (input valid, ready, input [3:0] tag, input [15:0] value);
        endmodule
        bind lane pinwright_tap tap (queued_valid, queued_ready, queued_tag, queued_value);";
    let ports = "design.sources = ['lane.sv', 'queue.sv', 'gain.sv', 'tap.sv']
        clock.clk_i = {}
        reset.rst_ni.active = 'low'
        [module.lane]
        interface.in = { bus = 'valid_ready', role = 'source', prefix = 'in_' }
        interface.out = { bus = 'valid_ready', role = 'sink', prefix = 'out_' }
        scoreboard.scaled = { from = 'in', to = 'out', expect.value = 'value * Gain' }\n";
    let tap = "bound.tap = { bus = 'valid_ready', role = 'monitor', prefix = 'tap.' }\n";
    let board = "scoreboard.queued = { from = 'in', to = 'tap' }\n";
    let bench = |project: &Project, tables: &[&str]| {
        project.write("tap.sv", shell);
        project.write("bench.toml", tables.concat());
        run(project, &[])
    };
    bench(&example(), &[ports, tap, board]).passes();
    let faulty = with_fault("queue_hides_a_waiting_sample");
    bench(&faulty, &[ports]).passes();
    bench(&faulty, &[ports, tap]).fails_rule("tap.STABLE");
    bench(&faulty, &[ports, tap, board]).fails_rule("queued.MISMATCH");
}

#[test]
fn a_fault_is_blamed_on_the_instance_or_the_connection_that_has_it() {
    let blamed = |fault| run(&with_fault(fault), &["--test", "traffic"]).fails()["rule"].clone();
    assert_eq!(blamed("queue_takes_one_too_few"), "rule.u_fine.u_queue.takes_until_full");
    assert_eq!(blamed("gain_drops_a_carry"), "u_coarse.u_gain.product.MISMATCH");
    assert_eq!(blamed("tag_wires_crossed"), "u_coarse.u_queue.out.CONNECTION");
}

#[test]
fn a_waiver_in_a_module_follows_it_into_each_instance() {
    let project = with_fault("queue_takes_one_too_few");
    project.edit(
        "bench.toml",
        "probes = \"level\"",
        "probes = \"level\"\nwaive.'rule.takes_until_full' = 'known'",
    );
    run(&project, &["--test", "traffic"]).passes();
}

#[test]
fn an_instance_may_stay_idle_but_its_traffic_does_not_stand_in_for_an_output() {
    let project = Project::copy_of("examples/hierarchy");
    let outer = "module outer(input clk_i, input rst_ni, input in_valid, output in_ready,
            input [3:0] in_tag, input [15:0] in_value, output out_valid, input out_ready,
            output [3:0] out_tag, output [15:0] out_value);
          gain u_idle(.clk_i, .rst_ni, .in_valid_i(1'b0), .out_ready_i(1'b1));
          gain u_used(.clk_i, .rst_ni, .in_valid_i(in_valid), .in_ready_o(in_ready),
            .out_valid_o(out_valid), .out_ready_i(out_ready));
        endmodule";
    let description = "[module.outer]
        interface.in = { bus = 'sample', role = 'source', prefix = 'in_' }
        interface.out = { bus = 'sample', role = 'sink', prefix = 'out_' }
        instances = { u_idle = 'gain', u_used = 'gain' }
        [module.gain]";
    project.edit("bench.toml", "[module.gain]", description);
    project.edit("bench.toml", "sources = [", "top = 'outer'\nsources = ['outer.sv', ");
    project.write(
        "outer.sv",
        outer.replace("(out_ready))", "(out_ready), .in_tag_i(0), .in_value_i(0))"),
    );
    run(&project, &["--test", "traffic"]).passes();

    let silent = outer.replace(
        ".out_valid_o(out_valid), .out_ready_i(out_ready));",
        ".out_ready_i(1'b1)); assign out_valid = 0;",
    );
    project.write("outer.sv", silent);
    project.edit("bench.toml", "scoreboard.product", "# scoreboard.product");
    run(&project, &["--test", "traffic"]).fails_rule("EMPTY");
}

#[test]
fn the_rtl_reads_the_benchs_memory() {
    let project = example();
    project.write("offsets.hex", project.read("offsets.hex").replace("55", "56"));
    run(&project, &["--test", "traffic"]).fails_rule("scaled.MISMATCH");
}

#[test]
fn a_description_that_does_not_fit_is_refused_at_its_line() {
    for (from, to, cause, shown) in [
        (
            "[module.gain]\ninterface.in = { bus = \"sample\"",
            "[module.gain]\ninterface.in = { bus = \"debug\"",
            "`u_queue.out` has the bus type `sample`, but `u_gain.in` has `debug`",
            "connections",
        ),
        ("\"u_gain.in\"]", "\"u_gain.out\"]", "need opposite roles", "connections"),
        (
            "[\"u_gain.out\", \"out\"]",
            "[\"u_gain.out\", \"in\"]",
            "need the same role",
            "connections",
        ),
        ("\"u_fine.in\"", "\"u_fine.inn\"", "did you mean `in`?", "connections"),
        ("u_gain = \"gain\"", "u_gain = \"gain\", u_self = \"lane\"", "inside itself", "instances"),
        ("u_gain = \"gain\"", "u_gain = \"gains\"", "did you mean `gain`?", "instances"),
        ("level < Depth", "level < Dept", "did you mean `Depth`?", "takes_until_full"),
        ("from = \"in\", to = \"out\" }", "from = \"in\", to = \"o\" }", "no channel", "order"),
    ] {
        let project = example();
        project.edit("bench.toml", from, to);
        run(&project, &[]).exits(2).says(cause).says("bench.toml:").says(shown);
    }
    run(&example(), &["--module", "lanes"]).exits(2).says("did you mean `lane`?");

    let project = example();
    project.edit(
        "bench.toml",
        "u_queue = \"queue\", u_gain = \"gain\"",
        "u_queue = \"gain\", u_gain = \"gain\"",
    );
    project.edit("bench.toml", "[design]", "[design]\ntop = 'scaler'");
    run(&project, &["--module", "lane"]).exits(2).says("an instance of `queue`, not `gain`");
    project.edit("bench.toml", "u_queue = \"gain\",", "u_queue = \"gain\", u_more = \"gain\",");
    run(&project, &["--module", "lane"]).exits(2).says("no instance `u_more`");
}

#[test]
fn instances_take_the_clocks_that_they_are_given() {
    let project = Project::new();
    project.write(
        "pair.sv",
        "module tick(input ck, input clear, output logic [3:0] n, output v);
           assign v = !clear;
           always_ff @(posedge ck) n <= clear ? 0 : n + 1;
         endmodule
         module pair(input fast, input slow, input rst, output [3:0] a, output [3:0] b);
           for (genvar i = 0; i < 1; i++) begin : g
             tick u_a(.ck(fast), .clear(rst), .n(a), .v());
           end
           tick u_b(.ck(slow), .clear(rst), .n(b), .v());
         endmodule",
    );
    let bench = r#"
        design.sources = "pair.sv"
        clock = { fast = { period = "4ns" }, slow = { period = "14ns" } }
        reset.rst = {}
        [module.pair.instances]
        "g[0].u_a" = { module = "tick", clocks.ck = "fast" }
        u_b = { module = "tick", clocks.ck = "slow" }
        [module.tick]
        clock.ck = {}
        reset.clear = {}
        rule.counts.always = "n == $past(n) + 4'd1"
    "#;
    project.write("bench.toml", bench);
    run(&project, &[]).passes();
    project.edit("bench.toml", "clocks.ck = \"slow\"", "clocks.ck = \"fast\"");
    run(&project, &[]).fails_rule("rule.u_b.counts");
    project.edit(
        "bench.toml",
        "u_b = { module = \"tick\", clocks.ck = \"fast\" }",
        "u_b = \"tick\"",
    );
    run(&project, &[]).exits(2).says("which clock drives its `ck`");
}
