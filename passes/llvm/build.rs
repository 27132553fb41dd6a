//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn llvm_config(flag: &str) -> String {
    let program = env::var("DEP_LLVM_22_CONFIG_PATH")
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

const LARGE_HEADERS: &str = "shim/large_headers.h";

fn hash(of: impl Hash) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(of);
    format!("{hash:016x}")
}

fn read(file: impl AsRef<Path>) -> Vec<u8> {
    fs::read(file).expect("the shim is readable")
}

/// Where objects are kept. Builds that name one folder, such as clippy's and the release's, share them.
fn store() -> PathBuf {
    println!("cargo:rerun-if-env-changed=KPIPE_SHIM_OBJECTS");
    let folder = env::var_os("KPIPE_SHIM_OBJECTS").or_else(|| env::var_os("OUT_DIR"));
    let folder = PathBuf::from(folder.expect("cargo sets OUT_DIR"));
    fs::create_dir_all(&folder).expect("the folder for the shim's objects can be made");
    folder
}

fn precompile(compiler: &cc::Tool, header: &Path) {
    let mut command = compiler.to_command();
    command.args(["-x", "c++-header", "-fpch-instantiate-templates"]);
    command.args(["-Xclang", "-fno-pch-timestamp", LARGE_HEADERS, "-o"]);
    let status = command.arg(header).status().expect("clang runs");
    assert!(status.success(), "{LARGE_HEADERS} doesn't compile");
}

/// Gives every source's object. Each takes seconds to compile, so it is kept under the hash of its source,
/// the shim's headers and the command.
fn compile_changed(build: &cc::Build) -> Vec<PathBuf> {
    let store = store();
    let compiler = build.get_compiler();
    let installed = compiler
        .path()
        .metadata()
        .and_then(|found| found.modified());
    let command = (compiler.path(), installed.ok(), compiler.args());
    let headers: Vec<_> = shim_files("h").iter().map(read).collect();
    let object_of = |source| store.join(hash((command, &headers, read(source))) + ".o");
    let sources = shim_files("cpp");
    let objects: Vec<_> = sources.iter().map(object_of).collect();
    let (changed, missing): (Vec<_>, Vec<_>) = (sources.iter().zip(&objects))
        .filter(|(_, object)| !object.exists())
        .unzip();
    if changed.is_empty() {
        return objects;
    }

    let place = env::current_dir().expect("the crate's folder is there");
    let precompiled = store.join(hash((command, place, read(LARGE_HEADERS))) + ".pch");
    if !precompiled.exists() {
        precompile(&compiler, &precompiled);
    }
    let mut build = build.clone();
    build.flag("-include-pch").flag(precompiled).files(changed);
    for (from, to) in build.compile_intermediates().iter().zip(missing) {
        fs::rename(from, to).expect("the objects' folder is writable, and on OUT_DIR's disk");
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
