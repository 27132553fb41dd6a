//! Times each stage on the examples, warm and in one process, and the passes on modules of two sizes.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use kpipe_bench::workload;
use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::source::{Language, Passes, Source, Stage};
use kpipe_llvm::Context;
use kpipe_protocol::{Config, Options, SourceJob, UnitJob};
use kpipe_ptx_compiler::PtxCompiler;
use kpipe_sim::{LaunchShape, Simulator};
use kpipe_tools::Toolkit;
use kpipe_worker::{Libraries, Session, Shelf, back, front};

const ARCH: Arch = Arch::Sm90;

fn start() -> (Session, PtxCompiler) {
    let toolkit = Toolkit::find().expect("`kpipe setup` has run");
    let assembler = PtxCompiler::load(
        &toolkit
            .assembler_library()
            .expect("the tools are those of `kpipe setup`"),
    )
    .unwrap();
    let config = Config {
        root: Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/examples"),
        toolkit: Some(kpipe_build::toolkit_paths(&toolkit).unwrap()),
        passes: Passes::default(),
        ptx_version: PtxVersion::new(9, 0),
        time_passes: false,
    };
    (Session::start(config).unwrap(), assembler)
}

fn source_job(file: PathBuf) -> SourceJob {
    let language = Language::of_path(&file).unwrap();
    let flags = vec!["-DTILE=16".to_owned()];
    let source = Source {
        name: file.display().to_string(),
        files: vec![file],
        language,
        flags,
    };
    SourceJob {
        options: Options::of(&source).unwrap(),
        source,
        arch: ARCH,
        kernel_globs: Vec::new(),
        launched: Vec::new(),
    }
}

/// Times `pipeline` alone: reading the module and freeing it are left out.
fn time_passes(
    bencher: &mut criterion::Bencher<'_>,
    session: &Session,
    bitcode: &[u8],
    pipeline: &str,
) {
    let (context, machine) = (Context::default(), session.machine(ARCH, true).unwrap());
    let fresh = || {
        context.take_messages();
        context.parse_bitcode(bitcode).unwrap()
    };
    bencher.iter_batched_ref(
        fresh,
        |module| session.run_own(pipeline, module, &machine).unwrap(),
        BatchSize::PerIteration,
    );
}

fn stages(criterion: &mut Criterion) {
    let (session, assembler) = start();
    let shelf = Shelf::default();
    let libraries = Libraries::new(&shelf, &session);
    for file in glob::glob("*/*.[cl][lu]").unwrap().map(Result::unwrap) {
        let mut group = criterion.benchmark_group(file.parent().unwrap().display().to_string());
        let job = source_job(file);
        let load = || {
            front::load(&session, &job, &Context::default())
                .unwrap()
                .module
                .unwrap()
                .to_bitcode()
        };
        let unit = front::split(&session, &job)
            .unwrap()
            .units
            .unwrap()
            .remove(0);
        let unit_job = |stop_after| UnitJob {
            bitcode: unit.bitcode.clone(),
            entries: vec![unit.unit.kernels[0].signature.entry.clone()],
            arch: ARCH,
            options: job.options.clone(),
            global_offset: false,
            stop_after,
            lacking_intrinsic: None,
        };
        let emit = |stop_after| {
            back::emit(&session, &libraries, &unit_job(stop_after))
                .unwrap()
                .text
                .unwrap()
        };
        let (unlegalized, ptx, flags) = (load(), emit(Stage::Ptx), [format!("-arch={ARCH}")]);

        group.bench_function("front end", |bencher| bencher.iter(load));
        group.bench_function("all of kpipe's passes", |bencher| {
            time_passes(
                bencher,
                &session,
                &unlegalized,
                "legalize,legalize-libcalls,legalize-libcalls,legalize-libcalls,legalize-late",
            );
        });
        group.bench_function("front end to split", |bencher| {
            bencher.iter(|| front::split(&session, &job).unwrap())
        });
        group.bench_function("link and optimize", |bencher| {
            bencher.iter(|| emit(Stage::Ir))
        });
        group.bench_function("link to PTX", |bencher| bencher.iter(|| emit(Stage::Ptx)));
        group.bench_function("ptxas", |bencher| {
            bencher.iter(|| assert!(assembler.assemble(&ptx, &flags).0.is_some()));
        });
    }
}

fn passes_by_size(criterion: &mut Criterion) {
    let (session, _) = start();
    let mut group = criterion.benchmark_group("passes by functions");
    for count in [100, 1000] {
        let bitcode = Context::default()
            .parse_ir(workload::faulty_ir(count).as_bytes(), "many.ll", true)
            .unwrap()
            .to_bitcode();
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
            time_passes(
                bencher,
                &session,
                &bitcode,
                "legalize,legalize-libcalls,legalize-late",
            );
        });
    }
}

fn simulator(criterion: &mut Criterion) {
    const SIDE: u32 = 128;
    let ((session, _), shelf, folder) = (start(), Shelf::default(), tempfile::tempdir().unwrap());
    let file = folder.path().join("product.cu");
    std::fs::write(&file, workload::cuda_kernels(1)).unwrap();
    let job = source_job(file);
    let bitcode = front::split(&session, &job)
        .unwrap()
        .units
        .unwrap()
        .remove(0)
        .bitcode;
    let entries = vec!["product_0".to_owned()];
    let job = UnitJob {
        bitcode,
        entries,
        arch: ARCH,
        options: job.options,
        global_offset: false,
        stop_after: Stage::Ptx,
        lacking_intrinsic: None,
    };
    let ptx = back::emit(&session, &Libraries::new(&shelf, &session), &job)
        .unwrap()
        .text
        .unwrap();

    let mut simulator = Simulator::new(kpipe_sim::Options::default());
    let module = simulator.load(&ptx).unwrap();
    let zeros = vec![0; (SIDE * SIDE * 4) as usize];
    let mut params = ["a", "b", "c"]
        .map(|name| {
            simulator
                .alloc(name, &zeros)
                .unwrap()
                .to_le_bytes()
                .to_vec()
        })
        .to_vec();
    params.push(SIDE.to_le_bytes().to_vec());
    let shape = LaunchShape {
        grid: [SIDE / 8, SIDE / 8, 1],
        block: [8, 8, 1],
        dynamic_shared: 0,
    };
    criterion.bench_function("simulator/128 by 128 product", |bencher| {
        bencher.iter(|| {
            assert!(
                black_box(simulator.launch(module, "product_0", &shape, &params))
                    .faults
                    .is_empty()
            )
        });
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(600));
    targets = stages, passes_by_size, simulator
}
criterion_main!(benches);
