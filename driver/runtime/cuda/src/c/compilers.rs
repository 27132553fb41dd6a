//! Stands before NVRTC and nvJitLink, and adds `-lineinfo`, with which a cubin keeps the PTX that it was made from.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use super::pointers::{In, Text};

/// Both libraries take an object, a count and the options.
type Function = unsafe extern "C" fn(*mut c_void, c_int, *const *const c_char) -> c_int;

const NVRTC: [&CStr; 2] = [c"libnvrtc.so.13", c"libnvrtc.so.12"];
const NVJITLINK: [&CStr; 2] = [c"libnvJitLink.so.13", c"libnvJitLink.so.12"];
const NVRTC_INTERNAL_ERROR: c_int = 11;
const NVJITLINK_INTERNAL_ERROR: c_int = 6;
/// Options with which the PTX is kept already.
const KEEPING: [&str; 5] = [
    "-lineinfo",
    "--generate-line-info",
    "-G",
    "--device-debug",
    "-g",
];

/// The library is one that the program has linked, or has opened for itself alone.
fn real(symbol: &CStr, libraries: [&CStr; 2]) -> Option<Function> {
    // SAFETY: these load nothing, and only a function of this type is called through the result.
    unsafe {
        let opened =
            libraries.map(|name| libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        let handle = opened.into_iter().find(|handle| !handle.is_null());
        let function = libc::dlsym(handle.unwrap_or(libc::RTLD_NEXT), symbol.as_ptr());
        std::mem::transmute::<*mut c_void, Option<Function>>(function)
    }
}

/// Whether the call in progress came from one of the two, which try the driver's private cache and do without it.
pub fn is_calling() -> bool {
    let mut frames = [std::ptr::null_mut(); 16];
    // SAFETY: the array has room for so many addresses.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    let compilers = [
        real(c"nvrtcVersion", NVRTC),
        real(c"nvJitLinkVersion", NVJITLINK),
    ];
    let mut compilers = compilers
        .into_iter()
        .flatten()
        .filter_map(|it| library_of(it as *const c_void));
    compilers.any(|compiler| {
        frames[..depth as usize]
            .iter()
            .any(|&frame| library_of(frame) == Some(compiler))
    })
}

/// Where the library that holds `address` starts.
fn library_of(address: *const c_void) -> Option<*mut c_void> {
    let mut found = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` does not follow the address, and fills the struct if it succeeds.
    unsafe {
        (libc::dladdr(address, found.as_mut_ptr()) != 0).then(|| found.assume_init().dli_fbase)
    }
}

fn with_line_info(
    function: Function,
    object: *mut c_void,
    count: c_int,
    options: In<Text>,
) -> c_int {
    let given = options.slice(count.max(0) as usize).unwrap_or_default();
    let is_kept = given
        .iter()
        .any(|option| option.get().is_ok_and(|it| KEEPING.contains(&&*it)));
    let mut all: Vec<_> = given.iter().map(|option| option.as_ptr()).collect();
    if !is_kept {
        all.push(c"-lineinfo".as_ptr());
    }
    // SAFETY: it is the program's own call, with one more option.
    unsafe { function(object, all.len() as c_int, all.as_ptr()) }
}

macro_rules! wrappers {
    ($libraries:ident, $failure:ident: $($name:ident)*) => {$(
        // SAFETY: it stands before the function of this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name(object: *mut c_void, count: c_int, options: In<Text>) -> c_int {
            let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
            let function = name.ok().and_then(|name| real(name, $libraries));
            function.map_or($failure, |function| with_line_info(function, object, count, options))
        }
    )*};
}

wrappers!(NVRTC, NVRTC_INTERNAL_ERROR: nvrtcCompileProgram);
// The header calls the one of its own release.
wrappers!(NVJITLINK, NVJITLINK_INTERNAL_ERROR: nvJitLinkCreate __nvJitLinkCreate_13_0 __nvJitLinkCreate_13_1
    __nvJitLinkCreate_13_2 __nvJitLinkCreate_13_3 __nvJitLinkCreate_13_4 __nvJitLinkCreate_13_5);
