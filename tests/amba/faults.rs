//! The default tests catch each planted fault, on the rule that it breaks.

use crate::designs;
use crate::support::{Project, faults};

fn assert_caught(design: &str, expected: &[(&str, &str)]) {
    let mut names: Vec<&str> = expected.iter().map(|fault| fault.0).collect();
    names.sort_unstable();
    assert_eq!(faults(design), names, "each patch needs its rule");
    for (fault, rule) in expected {
        let (project, bench) = if design == "axi_ram" {
            (Project::with_fault(design, fault), "rtl/axi/axi_ram.toml".to_owned())
        } else {
            let project = designs();
            project.patch(&format!("{design}/{fault}"));
            (project, format!("{design}.toml"))
        };
        let run = |seed: u32| project.run(["run", &bench, "--json", "--seed", &seed.to_string()]);
        let caught = (1..=3).map(run).find(|outcome| outcome.code != 0);
        let failure = caught.unwrap_or_else(|| panic!("{fault} passed three seeds")).fails();
        assert!(rule.split('|').any(|rule| failure["rule"] == rule), "{fault}: {failure:#}");
    }
}

#[test]
fn faults_in_the_axi_ram_are_caught() {
    assert_caught(
        "axi_ram",
        &[
            ("address_bit_ignored", "axi.MISMATCH"),
            ("bid_loses_top_bit", "axi.ID|axi.BDEP"),
            ("empty_strobes_write_everything", "axi.MISMATCH"),
            ("last_word_missing", "axi.RESPONSE"),
            ("longest_read_ends_early", "axi.LAST"),
            ("narrow_fixed_burst_advances", "axi.MISMATCH"),
            ("read_answers_exokay", "axi.EXOKAY"),
            ("response_does_not_wait_for_data", "axi.BDEP"),
            ("response_dropped_when_full", "axi.MISSING|axi.RESPONSE|axi.MISMATCH"),
            ("rvalid_not_reset", "axi.r.RESET"),
            ("rvalid_waits_for_rready", "axi.r.NOWAIT"),
            ("rvalid_withdrawn", "axi.r.HOLD"),
            ("same_id_overtakes", "axi.LAST|axi.MISMATCH|axi.RESPONSE"),
            ("stalled_rdata_overwritten", "axi.r.STABLE"),
            ("wrap_of_16_does_not_wrap", "axi.MISMATCH"),
            ("wready_follows_wvalid", "axi.COMB"),
            ("write_error_unreported", "axi.RESPONSE"),
            ("write_lost_during_read_of_same_word", "axi.MISMATCH"),
        ],
    );
}

#[test]
fn faults_in_an_apb_memory_are_caught() {
    assert_caught(
        "apb_ram",
        &[
            ("error_starts_late", "apb.RESPONSE"),
            ("strobe_ignored", "apb.MISMATCH"),
            ("writes_when_not_selected", "apb.MISMATCH"),
        ],
    );
}

#[test]
fn faults_in_a_bridge_are_caught() {
    assert_caught(
        "lite_to_apb",
        &[
            ("pready_taken_in_setup", "apb0.PSETUP|apb1.PSETUP"),
            ("pslverr_dropped", "interconnect.RESPONSE"),
            ("pwdata_changes_in_wait_state", "apb0.PSTABLE|apb1.PSTABLE"),
            ("selects_the_other_subordinate", "interconnect.ROUTE"),
            ("strobes_on_reads", "apb0.PSTRB|apb1.PSTRB"),
        ],
    );
}

#[test]
fn faults_in_a_register_slice_are_caught() {
    assert_caught(
        "axi_slice",
        &[
            ("data_inverted_both_ways", "interconnect.MISMATCH"),
            ("protection_dropped", "interconnect.ROUTE"),
            ("rready_follows_rvalid", "m.COMB"),
            ("wvalid_waits_for_awready", "m.w.NOWAIT"),
        ],
    );
}

#[test]
fn faults_in_a_stream_are_caught() {
    assert_caught(
        "stream_narrower",
        &[
            ("hole_ends_the_beat", "frames.MISMATCH|frames.MISSING"),
            ("tlast_on_both_halves", "frames.MISMATCH|frames.MISSING"),
        ],
    );
}
