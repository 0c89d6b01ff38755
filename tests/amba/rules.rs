//! Each rule, on traffic written out cycle by cycle in front of a passive monitor.

use pinwright::amba::{
    AxiStream, Bus, MemoryMap, Port, Route, Wiring, check_interconnect, check_memory,
};
use pinwright::sim::Level;
use pinwright::vip::{Env, Side};

use crate::{bare_env, design};

/// What the pins hold unless a cycle says otherwise, beside zeros.
const DEFAULTS: &str = "awsize=2 arsize=2 awburst=1 arburst=1 wstrb=15 wlast=1 rlast=1";

/// Drives the cycles of `script`, which `;` separates, and gives the rule that fails. A bare
/// channel such as `aw` is a transfer, and `aw?` an offer that is not taken.
fn play(mut env: Env, script: &'static str) -> Option<String> {
    let names = env.model().ports().iter().map(|port| port.name.clone());
    let names: Vec<String> = names.filter(|name| name != "clk" && name != "rst").collect();
    let signals: Vec<_> = names.iter().map(|name| env.signal(name).unwrap()).collect();
    let (run, clock) = (env.run().clone(), env.clock(None).unwrap());
    env.check_protocol_only();
    env.limits().watchdog = 200;
    env.run().spawn(async move {
        let set = |name: &str, value| {
            signals[names.iter().position(|known| known == name).expect(name)].set(value)
        };
        run.reset_released().await;
        for cycle in script.split(';').chain([""]) {
            signals.iter().try_for_each(|signal| signal.set(0))?;
            for word in DEFAULTS.split(' ').chain(cycle.split_whitespace()) {
                if let Some((name, value)) = word.split_once('=') {
                    set(name, value.parse()?)?;
                } else {
                    let channel = word.trim_end_matches('?');
                    set(&format!("{channel}valid"), 1)?;
                    set(&format!("{channel}ready"), (channel == word).into())?;
                }
            }
            run.edge(clock).await;
        }
        Ok(())
    });
    env.simulate().unwrap().failure.map(|failure| failure.rule)
}

fn wires(bus: Bus) -> (Env, Wiring) {
    let env = bare_env(&design("wires"), 1, "clk", ("rst", Level::High));
    let wiring = Wiring::by_prefix(&env, "bus", bus, Side::Monitor, "").unwrap();
    (env, wiring)
}

