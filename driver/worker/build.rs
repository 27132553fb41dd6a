//! Compiles the device library in `devlib/` to one bitcode file, which the worker embeds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const FLAGS: &[&str] = &[
    "--target=nvptx64-nvidia-cuda",
    "-march=sm_75",
    "--cuda-feature=+ptx87",
    "-nogpulib",
    "-O2",
    "-ffp-contract=off",
    "-fno-builtin",
    "-fconvergent-functions",
    "-Wall",
    "-Werror",
    "-emit-llvm",
    "-c",
];
const OPENCL_FLAGS: &[&str] = &["-cl-std=CL3.0", "-Xclang", "-cl-ext=+all", "-fasm"];

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "failed: {command:?}");
}

fn main() {
    let tools =
        PathBuf::from(env::var_os("DEP_KPIPE_SHIM_BINDIR").expect("kpipe-llvm names LLVM's programs"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let entries =
        fs::read_dir("devlib").expect("devlib exists").map(|entry| entry.expect("devlib is readable").path());
    let mut sources: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|end| end == "cl" || end == "c")).collect();
    sources.sort();

    let compile = |source: &Path| {
        let bitcode = out.join(source.file_name().expect("a file has a name")).with_extension("bc");
        let language = if source.extension().is_some_and(|end| end == "cl") { OPENCL_FLAGS } else { &[] };
        run(Command::new(tools.join("clang")).args(FLAGS).args(language).arg(source).arg("-o").arg(&bitcode));
        bitcode
    };
    let parts: Vec<_> = sources.iter().map(|source| compile(source)).collect();
    run(Command::new(tools.join("llvm-link")).args(parts).arg("-o").arg(out.join("kpipe-devlib.bc")));
    println!("cargo:rerun-if-changed=devlib");
}
