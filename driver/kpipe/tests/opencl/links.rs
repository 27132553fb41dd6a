//! Calls every builtin that clang's `opencl-c.h` declares under kpipe's macros, and builds the calls to PTX.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use crate::project::{Project, column, finish, text};

const CALLS_PER_KERNEL: usize = 200;
const QUALIFIERS: [&str; 14] = [
    "const",
    "volatile",
    "unsigned",
    "__global",
    "__local",
    "__private",
    "__constant",
    "__generic",
    "__read_only",
    "__write_only",
    "__read_write",
    "read_only",
    "write_only",
    "read_write",
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Builtin {
    name: String,
    parameters: Vec<String>,
    has_result: bool,
}

fn words(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

fn header(project: &Project) -> String {
    let resources =
        text(&finish(&mut project.command("clang-22", "-print-resource-dir"), 0).stdout);
    format!("{}/include/opencl-c.h", resources.trim())
}

/// Those of `names` that kpipe defines as macros.
fn defined(project: &Project, version: &str, names: &BTreeSet<&str>) -> Vec<String> {
    let probes: String = names
        .iter()
        .map(|name| format!("#ifdef {name}\n#warning {name}\n#endif\n"))
        .collect();
    project.write("macros.cl", &(probes + "kernel void k(void) {}\n"));
    let report = project.report(
        &format!("compile macros.cl -cl-std={version} --stop-after ir"),
        0,
    );
    column(&report, "diagnostics", "message")
        .into_iter()
        .filter_map(|message| words(message).next())
        .map(str::to_owned)
        .collect()
}

fn declarations(project: &Project, version: &str) -> BTreeSet<Builtin> {
    let header = header(project);
    let source = [&header, &header.replace("-c.h", "-c-base.h")]
        .map(|file| fs::read_to_string(file).unwrap())
        .concat();
    let features =
        words(&source).filter(|word| word.starts_with("cl_") || word.starts_with("__opencl_c_"));
    // The headers don't name these, but clang wants them to agree with their extensions.
    let features = features.chain(["__opencl_c_fp64", "__opencl_c_3d_image_writes"]);
    let enabled: String = defined(project, version, &features.collect())
        .iter()
        .map(|name| format!(",+{name}"))
        .collect();
    let flags = format!("-cc1 -triple nvptx64 -x cl -E -P -cl-std={version} -cl-ext=-all{enabled}");
    let expanded = text(&finish(project.command("clang-22", &flags).arg(header), 0).stdout);

    let parse = |declaration: &str| {
        let (head, parameters) = declaration.trim_end().strip_suffix(')')?.rsplit_once('(')?;
        let parameters = parameters
            .split(',')
            .filter(|parameter| !["", "void"].contains(&parameter.trim()));
        Some(Builtin {
            name: words(head).next_back()?.to_owned(),
            parameters: parameters.map(without_name).collect(),
            has_result: words(head).all(|word| word != "void"),
        })
    };
    let builtins = expanded
        .split(';')
        .filter(|declaration| declaration.contains("overloadable"));
    builtins
        .map(|declaration| parse(declaration).unwrap_or_else(|| panic!("{declaration}")))
        .collect()
}

fn without_name(parameter: &str) -> String {
    let parameter = parameter.trim();
    match words(parameter)
        .filter(|word| !QUALIFIERS.contains(word))
        .collect::<Vec<_>>()[..]
    {
        [_, name] => parameter.strip_suffix(name).unwrap().trim_end().to_owned(),
        _ => parameter.to_owned(),
    }
}

/// A kernel with a variable of each type that its calls take. Images and samplers can only be parameters.
fn kernel(number: usize, builtins: &[&Builtin]) -> String {
    let types = Vec::from_iter(
        builtins
            .iter()
            .flat_map(|builtin| &builtin.parameters)
            .collect::<BTreeSet<_>>(),
    );
    let variables = types
        .iter()
        .enumerate()
        .map(|(index, ty)| format!("{ty} v{index}"));
    let (parameters, locals): (Vec<_>, Vec<_>) = variables
        .partition(|variable| variable.contains("image") || variable.contains("sampler_t"));
    let mut code = format!(
        "kernel void k{number}({}) {{\n{};\n",
        parameters.join(", "),
        locals.join("; ")
    );
    for Builtin {
        name,
        parameters: own,
        has_result,
    } in builtins
    {
        let arguments: Vec<_> = own
            .iter()
            .map(|ty| format!("v{}", types.binary_search(&ty).unwrap()))
            .collect();
        // A call whose result is not kept could be dropped before it is found to be undefined.
        let keep = if *has_result {
            "volatile __auto_type result ="
        } else {
            ""
        };
        writeln!(code, "{{ {keep} {name}({}); }}", arguments.join(", ")).unwrap();
    }
    code + "}\n"
}

#[test]
fn every_declared_builtin_links() {
    let project = Project::empty();
    let mut seen = BTreeSet::new();
    for (version, example) in [
        ("CL1.2", "vstorea_half16_rtn"),
        ("CL3.0", "work_group_scan_exclusive_min"),
        ("CL2.0", ""),
    ] {
        let declared = declarations(&project, version);
        let new: Vec<_> = declared.difference(&seen).collect();
        assert!(
            declared.len() > 10_000
                && (example.is_empty() || new.iter().any(|builtin| builtin.name == example))
        );
        let kernels = new
            .chunks(CALLS_PER_KERNEL)
            .enumerate()
            .map(|(number, calls)| kernel(number, calls));
        let source = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{}",
            kernels.collect::<String>()
        );
        project.write("calls.cl", &(source + "kernel void last(void) {}\n"));
        // Unoptimized, since the arguments have no values.
        project.report(
            &format!("compile calls.cl -cl-std={version} -O0 -w --stop-after ptx --no-cache"),
            0,
        );
        seen.extend(declared);
    }
}

#[test]
fn no_version_advertises_pipes_or_device_side_enqueue() {
    let project = Project::empty();
    let names = BTreeSet::from([
        "__opencl_c_pipes",
        "__opencl_c_device_enqueue",
        "__CUDA_ARCH__",
        "cl_khr_fp16",
    ]);
    for version in ["CL1.2", "CL2.0", "CL3.0"] {
        assert_eq!(defined(&project, version, &names), ["cl_khr_fp16"]);
    }
}
