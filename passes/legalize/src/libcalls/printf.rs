//! Turns a call to `printf` into one to the driver's `vprintf`, which takes its arguments in a buffer.
//!
//! `vprintf` knows no vectors and no `hh`, and takes 32 arguments at most, so a constant format is rewritten.
//!
//! ```text
//! printf("%v2hld", <2 x i32> %v)   =>   vprintf("%d,%d", { %v[0], %v[1] })
//! ```

use kpipe_llvm::ir::{
    Builder, Call, FloatKind, IntPredicate, Linkage, Module, Opcode, Shape, Space, Value,
};

use super::printf_format::{Conversion, Piece, parse};
use crate::support::finding::{Code, Finding};
use crate::support::origin::constant_string;

const MOST_ARGUMENTS: usize = 32;

/// Part of a format, and the arguments that it takes.
type Part<'m> = (Vec<u8>, Vec<Value<'m>>);

pub fn run(module: Module<'_>) -> bool {
    let Some(printf) = module
        .function("printf")
        .filter(|printf| printf.is_declaration())
    else {
        return false;
    };
    let is_opencl = !module.named_metadata(c"opencl.ocl.version").is_empty();
    let mut changed = false;
    for call in printf.calls() {
        let format = call.args().first().and_then(|format| format.ty().space());
        let Some(space) = format else { continue };
        let builder = Builder::before(call.instruction());
        let result = match print(&builder, call) {
            // OpenCL's returns 0, or -1 on failure.
            Ok(count) if is_opencl || space == Space::Constant => builder.resize_int(
                builder.compare(IntPredicate::SLT, count, builder.i32(0)),
                module.int(32),
                true,
            ),
            Ok(count) => count,
            Err(body) => {
                Finding::refusal(call.instruction(), Code::Printf, body)
                    .report("make the format and the arguments agree");
                builder.i32(-1)
            }
        };
        if call.ty().int_bits().is_some() {
            call.replace_uses(builder.resize_int(result, call.ty(), true));
        }
        call.erase();
        changed = true;
    }
    changed
}

fn print<'m>(builder: &Builder<'m>, call: Call<'m>) -> Result<Value<'m>, String> {
    let args = call.args();
    let Some(format) = constant_string(args[0]) else {
        let promoted = args[1..]
            .iter()
            .map(|&arg| promote(builder, arg))
            .collect::<Option<Vec<_>>>();
        let promoted = promoted
            .ok_or("`printf` prints a vector or a struct, but its format is no string literal")?;
        return Ok(vprintf(
            builder,
            builder.to_space(args[0], Space::Generic),
            &promoted,
        ));
    };
    let pieces = parse(&format)
        .map_err(|written| format!("`{}` is no conversion of `printf`", written.escape_ascii()))?;
    let (mut calls, mut rest): (Vec<Part<'m>>, _) =
        (vec![Part::default()], args[1..].iter().copied());
    for piece in pieces {
        let parts = match piece {
            Piece::Text(text) => vec![(text.to_vec(), Vec::new())],
            Piece::Conversion(conversion) => convert(builder, &conversion, &mut rest)?,
        };
        for (text, values) in parts {
            match calls
                .last_mut()
                .filter(|last| last.1.len() + values.len() <= MOST_ARGUMENTS)
            {
                Some(last) => (last.0.extend(text), last.1.extend(values)).0,
                None => calls.push((text, values)),
            }
        }
    }
    let counts = calls
        .iter()
        .map(|(text, values)| vprintf(builder, literal(builder, text), values));
    Ok(counts
        .reduce(|total, count| builder.binary(Opcode::Add, total, count))
        .unwrap_or(builder.i32(0)))
}

fn convert<'m>(
    builder: &Builder<'m>,
    conversion: &Conversion<'_>,
    args: &mut impl Iterator<Item = Value<'m>>,
) -> Result<Vec<Part<'m>>, String> {
    let (module, written) = (builder.module, conversion.written.escape_ascii());
    let mut next = || {
        args.next()
            .ok_or_else(|| format!("`printf` has no argument for `{written}`"))
    };
    let stars = conversion
        .layout
        .iter()
        .filter(|&&byte| byte == b'*')
        .map(|_| next())
        .collect::<Result<Vec<_>, _>>()?;
    let arg = next()?;
    let misfit = || format!("`printf` is given a `{}` for `{written}`", arg.ty());
    let lanes = match (conversion.lanes, arg.ty().shape()) {
        (None, _) => vec![arg],
        (Some(wanted), Shape::Vector(_, given)) if wanted == given => (0..given)
            .map(|lane| builder.extract_element(arg, builder.i32(lane.into())))
            .collect(),
        _ => return Err(misfit()),
    };
    let part = |(index, lane): (usize, Value<'m>)| {
        let (signed, letter) = (b"di".contains(&conversion.letter), conversion.letter);
        let (length, value) = match (letter, lane.ty().shape()) {
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c', Shape::Int(bits)) => {
                let named = if conversion.lanes.is_some() {
                    bits.min(64)
                } else {
                    conversion.bits
                };
                let value = builder.resize_int(
                    builder.resize_int(lane, module.int(named), signed),
                    module.int(if named > 32 { 64 } else { 32 }),
                    signed,
                );
                (if named > 32 { "ll" } else { "" }, value)
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', Shape::Float(_))
            | (b's' | b'p', Shape::Pointer(_))
            | (b'p', Shape::Int(64)) => ("", promote(builder, lane).ok_or_else(misfit)?),
            (b'x' | b'X' | b'u' | b'd', Shape::Pointer(_)) if conversion.bits == 64 => {
                ("ll", promote(builder, lane).ok_or_else(misfit)?)
            }
            _ => return Err(misfit()),
        };
        let letter = if letter == b'F' { b'f' } else { letter };
        let text = [
            if index == 0 { &b"%"[..] } else { b",%" },
            conversion.layout,
            length.as_bytes(),
            &[letter],
        ]
        .concat();
        Ok((text, stars.iter().copied().chain([value]).collect()))
    };
    lanes.into_iter().enumerate().map(part).collect()
}

/// As C passes it to a variadic function.
fn promote<'m>(builder: &Builder<'m>, value: Value<'m>) -> Option<Value<'m>> {
    match value.ty().shape() {
        Shape::Int(bits) => Some(builder.resize_int(
            value,
            builder.module.int(if bits > 32 { 64 } else { 32 }),
            bits > 1,
        )),
        Shape::Float(_) => {
            Some(builder.resize_float(value, builder.module.float(FloatKind::Double)))
        }
        Shape::Pointer(_) => Some(builder.to_space(value, Space::Generic)),
        _ => None,
    }
}

fn literal<'m>(builder: &Builder<'m>, text: &[u8]) -> Value<'m> {
    let bytes = builder.module.string(text);
    let variable = builder
        .module
        .add_variable("format", bytes.ty(), Space::Global);
    variable.set_linkage(Linkage::Private);
    variable.set_constant(true);
    variable.set_initializer(bytes);
    builder.to_space(variable.value(), Space::Generic)
}

fn vprintf<'m>(builder: &Builder<'m>, format: Value<'m>, values: &[Value<'m>]) -> Value<'m> {
    let layout = builder
        .module
        .structure(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
    let buffer = if values.is_empty() {
        format.ty().zero().value()
    } else {
        builder.slot(layout, 8)
    };
    for (index, &value) in (0..).zip(values) {
        builder.store(
            value,
            builder.element_address(layout, buffer, &[builder.i32(0), builder.i32(index)]),
        );
    }
    builder.call_named("vprintf", builder.module.int(32), &[format, buffer])
}
