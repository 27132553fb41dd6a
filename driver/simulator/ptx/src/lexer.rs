//! Splits PTX into tokens.

use std::fmt;

use crate::ParseError;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    Name(&'a str),
    /// A directive or modifier, without its dot.
    Dotted(&'a str),
    Number(&'a str),
    /// What is between the quotes.
    Text(&'a str),
    Punct(&'a str),
    End,
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Kind::Name(text) | Kind::Number(text) | Kind::Punct(text) => write!(f, "`{text}`"),
            Kind::Dotted(text) => write!(f, "`.{text}`"),
            Kind::Text(text) => write!(f, "\"{text}\""),
            Kind::End => f.write_str("the end of the file"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub line: u32,
    pub column: u32,
}

const TWO_CHARACTER_OPERATORS: [&str; 8] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];

/// The tokens of `text`, the last of which is [`Kind::End`].
pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let mut tokens = Vec::new();
    let (mut rest, mut line, mut column) = (text, 1u32, 1u32);
    while !rest.is_empty() {
        let (kind, length) = next_token(rest).map_err(|message| ParseError {
            line,
            column,
            message,
        })?;
        tokens.extend(kind.map(|kind| Token { kind, line, column }));
        let (taken, after) = rest.split_at(length);
        for character in taken.chars() {
            (line, column) = match character {
                '\n' => (line.saturating_add(1), 1),
                _ => (line, column.saturating_add(1)),
            };
        }
        rest = after;
    }
    tokens.push(Token {
        kind: Kind::End,
        line,
        column,
    });
    Ok(tokens)
}

/// The token that `text` starts with (`None` for space and comments), and its length.
fn next_token(text: &str) -> Result<(Option<Kind<'_>>, usize), String> {
    let bytes = text.as_bytes();
    let word_at = |index: usize| bytes.get(index).is_some_and(|&byte| is_word_byte(byte));
    let word_end = |start: usize| (start..).find(|&index| !word_at(index)).unwrap_or(start);
    Ok(match bytes {
        // Compilers end the PTX that they hand over in memory with a NUL.
        [b' ' | b'\t' | b'\r' | b'\n' | 0x0c | 0, ..] => (None, 1),
        [b'/', b'/', ..] => (None, text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => (
            None,
            text[2..].find("*/").ok_or("this comment is never closed")? + 4,
        ),
        [b'"', ..] => {
            let end = closing_quote(bytes).ok_or("this string is never closed")?;
            (Some(Kind::Text(&text[1..end])), end + 1)
        }
        [b'0'..=b'9', ..] => {
            let end = number_end(bytes);
            (Some(Kind::Number(&text[..end])), end)
        }
        [b'.', ..] if word_at(1) => {
            let mut end = word_end(1);
            while text[end..].starts_with("::") {
                end = word_end(end + 2);
            }
            (Some(Kind::Dotted(&text[1..end])), end)
        }
        [first, ..] if word_at(0) || (*first == b'%' && word_at(1)) => {
            let end = word_end(1);
            (Some(Kind::Name(&text[..end])), end)
        }
        _ if TWO_CHARACTER_OPERATORS
            .iter()
            .any(|operator| text.starts_with(operator)) =>
        {
            (Some(Kind::Punct(&text[..2])), 2)
        }
        [first, ..] if b"{}[]()<>,;:@!|&^~+-*/%=?".contains(first) => {
            (Some(Kind::Punct(&text[..1])), 1)
        }
        _ => {
            return Err(format!(
                "unexpected character {:?}",
                text.chars().next().unwrap_or_default()
            ));
        }
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn closing_quote(bytes: &[u8]) -> Option<usize> {
    let mut index = 1;
    loop {
        match bytes.get(index)? {
            b'"' => return Some(index),
            b'\n' => return None,
            b'\\' => index += 2,
            _ => index += 1,
        }
    }
}

fn number_end(bytes: &[u8]) -> usize {
    let decimal = !matches!(
        bytes,
        [
            b'0',
            b'x' | b'X' | b'f' | b'F' | b'd' | b'D' | b'b' | b'B',
            ..
        ]
    );
    let continues = |index: usize| match bytes[index] {
        b'.' => decimal,
        b'+' | b'-' => decimal && matches!(bytes[index - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len())
        .find(|&index| !continues(index))
        .unwrap_or(bytes.len())
}

/// Undoes the escapes of a string. Compilers write the bytes of a non-ASCII path in octal.
pub fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let (byte, after) = match (first, after) {
            (
                b'\\',
                [
                    a @ b'0'..=b'3',
                    b @ b'0'..=b'7',
                    c @ b'0'..=b'7',
                    after @ ..,
                ],
            ) => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after),
            (b'\\', [escaped @ (b'\\' | b'"'), after @ ..]) => (*escaped, after),
            _ => (*first, after),
        };
        bytes.push(byte);
        rest = after;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
