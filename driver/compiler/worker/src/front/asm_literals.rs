//! Respells the string literals of an asm statement that nvcc takes and clang doesn't.

use kpipe_llvm::clang::AsmLiteral;

pub fn respell(literal: AsmLiteral<'_>) -> Option<Vec<u8>> {
    match literal {
        AsmLiteral::Template { before, spelling } => {
            Some(escape_percents(before, spelling)).filter(|escaped| escaped != spelling)
        }
        // `paste-asm-strings` takes it from there.
        AsmLiteral::Other(spelling) => (spelling == b"\"C\"").then(|| b"\"X\"".to_vec()),
    }
}

/// Doubles each `%` that starts a name, as in `%laneid`. It may end the literal `before`, as macros leave it.
///
/// A template without operands keeps `%%`, which `mend-asm-escapes` undoes.
fn escape_percents(before: &[u8], spelling: &[u8]) -> Vec<u8> {
    let mut open = before
        .iter()
        .rev()
        .skip(1)
        .take_while(|&&byte| byte == b'%')
        .count()
        % 2
        == 1;
    let mut escaped = Vec::new();
    for (at, &byte) in spelling.iter().enumerate() {
        // PTX's one operand modifier: `%n1` is the negated constant.
        let is_modifier = byte == b'n' && spelling.get(at + 1).is_some_and(u8::is_ascii_digit);
        if open && (byte.is_ascii_alphabetic() || byte == b'_') && !is_modifier {
            escaped.push(b'%');
        }
        escaped.push(byte);
        open = if at == 0 { open } else { byte == b'%' && !open };
    }
    escaped
}
