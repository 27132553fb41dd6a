//! What the CUDA front end does beyond one kernel and its result, which `testdata/cases/cuda-*` cover.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod declarations;
mod headers;
mod linking;
mod nvcc;
mod origins;
mod project_headers;
mod sources;
mod spellings;
mod textures;
mod variables;

use project::Project;

/// A project with `k.cu`, a buffer `out` of one integer, and a launch for each kernel and its result.
fn project(source: &str, launches: &[(&str, i32)]) -> Project {
    let project = Project::empty();
    project.write("k.cu", source);
    let launch = |(kernel, result): &(&str, i32)| {
        format!(
            "[[launch]]\nkernel = {kernel:?}\ngrid = 1\nblock = 1\nargs = [\"out\"]\nexpect.out = [{result}]\n"
        )
    };
    let launches: String = launches.iter().map(launch).collect();
    let head = "[[source]]\npath = \"k.cu\"\n[buffer.out]\ntype = \"i32\"\nlen = 1\n";
    project.write("pipeline.toml", &format!("{head}{launches}"));
    project
}
