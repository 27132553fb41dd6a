//! Links the libraries of `kpipe exec`.
//!
//! `cargo install` installs only programs. So each library is a `[[bin]]` with no `main`, which is linked as a
//! shared library, and `kpipe exec` finds it beside itself.

use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // The crate `kpipe-cuda` sets this, and is absent without the feature `command`.
    if let Ok(files) = env::var("DEP_KPIPE_CUDA_LINKER_FILES") {
        println!("cargo:rustc-env=CUDA_DRIVER_STUB={files}/driver_stub.c");
        shared_library(
            "kpipe-libcuda",
            &[
                "-soname=libcudart.so.13",
                &format!("--version-script={files}/versions.ld"),
                &format!("{files}/symbols.ld"),
            ],
        );
    }
    let exports =
        env::var("CARGO_MANIFEST_DIR").unwrap_or_default() + "/src/bin/kpipe-libopencl.map";
    shared_library("kpipe-libopencl", &[&format!("--version-script={exports}")]);
}

/// `linker_args` should name a version script that hides all but the library's interface.
fn shared_library(bin: &str, linker_args: &[&str]) {
    let add = |arg: &str| println!("cargo:rustc-link-arg-bin={bin}={arg}");
    add("-shared");
    // Its threads outlive a `dlclose`, and no other library may stand in for its functions.
    add("-Wl,-z,nodelete,-Bsymbolic");
    for arg in linker_args {
        add("-Xlinker");
        add(arg);
    }
}
