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

#[test]
fn a_new_test_starts_from_the_table_of_the_one_that_it_is_like() {
    let swapped = "test.traffic = { tie.swap = 1, skip = true }";
    run(&format!("{BENCH}test.again.like = 'traffic'\n{swapped}")).fails_rule("data.MISROUTED");
    run(&format!("{BENCH}test.again.tie.swap = 0\n{swapped}")).passes();

    let project = Project::copy_of("examples/aps_selector");
    project.write("bench.toml", project.read("bench.toml") + "[test.again]\nlike = 'commands'\n");
    let [like, again] = ["commands", "again"].map(|test| {
        project.run(["run", "bench.toml", "--json", "--cycles", "20000", "--test", test]).json()
    });
    assert!(like["checks"].as_u64() > Some(0), "{like}");
    assert_eq!((&again["checks"], &again["coverage"]), (&like["checks"], &like["coverage"]));
}

#[test]
fn a_key_that_could_have_no_effect_is_refused_at_its_line() {
    for (table, cause) in [
        ("test.traffic.resets = true", "no reset that may come in mid-traffic"),
        ("test.traffic.max_hold = 5", "goes with `play`"),
        ("test.old = { shrunk = 'old.json', tie.swap = 1 }", "takes no `tie`"),
    ] {
        run(&format!("{BENCH}{table}")).exits(2).says(cause).says("bench.toml:8");
    }
    let limited = |prefix: &str| run(&BENCH.replace(prefix, &format!("{prefix}, max_wait = 1")));
    limited("'in_'").fails_rule("in.WAIT");
    limited("'a_'").exits(2).says("never keeps an offer waiting on `a`").says("bench.toml:5");
}
