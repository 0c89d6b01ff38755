//! What a bench file asks for is done, or else refused.

mod support;

use support::{Outcome, Project};

/// Sends odd items to `b` and even ones to `a`. While `swap` is set, it is the other way round.
const SPLITTER: &str = "module splitter(input clk, swap,
      input in_valid, output in_ready, input [7:0] in_data,
      output a_valid, input a_ready, output [7:0] a_data,
      output b_valid, input b_ready, output [7:0] b_data, output [3:0] b_user);
    wire odd = in_data[0] ^ swap;
    assign {a_valid, b_valid} = {in_valid && !odd, in_valid && odd};
    assign in_ready = odd ? b_ready : a_ready;
    assign {a_data, b_data, b_user} = {in_data, in_data, 4'h5};
  endmodule";

const BENCH: &str = "cycles = 500
    design.sources = 'splitter.sv'
    clock.clk = {}
    interface.in = { bus = 'valid_ready', role = 'source', prefix = 'in_' }
    interface.a = { bus = 'valid_ready', role = 'sink', prefix = 'a_' }
    interface.b = { bus = 'valid_ready', role = 'sink', prefix = 'b_' }
    scoreboard.data = { from = 'in', to = ['a', 'b'], route = 'data[0]', ignore = 'user' }
";

fn run(bench: &str) -> Outcome {
    let project = Project::new();
    project.write("splitter.sv", SPLITTER);
    project.write("bench.toml", bench);
    project.run(["run", "bench.toml", "--json"])
}

#[test]
fn a_field_that_only_a_later_output_has_is_not_passed_over() {
    run(BENCH).passes();
    run(&BENCH.replace(", ignore = 'user'", "")).exits(2).says("predicts the field `user`");
}
