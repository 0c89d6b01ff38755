//! The bridge: pins, stops, power-on state, waves and code coverage.

mod support;

use std::collections::HashSet;

use pinwright::base::{Bits, Draw, Time};
use pinwright::sim::{Design, Library, Model, StopKind, Variant, WaveFormat};
use support::{Project, cycle, get, library, library_as, repo, set};

fn design(name: &str) -> Design {
    Design::new().base(repo("tests/designs/model")).source(format!("{name}.sv"))
}

fn model(name: &str) -> Model {
    Model::new(&library(&design(name)), 1, &[]).unwrap()
}

#[test]
fn any_slice_of_a_pin_changes_only_its_own_bits() {
    let mut model = model("shapes");
    let mut draw = Draw::new(7);
    for (input, output) in [("wide_i", "wide_o"), ("quad_i", "quad_o"), ("rising__i", "rising_o")] {
        let (input, output) = (model.pin(input).unwrap(), model.pin(output).unwrap());
        let mut expected = [0; 4];
        for _ in 0..2000 {
            let lsb = draw.range(0, u64::from(input.width()) - 1) as u32;
            let width = draw.range(1, u64::from(input.width() - lsb)) as u32;
            let value = [(); 4].map(|()| draw.word());
            input.slice(lsb, width).unwrap().write(&value);
            for bit in 0..width as usize {
                let (at, level) = (lsb as usize + bit, value[bit / 64] >> (bit % 64) & 1);
                expected[at / 64] = expected[at / 64] & !(1 << (at % 64)) | level << (at % 64);
            }
            model.eval(Time::ZERO).unwrap();
            assert_eq!(output.bits(), Bits::from_words(input.width(), &expected));
            let part = output.slice(lsb, width).unwrap();
            assert_eq!(part.bits(), Bits::from_words(width, &value));
            assert_eq!(part.is_high(), value[0] & 1 == 1);
        }
    }
}

#[test]
fn fields_and_elements_are_named_as_in_the_rtl() {
    let mut model = model("shapes");
    set(&model, "request_i.address", 0xa5);
    set(&model, "request_i.op", 2);
    set(&model, "request_i.lanes[2]", 0xc);
    set(&model, "rising__i[0:3]", 0x9);
    set(&model, "table_i[3][1]", 31);
    set(&model, "table_i[4][0][69:64]", 40);
    model.eval(Time::ZERO).unwrap();
    assert_eq!(get(&model, "request_o"), 0xa5 << 10 | 2 << 8 | 0xc0);
    assert_eq!(get(&model, "rising_o"), 0x900);
    assert_eq!(get(&model, "picked_o"), 31);
    set(&model, "delete", 1);
    model.eval(Time::ZERO).unwrap();
    assert_eq!(get(&model, "picked_o[69:64]"), 40);
    let parameters = &model.library().built().parameters;
    assert_eq!(Vec::from_iter(parameters.values()), ["-3", "\"plain\"", "200"]);
}

#[test]
fn a_wrong_use_of_a_pin_is_an_error_that_names_it() {
    let model = model("shapes");
    let setting =
        |pin, value: u64| model.pin(pin).and_then(|pin| pin.set(value)).unwrap_err().to_string();
    assert!(setting("request_i.op", 4).contains("request_i.op"));
    assert!(setting("quad_o", 0).contains("`quad_o` is an output"));
    assert!(setting("wide_in", 0).contains("did you mean `wide_i`"));
    assert!(setting("wide_i[200]", 0).contains("outside [199:0]"));
    assert!(setting("u_core.state", 0).contains("probes"));
}

#[test]
fn a_pin_outlives_its_model() {
    let pin = model("shapes").pin("wide_i").unwrap();
    pin.put(5);
    assert_eq!(pin.get(), 5);
}

