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
use super::template;
use super::usage::Usage;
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

/// A constraint without its `=` or `&`, and the type that goes into or comes out of its register.
#[derive(Clone, PartialEq)]
struct Fit<'m> {
    letter: String,
    ty: Type<'m>,
}

struct Operand<'m> {
    /// As in `=&`.
    prefix: String,
    usage: Usage,
    written: Fit<'m>,
    fitted: Fit<'m>,
}

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for statement in Statement::among(module.instructions()) {
        if let Some(operands) = fit_operands(statement)
            && operands
                .iter()
                .any(|operand| operand.fitted != operand.written)
        {
            rebuild(statement, &operands);
            changed = true;
        }
    }
    changed
}

fn result_types<'m>(statement: Statement<'m>) -> Vec<Type<'m>> {
    let outputs = statement
        .constraints()
        .into_iter()
        .filter(|constraint| constraint.starts_with('='));
    match (outputs.count(), statement.call.ty().shape()) {
        (0, _) => Vec::new(),
        (2.., Shape::Struct(fields)) => fields,
        _ => vec![statement.call.ty()],
    }
}

/// Reports each repair. `None` if an operand is refused.
fn fit_operands<'m>(statement: Statement<'m>) -> Option<Vec<Operand<'m>>> {
    let (at, module) = (statement.call.instruction(), statement.call.module());
    let text = statement.template();
    let (lines, _) = template::lines(&text);
    let mut types = result_types(statement);
    types.extend(statement.call.args().into_iter().map(Value::ty));

    let mut operands: Vec<Operand<'m>> = Vec::new();
    for (index, constraint) in statement.constraints().iter().enumerate() {
        let letter = constraint.trim_start_matches(['=', '&']);
        let ty = types.get(index).copied().unwrap_or(module.void());
        let written = Fit {
            letter: letter.to_owned(),
            ty,
        };
        let usage = Usage::of(index, &lines);
        // A number ties an input to that output's register.
        let tied = letter
            .parse()
            .ok()
            .and_then(|output: usize| operands.get(output));
        let fitted = match tied {
            Some(output) if module.bits_of(output.fitted.ty) != module.bits_of(ty) => Some(Fit {
                ty: output.fitted.ty,
                ..written.clone()
            }),
            Some(_) => Some(written.clone()),
            None => fit(module, &written, &usage),
        };
        let misfit = || {
            format!(
                "operand {index} of inline asm is `{ty}`, which does not fit its constraint \"{constraint}\""
            )
        };
        let Some(fitted) = fitted else {
            Finding::refusal(at, Code::AsmOperand, misfit()).report(HELP);
            return None;
        };
        let prefix = constraint[..constraint.len() - letter.len()].to_owned();
        let operand = Operand {
            prefix,
            usage,
            written,
            fitted,
        };
        if let Some(repair) = describe_repair(module, &operand) {
            Finding::repair(at, Code::AsmOperand, format!("{}; {repair}", misfit())).report(HELP);
        }
        operands.push(operand);
    }
    Some(operands)
}

/// `None` where the statement was right as it was written.
fn describe_repair<'m>(module: Module<'m>, operand: &Operand<'m>) -> Option<String> {
    let Operand {
        written,
        fitted,
        usage,
        ..
    } = operand;
    if fitted.letter != written.letter {
        return Some(format!("it got \"{}\"", fitted.letter));
    }
    let (from, to) = (written.ty.int_bits(), fitted.ty.int_bits());
    // PTX has no 8-bit registers, and a shared address fits in 32 bits.
    let is_usual = (from, to) == (Some(8), Some(16)) || written.ty.space() == Some(Space::Shared);
    if is_usual || module.bits_of(fitted.ty) == module.bits_of(written.ty) {
        return None;
    }
    // IR has no signedness, so the instruction's stands in.
    let sign = match (from.is_some() && from < to, usage.signed) {
        (false, _) => "",
        (true, false) => ", as unsigned",
        (true, true) => ", as signed",
    };
    Some(format!("it is passed as `{}`{sign}", fitted.ty))
}

fn register_bits(letter: &str) -> Option<u64> {
    REGISTERS
        .iter()
        .find(|(known, _)| *known == letter)
        .map(|&(_, bits)| bits)
}

