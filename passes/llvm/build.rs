//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

fn llvm_config(flag: &str) -> String {
    let program = std::env::var("DEP_LLVM_22_CONFIG_PATH")
        .expect("LLVM 22 is missing: run scripts/install.sh, or set LLVM_SYS_221_PREFIX");
    let output = Command::new(program)
        .arg(flag)
        .output()
        .expect("llvm-config runs");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn shim_files(extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir("shim").expect("the shim is there");
    let mut files: Vec<_> = entries
        .map(|entry| entry.expect("the shim is readable").path())
        .filter(|file| file.extension().is_some_and(|end| end == extension))
        .collect();
    files.sort();
    files
}

/// Gives every source's object. Each takes many seconds to compile, so it is kept under the hash of its
/// source, the shim's headers and the command.
fn compile_changed(build: &cc::Build) -> Vec<PathBuf> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    let read = |file: &PathBuf| fs::read(file).expect("the shim is readable");
    let compiler = build.get_compiler();
    let installed = compiler
        .path()
        .metadata()
        .and_then(|found| found.modified());
    let headers: Vec<_> = shim_files("h").iter().map(read).collect();
    let common = (compiler.path(), installed.ok(), compiler.args(), headers);
    let object_of = |source: &PathBuf| {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((&common, read(source)));
        out.join(format!("{hash:016x}.o"))
    };
    let sources = shim_files("cpp");
    let objects: Vec<_> = sources.iter().map(object_of).collect();
    let (changed, missing): (Vec<_>, Vec<_>) = (sources.iter().zip(&objects))
        .filter(|(_, object)| !object.exists())
        .unzip();
    let compiled = build.clone().files(changed).compile_intermediates();
    for (from, to) in compiled.iter().zip(missing) {
        fs::rename(from, to).expect("OUT_DIR is writable");
    }
    objects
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
    cc::Build::new()
        .cpp(true)
        .objects(compile_changed(&build))
        .compile("kpipe_shim");

    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rustc-link-lib=dylib=clang-cpp");
    println!(
        "cargo:rustc-env=KPIPE_LLVM_LIBDIR={}",
        llvm_config("--libdir")
    );
    println!("cargo:bindir={bindir}");
}
