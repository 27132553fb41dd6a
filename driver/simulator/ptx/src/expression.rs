//! Evaluates constant expressions, by the rules of the PTX ISA's "Constant Expression Evaluation".

use std::cmp::Ordering;

use crate::Constant;
use crate::cursor::{Cursor, Parsed};
use crate::lexer::Kind;

/// Signedness decides division, right shifts and comparisons, and is forgotten afterwards.
struct Value {
    constant: Constant,
    unsigned: bool,
}

impl Value {
    fn int(value: i64, unsigned: bool) -> Self {
        Self {
            constant: Constant::Int(value),
            unsigned,
        }
    }

    fn truth(value: bool) -> Self {
        Self::int(value.into(), false)
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self {
            constant,
            unsigned: false,
        }
    }
}

pub fn constant(cursor: &mut Cursor) -> Parsed<Constant> {
    Ok(conditional(cursor)?.constant)
}

pub fn integer(cursor: &mut Cursor) -> Parsed<i64> {
    let error = cursor.error("expected an integer");
    match constant(cursor)? {
        Constant::Int(value) => Ok(value),
        _ => Err(error),
    }
}

fn conditional(cursor: &mut Cursor) -> Parsed<Value> {
    let condition = binary(cursor, 0)?;
    if !cursor.eat("?") {
        return Ok(condition);
    }
    let if_true = cursor.nested(conditional)?;
    cursor.expect(":")?;
    let if_false = cursor.nested(conditional)?;
    Ok(if condition.constant == Constant::Int(0) {
        if_false
    } else {
        if_true
    })
}

/// Binary operators, loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn binary(cursor: &mut Cursor, loosest: usize) -> Parsed<Value> {
    let mut left = unary(cursor)?;
    while let Kind::Punct(operator) = cursor.peek()
        && let Some(level) = PRECEDENCE
            .iter()
            .position(|level| level.contains(&operator))
        && level >= loosest
    {
        let error = cursor.error(format!("`{operator}` has no value for these operands"));
        cursor.advance();
        let right = cursor.nested(|cursor| binary(cursor, level + 1))?;
        left = apply(operator, left, right).ok_or(error)?;
    }
    Ok(left)
}

fn apply(operator: &str, left: Value, right: Value) -> Option<Value> {
    use Constant::{Address, F64, Int};
    let unsigned = left.unsigned || right.unsigned;
    Some(match (left.constant, operator, right.constant) {
        (Int(a), "<<", Int(b)) => Value::int(a.wrapping_shl(b as u32), left.unsigned),
        (Int(a), ">>", Int(b)) if left.unsigned => {
            Value::int((a as u64).wrapping_shr(b as u32) as i64, true)
        }
        (Int(a), ">>", Int(b)) => Value::int(a.wrapping_shr(b as u32), false),
        (Int(a), "+", Int(b)) => Value::int(a.wrapping_add(b), unsigned),
        (Int(a), "-", Int(b)) => Value::int(a.wrapping_sub(b), unsigned),
        (Int(a), "*", Int(b)) => Value::int(a.wrapping_mul(b), unsigned),
        (Int(a), "/", Int(b)) if unsigned => {
            Value::int((a as u64).checked_div(b as u64)? as i64, true)
        }
        (Int(a), "/", Int(b)) => Value::int(a.checked_div(b)?, false),
        (Int(a), "%", Int(b)) => Value::int((a as u64).checked_rem(b as u64)? as i64, true),
        (Int(a), "&", Int(b)) => Value::int(a & b, true),
        (Int(a), "|", Int(b)) => Value::int(a | b, true),
        (Int(a), "^", Int(b)) => Value::int(a ^ b, true),
        (Int(a), "&&", Int(b)) => Value::truth(a != 0 && b != 0),
        (Int(a), "||", Int(b)) => Value::truth(a != 0 || b != 0),
        (Int(a), _, Int(b)) if unsigned => compare(operator, (a as u64).cmp(&(b as u64)))?,
        (Int(a), _, Int(b)) => compare(operator, a.cmp(&b))?,
        (F64(a), "+", F64(b)) => F64(a + b).into(),
        (F64(a), "-", F64(b)) => F64(a - b).into(),
        (F64(a), "*", F64(b)) => F64(a * b).into(),
        (F64(a), "/", F64(b)) => F64(a / b).into(),
        (F64(a), _, F64(b)) => compare(operator, a.partial_cmp(&b)?)?,
        (
            Address {
                symbol,
                offset,
                generic,
                mask: None,
            },
            "+" | "-",
            Int(step),
        ) => {
            let offset = if operator == "+" {
                offset.wrapping_add(step)
            } else {
                offset.wrapping_sub(step)
            };
            Address {
                symbol,
                offset,
                generic,
                mask: None,
            }
            .into()
        }
        _ => return None,
    })
}

