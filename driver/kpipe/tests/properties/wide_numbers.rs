//! `fp128` and 128-bit conversions agree with `rustc_apfloat` and with Rust's own casts.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::project::Project;

const COUNT: usize = 2048;
const NAN: u128 = 0x7fff8 << 108;

/// Bits with long runs of zeros and ones, so that ties and cancellation are common.
fn digits() -> impl Strategy<Value = u128> {
    (any::<u128>(), 0..128, 0..128, any::<bool>()).prop_map(|(bits, low, high, flip)| {
        (bits << low >> high) ^ if flip { u128::MAX } else { 0 }
    })
}

/// Exponents at the ends of the ranges of `fp128`, `double` and `float`, and near 1.
fn quad() -> impl Strategy<Value = u128> {
    let exponent = (
        select(&[0, 0, 16383, 16383, 16383, 16500, 15330, 17406, 16245, 32767]),
        -2..60_i32,
    );
    (any::<bool>(), exponent, digits()).prop_map(|(negative, (base, step), digits)| {
        u128::from(negative) << 127 | ((base + step).clamp(0, 32767) as u128) << 112 | digits >> 16
    })
}

/// `body` makes the `i128` `%r` from `%a` and `%b`, which it also has as the `fp128`s `%x` and `%y`.
fn check(inputs: impl Strategy<Value = u128>, body: &str, reference: impl Fn(u128, u128) -> u128) {
    let mut runner = TestRunner::deterministic();
    let [a, b] = [(); 2].map(|()| {
        (0..COUNT)
            .map(|_| inputs.new_tree(&mut runner).unwrap().current())
            .collect::<Vec<_>>()
    });
    let wanted = a.iter().zip(&b).map(|(&a, &b)| reference(a, b)).collect();
    let project = Project::empty();
    for (name, numbers) in [("a.bin", &a), ("b.bin", &b), ("wanted.bin", &wanted)] {
        std::fs::write(
            project.path(name),
            numbers
                .iter()
                .flat_map(|number| number.to_le_bytes())
                .collect::<Vec<_>>(),
        )
        .unwrap();
    }
    project.write(
        "k.ll",
        &format!(
            "define ptx_kernel void @k(ptr %as, ptr %bs) {{
        %i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
        %pa = getelementptr i128, ptr %as, i32 %i
        %pb = getelementptr i128, ptr %bs, i32 %i
        %a = load i128, ptr %pa
        %b = load i128, ptr %pb
        %x = load fp128, ptr %pa
        %y = load fp128, ptr %pb
        {body}
        store i128 %r, ptr %pa
        ret void
    }}"
        ),
    );
    project.write("pipeline.toml", &format!(r#"
        source = [{{ path = "k.ll" }}]
        buffer = {{ a = {{ type = "u64", file = "a.bin" }}, b = {{ type = "u64", file = "b.bin" }} }}
        launch = [{{ kernel = "k", grid = {COUNT}, block = 1, args = ["a", "b"], expect.a = {{ file = "wanted.bin" }} }}]"#));
    project.report("run", 0);
}

fn narrowed<T: Float>(a: u128) -> u128
where
    Quad: FloatConvert<T>,
{
    let value: T = Quad::from_bits(a).convert(&mut false).value;
    if value.is_nan() { 0 } else { value.to_bits() }
}

#[test]
fn quad_arithmetic() {
    type Operation = fn(Quad, Quad) -> Quad;
    let operations: [(&str, Operation); 4] = [
        ("fadd", |x, y| (x + y).value),
        ("fsub", |x, y| (x - y).value),
        ("fmul", |x, y| (x * y).value),
        ("fdiv", |x, y| (x / y).value),
    ];
    for (name, operation) in operations {
        check(
            quad(),
            &format!("%z = {name} fp128 %x, %y\n%r = bitcast fp128 %z to i128"),
            |a, b| {
                let result = operation(Quad::from_bits(a), Quad::from_bits(b));
                if result.is_nan() {
                    NAN
                } else {
                    result.to_bits()
                }
            },
        );
    }
}

#[test]
fn quad_comparisons_and_conversions() {
    check(
        quad(),
        "%c = fcmp olt fp128 %x, %y\n%r = zext i1 %c to i128",
        |a, b| (Quad::from_bits(a) < Quad::from_bits(b)).into(),
    );
    let narrow = |ty: &str, bits: u32| {
        format!(
            "%n = fptrunc fp128 %x to {ty}\n%nan = fcmp uno {ty} %n, %n\n%bits = bitcast {ty} %n to i{bits}\n%wide = zext i{bits} %bits to i128\n%r = select i1 %nan, i128 0, i128 %wide"
        )
    };
    check(quad(), &narrow("double", 64), |a, _| narrowed::<Double>(a));
    check(quad(), &narrow("float", 32), |a, _| narrowed::<Single>(a));
    check(
        digits(),
        "%z = sitofp i128 %a to fp128\n%r = bitcast fp128 %z to i128",
        |a, _| Quad::from_i128(a as i128).value.to_bits(),
    );
}

#[test]
fn conversions_of_128_bit_integers() {
    let bits = |ty: &str, width: u32| {
        format!("to {ty}\n%bits = bitcast {ty} %z to i{width}\n%r = zext i{width} %bits to i128")
    };
    check(
        digits(),
        &format!("%z = sitofp i128 %a {}", bits("double", 64)),
        |a, _| (a as i128 as f64).to_bits().into(),
    );
    check(
        digits(),
        &format!("%z = uitofp i128 %a {}", bits("float", 32)),
        |a, _| (a as f32).to_bits().into(),
    );
    let doubles = || {
        (-1.0..1.0, -4..140).prop_map(|(fraction, power): (f64, i32)| {
            u128::from((fraction * 2_f64.powi(power)).to_bits())
        })
    };
    let saturate = |sign: char| {
        format!(
            "%d = load double, ptr %pa\n%r = call i128 @llvm.fpto{sign}i.sat.i128.f64(double %d)"
        )
    };
    check(doubles(), &saturate('s'), |a, _| {
        f64::from_bits(a as u64) as i128 as u128
    });
    check(doubles(), &saturate('u'), |a, _| {
        f64::from_bits(a as u64) as u128
    });
}