#[test]
fn each_stop_has_its_kind_file_and_line() {
    let old = pinwright_build::Verilator::find().unwrap().version == 5006;
    let fatal = if old { StopKind::Error } else { StopKind::Fatal };
    for (how, kind, line, text) in [
        (1, StopKind::Assertion, 11, "'assert' failed"),
        (2, StopKind::Error, 12, "stops: count is 0"),
        (3, fatal, 13, "no more"),
        (4, StopKind::Finish, 14, "$finish"),
        (6, StopKind::Error, 16, "$stop"),
    ] {
        let mut model = model("stops");
        set(&model, "how", how);
        let stop = cycle(&mut model, 0).unwrap_err();
        assert_eq!((stop.kind(), stop.line()), (kind, line), "{stop}");
        assert_eq!(stop.file(), repo("tests/designs/model/stops.sv").to_str().unwrap());
        assert!(stop.message().contains(text), "{stop}");
        // A second one does not end the process.
        assert_eq!(cycle(&mut model, 1).unwrap_err().kind(), kind);
        assert_eq!(get(&model, "count"), 2);
    }
}

#[test]
fn a_loop_a_missing_memory_file_and_a_final_block_fail() {
    let mut looping = model("stops");
    cycle(&mut looping, 0).unwrap();
    set(&looping, "how", 7);
    for number in [1, 2] {
        assert_eq!(cycle(&mut looping, number).unwrap_err().kind(), StopKind::NoSettle);
    }

    let mut loading = Model::new(looping.library(), 1, &["load".into()]).unwrap();
    assert!(cycle(&mut loading, 0).unwrap_err().message().contains("absent.hex"));

    let mut ending = model("stops");
    set(&ending, "how", 10);
    cycle(&mut ending, 0).unwrap();
    assert_eq!(ending.finish().unwrap_err().line(), 23);
}

#[test]
fn unarmed_checks_count_only_in_initial_blocks() {
    let mut model = model("stops");
    model.set_checks_armed(false);
    for how in [1, 2, 3, 6] {
        set(&model, "how", how);
        cycle(&mut model, how).unwrap();
    }
    assert_eq!(model.take_output(), "");
    model.set_checks_armed(true);
    cycle(&mut model, 7).unwrap_err();

    let mut refusing = Model::new(model.library(), 1, &["+refuse".into()]).unwrap();
    refusing.set_checks_armed(false);
    assert_eq!(cycle(&mut refusing, 0).unwrap_err().line(), 22);
}

#[test]
fn output_is_captured_and_capped() {
    let mut model = model("stops");
    set(&model, "how", 9);
    cycle(&mut model, 0).unwrap();
    assert!(model.take_output().contains("only a warning"));
    set(&model, "how", 8);
    (1..200).for_each(|number| cycle(&mut model, number).unwrap());
    let output = model.take_output();
    assert!(output.starts_with("[earlier output dropped]") && output.len() < 1 << 21);
    assert!(output.lines().last().unwrap().starts_with("199 "));
}

fn power_on_state(library: &Library, seed: u64) -> Vec<u64> {
    let mut model = Model::new(library, seed, &[]).unwrap();
    let mut state = Vec::new();
    for index in 0..4 {
        set(&model, "index", index);
        model.eval(Time::ZERO).unwrap();
        state.extend(model.pin("wide").unwrap().bits().words());
    }
    state.extend(model.pin("narrow").unwrap().bits().words());
    state.push(get(&model, "drawn"));
    state
}

const EVERYTHING: Variant = Variant { waves: Some(WaveFormat::Fst), code_coverage: true };

#[test]
fn power_on_state_follows_the_seed_and_not_the_variant() {
    let plain = library(&design("unreset"));
    let recording = library_as(&design("unreset"), EVERYTHING);
    assert_eq!(plain.rtl_hash(), recording.rtl_hash());
    let mut seen = HashSet::new();
    for seed in [0, 1, 1 << 32, u64::MAX] {
        let state = power_on_state(&plain, seed);
        assert_eq!(state, power_on_state(&plain, seed));
        assert_eq!(state, power_on_state(&recording, seed));
        assert!(state.into_iter().all(|word| seen.insert(word)), "a word repeats");
    }
}

