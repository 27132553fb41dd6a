//! What valid pipeline files mean. The invalid ones are in `testdata/pipelines/`.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_formats::arch::Arch;
use kpipe_formats::npy;
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::plan::{ElementType, Shape, Tolerance, Value, Wanted};
use kpipe_formats::source::Language;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

const SOURCE: &str = "[[source]]\npath = \"k.cl\"\n";

fn project(text: impl AsRef<[u8]>, files: &[&str]) -> TempDir {
    let folder = tempfile::Builder::new()
        .prefix("größe [1] ")
        .tempdir()
        .unwrap();
    for file in files.iter().chain(&["k.cl"]) {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    fs::write(folder.path().join("pipeline.toml"), text).unwrap();
    folder
}

fn read(folder: &TempDir) -> Pipeline {
    Pipeline::read(&folder.path().join("pipeline.toml")).unwrap()
}

fn contents(keys: &str) -> Vec<u8> {
    read(&project(format!("{SOURCE}[buffer]\nx = {{ {keys} }}"), &[]))
        .plan
        .buffers
        .remove(0)
        .bytes
        .to_vec()
        .unwrap()
}

fn numpy_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata/pipelines/data")
        .join(name)
}

macro_rules! bytes {
    ($type:ty: $($value:expr),*) => { [$(<$type>::to_le_bytes($value)),*].concat() };
}

#[test]
fn sources_get_their_files_names_and_flags() {
    let text = r#"
        target.arch = ["sm_90", "sm_80"]
        [[source]]
        path = "kernels/*.cl"
        [[source]]
        path = "kernels/b.cl"
        [[source]]
        path = "kernels/b.cl"
        define = { TILE = 1_024, MASK = 0xff, EPS = 1.0, T = "unsigned int", ON = true, EMPTY = "" }
        include = ["my include"]
        flags = ["-O1"]
        [[source]]
        concat = ["types.h", "main.cu"]
        [[source]]
        path = "x[1].c"
        language = "cuda"
        name = "odd"
    "#;
    let files = [
        "kernels/b.cl",
        "kernels/A.CL",
        "kernels/.#b.cl",
        "types.h",
        "main.cu",
        "x[1].c",
    ];
    let pipeline = read(&project(text, &files));
    assert_eq!(pipeline.archs, [Arch::Sm90, Arch::Sm80]);
    let names: Vec<_> = pipeline
        .sources
        .iter()
        .map(|source| (&*source.name, source.language))
        .collect();
    let (cl, cu) = (Language::OpenCl, Language::Cuda);
    assert_eq!(
        names,
        [
            ("kernels/A.CL", cl),
            ("kernels/b.cl", cl),
            ("kernels/b.cl#2", cl),
            ("main.cu", cu),
            ("odd", cu)
        ]
    );
    assert_eq!(
        pipeline.sources[2].flags.join("|"),
        "-DTILE=1024|-DMASK=0xff|-DEPS=1.0|-DT=unsigned int|-DON=1|-DEMPTY=|-Imy include|-O1"
    );
    assert_eq!(
        pipeline.sources[3].files,
        [Path::new("types.h"), Path::new("main.cu")]
    );
}

#[test]
fn listed_elements_take_the_buffers_type() {
    assert_eq!(
        contents("type = 'i8', data = [[-128, 127], [0xff, true]]"),
        [0x80, 0x7f, 0xff, 1]
    );
    assert_eq!(
        contents("type = 'u16', data = [65535, 1e3]"),
        bytes!(u16: 65535, 1000)
    );
    assert_eq!(
        contents("type = 'f16', data = [1, -2.5, inf]"),
        bytes!(u16: 0x3c00, 0xc100, 0x7c00)
    );
    assert_eq!(
        contents("type = 'bf16', data = [1, -0.0]"),
        bytes!(u16: 0x3f80, 0x8000)
    );
    assert_eq!(
        contents("type = 'f32', data = [0.1, nan]"),
        bytes!(u32: 0x3dcc_cccd, 0x7fc0_0000)
    );
    assert_eq!(
        contents("type = 'u64', data = [18446744073709551615, '0xffff_ffff_ffff_fffe', -3]"),
        bytes!(u64: u64::MAX, u64::MAX - 1, u64::MAX - 2)
    );
}

#[test]
fn rules_fill_a_buffer() {
    assert_eq!(contents("type = 'i16', len = 2"), [0; 4]);
    assert_eq!(
        contents("type = 'f64', len = 2, fill = -1"),
        bytes!(f64: -1.0, -1.0)
    );
    assert_eq!(contents("type = 'u8', len = 3, ramp = {}"), [0, 1, 2]);
    assert_eq!(
        contents("type = 'i32', len = 3, ramp = { start = 1, step = -2 }"),
        bytes!(i32: 1, -1, -3)
    );
    assert_eq!(
        contents("type = 'f32', len = 3, ramp = { step = 0.5 }"),
        bytes!(f32: 0.0, 0.5, 1.0)
    );
}

