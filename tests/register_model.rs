//! The register model on its own: maps, access policies, planning and IP-XACT.

use pinwright::base::{Result, Source};
use pinwright::ral::{BusOperation, BusShape, RegisterMap, RegisterModel, RegistersConfig};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WORDS: BusShape = BusShape { bytes: 4, strobes: true, address_width: 32 };

fn build(text: &str, xml: &str) -> Result<RegisterMap> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("map.xml"), xml).unwrap();
    let source = Source::new("bench", text);
    let config: RegistersConfig = source.parse_toml()?;
    config.build(folder.path(), &[("PORTS".into(), 4)]).map_err(|error| source.locate(error))
}

fn model(text: &str) -> RegisterModel {
    RegisterModel::new(build(text, "").unwrap().into())
}

fn import(blocks: &str) -> Result<RegisterMap> {
    let xml = format!(
        "<x:component xmlns:x='http://www.accellera.org/XMLSchema/IPXACT/1685-2014'>
        <x:memoryMaps><x:memoryMap><x:name>m</x:name>{blocks}</x:memoryMap></x:memoryMaps>
        <x:parameter parameterId='n'><x:value>1 + 1</x:value></x:parameter>
        <x:parameter parameterId='loop'><x:value>loop + loop</x:value></x:parameter>
        </x:component>"
    );
    build("import = 'map.xml'", &xml)
}

fn block(contents: &str) -> String {
    format!("<addressBlock><name>b</name><baseAddress>4K</baseAddress>{contents}</addressBlock>")
}

fn operation(write: bool, address: u64, data: u64) -> BusOperation {
    BusOperation { write, address, data, strobes: 0xf }
}

#[test]
fn each_policy_does_what_uvm_says() {
    // From 0b1100: the value after a write of 0b1010, after a second of 0b0101, and after a read.
    let policies = [
        ("RW", 0b1010, 0b0101, 0b0101),
        ("RO", 0b1100, 0b1100, 0b1100),
        ("WO", 0b1010, 0b0101, 0b0101),
        ("RC", 0b1100, 0b1100, 0),
        ("RS", 0b1100, 0b1100, 15),
        ("WRC", 0b1010, 0b0101, 0),
        ("WRS", 0b1010, 0b0101, 15),
        ("WC", 0, 0, 0),
        ("WS", 15, 15, 15),
        ("WSRC", 15, 15, 0),
        ("WCRS", 0, 0, 15),
        ("w1c", 0b0100, 0, 0),
        ("W1S", 0b1110, 15, 15),
        ("W1T", 0b0110, 0b0011, 0b0011),
        ("W0C", 0b1000, 0, 0),
        ("W0S", 0b1101, 15, 15),
        ("W0T", 0b1001, 0b0011, 0b0011),
        ("W1SRC", 0b1110, 15, 0),
        ("W1CRS", 0b0100, 0, 15),
        ("W0SRC", 0b1101, 15, 0),
        ("W0CRS", 0b1000, 0, 15),
        ("WOC", 0, 0, 0),
        ("WOS", 15, 15, 15),
        ("W1", 0b1010, 0b1010, 0b1010),
        ("WO1", 0b1010, 0b1010, 0b1010),
        ("NOACCESS", 0b1100, 0b1100, 0b1100),
    ];
    for (access, first, second, read) in policies {
        let field = format!("fields.f = {{ bits = '7:4', reset = 12, access = '{access}' }}");
        let mut model = model(&format!("register.r = {{ offset = 8, {field} }}"));
        let mut after = |write, data: u64| {
            model.observe(&operation(write, 8, data << 4)).unwrap();
            model.mirrored("r.f").unwrap()
        };
        let seen = (after(true, 0b1010), after(true, 0b0101), after(false, second));
        assert_eq!(seen, (first, second, read), "{access}");
        let readable = !access.starts_with("WO") && access != "NOACCESS";
        assert_eq!(model.observe(&operation(false, 8, !read << 4)).is_err(), readable, "{access}");
    }
}

