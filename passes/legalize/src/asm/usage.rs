//! What an asm template does with an operand, as far as its instructions' types tell.

use kpipe_llvm::ir::Space;

use super::template::{Kind, Line, Token};

#[derive(Default)]
pub struct Usage {
    /// The width that the first instruction with a plain type takes it at.
    pub bits: Option<u64>,
    pub signed: bool,
    /// The space of the instruction that has it in brackets.
    pub address: Option<Space>,
}

impl Usage {
    pub fn of(operand: usize, lines: &[Line<'_>]) -> Self {
        let mut usage = Self::default();
        for line in lines {
            let is_it = |token: &Token<'_>| token.kind == Kind::Operand(operand);
            let Some(position) = line.tokens.iter().position(is_it) else {
                continue;
            };
            let before = &line.tokens[..position];
            if is_inside(before, "[", "]") {
                let is_shared = line.has_part(".shared");
                usage.address = Some(if is_shared {
                    Space::Shared
                } else {
                    Space::Generic
                });
            } else if let Some(ty) = operand_type(line, before) {
                usage.bits.get_or_insert(ty.bits);
                usage.signed |= ty.signed;
            }
        }
        usage
    }
}

#[derive(Clone, Copy)]
struct PtxType {
    signed: bool,
    bits: u64,
}

impl PtxType {
    /// Of a modifier such as `.s32` or `.f16x2`.
    fn parse(modifier: &str) -> Option<Self> {
        let (lane, lanes) = modifier.split_once('x').unwrap_or((modifier, "1"));
        let prefixes = [".bf", ".s", ".u", ".b", ".f"];
        let bits: u64 = prefixes
            .iter()
            .find_map(|prefix| lane.strip_prefix(prefix)?.parse().ok())?;
        Some(Self {
            signed: modifier.starts_with(".s"),
            bits: bits.saturating_mul(lanes.parse().ok()?),
        })
    }
}

/// Whether such a bracket is still open after these tokens.
fn is_inside(before: &[Token<'_>], open: &str, close: &str) -> bool {
    let last = before
        .iter()
        .rfind(|token| token.text == open || token.text == close);
    last.is_some_and(|token| token.text == open)
}

/// The type at which the instruction takes the operand that follows `before`.
fn operand_type(line: &Line<'_>, before: &[Token<'_>]) -> Option<PtxType> {
    let is_any = |opcodes: [&str; 3]| opcodes.iter().any(|opcode| line.has_part(opcode));
    // The type is that of the whole that `mov` packs.
    if line.has_part("mov") && is_inside(before, "{", "}") {
        return None;
    }
    let types: Vec<_> = line
        .mnemonic()
        .iter()
        .filter_map(|token| PtxType::parse(token.text))
        .collect();
    let place = before.iter().filter(|token| token.text == ",").count();
    let named = *if place == 0 {
        types.first()
    } else {
        types.last()
    }?;
    let bits = match place {
        0 | 3 if line.has_part(".wide") => named.bits.saturating_mul(2),
        0 if is_any(["popc", "clz", "bfind"]) => 32,
        2.. if is_any(["shl", "shr", "bfe"]) => 32,
        _ => named.bits,
    };
    Some(PtxType { bits, ..named })
}
