//! The words of a text that could be macros.

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_name(letter))
        .filter(|word| !word.is_empty())
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The names whose values an `#if` asks for. What follows a name in parentheses, as in
/// `__has_include(<a.h>)`, is none, and clang reports the operands of `defined` apart.
pub fn tested_by(mut condition: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some(first) = condition.chars().next() {
        if let Some(comment) = condition.strip_prefix("/*") {
            condition = comment.split_once("*/").map_or("", |(_, rest)| rest);
        } else if is_in_name(first) {
            let rest = condition.trim_start_matches(is_in_name);
            names.push(&condition[..condition.len() - rest.len()]);
            condition = after_parentheses(rest.trim_start());
        } else {
            condition = &condition[first.len_utf8()..];
        }
    }
    names
}

/// All of `text`, unless it opens a parenthesis.
fn after_parentheses(text: &str) -> &str {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            _ if depth == 0 => return &text[at..],
            ')' => depth -= 1,
            _ => {}
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    #[test]
    fn operands_and_comments_are_not_tested() {
        let condition = "!(A || HAS (<b.h>, (c))) /* d */ && E";
        assert_eq!(super::tested_by(condition), ["A", "HAS", "E"]);
    }
}
