//! The stimulus generator meets its constraints, and refuses those that cannot be met.

use std::collections::BTreeMap;

use pinwright::base::{Result, Source};
use pinwright::stimulus::{AxiOperation, Stimulus, Vector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn generate(config: &str, seed: u64) -> Result<Stimulus> {
    Stimulus::generate(&Source::new("config", config), Some(seed), None)
}

fn vectors(stimulus: &Stimulus) -> Vec<Vector> {
    stimulus.vectors().unwrap().map(Result::unwrap).collect()
}

fn column(config: &str, field: &str) -> Vec<u64> {
    let stimulus = generate(config, 1).unwrap();
    let field = &stimulus.layout().fields()[stimulus.layout().position(field).unwrap()];
    vectors(&stimulus).iter().map(|vector| vector.get(field)).collect()
}

fn operations(stimulus: &Stimulus) -> Vec<AxiOperation> {
    vectors(stimulus).iter().map(|vector| AxiOperation::of(stimulus.layout(), vector)).collect()
}

fn histogram(values: impl IntoIterator<Item = u64>) -> BTreeMap<u64, u64> {
    let mut counts = BTreeMap::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}

fn assert_near(count: u64, expected: u64) {
    let tolerance = 5 * expected.isqrt();
    assert!(count.abs_diff(expected) <= tolerance, "{count} is far from {expected}");
}

/// The address of every byte of a burst, by the formulas of the AXI specification.
fn bytes_of(operation: &AxiOperation) -> Vec<u64> {
    let (start, beat) = (operation.address, 1 << operation.size);
    let total = beat * (operation.length + 1);
    let address = |index: u64| match operation.burst {
        0 => start,
        1 if index == 0 => start,
        1 => start / beat * beat + index * beat,
        _ => start / total * total + (start % total + index * beat) % total,
    };
    (0..=operation.length).map(address).flat_map(|at| at..=at | (beat - 1)).collect()
}

#[test]
fn fields_are_concatenated_with_the_first_on_top() {
    let config = "fields = { a = 3, b = 70, c = 4 }
        entry = [{ fields = { a = 5, b = \"70'h20_0000_0000_0000_0001\", c.fixed = 9 } }]";
    assert_eq!(vectors(&generate(config, 1).unwrap())[0].words(), [0x19, 0x1600]);
}

#[test]
fn json_and_toml_give_the_same_vectors() {
    let toml = "[[entry]]\ncount = [20, 30]\nfields.length = [0, 0xf]";
    let json = r#"{"entry": [{"count": [20, 30], "fields": {"length": {"random": [0, "0xf"]}}}]}"#;
    let made = |config, seed| vectors(&generate(config, seed).unwrap());
    assert_eq!(made(toml, 5), made(json, 5));
    assert_ne!(made(toml, 5), made(toml, 6));
    let counts = histogram((0..200).map(|seed| generate(toml, seed).unwrap().count()));
    assert!(counts.into_keys().eq(20..=30));
}

#[test]
fn sorting_the_keys_of_a_json_configuration_never_changes_its_bits() {
    let layout = r#"{"fields": WIDTHS, "entry": [{"fields": {"c": 3, "a": 1, "b": 2}}]}"#;
    let parts = r#"{"entry": [{"fields": {"address":
        {"sub_fields": WIDTHS, "bounds": [3, 3, 1, 1, 4, 4]}}}]}"#;
    let sorted = |config: &str| {
        let mut value: serde_json::Value = serde_json::from_str(config).unwrap();
        value.sort_all_objects();
        value.to_string()
    };
    let made = |config: &str| vectors(&generate(config, 1).unwrap());
    for config in [layout, parts] {
        let table = config.replace("WIDTHS", r#"{"c": 2, "a": 3, "b": 4}"#);
        let list = config.replace("WIDTHS", r#"[["c", 2], ["a", 3], ["b", 4]]"#);
        assert_eq!(made(&table), made(&sorted(&list)));
        let error = generate(&sorted(&table), 1).unwrap_err();
        assert!(error.message().contains("are sorted"), "{error}");
        assert_ne!(made(&table), made(&config.replace("WIDTHS", r#"{"a": 3, "b": 4, "c": 3}"#)));
    }
}

#[test]
fn random_is_uniform_over_its_ranges_and_weighted_follows_its_weights() {
    let config = "fields = { r = 8, w = 8 }
        [[entry]]
        count = 40_000
        fields.r.random = [[1, 3], 200]
        fields.w.weighted = [
            { range = [0, 1], weight = 1 }, { value = 9, weight = 3 }, { value = 7, weight = 0 },
        ]";
    let (random, weighted) = (histogram(column(config, "r")), histogram(column(config, "w")));
    assert!(random.keys().eq(&[1, 2, 3, 200]) && weighted.keys().eq(&[0, 1, 9]));
    random.values().for_each(|&count| assert_near(count, 10_000));
    assert_near(weighted[&0], 5_000);
    assert_near(weighted[&9], 30_000);
}

#[test]
fn a_field_depends_on_others_and_on_its_position() {
    let config = "fields = { a = 4, b = 8, c = 16, n = 8 }
        [[entry]]
        count = 100
        fields = { b = ['a', 'a + 1'], c = 'index * 256 + b', n = { fixed = 7, step = 2 } }";
    let [a, b, c, n] = ["a", "b", "c", "n"].map(|field| column(config, field));
    assert!(histogram((0..100).map(|i| b[i] - a[i])).into_keys().eq(0..=1));
    assert!((0..100).all(|i| c[i] == i as u64 * 256 + b[i] && n[i] == 7 + 2 * i as u64));
}

#[test]
fn a_dependent_field_sees_the_address_as_it_is_launched() {
    let config = "[[entry]]
        count = 500
        fields = { operation = 'write', length = 200, data = 'address' }";
    assert_eq!(column(config, "data"), column(config, "address"));
}

#[test]
fn sub_fields_are_drawn_between_their_bounds() {
    let config = "[[entry]]
        count = 4000
        fields.size = 0
        fields.address.sub_fields = { row = 12, bank = 3, column = 10 }
        fields.address.weighted = [
            { bounds = [5, 6, 2, 4, 100, 103], weight = 3 },
            { bounds = [9, 9, 0, 0, 0, 0], weight = 1 },
        ]";
    let mut addresses = histogram(column(config, "address"));
    assert_near(addresses.remove(&(9 << 13)).unwrap(), 1000);
    let banks = (5..=6).flat_map(|row| (2..=4).map(move |bank| row << 13 | bank << 10));
    assert!(addresses.into_keys().eq(banks.flat_map(|bank| bank + 100..=bank + 103)));
}

#[test]
fn the_low_bits_are_cleared_unless_traffic_is_unaligned() {
    let config = "[[entry]]\nfields = { address = 0x1237, size = 2 }\n";
    assert_eq!(column(config, "address"), [0x1234]);
    assert_eq!(column(&format!("{config}unaligned = true"), "address"), [0x1237]);
}

#[test]
fn a_burst_is_split_at_the_page_that_it_would_cross() {
    let config = |length| {
        format!(
            "[[entry]]
            unaligned = true
            fields = {{ operation = 1, address.fixed = 3841, length = {length}, data = 0xff00 }}"
        )
    };
    assert_eq!(column(&config(63), "length"), [63]);
    assert_eq!(column(&config(64), "length"), [63, 0]);
    assert_eq!(column(&config(64), "address"), [3841, 4096]);
    assert_eq!(column(&config(64), "data"), [0xff00, 0x4040_3f40]);
}

#[test]
fn a_layout_of_the_users_own_can_have_an_address() {
    let config = "fields = { at = 16, log = 2, more = 4 }
        addressing = { address = 'at', size = 'log', length = 'more' }
        entry = [{ count = 2, fields = { at.fixed = 0xfe9, log = 3, more = 1 } }]";
    assert_eq!(column(config, "at"), [0xfe8, 0xff8, 0x1000]);
    assert_eq!(column(config, "more"), [1, 0, 0]);
}

#[test]
fn legality_leaves_the_weights_of_the_bursts_alone() {
    let config = "[[entry]]\ncount = 9000\nfields = { burst = [0, 2], length = [0, 255] }";
    histogram(column(config, "burst")).values().for_each(|&count| assert_near(count, 3000));
    let shapes = operations(&generate(config, 1).unwrap());
    let lengths = |burst| histogram(shapes.iter().filter(|o| o.burst == burst).map(|o| o.length));
    assert!(lengths(0).into_keys().eq(0..16) && lengths(2).into_keys().eq([1, 3, 7, 15]));
    assert_eq!(lengths(1).len(), 256);
}

#[test]
fn launch_times_are_absolute_regular_or_random() {
    let config = "entry = [
        { time.at = [5, 5, 9] },
        { count = 2, time.interval = 10 },
        { count = 2, sub_vectors = 2, time = { at = 100, interval = 3 } },
        { count = 300, time.gap = [2, 4] },
    ]";
    let times: Vec<_> = vectors(&generate(config, 1).unwrap()).iter().map(|v| v.launch).collect();
    assert_eq!(times[..9], [5, 5, 9, 19, 29, 100, 100, 103, 103]);
    assert!(histogram(times[8..].windows(2).map(|pair| pair[1] - pair[0])).into_keys().eq(2..=4));
}

#[test]
fn shuffling_reorders_sub_vectors_within_their_vector_only() {
    let config = "fields = { n = 8, v = 16 }
        entry = [{ count = 200, sub_vectors = 3, shuffle = true, shared = ['v'], fields.n = 'sub' }]";
    let orders = histogram(column(config, "n").chunks(3).map(|n| n[0] * 100 + n[1] * 10 + n[2]));
    assert!(orders.into_keys().eq([12, 21, 102, 120, 201, 210]));
    let shared = column(config, "v");
    assert!(shared.chunks(3).all(|v| v == [v[0]; 3]) && shared[0] != shared[3]);
}

#[test]
fn a_shared_address_reads_back_what_was_written() {
    let config = "[[entry]]
        count = 50
        sub_vectors = 2
        shared = ['address']
        fields = { operation = 'sub == 0 ? write : read', id = 0, address.fixed = 0, length = [0, 7] }";
    let mut next = 0;
    for pair in operations(&generate(config, 1).unwrap()).chunks(2) {
        assert_eq!(pair[0], AxiOperation { write: true, address: next, ..pair[1] });
        assert_eq!((pair[1].write, pair[1].address), (false, next));
        next += 4 * (pair[0].length + 1);
    }
}

#[test]
fn the_self_check_names_the_cause_and_its_line() {
    let split = "fields.address.sub_fields = { row = 4, bank = 2, column = 4 }\nfields.address";
    let cases = [
        ("fields.id = 16", "16 (0x10) does not fit the 4 bits of `id`"),
        ("fields.id = [0, 16]", "does not fit the 4 bits"),
        ("fields.id = -1", "a whole number from 0 up"),
        ("fields.id = [3, 1]", "is empty"),
        ("fields.id = [1, 2, 3]", "values = [...]"),
        ("fields.id = { random = [0, 1], fixed = 1 }", "exactly one kind"),
        ("fields.id = { randon = [0, 1] }", "did you mean `random`?"),
        ("fields.id.weighted = [{ value = 1, weight = 0 }]", "cannot be met"),
        ("fields.adress = 0", "did you mean `address`?"),
        ("count = 99\nfields.id = 'index'", "(vector 16 of the entry, seed 1)"),
        ("fields = { id = 'data', data = 'id' }", "id needs data needs id"),
        ("fields.id = '1 / (length - length)'", "divides by zero"),
        ("fields.size = [0, 3]", "a beat of 8 bytes, on a bus of 4"),
        ("fields.burst = 3", "reserved"),
        ("fields = { burst = 'wrap', length = 4 }", "1, 3, 7 or 15"),
        ("fields = { burst = 'wrap', length = 3, address.fixed = 0 }", "needs INCR"),
        ("fields = { address = 0xffc, length = 1 }", "4 KB"),
        ("count = 3\nfields.address.fixed = 0xffff_fff8", "past its 32 bits"),
        ("fields = { address.fixed = 0xffff_fffc, length = 1 }", "past its 32 bits"),
        (&format!("{split}.bounds = [0, 1, 0, 1]"), "plain range form"),
        (&format!("{split}.bounds = [0, 1, 0, 1, 0, 1, 0]"), "plain range form"),
        (&format!("{split}.bounds = [0, 1, 0, 4, 0, 1]"), "2 bits of `address.bank`"),
        ("sub_vectors = 2\nfields.address.fixed = 0\nshuffle = true", "cannot be shuffled"),
        ("time.at = [5, 4]", "cannot go back"),
        ("time.at = 9\n[[entry]]\ntime.at = 8", "before the last launch"),
        ("time.at = [1, 2]\ncount = 3", "differs from the 2 times"),
        ("count = 1_000_000_001", "more than 1000000000 vectors"),
    ];
    for (entry, cause) in cases {
        let config = format!("[[entry]]\n{entry}");
        let error = generate(&config, 1).expect_err(entry).to_string();
        assert!(error.contains(cause) && error.contains("--> config:"), "{entry}\n{error}");
    }
    let json = "{\"entry\": [{},\n{\"count\": 1,\n\"fields\": {\"id\": 16}}]}";
    assert!(generate(json, 1).unwrap_err().to_string().contains("--> config:3:"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn axi_vectors_are_legal_by_construction(
        seed: u64, unaligned: bool, full in 0..8u64, address_width in 7..=64u32, longest in 0..256u64,
    ) {
        let config = format!(
            "axi = {{ data_width = {}, address_width = {address_width} }}
            [[entry]]
            count = 20
            unaligned = {unaligned}
            fields = {{ burst = [0, 2], size = [0, {full}], length = [0, {longest}] }}",
            8 << full
        );
        let stimulus = generate(&config, seed).unwrap();
        for (operation, vector) in operations(&stimulus).iter().zip(vectors(&stimulus)) {
            let bytes = bytes_of(operation);
            let page = address_width.min(12);
            prop_assert!(bytes.iter().all(|byte| byte >> page == operation.address >> page));
            prop_assert!(operation.burst != 0 || operation.length < 16);
            prop_assert!(operation.burst != 2 || [1, 3, 7, 15].contains(&operation.length));
            if operation.burst == 2 || !unaligned {
                prop_assert_eq!(operation.address % (1 << operation.size), 0);
            }
            let lanes = bytes.iter().fold(0u128, |lanes, byte| lanes | 1 << (byte % (1 << full)));
            let expected = if operation.write { lanes } else { 0 };
            prop_assert_eq!(vector.bits(&stimulus.layout().fields()[7]), expected.into());
        }
    }

    #[test]
    fn a_fixed_address_covers_its_region_without_gap_or_overlap(
        seed: u64, unaligned: bool, smallest in 0..6u64, longest in 0..256u64,
    ) {
        let config = format!(
            "axi.data_width = 256
            [[entry]]
            count = 12
            unaligned = {unaligned}
            fields = {{ address.fixed = [0x8000, 0x9fff], size = [{smallest}, 5], length = [0, {longest}] }}"
        );
        let operations = operations(&generate(&config, seed).unwrap());
        let base = operations[0].address;
        prop_assert!((0x8000..=0x9fff).contains(&base));
        let mut next = base;
        for operation in &operations {
            prop_assert!(unaligned || operation.address % (1 << operation.size) == 0);
            for byte in bytes_of(operation) {
                prop_assert_eq!((byte, byte >> 12), (next, operation.address >> 12));
                next += 1;
            }
        }
    }

    #[test]
    fn no_configuration_panics(
        widths in prop::sample::select(vec!["", "axi.address_width = 1", "axi = { address_width = 64, id_width = 0 }",
            "fields = { address = 64, size = 4, length = 16, id = 99, burst = 1 }\naddressing = { address = 'address', size = 'size', length = 'length' }"]),
        constraints in prop::collection::btree_map(
            "address|size|length|burst|id",
            "(0|3|'-1'|'2 \\*\\* 64 - 1'|'size'|'address'|'index'|\\[0, 2\\]|\\[\\]|\\[\\[\\]\\]|\\['length', 1\\])",
            0..4,
        ),
        form in prop::sample::select(vec!["", ".fixed", ".random", ".bounds"]),
    ) {
        let mut config = format!("{widths}\n[[entry]]\ncount = 3\nsub_vectors = 2\n");
        for (position, (field, value)) in constraints.iter().enumerate() {
            config += &format!("fields.{field}{} = {value}\n", if position == 0 { form } else { "" });
        }
        match generate(&config, 1) {
            Ok(stimulus) => prop_assert!(stimulus.count() >= 6),
            Err(error) => prop_assert_eq!(error.exit_code(), 2),
        }
    }
}
