//! The ready-made register tests, on designs behind APB, AXI4-Lite and a described bus.

mod support;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use pinwright::base::{Choices, Source};
use pinwright::ral::RegistersConfig;
use pinwright::sim::{ClockConfig, Design, Model, ResetConfig};
use pinwright::vip::{BusConfig, Env, Interface, InterfaceConfig};
use serde_json::Value;
use support::{Outcome, Project, python_tool, repo};

fn run(project: &Project) -> Outcome {
    project.run(["run", "bench.toml", "--json", "--cycles", "2000"])
}

/// The test and the rule of each failure.
fn failures(outcome: &Outcome) -> BTreeSet<String> {
    let json = outcome.exits(1).json();
    let text = |failure: &Value, key: &str| failure[key].as_str().unwrap().to_owned();
    let failures = json["failures"].as_array().unwrap().iter();
    failures.map(|failure| text(failure, "test") + " " + &text(failure, "rule")).collect()
}

#[test]
fn the_mailbox_passes_every_test_over_a_described_bus() {
    let project = Project::copy_of("examples/registers");
    assert_eq!(run(&project).passes()["passed"], 7);
    project.run(["run", "bench.toml", "--json", "--seed", "2", "-G", "QUEUES=1"]).passes();
}

#[test]
fn each_fault_of_the_mailbox_is_caught_by_the_test_that_is_meant_for_it() {
    let caught = [
        ("last_entry_aliases", "table_walk", "MIRROR"),
        ("last_limit_answers_error", "reset", "RESPONSE"),
        ("lock_written_twice", "bit_bash", "MIRROR"),
        ("one_clears_every_bit", "bit_bash", "MIRROR"),
        ("read_does_not_clear", "reset", "MIRROR"),
        ("read_only_write_lands_elsewhere", "aliasing", "RESET_VALUE"),
        ("register_not_reset", "reset", "RESET_VALUE"),
        ("strobe_ignored", "read_write", "MIRROR"),
        ("stuck_bit", "bit_bash", "MIRROR"),
        ("unmapped_answers_okay", "aliasing", "UNMAPPED"),
        ("unmapped_write_lands", "aliasing", "MIRROR"),
        ("wrong_reset_value", "reset", "RESET_VALUE"),
    ];
    assert_eq!(support::faults("mailbox"), caught.map(|fault| fault.0));
    for (fault, test, rule) in caught {
        let project = Project::copy_of("examples/registers");
        project.patch(&format!("mailbox/{fault}"));
        let failures = failures(&run(&project));
        assert!(
            failures.contains(&format!("register_{test} registers.{rule}")),
            "{fault}: {failures:?}"
        );
    }
}

#[test]
fn an_exclusion_takes_a_field_out_of_the_tests_that_it_names() {
    let project = Project::copy_of("examples/registers");
    project.patch("mailbox/wrong_reset_value");
    let amended = |tests: &str| {
        let bench = std::fs::read_to_string(repo("examples/registers/bench.toml")).unwrap();
        project.write(
            "bench.toml",
            format!("{bench}[registers.amend.'control.mode']\nexclude = {tests}"),
        );
        run(&project)
    };
    amended("['reset']").passes();
    assert!(failures(&amended("['bit_bash']")).contains("register_reset registers.RESET_VALUE"));
}

#[test]
fn the_predictor_checks_traffic_that_the_model_did_not_make() {
    let project = Project::copy_of("examples/registers");
    let accesses = "[[entry]]\ncount = 200\nfields = { addr = 4, be = 15, write = 'index % 2' }";
    project.write("accesses.toml", accesses);
    let play = || project.run(["run", "bench.toml", "--json", "--play", "accesses.toml"]);
    assert_eq!(play().passes()["checks"], 200, "two fields in each of 100 reads");
    project.patch("mailbox/stuck_bit");
    play().fails_rule("registers.MIRROR");
}

#[derive(serde::Deserialize)]
struct Tables {
    clock: IndexMap<String, ClockConfig>,
    reset: IndexMap<String, ResetConfig>,
    interface: IndexMap<String, InterfaceConfig>,
    registers: RegistersConfig,
}

