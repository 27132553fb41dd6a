//! What is done to a unit as it is split off, linked with builtins and handed to the back end.

pub mod builtins;
pub mod callers;
pub mod constants;
pub mod divisions;
pub mod entries;
pub mod launch_variables;
pub mod lines;
pub mod managed;
pub mod reflect;
pub mod settings;
pub mod target;
