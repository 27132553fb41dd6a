//! A file is treated by where it comes from, and a kernel by its attributes, never by a name.

use crate::project;
use crate::project::{column, text};

const SEES_NVCC: &str = "#ifdef __NVCC__\n1\n#else\n0\n#endif\n";

#[test]
fn nvcc_is_defined_in_all_of_the_users_files() {
    let headers = ["nv/a.h", "lib/__cccl/b.h", "cub/c.h", "vendor/d.h"];
    let terms = ["\"nv/a.h\"", "\"lib/__cccl/b.h\"", "\"cub/c.h\"", "<d.h>"]
        .map(|header| format!("+\n#include {header}\n"));
    let source = format!(
        "__global__ void k(int *out) {{ *out = {}; }}",
        terms.concat()
    );
    let project = project(&source, &[("k", 4)]);
    for header in headers {
        project.write(header, SEES_NVCC);
    }
    let flags = "flags = [\"-isystem\", \"vendor\"]\n[buffer";
    project.edit("pipeline.toml", "[buffer", flags);
    project.report("run", 0);

    // A copy of NVIDIA's `nv` is known by its files.
    project.write("nv/detail/__target_macros", "");
    project.edit("pipeline.toml", "[4]", "[3]");
    project.report("run", 0);
}

#[test]
fn nvcc_stays_as_the_user_leaves_it() {
    let source = format!(
        "#undef __NVCC__\n#include <limits>\n__global__ void k(int *out) {{ *out = 5 +\n{SEES_NVCC}; }}"
    );
    project(&source, &[("k", 5)]).report("run", 0);
}

#[test]
fn a_file_that_includes_itself_or_renames_kernel_has_its_templates_launched() {
    let source = "#ifndef AGAIN\n#define AGAIN\n#define __kernel __global__\n#include __FILE__\n#else\n\
        template <int N> __kernel void k(int *out) { *out = N; }\n#endif\n";
    project(source, &[("k<3>", 3)]).report("run", 0);
}

/// The directives are those of nvcc 13.0 for the same source.
#[test]
fn a_kernels_attributes_reach_the_ptx() {
    let cases: [(&str, &[&str]); 6] = [
        (
            "__attribute__((cluster_dims(2)))",
            &[".explicitcluster", ".reqnctapercluster 2, 1, 1"],
        ),
        (
            "__cluster_dims__(2, 2)",
            &[".explicitcluster", ".reqnctapercluster 2, 2, 1"],
        ),
        ("__cluster_dims__()", &[".explicitcluster"]),
        (
            "__block_size__((64, 2, 1), (4, 1, 1))",
            &[
                ".blocksareclusters",
                ".reqnctapercluster 4, 1, 1",
                ".reqntid 64, 2, 1",
            ],
        ),
        (
            "__launch_bounds__(128, 2, 4)",
            &[".maxclusterrank 4", ".maxntid 128", ".minnctapersm 2"],
        ),
        ("__maxnreg__(40)", &[".maxnreg 40"]),
    ];
    let kernel = |(index, (attribute, _)): (usize, &(&str, _))| {
        format!("__global__ void {attribute} k{index}() {{}}\n")
    };
    let source: String = cases.iter().enumerate().map(kernel).collect();
    let project = project(&source, &[]);
    let report = project.report("build --arch sm_90 --deny-warnings", 0);
    let files = column(&report, "kernels", "ptx");
    assert_eq!(files.len(), cases.len());
    for (file, (_, wanted)) in files.into_iter().zip(cases) {
        let ptx = text(&project.read(file));
        let after_entry = ptx.lines().skip_while(|line| !line.contains(".entry"));
        let before_body = after_entry.skip(1).take_while(|line| *line != "{");
        let mut found: Vec<_> = before_body.filter(|line| line.starts_with('.')).collect();
        found.sort_unstable();
        assert_eq!(found, wanted);
    }
}
