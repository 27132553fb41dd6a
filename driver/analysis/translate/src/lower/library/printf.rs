//! `printf`, whose formats differ, and `assert`.

use super::super::{Lowered, Lowerer, refuse, required};
use super::Call;
use crate::c::{Caveat, Expr, Kind, Op, Scalar, Type};
use crate::source::NodeId;
use crate::spaces::Space;

fn string(bytes: Vec<u8>) -> Expr {
    let ty = Type::from(Scalar::Char).pointer(Space::Constant);
    Expr::new(Op::String(bytes), [], ty)
}

/// The same format in OpenCL, which has only `l` for 64 bits, and each of its conversions.
fn convert(format: &[u8]) -> Lowered<(Vec<u8>, Vec<u8>)> {
    let (mut converted, mut conversions) = (Vec::new(), Vec::new());
    let mut rest = format.iter().copied().peekable();
    while let Some(byte) = rest.next() {
        converted.push(byte);
        if byte != b'%' {
            continue;
        }
        converted.extend(std::iter::from_fn(|| {
            rest.next_if(|it| b"-+ #.0123456789".contains(it))
        }));
        let length: Vec<_> =
            std::iter::from_fn(|| rest.next_if(|it| b"hlzjt".contains(it))).collect();
        match rest.peek() {
            Some(b'd' | b'i' | b'o' | b'u' | b'x' | b'X') if length.starts_with(b"h") => {
                converted.extend(length)
            }
            Some(b'd' | b'i' | b'o' | b'u' | b'x' | b'X') => {
                converted.extend(length.first().map(|_| b'l'))
            }
            Some(letter) if b"%aAceEfFgGps".contains(letter) => {}
            _ => return refuse("this format of `printf`"),
        }
        converted.extend(rest.peek());
        conversions.extend(rest.next().filter(|&letter| letter != b'%'));
    }
    Ok((converted, conversions))
}

impl Lowerer<'_> {
    pub(super) fn output(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        match (call.name, call.given) {
            ("printf", [format, given @ ..]) => self.printf(*format, given).map(Some),
            ("__assert_fail", [condition, ..]) => {
                self.frame.caveats.push(Caveat {
                    message: "where this assertion fails, the translation prints that and goes on",
                    help: "OpenCL C has no way to stop a kernel; `-DNDEBUG` leaves assertions out",
                    at: None,
                });
                let text = [
                    b"assertion failed: %s\n".to_vec(),
                    self.literal_text(*condition)?,
                ];
                let print = Expr::builtin("printf", text.map(string), Scalar::Int);
                Ok(Some(print.cast(Kind::Void, false)))
            }
            _ => Ok(None),
        }
    }

    fn literal_text(&mut self, id: NodeId) -> Lowered<Vec<u8>> {
        let text = self.expr(id)?;
        match text
            .without_parens()
            .args
            .first()
            .map(|it| &it.without_parens().op)
        {
            Some(Op::String(bytes)) if text.without_parens().op == Op::Decay => Ok(bytes.clone()),
            _ => refuse("`printf` of a string that is no literal"),
        }
    }

    fn printf(&mut self, format: NodeId, given: &[NodeId]) -> Lowered<Expr> {
        let (format, conversions) = convert(&self.literal_text(format)?)?;
        let mut args = vec![string(format)];
        for (index, &arg) in given.iter().enumerate() {
            if conversions.get(index) == Some(&b's') {
                args.push(string(self.literal_text(arg)?));
                continue;
            }
            // The call itself widens its arguments, to `double` only where the device has that.
            let mut arg = self.expr(arg)?;
            if arg.is_implicit_cast() && arg.args[0].ty.scalar() == Some(Scalar::Float) {
                arg = required(arg.args.pop())?;
            }
            args.push(arg);
        }
        let first = self.in_order(args.iter_mut().collect());
        // CUDA's gives the number of arguments, and OpenCL's 0.
        let count = Expr::int(given.len() as i128);
        Ok(count.after(
            first
                .into_iter()
                .chain([Expr::builtin("printf", args, Scalar::Int)]),
        ))
    }
}
