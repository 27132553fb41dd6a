//! Buffers' contents by rule: `fill`, `ramp` and `random`.
//!
//! Users keep expected files that depend on these values, so no formula here may ever change.

use super::data::{bits, number, push};
use super::document::{Checked, Node, Table};
use crate::element::Number;
use crate::plan::ElementType;

/// A buffer of `len` elements, and an empty vector with room for them.
pub(super) struct Blank {
    pub(super) element: ElementType,
    pub(super) len: usize,
    pub(super) room: Vec<u8>,
}

impl Blank {
    /// `rule` is a key and its value. Without one, the contents are zeros.
    pub(super) fn by_rule(self, rule: Option<(&str, &Node)>) -> Checked<Vec<u8>> {
        match rule {
            None => Ok(self.zeros()),
            Some(("fill", node)) => self.fill(node),
            Some(("ramp", node)) => self.ramp(node),
            Some((_, node)) => self.random(node),
        }
    }

    fn zeros(self) -> Vec<u8> {
        // Fresh zeroed pages cost nothing until they are touched.
        drop(self.room);
        vec![0; self.len * self.element.size()]
    }

    fn fill(mut self, node: &Node) -> Checked<Vec<u8>> {
        let bits = bits(node, self.element)?;
        (0..self.len).for_each(|_| push(&mut self.room, self.element, bits));
        Ok(self.room)
    }

    fn ramp(self, node: &Node) -> Checked<Vec<u8>> {
        let table = node.table(&["start", "step"])?;
        if self.element.integer_range().is_some() {
            let (start, step) = (whole(&table, "start", 0)?, whole(&table, "step", 1)?);
            self.generate(node, |index| Number::Int(start + step * index as i128))
        } else {
            let (start, step) = (finite(&table, "start", 0.0)?, finite(&table, "step", 1.0)?);
            self.generate(node, |index| Number::Float(start + step * index as f64))
        }
    }

    fn random(self, node: &Node) -> Checked<Vec<u8>> {
        let table = node.table(&["seed", "min", "max"])?;
        let seed = whole(&table, "seed", 0)? as u64;
        table.optional("min", |node| bits(node, self.element))?;
        table.optional("max", |node| bits(node, self.element))?;
        let reversed = |min: String, max: String| {
            node.error("bad-value", format!("{} has `min` {min} above `max` {max}", node.label))
        };
        if let Some(range) = self.element.integer_range() {
            let (min, max) = (whole(&table, "min", *range.start())?, whole(&table, "max", *range.end())?);
            if min > max {
                return Err(reversed(min.to_string(), max.to_string()));
            }
            let span = (max - min + 1).min(1 << 64) as u128;
            self.generate(node, |index| {
                Number::Int(min + ((u128::from(split_mix(seed, index)) * span) >> 64) as i128)
            })
        } else {
            let (min, max) = (finite(&table, "min", 0.0)?, finite(&table, "max", 1.0)?);
            if min > max {
                return Err(reversed(min.to_string(), max.to_string()));
            }
            self.generate(node, |index| {
                let unit = (split_mix(seed, index) >> 11) as f64 / (1u64 << 53) as f64;
                Number::Float((min * (1.0 - unit) + max * unit).clamp(min, max))
            })
        }
    }

    fn generate(mut self, node: &Node, rule: impl Fn(usize) -> Number) -> Checked<Vec<u8>> {
        for index in 0..self.len {
            let value = rule(index);
            let bits =
                self.element.encode(value).filter(|_| value.as_float().is_finite()).ok_or_else(|| {
                    let value = match value {
                        Number::Int(value) => value.to_string(),
                        Number::Float(value) => format!("{value:?}"),
                    };
                    let message = format!(
                        "{} reaches {value} at index {index}, which `{}` can't hold",
                        node.label, self.element
                    );
                    node.error("bad-value", message).help("use a wider type, or a shorter buffer")
                })?;
            push(&mut self.room, self.element, bits);
        }
        Ok(self.room)
    }
}

fn whole(table: &Table, key: &str, default: i128) -> Checked<i128> {
    let read = |node: &Node| {
        let value = number(node)?.as_whole().filter(|value| value.unsigned_abs() <= u64::MAX.into());
        value.ok_or_else(|| node.must_be("a whole number of at most 64 bits"))
    };
    Ok(table.optional(key, read)?.unwrap_or(default))
}

fn finite(table: &Table, key: &str, default: f64) -> Checked<f64> {
    let read = |node: &Node| {
        Some(number(node)?.as_float()).filter(|value| value.is_finite()).ok_or_else(|| node.must_be("finite"))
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