#[test]
fn waves_can_start_late_and_read_back() {
    for (format, name) in [(WaveFormat::Fst, "w.fst"), (WaveFormat::Vcd, "w.vcd")] {
        let variant = Variant { waves: Some(format), code_coverage: format == WaveFormat::Fst };
        let mut model = Model::new(&library_as(&design("stops"), variant), 1, &[]).unwrap();
        let project = Project::new();
        (0..5).for_each(|number| cycle(&mut model, number).unwrap());
        assert!(model.open_waves(&project.path("absent/w.fst")).is_err());
        model.open_waves(&project.path(name)).unwrap();
        (5..8).for_each(|number| cycle(&mut model, number).unwrap());
        drop(model);

        let expected = [(50_000, 5), (55_000, 6), (65_000, 7), (75_000, 8)];
        assert_eq!(support::wave_changes(&project.path(name), "stops.count"), expected);
    }
}

#[test]
fn code_coverage_names_the_users_file_and_what_ran() {
    let mut model = Model::new(&library_as(&design("stops"), EVERYTHING), 1, &[]).unwrap();
    set(&model, "how", 9);
    (0..3).for_each(|number| cycle(&mut model, number).unwrap());
    let project = Project::new();
    model.write_coverage(&project.path("coverage.dat")).unwrap();
    let text = project.read("coverage.dat");
    let count = |line: u32| {
        let place = format!("model/stops.sv\u{1}l\u{2}{line}\u{1}");
        let point =
            text.lines().find(|point| point.contains(&place) && point.contains("\u{2}if\u{1}"));
        point.unwrap_or_else(|| panic!("{text}")).rsplit(' ').next().unwrap()
    };
    assert_eq!((count(18), count(17)), ("3", "0"));
}

#[test]
fn each_instance_has_its_own_coverage_points() {
    let project = Project::new();
    let source = project.write(
        "twice.sv",
        "module leaf(input clk, a, output logic b); always_ff @(posedge clk) if (a) b <= !b; endmodule
         module twice(input clk, a, output b, c); leaf one(clk, a, b); leaf two(clk, !a, c); endmodule",
    );
    let variant = Variant { waves: None, code_coverage: true };
    let mut model =
        Model::new(&library_as(&Design::new().source(source), variant), 1, &[]).unwrap();
    (0..3).for_each(|number| cycle(&mut model, number).unwrap());
    let (points, counts) = (model.coverage_points().unwrap(), model.coverage_counts());
    let taken = |instance: &str| {
        let wanted =
            |key: &str| key.contains("v_branch/leaf\u{1}o\u{2}if") && key.ends_with(instance);
        points.iter().filter(|it| wanted(&it.1)).map(|it| counts[it.0]).reduce(|sum, n| sum + n)
    };
    assert_eq!([taken("one"), taken("two")], [Some(0), Some(3)], "{points:#?}");
}

#[test]
fn exactly_the_bits_that_change_after_power_on_count_as_toggled() {
    let library = library_as(&design("shapes"), Variant { waves: None, code_coverage: true });
    let mut model = Model::new(&library, 1, &[]).unwrap();
    let flip = |model: &mut Model, pin: &str| {
        for _ in 0..4 {
            set(model, pin, get(model, pin) ^ 1);
            model.eval(Time::ZERO).unwrap();
        }
    };
    set(&model, "wide_i[8]", 1);
    model.eval(Time::ZERO).unwrap();
    model.set_checks_armed(false);
    flip(&mut model, "quad_i[1]");
    model.set_checks_armed(true);
    let bits = ["quad_i[0]", "quad_i[33]", "quad_i[63]", "wide_i[199]", "wide_i[31]", "wide_i[64]"];
    bits.iter().for_each(|pin| flip(&mut model, pin));

    // Counts keep their meaning in another model.
    let mut other = Model::new(&library, 2, &[]).unwrap();
    other.set_coverage_counts(&model.coverage_counts()).unwrap();
    assert!(other.set_coverage_counts(&[1]).is_err());
    let text = other.code_coverage().unwrap();
    assert_eq!(text, model.code_coverage().unwrap());
    let hit = text.lines().filter(|point| point.contains("v_toggle") && !point.ends_with(" 0"));
    let names =
        hit.filter_map(|point| point.split("\u{1}o\u{2}").nth(1)?.split([':', '\u{1}']).next());
    let outputs = bits.map(|pin| pin.replace("_i", "_o"));
    let expected = bits.into_iter().chain(outputs.iter().map(String::as_str));
    assert_eq!(HashSet::<&str>::from_iter(names), HashSet::from_iter(expected));
}
