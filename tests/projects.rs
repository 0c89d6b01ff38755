//! What real projects hold: filelists, packages, interfaces, inouts, delays, DPI and `bind`.

mod support;

use std::cell::RefCell;
use std::rc::Rc;

use pinwright::base::Time;
use pinwright::sim::{Design, Model, SharedMemory, Variant};
use support::{Project, builder, cycle, get, library, repo, set};

fn design(name: &str) -> Design {
    Design::new().base(repo("tests/designs/projects")).source(format!("{name}.sv"))
}

fn model(design: &Design) -> Model {
    Model::new(&library(design), 1, &[]).unwrap()
}

fn refusal(design: &Design) -> String {
    let error = builder().elaborate(design).unwrap_err();
    assert!(error.is_input(), "{error}");
    format!("{error}\n{}", error.help().unwrap_or_default())
}

#[test]
fn nested_filelists_build_from_a_folder_with_an_odd_name() {
    let project = Project::new();
    let root = "it's \"ünï\" $dir";
    let write = |name: &str, text: &str| project.write(format!("{root}/{name}"), text);
    write(
        "sim/all.f",
        "\u{feff}// top\r\n+define+BASE=8'h10 --unroll-count 99\r\n\"rtl/my top.sv\"\r\n-F ip/ip.f\r\n",
    );
    write("ip/ip.f", "+incdir+inc # headers\n-y cells +libext+.sv\nz_pkg.sv -Wno-WIDTH\n");
    write("ip/inc/step.svh", "`define STEP 2\n");
    write("ip/z_pkg.sv", "package z_pkg;\nlocalparam int Three = 3;\nendpackage\n");
    write("ip/cells/leaf.sv", "module leaf(output [7:0] o); assign o = 4; endmodule\n");
    write("rtl/near.svh", "`define NEAR 32\n");
    let top = write(
        "rtl/my top.sv",
        "\u{feff}`include \"step.svh\"\r\n`include \"near.svh\"\r\n\
         module top import z_pkg::*; #(P = 0, S = \"\") (input clk, output [7:0] sum);\r\n\
         wire [7:0] o; leaf u(o); assign sum = `BASE + `STEP + `NEAR + Three + o + P;\r\n\
         int n; initial if ($value$plusargs(\"n=%d\", n)) $error(\"%s %0d\", S, n);\r\nendmodule\r\n",
    );
    let design = Design::new().base(project.path(root)).filelist("sim/all.f");
    let library = library(&design.parameter("P", 64).parameter("S", "a b"));
    let mut model = Model::new(&library, 1, &["+n=7".into()]).unwrap();
    let stop = model.eval(Time::ZERO).unwrap_err();
    assert_eq!(
        (stop.file(), stop.line(), stop.message()),
        (top.to_str().unwrap(), 5, "top: a b 7")
    );
    assert_eq!(get(&model, "sum"), 16 + 2 + 32 + 3 + 4 + 64);
    assert_eq!(library.built().files.len(), 7, "{:#?}", library.built().files);
}

