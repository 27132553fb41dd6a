//! Takes out of IR text the optional flags and attributes that older LLVMs can't read.
//!
//! ```text
//! ptr captures(none) %p, getelementptr inbounds nuw   =>   ptr %p, getelementptr inbounds
//! ```

use super::tokens::{self, Edit, Token};

/// With their arguments, if they have any. `memory` too, since its list of places has grown.
const PROMISES: [&str; 13] = [
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "disjoint",
    "initializes",
    "memory",
    "nneg",
    "nocreateundeforpoison",
    "nofpclass",
    "nusw",
    "range",
    "samesign",
    "writable",
];
/// Every version reads the older name.
const RENAMED: (&str, &str) = (
    "@llvm.nvvm.barrier.cta.sync.aligned.all",
    "@llvm.nvvm.barrier.n",
);

pub fn of(text: &str) -> String {
    let edits = tokens::lines(text)
        .into_iter()
        .flat_map(|line| edits(&line));
    tokens::apply(text, edits.collect())
}

fn edits(line: &[Token<'_>]) -> Vec<Edit> {
    // They lost a parameter.
    if let [first, .., last] = line
        && line
            .iter()
            .any(|token| token.text.starts_with("@llvm.lifetime."))
    {
        return vec![(first.start..last.end(), String::new())];
    }
    let (mut edits, mut has_new_wrap_flags) = (Vec::new(), false);
    for (index, token) in line.iter().enumerate() {
        let is_wrap_flag = ["nuw", "nsw"].contains(&token.text);
        let is_label = line.get(index + 1).is_some_and(|next| next.text == ":");
        if (PROMISES.contains(&token.text) && !is_label) || (is_wrap_flag && has_new_wrap_flags) {
            edits.push((token.start..end_of(&line[index..], token), String::new()));
        } else if token.text == RENAMED.0 {
            edits.push((token.start..token.end(), RENAMED.1.to_owned()));
        } else if token.text == "attributes" && index == 0 {
            // A group may not be left empty.
            let brace = line.iter().find(|token| token.text == "{");
            edits.extend(brace.map(|brace| (brace.end()..brace.end(), " \"kpipe\"".to_owned())));
        }
        has_new_wrap_flags = ["getelementptr", "trunc"].contains(&token.text)
            || (has_new_wrap_flags && (is_wrap_flag || ["inbounds", "nusw"].contains(&token.text)));
    }
    edits
}

/// Past the arguments that directly follow the first of `tokens`, which is `word`.
fn end_of(tokens: &[Token<'_>], word: &Token<'_>) -> usize {
    let mut depth = 0;
    for token in &tokens[1..] {
        match token.text {
            "(" if depth > 0 || token.start == word.end() => depth += 1,
            _ if depth == 0 => break,
            ")" if depth == 1 => return token.end(),
            ")" => depth -= 1,
            _ => {}
        }
    }
    word.end()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_new_promises_go() {
        let text = "%q = getelementptr inbounds nuw i8, ptr initializes((0, 4)) %range, i64 add nuw (i64 1, i64 2)";
        let wanted = "%q = getelementptr inbounds  i8, ptr  %range, i64 add nuw (i64 1, i64 2)";
        assert_eq!(super::of(text), wanted);
    }
}
