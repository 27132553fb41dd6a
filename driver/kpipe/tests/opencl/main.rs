//! OpenCL's builtins: that each one links, and that the arithmetic agrees with the host's.

#[allow(dead_code)]
#[path = "../commands/project.rs"]
mod project;

mod conversions;
mod format;
mod links;
mod maths;
mod platform;

use std::fmt::Write;
use std::fs;

use project::Project;

/// A kernel `(global T *out, global T *in)`, where `T` has 64 bits.
struct Kernel {
    parameter_types: [&'static str; 2],
    body: String,
    work_items: usize,
    outputs: usize,
}

/// Runs each kernel on `input`, and returns what each wrote.
fn run(kernels: &[Kernel], input: &[u64]) -> Vec<Vec<u64>> {
    let project = Project::empty();
    let mut source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    let mut pipeline =
        "[[source]]\npath = 'k.cl'\n[buffer.in]\ntype = 'u64'\nfile = 'in.bin'\n".to_owned();
    for (
        n,
        Kernel {
            parameter_types: [to, from],
            body,
            work_items,
            outputs,
        },
    ) in kernels.iter().enumerate()
    {
        let head = format!("kernel void k{n}(global {to} *out, global {from} *in)");
        writeln!(source, "{head} {{ size_t i = get_global_id(0); {body} }}").unwrap();
        writeln!(pipeline, "[buffer.out{n}]\ntype = 'u64'\nlen = {outputs}").unwrap();
        writeln!(
            pipeline,
            "[[launch]]\nkernel = 'k{n}'\nglobal = {work_items}"
        )
        .unwrap();
        writeln!(
            pipeline,
            "args = ['out{n}', 'in']\nsave.out{n} = 'out{n}.bin'"
        )
        .unwrap();
    }
    project.write("k.cl", &source);
    project.write("pipeline.toml", &pipeline);
    fs::write(
        project.path("in.bin"),
        input
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>(),
    )
    .unwrap();
    project.report("run", 0);
    let words = |bytes: Vec<u8>| {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|word| u64::from_le_bytes(*word))
            .collect()
    };
    (0..kernels.len())
        .map(|n| words(project.read(&format!("out{n}.bin"))))
        .collect()
}
