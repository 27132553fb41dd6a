//! Compares two buffers element by element.

use half::{bf16, f16};
use kpipe_formats::fp8::Fp8;
use kpipe_formats::image::Image;
use kpipe_formats::plan::{Buffer, ElementType, Tolerance};

/// How many differing elements a message shows.
const SHOWN: usize = 5;

#[derive(Debug, PartialEq)]
pub struct Differences {
    element: ElementType,
    /// What the bytes are, if they are floats.
    narrow: Option<Fp8>,
    /// Where there is one, elements are shown by coordinates and channel.
    image: Option<Image>,
    count: usize,
    total: usize,
    tolerance: Tolerance,
    /// The index and the two values.
    first: Vec<(usize, String, String)>,
}

impl Differences {
    /// Before any element is compared.
    pub(crate) fn new(element: ElementType, image: Option<Image>, tolerance: Tolerance) -> Self {
        Self {
            element,
            narrow: None,
            image,
            count: 0,
            total: 0,
            tolerance,
            first: Vec::new(),
        }
    }

    pub(crate) fn of(buffer: &Buffer, narrow: Option<Fp8>, tolerance: Tolerance) -> Self {
        Self {
            narrow,
            ..Self::new(buffer.element, buffer.image.clone(), tolerance)
        }
    }

    /// Compares the elements that follow those so far.
    pub(crate) fn compare(&mut self, got: &[u8], wanted: &[u8]) {
        let (element, size, start) = (self.element, self.element.size(), self.total);
        let shown_as = self.narrow.map_or(element, |_| ElementType::F32);
        self.total += got.len() / size;
        if got == wanted {
            return;
        }
        for ((got, wanted), index) in got
            .chunks_exact(size)
            .zip(wanted.chunks_exact(size))
            .zip(start..)
        {
            let (got, wanted) = (
                Number::decode(element, self.narrow, got),
                Number::decode(element, self.narrow, wanted),
            );
            if !got.matches(wanted, self.tolerance) {
                self.count += 1;
                if self.first.len() < SHOWN {
                    self.first
                        .push((index, got.show(shown_as), wanted.show(shown_as)));
                }
            }
        }
    }

    pub(crate) fn if_any(self) -> Option<Self> {
        (self.count > 0).then_some(self)
    }

    /// `2 of 4 elements differ: [0] got 1, wanted 2; ...`, with the given words for the two sides.
    pub fn describe(&self, got_label: &str, wanted_label: &str) -> String {
        let verb = if self.count == 1 { "differs" } else { "differ" };
        let by = match self.tolerance {
            Tolerance::Exact => String::new(),
            Tolerance::Ulp(ulp) => format!(" by more than {ulp} ulp"),
            Tolerance::Close { rtol, atol } => {
                format!(" by more than rtol {rtol:?} and atol {atol:?}")
            }
        };
        let place = |index| {
            self.image
                .as_ref()
                .map_or(format!("[{index}]"), |image| image.place_of(index))
        };
        let mut shown: Vec<_> = (self.first.iter())
            .map(|(index, got, wanted)| {
                format!(
                    "{} {got_label} {got}, {wanted_label} {wanted}",
                    place(*index)
                )
            })
            .collect();
        if self.count > shown.len() {
            shown.push(format!("and {} more", self.count - shown.len()));
        }
        format!(
            "{} of {} elements {verb}{by}: {}",
            self.count,
            self.total,
            shown.join("; ")
        )
    }
}

/// Compares two contents of `buffer`. `None` where all elements match.
pub fn compare_contents(
    buffer: &Buffer,
    got: &[u8],
    wanted: &[u8],
    tolerance: Tolerance,
) -> Option<Differences> {
    let mut differences = Differences::of(buffer, None, tolerance);
    differences.compare(got, wanted);
    differences.if_any()
}

#[derive(Clone, Copy)]
struct Number {
    value: f64,
    /// Its place among the type's values, counted from zero. For an integer, the integer.
    rank: i128,
}

impl Number {
    fn decode(element: ElementType, narrow: Option<Fp8>, bytes: &[u8]) -> Self {
        let bits = bytes
            .iter()
            .rev()
            .fold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
        let sign = 1_u64 << (bytes.len() * 8 - 1);
        let magnitude = i128::from(bits & !sign);
        let int = |rank: i128| Self {
            value: rank as f64,
            rank,
        };
        let float = |value| Self {
            value,
            rank: if bits & sign == 0 {
                magnitude
            } else {
                -magnitude
            },
        };
        if let Some(narrow) = narrow {
            return float(narrow.decode(bits as u8));
        }
        match element {
            ElementType::U8 | ElementType::U16 | ElementType::U32 | ElementType::U64 => {
                int(bits.into())
            }
            ElementType::I8 | ElementType::I16 | ElementType::I32 | ElementType::I64 => {
                int(magnitude - i128::from(bits & sign))
            }
            ElementType::F16 => float(f16::from_bits(bits as u16).into()),
            ElementType::Bf16 => float(bf16::from_bits(bits as u16).into()),
            ElementType::F32 => float(f32::from_bits(bits as u32).into()),
            ElementType::F64 => float(f64::from_bits(bits)),
        }
    }

