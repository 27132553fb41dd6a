//! Calls every device function that nvcc declares without an `#include`, as the toolkit declares it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use crate::project::{Project, finish, text};

const ARCH: &str = "sm_100a";
/// Headers of the runtime's device API, which is refused, of textures, which have a test of their own, and of
/// `__float128`.
const LEFT_OUT: [&str; 5] = ["runtime", "texture", "surface", "fp128", "channel"];
/// nvcc itself refuses these for this architecture, or their argument must be a constant.
const UNCALLABLE: [&str; 12] = [
    "__all",
    "__any",
    "__ballot",
    "all",
    "any",
    "ballot",
    "__shfl",
    "__shfl_up",
    "__shfl_down",
    "__shfl_xor",
    "__prof_trigger",
    "__brkpt",
];

/// The text of the toolkit's own headers, as nvcc's device pass sees it.
fn preprocessed(project: &Project) -> String {
    let toolkit = kpipe_tools::Toolkit::find().unwrap();
    project.write("empty.cu", "");
    let mut nvcc = Command::new(toolkit.root.join("bin/nvcc"));
    let output = finish(
        nvcc.args(["-E", "-arch", ARCH])
            .arg(project.path("empty.cu")),
        0,
    );
    let (mut kept, mut is_wanted) = (String::new(), false);
    for line in text(&output.stdout).lines() {
        if let Some(file) = line
            .strip_prefix("# ")
            .and_then(|marker| marker.split('"').nth(1))
        {
            let name = file.rsplit('/').next().unwrap();
            is_wanted =
                file.contains("/bin/../") && !LEFT_OUT.iter().any(|part| name.contains(part));
        } else if is_wanted && !line.starts_with('#') {
            write!(kept, "{line} ").unwrap();
        }
    }
    kept
}

fn without_attributes(mut declaration: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = declaration.split_once("__attribute__") {
        let mut depth = 0;
        let end = rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ')' && depth == 0
        });
        plain += before;
        declaration = end.map_or("", |end| &rest[end + 1..]);
    }
    plain + declaration
}

/// A call with arguments of the declared types, whose result must have the declared type.
fn call(declaration: &str) -> Option<String> {
    let plain = without_attributes(declaration);
    let (head, rest) = plain.split_once('(')?;
    let (parameters, _) = rest.split_once(')')?;
    let (result, name) = head.trim().split_at(head.trim().rfind([' ', '*'])? + 1);
    let is_internal =
        name.ends_with("_impl") || name.starts_with("__nv") || name.contains("Atomic");
    let is_special = ["template", "operator", "long double", "...", "__cuda"]
        .iter()
        .any(|word| plain.contains(word));
    if is_internal
        || is_special
        || UNCALLABLE.contains(&name)
        || result.contains(':')
        || ["dim3", "_U"].contains(&name)
    {
        return None;
    }
    let specifiers = [
        "extern",
        "static",
        "inline",
        "__inline__",
        "constexpr",
        "\"C\"",
    ];
    let result: Vec<_> = result
        .split_whitespace()
        .filter(|word| !specifiers.contains(word))
        .collect();
    let parameters = parameters
        .split(',')
        .map(|parameter| parameter.split('=').next().unwrap().trim());
    let arguments: Vec<_> = (parameters.filter(|parameter| !["", "void"].contains(parameter)))
        .map(|parameter| format!("argument<void({parameter})>::at(p)"))
        .collect();
    Some(format!(
        "CHECK({}, {name}({}));\n",
        result.join(" "),
        arguments.join(", ")
    ))
}

#[test]
fn every_device_function_that_nvcc_declares_builds() {
    let project = Project::empty();
    let headers = preprocessed(&project);
    let declarations = headers
        .split([';', '{', '}'])
        .filter(|text| text.contains("__attribute__((device))"));
    let calls: Vec<_> = declarations
        .filter_map(call)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    assert!(
        calls.len() > 1000,
        "only {} declarations were found",
        calls.len()
    );

    let mut source = "
        template <class> struct argument;
        template <class T> struct argument<void(T)> { static __device__ T at(void *p) { return *(T *)p; } };
        template <class T> __device__ void keep(void *p, T value) { *(T *)p = value; }
        template <class F> __device__ void run(void *p, F f) {
            if constexpr (__is_same(decltype(f()), void)) f(); else keep(p, f());
        }
        #define CHECK(Result, ...) static_assert(__is_same(decltype(__VA_ARGS__), Result)); \\
            if (*which == __LINE__) run(p, [&] { return __VA_ARGS__; })\n"
        .to_owned();
    for (number, calls) in calls.chunks(100).enumerate() {
        write!(
            source,
            "__global__ void k{number}(void *p, int *which) {{\n{}}}\n",
            calls.concat()
        )
        .unwrap();
    }
    project.write("all.cu", &source);
    finish(
        &mut project.kpipe(&format!("compile all.cu -w --arch {ARCH} --stop-after ptx")),
        0,
    );
}
