//! Seeded property tests of the passes, through the binary.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod mismatched_calls;
mod wide_numbers;
