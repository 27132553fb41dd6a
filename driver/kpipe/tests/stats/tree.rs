use kpipe_formats::tree::{AddressSpace, Node, Role, Tree};

use crate::copy_of;
use crate::project::{KPIPE, Project, column, finish, text};

const SAXPY: &str = "kernel void saxpy(float a, global const float *x, global float *y, int n) {
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}
";

struct Parsed {
    source: &'static str,
    tree: Tree,
}

impl Parsed {
    fn new(file: &str, source: &'static str, flags: &str, status: i32) -> Self {
        let project = Project::empty();
        project.write(file, source);
        let report = project.report(&format!("ast {file} {flags}"), status);
        Self {
            source,
            tree: serde_json::from_value(report["ast"].clone()).unwrap(),
        }
    }

    #[track_caller]
    fn at(&self, text: &str) -> &Node {
        let found = self
            .tree
            .nodes
            .iter()
            .find(|node| &self.source[node.start as usize..node.end as usize] == text);
        found.unwrap_or_else(|| panic!("no node is `{text}`: {:#?}", self.tree))
    }

    fn declaration(&self, text: &str) -> &Node {
        &self.tree.nodes[self.at(text).declaration.unwrap()]
    }

    fn functions(&self) -> Vec<&str> {
        self.tree
            .nodes
            .iter()
            .filter(|node| node.is_function())
            .filter_map(|node| node.name.as_deref())
            .collect()
    }
}

#[test]
fn a_five_line_kernel_is_small_and_readable() {
    let project = Project::empty();
    project.write("saxpy.cl", SAXPY);
    // OpenCL's tree needs none of NVIDIA's tools.
    let json = finish(
        project
            .kpipe("ast saxpy.cl --json")
            .env("KPIPE_PTXAS", "absent"),
        0,
    )
    .stdout;
    assert!(json.len() < 20_000, "{} bytes", json.len());
    let tree = text(&finish(&mut project.kpipe("ast saxpy.cl"), 0).stdout);
    assert!(tree.starts_with("FunctionDecl [kernel] saxpy"), "{tree}");
    assert!(
        tree.contains("\n        CallExpr [builtin] get_global_id"),
        "{tree}"
    );
}

#[test]
fn ranges_are_bytes_of_the_file_as_saved() {
    let source = "\u{feff}// größe\r\n#define TWICE(v) (2 * (v))\r\n__kernel void k(__global float *x) {\r\n  \
                  local float é[4];\r\n  x[0] = TWICE(é[1]) + 1;\r\n}";
    let parsed = Parsed::new("K.CL", source, "", 0);
    assert_eq!(
        parsed.at(&source[source.find("__kernel").unwrap()..]).role,
        Some(Role::Kernel)
    );
    assert_eq!(
        parsed.at("__global float *x").points_to,
        Some(AddressSpace::Global)
    );
    assert_eq!(parsed.at("x[0]").address_space, Some(AddressSpace::Global));
    assert_eq!(
        (
            parsed.declaration("é").line,
            parsed.at("é[1]").address_space
        ),
        (4, Some(AddressSpace::Local))
    );
    assert_eq!(
        parsed.at("TWICE(é[1])").macro_body.as_deref(),
        Some("TWICE")
    );
    assert_eq!(parsed.at("é[1]").macro_argument.as_deref(), Some("TWICE"));
    assert_eq!(parsed.at("TWICE(é[1]) + 1").macro_body, None);
}

const CUDA: &str = "__constant__ float gain;
__device__ float amplify(float v) { return gain * v; }
__device__ float spare(float v) { return v; }
__global__ void first(float *x) { __shared__ float s[8]; s[1] = expf(*x); x[threadIdx.x] = amplify(s[2]); }
template <int N, int M> __global__ void second(float *x) { *x = spare(N); }
int main() { first<<<1, 8>>>(0); }
";

#[test]
fn cuda_is_marked_as_what_it_is() {
    let parsed = Parsed::new("k.c", CUDA, "-x cuda", 0);
    assert_eq!(
        parsed.functions(),
        ["amplify", "spare", "first", "second", "main"]
    );
    assert_eq!(parsed.at("threadIdx.x").role, Some(Role::Index));
    assert_eq!(parsed.at("expf(*x)").role, Some(Role::Builtin));
    assert_eq!(parsed.at("s[1]").address_space, Some(AddressSpace::Shared));
    assert_eq!(
        parsed.declaration("gain"),
        parsed.at("__constant__ float gain")
    );
    assert_eq!(
        parsed.declaration("amplify(s[2])").role,
        Some(Role::DeviceFunction)
    );
    assert_eq!(parsed.at("first<<<1, 8>>>(0)").role, Some(Role::Launch));
    assert_eq!(
        parsed.declaration("first<<<1, 8>>>(0)").role,
        Some(Role::Kernel)
    );
    assert_eq!(parsed.at("<<<1, 8>>>").kind, "LaunchConfiguration");
}

#[test]
fn a_kernel_brings_what_it_refers_to() {
    let parsed = Parsed::new("k.cu", CUDA, "--kernel f*", 0);
    assert_eq!(parsed.functions(), ["amplify", "first"]);
    assert_eq!(
        parsed.declaration("gain").address_space,
        Some(AddressSpace::Constant)
    );
    assert_eq!(
        Parsed::new("k.cu", CUDA, "--kernel second<1,2>", 0).functions(),
        ["spare", "second<1, 2>"]
    );

    let project = Project::empty();
    project.write("saxpy.cl", SAXPY);
    project.write("empty.ll", "");
    assert_eq!(
        column(
            &project.report("ast saxpy.cl --kernel saxby", 2),
            "diagnostics",
            "code"
        ),
        ["unknown-kernel"]
    );
    assert_eq!(
        column(&project.report("ast empty.ll", 2), "diagnostics", "code"),
        ["unknown-language"]
    );
}

#[test]
fn errors_leave_the_tree_that_clang_recovered() {
    let source =
        "#include \"absent.h\"\nkernel void k(global float *x) { x[0] = lost(1); x[1] *= 2; }";
    assert_eq!(
        Parsed::new("k.cl", source, "", 1)
            .at("x[1] *= 2")
            .operator
            .as_deref(),
        Some("*=")
    );
    let source = "__global__ void k(float *x) { *x = 1; }\nint main() { lost(); k<<<1, 1>>>(0); }";
    assert_eq!(
        Parsed::new("k.cu", source, "", 1).functions(),
        ["k", "main"]
    );
}

#[test]
fn the_example_rewriter_writes_a_kernel_that_runs() {
    let project = copy_of("examples/rewriter");
    let rewritten = text(
        &finish(
            project
                .command("python3", "coarsen.py fill.cu 2")
                .env("KPIPE", KPIPE),
            0,
        )
        .stdout,
    );
    assert!(
        rewritten.contains("fill<<<dim3(4).x / 2, 2>>>"),
        "{rewritten}"
    );
    project.write("fill.cu", &rewritten);
    project.edit("pipeline.toml", "grid = 4", "grid = 2");
    assert_eq!(
        column(&project.report("run", 0), "launches", "status"),
        ["passed"]
    );
}
