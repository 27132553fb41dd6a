//! Runs the `kpipe` program as a user would.

mod built_folder;
mod compile;
mod faults;
mod first_steps;
mod format_1;
mod guard;
mod large_buffers;
mod manual;
mod names;
mod output;
mod project;
mod refused;
mod run;
mod tools;
