//! Each pass leaves valid IR, changes nothing on a second run, and leaves alone what needs no repair.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kpipe_bench::case::Case;
use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::source::{Language, Passes, Source};
use kpipe_llvm::ir::Module;
use kpipe_llvm::pass::Body;
use kpipe_llvm::{Context, OwnedModule};
use kpipe_passes::REGISTRY;
use kpipe_protocol::{Config, Options, SourceJob};
use kpipe_worker::{Session, front};

type Run = fn(Module<'_>) -> bool;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..")
}

fn session() -> Session {
    let toolkit = Some(kpipe_build::toolkit_paths(&kpipe_tools::Toolkit::find().unwrap()).unwrap());
    Session::start(Config {
        root: root(),
        toolkit,
        passes: Passes::default(),
        ptx_version: PtxVersion::new(9, 0),
        time_passes: false,
    })
    .unwrap()
}

/// The single passes of a pipeline, in order.
fn expand(pipeline: &'static str) -> Vec<(&'static str, Run)> {
    let members = |name| match REGISTRY
        .0
        .iter()
        .find(|pass| pass.name == name)
        .unwrap()
        .body
    {
        Body::Run(run) => vec![(name, run)],
        Body::Pipeline(members) => expand(members),
    };
    pipeline.split(',').flat_map(members).collect()
}

const ALL: &str = "legalize,legalize-libcalls,legalize-late";

fn load<'c>(session: &Session, case: &Case, context: &'c Context) -> Option<OwnedModule<'c>> {
    let language = Language::of_path(&case.path).unwrap_or(Language::Cuda);
    let flags = case
        .values("flags")
        .flat_map(str::split_whitespace)
        .chain(
            ["-DTILE=8"]
                .into_iter()
                .filter(|_| case.name().starts_with("matmul")),
        )
        .map(str::to_owned)
        .collect();
    let source = Source {
        name: case.name(),
        files: vec![case.path.clone()],
        language,
        flags,
    };
    let job = SourceJob {
        launched: Vec::new(),
        options: Options::of(&source).unwrap(),
        source,
        arch: Arch::Sm90,
        kernel_globs: Vec::new(),
    };
    front::load(session, &job, context).unwrap().module
}

/// The passes that changed the module.
fn run_all(module: &OwnedModule<'_>, file: &str) -> BTreeSet<&'static str> {
    let (mut changers, mut text) = (BTreeSet::new(), module.to_text());
    for (name, run) in expand(ALL) {
        let claimed = run(module.ir());
        let before = std::mem::replace(&mut text, module.to_text());
        assert!(
            claimed || text == before,
            "{name} changed {file} and did not say so"
        );
        if text != before {
            changers.insert(name);
            module
                .verify()
                .unwrap_or_else(|complaint| panic!("{name} broke {file}: {complaint}"));
            assert!(
                !run(module.ir()) && module.to_text() == text,
                "{name} changed {file} a second time"
            );
        }
    }
    changers
}

#[test]
fn every_pass_is_safe_on_every_case_and_has_a_case() {
    let (session, mut exercised) = (session(), BTreeSet::new());
    for case in Case::all_in(&root().join("testdata/cases")).unwrap() {
        let context = Context::default();
        let Some(module) = load(&session, &case, &context) else {
            assert!(
                case.values("expect")
                    .any(|expected| expected.starts_with("error")),
                "{} does not load",
                case.name()
            );
            continue;
        };
        exercised.extend(run_all(&module, &case.name()));
        assert_eq!(
            run_all(&module, &case.name()),
            BTreeSet::new(),
            "{} is legal by now",
            case.name()
        );
    }
    let idle: Vec<_> = expand(ALL)
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| !exercised.contains(name))
        .collect();
    assert!(
        idle.iter().all(|name| name.starts_with("check-")),
        "no case needs {idle:?}"
    );
}

#[test]
fn valid_kernels_get_no_repair() {
    // These lower what the languages allow and PTX lacks.
    let lowering = [
        "lower-local-params",
        "lower-constant-pointers",
        "mark-kernels",
        "resolve-aliases",
        "lower-maths",
        "mark-convergent",
    ];
    let (session, pattern) = (session(), root().join("testdata/examples/*/*.c[lu]"));
    let files: Vec<_> = glob::glob(pattern.to_str().unwrap())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(files.len() >= 7);
    for file in files {
        let (case, context) = (Case::read(&file).unwrap(), Context::default());
        let changers = run_all(&load(&session, &case, &context).unwrap(), &case.name());
        assert!(
            changers.iter().all(|name| lowering.contains(name)),
            "{changers:?} changed {}",
            case.name()
        );
        assert!(
            context
                .take_messages()
                .iter()
                .all(|message| message.level != kpipe_llvm::Level::Warning)
        );
    }
}

#[test]
fn the_manual_lists_every_pass() {
    let page = std::fs::read_to_string(root().join("docs/passes.md")).unwrap();
    let names = REGISTRY.0.iter().map(|pass| pass.name);
    assert_eq!(
        names
            .filter(|name| !page.contains(&format!("`{name}`")))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
