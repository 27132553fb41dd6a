//! Cuts IR text into tokens, so that a rewrite can't mistake a string, a comment or a name for a keyword.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub text: &'t str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Text to put in place of a range of bytes.
pub type Edit = (Range<usize>, String);

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || "%@!#$._+-".contains(c)
}

/// The tokens of each line, without comments. A word has its sigil, and a string its quotes.
pub fn lines(text: &str) -> Vec<Vec<Token<'_>>> {
    let (mut lines, mut line, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length = match first {
            ';' => rest.find('\n'),
            '"' => rest[1..].find('"').map(|inside| inside + 2),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        if first == '\n' {
            lines.push(std::mem::take(&mut line));
        } else if first != ';' && !first.is_whitespace() {
            line.push(Token { text, start });
        }
        start += text.len();
    }
    lines.push(line);
    lines
}

/// An edit that overlaps an earlier one is left out.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut edited, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        if range.start >= done {
            edited += &text[done..range.start];
            edited += &replacement;
            done = range.end;
        }
    }
    edited + &text[done..]
}
