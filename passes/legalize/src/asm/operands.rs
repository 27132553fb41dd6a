//! Makes each asm operand as wide as the register that its constraint asks for.
//!
//! LLVM cuts or pads an operand that isn't, in silence, or aborts. Where the instruction agrees with the
//! value, the constraint is what is wrong; otherwise the value is converted.
//!
//! ```text
//! asm "st.u32 [$0], $1;", "r,r"(ptr %p, i32 %v)   =>   asm "st.u32 [$0], $1;", "l,r"(ptr %p, i32 %v)
//! ```

use kpipe_llvm::ir::{
    Attributed, Builder, FloatKind, InlineAsm, Module, Opcode, Shape, Slot, Space, Type, Value,
};

use super::Statement;
use super::template::{self, Kind, Line};
use crate::support::finding::{Code, Finding};

const HELP: &str = "the constraints are h (16 bits), r (32), l (64), q (128), f (float), d (double) and n (a constant)";
const REGISTERS: [(&str, u64); 9] = [
    ("b", 1),
    ("h", 16),
    ("r", 32),
    ("l", 64),
    ("q", 128),
    ("c", 16),
    ("f", 32),
    ("d", 64),
    ("N", 64),
];

/// What the template does with an operand.
#[derive(Default)]
struct Usage {
    /// The width that the first instruction with a plain type takes it at.
    bits: Option<u64>,
    signed: bool,
    /// The space of the instruction that has it in brackets.
    address: Option<Space>,
}

/// A constraint's letter, and the type that the operand is converted to or from.
struct Fit<'m> {
    letter: String,
    ty: Type<'m>,
    usage: Usage,
}

pub fn run(module: Module<'_>) -> bool {
    Statement::among(module.instructions())
        .into_iter()
        .fold(false, |changed, statement| mend(statement) | changed)
}

fn mend(statement: Statement<'_>) -> bool {
    let (call, module, text) = (
        statement.call,
        statement.call.module(),
        statement.template(),
    );
    let (constraints, (lines, _)) = (statement.constraints(), template::lines(&text));
    let results = match (
        constraints
            .iter()
            .filter(|constraint| constraint.starts_with('='))
            .count(),
        call.ty().shape(),
    ) {
        (0, _) => Vec::new(),
        (2.., Shape::Struct(fields)) => fields,
        _ => vec![call.ty()],
    };
    let types: Vec<_> = results
        .iter()
        .copied()
        .chain(call.args().into_iter().map(Value::ty))
        .collect();
    let (mut fits, mut changed): (Vec<Fit<'_>>, _) = (Vec::new(), false);
    for (index, constraint) in constraints.iter().enumerate() {
        let letter = constraint.trim_start_matches(['=', '&']);
        let (ty, usage) = (
            types.get(index).copied().unwrap_or(module.void()),
            usage(&lines, index),
        );
        let fitted = match letter
            .parse::<usize>()
            .ok()
            .and_then(|output| fits.get(output))
        {
            Some(output) => Some((
                letter.to_owned(),
                if module.bits_of(output.ty) == module.bits_of(ty) {
                    ty
                } else {
                    output.ty
                },
            )),
            None => fit(module, letter, ty, &usage),
        };
        let described = format!(
            "operand {index} of inline asm is `{ty}`, which does not fit its constraint \"{constraint}\""
        );
        let Some((new_letter, new_ty)) = fitted else {
            Finding::refusal(call.instruction(), Code::AsmOperand, described).report(HELP);
            return false;
        };
        // PTX has no 8-bit registers, so a byte in a 16-bit one is as it should be.
        let is_byte = ty.int_bits() == Some(8) && new_ty.int_bits() == Some(16);
        // IR has no signedness, so the instruction's stands in.
        let is_extended = ty.int_bits().is_some() && ty.int_bits() < new_ty.int_bits();
        let sign = [", as unsigned", ", as signed"]
            .get(usize::from(usage.signed))
            .filter(|_| is_extended)
            .unwrap_or(&"");
        if new_letter != letter {
            Finding::repair(
                call.instruction(),
                Code::AsmOperand,
                format!("{described}; it got \"{new_letter}\""),
            )
            .report(HELP);
        } else if module.bits_of(new_ty) != module.bits_of(ty)
            && !is_byte
            && ty.space() != Some(Space::Shared)
        {
            Finding::repair(
                call.instruction(),
                Code::AsmOperand,
                format!("{described}; it is passed as `{new_ty}`{sign}"),
            )
            .report(HELP);
        }
        changed |= new_letter != letter || new_ty != ty;
        fits.push(Fit {
            letter: new_letter,
            ty: new_ty,
            usage,
        });
    }
    if changed {
        rebuild(statement, &fits, &results);
    }
    changed
}

fn usage(lines: &[Line<'_>], index: usize) -> Usage {
    let mut usage = Usage::default();
    for line in lines {
        let Some(position) = line
            .tokens
            .iter()
            .position(|token| token.kind == Kind::Operand(index))
        else {
            continue;
        };
        let (before, mnemonic) = (&line.tokens[..position], line.mnemonic());
        let has = |part: &str| {
            mnemonic
                .iter()
                .any(|token| token.text.split("::").next() == Some(part))
        };
        let is_inside = |open: &str, close: &str| {
            before
                .iter()
                .rev()
                .find(|t| t.text == open || t.text == close)
                .is_some_and(|t| t.text == open)
        };
        if is_inside("[", "]") {
            usage.address = Some(if has(".shared") {
                Space::Shared
            } else {
                Space::Generic
            });
            continue;
        }
        let types: Vec<_> = mnemonic
            .iter()
            .filter_map(|token| ptx_type(token.text))
            .collect();
        let place = before.iter().filter(|token| token.text == ",").count();
        let Some(&(signed, bits)) = (if place == 0 {
            types.first()
        } else {
            types.last()
        }) else {
            continue;
        };
        let bits = match place {
            _ if has("mov") && is_inside("{", "}") => continue,
            0 | 3 if has(".wide") => bits * 2,
            0 if has("popc") || has("clz") || has("bfind") => 32,
            2.. if has("shl") || has("shr") || has("bfe") => 32,
            _ => bits,
        };
        usage.bits.get_or_insert(bits);
        usage.signed |= signed;
    }
    usage
}

/// Whether a modifier such as `.s32` is signed, and its width.
fn ptx_type(modifier: &str) -> Option<(bool, u64)> {
    let (bits, lanes) = modifier.split_once('x').unwrap_or((modifier, "1"));
    let bits = [".bf", ".s", ".u", ".b", ".f"]
        .iter()
        .find_map(|prefix| bits.strip_prefix(prefix)?.parse::<u64>().ok())?;
    Some((
        modifier.starts_with(".s"),
        bits.saturating_mul(lanes.parse().ok()?),
    ))
}

fn fit<'m>(
    module: Module<'m>,
    letter: &str,
    ty: Type<'m>,
    usage: &Usage,
) -> Option<(String, Type<'m>)> {
    let bits = module.bits_of(ty);
    let Some(&(_, register)) = REGISTERS.iter().find(|(known, _)| *known == letter) else {
        // A choice of constraints, such as "rn", is left to LLVM.
        let is_known =
            |c: char| "niFEsX".contains(c) || REGISTERS.iter().any(|(known, _)| known.contains(c));
        return (letter.chars().all(is_known) && !ty.is_aggregate())
            .then(|| (letter.to_owned(), ty));
    };
    let as_wide = REGISTERS
        .iter()
        .find(|(_, width)| *width == bits)
        .map(|(letter, _)| ((*letter).to_owned(), ty));
    let kept = |ty| Some((letter.to_owned(), ty));
    match ty.shape() {
        Shape::Struct(_) | Shape::Array(..) | Shape::Void | Shape::Other => None,
        Shape::Vector(..) if bits == register => kept(module.int(bits as u32)),
        _ if bits == register => kept(ty),
        Shape::Pointer(_) if usage.address == Some(Space::Shared) && register == 32 => {
            kept(module.int(32))
        }
        Shape::Pointer(Space::Shared) if usage.bits != Some(64) && usage.address.is_none() => {
            kept(module.int(register as u32))
        }
        _ if as_wide.is_some()
            && (usage.bits == Some(bits)
                || (bits == 64 && usage.address == Some(Space::Generic))) =>
        {
            as_wide
        }
        Shape::Int(_) if !matches!(letter, "f" | "d") => kept(module.int(register as u32)),
        Shape::Float(_) if letter == "f" => kept(module.float(FloatKind::Single)),
        Shape::Float(_) if letter == "d" => kept(module.float(FloatKind::Double)),
        _ => None,
    }
}

fn convert<'m>(builder: &Builder<'m>, value: Value<'m>, to: Type<'m>, usage: &Usage) -> Value<'m> {
    match (value.ty().shape(), to.shape()) {
        _ if value.ty() == to => value,
        (Shape::Int(bits), Shape::Int(_)) => {
            builder.resize_int(value, to, usage.signed && bits > 1)
        }
        (Shape::Float(_), Shape::Float(_)) => builder.resize_float(value, to),
        (Shape::Pointer(_), _) => {
            builder.cast(Opcode::PtrToInt, builder.to_space(value, Space::Shared), to)
        }
        (_, Shape::Pointer(space)) => builder.to_space(
            builder.cast(
                Opcode::IntToPtr,
                value,
                builder.module.pointer(Space::Shared),
            ),
            space,
        ),
        _ => builder.cast(Opcode::BitCast, value, to),
    }
}