#[test]
fn a_wrong_description_is_refused_with_its_cause() {
    let project = Project::new();
    project.write("two.sv", "module a; endmodule module b; endmodule");
    project.write("loop.f", "-f loop.f");
    project.write("gap.f", "two.sv\nabsent.sv");
    project.write("unset.f", "$PINWRIGHT_UNSET/a.sv");
    let new = || Design::new().base(project.root());
    let two = || new().source("two.sv");
    for (design, cause) in [
        (new(), "no SystemVerilog"),
        (new().filelist("loop.f"), "includes itself"),
        (new().filelist("gap.f"), "gap.f:2: cannot read"),
        (new().filelist("unset.f"), "PINWRIGHT_UNSET"),
        (two(), "any of a, b"),
        (two().top("c"), "'c' was not found"),
        (two().top("a").parameter("N", 1), "not found in the design: N"),
        (two().top("a").verilator_flag("--binary"), "`--binary`"),
        (two().top("a").verilator_flag("--no-such-flag"), "--no-such-flag"),
        (design("inside").probe("lane[0].u_counter.cuont"), "closest names are count"),
        (design("inside").force("lane[0].u_counter.history"), "name its elements"),
        (design("interfaces").parameter("in.Width", 16), "flag = \"flag_if(an_input"),
    ] {
        let message = refusal(&design);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn lint_warnings_are_kept_and_not_fatal() {
    let project = Project::new();
    let file = project.write(
        "w.sv",
        "module w(input [7:0] a, input real r, output [3:0] b); assign b = a; endmodule",
    );
    let warnings = library(&Design::new().source(&file)).warnings().to_owned();
    assert!(warnings.contains("WIDTH") && warnings.contains(file.to_str().unwrap()), "{warnings}");
    assert!(warnings.contains("`r` has no pin"), "{warnings}");
}

#[test]
fn interface_ports_become_pins() {
    let design = design("interfaces").parameter("in.Width", 16).parameter("Lanes", 3);
    let mut model = model(&design.interface_port("flag", "flag_if(set)"));
    assert_eq!(model.library().top(), "interfaces");
    assert_eq!(model.library().warnings(), "");
    for (pin, value) in [("in.valid", 1), ("in.data", 0x4100), ("out[0].ready", 1), ("flag.set", 1)]
    {
        set(&model, pin, value);
    }
    cycle(&mut model, 0).unwrap();
    let outputs = ["in.ready", "out[1].valid", "out[0].data", "out[2].data", "flag.seen"];
    assert_eq!(outputs.map(|pin| get(&model, pin)), [1, 1, 0x41, 0x43, 1]);
}

#[test]
fn unpacked_structs_are_pins_as_packed_ones_are() {
    let is_old = pinwright_build::Verilator::find().unwrap().version < 5052;
    let design = design("unpacked").probe("held").verilator_flag("-Wno-LITENDIAN");
    let mut model = model(&design.define(if is_old { "OLD" } else { "NEW" }, ""));
    assert_eq!(model.library().warnings(), "");
    let inputs = [("in.head.kind", 5), ("in.lanes[1]", 0x42), ("more[1].kind", 2), ("flat.low", 1)];
    inputs.iter().for_each(|&(pin, value)| set(&model, pin, value));
    cycle(&mut model, 0).unwrap();
    let outputs = ["out.head.kind", "out.head.valid", "out.lanes[0]", "out.lanes[1]", "held.kind"];
    assert_eq!(outputs.map(|pin| get(&model, pin)), [7, 1, 0x42, 0, 5]);
    assert_eq!(get(&model, "out"), 0xf_4200);
}

/// `inside.sv` after a clear and three counts.
fn counting() -> Model {
    let design = design("inside").parameter("Offset", 100);
    let design = design.probe("lane[1].u_counter.halves").probe("lane[1].u_counter.history");
    let mut model = model(&design.force("lane[0].u_counter.step").force("lane[1].u_counter.count"));
    for number in 0..4 {
        set(&model, "clear", u64::from(number == 0));
        cycle(&mut model, number).unwrap();
    }
    model
}

#[test]
fn internal_signals_can_be_read() {
    let model = counting();
    assert_eq!(model.library().warnings(), "");
    assert_eq!(get(&model, "total"), 106);
    assert_eq!(get(&model, "lane[1].u_counter.halves.low"), 3);
    assert_eq!(get(&model, "lane[1].u_counter.history[3]"), 1);
}

#[test]
fn a_force_holds_until_it_is_released() {
    let mut model = counting();
    let (net, register) = (
        model.driver("lane[0].u_counter.step").unwrap(),
        model.driver("lane[1].u_counter.count").unwrap(),
    );
    net.drive(10u64).unwrap();
    register.drive(50u64).unwrap();
    (4..6).for_each(|number| cycle(&mut model, number).unwrap());
    assert_eq!(get(&model, "total"), 100 + 23 + 50);
    // A net goes back to its driver; a register goes on from the forced value.
    net.release();
    register.release();
    cycle(&mut model, 6).unwrap();
    assert_eq!(get(&model, "total"), 100 + 24 + 51);
    assert!(model.driver("total").is_err());
}

#[test]
fn a_bound_shell_watches_and_drives() {
    let mut model = counting();
    set(&model, "lane[0].u_counter.tap.hold", 1);
    cycle(&mut model, 4).unwrap();
    assert_eq!(
        ["0", "1"].map(|lane| get(&model, &format!("lane[{lane}].u_counter.tap.count"))),
        [3, 4]
    );
}

#[test]
fn either_side_drives_an_inout() {
    let mut model = counting();
    let seen = |model: &mut Model| {
        model.eval(Time::us(1)).unwrap();
        assert_eq!(get(model, "pad"), get(model, "pad_seen"));
        get(model, "pad")
    };
    assert_eq!(seen(&mut model), 0b11, "the pull-up");
    model.driver("pad").unwrap().drive(0b00u64).unwrap();
    assert_eq!(seen(&mut model), 0b00);
    model.driver("pad[0]").unwrap().release();
    assert_eq!(seen(&mut model), 0b01);
    set(&model, "speed", 2);
    model.driver("pad[1]").unwrap().release();
    assert_eq!(seen(&mut model), 0b10);
}

#[test]
fn a_delay_is_an_event_of_the_model() {
    let mut model = model(&design("delayed"));
    set(&model, "d", 1);
    cycle(&mut model, 0).unwrap();
    assert_eq!((get(&model, "q"), model.next_event()), (0, Some(Time::ns(8))));
    model.eval(Time::ns(8)).unwrap();
    assert_eq!((get(&model, "q"), model.next_event()), (1, None));
}

#[test]
fn two_models_with_context_calls_drop_in_either_order() {
    let library = library(&design("dpi").source("dpi.c"));
    assert!(library.built().has_user_code);
    for first in [0, 1] {
        let mut models = Vec::from([10, 20].map(|offset| {
            let model = Model::new(&library, 1, &[]).unwrap();
            set(&model, "offset", offset);
            (model, offset)
        }));
        for number in [0, 1] {
            for (model, offset) in &mut models {
                cycle(model, number).unwrap();
                assert_eq!(get(model, "from_c"), *offset);
            }
            models.remove(first.min(models.len() - 1));
        }
    }
}

struct Bytes([u8; 16]);

impl SharedMemory for Bytes {
    fn load(&mut self, address: u64, data: &mut [u8]) {
        data.copy_from_slice(&self.0[address as usize..][..data.len()]);
    }

    fn store(&mut self, address: u64, data: &[u8]) {
        self.0[address as usize..][..data.len()].copy_from_slice(data);
    }
}

#[test]
fn rtl_and_c_reach_the_benchs_memory() {
    let mut model = model(&design("dpi").source("dpi.c"));
    set(&model, "address", 4);
    assert!(cycle(&mut model, 0).unwrap_err().message().contains("no memory named `ram`"));
    let memory = Rc::new(RefCell::new(Bytes(std::array::from_fn(|at| 0xa0 + at as u8))));
    model.share_memory("ram", memory.clone());
    cycle(&mut model, 1).unwrap();
    assert_eq!((get(&model, "from_memory"), get(&model, "from_c")), (0xa7a6a5a4, 12));
    assert_eq!(memory.borrow().0[..2], [4, 0xa1]);

    let (reference, mut output) = (model.c_reference("odd_bytes").unwrap(), [9]);
    assert!(!reference.call(&[2], &mut output) && reference.call(&[3], &mut output));
    assert_eq!(output, [0xa3]);
    assert!(model.c_reference("even_bytes").is_err());
}

#[test]
fn a_dpi_import_with_no_c_fails_the_build() {
    let error = builder().build(&design("dpi"), Variant::default()).unwrap_err();
    assert!(error.to_string().contains("scaled") && error.help().is_some(), "{error}");
}