fn compare(operator: &str, order: Ordering) -> Option<Value> {
    Some(Value::truth(match operator {
        "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        ">" => order.is_gt(),
        "<=" => order.is_le(),
        ">=" => order.is_ge(),
        _ => return None,
    }))
}

fn unary(cursor: &mut Cursor) -> Parsed<Value> {
    let operator = match (cursor.peek(), cursor.peek_second()) {
        (Kind::Punct(operator @ ("+" | "-" | "!" | "~")), _) => operator,
        (Kind::Punct("("), Kind::Dotted(cast @ ("s64" | "u64"))) => {
            cursor.advance();
            cursor.advance();
            cast
        }
        _ => return primary(cursor),
    };
    let error = cursor.error(format!("`{operator}` has no value for this operand"));
    if operator.ends_with("64") {
        cursor.expect(")")?;
    } else {
        cursor.advance();
    }
    let Value { constant, unsigned } = cursor.nested(unary)?;
    Ok(match (operator, constant) {
        ("+", constant) => Value { constant, unsigned },
        ("-", Constant::Int(value)) => Value::int(value.wrapping_neg(), unsigned),
        ("-", Constant::F32(bits)) => Constant::F32(bits ^ 1 << 31).into(),
        ("-", Constant::F64(value)) => Constant::F64(-value).into(),
        ("!", Constant::Int(value)) => Value::truth(value == 0),
        ("~", Constant::Int(value)) => Value::int(!value, true),
        ("s64" | "u64", Constant::Int(value)) => Value::int(value, operator == "u64"),
        _ => return Err(error),
    })
}

fn parenthesized(cursor: &mut Cursor) -> Parsed<Value> {
    cursor.expect("(")?;
    let value = cursor.nested(conditional)?;
    cursor.expect(")")?;
    Ok(value)
}

fn primary(cursor: &mut Cursor) -> Parsed<Value> {
    let value = match (cursor.peek(), cursor.peek_second()) {
        (Kind::Punct("("), _) => return parenthesized(cursor),
        (Kind::Name("generic"), Kind::Punct("(")) => {
            cursor.advance();
            let mut value = parenthesized(cursor)?;
            if let Constant::Address { generic, .. } = &mut value.constant {
                *generic = true;
            }
            return Ok(value);
        }
        (Kind::Number(text), Kind::Punct("(")) => return masked(cursor, text),
        (Kind::Number(text), _) => {
            number(text).ok_or_else(|| cursor.error(format!("`{text}` is not a number")))?
        }
        (Kind::Dotted(digits), _) => {
            number(&format!("0.{digits}")).ok_or_else(|| cursor.expected("a value"))?
        }
        (Kind::Name("WARP_SZ"), _) => Value::int(32, false),
        (Kind::Name(name), _) => Constant::Address {
            symbol: name.to_owned(),
            offset: 0,
            generic: false,
            mask: None,
        }
        .into(),
        _ => return Err(cursor.expected("a value")),
    };
    cursor.advance();
    Ok(value)
}

/// `0xFF00(x)` is the second byte of `x`.
fn masked(cursor: &mut Cursor, text: &str) -> Parsed<Value> {
    let bits = integer_literal(text)
        .filter(|&bits| bits != 0)
        .ok_or_else(|| cursor.expected("a byte mask"))?;
    cursor.advance();
    let mut value = parenthesized(cursor)?;
    match &mut value.constant {
        Constant::Address { mask, .. } => *mask = Some(bits),
        Constant::Int(int) => *int = ((*int as u64 & bits) >> bits.trailing_zeros()) as i64,
        _ => return Err(cursor.error("a byte mask takes an address or an integer")),
    }
    Ok(value)
}

fn number(text: &str) -> Option<Value> {
    let constant = match text.split_at_checked(2) {
        Some(("0f" | "0F", hex)) if hex.len() == 8 => {
            Constant::F32(u32::from_str_radix(hex, 16).ok()?)
        }
        Some(("0d" | "0D", hex)) if hex.len() == 16 => {
            Constant::F64(f64::from_bits(u64::from_str_radix(hex, 16).ok()?))
        }
        _ => match integer_literal(text) {
            Some(bits) => {
                return Some(Value::int(
                    bits as i64,
                    text.ends_with('U') || bits >> 63 != 0,
                ));
            }
            None if text.contains(['.', 'e', 'E']) => Constant::F64(text.parse().ok()?),
            None => return None,
        },
    };
    Some(constant.into())
}

pub fn integer_literal(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
        Some(("0b" | "0B", digits)) => u64::from_str_radix(digits, 2).ok(),
        _ => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}
