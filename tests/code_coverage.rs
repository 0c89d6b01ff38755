//! Code coverage changes no result, and counts only what the design did.

mod support;

use serde_json::Value;
use support::Project;

const BENCH: &str = r#"
design = { sources = "top.sv", top = "top" }
cycles = 300
clock.clk = {}
reset.rst = {}
interface.in = { bus = "valid_only", role = "source", prefix = "in_" }
interface.out = { bus = "valid_only", role = "sink", prefix = "out_" }
"#;

/// The summary of a regression with code coverage, which must see what one without does.
fn covered(declarations: &str, body: &str) -> Value {
    let project = Project::new();
    let design = format!(
        "{declarations}
        module top (
          input logic clk, rst, in_valid, input logic [7:0] in_data,
          output logic out_valid, output logic [7:0] out_data);
        always_ff @(posedge clk) out_valid <= in_valid && !rst;
        {body}
        endmodule"
    );
    project.write("top.sv", design);
    project.write("bench.toml", BENCH);
    let regress = ["regress", "bench.toml", "--json", "--seeds", "3"];
    let plain = project.run(regress).passes();
    let covered = project.run(regress.iter().chain(&["--code-coverage"])).passes();
    assert_eq!(covered["digest"], plain["digest"], "{body}");
    covered
}

#[test]
fn e2e_logic_that_reads_the_time_or_draws_numbers_runs_as_often_with_coverage() {
    for call in ["$urandom", "$time"] {
        // Only a build with coverage keeps `unused`, and with it logic that reads the clock.
        let body = format!(
            "wire unused = clk & in_valid;
             logic [7:0] sum;
             always_comb sum = in_data + 8'({call} % 251);
             always_ff @(posedge clk) out_data <= sum;"
        );
        covered("", &body);
    }
}

#[test]
fn e2e_a_delayed_assign_makes_the_same_events_with_coverage() {
    let body = "wire unused = clk & in_valid;
        logic [7:0] late;
        assign #2 late = in_data;
        always_ff @(posedge clk) out_data <= #3 late;";
    covered("`timescale 1ns/1ps", body);
}

#[test]
fn e2e_power_on_toggles_nothing_in_an_interface() {
    let link = "interface link (input logic clk, rst, input logic [15:0] d);
          logic [15:0] held;
          always_ff @(posedge clk) held <= rst ? 16'h00ff : d;
        endinterface";
    let body = "link u_link (.clk, .rst, .d({7'd0, in_data[0], 8'hff}));
        always_ff @(posedge clk) out_data <= u_link.held[8:1];";
    let holes = covered(link, body)["coverage"]["code_holes"].to_string();
    let is_old = pinwright_build::Verilator::find().unwrap().version < 5052;
    let stuck = if is_old { 15 } else { 30 };
    assert!(holes.contains(&format!("toggle held ({stuck} from")), "{holes}");
}

#[test]
fn e2e_a_design_may_have_covergroups_if_its_verilator_knows_them() {
    let is_old = pinwright_build::Verilator::find().unwrap().version < 5052;
    let group = "covergroup values @(posedge clk);
          data: coverpoint in_data { bins low = {[0:9]}; bins high = {[10:255]}; }
        endgroup
        values u_values = new;";
    let body = "always_ff @(posedge clk) out_data <= in_data;";
    let summary = covered("", &format!("{}\n{body}", if is_old { "" } else { group }));
    assert_eq!(summary["coverage"]["line"], 100.0);
}