fn rebuild<'m>(statement: Statement<'m>, fits: &[Fit<'m>], results: &[Type<'m>]) {
    let (call, old) = (statement.call, statement.asm());
    let (module, builder) = (call.module(), Builder::before(call.instruction()));
    let (outputs, inputs) = fits.split_at(results.len());
    let args: Vec<_> = call
        .args()
        .into_iter()
        .zip(inputs)
        .map(|(arg, fit)| convert(&builder, arg, fit.ty, &fit.usage))
        .collect();
    let result = match outputs {
        [] => module.void(),
        [only] => only.ty,
        _ => module.structure(&outputs.iter().map(|fit| fit.ty).collect::<Vec<_>>()),
    };
    let constraints: Vec<_> = (old.constraints().split(',').enumerate())
        .map(|(index, constraint)| match fits.get(index) {
            Some(fit) => constraint.replace(constraint.trim_start_matches(['=', '&']), &fit.letter),
            None => constraint.to_owned(),
        })
        .collect();
    let ty = result.function(&args.iter().map(|arg| arg.ty()).collect::<Vec<_>>(), false);
    let new = builder.call_as(
        ty,
        InlineAsm::new(
            ty,
            &old.template(),
            &constraints.join(","),
            old.has_side_effects(),
        )
        .value(),
        &args,
    );
    call.attributes(Slot::Function)
        .into_iter()
        .for_each(|attribute| new.add_attribute(Slot::Function, attribute));
    call.replace(match outputs {
        [] => new.value(),
        [only] => convert(&builder, new.value(), call.ty(), &only.usage),
        _ => (0..).zip(outputs.iter().zip(results)).fold(
            call.ty().poison().value(),
            |whole, (index, (fit, &ty))| {
                builder.insert_value(
                    whole,
                    convert(
                        &builder,
                        builder.extract_value(new.value(), index),
                        ty,
                        &fit.usage,
                    ),
                    index,
                )
            },
        ),
    });
}
