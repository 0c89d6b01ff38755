//! Stimulus files convert without loss, load in Icarus, and are refused when damaged.

mod support;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use pinwright::base::{Result, Source};
use pinwright::stimulus::{Format, Stimulus, Vector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use support::{Outcome, Project, repo};

const EXAMPLES: [&str; 2] = ["examples/stimulus/memory.toml", "examples/stimulus/packets.json"];

fn example(name: &str) -> Stimulus {
    Stimulus::open(&repo(name), Some(3), None).unwrap()
}

fn vectors(stimulus: &Stimulus) -> Vec<Vector> {
    stimulus.vectors().unwrap().map(Result::unwrap).collect()
}

fn bytes(stimulus: &Stimulus, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    stimulus.write(&mut bytes, format).unwrap();
    bytes
}

fn reopen(project: &Project, bytes: impl AsRef<[u8]>) -> Result<Stimulus> {
    Stimulus::open(&project.write("stimulus", bytes), None, None)
}

fn offset_in(refusal: Result<Stimulus>) -> usize {
    let message = refusal.expect_err("the file is faulty").to_string();
    let after = message.split_once("byte offset ").unwrap_or_else(|| panic!("{message}")).1;
    after.split([' ', ',']).next().unwrap().parse().unwrap()
}

#[test]
fn the_command_generates_converts_and_prints() {
    let project = Project::copy_of("examples/stimulus");
    let read = |name| fs::read(project.path(name)).unwrap();
    project.run(["gen", "memory.toml", "-o", "a.bin", "--seed", "3"]).exits(0);
    assert_eq!(read("a.bin"), bytes(&example(EXAMPLES[0]), Format::Bin));
    project.run(["gen", "a.bin", "-o", "a.hex"]).exits(0);
    project.run(["gen", "a.hex", "-o", "b.hex", "--format", "bin"]).exits(0);
    assert_eq!(read("b.hex"), read("a.bin"));
    let printed = project.run(["gen", "memory.toml", "-o", "-", "--seed", "3"]);
    assert_eq!(printed.exits(0).stdout, project.read("a.hex"));
    assert!(project.run(["gen", "--schema"]).exits(0).json()["properties"]["entry"].is_object());
}

#[test]
fn a_refused_configuration_writes_nothing() {
    let project = Project::new();
    project.write("late.toml", "[[entry]]\ncount = 100_000\nfields.id = 'index / 6000'");
    project.write("old.bin", "kept");
    project.run(["gen", "late.toml", "-o", "old.bin"]).exits(2).says("late.toml:3");
    assert_eq!(project.read("old.bin"), "kept");
    assert_eq!(project.run(["gen", "late.toml", "-o", "-"]).exits(2).stdout, "");
    project.write("good.toml", "[[entry]]");
    project.run(["gen", "good.toml", "-o", "./good.toml"]).exits(2);
    assert_eq!(project.read("good.toml"), "[[entry]]");
}

#[test]
fn icarus_reads_the_same_vectors() {
    for stimulus in EXAMPLES.map(example) {
        let (project, layout) = (Project::new(), stimulus.layout());
        stimulus.save(&project.path("vectors.hex"), Format::Hex).unwrap();
        let (mut members, mut display, mut expected) =
            (String::new(), String::new(), String::new());
        for field in layout.fields() {
            writeln!(members, "logic [{}:0] {};", field.width - 1, field.name).unwrap();
            writeln!(display, "$write(\" %h\", vector.{});", field.name).unwrap();
        }
        for vector in vectors(&stimulus) {
            let fields = layout.fields().iter().map(|field| format!(" {:x}", vector.bits(field)));
            writeln!(expected, "{}{}", vector.launch, fields.collect::<String>()).unwrap();
        }
        let count = stimulus.count();
        let bench = format!(
            "module reader;
              typedef struct packed {{ logic [63:0] launch; {members} }} vector_t;
              vector_t vector, memory [0:{count}-1];
              initial begin
                $readmemh(\"vectors.hex\", memory);
                for (int i = 0; i < {count}; i++) begin
                  vector = memory[i];
                  $write(\"%0d\", vector.launch); {display} $display;
                end
              end
            endmodule"
        );
        project.write("reader.sv", bench);
        let tool = |name: &str, arguments: &[&str]| {
            Outcome::of(Command::new(name).args(arguments).current_dir(project.root()))
        };
        tool("iverilog", &["-g2012", "-o", "reader", "reader.sv"]).exits(0);
        assert_eq!(tool("vvp", &["reader"]).exits(0).stdout, expected);
    }
}

/// Users store both files and seeds, so neither may change its meaning.
#[test]
fn version_one_files_and_seeds_keep_their_meaning() {
    let stored = repo("tests/data/stimulus/version1.hex");
    let config = "axi.data_width = 64
        [[entry]]
        count = 6
        time.gap = [0, 9]
        fields = { burst = [0, 2], size = [0, 3], length = [0, 255], strobes = [0, 255] }";
    let stimulus = Stimulus::generate(&Source::new("config", config), Some(7), None).unwrap();
    assert_eq!(bytes(&stimulus, Format::Hex), fs::read(&stored).unwrap());
    assert_eq!(bytes(&stimulus, Format::Bin), fs::read(stored.with_extension("bin")).unwrap());
    let newer = fs::read_to_string(stored).unwrap().replace("version 1", "version 2");
    assert!(reopen(&Project::new(), newer).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn every_truncation_and_flipped_bit_of_a_binary_file_is_refused_with_its_offset() {
    let (project, stimulus) = (Project::new(), example(EXAMPLES[1]));
    let good = bytes(&stimulus, Format::Bin);
    let record = (64 + stimulus.layout().width() as usize).div_ceil(8) + 4;
    let first = good.len() - record * stimulus.count() as usize;
    for at in 1..good.len() {
        let start = at.checked_sub(first).map_or(0, |into| at - into % record);
        let mut flipped = good.clone();
        flipped[at] ^= 1 << (at % 8);
        assert_eq!(offset_in(reopen(&project, flipped)), start, "flipped at {at}");
        assert_eq!(offset_in(reopen(&project, &good[..at])), start, "cut at {at}");
    }
    assert_eq!(offset_in(reopen(&project, [&good[..], b"x"].concat())), good.len());
}

#[test]
fn damage_to_a_hexadecimal_file_is_refused_with_its_offset_or_harmless() {
    let (project, stimulus) = (Project::new(), example(EXAMPLES[1]));
    let (good, expected) = (bytes(&stimulus, Format::Hex), vectors(&stimulus));
    let body = good.windows(2).position(|pair| pair == b"\n0").unwrap() + 1;
    for at in 1..good.len() {
        let mut changed = good.clone();
        changed[at] = if good[at] == b'1' { b'2' } else { b'1' };
        let line = good[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let offset = offset_in(reopen(&project, changed));
        assert!(at < body || offset == line, "changed at {at}, reported at {offset}");
        // Only the last vector's comment can go without loss.
        match reopen(&project, &good[..at]) {
            Ok(cut) => assert_eq!(vectors(&cut), expected, "cut at {at}"),
            refusal => assert!(offset_in(refusal) <= at),
        }
    }
}

#[test]
fn a_hexadecimal_file_survives_an_editor() {
    let (project, stimulus) = (Project::new(), example(EXAMPLES[0]));
    let text = String::from_utf8(bytes(&stimulus, Format::Hex)).unwrap();
    let bare = |line: &str| match line.split_once(" // #") {
        Some((digits, _)) => format!("  {}\n", digits.to_uppercase()),
        None => format!("{line}\n"),
    };
    let windows = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"));
    for edited in [windows, text.lines().map(bare).collect()] {
        assert_eq!(vectors(&reopen(&project, edited).unwrap()), vectors(&stimulus));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_layout_converts_both_ways_without_loss(
        seed: u64, widths in prop::collection::vec(1..200u32, 1..6),
    ) {
        let fields: String =
            widths.iter().enumerate().map(|(n, width)| format!("fields.f{n} = {width}\n")).collect();
        let config = fields + "[[entry]]\ncount = [0, 5]\ntime = { at = '2 ** 63', gap = [0, 99] }";
        let stimulus = Stimulus::generate(&Source::new("config", &config), Some(seed), None).unwrap();
        let project = Project::new();
        for (from, to) in [(Format::Bin, Format::Hex), (Format::Hex, Format::Bin)] {
            let read = reopen(&project, bytes(&stimulus, from)).unwrap();
            prop_assert_eq!(vectors(&read), vectors(&stimulus));
            prop_assert_eq!(bytes(&read, to), bytes(&stimulus, to));
        }
    }
}
