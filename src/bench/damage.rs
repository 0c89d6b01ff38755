//! Feeds each parser good samples with a few random edits.
//!
//! The quick tests have one seed. The ignored ones take a new seed and a hundred times the cases.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pinwright_build::Builder;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use tempfile::TempDir;

use crate::base::{Bits, Error, Expr, Frequency, Source, Symbol, Time};
use crate::bench::{Bench, BenchFile, Keep, RunSpec, Target};
use crate::coverage::CodeCoverage;
use crate::ethernet::Mac;
use crate::protection::{Percent, Rate};
use crate::ral::RegistersConfig;
use crate::sim::{Design, Library, Variant};
use crate::stimulus::{Format, Stimulus};
use crate::vip::{Memory, Preload};

#[rustfmt::skip]
const ODD_WORDS: [&str; 34] = [
    "0", "1", "2", "-1", "63", "64", "65", "127", "128", "4096", "65537", "4294967295", "4294967296",
    "9223372036854775807", "18446744073709551615", "18446744073709551616", "1e400", "0.5", "'1",
    "\"\"", "\"1/0\"", "\"2**64-1\"", "\"-1\"", "[]", "{}", "true", "é", "\u{feff}", "\0", "\r", "(", "[",
    "\"", " ",
];

/// Words and single marks, which together are the whole text.
fn tokens(text: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut cuts: Vec<usize> =
        text.match_indices(|c| !in_word(c)).flat_map(|(at, c)| [at, at + c.len()]).collect();
    cuts.insert(0, 0);
    cuts.push(text.len());
    cuts.dedup();
    cuts.windows(2).map(|ends| &text[ends[0]..ends[1]]).collect()
}

/// Most edits swap a number or a word, so that the result gets past the syntax to the meaning.
fn damaged(sample: &str) -> impl Strategy<Value = String> {
    let all = tokens(sample);
    let starting = |test: fn(char) -> bool| -> Vec<usize> {
        (0..all.len()).filter(|&at| at == 0 || all[at].starts_with(test)).collect()
    };
    let (numbers, words) = (starting(|c| c.is_ascii_digit()), starting(char::is_alphabetic));
    prop::collection::vec((0..10, any::<Index>(), any::<Index>()), 1..4).prop_map(move |edits| {
        let mut edited = all.clone();
        for (kind, place, other) in edits {
            let anywhere = place.index(all.len());
            match kind {
                0..4 => edited[*place.get(&numbers)] = *other.get(&ODD_WORDS[..23]),
                4 | 5 => edited[*place.get(&words)] = all[*other.get(&words)],
                6 => edited[anywhere] = *other.get(&ODD_WORDS),
                7 => edited[anywhere] = *other.get(&all),
                8 => edited[anywhere] = "",
                _ => {
                    let line = all[anywhere..].iter().take_while(|token| **token != "\n").count();
                    let start =
                        all[..anywhere].iter().rposition(|t| *t == "\n").unwrap_or(anywhere);
                    edited[start..anywhere + line].fill("");
                }
            }
        }
        edited.concat()
    })
}

#[derive(Clone, Copy)]
enum Effort {
    Quick,
    Long,
}

