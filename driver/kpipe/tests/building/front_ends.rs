use std::process::Command;

use crate::project::{column, finish};
use crate::{launch, project};

#[test]
fn cuda_kernels_are_launched_by_their_source_spelling() {
    let source = "
        namespace maths { template <typename T, int N> __global__ void scale(int *out, T by) { out[threadIdx.x] = N * by; } }
        static __global__ void fill(int *out, int value) { out[threadIdx.x] = value; }
        __global__ void fill(int *out, float2 value) { out[threadIdx.x] = value.x + value.y; }
        void host(int *p) { maths::scale<float, 4><<<1, 4>>>(p, 1.f); fill<<<1, 4>>>(p, 1); }";
    let rest = [
        launch("maths::scale<float, 4>", "1.5", [6; 4]),
        launch("fill(int*, int)", "9", [9; 4]),
        launch("fill(int *, float2)", "[1, 2]", [3; 4]),
    ];
    project("k.cu", source, &rest.concat()).report("run", 0);
}

#[test]
fn a_struct_argument_lists_the_declared_fields() {
    let source = "
        struct Base { char tag; };
        struct Mixed : Base { float4 wide; int low : 3, high : 9; bool flag; short pair[2]; };
        __global__ void k(int *out, Mixed m) { out[0] = m.tag + m.flag; out[1] = m.wide.w; out[2] = m.low * m.high; out[3] = m.pair[1]; }";
    project(
        "k.cu",
        source,
        &launch(
            "k",
            "[5, [1, 2, 3, 40], -2, 200, true, [7, -8]]",
            [6, 40, -400, -8],
        ),
    )
    .report("run", 0);
}

#[test]
fn a_buffer_suits_a_constant_pointer() {
    let source = "
        constant int own[2] = {100, 200};
        int at(constant int *table, int i) { return table[i]; }
        kernel void k(global int *out, constant int *given) { int t = get_global_id(0); out[t] = at(t & 1 ? own : given, t / 2); }";
    let rest = format!(
        "[buffer.given]\ntype = \"i32\"\ndata = [1, 2]\n{}",
        launch("k", "\"given\"", [1, 100, 2, 200])
    );
    project("k.cl", source, &rest).report("run", 0);
}

#[test]
fn only_a_launch_with_an_offset_makes_its_kernel_read_one() {
    let body = "(global int *out) { out[get_global_id(0) % 4] = get_global_id(0); }";
    let shifted = "[[launch]]\nkernel = \"shifted\"\nglobal = 4\noffset = 9\nargs = [\"out\"]\nexpect.out = [12, 9, 10, 11]\n";
    let project = project(
        "k.cl",
        &format!("kernel void plain{body}\nkernel void shifted{body}"),
        &(launch("plain", "", [0, 1, 2, 3]) + shifted),
    );
    let report = project.report("run", 0);
    let reads_offset =
        |file: &&str| crate::project::text(&project.read(file)).contains("global_offset");
    assert_eq!(
        column(&report, "kernels", "ptx")
            .iter()
            .map(reads_offset)
            .collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn bitcode_and_ready_ptx_run_like_the_text_they_came_from() {
    let source =
        "define ptx_kernel void @k(ptr %out, i32 %v) {\n  store i32 %v, ptr %out\n  ret void\n}";
    let project = project("k.ll", source, &launch("k", "-3", [-3, 0, 0, 0]));
    finish(Command::new("llvm-as-22").arg(project.path("k.ll")), 0);
    finish(
        Command::new("llc-22")
            .args(["-mtriple=nvptx64", "-mcpu=sm_75", "-o"])
            .args([project.path("k.ptx"), project.path("k.ll")]),
        0,
    );
    for (old, new) in [("k.ll", "k.ll"), ("k.ll", "k.bc"), ("k.bc", "k.ptx")] {
        project.edit("pipeline.toml", old, new);
        assert_eq!(
            column(&project.report("run", 0), "launches", "status"),
            ["passed"]
        );
    }
    project.edit("k.ptx", "ret;", "rot;");
    assert_eq!(
        column(&project.report("run", 1), "diagnostics", "code"),
        ["invalid-ptx"]
    );
    let bitcode = project.read("k.bc");
    std::fs::write(project.path("cut.bc"), &bitcode[..bitcode.len() / 8 * 4]).unwrap();
    assert_eq!(
        column(&project.report("compile cut.bc", 1), "diagnostics", "code"),
        ["invalid-ir"]
    );
}

#[test]
fn a_source_without_kernels_is_not_passed_over_in_silence() {
    let report = project("k.cl", "int helper(int x) { return x; }", "").report("build", 0);
    assert_eq!(column(&report, "diagnostics", "code"), ["no-kernels"]);
}

#[test]
fn a_misspelt_flag_is_a_usage_error() {
    let project = project("k.cl", "kernel void k() {}", "");
    project.edit(
        "pipeline.toml",
        "[buffer",
        "flags = [\"-cl-mad-enabel\"]\n[buffer",
    );
    assert_eq!(
        column(&project.report("build", 2), "diagnostics", "help"),
        ["did you mean `-cl-mad-enable`?"]
    );
}

#[test]
fn ptx_that_is_too_new_for_ptxas_runs_with_a_warning() {
    let project = crate::project::Project::empty();
    let entry = ".visible .entry k(.param .u64 out) {
        .reg .b64 %p; ld.param.u64 %p, [out]; st.u32 [%p], 7; ret; }";
    project.write(
        "k.ptx",
        &format!(".version 9.9\n.target sm_80\n.address_size 64\n{entry}"),
    );
    let pipeline = "source = [{ path = 'k.ptx' }]\nbuffer.out = { type = 'i32', len = 1 }
        launch = [{ kernel = 'k', grid = 1, block = 1, args = ['out'], expect.out = [7] }]";
    project.write("pipeline.toml", pipeline);
    for command in ["run", "launch kpipe-out"] {
        assert_eq!(
            project.report(command, 0)["launches"][0]["status"],
            "passed"
        );
    }
    assert_eq!(
        project.report("build", 0)["diagnostics"][0]["code"],
        "needs-newer-tools"
    );
}
