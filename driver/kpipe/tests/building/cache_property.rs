//! After any sequence of edits, moves, flags and include paths, a cached build equals an uncached one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use kpipe_build::{CacheSettings, Compiler, Output, Request, Task};
use kpipe_protocol::Phase;

use crate::compiler::{request, settings};
use crate::project::Project;

const FOLDERS: [&str; 4] = [".", "near", "far", "path"];
const HEADERS: [&str; 3] = ["a.h", "b.h", "sub/c.h"];
const FLAGS: [&[&str]; 7] = [
    &["-Inear"],
    &["-Ifar"],
    &["-isystem", "near"],
    &["-isystem", "far"],
    &["-DEXTRA=5"],
    &["-lineinfo"],
    &["-Wall", "-Werror"],
];
const INCLUDE_PATHS: [&[&str]; 3] = [&[], &["path"], &["far", "path"]];

/// Each header adds a term, so each choice of a file shows in the PTX.
const TERMS: &str = "
#if __has_include(<a.h>)
#include <a.h>
#endif
#if __has_include(\"b.h\")
#include \"b.h\"
#endif
#ifdef EXTRA
+ EXTRA
#endif
";

struct World {
    /// Two checkouts, which share one cache.
    project: Project,
    checkout: usize,
    flags: Vec<&'static [&'static str]>,
    include_path: usize,
    random: Rng,
}

impl World {
    fn root(&self) -> PathBuf {
        self.project.path(self.checkout.to_string())
    }

