//! Brings IR text from before LLVM 3.7 up to a syntax that LLVM 22 reads, line for line.
//!
//! ```text
//! load i32* %p             =>   load i32, i32* %p
//! getelementptr i32* %p    =>   getelementptr i32, i32* %p
//! call i32 (...)* @f()     =>   call i32 (...) @f()
//! !0 = metadata !{}        =>   !0 = !{}
//! ```

pub fn upgrade(text: &str) -> String {
    text.split_inclusive('\n').map(upgrade_line).collect()
}

fn upgrade_line(line: &str) -> String {
    if line.starts_with('!') {
        return line.replace("metadata !", "!");
    }
    let mut line = line.to_owned();
    for keyword in [" load ", "getelementptr "] {
        let starts: Vec<_> = line
            .match_indices(keyword)
            .map(|(at, _)| at + keyword.len())
            .collect();
        for start in starts.into_iter().rev() {
            let rest = ["inbounds ", "atomic ", "volatile ", "("]
                .iter()
                .fold(&line[start..], |rest, word| rest.trim_start_matches(word));
            if let Some(pointee) = pointee(rest) {
                line.insert_str(line.len() - rest.len(), &format!("{pointee}, "));
            }
        }
    }
    let is_callee = |at: &usize| {
        line[at + 3..]
            .trim_start_matches(|c: char| c.is_alphanumeric() || "@%_.$".contains(c))
            .starts_with('(')
    };
    let star = line
        .match_indices(")* ")
        .map(|(at, _)| at)
        .find(is_callee)
        .filter(|_| line.contains("call "));
    // The same stands after the `addrspace(1)` of a pointer that the callee returns.
    if let Some(at) = star.filter(|&at| {
        !line[..at]
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .ends_with("addrspace(")
    }) {
        line.remove(at + 1);
    }
    line
}

/// What the pointer type that `text` starts with points to, if an operand follows that type at once.
fn pointee(text: &str) -> Option<String> {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '[' | '{' | '<' | '(' => depth += 1,
            ']' | '}' | '>' | ')' => depth -= 1,
            ',' if depth == 0 => return None,
            '*' if depth == 0 => {
                let next = text[at + 1..].trim_start();
                if !next.starts_with(['*', '(', ',']) && !next.starts_with("addrspace(") {
                    let ty = text[..at].trim_end();
                    let without_space = ty
                        .strip_suffix(')')
                        .map(|ty| ty.trim_end_matches(|c: char| c.is_ascii_digit()));
                    return Some(
                        without_space
                            .and_then(|ty| ty.strip_suffix("addrspace("))
                            .unwrap_or(ty)
                            .to_owned(),
                    );
                }
            }
            _ => {}
        }
    }
    None
}
