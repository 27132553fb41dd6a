//! Converts between floats and integers of more than 64 bits, which the back end would leave to a library.
//!
//! For `fp128` the limit is 128 bits, up to which `lower-quad` converts.
//!
//! ```text
//! sitofp i128 %n to double   =>   ldexp(uitofp (the top 64 bits of |%n|), the bits cut off), with its sign
//! ```

use kpipe_llvm::ir::{
    Builder, FloatKind, Instruction, IntPredicate as Is, Module, Opcode, Shape, Type, Value,
};

use crate::support::lanes::per_lane;
use crate::support::rewrite::mend_each;

/// The float in which a conversion is worked out.
#[derive(Clone, Copy)]
struct Format {
    kind: FloatKind,
    bits: u32,
    fraction_bits: i64,
    bias: i64,
}

const DOUBLE: Format = Format {
    kind: FloatKind::Double,
    bits: 64,
    fraction_bits: 52,
    bias: 1023,
};
const QUAD: Format = Format {
    kind: FloatKind::Wide,
    bits: 128,
    fraction_bits: 112,
    bias: 16383,
};

#[derive(Clone, Copy)]
struct Conversion {
    format: Format,
    is_signed: bool,
    saturates: bool,
}

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let Some(conversion) = Conversion::of(at) else {
            return false;
        };
        let (builder, to) = (Builder::before(at), at.ty().scalar());
        at.replace(per_lane(
            &builder,
            at.ty(),
            &[at.operand(0)],
            |lane| match to.int_bits() {
                Some(_) => conversion.int_from_float(&builder, lane[0], to),
                None => conversion.float_from_int(&builder, lane[0], to),
            },
        ));
        true
    })
}

impl Conversion {
    fn of(at: Instruction<'_>) -> Option<Self> {
        let (is_signed, saturates) = match at.op() {
            Opcode::SIToFP | Opcode::FPToSI => (true, false),
            Opcode::UIToFP | Opcode::FPToUI => (false, false),
            Opcode::Call if at.intrinsic() == Some("llvm.fptosi.sat") => (true, true),
            Opcode::Call if at.intrinsic() == Some("llvm.fptoui.sat") => (false, true),
            _ => return None,
        };
        let (from, to) = (at.operand(0).ty().scalar(), at.ty().scalar());
        let (int, float) = if from.int_bits().is_some() {
            (from, to)
        } else {
            (to, from)
        };
        let format = match float.shape() {
            _ if float == at.module().float(FloatKind::Wide) => QUAD,
            Shape::Float(FloatKind::Wide) => return None,
            _ => DOUBLE,
        };
        (int.int_bits()? > format.bits).then_some(Self {
            format,
            is_signed,
            saturates,
        })
    }

    fn float_from_int<'m>(
        self,
        builder: &Builder<'m>,
        value: Value<'m>,
        to: Type<'m>,
    ) -> Value<'m> {
        let (module, ty, format) = (builder.module, value.ty(), self.format);
        let (word, no) = (module.int(format.bits), module.int(1).splat(0));
        let is_negative = if self.is_signed {
            builder.compare(Is::SLT, value, ty.splat(0))
        } else {
            no
        };
        let magnitude = builder.select(
            is_negative,
            builder.binary(Opcode::Sub, ty.splat(0), value),
            value,
        );

        let zeros = builder.intrinsic("llvm.ctlz", ty, &[magnitude, no]);
        let excess = ty.splat((module.bits_of(ty) - u64::from(format.bits)) as i64);
        let cut = builder.intrinsic("llvm.usub.sat", ty, &[excess, zeros]);
        let top = builder.binary(Opcode::LShr, magnitude, cut);
        // The lowest bit stands for all that was cut off, so that the one rounding is right.
        let is_inexact = builder.compare(Is::NE, builder.binary(Opcode::Shl, top, cut), magnitude);
        let [top, is_inexact, cut] =
            [top, is_inexact, cut].map(|part| builder.resize_int(part, word, false));
        let rounded = builder.cast(
            Opcode::UIToFP,
            builder.binary(Opcode::Or, top, is_inexact),
            to,
        );

        // 2^cut, or infinity.
        let exponent = builder.intrinsic("llvm.umin", word, &[cut, word.splat(format.bias + 1)]);
        let field = builder.binary(Opcode::Add, exponent, word.splat(format.bias));
        let power = builder.binary(Opcode::Shl, field, word.splat(format.fraction_bits));
        let power = builder.cast(Opcode::BitCast, power, module.float(format.kind));
        let scaled = builder.binary(
            Opcode::FMul,
            builder.resize_float(rounded, power.ty()),
            power,
        );
        let result = builder.resize_float(scaled, to);
        builder.select(is_negative, builder.negate_float(result), result)
    }

    fn int_from_float<'m>(
        self,
        builder: &Builder<'m>,
        value: Value<'m>,
        to: Type<'m>,
    ) -> Value<'m> {
        let (module, format) = (builder.module, self.format);
        let word = module.int(format.bits);
        let with = |op, left, right: i64| builder.binary(op, left, word.splat(right));
        let shifted_past_fraction =
            |number: i64| with(Opcode::Shl, word.splat(number), format.fraction_bits);

        let raw = builder.cast(
            Opcode::BitCast,
            builder.resize_float(value, module.float(format.kind)),
            word,
        );
        let is_negative = builder.compare(Is::SLT, raw, word.splat(0));
        let unsigned = builder.binary(Opcode::And, raw, with(Opcode::LShr, word.splat(-1), 1));
        let exponent = with(
            Opcode::Sub,
            with(Opcode::LShr, unsigned, format.fraction_bits),
            format.bias,
        );
        let is_below = |bound: i64| builder.compare(Is::SLT, exponent, word.splat(bound));
        let fraction = builder.binary(
            Opcode::And,
            raw,
            with(Opcode::Sub, shifted_past_fraction(1), 1),
        );
        let digits = builder.resize_int(
            builder.binary(Opcode::Or, fraction, shifted_past_fraction(1)),
            to,
            false,
        );

        let left = builder.resize_int(with(Opcode::Sub, exponent, format.fraction_bits), to, true);
        let right = builder.binary(Opcode::Sub, to.splat(0), left);
        let (small, large) = (
            builder.binary(Opcode::LShr, digits, right),
            builder.binary(Opcode::Shl, digits, left),
        );
        let whole = builder.select(is_below(format.fraction_bits), small, large);
        let magnitude = builder.select(is_below(0), to.splat(0), whole);
        let negated = if self.is_signed {
            builder.binary(Opcode::Sub, to.splat(0), magnitude)
        } else {
            to.splat(0)
        };
        let result = builder.select(is_negative, negated, magnitude);
        if !self.saturates {
            return result;
        }

        let most = builder.binary(Opcode::LShr, to.splat(-1), to.splat(self.is_signed.into()));
        let limit = builder.select(
            is_negative,
            builder.binary(Opcode::Xor, most, to.splat(-1)),
            most,
        );
        let room = (module.bits_of(to) as i64 - i64::from(self.is_signed)).min(format.bias + 1);
        let is_nan = builder.compare(
            Is::UGT,
            unsigned,
            shifted_past_fraction(2 * format.bias + 1),
        );
        builder.select(
            is_nan,
            to.splat(0),
            builder.select(is_below(room), result, limit),
        )
    }
}
