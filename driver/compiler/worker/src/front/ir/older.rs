//! Brings IR text from before LLVM 3.7 up to a syntax that LLVM 22 reads, line for line.
//!
//! ```text
//! load i32* %p             =>   load i32, i32* %p
//! getelementptr i32* %p    =>   getelementptr i32, i32* %p
//! call i32 (...)* @f()     =>   call i32 (...) @f()
//! !0 = metadata !{}        =>   !0 = !{}
//! ```

use super::tokens::{Edit, Token};

pub fn edits(text: &str, line: &[Token<'_>]) -> Vec<Edit> {
    let is_metadata = line
        .first()
        .is_some_and(|first| first.text.starts_with('!'));
    let mut edits = Vec::new();
    for (index, token) in line.iter().enumerate() {
        let rest = &line[index + 1..];
        edits.extend(match token.text {
            "metadata" if is_metadata => Some(remove(token)),
            "load" | "getelementptr" => name_pointee(text, rest),
            "call" => callee_star(rest).map(remove),
            _ => None,
        });
    }
    edits
}

fn remove(token: &Token<'_>) -> Edit {
    (token.start..token.end(), " ".repeat(token.text.len()))
}

/// The index of each token that lies inside no brackets.
fn outermost<'a>(tokens: &'a [Token<'_>]) -> impl Iterator<Item = usize> + 'a {
    let mut depth = 0_i64;
    (0..tokens.len()).filter(move |&index| {
        depth += match tokens[index].text {
            "[" | "{" | "<" | "(" => 1,
            "]" | "}" | ">" | ")" => -1,
            _ => 0,
        };
        depth == 0
    })
}

/// Without the `addrspace(N)` that may end a type.
fn without_space<'a, 't>(ty: &'a [Token<'t>]) -> &'a [Token<'t>] {
    match ty {
        [pointee @ .., keyword, _, _, _] if keyword.text == "addrspace" => pointee,
        _ => ty,
    }
}

/// Puts the type that a pointer operand points to before that operand, unless one stands there.
fn name_pointee(text: &str, rest: &[Token<'_>]) -> Option<Edit> {
    let is_flag = |token: &Token<'_>| ["inbounds", "atomic", "volatile", "("].contains(&token.text);
    let operand = &rest[rest.iter().position(|token| !is_flag(token))?..];
    let ends_type = |&index: &usize| {
        let goes_on = |next: &Token<'_>| ["*", "(", ",", "addrspace"].contains(&next.text);
        operand[index].text == "*" && !operand.get(index + 1).is_some_and(goes_on)
    };
    let star = outermost(operand)
        .take_while(|&index| operand[index].text != ",")
        .find(ends_type)?;
    let pointee = without_space(&operand[..star]);
    let (start, end) = (pointee.first()?.start, pointee.last()?.end());
    Some((start..start, format!("{}, ", &text[start..end])))
}

/// The `*` after a function type, just before the callee.
fn callee_star<'a, 't>(rest: &'a [Token<'t>]) -> Option<&'a Token<'t>> {
    let is_it = |&index: &usize| {
        let (ty, after) = (&rest[..index], &rest[index + 1..]);
        let is_function_type =
            ty.last().is_some_and(|last| last.text == ")") && without_space(ty).len() == ty.len();
        let starts_callee =
            |next: &Token<'_>| next.text.starts_with(['@', '%']) || next.text == "bitcast";
        rest[index].text == "*" && is_function_type && after.first().is_some_and(starts_callee)
    };
    outermost(rest).find(is_it).map(|index| &rest[index])
}
