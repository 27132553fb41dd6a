use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::plan::{Argument, Buffer, ElementType, Shape, Value};
use kpipe_formats::signature::{Field, FloatFormat, Kind, Layout, Param, Signature};
use kpipe_formats::unit::{Code, Resources};

use super::*;
use crate::device::Geometry;

const ADDRESS: u64 = 0x1122_3344_5566_7788;

fn unit(source: &str, name: &str, parameter_list: &str) -> Unit {
    let signature = Signature {
        name: name.to_owned(),
        overload: (!parameter_list.is_empty()).then(|| format!("{name}{parameter_list}")),
        spellings: Vec::new(),
        entry: format!("{source}:{name}{parameter_list}").replace(' ', ""),
        params: Vec::new(),
        required_block: None,
        max_threads: None,
        location: Location::default(),
    };
    Unit {
        source: source.to_owned(),
        arch: Arch::Sm80,
        kernels: vec![Kernel {
            signature,
            resources: None,
        }],
        variables: Vec::new(),
        initializer: None,
        code: Code::default(),
        cached: false,
    }
}

fn plan(kernel: &str, change: impl FnOnce(&mut Launch)) -> Plan {
    let mut launch = Launch {
        settings: Vec::new(),
        name: kernel.to_owned(),
        kernel: kernel.to_owned(),
        source: None,
        shape: Shape::Grid {
            grid: vec![1],
            block: vec![1],
        },
        shared: 0,
        args: Vec::new(),
        expectations: Vec::new(),
        saves: Vec::new(),
        location: Location::new("pipeline.toml", 7, 1),
    };
    change(&mut launch);
    let buffer = Buffer {
        name: "x".to_owned(),
        element: ElementType::U8,
        bytes: vec![0].into(),
        image: None,
        variable: None,
    };
    Plan {
        buffers: vec![buffer],
        launches: vec![launch],
    }
}

/// Looks at the launch's first variant, or gives its error with the help after a bar.
fn bound<T>(
    plan: &Plan,
    built: &Built,
    look: impl FnOnce(Option<&CheckedCall>) -> T,
) -> Result<T, String> {
    bind(plan, built)
        .map(|bound| {
            look(
                bound.launches[0]
                    .variants
                    .first()
                    .map(|variant| &variant.call),
            )
        })
        .map_err(|failure| {
            let error = &failure.diagnostics[0];
            assert_eq!(failure.blame, Blame::Usage);
            assert!(error.location.line.is_some(), "{error} has no place");
            format!("{error} | {}", error.help.as_deref().unwrap_or_default())
        })
}

fn only(units: &[Unit]) -> Built<'_> {
    Built {
        units,
        failed: &[],
        left_out: &[],
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, words: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(words), "`{words}` is not in: {message}");
}

mod lookup {
    use super::*;

    fn find(built: &Built, kernel: &str, source: Option<&str>) -> Result<String, String> {
        let plan = plan(kernel, |launch| launch.source = source.map(str::to_owned));
        bound(&plan, built, |variant| {
            variant
                .map_or("skipped", |found| &found.kernel.signature.entry)
                .to_owned()
        })
    }

    fn failed(name: Option<&str>, source: &str, arch: Arch) -> FailedKernel {
        FailedKernel {
            name: name.map(str::to_owned),
            source: source.to_owned(),
            arch,
        }
    }

    #[test]
    fn a_kernel_answers_to_every_spelling_that_is_its_alone() {
        let units = [
            unit("a", "ns::sum<ns::T, 256>", "(float *)"),
            unit("a", "other", ""),
        ];
        for spelling in [
            "ns::sum<ns::T,256>",
            "::ns :: sum< ns::T , 256 >",
            "sum<ns::T, 256>",
            "ns::sum",
            "sum(float*)",
        ] {
            assert_eq!(
                find(&only(&units), spelling, None).unwrap(),
                "a:ns::sum<ns::T,256>(float*)"
            );
        }
        assert_eq!(find(&only(&units), "a:other", None).unwrap(), "a:other");
        assert_refused(
            find(&only(&units), "sum<ns::T, 128>", None),
            "no source defines",
        );
        assert_refused(find(&only(&units), "sum(int*)", None), "no source defines");
    }

