//! Runs the `kpipe` program as a user would.

mod built_folder;
mod compile;
mod output;
mod project;
mod refused;
mod run;
mod tools;
