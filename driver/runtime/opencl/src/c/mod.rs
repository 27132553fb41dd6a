//! The C interface: what the library exports, the table of calls, and the program's pointers and callbacks.

#![allow(unsafe_code)]

mod callbacks;
mod exports;
mod host;
mod pointers;
pub mod process;
mod shims;
mod table;

pub use callbacks::{ErrorCallback, EventCallback, Listener, ObjectCallback, UserData};
pub use exports::extension_function;
pub use host::{Host, Mirror};
pub use pointers::{In, Out, Text};
pub use shims::guarded_status;
pub use table::new_cell;
