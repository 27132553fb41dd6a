//! Brings IR text from LLVM 23 and later back to a syntax that LLVM 22 reads, line for line.
//!
//! ```text
//! float f0x40400000, float 0.1, half +inf   =>   float 0x4008000000000000, float 0x3FB99999A0000000, half 0xH7C00
//! denormal_fpenv(float: preservesign)       =>   "denormal-fp-math-f32"="preserve-sign,preserve-sign"
//! ```

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use super::tokens::{Edit, Token};

/// Spells a literal, given with its NaN payload if it has one, for one type.
type Respell = fn(&str, Option<u128>) -> Option<String>;

pub fn edits(line: &[Token<'_>]) -> Vec<Edit> {
    // A literal has the float type that the instruction named last.
    let mut respell: Option<Respell> = None;
    let mut edits = Vec::new();
    for (index, token) in line.iter().enumerate() {
        let inside = in_brackets(&line[index + 1..]);
        let whole =
            token.start..inside.map_or(token.end(), |inside| line[index + 2 + inside.len()].end());
        if let Some(for_type) = respeller(token.text) {
            respell = Some(for_type);
        } else if token.text == "denormal_fpenv" {
            edits.extend(
                inside
                    .and_then(denormal_attributes)
                    .map(|text| (whole, text)),
            );
        } else if is_float_literal(token.text) {
            let payload = inside.and_then(|inside| hex(inside.first()?.text.strip_prefix("0x")?));
            edits.extend(
                respell
                    .and_then(|respell| respell(token.text, payload))
                    .map(|text| (whole, text)),
            );
        }
    }
    edits
}

/// What stands between the brackets that `tokens` start with, if that is short and has no brackets of its own.
fn in_brackets<'a, 't>(tokens: &'a [Token<'t>]) -> Option<&'a [Token<'t>]> {
    const LONGEST: usize = 12;
    let (open, rest) = tokens.split_first()?;
    let close = rest
        .iter()
        .take(LONGEST)
        .position(|token| token.text == ")")?;
    (open.text == "(").then(|| &rest[..close])
}

fn hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok()
}

fn is_float_literal(word: &str) -> bool {
    match word.strip_prefix(['+', '-']) {
        Some("inf" | "qnan" | "nan" | "snan") => true,
        unsigned => {
            let is_number = unsigned
                .unwrap_or(word)
                .starts_with(|c: char| c.is_ascii_digit());
            word.starts_with("f0x") || (is_number && word.contains('.'))
        }
    }
}

fn respeller(ty: &str) -> Option<Respell> {
    Some(match ty {
        "half" => |word, payload| Some(format!("0xH{:04X}", bits::<Half>(word, payload)?)),
        "bfloat" => |word, payload| Some(format!("0xR{:04X}", bits::<BFloat>(word, payload)?)),
        "float" => |word, payload| {
            Some(format!(
                "0x{:016X}",
                as_double(bits::<Single>(word, payload)? as u32)
            ))
        },
        "double" => |word, payload| Some(format!("0x{:016X}", bits::<Double>(word, payload)?)),
        "x86_fp80" => |word, payload| {
            Some(format!(
                "0xK{:020X}",
                bits::<X87DoubleExtended>(word, payload)?
            ))
        },
        "fp128" => |word, payload| {
            Some(format!(
                "0xL{:032X}",
                bits::<Quad>(word, payload)?.rotate_left(64)
            ))
        },
        _ => return None,
    })
}

/// `None` for a literal that doesn't suit the type, which LLVM's reader then reports.
fn bits<F: Float>(word: &str, payload: Option<u128>) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("f0x") {
        return hex(digits).filter(|_| 4 * digits.len() == F::BITS);
    }
    let size = match word.trim_start_matches(['+', '-']) {
        "inf" => F::INFINITY,
        "qnan" | "nan" => F::qnan(payload),
        "snan" => F::snan(payload),
        number => {
            let parsed = F::from_str_r(number, Round::NearestTiesToEven).ok()?;
            (!parsed.status.contains(Status::OVERFLOW)).then_some(parsed.value)?
        }
    };
    Some(if word.starts_with('-') { -size } else { size }.to_bits())
}

/// A conversion would make a signalling NaN quiet.
fn as_double(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}

fn denormal_attributes(inside: &[Token<'_>]) -> Option<String> {
    let mut attributes = Vec::new();
    for setting in inside.split(|token| token.text == ",") {
        let words: Vec<_> = setting.iter().map(|token| token.text).collect();
        let (suffix, modes) = match &words[..] {
            ["float", ":", modes @ ..] => ("-f32", modes),
            modes => ("", modes),
        };
        let (results, operands) = (
            denormal_mode(modes.first()?)?,
            denormal_mode(modes.last()?)?,
        );
        attributes.push(format!(
            "\"denormal-fp-math{suffix}\"=\"{results},{operands}\""
        ));
    }
    Some(attributes.join(" "))
}

fn denormal_mode(word: &str) -> Option<&str> {
    match word {
        "preservesign" => Some("preserve-sign"),
        "positivezero" => Some("positive-zero"),
        "ieee" | "dynamic" => Some(word),
        _ => None,
    }
}
