//! The value of an `arg_in` or `arg_out` line, and the comparison of a result with it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use crate::number::{Scalar, parse_float};

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Data),
    Buffer(Data),
    /// A `NULL` buffer, which gives only the size of a `local` parameter.
    Local {
        bytes: usize,
    },
    Image {
        pixels: Data,
        properties: Properties,
    },
    Sampler(Properties),
}

pub type Properties = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub scalar: Scalar,
    /// The vector's width, or 1.
    pub width: usize,
    /// The bits of each listed scalar, with `repeat` spelt out.
    pub values: Vec<u64>,
    pub tolerance: Tolerance,
}

/// As piglit documents it. Its own tester is looser: it takes a count of ulps for a plain difference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Ulp(u64),
    Absolute(f64),
}

/// Reads `INDEX TYPE VALUES`, `INDEX buffer TYPE[LEN] VALUES`, `INDEX image ...` or `INDEX sampler ...`.
pub fn parse(line: &str) -> Result<(usize, Argument)> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (words, tolerance) = match words.as_slice() {
        [words @ .., "tolerance", count, "ulp"] => (words, Tolerance::Ulp(count.parse()?)),
        [words @ .., "tolerance", gap] => (
            words,
            Tolerance::Absolute(parse_float(gap).context("a bad tolerance")?),
        ),
        words => (words, Tolerance::Ulp(0)),
    };
    let (index, words) = words.split_first().context("an argument needs an index")?;
    let argument = match words {
        ["buffer", declaration, values @ ..] => {
            let (name, len) = declaration
                .trim_end_matches(']')
                .split_once('[')
                .context("a buffer needs a length")?;
            let data = Data::parse(name, len.parse()?, values, tolerance)?;
            if is_null(values) {
                Argument::Local { bytes: data.size() }
            } else {
                Argument::Buffer(data)
            }
        }
        ["image", name, rest @ ..] => {
            let start = rest
                .iter()
                .position(|word| word.starts_with("image_"))
                .context("an image needs a type")?;
            let properties = properties(&rest[start..])?;
            let extent = |key: &str| -> Result<usize> {
                Ok(properties
                    .get(key)
                    .with_context(|| format!("an image needs `{key}`"))?
                    .parse()?)
            };
            let len = extent("image_width")? * extent("image_height")?;
            Argument::Image {
                pixels: Data::parse(name, len, &rest[..start], tolerance)?,
                properties,
            }
        }
        ["sampler", rest @ ..] => Argument::Sampler(properties(rest)?),
        [name, values @ ..] => Argument::Value(Data::parse(name, 1, values, tolerance)?),
        [] => bail!("an argument needs a type"),
    };
    Ok((index.parse()?, argument))
}

pub fn is_null(words: &[&str]) -> bool {
    matches!(words, ["NULL" | "null"])
}

fn properties(words: &[&str]) -> Result<Properties> {
    ensure!(words.len().is_multiple_of(2), "a property lacks its value");
    Ok(words
        .chunks(2)
        .map(|pair| (pair[0].to_owned(), pair[1].to_owned()))
        .collect())
}

impl Data {
    fn parse(type_name: &str, len: usize, words: &[&str], tolerance: Tolerance) -> Result<Self> {
        let scalar_name = type_name.trim_end_matches(|character: char| character.is_ascii_digit());
        let scalar =
            Scalar::named(scalar_name).with_context(|| format!("unknown type `{type_name}`"))?;
        let width = type_name[scalar_name.len()..].parse().unwrap_or(1);
        let count = len * width;
        let literals = |words: &[&str]| {
            words
                .iter()
                .map(|word| scalar.parse(word))
                .collect::<Result<Vec<_>>>()
        };
        let values = match words {
            // Any contents will do.
            ["NULL" | "null" | "RANDOM" | "random"] => vec![0; count],
            ["REPEAT" | "repeat", cycle @ ..] => {
                literals(cycle)?.into_iter().cycle().take(count).collect()
            }
            _ => literals(words)?,
        };
        ensure!(
            values.len() == count,
            "{} values are listed, not {count}",
            values.len()
        );
        Ok(Self {
            scalar,
            width,
            values,
            tolerance,
        })
    }

