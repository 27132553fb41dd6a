//! `convert_*` between all types, in every rounding, against exact arithmetic.

use fastrand::Rng;

use crate::format::{DOUBLE, FLOAT, Format, HALF};
use crate::{Kernel, run};

const FORMATS: [Format; 3] = [HALF, FLOAT, DOUBLE];
const INTEGERS: [(&str, i128, i128); 8] = [
    ("char", i8::MIN as i128, i8::MAX as i128),
    ("uchar", 0, u8::MAX as i128),
    ("short", i16::MIN as i128, i16::MAX as i128),
    ("ushort", 0, u16::MAX as i128),
    ("int", i32::MIN as i128, i32::MAX as i128),
    ("uint", 0, u32::MAX as i128),
    ("long", i64::MIN as i128, i64::MAX as i128),
    ("ulong", 0, u64::MAX as i128),
];

type ToWhole = fn(f64) -> f64;

/// Each suffix, with the direction that it means. `default` is that of no suffix.
fn roundings(default: ToWhole) -> [(&'static str, ToWhole); 5] {
    [
        ("", default),
        ("_rte", f64::round_ties_even),
        ("_rtz", f64::trunc),
        ("_rtn", f64::floor),
        ("_rtp", f64::ceil),
    ]
}

#[derive(Clone, Copy, Debug)]
enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    fn bits(self) -> u64 {
        match self {
            Self::Integer(x) => x as u64,
            Self::Real(x) => x.to_bits(),
        }
    }

    fn whole(self, to_whole: ToWhole) -> i128 {
        match self {
            Self::Integer(x) => x,
            Self::Real(x) => to_whole(x) as i128,
        }
    }

    fn rounded(self, format: Format, to_whole: ToWhole) -> f64 {
        match self {
            Self::Real(x) => format.round(x, to_whole),
            Self::Integer(x) => {
                // An even multiple of the step is set aside, so that the rest fits an `f64`.
                let bits = 128 - x.abs().leading_zeros() as i32;
                let step = 1_i128 << (bits - format.precision).max(0);
                let rest = x % (2 * step);
                let rounded = x - rest + to_whole(rest as f64 / step as f64) as i128 * step;
                format.round(rounded as f64, to_whole)
            }
        }
    }
}

/// `in_memory` is the 64-bit type in which the kernel gets the values.
fn check(source: &str, in_memory: &'static str, values: &[Number]) {
    // An expression of type `ulong2`, and its bits for each value where the specification gives them.
    let mut rows: Vec<(String, Vec<Option<u64>>)> = Vec::new();
    for (name, lowest, highest) in INTEGERS {
        for (suffix, to_whole) in roundings(f64::trunc) {
            let wholes = || values.iter().map(|value| value.whole(to_whole));
            let saturated = wholes().map(|x| Some(x.clamp(lowest, highest) as u64));
            rows.push((
                format!("convert_ulong2(convert_{name}2_sat{suffix}(x))"),
                saturated.collect(),
            ));
            let plain = wholes().zip(values).map(|(x, value)| match value {
                Number::Integer(_) => {
                    Some(((x - lowest).rem_euclid(highest - lowest + 1) + lowest) as u64)
                }
                Number::Real(real) => {
                    (!real.is_nan() && (lowest..=highest).contains(&x)).then_some(x as u64)
                }
            });
            rows.push((
                format!("convert_ulong2(convert_{name}2{suffix}(x))"),
                plain.collect(),
            ));
        }
    }
    for format in FORMATS {
        for (suffix, to_whole) in roundings(f64::round_ties_even) {
            let rounded = values.iter().map(|value| value.rounded(format, to_whole));
            let bits = rounded
                .map(|x| (!x.is_nan()).then_some(x.to_bits()))
                .collect();
            rows.push((
                format!(
                    "as_ulong2(convert_double2(convert_{}2{suffix}(x)))",
                    format.name
                ),
                bits,
            ));
        }
    }

    let count = values.len();
    let stores = rows
        .iter()
        .enumerate()
        .map(|(row, (value, _))| format!("vstore2({value}, i, out + {});", row * count));
    let kernel = Kernel {
        parameter_types: ["ulong", in_memory],
        body: format!(
            "{source}2 x = ({source}2)(in[2 * i], in[2 * i + 1]); {}",
            stores.collect::<String>()
        ),
        work_items: count / 2,
        outputs: rows.len() * count,
    };
    let output = run(
        &[kernel],
        &values.iter().map(|value| value.bits()).collect::<Vec<_>>(),
    )
    .remove(0);
    for ((expression, wanted), got) in rows.iter().zip(output.chunks(count)) {
        for ((value, wanted), &got) in values.iter().zip(wanted).zip(got) {
            assert_eq!(
                got,
                wanted.unwrap_or(got),
                "{expression} of the {source} {value:?}"
            );
        }
    }
}

/// The powers of two, which are the limits of the types, with their neighbours and the ties of each format.
fn edges() -> impl Iterator<Item = i128> {
    let near = |power: i128| {
        let ties = FORMATS
            .into_iter()
            .flat_map(move |format| [1, 3].map(|odd| odd * (power >> format.precision)));
        ties.chain([0])
            .flat_map(move |tie| [-1, 0, 1].map(|off| power + tie + off))
    };
    (0..=64)
        .flat_map(move |bit| near(1 << bit))
        .chain([65504, 65519, 65520])
        .flat_map(|x| [x, -x])
}

#[test]
fn integers_convert_exactly() {
    let mut rng = Rng::with_seed(1);
    for (name, lowest, highest) in INTEGERS {
        let random: Vec<_> = (0..500)
            .map(|_| rng.i128(lowest..=highest) >> rng.u8(..16))
            .collect();
        let values = edges().map(|x| x.clamp(lowest, highest)).chain(random);
        check(
            name,
            "long",
            &values.map(Number::Integer).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn floats_convert_exactly() {
    let mut rng = Rng::with_seed(1);
    for format in FORMATS {
        let random: Vec<_> = (0..2000).map(|_| format.random(&mut rng)).collect();
        let edges =
            edges().flat_map(|x| [1.0, 0.5, 0.5_f64.powi(40)].map(|scale| x as f64 * scale));
        let values = edges
            .map(|x| format.nearest(x))
            .chain(format.special_values())
            .chain(random);
        check(
            format.name,
            "double",
            &values.map(Number::Real).collect::<Vec<_>>(),
        );
    }
}
