//! For each function of CUDA's headers, one that refuses the call by name. See `build.rs`.

use super::entry::{Api, call};
use crate::report::unsupported;
use crate::status::Status;

fn refuse(name: &str) -> Status {
    call(Api::of(name), &mut || {
        Err(unsupported(&format!("`{name}`")))
    })
}

macro_rules! refusal {
    ($function:ident, $name:literal) => {
        // SAFETY: the name is kpipe's own. A C function may ignore its arguments.
        #[unsafe(no_mangle)]
        extern "C" fn $function() -> Status {
            refuse($name)
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/refusals.rs"));