    #[test]
    fn a_whole_name_wins_over_a_shortened_one() {
        let units = [unit("a", "ns::k", ""), unit("a", "k", "")];
        assert_eq!(find(&only(&units), "k", None).unwrap(), "a:k");
    }

    #[test]
    fn an_ambiguous_name_lists_the_candidates() {
        let units = [unit("a", "k", "(int)"), unit("a", "k", "(float)")];
        assert_refused(
            find(&only(&units), "k", None),
            "`k(int)` in a or `k(float)` in a",
        );
        assert_eq!(
            find(&only(&units), "k( float )", None).unwrap(),
            "a:k(float)"
        );
    }

    #[test]
    fn source_chooses_between_files() {
        let units = [
            unit("a.cl", "k", ""),
            unit("old/a.cl", "k", ""),
            unit("new/b.cl", "k", ""),
        ];
        assert_refused(find(&only(&units), "k", None), "source = ");
        assert_eq!(find(&only(&units), "k", Some("./a.cl")).unwrap(), "a.cl:k");
        assert_eq!(
            find(&only(&units), "k", Some("b.cl")).unwrap(),
            "new/b.cl:k"
        );
        assert_refused(
            find(&only(&units), "k", Some("new/c.cl")),
            "did you mean `new/b.cl`?",
        );
    }

    #[test]
    fn an_unknown_name_suggests_the_nearest() {
        let units = [unit("a", "saxpy", ""), unit("a", "ns::reduce<8>", "")];
        assert_refused(find(&only(&units), "sapxy", None), "did you mean `saxpy`?");
        assert_refused(
            find(&only(&units), "transpose", None),
            "the kernels are `saxpy`, `ns::reduce<8>`",
        );
        assert_refused(
            find(&only(&units), "redcue", None),
            "did you mean `ns::reduce<8>`?",
        );
    }

    #[test]
    fn only_the_launches_of_what_was_not_built_are_skipped() {
        let units = [
            unit("a", "good", ""),
            unit("a", "partly", ""),
            unit("a", "f", "(int)"),
        ];
        let failures = [
            failed(Some("bad"), "a", Arch::Sm80),
            failed(Some("partly"), "a", Arch::Sm75),
            failed(Some("f"), "a", Arch::Sm80),
        ];
        let built = Built {
            units: &units,
            failed: &failures,
            left_out: &["ns::excluded".to_owned()],
        };
        for kernel in ["bad", "bad(int)", "partly", "excluded", "f(float)"] {
            assert_eq!(find(&built, kernel, None).unwrap(), "skipped", "{kernel}");
        }
        assert_eq!(find(&built, "good", None).unwrap(), "a:good");
        assert_eq!(find(&built, "f(int)", None).unwrap(), "a:f(int)");
        assert_refused(find(&built, "missing", None), "no source defines");
    }

    #[test]
    fn any_name_may_belong_to_a_source_that_failed_whole() {
        let units = [unit("a", "good", "")];
        let built = Built {
            units: &units,
            failed: &[failed(None, "b", Arch::Sm80)],
            left_out: &[],
        };
        assert_eq!(find(&built, "anything", None).unwrap(), "skipped");
        assert_eq!(find(&built, "good", None).unwrap(), "a:good");
        assert_refused(find(&built, "anything", Some("a")), "no kernel `anything`");
    }
}

mod arguments {
    use super::*;

    fn int(bits: u32) -> Layout {
        Layout {
            size: bits.div_ceil(8),
            kind: Kind::Int { bits },
        }
    }

    fn float(size: u32, format: FloatFormat) -> Layout {
        Layout {
            size,
            kind: Kind::Float { format },
        }
    }

