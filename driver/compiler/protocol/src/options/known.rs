//! The flags that kpipe knows, by kind.

use kpipe_formats::text::nearest;

pub const WITH_VALUE: [&str; 5] = ["-D", "-U", "-I", "-isystem", "-include"];
pub const LINES: [&str; 6] = [
    "-g",
    "-G",
    "-lineinfo",
    "--generate-line-info",
    "-gline-tables-only",
    "--device-debug",
];
pub const OPENCL: [&str; 11] = [
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-unsafe-math-optimizations",
    "-cl-uniform-work-group-size",
    "-cl-denorms-are-zero",
    "-cl-opt-disable",
];
/// They ask for what kpipe does anyway, or only allow what it has no use for.
pub const WITHOUT_EFFECT: [&str; 23] = [
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-cl-nv-verbose",
    "--expt-relaxed-constexpr",
    "-expt-relaxed-constexpr",
    "--extended-lambda",
    "-extended-lambda",
    "--expt-extended-lambda",
    "-expt-extended-lambda",
    "-fasm",
    "-c",
    "-dc",
    "-m64",
    "-fPIC",
    "-fopenmp",
    "-pthread",
    "-res-usage",
    "--resource-usage",
    "--restrict",
    "-restrict",
    "--extra-device-vectorization",
    "--forward-unknown-to-host-compiler",
    "-forward-unknown-to-host-compiler",
];
/// nvcc's, for the host's compiler and linker or for its own work. Each has a value.
pub const HOST_ONLY: [&str; 17] = [
    "-Xcompiler",
    "-compiler-options",
    "-Xlinker",
    "-linker-options",
    "-Xcudafe",
    "-Xfatbin",
    "-ccbin",
    "-compiler-bindir",
    "-cudart",
    "-default-stream",
    "-diag-suppress",
    "-threads",
    "-t",
    "-rdc",
    "-relocatable-device-code",
    "-l",
    "-L",
];
/// ptxas's flags that name no file and no architecture.
pub const PTXAS: &str = "-v --verbose -O0 -O1 -O2 -O3 -O --opt-level -Ofc --Ofast-compile -dlcm --def-load-cache \
    -dscm --def-store-cache -flcm --force-load-cache -fscm --force-store-cache -maxrregcount --maxrregcount -fmad \
    --fmad -allow-expensive-optimizations --allow-expensive-optimizations -regUsageLevel --register-usage-level \
    -minnctapersm --minnctapersm -maxntid --maxntid -lineinfo --generate-line-info -w --disable-warnings -Werror \
    --warning-as-error -warn-spills --warn-on-spills -warn-lmem-usage --warn-on-local-memory-usage \
    -warn-double-usage --warn-on-double-precision-use -suppress-stack-size-warning --suppress-stack-size-warning \
    -disable-optimizer-consts --disable-optimizer-constants -no-bb-merge --dont-merge-basicblocks -ret-end \
    --return-at-end -preserve-relocs --preserve-relocs -split-compile --split-compile";
pub const OPENCL_VERSIONS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];
pub const CPP_VERSIONS: [&str; 5] = ["c++11", "c++14", "c++17", "c++20", "c++23"];
pub const SETTINGS: [&str; 9] = [
    "-cl-std",
    "-std",
    "--use_fast_math",
    "--fmad",
    "--ftz",
    "--prec-div",
    "--prec-sqrt",
    "--maxrregcount",
    "-ffp-contract",
];

/// Their value is for another of nvcc's tools, like those of `HOST_ONLY`.
const FOR_DEVICE_TOOLS: [&str; 5] = [
    "-Xptxas",
    "-ptxas-options",
    "-mllvm",
    "-gencode",
    "-generate-code",
];

/// How a flag that stands alone on a command line takes the argument after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NextArgument {
    NotItsValue,
    /// As in `-I include`.
    Operand,
    /// As in `--fmad false`, which means `--fmad=false`.
    Setting,
    /// As in `-Xcompiler -O0`: a setting that may look like a flag.
    OtherToolsFlag,
}

/// `None` for a flag that no list here has. nvcc takes a long name with one dash or two.
pub fn next_argument(flag: &str) -> Option<NextArgument> {
    let is_in = |list: &[&str]| {
        list.iter()
            .any(|known| with_one_dash(known) == with_one_dash(flag))
    };
    if WITH_VALUE.contains(&flag) {
        Some(NextArgument::Operand)
    } else if is_in(&HOST_ONLY) || is_in(&FOR_DEVICE_TOOLS) {
        Some(NextArgument::OtherToolsFlag)
    } else if is_in(&LINES) || is_in(&WITHOUT_EFFECT) || is_in(&["-use_fast_math"]) {
        Some(NextArgument::NotItsValue)
    } else {
        is_in(&SETTINGS).then_some(NextArgument::Setting)
    }
}

pub fn with_one_dash(flag: &str) -> &str {
    flag.strip_prefix('-')
        .filter(|rest| rest.starts_with('-'))
        .unwrap_or(flag)
}

/// `-lcublas` or `-L/some/folder`, but not a slip in `-lineinfo`.
pub fn is_library(flag: &str) -> bool {
    flag.starts_with("-L") || (flag.starts_with("-l") && nearest(flag, ["-lineinfo"]).is_none())
}