/// Gives `read` damaged copies of `sample`, which it must accept as it is.
fn survives(effort: Effort, cases: u32, sample: &str, read: impl Fn(&str) -> Result<(), Error>) {
    read(sample).unwrap();
    let (cases, rng_seed) = match effort {
        Effort::Quick => (cases, RngSeed::Fixed(1)),
        Effort::Long => (100 * cases, RngSeed::Random),
    };
    let config = ProptestConfig { cases, rng_seed, failure_persistence: None, ..<_>::default() };
    let verdict = TestRunner::new(config).run(&damaged(sample), |text| {
        if let Err(error) = read(&text) {
            prop_assert!(error.exit_code() == 2 && !error.to_string().is_empty(), "{error}");
        }
        Ok(())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Some file systems flush a file that is overwritten, which would take far longer than the test.
fn replace(project: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = project.path().join(name);
    let _ = fs::remove_file(&path);
    fs::write(&path, contents).unwrap();
    path
}

fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Builds unoptimised models in the cache of the tests in `tests/`.
fn builder() -> Builder {
    let beside = || env::current_exe().unwrap().ancestors().nth(3).unwrap().join("tmp/cache");
    let cache = env::var_os("PINWRIGHT_CACHE").map_or_else(beside, PathBuf::from);
    Builder::new(cache).unwrap().optimise(false)
}

fn text_of(path: &str) -> String {
    fs::read_to_string(repo(path)).unwrap()
}

fn expressions_numbers_and_times(effort: Effort) {
    let expression = "x[7:4] + x[1 +: 2] ** 2 % 8'hf inside {1, [2:0x30]} ? $clog2(x << 3) : min(~x, 5 / x) -> |x";
    survives(effort, 2000, expression, |text| {
        Expr::compile(text, &|_| Ok(Symbol::Variable(0))).map(|expr| {
            [0, -1, i128::MIN, i128::MAX].iter().for_each(|&x| _ = expr.eval(&|_| x));
        })
    });
    for number in ["72 'h 80_00", "0x 1f", "0b 1 0"] {
        survives(effort, 300, number, |text| {
            let value: Bits = text.replace(' ', "").parse()?;
            assert_eq!(value.to_string().parse::<Bits>()?, value);
            Ok(())
        });
    }
    survives(effort, 500, "12.5 ns", |text| {
        text.parse::<Time>().map(|time| drop(time.to_string()))
    });
    survives(effort, 500, "156.25 MHz", |text| {
        Frequency::try_from(text.to_owned()).map(drop).map_err(Error::input)
    });
    survives(effort, 300, "2.5 Gb/s", |text| {
        Rate::try_from(text.to_owned()).map(|rate| _ = rate.time_for(64.0)).map_err(Error::input)
    });
    survives(effort, 300, "0.5 %", |text| {
        Percent::try_from(text.to_owned()).map(drop).map_err(Error::input)
    });
    survives(effort, 300, "02:00:5e:10:00:01", |text| text.parse::<Mac>().map(drop));
}

fn stimulus(effort: Effort) {
    let project = TempDir::new().unwrap();
    let read = |text: &str| {
        let stimulus = Stimulus::open(&replace(&project, "input", text), Some(1), None)?;
        let mut hex = Vec::new();
        stimulus.write(&mut hex, Format::Hex).unwrap();
        let again = Stimulus::open(&replace(&project, "output", hex), None, None).unwrap();
        assert_eq!(again.count(), stimulus.count());
        Ok(())
    };
    // The counts are spelt so that no edit makes one large but legal, which would only be slow.
    let memory =
        text_of("examples/stimulus/memory.toml").replace("count = ", "count = '`count`' #");
    let packets = text_of("examples/stimulus/packets.json")
        .replace("\"count\": 12", "\"count\": \"`count`\"");
    for sample in [memory.replace("sub_vectors = 3", "sub_vectors = `count`"), packets] {
        survives(effort, 300, &sample, |text| read(&text.replace("`count`", "3")));
    }
    survives(effort, 300, &text_of("tests/data/stimulus/version1.hex"), read);
}

fn register_maps(effort: Effort) {
    let project = TempDir::new().unwrap();
    let config = Source::new("bench.toml", "import = 'map.xml'");
    let config: RegistersConfig = config.parse_toml().unwrap();
    survives(effort, 500, &text_of("tests/data/registers/channels.xml"), |text| {
        replace(&project, "map.xml", text);
        config.build(project.path(), &[]).map(drop)
    });
}

fn filelists_and_preloads(effort: Effort) {
    let project = TempDir::new().unwrap();
    replace(&project, "a.sv", "");
    replace(&project, "more.f", "a.sv");
    let list = "# all\n+define+A=8'h1+B=\"x y\" -DC -GN=2 +incdir+. -y . -v a.sv \\\n\
                \"a.sv\" -F more.f -f more.f --top-module a -CFLAGS -O1 +libext+.sv\n";
    // The missing source ends the reading before Verilator would start.
    let design = Design::new().base(project.path()).filelist("all.f").source("the_end.sv");
    survives(effort, 500, list, |text| {
        replace(&project, "all.f", text);
        let error = Error::from(builder().elaborate(&design).unwrap_err());
        if error.message().contains("the_end.sv") { Ok(()) } else { Err(error) }
    });
    survives(effort, 500, "// words\n12_ab 0000ffff /* gap */ @ 10 deadbeef @ 2 7\n", |text| {
        replace(&project, "a.hex", text.replace("@ ", "@"));
        let preload = Preload { file: "a.hex".into(), address: u64::MAX - 64, word_bytes: None };
        preload.load(project.path(), 4, &mut Memory::default())
    });
}

/// Reports on what a regression, and a single run, stored in the first version of their formats.
#[cfg(feature = "cli")]
fn stored_results(effort: Effort) {
    let regression = ["regression.json", "runs-1/journal.jsonl"];
    for files in [&regression[..], &["run.json"]] {
        let project = TempDir::new().unwrap();
        fs::create_dir(project.path().join("runs-1")).unwrap();
        let sample = |name: &str| text_of(&format!("tests/data/results/{name}"));
        for name in files {
            files.iter().for_each(|name| _ = replace(&project, name, sample(name)));
            survives(effort, 300, &sample(name), |text| {
                replace(&project, name, text);
                let results = crate::regress::Results::load(project.path())?;
                crate::report::terminal::summary(&results.summary, None);
                let report = TempDir::new().unwrap();
                crate::report::write(&results, report.path(), &|_| Ok(())).map(drop)
            });
        }
    }
}

fn code_coverage(effort: Effort) {
    let key = "|f=a.sv|l=12|n=3|o=if|S=12-14,16|page=v_branch/top";
    let read = |key: &str| CodeCoverage::new(&[(0, key.replace('|', "\x01").replace('=', "\x02"))]);
    let endless = read(&key.replace("14", "4294967295"));
    assert_eq!(endless.files[0].points[0].lines.len(), 1 << 20);
    survives(effort, 300, key, |key| {
        assert_eq!(read(key).points().count(), 1);
        Ok(())
    });
    survives(effort, 300, "'a.sv:10-12' branch i*", |which| read(key).exclude(which, "unused"));
}

/// Assembles each damaged bench around its design, and runs it for a moment.
fn bench_files(effort: Effort) {
    let page = text_of("docs/rules.md");
    let rules = page.split("```toml").skip(1).map(|block| block.split("```").next().unwrap());
    for (path, more) in [
        ("tests/designs/rules/worker.toml", rules.collect()),
        ("examples/registers/bench.toml", String::new()),
        ("examples/tagged/bench.toml", String::new()),
        ("examples/async_ram/bench.toml", String::new()),
        ("examples/credits/bench.toml", String::new()),
        ("rtl/axi/axi_ram.toml", String::new()),
    ] {
        let whole = text_of(path) + &more;
        let sample: String =
            whole.lines().flat_map(|line| [line.split('#').next().unwrap(), "\n"]).collect();
        let good = BenchFile::parse(&Source::new(repo(path), &sample)).unwrap();
        let mut bench = Bench::open(&Target::new("axi_ram"), Variant::default()).unwrap();
        if path.starts_with(['t', 'e']) {
            let design = Design::of_bench_file(repo(path)).unwrap();
            let built = builder().build(&design, Variant::default()).unwrap();
            bench.library = Library::load(built).unwrap();
        }
        let bench = std::cell::RefCell::new(bench);
        survives(effort, 200, &sample, |text| {
            let bench = &mut *bench.borrow_mut();
            bench.source = Source::new(repo(path), text);
            bench.file = BenchFile::parse(&bench.source)?;
            let map = bench.file.registers.as_ref().filter(|_| good.registers.is_some());
            let map = map.map(|map| map.build(bench.source.folder(), &bench.library.parameters()));
            bench.register_map = map.transpose()?.map(Into::into);
            let spec = RunSpec { cycles: Some(50), ..RunSpec::new("traffic", 1) };
            bench.environment(&spec)?;
            // A slow clock or a long reset is legal, and only takes long.
            (bench.file.clock, bench.file.reset) = (good.clock.clone(), good.reset.clone());
            (bench.file.limits.overtime, bench.file.limits.quiet) = (200, 10);
            let failure = bench.run(&spec, &Keep::default())?.outcome.failure;
            assert!(failure.as_ref().is_none_or(|failure| failure.rule != "PANIC"), "{failure:?}");
            Ok(())
        });
    }
}

macro_rules! quick_and_long {
    ($($(#[$only:meta])? $parser:ident),*) => {
        mod quick {
            $($(#[$only])? #[test] fn $parser() { super::$parser(super::Effort::Quick) })*
        }
        mod long {
            $($(#[$only])? #[test] #[ignore = "takes minutes"] fn $parser() { super::$parser(super::Effort::Long) })*
        }
    };
}

quick_and_long!(
    expressions_numbers_and_times,
    stimulus,
    register_maps,
    filelists_and_preloads,
    #[cfg(feature = "cli")]
    stored_results,
    code_coverage,
    bench_files
);