    fn ints(values: &[i128]) -> Value {
        Value::List(values.iter().copied().map(Value::Int).collect())
    }

    fn pack_all(
        layouts: &[Layout],
        values: &[Value],
        shared: u32,
    ) -> Result<(Vec<Vec<u8>>, u32), String> {
        let mut units = [unit("a", "k", "")];
        units[0].kernels[0].signature.params = (layouts.iter().cloned())
            .map(|layout| Param {
                name: "p".to_owned(),
                spelling: "T".to_owned(),
                layout,
            })
            .collect();
        let plan = plan("k", |launch| {
            let location = Location::new("pipeline.toml", 9, 9);
            launch.args = values
                .iter()
                .cloned()
                .map(|value| Argument {
                    value,
                    location: location.clone(),
                })
                .collect();
            launch.shared = shared;
        });
        bound(&plan, &only(&units), |variant| {
            let variant = variant.unwrap();
            let params = variant
                .params
                .iter()
                .map(|param| param.filled(&[ADDRESS.to_le_bytes().to_vec()]))
                .collect();
            (params, variant.shape.geometry.dynamic_shared)
        })
    }

    fn pack(layout: Layout, value: Value) -> Result<Vec<u8>, String> {
        pack_all(&[layout], &[value], 0).map(|(params, _)| params.concat())
    }

    #[test]
    fn an_integer_must_fit_as_signed_or_as_unsigned() {
        assert_eq!(pack(int(8), Value::Int(-128)).unwrap(), [0x80]);
        assert_eq!(pack(int(8), Value::Int(255)).unwrap(), [0xff]);
        assert_eq!(pack(int(4), Value::Int(-1)).unwrap(), [0x0f]);
        assert_eq!(
            pack(int(64), Value::Int(u64::MAX.into())).unwrap(),
            [0xff; 8]
        );
        assert_eq!(pack(int(128), Value::Int(-1)).unwrap(), [0xff; 16]);
        assert_refused(pack(int(8), Value::Int(-129)), "but got -129");
        assert_refused(pack(int(32), Value::Float(2.0)), "but got 2.0");
        assert_refused(
            pack(int(8), Value::Int(256)),
            "argument 1 of kernel `k`, `T p`, takes an integer from -128 to 255, but got 256",
        );
    }

    #[test]
    fn a_number_is_rounded_to_its_float_but_never_to_infinity() {
        assert_eq!(
            pack(float(4, FloatFormat::F32), Value::Int(2)).unwrap(),
            [0, 0, 0, 0x40]
        );
        assert_eq!(
            pack(float(2, FloatFormat::F16), Value::Float(-1.5)).unwrap(),
            [0, 0xbe]
        );
        assert_eq!(
            pack(float(2, FloatFormat::Bf16), Value::Float(f64::INFINITY)).unwrap(),
            [0x80, 0x7f]
        );
        assert_refused(
            pack(float(2, FloatFormat::F16), Value::Int(70000)),
            "range of f16, but got 70000",
        );
    }

    #[test]
    fn a_pointer_takes_a_buffer_or_null() {
        let pointer = || Layout {
            size: 8,
            kind: Kind::Pointer,
        };
        assert_eq!(
            pack(pointer(), Value::Buffer(0)).unwrap(),
            ADDRESS.to_le_bytes()
        );
        assert_eq!(pack(pointer(), Value::Null).unwrap(), [0; 8]);
        assert_refused(pack(pointer(), Value::Int(0)), "a buffer's name");
        assert_refused(pack(pointer(), Value::Local { bytes: 4 }), "{ local = 4 }");
        assert_refused(pack(int(64), Value::Buffer(0)), "the buffer \"x\"");
    }

