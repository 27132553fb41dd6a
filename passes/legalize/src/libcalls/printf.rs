//! Turns a call to `printf` into one to the driver's `vprintf`, which takes its arguments in a buffer.
//!
//! `vprintf` knows no vectors, no `hh` and no `.*`, and takes 32 arguments at most, so a constant format is rewritten.
//!
//! ```text
//! printf("%v2hld", <2 x i32> %v)   =>   vprintf("%d,%d", { %v[0], %v[1] })
//! ```

use kpipe_llvm::ir::{
    Builder, Call, FloatKind, Function, IntPredicate, Module, Opcode, Shape, Space, Value,
};

use super::printf_format::{Conversion, Piece, parse};
use super::printf_precision::{Precision, format_with, literal, prefix, release};
use crate::support::finding::{Code, Finding};
use crate::support::lanes::lanes_of;
use crate::support::origin::constant_string;

const MOST_ARGUMENTS: usize = 32;

/// Part of a format, and the arguments that it takes.
#[derive(Default)]
struct Part<'m> {
    text: Vec<u8>,
    values: Vec<Value<'m>>,
    precision: Option<Precision<'m>>,
    /// Strings that are to be freed once they are printed.
    prefixes: Vec<Value<'m>>,
}

impl<'m> Part<'m> {
    /// Whether one call can print both.
    fn has_room_for(&self, next: &Self) -> bool {
        self.values.len() + next.values.len() <= MOST_ARGUMENTS
            && (self.precision.is_none() || next.precision.is_none())
    }

    fn append(&mut self, next: Self) {
        if let Some(Precision { position, value }) = next.precision {
            self.precision = Some(Precision {
                position: self.text.len() + position,
                value,
            });
        }
        self.text.extend(next.text);
        self.values.extend(next.values);
        self.prefixes.extend(next.prefixes);
    }

