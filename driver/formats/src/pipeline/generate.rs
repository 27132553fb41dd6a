//! Buffers' contents by rule: `fill`, `ramp` and `random`.
//!
//! Users keep expected files that depend on these values, so no formula here may ever change.

use super::data::{bits, number};
use super::document::{Checked, Node, Table};
use super::scalar::Scalar;
use crate::bytes::Bytes;
use crate::code::Code;
use crate::element::Number;

/// A buffer of `len` elements.
pub(super) struct Blank {
    pub(super) element: Scalar,
    pub(super) len: usize,
}

impl Blank {
    /// `rule` is a key and its value. Without one, the contents are zeros.
    pub(super) fn by_rule(self, rule: Option<(&str, &Node)>) -> Checked<Bytes> {
        match rule {
            None => Ok(self.filled(0)),
            Some(("fill", node)) => bits(node, self.element).map(|bits| self.filled(bits)),
            Some(("ramp", node)) => self.ramp(node),
            Some((_, node)) => self.random(node),
        }
    }

    fn filled(self, bits: u64) -> Bytes {
        Bytes::by_index(self.len, self.element.size(), move |_| bits)
    }

    fn ramp(self, node: &Node) -> Checked<Bytes> {
        let table = node.table(&["start", "step"])?;
        if self.element.integer_range().is_some() {
            let (start, step) = (whole(&table, "start", 0)?, whole(&table, "step", 1)?);
            self.steady(node, move |index| Number::Int(start + step * index as i128))
        } else {
            let (start, step) = (finite(&table, "start", 0.0)?, finite(&table, "step", 1.0)?);
            self.steady(node, move |index| {
                Number::Float(start + step * index as f64)
            })
        }
    }

    fn random(self, node: &Node) -> Checked<Bytes> {
        let table = node.table(&["seed", "min", "max"])?;
        let seed = whole(&table, "seed", 0)? as u64;
        table.optional("min", |node| bits(node, self.element))?;
        table.optional("max", |node| bits(node, self.element))?;
        let reversed = |min: String, max: String| {
            node.error(
                Code::BadValue,
                format!("{} has `min` {min} above `max` {max}", node.label),
            )
        };
        if let Some(range) = self.element.integer_range() {
            let (min, max) = (
                whole(&table, "min", *range.start())?,
                whole(&table, "max", *range.end())?,
            );
            if min > max {
                return Err(reversed(min.to_string(), max.to_string()));
            }
            let span = (max - min + 1).min(1 << 64) as u128;
            Ok(self.generate(move |index| {
                Number::Int(min + ((u128::from(split_mix(seed, index)) * span) >> 64) as i128)
            }))
        } else {
            let (min, max) = (finite(&table, "min", 0.0)?, finite(&table, "max", 1.0)?);
            if min > max {
                return Err(reversed(min.to_string(), max.to_string()));
            }
            Ok(self.generate(move |index| {
                let unit = (split_mix(seed, index) >> 11) as f64 / (1u64 << 53) as f64;
                Number::Float((min * (1.0 - unit) + max * unit).clamp(min, max))
            }))
        }
    }

    /// For a rule that only rises or only falls, so that all fits if both ends do.
    fn steady(
        self,
        node: &Node,
        rule: impl Fn(usize) -> Number + Send + Sync + 'static,
    ) -> Checked<Bytes> {
        let fits = |index| {
            self.element.encode(rule(index)).is_some() && rule(index).as_float().is_finite()
        };
        if fits(0) && fits(self.len - 1) {
            return Ok(self.generate(rule));
        }
        let index = (0..self.len).take_while(|&index| fits(index)).count();
        let value = match rule(index) {
            Number::Int(value) => value.to_string(),
            float => format!("{:?}", float.as_float()),
        };
        let message = format!(
            "{} reaches {value} at index {index}, which `{}` can't hold",
            node.label, self.element
        );
        Err(node
            .error(Code::BadValue, message)
            .help("use a wider type, or a shorter buffer"))
    }

    /// Every value of `rule` must fit the type.
    fn generate(self, rule: impl Fn(usize) -> Number + Send + Sync + 'static) -> Bytes {
        let Self { element, len } = self;
        Bytes::by_index(len, element.size(), move |index| {
            element.encode(rule(index)).unwrap_or_default()
        })
    }
}

fn whole(table: &Table, key: &str, default: i128) -> Checked<i128> {
    let read = |node: &Node| {
        let value = number(node)?
            .as_whole()
            .filter(|value| value.unsigned_abs() <= u64::MAX.into());
        value.ok_or_else(|| node.must_be("a whole number of at most 64 bits"))
    };
    Ok(table.optional(key, read)?.unwrap_or(default))
}

fn finite(table: &Table, key: &str, default: f64) -> Checked<f64> {
    let read = |node: &Node| {
        Some(number(node)?.as_float())
            .filter(|value| value.is_finite())
            .ok_or_else(|| node.must_be("finite"))
    };
    Ok(table.optional(key, read)?.unwrap_or(default))
}

/// Output number `index` of Steele, Lea and Flood's SplitMix64.
fn split_mix(seed: u64, index: usize) -> u64 {
    let state = seed.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
