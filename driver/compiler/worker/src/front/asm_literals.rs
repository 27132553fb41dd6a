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
    let text_before = before.strip_suffix(b"\"").unwrap_or(before);
    let percents = text_before.iter().rev().take_while(|&&byte| byte == b'%');
    let mut follows_percent = percents.count() % 2 == 1;
    let (quote, text) = spelling.split_at(1);
    let mut escaped = quote.to_vec();
    for (at, &byte) in text.iter().enumerate() {
        // PTX's one operand modifier: `%n1` is the negated constant.
        let is_modifier = byte == b'n' && text.get(at + 1).is_some_and(u8::is_ascii_digit);
        let starts_name = byte.is_ascii_alphabetic() || byte == b'_';
        if follows_percent && starts_name && !is_modifier {
            escaped.push(b'%');
        }
        escaped.push(byte);
        follows_percent = byte == b'%' && !follows_percent;
    }
    escaped
}