    /// Where a listed scalar lies in memory. A 3-wide vector takes the room of four.
    fn offset(&self, index: usize) -> usize {
        (index / self.width * self.width.next_power_of_two() + index % self.width)
            * self.scalar.size()
    }

    pub fn size(&self) -> usize {
        self.offset(self.values.len())
    }

    pub fn bytes(&self) -> Vec<u8> {
        let size = self.scalar.size();
        let mut bytes = vec![0; self.size()];
        for (index, value) in self.values.iter().enumerate() {
            bytes[self.offset(index)..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        bytes
    }

    /// Describes the first listed value that `memory` lacks. `memory` holds at least [`Self::size`] bytes.
    pub fn first_difference(&self, memory: &[u8]) -> Option<String> {
        self.values.iter().enumerate().find_map(|(index, &wanted)| {
            let bytes = &memory[self.offset(index)..][..self.scalar.size()];
            let got = bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            (!self.matches(got, wanted)).then(|| {
                format!(
                    "[{index}] got {}, wanted {}",
                    self.scalar.show(got),
                    self.scalar.show(wanted)
                )
            })
        })
    }

    fn matches(&self, got: u64, wanted: u64) -> bool {
        let steps = self.scalar.rank(got).abs_diff(self.scalar.rank(wanted));
        match (
            self.scalar.float(got).zip(self.scalar.float(wanted)),
            self.tolerance,
        ) {
            (Some((got, wanted)), _) if !got.is_finite() || !wanted.is_finite() => {
                got == wanted || (got.is_nan() && wanted.is_nan())
            }
            (_, Tolerance::Ulp(most)) => steps <= most.into(),
            (Some((got, wanted)), Tolerance::Absolute(most)) => (got - wanted).abs() <= most,
            (None, Tolerance::Absolute(most)) => steps as f64 <= most,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(line: &str) -> Data {
        match parse(line).unwrap() {
            (_, Argument::Buffer(data)) => data,
            other => panic!("not a buffer: {other:?}"),
        }
    }

    #[test]
    fn a_three_wide_vector_takes_four_and_its_gap_is_not_compared() {
        let data = buffer("0 buffer char3[2] repeat 1 -2");
        assert_eq!(data.bytes(), [1, 254, 1, 0, 254, 1, 254, 0]);
        assert_eq!(data.first_difference(&[1, 254, 1, 9, 254, 1, 254, 9]), None);
        assert_eq!(
            data.first_difference(&[1, 254, 1, 0, 254, 3, 254, 0])
                .unwrap(),
            "[4] got 3, wanted 1"
        );
    }

    #[test]
    fn tolerances_are_ulps_or_plain_differences() {
        let accepts =
            |line: &str, got: f32| buffer(line).first_difference(&got.to_le_bytes()).is_none();
        assert!(accepts(
            "0 buffer float[1] 1.0 tolerance 2 ulp",
            1.0 + 2.0 * f32::EPSILON
        ));
        assert!(!accepts(
            "0 buffer float[1] 1.0 tolerance 2 ulp",
            1.0 + 3.0 * f32::EPSILON
        ));
        assert!(accepts("0 buffer float[1] 1.0 tolerance 0.5", 1.5));
        assert!(!accepts("0 buffer float[1] 1.0 tolerance 0.5", 1.75));
        assert!(accepts("0 buffer float[1] -0.0", 0.0));
        assert!(accepts("0 buffer float[1] -nan", f32::NAN));
        assert!(!accepts("0 buffer float[1] nan tolerance 9", 1.0));
    }

    #[test]
    fn a_null_buffer_gives_only_a_size() {
        assert_eq!(
            parse("2 buffer long[3] NULL").unwrap(),
            (2, Argument::Local { bytes: 24 })
        );
    }

    #[test]
    fn an_image_has_a_value_for_each_pixel() {
        let line = |height| {
            format!("1 image uchar2 1 2 3 4 image_type 2d image_width 2 image_height {height}")
        };
        assert!(
            matches!(parse(&line(1)), Ok((1, Argument::Image { pixels, .. })) if pixels.values == [1, 2, 3, 4])
        );
        assert!(parse(&line(2)).is_err());
    }
}
