//! The long-lived compiler, as a library.

use std::path::Path;
use std::time::Duration;

use kpipe_build::{CacheSettings, Cancel, Compiled, Compiler, MemoryFile, Request, Settings, Task};
use kpipe_formats::arch::Arch;
use kpipe_formats::source::{Language, Source, Stage};
use kpipe_protocol::Phase;

use crate::project::{KPIPE, Project};

pub fn settings() -> Settings {
    let worker = Path::new(KPIPE).with_file_name("kpipe-worker");
    let mut settings = Settings::new(worker, kpipe_tools::Toolkit::find().unwrap());
    settings.header_cache = Some(kpipe_tools::data_dir().unwrap().join("headers"));
    settings
}

/// To PTX.
pub fn request(root: &Path, file: &str, flags: &[&str]) -> Request {
    let source = Source {
        name: file.to_owned(),
        files: vec![file.into()],
        language: Language::of_path(file.as_ref()).unwrap(),
        flags: flags.iter().map(ToString::to_string).collect(),
    };
    Request {
        stop_after: Stage::Ptx,
        ..Request::new(root, vec![source], Arch::Sm90)
    }
}

fn in_memory(files: &[(&str, &str)]) -> Vec<MemoryFile> {
    let file = |&(path, text): &(&str, &str)| MemoryFile::new(path, text);
    files.iter().map(file).collect()
}

fn task<'a>(request: &'a Request, files: &'a [MemoryFile]) -> Task<'a> {
    let mut task = Task::new(request);
    task.files = files;
    task
}

/// The first file is the source.
fn compile(compiler: &Compiler, files: &[(&str, &str)]) -> Compiled {
    let mut request = request("/".as_ref(), files[0].0, &[]);
    request.use_cache = true;
    compiler.build(&task(&request, &in_memory(files))).unwrap()
}

#[track_caller]
fn ptx(compiled: &Compiled) -> &str {
    assert_eq!(compiled.output.diagnostics, []);
    compiled.output.units[0].code.ptx.as_deref().unwrap()
}

fn started_a_worker(compiled: &Compiled) -> bool {
    let mut spans = compiled.output.profile.spans.iter();
    spans.any(|span| span.phase == Phase::StartWorker)
}

#[test]
fn every_language_compiles_from_memory_on_one_worker() {
    let compiler = Compiler::new(settings());
    let includes = "#include <a.h>\n#include \"sub/b.h\"\n#include \"a.h\"\n";
    let opencl = format!("{includes}kernel void k(global int *o) {{ *o = A + B; }}");
    let cuda = format!("{includes}__global__ void k(int *o) {{ *o = A + B; }}");
    let ir = "define ptx_kernel void @k(ptr %o) { store i32 4321, ptr %o\nret void }";
    let ready = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k4321() { ret; }";
    let sources = [
        ("k.cl", &*opencl),
        ("k.cu", &cuda),
        ("k.ll", ir),
        ("k.ptx", ready),
    ];
    for (index, source) in sources.into_iter().enumerate() {
        let a = ("a.h", "#pragma once\nenum { A = 4000 };");
        let b = (
            "sub/b.h",
            "#include \"../a.h\"\n#include \"a.h\"\n#define B 321",
        );
        let compiled = compile(&compiler, &[source, a, b]);
        assert!(ptx(&compiled).contains("4321"), "{}", source.0);
        assert!(compiled.output.inputs.is_empty());
        assert_eq!(started_a_worker(&compiled), index == 0);
    }
}

#[test]
fn an_error_in_memory_is_located_by_the_given_name() {
    let files = [("k.cl", "#include <bad.h>"), ("bad.h", "\nint x = ;")];
    let compiled = compile(&Compiler::new(settings()), &files);
    let finding = &compiled.findings()[0];
    let place = &finding.diagnostic.location;
    assert_eq!(
        (place.file.as_deref(), place.line),
        (Some("bad.h"), Some(2))
    );
    assert_eq!(finding.source.as_deref(), Some("k.cl"));
}

#[test]
fn the_cache_tells_files_in_memory_apart() {
    let (project, mut settings) = (Project::empty(), settings());
    settings.cache = Some(CacheSettings::new(project.path("cache")));
    let compiler = Compiler::new(settings);
    let source = (
        "k.cl",
        "#include <v.h>\nkernel void k(global int *o) { *o = V; }",
    );
    for (value, is_cached) in [("1111", false), ("2222", false), ("1111", true)] {
        let compiled = compile(&compiler, &[source, ("v.h", &format!("#define V {value}"))]);
        assert!(ptx(&compiled).contains(value));
        assert_eq!(compiled.output.units[0].cached, is_cached);
        let params = compiled.declared_params("k.cl", "k").unwrap();
        let params: serde_json::Value = serde_json::from_str(params).unwrap();
        assert_eq!(params[0]["type"]["pointee"]["bits"], 32);
    }
}