    fn any_header(&mut self) -> PathBuf {
        let folder = self.random.choice(FOLDERS).unwrap();
        let name = self.random.choice(HEADERS).unwrap();
        let path = self.root().join(folder).join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// All headers of a kind have one size and one time.
    fn write_header(&mut self) {
        let term = format!("+ {}\n", self.random.u32(100..1000));
        let text = match self.random.u8(..6) {
            0 => format!(
                "#pragma once\n{term}#if __has_include(<sub/c.h>)\n#include <sub/c.h>\n#endif\n"
            ),
            1 => format!("#pragma once\n{term}"),
            2 => format!("#warning {term}"),
            _ => term,
        };
        let path = self.any_header();
        fs::write(&path, text).unwrap();
        let file = File::open(path).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    /// A move or a link fails where it has no file to start from, which is a step like any other.
    fn change(&mut self) {
        match self.random.u8(..12) {
            0..=3 => self.write_header(),
            4 => drop(fs::remove_file(self.any_header())),
            5 => drop(fs::rename(self.any_header(), self.any_header())),
            6 => {
                let (from, to) = (self.any_header(), self.any_header());
                let _ = fs::remove_file(&to);
                let _ = fs::hard_link(from, to);
            }
            7 => {
                for (from, to) in [("near", "spare"), ("far", "near"), ("spare", "far")] {
                    let _ = fs::rename(self.root().join(from), self.root().join(to));
                }
            }
            8 => {
                self.flags = self.random.choose_multiple(FLAGS, 3);
                self.random.shuffle(&mut self.flags);
            }
            9 => self.include_path = self.random.usize(..INCLUDE_PATHS.len()),
            10 => self.checkout = 1 - self.checkout,
            _ => {}
        }
    }
}

fn build(compiler: &Compiler, request: &Request, use_cache: bool) -> Output {
    let request = Request {
        use_cache,
        ..request.clone()
    };
    compiler.build(&Task::new(&request)).unwrap().output
}

fn check(seed: u64, file: &str, head: &str) {
    const STEPS: usize = 120;
    let mut world = World {
        project: Project::empty(),
        checkout: 0,
        flags: vec![FLAGS[0], FLAGS[3]],
        include_path: 1,
        random: Rng::with_seed(seed),
    };
    for checkout in [1, 0] {
        let source = format!("{head} {{ *out = 0 {TERMS}; }}");
        world.project.write(&format!("{checkout}/{file}"), &source);
        world.checkout = checkout;
        (0..6).for_each(|_| world.write_header());
    }
    let compilers = INCLUDE_PATHS.map(|folders| {
        let mut settings = settings();
        settings.cache = Some(CacheSettings::new(world.project.path("cache")));
        settings.include_path = folders.iter().map(PathBuf::from).collect();
        Compiler::new(settings)
    });
    let mut spared_front_ends = 0;
    for step in 0..STEPS {
        world.change();
        let request = request(&world.root(), file, &world.flags.concat());
        let compiler = &compilers[world.include_path];
        let (mut cached, fresh) = (
            build(compiler, &request, true),
            build(compiler, &request, false),
        );
        let mut phases = cached.profile.spans.iter().map(|span| span.phase);
        spared_front_ends += usize::from(phases.all(|phase| phase == Phase::Cache));
        cached.units.iter_mut().for_each(|unit| unit.cached = false);
        assert_eq!(
            (
                cached.units,
                cached.failed,
                cached.diagnostics,
                cached.inputs
            ),
            (fresh.units, fresh.failed, fresh.diagnostics, fresh.inputs),
            "seed {seed}, step {step}"
        );
    }
    let is_a_fair_mix = (STEPS / 8..STEPS * 7 / 8).contains(&spared_front_ends);
    assert!(is_a_fair_mix, "{spared_front_ends} builds were cached");
}

#[test]
fn a_cached_build_of_opencl_equals_an_uncached_one() {
    check(1, "k.cl", "kernel void k(global int *out)");
}

#[test]
fn a_cached_build_of_cuda_equals_an_uncached_one() {
    check(2, "k.cu", "__global__ void k(int *out)");
}

fn cached_compiler(project: &Project) -> Compiler {
    let mut settings = settings();
    settings.cache = Some(CacheSettings::new(project.path("cache")));
    Compiler::new(settings)
}

fn ptx(output: Output) -> String {
    output.units[0].code.ptx.clone().unwrap()
}

/// Each round moves an older file over the header a little later in the build.
#[test]
fn a_header_that_is_replaced_during_a_build_leaves_no_stale_entry() {
    let project = Project::empty();
    let slow = "#define A(x) x x x x x x x x x x\n#if A(A(A(A(A(+1)))))\n#endif\n";
    let source = format!("#include <v.h>\n{slow}kernel void k(global int *o) {{ *o = V; }}");
    project.write("k.cl", &source);
    let compiler = cached_compiler(&project);
    for round in 0..8 {
        project.write("new.h", "#define V 2222");
        project.write("v.h", "#define V 1111");
        let request = request(&project.path(""), "k.cl", &["-I.", &format!("-DR={round}")]);
        std::thread::scope(|scope| {
            scope.spawn(|| build(&compiler, &request, true));
            std::thread::sleep(Duration::from_millis(1 << round));
            fs::rename(project.path("new.h"), project.path("v.h")).unwrap();
        });
        assert!(ptx(build(&compiler, &request, true)).contains("2222"));
    }
}

#[test]
fn a_source_that_expands_the_clock_is_compiled_each_time() {
    let project = Project::empty();
    let source =
        "#define JOIN(a, b) a##b\nkernel void k(global int *o) { *o = JOIN(__TI, ME__)[7]; }";
    project.write("k.cl", source);
    let (compiler, request) = (
        cached_compiler(&project),
        request(&project.path(""), "k.cl", &[]),
    );
    for _ in 0..2 {
        let spans = build(&compiler, &request, true).profile.spans;
        assert!(spans.iter().any(|span| span.phase == Phase::FrontEnd));
    }
}

#[test]
fn a_link_that_comes_to_lead_to_a_header_counts() {
    let project = Project::empty();
    project.write(
        "k.cl",
        "#include <v.h>\nkernel void k(global int *o) { *o = V; }",
    );
    project.write("far/v.h", "#define V 1111");
    fs::create_dir(project.path("near")).unwrap();
    std::os::unix::fs::symlink("../made.h", project.path("near/v.h")).unwrap();
    // Only a folder that has been left alone for some seconds is trusted by its stamp.
    std::thread::sleep(Duration::from_secs(5));
    let request = request(&project.path(""), "k.cl", &["-Inear", "-Ifar"]);
    let compiler = cached_compiler(&project);
    assert!(ptx(build(&compiler, &request, true)).contains("1111"));
    project.write("made.h", "#define V 2222");
    assert!(ptx(build(&compiler, &request, true)).contains("2222"));
}