/// Each case is the rule that must fail, or "" for none, and a script. Ports are memories.
fn assert_verdicts(bus: Bus, cases: &[(&str, &'static str)]) {
    for (rule, script) in cases {
        let (mut env, wiring) = wires(bus);
        if bus == Bus::AxiStream {
            AxiStream::attach(&mut env, &wiring).unwrap();
        } else {
            check_memory("bus", &[Port::attach(&mut env, &wiring).unwrap()], MemoryMap::default())
                .unwrap();
        }
        let expected = (!rule.is_empty()).then(|| format!("bus.{rule}"));
        assert_eq!(play(env, script), expected, "{script}");
    }
}

#[test]
fn axi4_requests_are_checked() {
    assert_verdicts(
        Bus::Axi4,
        &[
            ("BURST", "ar arburst=3"),
            ("WRAP", "ar arburst=2 arlen=2"),
            ("WRAP", "aw awburst=2 awlen=1 awaddr=2"),
            ("LEN", "aw awburst=0 awlen=16"),
            ("SIZE", "ar arsize=3"),
            ("EXCL", "ar arlock=1 arlen=2"),
            ("EXCL", "ar arlock=1 arlen=1 araddr=4"),
            ("", "ar arlock=1 araddr=4; r rresp=1"),
            ("CACHE", "ar arcache=4"),
            ("", "ar arcache=6; r"),
            ("aw.HOLD", "aw?; ; aw"),
            ("ar.STABLE", "ar?; ar araddr=4"),
            ("w.STABLE", "w?; w wdata=1"),
        ],
    );
}

#[test]
fn from_3841_on_a_32_bit_bus_64_beats_are_legal_and_65_are_not() {
    // The legal burst fails only later, for never getting its data.
    assert_verdicts(
        Bus::Axi4,
        &[("MISSING", "ar araddr=3841 arlen=63"), ("4KB", "ar araddr=3841 arlen=64")],
    );
}

#[test]
fn three_single_bytes_from_address_1_use_lanes_1_2_and_3() {
    assert_verdicts(
        Bus::Axi4,
        &[
            (
                "",
                "aw awaddr=1 awsize=0 awlen=2; w wstrb=2 wlast=0; w wstrb=4 wlast=0; w wstrb=8; b",
            ),
            ("STRB", "aw awaddr=1 awsize=0 awlen=2; w wstrb=1 wlast=0"),
            ("STRB", "aw awaddr=1 awsize=0 awlen=2; w wstrb=2 wlast=0; w wstrb=2 wlast=0"),
            ("STRB", "w wstrb=15; aw awaddr=1"),
            ("", "aw awaddr=1 w wstrb=0; b"),
        ],
    );
}

#[test]
fn two_addresses_and_then_two_beats_pair_in_order() {
    assert_verdicts(
        Bus::Axi4,
        &[
            (
                "",
                "aw; aw awaddr=4; w wdata=7; w wdata=9; b; b; ar araddr=4; r rdata=9; ar; r rdata=7",
            ),
            ("MISMATCH", "aw; aw awaddr=4; w wdata=7; w wdata=9; b; b; ar; r rdata=9"),
            ("", "w wdata=7; w wdata=9; aw; aw awaddr=4; b; b; ar araddr=4; r rdata=9"),
            ("WORDER", "aw awlen=1; aw awid=1; w"),
        ],
    );
}

#[test]
fn axi4_beats_and_responses_are_checked() {
    assert_verdicts(
        Bus::Axi4,
        &[
            ("LAST", "aw w wlast=0"),
            ("LAST", "aw awlen=1 w"),
            ("LAST", "ar arlen=1; r"),
            ("LAST", "ar; r rlast=0"),
            ("BDEP", "b"),
            ("BDEP", "aw; w b"),
            ("BDEP", "w; aw b"),
            ("BDEP", "aw w; b; b"),
            ("RDEP", "r?"),
            ("RDEP", "ar r"),
            ("ID", "ar arid=1; r rid=2"),
            ("ID", "aw w awid=1; b"),
            ("", "ar arlen=1; ar arid=1 araddr=64; r rlast=0; r rid=1; r"),
            ("EXOKAY", "aw w; b bresp=1"),
            ("RESPONSE", "aw w; b bresp=2"),
            ("MISSING", "aw w"),
            ("MISSING", "aw w; b; w"),
            ("b.STABLE", "aw w; b? bresp=2; b"),
        ],
    );
}

#[test]
fn a_byte_has_several_right_values_only_where_accesses_raced() {
    assert_verdicts(
        Bus::Axi4,
        &[
            ("", "aw w wdata=1; b; aw w wdata=2 ar; b; r rdata=1"),
            ("", "aw w wdata=1; b; aw w wdata=2 ar; b; r rdata=2"),
            ("MISMATCH", "aw w wdata=1; b; aw w wdata=2 ar; b; r rdata=3"),
            ("MISMATCH", "aw w wdata=1; b; aw w wdata=2; b; ar; r rdata=1"),
            ("", "aw w wdata=1; aw w wdata=2 awid=1; b; b bid=1; ar; r rdata=1"),
            ("MISMATCH", "aw w wdata=1; aw w wdata=2; b; b; ar; r rdata=1"),
            ("MISMATCH", "ar; r rdata=5; ar; r rdata=6"),
            ("MISMATCH", "aw w wdata=257; b; aw w wstrb=1 wdata=2 ar; b; r rdata=2"),
        ],
    );
}

#[test]
fn axi4_lite_has_no_exokay() {
    assert_verdicts(Bus::Axi4Lite, &[("", "ar; r"), ("LITE", "ar; r rresp=1")]);
}

#[test]
fn a_stream_has_no_strobe_without_keep() {
    let cases = [("", "t tkeep=7 tstrb=5"), ("KEEP", "t tkeep=3 tstrb=5"), ("HOLD", "t?")];
    assert_verdicts(Bus::AxiStream, &cases);
}

#[test]
fn apb_phases_are_checked() {
    assert_verdicts(
        Bus::Apb,
        &[
            (
                "",
                "psel=1 pready=1 pslverr=1; psel=1 penable=1 pslverr=1; psel=1 penable=1 pready=1",
            ),
            ("", "penable=1 pready=1; psel=1 pwdata=1; psel=1 penable=1 pready=1 pwdata=2"),
            ("PSETUP", "psel=1 penable=1"),
            ("PSETUP", "psel=1; psel=1"),
            ("PSETUP", "psel=1; psel=1 penable=1; penable=1"),
            ("PSETUP", "psel=1; psel=1 penable=1 pready=1; penable=1"),
            ("PSTABLE", "psel=1; psel=1 penable=1 paddr=4"),
            ("PSTABLE", "psel=1 pwrite=1; psel=1 pwrite=1 penable=1 pwdata=1"),
            ("PSTRB", "psel=1 pstrb=1"),
            ("RESPONSE", "psel=1; psel=1 penable=1 pready=1 pslverr=1"),
        ],
    );
}

#[test]
fn an_interconnect_passes_on_each_request_once() {
    // The AXI pins stand for a manager's port, and the APB pins for a subordinate's.
    let verdict = |script| {
        let (mut env, wiring) = wires(Bus::Axi4Lite);
        let manager = Port::attach(&mut env, &wiring).unwrap();
        let wiring = Wiring::by_prefix(&env, "apb", Bus::Apb, Side::Monitor, "").unwrap();
        let port = Port::attach(&mut env, &wiring).unwrap();
        let route = Route { port, range: 256..=511, relative: true, reshaped: false };
        check_interconnect(&mut env, "map", &[manager], &[route], MemoryMap::default()).unwrap();
        play(env, script).unwrap_or_default()
    };
    assert_eq!(verdict("ar araddr=256; psel=1; psel=1 penable=1 pready=1 prdata=5; r rdata=5"), "");
    assert_eq!(
        verdict("ar araddr=256; psel=1; psel=1 penable=1 pready=1 prdata=5; r"),
        "map.MISMATCH"
    );
    assert_eq!(verdict("ar araddr=260; psel=1"), "map.ROUTE");
    assert_eq!(verdict("aw w awaddr=256; b"), "map.MISSING");
    assert_eq!(verdict("ar araddr=256; r"), "map.MISSING");
}