    fn matches(self, wanted: Self, tolerance: Tolerance) -> bool {
        if !self.value.is_finite() || !wanted.value.is_finite() {
            return self.value == wanted.value || (self.value.is_nan() && wanted.value.is_nan());
        }
        let steps = self.rank.abs_diff(wanted.rank);
        match tolerance {
            Tolerance::Exact => steps == 0,
            Tolerance::Ulp(ulp) => steps <= ulp.into(),
            Tolerance::Close { rtol, atol } => {
                // An f64 can't tell large integers apart, but their ranks can.
                let are_integers =
                    self.value == self.rank as f64 && wanted.value == wanted.rank as f64;
                let gap = if are_integers {
                    steps as f64
                } else {
                    (self.value - wanted.value).abs()
                };
                gap <= atol + rtol * wanted.value.abs()
            }
        }
    }

    fn show(self, element: ElementType) -> String {
        match element {
            ElementType::F16 | ElementType::Bf16 | ElementType::F32 => {
                format!("{:?}", self.value as f32)
            }
            ElementType::F64 => format!("{:?}", self.value),
            _ => self.rank.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(
        element: ElementType,
        got: &[u8],
        wanted: &[u8],
        tolerance: Tolerance,
    ) -> Option<Differences> {
        let mut differences = Differences::new(element, None, tolerance);
        differences.compare(got, wanted);
        differences.if_any()
    }

    fn floats_match(got: f32, wanted: f32, tolerance: Tolerance) -> bool {
        compare(
            ElementType::F32,
            &got.to_le_bytes(),
            &wanted.to_le_bytes(),
            tolerance,
        )
        .is_none()
    }

    #[test]
    fn special_values_match_only_their_own_kind_under_every_tolerance() {
        for tolerance in [
            Tolerance::Exact,
            Tolerance::Ulp(u64::MAX),
            Tolerance::Close {
                rtol: 9.0,
                atol: 9.0,
            },
        ] {
            assert!(floats_match(f32::NAN, -f32::NAN, tolerance));
            assert!(floats_match(0.0, -0.0, tolerance));
            assert!(!floats_match(f32::NAN, 1.0, tolerance));
            assert!(!floats_match(1.0, f32::NAN, tolerance));
            assert!(!floats_match(f32::MAX, f32::INFINITY, tolerance));
            assert!(!floats_match(f32::NEG_INFINITY, f32::INFINITY, tolerance));
        }
    }

    #[test]
    fn ulps_are_counted_across_zero() {
        let least = f32::from_bits(1);
        assert!(floats_match(least, -least, Tolerance::Ulp(2)));
        assert!(!floats_match(least, -least, Tolerance::Ulp(1)));
        assert!(floats_match(1.0 + f32::EPSILON, 1.0, Tolerance::Ulp(1)));
        assert!(!floats_match(1.0 + f32::EPSILON, 1.0, Tolerance::Exact));
    }

    #[test]
    fn the_relative_tolerance_scales_with_the_wanted_value() {
        let half = Tolerance::Close {
            rtol: 0.5,
            atol: 0.0,
        };
        assert!(floats_match(1.0, 2.0, half));
        assert!(!floats_match(2.0, 1.0, half));
        assert!(floats_match(
            2.0,
            1.0,
            Tolerance::Close {
                rtol: 0.5,
                atol: 0.5
            }
        ));
    }

    #[test]
    fn large_integers_are_told_apart() {
        let (got, wanted) = (u64::MAX.to_le_bytes(), (u64::MAX - 2).to_le_bytes());
        let within = |atol| {
            compare(
                ElementType::U64,
                &got,
                &wanted,
                Tolerance::Close { rtol: 0.0, atol },
            )
            .is_none()
        };
        assert!(within(2.0));
        assert!(!within(1.0));
    }

    #[test]
    fn a_description_counts_all_differences_and_shows_the_first() {
        let differences = compare(
            ElementType::I8,
            &[0, 255, 128, 3, 4, 5, 6, 7],
            &[0; 8],
            Tolerance::Exact,
        );
        assert_eq!(
            differences.unwrap().describe("got", "wanted"),
            "7 of 8 elements differ: [1] got -1, wanted 0; [2] got -128, wanted 0; [3] got 3, wanted 0; \
             [4] got 4, wanted 0; [5] got 5, wanted 0; and 2 more"
        );
    }

    #[test]
    fn both_16_bit_formats_are_decoded() {
        let describe = |element| {
            compare(element, &[0x00, 0x3c], &[0x00, 0xc0], Tolerance::Exact)
                .unwrap()
                .describe("got", "wanted")
        };
        assert!(describe(ElementType::F16).ends_with("got 1.0, wanted -2.0"));
        assert!(describe(ElementType::Bf16).ends_with("got 0.0078125, wanted -2.0"));
    }
}
