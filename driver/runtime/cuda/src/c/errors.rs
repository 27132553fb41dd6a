//! The runtime's last error, and each status's name and words.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::LazyLock;

use super::entry::LAST_ERROR;
use super::prelude::*;

const UNRECOGNIZED: &CStr = c"unrecognized error code";

struct Description {
    in_driver: Option<CString>,
    in_runtime: Option<CString>,
    words: CString,
}

fn describe(status: Status) -> Option<&'static Description> {
    static ALL: LazyLock<HashMap<u32, Description>> = LazyLock::new(|| {
        include_str!("statuses.txt")
            .lines()
            .filter_map(parse)
            .collect()
    });
    ALL.get(&status.0)
}

fn parse(line: &str) -> Option<(u32, Description)> {
    let mut fields = line.splitn(4, ' ');
    let (number, driver, runtime) = (fields.next()?.parse().ok()?, fields.next()?, fields.next()?);
    let words = match (fields.next(), driver.strip_prefix("CUDA_ERROR_")) {
        (Some(words), _) => words.to_owned(),
        (None, Some(name)) => name.replace('_', " ").to_lowercase(),
        (None, None) => camel_case_words(runtime.trim_start_matches("cudaError")),
    };
    let name = |name: &str| CString::new(name).ok().filter(|_| name != "-");
    let description = Description {
        in_driver: name(driver),
        in_runtime: name(runtime),
        words: name(&words)?,
    };
    Some((number, description))
}

fn camel_case_words(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

fn give(out: Out<*const c_char>, text: Option<&'static CStr>) -> Outcome {
    out.set(text.map_or(ptr::null(), CStr::as_ptr))?;
    valid(text.is_some())
}

exports!(
    fn cuGetErrorName(_api: Api, status: Status, out: Out<*const c_char>) {
        give(out, describe(status).and_then(|it| it.in_driver.as_deref()))
    }

    fn cuGetErrorString(_api: Api, status: Status, out: Out<*const c_char>) {
        let known = describe(status).filter(|it| it.in_driver.is_some());
        give(out, known.map(|it| &*it.words))
    }

    fn cudaPeekAtLastError(_api: Api) {
        LAST_ERROR.get().outcome()
    }
);

// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    let status = LAST_ERROR.get();
    if !status.is_sticky() {
        LAST_ERROR.set(Status::SUCCESS);
    }
    status
}

// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> *const c_char {
    let name = describe(status).and_then(|it| it.in_runtime.as_deref());
    name.unwrap_or(UNRECOGNIZED).as_ptr()
}

// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> *const c_char {
    let known = describe(status).filter(|it| it.in_runtime.is_some());
    known.map_or(UNRECOGNIZED, |it| &it.words).as_ptr()
}
