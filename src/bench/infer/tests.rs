//! Inference from names alone, on lists of ports.

use pinwright_build::{Elaborated, Survey};

use super::draft::Draft;
use super::text;
use crate::base::Source;
use crate::bench::BenchFile;
use crate::sim::{Design, Direction, Port};

/// The bench file for inputs and outputs written as `name` or `name:width`.
fn bench(inputs: &str, outputs: &str) -> String {
    let port = |text: &str, direction| {
        let (name, width) = text.split_once(':').unwrap_or((text, "1"));
        Port::new(name, direction, width.parse().unwrap())
    };
    let inputs = inputs.split_whitespace().map(|text| port(text, Direction::Input));
    let outputs = outputs.split_whitespace().map(|text| port(text, Direction::Output));
    let ports = inputs.chain(outputs).collect();
    let elaborated = Elaborated { top: "top".into(), ports, ..Elaborated::default() };
    let survey = Survey { elaborated, ..Survey::default() };
    let text = text(&Draft::new(&Design::new(), &survey).tables());
    BenchFile::parse(&Source::new("bench.toml", &text)).unwrap_or_else(|e| panic!("{e}\n{text}"));
    text
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn one_stream_in_and_one_out_is_found_in_every_style() {
    for (inputs, outputs) in [
        ("in_valid in_data:8 out_ready", "in_ready out_data:8 out_valid"),
        ("valid_i data_i:8 ready_i", "ready_o data_o:8 valid_o"),
        ("i_valid i_data:8 o_ready", "i_ready o_data:8 o_valid"),
        ("S_VLD S_DAT:8 M_RDY", "S_RDY M_DAT:8 M_VLD"),
        ("dataInValid dataIn:8 dataOutReady", "dataInReady dataOut:8 dataOutValid"),
        ("din_vld din:8 dout_rdy", "din_rdy dout:8 dout_vld"),
        ("wvalid_i wdata_i:8 rready_i", "wready_o rdata_o:8 rvalid_o"),
        ("io_enq_valid io_enq_bits:8 io_deq_ready", "io_enq_ready io_deq_bits:8 io_deq_valid"),
        ("req_valid req_data:8 rsp_ready", "req_ready rsp_data:8 rsp_valid"),
        ("up.valid up.payload:8 dn.ready", "up.ready dn.payload:8 dn.valid"),
        ("req_i data_i:8 gnt_i", "gnt_o data_o:8 req_o"),
        ("a_valid a:8 b_ready", "a_ready b:8 b_valid"),
    ] {
        let pin = |list: &'static str, at| list.split(' ').nth(at).unwrap().trim_end_matches(":8");
        let pins = |valid, ready, data| {
            format!("pins = {{ valid = \"{valid}\", ready = \"{ready}\", data = \"{data}\" }}")
        };
        let source = pins(pin(inputs, 0), pin(outputs, 0), pin(inputs, 1));
        let sink = pins(pin(outputs, 2), pin(inputs, 2), pin(outputs, 1));
        let text = bench(&format!("clk {inputs} cfg_data:8"), &format!("{outputs} level:4"));
        assert_has(&text, &[&format!("\"source\"\n{source}"), &format!("\"sink\"\n{sink}")]);
        assert_has(&text, &["[scoreboard.data]", "tied to 0: cfg_data.", "checks: level."]);
    }
}

#[test]
fn the_two_sides_of_a_fifo_are_found_in_every_style() {
    for (inputs, outputs) in [
        ("wr_en din:8 rd_en", "full dout:8 empty almost_full almost_empty rd_valid"),
        ("push_i data_i:8 pop_i", "full_o data_o:8 empty_o usage_o:4"),
        ("winc wdata:8 rinc", "wfull rdata:8 rempty awfull arempty"),
        ("wrreq data:8 rdreq", "wrfull q:8 rdempty rdfull wrempty"),
        ("i_wr i_data:8 i_rd", "o_full o_data:8 o_empty o_fill:5"),
        ("WE D:8 RE", "FIFO_FULL Q:8 FIFO_EMPTY"),
    ] {
        let pin = |list: &'static str, at| list.split(' ').nth(at).unwrap().trim_end_matches(":8");
        let pins = |enable, key, flag, data| {
            format!("pins = {{ enable = \"{enable}\", {key} = \"{flag}\", data = \"{data}\" }}")
        };
        let push = pins(pin(inputs, 0), "full", pin(outputs, 0), pin(inputs, 1));
        let pull = pins(pin(inputs, 2), "empty", pin(outputs, 2), pin(outputs, 1));
        let text = bench(inputs, outputs);
        assert_has(&text, &[&push, &pull, "[scoreboard.data]"]);
        assert_eq!(text.matches("[interface.").count(), 2, "{text}");
    }
    assert_has(&bench("wpush rpop", "wfull rempty"), &["[interface.write]", "[interface.read]"]);
    assert_has(&bench("write read", "full_n empty_n"), &["full = \"!full_n\"", "\"!empty_n\""]);
}

#[test]
fn resets_are_told_by_name_with_their_polarity() {
    for name in ["rst_n", "rst_ni", "ARESETn", "nreset", "i_nRst", "PRESETN", "resetb", "wrst_n"] {
        assert_has(&bench(name, ""), &[&format!("[reset.{name}]\nactive = \"low\"")]);
    }
    for name in ["rst", "i_reset", "areset", "srst_i", "wb_rst_i"] {
        assert_has(&bench(name, ""), &[&format!("[reset.{name}]\nactive = \"high\"")]);
    }
    assert!(!bench("first burst rstart reset_value clk_en", "").contains("[reset"));
}

#[test]
fn each_interface_gets_the_clock_that_it_is_named_after() {
    let text = bench("rclk wclk rrst wrst winc rinc", "wfull rempty");
    assert_has(&text, &["\"source\"\nclock = \"wclk\"", "\"sink\"\nclock = \"rclk\""]);
    assert_has(&text, &["[reset.wrst]\nactive = \"high\"\nclock = \"wclk\""]);
}

#[test]
fn operands_and_results_are_fields_but_their_function_is_not_guessed() {
    let text = bench("valid_i a_i:8 b_i:8 tag_i:2 en flush_n", "valid_o sum_o:9 tag_o:2 busy_o:2");
    assert_has(&text, &["a = \"a_i\", b = \"b_i\"", "ignore = [\"sum\"]", "en = 1\nflush_n = 1"]);
    let text = bench("in_valid in_a:8 in_b:8", "out_valid out_sum:8");
    assert_has(&text, &["The data of `in`, `out` is unchecked"]);
    assert!(!text.contains("\n[scoreboard"), "{text}");
}

#[test]
fn amba_ports_get_a_prefix_and_flattened_ones_a_count() {
    let inputs = "S_AWVALID S_AWADDR:8 S_WVALID S_WDATA:32 S_BREADY S_ARVALID S_ARADDR:8 S_RREADY";
    let outputs = "S_AWREADY S_WREADY S_BVALID S_ARREADY S_RVALID S_RDATA:32";
    let lite = "[interface.s]\nbus = \"axi4_lite\"\nrole = \"manager\"\nprefix = \"S_\"\n\n";
    assert_has(&bench(inputs, outputs), &[lite, "Assumed: `s` is a memory"]);
    assert_has(
        &bench(outputs, &format!("{inputs} S_AWLEN:8")),
        &["\"axi4\"\nrole = \"subordinate\""],
    );

    let port_a = bench(&inputs.replace("S_", "S_A_"), &outputs.replace("S_", "S_A_"));
    assert_has(&port_a, &["\"axi4_lite\"\nrole = \"manager\"\nprefix = \"S_A_\"\n\n"]);

    let apb = bench("psel_i penable_i paddr_i:8 pwrite_i pwdata_i:32 PWSTRB:4", "prdata_o:32");
    assert_has(&apb, &["bus = \"apb\"", "prefix = \"\"\npins = { pstrb = \"PWSTRB\" }"]);

    let inputs = "s_axis_tvalid:4 s_axis_tdata:32 m_axis_tready pause_req";
    let text = bench(inputs, "s_axis_tready:4 m_axis_tvalid m_axis_tdata:8 pause_ack");
    assert_has(&text, &["count = 4\nprefix = \"s_axis_\"", "from = \"s_axis\"", "0: pause_req."]);
}

#[test]
fn selects_route_a_demultiplexer_and_narrow_a_multiplexer_to_its_first_input() {
    let text = bench("valid_i data_i:8 sel_i ready_i:2", "ready_o valid_o:2 data_o:8");
    assert_has(
        &text,
        &["valid = \"valid_o[1]\", ready = \"ready_i[1]\", data = \"data_o\"", "route = \"sel\""],
    );
    let text = bench("valid_i:4 data_i:32 sel_i:2 ready_i", "ready_o:4 valid_o data_o:8");
    assert_has(&text, &["slice = [0, 4]", "tied to 0: sel_i."]);
}

proptest::proptest! {
    #[test]
    fn any_ports_give_a_file_that_parses(
        names in proptest::collection::hash_set(
            "(s_|m\\.|w|rd_|é|\")?(t?valid|t?ready|t?data|full|empty|en|clk|rst|req|ack|[a-z#\\\\])(_i|_n|\\[0\\])?",
            0..24,
        ),
        widths in proptest::collection::vec((1..3u32, proptest::bool::ANY), 24),
    ) {
        let mut lists = [String::new(), String::new()];
        for (name, (width, is_output)) in names.iter().zip(widths) {
            lists[usize::from(is_output)] += &format!("{name}:{width} ");
        }
        bench(&lists[0], &lists[1]);
    }
}
