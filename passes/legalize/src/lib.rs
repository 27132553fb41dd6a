//! kpipe's passes: one file each, grouped by the kind of fault that they mend.
//!
//! A pass leaves valid IR, changes nothing on a second run, and leaves alone what needs no repair. What it
//! can't mend it reports as an error about one function or variable, which fails the kernels that reach it.

#![forbid(unsafe_code)]

mod addrspace;
mod args;
mod asm;
mod backend;
mod check;
mod front;
mod libcalls;
mod module;
mod optimize;
mod registry;
mod support;
mod unit;

pub use addrspace::constant_pointers::make_generic as make_constant_pointers_generic;
pub use check::undefined::refuse_intrinsic;
pub use front::relocatable::is_for_linker;
pub use module::names::original_name;
pub use registry::{REGISTRY, run_directly};
pub use support::codes::Code;
pub use support::finding::{SYSTEM_FILE_PREFIX, user_place};
pub use support::initializer::INITIALIZER;
pub use support::origin::constant_string;
pub use support::reach::References;
pub use support::signature::ParamChange;
pub use unit::entries::is_for_host;
pub use unit::launch_variables::may_be_non_uniform;
pub use unit::settings::UnitSettings;
