//! Any text is parsed and decoded, or refused, without a panic.

#![no_main]

use kpipe_sim::{Options, Simulator};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Simulator::new(Options::default()).load(text);
});
