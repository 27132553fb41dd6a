//! The ways in which a program is built and loads its code.

use std::path::Path;

use crate::project::{Project, finish, text};
use crate::{exec, kpipe_nvcc, nvcc, scratch, source};

#[test]
fn a_cmake_project_passes_ctest_until_a_race_is_planted() {
    let project = Project::empty();
    let build = project.path("build");
    let run = |flags: &str, status| {
        let cmake = |args: &str| {
            let mut command = project.command("cmake", args);
            command.env("KPIPE_CACHE_DIR", scratch("cache"));
            command.env("CUDACXX", env!("CARGO_BIN_EXE_kpipe-nvcc"));
            command
        };
        finish(cmake(&format!("-B build {flags}")).arg(source("cmake")), 0);
        finish(&mut cmake("--build build"), 0);
        finish(
            exec("--check races", "ctest").arg("--test-dir").arg(&build),
            status,
        )
    };
    assert!(text(&run("", 0).stdout).contains("0 tests failed out of 1"));
    // A warp in step gives the right answer all the same.
    let planted = text(&run("-DPLANT_RACE=ON", 1).stderr);
    assert!(
        planted.contains("error[race]") && planted.contains("reverse_test.cu"),
        "{planted}"
    );
}

#[test]
fn a_static_runtime_is_told_how_to_link() {
    let project = Project::empty();
    project.write(
        "main.c",
        "int cudaFree(void *);\nint main() { cudaFree(0); }",
    );
    let program = project.path("static");
    finish(
        nvcc("static")
            .arg("--no-device-link")
            .arg(project.path("main.c"))
            .arg("-o")
            .arg(&program),
        0,
    );
    let told = text(&finish(&mut exec("", program), 1).stderr);
    assert!(
        told.contains("error[static-runtime]") && told.contains("-cudart shared"),
        "{told}"
    );
}

#[test]
fn a_cubin_runs_from_the_ptx_that_it_holds() {
    let project = Project::empty();
    let loader = project.path("loader");
    finish(
        kpipe_nvcc()
            .arg(source("loader.c"))
            .arg("-lcuda")
            .arg("-o")
            .arg(&loader),
        0,
    );
    let assemble = |flags: &[&str], cubin: &Path| {
        let mut command = nvcc("none");
        command.args(["-cubin", "-arch=sm_90"]).args(flags);
        finish(
            command.arg(source("grid_barrier.ptx")).arg("-o").arg(cubin),
            0,
        );
    };
    let cubin = project.path("k.cubin");
    assemble(&["-rdc=true", "-lineinfo"], &cubin);
    let output = finish(exec("--check races", &loader).arg(&cubin), 0);
    assert_eq!(text(&output.stdout), "3 3 3\n");

    assemble(&["-rdc=true"], &cubin);
    let told = text(&finish(exec("", &loader).arg(&cubin), 209).stderr);
    assert!(
        told.contains("error[no-code]") && told.contains("-lineinfo"),
        "{told}"
    );
}

#[test]
fn objects_that_were_compiled_apart_call_each_other() {
    let project = Project::empty();
    project.write(
        "f.cu",
        "__device__ int base = 40;\n__device__ int f(int x) { return base + x; }",
    );
    project.write(
        "main.cu",
        "__device__ int f(int);\n__managed__ int out;\n__global__ void k() { out = f(2); }\n\
         int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); return out; }",
    );
    for mut compiler in [nvcc("shared"), kpipe_nvcc()] {
        compiler.current_dir(project.path(""));
        finish(
            compiler.args(["-arch=sm_90", "-rdc=true", "f.cu", "main.cu"]),
            0,
        );
        finish(&mut exec("", project.path("a.out")), 42);
    }
}
