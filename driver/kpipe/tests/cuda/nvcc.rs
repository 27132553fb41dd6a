//! `kpipe nvcc`, and flags from `compile_commands.json`.

use crate::project::{Project, column, finish, text};

const NVCC: &str = env!("CARGO_BIN_EXE_kpipe-nvcc");
const KERNELS: &str = "#include \"scale.h\"
    __device__ int unused = 3;
    static __constant__ int factor;
    static __global__ void first(int *out) { *out = factor * SCALE; }
    template <class T, T N> __global__ void second(T *out) { *out = N; }
    void host() { second<int, 2><<<1, 1>>>(nullptr); }";

fn project() -> Project {
    let project = Project::empty();
    project.write("k.cu", KERNELS);
    project.write("my include/scale.h", "#define SCALE EXTRA");
    project.write("flags.rsp", "\u{feff}-I\"my include\"\r\n-DEXTRA=5\r\n");
    project
}

#[track_caller]
fn nvcc(project: &Project, args: &str, status: i32) -> String {
    let output = finish(&mut project.command(NVCC, args), status);
    text(&[output.stdout, output.stderr].concat())
}

/// The names are those that nvcc 13.0 gives.
#[test]
fn a_file_becomes_one_module_under_nvccs_symbols() {
    let project = project();
    let args =
        "--ptx --gpu-architecture=sm_80 --options-file flags.rsp -O3 -g -MMD -MP -odir out k.cu";
    nvcc(&project, args, 0);
    let ptx = text(&project.read("out/k.ptx"));
    let parts = [
        ".target sm_80\n",
        " _Z5firstPi(",
        " _Z6secondIiLi2EEvPT_(",
        " unused = 3;",
        " factor;",
    ];
    for part in parts {
        assert!(ptx.contains(part), "no `{part}` in:\n{ptx}");
    }
    assert!(!ptx.contains(".loc\t"), "`-g` is for the host");
    let rule = "out/k.ptx: \\\n  k.cu \\\n  my\\ include/scale.h\nmy\\ include/scale.h:\n";
    assert_eq!(text(&project.read("out/k.d")), rule);
}

#[test]
fn cubins_and_fat_binaries_are_what_the_gencodes_say() {
    let project = project();
    let said = nvcc(
        &project,
        "-cubin @flags.rsp -arch=compute_80 -code=sm_89 -Xptxas -v k.cu",
        0,
    );
    assert!(said.contains("_Z5firstPi for sm_89"), "{said}");
    assert!(project.read("k.cubin").starts_with(b"\x7fELF"));

    let gencodes =
        "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[sm_90,compute_90]";
    nvcc(
        &project,
        &format!("-fatbin @flags.rsp {gencodes} k.cu -o all"),
        0,
    );
    let packed = project.read("all");
    assert!(packed.starts_with(&0xba55_ed50_u32.to_le_bytes()));
    assert_eq!(
        packed
            .windows(4)
            .filter(|bytes| bytes == b"\x7fELF")
            .count(),
        2
    );
    let said = nvcc(&project, &format!("-ptx @flags.rsp {gencodes} k.cu"), 2);
    assert!(said.contains("one architecture"), "{said}");
}

#[test]
fn a_file_without_kernels_is_an_empty_module() {
    let project = Project::empty();
    project.write("none.cpp", "int host() { return 1; }");
    assert_eq!(nvcc(&project, "-cubin -x cu none.cpp", 0), "");
    assert!(project.path("none.cubin").exists());
}

#[test]
fn a_failure_writes_nothing_and_spares_the_inputs() {
    let project = project();
    let said = nvcc(&project, "-ptx @flags.rsp -lineinf k.cu", 2);
    assert!(said.contains("`-lineinfo`"), "{said}");
    nvcc(&project, "-ptx @flags.rsp k.cu -o k.cu", 2);
    assert_eq!(text(&project.read("k.cu")), KERNELS);

    let calls = "__device__ int elsewhere();\n__global__ void good() {}\n__global__ void bad(int *out) { *out = elsewhere(); }";
    project.write("k.cu", calls);
    let said = nvcc(&project, "-ptx k.cu", 1);
    assert!(said.contains("k.cu:3"), "{said}");
    assert!(!project.path("k.ptx").exists());
    nvcc(&project, "-cubin -rdc=true k.cu", 0);
}

#[test]
fn a_program_is_built_from_cuda_and_host_files() {
    let project = Project::empty();
    let main = "#include <cstdio>
        extern \"C\" int from_c();
        __device__ int from_other_file(int);
        int read_total();
        __managed__ int total = 30;
        template <class F> __global__ void apply(F f) { total += f(from_other_file(threadIdx.x)); }
        int main() {
            total += max(from_c(), 1);
            apply<<<1, 1>>>([=] __device__(int x) { return 2 * x; });
            printf(\"%d \", (int)cudaDeviceSynchronize());
            printf(\"%d\", read_total());
        }";
    project.write("main.cu", main);
    project.write(
        "other.cu",
        "extern __managed__ int total;\nint read_total() { return total; }\n\
         __device__ int from_other_file(int x) { return x + 4; }",
    );
    project.write("plain.c", "int from_c(void) { return 4; }");
    let flags = "-arch=sm_90 --extended-lambda -rdc=true -O2 -Xcompiler -fPIC,-Wall";
    nvcc(&project, &format!("{flags} -c other.cu"), 0);
    nvcc(
        &project,
        &format!("{flags} main.cu plain.c other.o -o program"),
        0,
    );
    let output = finish(&mut project.kpipe("exec -- ./program"), 0);
    assert_eq!(text(&output.stdout), "0 42");
}

#[test]
fn host_code_reaches_static_kernels_and_variables() {
    let project = Project::empty();
    let main = "#include <cstdio>
        #ifndef __CUDA_ARCH__
        extern const dim3 blockDim; // As cuRAND's headers have it.
        #endif
        static __device__ int total = 40;
        namespace inner { template <int N> __global__ static void add() { total += N * blockDim.x; } }
        int main() {
            int result = 0;
            inner::add<2><<<1, 1>>>();
            cudaMemcpyFromSymbol(&result, total, sizeof result);
            printf(\"%d\", result);
        }";
    project.write("main.cu", main);
    nvcc(&project, "-arch=sm_90 main.cu -o program", 0);
    let output = finish(&mut project.kpipe("exec -- ./program"), 0);
    assert_eq!(text(&output.stdout), "42");
}

#[test]
fn compile_takes_a_files_flags_from_the_database() {
    let project = project();
    let command = "/usr/bin/nvcc -forward-unknown-to-host-compiler --options-file more.rsp -Wall \
        --generate-code=arch=compute_86,code=[compute_86,sm_86] -x cu -c ../k.cu -o k.o";
    let entries = serde_json::json!([{ "directory": project.path("build"), "file": "../k.cu", "command": command }]);
    project.write("build/compile_commands.json", &entries.to_string());
    project.write("build/more.rsp", "-I\"../my include\" -DEXTRA=5");
    let report = project.report("compile k.cu --compile-commands build", 0);
    assert_eq!(column(&report, "kernels", "arch"), ["sm_86", "sm_86"]);

    project.write("new.cu", "");
    let report = project.report("compile new.cu --compile-commands build", 2);
    assert_eq!(column(&report, "diagnostics", "code"), ["missing-file"]);
}