    fn print(&self, builder: &Builder<'m>) -> Value<'m> {
        let format = match &self.precision {
            Some(precision) => format_with(builder, &self.text, precision),
            None => literal(builder, &self.text),
        };
        let count = vprintf(builder, format, &self.values);
        for &prefix in &self.prefixes {
            release(builder, prefix);
        }
        count
    }
}

pub fn run(module: Module<'_>) -> bool {
    let declared = |name| {
        module
            .function(name)
            .filter(|function| function.is_declaration())
    };
    let mut changed = false;
    for call in declared("vprintf").into_iter().flat_map(Function::calls) {
        changed |= mend_packed(call).is_some();
    }
    let Some(printf) = declared("printf") else {
        return changed;
    };
    let is_opencl = !module.named_metadata(c"opencl.ocl.version").is_empty();
    for call in printf.calls() {
        let format = call.args().first().and_then(|format| format.ty().space());
        let Some(space) = format else { continue };
        let builder = Builder::before(call.instruction());
        let result = match print(&builder, &call.args()) {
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

/// clang packs the arguments of CUDA's `printf` itself. Where a GPU can't print the format, they are taken out again.
fn mend_packed(call: Call<'_>) -> Option<()> {
    let module = call.module();
    let [format, buffer] = call.args()[..] else {
        return None;
    };
    let text = constant_string(format)?;
    let (mut types, mut has_star_precision) = (Vec::new(), false);
    for piece in parse(&text).ok()? {
        if let Piece::Conversion(conversion) = piece {
            conversion.lanes.is_none().then_some(())?;
            has_star_precision |= conversion.layout.ends_with(b".*");
            types.extend(
                conversion
                    .layout
                    .iter()
                    .filter(|&&byte| byte == b'*')
                    .map(|_| module.int(32)),
            );
            types.push(match conversion.letter {
                b's' | b'p' => module.pointer(Space::Generic),
                letter if b"fFeEgGaA".contains(&letter) => module.float(FloatKind::Double),
                _ => module.int(conversion.bits.max(32)),
            });
        }
    }
    let is_plain_call = call.ty() == module.int(32) && buffer.ty().space().is_some();
    (is_plain_call && (has_star_precision || types.len() > MOST_ARGUMENTS)).then_some(())?;
    let (builder, layout) = (
        Builder::before(call.instruction()),
        module.structure(&types),
    );
    let mut args = vec![format];
    for (index, ty) in (0..).zip(types) {
        let address =
            builder.element_address(layout, buffer, &[builder.i32(0), builder.i32(index)]);
        args.push(builder.load(ty, address).value());
    }
    call.replace(print(&builder, &args).ok()?);
    Some(())
}

/// `args` start with the format.
fn print<'m>(builder: &Builder<'m>, args: &[Value<'m>]) -> Result<Value<'m>, String> {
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
    let mut calls = vec![Part::default()];
    let mut rest = args[1..].iter().copied();
    for piece in pieces {
        let parts = match piece {
            Piece::Text(text) => vec![Part {
                text: text.to_vec(),
                ..Part::default()
            }],
            Piece::Conversion(conversion) => convert(builder, &conversion, &mut rest)?,
        };
        for part in parts {
            match calls.last_mut().filter(|last| last.has_room_for(&part)) {
                Some(last) => last.append(part),
                None => calls.push(part),
            }
        }
    }
    let counts = calls.iter().map(|call| call.print(builder));
    Ok(counts
        .reduce(|total, count| builder.binary(Opcode::Add, total, count))
        .unwrap_or(builder.i32(0)))
}

/// One part for each lane.
fn convert<'m>(
    builder: &Builder<'m>,
    conversion: &Conversion<'_>,
    args: &mut impl Iterator<Item = Value<'m>>,
) -> Result<Vec<Part<'m>>, String> {
    let written = conversion.written.escape_ascii();
    let mut next = || {
        args.next()
            .ok_or_else(|| format!("`printf` has no argument for `{written}`"))
    };
    let misfit = |arg: Value<'_>| format!("`printf` is given a `{}` for `{written}`", arg.ty());
    let mut stars = Vec::new();
    for _ in conversion.layout.iter().filter(|&&byte| byte == b'*') {
        let star = next()?;
        star.ty().int_bits().ok_or_else(|| misfit(star))?;
        stars.push(builder.resize_int(star, builder.module.int(32), true));
    }
    let (layout, precision) = match conversion.layout.strip_suffix(b".*") {
        Some(layout) => (layout, stars.pop()),
        None => (conversion.layout, None),
    };
    let arg = next()?;
    let lanes = match (conversion.lanes, arg.ty().shape()) {
        (None, _) => vec![arg],
        (Some(wanted), Shape::Vector(_, given)) if wanted == given => lanes_of(builder, arg),
        _ => return Err(misfit(arg)),
    };
    let mut parts = Vec::new();
    for lane in lanes {
        let (length, mut value) = fit(builder, conversion, lane).ok_or_else(|| misfit(arg))?;
        let start: &[u8] = if parts.is_empty() { b"%" } else { b",%" };
        let mut part = Part {
            text: [start, layout].concat(),
            values: stars.clone(),
            ..Part::default()
        };
        match precision.map(|value| (value, value.as_int())) {
            None | Some((_, Some(..0))) => {}
            Some((_, Some(digits))) => part.text.extend(format!(".{digits}").bytes()),
            Some((length, None)) if conversion.letter == b's' => {
                value = prefix(builder, value, length);
                part.prefixes.push(value);
            }
            Some((value, None)) => {
                part.precision = Some(Precision {
                    position: part.text.len(),
                    value,
                })
            }
        }
        part.text.extend(length.bytes());
        part.text.push(if conversion.letter == b'F' {
            b'f'
        } else {
            conversion.letter
        });
        part.values.push(value);
        parts.push(part);
    }
    Ok(parts)
}

/// The length modifier and the value to print, if the conversion suits the argument.
fn fit<'m>(
    builder: &Builder<'m>,
    conversion: &Conversion<'_>,
    arg: Value<'m>,
) -> Option<(&'static str, Value<'m>)> {
    let (module, letter) = (builder.module, conversion.letter);
    match (letter, arg.ty().shape()) {
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c', Shape::Int(bits)) => {
            let is_signed = b"di".contains(&letter);
            let named = if conversion.lanes.is_some() {
                bits.min(64)
            } else {
                conversion.bits
            };
            let (length, passed) = if named > 32 { ("ll", 64) } else { ("", 32) };
            let value = builder.resize_int(arg, module.int(named), is_signed);
            Some((
                length,
                builder.resize_int(value, module.int(passed), is_signed),
            ))
        }
        (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', Shape::Float(_))
        | (b's' | b'p', Shape::Pointer(_))
        | (b'p', Shape::Int(64)) => Some(("", promote(builder, arg)?)),
        (b'x' | b'X' | b'u' | b'd', Shape::Pointer(_)) if conversion.bits == 64 => {
            Some(("ll", promote(builder, arg)?))
        }
        _ => None,
    }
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
