//! The keys that a `Plan` has no room for, and data files that are not what they would be taken for.

use std::fs;

use kpipe_formats::diagnostic::Failure;
use kpipe_formats::fp8::Fp8;
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::plan::{Extensions, Value, Wanted};
use kpipe_formats::view::{Addressing, View};
use tempfile::TempDir;

const LAUNCH: &str = "[[launch]]\nkernel = 'k'\nglobal = 1\n";

fn project(keys: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), "").unwrap();
    let text = format!("[[source]]\npath = 'k.cl'\n{keys}");
    fs::write(folder.path().join("pipeline.toml"), text).unwrap();
    folder
}

fn read(folder: &TempDir) -> Result<(Pipeline, Extensions), Failure> {
    Pipeline::read_extended(&folder.path().join("pipeline.toml"))
}

#[test]
fn a_launchs_options_are_read_and_never_dropped() {
    let folder = project(&format!(
        "{LAUNCH}{LAUNCH}stack = 65536\ncooperative = true\ncluster = [2, 4]"
    ));
    let (_, extensions) = read(&folder).unwrap();
    let options = extensions.launch(1);
    assert_eq!(extensions.launch(0), Default::default());
    assert_eq!(
        (options.stack, options.cooperative, options.cluster),
        (Some(65536), true, Some([2, 4, 1]))
    );
    assert!(Pipeline::read(&folder.path().join("pipeline.toml")).is_err());
}

#[test]
fn views_keep_their_buffer_as_the_argument() {
    let folder = project(&format!(
        "[buffer.x]\ntype = 'f32'\nlen = 64\n{LAUNCH}args = [1,
            {{ tensor_map = 'x', shape = [16, 4], box = [8, 2] }},
            {{ texture = 'x', size = [4, 4], channels = 4, addressing = ['wrap', 'border'], filter = 'linear' }}]"
    ));
    let (pipeline, extensions) = read(&folder).unwrap();
    assert_eq!(pipeline.plan.launches[0].args[1].value, Value::Buffer(0));
    let views = [0, 1, 2].map(|argument| extensions.view(0, argument));
    let [
        None,
        Some(View::TensorMap(map)),
        Some(View::Texture(texture, sampling)),
    ] = views
    else {
        panic!("{views:?}");
    };
    assert_eq!(map.strides, [16 * 4]);
    assert_eq!(texture.texel_bytes(), 16);
    assert_eq!(
        sampling.addressing[..2],
        [Addressing::Wrap, Addressing::Border]
    );
    assert!(sampling.interpolates);
}

#[test]
fn fp8_buffers_hold_the_standards_bits() {
    let folder = project(&format!(
        "[buffer]\na = {{ type = 'f8e4m3', data = [1, -448, nan] }}\nb = {{ type = 'f8e5m2', len = 3, ramp = {{}} }}
        {LAUNCH}expect.b = [0.5, inf, -1]"
    ));
    let (pipeline, extensions) = read(&folder).unwrap();
    let contents = |index: usize| pipeline.plan.buffers[index].bytes.to_vec().unwrap();
    assert_eq!(
        [contents(0), contents(1)],
        [[0x38, 0xfe, 0x7f], [0, 0x3c, 0x40]]
    );
    assert_eq!(
        extensions.narrow_floats,
        [(0, Fp8::E4m3), (1, Fp8::E5m2)].into()
    );
    let wanted = &pipeline.plan.launches[0].expectations[0].wanted;
    assert_eq!(*wanted, Wanted::Bytes(vec![0x38, 0x7c, 0xbc].into()));
}

#[derive(Debug, PartialEq)]
enum Reading {
    Raw,
    Warned,
    Refused,
}

#[test]
fn a_file_with_a_format_is_not_taken_for_raw_bytes_unsaid() {
    use Reading::*;
    const ZIP: &[u8] = b"PK\x03\x04\x14\0\0\0\0\0\0\0";
    let cases: &[(&str, &[u8], &str, Reading)] = &[
        ("a.npz", ZIP, "f32", Refused),
        ("a.NPZ", ZIP, "u8", Refused),
        ("a.dat", ZIP, "f32", Refused),
        ("a.bin", ZIP, "f32", Warned),
        ("a.csv", b"1,2,3,4\n", "u8", Refused),
        ("a.csv", b"\xff\xfe1\0,\x002\0", "f32", Refused),
        ("a.tsv", b"x\ty\n1\t2\n", "f32", Refused),
        ("a.txt", b"1.5e+00\n2.5e+00\n", "f64", Refused),
        ("a", b"x y\n1 2\n", "i32", Refused),
        ("a.json", b"[1,2,3]\n", "i32", Refused),
        ("a.npy.gz", b"\x1f\x8b\x08\0", "i32", Refused),
        ("a.jpg", b"\xff\xd8\xff\xe0", "u8", Warned),
        ("a.txt", b"a b c d\n", "u32", Warned),
        ("a.txt", b"Text to count the words of.\n", "u8", Raw),
        ("a.bin", b"1,2,3,4\n", "u8", Raw),
        ("a.bin", b"PK\x03\x04\x01\0\0\0", "i32", Raw),
        ("a.dat", b"12341234", "f32", Raw),
        ("a.dat", b"1\0\0\x002\0\0\0", "i32", Raw),
        ("a.f32", b"AAAAAAAA", "f32", Raw),
    ];
    for (name, bytes, element, wanted) in cases {
        let folder = project(&format!("[buffer.x]\ntype = '{element}'\nfile = '{name}'"));
        fs::write(folder.path().join(name), bytes).unwrap();
        let found = match read(&folder) {
            Err(failure) => {
                assert_eq!(failure.diagnostics[0].code, "bad-data-file");
                Refused
            }
            Ok((pipeline, extensions)) => {
                assert_eq!(pipeline.plan.buffers[0].bytes.to_vec().unwrap(), *bytes);
                if extensions.warnings.is_empty() {
                    Raw
                } else {
                    Warned
                }
            }
        };
        assert_eq!(found, *wanted, "{name} as {element}");
    }
}

#[test]
fn the_errors_shown_of_thousands_have_their_suggestions() {
    let pair = |index| {
        format!("[buffer.buf{index}]\ntype = 'u8'\nlen = 1\n{LAUNCH}args = ['bfu{index}']\n")
    };
    let failure = read(&project(&(0..5000).map(pair).collect::<String>())).unwrap_err();
    assert_eq!(failure.diagnostics.len(), 20);
    for (index, error) in failure.diagnostics.iter().enumerate() {
        assert_eq!(error.help, Some(format!("did you mean `buf{index}`?")));
    }
}