    #[test]
    fn a_struct_is_laid_out_with_its_padding_and_bit_fields() {
        let field = |name: &str, bit_offset, layout| Field {
            name: name.to_owned(),
            bit_offset,
            layout,
        };
        let layout = || {
            let fields = vec![
                field("low", 0, int(3)),
                field("high", 3, int(7)),
                field(
                    "rgb",
                    32,
                    Layout {
                        size: 4,
                        kind: Kind::Array {
                            element: Box::new(int(8)),
                            len: 3,
                        },
                    },
                ),
                field(
                    "data",
                    64,
                    Layout {
                        size: 8,
                        kind: Kind::Pointer,
                    },
                ),
            ];
            Layout {
                size: 16,
                kind: Kind::Struct { fields },
            }
        };
        let value = |rgb| {
            Value::List(vec![
                Value::Int(5),
                Value::Int(-1),
                ints(rgb),
                Value::Buffer(0),
            ])
        };
        let wanted = [[0xfd, 0x03, 0, 0, 1, 2, 3, 0], ADDRESS.to_le_bytes()].concat();
        assert_eq!(pack(layout(), value(&[1, 2, 3])).unwrap(), wanted);
        assert_refused(
            pack(layout(), value(&[1, 999, 3])),
            "at `p.rgb[1]`, but got 999",
        );
        assert_refused(
            pack(layout(), value(&[1, 2, 3, 4])),
            "a list of 3 elements at `p.rgb`",
        );
        assert_refused(
            pack(layout(), ints(&[1])),
            "4 fields (low, high, rgb, data), but got [1]",
        );
    }

    #[test]
    fn untyped_bytes_take_what_has_their_size() {
        let untyped = |size| Layout {
            size,
            kind: Kind::Untyped,
        };
        assert_eq!(
            pack(untyped(4), Value::Float(1.0)).unwrap(),
            [0, 0, 0x80, 0x3f]
        );
        assert_eq!(pack(untyped(2), Value::Int(-2)).unwrap(), [0xfe, 0xff]);
        assert_eq!(pack(untyped(3), ints(&[1, 2, 3])).unwrap(), [1, 2, 3]);
        assert_eq!(
            pack(untyped(8), Value::Buffer(0)).unwrap(),
            ADDRESS.to_le_bytes()
        );
        assert_refused(pack(untyped(4), Value::Buffer(0)), "4 bytes");
    }

    #[test]
    fn local_arguments_are_aligned_after_the_launchs_own_shared_memory() {
        let layouts = [1, 16, 4].map(|align| Layout {
            size: 4,
            kind: Kind::Local { align },
        });
        let (offsets, total) =
            pack_all(&layouts, &[3, 18, 4].map(|bytes| Value::Local { bytes }), 5).unwrap();
        assert_eq!(offsets, [5_u32, 16, 36].map(u32::to_le_bytes));
        assert_eq!(total, 40);
        assert_refused(
            pack_all(
                &layouts,
                &[u32::MAX; 3].map(|bytes| Value::Local { bytes }),
                0,
            ),
            "at most 166912",
        );
    }

    #[test]
    fn the_count_must_match() {
        assert_refused(
            pack_all(&[int(8)], &[], 0),
            "takes 1 argument (T p), but the launch gives 0",
        );
    }
}

mod shape {
    use super::*;

    fn grid(grid: &[u32], block: &[u32]) -> Shape {
        Shape::Grid {
            grid: grid.to_vec(),
            block: block.to_vec(),
        }
    }

    fn range(global: &[u64], local: Option<&[u32]>) -> Shape {
        Shape::Range {
            global: global.to_vec(),
            local: local.map(<[u32]>::to_vec),
            offset: None,
        }
    }

    fn resolve(
        shape: Shape,
        change: impl FnOnce(&mut Kernel),
    ) -> Result<([u32; 3], [u32; 3]), String> {
        let mut units = [unit("a", "k", "")];
        change(&mut units[0].kernels[0]);
        bound(
            &plan("k", |launch| launch.shape = shape),
            &only(&units),
            |variant| {
                let Geometry { grid, block, .. } = variant.unwrap().shape.geometry;
                (grid, block)
            },
        )
    }

