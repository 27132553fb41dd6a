//! How a source becomes units, and what a failure in one of them costs.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod assembler;
mod bench;
mod build_engines;
mod cache;
mod cache_property;
mod causes;
mod compiler;
mod front_ends;
mod plugins;
mod units;

use project::Project;

/// A project with one source, a buffer `out` of four integers, and `rest` at the end of its pipeline file.
fn project(file: &str, source: &str, rest: &str) -> Project {
    let project = Project::empty();
    project.write(file, source);
    project.write(
        "pipeline.toml",
        &format!("[[source]]\npath = \"{file}\"\n[buffer.out]\ntype = \"i32\"\nlen = 4\n{rest}"),
    );
    project
}

/// A launch of four threads on `out` and `more_args`.
fn launch(kernel: &str, more_args: &str, expected: [i32; 4]) -> String {
    format!(
        "[[launch]]\nkernel = \"{kernel}\"\ngrid = 1\nblock = 4\nargs = [\"out\", {more_args}]\nexpect.out = {expected:?}\n"
    )
}
