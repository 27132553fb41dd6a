//! The library, as a Rust program uses it. Python's tests go through it too, and cover the kinds of argument.

use std::process::Command;
use std::sync::LazyLock;
use std::{env, thread};

use kpipe::{
    Cancel, Check, Code, Compiler, Device, DeviceKind, Error, Language, Launch, Module, Options,
    Settings, Toolkit, args,
};

const WORKER: &str = env!("CARGO_BIN_EXE_kpipe-worker");

const SOURCE: &str = r#"#include "step.h"
__global__ void add(const int *x, int *y) { y[threadIdx.x] += x[threadIdx.x] * STEP; }
struct Pair { short a; float *b; };
__global__ void unpack(Pair pair, float **table) { *table[1] = pair.a + *pair.b; }
__global__ void spin(volatile int *x) { printf("spinning\n"); while (*x); }
__global__ void race(int *x) { *x = threadIdx.x; }
"#;

static COMPILER: LazyLock<Compiler> = LazyLock::new(|| {
    let mut settings = Settings::new(WORKER, Toolkit::find().unwrap());
    settings.header_cache = Settings::from_env().unwrap().header_cache;
    Compiler::new(settings)
});

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let options = Options::from(Language::Cuda).header("step.h", "#define STEP 10");
    COMPILER.compile(SOURCE, &options).unwrap()
});

fn threads(count: usize) -> Launch {
    Launch::new().grid(1).block(count).device(&Device::sim())
}

mod example {
    include!("../examples/saxpy.rs");

    #[test]
    #[ignore = "`the_example_runs` runs it, in a process that has KPIPE_WORKER"]
    fn itself() {
        main().unwrap();
    }
}

#[test]
fn the_example_runs() {
    let mut test = Command::new(env::current_exe().unwrap());
    let output = test
        .args(["--ignored", "example::itself"])
        .env("KPIPE_WORKER", WORKER)
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("1 passed"),
        "{output:?}"
    );
}

#[test]
fn a_buffer_stays_between_launches_and_a_slice_points_into_it() -> Result<(), Error> {
    let (add, device) = (MODULE.kernel("add")?, Device::sim());
    let sums = device.upload(&[1, 2, 3, 4])?;
    let result = add.launch(args![&[1, 1], sums.slice(1..)?], &threads(2))?;
    add.launch(args![sums.slice(..1)?, sums.slice(3..)?], &threads(1))?;
    assert_eq!(result.device, DeviceKind::Sim);
    assert_eq!(sums.read::<i32>()?, [1, 12, 13, 14]);

    assert!(sums.slice(3..5).unwrap_err().has(Code::OutOfBounds));
    assert!(sums.read::<f32>().unwrap_err().has(Code::ArgumentType));
    sums.free();
    assert!(
        add.launch(args![&sums, &sums], &threads(1))
            .unwrap_err()
            .has(Code::WrongDevice)
    );
    Ok(())
}

#[test]
fn lists_are_structs_and_tables_of_pointers() -> Result<(), Error> {
    let mut out = [0.0_f32];
    let args = args![args![2, &[0.5_f32]], args![kpipe::Arg::Null, &mut out]];
    MODULE.kernel("unpack")?.launch(args, &threads(1))?;
    assert_eq!(out, [2.5]);
    Ok(())
}

#[test]
fn wrong_arguments_have_their_codes() -> Result<(), Error> {
    let add = MODULE.kernel("add")?;
    let refusal = |args| add.launch(args, &threads(1)).unwrap_err();
    assert!(refusal(args![&[1]]).has(Code::ArgumentCount));
    assert!(
        refusal(args![&[1.0_f32], &[0]])
            .to_string()
            .contains("points to i32")
    );
    assert!(refusal(args![&[1], &[0]]).to_string().contains("read-only"));
    assert!(MODULE.kernel("ad").unwrap_err().has(Code::UnknownKernel));
    Ok(())
}

#[test]
fn a_fault_has_its_thread_and_line_as_fields() -> Result<(), Error> {
    let launched = MODULE
        .kernel("add")?
        .launch(args![&[1, 1, 1], &mut [0, 0]], &threads(3));
    let Err(Error::Launch(error)) = launched else {
        panic!("{launched:?}");
    };
    let fault = &error.diagnostics[0];
    assert_eq!((fault.code, fault.line), (Code::OutOfBounds, Some(2)));
    assert_eq!((fault.block, fault.thread), (Some([0; 3]), Some([2, 0, 0])));

    let checked = MODULE
        .kernel("race")?
        .launch(args![&mut [0]], &threads(64).check(Check::Races));
    assert!(checked.unwrap_err().has(Code::Race));
    Ok(())
}

#[test]
fn another_thread_cancels_an_endless_launch() -> Result<(), Error> {
    let (spin, cancel) = (MODULE.kernel("spin")?, Cancel::default());
    spin.cubin()?;
    let launch = threads(1)
        .device(&Device::new_simulator(1))
        .step_limit(u64::MAX)
        .cancel(&cancel);
    let launched = thread::spawn(move || spin.launch(args![&[1]], &launch));
    cancel.cancel();
    assert!(launched.join().unwrap().unwrap_err().has(Code::Cancelled));
    Ok(())
}

#[test]
fn a_wrong_source_is_a_compile_error() {
    let compiled = COMPILER.compile("\nkernel void k() { nothing(); }", &Language::OpenCl.into());
    let Err(Error::Compile(error)) = compiled else {
        panic!("{compiled:?}");
    };
    let first = &error.diagnostics[0];
    assert_eq!(
        (first.file.as_deref(), first.line),
        (Some("source.cl"), Some(2))
    );
}
