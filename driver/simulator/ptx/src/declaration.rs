//! Declarations of variables, registers and parameters.

use crate::cursor::{Cursor, Parsed};
use crate::lexer::Kind;
use crate::{Constant, Linkage, Pointer, Space, Type, Variable, expression};

pub fn linkage(cursor: &mut Cursor) -> Linkage {
    let linkage = match cursor.peek() {
        Kind::Dotted("visible") => Linkage::Visible,
        Kind::Dotted("extern") => Linkage::Extern,
        Kind::Dotted("weak") => Linkage::Weak,
        Kind::Dotted("common") => Linkage::Common,
        _ => return Linkage::Private,
    };
    cursor.advance();
    linkage
}

/// A statement such as `.global .u32 a = 1, b[4];`.
pub fn variables(cursor: &mut Cursor, linkage: Linkage) -> Parsed<Vec<Variable>> {
    let common = specifiers(cursor, linkage)?;
    let variables = cursor.separated(|cursor| declarator(cursor, common.clone()))?;
    cursor.expect(";")?;
    Ok(variables)
}

/// A list in parentheses, if there is one.
pub fn parameters(cursor: &mut Cursor) -> Parsed<Vec<Variable>> {
    if !cursor.at("(") {
        return Ok(Vec::new());
    }
    cursor.enclosed(["(", ")"], |cursor| {
        let common = specifiers(cursor, Linkage::Private)?;
        declarator(cursor, common)
    })
}

/// Passes over the `(...)` of an `.attribute`.
pub fn skip_attribute(cursor: &mut Cursor) -> Parsed<()> {
    let attribute = |cursor: &mut Cursor| {
        cursor.advance();
        if cursor.at("(") {
            cursor.skip_past(")")
        } else {
            Ok(())
        }
    };
    cursor.enclosed(["(", ")"], attribute).map(drop)
}

/// Everything before the name, as a variable that has none yet.
fn specifiers(cursor: &mut Cursor, linkage: Linkage) -> Parsed<Variable> {
    let (mut space, mut ty, mut align, mut vector) = (None, None, None, 1);
    let mut pointer: Option<Pointer> = None;
    while let Kind::Dotted(word) = cursor.peek() {
        let unknown = cursor.error(format!(
            "`.{word}` is not a directive, state space or type known here"
        ));
        cursor.advance();
        match (word, &mut pointer) {
            ("align", Some(pointer)) => pointer.align = alignment(cursor)?,
            ("align", None) => align = Some(alignment(cursor)?),
            ("ptr", _) => {
                pointer = Some(Pointer {
                    space: None,
                    align: 4,
                })
            }
            ("attribute", _) => skip_attribute(cursor)?,
            ("v2", _) => vector = 2,
            ("v4", _) => vector = 4,
            ("v8", _) => vector = 8,
            (_, pointer) => match (Space::from_name(word), pointer) {
                (Some(pointee), Some(pointer)) => pointer.space = Some(pointee),
                (Some(own), None) => space = Some(own),
                (None, _) => ty = Some(Type::from_name(word).ok_or(unknown)?),
            },
        }
    }
    let space = space.ok_or_else(|| cursor.expected("a state space, such as `.global`"))?;
    let ty = ty.ok_or_else(|| cursor.expected("a type"))?;
    Ok(Variable {
        name: String::new(),
        linkage,
        space,
        ty,
        vector,
        dimensions: Vec::new(),
        size: 0,
        align: align.unwrap_or(ty.bytes() * vector),
        count: None,
        pointer,
        initializer: Vec::new(),
        declared_before: 0,
        line: 0,
    })
}

fn alignment(cursor: &mut Cursor) -> Parsed<u32> {
    let error = cursor.expected("an alignment that is a power of two");
    Some(cursor.count()?)
        .filter(|align| align.is_power_of_two())
        .ok_or(error)
}

fn declarator(cursor: &mut Cursor, mut variable: Variable) -> Parsed<Variable> {
    variable.line = cursor.line();
    variable.name = cursor.name()?;
    if cursor.eat("<") {
        variable.count = Some(cursor.count()?);
        cursor.expect(">")?;
    }
    while cursor.eat("[") {
        let extent = if cursor.at("]") {
            0
        } else {
            expression::integer(cursor)?
        };
        variable
            .dimensions
            .push(u64::try_from(extent).map_err(|_| cursor.error("a negative array size"))?);
        cursor.expect("]")?;
    }
    if cursor.eat("=") {
        initialize(cursor, &mut variable)?;
    }
    let element = u64::from(variable.ty.bytes() * variable.vector);
    variable.size = product(cursor, &variable.dimensions, element)?;
    Ok(variable)
}

fn product(cursor: &Cursor, extents: &[u64], unit: u64) -> Parsed<u64> {
    let product = extents
        .iter()
        .try_fold(unit, |product, &extent| product.checked_mul(extent));
    product
        .filter(|product| product >> 48 == 0)
        .ok_or_else(|| cursor.error("this array is too large"))
}

fn initialize(cursor: &mut Cursor, variable: &mut Variable) -> Parsed<()> {
    if matches!(variable.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef) {
        return cursor.skip_past("}");
    }
    let mut extents = variable.dimensions.clone();
    extents.extend((variable.vector > 1).then_some(u64::from(variable.vector)));
    let count = initializer(cursor, &extents, 0, &mut variable.initializer)?;
    if let Some(open @ 0) = variable.dimensions.first_mut() {
        *open = count;
    }
    Ok(())
}

/// Reads the values of an array whose first scalar has the index `start`, and says how many it had.
fn initializer(
    cursor: &mut Cursor,
    extents: &[u64],
    start: u64,
    into: &mut Vec<(u64, Constant)>,
) -> Parsed<u64> {
    let [extent, inner @ ..] = extents else {
        into.push((start, expression::constant(cursor)?));
        return Ok(1);
    };
    let stride = product(cursor, inner, 1)?;
    let mut count = 0u64;
    cursor.enclosed(["{", "}"], |cursor| {
        if count == *extent && count != 0 {
            return Err(cursor.error(format!("more values than the array's {extent} elements")));
        }
        count += 1;
        initializer(
            cursor,
            inner,
            start.saturating_add((count - 1).saturating_mul(stride)),
            into,
        )
        .map(drop)
    })?;
    Ok(count)
}
