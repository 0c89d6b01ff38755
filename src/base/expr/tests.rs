use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn value(text: &str) -> Result<Option<i128>, Error> {
    let resolve = |name: &str| match name {
        "x" => Ok(Symbol::Variable(0)),
        "a.WIDTH" => Ok(Symbol::Constant(32)),
        _ => Err(Error::input("unknown")),
    };
    Ok(Expr::compile(text, &resolve)?.eval(&|_| 0xa5))
}

#[test]
fn follows_systemverilog_precedence() {
    for (text, expected) in [
        ("1 + 2 * 3 ** 2", 19),
        ("10 - 3 - 2", 5),
        ("1 << 2 + 1", 8),
        ("6 & 3 == 3", 0),
        ("x > 3 && x <= 0xA5 ? 8'hF0 : 'b1", 0xf0),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("x[7:4] + x[0] + x[1]", 11),
        ("~x[3:0] & 15", 10),
        ("$clog2(a.WIDTH) + clog2(33) + clog2(1)", 11),
        ("min(x, 4) + max(1_000, 2) + countones(x)", 1008),
        ("!x || -1 < 0", 1),
        ("x == 0 && 1 / 0", 0),
        ("010", 10),
    ] {
        assert_eq!(value(text).unwrap(), Some(expected), "{text}");
    }
    assert_eq!(value("1 % (x - x)").unwrap(), None);
}

#[test]
fn refuses_what_is_not_an_expression() {
    let deep = "(".repeat(1000);
    let long = "x+".repeat(1000) + "x";
    let selects = "x".to_owned() + &"[0]".repeat(1000);
    for text in ["", "1 +", "(1", "1 2", "y", "4'h1f", "1.5", "f(1)", &deep, &long, &selects] {
        assert!(value(text).is_err(), "{text:.20}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn never_panics(text in r"([-+*/%<>&|^~!?:()\[\]]|x|0|127|'h7f{31}|\*\*|<<|clog2\(|é){0,12}") {
        let _ = value(&text);
    }

    #[test]
    fn agrees_with_rust(a in 0..1i128 << 40, b in 1..1i128 << 40, c in 0..40i128) {
        let text = format!("{a} - 'h{b:x} % 0b{b:b} + {a} / {b} << {c} ^ {a}[{c}:0]");
        let expected = ((a + a / b) << c) ^ (a & ((2 << c) - 1));
        prop_assert_eq!(value(&text).unwrap(), Some(expected));
    }
}