#[test]
fn threads_share_it() {
    let compiler = &Compiler::new(settings());
    std::thread::scope(|scope| {
        for thread in 1..4 {
            scope.spawn(move || {
                for value in (0..4).map(|round| (thread * 1000 + round).to_string()) {
                    let text = format!("kernel void k(global int *o) {{ *o = {value}; }}");
                    assert!(ptx(&compile(compiler, &[("k.cl", &text)])).contains(&value));
                }
            });
        }
    });
}

#[test]
fn a_cubin_comes_on_demand_and_so_do_ptxass_errors() {
    let compiler = Compiler::new(settings());
    let text = "__global__ void good(int *o) { *o = 1; }\n\
        __global__ void exact() { asm volatile(\"wgmma.fence.sync.aligned;\"); }\n\
        __global__ void bad() { asm volatile(\"nonsense;\"); }";
    let (files, mut request) = (
        in_memory(&[("k.cu", text)]),
        request("/".as_ref(), "k.cu", &[]),
    );
    let mut units = compiler
        .build(&task(&request, &files))
        .unwrap()
        .output
        .units;
    let mut assemble = |index: usize| compiler.assemble(&task(&request, &files), &mut units[index]);
    assert_eq!(assemble(0).unwrap(), []);
    assert_eq!(assemble(1).unwrap()[0].code, "exact-arch");
    let error = &assemble(2).unwrap_err().diagnostics[0];
    assert_eq!(
        (&*error.code, error.location.line),
        ("invalid-asm", Some(3))
    );

    request.stop_after = Stage::Cubin;
    let at_once = compiler.build(&task(&request, &files)).unwrap();
    assert!(at_once.output.units == units[..2]);
}

/// Takes clang far longer than a test may.
pub const ENDLESS: &str = "#define A(x) x x x x x x x x x x\n#define Z A(A(A(A(A(A(+1))))))\n\
    #define Y Z Z Z Z Z Z Z Z Z Z\n#define X Y Y Y Y Y Y Y Y Y Y\n#if X X X X X X X X X X\n#endif\n";

#[test]
fn a_build_can_be_cancelled_and_the_next_one_works() {
    let (compiler, cancel) = (Compiler::new(settings()), Cancel::default());
    let (files, request) = (
        in_memory(&[("k.cl", ENDLESS)]),
        request("/".as_ref(), "k.cl", &[]),
    );
    let mut task = task(&request, &files);
    task.cancel = Some(&cancel);
    let failure = std::thread::scope(|scope| {
        let build = scope.spawn(|| compiler.build(&task));
        std::thread::sleep(Duration::from_millis(300));
        cancel.cancel();
        build.join().unwrap().unwrap_err()
    });
    assert_eq!(failure.diagnostics[0].code, "cancelled");
    ptx(&compile(&compiler, &[("k.cl", "kernel void k() {}")]));
}

#[test]
fn every_file_that_was_read_is_listed_cached_or_not() {
    let (project, mut settings) = (Project::empty(), settings());
    let text = "#include <a.h>\n#include <b.h>\n#include <c.h>\n__global__ void k() {}";
    project.write("k.cu", text);
    let mut wanted = ["far/b.h", "first.pch", "k.cu", "near/a.h", "path/c.h"];
    for header in wanted.iter().filter(|file| **file != "k.cu") {
        project.write(header, "");
    }
    settings.cache = Some(CacheSettings::new(project.path("cache")));
    settings.include_path = vec!["path".into()];
    let compiler = Compiler::new(settings).listing_files();
    let flags = ["-Inear", "-isystem", "far", "-include", "first.pch"];
    let mut request = request(&project.path(""), "k.cu", &flags);
    request.use_cache = true;
    for is_cached in [false, true] {
        let mut compiled = compiler.build(&Task::new(&request)).unwrap();
        assert_eq!(compiled.output.units[0].cached, is_cached);
        compiled.output.inputs.sort();
        assert_eq!(compiled.output.inputs, wanted.map(Path::new));
        let toolchain = compiled.toolchain_files();
        assert!(
            toolchain
                .iter()
                .any(|file| file.ends_with("cuda_runtime.h"))
        );
    }
    wanted.sort_unstable();
    assert_eq!(compiler.files_read(), wanted.map(|file| project.path(file)));
}

#[test]
fn a_workers_memory_stays_flat() {
    const ROUNDS: usize = 100;
    const MOST_BYTES_A_ROUND: u64 = 32 << 10;
    let compiler = Compiler::new(settings());
    let peak_after = |rounds: std::ops::Range<usize>| {
        let peak = |round| {
            let body = format!("k{round}(float *o) {{ *o = sin(*o + {round}); }}");
            let cuda = format!("__global__ void {body}");
            let opencl = format!("kernel void {}", body.replace("(float", "(global float"));
            let compiled = compile(
                &compiler,
                &[[("k.cu", &*cuda), ("k.cl", &opencl)][round % 2]],
            );
            ptx(&compiled);
            compiled.output.profile.worker_memory[0]
        };
        rounds.map(peak).max().unwrap()
    };
    let (warm, later) = (peak_after(0..ROUNDS), peak_after(ROUNDS..2 * ROUNDS));
    let most = warm + ROUNDS as u64 * MOST_BYTES_A_ROUND;
    assert!(later < most, "{warm} bytes, then {later}");
}
