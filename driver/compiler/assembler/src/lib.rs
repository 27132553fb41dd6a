//! NVIDIA's assembler as a library (nvPTXCompiler), which spares starting ptxas for each unit.

#![allow(unsafe_code)]

mod program;

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

pub use self::program::tie_to_this_thread;

type Handle = *mut c_void;
type GetSize = unsafe extern "C" fn(Handle, &mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

pub struct PtxCompiler {
    create: unsafe extern "C" fn(&mut Handle, usize, *const c_char) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> c_int,
    destroy: unsafe extern "C" fn(&mut Handle) -> c_int,
    program: (GetSize, GetBytes),
    info_log: (GetSize, GetBytes),
    error_log: (GetSize, GetBytes),
    /// Keeps the functions loaded.
    _library: Library,
}

impl PtxCompiler {
    pub fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the file is NVIDIA's library as `kpipe setup` linked it, and each type is that of its
        // function in nvPTXCompiler.h.
        unsafe {
            let library = Library::new(path)?;
            let output = |name: &str| -> Result<_, libloading::Error> {
                let name = format!("nvPTXCompilerGet{name}");
                Ok((
                    *library.get(format!("{name}Size").as_bytes())?,
                    *library.get(name.as_bytes())?,
                ))
            };
            Ok(Self {
                create: *library.get(b"nvPTXCompilerCreate")?,
                compile: *library.get(b"nvPTXCompilerCompile")?,
                destroy: *library.get(b"nvPTXCompilerDestroy")?,
                program: output("CompiledProgram")?,
                info_log: output("InfoLog")?,
                error_log: output("ErrorLog")?,
                _library: library,
            })
        }
    }

    /// Takes ptxas's flags, and gives the cubin, if there is one, and what ptxas would print.
    pub fn assemble(&self, ptx: &str, flags: &[String]) -> (Option<Vec<u8>>, String) {
        let to_c = |text: &str| CString::new(text).unwrap_or_default();
        let (source, flags) = (
            to_c(ptx),
            flags.iter().map(|flag| to_c(flag)).collect::<Vec<_>>(),
        );
        let pointers: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let mut handle = std::ptr::null_mut();
        // SAFETY: the strings outlive the calls, the handle is used only between its creation and its
        // destruction, and each buffer has the size that the library asked for, and room for a NUL.
        unsafe {
            let status = (self.create)(&mut handle, source.count_bytes(), source.as_ptr());
            if status != 0 {
                return (
                    None,
                    format!("nvPTXCompilerCreate failed with status {status}"),
                );
            }
            let succeeded = (self.compile)(handle, pointers.len() as c_int, pointers.as_ptr()) == 0;
            let read = |(get_size, get_bytes): (GetSize, GetBytes)| {
                let mut size = 0;
                (get_size(handle, &mut size) == 0).then_some(())?;
                let mut bytes = vec![0; size + 1];
                (get_bytes(handle, bytes.as_mut_ptr()) == 0).then_some(())?;
                bytes.truncate(size);
                Some(bytes)
            };
            let log: Vec<_> = [self.error_log, self.info_log]
                .into_iter()
                .filter_map(read)
                .flatten()
                .filter(|&byte| byte != 0)
                .collect();
            let cubin = succeeded.then(|| read(self.program)).flatten();
            (self.destroy)(&mut handle);
            (cubin, String::from_utf8_lossy(&log).into_owned())
        }
    }
}