    #[test]
    fn the_hardwares_limits_are_checked() {
        let plain = |shape| resolve(shape, |_| ());
        assert_eq!(
            plain(grid(&[2, 65535], &[1024])).unwrap(),
            ([2, 65535, 1], [1024, 1, 1])
        );
        assert_refused(plain(grid(&[1], &[1025])), "`block = 1025`");
        assert_refused(plain(grid(&[1], &[32, 33])), "1056 threads");
        assert_refused(plain(grid(&[1], &[1, 1, 65])), "64 threads in z");
        assert_refused(plain(grid(&[1, 65536], &[1])), "65535 blocks in y");
        assert_refused(plain(grid(&[0], &[1])), "at least 1");
        assert_refused(plain(range(&[4], Some(&[0]))), "at least 1");
        assert_refused(plain(range(&[1 << 50], None)), "2147483647 blocks in x");
        assert_refused(
            plain(range(&[10, 4], Some(&[4, 4]))),
            "does not divide `global = [10, 4]`",
        );
    }

    #[test]
    fn an_open_work_group_size_divides_the_range() {
        let chosen = |global: &[u64]| resolve(range(global, None), |_| ()).unwrap();
        assert_eq!(chosen(&[1000]), ([4, 1, 1], [250, 1, 1]));
        assert_eq!(chosen(&[1031]), ([1031, 1, 1], [1, 1, 1]));
        assert_eq!(chosen(&[64, 64]), ([1, 16, 1], [64, 4, 1]));
        assert_eq!(chosen(&[1, 1, 256]), ([1, 1, 4], [1, 1, 64]));
        assert_eq!(chosen(&[256, 100_000]), ([2, 50_000, 1], [128, 2, 1]));
    }

    #[test]
    fn the_kernels_own_bounds_are_kept() {
        let required = |kernel: &mut Kernel| kernel.signature.required_block = Some([8, 2, 1]);
        assert_eq!(
            resolve(range(&[16, 16], None), required).unwrap(),
            ([2, 8, 1], [8, 2, 1])
        );
        assert_refused(
            resolve(range(&[12, 2], None), required),
            "[8, 2, 1], which does not divide",
        );
        assert_refused(
            resolve(grid(&[1], &[16]), required),
            "requires a work-group size of [8, 2, 1]",
        );
        let bounded = |kernel: &mut Kernel| kernel.signature.max_threads = Some(100);
        assert_eq!(
            resolve(range(&[1024], None), bounded).unwrap().1,
            [64, 1, 1]
        );
        assert_refused(resolve(grid(&[1], &[101]), bounded), "at most 100");
    }

    #[test]
    fn shared_memory_is_limited_by_the_architecture() {
        let with = |arch, shared| {
            let mut units = [Unit {
                arch,
                ..unit("a", "k", "")
            }];
            units[0].kernels[0].resources = Some(Resources {
                shared_bytes: 1024,
                ..Resources::default()
            });
            bound(
                &plan("k", |launch| launch.shared = shared),
                &only(&units),
                |_| (),
            )
        };
        assert!(with(Arch::Sm75, 63 * 1024).is_ok());
        assert_refused(
            with(Arch::Sm75, 63 * 1024 + 1),
            "on sm_75 has at most 65536",
        );
        assert!(with(Arch::Sm90, 226 * 1024).is_ok());
    }

    #[test]
    fn a_block_with_too_many_registers_gets_a_warning() {
        let warns = |registers| {
            let mut units = [unit("a", "k", "")];
            units[0].kernels[0].resources = Some(Resources {
                registers,
                ..Resources::default()
            });
            let plan = plan("k", |launch| launch.shape = grid(&[1], &[1024]));
            bound(&plan, &only(&units), |variant| {
                variant.unwrap().shape.warning.is_some()
            })
            .unwrap()
        };
        assert!(!warns(64));
        assert!(warns(65));
    }
}
