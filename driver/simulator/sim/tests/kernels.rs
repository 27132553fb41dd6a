//! Runs the kernels in `testdata/sim`, whose comments say how to launch them and what to expect.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_sim::{Check, Launch, LaunchShape, Options, Outcome, Simulator, code};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const OUT_WORDS: usize = 1024;

/// The rest of each line that starts `// key`.
fn lines<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    text.lines()
        .filter_map(move |line| Some(line.trim().strip_prefix("// ")?.strip_prefix(key)?.trim()))
}

fn word(text: &str) -> u32 {
    let value = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16));
    value.unwrap_or_else(|_| panic!("`{text}` is not a number")) as u32
}

fn shape(text: &str) -> LaunchShape {
    let launch = lines(text, "launch:").next().expect("a `launch:` line");
    let setting = |key: &str| {
        launch
            .split_whitespace()
            .find_map(|pair| pair.strip_prefix(key))
            .map(word)
    };
    let extents = |key| [setting(key).unwrap_or(1), 1, 1];
    LaunchShape {
        grid: extents("grid="),
        block: extents("block="),
        dynamic_shared: setting("shared=").unwrap_or(0),
    }
}

fn check(text: &str, check: Check) -> Result<(), String> {
    let mut simulator = Simulator::new(Options::default());
    let module = simulator.load(text).map_err(|fault| fault.message)?;
    let out = simulator.alloc("out", &[0; OUT_WORDS * 4]).unwrap();
    let params = [out.to_le_bytes().into()];
    let mut launch = Launch::new(module, "k", shape(text), &params);
    launch.step_limit = 5_000_000;
    launch.check = match lines(text, "check:").next() {
        Some("strict") => Check::Strict,
        Some(_) => Check::Races,
        None => check,
    };
    let outcome = Outcome::from(simulator.run(&launch));

    if let Some(expected) = lines(text, "expect: fault").next() {
        let (code, phrase) = expected
            .split_once(" mentioning ")
            .expect("`CODE mentioning \"x\"`");
        let line = text
            .lines()
            .position(|line| line.ends_with("// here"))
            .expect("a line marked `// here`")
            + 1;
        return match outcome.faults.as_slice() {
            [fault]
                if fault.code == code
                    && fault.message.contains(phrase.trim_matches('"'))
                    && fault
                        .site
                        .as_ref()
                        .is_some_and(|site| site.ptx_line as usize == line) =>
            {
                Ok(())
            }
            faults => Err(format!("wanted {expected} on line {line}, got {faults:?}")),
        };
    }
    if !outcome.faults.is_empty() {
        return Err(format!("{:?}", outcome.faults));
    }
    let stdout: String = lines(text, "expect: stdout =")
        .map(|line| format!("{}\n", line.trim_matches('"')))
        .collect();
    if outcome.stdout != stdout {
        return Err(format!("printed {:?}, wanted {stdout:?}", outcome.stdout));
    }
    let lists =
        lines(text, "expect: out =").flat_map(|list| list.trim_matches(['[', ']']).split(','));
    let wanted: Vec<u32> = lists.map(|text| word(text.trim())).collect();
    assert!(!wanted.is_empty(), "a kernel must expect something");
    let mut bytes = [0; OUT_WORDS * 4];
    simulator.read(out, &mut bytes).unwrap();
    let got = bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word));
    let wrong = got
        .zip(wanted)
        .enumerate()
        .filter(|(_, (got, wanted))| got != wanted);
    let wrong: Vec<_> = wrong
        .map(|(at, (got, wanted))| format!("out[{at}] is {got:#x}, wanted {wanted:#x}"))
        .collect();
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(wrong.join("; "))
    }
}

/// The path and text of each kernel in a folder of `testdata`.
fn kernels(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../testdata")
        .join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .into_iter()
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn check_folder(folder: &str, checked: Check) {
    let failure = |(path, text): (PathBuf, String)| {
        Some(format!(
            "{}: {}",
            path.display(),
            check(&text, checked).err()?
        ))
    };
    let failures: Vec<_> = kernels(folder).into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn instructions_follow_the_isa() {
    check_folder("sim", Check::Off);
}

#[test]
fn the_race_checker_is_silent_on_them() {
    check_folder("sim", Check::Races);
}

#[test]
fn planted_faults_are_found_and_located() {
    check_folder("sim/faults", Check::Off);
}

/// The words of a kernel's code, each with where it starts.
fn words(text: &str) -> Vec<(usize, &str)> {
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let words =
        code.flat_map(|line| line.split([' ', '.', ',', ';', '[', ']', '{', '}', '(', ')']));
    words
        .filter(|word| !word.is_empty())
        .map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
        .collect()
}

#[test]
fn a_kernel_with_a_wrong_word_runs_or_gets_a_located_fault() {
    let kernels = kernels("sim");
    let config = ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    };
    proptest!(config, |(kernel: Index, victim: Index, replacement: Index, check_races: bool)| {
        let (_, original) = kernel.get(&kernels);
        let (words, mut text) = (words(original), original.clone());
        let (start, word) = victim.get(&words);
        text.replace_range(*start..start + word.len(), replacement.get(&words).1);
        let mut simulator = Simulator::new(Options { step_limit: 2000, check_races });
        if let Ok(module) = simulator.load(&text) {
            let out = simulator.alloc("out", &[0; OUT_WORDS * 4]).unwrap();
            let shape = LaunchShape { grid: [1; 3], ..shape(original) };
            for fault in simulator.launch(module, "k", &shape, &[out.to_le_bytes().into()]).faults {
                prop_assert!(fault.site.is_some() || fault.code == code::INVALID_LAUNCH, "{fault:?}");
            }
        }
    });
}
