//! Turns `src/c/functions.txt` into what the linker needs to export every function of CUDA's headers.
//!
//! Each symbol gets a function that refuses the call by name, which the linker takes only if the crate does not
//! define the symbol itself.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

/// Programs that were linked with NVIDIA's libraries ask for their symbols under these versions.
const VERSIONS: &str = "
libcudart.so.13 { global: cuda*; __cuda*; };
libcuda.so.1 { global: cu[A-Z]*; };
libnvJitLink.so.13 { global: nvJitLink*; __nvJitLink*; };
libnvrtc.so.13 { global: nvrtc*; local: *; };
";

fn main() -> std::fmt::Result {
    let (mut refusals, mut script) = (String::new(), String::new());
    let (mut symbols, mut stub) = (Vec::new(), String::new());
    let list = include_str!("src/c/functions.txt");
    for line in list.lines().filter(|line| !line.starts_with('#')) {
        let mut words: Vec<_> = line.split(' ').collect();
        let name = words.remove(0);
        let twin = words.pop_if(|word| word.starts_with('_'));
        let later_forms = (2..=words.len()).map(|form| format!("{name}_v{form}"));
        for symbol in std::iter::once(name.to_owned()).chain(later_forms) {
            writeln!(refusals, "refusal!(kpipe_refuse_{symbol}, {symbol:?});")?;
            writeln!(script, "PROVIDE({symbol} = kpipe_refuse_{symbol});")?;
            if let Some(twin) = twin {
                writeln!(script, "PROVIDE({symbol}{twin} = {symbol});")?;
                symbols.push(format!("{symbol}{twin}"));
            }
            symbols.extend([format!("kpipe_refuse_{symbol}"), symbol]);
        }
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let is_drivers = |it: &&String| it.starts_with("cu") && !it.starts_with("cuda");
    for symbol in symbols.iter().filter(is_drivers) {
        writeln!(stub, "STUB({symbol})")?;
    }
    let script = format!("EXTERN({})\n{script}", symbols.join(" "));
    for (file, text) in [
        ("refusals.rs", &*refusals),
        ("symbols.ld", &script),
        ("versions.ld", VERSIONS),
        // For the library that `-lcuda` finds where there is no driver.
        ("driver_stub.c", &stub),
    ] {
        fs::write(out.join(file), text).expect("OUT_DIR is writable");
    }
    println!("cargo:linker_files={}", out.display());
    println!("cargo:rerun-if-changed=src/c/functions.txt");
    Ok(())
}