#[test]
fn only_known_and_steady_bits_are_compared() {
    let mut model = model(
        "table.t = { offset = 0, count = 1_000_000_000 }
        register.v = { offset = 0xffff_fff0, reset = 0, volatile = true }",
    );
    assert_eq!(model.observe(&operation(false, 0xffff_fff0, 5)), Ok(0));
    assert_eq!(model.mirrored("v").unwrap(), 5);
    model.observe(&BusOperation { strobes: 0b10, ..operation(true, 40, 0x1122_3344) }).unwrap();
    assert!(!model.is_known("t[10]").unwrap());
    let wrong = model.clone().observe(&operation(false, 40, 0xaabb_34dd)).unwrap_err();
    assert_eq!(wrong.to_string(), "`t[10].value` read as 0xaabb34dd, expected 0xaabb33dd");
    assert_eq!(model.observe(&operation(false, 40, 0xaabb_33dd)), Ok(1));
    assert!(model.is_known("t[10]").unwrap());
    model.reset();
    assert!(!model.is_known("t[10]").unwrap());
}

#[test]
fn a_field_that_any_write_clears_need_not_heed_the_strobes() {
    for (access, read, legal) in
        [("WC", 0, true), ("WC", 12, true), ("WC", 1, false), ("RW", 0, false)]
    {
        let mut model =
            model(&format!("register.r = {{ offset = 0, reset = 12, access = '{access}' }}"));
        model.observe_skipped(&operation(true, 0, 0));
        assert_eq!(model.observe(&operation(false, 0, read)).is_ok(), legal, "{access} {read}");
    }
}

#[test]
fn a_field_write_spares_its_neighbours_and_an_update_obeys_the_policies() {
    let mut model = model(
        "[register.r]
        offset = 0
        reset = 0x5555
        fields.a.bits = '3:0'
        fields.b.bits = '7:4'
        fields.clear = { bits = '11:8', access = 'W1C' }
        fields.toggle = { bits = '15:12', access = 'W0T' }",
    );
    assert_eq!(model.plan_write("r.b", 9, WORDS).unwrap()[..], [operation(true, 0, 0xf095)]);
    assert!(model.plan_write("r.b", 16, WORDS).is_err());
    model.set_desired("r", 0x5555).unwrap();
    assert!(model.stale().is_empty());
    model.set_desired("r", 0x3451).unwrap();
    assert_eq!((model.desired("r.a").unwrap(), model.mirrored("r.a").unwrap()), (1, 5));
    let [stale] = model.stale()[..] else { panic!("one register is stale") };
    model.observe(&model.plan_update(stale, WORDS).unwrap()[0]).unwrap();
    assert_eq!((model.mirrored("r").unwrap(), model.stale().len()), (0x3451, 0));
}

#[test]
fn a_read_only_and_a_write_only_register_share_an_address() {
    let mut model = model(
        "register.receive = { offset = 0, access = 'RO', reset = 1 }
        register.transmit = { offset = 0, access = 'WO' }",
    );
    model.observe(&operation(true, 0, 7)).unwrap();
    assert_eq!(model.observe(&operation(false, 0, 1)), Ok(1));
    assert_eq!(model.mirrored("transmit").unwrap(), 7);
}