/// SplitMix64's first outputs from seed 0 are well known; the rest follows by the documented formulas.
#[test]
fn random_contents_never_change() {
    assert_eq!(
        contents("type = 'u64', len = 3, random = { seed = 0 }"),
        bytes!(u64: 0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4, 0x06c4_5d18_8009_454f)
    );
    assert_eq!(
        contents("type = 'i8', len = 3, random = { min = -5, max = 4 }"),
        bytes!(i8: 3, -1, -5)
    );
    assert_eq!(
        contents("type = 'f32', len = 2, random = { min = 0, max = 16777216 }"),
        bytes!(f32: 0xe2_20a8 as f32, 0x6e_789e as f32 + 0.5)
    );
    // The state after one step from seed 0.
    assert_eq!(
        contents("type = 'u64', len = 1, random = { seed = 0x9e3779b97f4a7c15 }"),
        bytes!(u64: 0x6e78_9e6a_a1b9_65f4)
    );
}

/// NumPy wrote each file from `arange(24).reshape(2, 3, 4)`.
#[test]
fn npy_files_read_the_same_in_any_layout() {
    let wanted: Vec<u8> = (0..24u8)
        .flat_map(|value| f32::from(value).to_le_bytes())
        .collect();
    for name in [
        "f32.npy",
        "f32-big-endian.npy",
        "f32-fortran.npy",
        "f32-version-2.npy",
    ] {
        assert_eq!(
            contents(&format!("file = {:?}", numpy_file(name))),
            wanted,
            "{name}"
        );
    }
}

#[test]
fn npy_files_of_every_type_read_back() {
    for element in ElementType::ALL {
        let folder = project(
            format!("{SOURCE}[buffer.x]\ntype = '{element}'\nfile = 'x.NPY'"),
            &[],
        );
        let bytes: Vec<u8> = (0..16).collect();
        npy::write(
            &mut fs::File::create(folder.path().join("x.NPY")).unwrap(),
            element,
            &bytes,
        )
        .unwrap();
        assert_eq!(
            read(&folder).plan.buffers[0].bytes,
            bytes.into(),
            "{element}"
        );
    }
}

const LAUNCH: &str = r#"
[buffer]
x = { type = "i32", len = 2 }
y = { type = "i32", len = 2 }
[[launch]]
kernel = "k"
global = [4, 2]
offset = [0, 7]
args = ["y", 18446744073709551615, [2.5, true], { local = 64 }, { null = true }]
expect.y = { buffer = "x", rtol = 0.5 }
expect.x = [1, 2]
save.y = "out/y.npy"
"#;

#[test]
fn a_launch_keeps_what_was_written() {
    let launch = read(&project([SOURCE, LAUNCH].concat(), &[]))
        .plan
        .launches
        .remove(0);
    assert_eq!((&*launch.name, launch.location.line), ("k", Some(8)));
    assert_eq!(
        launch.shape,
        Shape::Range {
            global: vec![4, 2],
            local: None,
            offset: Some(vec![0, 7])
        }
    );
    let values: Vec<_> = launch
        .args
        .into_iter()
        .map(|argument| argument.value)
        .collect();
    let list = Value::List(vec![Value::Float(2.5), Value::Bool(true)]);
    assert_eq!(
        values,
        [
            Value::Buffer(1),
            Value::Int(u64::MAX.into()),
            list,
            Value::Local { bytes: 64 },
            Value::Null
        ]
    );
    let expected: Vec<_> = launch
        .expectations
        .into_iter()
        .map(|it| (it.buffer, it.wanted, it.tolerance))
        .collect();
    assert_eq!(
        expected,
        [
            (
                1,
                Wanted::Buffer(0),
                Tolerance::Close {
                    rtol: 0.5,
                    atol: 0.0
                }
            ),
            (0, Wanted::Bytes(bytes!(i32: 1, 2).into()), Tolerance::Exact)
        ]
    );
    assert_eq!(
        (launch.saves[0].buffer, &*launch.saves[0].path),
        (1, Path::new("out/y.npy"))
    );
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = ["# cafe\n", SOURCE, LAUNCH].concat();
    let wanted = read(&project(&clean, &[])).plan;
    let variants = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.trim_end().into(),
        [b"# caf\xe9\n", SOURCE.as_bytes(), LAUNCH.as_bytes()].concat(),
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    ];
    for variant in variants {
        assert_eq!(read(&project(variant, &[])).plan, wanted);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mangled_file_is_read_or_gets_located_errors(
        at in 0..LAUNCH.len() - 8,
        cut in 0..8usize,
        insert in r#"[\[\]{}="'.,\n0-9é-]{0,3}|inf|nan|1e999|0x"#,
    ) {
        let folder = project([SOURCE, &LAUNCH[..at], &insert, &LAUNCH[at + cut..]].concat(), &[]);
        if let Err(failure) = Pipeline::read(&folder.path().join("pipeline.toml")) {
            prop_assert!(failure.diagnostics.iter().all(|error| error.location.line.is_some()), "{failure:?}");
        }
    }
}
