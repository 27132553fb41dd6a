//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::path::Path;
use std::process::Command;

const SOURCES: &[&str] = &[
    "watched_files",
    "reader",
    "rewrite",
    "pass_manager",
    "gate",
    "clang",
    "clang_cuda",
    "clang_shared",
    "clang_signature",
    "clang_tree",
];

fn llvm_config(flag: &str) -> String {
    let program = std::env::var("DEP_LLVM_22_CONFIG_PATH")
        .expect("LLVM 22 is missing: run scripts/install.sh, or set LLVM_SYS_221_PREFIX");
    let output = Command::new(program)
        .arg(flag)
        .output()
        .expect("llvm-config runs");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let bindir = llvm_config("--bindir");
    let mut build = cc::Build::new();
    // The shim only forwards calls, so optimizing it would cost build time and gain nothing.
    build
        .cpp(true)
        .compiler(Path::new(&bindir).join("clang++"))
        .opt_level(0)
        .debug(false);
    build
        .flag("-isystem")
        .flag(llvm_config("--includedir"))
        .warnings_into_errors(true);
    for flag in llvm_config("--cxxflags")
        .split_whitespace()
        .filter(|flag| !flag.starts_with("-I"))
    {
        build.flag(flag);
    }
    build
        .files(SOURCES.iter().map(|name| format!("shim/{name}.cpp")))
        .compile("kpipe_shim");

    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rustc-link-lib=dylib=clang-cpp");
    println!(
        "cargo:rustc-env=KPIPE_LLVM_LIBDIR={}",
        llvm_config("--libdir")
    );
    println!("cargo:bindir={bindir}");
}