#[test]
fn a_faulty_map_is_refused_with_its_cause_and_line() {
    let cases = [
        ("r = { offset = 0, fields.a.bits = '32:0' }", "ends past its 32 bits"),
        ("r = { offset = 0, fields = { a.bits = '3:0', b.bits = 3 } }", "overlaps `a`"),
        ("r = { offset = 0, fields.a = { bits = 0, reset = 2 } }", "resets to 0x2"),
        ("r = { offset = 0, width = 8, reset = 256 }", "over 8 bits wide"),
        ("r = { offset = 0, width = 12 }", "multiple of 8"),
        ("r = { offset = 0, access = 'RW1C' }", "no access policy"),
        ("r = { offset = 0, count = 'PORT' }", "did you mean `PORTS`?"),
        ("r = { offset = 0, count = 2, stride = 2 }", "less than its width"),
        ("r = { offset = '2 ** 64 - 2' }", "past the last"),
        ("r = { ofset = 0 }", "did you mean `offset`?"),
        ("r = { offset = 0, count = '2 ** 40', stride = 8 }", "past 1048576 registers"),
        ("r = { offset = 0, count = 2 }\nregister.s.offset = 4", "overlap at byte address 0x4"),
        ("r.offset = 0\namend.'q*'.volatile = true", "no register or field matches"),
        ("r.offset = 0\namend.'*.value'.reset = '2 ** 32'", "resets to 0x100000000"),
    ];
    for (register, cause) in cases {
        let error = build(&format!("register.{register}"), "").expect_err(register).to_string();
        assert!(error.contains(cause) && error.contains("--> bench:"), "{register}\n{error}");
    }
    let map = build("register.port = { offset = 0, count = 'PORTS' }", "").unwrap();
    for (path, cause) in [("port[4]", "its last is 3"), ("prot", "`port`"), ("port[1].x", "value")]
    {
        assert!(map.find(path).unwrap_err().to_string().contains(cause), "{path}");
    }
}

#[test]
fn ipxact_of_each_standard_gives_the_same_register() {
    let head = "<name>r</name><addressOffset>'h10</addressOffset><size>32</size>";
    let bits = "<name>f</name><bitOffset>4</bitOffset><bitWidth>n * 4</bitWidth>";
    let policy = "<access>read-write</access><modifiedWriteValue>oneToClear</modifiedWriteValue>";
    let resets = "<resets><reset resetTypeRef='SOFT'><value>1</value></reset>
        <reset><value>8'h5a</value></reset></resets>";
    let expected = build(
        "[register.r]
        offset = 0x1010
        count = 2
        fields.f = { bits = '11:4', access = 'W1C', reset = 0x5a }",
        "",
    )
    .unwrap();
    for register in [
        format!(
            "<dim>2</dim><reset><value>#5a0</value><mask>0xff0</mask></reset><field>{bits}{policy}</field>"
        ),
        format!("<dim>n</dim><field>{bits}{resets}{policy}</field>"),
        format!(
            "<array><dim>2</dim><stride>4</stride></array><field>{bits}{resets}<fieldAccessPolicies>
            <fieldAccessPolicy><modeRef>test</modeRef><access>read-only</access></fieldAccessPolicy>
            <fieldAccessPolicy>{policy}</fieldAccessPolicy></fieldAccessPolicies></field>"
        ),
    ] {
        let map = import(&block(&format!("<register>{head}{register}</register>"))).unwrap();
        let first = map.find("r").unwrap();
        assert_eq!(map.register(first), expected.register(first), "{register}");
    }
}

#[test]
fn ipxact_files_arrays_memories_and_wide_fields_are_flattened() {
    let file = "<registerFile><name>ch</name><dim>2</dim><addressOffset>0</addressOffset>
        <range>'h100</range><register><name>key</name><dim>2</dim><dim>3</dim>
        <addressOffset>32</addressOffset><size>128</size><access>write-only</access></register>
        <register><name>gone</name><isPresent>n == 3</isPresent></register></registerFile>";
    let memory = "<addressBlock><name>ram</name><baseAddress>0</baseAddress><range>256</range>
        <width>64</width><usage>memory</usage></addressBlock>";
    let map = import(&(block(file) + memory)).unwrap();
    let key = map.find("b.ch[1].key[1][2].value_1").unwrap();
    assert_eq!(map.register(key).bytes(key.index()).start, 0x1120 + 5 * 16);
    assert!(!map.register(key).fields[1].access.readable());
    assert_eq!(map.path(map.decode(255, false).unwrap()), "ram[31]");
    assert!(map.register(map.find("ram").unwrap()).table);
}

