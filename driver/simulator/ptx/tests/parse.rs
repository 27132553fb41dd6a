use kpipe_ptx::{Constant, Label, Operand, Space, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLE: &str = r#".version 8.5
.target sm_90, debug
.address_size 64
.func (.param .b32 r) twice(.param .b32 x);
.global .align 4 .u32 grid[][2] = {{1}, {3, 4}};
.global .u8 packed[2] = {0xFF00(generic(grid)+4), 0xFF00(0x1234)};
.visible .entry k(.param .u64 .ptr .global .align 16 out, .param .align 8 .b8 s[24]) .reqntid 8, 4
{
    .reg .b32 %r<4>;
    .loc 1 10 3
    .loc 2 7 1, function_name $L__info_string0+2, inlined_at 1 10 3
    { .reg .pred p; again: @!p ld.shared::cta.v2.u32 {%r0, _}, [%r1+-8]; }
    shfl.sync.up.b32 %r0|p, %tid.x, 1, 0, -1;
}
.func (.param .b32 r) twice(.param .b32 x) { ret; }
.file 1 "caf\303\251.cu"
.file 2 "header.h", 1700000000, 12
.section .debug_str { $L__info_string0: .b8 95,0 }
"#;

#[test]
fn declarations_have_sizes_and_initializers() {
    let module = parse(SAMPLE).unwrap();
    assert_eq!((module.version, module.address_size), ((8, 5), 64));
    assert_eq!(module.functions.len(), 2);
    assert!(module.functions[0].body.is_some());
    let [grid, packed] = module.variables.as_slice() else {
        panic!("two variables")
    };
    assert_eq!(grid.size, 16);
    assert_eq!(
        grid.initializer,
        [
            (0, Constant::Int(1)),
            (2, Constant::Int(3)),
            (3, Constant::Int(4))
        ]
    );
    let address = Constant::Address {
        symbol: "grid".into(),
        offset: 4,
        generic: true,
        mask: Some(0xFF00),
    };
    assert_eq!(packed.initializer, [(0, address), (1, Constant::Int(0x12))]);
    let kernel = module.entries().next().unwrap();
    assert_eq!(kernel.reqntid, Some([8, 4, 1]));
    assert_eq!(
        kernel.params[0].pointer.map(|p| (p.space, p.align)),
        Some((Some(Space::Global), 16))
    );
    assert_eq!(
        kernel
            .params
            .iter()
            .map(|p| (p.size, p.align))
            .collect::<Vec<_>>(),
        [(8, 8), (24, 8)]
    );
}

#[test]
fn instructions_keep_scope_and_source() {
    let module = parse(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))).unwrap();
    let kernel = module.entries().next().unwrap();
    let load = &kernel.instructions()[0];
    assert_eq!(
        (load.mnemonic().as_str(), load.line, load.scope),
        ("ld.shared::cta.v2.u32", 12, 1)
    );
    assert_eq!(
        load.operands[1],
        Operand::Address {
            base: Some("%r1".into()),
            offset: -8
        }
    );
    assert_eq!(
        kernel.body.as_ref().unwrap().scopes[1].labels["again"],
        Label::Code(0)
    );
    let stack: Vec<_> = module
        .source_stack(load)
        .map(|at| (at.file, at.line))
        .collect();
    assert_eq!(stack, [("header.h", 7), ("café.cu", 10)]);
    assert_eq!(module.source_line(load).unwrap().line, 10);
}

#[test]
fn constant_expressions_follow_the_isa() {
    for (text, value) in [
        ("1 + 2 * 3 << 1", 14),
        ("-8 >> 1", -4),
        ("(.u64)-8 >> 62", 3),
        ("-1 < 0U", 0),
        ("010 + 0b11 + WARP_SZ", 43),
        ("1.5 > 1e-3 ? 7 / -2 : 9", -3),
    ] {
        let module = parse(&format!(".version 8.0 .global .s64 x = {text};")).unwrap();
        assert_eq!(
            module.variables[0].initializer,
            [(0, Constant::Int(value))],
            "{text}"
        );
    }
}

#[test]
fn errors_are_located() {
    let error = parse(".version 8.0\n.entry k() {\n  mov.b32 %r1 %r2;\n}").unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 3, column 15: expected `;`, found `%r2`"
    );
    for opener in ["{", "mov.b32 a, {", "mov.b32 a, ("] {
        let text = format!(
            ".version 8.0 .entry k() {{ {opener}{}",
            opener[opener.len() - 1..].repeat(100_000)
        );
        assert!(
            parse(&text).unwrap_err().message.contains("nested"),
            "{opener}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_parses_or_fails_within_it(at in 0..SAMPLE.len(), cut in 0..20usize, patch in "\\PC{0,4}") {
        let text = format!("{}{patch}{}", &SAMPLE[..at], SAMPLE.get(at + cut..).unwrap_or(""));
        if let Err(error) = parse(&text) {
            prop_assert!(error.line as usize <= text.lines().count() + 1);
        }
    }
}
