//! Gives the wheels that `kpipe setup` fetched the files which a linker looks for in a toolkit.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use kpipe_tools::{Origin, Toolkit};

/// A line `STUB(name)` for each of the driver's functions.
const DRIVER_STUB: &str = include_str!(env!("CUDA_DRIVER_STUB"));

/// Any other toolkit is not kpipe's to change. Where this fails, only a link that needs the file does.
pub fn complete(toolkit: &Toolkit) {
    if toolkit.origin != Origin::Wheels {
        return;
    }
    let _ = symlink("lib", toolkit.root.join("lib64"));
    let _ = symlink("libcudart.so.13", toolkit.root.join("lib/libcudart.so"));
    let stubs = toolkit.root.join("lib/stubs");
    if !stubs.join("libcuda.so").exists() {
        let _ = write_driver_stub(&stubs);
    }
}

/// A program that is linked with it loads the real `libcuda.so.1`, or that of `kpipe exec`.
fn write_driver_stub(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir_in(folder)?;
    let (source, library) = (
        scratch.path().join("stub.c"),
        scratch.path().join("stub.so"),
    );
    write!(
        fs::File::create(&source)?,
        "#define STUB(name) void name(void) {{}}\n{DRIVER_STUB}"
    )?;
    let mut command = Command::new("cc");
    command.args(["-shared", "-nostdlib", "-Wl,-soname,libcuda.so.1", "-o"]);
    command
        .arg(&library)
        .arg(source)
        .stdin(Stdio::null())
        .output()?;
    fs::rename(library, folder.join("libcuda.so"))
}
