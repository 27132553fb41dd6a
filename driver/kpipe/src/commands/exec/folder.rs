//! The temporary folder that stands before the program: kpipe's libraries under the names that programs ask for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use kpipe_exec::{Cuobjdump, FOLDER_VARIABLE, Settings};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use tempfile::TempDir;

use super::scratch_failure;

const RUNTIME: &str = "libcudart.so.13";

/// Each library that is installed beside kpipe, and its names in the folder.
const LIBRARIES: &[(&str, &[&str])] = &[(
    "kpipe-libcuda",
    &[RUNTIME, "libcudart.so", "libcuda.so.1", "libcuda.so"],
)];

pub struct Folder(TempDir);

impl Folder {
    pub fn create(settings: &Settings) -> Result<Self, Failure> {
        let folder = tempfile::Builder::new()
            .prefix("kpipe-exec-")
            .tempdir_in(parent())
            .map_err(scratch_failure)?;
        settings.save(folder.path()).map_err(scratch_failure)?;
        for (library, names) in LIBRARIES {
            let library = beside_kpipe(library)?;
            for name in *names {
                symlink(&library, folder.path().join(name)).map_err(scratch_failure)?;
            }
        }
        let line = [
            beside_kpipe("kpipe-libopencl")?.as_os_str().as_bytes(),
            b"\n",
        ]
        .concat();
        fs::write(folder.path().join("kpipe.icd"), line).map_err(scratch_failure)?;
        if let Some(tool) = kpipe_tools::find_cuobjdump() {
            symlink(tool, Cuobjdump::in_folder(folder.path()).path()).map_err(scratch_failure)?;
        }
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Sets the environment in which the program, and all that it starts, finds the folder first.
    pub fn put_before(&self, command: &mut Command) {
        command.env(FOLDER_VARIABLE, self.path());
        prepend(command, "LD_LIBRARY_PATH", self.path(), ":");
        // A program's own search path may lead to NVIDIA's runtime before that.
        prepend(command, "LD_PRELOAD", self.path().join(RUNTIME), ":");
        // AddressSanitizer stops a program if another library is loaded before its own.
        prepend(command, "ASAN_OPTIONS", "verify_asan_link_order=0", ":");
        // PyCUDA loads cubins, and only this keeps the PTX in them.
        prepend(command, "PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo", " ");
        // It chooses among the machine's GPUs, and the simulator is none of those.
        command.env_remove("CUDA_VISIBLE_DEVICES");
        // An OpenCL loader then reads no other folder of drivers. Khronos's would still add those of its list.
        command.env("OCL_ICD_VENDORS", self.path());
        command.env_remove("OCL_ICD_FILENAMES");
    }
}

/// The dynamic loader splits its lists at these characters, and knows no quotes.
fn parent() -> PathBuf {
    let usual = env::temp_dir();
    let is_usable = usual.is_absolute() && !usual.to_string_lossy().contains([' ', ':', ';', '$']);
    if is_usable { usual } else { "/tmp".into() }
}

fn beside_kpipe(library: &str) -> Result<PathBuf, Failure> {
    let path = env::current_exe()
        .unwrap_or_default()
        .with_file_name(library);
    if path.is_file() {
        return Ok(path);
    }
    let error = Code::MissingTool
        .error(format!("`{}` was not found", path.display()))
        .help("keep it in the same folder as `kpipe`, where it is built and installed");
    Err(Failure::missing(error))
}

fn prepend(command: &mut Command, variable: &str, first: impl AsRef<OsStr>, separator: &str) {
    let mut value = OsString::from(&first);
    if let Some(rest) = env::var_os(variable).filter(|rest| !rest.is_empty()) {
        value.push(separator);
        value.push(rest);
    }
    command.env(variable, value);
}