#[test]
fn faulty_ipxact_is_refused_with_its_line() {
    let register = |rest: &str| {
        block(&format!("<register><name>r</name><addressOffset>0</addressOffset>{rest}</register>"))
    };
    for (xml, cause) in [
        (register(""), "has no <size>"),
        (register("<size>loop</size>"), "depends on itself"),
        (register("<size>32</size><access>read-wirte</access>"), "did you mean `read-write`?"),
        (register("<size>8</size><dim>99999</dim><dim>99999</dim><dim>2</dim>"), "expands to over"),
        (register("<registerDefinitionRef>x</registerDefinitionRef>"), "cannot be imported"),
        (register("<size>"), "not well-formed"),
        ("<a b='/>'>".repeat(100_000), "levels deep"),
    ] {
        let error = import(&xml).expect_err(cause).to_string();
        assert!(error.contains(cause) && error.contains("map.xml:"), "{error:.500}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Registers of any width and alignment, kept in a plain byte array behind any bus.
    #[test]
    fn planned_operations_agree_with_a_byte_array(
        offset in 0..9usize, bytes in 1..13usize, lsb in 0..96u64, width in 1..=64u64, value: u64,
        log in 0..4u32, strobes: bool,
    ) {
        let lsb = lsb % (bytes as u64 * 8);
        let width = width.min(bytes as u64 * 8 - lsb);
        let value = value >> (64 - width);
        let mut model = model(&format!(
            "register.r = {{ offset = {offset}, width = {}, fields.f.bits = '{}:{lsb}' }}
            register.next = {{ offset = {}, width = 8, reset = 0xa5 }}",
            bytes * 8, lsb + width - 1, offset + bytes,
        ));
        let (bus, mut memory) = (BusShape { bytes: 1 << log, strobes, ..WORDS }, [0u8; 40]);
        memory[offset + bytes] = 0xa5;
        for write in model.plan_write("r.f", value, bus).unwrap() {
            prop_assert_eq!(write.address % bus.bytes, 0);
            for lane in (0..bus.bytes as usize).filter(|lane| !strobes || write.strobes >> lane & 1 == 1) {
                memory[write.address as usize + lane] = write.data.to_le_bytes()[lane];
            }
            model.observe(&write).unwrap();
        }
        let stored = u128::from_le_bytes(memory[offset..][..16].try_into().unwrap());
        prop_assert_eq!(stored, u128::from(value) << lsb | 0xa5 << (8 * bytes));
        let mut reads = model.plan_read("r.f", bus).unwrap();
        for read in &mut reads {
            read.data = u64::from_le_bytes(memory[read.address as usize..][..8].try_into().unwrap());
            prop_assert!(model.observe(read).is_ok());
        }
        prop_assert_eq!(model.value_read("r.f", &reads).unwrap(), value);
        prop_assert_eq!(model.mirrored("r.f").unwrap(), value);
    }

    #[test]
    fn no_ipxact_panics(values in prop::collection::vec("|0|1|8|64|65|n|-1|4096|2\\*\\*63|2\\*\\*64-1|x", 8)) {
        let [unit, offset, range, dim, size, lsb, width, reset] = &values[..] else { unreachable!() };
        let result = import(&format!(
            "<addressUnitBits>8 * (1 + 0{unit})</addressUnitBits>{}",
            block(&format!(
                "<registerFile><name>a</name><dim>2</dim><addressOffset>{offset}</addressOffset>
                <range>{range}</range><register><name>r</name><dim>{dim}</dim><size>{size}</size>
                <addressOffset>{offset}</addressOffset><reset><value>{reset}</value></reset>
                <field><name>f</name><bitOffset>{lsb}</bitOffset><bitWidth>{width}</bitWidth></field>
                </register></registerFile>"
            ))
        ));
        prop_assert!(result.err().is_none_or(|error| error.exit_code() == 2));
    }
}
