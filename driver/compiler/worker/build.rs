//! Compiles the device library in `devlib/` to bitcode, which the worker embeds.
//!
//! Each source stays a part of its own, so that a worker opens only those that its kernels call into.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

const FLAGS: &[&str] = &[
    "--target=nvptx64-nvidia-cuda",
    "-march=sm_75",
    "--cuda-feature=+ptx87",
    "-nogpulib",
    "-O2",
    "-ffp-contract=off",
    "-fno-builtin",
    "-fconvergent-functions",
    "-Xclang",
    "-fexperimental-max-bitint-width=256",
    // The worker answers `__nvvm_reflect`, from the flags of the source at hand.
    "-mllvm",
    "-nvvm-reflect-enable=false",
    "-Wall",
    "-Werror",
    "-emit-llvm",
    "-c",
];
const OPENCL_FLAGS: &[&str] = &[
    "-cl-std=CL3.0",
    "-Xclang",
    "-cl-ext=+all",
    "-fasm",
    "-cl-fp32-correctly-rounded-divide-sqrt",
];

fn output(command: &mut Command) -> String {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .expect("LLVM's programs start");
    assert!(output.status.success(), "failed: {command:?}");
    String::from_utf8(output.stdout).expect("symbols are ASCII")
}

/// Returns the bitcode file and the symbols that it exports, one a line.
fn compile(source: &Path, tools: &Path, out: &Path) -> (PathBuf, String) {
    let bitcode = out.join(format!(
        "{}.bc",
        source.file_name().expect("a file has a name").display()
    ));
    let language = if source.extension().is_some_and(|end| end == "cl") {
        OPENCL_FLAGS
    } else {
        &[]
    };
    output(
        Command::new(tools.join("clang"))
            .args(FLAGS)
            .args(language)
            .arg(source)
            .arg("-o")
            .arg(&bitcode),
    );
    let symbols = output(
        Command::new(tools.join("llvm-nm"))
            .args(["--defined-only", "--extern-only", "-j"])
            .arg(&bitcode),
    );
    (bitcode, symbols)
}

fn main() {
    let tools = PathBuf::from(
        env::var_os("DEP_KPIPE_SHIM_BINDIR").expect("kpipe-llvm names LLVM's programs"),
    );
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let entries = fs::read_dir("devlib")
        .expect("devlib exists")
        .map(|entry| entry.expect("devlib is readable").path());
    let mut sources: Vec<_> = entries
        .filter(|path| {
            path.extension()
                .is_some_and(|end| end == "cl" || end == "c")
        })
        .collect();
    sources.sort();

    let parts: Vec<_> = thread::scope(|scope| {
        let running: Vec<_> = sources
            .iter()
            .map(|source| scope.spawn(|| compile(source, &tools, &out)))
            .collect();
        running
            .into_iter()
            .map(|part| part.join().expect("the device library compiles"))
            .collect()
    });
    let mut symbols = BTreeMap::new();
    for (part, (bitcode, names)) in parts.iter().enumerate() {
        for name in names.lines() {
            assert!(
                symbols.insert(name, part).is_none(),
                "{} defines {name} again",
                bitcode.display()
            );
        }
    }
    let files: String = parts
        .iter()
        .map(|(bitcode, _)| format!("include_bytes!({bitcode:?}),"))
        .collect();
    let index = format!(
        "static PARTS: [&[u8]; {}] = [{files}];\nstatic SYMBOLS: &[(&str, usize)] = &{:?};\n",
        parts.len(),
        Vec::from_iter(symbols)
    );
    fs::write(out.join("devlib.rs"), index).expect("OUT_DIR is writable");
    println!("cargo:rerun-if-changed=devlib");
}