/// `None` if nothing can make the value fit.
fn fit<'m>(module: Module<'m>, written: &Fit<'m>, usage: &Usage) -> Option<Fit<'m>> {
    let (letter, ty) = (written.letter.as_str(), written.ty);
    let Some(register) = register_bits(letter) else {
        // A choice of constraints, such as "rn", is left to LLVM.
        let is_known = |c: char| "niFEsX".contains(c) || register_bits(&c.to_string()).is_some();
        return (letter.chars().all(is_known) && !ty.is_aggregate()).then(|| written.clone());
    };
    let bits = module.bits_of(ty);
    let as_integer = module.int(register as u32);
    let instruction_agrees =
        usage.bits == Some(bits) || (bits == 64 && usage.address == Some(Space::Generic));
    let own_register = REGISTERS
        .iter()
        .find(|(_, width)| instruction_agrees && *width == bits);
    let converted = match (ty.shape(), own_register) {
        (Shape::Struct(_) | Shape::Array(..) | Shape::Void | Shape::Other, _) => return None,
        (Shape::Vector(..), _) if bits == register => as_integer,
        _ if bits == register => ty,
        (Shape::Pointer(_), _) if usage.address == Some(Space::Shared) && register == 32 => {
            as_integer
        }
        (Shape::Pointer(Space::Shared), _) if usage.bits != Some(64) && usage.address.is_none() => {
            as_integer
        }
        (_, Some((letter, _))) => {
            return Some(Fit {
                letter: (*letter).to_owned(),
                ty,
            });
        }
        (Shape::Int(_), _) if !matches!(letter, "f" | "d") => as_integer,
        (Shape::Float(_), _) if letter == "f" => module.float(FloatKind::Single),
        (Shape::Float(_), _) if letter == "d" => module.float(FloatKind::Double),
        _ => return None,
    };
    Some(Fit {
        ty: converted,
        ..written.clone()
    })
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

fn rebuild<'m>(statement: Statement<'m>, operands: &[Operand<'m>]) {
    let (call, old) = (statement.call, statement.asm());
    let (module, builder) = (call.module(), Builder::before(call.instruction()));
    let (outputs, inputs) = operands.split_at(result_types(statement).len());

    let mut args = Vec::new();
    for (arg, input) in call.args().into_iter().zip(inputs) {
        args.push(convert(&builder, arg, input.fitted.ty, &input.usage));
    }
    let result = match outputs {
        [] => module.void(),
        [only] => only.fitted.ty,
        _ => module.structure(
            &outputs
                .iter()
                .map(|output| output.fitted.ty)
                .collect::<Vec<_>>(),
        ),
    };
    // The clobbers come after the operands, and stay.
    let mut constraints: Vec<_> = old.constraints().split(',').map(str::to_owned).collect();
    for (constraint, operand) in constraints.iter_mut().zip(operands) {
        *constraint = format!("{}{}", operand.prefix, operand.fitted.letter);
    }
    let ty = result.function(&args.iter().map(|arg| arg.ty()).collect::<Vec<_>>(), false);
    let asm = InlineAsm::new(
        ty,
        &old.template(),
        &constraints.join(","),
        old.has_side_effects(),
    );
    let new = builder.call_as(ty, asm.value(), &args);
    for attribute in call.attributes(Slot::Function) {
        new.add_attribute(Slot::Function, attribute);
    }
    call.replace(restore_results(&builder, new.value(), outputs, call.ty()));
}

/// The statement's result as the type that its users expect.
fn restore_results<'m>(
    builder: &Builder<'m>,
    result: Value<'m>,
    outputs: &[Operand<'m>],
    ty: Type<'m>,
) -> Value<'m> {
    match outputs {
        [] => result,
        [only] => convert(builder, result, ty, &only.usage),
        _ => {
            let mut whole = ty.poison().value();
            for (index, output) in (0..).zip(outputs) {
                let part = builder.extract_value(result, index);
                whole = builder.insert_value(
                    whole,
                    convert(builder, part, output.written.ty, &output.usage),
                    index,
                );
            }
            whole
        }
    }
}