#[test]
fn a_sequence_reads_writes_and_updates_by_name() -> anyhow::Result<()> {
    let path = repo("examples/registers/bench.toml");
    let file: Tables = Source::read(&path)?.parse_toml()?;
    let model = Model::new(&support::library(&Design::of_bench_file(&path)?), 1, &[])?;
    let mut env = Env::new(model, Choices::new(1), 0);
    let clock = env.add_clock("clk_i", &file.clock[0])?;
    env.add_reset("rst_ni", &file.reset[0])?;
    for (name, config) in &file.interface {
        let interface = Interface::expand(&env, name, config)?.remove(0);
        BusConfig::of_handshake(&env, &interface).unwrap().attach(&mut env, &interface)?;
    }
    let config = file.registers;
    let registers = env.add_registers(config.build(&path, &env.parameters())?.into(), clock);
    registers.attach_channels(&mut env, &config.adapter.unwrap(), true)?;
    env.run().spawn(async move {
        registers.write("limit[2].frames", 300).await?;
        assert_eq!([registers.mirrored("limit[2]")?, registers.read("limit[1]").await?], [300, 64]);
        registers.set_desired("control.enable", 1)?;
        registers.set_desired("control.mode", 2)?;
        registers.update().await?;
        assert_eq!(registers.read("control").await?, 5);
        let entry = registers.map().find("route")?.at(17);
        registers.write(entry, 0xabcd_0000_1234).await?;
        assert_eq!(registers.read(entry).await?, 0xabcd_0000_1234);
        registers.run().reset().await;
        assert_eq!(registers.read("control").await?, 0x0a);
        Ok(())
    });
    let outcome = env.simulate()?;
    // The update is one write, and the entry is two words.
    assert_eq!((outcome.failure, outcome.transfers), (None, 2 * 9));
    Ok(())
}

/// A block that PeakRDL builds from `timer.rdl`, with the map that it exports before any `fault`.
fn timer(cpu_interface: &str, bus: &str, prefix: &str, fault: Option<&str>) -> Project {
    let project = Project::copy_of("tests/data/registers");
    let peakrdl = |arguments: &[&str]| {
        Outcome::of(python_tool("peakrdl").args(arguments).current_dir(project.root())).exits(0);
    };
    peakrdl(&["ip-xact", "timer.rdl", "-o", "timer.xml"]);
    fault.inspect(|fault| project.patch(&format!("timer/{fault}")));
    peakrdl(&["regblock", "timer.rdl", "-o", "rtl", "--cpuif", cpu_interface]);
    let bench = format!(
        r#"design.sources = ["rtl/timer_pkg.sv", "rtl/timer.sv"]
        clock.clk = {{}}
        reset.rst = {{}}
        interface.cpu = {{ bus = "{bus}", role = "manager", prefix = "{prefix}" }}
        [registers]
        import = "timer.xml"
        amend."control.start" = {{ access = "WC", volatile = false }}"#
    );
    project.write("bench.toml", bench);
    project
}

#[test]
fn e2e_a_peakrdl_block_agrees_with_its_ipxact_map_over_apb() {
    assert_eq!(run(&timer("apb4-flat", "apb", "s_apb_", None)).passes()["passed"], 6);
}

#[test]
fn a_peakrdl_block_agrees_with_its_ipxact_map_over_axi_lite() {
    assert_eq!(run(&timer("axi4-lite-flat", "axi4_lite", "s_axil_", None)).passes()["passed"], 6);
}

#[test]
fn a_peakrdl_block_that_differs_from_its_map_is_caught() {
    let short = timer("apb4-flat", "apb", "s_apb_", Some("field_one_bit_short"));
    let set = timer("axi4-lite-flat", "axi4_lite", "s_axil_", Some("toggle_built_as_set"));
    for (project, field) in [(short, "`control.divider`"), (set, "`flags.one_toggles`")] {
        assert!(failures(run(&project).says(field)).contains("register_bit_bash registers.MIRROR"));
    }
}

#[test]
fn a_register_with_no_access_is_not_an_unmapped_address() {
    let project = Project::copy_of("examples/registers");
    project.edit("bench.toml", "access = \"RO\", volatile = true", "access = \"NOACCESS\"");
    run(&project).passes();
}
