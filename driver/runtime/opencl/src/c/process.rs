//! What only the C library knows of the program's process.

use std::ffi::{CStr, OsStr, c_int};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

/// Room for C's `fenv_t` on any machine.
type FloatModes = [u64; 8];

unsafe extern "C" {
    fn fegetenv(modes: *mut FloatModes) -> c_int;
    fn fesetenv(modes: *const FloatModes) -> c_int;
}

/// A program may round otherwise, flush denormals or trap, and the simulator computes with the host's floats.
/// Threads that `work` starts keep the default modes.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    const FE_DFL_ENV: *const FloatModes = ptr::without_provenance(usize::MAX);
    let mut programs = FloatModes::default();
    // SAFETY: there is room for the modes, and the default ones are those that Rust assumes.
    unsafe {
        fegetenv(&mut programs);
        fesetenv(FE_DFL_ENV);
    }
    let result = work();
    // SAFETY: these are the modes that the program called with.
    unsafe { fesetenv(&programs) };
    result
}

/// The file that this code was loaded from.
pub fn this_library() -> Option<PathBuf> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills `found` if it succeeds, and the name lives as long as the library.
    let name = unsafe {
        if libc::dladdr(this_library as *const _, found.as_mut_ptr()) == 0 {
            return None;
        }
        CStr::from_ptr(found.assume_init().dli_fname.as_ref()?)
    };
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    path.canonicalize().ok()
}

pub fn machine_memory_bytes() -> u64 {
    // SAFETY: the call takes no pointers.
    let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    ask(libc::_SC_PHYS_PAGES) * ask(libc::_SC_PAGESIZE)
}

/// Writes to the standard output, after all that the program has printed through C's.
pub fn print(text: &str) {
    // SAFETY: a null stream stands for all of them.
    unsafe { libc::fflush(ptr::null_mut()) };
    // The program may have closed it.
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes());
    let _ = stdout.flush();
}
